"""How predicted risks behave across all thresholds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pycore.evaluation.censored_risks import CensoredRisks
from pycore.evaluation.risks import ClassRisks, Risks
from pycore.evaluation.scores import Scored
from pycore.outcomes.survival import Survival
from pycore.outcomes.unsure import is_unsure
from pycore.plain import Array


def risks_of(scored: Scored, event: int | None = None) -> Risks | None:
    """Of a class, by default the positive one, or of the event by the horizon. None if neither."""
    if isinstance(scored.outcome, Survival):
        return CensoredRisks.of(scored, scored.outcome)
    event = scored.outcome.positive if event is None else event
    return None if event is None else ClassRisks.of(scored, event)


@dataclass(frozen=True, eq=False)
class Sweep:
    """For each distinct risk from the highest down: the rows at or above it."""

    thresholds: Array
    true_positives: Array
    false_positives: Array

    @classmethod
    def of(cls, scored: Scored, event: int) -> Self:
        return cls.of_risks(ClassRisks.of(scored, event))

    @classmethod
    def of_risks(cls, risks: Risks) -> Self:
        distinct, place = np.unique(-risks.risks, return_inverse=True)
        found, false = (np.cumsum(np.bincount(place, side)) for side in risks.tallies)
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
    def area(self) -> float:
        """Under the ROC curve."""
        heights = self.sensitivity - np.diff(self.sensitivity, prepend=0) / 2
        return float(np.diff(self.false_alarms, prepend=0) @ heights)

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
