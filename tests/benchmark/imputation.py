"""Multiple imputation and pooling beside R's mice. Ours is the whole of `pycore.train`."""

from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

import pycore
from tests.benchmark.measure import AGAINST, against, heading, timed
from tests.benchmark.r import has_r, run_r
from tests.benchmark.tables import FOLDER

# Its default methods and five iterations. A time to event predicts through its cumulative hazard,
# as mice's manual advises.
_MICE = """
suppressMessages({ library(mice); library(survival) })
given <- commandArgs(TRUE)
rows <- read.csv(given[1], na.strings = "", stringsAsFactors = TRUE)
features <- setdiff(names(rows), c("y", "seen"))
seconds <- system.time({
  if (given[2] == "Cox") rows$hazard <- nelsonaalen(rows, y, seen)
  predictors <- make.predictorMatrix(rows)
  if (given[2] == "Cox") predictors[, "y"] <- 0
  imputed <- mice(
    rows, m = as.integer(given[3]), predictorMatrix = predictors, printFlag = FALSE, seed = 1
  )
  fits <- switch(given[2],
    linear = with(imputed, lm(reformulate(features, "y"))),
    logistic = with(imputed, glm(reformulate(features, "y"), binomial)),
    Cox = with(imputed, coxph(reformulate(features, "Surv(y, seen)")))
  )
  summary(pool(fits))
})
cat(seconds[["elapsed"]])
"""


class Study(NamedTuple):
    """Every second feature is 15% missing, more often where the first is high."""

    model: str
    rows: int
    numbers: int
    levels: tuple  # of each category

    def __str__(self):
        return f"{self.model}, {self.rows:,} × {self.numbers + len(self.levels)}"

    def frame(self):
        random, rows = np.random.default_rng(0), self.rows
        count = self.numbers + len(self.levels)
        hidden = 0.8 * random.normal(size=(count, rows)) + 0.6 * random.normal(size=rows)
        columns = {
            f"x{place}": (np.exp(0.6 * values) if place % 3 == 1 else values).round(3)
            for place, values in enumerate(hidden[: self.numbers])
        }
        for place, levels in enumerate(self.levels, self.numbers):
            bands = pd.qcut(hidden[place] + random.normal(size=rows), levels, labels=False)
            columns[f"x{place}"] = np.char.add("level", bands.astype(str))
        made = pd.DataFrame(columns)
        for name in made.columns[1::2]:
            made[name] = made[name].mask(random.random(rows) < np.where(hidden[0] > 0, 0.2, 0.1))
        signal = random.normal(size=count) @ hidden / count**0.5
        if self.model == "linear":
            return made.assign(y=(signal + random.normal(size=rows)).round(3))
        if self.model == "logistic":
            return made.assign(y=1 * (signal + random.logistic(size=rows) > 0))
        death, leaving = random.exponential(np.exp(-signal)), random.uniform(0, 3, rows)
        return made.assign(
            y=np.minimum(death, leaving).round(4) + 0.001, seen=1 * (death < leaving)
        )

    def written(self):
        FOLDER.mkdir(parents=True, exist_ok=True)
        path = FOLDER / f"imputation-{self.model}-{self.rows}.csv"
        self.frame().to_csv(path, index=False)
        return path

    @property
    def settings(self):
        """Every row trains, as in the peer."""
        event = {"event": "seen"} if self.model == "Cox" else {}
        return {"target": "y", **event, "impute": "multiple", "test_size": 0, "validation_size": 0}


STUDIES = (
    Study("logistic", 300, 6, (2, 2)),
    Study("Cox", 3_000, 8, (2, 4, 3, 2)),
    Study("linear", 5_000, 38, (3, 2)),
)


def imputation():
    if not has_r("mice", "survival"):
        return
    heading(*AGAINST)
    for study in STUDIES:
        path = study.written()
        train = partial(pycore.train, pycore.read_table(path), **study.settings)
        count = train()._judged.training.imputations
        ours = median(timed(train) for _ in range(5))
        theirs = float(run_r(_MICE, path, study.model, count))
        against(f"{count} imputations, pooled: {study}", "mice", (ours, theirs), 5)
