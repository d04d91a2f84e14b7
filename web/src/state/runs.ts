// Training, and the list of runs.

import { batch } from "@preact/signals";
import type { Progress } from "../engine/protocol";
import { save } from "../parts/save";
import type { Block, Flags, Outcome, Run } from "../types";
import { call, callBusy } from "./engine";
import { startHelpers } from "./helpers";
import {
  type Activity,
  activity,
  current,
  currentId,
  fail,
  frame,
  leaderboard,
  message,
  outcome,
  pace,
  revision,
  runs,
  settings,
  source,
  table,
  view,
} from "./store";

// A helper takes a second or two to start, so it is only worth it for longer work.
const HELP_AFTER_MS = 400;
const HELP_IF_LEFT_MS = 2500;
let underway: Promise<unknown> = Promise.resolve();

const nextId = () => Math.max(0, ...runs.value.map((run) => run.id)) + 1;

function update(changes: Partial<Activity>): void {
  if (activity.value) activity.value = { ...activity.value, ...changes };
}

export function keep(run: Run): void {
  const others = runs.value.filter(({ id }) => id !== run.id);
  runs.value = [...others, run].sort((a, b) => a.id - b.id);
}

export async function show(id: number): Promise<void> {
  const results = await call<Outcome>("outcome", { run: id });
  batch(() => {
    currentId.value = id;
    outcome.value = results;
    frame.value = null;
  });
}

/** Runs one request as the page's activity, with its progress, frames and helpers. */
async function perform<T>(
  kind: Activity["kind"],
  body: object,
  then: (result: T) => Promise<void>,
) {
  const run = nextId();
  let endHelpers: (() => void) | undefined;
  let since = { stage: "", time: 0 };
  const on = {
    progress(progress: Progress & { shared: boolean }) {
      update({ progress });
      if (progress.stage !== since.stage)
        since = { stage: progress.stage, time: performance.now() };
      const spent = performance.now() - since.time;
      const isLong =
        spent > HELP_AFTER_MS && spent * (1 - progress.done) > HELP_IF_LEFT_MS * progress.done;
      if (progress.shared && isLong) endHelpers ??= startHelpers();
    },
    frame(value: typeof frame.value) {
      frame.value = value;
    },
    paused: () => update({ paused: true }),
  };
  batch(() => {
    activity.value = { kind, run, progress: { stage: "Preparing", done: 0 } };
    [message.value, outcome.value, frame.value] = [null, null, null];
  });
  try {
    const request = { settings: settings.value, run, pace: pace.value, ...body };
    await then(await call<T>(kind, request, { on }));
  } catch (error) {
    fail(error);
  } finally {
    endHelpers?.();
    frame.value = null;
  }
}

async function trainOnce(body: object): Promise<Run | null> {
  let made: Run | null = null;
  await perform<Run | null>("train", body, async (run) => {
    made = run;
    if (run) {
      // A lesson's points are nobody's own, and its link brings them back.
      keep("lesson" in (source.value?.from ?? {}) ? { ...run, sample: true } : run);
      await show(run.id);
    } else {
      message.value = { text: "Stopped before there was a model to keep.", isError: false };
    }
  });
  return made;
}

function alone<T>(work: () => Promise<T>): Promise<T | null> {
  if (activity.value || !table.value) return Promise.resolve(null);
  const done = work().finally(() => {
    activity.value = null;
  });
  underway = done;
  return done;
}

export function train(
  body: { paused?: boolean; pace?: string; stay?: boolean } = {},
): Promise<Run | null> {
  if (!body.stay) view.value = "train";
  leaderboard.value = [];
  return alone(() => trainOnce(body));
}

export function findModel(): Promise<Run | null> {
  leaderboard.value = [];
  return alone(async () => {
    let count = 0;
    await perform<{ blocks: Block[]; settings: Flags; count: number }>(
      "search",
      {},
      async (found) => {
        if (!isAbandoned)
          [leaderboard.value, settings.value, count] = [found.blocks, found.settings, found.count];
      },
    );
    return count ? trainOnce({ pace: "fast", chosen_from: count }) : null;
  });
}

export function control(action: "stop" | "pause" | "resume" | "step"): void {
  if (action === "stop") update({ stopping: true });
  update({ paused: action === "pause" || action === "step" });
  call("control", { action }).catch(fail);
}

export function setPace(value: string): void {
  pace.value = value;
  call("control", { action: value }).catch(fail);
}

let isAbandoned = false;

/** Ends the run in progress, keeping its model, so that nothing outlives its table. */
export async function abandon(): Promise<void> {
  if (!activity.value) return;
  isAbandoned = true;
  control("stop");
  await underway;
  isAbandoned = false;
}

export async function restore(run: Run): Promise<void> {
  await abandon();
  const text = `Run ${run.id} was made from ${run.table}. Open that table to go on from its settings.`;
  const isHere = run.table === table.value?.name;
  [message.value, leaderboard.value] = [isHere ? null : { text, isError: false }, []];
  if (isHere) settings.value = run.settings;
  await show(run.id).catch(fail);
}

async function adopt(making: Promise<Run>, changes: Partial<Run> = {}): Promise<boolean> {
  try {
    const run = await making;
    keep({ ...run, ...changes });
    await show(run.id);
    revision.value++;
    return true;
  } catch (error) {
    fail(error);
    return false;
  }
}

export async function openModel(file: File): Promise<void> {
  await abandon();
  const loading = callBusy<Run>("Opening the model", "load", { run: nextId() }, { file });
  if (await adopt(loading, { saved: true, opened: true })) view.value = "evaluate";
}

export const decide = (threshold: number, confidence: number) =>
  adopt(callBusy("Saving", "decide", { run: currentId.value, threshold, confidence }));

export const refit = () =>
  adopt(callBusy("Refitting", "refit", { run: currentId.value, new: nextId() }));

export function downloadModel(): void {
  const run = current.value;
  if (!run?.model) return;
  save("model.json", [run.model], "application/json");
  keep({ ...run, saved: true });
}

addEventListener("beforeunload", (event) => {
  // Someone who saved the model that they chose has no need of their other attempts.
  const own = runs.value.filter((run) => !run.sample);
  const latest = current.value && !current.value.sample ? current.value : own.at(-1);
  if (latest && !latest.saved) event.preventDefault();
});
