"""Any predictor, with its outputs multiplied by a slope and then shifted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pycore.graph import Operations
from pycore.learners.dense import Linear
from pycore.learners.learner import Predictor
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Recalibrated(Predictor, tag="recalibrated"):
    """`shifts` has one for each output."""

    inner: Predictor
    slope: float
    shifts: Array

    def check(self, recipe: Recipe, outcome: Outcome) -> None:
        require(not isinstance(self.inner, Recalibrated), "the recalibrated model")
        require(self.shifts.shape == (outcome.outputs,), "shifts")
        self.inner.check(recipe, outcome)

    def _corrected(self, outputs: Array) -> Array:
        corrected: Array = self.slope * outputs + self.shifts[:, None]
        return corrected

    def predict(self, inputs: Array) -> Array:
        return self._corrected(self.inner.predict(inputs))

    def varying(self, inputs: Array) -> Callable[[slice, Array], Array]:
        predict_with = self.inner.varying(inputs)
        return lambda terms, values: self._corrected(predict_with(terms, values))

    @property
    def parameters(self) -> Array:
        return np.concatenate([self.inner.parameters, [self.slope], self.shifts])

    @property
    def effort(self) -> int:
        return self.inner.effort

    def export(self, do: Operations, inputs: Any, outputs: int) -> Any:
        layer = np.vstack([self.slope * np.eye(outputs), self.shifts])
        return do.dense(self.inner.export(do, inputs, outputs), layer, None)


def recalibrated(predictor: Predictor, slope: float, shifts: Array) -> Predictor:
    """A regression stays one, so that it still has an equation. Its old errors no longer hold."""
    if not isinstance(predictor, Linear):
        return Recalibrated(predictor, slope, shifts)
    weights = slope * predictor.weights
    weights[-1] += shifts
    return replace(predictor, weights=weights, inference=None, pooled=None)
