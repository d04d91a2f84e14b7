// The running engine: starting it, replacing it, and giving it back what it had.

import { batch } from "@preact/signals";
import { type CallOptions, Dropped, Engine } from "../engine/client";
import type { Progress } from "../engine/protocol";
import type { Changed } from "../types";
import { projectFile, refreshCopy } from "./copy";
import {
  bootFailure,
  booting,
  busy,
  engineName,
  isNative,
  message,
  revision,
  setProject,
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

/** Fails at once while there is no engine that holds the project. */
export function callNow<T>(op: string, body: object, file?: Blob): Promise<T> {
  return booting.value || bootFailure.value
    ? Promise.reject(new Dropped())
    : engine.call(op, body, { file });
}

/** A request that may take a while: it shows its progress, and can be cancelled. */
export async function callBusy<T>(
  stage: string,
  op: string,
  body: object,
  options: CallOptions = {},
): Promise<T> {
  const controller = new AbortController();
  const cancel = () => {
    controller.abort();
    if (busy.value?.cancel === cancel) busy.value = null;
  };
  const progress = (value: Progress) => {
    if (!controller.signal.aborted) busy.value = { ...value, cancel };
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

/** Gives another engine the project, if there is one yet. */
export async function handOver(other: Engine): Promise<Changed | null> {
  const file = projectFile();
  return file && other.call<Changed>("open_project", {}, { file });
}

/** The page's copy of the project stays, to be saved or given to the next engine. */
function giveUp(reason: string): void {
  hold();
  [bootFailure.value, message.value] = [reason, null];
}

function died(reason: string, wasReady: boolean): void {
  const isRepeated = performance.now() - lastDeath < REPEATED_DEATH_MS;
  lastDeath = performance.now();
  if (!wasReady || (isRepeated && booting.value)) {
    giveUp(reason);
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
      if (projectFile()) booting.value = { stage: "Opening your work again", done: 0.97 };
      const handed = await handOver(fresh).catch((error) => {
        if (!(error instanceof Dropped)) giveUp(`It cannot open your project. ${error.message}`);
      });
      if (fresh !== engine || bootFailure.value) return;
      started();
      batch(() => {
        if (handed) setProject(handed.project);
        engineName.value = description;
        booting.value = null;
        revision.value++;
      });
      if (handed) refreshCopy(callNow);
    },
    died,
  });
  engine = fresh;
}

// A native engine would otherwise keep a closed tab's table in memory.
addEventListener("pagehide", (event) => {
  if (!event.persisted) engine.close();
});
