"""Each activation beside its derivative. Both work in place, and the derivative is written in
terms of the activation's output a, which the forward pass has kept."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pycore.plain import Array

_ZERO, _HALF = np.array(0.0), np.array(0.5)  # NumPy would convert a Python float at every use


def relu(z: Array) -> None:
    # max(z, 0) = (z + |z|) / 2 exactly, with no branch for the processor to mispredict.
    z += np.abs(z)
    z *= _HALF


def relu_slope(a: Array) -> Array:
    slope: Array = a > _ZERO
    return slope


def tanh(z: Array) -> None:
    np.tanh(z, out=z)


def tanh_slope(a: Array) -> Array:
    return 1.0 - np.square(a)


def sigmoid(z: Array) -> None:
    np.reciprocal(1.0 + np.exp(-z), out=z)


def sigmoid_slope(a: Array) -> Array:
    return a * (1.0 - a)


class Activation(NamedTuple):
    apply: Callable[[Array], None]
    slope: Callable[[Array], Array]


ACTIVATIONS = {
    "relu": Activation(relu, relu_slope),
    "tanh": Activation(tanh, tanh_slope),
    "sigmoid": Activation(sigmoid, sigmoid_slope),
}
