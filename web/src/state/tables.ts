// Opening tables, and reading them again with other settings.

import { batch } from "@preact/signals";
import type { Choice, Flags } from "../types";
import { call } from "./engine";
import { change, changeBusy } from "./project";
import { abandon } from "./runs";
import { snapshot } from "./snapshot";
import {
  activity,
  busy,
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
): Promise<boolean> {
  try {
    await changeBusy("Opening the table", op, body, file);
    await leaveResults();
    return true;
  } catch (error) {
    const retry = (reading: Flags) => {
      const again = { ...body, reading };
      return op === "open" ? openAfresh(again, file) : openTable(op, again);
    };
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

async function openAfresh(body: Record<string, unknown>, file?: Blob): Promise<boolean> {
  if (!(await openTable("open", body, file))) return false;
  batch(() => {
    lesson.value = null;
    view.value = "data";
  });
  return true;
}

/** Settings that wait for a table were made for a person's own, and never go to a sample. */
export const openSample = (sample: string) => openAfresh({ sample });

export async function openFile(file: Blob, name: string): Promise<boolean> {
  const linked = table.value ? {} : { settings: settings.value, reading: waiting.reading };
  const bytes = await snapshot(file).catch(fail);
  return bytes ? openAfresh({ name, ...linked }, bytes) : false;
}

const readAgain = (reading: Flags) => openTable("reread", { reading, settings: settings.value });

export function reread(name: string, value: string): Promise<boolean> {
  // Another sheet is another table, to which nothing chosen for this one applies.
  const reading = name === "sheet" ? {} : (table.value?.asked ?? {});
  return readAgain(withFlag(reading, name, value));
}

export const choosing = (reading: Flags, choice: Choice) =>
  call<Flags>("choose", { reading, choice });

/** Reads the open table again, with one of its questions answered. */
export async function choose(choice: Choice): Promise<void> {
  if (table.value) await choosing(table.value.asked, choice).then(readAgain, fail);
}

export function setTarget(target: string): void {
  if (activity.value?.kind === "search") abandon(); // its winner would bring the old outcome back
  // These were chosen for the last outcome, and may not suit this one.
  const { features, positive, task, model, hidden, degree, threshold, group, ...kept } =
    settings.value;
  const shape = model === "mlp" ? { model, ...(hidden && { hidden }) } : {};
  settings.value = {
    ...kept,
    ...shape,
    ...(group && group !== target && { group }),
    target,
  } as Flags;
}
