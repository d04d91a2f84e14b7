// The threshold and confidence floor on the sliders. Nothing uses the model before they are in it.

import { signal } from "@preact/signals";
import { Dropped } from "../engine/client";
import { change } from "./project";
import { loadResults } from "./runs";
import { booting, fail, results } from "./store";

export const decision = signal<{ run: number; threshold: number; confidence: number } | null>(null);
let saving = Promise.resolve(true);

async function save(): Promise<boolean> {
  const wanted = decision.value;
  if (!wanted) return true;
  if (booting.value) return false;
  try {
    await change("decide", wanted);
  } catch (error) {
    fail(error);
    // If Python stopped, the sliders wait for the next engine.
    if (!(error instanceof Dropped)) decision.value = null;
    return false;
  }
  if (decision.value === wanted) decision.value = null;
  if (results.value) await loadResults().catch(fail);
  return true;
}

/** False if the model could not take them, and the person has been told why. */
export function saveDecision(): Promise<boolean> {
  saving = saving.then(save);
  return saving;
}
