"""The NumPy backend's answer to each function that the student writes. No formula is here."""

import numpy as np

from pycore.backends.interface import CROSS_ENTROPY, SQUARED_ERROR, Network, Problem
from pycore.backends.numpy import losses
from pycore.backends.numpy.backend import NumpyBackend
from pycore.backends.numpy.network import outputs_of
from pycore.backends.numpy.optimizers import SGD, Adam
from pycore.plain import Array

# Three inputs and a bias, so that its weights are a, b, c and d in that order.
_CUBIC = Network((3, 1), "relu")


def _powers(x: Array) -> Array:
    return np.vander(x, 4)[:, :3]


def cubic_problem(x: Array, y: Array, optimizer: str = "sgd", rate: float = 0.0) -> Problem:
    return Problem(_CUBIC, SQUARED_ERROR, _powers(x), y, optimizer=optimizer, learning_rate=rate)


def classes_problem(inputs: Array, classes: Array, rate: float) -> Problem:
    network = Network((inputs.shape[1], int(classes.max()) + 1), "relu")
    return Problem(network, CROSS_ENTROPY, inputs, classes, optimizer="sgd", learning_rate=rate)


def loss_after(problem: Problem, steps: int) -> float:
    """From weights of zero, with every row in each step."""
    backend = NumpyBackend(problem, np.zeros(problem.network.parameters))
    rows = np.arange(len(problem.targets))
    for _ in range(steps):
        backend.train(rows, len(rows))
    return float(backend.score(rows).losses.mean())


def predict(weights: Array, x: Array) -> Array:
    heights: Array = outputs_of(_CUBIC, weights, _powers(x).T)[0]
    return heights


def loss(weights: Array, x: Array, y: Array) -> float:
    return float(NumpyBackend(cubic_problem(x, y), weights).score(np.arange(len(x))).losses.mean())


def gradient(weights: Array, x: Array, y: Array) -> Array:
    return NumpyBackend(cubic_problem(x, y), weights).gradient(np.arange(len(x)))


def update(weights: Array, slopes: Array, rate: float) -> Array:
    moved = weights.copy()
    SGD(len(weights), rate, momentum=0).step(moved, slopes)
    return moved


def softmax(scores: Array) -> Array:
    return losses.softmax(scores.T).T


def adam(weights: Array, history: Array, rate: float) -> tuple[Array, Array, Array]:
    """The weights, m and v after a step from `weights`, whose slopes are the last of `history`."""
    optimizer, moved = Adam(len(weights), rate), weights.copy()
    for slopes in history:
        moved[:] = weights
        optimizer.step(moved, slopes)
    return moved, *optimizer.moments()
