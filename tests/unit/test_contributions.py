"""Each feature's share of a prediction, for a model that has no coefficients."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.model.contributions import MOST_EXACT, shapley_values
from tests.helpers import FEATURES, clinic


def test_they_are_shapley_values_by_their_definition():
    frame = clinic(gaps=False)
    frame.loc[:40, "site"] = "east"  # the typical level
    frame["cost"] += 500 * (frame.age > 58) * (frame.dose > 80) * (frame.site == "north")
    model = pycore.train(
        frame, "cost", features=FEATURES, model="boosted", validation_size=0, test_size=0
    )
    case = {"age": 71, "site": "north", "dose": 150}
    usual = {"age": frame.age.median(), "site": "unheard of", "dose": frame.dose.median()}
    expected = dict.fromkeys(FEATURES, 0.0)
    for order in permutations(FEATURES):
        steps = [usual | {name: case[name] for name in order[:count]} for count in range(4)]
        for name, rise in zip(order, np.diff(model.predict(steps).prediction), strict=True):
            expected[name] += rise / 6
    found = model.contributions(case).contribution
    assert found[list(FEATURES)].to_dict() == pytest.approx(expected)


def test_with_many_features_pairs_are_still_shared_exactly():
    count = MOST_EXACT + 5
    alone, pairs = np.arange(count), np.triu(np.random.default_rng(0).normal(size=(count,) * 2), 1)
    found = shapley_values(count, lambda s: alone @ s + np.einsum("ij,ik,jk->k", pairs, s, s))
    np.testing.assert_allclose(found, alone + (pairs + pairs.T).sum(axis=0) / 2, atol=1e-12)


@pytest.mark.parametrize("target", ["ill", "stage", "cost"])
@pytest.mark.parametrize(
    "settings",
    [{"model": "tree"}, {"trees": 40}, {"hidden": 5}, {"members": "splines,tree", "bags": 2}],
)
def test_they_add_up_to_the_prediction(target, settings):
    others = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 10))).add_prefix("x")
    frame = clinic().join(others)
    features = [*FEATURES, *others]
    model = pycore.train(frame, target, features=features, backend="numpy", **settings)
    for case in (frame[features].iloc[0].to_dict(), dict.fromkeys(features)):
        predicted = model.predict(case).iloc[0]
        expected = predicted.prediction
        if model.classes:
            reference, *rest = predicted.filter(regex="^p_")
            expected = np.log(max(rest) / reference)
        assert model.contributions(case).contribution.sum() == pytest.approx(expected)


@pytest.mark.parametrize("settings", [{"oblique": True}, {"members": "ridge,boosted-trees"}])
def test_partial_dependence_is_the_mean_prediction_with_one_feature_set(settings):
    frame = clinic(200)
    settings = {"model": "average" if "members" in settings else "boosted"} | settings
    model = pycore.train(frame, "cost", features=FEATURES, impute="mean", **settings)
    new = clinic(100, seed=1)
    for name, curve in model.details(new)["partial_dependence"].items():
        expected = [
            model.predict(new.assign(**{name: v})).prediction.mean() for v in curve["values"][:3]
        ]
        np.testing.assert_allclose(np.ravel(curve["means"])[:3], expected)
