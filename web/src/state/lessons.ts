// A lesson's step, carried out through the same controls that a person uses.

import type { Block, Flags } from "../types";
import { call } from "./engine";
import { abandon, show, train } from "./runs";
import { fail, lesson, lessonText, message, type Source, settings, view } from "./store";
import { openSource, reread } from "./tables";

interface Plan {
  open?: Source["from"];
  missing?: string;
  recipes?: { settings: Flags; run: number | null }[];
  slowly?: boolean;
}

export async function goToStep(name: string, step: number, inputs: Flags = {}): Promise<void> {
  const wanted = { name, step, inputs };
  const body = { lesson: name, step, inputs };
  const isWanted = () => lesson.value === wanted;
  [lesson.value, lessonText.value, view.value, message.value] = [wanted, null, "train", null];
  try {
    await abandon();
    let plan = await call<Plan>("lesson_plan", body);
    while (!plan.recipes && isWanted()) {
      const opened = plan.open
        ? openSource({ from: plan.open, reading: {} }, {})
        : reread("missing", plan.missing ?? "");
      if (!(await opened)) return;
      plan = await call<Plan>("lesson_plan", body);
    }
    const made = [];
    for (const recipe of plan.recipes ?? []) {
      if (!isWanted()) return;
      settings.value = recipe.settings;
      if (recipe.run) await show(recipe.run);
      const id = recipe.run ?? (await train(plan.slowly ? { pace: "watch" } : {}))?.id;
      if (!id) return;
      made.push(id);
    }
    const text = isWanted() ? await call<Block[]>("lesson_text", { ...body, runs: made }) : [];
    if (isWanted()) lessonText.value = text;
  } catch (error) {
    fail(error);
  } finally {
    if (isWanted()) lessonText.value ??= [];
  }
}
