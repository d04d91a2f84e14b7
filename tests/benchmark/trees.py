"""The search and boosted trees in the page."""

import time

from tests.benchmark import tables
from tests.benchmark.measure import heading, in_page, row
from tests.benchmark.wide import choose, new_lab, tab_peak_megabytes
from tests.browser.driver import Host, chromium


def _search(path):
    with Host() as host, chromium() as browser:
        lab, first = new_lab(browser, host), []
        choose(lab, "Open a table", path)

        def start():
            began = time.perf_counter()
            lab.button("Find a good model").click()
            lab.until("document.querySelector('table.wraps') !== null")
            first.append(time.perf_counter() - began)

        whole = in_page(lab, start)
        return first[0], whole


def trees():
    heading("Find a good model, 5,000 × 20", "first result", "finished")
    for name, path in {
        "Clean numbers, with straight effects": tables.clean(5_000, 19),
        "Gaps, text and dates": tables.gappy(5_000),
        "Curves and interactions": tables.curved(5_000),
    }.items():
        row(name, *(f"{seconds:.1f} s" for seconds in _search(path)))
    heading("`boosted`, 1,000,000 × 20", "trees", "train", "peak")
    for name, path in {
        "Two classes": tables.clean(1_000_000, 19),
        "Gaps, text and dates": tables.gappy(1_000_000),
    }.items():
        with Host() as host, chromium() as browser:
            lab = new_lab(browser, host, model="boosted")
            choose(lab, "Open a table", path)
            seconds = in_page(lab, lab.button("Train").click)
            grown = max(lab.chart("Loss")[0]["x"])
            row(name, f"{grown:.0f}", f"{seconds:.0f} s", f"{tab_peak_megabytes():,.0f} MB")
