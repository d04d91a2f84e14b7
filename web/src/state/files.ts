// Saving and opening projects and models.

import { batch } from "@preact/signals";
import { fileName, save } from "../parts/save";
import { heldAside, type SetAside, setAside } from "./aside";
import { copyFailure, copyIsCurrent, partOf, projectFile } from "./copy";
import { decision, saveDecision } from "./decision";
import {
  answers,
  hasUnsavedTyping,
  isExercise,
  lastLine,
  linkedPath,
  markTypingSaved,
  takeDesk,
} from "./desk";
import { isKeeping, keeping } from "./device";
import { clearDrafts } from "./drafts";
import { callBusy } from "./engine";
import { isCodeHeld } from "./heldCode";
import { changeBusy } from "./project";
import { isReloading } from "./reloading";
import { abandon, loadResults, show } from "./runs";
import {
  activity,
  current,
  fail,
  hasUnsavedRuns,
  lesson,
  message,
  notes,
  project,
  results,
  runs,
  scripts,
  table,
  view,
} from "./store";
import { hasOnlyHostedTables, hold, isUpToDate, release, startAfresh, stopHolding } from "./tab";

const SLIDERS_LEFT_OUT = "The threshold that you last moved is not in it: Python had stopped.";
let downloadedModel: string | null = null;

/** A linked project's name, or else the table's, with no ending. */
export function workName(): string {
  const linked = linkedPath.value.replace(/\?.*/, "").split("/").pop();
  return fileName((linked || table.value?.name || "project").replace(/\.\w+$/, ""));
}

const projectName = () => `${workName()}.pycore`;
/** A sample's runs are nobody's own, unless they are the work that a project asks for. */
const ownRuns = () => runs.value.filter((run) => run.own || isExercise.value);

export async function saveProject(): Promise<void> {
  await saveDecision();
  await copyIsCurrent();
  if (copyFailure()) return fail(copyFailure());
  const [file, name] = [projectFile(), projectName()];
  if (!file) return;
  if (new Blob([lastLine()]).size >= CATALOGUE.mostLineBytes)
    return fail(new Error("The code is too long to save in a project. Shorten it."));
  save(name, [file], "application/octet-stream");
  hasUnsavedRuns.value = false;
  markTypingSaved();
  const own = project.value.private.join(", ");
  const holds = own
    ? `It holds all the rows of ${own}, with every column and sheet. Share it only as you would share them.`
    : "It holds all the rows of its tables, with the runs, notes and code.";
  const sentences = [`Saved ${name}.`, holds];
  if (activity.value) sentences.push("The run in progress is not in it.");
  if (decision.value) sentences.push(SLIDERS_LEFT_OUT);
  message.value = { text: sentences.join(" "), isError: false };
}

/** Throws if the file is refused, and then nothing has changed. `path` is where it is hosted. */
async function replaceProject(file: Blob, isSaved: boolean, path = ""): Promise<void> {
  if (activity.value) {
    // A file that is refused must not stop the run, and one that is not must not lose it.
    await callBusy("Checking the project", "check_project", {}, { file });
    await abandon();
  }
  await saveDecision();
  await copyIsCurrent();
  const [before, name, link] = [projectFile(), projectName(), linkedPath.value];
  const isOwn = hasUnsavedTyping.value || ownRuns().length > 0;
  // Whoever follows a link did not choose to close their table.
  const losesTable = path && !link && project.value.private.length > 0;
  const isUnsaved = hasUnsavedRuns.value || hasUnsavedTyping.value || losesTable;
  const mayBeHeld = Boolean(link) && hasOnlyHostedTables(link);
  const body = { link: path };
  const opened = await changeBusy("Opening the project", "open_project", body, file, stopHolding);
  batch(() => {
    setAside.value = setAside.value.filter((work) => work.file !== file);
    takeDesk(opened, isSaved, Boolean(path));
    // A file stands for a linked project only in a tab that is at that link.
    const isLinked = !isSaved || opened.link === link;
    linkedPath.value = path || (isLinked ? (opened.link ?? "") : "");
    if (before && isUnsaved) {
      const wayBack = link === linkedPath.value ? "" : link;
      const work = { name, file: before, isOwn, mayBeHeld, link: wayBack };
      setAside.value = [...setAside.value, work];
    }
    hasUnsavedRuns.value = !isSaved && runs.value.length > 0;
    [results.value, decision.value, lesson.value] = [null, null, null];
    clearDrafts();
  });
  await copyIsCurrent(); // until then, Python reads `file`, which may be the one kept on this device
  if (path) startAfresh(path);
  hold(Boolean(path));
  if (current.value && (current.value.here || !table.value)) await loadResults();
}

/** One that is in no file of the person's: it was kept on this device, or set aside. */
export const resumeProject = (file: Blob) => replaceProject(file, false);

export const openHosted = (file: Blob, path: string) => replaceProject(file, true, path);

export function showFirstStep(): void {
  if (runs.value.length) view.value = "train";
  else view.value = !table.value && scripts.value.main ? "python" : "data";
}

export async function openProject(file: File): Promise<void> {
  const from = view.value;
  try {
    await replaceProject(file, true);
    if (view.value === from) showFirstStep(); // a step that was chosen meanwhile stands
  } catch (error) {
    fail(error);
  }
}

export function discard(work: SetAside): void {
  setAside.value = setAside.value.filter((other) => other !== work);
  if (work.link !== linkedPath.value) release(work.link);
}

export const goBackTo = (work: SetAside) => resumeProject(work.file).catch(fail);

export function saveSetAside(work: SetAside): void {
  save(work.name, [work.file], "application/octet-stream");
  discard(work);
  message.value = {
    text: `Saved ${work.name}. It holds all the rows of its tables.`,
    isError: false,
  };
}

export async function openModel(file: File): Promise<void> {
  const from = view.value;
  try {
    const { run = 0 } = await changeBusy("Opening the model", "open_model", {}, file);
    await abandon();
    await show(run);
    if (view.value === from) view.value = "evaluate";
  } catch (error) {
    fail(error);
  }
}

/** A model that names what few people have says so first. */
export function askToDownloadModel(): void {
  const run = current.value;
  if (run?.caution !== "ask") return void downloadModel();
  const proceed = {
    label: "Download with these names",
    run: () => (current.value?.id === run.id ? downloadModel() : askToDownloadModel()),
  };
  message.value = { text: `Before you share this model: ${run.holds}`, isError: false, proceed };
}

async function downloadModel(): Promise<void> {
  const isDecided = await saveDecision();
  if (!isDecided && !decision.value) return;
  await copyIsCurrent();
  const key = current.value?.model ?? "";
  const model = partOf(key);
  if (!model) return;
  save("model.json", [model], "application/json");
  downloadedModel = key;
  const sentences = current.value?.caution ? [current.value.holds] : [];
  if (!isDecided) sentences.push(SLIDERS_LEFT_OUT);
  if (sentences.length)
    message.value = { text: `Saved model.json. ${sentences.join(" ")}`, isError: false };
}

addEventListener("beforeunload", (event) => {
  const own = ownRuns();
  const hasRuns =
    hasUnsavedRuns.value && own.some((run) => !run.model || run.model !== downloadedModel);
  const isHeld = linkedPath.value
    ? isUpToDate() && keeping.value !== "on"
    : isCodeHeld() && !hasRuns && !notes.value && !answers.value;
  // What the tab holds outlasts a reload, but not the tab.
  const isReload = isReloading();
  const hasUnsaved = (hasRuns || hasUnsavedTyping.value) && !isKeeping() && !(isReload && isHeld);
  const isLost = (work: SetAside) => work.isOwn && !(isReload && heldAside.value.includes(work));
  const hasMovedSlider = own.some((run) => run.id === decision.value?.run);
  if (hasUnsaved || hasMovedSlider || setAside.value.some(isLost)) event.preventDefault();
});
