// Training, and the list of runs.

import { batch } from "@preact/signals";
import type { Progress } from "../engine/protocol";
import type { Changed, Flags, Results } from "../types";
import { call } from "./engine";
import { startHelpers } from "./helpers";
import { adopt, change, changeBusy } from "./project";
import {
  type Activity,
  activity,
  current,
  fail,
  frame,
  lesson,
  message,
  pace,
  project,
  results,
  settings,
  table,
  view,
} from "./store";

// A helper takes a second or two to start, so it is only worth it for longer work.
const HELP_AFTER_MS = 400;
const HELP_IF_LEFT_MS = 2500;
let underway: Promise<unknown> = Promise.resolve();

function update(changes: Partial<Activity>): void {
  if (activity.value) activity.value = { ...activity.value, ...changes };
}

export async function loadResults(): Promise<void> {
  const run = project.value.shown;
  const found = await call<Results>("results", { run });
  if (run !== project.value.shown) return;
  batch(() => {
    [results.value, frame.value] = [found, null];
  });
}

export async function show(run: number): Promise<void> {
  if (run !== project.value.shown) await change("show", { run });
  await loadResults();
}

async function showNew({ run }: Changed): Promise<number | null> {
  if (!run) {
    message.value ??= { text: "Stopped before there was a model to keep.", isError: false };
    return null;
  }
  await loadResults();
  return run;
}

/** Python may find, once the result is shown, that a flexible model does clearly better. */
async function checkFit(run: number): Promise<void> {
  const answer = await call<Partial<Changed>>("check_fit", { run });
  if (!answer.project) return;
  adopt({ project: answer.project });
  if (results.value && !activity.value) await loadResults();
}

/** Trains as the page's activity, with its progress, frames and helpers. */
async function perform(kind: Activity["kind"], body: object): Promise<number | null> {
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
    activity.value = { kind, progress: { stage: "Preparing", done: 0 } };
    [message.value, results.value, frame.value] = [null, null, null];
  });
  try {
    const request = { settings: settings.value, pace: pace.value, search: kind === "search" };
    const run = await showNew(await change("train", { ...request, ...body }, { on }));
    // A lesson's runs are simple on purpose.
    if (run && !lesson.value && current.value?.model) checkFit(run).catch(() => {});
    return run;
  } catch (error) {
    fail(error);
    return null;
  } finally {
    endHelpers?.();
    [frame.value, activity.value] = [null, null];
  }
}

function alone(kind: Activity["kind"], body: object): Promise<number | null> {
  if (activity.value || !table.value) return Promise.resolve(null);
  const done = perform(kind, body);
  underway = done;
  return done;
}

/** Gives the new run's number, if there is one. */
export function train(body: { paused?: boolean; pace?: string; stay?: boolean } = {}) {
  if (!body.stay) view.value = "train";
  return alone("train", body);
}

export function findModel() {
  view.value = "train";
  return alone("search", {});
}

export function control(action: "stop" | "abandon" | "pause" | "resume" | "step"): void {
  if (action === "stop" || action === "abandon") update({ stopping: true });
  update({ paused: action === "pause" || action === "step" });
  call("control", { action }).catch(fail);
}

export function setPace(value: string): void {
  pace.value = value;
  call("control", { action: value }).catch(fail);
}

/** Ends the run in progress, keeping its model. A search ends without one. */
export async function abandon(): Promise<void> {
  if (!activity.value) return;
  control("abandon");
  await underway;
}

/** The form, for Python to put back when the person returns to this table. */
export const leaving = () => (lesson.value ? {} : { leaving: settings.value });

/** Goes back to a table that Python has marked, with its run and settings, and ends any lesson. */
export async function returnTo(op: "return_to_exercise" | "leave_lesson"): Promise<void> {
  await abandon();
  await changeBusy("Opening the table", op, {}, undefined, () => {
    [lesson.value, results.value] = [null, null];
  });
  if (current.value?.here) await loadResults();
}

/** Shows a run, with its table as it was read and its settings as they were typed. */
export async function restore(run: number, changes: Flags = {}): Promise<boolean> {
  try {
    await abandon();
    const before = table.value;
    await changeBusy("Restoring the run", "restore", { run, changes, ...leaving() });
    if (table.value !== before) lesson.value = null; // its words are about its own table
    await loadResults();
    return true;
  } catch (error) {
    fail(error);
    return false;
  }
}

export const rename = (run: number, name: string) => change("rename", { run, name }).catch(fail);

export async function deleteRun(run: number): Promise<void> {
  await change("delete", { run });
  if (!project.value.shown) results.value = null;
  const undo = () => {
    message.value = null;
    change("undelete", {}).catch(fail);
  };
  message.value = { text: `Deleted run ${run}.`, isError: false, undo };
}

export const recalibrate = (run: number) =>
  changeBusy("Recalibrating", "recalibrate", { run }).then(showNew).catch(fail);

export const refit = (run: number) =>
  changeBusy("Refitting", "refit", { run }).then(showNew).catch(fail);
