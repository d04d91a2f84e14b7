"""What the training loop and a backend agree on. Only NumPy arrays cross."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from pycore.backends.sparse import SparseRows
from pycore.plain import Array

# Adam's constants, at Keras' defaults.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7
CROSS_ENTROPY, SQUARED_ERROR = "cross_entropy", "squared_error"
PARTIAL_LIKELIHOOD, POISSON_DEVIANCE = "partial_likelihood", "poisson_deviance"


@dataclass(frozen=True)
class Network:
    """Dense layers. With no hidden layer this is logistic or linear regression.

    All weights live in one flat vector. A layer is a matrix in it with one row for each input
    and a last row of biases.
    """

    sizes: tuple[int, ...]  # inputs, hidden units..., outputs
    activation: str

    @cached_property
    def parameters(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))

    def layers(self, flat: Array) -> list[Array]:
        """Views of `flat`, one for each layer."""
        layers, start = [], 0
        for inputs, outputs in pairwise(self.sizes):
            end = start + (inputs + 1) * outputs
            layers.append(flat[start:end].reshape(inputs + 1, outputs))
            start = end
        return layers

    def penalised(self) -> Array:
        """1 for each weight and 0 for each bias."""
        mask = np.ones(self.parameters)
        for layer in self.layers(mask):
            layer[-1] = 0
        return mask


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise mean(class_weight * loss) + l2 / 2 * sum(weights²), biases unpenalised.

    `loss` names a case's loss, which each backend has written for itself.
    """

    network: Network
    loss: str
    inputs: Array | SparseRows  # rows by terms
    targets: (
        Array  # for each row a class index, a number, or a time and whether it ended in an event
    )
    class_weights: Array | None = None
    l2: float = 0.0
    optimizer: str = "adam"
    learning_rate: float = 0.001
    momentum: float = 0.0

    @property
    def classifies(self) -> bool:
        return self.loss == CROSS_ENTROPY

    @property
    def compares_rows(self) -> bool:
        """Whether a row's loss depends on the others, so that they must be taken all at once."""
        return self.loss == PARTIAL_LIKELIHOOD

    @property
    def matrix(self) -> Array:
        """The inputs as a plain array, which the exact solvers need."""
        assert not isinstance(self.inputs, SparseRows)
        return self.inputs


class Scores(NamedTuple):
    """For each row: its weighted loss without the penalty, and whether its class came first."""

    losses: Array
    hits: Array


class Backend(Protocol):
    def train(self, rows: Array, batch_size: int) -> Scores:
        """Take one step for each batch of `rows`, in order. Rows are scored before their step."""

    def score(self, rows: Array) -> Scores:
        """Score rows without learning from them."""

    def gradient(self, rows: Array) -> Array:
        """The objective's gradient on these rows as one batch."""

    def weights(self) -> Array:
        """A copy of the current weights."""
