"""Risks of an event by a horizon, beside times that may be censored before it.

Follow-up is cut at the horizon, since the risks say nothing of what comes later.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pycore.backends.numpy.cox import RiskSets, risk_sets
from pycore.backends.numpy.product import multiply
from pycore.evaluation.risks import LEAST_SPREAD, Errors, Risks, cross, minimum, weighed
from pycore.evaluation.scores import Scored
from pycore.intervals import Interval
from pycore.outcomes.censoring import by_horizon
from pycore.outcomes.survival import Survival
from pycore.plain import Array
from pycore.table.distinct import distinct_in


class _FollowUp:
    """Kaplan and Meier's risk by the horizon among any of the rows, without sorting them again.

    Each row is at risk at the first `_reach` of the distinct times of the events.
    """

    def __init__(self, truth: Array) -> None:
        self._is_event = truth[:, 1] > 0
        times = distinct_in(truth[self._is_event, 0])
        self._size, self._reach = len(times) + 1, np.searchsorted(times, truth[:, 0], "right")

    def _at_risk_and_events(self, rows: Array) -> tuple[Array, Array]:
        leaving, events = (
            np.bincount(self._reach.compress(some), minlength=self._size)
            for some in (rows, rows & self._is_event)
        )
        return np.maximum(leaving[::-1].cumsum()[::-1], 1), events

    def share(self, rows: Array) -> float:
        at_risk, events = self._at_risk_and_events(rows)
        return 1 - float(np.prod(1 - events / at_risk))

    def influence(self, rows: Array) -> Array:
        """Of each row on that share. Their squares add up to Greenwood's variance."""
        at_risk, events = self._at_risk_and_events(rows)
        each = 1 / np.maximum(at_risk - events, 1)
        moves = self._is_event * each[self._reach] - np.cumsum(each * events / at_risk)[self._reach]
        influence: Array = (1 - self.share(rows)) * moves * rows
        return influence


@dataclass(frozen=True, eq=False)
class CensoredRisks(Risks):
    truth: Array
    horizon: float

    scale = "log cumulative hazard"
    regression = "Cox"

    @classmethod
    def of(cls, scored: Scored, outcome: Survival) -> "CensoredRisks":
        name, horizon = f"the event {outcome.by_when}", outcome.horizon
        return cls(name, scored.chances[0], scored.outputs[0], scored.groups, scored.truth, horizon)

    @cached_property
    def _cut(self) -> Array:
        times, seen = self.truth.T
        return np.column_stack([np.minimum(times, self.horizon), seen * (times <= self.horizon)])

    @cached_property
    def _follow_up(self) -> _FollowUp:
        return _FollowUp(self._cut)

    @cached_property
    def _sets(self) -> RiskSets:
        return risk_sets(self._cut)

    @cached_property
    def tallies(self) -> tuple[Array, Array]:
        """A row whose fate is known also stands for those like it that were censored."""
        is_event, weights = by_horizon(self.truth, self.horizon)
        return np.where(is_event, weights, 0), np.where(is_event, 0, weights)

    @staticmethod
    def response(linear: Array) -> Array:
        risks: Array = -np.expm1(-np.exp(np.minimum(linear, 700)))
        return risks

    def observed(self) -> tuple[float, Array]:
        everyone = np.ones(len(self), bool)
        return self._follow_up.share(everyone), self._follow_up.influence(everyone)

    def observed_among(self, rows: Array) -> tuple[float, Interval]:
        share = self._follow_up.share(rows)
        if not 0 < share < 1:
            events, others = (side > 0 for side in self.tallies)
            return share, self.sure.of_share(events, rows & (events | (others & (share == 0))))
        moves = self._follow_up.influence(rows) / (1 - share)
        hazards = self.sure.of_positive(-float(np.log1p(-share)), moves)
        return share, hazards and [-float(np.expm1(-hazard)) for hazard in hazards]

    def events_among_flagged(self, thresholds: Array) -> Array:
        """By Kaplan-Meier among just those rows (Vickers and others, 2008)."""
        flagged = (self.risks >= threshold for threshold in thresholds)
        return np.array([np.count_nonzero(rows) * self._follow_up.share(rows) for rows in flagged])

    def _centered(self, terms: Array) -> tuple[Array, Array]:
        """Their means, and the terms less those, in the order of the risk sets."""
        center = terms.mean(axis=1)
        return center, terms.take(self._sets.order, axis=1) - center[:, None]

    def regress(self, terms: Array, guess: Array | None = None) -> Array | None:
        center, centered = self._centered(terms)
        weights = _likeliest(self._sets, centered, None if guess is None else guess[1:])
        if weights is None:
            return None
        return np.append(_Cox(self._sets, centered, weights).intercept - center @ weights, weights)

    def errors(self, terms: Array, coefficients: Array) -> Errors:
        center, centered = self._centered(terms)
        covariance, in_order = _Cox(self._sets, centered, coefficients[1:]).errors()
        uncenter, influence = np.eye(len(coefficients)), np.empty_like(in_order)
        uncenter[0, 1:] = -center
        influence[:, self._sets.order] = multiply(uncenter, in_order)
        return Errors(uncenter @ covariance @ uncenter.T, influence)


def slope_over_all_follow_up(linear: Array, truth: Array) -> float | None:
    """The calibration slope with no horizon, which is how a model is fitted."""
    if np.ptp(linear) <= LEAST_SPREAD:
        return None
    sets = risk_sets(truth)
    found = _likeliest(sets, linear[None, sets.order] - linear.mean(), np.ones(1))
    return None if found is None else float(found[0])


def _likeliest(sets: RiskSets, terms: Array, guess: Array | None) -> Array | None:
    def objective(weights: Array) -> tuple[float, Array, Array]:
        fit = _Cox(sets, terms, weights)
        return fit.loss, -(terms @ fit.residuals), fit.information

    return minimum(objective, terms, guess) if len(sets.events) else None


class _Cox:
    """A few terms at some weights. The log of the baseline's cumulative hazard is the intercept,
    since a band for risks must allow for its error too."""

    def __init__(self, sets: RiskSets, terms: Array, weights: Array) -> None:
        self._sets, self._terms, linear = sets, terms, weighed(weights, terms)
        self._peak = float(linear.max())
        linear -= self._peak
        self._rates = np.exp(linear)
        self._rises = 1 / sets.at_risk(self._rates)  # of the baseline, at each event
        self._means = sets.at_risk(self._rates * terms) * self._rises
        self.loss = -float((np.log(self._rises) + linear[sets.events]).sum())
        expected = self._rates * sets.while_at_risk(self._rises)
        self.residuals = sets.is_event - expected
        self.information = cross(terms, expected) - multiply(self._means, self._means.T)

    @property
    def intercept(self) -> float:
        return float(np.log(self._rises.sum())) - self._peak

    def _unexpected(self, by_event: Array) -> Array:
        """For each row, the value at its event, less what its hazard led one to expect."""
        sets = self._sets
        moves: Array = -self._rates * sets.while_at_risk(by_event * self._rises)
        moves[sets.events] += sets.among_ties(by_event)
        return moves

    def errors(self) -> Errors:
        """The intercept errs by itself, and by as much as the weights move the baseline."""
        shares = self._rises / self._rises.sum()
        scores = self._terms * self.residuals - [self._unexpected(mean) for mean in self._means]
        size = len(scores) + 1
        apart, mixing = np.zeros((size, size)), np.eye(size)
        apart[0, 0], apart[1:, 1:] = shares @ shares, np.linalg.inv(self.information)
        mixing[0, 1:] = -(self._means * shares).sum(axis=1)
        influence = np.vstack([self._unexpected(shares), multiply(apart[1:, 1:], scores)])
        return Errors(mixing @ apart @ mixing.T, multiply(mixing, influence))
