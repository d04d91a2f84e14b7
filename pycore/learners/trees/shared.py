"""What one tree and boosted trees share: their settings, and their rows' targets."""

from dataclasses import dataclass, replace

import numpy as np

from pycore import limits
from pycore.errors import SettingsError
from pycore.learners.learner import Examples, Learner
from pycore.options import option
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.selection import Selection
from pycore.settings import KEEP_GAPS, Settings


@dataclass(frozen=True)
class TreeSettings(Settings):
    depth: int | None = option(
        None, "whole", "Depth", "The most questions that a tree asks about a case.",
        low=1, high=limits.DEEPEST_TREE, section="Model")  # fmt: skip


def depth_of(settings: Settings) -> int:
    assert isinstance(settings, TreeSettings)
    return settings.depth or 0


class TreeLearner(Learner):
    takes_gaps = is_judged_out_of_bag = True
    unit = "tree"
    ways_to_simplify = "a smaller depth"

    def usual_depth(self, selection: Selection) -> int:
        return 3

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        if settings.impute == "multiple":
            raise SettingsError(
                "Trees take gaps as they are, and have no p-values for multiple imputation to "
                "mend. Leave the filling of gaps (--impute) automatic."
            )
        depth = depth_of(settings) or self.usual_depth(selection)
        return replace(settings, depth=depth, impute=settings.impute or KEEP_GAPS)  # type: ignore[call-arg]

    def check(self, settings: Settings) -> None:
        require(depth_of(settings), "depth")


def moved_outputs(outcome: Outcome) -> list[int]:
    """Only the difference between two classes' outputs matters, so one of them stays put."""
    return list(range(outcome.outputs)) if outcome.positive is None else [outcome.positive]


class Targets:
    """The outputs that are wanted of some rows, and how much each of the training rows counts."""

    def __init__(self, examples: Examples, settings: Settings, rows: Array) -> None:
        outcome, self.train = examples.outcome, len(examples.split.train)
        self.outcome, self.moved = outcome, moved_outputs(outcome)
        targets = outcome.targets(examples.selection.truth[rows])
        self.wanted = outcome.wanted(targets if outcome.classes else targets[: self.train])
        self._expansion = outcome.expanding(targets, self.train)
        by_class = outcome.row_weights(settings)
        self.weights = None if by_class is None else by_class[targets]

    def best_outputs(self, groups: Array, count: int) -> Array:
        """For each group of the training rows, the one output that suits them best."""
        weights = np.ones(self.train) if self.weights is None else self.weights[: self.train]
        sums = [np.bincount(groups, weights * row[: self.train], count) for row in self.wanted]
        means = np.array(sums) / np.maximum(np.bincount(groups, weights, count), 1e-300)
        return self.outcome.outputs_for(means, np.bincount(groups, minlength=count))

    @property
    def start(self) -> Array:
        return self.best_outputs(np.zeros(self.train, np.intp), 1)[:, 0]

    def derivatives(self, outputs: Array) -> tuple[Array, Array, Array]:
        """Every row's loss; and the training rows' gradients and Hessians, by the moved outputs."""
        losses, gradients, hessians = self._expansion(outputs)
        if self.weights is not None:
            losses, gradients, hessians = (a * self.weights for a in (losses, gradients, hessians))
        moved = slice(self.moved[0], self.moved[-1] + 1)
        return losses, gradients[moved, : self.train], hessians[moved, : self.train]
