"""Work is saved only where that changes no answer."""

import numpy as np
import pytest

from pycore.distributions import quantile
from pycore.recipe import imputation
from pycore.recipe.draws import is_plainly_normal
from pycore.recipe.sweeps import plan_for
from tests.simulations import fitted


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 21, 1_000])
def test_a_quantile_is_numpys(rows):
    values = np.random.default_rng(rows).normal(size=rows).round(2)
    assert quantile(values, 0.5) == np.median(values)
    for share in (0, 0.25, 0.75, 1):
        assert quantile(values, share) == pytest.approx(np.quantile(values, share))


def test_only_many_normal_errors_go_without_bands():
    random = np.random.default_rng(0)
    line, error = random.normal(size=(2, 3_000))
    assert is_plainly_normal(line + error, line)
    assert not is_plainly_normal((line + error)[:300], line[:300])
    departures = {
        "skew": error + 0.04 * error**2,
        "tails": random.uniform(size=3_000),
        "funnel": error * np.exp(0.08 * line),
        "bend": error + 0.1 * line**2,
    }
    assert [name for name, e in departures.items() if is_plainly_normal(line + e, line)] == []


@pytest.mark.parametrize(
    ("link", "share", "imputations", "apart"),
    [("none", 0.1, 10, 1), ("none", 0.5, 20, 2), ("direct", 0.1, 20, 2), ("outcome", 0.1, 20, 2)],
)
def test_more_gaps_or_linked_features_get_more_sweeps(link, share, imputations, apart, monkeypatch):
    plans = []

    def noted(task, **wishes):
        plans.append(plan_for(task, **wishes))
        return plans[-1]

    monkeypatch.setattr(imputation, "plan_for", noted)
    random = np.random.default_rng(1)
    a, b, y = random.normal(size=(3, 8_000))
    b += 2 * a * (link == "direct")
    y += 3 * (a + b) * (link == "outcome")
    a[random.random(8_000) < share] = b[random.random(8_000) < share] = np.nan
    fitted({"a": a, "b": b, "y": y})
    assert (plans[0].imputations, plans[0].apart) == (imputations, apart)
