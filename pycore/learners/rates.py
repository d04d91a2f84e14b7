"""Whether a learning rate is at fault, and which would do: found by trying, never by a rule."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pycore.backends.interface import Problem
from pycore.backends.numpy.backend import NumpyBackend
from pycore.learners.descent import Descent, initial_weights
from pycore.learners.learner import History
from pycore.plain import Array
from pycore.settings import Settings
from pycore.work import Progress, Work

# A trial is the start of the very run that it recommends, with the same seed and batches.
TRIAL_STEPS = 1_000
_MOST_TRIALS = 30
_ROWS_SCORED = 2_000
# A rate is in doubt when it is this many times the usual one, or that much below it.
_FAR = 10


class _Trial(NamedTuple):
    rate: float
    loss: float


class RateTrials:
    """`usual` is the rate that would have been chosen automatically."""

    def __init__(self, problem: Problem, train_rows: int, settings: Settings, usual: float) -> None:
        self._problem, self._train_rows, self._usual = problem, train_rows, usual
        self._settings = replace(settings, backend="numpy", patience=0)
        self._rows = np.arange(0, train_rows, math.ceil(train_rows / _ROWS_SCORED))

    def best_lower(self) -> Work[float | None]:
        best = yield from self._best_from(min(self._usual, self._problem.learning_rate / 3))
        return best.rate if best else None

    def instead_of(self, weights: Array, history: History) -> Work[float | None]:
        """A rate that does clearly better than a run that ended with these weights, if in doubt."""
        rate, guess = self._problem.learning_rate, self._loss_of_guessing()
        # Momentum lengthens each step by this factor.
        is_high = rate / (1 - self._problem.momentum) >= _FAR * self._usual
        is_wild = float(np.median(history.loss)) > 1.5 * guess and _often_rises(history.loss)
        is_idle = rate * _FAR <= self._usual and history.loss[-1] > 0.9 * guess
        if not (is_high or is_wild or is_idle):
            return None
        start = self._usual if is_idle and not is_wild else min(self._usual, rate / 3)
        best = yield from self._best_from(start)
        if best is None:
            return None
        # Steps that long can land on a perfect split by luck, with weights far too large.
        first = self._loss(initial_weights(self._problem.network, self._settings.seed))
        has_leapt = is_high and max(history.loss) > _FAR * max(first, guess)
        is_beaten = self._loss(weights) > 1.1 * best.loss + 0.05 * guess
        is_other = max(best.rate / rate, rate / best.rate) > 2
        return best.rate if is_other and (has_leapt or is_beaten) else None

    def _best_from(self, start: float) -> Work[_Trial | None]:
        """Down through 0.1, 0.03, 0.01 and so on, until a lower rate stops being clearly better."""
        best, rate = None, float(f"{start:.1g}")
        for _ in range(_MOST_TRIALS):
            loss = yield from self._try(rate)
            if best and not loss < 0.95 * best.loss:
                break
            if math.isfinite(loss):
                best = _Trial(rate, loss)
            rate = _next_lower(rate)
        return best

    def _try(self, rate: float) -> Work[float]:
        """The loss that it reaches, or infinity if it is no steady way down."""
        problem = replace(self._problem, learning_rate=rate)
        descent = Descent(problem, self._train_rows, self._settings)
        first = self._loss(descent.current_weights())
        descent.stop_after = TRIAL_STEPS
        for progress in descent.run():
            yield Progress("Trying other learning rates", progress.done)
        if descent.ending == "diverged" or max(descent.history.loss, default=0) > 2 * first:
            return math.inf
        loss = self._loss(descent.current_weights())
        return loss if loss < first else math.inf

    def _loss(self, weights: Array) -> float:
        return float(NumpyBackend(self._problem, weights).score(self._rows).losses.mean())

    def _loss_of_guessing(self) -> float:
        """Of always giving the class shares, or the mean."""
        targets = self._problem.targets[: self._train_rows]
        if not self._problem.classifies:
            return float(targets.var())
        shares = np.bincount(targets) / len(targets)
        shares = shares[shares > 0]
        if self._problem.class_weights is not None:
            return math.log(len(shares))
        return float(-shares @ np.log(shares))


def _often_rises(losses: list[float]) -> bool:
    return len(losses) > 2 and float(np.mean(np.diff(losses) > 0)) > 0.25


def _next_lower(rate: float) -> float:
    power = 10.0 ** math.floor(math.log10(rate) + 1e-9)
    return float(f"{power if rate > 2.5 * power else 0.3 * power:.1g}")
