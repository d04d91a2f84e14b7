"""A model in Keras' own layers that takes the raw columns. docs/exports.md describes its inputs."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from pycore.backends.tensorflow_import import float64_keras, import_tensorflow
from pycore.graph import Operations
from pycore.model.model import Model
from pycore.plain import Array

_, keras = import_tensorflow()
_WIDE = {"dtype": "float64"}


def _with_weights(layer: Any, inputs: Any, *weights: Array) -> Any:
    outputs = layer(inputs)
    layer.set_weights(weights)
    return outputs


class _Layers(Operations):
    """Numbers live in layers' weights: Keras would round a constant to float32 as it loads."""

    def column(self, raw: Any) -> Any:
        return raw

    def _constant(self, like: Any, value: float) -> Any:
        return self.dense(keras.ops.zeros_like(like), np.array([[0.0], [value]]), None)

    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        ops = keras.ops
        matches = ops.isnan(test)
        if equal_to is not None:
            # `predict` rounds its inputs to float32, so codes are compared at that precision.
            code = self._constant(test, equal_to)
            matches = ops.equal(ops.cast(test, "float32"), ops.cast(code, "float32"))
        return ops.where(matches, self._constant(test, by), values)

    def places_of_words(self, words: Any, places: dict[str, int], default: int) -> Any:
        # Keras stores a vocabulary as lines of text, and would lose an empty word.
        blank = places[""]
        others = {word: place for word, place in places.items() if word}
        found = keras.layers.StringLookup(vocabulary=list(others), mask_token="", oov_token="\x1f")(
            words
        )
        return self.look_up(
            found, np.array([blank, default, *others.values()], dtype=np.float64)[:, None]
        )

    def look_up(self, places: Any, rows: Array) -> Any:
        if not rows.shape[1]:
            return None  # a category of one level has no terms
        flat = keras.ops.cast(keras.ops.squeeze(places, axis=1), "int64")
        return _with_weights(keras.layers.Embedding(*rows.shape, **_WIDE), flat, rows)

    def scale(self, values: Any, center: Array, scale: Array) -> Any:
        # With a variance of one half and as much epsilon, this layer is (x - mean) × gamma.
        layer = keras.layers.BatchNormalization(epsilon=0.5, center=False, trainable=False, **_WIDE)
        return _with_weights(layer, values, 1 / scale, center, np.full(len(scale), 0.5))

    def multiply(self, a: Any, b: Any) -> Any:
        return keras.layers.Multiply(**_WIDE)([a, b])

    def join(self, parts: list[Any]) -> Any:
        return keras.layers.Concatenate(**_WIDE)(parts) if len(parts) > 1 else parts[0]

    def dense(self, inputs: Any, layer: Array, activation: str | None) -> Any:
        return _with_weights(
            keras.layers.Dense(layer.shape[1], activation, **_WIDE), inputs, layer[:-1], layer[-1]
        )

    def softmax(self, logits: Any) -> Any:
        return keras.layers.Softmax(**_WIDE)(logits)


def save_keras(model: Model, path: Path) -> None:
    with float64_keras(), warnings.catch_warnings():
        # A layer's name cannot hold a slash, but the key that callers use may.
        warnings.filterwarnings("ignore", "When providing `inputs` as a dict")
        inputs = {
            name: keras.Input(
                (1,),
                dtype="string" if model.is_text(name) else "float64",
                name=name.replace("/", "∕"),
            )
            for name in model.recipe.names
        }
        keras.Model(inputs, model.export(_Layers(), list(inputs.values()))).save(path)
