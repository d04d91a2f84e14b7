// The steps that shape the table. They are settings, which Python edits and explains.

import { computed, signal } from "@preact/signals";
import type { Field, Flags } from "../types";
import { call } from "./engine";
import { fail, message, settings, table } from "./store";

export interface Problem {
  text: string;
  marked: string[] | null;
}

export interface Step {
  kind: string;
  title: string;
  text: string;
  effect: string;
  problem: Problem | null;
}

export interface StepList {
  steps: Step[];
  names: string[];
  kept: string;
}

export interface Offer {
  label: string;
  kind: string;
  fields: Field[];
  levels: string[];
}

export interface Trial {
  effect?: string;
  problem?: Problem;
  settings?: Flags;
}

/** A step in the editor. `old` is the one that it replaces, and `offer` writes it from answers. */
export interface Draft {
  part: string;
  kind: string;
  old: string;
  text: string;
  isTyped: boolean;
  offer?: Offer & { column: string };
}

const SHAPING = ["derive", "date-parts", "drop-duplicates", "filter"];
const only = (flags: Flags, names: string[]) =>
  Object.fromEntries(Object.entries(flags).filter(([name]) => names.includes(name)));

export const shaping = computed(() => only(settings.value, SHAPING));
export const isMaking = signal(false);
export const draftStep = signal<Draft | null>(null);

/** A filter that was picked from a list, or came with a project, may quote cells. */
const typed = signal(new Set<string>());
const lines = (text: string) => text.split("\n").map((line) => line.trim());
const wasTyped = (line: string) => !/['"]/.test(line) || typed.value.has(line);

export const filtersWereTyped = () => lines(settings.value.filter ?? "").every(wasTyped);

export function markTyped(text: string): void {
  typed.value = new Set([...typed.peek(), ...lines(text)]);
}

/** For each change of steps, what the settings that it touched were before. */
const changes = signal<{ part: string; names: string[]; before: Flags }[]>([]);
export const canUndo = computed(() => changes.value.at(-1)?.part === table.value?.part);

function adopt(next: Flags): void {
  const now = settings.value;
  const names = Object.keys({ ...now, ...next }).filter((name) => now[name] !== next[name]);
  const change = { part: table.value?.part ?? "", names, before: only(now, names) };
  if (names.length) changes.value = [...changes.value, change];
  settings.value = next;
  if (message.value?.isError) message.value = null;
}

export function undoStep(): void {
  const last = changes.value.at(-1);
  if (!last) return;
  changes.value = changes.value.slice(0, -1);
  const untouched = Object.keys(settings.value).filter((name) => !last.names.includes(name));
  settings.value = { ...only(settings.value, untouched), ...last.before };
  draftStep.value = null;
}

export function editStep(kind: string, old = "", offer?: Draft["offer"]): void {
  const isTyped = wasTyped(old) && !offer?.levels.length;
  draftStep.value = { part: table.value?.part ?? "", kind, old, text: old, isTyped, offer };
}

/** Gives what is wrong, if the step cannot be made. An empty `text` removes the old one. */
export async function makeStep(
  kind: string,
  old: string,
  text: string,
): Promise<Problem | undefined> {
  const body = { settings: settings.value, kind, old, new: text };
  isMaking.value = true;
  try {
    const trial = await call<Trial>("try_step", body);
    if (trial.settings) adopt(trial.settings);
    return trial.problem;
  } finally {
    isMaking.value = false;
  }
}

export async function makeOrSay(kind: string, old: string, text: string): Promise<void> {
  const problem = await makeStep(kind, old, text);
  if (problem) fail(new Error(problem.text));
}

export const writeStep = (offer: Offer & { column: string }, fields: Flags, levels: string[]) =>
  call<string>("write_step", {
    settings: shaping.value,
    column: offer.column,
    label: offer.label,
    fields,
    levels,
  });

/** One that asks nothing is made at once. */
export async function takeOffer(offer: Offer & { column: string }): Promise<void> {
  if (offer.fields.length || offer.levels.length) editStep(offer.kind, "", offer);
  else await makeOrSay(offer.kind, "", await writeStep(offer, {}, []));
}
