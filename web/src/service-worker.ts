// Keeps one whole version of the site for use offline. It never sees a person's table.

declare const OFFLINE: { version: string; files: string[]; page: string };

interface LifeEvent extends Event {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const scope = self as unknown as {
  registration: { scope: string; unregister(): Promise<boolean> };
  clients: { claim(): Promise<void> };
  addEventListener(type: string, listener: (event: LifeEvent) => void): void;
};
const HOME = scope.registration.scope;
const FAMILY = `pycore-lab ${HOME} `;
const CACHE = FAMILY + OFFLINE.version;
const PATIENCE_MS = 3000;
const OUR_TITLE = "<title>Pycore Lab</title>";
const OUR_FILES = new Set(OFFLINE.files.map((name) => new URL(name, HOME).href));

scope.addEventListener("install", (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(OFFLINE.files)));
});

// A new version takes over only when no tab runs the old one, which keeps its files until then.
scope.addEventListener("activate", (event) => {
  const clear = async () => {
    const stale = (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
    await Promise.all(stale.map((name) => caches.delete(name)));
    await scope.clients.claim();
  };
  event.waitUntil(clear());
});

/** Something else now answers at this address, such as another program on the same port. */
async function leaveIfReplaced(response: Response): Promise<void> {
  const isHostDown = response.status >= 500;
  if (isHostDown || (response.ok && (await response.text()).includes(OUR_TITLE))) return;
  await scope.registration.unregister();
  await caches.delete(CACHE);
}

/** Whatever the host answers stands. Our copy is only for when it does not answer. */
async function page(event: LifeEvent): Promise<Response> {
  const asking = fetch(event.request, { cache: "no-cache" });
  event.waitUntil(asking.then((response) => leaveIfReplaced(response.clone())).catch(() => {}));
  const patience = new Promise<null>((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  const answer = await Promise.race([asking, patience]).catch(() => null);
  // This worker carries its own page, so that offline it names exactly the files in its cache.
  const headers = { "Content-Type": "text/html; charset=utf-8" };
  return answer ?? new Response(OFFLINE.page, { headers });
}

async function file(request: Request): Promise<Response> {
  // The first visit's compiled wasm is kept with the browser's own copy, and not with ours.
  if (request.url.endsWith(".wasm")) {
    const options = { cache: "only-if-cached", mode: "same-origin" } as const;
    const seen = await fetch(request.url, options).catch(() => null);
    if (seen?.ok) return seen;
  }
  return (await caches.match(request)) ?? fetch(request);
}

scope.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET") return;
  const path = request.url.split(/[?#]/)[0];
  if (request.mode === "navigate" && (path === HOME || path === `${HOME}index.html`)) {
    event.respondWith(page(event));
  } else if (OUR_FILES.has(request.url)) {
    event.respondWith(file(request));
  }
});

export {};
