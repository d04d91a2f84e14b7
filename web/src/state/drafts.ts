// What a person has typed, ticked or slid in a view. It outlives the view, but not the project.

import { type Signal, signal } from "@preact/signals";

const drafts = new Map<string, Signal<unknown>>();

export function draft<T>(key: string, initial: T): [T, (value: T) => void] {
  const held = drafts.get(key) ?? signal<unknown>(undefined);
  drafts.set(key, held);
  const set = (value: T) => {
    held.value = value;
  };
  return [held.value === undefined ? initial : (held.value as T), set];
}

export function clearDrafts(): void {
  for (const held of drafts.values()) held.value = undefined;
}
