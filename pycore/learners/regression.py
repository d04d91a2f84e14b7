"""Logistic, linear and polynomial regression, solved exactly or watched step by step."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pycore import limits
from pycore.backends.interface import (
    PARTIAL_LIKELIHOOD,
    POISSON_DEVIANCE,
    SQUARED_ERROR,
    Network,
    Problem,
)
from pycore.backends.numpy.backend import NumpyBackend
from pycore.backends.sparse import SparseRows
from pycore.learners.dense import Linear
from pycore.learners.exact import solve
from pycore.learners.learner import Examples, Fitting, Predictor, Shape, Training
from pycore.learners.solving import Solving
from pycore.learners.stepwise import (
    STEP_SETTINGS,
    Stepwise,
    StepwiseFitting,
    describe_descent,
    describe_objective,
    with_steps,
)
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array, Json
from pycore.recipe.features import MOST_LEVELS
from pycore.recipe.polynomial import count_products
from pycore.recipe.selection import Selection
from pycore.recipe.term_settings import pairs_in, splines_in
from pycore.settings import Settings
from pycore.work import Work

MOST_TERMS_SEARCHED = 150
_ROWS_FOR_A_SPLINE = 40
OPTIMUM_WORK = 1e8
# An exact fit costs rows × parameters², and Newton's method pays that about eight times. With few
# parameters it beats Adam at any size; with many, it is the default only while it takes seconds.
_FEW_PARAMETERS, _MOST_PARAMETERS = 120, 1_200
_NEWTON_WORK, _LEAST_SQUARES_WORK = 1.5e9, 1e10


class Regression(Stepwise):
    uses = Stepwise.uses | {"expected_r2"}

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        terms = about_how_many_terms(selection, settings)
        if settings.optimizer is None and _is_exact_by_default(selection, settings, terms):
            settings = replace(settings, optimizer="exact")
        if settings.optimizer == "exact":
            return replace(settings, **dict.fromkeys(STEP_SETTINGS))  # type: ignore[arg-type]
        return with_steps(selection, settings, terms)

    def fitting(self, examples: Examples, settings: Settings) -> Fitting:
        network = Network((len(examples.recipe.terms), examples.outcome.outputs), "relu")
        limits.PARAMETERS.check(network.parameters, "This model would have")
        if settings.optimizer == "exact":
            return Solving(examples, settings, network)
        return _Descending(examples, settings, network)

    def candidates(self, selection: Selection) -> Iterator[Shape]:
        """No penalty comes first: it has standard errors."""
        if selection.settings.model != selection.kind.regression:
            return
        for name, l2 in (("regression", 0.0), ("strong-ridge", 0.1), ("ridge", 0.01)):
            yield _searched(selection, name, {"l2": l2})
        if not selection.settings.spline and (curved := _able_to_curve(selection)):
            yield _searched(selection, "splines", {"spline": curved, "l2": 0.001})
            yield _searched(selection, "ridge-splines", {"spline": curved, "l2": 0.02})

    def shape(self, settings: Settings) -> str:
        if settings.degree:
            return f"{self.title}, degree {settings.degree}"
        return f"{self.title} with splines" if settings.spline else self.title

    def describe(self, settings: Settings, outcome: Outcome, training: Training) -> str:
        kind = f"{outcome.regression} regression"
        if outcome.loss == POISSON_DEVIANCE:
            kind = "Poisson regression with a log link"
        if outcome.loss == PARTIAL_LIKELIHOOD:
            kind = "Cox proportional hazards regression, with Efron's method for ties,"
        if outcome.equations > 1:
            kind = f"multinomial {kind}"
        if settings.degree:
            kind += f" on polynomial terms of degree {settings.degree}, with interactions,"
        if settings.optimizer != "exact":
            how = describe_descent(settings, training)
        elif outcome.loss != SQUARED_ERROR:
            how = "by Newton's method"
        else:
            how = "by least squares (QR factorisation)"
        return f"A {kind} was fitted {how}{describe_objective(settings, training)}."


class LogisticRegression(Regression):
    title = "Logistic regression"


class LinearRegression(Regression):
    title = "Linear regression"


class PoissonRegression(Regression):
    title = "Poisson regression"


class CoxRegression(Regression):
    title = "Cox regression"


class PolynomialRegression(Regression):
    title = "Polynomial regression"
    uses = Regression.uses | {"degree"}

    def is_implied(self, settings: Settings) -> bool:
        return settings.degree is not None

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        degree = settings.degree or (3 if len(settings.features) == 1 else 2)
        return super().resolve(selection, replace(settings, degree=degree))

    def check(self, settings: Settings) -> None:
        super().check(settings)
        require(settings.degree, "degree")

    def candidates(self, selection: Selection) -> Iterator[Shape]:
        if selection.settings.spline or selection.settings.interact:
            return
        columns = map(selection.table.__getitem__, selection.settings.features)
        numbers = [20 for column in columns if column.levels is None]
        most = min(MOST_TERMS_SEARCHED, selection.development_rows / 4)
        # Powers soon separate classes, so those are always penalised.
        penalties = (0.001, 0.01) if selection.kind.loss != SQUARED_ERROR else (0.0, 0.01)
        for degree in (2, 3, 4, 6):
            if numbers and count_products(numbers, degree) <= most:
                for name, l2 in zip(("polynomial", "ridge-polynomial"), penalties, strict=True):
                    yield _searched(selection, f"{name}-{degree}", {"degree": degree, "l2": l2})


def about_how_many_terms(selection: Selection, settings: Settings) -> int:
    columns = [selection.table[name] for name in settings.features]
    numbers = [20 for column in columns if column.levels is None]
    levels = {c.name: min(len(c.levels), MOST_LEVELS) for c in columns if c.levels}
    if settings.degree and settings.degree > 1:
        return sum(levels.values()) + count_products(numbers, settings.degree)
    knots = splines_in(settings.spline, settings.features)
    widths = {name: knots.get(name, 2) - 1 for name in settings.features} | levels
    pairs = pairs_in(settings.interact, settings.features)
    return sum(widths.values()) + sum(widths[first] * widths[second] for first, second in pairs)


def _is_quick_to_solve(selection: Selection, terms: int) -> bool:
    parameters = (terms + 1) * max(1, len(selection.target.levels or ()) - 1)
    allowed = _NEWTON_WORK if selection.kind.loss != SQUARED_ERROR else _LEAST_SQUARES_WORK
    is_quick = selection.table.rows * parameters**2 <= allowed
    return parameters <= _FEW_PARAMETERS or (is_quick and parameters <= _MOST_PARAMETERS)


def _is_exact_by_default(selection: Selection, settings: Settings, terms: int) -> bool:
    stepwise = (settings.learning_rate, settings.batch_size, settings.epochs, settings.patience)
    wants_steps = any(value is not None for value in stepwise) or settings.momentum > 0
    # The samples are there to watch a model learn.
    wants_tests = (
        settings.impute == "multiple" or settings.spline or settings.interact or settings.event
    )
    is_watched = selection.source.is_sample and not (wants_tests or settings.use_every_row)
    if wants_steps or settings.backend == "tensorflow" or is_watched:
        return False
    return _is_quick_to_solve(selection, terms)


def _searched(selection: Selection, name: str, shape: Json) -> Shape:
    terms = about_how_many_terms(selection, replace(selection.settings, **shape))
    is_quick = _is_quick_to_solve(selection, terms)
    return Shape(name, shape | {"optimizer": "exact"} if is_quick else shape)


def _able_to_curve(selection: Selection) -> tuple[str, ...]:
    """The numbers with enough values for a spline in any fold."""
    rows, found = selection.split.train[:: len(selection.split.train) // 5_000 + 1], []
    for name in selection.settings.features:
        column = selection.table[name].take(rows)
        if column.levels is None and len(column.present) >= _ROWS_FOR_A_SPLINE:
            counts = np.unique(column.present, return_counts=True)[1]
            if len(counts) >= 8 and counts.max() < 0.7 * counts.sum():
                found.append(name)
    return tuple(found) if len(found) <= MOST_TERMS_SEARCHED else ()


class _Descending(StepwiseFitting):
    def __init__(self, examples: Examples, settings: Settings, network: Network) -> None:
        super().__init__(examples, settings, network, self._linear)

    def _linear(self, weights: Array) -> Predictor:
        return Linear(*self.network.layers(weights))  # type: ignore[arg-type]

    def least_loss(self, problem: Problem) -> Work[float | None]:
        """The training loss of the exact fit, where that exists and takes only a moment."""
        rows = len(self.examples.split.train)
        is_slow = rows * (problem.network.parameters**2 + 500) > OPTIMUM_WORK
        if is_slow or isinstance(problem.inputs, SparseRows):
            return None
        solution = yield from solve(problem, rows)
        if solution.l2 != problem.l2 or not solution.converged:
            return None
        scores = NumpyBackend(problem, solution.weights.ravel()).score(np.arange(rows))
        return float(scores.losses.mean())
