"""Standard errors and p-values for rows that come in groups."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from pycore.intervals import Intervals
from pycore.learners import grouped
from pycore.model.coefficients import coefficients, inference_of
from pycore.outcomes.classes import auc_with_influence
from tests.simulations import fitted, terms


def wards(random, sizes, classes=0):
    """Neither `arm`, which is a whole group's, nor `x`, which is a row's, has any effect."""
    count, group = len(sizes), np.repeat(np.arange(len(sizes)), sizes)
    arm = random.permutation(np.arange(count) % 2)[group].astype(float)
    x = random.normal(size=len(group)) + random.normal(0, 0.7, count)[group]
    y = random.normal(size=count)[group] + random.normal(0, 1.5 if classes else 1, len(group))
    if classes:
        y = np.digitize(y, np.linspace(-2, 2, classes + 1)[1:-1])
    return {"arm": arm, "x": x, "y": y, "group": group}


def test_errors_and_degrees_of_freedom_are_clubsandwichs():
    """In R, with these columns and f <- lm(y ~ arm + x):
    sqrt(diag(vcovCR(f, g, "CR3")) * 5 / 6); coef_test(f, vcov = "CR2", cluster = g)$df_Satt
    """
    i = np.arange(1, 61)
    g = np.digitize(i, (1, 4, 9, 17, 28, 42))
    x = np.sin(i) + g / 4
    found = terms(
        {"arm": g % 2.0, "x": x, "y": np.cos(3 * i) + np.sin(2 * g) + x / 2, "group": g}
    ).values()
    errors = np.array([0.687604548022, 0.777389825013, 0.246460908205])
    freedoms = [3.14201004962, 2.98578377374, 3.64469586454]
    assert [row["se"] for row in found] == pytest.approx(errors, rel=1e-9)
    statistics = np.abs([row["estimate"] for row in found]) / errors
    assert [row["p"] for row in found] == pytest.approx(2 * stats.t.sf(statistics, freedoms))


@pytest.mark.parametrize("classes", [2, 3])
def test_for_classes_each_group_is_left_out_by_one_newton_step(classes):
    columns = wards(np.random.default_rng(1), np.arange(10, 50, 5), classes)
    design = sm.add_constant(np.column_stack([columns["arm"], columns["x"]]))
    whole = sm.MNLogit(columns["y"], design).fit(disp=0, tol=1e-12).params.ravel("F")
    moves = []
    for left_out in range(8):
        kept = columns["group"] != left_out
        rest = sm.MNLogit(columns["y"][kept], design[kept])
        moves.append(np.linalg.solve(rest.hessian(whole), rest.score(whole)))
    expected = np.sqrt(np.square(moves).sum(axis=0) * 7 / 8)
    assert [row["se"] for row in coefficients(fitted(columns))] == pytest.approx(expected)


@pytest.mark.parametrize("classes", [0, 3])
def test_the_short_cut_for_light_groups_changes_little(classes, monkeypatch):
    random = np.random.default_rng(2)
    columns = wards(random, [300, *random.integers(1, 6, 400)], classes)
    quick = inference_of(fitted(columns))
    monkeypatch.setattr(grouped, "MOST_DECOMPOSED", 1_000)
    full = inference_of(fitted(columns))
    assert (quick.root**2).sum(axis=1) == pytest.approx((full.root**2).sum(axis=1), rel=1e-4)
    assert quick.freedoms == pytest.approx(full.freedoms, rel=0.02)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("count", [5, 10])
def test_few_unequal_groups_give_few_false_effects(count, classes):
    random, sizes = np.random.default_rng(3), np.geomspace(6, 120, count).astype(int)
    fits = [terms(wards(random, sizes, classes)) for _ in range(250)]
    for name in ("arm", "x"):
        assert np.mean([found[name].get("p", 1) < 0.05 for found in fits]) < 0.07
        assert np.mean(["p" in found[name] for found in fits]) > 0.98


@pytest.mark.parametrize("count", [2, 3])
def test_an_effect_that_rests_on_one_group_has_no_p_value(count):
    found = terms(wards(np.random.default_rng(4), [30] * count))
    assert not {"se", "ci", "p"} & found["arm"].keys()
    assert found["x"]["p"] > 0.05


def test_the_aucs_interval_has_delongs_variance_and_no_more():
    scores, is_event = np.sin(np.arange(40_000.0)), np.arange(40_000) % 2 == 0
    auc, influence = auc_with_influence(scores, is_event)
    low, high = Intervals(None).of_auc(auc, influence, 20_000, 20_000)
    half = (np.log(high / (1 - high)) - np.log(low / (1 - low))) / 2 * auc * (1 - auc)
    assert half == pytest.approx(stats.norm.isf(0.025) * np.linalg.norm(influence), rel=1e-9)
