// The threshold and confidence floor on the sliders. Nothing uses the model before they are in it.

import { signal } from "@preact/signals";
import { change } from "./project";
import { loadResults } from "./runs";
import { booting, fail, hasUnsavedRuns, results, runs } from "./store";

export const decision = signal<{ run: number; threshold: number; confidence: number } | null>(null);
let saving = Promise.resolve(true);

async function save(): Promise<boolean> {
  const wanted = decision.value;
  // With Python stopped, what can be saved is the model as it was.
  if (!wanted || booting.value) return true;
  try {
    await change("decide", wanted);
    if (runs.value.find((run) => run.id === wanted.run)?.own) hasUnsavedRuns.value = true;
    if (results.value) await loadResults();
    return true;
  } catch (error) {
    fail(error);
    return false;
  } finally {
    if (decision.value === wanted) decision.value = null;
  }
}

/** False if the model could not take them, and the person has been told why. */
export function saveDecision(): Promise<boolean> {
  saving = saving.then(save);
  return saving;
}
