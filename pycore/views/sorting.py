"""The order of a table's rows by one column: stable, with dates by time and gaps last."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pycore.plain import Array
from pycore.table.columns import Column
from pycore.table.dates import days_of


def sorted_rows(column: Column, date_order: str | None, *, descending: bool) -> Array:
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
    return np.argsort(keys, kind="stable").astype(np.int32)


def _ranks(levels: Sequence[str]) -> Array:
    """Words go by the alphabet in any case. Numbers and bands keep the order that they have."""
    places = np.arange(len(levels), dtype=float)
    if any(first > second for first, second in pairwise(levels)):
        return places
    folded = list(map(str.casefold, levels))
    ranks = np.empty_like(places)
    ranks[sorted(range(len(levels)), key=folded.__getitem__)] = places
    return ranks
