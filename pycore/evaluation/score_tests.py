"""Score tests: whether a likelihood's slope, where something is absent, is more than chance."""

from typing import NamedTuple

import numpy as np

from pycore.distributions import chi_squared_p
from pycore.plain import Array


class ScoreTest(NamedTuple):
    """With no degrees of freedom, the rows cannot tell, and there is no p."""

    chi_square: float
    df: int
    p: float | None


def whitener(variance: Array, scales: Array | None = None) -> Array:
    """W, with W'W the inverse of a variance. It has a row for each direction that varies by more
    than rounding would leave of `scales`, which are by default the variance's own diagonal."""
    scales = np.sqrt(np.maximum(variance.diagonal() if scales is None else scales, 0))
    scales = np.where(scales > 1e-7, scales, np.inf)
    sizes, directions = np.linalg.eigh(variance / scales / scales[:, None])
    varies = sizes > 1e-10
    found: Array = (directions[:, varies] / np.sqrt(sizes[varies])).T / scales
    return found


def score_test(score: Array, variance: Array, scales: Array | None = None) -> ScoreTest:
    standard = whitener(variance, scales) @ score
    square, count = float(standard @ standard), len(standard)
    return ScoreTest(square, count, chi_squared_p(square, count) if count else None)
