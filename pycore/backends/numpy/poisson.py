"""The Poisson deviance beside its derivatives.

A target is a count y and an exposure e. The output z is the log of a rate, so the expected count is
μ = e exp(z). Nothing here needs y to be a whole number.
"""

import numpy as np

from pycore.plain import Array


def count_and_exposure(targets: Array, _: int) -> Array:
    """A row of counts and a row of exposures."""
    return targets.T


def deviance(outputs: Array, targets: Array) -> Array:
    """2 (y log(y / μ) - (y - μ)), which is 0 where μ = y. For y = 0 it is 2 μ."""
    counts, exposures = targets.T
    seen_log_rates = np.log(np.where(counts > 0, counts / exposures, 1.0))
    with np.errstate(over="ignore"):
        expected = exposures * np.exp(outputs[0])
    halves = counts * (seen_log_rates - outputs[0]) - (counts - expected)
    losses: Array = 2 * np.maximum(halves, 0.0)  # rounding may take a perfect fit below 0
    return losses


def deviance_slope(outputs: Array, wanted: Array) -> Array:
    """d loss / d z = 2 (μ - y)."""
    counts, exposures = wanted
    slope: Array = 2 * (exposures * np.exp(outputs) - counts)
    return slope


def deviance_expansion(outputs: Array, wanted: Array) -> tuple[Array, Array, Array]:
    """The loss, its slope, and d² loss / d z² = 2 μ."""
    counts, exposures = wanted
    expected = exposures * np.exp(outputs)
    return deviance(outputs, wanted.T), 2 * (expected - counts), 2 * expected
