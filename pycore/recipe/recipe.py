"""From a table to a model's inputs. A new step is one file here, and one line below."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from pycore import limits
from pycore.errors import TableError
from pycore.graph import Operations
from pycore.parts import Part, require
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.fills import Fill
from pycore.recipe.interactions import Interactions, Pair
from pycore.recipe.polynomial import Polynomial
from pycore.recipe.splines import Spline, Splines
from pycore.recipe.steps import Step, Term, TrainingRows
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Progress, Work, row_spans

# Each column becomes the first feature that takes it. Then each step has its turn.
FEATURES: list[type[Feature]] = [NumberFeature, CategoryFeature]
STEPS: list[type[Step]] = [Polynomial, Splines, Interactions]


@dataclass(frozen=True)
class Recipe(Part, tag="recipe"):
    features: tuple[Feature, ...]
    steps: tuple[Step, ...]
    fills: tuple[Fill, ...] = ()  # applied in turn, before the steps

    @classmethod
    def fit(
        cls,
        table: Table,
        rows: Array,
        settings: Settings,
        kinds: Sequence[type[Feature]],
        known: Sequence[Feature] = (),
    ) -> Work[Self]:
        """Features that are `known` are taken as they are."""
        features, by_name = [], {feature.name: feature for feature in known}
        for name in settings.features:
            if name in by_name:
                features.append(by_name[name])
                continue
            column = table[name].take(rows)
            features.append(next(filter(None, (kind.fit(column, settings) for kind in kinds))))
            yield Progress("Preparing the features", len(features) / len(settings.features))
        recipe = cls(tuple(features), ())
        if not recipe.terms:
            raise TableError("No feature varies among the training rows. Add rows or features.")

        def pieces(of: Recipe, width: int) -> Iterator[tuple[slice, Array]]:
            limits.MATRIX_CELLS.check(len(rows) * (width - len(of.terms)), "Encoded, it would have")
            return of.pieces(table, rows, width)

        def source(place: int) -> Array:
            return features[place].source(table[features[place].name].take(rows))

        for kind in STEPS:
            training = TrainingRows(source, partial(pieces, recipe))
            step = yield from kind.fit(features, recipe.terms, training, settings)
            if step:
                recipe = replace(recipe, steps=(*recipe.steps, step))
        limits.MATRIX_CELLS.check(
            table.rows * recipe.usual_entries, "Encoded, the table would have"
        )
        return recipe

    def check(self) -> None:
        require(self.features, "recipe")
        for feature in self.features:
            feature.check()
        for fill in self.fills:
            fill.check(self.features)
        kinds = [type(step) for step in self.steps]
        require(kinds == [kind for kind in STEPS if kind in kinds], "the steps")
        require(Polynomial not in kinds or len(kinds) == 1, "the steps")
        for step, terms in zip(self.steps, self._stages[1:], strict=True):
            step.check(terms)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def splines(self) -> list[Spline]:
        return [each for step in self.steps if isinstance(step, Splines) for each in step.splines]

    @property
    def pairs(self) -> list[Pair]:
        return [
            pair for step in self.steps if isinstance(step, Interactions) for pair in step.pairs
        ]

    @property
    def has_chosen_terms(self) -> bool:
        return bool(self.splines or self.pairs)

    @cached_property
    def curved(self) -> list[int]:
        """The features of which the steps make new terms, so that no one weight is their effect."""
        own = set(self._stages[0])
        return sorted({place for term in self.terms if term not in own for place in term.features})

    @cached_property
    def _stages(self) -> list[list[Term]]:
        """The features' own terms, and the terms after each step."""
        own = [
            Term(name, (place,), ((place, 1),) if isinstance(feature, NumberFeature) else ())
            for place, feature in enumerate(self.features)
            for name in feature.term_names
        ]
        return list(accumulate(self.steps, lambda t, s: s.terms(self.features, t), initial=own))

    @property
    def terms(self) -> list[Term]:
        return self._stages[-1]

    @cached_property
    def spans(self) -> list[slice]:
        """Where each feature's own terms lie, before any step."""
        ends = accumulate((len(feature.term_names) for feature in self.features), initial=0)
        return [slice(start, end) for start, end in pairwise(ends)]

    @cached_property
    def untouched_spans(self) -> dict[int, slice]:
        """Where the terms end up, of each feature that no step changes or makes terms from."""
        if any(self.fills or isinstance(step, Polynomial) for step in self.steps):
            return {}  # a polynomial scales every term, and a fill feeds any of them to a step
        starts: dict[int, int] = {}
        for start, term in enumerate(self.terms):
            starts.setdefault(term.features[0], start)
        return {
            place: slice(starts.get(place, 0), starts.get(place, 0) + len(feature.term_names))
            for place, feature in enumerate(self.features)
            if place not in self.curved
        }

    def sources(self, table: Table) -> list[Array]:
        return [feature.source(table[feature.name]) for feature in self.features]

    def encode(self, sources: Sequence[Array]) -> Array:
        """The inputs for some cases: a row for each term, and a column for each case."""
        return self.after_steps(self.own_terms(sources))

    def own_terms(self, sources: Sequence[Array]) -> Array:
        """The features' terms with their gaps filled, before any step."""
        inputs = np.empty((len(self._stages[0]), len(sources[0])))
        with np.errstate(over="ignore", invalid="ignore"):
            for feature, source, span in zip(self.features, sources, self.spans, strict=True):
                feature.encode(source, inputs[span])
            for fill in self.fills:
                fill.apply(self.features[fill.feature], sources[fill.feature], inputs, self.spans)
        return inputs

    def after_steps(self, inputs: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            for step, (before, after) in zip(self.steps, pairwise(self._stages), strict=True):
                inputs = step.apply(self.features, before, after, inputs)
        return inputs

    def pieces(
        self, table: Table, rows: Array | None = None, width: int = 0
    ) -> Iterator[tuple[slice, Array]]:
        """The inputs for these rows (all by default), few enough at a time to be `width` wide."""
        sources = self.sources(table)
        for span in row_spans(table.rows if rows is None else len(rows), width or len(self.terms)):
            chosen = span if rows is None else rows[span]
            yield span, self.encode([source[chosen] for source in sources])

    def export(self, do: Operations, sources: Sequence[Any]) -> Any:
        """What `encode` does."""
        columns = [f.export(do, source) for f, source in zip(self.features, sources, strict=True)]
        for fill in self.fills:
            place = fill.feature
            columns[place] = fill.export(do, self.features[place], sources[place], columns)
        parts = [c if f.term_names else None for c, f in zip(columns, self.features, strict=True)]
        for step, terms in zip(self.steps, self._stages[1:], strict=True):
            parts = step.export(do, self.features, terms, parts)
        return do.join([part for part in parts if part is not None])

    @property
    def usual_entries(self) -> int:
        """How many of a case's terms are not zero: all but the levels that it lacks."""
        categories = sum(isinstance(feature, CategoryFeature) for feature in self.features)
        others = {(t.features, t.powers, t.bends) for t in self.terms if t.powers or t.bends}
        return categories + len(others)
