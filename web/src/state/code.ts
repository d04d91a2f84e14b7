// Running typed code. Its worker holds only a copy of the project, so ending it loses nothing.

import { signal } from "@preact/signals";
import { Dropped, Engine } from "../engine/client";
import type { Block } from "../types";
import { copyIsCurrent, fileBody, projectFile } from "./copy";
import { desk } from "./desk";
import { draft } from "./drafts";
import { change } from "./project";
import { view } from "./store";

/** Printed text, or blocks. Live blocks are replaced by the next ones. */
export type Piece = { text: string } | { blocks: Block[]; isLive?: boolean };

export interface Output {
  /** The code that it came from. */
  code: string;
  pieces: Piece[];
  failure?: { text: string; line: number | null } | null;
  files?: File[];
  ending?: string;
}

type Ran = Pick<Output, "failure" | "files"> & { tested: number[] };

export const MAIN = "main";
export const scriptOfRun = (run: number) => `run ${run}`;
/** The script that the Python view shows. */
export const openScript = () => draft("open script", MAIN);
export const outputOf = (name: string) => draft<Output | null>(`output of ${name}`, null);
export const running = signal<{ name: string; isStarting: boolean; end(why: string): void } | null>(
  null,
);

let python: { engine: Engine; ready: Promise<unknown>; holds?: Blob | null } | null = null;

export function showScript(name: string): void {
  openScript()[1](name);
  view.value = "python";
}

function close(): void {
  python?.engine.close();
  python = null;
}

/** Starts the worker, which runs nothing until it is asked. */
export function prepare(): NonNullable<typeof python> {
  if (python) return python;
  const died = (reason: string, wasReady: boolean) => {
    python = null;
    const cause = reason.trim().split("\n").at(-1);
    running.value?.end(`${wasReady ? "Python ended" : "Python could not start"}. ${cause}`);
  };
  const engine = new Engine(null, { died }, true);
  // A report that code writes carries Plotly. Without it, all else still works.
  const ready = fetch(ASSETS.plotly)
    .then((response) => response.blob())
    .then((file) => engine.call("plotly", {}, { file }))
    .catch(() => {});
  python = { engine, ready };
  return python;
}

export function stopCode(): void {
  if (!running.value) return;
  close();
  running.value.end("Stopped. Your code, table and runs are as they were.");
}

function withBlocks(pieces: Piece[], blocks: Block[], isLive: boolean): Piece[] {
  const place = pieces.findLastIndex((piece) => "blocks" in piece);
  const last = pieces[place];
  const replaces = isLive && last && "blocks" in last && last.isLive;
  if (replaces) return pieces.with(place, { blocks, isLive });
  if (!isLive && last && "blocks" in last && !last.isLive && place === pieces.length - 1) {
    return pieces.with(place, { blocks: [...last.blocks, ...blocks] });
  }
  return [...pieces, { blocks, isLive }];
}

function withText(pieces: Piece[], text: string): Piece[] {
  const last = pieces.at(-1);
  return last && "text" in last
    ? pieces.with(-1, { text: last.text + text })
    : [...pieces, { text }];
}

export async function runCode(name: string, code: string, task?: object): Promise<void> {
  stopCode();
  let output: Output = { code, pieces: [] };
  let frame = 0;
  let isOver = false;
  const show = () => {
    cancelAnimationFrame(frame);
    frame = 0;
    outputOf(name)[1](output);
  };
  const hear = (pieces: Piece[]) => {
    output = { ...output, pieces };
    frame ||= requestAnimationFrame(show);
  };
  const finish = (last: Partial<Output>) => {
    if (isOver) return;
    [output, isOver, running.value] = [{ ...output, ...last }, true, null];
    show();
  };
  const end = (ending: string) => finish({ ending });
  running.value = { name, isStarting: true, end };
  show();
  try {
    const worker = prepare();
    await Promise.all([worker.ready, copyIsCurrent()]);
    if (worker.holds !== fileBody.value) {
      worker.holds = fileBody.value;
      await worker.engine.call("project", {}, { file: projectFile() ?? undefined });
    }
    if (isOver) return;
    running.value = { name, isStarting: false, end };
    const on = {
      text: (text: string) => hear(withText(output.pieces, text)),
      add: (blocks: Block[]) => hear(withBlocks(output.pieces, blocks, false)),
      live: (blocks: Block[]) => hear(withBlocks(output.pieces, blocks, true)),
    };
    const body = { code, task, desk: desk() };
    const { tested, ...last } = await worker.engine.call<Ran>("run", body, { on });
    finish(last);
    // Test scores that code has shown count as seen, as on going to Evaluate.
    for (const run of tested) await change("see_test_rows", { run });
  } catch (error) {
    if (!(error instanceof Dropped)) end((error as Error).message);
  }
}
