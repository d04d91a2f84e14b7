// The project file's parts, as bytes that the page does not read. With them it can save the
// project, or give it to another engine, after Python has stopped. See docs/projects.md.

import { computed, signal } from "@preact/signals";
import { Dropped } from "../engine/client";
import type { Changed } from "../types";
import { hasTyping, lastLine } from "./desk";
import { snapshot } from "./snapshot";
import { fail, isNative } from "./store";

interface Layout {
  head: string;
  order: string[];
  texts: Record<string, string>;
  /** Parts that are not in the file, but that Undo or Back may need. */
  spare: string[];
}
type Ask = <T>(op: string, body: object, file?: Blob) => Promise<T>;

const parts = new Map<string, Blob>();
let failure: Error | null = null;
let refreshing: Promise<void> = Promise.resolve();

/** The file without its last line. Null until the project has first changed. */
export const fileBody = signal<Blob | null>(null);

export const partOf = (key: string) => parts.get(key);
/** Why the copy is behind the project, if Python refused to describe it. */
export const copyFailure = () => failure;
export const copyIsCurrent = () => refreshing;

async function refresh(ask: Ask): Promise<void> {
  const known = [...parts.keys()];
  const { head, order, texts, spare } = await ask<Layout>("layout", { known });
  for (const [key, text] of Object.entries(texts)) parts.set(key, new Blob([text]));
  const pieces = order.map((key) => parts.get(key));
  // A part that is on its way comes with another refresh.
  if (!pieces.every((piece) => piece !== undefined)) return;
  [fileBody.value, failure] = [new Blob([head, ...pieces]), null];
  for (const key of known) {
    if (!spare.includes(key) && !order.includes(key)) parts.delete(key);
  }
}

/** `file` went with a request, and the project now holds these spans of it. */
export function holdParts(ask: Ask, file: Blob, spans: NonNullable<Changed["spans"]>): void {
  async function hold(): Promise<void> {
    const bytes = await snapshot(file);
    for (const [key, [start, size]] of Object.entries(spans)) {
      parts.set(key, bytes.slice(start, start + size));
    }
    // A native engine was sent a copy of its own.
    if (bytes !== file && !isNative.value)
      await ask("use_copy", { parts: Object.keys(spans) }, bytes);
  }
  refreshing = refreshing.then(hold).catch(fail);
}

export function refreshCopy(ask: Ask): Promise<void> {
  refreshing = refreshing
    .then(() => refresh(ask))
    .catch((error) => {
      if (!(error instanceof Dropped)) failure = error;
      fail(error);
    });
  return refreshing;
}

/** Notes and code are worth keeping before there is a table. */
export const bodyToKeep = computed(
  () => fileBody.value ?? (hasTyping.value ? new Blob([CATALOGUE.emptyProject]) : null),
);

export function projectFile(): Blob | null {
  return bodyToKeep.value && new Blob([bodyToKeep.value, lastLine()]);
}
