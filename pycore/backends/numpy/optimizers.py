"""How a gradient becomes a step. Each optimiser changes the weights in place."""

import math

import numpy as np

from pycore.backends.interface import BETA_1, BETA_2, EPSILON
from pycore.plain import Array


class SGD:
    """new = old - rate * gradient, plus a share of the last step (Polyak, 1964)."""

    def __init__(self, size: int, rate: float, momentum: float) -> None:
        self._rate, self._momentum = rate, momentum
        self._velocity = np.zeros(size)

    def step(self, weights: Array, gradient: Array) -> None:
        if self._momentum:
            self._velocity *= self._momentum
            self._velocity -= self._rate * gradient
            weights += self._velocity
        else:
            weights -= self._rate * gradient


class Adam:
    """Step along the gradient's running mean, divided by its running size (Kingma and Ba, 2015):

        m = β₁ m + (1 - β₁) g        v = β₂ v + (1 - β₂) g²
        new = old - rate * √(1 - β₂ᵗ) / (1 - β₁ᵗ) * m / (√v + ε)

    The factors with t make up for m and v starting at zero. As in Keras, ε is added to the
    uncorrected root; the paper corrects the root first. We keep m / (1 - β₁) and v / (1 - β₂),
    plain decaying sums, and move those constants into the rate and ε: the same step, done faster.
    """

    def __init__(self, size: int, rate: float) -> None:
        self._rate = rate * (1 - BETA_1) / math.sqrt(1 - BETA_2)
        # NumPy would convert a Python float at every use, which costs a small model dearly.
        self._constants = [np.array(c) for c in (BETA_1, BETA_2, EPSILON / math.sqrt(1 - BETA_2))]
        self._arrays = [np.zeros(size) for _ in range(3)]
        self._steps = 0

    def step(self, weights: Array, gradient: Array) -> None:
        beta_1, beta_2, epsilon = self._constants
        m, v, change = self._arrays
        t = self._steps = self._steps + 1
        m *= beta_1
        m += gradient
        v *= beta_2
        v += np.square(gradient, change)
        np.sqrt(v, change)
        change += epsilon
        np.divide(m, change, change)
        change *= self._rate * math.sqrt(1 - BETA_2**t) / (1 - BETA_1**t)
        weights -= change
