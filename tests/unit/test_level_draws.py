"""The posterior from which levels are drawn, against its definition written out in full."""

import numpy as np
import pytest
from scipy.linalg import solve_triangular
from scipy.special import softmax

from pycore.randomness import Random
from pycore.recipe.draws import inverse_root
from pycore.recipe.level_draws import LevelDraws, Rows, levels_of_category, levels_of_number
from pycore.work import finish


@pytest.mark.parametrize("size", [1, 48, 49, 211])
@pytest.mark.parametrize("repeats", [False, True])
def test_a_root_found_by_halves_is_choleskys(size, repeats):
    design = np.random.default_rng(size).normal(size=(500, size))
    if repeats:  # as far as the ridge's floor allows, within each half and across them
        design[:, 1::3] = design[:, :1]
    curvature = design.T @ design + 1e-9 * 500 * np.eye(size)
    expected = solve_triangular(np.linalg.cholesky(curvature), np.eye(size), lower=True).T
    margin = (1e-5 if repeats else 1e-12) * np.abs(expected).max()
    assert np.abs(inverse_root(curvature) - expected).max() < margin


def _levels(kind, design, random):
    error = 0.1 if kind == "close number" else 0.8  # its log odds would overflow
    values = 0.6 * design[:, 1] + error * random.normal(size=len(design))
    if kind == "category":
        return levels_of_category(np.round(2 * values))
    return levels_of_number(values, np.zeros(0), error**2)


def _statistics(levels, design):
    """What each weight multiplies, for each row and level."""
    slopes = np.einsum("sl,rc->rlsc", levels.scores, design)
    slopes = slopes.reshape(len(design), len(levels.values), -1)
    return np.concatenate([slopes, np.tile(levels.shapes.T, (len(design), 1, 1))], axis=2)


@pytest.mark.parametrize("kind", ["category", "number", "close number"])
@pytest.mark.parametrize("has_offsets", [False, True])
def test_the_gradient_curvature_and_draws_are_a_softmaxs(kind, has_offsets):
    random, rows = np.random.default_rng(0), np.arange(400)
    design = np.column_stack([np.ones(400), random.normal(size=(400, 3))])
    levels = _levels(kind, design, random)
    offsets = random.normal(size=(len(levels.values), 400)) - 900
    known = Rows(design, offsets if has_offsets else None)
    draws = LevelDraws(levels, 4, None, Random(0, "test"))
    drawn, places = finish(draws.posterior(known, 400, 0))
    weights, prior, statistics = draws._weights, draws._prior, _statistics(levels, design)

    def chances_at(weights):
        return softmax(statistics @ weights + levels.base + has_offsets * offsets.T, axis=1)

    chances = chances_at(weights)
    centred = statistics - np.einsum("rl,rlw->rw", chances, statistics)[:, None]
    loss, gradient = finish(draws._measure(weights, known, 0))
    assert loss == pytest.approx(prior @ weights**2 / 2 - np.log(chances[rows, levels.codes]).sum())
    assert gradient == pytest.approx(prior * weights - centred[rows, levels.codes].sum(0), abs=1e-7)

    flat = (centred * chances[..., None] ** 0.5).reshape(-1, len(weights))
    curvature = flat.T @ flat
    curvature += np.diag(prior + 1e-9 * curvature.diagonal())
    root = finish(draws._curvature_root(known, 0))
    assert root.T @ curvature @ root == pytest.approx(np.eye(len(root)), abs=1e-6)

    for tried in (drawn, 50 * drawn):
        chosen = (places[:, None] > chances_at(tried).cumsum(axis=1)[:, :-1]).sum(axis=1)
        assert np.array_equal(draws.draw(tried, known, places), levels.values[chosen])
