"""Statistics of times that may be censored. `truth` has a row for each case: its time, and 1 if the
event was seen then. At one time, events come before censorings."""

from typing import NamedTuple

import numpy as np

from pycore.backends.numpy.remembered import remembered
from pycore.plain import Array
from pycore.release import QUICKEST_SORT


class Curve(NamedTuple):
    """At each distinct time."""

    times: Array
    at_risk: Array
    events: Array
    survival: Array

    def at(self, times: Array | float) -> Array:
        found: Array = np.append(1.0, self.survival)[np.searchsorted(self.times, times, "right")]
        return found


def _ranked(values: Array) -> tuple[Array, Array]:
    """Their order, and each one's place among the distinct values."""
    order, place = values.argsort(kind=QUICKEST_SORT), np.zeros(len(values), np.intp)
    ordered = values[order]
    place[order[1:]] = (ordered[1:] != ordered[:-1]).cumsum()
    return order, place


@remembered
def _by_time(truth: Array) -> tuple[Array, Array, Array, Array]:
    """The distinct times, each row's place among them, and the rows at risk and events at each."""
    order, place = _ranked(truth[:, 0])
    counts = np.bincount(place)
    times = truth[order[counts.cumsum() - 1], 0]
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


def _higher_before(ranks: Array, weights: Array) -> Array:
    """For each place, the total weight of the earlier places that have a higher rank.

    The ranks are a permutation. Each pass settles the pairs that first differ in one bit of it,
    and splits every block of ranks into its lower and its higher half, each in the places' order.
    """
    half = 1 << max(0, (len(ranks) - 1).bit_length() - 1)
    totals, of_rank = np.zeros((2, 2 * half), np.int64)
    of_rank[ranks] = weights
    line = np.concatenate([ranks, np.arange(len(ranks), 2 * half)])
    lows_before, running = np.arange(half), np.zeros(half + 1, np.int64)
    while half:
        is_low = (line & half) == 0
        places = is_low.nonzero()[0]
        lows, highs = line[places], line.compress(~is_low)
        np.add.accumulate(of_rank[highs], out=running[1:])
        totals[lows] += running[places - lows_before] - running[:-1:half].repeat(half)
        line, half = np.concatenate([lows, highs]), half // 2
    return totals[ranks]


def _inversions(ranks: Array, is_event: Array) -> Array:
    """For each place, the pairs with it in which an earlier event has the higher rank."""
    both = _higher_before(ranks, 1 + (is_event.astype(np.int64) << 32))  # two counts in one pass
    events, everyone = both >> 32, both & 0xFFFFFFFF
    lower_after = ranks - (np.arange(len(ranks)) - everyone)
    pairs: Array = events + is_event * lower_after
    return pairs


def _stable_order(keys: Array) -> Array:
    """Of whole numbers from 0. NumPy sorts those of 16 bits without comparing them."""
    if keys.max(initial=0) < 1 << 16:
        return keys.astype(np.uint16).argsort(kind="stable")
    return np.argsort(keys.astype(np.int64) * len(keys) + np.arange(len(keys)), kind=QUICKEST_SORT)


def _runs(is_bound: Array) -> tuple[Array, Array]:
    """For each row, where its run starts and ends. There is a bound after the last row too."""
    bounds = is_bound.nonzero()[0]
    sizes = bounds[1:] - bounds[:-1]
    return bounds[:-1].repeat(sizes), bounds[1:].repeat(sizes)


def _pairs_within(groups: Array, turns: Array, is_event: Array) -> Array:
    """For each row, the others of its group that can be put in order with it. The rows are sorted
    by group and then by turn."""
    events, is_bound = np.zeros(len(turns) + 1, np.intp), np.ones(len(turns) + 1, bool)
    events[1:], is_bound[1:-1] = is_event.cumsum(), groups[1:] != groups[:-1]
    group_start, group_end = _runs(is_bound)
    is_bound[1:-1] |= turns[1:] != turns[:-1]
    start, end = _runs(is_bound)
    pairs: Array = events[start] - events[group_start] + is_event * (group_end - end)
    return pairs


def concordance(truth: Array, risks: Array) -> tuple[float | None, Array]:
    """Harrell's C, and each row's influence on it. Of the pairs in which one is known to have had
    the event first, it is the share where that one has the higher risk, with ties as half."""
    turns = 2 * _by_time(truth)[1] + (truth[:, 1] == 0)
    order, levels = _ranked(risks)
    order = order[_stable_order(turns[order])]
    turns, levels, is_event = turns[order], levels[order], truth[order, 1] > 0
    pairs = _pairs_within(np.zeros(len(order), np.intp), turns, is_event).astype(np.float64)
    influence = np.zeros(len(order))
    if not pairs.any():
        return None, influence
    by_risk = _stable_order(levels)
    ranks, right = np.empty_like(by_risk), np.empty(len(order))
    ranks[by_risk] = np.arange(len(order))
    right[by_risk] = _pairs_within(levels[by_risk], turns[by_risk], is_event[by_risk]) / 2
    right += _inversions(ranks, is_event)
    c_index = float(right.sum() / pairs.sum())
    influence[order] = (right - c_index * pairs) / (pairs.sum() / 2)
    return c_index, influence
