"""The normal, t, F and chi-squared distributions, since SciPy is too large for the page."""

import math
from functools import lru_cache

import numpy as np

from pycore.plain import Array

Z_95 = 1.959963984540054


def two_sided_p(statistic: float, freedom: float | None = None) -> float:
    """P(|T| > |statistic|) under Student's t, or the normal where `freedom` is None."""
    if freedom is None:
        return math.erfc(abs(statistic) / math.sqrt(2))
    if abs(statistic) > 1e150:
        return 0.0
    square = statistic * statistic
    return _incomplete_beta(
        freedom / 2, 0.5, freedom / (freedom + square), square / (freedom + square)
    )


def f_p(statistic: float, count: float, freedom: float) -> float:
    """P(F > statistic), with `count` degrees of freedom above and `freedom` below."""
    total = freedom + count * min(statistic, 1e300 / count)
    return _incomplete_beta(freedom / 2, count / 2, freedom / total, count * statistic / total)


def chi_squared_p(statistic: float, count: int) -> float:
    """P(X > statistic). For whole degrees of freedom it is a finite sum (DLMF 8.4.10, 8.8.2)."""
    half = min(statistic, 1e300) / 2
    if half <= 0:
        return 1.0
    powers = (count / 2 - step for step in range(1, count // 2 + 1))
    terms = (math.exp(k * math.log(half) - half - math.lgamma(k + 1)) for k in powers)
    return min(1.0, math.fsum(terms) + (math.erfc(math.sqrt(half)) if count % 2 else 0.0))


@lru_cache(maxsize=256)
def critical_95(freedom: float | None) -> float:
    """The value that |T| exceeds one time in twenty."""
    if freedom is None:
        return Z_95
    value = Z_95
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(
        freedom * math.pi
    )
    # The tail is convex, so Newton's method climbs to the answer without overshooting.
    for _ in range(50):
        density = scale * (1 + value * value / freedom) ** (-(freedom + 1) / 2)
        step = (two_sided_p(value, freedom) - 0.05) / (2 * density)
        value += step
        if step < 1e-12:
            break
    return value


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """The regularised incomplete beta function by its continued fraction (DLMF 8.17.22).

    `rest` is 1 - x, passed in because the subtraction would lose its digits.
    """
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, rest, x)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / a
    # Lentz's method keeps the ratios of successive numerators and denominators.
    fraction, above, below = 1.0, 1.0, 0.0
    for index in range(1, 10_000):
        m = index // 2
        top = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        term = top * x / ((a + index - 1) * (a + index))
        above = (1 + term / above) or 1e-300
        below = 1 / ((1 + term * below) or 1e-300)
        fraction *= above * below
        if abs(above * below - 1) < 1e-15:
            break
    return front / fraction


def quantile(values: Array, share: float) -> float:
    """As np.quantile's. That selects several places at once, which takes ten times as long."""
    place, beyond = divmod(share * (len(values) - 1), 1)
    parted = np.partition(values, int(place))[int(place) :]
    return float(parted[0] * (1 - beyond) + parted[1:].min() * beyond if beyond else parted[0])


def center_and_scale(values: Array) -> tuple[float, float]:
    """The mean and standard deviation, safe from overflow, and from dividing by rounding noise."""
    size = max(float(values.max()), -float(values.min()))
    if size == 0:
        return 0.0, 1.0
    unit = 2.0 ** (int(np.frexp(size)[1]) - 1)
    shrunk = values / unit
    mean, deviation = float(shrunk.mean()), float(shrunk.std())
    return mean * unit, deviation * unit if deviation > 1e-14 else size
