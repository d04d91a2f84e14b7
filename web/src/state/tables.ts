// Opening tables, and reading them again with other settings.

import type { Choice, Flags } from "../types";
import { call } from "./engine";
import { change, changeBusy } from "./project";
import { abandon, leaving, restore, train } from "./runs";
import { snapshot } from "./snapshot";
import {
  activity,
  busy,
  current,
  fail,
  lesson,
  message,
  results,
  settings,
  table,
  view,
  withFlag,
} from "./store";

/** Python ends a run whose table is replaced, and keeps its model. */
async function leaveResults(): Promise<void> {
  const notice = message.value;
  results.value = null;
  if (!activity.value) return;
  const stopping = { stage: "Stopping the run", done: 0, cancel() {} };
  busy.value = stopping;
  await abandon();
  if (busy.value === stopping) busy.value = null;
  [results.value, message.value] = [null, notice];
}

/** True if it opened. If not, the table that was open stays open, and its run goes on. */
export async function openTable(
  op: "open" | "reread" | "reopen",
  body: { reading?: Flags; [name: string]: unknown },
  file?: Blob,
  alongside?: () => void,
): Promise<boolean> {
  try {
    await changeBusy("Opening the table", op, { ...body, ...leaving() }, file, alongside);
    await leaveResults();
    return true;
  } catch (error) {
    const copy = file && snapshot(file);
    const retry = async (reading: Flags) =>
      openTable(op, { ...body, reading }, await copy, alongside);
    const canRetry = file || (op === "reread" && !table.value?.sample);
    fail(error, canRetry ? { reading: body.reading ?? {}, retry } : undefined);
    return false;
  }
}

export async function closeTable(): Promise<void> {
  await change("close", {});
  await leaveResults();
}

/** Reading settings from a link that named no table. They wait for the next file. */
export const waiting = { reading: {} as Flags };

function openAfresh(body: Record<string, unknown>, file?: Blob): Promise<boolean> {
  return openTable("open", body, file, () => {
    [lesson.value, view.value] = [null, "data"];
  });
}

/** Settings that wait for a table were made for a person's own, and never go to a sample. */
export const openSample = (sample: string) => openAfresh({ sample });

export function openFile(file: Blob, name: string): Promise<boolean> {
  const linked = table.value ? {} : { settings: settings.value, reading: waiting.reading };
  return openAfresh({ name, ...linked }, file);
}

export async function paste(file: File): Promise<void> {
  const [before, flags] = [table.value, settings.value];
  if (!(await openFile(file, file.name)) || !before || before.made) return;
  const undo = () =>
    before.sample
      ? openTable("open", { sample: before.name, reading: before.asked, settings: flags })
      : openTable("reopen", { settings: flags });
  message.value = { text: `Opened ${file.name} in place of ${before.name}.`, isError: false, undo };
}

const readAgain = (reading: Flags) => openTable("reread", { reading, settings: settings.value });

export function reread(name: string, value: string): Promise<boolean> {
  // Another sheet is another table, to which nothing chosen for this one applies.
  const reading = name === "sheet" ? {} : (table.value?.asked ?? {});
  return readAgain(withFlag(reading, name, value));
}

export const choosing = (reading: Flags, choice: Choice) =>
  call<Flags>("choose", { reading, choice });

/** Reads the open table again with a question answered, or trains the shown run again so. */
export async function choose(choice: Choice): Promise<void> {
  if (choice.changes) {
    if (current.value && (await restore(current.value.id, choice.changes))) await train();
  } else if (table.value) {
    await choosing(table.value.asked, choice).then(readAgain, fail);
  }
}

/** Of which an empty one resets its setting. */
export function withChanges(changes: Flags): void {
  if (activity.value?.kind === "search") abandon(); // it is for the old outcome
  const entries = Object.entries({ ...settings.value, ...changes });
  settings.value = Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

export function setTarget(target: string): void {
  if (activity.value?.kind === "search") abandon(); // it is for the old outcome
  // These were chosen for the last outcome, and may not suit this one.
  const {
    features,
    positive,
    task,
    model,
    degree,
    members,
    bags,
    rounds,
    threshold,
    event,
    "event-value": eventValue,
    horizon,
    exposure,
    group,
    ...kept
  } = settings.value;
  const shape = ["mlp", "tree", "boosted"].includes(model ?? "") ? { model } : {};
  settings.value = {
    ...kept,
    ...shape,
    ...(group && group !== target && { group }),
    target,
  } as Flags;
}
