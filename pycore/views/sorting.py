"""The order of a table's rows by one column: stable, with dates by time and gaps last."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pycore.plain import Array
from pycore.table.columns import Column
from pycore.table.dates import days_of
from pycore.work import Progress, Work


def sorted_rows(column: Column, date_order: str | None, *, descending: bool) -> Work[Array]:
    if column.kind == "date":
        keys = days_of(column, date_order)
    elif column.levels is None:
        keys = column.values
    else:
        keys = np.append(_ranks(column.levels), np.nan)[column.values]
    # Reversing the order instead would reverse the ties, and put the gaps first.
    keys = -keys if descending else keys
    if column.kind == "date":
        # A word among dates comes after them, and before the gaps.
        keys = np.where(np.isnan(keys) & ~column.gaps, np.inf, keys)
    return (yield from _stable_order(keys))


def _stable_order(keys: Array) -> Work[Array]:
    """A radix sort, 16 bits at a time, which is faster than NumPy's stable sort and can pause."""
    bits = np.where(np.isnan(keys), np.nan, keys + 0.0).view(np.int64)  # one NaN, and one zero
    # As unsigned integers these are in the numbers' order, with NaN last.
    bits ^= (bits >> 63) | np.int64(-(2**63))
    digits = bits.astype("<i8", copy=False).view("<u2").reshape(-1, 4)
    order = np.arange(len(keys), dtype=np.int32)
    for place in range(4):
        digit = np.ascontiguousarray(digits[:, place])
        if digit.min() < digit.max():
            order = order[np.argsort(digit[order], kind="stable")]
        yield Progress("Sorting", (place + 1) / 4)
    return order


def _ranks(levels: Sequence[str]) -> Array:
    """Words go by the alphabet in any case. Numbers and bands keep the order that they have."""
    places = np.arange(len(levels), dtype=float)
    letters = "".join(levels)
    if letters in (letters.lower(), letters.upper()):
        return places
    if any(first > second for first, second in pairwise(levels)):
        return places
    folded = list(map(str.casefold, levels))
    ranks = np.empty_like(places)
    ranks[sorted(range(len(levels)), key=folded.__getitem__)] = places
    return ranks
