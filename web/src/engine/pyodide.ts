// The transport to Python in this worker.

import { type Lockfile, loadPyodide, type PyodideAPI } from "pyodide";
import { ENDINGS, type Parcel, type Progress, type Reply, type Transport } from "./protocol";

declare const RUNTIME: {
  pyodide: string;
  packs: string[];
  wheels: string;
  lock: Lockfile;
  bytes: number;
};

const LIBRARY = "/lib/python3.14";
const NO_ZIP = "no-standard-library.zip";
const DOWNLOAD_SHARE = 0.85;

async function download(address: string, count: (bytes: number) => void): Promise<Response> {
  const failure = new Error("A download failed. Check your connection.");
  const response = await fetch(address).catch(() => null);
  const reader = response?.ok && response.clone().body?.getReader();
  if (!response || !reader) throw failure;
  (async () => {
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      count(part.value.length);
    }
  })().catch(() => {}); // whoever reads the response itself reports a break
  return response;
}

async function inflate(response: Response): Promise<Uint8Array> {
  const stream = response.body?.pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer().catch(() => {
    throw new Error("A download was cut short. Check your connection.");
  });
  return new Uint8Array(buffer);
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

async function boot(base: string, report: (progress: Progress) => void): Promise<PyodideAPI> {
  if (typeof WebAssembly === "undefined") throw new Error("This browser has no WebAssembly.");
  let received = 0;
  const get = (path: string) =>
    download(new URL(path, base).href, (bytes) => {
      received += bytes;
      const stage = received < RUNTIME.bytes ? "Downloading Python" : "Starting Python";
      report({ stage, done: (DOWNLOAD_SHARE * received) / RUNTIME.bytes });
    });
  const wasm = get(`${RUNTIME.pyodide}pyodide.asm.wasm`);
  const packs = Promise.all(RUNTIME.packs.map((path) => get(path).then(inflate)));

  // Pyodide fetches and instantiates by itself, and only logs a failure. Standing in for both
  // calls gives us progress and errors, and suits hosts that know no type for wasm.
  const realFetch = fetch;
  const instantiate = WebAssembly.instantiateStreaming;
  const failed = new Promise<never>((_, reject) => {
    wasm.catch(reject);
    packs.catch(reject);
    WebAssembly.instantiateStreaming = async (_source, imports) => {
      const [response, headers] = [await wasm, { "Content-Type": "application/wasm" }];
      const isTyped = response.headers.get("Content-Type") === headers["Content-Type"];
      const made = instantiate(
        isTyped ? response : new Response(response.body, { headers }),
        imports,
      );
      made.catch(reject);
      return made;
    };
  });
  globalThis.fetch = async () => new Response("");
  try {
    const loading = loadPyodide({
      indexURL: new URL(RUNTIME.pyodide, base).href,
      stdLibURL: new URL(NO_ZIP, base).href,
      env: { PYTHONPATH: LIBRARY },
      lockFileContents: RUNTIME.lock,
      packageBaseUrl: new URL(RUNTIME.wheels, base).href,
      fsInit: async (files) => {
        for (const pack of await packs) unpack(files, pack);
      },
    });
    return await Promise.race([loading, failed]);
  } finally {
    globalThis.fetch = realFetch;
    WebAssembly.instantiateStreaming = instantiate;
  }
}

async function install(pyodide: PyodideAPI, name: string): Promise<void> {
  await pyodide.loadPackage("micropip", { messageCallback: () => {} });
  await pyodide.pyimport("micropip").install(name);
  pyodide.pyimport(name.replace("-", "_")); // a failed download is only logged, so look
}

export async function startPyodide(
  base: string,
  report: (progress: Progress) => void,
): Promise<Transport> {
  const pyodide = await boot(base, report);
  report({ stage: "Starting NumPy", done: 0.93 });
  const call = pyodide.pyimport("pycore.workbench.browser").exchange;
  const mounted = new Map<number, Parcel>();
  const folder = (id: number) => `/input/${id}`;

  function send(parcel?: Parcel): { replies: Reply[]; wait: number | null } {
    if (!parcel?.file) return JSON.parse(call(parcel ? JSON.stringify(parcel.request) : "", ""));
    const { id } = parcel.request;
    if (!mounted.has(id)) {
      // WORKERFS reads the file in place, as Python asks for it, so it is never copied whole.
      const blobs = [{ name: "file", data: parcel.file }];
      pyodide.FS.mkdirTree(folder(id));
      pyodide.FS.mount(pyodide.FS.filesystems.WORKERFS, { blobs }, folder(id));
      mounted.set(id, parcel);
    }
    return JSON.parse(call(JSON.stringify(parcel.request), `${folder(id)}/file`));
  }

  async function exchange(parcel?: Parcel): ReturnType<Transport["exchange"]> {
    const answer = send(parcel);
    const need = answer.replies.find((reply) => reply.event === "needs");
    if (need) {
      try {
        await install(pyodide, String(need.value));
        const again = await exchange(mounted.get(need.id));
        answer.replies = [...answer.replies.filter((reply) => reply !== need), ...again.replies];
        answer.wait = again.wait;
      } catch {
        need.event = "error";
        need.value = "The spreadsheet reader could not be downloaded. Check your connection.";
      }
    }
    for (const { id, event } of answer.replies) {
      if (ENDINGS.includes(event) && mounted.delete(id)) pyodide.FS.unmount(folder(id));
    }
    return answer;
  }

  return { description: "NumPy in this browser", exchange };
}
