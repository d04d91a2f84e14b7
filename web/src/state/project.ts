// Asking Python to change the project, which it owns, and taking in its answer.

import { batch } from "@preact/signals";
import type { CallOptions } from "../engine/client";
import type { Changed, Run } from "../types";
import { holdParts, refreshCopy } from "./copy";
import { call, callBusy, callNow } from "./engine";
import { hasUnsavedRuns, message, revision, runs, same, setProject, settings } from "./store";

const saved = (list: Run[]) => list.map(({ id, name, model, second }) => [id, name, model, second]);

/** `file` is the one that went with the request, of which the project may now hold parts. */
export function adopt(answer: Changed, file?: Blob): Changed {
  if (file && answer.spans) holdParts(callNow, file, answer.spans);
  batch(() => {
    if (!same(saved(runs.value), saved(answer.project.runs))) hasUnsavedRuns.value = true;
    setProject(answer.project);
    if (answer.settings) settings.value = answer.settings;
    if (answer.notice) message.value = { text: answer.notice, isError: false };
    revision.value++;
  });
  refreshCopy(callNow);
  return answer;
}

export async function change(op: string, body: object, options?: CallOptions): Promise<Changed> {
  return adopt(await call<Changed>(op, body, options));
}

/**
 * One that may take a while: it shows its progress, and can be cancelled. `alongside` changes the
 * page in the same moment, so that Back has no stop halfway.
 */
export async function changeBusy(
  stage: string,
  op: string,
  body: object,
  file?: Blob,
  alongside?: () => void,
): Promise<Changed> {
  const answer = await callBusy<Changed>(stage, op, body, { file, hearsEnding: true });
  return batch(() => {
    alongside?.();
    return adopt(answer, file);
  });
}
