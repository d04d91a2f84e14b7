"""Trees on either side of the sizes at which nodes and axes stop fitting in a byte, and limits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import pycore
from pycore.errors import LimitError
from pycore.evaluation.trainer import Trainer
from pycore.learners import AllSettings
from pycore.learners.trees import single
from pycore.learners.trees.bins import FEW_LEVELS
from pycore.learners.trees.growing import LEAF, grow, leaves_of
from pycore.recipe.selection import select
from pycore.work import Progress, finish
from tests.helpers import FEATURES, followed

DONE = Progress("Growing", 0.0)


@pytest.mark.parametrize(
    ("rows", "axes", "depth"),
    [(1_400, 3, 7), (20_000, 3, 7), (20_000, 3, 8), (20_000, 4, 10), (2_000, 300, 4)],
)
def test_a_large_tree_is_scikit_learns(rows, axes, depth):
    random = np.random.default_rng(depth)
    bins = random.integers(0, 200, (axes, rows), np.uint8)
    y = bins[-3:].T @ [1.0, 1.1, 1.2] + random.normal(0, 5, rows)
    tree, leaves = finish(grow(bins, (y - y.mean())[None], depth, done=DONE))
    theirs = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=5, random_state=0)
    theirs.fit(bins.T, y)
    assert np.count_nonzero(tree.axes == LEAF) == theirs.get_n_leaves()
    means = pd.Series(y).groupby(leaves).transform("mean")
    np.testing.assert_allclose(means, theirs.predict(bins.T), rtol=1e-12)
    np.testing.assert_array_equal(finish(leaves_of(bins, tree, depth, DONE)), leaves)


def test_a_tree_with_too_many_cells_is_refused_before_it_grows(monkeypatch):
    monkeypatch.delattr(single, "grow")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(4_000, 70))).add_prefix("x")
    frame["y"] = [f"class {row % 40}" for row in range(len(frame))]
    with pytest.raises(LimitError, match=r"histograms would have .* the limit is 300,000,000"):
        pycore.train(frame, "y", model="tree", depth=10)


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "ill"},
        {"target": "stage", "patience": 0, "trees": 30},
        {"target": "cost", "oblique": True},
        {"target": "cost", "validation_size": 0},
        {"target": "months", "event": "died"},
    ],
    ids=str,
)
@pytest.mark.parametrize("wards", [5, 12])
def test_the_outputs_that_come_with_boosting_are_the_models_own(settings, wards):
    frame = followed(600).assign(
        ward=[f"w{n % wards}" for n in range(600)], visits=np.arange(600) % 7
    )
    settings = AllSettings(model="boosted", features=(*FEATURES, "ward", "visits"), **settings)
    validation = select(pycore.read_table(frame), settings).split.validation
    frame["visits"] = frame.visits.mask(frame.index.isin(validation[:9]))  # gaps in no training row
    fit = Trainer(pycore.read_table(frame), settings).fit
    model, fitted = finish(fit.run())
    if wards > FEW_LEVELS:
        assert fitted.outputs is None
        return
    expected = finish(model.outputs(fit.selection.table, np.concatenate(fit.split[:2])))
    np.testing.assert_array_equal(model.outcome.rescale(fitted.outputs), expected)
