"""Each feature cut into a few hundred bins, so that a tree need only count rows in each.

An axis is one way to put a feature's rows in order, and a tree's question is a cut along one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pycore.learners.learner import Examples
from pycore.plain import Array, Wholes
from pycore.randomness import Random
from pycore.recipe.features import CategoryFeature
from pycore.work import Progress, Work

MOST_BINS = 248  # a byte holds these, with room to shift them
BELOW_ALL = -1e300
# So few levels can be put in the order of their outcomes with no more overfitting than a number's
# many cuts bring. More cannot: each row would be sorted by its own outcome.
FEW_LEVELS = 8
_FOLDS, _PRIOR_ROWS, _MOST_ORDERS = 5, 5, 8
_MOST_PAIRED, _EDGES_TO_PAIR = 5, 8
_ROWS_FOR_EDGES = 100_000
_TENS = np.array([float(10**power) for power in range(23)])


@dataclass(frozen=True, eq=False)
class Axis:
    """Of a number, with its gaps at one end; or of a category, with a rank for each place.

    An oblique one is of a number plus `slope` times its `partner`.
    """

    term: int
    gaps_last: bool = False
    ranks: Wholes | None = None
    partner: int | None = None
    slope: float = 0.0

    @property
    def terms(self) -> set[int]:
        return {self.term} if self.partner is None else {self.term, self.partner}

    def values(self, inputs: Mapping[int, Array] | Array) -> Array:
        values = inputs[self.term]
        if self.ranks is not None:
            return self.ranks.take(values.astype(np.intp))
        if self.partner is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                values = values + self.slope * inputs[self.partner]
        return np.where(np.isnan(values), np.inf if self.gaps_last else -np.inf, values)


class Binned(NamedTuple):
    """`bins` has a row for each axis. Its columns are the training rows, then the validation rows.

    A row is in a bin above `k` if its value is above `edges[k]`, unless it `is_cross_fitted`: then
    a training row's level is ranked by the other folds.
    """

    axes: list[Axis]
    edges: list[Array]
    bins: Array
    is_cross_fitted: bool = False


def round_between(lower: Array, upper: Array) -> Array:
    """A short number near the middle of each gap, which is then nobody's value."""
    middle, reach = lower / 2 + upper / 2, upper / 4 - lower / 4
    with np.errstate(over="ignore", divide="ignore"):
        tens = _TENS[np.minimum(np.searchsorted(_TENS, 0.5 / reach), len(_TENS) - 1)]
        unit = _TENS[np.maximum(np.searchsorted(_TENS, 2 * reach, "right") - 1, 0)]
        rounded = np.rint(middle * tens / unit) * unit / tens
    return np.where((lower < rounded) & (rounded < upper), rounded, middle)


def edges_of(values: Array) -> Array:
    """Between distinct values: all of them if they are few, and else at even shares of the rows."""
    distinct, counts = np.unique(values[:: len(values) // _ROWS_FOR_EDGES + 1], return_counts=True)
    cuts = np.arange(len(distinct) - 1)
    if len(distinct) > MOST_BINS:
        # A value that many rows share must not use up the bins of the others.
        below = np.cumsum(np.minimum(counts, 4 * counts.sum() // MOST_BINS))
        shares = np.arange(1, MOST_BINS) * below[-1] // MOST_BINS
        cuts = np.unique(np.minimum(np.searchsorted(below, shares), len(distinct) - 2))
    lower, upper = distinct[cuts], distinct[cuts + 1]
    are_apart = upper / 2 - lower / 2 > 1e-14 * np.abs(upper)  # and not only by rounding
    return round_between(lower[are_apart], upper[are_apart])


def _of_number(term: int, values: Array, train: int) -> Iterator[tuple[Axis, Array, Array]]:
    gaps = np.isnan(values)
    edges = edges_of(values[:train][~gaps[:train]])
    bins = np.searchsorted(edges, values)  # a gap sorts last
    if not gaps[:train].any():
        yield Axis(term), edges, bins
        return
    yield Axis(term), edges, np.where(gaps, 0, bins)
    yield Axis(term, gaps_last=True), edges, bins
    yield Axis(term), np.array([BELOW_ALL]), ~gaps


def _ranked(term: int, scores: Array, sizes: Array) -> tuple[Axis, Array, Array]:
    """An axis with the levels in the order of their scores, its edges, and theirs as scores."""
    between = edges_of(scores)
    ranks = np.searchsorted(between, scores)
    with_unknown = np.append(ranks, ranks[sizes.argmax()])
    return Axis(term, ranks=with_unknown), np.arange(len(between)) + 0.5, between


class _Categories:
    """Orders levels by their training rows' mean residuals, drawn a little towards zero."""

    def __init__(self, examples: Examples, residuals: Array, seed: int) -> None:
        self._examples, self._seed = examples, seed
        self._residuals = residuals[np.argsort(-np.abs(residuals).sum(axis=1), kind="stable")]
        self._folds: Array | None = None

    @property
    def has_used_folds(self) -> bool:
        return self._folds is not None

    def axes(self, term: int, places: Array, count: int) -> Iterator[tuple[Axis, Array, Array]]:
        trained = places[: self._residuals.shape[1]]
        sizes = np.bincount(trained, minlength=count + 1)[:count]
        # By how common they are, which tells every level apart and owes nothing to the outcome.
        axis, edges, _ = _ranked(term, sizes - np.arange(count) / count, sizes)
        yield axis, edges, axis.values({term: places})
        for residuals in self._residuals[:_MOST_ORDERS] if count > 2 else ():
            sums = np.bincount(trained, residuals, count + 1)
            axis, edges, between = _ranked(term, sums[:count] / (sizes + _PRIOR_ROWS), sizes)
            bins = axis.values({term: places})
            if count > FEW_LEVELS:
                unseen = self._from_other_folds(trained, residuals, count + 1)
                known = np.flatnonzero(trained < count)
                bins[known] = np.searchsorted(between, unseen[known])
            yield axis, edges, bins

    def _from_other_folds(self, places: Array, residuals: Array, count: int) -> Array:
        """Each row's score, had its own fold not been there. So no row's outcome is in its bin."""
        if self._folds is None:
            selection, train = self._examples.selection, self._examples.split.train
            self._folds = selection.inner_folds(train, _FOLDS, Random(self._seed, "level folds"))
        cells = places * _FOLDS + self._folds
        sums, sizes = (
            np.bincount(cells, weights, count * _FOLDS).reshape(count, _FOLDS)
            for weights in (residuals, None)
        )
        other_sums = sums.sum(axis=1, keepdims=True) - sums
        other_sizes = sizes.sum(axis=1, keepdims=True) - sizes
        scores: Array = (other_sums / (other_sizes + _PRIOR_ROWS)).take(cells)
        return scores


def _term(examples: Examples, term: int, rows: Array) -> Array:
    feature, values = examples.recipe.features[term], np.empty((1, len(rows)))
    feature.encode(feature.source(examples.selection.table[feature.name])[rows], values)
    return values.ravel()


def _with(binned: Binned, found: Sequence[tuple[Axis, Array, Array]]) -> Binned:
    kept = [entry for entry in found if len(entry[1])]
    return Binned(
        binned.axes + [axis for axis, _, _ in kept],
        binned.edges + [edges for _, edges, _ in kept],
        np.vstack([binned.bins, *(bins for _, _, bins in kept)]),
        binned.is_cross_fitted,
    )


def bin_rows(examples: Examples, rows: Array, residuals: Array, seed: int) -> Work[Binned]:
    """`rows` start with the training rows, whose `residuals` are whole numbers."""
    features, categories = examples.recipe.features, _Categories(examples, residuals, seed)
    found: list[tuple[Axis, Array, Array]] = []
    for term, feature in enumerate(features):
        values = _term(examples, term, rows)
        if isinstance(feature, CategoryFeature):
            axes = categories.axes(term, values.astype(np.intp), len(feature.labels))
        else:
            axes = _of_number(term, values, residuals.shape[1])
        found += [(axis, edges, bins.astype(np.uint8)) for axis, edges, bins in axes]
        yield Progress("Preparing the rows", (term + 1) / len(features))
    no_bins = np.empty((0, len(rows)), np.uint8)
    return _with(Binned([], [], no_bins, categories.has_used_folds), found)


def with_oblique_axes(
    binned: Binned, examples: Examples, rows: Array, uses: Array, done: Progress
) -> Work[Binned]:
    """Also the sums and differences of the numbers with the most `uses`, each over its spread."""
    spreads, by_term = {}, np.zeros(len(examples.recipe.features))
    for axis, edges, used in zip(binned.axes, binned.edges, uses, strict=True):
        by_term[axis.term] += used
        if axis.ranks is None and len(edges) >= _EDGES_TO_PAIR:
            spreads[axis.term] = float(edges[len(edges) * 3 // 4]) - float(edges[len(edges) // 4])
    chosen = sorted(spreads, key=lambda term: -by_term[term])[:_MOST_PAIRED]
    terms, found = {term: _term(examples, term, rows) for term in chosen}, []
    for term, partner in combinations(chosen, 2):
        slope = float(f"{spreads[term] / spreads[partner]:.3g}")
        for sign in (1, -1) if slope < np.inf else ():
            axis = Axis(term, partner=partner, slope=sign * slope)
            values = axis.values(terms)
            trained = values[: len(examples.split.train)]
            edges = edges_of(trained[np.isfinite(trained)])
            found.append((axis, edges, np.searchsorted(edges, values).astype(np.uint8)))
        yield done
    return _with(binned, found)
