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
Pieces: TypeAlias = Callable[[int], Iterator[tuple[slice, Array]]]


class Term(NamedTuple):
    """One model input: a product of powers of numbers, or one level of a category."""

    name: str
    features: tuple[int, ...]
    powers: Powers = ()


class Step(Part, ABC):
    """It makes new terms from those before it. Inputs have a row a term, and a column a case."""

    @classmethod
    @abstractmethod
    def fit(
        cls, features: Sequence[Feature], before: Sequence[Term], pieces: Pieces, settings: Settings
    ) -> Work[Self | None]:
        """None if the settings do not ask for it. `pieces(width)` gives the training inputs."""

    @abstractmethod
    def terms(self, features: Sequence[Feature], before: Sequence[Term]) -> list[Term]: ...

    @abstractmethod
    def check(self, terms: Sequence[Term]) -> None:
        """Whether what a file gave is consistent."""

    @abstractmethod
    def apply(self, before: Sequence[Term], after: Sequence[Term], inputs: Array) -> Array: ...

    def unscale(self, weights: Array) -> Array:
        """A linear model's weights and biases, had this step not scaled its terms."""
        return weights

    @abstractmethod
    def export(self, do: Operations, after: Sequence[Term], columns: Sequence[Any]) -> list[Any]:
        """`columns` has a tensor for each feature. The result's tensors are joined in order."""
