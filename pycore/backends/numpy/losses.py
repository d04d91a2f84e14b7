"""Each loss beside its derivative. Outputs have one line for each class and one column for each
case."""

import numpy as np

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


def squared_error(outputs: Array, targets: Array) -> Array:
    errors: Array = outputs[0] - targets
    return errors * errors


def squared_error_slope(outputs: Array, targets: Array) -> Array:
    """d loss / d z = 2 (z - y)."""
    slope: Array = 2.0 * (outputs - targets)
    return slope
