"""Cox's partial likelihood, with Efron's way of sharing out events at the same time.

At each event, the chance that it befell this case is its exp(z) over the sum for all those still at
risk. Targets have a row for each case: its time, and 1 if the event was seen then.
"""

import numpy as np

from pycore.backends.numpy.remembered import remembered
from pycore.plain import Array


class RiskSets:
    """Its arrays are in `order`: the latest first, so that a running sum covers those at risk."""

    def __init__(self, truth: Array) -> None:
        self.order = np.lexsort((truth[:, 1], -truth[:, 0]))
        self.times, self.is_event = truth[self.order, 0], truth[self.order, 1] > 0
        self.events = np.flatnonzero(self.is_event)
        times = self.times[self.events]
        is_bound = np.ones(len(times) + 1, bool)
        is_bound[1:-1] = times[1:] != times[:-1]
        bounds = np.flatnonzero(is_bound)
        firsts, self._tie_sizes = bounds[:-1], bounds[1:] - bounds[:-1]
        self._starts = self.events[firsts].repeat(self._tie_sizes)
        sizes = self._tie_sizes.repeat(self._tie_sizes)
        self._ends = self._starts + sizes
        # Of d tied events, the k-th counts each of them as (d - k) / d still at risk.
        self._gone = (self.events - self._starts) / sizes
        self._left = 1 - self._gone

    def at_risk(self, values: Array) -> Array:
        """For each event, the sum of the values of the cases at risk, along the last axis."""
        # Each case's sums lie together, so that they are picked in one move.
        running = np.zeros((values.shape[-1] + 1, *values.shape[:-1]))
        np.add.accumulate(values.T, out=running[1:])
        sums: Array = self._left * running.take(self._ends, axis=0).T
        sums += self._gone * running.take(self._starts, axis=0).T
        return sums

    def while_at_risk(self, values: Array) -> Array:
        """For each case, the sum of the values of the events at which it was at risk."""
        size = len(self.order) + 1
        from_there = np.bincount(self._ends, self._left * values, size)
        from_there = from_there + np.bincount(self._starts, self._gone * values, size)
        sums: Array = from_there[:0:-1].cumsum()[::-1]
        return sums

    def among_ties(self, values: Array) -> Array:
        """For each event, the mean of the values of the events at its time."""
        sizes = self._tie_sizes
        means: Array = np.add.reduceat(values, sizes.cumsum() - sizes) / sizes
        return means.repeat(sizes)

    def losses_and_expected(self, outputs: Array) -> tuple[Array, Array]:
        """Each case's -log chance, which is 0 unless it had the event, and its expected events."""
        shifted = outputs - outputs.max()
        hazards, losses = np.exp(shifted), np.zeros(len(outputs))
        totals = self.at_risk(hazards)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            losses[self.events] = np.log(totals) - shifted[self.events]
            return losses, hazards * self.while_at_risk(1 / totals)

    def expansion(self, outputs: Array) -> tuple[Array, Array, Array]:
        """In the cases' own order: the loss, d loss / d z = expected - seen, and a bound on its
        curvature, which is the expected events."""
        losses, expected, seen = np.empty((3, outputs.shape[1]))
        losses[self.order], expected[self.order] = self.losses_and_expected(outputs[0, self.order])
        seen[self.order] = self.is_event
        return losses, (expected - seen)[None], expected[None]

    def log_cumulative_hazards(self, outputs: Array, times: Array) -> Array:
        """By each of the times, for a case whose output is 0; -inf before the first event."""
        most = outputs.max()
        rises = 1 / self.at_risk(np.exp(np.maximum(outputs[self.order] - most, -600)))
        so_far = np.concatenate([[0.0], rises[::-1].cumsum()])
        reached = np.searchsorted(self.times[self.events][::-1], times, "right")
        with np.errstate(divide="ignore"):
            logs: Array = np.log(so_far[reached]) - most
        return logs


risk_sets = remembered(RiskSets)


def partial_likelihood(outputs: Array, targets: Array) -> Array:
    return RiskSets(targets).expansion(outputs)[0]


def partial_likelihood_slope(outputs: Array, wanted: Array) -> Array:
    return RiskSets(wanted.T).expansion(outputs)[1]


def partial_likelihood_expansion(outputs: Array, wanted: Array) -> tuple[Array, Array, Array]:
    return RiskSets(wanted.T).expansion(outputs)


def as_rows(targets: Array, _: int) -> Array:
    return targets.T
