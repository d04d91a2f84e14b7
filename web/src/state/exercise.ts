// A project that a link names: opening it without losing work, and beginning it again.

import { batch } from "@preact/signals";
import { setAside } from "./aside";
import { bodyToKeep } from "./copy";
import { linkedPath, takeDesk } from "./desk";
import { keeping } from "./device";
import { openHosted, resumeProject, showFirstStep } from "./files";
import { addressOf, fetchProject, quoted } from "./hosted";
import { stopStep } from "./lessons";
import { returnTo } from "./runs";
import { fail, message, settings } from "./store";
import { held } from "./tab";

function say(text: string, proceed?: { label: string; run(): unknown }): void {
  message.value = { text, isError: false, proceed };
}

async function openOriginal(path: string): Promise<void> {
  const { file, isCopy } = await fetchProject(path);
  await openHosted(file, path);
  if (isCopy) say("This site did not answer, so this is the project as it was last downloaded.");
}

/** False if this tab has no work on that project. */
async function goOnWith(path: string): Promise<boolean> {
  const aside = setAside.value.findLast((work) => work.link === path);
  const kept = aside ? null : await held(path);
  const file = aside?.file ?? kept?.file;
  if (file) {
    await resumeProject(file);
  } else if (kept) {
    await openOriginal(path);
    batch(() => {
      takeDesk(kept.desk, false);
      settings.value = kept.desk.settings ?? {};
    });
    say("What you typed is back. The tab could not hold your runs through the reload.");
  }
  return Boolean(file ?? kept);
}

async function open(path: string): Promise<void> {
  if (!(await goOnWith(path))) await openOriginal(path);
  showFirstStep();
}

/** True if it is now the open project. */
export async function openLinked(path: string): Promise<boolean> {
  if (path && path === linkedPath.value) return true;
  try {
    addressOf(path);
    if (keeping.value === "on" && bodyToKeep.value) {
      // Work that is set aside lasts only as long as the tab, and this work was meant to stay.
      say(
        `This link opens the project ${quoted(path)}, which would take the place of the one that ` +
          "is kept on this device. To have that one later, press Save project first.",
        { label: "Open the linked project", run: () => open(path).catch(fail) },
      );
    } else {
      await open(path);
    }
  } catch (error) {
    fail(error);
  }
  return Boolean(path) && path === linkedPath.value;
}

export async function returnToExercise(): Promise<void> {
  await stopStep();
  await returnTo("return_to_exercise").catch(fail);
}

/** From the host's file as it is now. Unsaved work is set aside. */
export const reopenOriginal = () => openOriginal(linkedPath.value).catch(fail);
