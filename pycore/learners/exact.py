"""Exact fits for models without a hidden layer: least squares by QR, and Newton's method."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pycore import limits
from pycore.backends.interface import PARTIAL_LIKELIHOOD, POISSON_DEVIANCE, SQUARED_ERROR, Problem
from pycore.backends.numpy.cox import risk_sets
from pycore.backends.numpy.losses import cross_entropy_expansion, one_hot
from pycore.backends.numpy.poisson import deviance_expansion
from pycore.backends.numpy.product import multiply
from pycore.learners.cox import PartialLikelihood
from pycore.learners.triangle import (
    STAGE,
    outputs_for,
    pieces,
    squares,
    sums,
    triangle_of_terms,
    triangle_with_target,
    upper,
)
from pycore.plain import Array
from pycore.work import Progress, Work, row_spans

MOST_NEWTON_STEPS = 60
_MOST_STEPS_FROM_A_GUESS = 10
# Of the loss that is left to gain. Each of Newton's steps squares it.
_NEARLY_THERE, _THERE = 1e-11, 1e-19
# A term is redundant if this little of it is left after the earlier terms. Newton's method
# squares the condition number, so it needs the wider margin.
REDUNDANT_FOR_QR, REDUNDANT_FOR_NEWTON = 1e-11, 1e-6


@dataclass(frozen=True, eq=False)
class Solution:
    """`weights` has a row for each term, then the biases. Terms are named by their index.

    `root` is a matrix L with L Lᵀ the covariance of the estimates, present when inference is
    valid: of the weights for a number, and of each later class against the first for classes.
    Where the coefficients differ in their degrees of freedom, `freedoms` has one for each, as they
    are reported: by equation, with the intercept first.
    """

    weights: Array
    l2: float
    converged: bool = True
    root: Array | None = None
    residual_deviation: float | None = None
    degrees_of_freedom: int | None = None
    freedoms: Array | None = None
    redundant: dict[int, list[int]] = field(default_factory=dict)  # a term, and those it repeats
    separating: list[int] = field(default_factory=list)
    inflation: Array | None = None  # each term's variance inflation factor


def solve(
    problem: Problem, rows: int, near: Solution | None = None, guess: Array | None = None
) -> Work[Solution]:
    """Minimise the problem's objective on its first `rows` rows. `near` is the solution for nearly
    the same rows, which saves most of Newton's steps. So does a `guess` at the weights, of which
    nothing is assumed, for a fit that needs no errors."""
    terms, outputs = problem.network.sizes
    limits.EXACT_PARAMETERS.check((terms + 1) * max(1, outputs - 1), "An exact fit would have")
    problem = replace(problem, inputs=problem.matrix[:rows], targets=problem.targets[:rows])
    if problem.loss == SQUARED_ERROR:
        return (yield from _least_squares(problem))
    newton = {PARTIAL_LIKELIHOOD: _CoxNewton, POISSON_DEVIANCE: _PoissonNewton}.get(
        problem.loss, _Newton
    )
    if near and near.converged and near.l2 == problem.l2:
        kept = [place for place in range(terms + 1) if place - 1 not in near.redundant]
        solution = yield from newton(problem, kept).run(near.weights)
        if solution.converged:
            return replace(solution, redundant=near.redundant, inflation=near.inflation)

    def from_guess_or_zero(kept: list[int]) -> Work[Solution]:
        method = newton(problem, kept)
        if guess is not None:
            found = yield from method.run(guess, is_guess=True)
            if found.converged:
                return found
        return (yield from method.run())

    if problem.l2:
        return (yield from from_guess_or_zero(list(range(terms + 1))))
    triangle = yield from triangle_of_terms(problem)
    kept, redundant = _independent(triangle, REDUNDANT_FOR_NEWTON)
    solution = yield from from_guess_or_zero(kept)
    if not solution.converged:
        # No finite optimum exists. A penalty worth one row gives finite, usable weights.
        steadied = yield from newton(replace(problem, l2=1 / rows), kept).run()
        solution = replace(steadied, separating=solution.separating)
    inverse = np.linalg.inv(upper(triangle[:, kept]) if redundant else triangle)
    return replace(solution, redundant=redundant, inflation=_inflation(triangle, inverse, kept))


def redundant_among(problem: Problem) -> Work[dict[int, list[int]]]:
    """The terms that follow from earlier ones, each with those that it repeats."""
    triangle = yield from triangle_of_terms(problem)
    return _independent(triangle, REDUNDANT_FOR_NEWTON)[1]


def _is_positive_definite(matrix: Array) -> bool:
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


def _independent(triangle: Array, tolerance: float) -> tuple[list[int], dict[int, list[int]]]:
    """The design's columns that add something, and for each other term the terms it repeats."""
    lengths = np.linalg.norm(triangle, axis=0)
    if np.all(np.abs(triangle.diagonal()) > tolerance * lengths):
        return list(range(len(lengths))), {}
    kept: list[int] = []
    basis = np.zeros((len(lengths), len(triangle)))
    for place, column in enumerate(triangle.T):
        rest, earlier = column, basis[: len(kept)]
        for _ in range(2):  # Gram-Schmidt needs a second sweep to be accurate
            rest = rest - (earlier @ rest) @ earlier
        if np.linalg.norm(rest) > tolerance * lengths[place]:
            basis[len(kept)] = rest / np.linalg.norm(rest)
            kept.append(place)
    dropped = sorted(set(range(len(lengths))) - set(kept))
    within = basis[: len(kept)] @ triangle
    shares = np.abs(np.linalg.solve(within[:, kept], within[:, dropped])) * lengths[kept, None]
    return kept, {
        place - 1: [
            k - 1
            for k, share in zip(kept, column, strict=True)
            if k and share > 1e-4 * lengths[place]
        ]
        for place, column in zip(dropped, shares.T, strict=True)
    }


def _inflation(triangle: Array, inverse: Array, kept: list[int]) -> Array:
    factors = np.ones(triangle.shape[1])
    factors[kept] = (inverse**2).sum(axis=1) * (triangle[1:, kept] ** 2).sum(axis=0)
    return factors[1:]


def _spread(values: Array, kept: list[int], terms: int) -> Array:
    """From the kept design columns to the network's order: every term, then the bias."""
    full = np.zeros((terms + 1, *values.shape[1:]))
    full[np.subtract(kept, 1)] = values
    return full


def _least_squares(problem: Problem) -> Work[Solution]:
    rows, terms = problem.matrix.shape
    triangle = yield from triangle_with_target(problem)
    if problem.l2:
        # Ridge regression is least squares with one made-up row for each weight.
        triangle = np.vstack([triangle, np.sqrt(rows * problem.l2 / 2) * np.eye(terms + 2)[1:-1]])
        triangle = upper(triangle)
    kept, redundant = _independent(triangle[:, :-1], REDUNDANT_FOR_QR)
    reduced = upper(triangle[:, [*kept, -1]]) if redundant else triangle
    estimates = np.linalg.solve(reduced[:-1, :-1], reduced[:-1, -1])
    solution = Solution(_spread(estimates[:, None], kept, terms), problem.l2, redundant=redundant)
    freedom = rows - len(kept)
    if problem.l2 or freedom < 1:
        return solution
    inverse = np.linalg.inv(reduced[:-1, :-1])
    deviation = abs(float(reduced[-1, -1])) / freedom**0.5
    return replace(
        solution,
        root=deviation * _spread(inverse, kept, terms),
        residual_deviation=deviation,
        degrees_of_freedom=freedom,
        inflation=_inflation(triangle[:, :-1], inverse, kept),
    )


class _Newton:
    """Softmax regression in terms of each later class's logit against the first class's.

    The network's weights are these contrasts less their mean over the classes: the same
    predictions, and the smallest penalty.
    """

    def __init__(self, problem: Problem, kept: list[int]) -> None:
        self._problem, self._kept = problem, kept
        self._classes = problem.network.sizes[-1]
        self._places = np.subtract(kept, 1)  # among the network's weights, whose last is the bias

    @cached_property
    def _penalty(self) -> Array:
        others, size = self._classes - 1, len(self._kept)
        if not self._problem.l2:
            return np.zeros((others * size, others * size))
        centring = np.eye(others) - 1 / self._classes
        return self._problem.l2 * np.kron(centring, np.diag(np.sign(self._kept)))

    def _of_every_term(self, contrasts: Array) -> Array:
        """With zeros for the terms that are left out."""
        whole = np.zeros((len(contrasts), self._problem.matrix.shape[1] + 1))
        whole[:, self._kept] = contrasts
        return whole

    def _measure(self, contrasts: Array, done: float) -> Work[tuple[float, Array, Array]]:
        """The objective, its gradient and its Hessian."""
        whole, class_weights = self._of_every_term(contrasts), self._problem.class_weights
        others, size = whole.shape
        loss, gradient = 0.0, np.zeros((others, size))
        hessian = np.zeros((others, size, others, size))
        for inputs, targets, _ in pieces(self._problem):
            logits, wanted = np.zeros((others + 1, len(targets))), one_hot(targets, others + 1)
            logits[1:] = outputs_for(whole, inputs)
            weights = np.ones(len(targets)) if class_weights is None else class_weights[targets]
            losses, errors, bends = cross_entropy_expansion(logits, wanted)
            loss += float(weights @ losses)
            gradient += sums(inputs, errors[1:] * weights)
            chances = errors[1:] + wanted[1:]
            for a in range(others):
                hessian[a, :, a] += squares(inputs, weights * bends[a + 1])
                for b in range(a):
                    hessian[a, :, b] -= squares(inputs, weights * chances[a] * chances[b])
                    hessian[b, :, a] = hessian[a, :, b]
                yield Progress(STAGE, done)
        if size > len(self._kept):
            gradient, hessian = gradient[:, self._kept], hessian[:, self._kept][..., self._kept]
        rows, flat = len(self._problem.targets), contrasts.ravel()
        pull = self._penalty @ flat
        return (
            loss / rows + float(flat @ pull) / 2,
            gradient.ravel() / rows + pull,
            hessian.reshape(len(flat), -1) / rows + self._penalty,
        )

    def _first(self, start: Array | None) -> Array:
        if start is None:
            return np.zeros((self._classes - 1, len(self._kept)))
        contrasts: Array = (start[:, 1:] - start[:, :1])[self._places].T
        return contrasts

    def run(self, start: Array | None = None, *, is_guess: bool = False) -> Work[Solution]:
        """From a guess it gives no errors, which need one more pass than the weights do."""
        contrasts, step = self._first(start), self._first(None)
        loss, gradient, hessian = yield from self._measure(contrasts, 0.0)
        for number in range(1, _MOST_STEPS_FROM_A_GUESS if is_guess else MOST_NEWTON_STEPS):
            try:
                step = np.linalg.solve(hessian, gradient).reshape(contrasts.shape)
            except np.linalg.LinAlgError:
                break
            gain = float(gradient @ step.ravel())
            if not np.isfinite(gain) or (gain < _NEARLY_THERE and self._still_moves(step)):
                break
            if gain < (_NEARLY_THERE if is_guess else _THERE):
                # Rows that are predicted for certain have no curvature, and leave some weight free.
                if not self._problem.l2 and not _is_positive_definite(hessian):
                    break
                return self._solution(contrasts - step, None if is_guess else hessian)
            for halvings in range(30):
                trial = contrasts - step / 2**halvings
                measured = yield from self._measure(trial, number / (number + 3))
                if measured[0] <= loss + 1e-13:
                    break
            contrasts, (loss, gradient, hessian) = trial, measured
        return replace(
            self._solution(contrasts, None), converged=False, separating=self._movers(step)
        )

    def _still_moves(self, step: Array) -> bool:
        """Under separation the loss stops falling, yet each step moves some logit by about one."""
        whole = self._of_every_term(step)
        moves = (np.abs(outputs_for(whole, inputs)).max() for inputs, *_ in pieces(self._problem))
        return not self._problem.l2 and any(move > 0.1 for move in moves)

    def _movers(self, step: Array) -> list[int]:
        spreads = self._problem.matrix[:20_000].std(axis=0)
        moves = np.abs(_spread(step.T, self._kept, len(spreads))[:-1]).max(axis=1) * spreads
        return [int(term) for term in np.argsort(-moves) if moves[term] > moves.max() / 4]

    def _solution(self, contrasts: Array, hessian: Array | None) -> Solution:
        problem, terms = self._problem, self._problem.matrix.shape[1]
        weights = _spread(np.vstack([np.zeros(len(self._kept)), contrasts]).T, self._kept, terms)
        solution = Solution(weights - weights.mean(axis=1, keepdims=True), problem.l2)
        if hessian is None or problem.l2 or problem.class_weights is not None:
            return solution
        try:
            root = np.linalg.inv(np.linalg.cholesky(hessian * len(problem.targets))).T
        except np.linalg.LinAlgError:
            return solution
        blocks = np.split(root, self._classes - 1)
        return replace(solution, root=np.vstack([_spread(b, self._kept, terms) for b in blocks]))


class _PoissonNewton(_Newton):
    """Its `root` takes each count's variance to be its mean, until the residuals put that right."""

    def _first(self, start: Array | None) -> Array:
        if start is None:
            return np.zeros((1, len(self._kept)))
        weights: Array = start[self._places].T
        return weights

    def _measure(self, contrasts: Array, done: float) -> Work[tuple[float, Array, Array]]:
        whole, rows = self._of_every_term(contrasts), len(self._problem.targets)
        loss, gradient, hessian = 0.0, np.zeros(whole.size), np.zeros((whole.size, whole.size))
        for inputs, targets, _ in pieces(self._problem):
            with np.errstate(over="ignore", invalid="ignore"):  # such a step is halved
                losses, slopes, bends = deviance_expansion(outputs_for(whole, inputs), targets.T)
                loss += float(losses.sum())
                gradient += sums(inputs, slopes)[0]
                hessian += squares(inputs, bends[0])
            yield Progress(STAGE, done)
        gradient, hessian = gradient[self._kept], hessian[self._kept][:, self._kept]
        penalty, weights = self._problem.l2 * np.sign(self._kept), contrasts[0]
        return (
            loss / rows + float(penalty @ weights**2) / 2,
            gradient / rows + penalty * weights,
            hessian / rows + np.diag(penalty),
        )

    def _solution(self, contrasts: Array, hessian: Array | None) -> Solution:
        problem, terms = self._problem, self._problem.matrix.shape[1]
        solution = Solution(_spread(contrasts.T, self._kept, terms), problem.l2)
        if hessian is None or problem.l2:
            return solution
        information = hessian * len(problem.targets) / 2  # a deviance is -2 log likelihoods
        root = np.linalg.inv(np.linalg.cholesky(information)).T
        return replace(solution, root=_spread(root, self._kept, terms))


class _CoxNewton(_Newton):
    """The likelihood is the same for any bias, which therefore stays at 0."""

    def __init__(self, problem: Problem, kept: list[int]) -> None:
        super().__init__(problem, kept)
        self._terms, sets = [place - 1 for place in kept[1:]], risk_sets(problem.targets)
        design = np.empty((len(self._terms), len(sets.order)))
        for span in row_spans(len(sets.order), len(kept)):
            design[:, span] = problem.matrix.take(sets.order[span], axis=0).T[self._terms]
        design -= design.mean(axis=1, keepdims=True)  # or sums of squares would lose their digits
        self._likelihood = PartialLikelihood(design, sets)

    def _first(self, start: Array | None) -> Array:
        if start is None:
            return np.zeros((1, len(self._kept)))
        return np.append(0.0, start[self._terms, 0])[None]

    def _measure(self, contrasts: Array, done: float) -> Work[tuple[float, Array, Array]]:
        weights, l2, rows = contrasts[0, 1:], self._problem.l2, len(self._problem.targets)
        loss, gradient, own = yield from self._likelihood.derivatives(
            weights, Progress(STAGE, done)
        )
        slopes, hessian = np.zeros(len(self._kept)), np.eye(len(self._kept))
        slopes[1:] = gradient / rows + l2 * weights
        hessian[1:, 1:] = own / rows + l2 * hessian[1:, 1:]
        return loss / rows + l2 * float(weights @ weights) / 2, slopes, hessian

    def _still_moves(self, step: Array) -> bool:
        moves = multiply(step[:, 1:], self._likelihood.design)
        return not self._problem.l2 and bool(np.abs(moves).max() > 0.1)

    def _solution(self, contrasts: Array, hessian: Array | None) -> Solution:
        problem, terms = self._problem, self._problem.matrix.shape[1]
        solution = Solution(_spread(contrasts.T, self._kept, terms), problem.l2)
        if hessian is None or problem.l2:
            return solution
        root = np.linalg.inv(np.linalg.cholesky(hessian * len(problem.targets))).T
        root[0] = 0
        return replace(solution, root=_spread(root[:, 1:], self._kept, terms))
