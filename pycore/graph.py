"""The operations that an export is built from. Each part of a model adds itself with these."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from pycore.plain import Array


class Operations(ABC):
    """ONNX, Keras and the calculator each offer them. Every tensor has one row for each case."""

    @abstractmethod
    def column(self, raw: Any) -> Any: ...

    @abstractmethod
    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        """`by` where `test` equals a number (is NaN, given None), and `values` elsewhere."""

    @abstractmethod
    def places_of_words(self, words: Any, places: dict[str, int], default: int) -> Any: ...

    @abstractmethod
    def look_up(self, places: Any, rows: Array) -> Any: ...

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
    def dense(self, inputs: Any, layer: Array, activation: str | None) -> Any:
        """`layer` has a row for each input, and then a row of biases."""

    @abstractmethod
    def softmax(self, logits: Any) -> Any: ...
