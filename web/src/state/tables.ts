// Opening tables, and reading them again with other settings.

import { batch } from "@preact/signals";
import type { Choice, Flags, OpenTable } from "../types";
import { call, callBusy, opening } from "./engine";
import { abandon } from "./runs";
import {
  activity,
  current,
  fail,
  frame,
  leaderboard,
  lesson,
  message,
  outcome,
  revision,
  type Source,
  settings,
  source,
  table,
  view,
  withFlag,
} from "./store";

/** True if it opened. If not, the table that was open stays open. */
export async function openSource(what: Source, flags: Flags, afresh = false): Promise<boolean> {
  try {
    await abandon();
    const opened = await callBusy<OpenTable>(
      "Opening the table",
      "open",
      { ...opening(what, flags), run: current.value?.opened ? current.value.id : 0, afresh },
      {
        file: what.file,
      },
    );
    batch(() => {
      // A saved model's own table is read as it was for that model.
      source.value = afresh ? { ...what, reading: opened.asked } : what;
      table.value = opened;
      settings.value = opened.settings;
      [outcome.value, frame.value, leaderboard.value] = [null, null, []];
      if (opened.notice) message.value = { text: opened.notice, isError: false };
      revision.value++;
    });
    return true;
  } catch (error) {
    const retry = (reading: Flags) =>
      openSource({ ...what, reading }, reading.sheet === what.reading.sheet ? flags : {});
    fail(error, what.file && { reading: what.reading, retry });
    return false;
  }
}

/** Reading settings from a link that named no table. They wait for the next file. */
export const waiting = { reading: {} as Flags };

async function openAfresh(from: Source["from"], file?: Blob): Promise<void> {
  const [flags, reading] = table.value ? [{}, {}] : [settings.value, waiting.reading];
  if (await openSource({ from, file, reading }, flags, true)) {
    batch(() => {
      lesson.value = null;
      view.value = "data";
    });
  }
}

export const openSample = (sample: string) => openAfresh({ sample });
export const openFile = (file: Blob, name: string) => openAfresh({ name }, file);

export async function reread(name: string, value: string): Promise<boolean> {
  if (!source.value) return false;
  // Another sheet is another table, to which nothing chosen for this one applies.
  const [reading, flags] = name === "sheet" ? [{}, {}] : [source.value.reading, settings.value];
  return openSource({ ...source.value, reading: withFlag(reading, name, value) }, flags);
}

export const choosing = (reading: Flags, choice: Choice) =>
  call<Flags>("choose", { reading, choice });

/** Reads the open table again, with one of its questions answered. */
export async function choose(choice: Choice): Promise<void> {
  const open = source.value;
  if (!open) return;
  const reading = await choosing(open.reading, choice).catch(fail);
  if (reading) await openSource({ ...open, reading }, settings.value);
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
