// What a person has typed into the project. It is the last line of the project's file.

import { computed, signal } from "@preact/signals";
import { crc32 } from "../parts/crc32";
import type { Changed } from "../types";
import { notes, scripts, settings } from "./store";

export const answers = signal("");
/** The code that an exercise came with, to start again from. */
export const starters = signal<Record<string, string>>({});
/** The path by which a link opened this project, or "". */
export const linkedPath = signal("");
/** Notes that came with the project are its instructions. */
export const hasInstructions = signal(false);
export const isExercise = computed(() => hasInstructions.value || Boolean(linkedPath.value));

const typed = computed(() => JSON.stringify([notes.value, answers.value, scripts.value]));
const NOTHING = typed.value;
const savedTyping = signal(NOTHING);

export const hasTyping = computed(() => typed.value !== NOTHING);
export const hasUnsavedTyping = computed(() => typed.value !== savedTyping.value);

export function markTypingSaved(): void {
  savedTyping.value = typed.value;
}

export function takeDesk(opened: Changed, isSaved: boolean, isHosted = false): void {
  notes.value = opened.notes ?? "";
  answers.value = opened.answers ?? "";
  scripts.value = opened.scripts ?? {};
  hasInstructions.value = Boolean(notes.value.trim() || answers.value);
  const asOpened = isHosted || (hasInstructions.value && !opened.link);
  starters.value = asOpened ? scripts.value : (opened.starters ?? {});
  savedTyping.value = isSaved ? typed.value : NOTHING;
}

export function desk(): object {
  return {
    settings: settings.value,
    notes: notes.value,
    answers: answers.value,
    scripts: scripts.value,
    // Otherwise a teacher who edits a file would hand out its earlier code too.
    starters: linkedPath.value ? starters.value : {},
    link: linkedPath.value,
  };
}

export function lastLine(): string {
  const text = JSON.stringify(desk());
  return `${crc32(new TextEncoder().encode(text)).toString(16).padStart(8, "0")} ${text}\n`;
}
