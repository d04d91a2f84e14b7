import { Dropped } from "../engine/client";
import { busy, isNative } from "./store";

/** A file's bytes as they are now: a browser refuses to read a file once it has changed on disk. */
export async function snapshot(file: Blob, kind: "table" | "project" = "table"): Promise<Blob> {
  // Python refuses such a file by its size, with no wait for a copy.
  if (file.size > CATALOGUE.mostBytes[kind][isNative.value ? "native" : "browser"]) return file;
  const copying = {
    stage: "Reading the file",
    done: 0,
    cancel() {
      busy.value = null;
    },
  };
  busy.value?.cancel();
  busy.value = copying;
  const bytes = await new Response(file.stream()).blob().catch(() => null);
  if (busy.value !== copying) throw new Dropped();
  busy.value = null;
  if (!bytes) throw new Error("The file could not be read. Choose it again.");
  return bytes;
}
