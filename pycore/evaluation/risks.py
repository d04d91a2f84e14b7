"""Predicted risks of one event, beside whether it came. Calibration, ROC and decision curves are
all drawn from these, whether the outcome is a class or a time that may be censored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.evaluation.scores import Scored
from pycore.intervals import Interval, Intervals
from pycore.plain import Array
from pycore.release import QUICKEST_SORT

_MOST_STEPS = 30  # a likelihood that has a maximum reaches it in far fewer
_MOST_FROM_A_GUESS = 8
_SETTLED = 1e-6
LEAST_SPREAD = 1e-9  # of a linear predictor that can have a slope

# From weights to the loss, its gradient and its Hessian.
Objective: TypeAlias = Callable[[Array], tuple[float, Array, Array]]


class Errors(NamedTuple):
    """Of a regression's coefficients. `influence` has a row for each, and a column a case."""

    covariance: Array
    influence: Array


@dataclass(frozen=True, eq=False)
class Risks(ABC):
    """`linear` is each risk on the scale that a model adds effects on. `name` says of what."""

    name: str
    risks: Array
    linear: Array
    groups: Array | None

    scale: ClassVar[str]
    regression: ClassVar[str]

    def __len__(self) -> int:
        return len(self.risks)

    @cached_property
    def sure(self) -> Intervals:
        return Intervals(self.groups)

    @property
    @abstractmethod
    def tallies(self) -> tuple[Array, Array]:
        """How much each row counts as an event, and how much as a case without it."""

    @cached_property
    def fewest(self) -> int:
        """The rows that are known to have had the event, or not to have, whichever are fewer."""
        return min(int(np.count_nonzero(side)) for side in self.tallies)

    @staticmethod
    @abstractmethod
    def response(linear: Array) -> Array: ...

    @abstractmethod
    def observed(self) -> tuple[float, Array]:
        """The share that had the event, and each row's influence on it."""

    @abstractmethod
    def observed_among(self, rows: Array) -> tuple[float, Interval]:
        """`rows` is true for those in question."""

    @abstractmethod
    def regress(self, terms: Array, guess: Array | None = None) -> Array | None:
        """The intercept and coefficients that best give `linear` from terms, which have a column
        for each case. None if there is no best, as when a term splits the outcomes perfectly.
        A good `guess` at them saves steps."""

    @abstractmethod
    def errors(self, terms: Array, coefficients: Array) -> Errors: ...

    @abstractmethod
    def events_among_flagged(self, thresholds: Array) -> Array:
        """How many of the rows at or above each rising threshold had the event."""

    def net_benefit(self, thresholds: Array) -> tuple[Array, Array]:
        """Of acting on the model, and of acting on everyone (Vickers and Elkin, 2006)."""
        cuts = np.append(0.0, thresholds)
        flagged = len(self) - np.searchsorted(np.sort(self.risks, kind=QUICKEST_SORT), cuts)
        found = self.events_among_flagged(cuts)
        needless, odds = flagged - found, thresholds / (1 - thresholds)
        of_model, of_all = found[1:] - needless[1:] * odds, found[0] - needless[0] * odds
        return of_model / len(self), of_all / len(self)


def minimum(objective: Objective, terms: Array, guess: Array | None = None) -> Array | None:
    """The terms' weights, by Newton's method with halving. None if they never settle."""
    found = None if guess is None else _descend(objective, terms, guess, _MOST_FROM_A_GUESS)
    return _descend(objective, terms, np.zeros(len(terms)), _MOST_STEPS) if found is None else found


def _descend(objective: Objective, terms: Array, weights: Array, most: int) -> Array | None:
    reach = np.abs(terms).max(axis=1)
    with np.errstate(all="ignore"):
        loss, gradient, hessian = objective(weights)
        for _ in range(most):
            sizes = np.sqrt(hessian.diagonal())
            even = hessian / sizes / sizes[:, None]
            if not np.isfinite(even).all():
                return None
            bends, axes = np.linalg.eigh(even)
            if bends[0] < 1e-12:
                return None
            step = axes @ (gradient / sizes @ axes / bends) / sizes
            if np.abs(step) @ reach < _SETTLED:
                settled: Array = weights - step
                return settled
            for _ in range(_MOST_STEPS):
                tried = objective(weights - step)
                if tried[0] <= loss * (1 + 1e-12):
                    break
                step /= 2
            weights, (loss, gradient, hessian) = weights - step, tried
    return None


def with_ones(terms: Array) -> Array:
    return np.vstack([np.ones(terms.shape[1]), terms])


def weighed(weights: Array, terms: Array) -> Array:
    """Each case's sum of its terms times their weights."""
    sums: Array = multiply(weights[None], terms)[0]
    return sums


def cross(terms: Array, weights: Array) -> Array:
    """The weighted sums of squares and products."""
    sums: Array = np.einsum("ar,br->ab", terms * weights, terms)
    return sums


@dataclass(frozen=True, eq=False)
class ClassRisks(Risks):
    """Of one class against all the others."""

    is_event: Array

    scale = "log odds"
    regression = "logistic"

    @classmethod
    def of(cls, scored: Scored, event: int) -> "ClassRisks":
        others = np.logaddexp.reduce(np.delete(scored.outputs, event, axis=0))
        name, logits = f"'{scored.outcome.classes[event]}'", scored.outputs[event] - others
        return cls(name, scored.chances[event], logits, scored.groups, scored.truth == event)

    @property
    def tallies(self) -> tuple[Array, Array]:
        return self.is_event, ~self.is_event

    @staticmethod
    def response(linear: Array) -> Array:
        risks: Array = (1 + np.tanh(linear / 2)) / 2
        return risks

    def observed(self) -> tuple[float, Array]:
        share = float(self.is_event.mean())
        return share, (self.is_event - share) / len(self)

    def observed_among(self, rows: Array) -> tuple[float, Interval]:
        return float(self.is_event[rows].mean()), self.sure.of_share(self.is_event, rows)

    def _fit_at(self, design: Array, coefficients: Array) -> tuple[float, Array, Array]:
        """The loss, each case's residual, and the information. They are found from the chance of
        the wrong answer, which keeps its digits however small it gets."""
        signs = np.where(self.is_event, 1.0, -1.0)
        margins = signs * weighed(coefficients, design)
        losses = np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))
        wrong = -np.expm1(-losses)
        return float(losses.sum()), signs * wrong, cross(design, wrong * (1 - wrong))

    def regress(self, terms: Array, guess: Array | None = None) -> Array | None:
        design = with_ones(terms)

        def objective(coefficients: Array) -> tuple[float, Array, Array]:
            loss, residuals, information = self._fit_at(design, coefficients)
            return loss, -(design * residuals).sum(axis=1), information

        return minimum(objective, design, guess) if self.fewest else None

    def errors(self, terms: Array, coefficients: Array) -> Errors:
        design = with_ones(terms)
        _, residuals, information = self._fit_at(design, coefficients)
        covariance = np.linalg.inv(information)
        return Errors(covariance, multiply(covariance, design * residuals))

    def events_among_flagged(self, thresholds: Array) -> Array:
        of_events = np.sort(self.risks[self.is_event], kind=QUICKEST_SORT)
        return len(of_events) - np.searchsorted(of_events, thresholds)
