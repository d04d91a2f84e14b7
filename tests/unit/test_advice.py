"""Advice is true: it names the real cause, and what it suggests works."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pycore
from pycore.evaluation.baseline import gain
from pycore.evaluation.trainer import selection_of
from tests.helpers import FAULTS, FEATURES, clinic, fit

WRONG_RATE = {"diverged", "rate-too-high", "rate-too-low"}


def advice(*arguments, **settings):
    try:
        return {notice.code: notice.text for notice in fit(*arguments, **settings).notices}
    except pycore.DivergedError as error:
        return {"diverged": str(error)}


def line(rows, slope, seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, rows))
    return pd.DataFrame({"x": x, "y": slope * x + noise})


def test_one_row_is_named_where_it_dominates():
    said = advice(FAULTS / "one-outlier.csv", "price")
    assert "row 3 of the table" in said["one-row"]
    assert "no-better" not in said


def test_one_confident_mistake_is_no_lack_of_skill():
    x = np.random.default_rng(0).normal(size=350)
    frame = pd.DataFrame({"x": x + np.sign(x), "y": np.where(x > 0, "p", "q")})
    row = selection_of(fit(frame, "y").model, pycore.read_table(frame)).split.test[0]
    frame.loc[row, "x"] *= -12
    run = fit(frame, "y")
    assert run.scores["test"]["accuracy"] == pytest.approx(0.986, abs=0.001)
    assert run.scores["test"]["log_loss"] > run.scores["baseline"]["log_loss"]
    said = {notice.code: notice.text for notice in run.notices}
    assert f"row {row + 1} of the table is a confident mistake" in said["one-row"]
    assert "no-better" not in said


def test_few_rows_are_too_few_to_tell_and_many_show_noise():
    good = [advice(line(30, 2, seed), "y") for seed in range(40)]
    assert not any("no-better" in said for said in good)
    assert any("too-few-to-tell" in said for said in good)
    assert sum("no-better" in advice(line(600, 0, seed), "y") for seed in range(20)) >= 17


def test_the_gain_is_paired_and_allows_for_groups():
    random = np.random.default_rng(0)
    hard = random.gamma(1, 5, 400)
    ours, theirs = hard + random.uniform(0, 1, 400), hard + random.uniform(0.1, 1.1, 400)
    paired = stats.ttest_rel(theirs, ours).confidence_interval()
    found = gain(ours, theirs, None)
    assert [found.low, found.high] == pytest.approx(np.array(paired) / theirs.mean(), abs=0.001)
    copied = gain(np.repeat(ours, 5), np.repeat(theirs, 5), np.repeat(np.arange(400), 5))
    assert copied == pytest.approx(found)


@pytest.mark.parametrize("target", ["ill", "cost"])
@pytest.mark.parametrize("shape", [{}, {"hidden": (8,)}, {"degree": 2}])
@pytest.mark.parametrize(
    "steps", [{"optimizer": "adam"}, {"optimizer": "sgd"}, {"optimizer": "sgd", "momentum": 0.9}]
)
def test_a_suggested_rate_works_at_the_first_try(target, shape, steps):
    settings = {"features": FEATURES, "epochs": 30} | shape | steps
    said = advice(clinic(), target, learning_rate=1000, **settings)
    (code,) = said.keys() & WRONG_RATE
    assert "no-better" not in said
    rate = float(re.search(r"Try a learning rate of (\S+)\.(?: |$)", said[code])[1])
    run = fit(clinic(), target, learning_rate=rate, **settings)
    assert not {notice.code for notice in run.notices} & WRONG_RATE
    assert run.scores["test"][run.outcome.error] < run.scores["baseline"][run.outcome.error]


def test_a_rate_too_low_and_unscaled_features_are_named():
    settings = {"features": FEATURES, "epochs": 30}
    assert "rate-too-low" in advice(clinic(), "ill", learning_rate=1e-7, **settings)
    said = advice(clinic(), "cost", optimizer="sgd", scale="none", degree=3, **settings)
    assert "Try a learning rate" not in said["diverged"]
    assert "--scale standard" in said["diverged"]


def test_no_advice_is_to_do_what_was_done_or_has_no_effect():
    assert "--folds" not in advice(line(30, 0, 0), "y", folds=3)["too-few-to-tell"]
    even = line(200, 1, 0).assign(y=["p", "q"] * 100)
    assert "class-weights" not in advice(even, "y", class_weights="balanced")
