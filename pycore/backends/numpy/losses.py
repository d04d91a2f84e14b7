"""Each loss beside its derivative. Outputs have one row for each class and one column for each
case."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from pycore.backends.interface import (
    CROSS_ENTROPY,
    PARTIAL_LIKELIHOOD,
    POISSON_DEVIANCE,
    SQUARED_ERROR,
)
from pycore.backends.numpy import cox, poisson
from pycore.plain import Array

# To the second order: the loss, its slope and its curvature.
Expansion: TypeAlias = tuple[Array, Array, Array]


def log_softmax(logits: Array) -> Array:
    """log p = z - log(sum(exp(z))). `logaddexp` sums in logs, so nothing overflows."""
    logs: Array = logits - np.logaddexp.reduce(logits)
    return logs


def softmax(logits: Array) -> Array:
    """p = exp(z) / sum(exp(z))."""
    return np.exp(log_softmax(logits))


def cross_entropy(logits: Array, classes: Array) -> Array:
    """-log p[true class]. Working from the logits, it never takes the log of 0."""
    return -log_softmax(logits)[classes, np.arange(len(classes))]


def cross_entropy_slope(logits: Array, one_hot: Array) -> Array:
    """d loss / d z = p - y."""
    slope = softmax(logits)
    slope -= one_hot
    return slope


def cross_entropy_expansion(logits: Array, one_hot: Array) -> Expansion:
    """The loss, its slope, and d² loss / d z² = p (1 - p), from one softmax."""
    shifted = logits - logits.max(axis=0)
    powers = np.exp(shifted)
    total = powers.sum(axis=0)
    chances = powers / total
    losses = np.log(total) - (shifted * one_hot).sum(axis=0)
    return losses, chances - one_hot, chances * (1 - chances)


def one_hot(classes: Array, outputs: int) -> Array:
    return np.eye(outputs).take(classes, axis=1)


def squared_error(outputs: Array, targets: Array) -> Array:
    errors: Array = outputs[0] - targets
    return errors * errors


def squared_error_slope(outputs: Array, targets: Array) -> Array:
    """d loss / d z = 2 (z - y)."""
    slope: Array = 2.0 * (outputs - targets)
    return slope


def squared_error_expansion(outputs: Array, targets: Array) -> Expansion:
    """The loss, its slope, and d² loss / d z² = 2."""
    slope = squared_error_slope(outputs, targets)
    return squared_error(outputs, targets[0]), slope, np.full(outputs.shape, 2.0)


def as_row(targets: Array, _: int) -> Array:
    return targets[None]


class Loss(NamedTuple):
    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]  # given the outputs that are wanted
    expansion: Callable[[Array, Array], Expansion]  # given those too
    wanted: Callable[[Array, int], Array]  # from the targets, and the number of outputs


LOSSES = {
    CROSS_ENTROPY: Loss(cross_entropy, cross_entropy_slope, cross_entropy_expansion, one_hot),
    SQUARED_ERROR: Loss(squared_error, squared_error_slope, squared_error_expansion, as_row),
    POISSON_DEVIANCE: Loss(
        poisson.deviance,
        poisson.deviance_slope,
        poisson.deviance_expansion,
        poisson.count_and_exposure,
    ),
    PARTIAL_LIKELIHOOD: Loss(
        cox.partial_likelihood,
        cox.partial_likelihood_slope,
        cox.partial_likelihood_expansion,
        cox.as_rows,
    ),
}
