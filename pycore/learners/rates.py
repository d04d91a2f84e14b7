"""Whether a learning rate is at fault, and which would do: found by trying, never by a rule."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycore.backends.interface import Problem
from pycore.backends.numpy.backend import NumpyBackend
from pycore.learners.descent import Descent, first_weights
from pycore.learners.learner import History
from pycore.plain import Array
from pycore.settings import Settings
from pycore.work import Progress, Work

# A trial is the start of the very run that it recommends, with the same seed and batches.
TRIAL_STEPS = 1_000
_LEAST_RATE = 1e-12  # that the settings allow
_ROWS_SCORED = 2_000
# A rate is in doubt when it is this many times the usual one, or that much below it.
_FAR = 10


class _Trial(NamedTuple):
    rate: float
    loss: float


class WrongRate(NamedTuple):
    is_too_high: bool
    better: float | None  # None where no other rate would be enough


class RateTrials:
    """`usual` is the rate that would have been chosen automatically."""

    def __init__(self, problem: Problem, train_rows: int, settings: Settings, usual: float) -> None:
        self._problem, self._train_rows, self._usual = problem, train_rows, usual
        self._settings = replace(settings, backend="numpy", patience=0)
        stride = 1 if problem.compares_rows else math.ceil(train_rows / _ROWS_SCORED)
        self._rows = np.arange(0, train_rows, stride)

    def best_lower(self) -> Work[float | None]:
        best = yield from self._best_from(min(self._usual, self._problem.learning_rate / 3))
        return self._worth_suggesting(best)

    def judge(self, weights: Array, history: History) -> Work[WrongRate | None]:
        """None unless another rate does clearly better than a run that kept these weights."""
        rate, guess = self._problem.learning_rate, self._loss_of_guessing
        # Momentum lengthens each step by this factor.
        is_high = rate / (1 - self._problem.momentum) >= _FAR * self._usual
        is_wild = self._is_wild(history.loss)
        is_idle = rate * _FAR <= self._usual and history.loss[-1] > 0.9 * guess
        if not (is_high or is_wild or is_idle):
            return None
        first = self._loss(first_weights(self._problem, self._settings.seed))
        only_fell = np.diff([first, *history.loss]).max() <= 1e-9 * first
        if only_fell and history.loss[-1] < guess / 2:
            return None  # no step overshot, however long
        start = self._usual if is_idle and not is_wild else min(self._usual, rate / 3)
        best = yield from self._best_from(start)
        if best is None:
            return WrongRate(True, None) if is_wild else None
        # Steps that long can land on a perfect split by luck, with weights far too large.
        has_leapt = is_high and max(history.loss) > _FAR * max(first, guess)
        is_beaten = self._loss(weights) > 1.1 * best.loss + 0.05 * guess
        is_other = max(best.rate / rate, rate / best.rate) > 2
        if is_other and (has_leapt or is_beaten):
            return WrongRate(best.rate < rate, self._worth_suggesting(best))
        return None

    def _worth_suggesting(self, best: _Trial | None) -> float | None:
        """On unscaled features, a rate may be steady only because it is too low to learn."""
        if best is None:
            return None
        learns = best.loss < 0.9 * self._loss_of_guessing
        return best.rate if learns or self._settings.scale != "none" else None

    def _best_from(self, start: float) -> Work[_Trial | None]:
        """Down through 0.1, 0.03, 0.01 and so on, until a lower rate stops being clearly better."""
        best, rate = None, float(f"{start:.1g}")
        while rate >= _LEAST_RATE:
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
        losses = descent.history.loss
        if (
            descent.ending == "diverged"
            or max(losses, default=0) > 2 * first
            or self._is_wild(losses)
        ):
            return math.inf
        loss = self._loss(descent.current_weights())
        return loss if loss < first else math.inf

    def _is_wild(self, losses: list[float]) -> bool:
        """Whether the loss jumps about, well above that of guessing."""
        if len(losses) < 3 or np.median(losses) <= 1.5 * self._loss_of_guessing:
            return False
        return float(np.mean(np.diff(losses) > 0)) > 0.25

    def _loss(self, weights: Array) -> float:
        return float(NumpyBackend(self._problem, weights).score(self._rows).losses.mean())

    @cached_property
    def _loss_of_guessing(self) -> float:
        """Of always giving the class shares, or the mean."""
        targets = self._problem.targets[: self._train_rows]
        if targets.ndim > 1:  # these losses have their baseline at 0
            return self._loss(np.zeros(self._problem.network.parameters))
        if not self._problem.classifies:
            return float(targets.var())
        shares = np.bincount(targets) / len(targets)
        shares = shares[shares > 0]
        if self._problem.class_weights is not None:
            return math.log(len(shares))
        return float(-shares @ np.log(shares))


def _next_lower(rate: float) -> float:
    power = 10.0 ** math.floor(math.log10(rate) + 1e-9)
    return float(f"{power if rate > 2.5 * power else 0.3 * power:.1g}")
