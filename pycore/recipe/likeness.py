"""How much alike paired rows are: the one measure behind finding subjects and copies."""

import numpy as np

from pycore.plain import Array
from pycore.table.columns import Column


def ranks(values: Array) -> Array:
    """With mean 0 and spread 1, so that no wild value decides. Ties share a rank."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2)[place]
    standard: Array = (middles - middles.mean()) / (middles.std() or 1.0)
    return standard


def likeness(column: Column, left: Array, right: Array) -> float:
    """1 if the rows of each pair agree, and 0 if they are as far apart as any two rows.

    By chance it is within about 1 / sqrt(pairs) of 0.
    """
    values = column.values
    if column.missing:
        is_known = ~(column.gaps[left] | column.gaps[right])
        left, right = left[is_known], right[is_known]
    if len(left) < 3 or column.is_constant:
        return 0.0
    if column.levels is not None:
        shares = np.bincount(column.present) / len(column.present)
        return 1 - float(np.mean(values[left] != values[right]) / (1 - shares @ shares))
    both = ranks(values[np.concatenate([left, right])])
    if not both.any():
        return 0.0
    return 1 - float(np.mean((both[: len(left)] - both[len(left) :]) ** 2)) / 2
