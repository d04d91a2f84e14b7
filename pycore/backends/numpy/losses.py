"""Each loss beside its derivative. Outputs have one line for each class and one column for each
case."""

import numpy as np

from pycore.core import Array


def softmax(logits: Array) -> Array:
    """p = exp(z) / sum(exp(z)). Subtracting the largest z changes nothing but prevents overflow."""
    powers: Array = np.exp(logits - np.maximum.reduce(logits))
    powers /= np.add.reduce(powers)
    return powers


def cross_entropy(logits: Array, classes: Array) -> Array:
    """-log p[true class] = log(sum(exp(z))) - z[true class], which never takes the log of 0."""
    shifted = logits - np.maximum.reduce(logits)
    losses: Array = (
        np.log(np.add.reduce(np.exp(shifted))) - shifted[classes, np.arange(len(classes))]
    )
    return losses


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
