"""How the page and the command feel."""

from statistics import median

from tests.benchmark import tables
from tests.benchmark.measure import command, heading, in_page, row, side_by_side
from tests.browser.driver import Host, Lab, chromium

_LONG_TASKS = """window.longest = 0;
new PerformanceObserver((list) => {
    window.longest = Math.max(window.longest, ...list.getEntries().map((task) => task.duration));
}).observe({ type: "longtask" })"""
# Asks the engine for no live frames.
_WITHOUT_FRAMES = """const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (message) {
    if (window.unwatched && message.request?.op === "train") message.request.frames = false;
    post.call(this, message);
}"""
_WASM_MEMORY = """() => {
    const grow = WebAssembly.Memory.prototype.grow;
    self.grown = 0;
    WebAssembly.Memory.prototype.grow = function (pages) {
        self.grown += pages * 65536;
        return grow.call(this, pages);
    };
}"""


def _chart_cost(lab):
    size = tables.MEDIUM
    lab.visit(**size.settings(60)).open(size.path)

    def run(unwatched):
        lab.page.evaluate("value => { window.unwatched = value }", unwatched)
        return in_page(lab, lab.button("Train").click, "answered")

    watched, unwatched = side_by_side(lambda: run(False), lambda: run(True), 5)
    return watched / unwatched - 1


def _stop_delay(lab):
    lab.visit(table="diabetes", model="mlp", epochs=100_000, patience=100_000)
    lab.button("Train").click()
    lab.page.wait_for_timeout(1000)
    return in_page(lab, lab.button("Stop").click, "answered")


def _growth(lab):
    """Megabytes that Python's and the page's heaps gain from the 20th run to the 220th."""
    session = lab.context.new_cdp_session(lab.page)

    def after(runs):
        for _ in range(runs):
            in_page(lab, lab.button("Train").click)
        session.send("HeapProfiler.collectGarbage")
        return session.send("Runtime.getHeapUsage")["usedSize"]

    lab.visit(table="diabetes", model="mlp", epochs=5)
    before = after(20)
    lab.page.workers[0].evaluate(_WASM_MEMORY)
    return (after(200) - before) / 1e6, lab.page.workers[0].evaluate("self.grown") / 1e6


def responsiveness():
    heading("measure", "figure", "target")
    with Host() as host, chromium() as browser:
        lab = Lab(browser, host.url)
        lab.page.add_init_script(_WITHOUT_FRAMES)
        lab.visit(table="spirals")
        painted = lab.page.evaluate(
            "performance.getEntriesByName('first-contentful-paint')[0].startTime"
        )
        row("First screen drawn", f"{painted:.0f} ms", "before Python")
        lab.page.wait_for_timeout(1000)
        lab.page.evaluate(_LONG_TASKS)
        lab.train()
        row(
            "Stop, until the model's scores are shown",
            f"{1000 * median(_stop_delay(lab) for _ in range(3)):.0f} ms",
            "200 ms",
        )
        longest = lab.page.evaluate("window.longest")
        row(
            "Longest main-thread task in those runs",
            f"{longest:.0f} ms" if longest else "under 50 ms",
            "100 ms",
        )
        row("Cost of live charts", f"{_chart_cost(lab):.0%}", "10%")
        page, python = _growth(Lab(browser, host.url))
        row(
            "Growth over 200 runs, all of them kept",
            f"page {page:.1f} MB, Python {python:.1f} MB",
            "flat",
        )
    for line in (["--help"], ["inspect", "diabetes"]):
        row(
            f"`pycore {' '.join(line)}`",
            f"{median(command(*line)[0] for _ in range(7)):.2f} s",
            "0.4 s",
        )
