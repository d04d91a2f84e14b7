// Work that another project replaced before it was saved, and the tab's copy of it for a reload.

import { effect, signal } from "@preact/signals";
import { get, MOST_BYTES, packed, put, unpacked } from "./tab";

export interface SetAside {
  name: string;
  file: Blob;
  isOwn: boolean;
  /** It is a linked project's, with no table of the person's own. */
  mayBeHeld: boolean;
  /** The path of the link that leads back to it, or "". */
  link: string;
}
type Stored = Omit<SetAside, "file"> & { file: string };

export const setAside = signal<SetAside[]>([]);
/** Those that a reload brings back. */
export const heldAside = signal<SetAside[]>([]);

async function store(all: SetAside[]): Promise<void> {
  const works = all.filter((work) => work.mayBeHeld && work.file.size <= MOST_BYTES);
  const stored = await Promise.all(
    works.map(async (work) => ({ ...work, file: await packed(work.file) })),
  );
  if (all !== setAside.peek()) return;
  // Where there is no room for all, the latest go without.
  while (stored.length && !put("", "set aside", JSON.stringify(stored))) stored.pop();
  if (!stored.length) put("", "set aside", null);
  heldAside.value = works.slice(0, stored.length);
}

export async function holdSetAside(): Promise<void> {
  const stored: Stored[] = JSON.parse(get("", "set aside") ?? "[]");
  setAside.value = await Promise.all(
    stored.map(async (work) => ({ ...work, file: await unpacked(work.file) })),
  );
  effect(() => void store(setAside.value).catch(() => {}));
}
