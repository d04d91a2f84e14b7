// The running engine: starting it, replacing it, and giving it back what it had.

import { batch } from "@preact/signals";
import { type CallOptions, Dropped, Engine } from "../engine/client";
import type { Progress } from "../engine/protocol";
import type { Flags, OpenTable } from "../types";
import {
  bootFailure,
  booting,
  busy,
  engineName,
  engineStarts,
  fail,
  isNative,
  message,
  revision,
  runs,
  type Source,
  source,
  table,
} from "./store";

export const token = new URLSearchParams(location.search).get("token");
const REPEATED_DEATH_MS = 5000;

let engine: Engine;
let restored: Promise<unknown> = Promise.resolve();
let started: () => void;
let lastDeath = Number.NEGATIVE_INFINITY;

export async function call<T>(op: string, body?: object, options?: CallOptions): Promise<T> {
  await restored;
  return engine.call<T>(op, body, options);
}

/** A request that may take a while: it shows its progress, and can be cancelled. */
export async function callBusy<T>(
  stage: string,
  op: string,
  body: object,
  options: CallOptions = {},
): Promise<T> {
  const controller = new AbortController();
  const cancel = () => controller.abort();
  const progress = (value: Progress) => {
    busy.value = { ...value, cancel };
  };
  busy.value?.cancel();
  message.value = null;
  progress({ stage, done: 0 });
  try {
    return await call<T>(op, body, {
      ...options,
      signal: controller.signal,
      on: { ...options.on, progress },
    });
  } finally {
    if (busy.value?.cancel === cancel) busy.value = null;
  }
}

export const opening = ({ from, reading }: Source, settings?: Flags) => ({
  ...from,
  reading,
  settings,
});

export function openIn(other: Engine, what: Source): Promise<OpenTable> {
  return other.call("open", opening(what), { file: what.file });
}

async function restore(fresh: Engine): Promise<void> {
  if (source.value) {
    await openIn(fresh, source.value)
      .catch((error) => {
        if (!(error instanceof Dropped)) [source.value, table.value] = [null, null];
        throw error;
      })
      .catch(fail);
  }
  for (const { id, model, diverged } of runs.value) {
    await fresh.call("load", { run: id, text: model, diverged });
  }
}

function died(reason: string, wasReady: boolean): void {
  const isRepeated = performance.now() - lastDeath < REPEATED_DEATH_MS;
  lastDeath = performance.now();
  if (!wasReady || (isRepeated && booting.value)) {
    hold();
    bootFailure.value = reason;
    return;
  }
  const text = `Python stopped, and was restarted with your table and finished runs. ${reason}`;
  startEngine(isNative.value);
  message.value = { text, isError: false };
}

/** Makes requests wait for the next engine. */
function hold(): void {
  const earlier = started;
  restored = new Promise<void>((resolve) => {
    started = () => {
      earlier?.();
      resolve();
    };
  });
}

export function startEngine(native: boolean): void {
  engine?.close();
  hold();
  batch(() => {
    bootFailure.value = "";
    isNative.value = native;
    booting.value = { stage: native ? "Connecting" : "Downloading Python", done: 0 };
  });
  const fresh: Engine = new Engine(native ? token : null, {
    booting(progress) {
      booting.value = progress;
    },
    async ready(description) {
      if (source.value) booting.value = { stage: "Opening your table again", done: 0.97 };
      await restore(fresh).catch(fail);
      if (fresh !== engine || bootFailure.value) return;
      started();
      batch(() => {
        engineName.value = description;
        booting.value = null;
        engineStarts.value++;
        revision.value++;
      });
    },
    died,
  });
  engine = fresh;
}

// A native engine would otherwise keep a closed tab's table in memory.
addEventListener("pagehide", (event) => {
  if (!event.persisted) engine.close();
});
