// The project file's parts, as bytes that the page does not read. With them it can save the
// project, or give it to another engine, after Python has stopped. See docs/projects.md.

import { signal } from "@preact/signals";
import { crc32 } from "../parts/crc32";
import { fail, notes, settings } from "./store";

interface Layout {
  head: string;
  order: string[];
  texts: Record<string, string>;
  /** Parts that are not in the file, but that Undo or Back may need. */
  spare: string[];
}
type Ask = <T>(op: string, body: object) => Promise<T>;

const parts = new Map<string, Blob>();
let refreshing: Promise<void> = Promise.resolve();

/** The file without its last line. Null until the project has first changed. */
export const fileBody = signal<Blob | null>(null);

export const holdPart = (key: string, bytes: Blob) => parts.set(key, bytes);
export const partOf = (key: string) => parts.get(key);
export const copyIsCurrent = () => refreshing;

async function refresh(ask: Ask): Promise<void> {
  const known = [...parts.keys()];
  const { head, order, texts, spare } = await ask<Layout>("layout", { known });
  for (const [key, text] of Object.entries(texts)) parts.set(key, new Blob([text]));
  const pieces = order.map((key) => parts.get(key));
  // A part that is on its way comes with another refresh.
  if (!pieces.every((piece) => piece !== undefined)) return;
  fileBody.value = new Blob([head, ...pieces]);
  for (const key of known) {
    if (!spare.includes(key) && !order.includes(key)) parts.delete(key);
  }
}

export function refreshCopy(ask: Ask): Promise<void> {
  refreshing = refreshing.then(() => refresh(ask)).catch(fail);
  return refreshing;
}

export function lastLine(): string {
  const text = JSON.stringify({ settings: settings.value, notes: notes.value });
  return `${crc32(new TextEncoder().encode(text)).toString(16).padStart(8, "0")} ${text}\n`;
}

export function projectFile(): Blob | null {
  return fileBody.value && new Blob([fileBody.value, lastLine()]);
}
