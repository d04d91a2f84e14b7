"""A report's digits, its ratios, and its methods on each route."""

import re

import numpy as np
import pytest

import pycore
from pycore import numerals
from pycore.evaluation.trainer import refit
from pycore.views import methods
from pycore.work import finish
from tests.helpers import ALL_ROWS, FEATURES, clinic, fit
from tests.unit.test_disclosure import report, table_in

FRAME = clinic(600, gaps=False)


def places(*cells):
    numbers = re.findall(r"\d[\d,]*\.?(\d*)", " ".join(cells))
    return set(map(len, numbers))


def test_ratios_have_the_digits_that_they_need():
    assert numerals.ratio(0.97329, [0.95400, 0.992971]) == ("0.973", "0.954 to 0.993")
    assert numerals.ratio(2.3456, [1.234, 14.567]) == ("2.35", "1.23 to 14.57")
    assert numerals.ratio(1.00012, [1.00002, 1.00022]) == ("1.00012", "1.00002 to 1.00022")
    assert numerals.ratio(1.1667, [1.001, 1.36]) == ("1.167", "1.001 to 1.360")
    assert numerals.ratio(3.0, [1e-9, None]) == ("3.00", "near 0 to over a million")


def test_an_estimate_and_its_interval_share_their_decimals_and_stay_apart():
    random = np.random.default_rng(0)
    for size, width in 10 ** random.uniform((-4, -3), (6, 1), (500, 2)):
        ends = [size * (1 - width), size * (1 + width)]
        value, interval = numerals.with_ends(size, ends)
        low, high = (float(end.replace(",", "")) for end in interval.split(" to "))
        assert len(places(value, interval)) == 1
        assert high - low == pytest.approx(2 * size * width, rel=0.1)
        assert len(places(*numerals.scores("rmse", size, ends=ends))) == 1


@pytest.mark.parametrize("target", ["ill", "cost"])
def test_each_line_of_a_report_has_one_number_of_decimals(target):
    page = report(fit(FRAME, target, features=FEATURES), FRAME)
    for _, row in table_in(page, "Coefficients").iterrows():
        assert len(places(row["Estimate"], row["Std. error"], row["95% interval"])) == 1
        assert len(places(row.get("Odds ratio", ""), row.get("Its interval", ""))) <= 1
    for title in ("Scores", "Characteristics by outcome"):
        for name, row in table_in(page, title).iterrows():
            assert "=" in name or len(places(*row)) == 1, name


def test_only_an_effect_has_a_ratio():
    model = pycore.train(FRAME, "ill", features=FEATURES, spline="age")
    found = model.coefficients.set_index("term")
    assert list(found.odds_ratio.dropna().index) == ["site=north", "site=west", "dose"]
    shown = table_in(report(model._run, FRAME), "Coefficients")
    for column in ("Odds ratio", "Its interval"):
        assert list(shown.index[shown[column] != ""]) == ["site=north", "site=west", "dose"]


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({}, "was measured on the test rows", "bootstrap"),
        (ALL_ROWS, "There was no internal validation", "training rows only"),
        (ALL_ROWS | {"folds": 3}, "3-fold cross-validation was run", "test rows|no internal"),
        ({"use_every_row": True, "bootstrap": 3}, "Harrell's method", "test rows|no internal"),
        ({"bootstrap": 3, "depth": 2}, "rows that the samples left out", "Harrell|selection of"),
        ({"use_every_row": True, "bootstrap": 3, "tune_threshold": True}, "of threshold", "test"),
    ],
)
def test_the_methods_are_those_of_the_route(settings, said, unsaid):
    words = methods.paragraph(fit(FRAME, "ill", features=FEATURES, **settings))
    assert said in words
    assert not re.search(unsaid, words)


def test_a_refit_that_grows_more_trees_says_so():
    table = pycore.read_table(FRAME)
    run = finish(refit(fit(table, "cost", features=FEATURES, model="boosted"), table))
    words = methods.paragraph(run)
    assert f"That time, gradient boosting was fitted with {run.training.steps} trees" in words
    assert "same settings" not in words


def test_events_and_subgroups_are_reported_unless_they_are_few():
    run = fit(FRAME, "ill", features=FEATURES)
    page, confusion = report(run, FRAME), run.scores["test"]["confusion"]
    assert (
        table_in(page, "Events in each analysis").Events["Test"].startswith(f"{sum(confusion[1])} ")
    )
    assert len(table_in(page, "Scores in subgroups")) == 3
    other = clinic(300, 1, gaps=False)
    assert "It was not refitted to that table" in report(run, other)
    is_spared = (other.site == "east") & (other.ill == "yes")
    assert "Scores in subgroups" not in report(run, other.drop(other.index[is_spared][3:]))
    rare = other.drop(other.index[other.ill == "yes"][15:])
    assert "Events in each" not in report(fit(rare, "ill", features=FEATURES), rare)
