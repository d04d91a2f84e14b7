"""Statistics of times that may be censored. `truth` has a row for each case: its time, and 1 if the
event was seen then. At one time, events come before censorings."""

from typing import NamedTuple

import numpy as np

from pycore.plain import Array


class Curve(NamedTuple):
    """At each distinct time."""

    times: Array
    at_risk: Array
    events: Array
    survival: Array

    def at(self, times: Array | float) -> Array:
        found: Array = np.append(1.0, self.survival)[np.searchsorted(self.times, times, "right")]
        return found


def _by_time(truth: Array) -> tuple[Array, Array, Array, Array]:
    """The distinct times, each row's place among them, and the rows at risk and events at each."""
    times, place, counts = np.unique(truth[:, 0], return_inverse=True, return_counts=True)
    return times, place, counts[::-1].cumsum()[::-1], np.bincount(place, truth[:, 1])


def kaplan_meier(truth: Array) -> Curve:
    times, _, at_risk, events = _by_time(truth)
    return Curve(times, at_risk, events, np.cumprod(1 - events / at_risk))


def expected_events(truth: Array) -> Array:
    """Nelson and Aalen's cumulative hazard at each row's own time."""
    _, place, at_risk, events = _by_time(truth)
    expected: Array = np.cumsum(events / at_risk)[place]
    return expected


class _Censoring:
    """How rows are lost from follow-up before the horizon, at each distinct time."""

    def __init__(self, truth: Array, horizon: float) -> None:
        times, self.place, at_risk, events = _by_time(truth)
        self.is_lost = (truth[:, 1] == 0) & (truth[:, 0] < horizon)
        self.could_be_lost = np.maximum(at_risk - events, 1)
        self.hazard = np.bincount(self.place, self.is_lost, len(times)) / self.could_be_lost


def by_horizon(truth: Array, horizon: float) -> tuple[Array, Array]:
    """Whether each row had the event by then, and its weight: one over its chance of having been
    followed for long enough to know, or 0 if it was not (Graf and others, 1999)."""
    lost = _Censoring(truth, horizon)
    followed = np.append(1.0, np.cumprod(1 - lost.hazard))[lost.place]
    return (truth[:, 1] > 0) & (truth[:, 0] <= horizon), np.where(lost.is_lost, 0.0, 1 / followed)


def reaches(truth: Array, horizon: float) -> bool:
    """Whether the rows can say what happens by then: some got there, or none was left to."""
    last = truth[:, 0].max()
    return bool(last >= horizon or truth[truth[:, 0] == last, 1].all())


def censoring_influence(truth: Array, horizon: float, weighted_values: Array) -> Array:
    """Each row's part in the error of the values' mean that comes through the weights."""
    lost = _Censoring(truth, horizon)
    at_time = np.bincount(lost.place, weighted_values)
    # A row that is lost hands its weight on to those that are followed for longer.
    handed_on = (at_time[::-1].cumsum()[::-1] - at_time) / lost.could_be_lost
    expected = handed_on * lost.hazard
    by_then = expected.cumsum()[lost.place] - truth[:, 1] * expected[lost.place]
    influence: Array = (lost.is_lost * handed_on[lost.place] - by_then) / len(truth)
    return influence


def _inversions(ranks: Array, is_event: Array) -> Array:
    """For each place, the pairs with it in which an earlier event has the higher rank.

    The ranks are a permutation. Each pass settles the pairs that first differ in one bit of it.
    """
    size = 1 << max(1, (len(ranks) - 1).bit_length())
    counts, of_rank = np.zeros(size, np.int32), np.zeros(size, bool)
    of_rank[ranks] = is_event
    blocks = np.concatenate([ranks, np.arange(len(ranks), size)]).astype(np.int32)[None]
    while (half := blocks.shape[1] // 2) > 0:
        is_low = (blocks & half) == 0
        is_high_event = of_rank[blocks] & ~is_low
        events_before = is_high_event.cumsum(axis=1, dtype=np.int32)
        lower_after = half - is_low.cumsum(axis=1, dtype=np.int32)
        counts[blocks] += events_before * is_low + lower_after * is_high_event
        halves = (blocks.compress(side.ravel()).reshape(-1, half) for side in (is_low, ~is_low))
        blocks = np.hstack(list(halves)).reshape(-1, half)
    return counts[ranks]


def _pairs_within(groups: Array, turns: Array, is_event: Array) -> Array:
    """For each row, the others of its group that can be put in order with it. The rows are sorted
    by group and then by turn."""
    events = np.append(0, is_event.cumsum())
    is_new_group = np.diff(groups, prepend=-1) != 0

    def runs(is_first: Array) -> tuple[Array, Array]:
        bounds, run = np.append(np.flatnonzero(is_first), len(groups)), is_first.cumsum() - 1
        return bounds[run], bounds[run + 1]

    group_start, group_end = runs(is_new_group)
    start, end = runs(is_new_group | (np.diff(turns, prepend=-1) != 0))
    pairs: Array = events[start] - events[group_start] + is_event * (group_end - end)
    return pairs


def concordance(truth: Array, risks: Array) -> tuple[float | None, Array]:
    """Harrell's C, and each row's influence on it. Of the pairs in which one is known to have had
    the event first, it is the share where that one has the higher risk, with ties as half."""
    turns = 2 * np.unique(truth[:, 0], return_inverse=True)[1] + (truth[:, 1] == 0)
    levels = np.unique(risks, return_inverse=True)[1]
    order = np.argsort(turns.astype(np.int64) * len(truth) + levels)
    turns, levels, is_event = turns[order], levels[order], truth[order, 1] > 0
    pairs = _pairs_within(np.zeros(len(order), np.intp), turns, is_event).astype(np.float64)
    influence = np.zeros(len(order))
    if not pairs.any():
        return None, influence
    by_risk = np.argsort(levels, kind="stable")
    ranks, right = np.empty_like(by_risk), np.empty(len(order))
    ranks[by_risk] = np.arange(len(order))
    right[by_risk] = _pairs_within(levels[by_risk], turns[by_risk], is_event[by_risk]) / 2
    right += _inversions(ranks, is_event)
    c_index = float(right.sum() / pairs.sum())
    influence[order] = (right - c_index * pairs) / (pairs.sum() / 2)
    return c_index, influence
