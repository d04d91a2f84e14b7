// A lesson's step, carried out through the same controls that a person uses.

import { batch } from "@preact/signals";
import type { Block, Flags } from "../types";
import { call } from "./engine";
import { abandon, show, train } from "./runs";
import { fail, lesson, lessonText, message, pace, settings, view } from "./store";
import { openTable, reread } from "./tables";

interface Plan {
  open?: { sample: string } | { lesson: string; inputs: Flags };
  missing?: string;
  recipes?: { settings: Flags; run: number | null }[];
  slowly?: boolean;
}

async function trainSlowly() {
  const usual = pace.value;
  pace.value = "watch";
  const run = await train();
  if (pace.value === "watch") pace.value = usual;
  return run;
}

export async function goToStep(name: string, step: number, inputs: Flags = {}): Promise<void> {
  const wanted = { name, step, inputs };
  const body = { lesson: name, step, inputs };
  const isWanted = () => lesson.value === wanted;
  batch(() => {
    [lesson.value, lessonText.value, view.value, message.value] = [wanted, null, "train", null];
  });
  try {
    await abandon();
    let plan = await call<Plan>("lesson_plan", body);
    while (!plan.recipes && isWanted()) {
      const opened = plan.open
        ? openTable("open", plan.open)
        : reread("missing", plan.missing ?? "");
      if (!(await opened)) return;
      plan = await call<Plan>("lesson_plan", body);
    }
    const made = [];
    for (const recipe of plan.recipes ?? []) {
      if (!isWanted()) return;
      settings.value = recipe.settings;
      if (recipe.run) await show(recipe.run);
      const id = recipe.run ?? (await (plan.slowly ? trainSlowly() : train()));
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
