// Everything that the page shows. The other files in this folder change it.

import { computed, signal } from "@preact/signals";
import { Dropped, Refusal } from "../engine/client";
import type { Progress } from "../engine/protocol";
import type { NetworkBlock } from "../network/block";
import type { Block, Choice, Flags, Project, Results } from "../types";

export const VIEWS = ["data", "explore", "train", "evaluate", "predict", "python"] as const;
export type View = (typeof VIEWS)[number];

export interface Activity {
  kind: "train" | "search";
  progress: Progress;
  paused?: boolean;
  stopping?: boolean;
}

export interface Message {
  text: string;
  isError: boolean;
  choices?: Choice[];
  undo?(): unknown;
  /** What was asked for, and waits until the text has been read. */
  proceed?: { label: string; run(): unknown };
  /** A file that was refused when read so, and might open with other reading settings. */
  refused?: { reading: Flags; retry(reading: Flags): unknown };
}

export const booting = signal<Progress | null>({ stage: "Downloading Python", done: 0 });
export const bootFailure = signal("");
export const engineName = signal("");
export const isNative = signal(false);
/** Rises whenever the engine's tables or models change, so that views ask again. */
export const revision = signal(0);

export const view = signal<View>("data");
export const message = signal<Message | null>(null);
export const busy = signal<(Progress & { cancel(): void }) | null>(null);

/** Python owns the project. This is its latest word on it. */
export const project = signal<Project>({
  table: null,
  earlier: null,
  shown: null,
  runs: [],
  private: [],
});
export const table = computed(() => project.value.table);
export const runs = computed(() => project.value.runs);
export const current = computed(() => runs.value.find((run) => run.id === project.value.shown));
export const notes = signal("");
/** The Python that has been typed: the editor's under "main", and each lesson step's. */
export const scripts = signal<Record<string, string>>({});
/** Whether the runs have changed since the project was saved or opened. */
export const hasUnsavedRuns = signal(false);
export const settings = signal<Flags>({});

export const activity = signal<Activity | null>(null);
export const pace = signal("fast");
export const frame = signal<{
  place: string;
  unit: string | null;
  label: string;
  blocks: Block[];
  network?: NetworkBlock | null;
} | null>(null);
/** The current run's, unless another table has been opened since. */
export const results = signal<Results | null>(null);

export const lesson = signal<{ name: string; step: number; inputs: Flags } | null>(null);
export const lessonText = signal<Block[] | null>(null);

export const phase = computed(() => {
  if (bootFailure.value) return "error";
  if (booting.value) return "loading";
  if (activity.value) return "training";
  if (message.value?.isError) return "error";
  if (!results.value) return "ready";
  return current.value?.model ? "done" : "error";
});

export const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export function setProject(next: Project): void {
  // A table that has not changed stays the same object, so that its views stay as they are.
  project.value = same(next.table, table.value) ? { ...next, table: table.value } : next;
}

export function fail(error: unknown, refused?: Message["refused"]): void {
  if (error instanceof Dropped) return;
  const choices = error instanceof Refusal ? error.choices : [];
  message.value = { text: (error as Error).message, isError: true, choices, refused };
}

export function withFlag(flags: Flags, name: string, value: string): Flags {
  const { [name]: _, ...others } = flags;
  return value === "" ? others : { ...flags, [name]: value };
}
