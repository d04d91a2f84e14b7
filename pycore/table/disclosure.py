"""The disclosure rule: nothing that is shared describes fewer than five rows. See docs/privacy.md.

views/disclosure.py applies it to a report.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pycore.plain import Array
from pycore.release import QUICKEST_SORT
from pycore.table.distinct import distinct_in

LEAST_ROWS = 5
LEAST_FOR_QUARTILES = 4 * LEAST_ROWS  # so that enough rows lie beyond each
# Fewer groups than this are sites or batches. More may be people, each with several rows.
GROUPS_THAT_MAY_BE_PEOPLE = 10
_FAR = 5  # times the range of the other values


def is_few(count: ArrayLike) -> Array:
    few: Array = (np.asarray(count) > 0) & (np.asarray(count) < LEAST_ROWS)
    return few


@dataclass(frozen=True, eq=False)
class Crowd:
    """Counts a table's rows for the rule. One or two subjects are few, whatever their rows."""

    subjects: Array | None = None

    @classmethod
    def of(cls, groups: Array | None) -> Self:
        if groups is None:
            return cls()
        distinct, subjects = np.unique(groups, return_inverse=True)
        return cls(subjects if len(distinct) >= GROUPS_THAT_MAY_BE_PEOPLE else None)

    def sizes(self, cells: Array, count: int) -> Array:
        """`cells` puts each row in one of `count` cells."""
        sizes = np.bincount(cells, minlength=count)
        if self.subjects is None:
            return sizes
        pairs = distinct_in(self.subjects.astype(np.int64) * count + cells)
        subjects = np.bincount(pairs % count, minlength=count)
        return np.where(subjects <= 2, np.minimum(sizes, subjects), sizes)

    def is_few(self, rows: Array) -> bool:
        """`rows` is true for those in question."""
        if self.subjects is None:
            return bool(is_few(np.count_nonzero(rows)))
        return bool(is_few(self.sizes(rows.astype(np.intp), 2)[1]))


def with_cover(
    hidden: Array, order: Sequence[int] | Array, is_exposed: Callable[[Array], bool]
) -> Array:
    """The parts to hide: these, and others in `order` until a total less the rest is harmless."""
    hidden = hidden.copy()
    for place in order:
        if not hidden.any() or not is_exposed(hidden):
            break
        hidden[place] = True
    return hidden


def withheld_cells(sizes: Array) -> Array:
    """For a cross-table whose totals are shown, and are not few.

    Whole rows by whole columns are withheld, until what subtraction gives for each is not few.
    Any such cell could then be five or more from its true value, and the totals still agree.
    """
    rows, columns = (np.array(is_few(sizes).any(axis=axis)) for axis in (1, 0))
    while rows.any():
        by_row, by_column = sizes[:, columns].sum(axis=1), sizes[rows].sum(axis=0)
        short_rows, short_columns = rows & (by_row < LEAST_ROWS), columns & (by_column < LEAST_ROWS)
        if (short_rows.any() or columns.sum() < 2) and not columns.all():
            columns[np.argmax(np.where(columns, -1, sizes[short_rows].sum(axis=0)))] = True
        elif (short_columns.any() or rows.sum() < 2) and not rows.all():
            rows[np.argmax(np.where(rows, -1, sizes[:, short_columns].sum(axis=1)))] = True
        else:
            break
    return np.outer(rows, columns)


def inner_range(values: Array, outside: int = LEAST_ROWS - 1) -> tuple[float, float]:
    """The least and the greatest, without as many values as `outside` at each end."""
    places = [
        min(outside, (len(values) - 1) // 2),
        max(len(values) - 1 - outside, len(values) // 2),
    ]
    low, high = (float(np.partition(values, place)[place]) for place in places)
    return low, high


def stand_apart(values: Array) -> Array:
    """The few values so far from the rest that a mean and a deviation would give them away."""
    if len(values) < LEAST_ROWS:
        return np.zeros(len(values), bool)
    low, high = inner_range(values, int(np.clip(len(values) // 8, 1, LEAST_ROWS - 1)))
    reach = _FAR * (high - low)
    apart: Array = (values < low - reach) | (values > high + reach)
    return apart


def _rounded(value: float, width: float, direction: Callable[[float], int]) -> float:
    """To a multiple of 1, 2 or 5 times a power of ten, which is at most a tenth of `width`."""
    if not 1e-290 < width < 1e290:
        return value
    power = math.floor(math.log10(width)) - 1
    digit = max(d for d in (1, 2, 5) if d == 1 or d * 10.0 ** (power + 1) <= width)
    return float(f"{direction(round(value / (digit * 10.0**power), 9)) * digit}e{power}")


def range_around(values: Array) -> tuple[float, float]:
    """Round ends that enclose all but any values that stand apart. One that many share is kept."""
    usual = values[~stand_apart(values)]
    if usual.min() == usual.max():
        usual = values  # a box that few have ticked still runs from 0 to 1
    low, high = float(usual.min()), float(usual.max())
    width = high - low
    if is_few(np.count_nonzero(usual == high)):
        high = _rounded(high, width, math.ceil)
    if is_few(np.count_nonzero(usual == low)):
        # An amount that is never near zero must stay so: it shows when a unit is wrong.
        low = _rounded(low, min(width, 5 * low) if low > 0 else width, math.floor)
    return low, high


def range_within(values: Array) -> tuple[float, float]:
    """Round ends that enough rows reach."""
    low, high = inner_range(values)
    return _rounded(low, high - low, math.ceil), _rounded(high, high - low, math.floor)


def runs_of_rows(keys: Array, most: int) -> Array:
    """A number for each row, shared by at least five neighbours in the order of `keys`."""
    ordered, size = np.sort(keys, kind=QUICKEST_SORT), max(LEAST_ROWS, len(keys) // most)
    ends, start = [], 0
    while start + size <= len(keys):
        start = int(np.searchsorted(ordered, ordered[start + size - 1], side="right"))
        ends.append(ordered[start - 1])
    return np.searchsorted(ends[:-1], keys)
