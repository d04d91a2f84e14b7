"""The difference between two models' scores on the same rows, from each row's influence on both."""

import math

import numpy as np

from pycore.distributions import Z_95, critical_95, two_sided_p
from pycore.intervals import Estimate, Intervals
from pycore.plain import Array, Json


def difference(first: Estimate, second: Estimate, groups: Array | None) -> Json:
    """The second less the first. A row that is hard for both cancels out."""
    gap, influence = second.value - first.value, second.influence - first.influence
    size = float(np.abs(influence).max())
    # What is left between two routes to one model is rounding.
    if size <= 1e-9 * np.abs(first.influence).max():
        influence, size = np.zeros(len(influence)), 1.0
        gap = 0.0 if math.isclose(first.value, second.value, rel_tol=1e-9) else gap
    found = Intervals(groups).error_of(influence / size)  # whose squares stay in range
    if found is None:
        return {"difference": gap, "ci": None, "p": None}
    error, freedom = found[0] * size, found[1]
    rows = len(influence)
    if first.among is not None and second.among is not None:
        if np.array_equal(first.among, second.among):
            return _of_shares(
                gap, influence[first.among], None if groups is None else (error, freedom)
            )
        error = max(error, _error_of_unshared(first, second))
    if groups is None and first.fewest is None:
        freedom = rows - 1  # the paired t test
    elif groups is None:
        error *= math.sqrt(1 - 1 / rows)  # the influences already have each class's n - 1
        freedom = freedom if first.has_few_events else None
    if not error:
        return {"difference": gap, "ci": None if gap else [0.0, 0.0], "p": None if gap else 1.0}
    margin = critical_95(freedom) * error
    p = two_sided_p(gap / error, freedom)
    return {"difference": gap, "ci": [gap - margin, gap + margin], "p": p}


def _error_of_unshared(first: Estimate, second: Estimate) -> float:
    """A few rows that only one share counts may all be alike by chance, and hide their spread."""
    assert first.among is not None
    assert second.among is not None
    weights = second.among / second.among.sum() - first.among / first.among.sum()
    share = (first.value + second.value) / 2
    return math.sqrt(float(weights @ weights) * share * (1 - share))


def _of_shares(gap: float, influence: Array, grouped: tuple[float, int | None] | None) -> Json:
    """McNemar's test and the interval that inverts it (Tango, 1998), which stays wide when the
    models disagree on few rows. Rows in groups count as fewer, by what that does to the error."""
    rows = float(len(influence))
    changes = np.rint(influence * rows + gap)
    gained, lost = float(np.mean(changes > 0)), float(np.mean(changes < 0))
    critical, freedom, unrelated = Z_95, None, float(influence @ influence)
    if grouped and grouped[0]:
        error, freedom = grouped
        rows *= min(1.0, unrelated / error**2)
        critical = critical_95(freedom)

    def statistic(true: float) -> float:
        linear = (2 - gained + lost) * true - gained - lost
        # The likeliest share of lost rows, were this the true difference.
        fitted = (math.sqrt(max(0.0, linear**2 + 8 * lost * true * (1 - true))) - linear) / 4
        variance = max(2 * fitted + true * (1 - true), 1e-300) / rows
        return abs(gap - true) / math.sqrt(variance)

    def end_towards(outside: float) -> float:
        inside = gap
        for _ in range(50):
            middle = (inside + outside) / 2
            if statistic(middle) < critical:
                inside = middle
            else:
                outside = middle
        return inside

    ends = [end_towards(-1.0), end_towards(1.0)]
    return {"difference": gap, "ci": ends, "p": two_sided_p(statistic(0.0), freedom)}
