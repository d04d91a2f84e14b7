"""The questions about an outcome, each answered by its own choices."""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.evaluation.trainer import Trainer
from pycore.learners import AllSettings
from pycore.notices import changes_of
from pycore.work import finish
from tests.helpers import fit

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=200)
SMALL = RANDOM.poisson(np.exp(0.6 * X - 0.5)).clip(0, 4)


def asked(run, code):
    return next((notice for notice in run.notices if notice.code == code), None)


def answers(frame, run, code):
    """As the page's buttons do."""
    table, notice = pycore.read_table(frame), asked(run, code)
    settings = {c.label: run.asked.with_changes(changes_of(c)) for c in notice.choices}
    return {label: finish(Trainer(table, each).work()) for label, each in settings.items()}


@pytest.mark.parametrize(("name", "default"), [("grade", "classes"), ("visits", "numbers")])
@pytest.mark.parametrize("model", [None, "tree"])
def test_small_whole_numbers_are_asked_about_whatever_their_name(name, default, model):
    frame = pd.DataFrame({"x": X, name: SMALL})
    run = fit(frame, name, model=model)
    assert run.settings.task == default
    again = answers(frame, run, "outcome-kind")
    assert {label: each.settings.task for label, each in again.items()} == {
        "They are classes": "classes",
        "They are counts": "counts",
        "They are amounts": "numbers",
    }
    assert not any(asked(each, "outcome-kind") for each in again.values())


def test_negative_numbers_are_not_offered_as_counts():
    notice = asked(fit(pd.DataFrame({"x": X, "y": SMALL - 1}), "y"), "outcome-kind")
    assert [choice.values for choice in notice.choices] == [("classes",), ("numbers",)]


@pytest.mark.parametrize(
    ("values", "settings"),
    [
        (SMALL / 2, {}),
        (SMALL > 0, {}),
        (np.arange(200) % 11, {}),
        (SMALL, {"model": "linear"}),
        (SMALL, {"degree": 2}),
        (SMALL, {"categorical": ("y",)}),
    ],
)
def test_the_kind_is_not_asked_where_it_is_plain_or_was_said(values, settings):
    assert not asked(fit(pd.DataFrame({"x": X, "y": values * 1}), "y", **settings), "outcome-kind")


def test_a_searchs_choice_is_no_answer():
    frame = pd.DataFrame({"x": X, "y": SMALL})
    chosen = AllSettings(target="y", model="logistic")
    run = finish(Trainer(pycore.read_table(frame), chosen, chosen_from=9).work())
    models = [each.settings.model for each in answers(frame, run, "outcome-kind").values()]
    assert models == ["logistic", "poisson", "linear"]


def two_classes(labels):
    return pd.DataFrame({"x": X, "y": np.where(SMALL > 0, *labels)})


@pytest.mark.parametrize("labels", [(1, 2), ("left", "stayed")])
def test_an_unclear_positive_class_is_asked_about(labels):
    frame = two_classes(labels)
    again = answers(frame, fit(frame, "y"), "positive-class").values()
    assert [each.settings.positive for each in again] == list(map(str, labels))
    assert not any(asked(each, "positive-class") for each in again)
    assert not asked(fit(frame, "y", reference=(f"y={labels[0]}",)), "positive-class")


@pytest.mark.parametrize("labels", [(0, 1), (1, -1), ("Yes", "No"), ("insured", "uninsured")])
def test_a_clear_one_is_not(labels):
    assert not asked(fit(two_classes(labels), "y"), "positive-class")


COSTS = pd.DataFrame({"x": X, "y": RANDOM.gamma(3, 100 * np.exp(X))})


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({}, "poisson"),
        ({"task": "numbers", "model": "linear"}, "poisson"),
        ({"degree": 1}, "polynomial"),
    ],
)
def test_poisson_is_offered_where_a_cost_is_predicted_below_zero(settings, model):
    run = fit(COSTS, "y", **settings)
    below = (pycore.Model(run).predict(COSTS).prediction < 0).sum()
    assert f"below zero for {below} rows of 200" in asked(run, "negative-predictions").text
    (again,) = answers(COSTS, run, "negative-predictions").values()
    assert (again.settings.task, again.settings.model) == ("counts", model)
    assert pycore.Model(again).predict(COSTS).prediction.min() > 0
    assert not asked(again, "negative-predictions")


@pytest.mark.parametrize("values", [COSTS.y - 50, COSTS.y + 5_000, 3 * (X - X.min())])
def test_it_is_not_offered_otherwise(values):
    assert not asked(fit(COSTS.assign(y=values), "y"), "negative-predictions")
