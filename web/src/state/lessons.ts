// A lesson's step, carried out through the same controls that a person uses.

import { batch, computed, effect, signal } from "@preact/signals";
import type { Block, Flags } from "../types";
import { call } from "./engine";
import { change } from "./project";
import { abandon, loadResults, returnTo, train } from "./runs";
import {
  activity,
  current,
  fail,
  lesson,
  lessonText,
  message,
  pace,
  results,
  same,
  settings,
  table,
  view,
} from "./store";
import { openTable } from "./tables";

interface Plan {
  open?: { sample: string } | { lesson: string; inputs: Flags };
  reading?: Flags;
  recipes?: { settings: Flags; run: number | null }[];
  slowly?: boolean;
}
type Place = NonNullable<typeof lesson.value>;

const onScreen = () => [
  table.value?.part,
  table.value?.asked,
  results.value && [current.value?.id, current.value?.score],
];
const leftOnScreen = signal<unknown>(null);
/** Whether the table or the run on show is no longer the one that the step's words are about. */
export const hasStrayed = computed(
  () => leftOnScreen.value !== null && !same(leftOnScreen.value, onScreen()),
);
export const wasStopped = signal(false);
let underway: Promise<void> = Promise.resolve();
let beganAtTable = false;

async function trainSlowly() {
  const usual = pace.value;
  pace.value = "watch";
  const run = await train({ stay: true });
  if (pace.value === "watch") pace.value = usual;
  return run;
}

/** Null if the step's table could not be put in place. */
async function planFor(body: object, goesOn: () => boolean): Promise<Plan | null> {
  while (goesOn()) {
    const plan = await call<Plan>("lesson_plan", body);
    if (!goesOn()) break;
    if (plan.recipes) return plan;
    const opened = plan.open
      ? openTable("open", plan.open)
      : openTable("reread", { reading: plan.reading, settings: {} });
    if (!(await opened)) break;
  }
  return null;
}

/** Null unless every run was made to its end. */
async function runsFor(plan: Plan, goesOn: () => boolean): Promise<number[] | null> {
  const made = [];
  for (const recipe of plan.recipes ?? []) {
    settings.value = recipe.settings;
    const run = recipe.run ?? (await (plan.slowly ? trainSlowly() : train({ stay: true })));
    if (!run || !goesOn()) return null;
    made.push(run);
  }
  return made;
}

async function perform(place: Place): Promise<void> {
  const body = { lesson: place.name, step: place.step, inputs: place.inputs };
  const goesOn = () => lesson.value === place && !wasStopped.value;
  const endWatch = effect(() => {
    if (activity.value?.stopping && lesson.value === place) wasStopped.value = true;
  });
  try {
    const plan = await planFor(body, goesOn);
    const runs = plan && (await runsFor(plan, goesOn));
    if (!runs) return;
    await change("lesson_show", { ...body, runs });
    if (current.value) await loadResults();
    else results.value = null;
    const [text, left] = [call<Block[]>("lesson_text", { ...body, runs }), onScreen()];
    const blocks = await text;
    if (goesOn()) [lessonText.value, leftOnScreen.value] = [blocks, left];
  } catch (error) {
    if (lesson.value === place) fail(error);
  } finally {
    endWatch();
    if (lesson.value === place) lessonText.value ??= [];
  }
}

export function goToStep(name: string, step: number, inputs: Flags = {}): Promise<void> {
  const place = { name, step, inputs };
  const [isBeginning, leaving] = [!lesson.value, settings.value];
  if (isBeginning) beganAtTable = table.value !== null;
  const mark = () => isBeginning && beganAtTable && call("begin_lesson", { leaving }).catch(fail);
  batch(() => {
    [lesson.value, lessonText.value, view.value, message.value] = [place, null, "train", null];
    [wasStopped.value, leftOnScreen.value] = [false, null];
  });
  // The step that is left may still be opening its table, and must not do so under this one.
  underway = Promise.all([underway, abandon()])
    .then(mark)
    .then(() => perform(place));
  return underway;
}

/** A step that went on would open its own table again. */
export async function stopStep(): Promise<void> {
  wasStopped.value = true;
  await Promise.all([underway, abandon()]);
}

/** Brings back the person's own table and run, or an exercise's. */
export async function leaveLesson(): Promise<void> {
  const place = lesson.value;
  if (beganAtTable) {
    await stopStep();
    if (lesson.value === place) await returnTo("leave_lesson").catch(fail);
  }
  if (lesson.value === place) lesson.value = null;
}
