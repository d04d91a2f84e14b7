"""The bootstrap beside R's `rms::validate`, on the same complete rows and terms.

Natively both have one core. The page is as it comes, and starts a helper for long work.
"""

from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

import pycore
from tests.benchmark import tables
from tests.benchmark.measure import AGAINST, REPEATS, against, heading, in_page, timed
from tests.benchmark.r import has_r, run_r
from tests.benchmark.wide import choose, new_lab
from tests.browser.driver import Host, chromium

SAMPLES = 500
_VALIDATE = """
suppressMessages({library(rms); library(survival)})
given <- commandArgs(TRUE)
rows <- read.csv(given[1], stringsAsFactors = TRUE)
fit <- match.fun(given[2])
run <- function(B) validate(fit(as.formula(given[3]), rows, x = TRUE, y = TRUE), B = B)
invisible(run(5))
cat(system.time(run(as.integer(given[4])))[["elapsed"]])
"""


class Case(NamedTuple):
    model: str
    rows: int
    numbers: int
    categories: int = 0  # of four levels. With them, the first number has a spline.

    def __str__(self):
        more = f", {self.categories} categories and a spline" if self.categories else ""
        return f"{self.model}, {self.rows:,} rows, {self.numbers} numbers{more}"

    def frame(self):
        random = np.random.default_rng(0)
        x = random.normal(size=(self.rows, self.numbers)).round(2)
        codes = random.integers(4, size=(self.rows, self.categories))
        frame = pd.DataFrame(x).add_prefix("x")
        for place, column in enumerate(codes.T):
            frame[f"c{place}"] = np.array(["north", "east", "south", "west"])[column]
        linear = x @ random.normal(0, 0.4, self.numbers) + 0.3 * (codes - 1.5).sum(axis=1)
        if self.model == "logistic":
            return frame.assign(y=(linear + random.logistic(size=self.rows) > 1).astype(int))
        event, end = (random.exponential(mean, self.rows) for mean in (900 / np.exp(linear), 900))
        return frame.assign(y=np.ceil(np.minimum(event, end)), seen=(event <= end).astype(int))

    def write(self):
        path = tables.FOLDER / f"resampling-{self.model}-{self.rows}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        self.frame().to_csv(path, index=False)
        return path

    def settings(self):
        settings = {"bootstrap": SAMPLES}
        if self.model == "Cox":
            settings["event"] = "seen"
        if self.categories:
            settings["spline"] = "x0:4"
        return settings

    def in_r(self, path):
        terms = [f"x{place}" for place in range(self.numbers)]
        terms += [f"c{place}" for place in range(self.categories)]
        if self.categories:
            terms[0] = "rcs(x0, 4)"
        fit, outcome = ("cph", "Surv(y, seen)") if self.model == "Cox" else ("lrm", "y")
        return float(run_r(_VALIDATE, path, fit, f"{outcome} ~ {' + '.join(terms)}", SAMPLES))


CASES = [
    Case(model, *shape)
    for model in ("logistic", "Cox")
    for shape in ((400, 8), (3_000, 8, 3), (10_000, 15))
]


def _natively(case, table):
    settings = case.settings() | {"target": "y", "use_every_row": True, "jobs": 1}
    return timed(partial(pycore.train, table, **settings))


def _in_page(case, path):
    with Host() as host, chromium() as browser:
        lab = new_lab(browser, host, test_size=0, validation_size=0, **case.settings())
        choose(lab, "Open a table", path)
        return in_page(lab, lab.button("Train").click, "answered")


def resampling():
    if not has_r("rms"):
        return
    heading(*AGAINST)
    for case in CASES:
        path = case.write()
        table = pycore.read_table(path)
        turns = [(_natively(case, table), case.in_r(path)) for _ in range(REPEATS)]
        ours, theirs = map(median, zip(*turns, strict=True))
        work, peer = f"{SAMPLES} bootstrap refits: {case}", "`rms::validate`"
        against(work, peer, (ours, theirs), 2)
        against("The same, in the page", peer, (_in_page(case, path), theirs), 1)
