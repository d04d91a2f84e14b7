"""A model as an ONNX graph that takes the raw columns. docs/exports.md describes its inputs."""

from collections import defaultdict
from typing import Any

import numpy as np

from pycore.errors import import_extra
from pycore.export.calculator import decision_of
from pycore.export.letters import MOST_DIGITS, WIDE_DIGITS, pattern_of
from pycore.graph import Branches, Operations, Spellings
from pycore.model.model import Model
from pycore.model.raw_cells import export_sources, refuse_dates, takes_words
from pycore.plain import to_json
from pycore.release import VERSION

onnx = import_extra("onnx", "onnx")
OPSET, TEXT_OPSET, IR_VERSION = 18, 20, 9  # regular expressions came with opset 20
_ML, ML_OPSET, ML_IR_VERSION = "ai.onnx.ml", 5, 10  # the first with trees in float64
_OPERATORS = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "power": "Pow",
    "log": "Log", "exp": "Exp", "sqrt": "Sqrt", "abs": "Abs", "floor": "Floor", "round": "Round",
    "less": "Less", "equal": "Equal", "is_gap": "IsNaN",
}  # fmt: skip


class _Graph(Operations):
    """A tensor is the name of a node's output."""

    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.unreadable: list[str] = []  # each says which cases get no prediction
        self._prefix = "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in taken))

    def _name(self) -> str:
        return f"{self._prefix}{len(self.nodes) + len(self.constants)}"

    def node(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._stored(value) for value in inputs]
        self.nodes.append(onnx.helper.make_node(kind, names, [name or self._name()], **attributes))
        return str(self.nodes[-1].output[0])

    def _stored(self, value: Any) -> str:
        array = value if isinstance(value, np.ndarray) else np.array(value, dtype=np.float64)
        self.constants.append(onnx.numpy_helper.from_array(array, self._name()))
        return str(self.constants[-1].name)

    def column(self, raw: Any) -> Any:
        self.any_column = self.node("Reshape", raw, np.array([-1, 1], dtype=np.int64))
        return self.any_column

    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        matches = (
            self.node("IsNaN", test) if equal_to is None else self.node("Equal", test, equal_to)
        )
        return self.node("Where", matches, by, values)

    def constant(self, like: Any, value: float) -> Any:
        return self.node("Expand", value, self.node("Shape", like))

    def number(self, value: float) -> Any:
        return self.constant(self.any_column, value)

    def apply(self, operation: str, *operands: Any) -> Any:
        if operation == "where":
            return self.node("Where", self.node("Equal", operands[0], 1.0), *operands[1:])
        found = self.node(_OPERATORS[operation], *operands)
        if operation in ("less", "equal", "is_gap"):
            return self.node("Cast", found, to=onnx.TensorProto.DOUBLE)
        return found

    def _matches(self, words: Any, pattern: str) -> Any:
        return self.node("RegexFullMatch", words, pattern=pattern)

    def match_words(self, words: Any, spellings: Spellings) -> Any:
        found = self.constant(words, spellings.otherwise)
        for values, any_case in ((spellings.any_case, True), (spellings.as_typed, False)):
            by_value = defaultdict(list)
            for word, value in values.items():
                by_value[value].append(word)
            for value, alike in by_value.items():
                matches = self._matches(words, pattern_of(alike, any_case=any_case))
                found = self.node("Where", matches, value, found)
        return found

    def numbers_of_words(self, words: Any, known: Any) -> Any:
        is_plain = self.node(
            "And",
            self._matches(words, r"[ \t]*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)[ \t]*"),
            self._matches(words, f"[^0-9]*(?:[0-9][^0-9]*){{1,{MOST_DIGITS}}}"),
        )
        has_digits = self._matches(words, f"(?s).*[0-9{WIDE_DIGITS}].*")
        is_strange = self.node("And", self.node("Not", is_plain), self.node("Equal", known, 0))
        self.unreadable.append(self.node("And", has_digits, is_strange))
        plain = self.node("Where", is_plain, words, np.array("NaN", dtype=object))
        return self.node("Cast", plain, to=onnx.TensorProto.DOUBLE)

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

    def take(self, values: Any, column: int) -> Any:
        return self.node("Gather", values, np.array([column], dtype=np.int64), axis=1)

    def trees(self, values: Any, branches: Branches) -> Any:
        """A leaf of ONNX's has one value, so there is an ensemble for each output."""
        is_leaf, array = branches.is_leaf, onnx.numpy_helper.from_array
        # Nor can a tree be only a leaf. Such a one gets a question with that leaf on both sides.
        asks = ~is_leaf
        asks[branches.roots] = True
        first = branches.children[asks]
        second = first + ~is_leaf[asks]
        among_nodes, among_leaves = np.cumsum(asks) - 1, np.cumsum(is_leaf) - 1
        places = np.where(is_leaf, among_leaves, among_nodes)
        shared = {
            "domain": _ML,
            "n_targets": 1,
            "tree_roots": among_nodes[branches.roots].tolist(),
            "nodes_featureids": branches.columns[asks].tolist(),
            "nodes_modes": array(np.zeros(len(first), np.uint8)),  # true if at most the threshold
            "nodes_splits": array(branches.thresholds[asks]),
            "nodes_missing_value_tracks_true": (~branches.gaps_last[asks]).astype(int).tolist(),
            "nodes_truenodeids": places[first].tolist(),
            "nodes_trueleafs": is_leaf[first].astype(int).tolist(),
            "nodes_falsenodeids": places[second].tolist(),
            "nodes_falseleafs": is_leaf[second].astype(int).tolist(),
            "leaf_targetids": [0] * np.count_nonzero(is_leaf),
        }
        each = branches.values[is_leaf].T.copy()
        return self.join(
            [self.node("TreeEnsemble", values, leaf_weights=array(row), **shared) for row in each]
        )

    def dense(self, inputs: Any, layer: Any, activation: str | None) -> Any:
        sums = self.node("Add", self.node("MatMul", inputs, layer[:-1]), layer[-1])
        return self.node(activation.capitalize(), sums) if activation else sums

    def softmax(self, logits: Any) -> Any:
        return self.node("Softmax", logits)


def onnx_bytes(model: Model) -> bytes:
    helper, types = onnx.helper, onnx.TensorProto
    refuse_dates(model, "ONNX")
    names, expected = [field.name for field in model.fields], model.expected(with_outcome=False)
    graph = _Graph(names)
    sources, workings = export_sources(graph, model, {name: graph.column(name) for name in names})
    outputs = model.export(graph, sources, workings)
    for cases in graph.unreadable:
        outputs = graph.node("Where", cases, np.nan, outputs)
    is_text = {name: takes_words(expected[name]) for name in names}
    result = "probabilities" if model.outcome.classes else model.outcome.answer
    while result in names:
        result += "_"
    graph.node("Identity", outputs, name=result)
    inputs = [
        helper.make_tensor_value_info(n, types.STRING if is_text[n] else types.DOUBLE, ["rows"])
        for n in names
    ]
    opsets = [helper.make_opsetid("", TEXT_OPSET if any(is_text.values()) else OPSET)]
    if has_trees := any(node.domain == _ML for node in graph.nodes):
        opsets.append(helper.make_opsetid(_ML, ML_OPSET))
    made = helper.make_model(
        helper.make_graph(
            graph.nodes,
            model.title,
            inputs,
            [helper.make_tensor_value_info(result, types.DOUBLE, ["rows", model.outcome.outputs])],
            graph.constants,
        ),
        opset_imports=opsets,
        ir_version=ML_IR_VERSION if has_trees else IR_VERSION,
        producer_name="Pycore Lab",
        producer_version=VERSION,
    )
    helper.set_model_props(made, {key: to_json(value) for key, value in decision_of(model).items()})
    onnx.checker.check_model(made)
    return bytes(made.SerializeToString())
