import { isNative } from "./store";

/** A file's bytes as they are now: a browser refuses to read a file once it has changed on disk. */
export async function snapshot(file: Blob, kind: "table" | "project" = "table"): Promise<Blob> {
  // Python refuses such a file by its size, with no wait for a copy.
  if (file.size > CATALOGUE.mostBytes[kind][isNative.value ? "native" : "browser"]) return file;
  return new Response(file.stream()).blob().catch(() => {
    throw new Error("The file could not be read. Choose it again.");
  });
}
