"""One tree's questions and answers, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pycore.learners.trees.bins import BELOW_ALL, Axis
from pycore.learners.trees.forest import Forest
from pycore.model.model import Model
from pycore.plain import Array, Json
from pycore.recipe.as_is import PlainNumber
from pycore.recipe.features import OTHER, CategoryFeature, Feature
from pycore.table.columns import number_text


def _either(words: Sequence[str], most: int | None, joiner: str = "or") -> str:
    if most and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} others"]
    return f" {joiner} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


@dataclass(frozen=True)
class Stretch:
    """The values of a number that reach a node."""

    above: float = BELOW_ALL
    up_to: float = np.inf
    with_gaps: bool = False

    def sides(self, axis: Axis, threshold: float) -> "tuple[Stretch, Stretch]":
        first = Stretch(
            self.above, min(threshold, self.up_to), self.with_gaps and not axis.gaps_last
        )
        second = Stretch(max(threshold, self.above), self.up_to, self.with_gaps and axis.gaps_last)
        return first, second

    def words(self, most: int | None) -> str:
        if self.up_to <= self.above:
            return "is missing"
        ends = [f"> {number_text(self.above)}"] if self.above > BELOW_ALL else []
        if self.up_to < np.inf:
            ends.append(f"≤ {number_text(self.up_to)}")
        if not ends:
            return "is not missing"
        return " and ".join(ends) + (" (or missing)" if self.with_gaps else "")


@dataclass(frozen=True)
class Levels:
    """The places among a category's labels that reach a node."""

    labels: tuple[str, ...]
    places: tuple[int, ...]

    def sides(self, axis: Axis, threshold: float) -> "tuple[Levels, Levels]":
        is_above = axis.values({axis.term: np.array(self.places)}) > threshold
        first, second = (np.compress(side, self.places).tolist() for side in (~is_above, is_above))
        return replace(self, places=tuple(first)), replace(self, places=tuple(second))

    def words(self, most: int | None) -> str:
        others = sorted(set(range(len(self.labels))) - set(self.places))
        if len(self.places) > max(2, len(others)):
            listed = _either([self.labels[place] for place in others], most, "nor")
            return f"is {'neither' if others[1:] else 'not'} {listed}"
        return f"is {_either([self.labels[place] for place in self.places], most)}"


def _all_of(feature: Feature) -> Stretch | Levels:
    if isinstance(feature, CategoryFeature):
        return Levels(feature.labels, tuple(range(len(feature.labels))))
    return Stretch(with_gaps=isinstance(feature, PlainNumber) and feature.keeps_gaps)


@dataclass(frozen=True, eq=False)
class Node:
    """`reached` has the values of each feature that was asked about on the way to it."""

    reached: dict[str, Stretch | Levels]
    rows: int
    outputs: Array
    question: str = ""  # to which the first of its children is the answer yes
    children: "tuple[Node, ...]" = ()

    def leaves(self) -> "Iterator[Node]":
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def rule(self, most_levels: int | None = None) -> str:
        parts = [f"{name} {values.words(most_levels)}" for name, values in self.reached.items()]
        return ", and ".join(parts) or "Every case"


def root_of(model: Model) -> Node | None:
    """None unless the model is one tree."""
    tree = model.predictor
    if not isinstance(tree, Forest) or tree.rows is None:
        return None
    branches, outcome, rows = tree.branches, model.outcome, tree.rows
    leaf_places = np.cumsum(branches.is_leaf) - 1

    def node_at(place: int, reached: dict[str, Stretch | Levels]) -> Node:
        first = int(branches.children[place])
        if first == place:
            outputs = outcome.rescale(tree.outputs_at(np.array([[place]])))
            return Node(reached, int(rows[leaf_places[place]]), outputs[:, 0])
        axis, threshold = tree.axes[branches.columns[place]], float(branches.thresholds[place])
        feature = model.recipe.features[axis.term]
        before = reached.get(feature.name, _all_of(feature))
        yes, no = before.sides(axis, threshold)
        children = (
            node_at(first, reached | {feature.name: yes}),
            node_at(first + 1, reached | {feature.name: no}),
        )
        asked = (
            replace(before, above=BELOW_ALL, up_to=np.inf)
            if isinstance(before, Stretch)
            else before
        )
        question = f"{feature.name} {asked.sides(axis, threshold)[0].words(3)}"
        sizes = [child.rows for child in children]
        each = np.array([child.outputs for child in children])
        outputs = np.average(np.exp(each) if outcome.classes else each, axis=0, weights=sizes)
        outputs = np.log(outputs) if outcome.classes else outputs
        return Node(reached, sum(sizes), outputs, question, children)

    return node_at(0, {})


def stand_ins(model: Model, root: Node) -> list[str]:
    """How a value that the rules do not mention is read, for each feature that they ask about."""
    asked, found = {name for leaf in root.leaves() for name in leaf.reached}, []
    for feature in (feature for feature in model.recipe.features if feature.name in asked):
        if isinstance(feature, PlainNumber) and not feature.keeps_gaps:
            found.append(f"a missing {feature.name} as {feature.fill:.12g}")
        elif isinstance(feature, CategoryFeature):
            commonest = feature.labels[int(np.argmax(feature.shares))]
            unknown = [] if feature.has_missing else ["missing"]
            if feature.has_other:
                found.append(f"a rare or new {feature.name} as {OTHER}")
            else:
                unknown += ["rare", "new"]
            if unknown:
                found.append(f"a {_either(unknown, None)} {feature.name} as {commonest}")
    return found


def answer_of(model: Model, node: Node) -> Json:
    """What predicting gives a case there."""
    added = model.outcome.columns(node.outputs[:, None], model.settings)
    return {name: np.asarray(column).tolist()[0] for name, column in added.items()}


def rules(model: Model) -> list[Json]:
    """One for each leaf; none unless the model is one tree."""
    root = root_of(model)
    leaves = root.leaves() if root else ()
    return [{"rule": leaf.rule(), "rows": leaf.rows} | answer_of(model, leaf) for leaf in leaves]
