"""Trees as a predictor: each case's leaves, added up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from pycore import limits
from pycore.graph import Branches, Operations
from pycore.learners.learner import Predictor
from pycore.learners.trees.bins import Axis, Binned
from pycore.learners.trees.growing import LEAF, Tree, pick
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array, Wholes
from pycore.recipe.as_is import NumberedCategory
from pycore.recipe.recipe import Recipe
from pycore.work import spans

_PAIRS_AT_ONCE, _CASES_AT_ONCE = 24_000, 2_000  # of a tree and a case: few enough for the cache
# Picking a whole record costs no more than picking one of its fields.
_SIGNPOST = np.dtype([("threshold", np.float64), ("axis", np.int32), ("child", np.int32)])


@dataclass(frozen=True, eq=False)
class Forest(Predictor, tag="trees"):
    """The trees' nodes stand end to end, each tree's as `growing.Tree` has them.

    `questions` has each node's axis, or LEAF. Each other node has one of the `thresholds`, and each
    leaf a row of `leaves`, which is added to the outputs that are `moved`, from their `start`.
    """

    axes: tuple[Axis, ...]
    sizes: Wholes
    questions: Wholes
    thresholds: Array
    leaves: Array
    moved: tuple[int, ...]
    start: Array
    rows: Wholes | None = None  # in each leaf, of a tree that stands alone

    @classmethod
    def of(
        cls,
        binned: Binned,
        trees: Sequence[tuple[Tree, Array]],
        moved: Sequence[int],
        start: Array,
    ) -> Self:
        """Each tree comes with a row of values for each of its nodes."""
        axes = np.concatenate([tree.axes for tree, _ in trees])
        is_split = axes != LEAF
        cuts = np.concatenate([tree.cuts for tree, _ in trees])[is_split]
        firsts = np.cumsum([0, *map(len, binned.edges)])
        thresholds = np.concatenate([[], *binned.edges])[firsts[axes[is_split]] + cuts]
        used, axes[is_split] = np.unique(axes[is_split], return_inverse=True)
        return cls(
            tuple(binned.axes[axis] for axis in used),
            np.array([len(tree.axes) for tree, _ in trees]),
            axes,
            thresholds,
            np.concatenate([values for _, values in trees])[~is_split],
            tuple(moved),
            start,
        )

    def check(self, recipe: Recipe, outcome: Outcome) -> None:
        is_split, sizes = self.questions != LEAF, self.sizes
        require(sizes.ndim == 1 and len(sizes) and sizes.min() > 0, "sizes")
        require(self.questions.shape == (sum(sizes.tolist()),), "questions")
        require(np.all((self.questions >= LEAF) & (self.questions < len(self.axes))), "questions")
        require(np.all(2 * np.add.reduceat(is_split, self._roots) + 1 == sizes), "sizes")
        require(np.all(self._children[is_split] > np.flatnonzero(is_split)), "questions")
        require(len(self._levels) <= limits.DEEPEST_TREE + 1, "the trees' depth")
        require(self.thresholds.shape == (np.count_nonzero(is_split),), "thresholds")
        require(self.leaves.shape == (np.count_nonzero(~is_split), len(self.moved)), "leaves")
        if self.rows is not None:
            is_each = self.rows.shape == (len(self.leaves),) and self.rows.min() > 0
            require(is_each and len(sizes) == 1, "rows")
        require(self.start.shape == (outcome.outputs,), "start")
        require(self.moved and set(self.moved) <= set(range(outcome.outputs)), "moved")
        require(not recipe.steps and len(recipe.terms) == len(recipe.features), "the recipe")
        for axis in self.axes:
            require(all(0 <= term < len(recipe.features) for term in axis.terms), "an axis")
            require(axis.partner is None or (axis.ranks is None and self.rows is None), "an axis")
            feature = recipe.features[axis.term]
            places = (len(feature.labels) + 1,) if isinstance(feature, NumberedCategory) else None
            require(places == (None if axis.ranks is None else axis.ranks.shape), "an axis")

    @property
    def parameters(self) -> Array:
        return np.concatenate([self.start, self.questions, self.thresholds, self.leaves.ravel()])

    def rows_needed(self) -> tuple[int, int]:
        return len(self.leaves), 0

    @property
    def effort(self) -> int:
        return len(self.sizes) // 4

    @cached_property
    def _roots(self) -> Array:
        roots: Array = np.cumsum(self.sizes) - self.sizes
        return roots

    @cached_property
    def _children(self) -> Array:
        """Each node's first child. A leaf leads to itself."""
        is_split = self.questions != LEAF
        earlier_roots = np.repeat(np.arange(len(self.sizes)), self.sizes)
        firsts = 2 * np.cumsum(is_split) - 1 + earlier_roots
        return np.where(is_split, firsts, np.arange(len(is_split)))

    @cached_property
    def _levels(self) -> list[Array]:
        """The nodes at each depth."""
        levels = [self._roots]
        while len(levels) <= limits.DEEPEST_TREE + 1:
            firsts = self._children[levels[-1][self.questions[levels[-1]] != LEAF]]
            if not len(firsts):
                break
            levels.append(np.concatenate([firsts, firsts + 1]))
        return levels

    @cached_property
    def branches(self) -> Branches:
        is_split = self.questions != LEAF
        thresholds, values = np.zeros(len(is_split)), np.zeros((len(is_split), len(self.moved)))
        thresholds[is_split], values[~is_split] = self.thresholds, self.leaves
        gaps_last = np.array([*(axis.gaps_last for axis in self.axes), False])[self.questions]
        columns, depth = np.maximum(self.questions, 0), len(self._levels) - 1
        return Branches(self._roots, columns, thresholds, gaps_last, self._children, values, depth)

    @cached_property
    def _signposts(self) -> Array:
        """Nothing is above a leaf's threshold, so a case that reaches one stays there."""
        signposts = np.empty(len(self.questions), _SIGNPOST)
        signposts["threshold"] = np.where(self.questions == LEAF, np.inf, self.branches.thresholds)
        signposts["axis"], signposts["child"] = self.branches.columns, self._children
        return signposts

    def _along_axes(self, inputs: Array) -> Array:
        """A row for each case."""
        values = np.zeros((inputs.shape[1], max(1, len(self.axes))))
        for place, axis in enumerate(self.axes):
            values[:, place] = axis.values(inputs)
        return values

    def _descend(self, nodes: Array, cases: Array, values: Array) -> Array:
        """The leaves that these cases reach from these nodes."""
        starts = cases * values.shape[1]
        for _ in range(self.branches.depth):
            asked = pick(self._signposts, nodes)
            is_above = pick(values, asked["axis"] + starts) > asked["threshold"]
            nodes = asked["child"] + is_above
        return nodes

    def leaves_of(self, inputs: Array) -> Array:
        """The node that each case ends at, with a row for each tree."""
        values, cases = self._along_axes(inputs), np.arange(inputs.shape[1])
        found = np.empty((len(self.sizes), len(cases)), np.intp)
        for trees in spans(len(found), max(1, _PAIRS_AT_ONCE // max(1, len(cases)))):
            found[trees] = self._descend(self._roots[trees, None], cases, values)
        return found

    def outputs_at(self, leaves: Array) -> Array:
        outputs = self.start[:, None].repeat(leaves.shape[1], axis=1)
        for output, values in zip(self.moved, self.branches.values.T.copy(), strict=True):
            # In the order of the trees, so that a case's sum owes nothing to the others' number.
            outputs[output] += pick(values, leaves).cumsum(axis=0)[-1]
        return outputs

    def predict(self, inputs: Array) -> Array:
        outputs = np.empty((len(self.start), inputs.shape[1]))
        at_once = int(np.clip(2_000_000 // len(self.sizes), 16, _CASES_AT_ONCE))
        for cases in spans(inputs.shape[1], at_once):
            outputs[:, cases] = self.outputs_at(self.leaves_of(inputs[:, cases]))
        return outputs

    def varying(self, inputs: Array) -> Callable[[slice, Array], Array]:
        # A case asks about few features on its way down a tree, so most keep their leaves.
        leaves, values = self.leaves_of(inputs), self._along_axes(inputs)
        usual, count, of_nodes = self.outputs_at(leaves), inputs.shape[1], self.branches.values

        @lru_cache(maxsize=1)
        def paths_through(axes: tuple[int, ...]) -> tuple[Array, Array, Array]:
            """Of each case and tree that asks about these: the first such node, and the leaf."""
            first = np.where(np.isin(self.questions, axes), np.arange(len(self.questions)), -1)
            for level in self._levels[:-1]:
                parents = level[(first[level] >= 0) & (self.questions[level] != LEAF)]
                first[self._children[parents]] = first[self._children[parents] + 1] = first[parents]
            pairs = np.flatnonzero(pick(first >= 0, leaves))
            return first.take(leaves.take(pairs)), pairs % count, leaves.take(pairs)

        def predict_with(terms: slice, replaced: Array) -> Array:
            changed, outputs = values.copy(), usual.copy()
            given = dict(enumerate(inputs)) | dict(enumerate(replaced, terms.start))
            moved = set(range(terms.start, terms.stop))
            axes = [place for place, axis in enumerate(self.axes) if axis.terms & moved]
            for place in axes:
                changed[:, place] = self.axes[place].values(given)
            nodes, cases, before = paths_through(tuple(axes))
            for some in spans(len(nodes), _PAIRS_AT_ONCE):
                after = self._descend(nodes[some], cases[some], changed)
                moves = pick(of_nodes, after, 0) - pick(of_nodes, before[some], 0)
                for output, move in zip(self.moved, moves.T, strict=True):
                    outputs[output] += np.bincount(cases[some], move, count)
            return outputs

        return predict_with

    def export(self, do: Operations, inputs: Any, outputs: int) -> Any:
        columns = []
        for axis in self.axes or (Axis(0),):
            column = do.take(inputs, axis.term)
            if axis.ranks is not None:
                column = do.look_up(column, axis.ranks[:, None].astype(np.float64))
            if axis.partner is not None:
                share = do.apply("multiply", do.number(axis.slope), do.take(inputs, axis.partner))
                column = do.apply("add", column, share)
            columns.append(column)
        placing = np.vstack([np.eye(outputs)[list(self.moved)], self.start])
        return do.dense(do.trees(do.join(columns), self.branches), placing, None)
