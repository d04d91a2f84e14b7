// The address's fragment mirrors the page, so that links, Back and reload work.

import { batch, effect } from "@preact/signals";
import type { Flags } from "../types";
import { goToStep } from "./lessons";
import { abandon } from "./runs";
import { lesson, outcome, type Source, settings, source, table, VIEWS, view } from "./store";
import { openSource, waiting } from "./tables";

const READING = CATALOGUE.reading.map((field) => field.name);
let applying = 0;
let lastOwn: Source | null = null;

function fragment(): Flags {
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
  const open = source.value;
  if (!open) return { ...waiting.reading, ...settings.value, ...place };
  if ("sample" in open.from)
    return { table: open.from.sample, ...open.reading, ...settings.value, ...place };
  // The positive class is a value from the person's rows, and so stays out of the address.
  const { positive, ...others } = settings.value;
  return { ...others, ...place };
}

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const placeOf = (flags: Flags) => [flags.table, flags.view, flags.lesson, flags.step];
const inAddress = (): Flags => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function write(flags: Flags, mayPush: boolean): void {
  const text = new URLSearchParams(flags).toString().replaceAll("%2C", ",");
  const address = `${location.pathname}${location.search}${text && `#${text}`}`;
  const state = { own: Boolean(source.peek()?.file) };
  // A lesson's step opens its own table, which is no further stop for Back.
  const isOtherTable = !flags.lesson && state.own !== Boolean(history.state?.own);
  const hasMoved = isOtherTable || !same(placeOf(flags), placeOf(inAddress()));
  if (mayPush && hasMoved) history.pushState(state, "", address);
  else history.replaceState(state, "", address);
}

async function follow(): Promise<void> {
  const { table: sample, view: asked, lesson: name, step, ...rest } = inAddress();
  const wantedView = VIEWS.find((known) => known === asked);
  const steps = CATALOGUE.lessons.find((known) => known.name === name)?.steps;
  if (name && steps) {
    const place = Math.min(Math.max(Math.trunc(Number(step)) || 1, 1), steps.length) - 1;
    if (!same(lesson.value, { name, step: place, inputs: rest })) goToStep(name, place, rest);
    view.value = wantedView ?? "train";
    return;
  }
  const part = (isReading: boolean) =>
    Object.fromEntries(Object.entries(rest).filter(([key]) => READING.includes(key) === isReading));
  const [reading, flags] = [part(true), part(false)];
  const wanted: Source | null = sample
    ? { from: { sample }, reading }
    : history.state?.own
      ? lastOwn
      : null;
  lesson.value = null;
  view.value = wantedView ?? "data";
  if (!wanted) {
    await abandon();
    waiting.reading = reading;
    batch(() => {
      [source.value, table.value, outcome.value, settings.value] = [null, null, null, flags];
    });
  } else if (!same(wanted, source.value)) {
    await openSource(wanted, flags);
  } else {
    const { target = "", positive } = settings.value;
    const unlinked = wanted.file && positive && flags.target === target ? { positive } : {};
    settings.value = { target, ...unlinked, ...flags } as Flags;
  }
}

async function apply(): Promise<void> {
  applying++;
  await follow().finally(() => applying--);
  if (!applying) write(fragment(), false);
}

export function keepAddress(): void {
  apply();
  addEventListener("popstate", apply);
  effect(() => {
    const flags = fragment();
    if (source.value?.file) lastOwn = source.value;
    if (!applying) write(flags, true);
  });
}

export const shareableLink = () => `${location.origin}${location.pathname}${location.hash}`;
