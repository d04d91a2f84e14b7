// A browser refuses to read a file once it has changed on disk, so its bytes are copied. That is
// done the moment Python has read or refused it: sooner, it slows the opening of a large file.

import { isNative } from "./store";

const copies = new WeakMap<Blob, Promise<Blob>>();

async function copy(file: Blob): Promise<Blob> {
  // Python refuses such a file by its size.
  if (file.size > CATALOGUE.mostBytes[isNative.value ? "native" : "browser"]) return file;
  const bytes = await new Response(file.stream()).blob().catch(() => file);
  copies.set(bytes, Promise.resolve(bytes));
  return bytes;
}

/** The file as it was when this was first asked, or the file itself if that could not be had. */
export function snapshot(file: Blob): Promise<Blob> {
  const bytes = copies.get(file) ?? copy(file);
  copies.set(file, bytes);
  return bytes;
}
