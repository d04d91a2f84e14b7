// "Keep on this device": the project file in IndexedDB. Until it is asked for, nothing is stored.

import { effect, signal } from "@preact/signals";
import { bodyToKeep } from "./copy";
import { lastLine } from "./desk";
import { fail } from "./store";

const NAME = `pycore-lab project ${new URL(".", document.baseURI).pathname}`;
const STORE = "file";
// After a reload, the page that was here may hold the lock a moment longer.
const LOCK_PATIENCE_MS = 1000;

/** "elsewhere": a project is stored that this tab does not write to. */
export const keeping = signal<"off" | "on" | "elsewhere">("off");
let unwritten = 0;
let stopKeeping = () => {};

export const isKeeping = () => keeping.value === "on" && !unwritten;

function answerTo<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function transact<T>(work: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const opening = indexedDB.open(NAME);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await answerTo(opening);
  const transaction = database.transaction(STORE, "readwrite");
  const request = work(transaction.objectStore(STORE));
  database.close(); // once the transaction has ended
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** One tab keeps at a time, or each would write over the other's work. Null if another does. */
function takeTurn(): Promise<(() => void) | null> {
  if (!navigator.locks) return Promise.resolve(() => {});
  return new Promise((resolve) => {
    const held = () => new Promise<void>((release) => resolve(release));
    const signal = AbortSignal.timeout(LOCK_PATIENCE_MS);
    navigator.locks.request(NAME, { signal }, held).catch(() => resolve(null));
  });
}

function write(key: string, value: Blob | string): void {
  unwritten++;
  transact((store) => store.put(value, key))
    .catch((error) => {
      stopKeeping();
      keeping.value = "elsewhere";
      const remedy = "A private window may not allow it. Press Save project.";
      fail(new Error(`This browser could not keep the project (${error}). ${remedy}`));
    })
    .finally(() => unwritten--);
}

function keepFromNow(endTurn: () => void): void {
  // Apart, so that a typed letter does not write the tables again.
  const stops = [
    effect(() => void (bodyToKeep.value && write("body", bodyToKeep.value))),
    effect(() => write("last line", lastLine())),
    endTurn,
  ];
  stopKeeping = () => {
    for (const stop of stops) stop();
    stopKeeping = () => {};
  };
  keeping.value = "on";
}

const isStored = async () => (await indexedDB.databases()).some(({ name }) => name === NAME);
const IN_ANOTHER_TAB = "Another tab is keeping its project on this device. Close that tab first.";

export async function keep(): Promise<void> {
  keeping.value = "on";
  const endTurn = await takeTurn();
  if (endTurn && keeping.value === "on" && !(await isStored())) return keepFromNow(endTurn);
  endTurn?.();
  if (keeping.value !== "on") return;
  keeping.value = "elsewhere";
  throw new Error(
    endTurn
      ? "Another project is kept on this device. Reload to open it, or forget it first."
      : IN_ANOTHER_TAB,
  );
}

export async function forget(): Promise<void> {
  const wasOn = keeping.value === "on";
  stopKeeping();
  if (wasOn) keeping.value = "off";
  const endTurn = await takeTurn();
  if (!endTurn) throw new Error(IN_ANOTHER_TAB);
  await answerTo(indexedDB.deleteDatabase(NAME)).finally(endTurn);
  keeping.value = "off";
}

/** True if a kept project was opened. One that `load` refuses stays stored as it is. */
export async function resume(load: (file: Blob) => Promise<void>): Promise<boolean> {
  if (!(await isStored().catch(() => false))) return false;
  keeping.value = "elsewhere";
  const endTurn = await takeTurn();
  if (!endTurn) return false;
  try {
    const records = await transact((store) => store.getAll()); // by key: the body comes first
    const hasBody = records.length === 2;
    if (hasBody) await load(new Blob(records));
    keepFromNow(endTurn);
    return hasBody;
  } catch (error) {
    endTurn();
    fail(error);
    return false;
  }
}
