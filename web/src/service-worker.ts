// Keeps one whole version of the site for use offline. It never sees a person's table.

declare const OFFLINE: { version: string; files: string[]; page: string };

interface LifeEvent extends Event {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const scope = self as unknown as {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  addEventListener(type: string, listener: (event: LifeEvent) => void): void;
};
const HOME = scope.registration.scope;
const FAMILY = `pycore-lab ${HOME} `;
const CACHE = FAMILY + OFFLINE.version;
const PATIENCE_MS = 3000;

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

async function page(): Promise<Response> {
  const options = { cache: "no-cache", signal: AbortSignal.timeout(PATIENCE_MS) } as const;
  const fresh = await fetch(HOME, options).catch(() => null);
  // This worker carries its own page, so that offline it names exactly the files in its cache.
  const headers = { "Content-Type": "text/html; charset=utf-8" };
  return fresh?.ok ? fresh : new Response(OFFLINE.page, { headers });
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
  const path = request.url.split(/[?#]/)[0];
  if (request.mode === "navigate" && (path === HOME || path === `${HOME}index.html`)) {
    event.respondWith(page());
  } else if (request.method === "GET" && request.url.startsWith(HOME)) {
    event.respondWith(file(request));
  }
});

export {};
