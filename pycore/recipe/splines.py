"""Restricted cubic splines: curves that bend at their knots, and are straight beyond them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.distributions import center_and_scale
from pycore.errors import TableError, counted
from pycore.graph import Operations
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.features import Feature, NumberFeature
from pycore.recipe.knots import FEWEST_KNOTS, place_knots
from pycore.recipe.steps import Step, Term, TrainingRows
from pycore.recipe.term_settings import splines_in
from pycore.settings import Settings
from pycore.table.disclosure import LEAST_ROWS, Crowd
from pycore.work import Progress, Work

MOST_KNOTS_READ = 50


def has_rare_knot(knots: Sequence[float], values: Array, crowd: Crowd) -> bool:
    """Whether a knot may be the value of one of the outermost few. `values` may have gaps."""

    def are_many(rows: Array) -> bool:
        return int(np.count_nonzero(rows)) >= LEAST_ROWS and not crowd.is_few(rows)

    return not all(
        are_many(values == knot) or (are_many(values < knot) and are_many(values > knot))
        for knot in knots
    )


@dataclass(frozen=True)
class Spline:
    """Of one feature, with `knots` in its own units. It adds a bend for each but the last two,
    which is rms's term less its center, over its scale."""

    feature: int
    knots: tuple[float, ...]
    centers: tuple[float, ...]
    scales: tuple[float, ...]
    has_rare_knot: bool

    @classmethod
    def fit(cls, place: int, feature: Feature, source: Array, count: int, scale: str) -> Self:
        assert isinstance(feature, NumberFeature)
        seen = source[~np.isnan(source)]
        knots = tuple(place_knots(seen, count).tolist())
        if len(knots) < FEWEST_KNOTS:
            raise TableError(
                f"'{feature.name}' varies too little for a spline, which needs three distinct "
                f"knots: its {counted(len(seen), 'training value')} take "
                f"{len(np.unique(seen)):,} distinct ones. Take it out of the splines (--spline), "
                "or make it a category (--categorical)."
            )
        bends = len(knots) - 2
        is_rare = has_rare_knot(knots, seen, Crowd())
        spline = cls(place, knots, (0.0,) * bends, (1.0,) * bends, is_rare)
        if scale == "none":
            return spline
        some = seen[:: len(seen) // 50_000 + 1]
        raw = spline.bends(feature, (some - feature.center) / feature.scale)
        centers, scales = zip(*map(center_and_scale, raw), strict=True)
        return replace(spline, centers=centers, scales=scales)

    def _layers(self, feature: Feature) -> tuple[Array, Array, Array]:
        """Three dense layers: to how far a value lies past each knot, as a share of their range;
        to that, up to the last knot; and from its cubes and the rest of the way, to the bends.

        Beyond the last knot the textbook's cubes cancel to a line, and lose digits in doing so.
        """
        assert isinstance(feature, NumberFeature)
        knots, count = np.array(self.knots), len(self.knots)
        width = knots[-1] - knots[0]
        past = np.vstack([np.full(count, feature.scale), feature.center - knots]) / width
        within = np.vstack([np.eye(count - 1), -np.ones(count - 1), np.zeros(count - 1)])
        to_last, to_last_but_one = (knots[-1] - knots[:-2]) / width, knots[-2] - knots[:-2]
        mixing = np.zeros((2 * count, count - 2))
        mixing[: count - 2] = width * np.eye(count - 2)
        mixing[count - 2] = -width * to_last * (width / (knots[-1] - knots[-2]))
        mixing[-2] = 3 * to_last * to_last_but_one
        mixing[-1] = -np.array(self.centers)
        return past, within, mixing / np.array(self.scales)

    def bends(self, feature: Feature, term: Array) -> Array:
        """From the feature's own term."""
        past, _, mixing = self._layers(feature)
        beyond = np.maximum(past[0][:, None] * term + past[1][:, None], 0)
        within = beyond[:-1] - beyond[-1]
        cubes = multiply(mixing[: len(within)].T, within * within * within)
        bends: Array = cubes + mixing[-2][:, None] * beyond[-1] + mixing[-1][:, None]
        return bends

    def export(self, do: Operations, feature: Feature, term: Any) -> Any:
        past, up_to_last, mixing = self._layers(feature)
        beyond = do.dense(term, past, "relu")
        within = do.dense(beyond, up_to_last, None)
        cubes = do.multiply(do.multiply(within, within), within)
        return do.dense(do.join([cubes, beyond]), mixing, None)

    def check(self, features: Sequence[Feature]) -> None:
        is_known = 0 <= self.feature < len(features)
        require(is_known and isinstance(features[self.feature], NumberFeature), "a spline")
        require(FEWEST_KNOTS <= len(self.knots) <= MOST_KNOTS_READ, "a spline's knots")
        require(np.all(np.diff(self.knots) > 0), "a spline's knots")
        require(len(self.centers) == len(self.scales) == len(self.knots) - 2, "a spline")
        require(min(self.scales) > 0, "a spline")


@dataclass(frozen=True)
class Splines(Step, tag="splines"):
    """A feature's bends follow its own term, and are named as in rms: Age', Age''."""

    splines: tuple[Spline, ...]

    @classmethod
    def fit(
        cls,
        features: Sequence[Feature],
        before: Sequence[Term],
        rows: TrainingRows,
        settings: Settings,
    ) -> Work[Self | None]:
        counts, splines = splines_in(settings.spline, settings.features), []
        for place, feature in enumerate(features):
            if count := counts.get(feature.name):
                splines.append(
                    Spline.fit(place, feature, rows.source(place), count, settings.scale)
                )
                yield Progress("Preparing the features", 1.0)
        return cls(tuple(splines)) if splines else None

    def terms(self, features: Sequence[Feature], before: Sequence[Term]) -> list[Term]:
        bends: dict[tuple[int, ...], list[Term]] = {}
        for spline in self.splines:
            spline.check(features)
            name, own = features[spline.feature].name, (spline.feature,)
            bends[own] = [
                Term(name + "'" * bend, own, bends=(bend,), center=center, scale=scale)
                for bend, (center, scale) in enumerate(
                    zip(spline.centers, spline.scales, strict=True), start=1
                )
            ]
        return [each for term in before for each in (term, *bends.get(term.features, ()))]

    def check(self, terms: Sequence[Term]) -> None:
        require(0 < len({s.feature for s in self.splines}) == len(self.splines), "the splines")

    def apply(
        self,
        features: Sequence[Feature],
        before: Sequence[Term],
        after: Sequence[Term],
        inputs: Array,
    ) -> Array:
        expanded = np.empty((len(after), inputs.shape[1]))
        kept = [place for place, term in enumerate(after) if not term.bends]
        expanded[kept] = inputs
        places = {after[place].features[0]: place for place in kept}
        for spline in self.splines:
            own = places[spline.feature]
            bends = spline.bends(features[spline.feature], expanded[own])
            expanded[own + 1 : own + 1 + len(bends)] = bends
        return expanded

    def export(
        self,
        do: Operations,
        features: Sequence[Feature],
        after: Sequence[Term],
        columns: Sequence[Any],
    ) -> list[Any]:
        widened = list(columns)
        for spline in self.splines:
            term = columns[spline.feature]
            bends = spline.export(do, features[spline.feature], term)
            widened[spline.feature] = do.join([term, bends])
        return widened
