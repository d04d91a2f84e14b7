"""One study, with an outcome of each kind, at a usual size and at ten times that in each way."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.benchmark.tables import FOLDER


class Size(NamedTuple):
    name: str
    rows: int
    columns: int
    levels: int

    @property
    def features(self):
        return ["site", "arm", *(f"x{place}" for place in range(self.columns - 2))]

    def path(self, kind="plain"):
        path = FOLDER / f"growth-{self.rows}-{self.columns}-{self.levels}-{kind}.csv"
        if not path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            _KINDS[kind](self).to_csv(path, index=False)
        return path


SIZES = (
    Size("usual", 2_000, 15, 8),
    Size("rows", 20_000, 15, 8),
    Size("columns", 2_000, 150, 8),
    Size("levels", 2_000, 15, 80),
)


def _study(size, seed=0):
    random, rows = np.random.default_rng(seed), size.rows
    x = random.normal(size=(rows, size.columns - 2)).round(3)
    site = random.integers(size.levels, size=rows)
    signal = x[:, :5] @ [0.6, -0.5, 0.4, 0.3, 0.2] + np.sin(site) / 3
    time, end = random.exponential(10 * np.exp(-signal)), random.uniform(1, 20, rows)
    names = [f"University Hospital of District {n} (adult wards)" for n in range(size.levels)]
    return pd.DataFrame(x, columns=size.features[2:]).assign(
        site=np.array(names)[site],
        arm=random.choice(["drug", "placebo"], rows),
        visit=np.datetime64("2020-01-01") + random.integers(1_400, size=rows),
        ill=np.where(signal + random.logistic(size=rows) > 0, "yes", "no"),
        falls=random.poisson(np.exp(signal / 2 + 1)),
        months=np.minimum(time, end).round(3) + 0.001,
        died=(time < end).astype(int),
    )


def _messy(size):
    """Units, limits of detection, misspelt levels and codes for gaps: something to ask about."""
    study, random = _study(size), np.random.default_rng(1)
    for place, name in enumerate(size.features[2:]):
        is_odd, numbers = random.random(size.rows) < 0.03, (study[name] + 10).round(2).astype(str)
        usual, odd = [("", "999"), (" kg", "9500 g"), ("", "<5"), ("", "refused")][place % 4]
        study[name] = np.where(is_odd, odd, numbers + usual)
    return study.assign(
        site=study.site.where(random.random(size.rows) > 0.1, study.site.str.upper())
    )


def _gappy(size):
    """A tenth of every third feature is missing, the site among them."""
    study, random = _study(size), np.random.default_rng(1)
    for name in size.features[::3]:
        study[name] = study[name].mask(random.random(size.rows) < 0.1)
    return study


def _visits(size):
    """Four rows of each patient, who differ little between them."""
    patients = _study(size._replace(rows=size.rows // 4))
    visits = patients.assign(patient=[f"P{n}" for n in patients.index]).loc[
        patients.index.repeat(4)
    ]
    return visits.assign(x0=np.random.default_rng(1).normal(size=size.rows).round(3))


def _copies(size):
    study = _study(size._replace(rows=size.rows * 4 // 5))
    return pd.concat([study, study.head(size.rows // 5)])


def _leaking(size):
    study = _study(size)
    return study.assign(ill=np.where(study.x3 + study.x7 > 0, "yes", "no"))


_KINDS = {
    "plain": _study,
    "second": lambda size: _study(size, seed=1),
    "overlapping": lambda size: pd.concat([_study(size, seed=1)[::2], _study(size)[::2]]),
    "messy": _messy,
    "gappy": _gappy,
    "visits": _visits,
    "copies": _copies,
    "leaking": _leaking,
}
