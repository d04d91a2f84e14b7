"""The page's start beside stock Pyodide's, over loopback and over a slow line."""

import gzip
import hashlib
import json
import mimetypes
import shutil
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from tests.benchmark import tables
from tests.benchmark.measure import AGAINST, against, heading, row
from tests.browser.driver import DIST, Host
from tooling import runtime, wheels
from tooling.environment import installed_browser

MEGABITS, PIECE = 20, 16_384


def _stock_site():
    """Pyodide as it comes, with the same NumPy, in a worker."""
    folder = tables.FOLDER / "stock"
    shutil.copytree(runtime.PYODIDE, folder, dirs_exist_ok=True)
    numpy = shutil.copy(wheels.fetch(wheels.NUMPY), folder)
    wheel, lock = folder / numpy, json.loads((runtime.PYODIDE / "pyodide-lock.json").read_text())
    checksum = hashlib.sha256(wheel.read_bytes()).hexdigest()
    lock["packages"]["numpy"] |= {"file_name": wheel.name, "sha256": checksum}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))
    (folder / "worker.mjs").write_text(
        'import { loadPyodide } from "./pyodide.mjs";'
        '(await loadPyodide({ packages: ["numpy"] })).runPython("import numpy"); postMessage(0);'
    )
    (folder / "index.html").write_text(
        '<body><script>new Worker("worker.mjs", { type: "module" }).onmessage = '
        '() => { document.body.dataset.state = "ready" };</script>'
    )
    return folder


_READY = """window.ready = new Promise((resolve) => new MutationObserver(() => {
    if (document.body?.dataset.state === "ready") resolve(performance.now() / 1000);
}).observe(document, { subtree: true, attributeFilter: ["data-state"] }))"""


@contextmanager
def _slow_host(folder):
    """It gzips, and all of its connections share one line. Yields its address and what it sent."""
    files = (path for path in folder.rglob("*") if path.is_file())
    bodies = {
        f"/{p.relative_to(folder).as_posix()}": gzip.compress(p.read_bytes(), 6) for p in files
    }
    line, sent, free_at = threading.Lock(), [], [0.0]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = "/index.html" if self.path == "/" else self.path
            if path not in bodies:
                return self.send_error(404)
            sent.append((path, len(bodies[path])))
            self.send_response(200)
            self.send_header(
                "Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream"
            )
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Cache-Control", "max-age=600")
            self.end_headers()
            for start in range(0, len(bodies[path]), PIECE):
                piece = bodies[path][start : start + PIECE]
                with line:
                    # A late wake-up must not cost the line its speed.
                    begins = max(free_at[0], time.monotonic() - 0.01)
                    due = free_at[0] = begins + 8 * len(piece) / (MEGABITS * 1e6)
                time.sleep(max(0, due - time.monotonic()))
                self.wfile.write(piece)
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a closed tab leaves downloads unfinished
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", sent
        server.shutdown()


def _visits(playwright, url, count, stay_ms):
    """A new profile on disk, since only that keeps compiled wasm between visits."""
    with TemporaryDirectory() as profile:
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=installed_browser()
        )
        context.add_init_script(_READY)
        context.pages[0].wait_for_timeout(1500)
        times = []
        for _ in range(count):
            with context.new_page() as page:
                page.wait_for_timeout(500)
                page.goto(url, wait_until="commit")
                times.append(page.evaluate("window.ready"))
                page.wait_for_timeout(stay_ms if len(times) == 1 else 1000)
        context.close()
        return times


def starting():
    heading(*AGAINST)
    peer, stock_site = "Stock Pyodide and NumPy", _stock_site()
    with sync_playwright() as playwright:
        with Host(cache_seconds=600) as ours, Host(stock_site, cache_seconds=600) as stock:
            turns = [[_visits(playwright, h.url, 3, 4000) for h in (ours, stock)] for _ in range(3)]
        for name, pair in zip(
            ("first", "second", "third"), np.median(turns, axis=0).T, strict=True
        ):
            against(f"Python ready, {name} visit", peer, pair, 2.5)
        with _slow_host(DIST) as (ours, sent), _slow_host(stock_site) as (stock, _):
            # Each stays until the page asks for Plotly, which marks the end of what it needed.
            turns = [[_visits(playwright, u, 1, 1000)[0] for u in (ours, stock)] for _ in range(3)]
        against(f"Python ready, first visit at {MEGABITS} Mbit/s", peer, np.median(turns, axis=0))
    charts = next(place for place, (path, _) in enumerate(sent) if "plotly" in path)
    megabytes = sum(size for _, size in sent[:charts]) / 1e6
    heading("measure", "figure", "target")
    row("Downloaded until Python is ready, gzipped", f"{megabytes:.2f} MB", "8 MB")
