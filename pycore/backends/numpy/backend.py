"""Training with NumPy: forward, the loss's slope, backward, step."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from pycore.backends.interface import Problem, Scores
from pycore.backends.numpy.losses import LOSSES
from pycore.backends.numpy.network import Batch, Passes, with_ones
from pycore.backends.numpy.optimizers import SGD, Adam
from pycore.backends.sparse import SparseRows
from pycore.plain import Array
from pycore.work import spans


class NumpyBackend:
    def __init__(self, problem: Problem, weights: Array) -> None:
        self._problem = problem
        self._weights = weights.copy()
        self._passes: dict[int, Passes] = {}
        self._loss, self._outputs = LOSSES[problem.loss], problem.network.sizes[-1]
        self._decay = problem.l2 * problem.network.penalised()
        self._optimizer = (
            Adam(len(weights), problem.learning_rate)
            if problem.optimizer == "adam"
            else SGD(len(weights), problem.learning_rate, problem.momentum)
        )

    def train(self, rows: Array, batch_size: int) -> Scores:
        inputs, targets = self._gather(rows)
        outputs, step = np.empty((self._outputs, len(rows))), self._optimizer.step
        with np.errstate(all="ignore"):  # the training loop reports divergence
            columns = (
                _batches(batch_size, part) for part in (inputs, outputs, *self._aims(targets))
            )
            for batch in zip(*columns, strict=True):
                step(self._weights, self._gradient(*batch))
            return self._scores(outputs, targets)

    def _gradient(
        self, inputs: Batch, outputs: Array, wanted: Array, importance: Array | None = None
    ) -> Array:
        """The objective's gradient on one batch, whose outputs it writes on the way."""
        cases = outputs.shape[1]
        if cases == 1 and not isinstance(inputs, SparseRows):
            inputs = inputs.copy()  # BLAS rounds a strided vector differently from one on its own
        passes = self._passes.get(cases) or self._make_passes(cases)
        delta = self._loss.slope(passes.forward(inputs, outputs), wanted)
        delta *= 1 / cases if importance is None else importance / cases  # the objective is a mean
        gradient = passes.backward(inputs, delta)
        if self._problem.l2:
            gradient += self._decay * self._weights
        return gradient

    def gradient(self, rows: Array) -> Array:
        inputs, targets = self._gather(rows)
        return self._gradient(
            inputs, np.empty((self._outputs, len(rows))), *self._aims(targets)
        ).copy()

    def score(self, rows: Array) -> Scores:
        passes = self._passes.get(len(rows)) or self._make_passes(len(rows))
        inputs, targets = self._gather(rows)
        with np.errstate(all="ignore"):
            return self._scores(
                passes.forward(inputs, np.empty((self._outputs, len(rows)))), targets
            )

    def weights(self) -> Array:
        return self._weights.copy()

    def _make_passes(self, cases: int) -> Passes:
        self._passes[cases] = Passes(self._problem.network, self._weights, cases)
        return self._passes[cases]

    def _gather(self, rows: Array) -> tuple[Batch, Array]:
        inputs, targets = self._problem.inputs, self._problem.targets[rows]
        if isinstance(inputs, SparseRows):
            return inputs.select(rows), targets
        return with_ones(inputs.take(rows, axis=0).T), targets

    def _aims(self, targets: Array) -> list[Array]:
        """The outputs wanted, as one-hot labels or numbers; then any class weight for each row."""
        wanted = self._loss.wanted(targets, self._outputs)
        weights = self._problem.class_weights
        return [wanted] if weights is None else [wanted, weights[targets][None]]

    def _scores(self, outputs: Array, targets: Array) -> Scores:
        row_losses = self._loss.value(outputs, targets)
        if not self._problem.classifies:
            return Scores(row_losses, np.zeros(len(targets), bool))
        if self._problem.class_weights is not None:
            row_losses *= self._problem.class_weights[targets]
        return Scores(row_losses, outputs.argmax(axis=0) == targets)


def _batches(size: int, cases: Batch) -> Iterable[Any]:
    """Views of the cases, `size` at a time, and then of any that are left over."""
    if isinstance(cases, SparseRows):
        return map(cases.span, spans(cases.shape[0], size))
    if cases.shape[1] <= size:
        return [cases]
    whole, rest = divmod(cases.shape[1], size)
    stack = cases[:, : whole * size].reshape(len(cases), whole, size).swapaxes(0, 1)
    return chain(stack, [cases[:, -rest:]] if rest else [])
