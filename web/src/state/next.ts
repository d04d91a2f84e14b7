// Each screen has one filled button: the thing that a newcomer should do next.

import { computed, signal } from "@preact/signals";
import type { Flags } from "../types";
import { current, lesson, results, same, settings, view } from "./store";

/** The form as it stood when the run that is shown came up. */
const settingsShown = signal<Flags>({});
computed(() => results.value && current.value?.id).subscribe(() => {
  settingsShown.value = settings.peek();
});

/** Otherwise the screen has a button of its own. */
export const isTrainNext = computed(() => {
  const hasModel = Boolean(current.value?.model);
  switch (view.value) {
    case "explore":
      return true;
    case "train":
      if (lesson.value) return false;
      return !(hasModel && results.value && same(settings.value, settingsShown.value));
    case "evaluate":
    case "predict":
      return !hasModel;
    default:
      return false;
  }
});
