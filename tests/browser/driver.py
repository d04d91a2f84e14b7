"""Serve the built site under a sub-path, and use it as a person does."""

import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

from tooling.environment import installed_browser
from tooling.site import DIST

SUB_PATH = "/some/course/"
TIMEOUT = 60_000
# A link to a run that goes on until it is stopped.
ENDLESS = {"table": "diabetes", "model": "mlp", "epochs": 100_000, "patience": 100_000}
expect.set_options(timeout=TIMEOUT)


class Host:
    """A static host on loopback. Addresses that match `broken` fail, and `folder` can change.

    While `is_down` it answers nothing, and `redirects` maps a path to where it has moved.
    """

    def __init__(self, folder=DIST, cache_seconds=0, isolated=False):
        self.folder, self.broken, self.requests = folder, None, []
        self.is_down, self.redirects = False, {}
        host = self

        class Handler(SimpleHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                if host.is_down:
                    self.close_connection = True
                elif self.path in host.redirects:
                    self.send_response(302)
                    self.send_header("Location", host.redirects[self.path])
                    self.send_header("Content-Length", "0")
                    self.end_headers()
                else:
                    super().do_GET()

            def translate_path(self, path):
                host.requests.append(path)
                path = path.split("?")[0]
                is_broken = host.broken and re.search(host.broken, path)
                if is_broken or not path.startswith(SUB_PATH):
                    return str(host.folder / "absent")
                return str(host.folder / (path.removeprefix(SUB_PATH) or "index.html"))

            def end_headers(self):
                self.send_header(
                    "Cache-Control", f"max-age={cache_seconds}" if cache_seconds else "no-store"
                )
                if isolated:
                    self.send_header("Cross-Origin-Opener-Policy", "same-origin")
                    self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
                super().end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a closed tab leaves downloads unfinished
        self.url = f"http://127.0.0.1:{self._server.server_port}{SUB_PATH}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


@contextmanager
def served(*arguments, command=(sys.executable, "-m", "pycore"), cwd=None):
    """The address that `pycore serve` prints."""
    with subprocess.Popen(
        [*command, "serve", "--port", "0", *arguments], stdout=subprocess.PIPE, text=True, cwd=cwd
    ) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=installed_browser())
        yield browser
        browser.close()


class Lab:
    def __init__(self, browser, url, **options):
        self.url = url
        options = {"viewport": {"width": 1280, "height": 900}, "service_workers": "block"} | options
        self.context = browser.new_context(**options)
        self.context.set_default_timeout(TIMEOUT)
        self.page = self.context.new_page()
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on(
            "console", lambda line: "Traceback" in line.text and self.faults.append(line.text)
        )

    def visit(self, **fragment):
        """Go to a link. Within a loaded page this changes only the fragment, as Back does."""
        flags = urlencode({name.replace("_", "-"): value for name, value in fragment.items()})
        self.page.goto(f"{self.url}#{flags}")
        self.wait("ready", "done")
        if "table" in fragment:
            expect(self.page.get_by_label("Outcome", exact=True)).to_be_visible()
        self.settle()
        return self

    def wait(self, *states):
        self.page.locator(", ".join(f"body[data-state={state}]" for state in states)).wait_for()

    def until(self, condition):
        """Playwright's own wait needs eval, which the page's policy forbids."""
        deadline = time.monotonic() + TIMEOUT / 1000
        while not self.page.evaluate(condition):
            assert time.monotonic() < deadline, condition
            self.page.wait_for_timeout(50)

    def settle(self):
        """Until nothing is loading and every chart is drawn."""
        self.page.evaluate("""async () => {
            const busy = ".status, [aria-busy=true], .waiting, .chart:not(.js-plotly-plot)";
            for (let calm = 0, turns = 0; calm < 3; turns++) {
                if (turns > 3000) throw new Error(document.querySelector(busy).outerHTML);
                await new Promise((resolve) => setTimeout(resolve, 20));
                calm = document.querySelector(busy) ? 0 : calm + 1;
            }
        }""")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def press(self, name):
        self.button(name).click()
        self.settle()

    def go(self, step):
        self.page.get_by_role("link", name=step, exact=True).click()
        self.settle()

    def choose_file(self, label, path):
        self.page.get_by_label(label, exact=True).set_input_files(path)
        self.settle()

    def open(self, path):
        self.choose_file("Open a table", path)

    def set(self, label, value):
        """Fill in a control, unfolding its section first."""
        field = self.page.get_by_label(label, exact=True)
        field.wait_for(state="attached")
        if not field.is_visible():
            field.locator("xpath=ancestor::details/summary").click()
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(str(value))
        else:
            field.fill(str(value))
            field.blur()
        self.settle()

    def train(self):
        self.button("Train").click()
        self.wait("done", "error")
        self.settle()

    def download(self, name, folder, within=None):
        button = (
            within.get_by_role("button", name=name, exact=True) if within else self.button(name)
        )
        with self.page.expect_download() as download:
            button.click()
        path = Path(folder) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def card(self, title):
        return self.page.locator(".card").filter(
            has=self.page.get_by_role("heading", name=title, exact=True)
        )

    def chart(self, title):
        """The traces that Plotly drew."""
        return (
            self.card(title)
            .locator(".chart")
            .evaluate("chart => JSON.parse(JSON.stringify(chart.data))")
        )

    @property
    def state(self):
        return self.page.locator("body").get_attribute("data-state")

    @property
    def rows(self):
        return self.page.locator("body").get_attribute("data-rows")

    @property
    def text(self):
        return self.page.locator("main").inner_text()

    @property
    def alert(self):
        return self.page.get_by_role("alert").inner_text()
