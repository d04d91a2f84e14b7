// The page's end of a worker: requests as promises.

import type { Choice } from "../types";
import { ENDINGS, type FromWorker, type Progress, type Start } from "./protocol";
import { downloadRuntime } from "./runtime";

export interface CallOptions {
  file?: Blob;
  signal?: AbortSignal;
  /** Once aborted, wait to hear whether Python stopped in time, or had done it already. */
  hearsEnding?: boolean;
  on?: Record<string, (value: never) => void>;
}

export interface Listeners {
  booting?(progress: Progress): void;
  ready?(description: string): void;
  died?(message: string, wasReady: boolean): void;
}

/** The request was withdrawn, or its engine is gone; nobody needs to be told. */
export class Dropped extends Error {}

/** Python's refusal, with any settings that would answer it. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly choices: Choice[] = [],
  ) {
    super(message);
  }
}

interface Pending extends CallOptions {
  resolve(value: never): void;
  reject(error: Error): void;
}

export class Engine {
  private readonly worker: Worker;
  private readonly pending = new Map<number, Pending>();
  private readonly name = crypto.getRandomValues(new BigUint64Array(2)).join("");
  private nextId = 1;
  private isReady = false;
  private isClosed = false;

  constructor(
    readonly token: string | null,
    private readonly listeners: Listeners = {},
    runsCode = false,
  ) {
    // Only a worker made from a blob inherits the page's Content-Security-Policy.
    const source = `import ${JSON.stringify(new URL(ASSETS.worker, document.baseURI))};`;
    const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    this.worker = new Worker(address, { type: "module" });
    this.worker.onmessage = ({ data }) => this.hear(data);
    this.worker.onerror = (event) => this.die(event.message || "A download failed.");
    const start: Start = { base: document.baseURI, name: this.name, token, runsCode };
    this.worker.postMessage(start);
    if (token) return;
    downloadRuntime(
      (progress) => this.isReady || this.hear({ type: "booting", progress }),
      (part) => this.worker.postMessage(part, part.packs ?? []),
    ).catch((error) => this.die(error.message));
  }

  call<T>(op: string, body: object = {}, options: CallOptions = {}): Promise<T> {
    const id = this.nextId++;
    return new Promise<T>((resolve, reject) => {
      if (this.isClosed || options.signal?.aborted) return reject(new Dropped());
      this.pending.set(id, { ...options, resolve, reject });
      this.worker.postMessage({ request: { ...body, id, op }, file: options.file });
      options.signal?.addEventListener("abort", () => {
        if (!this.pending.has(id)) return;
        this.worker.postMessage({ request: { id: 0, op: "cancel", request: id } });
        if (options.hearsEnding) return;
        this.pending.delete(id);
        reject(new Dropped());
      });
    });
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.worker.terminate();
    for (const { reject } of this.pending.values()) reject(new Dropped());
    this.pending.clear();
    if (this.token) {
      const headers = { Authorization: `Bearer ${this.token}` };
      fetch(`engine/${this.name}/close`, { method: "POST", headers, keepalive: true }).catch(
        () => {},
      );
    }
  }

  private die(message: string): void {
    if (this.isClosed) return;
    this.close();
    this.listeners.died?.(message, this.isReady);
  }

  private hear(message: FromWorker): void {
    if (this.isClosed) return;
    if (message.type === "booting") this.listeners.booting?.(message.progress);
    else if (message.type === "failed") this.die(message.message);
    else if (message.type === "ready") {
      this.isReady = true;
      navigator.locks?.request(this.name, () => this.die("The browser ended Python."));
      this.listeners.ready?.(message.description);
    } else {
      for (const { id, event, value, choices } of message.replies) {
        const pending = this.pending.get(id);
        if (event === "fatal") this.die(String(value));
        else if (event === "result") pending?.resolve(value as never);
        else if (event === "error") pending?.reject(new Refusal(String(value), choices));
        else if (event === "cancelled") pending?.reject(new Dropped());
        else pending?.on?.[event]?.(value as never);
        if (ENDINGS.includes(event)) this.pending.delete(id);
      }
    }
  }
}
