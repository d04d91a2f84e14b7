"""Chosen interactions: each term of one feature times each of another's, as rms's a * b has."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from pycore import limits
from pycore.graph import Operations
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.steps import Step, Term, TrainingRows
from pycore.recipe.term_settings import pairs_in
from pycore.settings import Settings
from pycore.table.disclosure import LEAST_FOR_QUARTILES, Crowd, is_few, range_within
from pycore.work import Progress, Work


def _sides(feature: Feature, source: Array) -> Array:
    """A code for each kind of row that an interaction tells apart, and 0 for the rest: a level,
    either of two values, or any value but the middle one."""
    if isinstance(feature, CategoryFeature):
        return source.astype(np.intp) + 1
    is_seen = ~np.isnan(source)
    if not is_seen.any():
        return np.zeros(len(source), np.intp)
    seen = source[is_seen]
    low, high = seen.min(), seen.max()
    if np.all((seen == low) | (seen == high)):
        sides: Array = (source == low) + 2 * (source == high)
        return sides
    return np.where(is_seen & (source != np.median(seen)), 1, 0)


def has_rare_cell(features: Sequence[Feature], sources: Sequence[Array], crowd: Crowd) -> bool:
    """Whether few rows have some combination of two features, whose terms then describe them."""
    first, second = map(_sides, features, sources)
    shape = int(first.max()) + 1, int(second.max()) + 1
    sizes = crowd.sizes(first * shape[1] + second, shape[0] * shape[1]).reshape(shape)
    return bool(is_few(sizes[1:, 1:]).any())


@dataclass(frozen=True)
class Pair:
    """Of two categories, `empty_cells` are the pairs of labels that no training row has. Of a
    category and a number, `ranges` has the round ends that each label's rows reach, if it has
    enough of them to say."""

    features: tuple[int, ...]
    has_rare_cell: bool
    empty_cells: tuple[tuple[int, ...], ...]
    ranges: tuple[tuple[float, ...], ...]

    def check(self, features: Sequence[Feature]) -> None:
        both = (features[place] for place in self.features)
        sizes = [len(f.labels) for f in both if isinstance(f, CategoryFeature)]
        require(not self.ranges or [len(self.ranges)] == sizes, "an interaction's ranges")
        require(all(len(ends) in (0, 2) for ends in self.ranges), "an interaction's ranges")


def _ranges(features: Sequence[Feature], sources: Sequence[Array]) -> tuple[tuple[float, ...], ...]:
    for (category, number), (codes, values) in (
        (features, sources),
        (features[::-1], sources[::-1]),
    ):
        if not isinstance(category, CategoryFeature) or not isinstance(number, NumberFeature):
            continue
        if number.most_power > 1:
            own = (values[(codes == k) & ~np.isnan(values)] for k in range(len(category.labels)))
            return tuple(range_within(x) if len(x) >= LEAST_FOR_QUARTILES else () for x in own)
    return ()


def _empty_cells(
    features: Sequence[Feature], sources: Sequence[Array]
) -> tuple[tuple[int, ...], ...]:
    shape = [len(feature.labels) for feature in features if isinstance(feature, CategoryFeature)]
    if len(shape) < 2:
        return ()
    is_empty, are_known = np.ones(shape, bool), np.minimum(*sources) >= 0
    is_empty[sources[0][are_known], sources[1][are_known]] = False
    return tuple(map(tuple, np.argwhere(is_empty).tolist()))


def _places_of(feature: int, terms: Sequence[Term]) -> list[int]:
    return [place for place, term in enumerate(terms) if term.features == (feature,)]


@dataclass(frozen=True)
class Interactions(Step, tag="interactions"):
    """The products come last. Their factors are standardised or 0 and 1, so need no scaling."""

    pairs: tuple[Pair, ...]

    @classmethod
    def fit(
        cls,
        features: Sequence[Feature],
        before: Sequence[Term],
        rows: TrainingRows,
        settings: Settings,
    ) -> Work[Self | None]:
        pairs = []
        for names in pairs_in(settings.interact, settings.features):
            places = tuple(map(settings.features.index, names))
            both = [features[place] for place in places]
            if all(feature.term_names for feature in both):
                sources = list(map(rows.source, places))
                is_rare = has_rare_cell(both, sources, Crowd())
                empty = _empty_cells(both, sources)
                pairs.append(Pair(places, is_rare, empty, _ranges(both, sources)))
            yield Progress("Preparing the features", 1.0)
        return cls(tuple(pairs)) if pairs else None

    def terms(self, features: Sequence[Feature], before: Sequence[Term]) -> list[Term]:
        terms = list(before)
        for pair in self.pairs:
            require(len(pair.features) == len(set(pair.features)) == 2, "an interaction")
            firsts, seconds = (_places_of(feature, before) for feature in pair.features)
            require(firsts and seconds, "an interaction")
            pair.check(features)
            count = len(terms) - len(before) + len(firsts) * len(seconds)
            limits.INTERACTION_TERMS.check(count, "The interactions would have")
            for factors in product(firsts, seconds):
                name = " * ".join(before[place].name for place in factors)
                bends = tuple(max(before[place].bends, default=0) for place in factors)
                terms.append(Term(name, pair.features, bends=bends, factors=factors))
        return terms

    def check(self, terms: Sequence[Term]) -> None:
        distinct = {frozenset(pair.features) for pair in self.pairs}
        require(0 < len(distinct) == len(self.pairs), "the interactions")

    def apply(
        self,
        features: Sequence[Feature],
        before: Sequence[Term],
        after: Sequence[Term],
        inputs: Array,
    ) -> Array:
        firsts, seconds = np.array([term.factors for term in after[len(before) :]]).T
        return np.vstack([inputs, inputs[firsts] * inputs[seconds]])

    def export(
        self,
        do: Operations,
        features: Sequence[Feature],
        after: Sequence[Term],
        columns: Sequence[Any],
    ) -> list[Any]:
        products = []
        for pair in self.pairs:
            first, second = (len(_places_of(feature, after)) for feature in pair.features)
            # A layer of zeros and ones puts each term beside each of the other feature's.
            repeating = np.repeat(np.eye(first + 1, first), second, axis=1)
            tiling = np.tile(np.eye(second + 1, second), first)
            left, right = (columns[feature] for feature in pair.features)
            products.append(
                do.multiply(do.dense(left, repeating, None), do.dense(right, tiling, None))
            )
        return [*columns, *products]
