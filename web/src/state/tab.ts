// Work on a linked project outlasts a reload, in the tab's own storage, which ends with the tab.

import { batch, computed, effect, signal } from "@preact/signals";
import type { Changed } from "../types";
import { fileBody } from "./copy";
import { lastLine, linkedPath } from "./desk";
import { keeping } from "./device";
import { project } from "./store";

// Browsers give a tab about 5 MB, and nothing larger than this would shrink to that.
export const MOST_BYTES = 40_000_000;
const CHECKSUM_LETTERS = 9;

type Part = "body" | "last line" | "tables" | "code" | "set aside";
const keyOf = (path: string, part: Part) => `pycore-lab ${location.pathname} ${path} ${part}`;

const lacksBody = signal(false);
const lacksTyping = signal(false);
/** Whether a reload would lose some of the work after all. */
export const isBehind = computed(() => lacksBody.value || lacksTyping.value);
let stop = () => {};
let packing = 0;
export const isUpToDate = () => !isBehind.value && !packing;

// A browser may forbid the storage altogether, and then even naming it throws.
export function get(path: string, part: Part): string | null {
  try {
    return sessionStorage.getItem(keyOf(path, part));
  } catch {
    return null;
  }
}

export function put(path: string, part: Part, text: string | null): boolean {
  try {
    if (text === null) sessionStorage.removeItem(keyOf(path, part));
    else sessionStorage.setItem(keyOf(path, part), text);
    return true;
  } catch {
    return false;
  }
}

export async function packed(body: Blob): Promise<string> {
  const zipped = await new Response(
    body.stream().pipeThrough(new CompressionStream("gzip")),
  ).blob();
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*,/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(zipped);
  });
}

export function unpacked(text: string): Promise<Blob> {
  const zipped = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Response(zipped.stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}

export const isHeld = (path: string) => get(path, "last line") !== null;

/** Without a `file`, which was too large, there is still what was typed. */
export async function held(path: string): Promise<{ file: Blob | null; desk: Changed } | null> {
  const [body, line] = [get(path, "body"), get(path, "last line")];
  if (!line) return null;
  const file = body ? new Blob([await unpacked(body), line]) : null;
  return { file, desk: JSON.parse(line.slice(CHECKSUM_LETTERS)) };
}

export function release(path: string): void {
  for (const part of ["body", "last line"] as const) put(path, part, null);
}

const hostedTables = (path: string): string[] => JSON.parse(get(path, "tables") ?? "[]");

/** The open project is as its host gave it. */
export function startAfresh(path: string): void {
  release(path);
  // Work that was set aside may be on the tables of an earlier edition.
  const parts = new Set([...hostedTables(path), ...(project.value.privateParts ?? [])]);
  put(path, "tables", JSON.stringify([...parts]));
}

/** A table of the person's own is stored only if they ask, by Keep on this device. */
export function hasOnlyHostedTables(path: string): boolean {
  const hosted = hostedTables(path);
  return (project.peek().privateParts ?? []).every((part) => hosted.includes(part));
}

export function stopHolding(): void {
  stop();
  batch(() => {
    [lacksBody.value, lacksTyping.value] = [false, false];
  });
}

/** A project that `isAsHosted` is held from its first change, so until then a reload fetches it. */
export function hold(isAsHosted: boolean): void {
  stopHolding();
  const [path, firstBody, firstLine] = [linkedPath.value, fileBody.value, lastLine()];
  if (!path) return;
  let hasChanged = !isAsHosted;
  let wanted: Blob | null = null;

  async function holdBody(body: Blob): Promise<void> {
    wanted = body;
    const fits = body.size <= MOST_BYTES && hasOnlyHostedTables(path);
    packing++;
    const text = fits ? await packed(body).catch(() => null) : null;
    packing--;
    if (wanted === body) lacksBody.value = !(text && put(path, "body", text));
  }

  const dispose = effect(() => {
    const [body, line] = [fileBody.value, lastLine()];
    hasChanged ||= body !== firstBody || line !== firstLine;
    if (keeping.value === "on") {
      wanted = null;
      release(path);
    } else if (hasChanged) {
      lacksTyping.value = !put(path, "last line", line);
      if (body && body !== wanted) holdBody(body);
    }
  });
  stop = () => {
    dispose();
    wanted = null;
  };
}
