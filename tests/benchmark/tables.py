"""Seeded tables for the benchmarks, written once into the cache."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tooling.shell import CACHE

FOLDER = CACHE / "benchmark"


class Size(NamedTuple):
    rows: int
    features: int
    hidden: tuple
    classes: int
    batch: int

    def __str__(self):
        return (
            f"{self.rows:,} × {self.features}, {'-'.join(map(str, self.hidden)) or 'no hidden'} "
            f"units, batch {self.batch}"
        )

    def settings(self, epochs):
        """Every row trains, for every epoch, as in the peers."""
        shape = (
            {"hidden": ",".join(map(str, self.hidden))} if self.hidden else {"model": "logistic"}
        )
        steps = {
            "optimizer": "adam",
            "learning_rate": 0.001,
            "batch_size": self.batch,
            "epochs": epochs,
        }
        return {"target": "y", **shape, **steps, "test_size": 0, "validation_size": 0}

    @property
    def path(self):
        return clean(self.rows, self.features, self.classes)


SMALL = Size(691, 8, (12,), 2, 16)
MEDIUM = Size(20_000, 20, (32, 16), 2, 64)
LARGE = Size(50_000, 50, (128, 64), 5, 256)
WIDE = Size(20_000, 200, (512, 256), 5, 256)


def frame(rows, features, classes=2, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features)).round(4)
    signal = x[:, :20] @ np.random.default_rng(0).normal(0, 0.5, (min(features, 20), classes))
    made = pd.DataFrame(x, columns=[f"x{place}" for place in range(features)])
    return made.assign(y=(signal + random.gumbel(size=signal.shape)).argmax(axis=1))


def _cached(name, write):
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        draft = path.with_name("draft-" + name)
        write(draft)
        draft.rename(path)
    return path


def clean(rows, features, classes=2):
    def write(path):
        from pyarrow import Table, csv

        with path.open("wb") as file:
            for start in range(0, rows, 1_000_000):
                part = Table.from_pandas(
                    frame(min(1_000_000, rows - start), features, classes, start)
                )
                csv.write_csv(part, file, csv.WriteOptions(include_header=not start))

    return _cached(f"clean-{rows}-{features}-{classes}.csv", write)


def _mixed(rows):
    random, made = np.random.default_rng(1), frame(rows, 16)
    made.iloc[:, :8] = made.iloc[:, :8].mask(random.random((rows, 8)) < 0.1)
    made.insert(3, "site", random.choice(["North; upper", 'South "B"', "Öst", None], rows))
    made.insert(9, "smoker", random.choice(["Yes", "no", "yes", "NO"], rows))
    made.insert(
        0,
        "visit",
        random.choice(pd.date_range("2020-01-01", periods=900).strftime("%d.%m.%Y"), rows),
    )
    return made


def gappy(rows):
    return _cached(f"gappy-{rows}.csv", lambda path: _mixed(rows).to_csv(path, index=False))


def messy(rows):
    options = {
        "index": False,
        "sep": ";",
        "decimal": ",",
        "na_rep": "NA",
        "encoding": "cp1252",
        "lineterminator": "\r\n",
    }
    return _cached(f"messy-{rows}.csv", lambda path: _mixed(rows).to_csv(path, **options))


def workbook(rows):
    return _cached(f"book-{rows}.xlsx", lambda path: _mixed(rows).to_excel(path, index=False))


def categories(rows):
    """Five columns of 200 levels each."""
    random = np.random.default_rng(2)
    coded = {
        f"code{n}": np.char.add("c", random.integers(0, 200, rows).astype(str)) for n in range(5)
    }
    return _cached(
        f"categories-{rows}.csv",
        lambda path: frame(rows, 5).assign(**coded).to_csv(path, index=False),
    )


def curved(rows):
    """Friedman's first function, which keeps every flexible model in a search's race."""

    def write(path):
        x = np.random.default_rng(0).random((19, rows)).round(4)
        y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
        y += np.random.default_rng(1).normal(size=rows)
        pd.DataFrame(x.T).add_prefix("x").assign(y=y.round(3)).to_csv(path, index=False)

    return _cached(f"curved-{rows}.csv", write)


def censored(rows):
    def write(path):
        made, random = frame(rows, 20).drop(columns="y"), np.random.default_rng(1)
        death = random.exponential(size=rows) / np.exp(made @ random.normal(0, 0.2, 20))
        leaving = random.uniform(0, 3, rows)
        times = np.minimum(death, leaving).round(6)
        made.assign(y=times, seen=1 * (death < leaving)).to_csv(path, index=False)

    return _cached(f"censored-{rows}.csv", write)
