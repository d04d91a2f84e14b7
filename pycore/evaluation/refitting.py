"""One regression, solved again for sample after sample of the same rows.

It gives what `Fit` would for each. On a small table most of that time is spent on what every
sample has in common, which is done once here.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pycore.backends.interface import Network, Problem
from pycore.learners import learner_of
from pycore.learners.exact import Solution, solve
from pycore.learners.learner import Examples
from pycore.learners.problem import problem_of
from pycore.learners.triangle import outputs_for
from pycore.outcomes import Outcome
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.recipe import FEATURES, Recipe
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.settings import Settings
from pycore.work import Work

_MOST_ROWS = 50_000  # since it holds them encoded three times over


def can_refit(selection: Selection, settings: Settings) -> bool:
    is_one_solve = settings.optimizer == "exact" and settings.impute != "multiple"
    return is_one_solve and selection.development_rows <= _MOST_ROWS


def _posed(examples: Examples, settings: Settings) -> Work[Problem]:
    network = Network((len(examples.recipe.terms), examples.outcome.outputs), "relu")
    return problem_of(examples, network, settings)


@dataclass(frozen=True, eq=False)
class Refitting:
    """The fit to all the rows. `numbers` are the features whose preparation cannot matter."""

    examples: Examples
    settings: Settings
    problem: Problem
    solution: Solution
    numbers: list[Feature]

    @classmethod
    def of(cls, selection: Selection, settings: Settings, rows: Array) -> Work[Self]:
        split = Split(rows, rows[:0], rows[:0])
        examples = yield from learner_of(settings).examples(selection, split, settings)
        problem = yield from _posed(examples, settings)
        solution = yield from solve(problem, len(rows))
        numbers: list[Feature] = []
        if not (solution.l2 or settings.degree):
            # With no penalty and no gap to fill, any center and scale give the same predictions.
            numbers = [
                feature
                for feature in examples.recipe.features
                if isinstance(feature, NumberFeature)
                and not selection.table[feature.name].take(rows).missing
            ]
        return cls(examples, settings, problem, solution, numbers)

    def outputs(self, sample: Array) -> Work[tuple[Outcome, Array]]:
        """For every row, by the model of those at these places among them."""
        selection, split, _, outcome, _ = self.examples
        settings, rows = self.settings, split.train[sample]
        if not outcome.has_baseline_hazard:  # which is all that it learns, and comes last
            outcome = selection.kind.fit(selection.table, rows, settings)
        recipe = yield from Recipe.fit(selection.table, rows, settings, FEATURES, self.numbers)
        whole = self.problem
        if not self._encodes_alike(recipe):
            whole = yield from _posed(self.examples._replace(recipe=recipe), settings)
        truth = selection.truth.take(rows, axis=0)
        problem = replace(
            whole,
            inputs=whole.matrix.take(sample, axis=0),
            targets=outcome.targets(truth),
            class_weights=outcome.row_weights(settings),
        )
        solution = yield from solve(problem, len(rows), guess=self._guess(recipe))
        if solution.l2 and self.numbers:  # under separation, a penalty makes their scale matter
            return (yield from replace(self, numbers=[]).outputs(sample))
        weights = np.vstack([solution.weights[-1:], solution.weights[:-1]]).T
        linear = outputs_for(weights, whole.matrix)
        outcome = outcome.with_baseline_hazard(outcome.rescale(linear.take(sample, axis=1)), truth)
        return outcome, outcome.rescale(linear)

    def _encodes_alike(self, recipe: Recipe) -> bool:
        """Levels' shares may differ. They stand in for a gap or for an unknown level."""
        usual, table = self.examples.recipe, self.examples.selection.table
        if recipe.steps or usual.steps:
            return False
        return all(
            own is other
            or (
                isinstance(own, CategoryFeature)
                and isinstance(other, CategoryFeature)
                and own.labels == other.labels
                and not table[own.name].missing
            )
            for own, other in zip(recipe.features, usual.features, strict=True)
        )

    def _guess(self, recipe: Recipe) -> Array:
        """The weights for all the rows, by the terms' names, since a sample may lack a level."""
        places = {term.name: place for place, term in enumerate(self.examples.recipe.terms)}
        weights = self.solution.weights
        padded = np.vstack([weights, np.zeros_like(weights[:1])])
        return padded[[*(places.get(term.name, -1) for term in recipe.terms), -2]]
