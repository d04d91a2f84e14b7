// The transport to Python in this worker.

import { type Lockfile, loadPyodide, type PyodideAPI } from "pyodide";
import {
  ENDINGS,
  type Parcel,
  type Progress,
  type Reply,
  type Runtime,
  type Transport,
} from "./protocol";
import { inflate } from "./runtime";

declare const PYTHON: {
  pyodide: string;
  later: Record<string, string>;
  lock: Lockfile;
  kernel: string;
};

/** Its pack has all that a first model does not need. */
export const THE_REST = "pycore.lessons";
const REST_AFTER_MS = 3000;
const LIBRARY = "/lib/python3.14";

const arrivals: { [Part in keyof Runtime]?: (value: Runtime[Part]) => void } = {};
const wasm = new Promise<Runtime["wasm"]>((resolve) => {
  arrivals.wasm = resolve;
});
const packs = new Promise<Runtime["packs"]>((resolve) => {
  arrivals.packs = resolve;
});

export function receive(part: Partial<Runtime>): void {
  if (part.wasm) arrivals.wasm?.(part.wasm);
  if (part.packs) arrivals.packs?.(part.packs);
}

/** tooling/runtime.py writes this format. */
function unpack(files: PyodideAPI["FS"], pack: Uint8Array): void {
  let start = 4 + new DataView(pack.buffer).getUint32(0, true);
  const index: [string, number][] = JSON.parse(new TextDecoder().decode(pack.subarray(4, start)));
  for (const [name, size] of index) {
    const path = `${LIBRARY}/${name}`;
    files.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    files.writeFile(path, pack.subarray(start, start + size), { canOwn: true });
    start += size;
  }
}

/** The matrix product with SIMD, on NumPy's own arrays. tooling/kernel.py makes it safe there. */
function loadProduct(memory: WebAssembly.Memory): unknown {
  const bytes = Uint8Array.from(atob(PYTHON.kernel), (letter) => letter.charCodeAt(0));
  if (!WebAssembly.validate(bytes)) return undefined;
  const kernel = new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { memory } });
  return kernel.exports.matmul_f64;
}

export async function boot(base: string): Promise<PyodideAPI> {
  // Pyodide would fetch its wasm and its standard library itself, and only logs a failure to
  // instantiate. Standing in for both calls gives it ours, and gives us the error.
  const real = { fetch, instantiate: WebAssembly.instantiateStreaming };
  let memory: WebAssembly.Memory;
  const failed = new Promise<never>((_, reject) => {
    WebAssembly.instantiateStreaming = async (_source, imports) => {
      const module = await wasm;
      const making = WebAssembly.instantiate(module, imports);
      making.catch(reject);
      const instance = await making;
      memory = (instance.exports.memory ?? imports?.env?.memory) as WebAssembly.Memory;
      return { module, instance };
    };
  });
  globalThis.fetch = async () => new Response("");
  try {
    const loading = loadPyodide({
      indexURL: new URL(PYTHON.pyodide, base).href,
      env: { PYTHONPATH: LIBRARY },
      lockFileContents: PYTHON.lock,
      fsInit: async (files) => {
        for (const pack of await packs) unpack(files, new Uint8Array(pack));
      },
    });
    const pyodide = await Promise.race([loading, failed]);
    pyodide.registerJsModule("simd", { load_product: () => loadProduct(memory) });
    return pyodide;
  } finally {
    globalThis.fetch = real.fetch;
    WebAssembly.instantiateStreaming = real.instantiate;
  }
}

export function fetchModule(base: string, module: string): Promise<ArrayBuffer | null> {
  return fetch(new URL(PYTHON.later[module] ?? "", base))
    .then((response) => (response.ok ? inflate(response) : null))
    .catch(() => null);
}

/** False if the pack could not be downloaded. */
export function install(pyodide: PyodideAPI, pack: ArrayBuffer | null): boolean {
  if (!pack) return false;
  unpack(pyodide.FS, new Uint8Array(pack));
  pyodide.runPython("import sys; sys.path_importer_cache.clear()");
  return true;
}

/** WORKERFS reads the file in place, as Python asks for it, and still does once unmounted. */
export function mount(pyodide: PyodideAPI, folder: string, file: Blob): string {
  pyodide.FS.mkdirTree(folder);
  const blobs = [{ name: "file", data: file }];
  pyodide.FS.mount(pyodide.FS.filesystems.WORKERFS, { blobs }, folder);
  return `${folder}/file`;
}

export async function startPyodide(
  base: string,
  report: (progress: Progress) => void,
): Promise<Transport> {
  const pyodide = await boot(base);
  report({ stage: "Starting NumPy", done: 0.93 });
  const call = pyodide.pyimport("pycore.workbench.browser").exchange;
  const underway = new Map<number, Parcel>();
  const folder = (id: number) => `/input/${id}`;

  const fetchIn = async (module: string) => install(pyodide, await fetchModule(base, module));
  // Unasked, so that a connection that is lost later costs no feature.
  setTimeout(fetchIn, REST_AFTER_MS, THE_REST);

  function send(parcel?: Parcel): { replies: Reply[]; wait: number | null } {
    if (!parcel) return JSON.parse(call("", ""));
    const { request, file } = parcel;
    if (file && !underway.has(request.id)) mount(pyodide, folder(request.id), file);
    underway.set(request.id, parcel);
    return JSON.parse(call(JSON.stringify(request), file ? `${folder(request.id)}/file` : ""));
  }

  async function exchange(parcel?: Parcel): ReturnType<Transport["exchange"]> {
    const answer = send(parcel);
    const need = answer.replies.find((reply) => reply.event === "needs");
    if (need && (await fetchIn(String(need.value)))) {
      const again = await exchange(underway.get(need.id));
      answer.replies = [...answer.replies.filter((reply) => reply !== need), ...again.replies];
      answer.wait = again.wait;
    } else if (need) {
      need.event = "error";
      need.value = `${need.value === THE_REST ? "This part of Pycore Lab" : "The reader for this file"} could not be downloaded. Check your connection.`;
    }
    for (const { id, event } of answer.replies) {
      if (!ENDINGS.includes(event)) continue;
      if (underway.get(id)?.file) pyodide.FS.unmount(folder(id));
      underway.delete(id);
    }
    return answer;
  }

  return { description: "NumPy in this browser", exchange };
}
