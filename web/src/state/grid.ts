// The notice that was followed to its rows or its column. Python works out which those are.

import { signal } from "@preact/signals";
import type { Lead } from "../types";

/** `turn` tells one press of a notice's button from the next. */
export type Followed = Lead & { turn: number };

export const followed = signal<{ lead: Followed; text: string } | null>(null);

let turns = 0;

export function follow(lead: Lead, text: string): void {
  followed.value = { lead: { ...lead, turn: ++turns }, text };
}
