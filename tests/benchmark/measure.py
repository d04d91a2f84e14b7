"""Clocks, and the table of results."""

import re
import subprocess
import sys
import time
from statistics import median

REPEATS = 3

# Waits for one of the page's own events, and then until every chart in view is drawn.
_STOPWATCH = """() => {
    const busy = "[data-state=training], .status, [aria-busy=true], .waiting, "
        + ".chart:not(.js-plotly-plot)";
    const isInView = (part) => part.getBoundingClientRect().top < innerHeight;
    window.measured = new Promise((resolve) => {
        const start = ({ timeStamp }) => {
            for (const type of ["click", "change", "input"]) removeEventListener(type, start, true);
            let calm = 0, calmSince = 0, answered = 0;
            const watcher = new MutationObserver(() => {
                if (document.body.dataset.state === "done") answered ||= performance.now();
            });
            watcher.observe(document.body, { attributes: true });
            const look = () => {
                calm = [...document.querySelectorAll(busy)].some(isInView) ? 0 : calm + 1;
                if (calm === 1) calmSince = performance.now();
                if (calm < 4) return requestAnimationFrame(look);
                watcher.disconnect();
                resolve({ drawn: calmSince - timeStamp, answered: answered - timeStamp });
            };
            requestAnimationFrame(look);
        };
        for (const type of ["click", "change", "input"]) addEventListener(type, start, true);
    });
}"""


def in_page(lab, act, until="drawn"):
    """Seconds from a click until all is drawn or, for `answered`, until the scores show."""
    lab.page.evaluate(_STOPWATCH)
    act()
    seconds = lab.page.evaluate("window.measured")[until] / 1000
    lab.settle()
    assert lab.state != "error", lab.text
    return seconds


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(ours, peer, repeats=REPEATS):
    """Medians, taken turn about so that both meet the same conditions."""
    return [
        median(times) for times in zip(*((ours(), peer()) for _ in range(repeats)), strict=True)
    ]


_REPORTING_PEAK = """import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
import pycore.__main__"""


def command(*arguments):
    """Seconds and peak megabytes of one `pycore` command."""
    start = time.perf_counter()
    line = [sys.executable, "-c", _REPORTING_PEAK, *map(str, arguments)]
    done = subprocess.run(
        line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True
    )
    return time.perf_counter() - start, peak_megabytes(done.stderr)


def peak_megabytes(status):
    """From Linux's status file of a process."""
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1000


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names):
    print()
    row(*names)
    print("|" + "---|" * len(names))


def against(work, peer, times, target=None):
    ours, theirs = times
    verdict = f"{target}×" if target else ""
    if target and theirs / ours < target:
        verdict += ", **missed**"
    row(work, peer, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}×", verdict)


AGAINST = ("work", "peer", "ours", "theirs", "ratio", "target")
