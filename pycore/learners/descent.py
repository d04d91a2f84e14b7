"""The one training loop. It owns the first weights, the shuffles, the history and the ending."""

import math

import numpy as np

from pycore import limits
from pycore.backends import create_backend
from pycore.backends.interface import POISSON_DEVIANCE, Network, Problem, Scores
from pycore.learners.learner import History
from pycore.plain import Array
from pycore.randomness import Random
from pycore.settings import Settings
from pycore.work import Progress, Work, spans

# A span is what a backend does between two chances to stop: some milliseconds of multiplications.
# Its length comes from the problem and never from a clock, so timing cannot change a result.
SPAN_WORK = {"numpy": 10_000_000, "tensorflow": 200_000_000}
SPAN_CELLS = 1_000_000
STEP_OVERHEAD = 50_000
# Smaller gains are rounding, on which two backends might disagree.
LEAST_GAIN = 1e-6
BLOW_UP = 1e6
TRAIL_PARAMETERS = 300


def initial_weights(network: Network, seed: int) -> Array:
    """Uniform weights that keep a signal's size through the layers, and biases of zero: by He and
    others (2015) before a ReLU, and by Glorot and Bengio (2010) elsewhere."""
    random, weights = Random(seed, "weights"), np.zeros(network.parameters)
    layers = network.layers(weights)
    for layer in layers:
        inputs, outputs = len(layer) - 1, layer.shape[1]
        before_relu = network.activation == "relu" and layer is not layers[-1]
        limit = math.sqrt(6 / (inputs if before_relu else inputs + outputs))
        layer[:-1] = random.uniform(inputs * outputs, -limit, limit).reshape(inputs, outputs)
    return weights


def first_weights(problem: Problem, seed: int) -> Array:
    weights = initial_weights(problem.network, seed)
    if problem.loss == POISSON_DEVIANCE:
        # The exponential would make a wild start of random outputs, so it starts from the baseline.
        problem.network.layers(weights)[-1][:] = 0
    return weights


class Descent:
    """A run of gradient descent. The problem's first `train_rows` train, and the rest validate."""

    def __init__(self, problem: Problem, train_rows: int, settings: Settings) -> None:
        network = problem.network
        self._train_rows, self._settings = train_rows, settings
        self._batch_size = min(settings.batch_size or train_rows, train_rows)
        limits.BATCH_CELLS.check(self._batch_size * sum(network.sizes), "One batch would fill")
        self._classifies = problem.classifies
        self._validation = np.arange(train_rows, len(problem.targets))
        self._first_weights = first_weights(problem, settings.seed)
        self._backend = create_backend(str(settings.backend), problem, self._first_weights)
        work = SPAN_WORK[str(settings.backend)]
        steps = max(1, work // (network.parameters * self._batch_size + STEP_OVERHEAD))
        steps = min(steps, max(1, SPAN_CELLS // (network.sizes[0] * self._batch_size)))
        self._span_rows = steps * self._batch_size
        self._scored_rows = max(16, min(work // network.parameters, 500_000 // sum(network.sizes)))
        if problem.compares_rows:
            self._scored_rows = len(problem.targets)
        self._best_weights: Array | None = None
        self._best_loss = self._first_loss = math.inf
        self.history = History()
        # A small model's weights at some epochs, for drawing their paths.
        self.trail = {0: self._first_weights} if network.parameters <= TRAIL_PARAMETERS else {}
        self._next_trail = 1
        self.steps = 0
        self.best_epoch: int | None = None
        self.ending = "finished"
        self.stop_after = math.inf

    def stop(self) -> None:
        self.stop_after = self.steps

    def current_weights(self) -> Array:
        return self._backend.weights()

    def kept_weights(self) -> Array | None:
        """The best weights if validation was watched, else the last; None if they are useless."""
        if self.ending == "diverged":
            return self._best_weights if self._best_loss < self._first_loss else None
        return self.current_weights() if self._best_weights is None else self._best_weights

    def run(self) -> Work[None]:
        shuffles, epochs = Random(self._settings.seed, "shuffle"), self._settings.epochs or 0
        in_order = np.arange(self._train_rows)
        probe = in_order[:: -(-self._train_rows // self._scored_rows)]
        self._first_loss = float(self._backend.score(probe).losses.mean())
        for epoch in range(epochs):
            is_one_batch = self._batch_size == self._train_rows
            order = in_order if is_one_batch else shuffles.permutation(self._train_rows)
            parts = []
            for span in spans(self._train_rows, self._span_rows):
                yield Progress("Training", (epoch + span.start / self._train_rows) / epochs)
                allowed = min(self.stop_after - self.steps, self._span_rows) * self._batch_size
                rows = order[span][: int(allowed)]
                if len(rows):
                    parts.append(self._backend.train(rows, self._batch_size))
                    self.steps += -(-len(rows) // self._batch_size)
                    if self._has_blown_up(parts[-1]):
                        return
                if len(rows) < span.stop - span.start:
                    self.ending = "stopped"
                    break
            else:
                yield from self._close_epoch(parts, (epoch + 1) / epochs)
            if self.ending != "finished":
                break
        if self.ending != "diverged":
            self._check_last_step(probe)

    def _close_epoch(self, parts: list[Scores], done: float) -> Work[None]:
        checked: list[Scores] = []
        for span in spans(len(self._validation), self._scored_rows):
            if checked:
                yield Progress("Training", done)
            checked.append(self._backend.score(self._validation[span]))
        # One wild validation row may give a huge loss, which is no sign of divergence.
        if not all(np.isfinite(part.losses).all() for part in checked):
            self.ending = "diverged"
            return
        self._record(parts, self.history.loss, self.history.accuracy)
        epoch = len(self.history.loss)
        if self.trail and epoch in (self._next_trail, self._settings.epochs):
            self.trail[epoch] = self.current_weights()
            self._next_trail += 1 + epoch // 16
        if checked:
            self._record(checked, self.history.validation_loss, self.history.validation_accuracy)
        if checked and self._settings.patience:
            loss = self.history.validation_loss[-1]
            if loss < self._best_loss * (1 - LEAST_GAIN):
                self._best_loss, self.best_epoch = loss, epoch
                self._best_weights = self.current_weights()
            elif epoch - (self.best_epoch or 0) >= self._settings.patience:
                self.ending = "early"

    def _record(self, parts: list[Scores], losses: list[float], accuracies: list[float]) -> None:
        whole = (
            parts[0] if len(parts) == 1 else Scores(*map(np.concatenate, zip(*parts, strict=True)))
        )
        losses.append(float(np.add.reduce(whole.losses)) / len(whole.losses))
        if self._classifies:
            accuracies.append(int(np.count_nonzero(whole.hits)) / len(whole.hits))

    def _has_blown_up(self, scores: Scores, factor: float = BLOW_UP) -> bool:
        loss = np.add.reduce(scores.losses) / len(scores.losses)
        if not loss < factor * max(self._first_loss, 1.0):  # also true of NaN
            self.ending = "diverged"
        return self.ending == "diverged"

    def _check_last_step(self, probe: Array) -> None:
        """A run that ends far worse than its random start was diverging, however slowly."""
        is_finite = bool(np.isfinite(self.current_weights()).all())
        # Cross-entropy grows only in step with the weights, so it swings widely and recovers.
        factor = 1_000 if self._classifies else 10
        if self._has_blown_up(self._backend.score(probe), factor) or not is_finite:
            self.ending = "diverged"
