"""A model in Keras' own layers that takes the raw columns. docs/exports.md describes its inputs."""

import warnings
from collections.abc import Callable, Hashable
from functools import cached_property, wraps
from pathlib import Path
from typing import Any

import numpy as np

from pycore.backends.tensorflow_import import float64_keras, import_tensorflow
from pycore.export import keras_text
from pycore.graph import Branches, Operations, Spellings
from pycore.model.model import Model
from pycore.model.raw_cells import export_sources, refuse_dates, takes_words
from pycore.plain import Array

_, keras = import_tensorflow()
ops = keras.ops
_WIDE = {"dtype": "float64"}


def _with_weights(layer: Any, inputs: Any, *weights: Array) -> Any:
    outputs = layer(inputs)
    layer.set_weights(weights)
    return outputs


def _past_rounding(thresholds: Array) -> Array:
    """Keras' `predict` rounds arrays to float32, which must not take 2.45 above 2.45."""
    rounded = np.clip(thresholds, -(2**24), 2**24).astype(np.float32)
    is_short = rounded.astype(str).astype(np.float64) == thresholds
    return np.where(is_short, np.maximum(thresholds, rounded), thresholds)


def _key(argument: Any) -> Hashable:
    if isinstance(argument, np.ndarray):
        return argument.shape, argument.astype(np.float64).tobytes()
    return id(argument) if isinstance(argument, keras.KerasTensor) else repr(argument)


def _made_once(operation: Callable[..., Any]) -> Callable[..., Any]:
    """An average's members mostly prepare a column alike, and a layer is slow to make and load."""

    @wraps(operation)
    def shared(layers: "_Layers", *arguments: Any) -> Any:
        key = (operation, *map(_key, arguments))
        if key not in layers.made:
            # The arguments are kept, so that no other tensor takes one's id.
            layers.made[key] = operation(layers, *arguments), arguments
        return layers.made[key][0]

    return shared


class _Layers(Operations):
    """Numbers live in layers' weights: Keras would round a constant to float32 as it loads."""

    def __init__(self, raw: Any) -> None:
        self._raw = raw
        self.made: dict[Hashable, tuple[Any, object]] = {}
        self.unreadable: list[Any] = []  # each says which cases get no prediction

    @cached_property
    def _zeros(self) -> Any:
        numbers = self._raw
        if numbers.dtype == "string":
            numbers = keras_text.look_up_words(numbers, {"": 0.0}, any_case=True)
        return ops.zeros_like(numbers, dtype="float64")

    def column(self, raw: Any) -> Any:
        return raw

    @_made_once
    def number(self, value: float) -> Any:
        return self.dense(self._zeros, np.array([[0.0], [value]]), None)

    @_made_once
    def apply(self, operation: str, *operands: Any) -> Any:
        if operation == "where":
            return ops.where(ops.greater(operands[0], 0), *operands[1:])
        found = getattr(ops, "isnan" if operation == "is_gap" else operation)(*operands)
        return ops.cast(found, "float64") if found.dtype == "bool" else found

    def constant(self, like: Any, value: float) -> Any:
        return self.number(float(value))

    @_made_once
    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        matches = ops.isnan(test) if equal_to is None else self._equal(test, equal_to)
        return ops.where(matches, self.constant(test, by), values)

    def _equal(self, test: Any, code: float) -> Any:
        """Keras' `predict` rounds arrays to float32 before any layer sees them."""
        matches = ops.equal(test, self.constant(test, code))
        with np.errstate(over="ignore"):
            rounded = np.float32(code)
        if float(rounded) == code:
            return matches
        may_match = ops.equal(test, self.constant(test, float(rounded)))
        if abs(code) < 2**24 and float(str(rounded)) == code:  # 99.9 is still known for 99.9
            return matches | may_match
        # A long code is lost among its neighbours, unless some value shows that none was rounded.
        loss = ops.abs(test - ops.cast(ops.cast(test, "float32"), "float64"))
        is_unrounded = ops.any(ops.greater(loss, 0), axis=0, keepdims=True)
        self.unreadable.append(may_match & ops.logical_not(is_unrounded))
        return matches

    def match_words(self, words: Any, spellings: Spellings) -> Any:
        found = keras_text.look_up_words(words, spellings.any_case or {"": np.nan}, any_case=True)
        if spellings.as_typed:
            as_typed = keras_text.look_up_words(words, spellings.as_typed, any_case=False)
            found = ops.where(ops.isnan(as_typed), found, as_typed)
        return self.replace(found, found, None, spellings.otherwise)

    def numbers_of_words(self, words: Any, known: Any) -> Any:
        numbers, is_plain, has_digits = keras_text.read_numbers(words)
        self.unreadable.append(has_digits & ops.logical_not(is_plain) & ops.equal(known, 0))
        return ops.where(is_plain, numbers, self.constant(numbers, np.nan))

    @_made_once
    def look_up(self, places: Any, rows: Array) -> Any:
        if not rows.shape[1]:
            return None  # a category of one level has no terms
        return keras_text.rows_at(ops.squeeze(places, axis=1), rows)

    def scale(self, values: Any, center: Array, scale: Array) -> Any:
        # With a variance of one half and as much epsilon, this layer is (x - mean) × gamma.
        layer = keras.layers.BatchNormalization(epsilon=0.5, center=False, trainable=False, **_WIDE)
        return _with_weights(layer, values, 1 / scale, center, np.full(len(scale), 0.5))

    def multiply(self, a: Any, b: Any) -> Any:
        return keras.layers.Multiply(**_WIDE)([a, b])

    def join(self, parts: list[Any]) -> Any:
        return keras.layers.Concatenate(**_WIDE)(parts) if len(parts) > 1 else parts[0]

    @_made_once
    def take(self, values: Any, column: int) -> Any:
        return ops.take(values, [column], axis=1)

    def trees(self, values: Any, branches: Branches) -> Any:
        """All the trees go down a level at a time, with a node for each case and tree."""
        is_split, roots = ~branches.is_leaf, branches.roots.astype(np.float64)
        thresholds = _past_rounding(branches.thresholds)
        table = [branches.columns, thresholds, branches.gaps_last, branches.children, is_split]
        questions = keras.layers.Embedding(len(is_split), len(table), **_WIDE)
        questions.build()
        questions.set_weights([np.column_stack(table)])
        nodes = self.dense(self._zeros, np.vstack([0 * roots, roots]), None)
        for _ in range(branches.depth):
            asked = ops.unstack(questions(ops.cast(nodes, "int64")), len(table), axis=2)
            column, threshold, gaps_last, first, may_go_on = asked
            value = ops.take_along_axis(values, ops.cast(column, "int64"), axis=1)
            is_above = ops.cast(ops.greater(value, threshold), "float64")
            nodes = first + may_go_on * ops.where(ops.isnan(value), gaps_last, is_above)
        return ops.sum(keras_text.rows_at(nodes, branches.values), axis=1)

    def dense(self, inputs: Any, layer: Array, activation: str | None) -> Any:
        return _with_weights(
            keras.layers.Dense(layer.shape[1], activation, **_WIDE), inputs, layer[:-1], layer[-1]
        )

    def softmax(self, logits: Any) -> Any:
        return keras.layers.Softmax(**_WIDE)(logits)


def _name_inputs(made: Any, inputs: dict[str, Any]) -> None:
    """Callers use the columns' own names as keys, but a layer's is unique and has no slash."""
    layers = {name: made.get_layer(tensor.name) for name, tensor in inputs.items()}
    taken = {operation.name for operation in made.operations}
    for name, layer in layers.items():
        free = name.replace("/", "∕")
        while free in taken:
            free += "_"
        taken.add(free)
        layer.name = free


def save_keras(model: Model, path: Path) -> None:
    refuse_dates(model, "Keras")
    with float64_keras(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "When providing `inputs` as a dict")
        expected = model.expected(with_outcome=False)
        inputs = {}
        for place, field in enumerate(model.fields):
            kind = "string" if takes_words(expected[field.name]) else "float64"
            inputs[field.name] = keras.Input((1,), dtype=kind, name=f"raw_{place}")
        do = _Layers(min(inputs.values(), key=lambda raw: raw.dtype == "string"))
        outputs = model.export(do, *export_sources(do, model, inputs))
        for cases in do.unreadable:
            outputs = ops.where(cases, do.constant(cases, np.nan), outputs)
        made = keras.Model(inputs, outputs)
        _name_inputs(made, inputs)
        made.save(path)
