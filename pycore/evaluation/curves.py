"""How a classifier's probabilities behave across all thresholds."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pycore.backends.interface import CROSS_ENTROPY, Network, Problem
from pycore.evaluation.scores import Scored
from pycore.intervals import Intervals
from pycore.learners.exact import solve
from pycore.outcomes.unsure import is_unsure
from pycore.plain import Array
from pycore.work import finish


@dataclass(frozen=True, eq=False)
class Sweep:
    """For each distinct probability from the highest down: the rows at or above it."""

    thresholds: Array
    true_positives: Array
    false_positives: Array

    @classmethod
    def of(cls, scored: Scored, event: int) -> Self:
        distinct, place = np.unique(-scored.chances[event], return_inverse=True)
        is_event = scored.truth == event
        found, false = (
            np.cumsum(np.bincount(place[r], minlength=len(distinct))) for r in (is_event, ~is_event)
        )
        return cls(-distinct, found, false)

    @property
    def has_both(self) -> bool:
        return bool(self.true_positives[-1] and self.false_positives[-1])

    @property
    def sensitivity(self) -> Array:
        found: Array = self.true_positives / self.true_positives[-1]
        return found

    @property
    def false_alarms(self) -> Array:
        raised: Array = self.false_positives / self.false_positives[-1]
        return raised

    @property
    def precision(self) -> Array:
        right: Array = self.true_positives / (self.true_positives + self.false_positives)
        return right

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.sensitivity, prepend=0) @ self.precision)

    def balanced_threshold(self) -> float:
        """Where sensitivity plus specificity is highest (Youden), between two rows' values."""
        best = int(np.argmax(self.sensitivity - self.false_alarms))
        upper, lower = self.thresholds[best], np.append(self.thresholds, 0)[best + 1]
        middle = float(upper + lower) / 2
        return next(
            (r for r in (round(middle, d) for d in range(2, 9)) if lower < r <= upper), middle
        )

    def net_benefit(self, thresholds: Array) -> tuple[Array, Array]:
        """Of acting on the model, and of acting on everyone (Vickers and Elkin, 2006)."""
        reached = np.searchsorted(-self.thresholds, -thresholds, side="right")
        found, false = (
            np.append(0, c)[reached] for c in (self.true_positives, self.false_positives)
        )
        events, others = self.true_positives[-1], self.false_positives[-1]
        odds = thresholds / (1 - thresholds)
        return (found - false * odds) / (events + others), (events - others * odds) / (
            events + others
        )


class Calibration(NamedTuple):
    """Bins of equal size. A perfect model has slope 1 and intercept 0."""

    predicted: list[float]
    observed: list[float]
    intervals: list[list[float]]
    slope: float | None
    intercept: float | None


def calibration(scored: Scored, event: int, *, is_learned_from: bool = False) -> Calibration:
    """On the rows that it was fitted to, a regression's slope is 1 however poor it is."""
    chances, is_event = scored.chances[event], scored.truth == event
    edges = np.quantile(chances, np.linspace(0, 1, int(np.clip(len(scored) // 20, 1, 10)) + 1))
    place = np.searchsorted(edges[1:-1], chances)
    bins = [place == number for number in np.unique(place)]
    sure = Intervals(scored.groups)
    logits = scored.outputs[event] - np.logaddexp.reduce(np.delete(scored.outputs, event, axis=0))
    is_telling = not is_learned_from and 0 < np.count_nonzero(is_event) < len(scored)
    return Calibration(
        [float(chances[rows].mean()) for rows in bins],
        [float(is_event[rows].mean()) for rows in bins],
        [sure.of_share(is_event, rows) or [0.0, 1.0] for rows in bins],
        _slope(logits, is_event) if is_telling else None,
        _intercept(logits, is_event) if is_telling else None,
    )


def _slope(logits: Array, is_event: Array) -> float | None:
    """The coefficient in a logistic regression of the outcome on the model's log odds."""
    problem = Problem(
        Network((1, 2), "relu"), CROSS_ENTROPY, logits[:, None], is_event.astype(np.intp)
    )
    solution = finish(solve(problem, len(logits)))
    if solution.l2 or solution.redundant:
        return None
    return float(solution.weights[0, 1] - solution.weights[0, 0])


def _intercept(logits: Array, is_event: Array) -> float:
    """The shift in log odds that would make predicted and observed events equal in number."""
    reach = float(np.abs(logits).max()) + 30
    low, high, share = -reach, reach, is_event.mean()
    while high - low > 1e-11 * reach:
        shift = (low + high) / 2
        too_few = (1 + np.tanh((logits + shift) / 2)).mean() / 2 < share
        low, high = (shift, high) if too_few else (low, shift)
    return (low + high) / 2


def coverage(scored: Scored, floors: Array) -> tuple[Array, Array]:
    """For each confidence floor: the share of rows answered, and the accuracy on those."""
    chances, event = scored.chances, scored.outcome.positive
    if event is None:
        chances = chances.max(axis=0, keepdims=True)  # once, for every floor
    hits = scored.predicted == scored.truth
    answered, right = np.zeros((2, len(floors)))
    for place, floor in enumerate(floors.tolist()):
        is_answered = ~is_unsure(chances, event, scored.threshold, floor)
        answered[place] = np.count_nonzero(is_answered)
        right[place] = np.count_nonzero(hits & is_answered)
    return answered / len(scored), np.where(answered, right / np.maximum(answered, 1), np.nan)
