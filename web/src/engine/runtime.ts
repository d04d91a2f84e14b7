// Downloads Python. The page does this while the worker starts, so that two cores share the work.

import type { Progress, Runtime } from "./protocol";

const DOWNLOAD_SHARE = 0.85;
const REPORT_MS = 100;
const WASM_TYPE = { "Content-Type": "application/wasm" };

async function download(address: string, count: (bytes: number) => void): Promise<Response> {
  const response = await fetch(address).catch(() => null);
  const reader = response?.ok && response.clone().body?.getReader();
  if (!response || !reader) throw new Error("A download failed. Check your connection.");
  (async () => {
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      count(part.value.length);
    }
  })().catch(() => {}); // whoever reads the response itself reports a break
  return response;
}

export function inflate(response: Response): Promise<ArrayBuffer> {
  const stream = response.body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer().catch(() => {
    throw new Error("A download was cut short. Check your connection.");
  });
}

/** Some hosts know no type for wasm. The original response is better: the browser caches its code. */
function compile(response: Response): Promise<WebAssembly.Module> {
  const isTyped = response.headers.get("Content-Type") === WASM_TYPE["Content-Type"];
  return WebAssembly.compileStreaming(
    isTyped ? response : new Response(response.body, { headers: WASM_TYPE }),
  );
}

export async function downloadRuntime(
  report: (progress: Progress) => void,
  send: (part: Partial<Runtime>) => void,
): Promise<void> {
  if (typeof WebAssembly === "undefined") throw new Error("This browser has no WebAssembly.");
  let received = 0;
  let nextReport = 0;
  const get = (address: string) =>
    download(address, (bytes) => {
      received += bytes;
      // Drawing the bar for every chunk would take time from Python's start.
      if (received < ASSETS.bytes && performance.now() < nextReport) return;
      nextReport = performance.now() + REPORT_MS;
      const stage = received < ASSETS.bytes ? "Downloading Python" : "Starting Python";
      report({ stage, done: (DOWNLOAD_SHARE * received) / ASSETS.bytes });
    });
  await Promise.all([
    get(ASSETS.wasm)
      .then(compile)
      .then((wasm) => send({ wasm })),
    Promise.all(ASSETS.packs.map((address) => get(address).then(inflate))).then((packs) =>
      send({ packs }),
    ),
  ]);
}
