// The messages between the page and a worker. pycore/workbench defines what requests mean.

import type { Choice } from "../types";

export interface Request {
  id: number;
  op: string;
  [name: string]: unknown;
}

export interface Reply {
  id: number;
  event: string;
  value?: unknown;
  choices?: Choice[];
}

export interface Progress {
  stage: string;
  done: number;
}

export interface Parcel {
  request: Request;
  file?: Blob;
}

/** With a token, the worker talks to `pycore serve --native`; without, it starts Pyodide. */
export interface Start {
  base: string;
  name: string;
  token: string | null;
  /** It then runs typed code in Pyodide, and is no workbench. */
  runsCode: boolean;
}

/** The page downloads these, and sends each to the worker as it arrives. */
export interface Runtime {
  wasm: WebAssembly.Module;
  packs: ArrayBuffer[];
}

export type FromWorker =
  | { type: "booting"; progress: Progress }
  | { type: "ready"; description: string }
  | { type: "replies"; replies: Reply[] }
  | { type: "failed"; message: string };

export interface Transport {
  description: string;
  exchange(parcel?: Parcel): Promise<{ replies: Reply[]; wait: number | null }>;
}

export const ENDINGS = ["result", "error", "cancelled"];
