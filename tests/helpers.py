import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.evaluation.trainer import Trainer
from pycore.learners import AllSettings
from pycore.work import finish

ROOT = Path(__file__).parent.parent
INPUTS = ROOT / "tests" / "inputs"
FAULTS = INPUTS / "faults"


def shared(path):
    """Other people's data, which is read where it lies and never committed."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"../shared/{path} is not here")
    return found


def nist(name):
    """A NIST table with y first, and its certified estimates and standard errors."""
    lines = shared(f"nist/{name}.dat").read_text().splitlines()
    certified = [line.split()[1:] for line in lines[30:55] if line.strip().startswith("B")]
    frame = pd.read_csv(io.StringIO("\n".join(lines[60:])), sep=r"\s+", header=None, dtype=str)
    frame.columns = ["y", *(f"x{place}" for place in range(1, frame.shape[1]))]
    return frame, *np.array(certified, dtype=float).T


NIST_DEGREES = {"Norris": 1, "Pontius": 2, "Filip": 10, "Longley": 1, "Wampler1": 5}


def read(content, **reading):
    return pycore.read_table(content.encode() if isinstance(content, str) else content, **reading)


def cells(table):
    """Each column as plain values, with None for a gap."""
    return {
        c.name: [(text if c.levels else float(text)) if text else None for text in c.texts()]
        for c in table.columns
    }


def notes(table):
    return " ".join(note.text for note in table.notes)


def questions(table):
    """The open notices by code."""
    return {notice.code: notice for notice in table.notices if notice.is_open}


def answered(content, code, label, **reading):
    """The table read again with one notice answered, by the flags that its choice names."""
    table = read(content, **reading)
    (notice,) = (notice for notice in table.notices if notice.code == code)
    (choice,) = (choice for choice in notice.choices if choice.label == label)
    return read(content, **table.reading.choosing(choice).changed())


def fit(source, target, **settings):
    table = source if isinstance(source, pycore.Table) else pycore.read_table(source)
    asked = AllSettings(target=target, **{"backend": "numpy"} | settings)
    return finish(Trainer(table, asked).work())


ALL_ROWS = {"test_size": 0, "validation_size": 0}


def clinic(rows=400, seed=0, gaps=True):
    """Made-up patients, with an outcome of each kind."""
    random = np.random.default_rng(seed)
    age, dose = random.normal(55, 12, rows).round(1), random.gamma(4, 20, rows).round(2)
    site = random.choice(["east", "north", "west"], rows)
    signal = (age - 55) / 10 - (dose - 80) / 50 + (site == "west")
    frame = pd.DataFrame({"age": age, "site": site, "dose": dose})
    frame["ill"] = np.where(signal + random.logistic(size=rows) > 0.8, "yes", "no")
    frame["stage"] = np.array(["a", "b", "c"])[
        np.digitize(signal + random.logistic(size=rows), (-0.7, 1.2))
    ]
    frame["cost"] = (900 + 120 * signal + random.normal(0, 60, rows)).round(2)
    if gaps:
        for name in FEATURES:
            frame.loc[random.random(rows) < 0.06, name] = None
    return frame


def followed(rows=400, seed=0, gaps=True):
    """Those patients, with the whole months until each died or was last seen."""
    frame, random = clinic(rows, seed, gaps), np.random.default_rng([seed, 1])
    whole = clinic(rows, seed, gaps=False)
    signal = (whole.age - 55) / 20 - (whole.dose - 80) / 100 + (whole.site == "west") / 2
    death, leaving = (
        30 * random.exponential(size=rows) / np.exp(signal),
        random.uniform(0, 70, rows),
    )
    return frame.assign(months=np.ceil(np.minimum(death, leaving)), died=(death < leaving) * 1)


FEATURES = ("age", "site", "dose")


def command(*arguments, **options):
    """Run the real command in a process of its own."""
    line = [sys.executable, "-m", "pycore", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)
