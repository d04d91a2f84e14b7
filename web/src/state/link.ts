// The address's fragment mirrors the page, so that links, Back and reload work.

import { effect } from "@preact/signals";
import type { Flags } from "../types";
import { holdSetAside } from "./aside";
import { linkedPath } from "./desk";
import { resume } from "./device";
import { call } from "./engine";
import { openLinked } from "./exercise";
import { resumeProject } from "./files";
import { holdCode } from "./heldCode";
import { goToStep, leaveLesson } from "./lessons";
import { filtersWereTyped, markTyped } from "./steps";
import { fail, lesson, message, project, same, settings, table, VIEWS, view } from "./store";
import { isHeld } from "./tab";
import { closeTable, openTable, waiting } from "./tables";

const READING = CATALOGUE.reading.map((field) => field.name);
let applying = 0;
/** A linked project that did not open. It stays in the address, so that a reload tries again. */
let unopened = "";

function fragment(): Flags {
  const path = linkedPath.value || (table.value ? "" : unopened);
  if (!path) return ownFragment();
  // The project holds its table and settings, and its first step need not be Data.
  return { project: path, ...(lesson.value ? ownFragment() : { view: view.value }) };
}

function ownFragment(): Flags {
  const place: Flags = view.value === "data" ? {} : { view: view.value };
  if (lesson.value) {
    const { name, step, inputs } = lesson.value;
    return {
      lesson: name,
      step: String(step + 1),
      ...inputs,
      ...(view.value === "train" ? {} : { view: view.value }),
    };
  }
  const open = table.value;
  if (!open) return { ...waiting.reading, ...settings.value, ...place };
  if (open.sample) return { table: open.name, ...open.asked, ...settings.value, ...place };
  const shown = Object.entries(settings.value).filter(([name]) => !picked().includes(name));
  return { ...Object.fromEntries(shown), ...place };
}

/** The settings that hold values from the person's rows, and so stay out of the address. */
function picked(): string[] {
  return ["positive", "reference", ...(filtersWereTyped() ? [] : ["filter"])];
}

/** A random key, which says nothing of the table. */
function ownPart(): string | false {
  const open = table.peek();
  return open && !open.sample && !open.made ? open.part : false;
}
const sorted = (flags: Flags) => Object.entries(flags).sort();
const asText = (flags: Flags) =>
  new URLSearchParams(flags)
    .toString()
    .replaceAll("%2C", ",")
    .replace(/^project=[^&]*/, (path) => path.replaceAll("%2F", "/"));
const placeOf = (flags: Flags) => [
  flags.project,
  flags.table,
  flags.view,
  flags.lesson,
  flags.step,
];

/** A formula's key may be repeated, as its flag may. */
function inAddress(): Flags {
  const given = new URLSearchParams(location.hash.slice(1));
  const formulas = ["derive", "filter"].filter((name) => given.has(name));
  const joined = formulas.map((name) => [name, given.getAll(name).join("\n")]);
  return Object.fromEntries([...given, ...joined]);
}

function write(flags: Flags, mayPush: boolean): void {
  const text = asText(flags);
  const address = `${location.pathname}${location.search}${text && `#${text}`}`;
  const state = { own: ownPart(), ...(linkedPath.peek() && { target: settings.peek().target }) };
  // A lesson's step opens its own table, which is no further stop for Back.
  const isOtherTable = !flags.lesson && state.own !== (history.state?.own ?? false);
  const hasMoved = isOtherTable || !same(placeOf(flags), placeOf(inAddress()));
  if (mayPush && hasMoved) history.pushState(state, "", address);
  else history.replaceState(state, "", address);
}

async function follow(): Promise<void> {
  const { project: path, table: sample, view: asked, lesson: name, step, ...rest } = inAddress();
  unopened = "";
  if (path !== undefined && !(await openLinked(path))) {
    unopened = path;
    return;
  }
  const wantedView = VIEWS.find((known) => known === asked);
  const steps = CATALOGUE.lessons.find((known) => known.name === name)?.steps;
  if (name && steps) {
    const place = Math.min(Math.max(Math.trunc(Number(step)) || 1, 1), steps.length) - 1;
    if (!same(lesson.value, { name, step: place, inputs: rest })) goToStep(name, place, rest);
    view.value = wantedView ?? "train";
    return;
  }
  if (lesson.value && !sample && (linkedPath.value || history.state?.own)) await leaveLesson();
  if (linkedPath.value && !sample) {
    [lesson.value, view.value] = [null, wantedView ?? view.value];
    // A sample or a lesson took the place of the exercise's table, and Back undoes that.
    const { own, target } = history.state ?? {};
    if (own && own === project.value.earlier && own !== ownPart())
      await openTable("reopen", { settings: { target } });
    return;
  }
  const part = (isReading: boolean) =>
    Object.fromEntries(Object.entries(rest).filter(([key]) => READING.includes(key) === isReading));
  const [reading, flags] = [part(true), part(false)];
  const [open, wantsOwn] = [table.value, !sample && history.state?.own];
  const isSampleOpen =
    open?.sample && open.name === sample && same(sorted(open.asked), sorted(reading));
  lesson.value = null;
  markTyped(flags.filter ?? "");
  view.value = wantedView ?? "data";
  if (isSampleOpen || (wantsOwn && wantsOwn === ownPart())) {
    const { target = "" } = settings.value;
    const stays = ([name]: string[]) => name !== "positive" || flags.target === target;
    const unlinked = Object.entries(settings.value).filter(([name]) => picked().includes(name));
    const kept = wantsOwn ? Object.fromEntries(unlinked.filter(stays)) : {};
    settings.value = { target, ...kept, ...flags };
  } else if (sample) {
    await openTable("open", { sample, reading, settings: flags });
  } else if (wantsOwn && wantsOwn === project.value.earlier) {
    await openTable("reopen", { settings: flags });
  } else if (!(wantsOwn && ownPart())) {
    // Otherwise the table of this address is gone, and its settings do not suit the open one.
    if (open) await closeTable().catch(fail);
    [waiting.reading, settings.value] = [reading, flags];
  }
}

/** A project that is kept on this device comes back first. A link may then open more in it. */
async function arrive(): Promise<void> {
  const { project: path, table: sample, lesson: name, view: asked } = inAddress();
  view.value = VIEWS.find((known) => known === asked) ?? view.value;
  await holdSetAside();
  // What this tab holds is its own work, and what the device keeps is then another tab's.
  const isResumed = !(path && isHeld(path)) && (await resume(resumeProject));
  holdCode(!isResumed && path === undefined);
  if (!isResumed || sample || name || path !== undefined) await follow();
}

async function apply(work: () => Promise<void>): Promise<void> {
  applying++;
  await work().finally(() => applying--);
  if (!applying) write(fragment(), false);
}

export function keepAddress(): void {
  apply(arrive);
  addEventListener("popstate", () => apply(follow));
  effect(() => {
    const flags = fragment();
    if (!applying) write(flags, true);
  });
}

export async function copyLink(): Promise<void> {
  const body = {
    settings: settings.value,
    lesson: lesson.value && ownFragment(),
    picked: picked(),
  };
  const { flags, text } = await call<{ flags: Flags; text: string }>("link", body);
  await navigator.clipboard.writeText(`${location.origin}${location.pathname}#${asText(flags)}`);
  message.value = { text, isError: false };
}
