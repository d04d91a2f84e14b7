"""The shortcuts that keep large work quick give what the long way gives."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.learners.learner import with_one_replaced
from pycore.model import serial
from pycore.table import distinct
from pycore.views import differencing
from tests.helpers import clinic


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize(
    "terms", [{"spline": "b"}, {"interact": "a*site"}, {"degree": 2}, {"spline": "a,d"}]
)
def test_one_feature_is_replaced_as_if_all_were_encoded_again(terms, has_gaps):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 5)), columns=list("abcdy"))
    frame = frame.assign(site=random.choice(list("pqr"), 200), arm=random.choice(list("uvw"), 200))
    if has_gaps:
        frame = frame.assign(b=(frame.b + frame.c).mask(random.random(200) < 0.2))
    table = pycore.read_table(frame)
    model = pycore.train(table, "y", features="a,arm,b,c,site,d", **terms)._model
    sources = model.recipe.sources(table)
    predict_with = with_one_replaced(model.recipe, model.predictor, sources)
    for place, source in enumerate(sources):
        changed = [*sources[:place], source[::-1], *sources[place + 1 :]]
        expected = model.predictor.predict(model.recipe.encode(changed))
        np.testing.assert_allclose(predict_with(place, source[::-1]), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_differ_only_in_a_coarse_column_are_no_duplicates(seed):
    random = np.random.default_rng(seed)
    fine = pd.DataFrame(random.normal(size=(400, 4)).round(6), columns=list("abcd"))
    frame = fine.sample(600, replace=True, random_state=seed).reset_index(drop=True)
    frame = frame.assign(
        dose=random.choice([1, 2, np.nan], 600), arm=random.choice(["p", "q"], 600)
    )
    found, expected = pycore.shape(frame, drop_duplicates="all"), frame.drop_duplicates()
    assert len(fine.merge(frame).drop_duplicates("a")) < len(expected) < len(frame)
    np.testing.assert_array_equal(found[["a", "dose"]], expected[["a", "dose"]])


@pytest.mark.parametrize(
    ("kind", "value"),
    [(list[int], [1, 2.5]), (list[float], [1, "2"]), (tuple[str, ...], ["a", None])],
)
def test_every_item_of_a_list_is_checked(kind, value):
    assert list(serial.build(kind, value[:1], "it")) == value[:1]
    with pytest.raises(ValueError, match="it"):
        serial.build(kind, value, "it")


def test_a_report_compares_the_same_rows_once(tmp_path, monkeypatch):
    project, compared, of = pycore.Project(), [], differencing._Pair.of
    project.open_table(clinic())
    for features in ("age", "age,dose", "dose", "age,site", "site"):
        project.train("ill", features=features, impute="median")
    monkeypatch.setattr(differencing._Pair, "of", lambda *two: compared.append(two) or of(*two))
    project.report(tmp_path / "report.html")
    assert len(compared) == 1


def test_heaps_differ_in_few_as_counting_says():
    random, answers = np.random.default_rng(0), set()
    for _ in range(2_000):
        size, kinds = random.integers(1, 40), random.choice([2, 6, 100])
        first = random.integers(kinds, size=size)
        second = np.append(
            first[random.integers(7) :], random.integers(kinds, size=random.integers(7))
        )
        shared = (Counter(first) & Counter(second)).total()
        expected = 0 < max(len(first), len(second)) - shared < 5
        assert differencing._differ_in_few(np.sort(first), np.sort(second)) == expected
        answers.add(expected)
    assert answers == {False, True}


@pytest.mark.parametrize(
    "values", [[], [np.nan], [2, np.nan, -0.0, 0.0, np.inf, 2, np.nan], [3, -1, 3, 2**31 - 1]]
)
def test_values_are_counted_as_numpy_counts_them(values):
    expected = np.unique(values, return_counts=True)
    np.testing.assert_array_equal(distinct.counts_of(np.array(values)), expected)
