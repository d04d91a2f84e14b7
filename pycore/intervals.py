"""95% intervals from each row's influence on a metric.

An influence is the row's first-order share of the estimate's error, so their sum of squares is its
variance. Summing them within groups first makes every interval allow for related rows.
"""

import math
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from pycore.distributions import Z_95, critical_95
from pycore.plain import Array

Interval: TypeAlias = list[float] | None
_FEW_EVENTS = 10


class Estimate(NamedTuple):
    """A score, and each row's influence on it. A share is of the rows that it is `among`. A score
    of ranks knows its `fewest` events, and its influences' squares are its unbiased variance."""

    value: float
    influence: Array
    among: Array | None = None
    fewest: int | None = None

    @classmethod
    def of_mean(cls, values: Array) -> Self:
        mean = float(values.mean())
        return cls(mean, (values - mean) / len(values))

    @classmethod
    def of_share(cls, hits: Array, among: Array) -> Self:
        count = int(np.count_nonzero(among))
        share = int(np.count_nonzero(hits & among)) / count
        return cls(share, (hits - share) * among / count, among)

    @property
    def has_few_events(self) -> bool:
        return self.fewest is not None and self.fewest < _FEW_EVENTS


class Intervals:
    def __init__(self, groups: Array | None) -> None:
        self._groups = None if groups is None else np.unique(groups, return_inverse=True)[1]

    def _totals(self, influence: Array) -> Array:
        return influence if self._groups is None else np.bincount(self._groups, influence)

    def error_of(self, influence: Array) -> tuple[float, int | None] | None:
        """A standard error, and its degrees of freedom unless they are very many."""
        totals = self._totals(influence)
        units = len(totals)
        if units < 2:
            return None
        squares = totals * totals
        variance = float(squares.sum())
        if not variance > 0:
            return 0.0, None
        # A variance that rests on a few large terms has few degrees of freedom (Satterthwaite).
        unevenness = float(((squares / variance) ** 2).sum()) - 1 / units
        freedom = min(units - 1, max(2, round(2 / max(unevenness, 1e-9))))
        return math.sqrt(variance * units / (units - 1)), freedom if freedom < 2_000 else None

    def _margin(self, influence: Array) -> float | None:
        found = self.error_of(influence)
        return None if found is None else critical_95(found[1]) * found[0]

    def around(self, estimate: float, influence: Array) -> Interval:
        """For an estimate that may take any value."""
        margin = self._margin(influence)
        return None if margin is None else [estimate - margin, estimate + margin]

    def of_share(self, hits: Array, among: Array) -> Interval:
        """Wilson's interval, on the effective number of rows where they come in groups."""
        count = float(np.count_nonzero(among))
        if not count:
            return None
        share = float(np.count_nonzero(hits & among)) / count
        if self._groups is not None:
            margin = self._margin(Estimate.of_share(hits, among).influence)
            groups = float(np.count_nonzero(self._totals(among)))
            count = min(count, share * (1 - share) * (Z_95 / margin) ** 2) if margin else groups
        spread = Z_95**2 / count
        middle = (share + spread / 2) / (1 + spread)
        half = math.sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
        return [max(0.0, middle - half), min(1.0, middle + half)]

    def of_positive(self, estimate: float, influence: Array) -> Interval:
        """On the log scale, which suits a mean of skewed, positive losses."""
        margin = self._margin(influence / estimate) if estimate > 0 else 0.0
        if margin is None:
            return None
        return [estimate * math.exp(-margin), estimate * math.exp(min(margin, 20))]

    def of_mean(self, losses: Array) -> Interval:
        mean = Estimate.of_mean(losses)
        return self.of_positive(mean.value, mean.influence)

    def of_class_loss(self, losses: Array, least: float) -> Interval:
        """A handful of mistakes cannot show what the unseen ones would add, so then the interval
        allows for as many as there may be, each losing `least`, as a mistake must."""
        interval, mistakes = self.of_mean(losses), losses >= least
        if interval is None or np.count_nonzero(mistakes) >= _FEW_EVENTS:
            return interval
        share = self.of_share(mistakes, np.ones(len(losses), bool))
        assert share
        unseen = share[1] - float(mistakes.mean())
        return [interval[0], max(interval[1], float(losses.mean()) + unseen * least)]

    def of_auc(self, auc: float, influence: Array, events: int, others: int) -> Interval:
        """DeLong's variance on the logit scale. A handful of events cannot show their own spread,
        so then the interval is at least as wide as a score interval, which does not ask them."""
        margin, low, high = self._margin(influence), auc, auc
        if margin is None:
            return None
        if self._groups is None:  # the influences already have each class's n - 1
            margin *= math.sqrt(1 - 1 / len(influence))
        if margin and 0 < auc < 1:
            logit, half = math.log(auc / (1 - auc)), min(margin / (auc * (1 - auc)), 30)
            low, high = 1 / (1 + math.exp(half - logit)), 1 / (1 + math.exp(-half - logit))
        if low == high or events < _FEW_EVENTS:
            low = min(low, 1 - _auc_upper_bound(1 - auc, events, others))
            high = max(high, _auc_upper_bound(auc, events, others))
        return [low, high]


def _auc_upper_bound(auc: float, events: int, others: int) -> float:
    """The largest true AUC that would be within chance of this one (Newcombe, 2006)."""
    low, high = auc, 1.0
    for _ in range(40):
        true = (low + high) / 2
        overlap = ((events + others) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        variance = true * (1 - true) * (1 + overlap) / (events * others)
        low, high = (true, high) if (true - auc) ** 2 < Z_95**2 * variance else (low, true)
    return high
