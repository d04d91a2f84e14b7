"""A weighted average of models, each with a preparation of its own, as one predictor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pycore.graph import Operations
from pycore.learners.learner import Examples, FoldModel, Predictor, with_one_replaced
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array, Wholes
from pycore.recipe.as_is import NumberedCategory, PlainNumber
from pycore.recipe.features import CategoryFeature, Feature
from pycore.recipe.recipe import Recipe
from pycore.table.columns import NO_LEVEL, Column


def _places(ours: Feature, theirs: Feature) -> Wholes | None:
    """For each of our labels, and then for an unknown value, the source that a member is given."""
    if not (isinstance(ours, CategoryFeature) and isinstance(theirs, CategoryFeature)):
        return None
    known = {level: place for place, level in enumerate(theirs.levels)}
    other = len(theirs.levels) if theirs.has_other else NO_LEVEL
    places = [known.get(level, other) for level in ours.levels]
    if ours.has_other:
        places.append(other)
    if ours.has_missing:
        places.append(len(theirs.labels) - 1 if theirs.has_missing else NO_LEVEL)
    return np.array([*places, NO_LEVEL], np.intp)


def _passing_on(own: Feature, column: Column, members: Sequence[Feature]) -> Feature:
    """A feature that keeps all that any member tells apart."""
    if isinstance(own, PlainNumber):
        return replace(own, keeps_gaps=True)
    categories = [feature for feature in members if isinstance(feature, CategoryFeature)]
    named = {level for feature in categories for level in feature.levels}
    return NumberedCategory.of(
        column,
        np.flatnonzero([level in named for level in column.levels or ()]),
        has_other=any(feature.has_other for feature in categories),
        has_missing=any(feature.has_missing for feature in categories),
    )


def shared_recipe(examples: Examples, models: Sequence[FoldModel]) -> Recipe:
    table, train = examples.selection.table, examples.split.train
    of_members = zip(*(model.recipe.features for model in models), strict=True)
    features = (
        _passing_on(own, table[own.name].take(train), theirs)
        for own, theirs in zip(examples.recipe.features, of_members, strict=True)
    )
    return Recipe(tuple(features), ())


@dataclass(frozen=True, eq=False)
class Member:
    """`places` has an entry for each feature. Its outputs count `weight` times."""

    recipe: Recipe
    predictor: Predictor
    places: tuple[Wholes | None, ...]
    weight: float

    def source(self, feature: int, term: Array) -> Array:
        places = self.places[feature]
        return term if places is None else places.take(term.astype(np.intp))

    def sources(self, inputs: Array) -> list[Array]:
        return [self.source(feature, term) for feature, term in enumerate(inputs)]

    def check(self, recipe: Recipe, outcome: Outcome) -> None:
        require(not isinstance(self.predictor, Members), "a member")
        self.recipe.check()
        self.predictor.check(self.recipe, outcome)
        require(self.recipe.names == recipe.names, "a member's features")
        for ours, theirs, places in zip(
            recipe.features, self.recipe.features, self.places, strict=True
        ):
            if isinstance(ours, NumberedCategory) and isinstance(theirs, CategoryFeature):
                require(places is not None and places.shape == (len(ours.labels) + 1,), "places")
                assert places is not None
                require(NO_LEVEL <= places.min() <= places.max() < len(theirs.labels), "places")
            else:
                is_number = isinstance(ours, PlainNumber) and places is None
                require(is_number and not isinstance(theirs, CategoryFeature), "places")


@dataclass(frozen=True, eq=False)
class Members(Predictor, tag="average"):
    """For classes it is the log odds that are averaged."""

    members: tuple[Member, ...]
    start: float

    @classmethod
    def of(
        cls, recipe: Recipe, outcome: Outcome, shares: Sequence[tuple[FoldModel, float]]
    ) -> Self:
        """Each member standardised the outcome by its own rows, which is put right here."""
        members = (
            Member(
                model.recipe,
                model.predictor,
                tuple(map(_places, recipe.features, model.recipe.features)),
                share * model.outcome.spread / outcome.spread,
            )
            for model, share in shares
        )
        shifts = (share * (model.outcome.offset - outcome.offset) for model, share in shares)
        return cls(tuple(members), sum(shifts) / outcome.spread)

    def check(self, recipe: Recipe, outcome: Outcome) -> None:
        require(self.members and not recipe.steps, "members")
        for member in self.members:
            member.check(recipe, outcome)

    @property
    def parameters(self) -> Array:
        return np.concatenate([member.predictor.parameters for member in self.members])

    @property
    def effort(self) -> int:
        return sum(len(each.recipe.terms) // 4 + each.predictor.effort for each in self.members)

    def predict(self, inputs: Array) -> Array:
        outputs: Any = self.start
        for member in self.members:
            own = member.predictor.predict(member.recipe.encode(member.sources(inputs)))
            outputs = outputs + member.weight * own
        return np.asarray(outputs)

    def varying(self, inputs: Array) -> Callable[[slice, Array], Array]:
        each = [
            with_one_replaced(member.recipe, member.predictor, member.sources(inputs))
            for member in self.members
        ]

        def predict_with(terms: slice, values: Array) -> Array:
            outputs: Any = self.start
            for member, predict in zip(self.members, each, strict=True):
                source = member.source(terms.start, values[0])
                outputs = outputs + member.weight * predict(terms.start, source)
            return np.asarray(outputs)

        return predict_with

    def export(self, do: Operations, inputs: Any, outputs: int) -> Any:
        terms = [do.take(inputs, place) for place in range(len(self.members[0].places))]
        parts = []
        for member in self.members:
            sources = [
                term if places is None else do.look_up(term, places[:, None].astype(np.float64))
                for term, places in zip(terms, member.places, strict=True)
            ]
            parts.append(member.predictor.export(do, member.recipe.export(do, sources), outputs))
        weights = [member.weight * np.eye(outputs) for member in self.members]
        return do.dense(do.join(parts), np.vstack([*weights, np.full(outputs, self.start)]), None)
