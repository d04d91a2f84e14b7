// Saving and opening projects and models.

import { batch } from "@preact/signals";
import { fileName, save } from "../parts/save";
import { copyIsCurrent, partOf, projectFile } from "./copy";
import { decision, saveDecision } from "./decision";
import { isKeeping } from "./device";
import { clearDrafts } from "./drafts";
import { change, changeBusy } from "./project";
import { abandon, loadResults, show } from "./runs";
import { snapshot } from "./snapshot";
import {
  current,
  fail,
  hasUnsavedRuns,
  lesson,
  message,
  notes,
  project,
  results,
  runs,
  table,
  view,
} from "./store";

let savedNotes = "";

export async function currentFile(): Promise<Blob | null> {
  await copyIsCurrent();
  return projectFile();
}

export async function saveProject(): Promise<void> {
  await saveDecision();
  const file = await currentFile();
  if (!file) return;
  const name = `${fileName((table.value?.name ?? "project").replace(/\.\w+$/, ""))}.pycore`;
  save(name, [file], "application/octet-stream");
  [hasUnsavedRuns.value, savedNotes] = [false, notes.value];
  const own = project.value.private.join(", ");
  const holds = own
    ? `It holds all the rows of ${own}, with every column and sheet. Share it only as you would share them.`
    : "It holds all the rows of its tables, with the runs and notes.";
  if (!message.value?.isError) message.value = { text: `Saved ${name}. ${holds}`, isError: false };
}

/** Throws if the file is refused, and then nothing has changed. */
export async function loadProject(file: Blob): Promise<void> {
  const bytes = await snapshot(file, "project");
  const opened = await changeBusy("Opening the project", "open_project", {}, bytes);
  batch(() => {
    [notes.value, savedNotes, hasUnsavedRuns.value] = [
      opened.notes ?? "",
      opened.notes ?? "",
      false,
    ];
    [results.value, decision.value, lesson.value] = [null, null, null];
    clearDrafts();
  });
  await abandon();
  if (current.value && (current.value.here || !table.value)) await loadResults();
}

/** Does what would lose something, and offers the project back as it was. */
export async function undoably(text: string, work: () => Promise<boolean>): Promise<void> {
  await saveDecision();
  const isEmpty = !table.value && !project.value.runs.length;
  const [before, notesBefore] = [await currentFile(), notes.value];
  const unsaved = [hasUnsavedRuns.value, savedNotes] as const;
  if (!(await work()) || !before || isEmpty) return;
  const keptNotes = notes.value === notesBefore;
  const undo = async () => {
    const typed = notes.value;
    await loadProject(before);
    [hasUnsavedRuns.value, savedNotes] = unsaved;
    if (keptNotes) notes.value = typed;
  };
  message.value = { text, isError: false, undo: () => undo().catch(fail) };
}

export function openProject(file: File): Promise<void> {
  return undoably(`Opened ${file.name} in place of your earlier work.`, async () => {
    await loadProject(file);
    view.value = project.value.runs.length ? "train" : "data";
    return true;
  }).catch(fail);
}

export function deleteRun(run: number): Promise<void> {
  return undoably(`Deleted run ${run}.`, async () => {
    await change("delete", { run });
    if (!current.value) results.value = null;
    return true;
  }).catch(fail);
}

export async function openModel(file: File): Promise<void> {
  try {
    const { run = 0 } = await changeBusy("Opening the model", "open_model", {}, file);
    await abandon();
    await show(run);
    view.value = "evaluate";
  } catch (error) {
    fail(error);
  }
}

export async function downloadModel(): Promise<void> {
  if (!(await saveDecision())) return;
  await copyIsCurrent();
  const model = partOf(current.value?.model ?? "");
  if (!model) return;
  save("model.json", [model], "application/json");
  if (runs.value.every((run) => !run.own || run === current.value)) hasUnsavedRuns.value = false;
}

addEventListener("beforeunload", (event) => {
  const hasUnsaved = hasUnsavedRuns.value || notes.value !== savedNotes;
  if (hasUnsaved && !isKeeping()) event.preventDefault();
});
