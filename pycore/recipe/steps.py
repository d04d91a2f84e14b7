"""What a step that works on several features' terms answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

from pycore.graph import Operations
from pycore.parts import Part
from pycore.plain import Array
from pycore.recipe.features import Feature
from pycore.settings import Settings
from pycore.work import Work

Powers: TypeAlias = tuple[tuple[int, int], ...]  # (feature, power) pairs; () is the constant


class TrainingRows(NamedTuple):
    """What a step may learn from."""

    source: Callable[[int], Array]  # of the feature at a place, with its gaps
    pieces: Callable[[int], Iterator[tuple[slice, Array]]]  # of the inputs so far, for a width


class Term(NamedTuple):
    """One model input: a product of powers of numbers, a level of a category, a spline's bend, or
    the product of two other terms."""

    name: str
    features: tuple[int, ...]
    powers: Powers = ()
    bends: tuple[int, ...] = ()  # for each of its features, which bend of its spline, or 0
    factors: tuple[int, ...] = ()  # the places of the terms that it multiplies
    center: float = 0.0  # with `scale`, of a bend in the table's own units
    scale: float = 1.0

    def is_curved_in(self, feature: int) -> bool:
        bend = dict(zip(self.features, self.bends, strict=False)).get(feature, 0)
        return bend > 0 or dict(self.powers).get(feature, 0) > 1


class Step(Part, ABC):
    """It makes new terms from those before it. Inputs have a row a term, and a column a case."""

    @classmethod
    @abstractmethod
    def fit(
        cls,
        features: Sequence[Feature],
        before: Sequence[Term],
        rows: TrainingRows,
        settings: Settings,
    ) -> Work[Self | None]:
        """None if the settings do not ask for it."""

    @abstractmethod
    def terms(self, features: Sequence[Feature], before: Sequence[Term]) -> list[Term]: ...

    @abstractmethod
    def check(self, terms: Sequence[Term]) -> None:
        """Whether what a file gave is consistent."""

    @abstractmethod
    def apply(
        self,
        features: Sequence[Feature],
        before: Sequence[Term],
        after: Sequence[Term],
        inputs: Array,
    ) -> Array: ...

    def unscale(self, weights: Array) -> Array:
        """A linear model's weights and biases, had this step not scaled its terms."""
        return weights

    @abstractmethod
    def export(
        self,
        do: Operations,
        features: Sequence[Feature],
        after: Sequence[Term],
        columns: Sequence[Any],
    ) -> list[Any]:
        """`columns` has a tensor for each feature. The result goes to the next step in its
        place, and the last step's is joined in order. None stands for no terms."""
