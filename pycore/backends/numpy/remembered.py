"""Sorting the same times only once. A fit and its scores each need them in order, many times."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import numpy as np

from pycore.plain import Array

T = TypeVar("T")
_MOST_ROWS = 50_000  # so that what is kept stays within a few megabytes


def remembered(of_truth: Callable[[Array], T]) -> Callable[[Array], T]:
    """For a function of times and events alone. Its answers are shared, so none may be changed."""

    @lru_cache(maxsize=3)
    def of_bytes(cells: bytes) -> T:
        return of_truth(np.frombuffer(cells).reshape(-1, 2))

    def answer(truth: Array) -> T:
        if len(truth) > _MOST_ROWS:
            return of_truth(truth)
        return of_bytes(truth.astype(np.float64, copy=False).tobytes())

    return answer
