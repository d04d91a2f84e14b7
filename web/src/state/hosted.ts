// Fetching a project that is hosted beside the site. See docs/teaching.md.

import { Dropped } from "../engine/client";
import { busy } from "./store";

// A link must not be able to fill a tab's memory.
const MOST_BYTES = 200_000_000;
const START = "pycore-project";
const MOST_LETTERS_QUOTED = 120;
const COPIES = `pycore-lab projects ${new URL(".", document.baseURI).pathname}`;

export const quoted = (path: string) =>
  `'${path.length > MOST_LETTERS_QUOTED ? `${path.slice(0, MOST_LETTERS_QUOTED)}…` : path}'`;

/** Throws unless the path leads to this site. */
export function addressOf(path: string): URL {
  if (!path.trim()) throw new Error("This link names no project. Check that it was copied whole.");
  // Browsers read a backslash as a slash, and pass over tabs and line breaks.
  const isPlain = !/[\\\p{Cc}]|^\s*\/\//u.test(path) && URL.canParse(path, document.baseURI);
  const url = isPlain ? new URL(path, document.baseURI) : null;
  if (!url?.href.startsWith(`${location.origin}/`)) {
    throw new Error(
      `A link can only open a project on this same site, and ${quoted(path)} is no path on it. ` +
        "Nothing was requested. If you trust the file, download it and choose Open a project.",
    );
  }
  url.hash = "";
  return url;
}

function requireSize(bytes: number, path: string): void {
  if (bytes <= MOST_BYTES) return;
  throw new Error(
    `The project ${quoted(path)} is too large for a link: the limit is ${MOST_BYTES / 1e6} MB. ` +
      "Download it, and choose Open a project.",
  );
}

async function requireProject(chunks: BlobPart[], path: string): Promise<void> {
  const start = await new Blob(chunks).slice(0, 100).text();
  if (start.startsWith(START)) return;
  throw new Error(
    start.trimStart().startsWith("<")
      ? `This site sent a web page in place of the project ${quoted(path)}. The file may be ` +
          "missing, or you may need to sign in. Check the link."
      : `${quoted(path)} is not a Pycore Lab project. The link should name a .pycore file.`,
  );
}

function refusal(status: number, path: string): Error {
  return new Error(
    [404, 410].includes(status)
      ? `The project ${quoted(path)} was not found on this site. Check the link, capitals included.`
      : `This site refused the project ${quoted(path)} (error ${status}). You may need to sign ` +
          "in, or the network may block it.",
  );
}

/** Null if the download broke off. A header may be absent or wrong, so the bytes are counted. */
async function read(response: Response, path: string, report: (done: number) => void) {
  const stated = Number(response.headers.get("Content-Length"));
  requireSize(stated, path);
  const reader = response.body?.getReader();
  const chunks: BlobPart[] = [];
  let received = 0;
  while (reader) {
    const part = await reader.read().catch(() => null);
    if (!part) return null;
    if (part.done) break;
    chunks.push(part.value);
    received += part.value.length;
    requireSize(received, path);
    report(stated ? Math.min(received / stated, 1) : 0);
  }
  await requireProject(chunks, path);
  return new Blob(chunks);
}

/** There is no cache on a site that is not secure, and a browser may refuse one. */
async function withCopies<T>(work: (cache: Cache) => Promise<T>): Promise<T | undefined> {
  try {
    return await work(await caches.open(COPIES));
  } catch {
    return undefined;
  }
}

/** Whatever the host answers stands. The copy from an earlier visit is for when it does not. */
export async function fetchProject(path: string): Promise<{ file: Blob; isCopy: boolean }> {
  const url = addressOf(path);
  const controller = new AbortController();
  const { signal } = controller;
  const cancel = () => controller.abort();
  const report = (done: number) => {
    if (!signal.aborted) busy.value = { stage: "Downloading the project", done, cancel };
  };
  busy.value?.cancel();
  report(0);
  try {
    // This mode also refuses a redirect to another site.
    const options = { mode: "same-origin", cache: "no-cache", signal } as const;
    const response = await fetch(url, options).catch(() => null);
    if (response && !response.ok && response.status < 500) {
      await withCopies((cache) => cache.delete(url));
      throw refusal(response.status, path);
    }
    const file = response?.ok && (await read(response, path, report));
    if (signal.aborted) throw new Dropped();
    if (file) {
      await withCopies((cache) => cache.put(url, new Response(file)));
      return { file, isCopy: false };
    }
    const copy = await withCopies(async (cache) => (await cache.match(url))?.blob());
    if (copy) return { file: copy, isCopy: true };
    throw new Error(
      `The project ${quoted(path)} could not be downloaded. Check your connection. ` +
        "A link is not followed if it leads on to another site.",
    );
  } finally {
    cancel();
    if (busy.value?.cancel === cancel) busy.value = null;
  }
}
