"""Kaplan-Meier estimates with their 95% bands, and the log-rank test.

`groups` numbers the related rows, such as one patient's two eyes, which then count as one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pycore.backends.numpy.product import multiply
from pycore.distributions import Z_95
from pycore.evaluation.score_tests import ScoreTest, score_test
from pycore.outcomes.censoring import Curve, kaplan_meier
from pycore.plain import Array
from pycore.table.distinct import distinct_in


@dataclass(frozen=True, eq=False)
class Estimate:
    """`lines` has the survival and its band's two ends, at each of the curve's times."""

    curve: Curve
    lines: Array

    @classmethod
    def of(cls, truth: Array, groups: Array | None = None) -> Self:
        curve = kaplan_meier(truth)
        survival = curve.survival
        with np.errstate(all="ignore"):
            # On the scale of log(-log S), where a band cannot pass 0 or 1.
            stretch = np.exp(Z_95 * np.sqrt(_log_variance(curve, truth, groups)) / np.log(survival))
            band = np.array([survival ** (1 / stretch), survival**stretch])
        band[:, survival == 1] = 1.0
        band[:, survival == 0] = np.nan
        return cls(curve, np.vstack([survival, band]))

    @property
    def rows(self) -> int:
        return int(self.curve.at_risk[0])

    @property
    def events(self) -> int:
        return int(self.curve.events.sum())

    @property
    def end(self) -> float:
        return float(self.curve.times[-1])

    def at(self, times: ArrayLike) -> Array:
        """The three lines at these times. Past the end of follow-up only a 0 is known."""
        places = np.searchsorted(self.curve.times, times, side="right") - 1
        lines = np.where(places < 0, 1.0, self.lines[:, places])
        return np.where((np.asarray(times) > self.end) & (lines != 0), np.nan, lines)

    def at_risk(self, times: ArrayLike) -> Array:
        counts: Array = np.append(self.curve.at_risk, 0)[np.searchsorted(self.curve.times, times)]
        return counts.astype(np.int64)

    def times_to(self, survival: float) -> list[float | None]:
        """When each line falls to this: the median and its interval, for a half."""
        return [_time_to(self.curve.times, line, survival) for line in self.lines]


def _time_to(times: Array, line: Array, survival: float) -> float | None:
    """Where the line rests on that very value, the middle of that stretch, as in R."""
    reached, passed = line <= survival + 1e-9, line < survival - 1e-9
    if not reached.any():
        return None
    return float(times[reached.argmax()] + times[passed.argmax() if passed.any() else -1]) / 2


def _log_variance(curve: Curve, truth: Array, groups: Array | None) -> Array:
    """Greenwood's, or with groups the sum of each one's squared influence."""
    left = curve.at_risk - curve.events
    greenwood: Array = np.cumsum(curve.events / curve.at_risk / left)
    if groups is None:
        return greenwood
    # A row's influence is `greenwood` while it is at risk, and stays as it was once it has left.
    places = np.searchsorted(curve.times, truth[:, 0])
    order = np.lexsort((places, groups))
    places, groups = places[order], groups[order]
    final = np.nan_to_num(greenwood[places] - truth[order, 1] / left[places], posinf=0.0)
    first, after = np.searchsorted(groups, groups), np.searchsorted(groups, groups, side="right")
    sums = np.cumsum(final) - final
    gone, waiting = sums - sums[first], after - np.arange(len(groups))

    def total(before: Array, later: Array) -> Array:
        """Over the groups, of something that changes from `before` to `later` as a row leaves."""
        changes = np.bincount(places, later - before, len(left))
        found: Array = before[distinct_in(first)].sum() + np.cumsum(changes)
        return found

    squares = total(gone**2, (gone + final) ** 2)
    products = total(gone * waiting, (gone + final) * (waiting - 1))
    counts = total(waiting**2.0, (waiting - 1) ** 2.0)
    variance: Array = np.maximum(squares + 2 * greenwood * products + greenwood**2 * counts, 0)
    return variance


def follow_up(truth: Array) -> Estimate:
    """The reverse Kaplan-Meier: how long people would have been followed, had no event ended it."""
    return Estimate.of(np.column_stack([truth[:, 0], 1 - truth[:, 1]]))


def log_rank(truth: Array, parts: Array, groups: Array | None = None) -> ScoreTest:
    """Whether the parts, which are numbered from 0, share one curve."""
    times = distinct_in(truth[:, 0].compress(truth[:, 1] > 0))
    order = np.argsort(truth[:, 0])  # searching for values in order is many times quicker
    reached = np.empty(len(truth), np.intp)
    reached[order] = np.searchsorted(times, truth[order, 0], side="right")
    count, size = int(parts.max()) + 1, len(times) + 1
    leaving = np.bincount(parts * size + reached, minlength=count * size).reshape(count, size)
    at_risk = np.cumsum(leaving[:, :0:-1], axis=1)[:, ::-1]
    everyone, events = at_risk.sum(axis=0), np.bincount(reached, truth[:, 1], size)[1:]
    shares = at_risk / everyone
    excess = np.bincount(parts, truth[:, 1], count) - shares @ events
    if groups is None:
        weighted = shares * (events * (everyone - events) / np.maximum(everyone - 1, 1))
        variance = np.diag(weighted.sum(axis=1)) - multiply(weighted, shares.T)
        return score_test(excess, variance)
    hazard, sums = np.append(0, events / everyone), []
    groups = np.unique(groups, return_inverse=True)[1]
    for part, share in enumerate(np.pad(shares, ((0, 0), (1, 0)))):
        is_own = parts == part
        expected = is_own * np.cumsum(hazard)[reached] - np.cumsum(hazard * share)[reached]
        sums.append(np.bincount(groups, truth[:, 1] * (is_own - share[reached]) - expected))
    return score_test(excess, multiply(np.array(sums), np.array(sums).T))
