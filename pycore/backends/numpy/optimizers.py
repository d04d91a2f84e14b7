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
    uncorrected root; the paper corrects the root first.

    The code keeps plain decaying sums, which saves two multiplications for each weight:

        gradient_sum = m / (1 - β₁)        square_sum = v / (1 - β₂)

    Putting these into the step above moves the two constants into the rate and ε.
    """

    def __init__(self, size: int, rate: float) -> None:
        self._rate = rate * (1 - BETA_1) / math.sqrt(1 - BETA_2)
        # NumPy would convert a Python float at every use, which costs a small model dearly.
        self._beta_1, self._beta_2 = np.array(BETA_1), np.array(BETA_2)
        self._epsilon = np.array(EPSILON / math.sqrt(1 - BETA_2))
        self._gradient_sum, self._square_sum = np.zeros(size), np.zeros(size)
        self._scratch = np.empty(size)  # each intermediate in turn, so that a step makes no array
        self._steps = 0

    def moments(self) -> tuple[Array, Array]:
        """The paper's m and v."""
        return self._gradient_sum * (1 - BETA_1), self._square_sum * (1 - BETA_2)

    def step(self, weights: Array, gradient: Array) -> None:
        gradient_sum, square_sum, scratch = self._gradient_sum, self._square_sum, self._scratch
        self._steps += 1
        t = self._steps
        corrected_rate = self._rate * math.sqrt(1 - BETA_2**t) / (1 - BETA_1**t)

        gradient_sum *= self._beta_1
        gradient_sum += gradient
        square_sum *= self._beta_2
        square_sum += np.square(gradient, scratch)

        size = np.sqrt(square_sum, scratch)
        size += self._epsilon
        change = np.divide(gradient_sum, size, scratch)
        change *= corrected_rate
        weights -= change
