"""A model's whole computation, written once for any framework that offers these operations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from pycore.plain import Array, Json
from pycore.table.cells import BLANK_MARKS


class Operations(ABC):
    """Every tensor has one line for each row."""

    @abstractmethod
    def column(self, raw: Any) -> Any: ...

    @abstractmethod
    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        """`by` where `test` equals a number (is NaN, given None), and `values` elsewhere."""

    @abstractmethod
    def places_of_words(self, words: Any, places: dict[str, int], default: int) -> Any: ...

    @abstractmethod
    def look_up(self, places: Any, rows: Array) -> Any: ...

    @abstractmethod
    def scale(self, values: Any, center: Array, scale: Array) -> Any: ...

    @abstractmethod
    def multiply(self, a: Any, b: Any) -> Any: ...

    @abstractmethod
    def join(self, parts: list[Any]) -> Any: ...

    @abstractmethod
    def dense(self, inputs: Any, layer: Array, activation: str | None) -> Any: ...


def _number(do: Operations, feature: Json, raw: Any) -> Any:
    values = raw
    for gap in (None, *feature["gaps"]):
        values = do.replace(values, raw, gap, feature["fill"])
    for old, new in feature["recodes"]:
        values = do.replace(values, raw, old, feature["fill"] if new is None else new)
    return do.scale(values, np.array([feature["center"]]), np.array([feature["scale"]]))


def _category(do: Operations, feature: Json, raw: Any) -> Any:
    """One-hot without the reference, by looking up a row; the last row is the average level."""
    size, levels = len(feature["labels"]), feature["levels"]
    other, missing = (feature[key] % (size + 1) for key in ("other", "missing"))
    if feature["is_text"]:
        exact = dict.fromkeys((*sorted(BLANK_MARKS), "na", *feature["gaps"]), missing)
        exact |= {level: place for place, level in enumerate(levels)}
        exact |= {old: exact.get(new, other) for old, new in feature["recodes"]}
        loose = {
            case(word): place
            for word, place in exact.items()
            for case in (str.lower, str.upper, str.title)
        }
        places = do.places_of_words(raw, loose | exact, other)
    else:
        codes: dict[float | None, int] = {float(level): place for place, level in enumerate(levels)}
        codes |= dict.fromkeys((None, *feature["gaps"]), missing)
        codes |= {old: codes.get(new, other) for old, new in feature["recodes"]}
        places = do.dense(do.replace(raw, raw, None, 0.0), np.array([[0.0], [other]]), None)
        for code, place in codes.items():
            places = do.replace(places, raw, code, float(place))
    return do.look_up(places, np.vstack([np.eye(size), feature["shares"]])[:, 1:])


def build_outputs(do: Operations, spec: Json, raws: Sequence[Any]) -> Any:
    """Logits, or the number in the outcome's units."""
    encoded = [
        (_category if "labels" in feature else _number)(do, feature, do.column(raw))
        for feature, raw in zip(spec["features"], raws, strict=True)
    ]
    parts = []
    for term in spec["terms"]:
        if term["powers"]:
            parts.append(
                reduce(
                    do.multiply, (encoded[f] for f, power in term["powers"] for _ in range(power))
                )
            )
        elif term["level"] == 1:
            parts.append(encoded[term["feature"]])
    centers, scales = (
        np.array([term[key] for term in spec["terms"]]) for key in ("center", "scale")
    )
    units = do.scale(do.join(parts), centers, scales)
    *hidden, last = map(np.array, spec["layers"])
    for layer in hidden:
        units = do.dense(units, layer, spec["activation"])
    last *= spec["scale"]
    last[-1] += spec["center"]
    return do.dense(units, last, None)
