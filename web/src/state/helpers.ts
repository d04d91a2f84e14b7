// Extra Pyodide workers that share long resampling. Results are the same with any number.

import { Engine } from "../engine/client";
import { copyIsCurrent } from "./copy";
import { call, handOver } from "./engine";
import { isNative, table } from "./store";

const MOST_HELPERS = 3;
const WORKER_BYTES = 200e6;
const BYTES_PER_CELL = 40;

function affordable(): number {
  const gigabytes = (navigator as { deviceMemory?: number }).deviceMemory ?? 4;
  const cells = (table.value?.rows ?? 0) * (table.value?.names.length ?? 0);
  const fitting = Math.floor((gigabytes * 1e9) / 4 / (WORKER_BYTES + BYTES_PER_CELL * cells));
  return Math.min(MOST_HELPERS, navigator.hardwareConcurrency - 1, fitting);
}

async function help(helper: Engine): Promise<void> {
  await copyIsCurrent();
  await handOver(helper);
  for (;;) {
    const claimed = await call<{ ticket: unknown; task: unknown } | null>("claim");
    if (claimed) {
      const result = await helper.call("task", { task: claimed.task });
      await call("deliver", { ticket: claimed.ticket, result });
    } else {
      await new Promise((resolve) => setTimeout(resolve, 200));
      await helper.call("claim"); // rejects once the helper is closed
    }
  }
}

/** Starts helpers, and returns how to end them. One that fails costs only time. */
export function startHelpers(): () => void {
  const length = isNative.value ? 0 : Math.max(0, affordable());
  const helpers = Array.from({ length }, () => new Engine(null));
  for (const helper of helpers) help(helper).catch(() => helper.close());
  return () => {
    for (const helper of helpers) helper.close();
  };
}
