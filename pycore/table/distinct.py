"""What `np.unique` gives, which cannot be told to use the sort that is quickest in a browser."""

import numpy as np

from pycore.plain import Array
from pycore.release import QUICKEST_SORT


def counts_of(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and how often each comes. Like NumPy, it takes gaps for one."""
    ordered = np.sort(values, kind=QUICKEST_SORT)
    is_first = np.ones(len(values), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]) & (ordered[:-1] == ordered[:-1])
    starts = np.flatnonzero(is_first)
    return ordered[starts], np.diff(starts, append=len(values))


def distinct_in(values: Array) -> Array:
    return counts_of(values)[0]
