"""Training with NumPy: forward, the loss's slope, backward, step."""

import numpy as np

from pycore.backends.numpy import losses
from pycore.backends.numpy.network import Passes
from pycore.backends.numpy.optimizers import SGD, Adam
from pycore.backends.seam import Problem, Scores
from pycore.core import Array


class NumpyBackend:
    def __init__(self, problem: Problem, weights: Array) -> None:
        self._problem = problem
        self._weights = weights.copy()
        self._passes: dict[int, Passes] = {}
        self._classifies = problem.network.classifies
        self._slope = losses.cross_entropy_slope if self._classifies else losses.squared_error_slope
        self._one_hot = np.eye(problem.network.sizes[-1])
        self._decay = problem.l2 * problem.network.penalised()
        self._optimizer = (
            Adam(len(weights), problem.learning_rate)
            if problem.optimizer == "adam"
            else SGD(len(weights), problem.learning_rate, problem.momentum)
        )

    def train(self, rows: Array, batch_size: int) -> Scores:
        inputs, targets, wanted = self._gather(rows)
        outputs = np.empty(wanted.shape)
        with np.errstate(all="ignore"):  # the training loop reports divergence
            for start in range(0, len(rows), batch_size):
                batch = slice(start, start + batch_size)
                outputs[:, batch], gradient = self._descend(
                    inputs[:, batch], targets[batch], wanted[:, batch]
                )
                self._optimizer.step(self._weights, gradient)
            return self._scores(outputs, targets)

    def _descend(self, inputs: Array, targets: Array, wanted: Array) -> tuple[Array, Array]:
        """One batch's outputs, and the objective's gradient."""
        cases = len(targets)
        passes = self._passes.get(cases) or self._make_passes(cases)
        outputs = passes.forward(inputs)
        delta = self._slope(outputs, wanted)
        delta /= cases  # the objective is the batch's mean
        if self._problem.class_weights is not None:
            delta *= self._problem.class_weights[targets]
        gradient = passes.backward(delta)
        if self._problem.l2:
            gradient += self._decay * self._weights
        return outputs, gradient

    def gradient(self, rows: Array) -> Array:
        return self._descend(*self._gather(rows))[1].copy()

    def score(self, rows: Array) -> Scores:
        passes = self._passes.get(len(rows)) or self._make_passes(len(rows))
        with np.errstate(all="ignore"):
            outputs = passes.forward(self._problem.inputs.take(rows, axis=0).T)
            return self._scores(outputs, self._problem.targets[rows])

    def weights(self) -> Array:
        return self._weights.copy()

    def _make_passes(self, cases: int) -> Passes:
        self._passes[cases] = Passes(self._problem.network, self._weights, cases)
        return self._passes[cases]

    def _gather(self, rows: Array) -> tuple[Array, Array, Array]:
        """The rows' inputs, their targets, and the outputs wanted: one-hot labels, or numbers."""
        targets = self._problem.targets[rows]
        wanted = self._one_hot.take(targets, axis=1) if self._classifies else targets[None]
        return self._problem.inputs.take(rows, axis=0).T, targets, wanted

    def _scores(self, outputs: Array, targets: Array) -> Scores:
        if not self._classifies:
            return Scores(losses.squared_error(outputs, targets), np.zeros(len(targets), bool))
        row_losses = losses.cross_entropy(outputs, targets)
        if self._problem.class_weights is not None:
            row_losses *= self._problem.class_weights[targets]
        return Scores(row_losses, outputs.argmax(axis=0) == targets)
