"""How a gradient becomes a step. Each optimiser changes the weights in place."""

import math

import numpy as np

from pycore.backends.seam import BETA_1, BETA_2, EPSILON
from pycore.core import Array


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
    """Step along the gradient's running mean, divided by its running size (Kingma and Ba, 2015).

    Both averages start at zero, and `correction` makes up for that. As in Keras, epsilon is added
    to the uncorrected root; the paper corrects the root first.
    """

    def __init__(self, size: int, rate: float) -> None:
        self._rate = rate
        self._mean, self._mean_square = np.zeros(size), np.zeros(size)
        self._steps = 0

    def step(self, weights: Array, gradient: Array) -> None:
        self._steps += 1
        self._mean += (1 - BETA_1) * (gradient - self._mean)
        self._mean_square += (1 - BETA_2) * (gradient * gradient - self._mean_square)
        correction = math.sqrt(1 - BETA_2**self._steps) / (1 - BETA_1**self._steps)
        weights -= self._rate * correction * self._mean / (np.sqrt(self._mean_square) + EPSILON)
