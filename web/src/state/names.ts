// The open table's long column names, as Python cuts them to what tells them apart.

import { computed, signal } from "@preact/signals";
import { call } from "./engine";
import { table } from "./store";

/** In letters: a name that is longer than the first is cut to the second. */
const [LONGEST_WHOLE, ROOM] = [32, 26];
const MOST_NAMES = 2000;

/** Longest first, since one name may be part of another. */
const labels = signal(new Map<string, string>());

const asked = computed(() => JSON.stringify(table.value?.names.slice(0, MOST_NAMES) ?? []));
asked.subscribe(async (listed) => {
  const names: string[] = JSON.parse(listed);
  labels.value = new Map();
  if (names.every((name) => name.length <= LONGEST_WHOLE)) return;
  // Whole names will do if there is no answer.
  const found = await call<string[]>("labels", { names, room: ROOM }).catch(() => names);
  if (listed !== asked.peek()) return;
  const pairs = names.map((name, place) => [name, found[place] ?? name] as const);
  const long = pairs.filter(([name]) => name.length > LONGEST_WHOLE);
  labels.value = new Map(long.sort(([a], [b]) => b.length - a.length));
});

/** A cell or an option, with each long name in it cut. */
export function shortened(text: string): string {
  let short = labels.value.get(text) ?? text;
  for (const [name, label] of labels.value) {
    if (short.length <= LONGEST_WHOLE) break;
    short = short.replaceAll(name, () => label);
  }
  return short;
}
