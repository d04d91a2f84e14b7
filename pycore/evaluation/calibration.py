"""Whether predicted risks come true: overall, and along a smooth curve. See docs/calibration.md."""

from typing import NamedTuple

import numpy as np

from pycore.distributions import Z_95
from pycore.evaluation.curves import risks_of
from pycore.evaluation.risks import LEAST_SPREAD, Errors, Risks, weighed, with_ones
from pycore.evaluation.scores import Scored
from pycore.intervals import Interval
from pycore.plain import Array, Json
from pycore.recipe.knots import FEWEST_KNOTS, place_knots
from pycore.table.disclosure import LEAST_ROWS, inner_range

CURVE_POINTS = 60
_MOST_BINS, _LEAST_IN_BIN = 10, 20
_EVENTS_FOR_ANOTHER_KNOT = (100, 500)


class Estimate(NamedTuple):
    value: float | None = None
    interval: Interval = None


class Measures(NamedTuple):
    """A perfect model has slope 1, intercept 0, and as many events as it expects."""

    slope: Estimate = Estimate()
    intercept: Estimate = Estimate()
    observed_over_expected: Estimate = Estimate()

    def to_json(self) -> Json:
        found: Json = {}
        for name, estimate in self._asdict().items():
            found[name], found[f"{name}_ci"] = estimate
        return found


class Curve(NamedTuple):
    """The observed risk at each predicted one, with the ends of its pointwise 95% band."""

    predicted: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]
    knots: list[float]  # as risks. A straight line on the linear scale has none


class Bins(NamedTuple):
    """Of equal size, in the order of risk."""

    predicted: list[float]
    observed: list[float]
    intervals: list[list[float]]


def calibration_slope(scored: Scored) -> float | None:
    """Alone, and quickly. None for an outcome without one risk, or rows that cannot tell."""
    risks = risks_of(scored)
    line = None if risks is None else calibration_line(risks)
    return None if line is None else float(line[1])


def calibration_line(risks: Risks) -> Array | None:
    """The intercept and slope that, fitted together, best correct the risks' linear scale."""
    perfect = np.array([0.0, 1.0])
    return (
        risks.regress(risks.linear[None], perfect) if np.ptp(risks.linear) > LEAST_SPREAD else None
    )


def _interval(risks: Risks, errors: Errors, direction: Array, value: float) -> Interval:
    """Of a weighted sum of coefficients: Wald's, or cluster-robust for related rows."""
    if risks.groups is not None:
        return risks.sure.around(value, weighed(direction, errors.influence))
    margin = Z_95 * float(np.sqrt(direction @ errors.covariance @ direction))
    return [value - margin, value + margin]


def slope_of(risks: Risks) -> Estimate:
    line = calibration_line(risks)
    if line is None:
        return Estimate()
    slope, errors = float(line[1]), risks.errors(risks.linear[None], line)
    return Estimate(slope, _interval(risks, errors, np.array([0.0, 1.0]), slope))


def _shift_to(risks: Risks, share: float) -> float:
    """What must be added on the linear scale for the mean risk to be `share`."""
    reach = float(np.abs(risks.linear).max()) + 30
    low, high = -reach, reach
    while high - low > 1e-11 * reach:
        shift = (low + high) / 2
        too_few = risks.response(risks.linear + shift).mean() < share
        low, high = (shift, high) if too_few else (low, shift)
    return (low + high) / 2


def measures_of(risks: Risks) -> Measures:
    """The intercept's interval does not take the slope to be 1, as Wald's would: that one is too
    narrow for just the overconfident models that need it."""
    if not risks.fewest:
        return Measures()
    observed, influence = risks.observed()
    shift = _shift_to(risks, observed)
    below, shifted, above = (risks.response(risks.linear + shift + by) for by in (-1e-5, 0, 1e-5))
    rise = float((above - below).mean()) / 2e-5
    moves = influence - (shifted - observed) / len(risks)
    intercept = Estimate(shift, risks.sure.around(shift, moves / rise) if rise > 1e-12 else None)
    expected, ratio = float(risks.risks.mean()), Estimate()
    if expected > 1e-100:
        value = observed / expected
        moves = (influence - value * (risks.risks - expected) / len(risks)) / expected
        ratio = Estimate(value, risks.sure.of_positive(value, moves))
    return Measures(slope_of(risks), intercept, ratio)


def _spline_terms(values: Array, knots: Array) -> Array:
    """The values, and a restricted cubic spline's bends (Harrell, 2015, equation 2.25)."""
    if len(knots) < FEWEST_KNOTS:
        return values[None]
    past = np.maximum(values - knots[:, None], 0)
    cubes = past * past * past / (knots[-1] - knots[0]) ** 2
    share = ((knots[-1] - knots[:-2]) / (knots[-1] - knots[-2]))[:, None]
    return np.vstack([values, cubes[:-2] - share * cubes[-2] + (share - 1) * cubes[-1]])


def _smoothest_fit(risks: Risks) -> tuple[Array, Array, Array] | None:
    """Knots, terms and coefficients: as many knots as the events allow, and as can be fitted."""
    most = FEWEST_KNOTS + sum(risks.fewest >= least for least in _EVENTS_FOR_ANOTHER_KNOT)
    for count in (*range(most, FEWEST_KNOTS - 1, -1), 0):
        knots = place_knots(risks.linear, count) if count else np.zeros(0)
        if count and len(knots) < FEWEST_KNOTS:
            continue
        terms = _spline_terms(risks.linear, knots)
        if (coefficients := risks.regress(terms)) is not None:
            return knots, terms, coefficients
    return None


def smooth_curve(risks: Risks) -> Curve | None:
    """Over the risks that five rows reach. None if the rows cannot support one."""
    low, high = inner_range(risks.linear)
    fit = (
        _smoothest_fit(risks) if risks.fewest >= LEAST_ROWS and high - low > LEAST_SPREAD else None
    )
    if fit is None:
        return None
    knots, terms, coefficients = fit
    errors = risks.errors(terms, coefficients)
    # Beyond these, a risk is 0 or 1 to the eye.
    grid = np.linspace(max(low, min(-9, high - 1)), min(high, max(9, low + 1)), CURVE_POINTS)
    design = with_ones(_spline_terms(grid, knots))
    fitted = weighed(coefficients, design)
    band = [
        _interval(risks, errors, point, value) or [-np.inf, np.inf]
        for point, value in zip(design.T, fitted.tolist(), strict=True)
    ]
    parts = grid, fitted, *np.transpose(band), knots
    return Curve(*(risks.response(part).tolist() for part in parts))


def bins_of(risks: Risks) -> Bins:
    count = int(np.clip(len(risks) // _LEAST_IN_BIN, 1, _MOST_BINS))
    edges = np.quantile(risks.risks, np.linspace(0, 1, count + 1))
    place, found = np.searchsorted(edges[1:-1], risks.risks), Bins([], [], [])
    for rows in (place == number for number in np.unique(place)):
        observed, interval = risks.observed_among(rows)
        found.predicted.append(float(risks.risks[rows].mean()))
        found.observed.append(observed)
        found.intervals.append(interval or [0.0, 1.0])
    return found


class Calibration(NamedTuple):
    measures: Measures
    curve: Curve | None
    bins: Bins

    def to_json(self) -> Json:
        curve = self.curve._asdict() if self.curve else None
        return self.bins._asdict() | self.measures.to_json() | {"curve": curve}


def calibration_of(risks: Risks, *, is_learned_from: bool = False) -> Calibration:
    """On the rows that it was fitted to, a regression's slope is 1 however poor it is."""
    measures = Measures() if is_learned_from else measures_of(risks)
    return Calibration(measures, smooth_curve(risks), bins_of(risks))
