"""Features that give the outcome away are named, and can be left out."""

import shlex

import numpy as np
import pandas as pd
import pytest

from pycore.notices import flags_of
from tests.helpers import command, fit


def rentals(seed=0, rows=600):
    random = np.random.default_rng(seed)
    warmth = random.normal(size=rows)
    frame = pd.DataFrame(random.normal(size=(rows, 6)).round(2)).add_prefix("other")
    frame["warmth"] = warmth.round(2)
    frame["casual"] = random.poisson(30 * np.exp(warmth / 2)) + 1
    frame["registered"] = random.poisson(150 * np.exp(random.normal(size=rows) / 5))
    return frame


def leaks(run):
    return [notice for notice in run.notices if notice.code in ("leak", "joint-leak")]


@pytest.mark.parametrize(
    "rule",
    [
        lambda f: f.casual + f.registered,
        lambda f: (f.casual / f.registered).round(3),
        lambda f: f.registered - f.casual + 500 * (f.index % 60 == 0),
        lambda f: f.casual + f.registered > 190,
    ],
    ids=["sum", "ratio", "mistyped", "cut"],
)
@pytest.mark.parametrize("has_gaps", [False, True])
def test_the_columns_of_a_rule_are_named(rule, has_gaps):
    frame = rentals().assign(y=rule)
    if has_gaps:
        frame.loc[::7, "casual"] = frame.loc[::5, "other0"] = frame.loc[9:, "other1"] = None
    (leak,) = leaks(fit(frame, "y"))
    assert leak.columns == ("casual", "registered")


def test_a_close_fit_or_distinct_species_are_no_leak():
    for seed in range(20):
        frame, noise = rentals(seed), np.random.default_rng(seed + 100).normal(size=600)
        assert not leaks(fit(frame.assign(y=frame.casual + frame.registered + 4 * noise), "y"))
        assert not leaks(fit(frame.assign(y=frame.other0 + frame.other1 + noise / 3 > 0), "y"))
        is_big = noise > 0
        apart = frame.assign(a=3 * frame.other0 + 8 * is_big, b=3 * frame.other0 + frame.other1 / 2)
        assert not leaks(fit(apart.drop(columns=["other0", "other1"]).assign(y=is_big), "y"))


@pytest.mark.parametrize("named", [(), ("--features", "warmth,casual,registered")])
def test_the_offer_to_leave_them_out_works(tmp_path, named):
    frame, path = rentals().assign(y=lambda f: f.casual + f.registered), tmp_path / "bikes.csv"
    frame.to_csv(path, index=False)
    (choice,) = leaks(fit(frame, "y", features=named[1:] and named[1]))[0].choices
    assert flags_of(choice) in command("train", path, "--target", "y", *named).stderr
    done = command("train", path, "--target", "y", *shlex.split(flags_of(choice)))
    assert "warmth" in done.stdout
    assert "casual" not in done.stdout + done.stderr
