"""Where a spline's knots go: at Harrell's quantiles, with the same exceptions as R's rms::rcs."""

import numpy as np

from pycore.plain import Array
from pycore.release import QUICKEST_SORT
from pycore.table.distinct import counts_of

FEWEST_KNOTS = 3
_HEAP = 0.05  # of the rows
_FEW_VALUES = 100


def place_knots(values: Array, count: int) -> Array:
    """In order. Ties can leave fewer than `count`, or too few for a spline."""
    values = np.sort(values, kind=QUICKEST_SORT)
    distinct, sizes = counts_of(values)
    if len(values) < 6:
        return np.zeros(0)
    if len(distinct) - 2 <= count:
        return distinct[1:-1]
    outer = 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    # A heap at an end, such as those who never smoked, would take several quantiles. Its knot goes
    # at the next value instead, and the others are placed among the values beyond that.
    is_heap = sizes / len(values) >= _HEAP
    first = [distinct[1]] if is_heap[0] and not is_heap[1:-1].any() else []
    last = [distinct[-2]] if is_heap[-1] and not is_heap[1:-1].any() else []
    if first:
        values = values[values > first[0]]
    if last:
        values = values[values < last[0]]
    left = count - len(first) - len(last)
    if left == 1:
        return _distinct([*first, np.median(values), *last])
    knots = np.quantile(values, np.linspace(0.5 if left == 2 else outer, 1 - outer, left))
    if len(_distinct(knots)) < min(left, FEWEST_KNOTS):
        knots = np.quantile(values, np.linspace(outer, 1 - outer, 2 * left))
        if first and len(_distinct(knots)) < FEWEST_KNOTS:
            middle = (first[0] + last[0]) / 2 if last else np.median(values)
            knots = np.sort([*first, middle, *(last or [np.quantile(values, 1 - outer)])])
        if len(_distinct(knots)) < FEWEST_KNOTS:
            return np.zeros(0)
    if 5 <= len(values) < _FEW_VALUES:
        if not first:
            knots[0] = values[4]
        if not last:
            knots = np.concatenate([knots[: left - 1], values[-5:-4], knots[left:]])
    return _distinct([*first, *knots, *last])


def _distinct(knots: Array | list[float]) -> Array:
    """Two that differ only by rounding are one."""
    ordered = np.sort(knots)
    apart: Array = ordered[np.diff(ordered, prepend=-np.inf) > 1e-9 * np.ptp(ordered)]
    return apart
