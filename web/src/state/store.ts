// Everything that the page shows. The other files in this folder change it.

import { computed, signal } from "@preact/signals";
import { Dropped, Refusal } from "../engine/client";
import type { Progress } from "../engine/protocol";
import type { Block, Choice, Flags, OpenTable, Outcome, Run } from "../types";

export const VIEWS = ["data", "explore", "train", "evaluate", "predict"] as const;
export type View = (typeof VIEWS)[number];

/** Enough to open a table again, in this engine or another. It is kept in memory only. */
export interface Source {
  from: { sample: string } | { name: string } | { lesson: string; inputs: Flags };
  file?: Blob;
  reading: Flags;
}

export interface Activity {
  kind: "train" | "search";
  run: number;
  progress: Progress;
  paused?: boolean;
  stopping?: boolean;
}

export interface Message {
  text: string;
  isError: boolean;
  choices?: Choice[];
  /** A file that was refused when read so, and might open with other reading settings. */
  refused?: { reading: Flags; retry(reading: Flags): unknown };
}

export const booting = signal<Progress | null>({ stage: "Downloading Python", done: 0 });
export const bootFailure = signal("");
export const engineName = signal("");
export const engineStarts = signal(0);
export const isNative = signal(false);
/** Rises whenever the engine's tables or models change, so that views ask again. */
export const revision = signal(0);

export const view = signal<View>("data");
export const message = signal<Message | null>(null);
export const busy = signal<(Progress & { cancel(): void }) | null>(null);

export const source = signal<Source | null>(null);
export const table = signal<OpenTable | null>(null);
export const settings = signal<Flags>({});

export const activity = signal<Activity | null>(null);
export const pace = signal("fast");
export const frame = signal<{
  epoch: number;
  epochs: number;
  label: string;
  blocks: Block[];
} | null>(null);
export const runs = signal<Run[]>([]);
export const currentId = signal(0);
/** The current run's results, unless another table has been opened since. */
export const outcome = signal<Outcome | null>(null);
export const leaderboard = signal<Block[]>([]);

export const lesson = signal<{ name: string; step: number; inputs: Flags } | null>(null);
export const lessonText = signal<Block[] | null>(null);

export const current = computed(() => runs.value.find((run) => run.id === currentId.value));

export const phase = computed(() => {
  if (bootFailure.value) return "error";
  if (booting.value) return "loading";
  if (activity.value) return "training";
  if (message.value?.isError) return "error";
  if (!outcome.value) return "ready";
  return current.value?.model ? "done" : "error";
});

export function fail(error: unknown, refused?: Message["refused"]): void {
  if (error instanceof Dropped) return;
  const choices = error instanceof Refusal ? error.choices : [];
  message.value = { text: (error as Error).message, isError: true, choices, refused };
}

export function withFlag(flags: Flags, name: string, value: string): Flags {
  const { [name]: _, ...others } = flags;
  return value === "" ? others : { ...flags, [name]: value };
}
