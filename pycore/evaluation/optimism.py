"""From the scores of bootstrap samples' models to scores that no longer flatter."""

import math
from collections.abc import Sequence

import numpy as np

from pycore.backends.interface import POISSON_DEVIANCE, SQUARED_ERROR
from pycore.distributions import critical_95
from pycore.evaluation.calibration import calibration_slope
from pycore.evaluation.censored_risks import slope_over_all_follow_up
from pycore.evaluation.scores import Scored
from pycore.outcomes.outcome import Metric
from pycore.outcomes.survival import Survival
from pycore.plain import Array, Json

_MOST_STEPS = 100
SLOPE = "calibration_slope"
SLOPE_METRIC = Metric(
    "Calibration slope",
    "1 is ideal. Below 1, predictions for new rows are too extreme.",
    -np.inf,
)


def slope_of(scored: Scored) -> float | None:
    """Of the outcome's own regression on the model's linear predictor."""
    if isinstance(scored.outcome, Survival):
        return slope_over_all_follow_up(scored.outputs[0], scored.truth)
    if scored.outcome.loss not in (SQUARED_ERROR, POISSON_DEVIANCE):
        return calibration_slope(scored)
    linear = scored.outputs[0] / scored.outcome.spread
    if np.ptp(linear) <= 1e-9 * np.abs(linear).max():
        return None
    linear = linear - linear.mean()
    if scored.outcome.loss == POISSON_DEVIANCE:
        return _poisson_slope(linear, *scored.truth.T)
    truth = scored.truth / scored.outcome.spread
    return float(linear @ (truth - truth.mean()) / (linear @ linear))


def _poisson_slope(linear: Array, counts: Array, exposures: Array) -> float | None:
    """With the best intercept, it is where the expected events' mean of `linear` is that of those
    seen. Newton's steps are cut short, so that none multiplies a rate by more than e⁴."""
    if not counts.any():
        return None
    seen, slope, longest = linear @ counts / counts.sum(), 1.0, 4 / np.ptp(linear)
    for _ in range(_MOST_STEPS):
        logs = slope * linear + np.log(exposures)
        shares = np.exp(logs - np.logaddexp.reduce(logs))
        expected = shares @ linear
        step = (seen - expected) / max(shares @ (linear - expected) ** 2, 1e-200)
        slope += min(max(step, -longest), longest)
        if abs(step) < 1e-8:
            return float(slope)
    return None


def within_bounds(metric: Metric, values: Sequence[float]) -> list[float]:
    return [float(min(max(value, metric.low), metric.high)) for value in values]


def less_optimism(name: str, metric: Metric, whole: Json, pairs: list[tuple[Json, Json]]) -> Json:
    """`pairs` holds each bootstrap model's scores on its own sample, and on all rows."""
    gaps = [own[name] - full[name] for own, full in pairs if None not in (own[name], full[name])]
    apparent = whole[name]
    if not gaps or apparent is None:
        return {name: None}
    optimism = float(np.mean(gaps))
    corrected = apparent - optimism
    interval = None
    if len(gaps) > 1:
        below, above = _margins(apparent, whole.get(f"{name}_ci"), gaps)
        interval = within_bounds(metric, [corrected - below, corrected + above])
    (corrected,) = within_bounds(metric, [corrected])
    return {name: corrected, f"{name}_ci": interval, f"{name}_apparent": apparent}


def _margins(apparent: float, ends: Sequence[float] | None, gaps: Sequence[float]) -> list[float]:
    """This model's own optimism differs from the mean as a sample's does, or by as much as its
    apparent score errs. And the mean is itself uncertain, by up to about its own size: without
    that, intervals for overfitted models cover under 90% of the time."""
    spread = critical_95(len(gaps) - 1) * float(np.std(gaps, ddof=1))
    sides = [abs(end - apparent) for end in ends or (apparent, apparent)]
    return [math.hypot(max(side, spread), np.mean(gaps)) for side in sides]


def out_of_bag(name: str, metric: Metric, whole: Json, held: list[Json]) -> Json:
    """Each of these scores rests on about a third of the rows, so their spread errs wide."""
    values = [scores[name] for scores in held if scores[name] is not None]
    if len(values) < 2:
        return {name: values[0] if values else None}
    mean, margin = np.mean(values), critical_95(len(values) - 1) * np.std(values, ddof=1)
    interval = within_bounds(metric, [mean - margin, mean + margin])
    return {name: float(mean), f"{name}_ci": interval, f"{name}_apparent": whole[name]}
