// The transport to the Python that runs a person's code. It has a worker to itself.

import type { Parcel, Reply, Transport } from "./protocol";
import { boot, fetchModule, install, mount, THE_REST } from "./pyodide";

// Code may be somebody else's. The page's policy keeps it from other origins. Without these, it
// has no plain way to this one either: to its host, or to the projects and files kept here.
const POWERS = [
  "BroadcastChannel",
  "EventSource",
  "FontFace",
  "Notification",
  "WebSocket",
  "WebSocketStream",
  "WebTransport",
  "Worker",
  "XMLHttpRequest",
  "caches",
  "fetch",
  "indexedDB",
  "navigator",
  "webkitRequestFileSystem",
  "webkitRequestFileSystemSync",
];

function dropPowers(): void {
  for (let holder = globalThis; holder; holder = Object.getPrototypeOf(holder)) {
    for (const name of POWERS) Reflect.deleteProperty(holder, name);
  }
}

export async function startScripting(
  base: string,
  post: (replies: Reply[]) => void,
): Promise<Transport> {
  // Running code cannot wait for a download, so the readers come now.
  const modules = ["pycore.scripting", THE_REST, "python_calamine", "chardet"];
  const packs = Promise.all(modules.map((module) => fetchModule(base, module)));
  const pyodide = await boot(base);
  const [hasScripting, hasRest] = (await packs).map((pack) => install(pyodide, pack));
  if (!hasScripting || !hasRest) throw new Error("A download failed. Check your connection.");
  const python = pyodide.pyimport("pycore.scripting.browser");
  const mounted: string[] = [];
  dropPowers();

  function openProject(file?: Blob): void {
    for (const folder of mounted.splice(0)) pyodide.FS.unmount(folder);
    const stretch = (start: number, size: number) => {
      const folder = `/project/${mounted.length}`;
      mounted.push(folder);
      return mount(pyodide, folder, (file as Blob).slice(start, start + size));
    };
    python.open_project(file ? stretch(0, file.size) : "", stretch);
  }

  function perform({ request, file }: Parcel): unknown {
    if (request.op === "plotly") return mount(pyodide, "/plotly", file as Blob);
    if (request.op === "project") return openProject(file);
    const emit = (reply: string) => post([{ id: request.id, ...JSON.parse(reply) }]);
    const { files, ...rest } = JSON.parse(python.run(JSON.stringify(request), emit));
    const written = (path: string) =>
      new File([pyodide.FS.readFile(path) as BlobPart], path.slice(path.lastIndexOf("/") + 1));
    return { ...rest, files: files.map(written) };
  }

  async function exchange(parcel?: Parcel): ReturnType<Transport["exchange"]> {
    if (!parcel) return { replies: [], wait: null };
    const value = perform(parcel);
    return { replies: [{ id: parcel.request.id, event: "result", value }], wait: null };
  }

  return { description: "Your code", exchange };
}
