"""Corrected scores against R's rms, and their intervals against the truth.

`python -m tests.unit.test_optimism` prints the coverage that docs/every-row.md gives.
"""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.evaluation.optimism import SLOPE, slope_of
from pycore.evaluation.scores import Scored
from pycore.work import finish
from tests.helpers import ALL_ROWS, fit

X = [f"x{place}" for place in range(8)]
OUTCOMES = {
    "ill": {},
    "cost": {},
    "time": {"model": "cox", "event": "died", "horizon": 0.5},
    "visits": {"model": "poisson"},
}


def study(rows, seed):
    """Three of the eight features matter."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, len(X))).round(3)
    signal = 0.7 * x[:, :3].sum(axis=1)
    times, ends = random.exponential(np.exp(-0.7 * signal)), random.exponential(1.5, rows)
    return pd.DataFrame(x, columns=X).assign(
        ill=(signal + random.logistic(size=rows) > 0.5).astype(int),
        cost=(signal + random.normal(0, 1.5, rows)).round(3),
        time=np.minimum(times, ends).round(4) + 0.001,
        died=(times < ends).astype(int),
        visits=random.poisson(np.exp(0.5 + 0.3 * signal)),
    )


def corrected(frame, target, samples):
    return fit(frame, target, features=X, bootstrap=samples, **ALL_ROWS, **OUTCOMES[target])


# rms 6.5.0 on study(150, 0): set.seed(1); validate(f, B = 4000), for f from lrm(ill ~ .),
# cph(Surv(time, died) ~ .) and ols(cost ~ .). A C is (1 + Dxy) / 2. Each is the apparent score, the
# corrected one, and three Monte Carlo errors of our 200 samples.
RMS = {
    "ill": {
        "auc": (0.77835, 0.7303, 0.008),
        "brier": (0.1843, 0.2098, 0.004),
        SLOPE: (1, 0.7689, 0.034),
    },
    "time": {"c_index": (0.6755, 0.6444, 0.007), SLOPE: (1, 0.7860, 0.03)},
    "cost": {"r2": (0.3135, 0.2305, 0.014), SLOPE: (1, 0.9015, 0.02)},
}


@pytest.mark.parametrize("target", RMS)
def test_corrected_scores_are_those_of_rms(target):
    found = corrected(study(150, 0), target, 200).scores["optimism_corrected"]
    for name, (apparent, expected, error) in RMS[target].items():
        assert found[f"{name}_apparent"] == pytest.approx(apparent, abs=1e-4)
        assert found[name] == pytest.approx(expected, abs=error)


def coverage(target, studies, rows, samples):
    """How often each interval holds the score of that study's own model on the population."""
    population, covered = pycore.read_table(study(10_000, 10**6)), []
    for seed in range(studies):
        run = corrected(study(rows, seed), target, samples)
        scored = finish(Scored.of(run.model, population, np.arange(population.rows)))
        true = scored.metrics(intervals=False) | {SLOPE: slope_of(scored)}
        found = run.scores["optimism_corrected"]
        ends = {name: found[f"{name}_ci"] for name in (*run.outcome.headlines, SLOPE)}
        covered.append({name: low <= true[name] <= high for name, (low, high) in ends.items()})
    return pd.DataFrame(covered).mean()


def test_the_intervals_of_an_overfitted_model_cover():
    assert coverage("cost", 60, 40, 20).min() >= 0.9


if __name__ == "__main__":
    for outcome in OUTCOMES:
        print(outcome, coverage(outcome, 200, 100, 50).round(3).to_dict(), flush=True)
