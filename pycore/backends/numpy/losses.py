"""Each loss beside its derivative. Outputs have one row for each class and one column for each
case."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pycore.backends.interface import CROSS_ENTROPY, SQUARED_ERROR
from pycore.plain import Array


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


def cross_entropy_curvature(logits: Array) -> Array:
    """d² loss / d z² = p (1 - p)."""
    chances = softmax(logits)
    curvature: Array = chances * (1 - chances)
    return curvature


def one_hot(classes: Array, outputs: int) -> Array:
    return np.eye(outputs).take(classes, axis=1)


def squared_error(outputs: Array, targets: Array) -> Array:
    errors: Array = outputs[0] - targets
    return errors * errors


def squared_error_slope(outputs: Array, targets: Array) -> Array:
    """d loss / d z = 2 (z - y)."""
    slope: Array = 2.0 * (outputs - targets)
    return slope


def squared_error_curvature(outputs: Array) -> Array:
    return np.full(outputs.shape, 2.0)


def as_row(targets: Array, _: int) -> Array:
    return targets[None]


class Loss(NamedTuple):
    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]  # given the outputs that are wanted
    curvature: Callable[[Array], Array]
    wanted: Callable[[Array, int], Array]  # from the targets, and the number of outputs


LOSSES = {
    CROSS_ENTROPY: Loss(cross_entropy, cross_entropy_slope, cross_entropy_curvature, one_hot),
    SQUARED_ERROR: Loss(squared_error, squared_error_slope, squared_error_curvature, as_row),
}
