"""A new case's gap, filled from its other features and never from its outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.graph import Operations
from pycore.parts import Part, require
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature


@dataclass(frozen=True, eq=False)
class Fill(Part, tag="fill"):
    """A linear regression of one feature's terms on those of its `predictors`.

    `weights` has a row for each of their terms and then the biases, and a column for each term
    that is filled: a number's one, or a category's levels, whose `(missing)` term stays 1. `error`
    is a square root of the covariance that the regression leaves unexplained.
    """

    feature: int
    predictors: tuple[int, ...]
    weights: Array
    error: Array

    def check(self, features: Sequence[Feature]) -> None:
        places = (self.feature, *self.predictors)
        are_known = all(0 <= place < len(features) for place in places)
        require(are_known and len(set(places)) == len(places) > 1, "a fill")
        feature = features[self.feature]
        filled = len(feature.term_names)
        if not isinstance(feature, NumberFeature):
            require(isinstance(feature, CategoryFeature) and feature.has_missing, "a fill")
            filled -= 1
        widths = [len(features[place].term_names) for place in self.predictors]
        require(
            filled and all(widths) and self.weights.shape == (sum(widths) + 1, filled), "a fill"
        )
        require(self.error.shape == (filled, filled), "a fill")

    def gaps(self, feature: Feature, source: Array, terms: Array) -> Array:
        """1 for a gap. An unseen level is a gap in part, being the average of all the levels."""
        gaps: Array = np.isnan(source) * 1.0 if isinstance(feature, NumberFeature) else terms[-1]
        return gaps

    def apply(self, feature: Feature, source: Array, inputs: Array, spans: Sequence[slice]) -> None:
        terms = inputs[spans[self.feature]]
        gaps = self.gaps(feature, source, terms)
        cases = np.flatnonzero(gaps)
        if not len(cases):
            return
        known = inputs[np.r_[tuple(spans[place] for place in self.predictors)][:, None], cases]
        expected = multiply(self.weights[:-1].T, known) + self.weights[-1][:, None]
        if isinstance(feature, NumberFeature):
            terms[:, cases] = np.clip(expected, *_range(feature))
        else:
            terms[:-1, cases] += gaps[cases] * expected

    def export(self, do: Operations, feature: Feature, source: Any, columns: Sequence[Any]) -> Any:
        """The feature's terms, with what `apply` would add to them."""
        terms, known = columns[self.feature], do.join([columns[p] for p in self.predictors])
        width = len(feature.term_names)
        if isinstance(feature, NumberFeature):
            low, high = _range(feature)
            # Clipping z gives low + relu(z - low) - relu(z - high).
            layer = np.hstack([self.weights, self.weights])
            layer[-1] -= low, high
            typical = (feature.fill - feature.center) / feature.scale
            clipping = np.array([[1.0], [-1.0], [low - typical]])
            change = do.dense(do.dense(known, layer, "relu"), clipping, None)
            gaps = do.replace(do.constant(source, 0.0), source, None, 1.0)
        else:
            change = do.dense(known, np.pad(self.weights, ((0, 0), (0, 1))), None)
            last_for_all = np.zeros((width + 1, width))
            last_for_all[-2] = 1
            gaps = do.dense(terms, last_for_all, None)
        adding = np.vstack([np.eye(width), np.eye(width), np.zeros(width)])
        return do.dense(do.join([terms, do.multiply(gaps, change)]), adding, None)


def _range(feature: NumberFeature) -> tuple[float, float]:
    """Of its term in training."""
    low, high = feature.low - feature.center, feature.high - feature.center
    return low / feature.scale, high / feature.scale
