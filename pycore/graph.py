"""The operations that an export is built from. Each part of a model adds itself with these."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pycore.plain import Array


class Spellings(NamedTuple):
    """The value of each word, once its spaces and accents are tidied as the reader tidies them."""

    as_typed: dict[str, float]
    any_case: dict[str, float]  # by `casefold`, for the words that are not in `as_typed`
    otherwise: float


class Branches(NamedTuple):
    """Trees, with an entry for each of their nodes. A leaf is its own first child.

    A case goes to the second child if its value in the node's column is above the threshold, or
    if that is a gap and gaps come last.
    """

    roots: Array
    columns: Array
    thresholds: Array
    gaps_last: Array
    children: Array
    values: Array  # a row for each node
    depth: int

    @property
    def is_leaf(self) -> Array:
        found: Array = self.children == np.arange(len(self.children))
        return found


class Arithmetic(ABC):
    """What formulas are worked out with, on one number for each case. NumPy offers it too."""

    knows_every_label = False  # an export takes all that the model does not name for one

    @abstractmethod
    def number(self, value: float) -> Any: ...

    @abstractmethod
    def apply(self, operation: str, *operands: Any) -> Any:
        """add, subtract, multiply, divide, power, log, exp, sqrt, abs, floor, or round with halves
        to even, all as IEEE 754 has them. less, equal and is_gap give 1 or 0. where gives its
        second operand where its first is 1, and else its third."""

    @abstractmethod
    def pick(self, places: Any, values: Sequence[float]) -> Any:
        """The value at each place, and NaN for NaN."""


class Operations(Arithmetic):
    """ONNX, Keras and the calculator each offer them. Every tensor has one row for each case."""

    @abstractmethod
    def column(self, raw: Any) -> Any: ...

    @abstractmethod
    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        """`by` where `test` equals a number (is NaN, given None), and `values` elsewhere."""

    @abstractmethod
    def constant(self, like: Any, value: float) -> Any:
        """The same number for each case of a tensor of one column."""

    @abstractmethod
    def match_words(self, words: Any, spellings: Spellings) -> Any: ...

    @abstractmethod
    def numbers_of_words(self, words: Any, known: Any) -> Any:
        """The number that each is, such as -12.5, or NaN. Where other text has digits and `known`
        is 0, it may be a number in another dress, and the case gets no prediction."""

    @abstractmethod
    def look_up(self, places: Any, rows: Array) -> Any: ...

    def pick(self, places: Any, values: Sequence[float]) -> Any:
        rows = np.append(values, 0.0)[:, None]
        found = self.look_up(self.replace(places, places, None, len(values)), rows)
        return self.replace(found, places, None, np.nan)

    def one_hot(self, places: Any, shares: Sequence[float]) -> Any:
        """Without the first level. The place after the last stands for the average level."""
        return self.look_up(places, np.vstack([np.eye(len(shares)), shares])[:, 1:])

    @abstractmethod
    def scale(self, values: Any, center: Array, scale: Array) -> Any: ...

    @abstractmethod
    def multiply(self, a: Any, b: Any) -> Any: ...

    @abstractmethod
    def join(self, parts: list[Any]) -> Any: ...

    @abstractmethod
    def take(self, values: Any, column: int) -> Any: ...

    @abstractmethod
    def trees(self, values: Any, branches: Branches) -> Any:
        """The sum of the values of the leaves that each case reaches."""

    @abstractmethod
    def dense(self, inputs: Any, layer: Array, activation: str | None) -> Any:
        """`layer` has a row for each input, and then a row of biases."""

    @abstractmethod
    def softmax(self, logits: Any) -> Any: ...
