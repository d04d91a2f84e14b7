"""A model as an ONNX graph that takes the raw columns. docs/exports.md describes its inputs."""

from typing import Any

import numpy as np

from pycore.errors import import_extra
from pycore.export.calculator import decision_of
from pycore.graph import Operations
from pycore.model.model import Model
from pycore.plain import Json, to_json
from pycore.release import VERSION

onnx = import_extra("onnx", "onnx")
OPSET, ML_OPSET, IR_VERSION = 18, 3, 9


class _Graph(Operations):
    """A tensor is the name of a node's output."""

    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in taken))

    def _name(self) -> str:
        return f"{self._prefix}{len(self.nodes) + len(self.constants)}"

    def node(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(onnx.helper.make_node(kind, names, [name or self._name()], **attributes))
        return str(self.nodes[-1].output[0])

    def constant(self, value: Any) -> str:
        array = value if isinstance(value, np.ndarray) else np.array(value, dtype=np.float64)
        self.constants.append(onnx.numpy_helper.from_array(array, self._name()))
        return str(self.constants[-1].name)

    def column(self, raw: Any) -> Any:
        return self.node("Reshape", raw, np.array([-1, 1], dtype=np.int64))

    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        matches = (
            self.node("IsNaN", test) if equal_to is None else self.node("Equal", test, equal_to)
        )
        return self.node("Where", matches, by, values)

    def places_of_words(self, words: Any, places: dict[str, int], default: int) -> Any:
        keys: Json = {
            "keys_strings": list(places),
            "values_int64s": list(places.values()),
            "default_int64": default,
        }
        return self.node("LabelEncoder", words, domain="ai.onnx.ml", **keys)

    def look_up(self, places: Any, rows: Any) -> Any:
        flat = self.node(
            "Reshape",
            self.node("Cast", places, to=onnx.TensorProto.INT64),
            np.array([-1], dtype=np.int64),
        )
        return self.node("Gather", rows, flat)

    def scale(self, values: Any, center: Any, scale: Any) -> Any:
        return self.node("Div", self.node("Sub", values, center), scale)

    def multiply(self, a: Any, b: Any) -> Any:
        return self.node("Mul", a, b)

    def join(self, parts: list[Any]) -> Any:
        return self.node("Concat", *parts, axis=1)

    def dense(self, inputs: Any, layer: Any, activation: str | None) -> Any:
        sums = self.node("Add", self.node("MatMul", inputs, layer[:-1]), layer[-1])
        return self.node(activation.capitalize(), sums) if activation else sums

    def softmax(self, logits: Any) -> Any:
        return self.node("Softmax", logits)


def onnx_bytes(model: Model) -> bytes:
    helper, types = onnx.helper, onnx.TensorProto
    names = model.recipe.names
    graph = _Graph(names)
    outputs = model.export(graph, names)
    result = "probabilities" if model.outcome.classes else "prediction"
    while result in names:
        result += "_"
    graph.node("Identity", outputs, name=result)
    inputs = [
        helper.make_tensor_value_info(
            n, types.STRING if model.is_text(n) else types.DOUBLE, ["rows"]
        )
        for n in names
    ]
    made = helper.make_model(
        helper.make_graph(
            graph.nodes,
            model.title,
            inputs,
            [helper.make_tensor_value_info(result, types.DOUBLE, ["rows", model.outcome.outputs])],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", ML_OPSET)],
        ir_version=IR_VERSION,
        producer_name="Pycore Lab",
        producer_version=VERSION,
    )
    helper.set_model_props(made, {key: to_json(value) for key, value in decision_of(model).items()})
    onnx.checker.check_model(made)
    return bytes(made.SerializeToString())
