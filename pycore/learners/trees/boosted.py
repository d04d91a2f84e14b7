"""Gradient boosting (Friedman, 2001): each tree is fitted to what the earlier ones got wrong."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pycore import limits
from pycore.errors import SettingsError, counted
from pycore.learners.descent import LEAST_GAIN
from pycore.learners.learner import Examples, Fitted, Fitting, History, Predictor, Shape, Training
from pycore.learners.trees.bins import MOST_BINS, Binned, bin_rows, with_oblique_axes
from pycore.learners.trees.forest import Forest
from pycore.learners.trees.growing import LEAF, Tree, as_whole_numbers, grow, leaves_of, pick
from pycore.learners.trees.shared import Targets, TreeLearner, TreeSettings, depth_of
from pycore.notices import Notice, warning
from pycore.options import option
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.selection import Selection
from pycore.settings import Settings
from pycore.table.disclosure import LEAST_ROWS
from pycore.work import Progress, Work, in_stage

MOST_TREES, TREES_UNWATCHED = 1_000, 200
# More rows bear more trees, and a refit has about half as many again.
_TREES_ON_REFIT = 1.25
_PRIOR_ROWS, _PRIOR_HESSIAN, _LONGEST_STEP = 3.0, 2.0, 10.0
_AGREEMENT, _NOISE = 3.0, 30.0
_TREES_BEFORE_PAIRS = 10
_MOST_AXES, _MOST_OUTPUTS, _MOST_ROWS = 100, 4, 100_000  # that one tree is chosen by
_DECIMALS = 6


@dataclass(frozen=True)
class BoostedSettings(TreeSettings):
    trees: int | None = option(
        None, "whole", "Trees", "The most trees to grow. With a patience of 0, all are kept.",
        low=1, high=limits.MOST_TREES, section="Model")  # fmt: skip
    oblique: bool = option(
        False, "flag", "Oblique cuts",
        "Trees may also ask about sums and differences of the numbers that matter most.",
        section="Learning")  # fmt: skip


def _is_oblique(settings: Settings) -> bool:
    assert isinstance(settings, BoostedSettings)
    return settings.oblique


def _trees(settings: Settings) -> int:
    assert isinstance(settings, BoostedSettings)
    return settings.trees or 0


def _with_trees(settings: Settings, trees: int) -> Settings:
    return replace(settings, trees=min(trees, limits.MOST_TREES))  # type: ignore[call-arg]


def _kept_trees(training: Training) -> int:
    return training.best_epoch or training.steps


class BoostedTrees(TreeLearner):
    title = "Boosted trees"
    own_settings = BoostedSettings
    uses = frozenset({"learning_rate", "patience"})
    ways_to_simplify = "early stopping, a smaller depth"
    fits_by_heart = True

    def is_implied(self, settings: Settings) -> bool:
        return bool(_trees(settings)) or _is_oblique(settings)

    def usual_depth(self, selection: Selection) -> int:
        return 4 + int(np.searchsorted([500, 5_000, 30_000], selection.table.rows))

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        rate = settings.learning_rate or (0.1 if selection.table.rows <= 100_000 else 0.25)
        if rate > 1:
            raise SettingsError(
                "For trees, the learning rate (--learning-rate) is the share of each tree's "
                f"correction that is kept: at most 1, not {rate:g}."
            )
        patience = settings.patience
        if patience is None:
            patience = min(200, max(10, round(2.5 / rate)))
        trees = _trees(settings) or (MOST_TREES if patience else TREES_UNWATCHED)
        settings = replace(settings, learning_rate=rate, patience=patience)
        return _with_trees(super().resolve(selection, settings), trees)

    def check(self, settings: Settings) -> None:
        super().check(settings)
        require(_trees(settings) and settings.learning_rate, "trees")
        require(settings.patience is not None, "patience")

    def fitting(self, examples: Examples, settings: Settings) -> Fitting:
        return _Boosting(examples, settings)

    def candidates(self, selection: Selection) -> Iterator[Shape]:
        if selection.development_rows >= 40:
            yield Shape("boosted-trees", {}, is_averaged=True)
            columns = map(selection.table.__getitem__, selection.settings.features)
            if sum(column.levels is None and column.few_values is None for column in columns) > 1:
                yield Shape("oblique-trees", {"oblique": True}, is_averaged=True)

    def most_rounds(self, settings: Settings) -> int:
        return _trees(settings)

    def lasting(self, settings: Settings, rounds: int) -> Settings:
        return replace(_with_trees(settings, rounds), patience=0)

    def repeating(self, settings: Settings, training: Training) -> Settings:
        return self.lasting(settings, _kept_trees(training))

    def without_validation(self, settings: Settings, training: Training) -> Settings:
        trees = _kept_trees(training)
        if settings.patience and training.ending != "stopped":
            trees = min(math.ceil(_TREES_ON_REFIT * trees), _trees(settings))
        return self.lasting(settings, trees)

    def label(self, settings: Settings) -> str:
        return f"{self.title}, depth {depth_of(settings)}" + (
            ", oblique" if _is_oblique(settings) else ""
        )

    def details(self, settings: Settings, history: History) -> list[str]:
        return [f"rate {settings.learning_rate:g}", f"{counted(len(history.loss), 'tree')} grown"]

    def describe(self, settings: Settings, outcome: Outcome, training: Training) -> str:
        words = (
            f"Gradient boosting was fitted with {counted(_kept_trees(training), 'tree')} of depth "
            f"up to {depth_of(settings)} (learning rate {settings.learning_rate:g}, at least "
            f"{LEAST_ROWS} rows in a leaf, features cut into up to {MOST_BINS} bins, and a random "
            "half of them offered to each tree)"
        )
        if _is_oblique(settings):
            words += ", also cutting along sums and differences of the most used numbers"
        if settings.class_weights == "balanced":
            words += ", with classes weighted inversely to their frequency"
        if training.best_epoch:
            return f"{words}. That many trees had the lowest validation loss."
        if settings.patience and training.ending != "stopped":
            return f"{words}. Their number was found by first holding out some training rows."
        return f"{words}."


class Booster:
    """The trees so far, and each row's output with them."""

    def __init__(self, binned: Binned, targets: Targets, settings: Settings) -> None:
        self.targets, self.start = targets, targets.start
        self._depth, self._rate = depth_of(settings), settings.learning_rate or 0.0
        self._random = Random(settings.seed, "trees")
        self.trees: list[tuple[Tree, Array]] = []
        self.leaf_values = 0
        self.outputs = self.start[:, None].repeat(binned.bins.shape[1], axis=1)
        self._moves = np.zeros_like(self.outputs)
        self.losses, self._gradients, self._hessians = targets.derivatives(self.outputs)
        self.cut_along(binned)

    def cut_along(self, binned: Binned) -> None:
        """Any axes that it had must keep their places."""
        self.binned, rows = binned, self.targets.train
        # Few rows fill few bins. Merging neighbours anew for each tree also smooths the sum.
        usual = 32 if rows <= 10_000 else 64 if rows <= 40_000 else 256
        widest = (len(edges) // usual for edges in binned.edges)
        self._halvings = np.array([width.bit_length() for width in widest], np.uint8)

    @property
    def uses(self) -> Array:
        """How much each axis was asked about. A question counts for more the nearer the root."""
        uses = np.zeros(len(self.binned.axes))
        for tree, _ in self.trees:
            split = np.flatnonzero(tree.axes != LEAF)
            np.add.at(uses, tree.axes[split], 1 / (split + 1))
        return uses

    def forest(self, trees: int | None = None) -> Forest:
        return Forest.of(self.binned, self.trees[:trees], self.targets.moved, self.start)

    def add_tree(self, done: Progress) -> Work[None]:
        tree, leaf_of_row = yield from self._chosen_tree(done)
        # Newton's step for each leaf: its gradient over its Hessian, which a prior keeps from zero.
        trained, nodes = leaf_of_row[: self.targets.train], len(tree.axes)
        gradients = np.array([np.bincount(trained, row, nodes) for row in self._gradients])
        hessians = np.array([np.bincount(trained, row, nodes) for row in self._hessians])
        steps = (-gradients / (hessians + _PRIOR_HESSIAN)).clip(-_LONGEST_STEP, _LONGEST_STEP)
        # Rounded, they are the same on every machine, and short in a file.
        values = (self._rate * steps).round(_DECIMALS) + 0.0
        self.trees.append((tree, values.T))
        self.leaf_values += len(values) * (nodes + 1) // 2
        for output, row in zip(self.targets.moved, values, strict=True):
            self._moves[output] += pick(row, leaf_of_row)
        self.outputs = self.start[:, None] + self._moves  # rounded just as the forest's will be
        self.losses, self._gradients, self._hessians = self.targets.derivatives(self.outputs)

    def _chosen_tree(self, done: Progress) -> Work[tuple[Tree, Array]]:
        """Chance has a say in each, so that the trees differ and their errors cancel."""
        random, count, train = self._random, len(self.binned.axes), self.targets.train
        offered = random.permutation(count)[: min(max(3, (count + 1) // 2), _MOST_AXES)]
        halvings = self._halvings[offered]
        offsets = (random.uniform(len(offered)) * (1 << halvings)).astype(np.uint8)
        # Of very many rows, each tree is chosen by another share, and then valued by them all.
        stride = -(-train // _MOST_ROWS)
        some = slice(len(self.trees) % stride, train if stride > 1 else None, stride)
        bins = np.ascontiguousarray(self.binned.bins[offered, some])
        bins += offsets[:, None]
        bins >>= halvings[:, None]
        residuals = -self._gradients[:, some]
        if len(residuals) > _MOST_OUTPUTS:
            classes = random.permutation(len(residuals))
            parts = (classes[part::_MOST_OUTPUTS] for part in range(_MOST_OUTPUTS))
            residuals = np.array([residuals[part].sum(axis=0) for part in parts])
        noise = random.uniform(2**self._depth * len(offered), 0, _NOISE)
        tree, leaf_of_row = yield from grow(
            bins,
            residuals,
            self._depth,
            prior_rows=_PRIOR_ROWS,
            agreement=_AGREEMENT,
            noise=noise.reshape(2**self._depth, len(offered)),
            done=done,
        )
        split = (tree.axes != LEAF).nonzero()[0]
        axes = tree.axes[split]
        tree.cuts[split] = ((tree.cuts[split] + 1) << halvings[axes]) - offsets[axes] - 1
        tree.axes[split] = offered[axes]
        if stride > 1:
            leaf_of_row = yield from leaves_of(self.binned.bins, tree, self._depth, done)
        return tree, leaf_of_row


class _Boosting(Fitting):
    def __init__(self, examples: Examples, settings: Settings) -> None:
        super().__init__(examples, settings)
        self._booster: Booster | None = None

    def current(self) -> Predictor | None:
        return self._booster.forest() if self._booster and self._booster.trees else None

    def stop(self) -> bool:
        if not self.history.loss:
            return False
        self.stop_after = len(self.history.loss)
        return True

    def _trees_to_grow(self) -> Work[int]:
        """With no validation rows to watch, some training rows first stand in for them."""
        examples, settings = self.examples, self.settings
        if not settings.patience or len(examples.split.validation):
            return _trees(settings)
        inner = examples.selection.inner_split(examples.split.train, settings.seed)
        trial = _Boosting(examples._replace(split=inner), settings)
        if not len(inner.validation):
            return 1
        fitted = yield from in_stage("Finding how many trees", trial.run())
        return _kept_trees(fitted.training)

    def run(self) -> Work[Fitted]:
        examples, settings = self.examples, self.settings
        trees = yield from self._trees_to_grow()
        rows = np.concatenate(examples.split[:2])
        targets = Targets(examples, settings, rows)
        if not settings.patience:
            leaves = min(2 ** depth_of(settings), targets.train // LEAST_ROWS)
            limits.LEAF_VALUES.check(trees * leaves * len(targets.moved), "The trees could have")
        _, gradients, _ = targets.derivatives(targets.start[:, None].repeat(len(rows), axis=1))
        binned = yield from bin_rows(examples, rows, as_whole_numbers(-gradients), settings.seed)
        self._booster = booster = Booster(binned, targets, settings)
        watched = self.history.validation_loss
        best, ending, at_best = 0, "finished", None
        for count in range(1, trees + 1):
            done = Progress("Training", (count - 1) / trees)
            yield done
            if count > self.stop_after:
                ending = "stopped"
                break
            if count == _TREES_BEFORE_PAIRS + 1 and _is_oblique(settings):
                more = yield from with_oblique_axes(binned, examples, rows, booster.uses, done)
                booster.cut_along(more)
            yield from booster.add_tree(done)
            limits.LEAF_VALUES.check(booster.leaf_values, "The trees have")
            self._record(booster)
            if not (watched and settings.patience):
                continue
            if not best or watched[-1] < watched[best - 1] * (1 - LEAST_GAIN):
                best, at_best = count, booster.outputs
            elif count - best >= settings.patience:
                ending = "early"
                break
        training = Training(ending, self.history, len(booster.trees), best or None)
        fitted = Fitted(booster.forest(best or None), training, _about_ending(training))
        if binned.is_cross_fitted:
            return fitted
        return fitted._replace(outputs=at_best if best else booster.outputs)

    def _record(self, booster: Booster) -> None:
        history, train = self.history, booster.targets.train
        curves = [(booster.losses, history.loss, history.validation_loss)]
        if self.examples.outcome.classes:
            own = (booster.outputs * booster.targets.wanted).sum(axis=0)
            hits = own >= booster.outputs.max(axis=0)
            curves.append((hits, history.accuracy, history.validation_accuracy))
        for values, of_training, of_validation in curves:
            of_training.append(float(values[:train].sum()) / train)
            if len(values) > train:
                of_validation.append(float(values[train:].sum()) / (len(values) - train))


def _about_ending(training: Training) -> tuple[Notice, ...]:
    watched = training.history.validation_loss
    if training.ending == "stopped":
        kept = "the best model so far" if training.best_epoch else "the model as it stood"
        text = f"Stopped after {counted(training.steps, 'tree')}. This is {kept}."
        return (warning("stopped", text),)
    recent = max(1, len(watched) // 5)
    is_falling = len(watched) > 2 and watched[-1] < 0.98 * watched[-1 - recent]
    if training.ending == "finished" and is_falling and watched[-1] > 0.005 * watched[0]:
        text = (
            "Still improving: the validation loss was falling at the last tree. Allow more trees, "
            "or a higher learning rate."
        )
        return (warning("still-improving", text),)
    return ()
