"""Rows that a spreadsheet computed from the rows above them, and that are no cases."""

import re
from collections.abc import Sequence

import numpy as np

from pycore.core import Array
from pycore.table.columns import Column

_LABEL = re.compile(
    r"(?:^|\W)(?:(?:sub-?)?totals?|sum|summe|zwischensumme|ergebnis|average|mean|mittelwert)\W*$"
    r"|^(?:sub-?)?total\b",
    re.IGNORECASE,
)
_MOST_LABELS = 5_000


def summary_rows(columns: Sequence[Column]) -> list[int]:
    """Subtotals, which must both be labelled so and add up, and a last row left by AutoSum."""
    numbers, last = [c.values for c in columns if c.levels is None], len(columns[0].values) - 1
    found: list[int] = []
    start = 0
    with np.errstate(over="ignore", invalid="ignore"):
        for row in _labelled(columns).tolist():
            if any(_sums_up(values[start:row], values[row]) for values in numbers):
                found.append(row)
            start = row + 1
        if len(columns) > 1 and last not in found and _is_bare_summary(columns, found):
            found.append(last)
    return found


def _labelled(columns: Sequence[Column]) -> Array:
    rows = [np.empty(0, np.intp)]
    for column in columns:
        levels = column.levels if column.levels and len(column.levels) <= _MOST_LABELS else ()
        if codes := [code for code, level in enumerate(levels) if _LABEL.search(level)]:
            rows.append(np.flatnonzero(np.isin(column.values, codes)))
    return np.unique(np.concatenate(rows))


def _sums_up(above: Array, value: float) -> bool:
    above = above[~np.isnan(above)]
    if len(above) < 2 or above.min() == above.max():
        return False
    is_mean = bool(value % 1) and abs(above.mean() - value) < 0.005 * above.std()  # as rounded
    return bool(is_mean or abs(above.sum() - value) < 1e-9 * abs(value))


def _is_bare_summary(columns: Sequence[Column], subtotals: list[int]) -> bool:
    filled = [column for column in columns if not column.take(slice(-1, None)).missing]
    for column in filled:
        above, value = np.delete(column.values[:-1], subtotals), column.values[-1]
        if column.levels is not None or np.count_nonzero(np.nan_to_num(above)) < 5:
            return False
        # One number near its column's mean is too easily chance.
        is_exact = np.isclose([np.nansum(above), np.nanmean(above)], value, 1e-9, 0).any()
        if not (_sums_up(above, value) and (is_exact or len(filled) > 1)):
            return False
    return bool(filled)
