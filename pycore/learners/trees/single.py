"""One small tree, to be read: CART (Breiman and others, 1984) on binned features."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pycore import limits
from pycore.learners.learner import Examples, Fitted, Fitting, Shape, Training
from pycore.learners.trees.bins import MOST_BINS, bin_rows
from pycore.learners.trees.forest import Forest
from pycore.learners.trees.growing import LEAF, Tree, as_whole_numbers, first_children, grow
from pycore.learners.trees.shared import Targets, TreeLearner, TreeSettings, depth_of
from pycore.outcomes import Outcome
from pycore.plain import Array
from pycore.recipe.selection import Selection
from pycore.settings import Settings
from pycore.table.disclosure import LEAST_ROWS
from pycore.work import Progress, Work


class DecisionTree(TreeLearner):
    title = "Decision tree"
    own_settings = TreeSettings

    def is_implied(self, settings: Settings) -> bool:
        return bool(depth_of(settings))

    def fitting(self, examples: Examples, settings: Settings) -> Fitting:
        return _Growing(examples, settings)

    def candidates(self, selection: Selection) -> Iterator[Shape]:
        if selection.development_rows >= 40:
            yield Shape("tree", {"depth": 3})

    def label(self, settings: Settings) -> str:
        return f"{self.title}, depth {depth_of(settings)}"

    def describe(self, settings: Settings, outcome: Outcome, training: Training) -> str:
        criterion = "Gini impurity" if outcome.classes else "squared error"
        if outcome.tag == "counts":
            criterion = "the squares of counts less those expected at the overall rate,"
        if outcome.horizon:
            criterion = "the squares of martingale residuals"
        words = (
            f"A decision tree of depth up to {depth_of(settings)}, with at least {LEAST_ROWS} rows "
            f"in each leaf, was grown by {criterion} on features cut into up to {MOST_BINS} bins"
        )
        if settings.class_weights == "balanced":
            words += ", with classes weighted inversely to their frequency"
        if outcome.classes:
            words += ". A leaf's class shares count one more row, shared as in the training rows"
        if outcome.tag == "counts":
            words += ". A leaf's rate counts one more row, an average one"
        return f"{words}."


def _without_small_leaves(tree: Tree, leaf_of_row: Array) -> tuple[Tree, Array]:
    """Many-level categories were binned without each row's own fold. As the finished tree sends
    them, rows can fall otherwise."""
    is_split = tree.axes != LEAF
    children, sizes = first_children(is_split), np.bincount(leaf_of_row, minlength=len(is_split))
    for node in np.flatnonzero(is_split)[::-1]:
        pair = sizes[children[node] : children[node] + 2]
        sizes[node], is_split[node] = pair.sum(), pair.min() >= LEAST_ROWS
    ends_at = np.arange(len(is_split))
    for node in np.flatnonzero(tree.axes != LEAF):
        if not is_split[node] or ends_at[node] != node:
            ends_at[children[node] : children[node] + 2] = ends_at[node]
    is_kept = ends_at == np.arange(len(is_split))
    pruned = Tree(np.where(is_split, tree.axes, LEAF)[is_kept], tree.cuts[is_kept])
    return pruned, (np.cumsum(is_kept) - 1)[ends_at[leaf_of_row]]


class _Growing(Fitting):
    def run(self) -> Work[Fitted]:
        examples, depth = self.examples, depth_of(self.settings)
        train, outputs = examples.split.train, examples.outcome.outputs
        targets = Targets(examples, self.settings, train)
        _, gradients, _ = targets.derivatives(targets.start[:, None].repeat(len(train), axis=1))
        binned = yield from bin_rows(
            examples, train, as_whole_numbers(-gradients), self.settings.seed
        )
        nodes = min(2 ** (depth - 1), len(train) // LEAST_ROWS)
        cells = len(gradients) * nodes * len(binned.axes) * MOST_BINS
        limits.HISTOGRAM_CELLS.check(cells, "This tree's histograms would have")
        done = Progress("Growing the tree", 1.0)
        yield done
        tree, _ = yield from grow(binned.bins, -gradients, depth, done=done)

        def forest(tree: Tree, values: Array) -> Forest:
            return Forest.of(binned, [(tree, values)], range(outputs), np.zeros(outputs))

        unvalued, leaves = forest(tree, np.zeros((len(tree.axes), outputs))), []
        for _, inputs in examples.recipe.pieces(examples.selection.table, train):
            leaves.append(unvalued.leaves_of(inputs)[0])
            yield done
        tree, leaf_of_row = _without_small_leaves(tree, np.concatenate(leaves))
        values = targets.best_outputs(leaf_of_row, len(tree.axes)).T
        rows = np.bincount(leaf_of_row)[np.flatnonzero(tree.axes == LEAF)]
        return Fitted(replace(forest(tree, values), rows=rows), Training("finished"))
