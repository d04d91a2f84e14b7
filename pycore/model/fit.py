"""Fit one model to given rows: prepare them, then descend or solve."""

import platform
from dataclasses import replace

import numpy as np

from pycore import limits
from pycore.backends import default_backend
from pycore.backends.interface import Problem
from pycore.backends.numpy.backend import NumpyBackend
from pycore.backends.sparse import SparseRows
from pycore.errors import DivergedError, TableError
from pycore.learners.descent import Descent
from pycore.learners.exact import Solution, solve
from pycore.learners.grouped import allow_for_groups
from pycore.model.model import Inference, Model, Origin, Training, network_for
from pycore.plain import Array
from pycore.recipe.outcome import Outcome
from pycore.recipe.recipe import Recipe
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.release import IN_BROWSER, VERSION
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Progress, Work

OPTIMUM_WORK = 1e8
# Skipping zeros pays once there are this many terms for each that is not zero.
SPARSE_FROM = 12


def divergence_advice(settings: Settings, epoch: int) -> str:
    rate = settings.learning_rate or 0.0
    remedies = [f"a learning rate of {rate / 10:.2g}"]
    remedies += ["standardised features (--scale standard)"] * (settings.scale == "none")
    remedies += ["Adam"] * (settings.optimizer == "sgd")
    return (
        f"Training diverged by epoch {epoch:,}: with a learning rate of {rate:g}, each step "
        f"overshot and the loss grew. Try {', or '.join(remedies)}."
    )


def _inputs(model: Model, table: Table, rows: Array) -> Work[Array | SparseRows]:
    """One line for each row, as training draws them."""
    recipe, terms = model.recipe, len(model.recipe.terms)
    is_sparse = model.settings.optimizer != "exact" and terms > SPARSE_FROM * (
        recipe.usual_entries + 1
    )
    limits.MATRIX_CELLS.check(
        0 if is_sparse else len(rows) * terms, "Encoded, the table would have"
    )
    matrix, parts = np.empty((0 if is_sparse else len(rows), terms)), []
    for span, inputs in recipe.pieces(table, rows):
        if is_sparse:
            parts.append(SparseRows.of(inputs))
        else:
            matrix[span] = inputs.T
        if not np.isfinite(parts[-1].values if is_sparse else inputs).all():
            raise TableError(
                "Some feature values are too large to compute with. Standardise them "
                "(--scale standard), lower the degree, or correct the extreme values."
            )
        yield Progress("Preparing the rows", span.stop / len(rows))
    return SparseRows.joined(parts) if is_sparse else matrix


def problem_of(model: Model, selection: Selection, split: Split) -> Work[Problem]:
    """The optimisation that a model's recipe and settings define on these rows."""
    settings, outcome = model.settings, model.outcome
    rows = np.concatenate([split.train, split.validation])
    class_weights = None
    if settings.class_weights == "balanced":
        shares = np.array(outcome.baseline)
        class_weights = 1 / (len(shares) * np.where(shares > 0, shares, 1))
    return Problem(
        model.network,
        (yield from _inputs(model, selection.table, rows)),
        outcome.encode(selection.target.values[rows]),
        class_weights,
        model.training.l2,
        str(settings.optimizer),
        settings.learning_rate or 0.0,
        settings.momentum,
    )


class Fit:
    """`settings` must be resolved. While `run` is paused, `current` shows the model so far."""

    def __init__(self, selection: Selection, settings: Settings, split: Split) -> None:
        backend = (
            "numpy" if settings.optimizer == "exact" else settings.backend or default_backend()
        )
        self.settings = replace(settings, backend=backend)
        self.selection, self.split = selection, split
        self.descent: Descent | None = None
        self.wants_optimum = False
        self.optimum: float | None = None  # the least training loss, for a model that has one
        self.solution: Solution | None = None
        self.stop_after = np.inf

    def current(self) -> Model | None:
        if self.descent is None:
            return None
        return replace(self._untrained, weights=self.descent.current_weights())

    def run(self) -> Work[Model]:
        self._untrained = model = yield from self._prepare()
        if self.settings.optimizer == "exact":
            problem = yield from problem_of(
                model, self.selection, self.split._replace(validation=self.split.train[:0])
            )
            self.solution = yield from solve(problem, len(self.split.train))
            if self.selection.groups is not None:
                self.solution = allow_for_groups(
                    self.solution, problem, self.selection.groups[self.split.train]
                )
            return self._solved(self.solution)
        problem = yield from problem_of(model, self.selection, self.split)
        if self.wants_optimum and not self.settings.hidden:
            self.optimum = yield from _least_loss(problem, len(self.split.train))
        self.descent = descent = Descent(problem, len(self.split.train), self.settings)
        descent.stop_after = self.stop_after
        yield from descent.run()
        weights = descent.kept_weights()
        if weights is None:
            raise DivergedError(divergence_advice(self.settings, len(descent.history.loss) + 1))
        training = Training(
            descent.ending, descent.history, descent.steps, descent.best_epoch, self.settings.l2
        )
        return replace(model, weights=weights, training=training, versions=_versions(self.settings))

    def _prepare(self) -> Work[Model]:
        selection, settings, source = self.selection, self.settings, self.selection.source
        outcome = Outcome.fit(selection.target.take(self.split.train), settings)
        recipe = yield from Recipe.fit(selection.table, self.split.train, settings)
        network = network_for(recipe, outcome, settings)
        limits.PARAMETERS.check(network.parameters, "This model would have")
        kinds = {n: "number" if source[n].levels is None else "text" for n in selection.table.names}
        origin = Origin(source.name, "", "", source.rows, source.is_sample, kinds, source.reading)
        training = Training("exact", l2=settings.l2)
        return Model(
            recipe,
            outcome,
            np.zeros(network.parameters),
            settings,
            origin,
            self.split.counts(),
            training,
        )

    def _solved(self, solution: Solution) -> Model:
        inference = None
        if solution.root is not None:
            inference = Inference(
                solution.root, solution.residual_deviation, solution.degrees_of_freedom
            )
        return replace(
            self._untrained,
            weights=solution.weights.ravel(),
            training=Training("exact", l2=solution.l2, redundant_terms=tuple(solution.redundant)),
            inference=inference,
            versions=_versions(self.settings),
        )


def _least_loss(problem: Problem, rows: int) -> Work[float | None]:
    """The training loss of the exact fit, where that exists and takes only a moment."""
    if rows * (problem.network.parameters**2 + 500) > OPTIMUM_WORK or isinstance(
        problem.inputs, SparseRows
    ):
        return None
    solution = yield from solve(problem, rows)
    if solution.l2 != problem.l2 or not solution.converged:
        return None
    return float(
        NumpyBackend(problem, solution.weights.ravel()).score(np.arange(rows)).losses.mean()
    )


def _versions(settings: Settings) -> dict[str, str]:
    versions = {"pycore": VERSION, "python": platform.python_version(), "numpy": np.__version__}
    for name in ["pyodide"] * IN_BROWSER + ["tensorflow", "keras"] * (
        settings.backend == "tensorflow"
    ):
        versions[name] = __import__(name).__version__
    return versions
