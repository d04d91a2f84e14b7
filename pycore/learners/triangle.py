"""A design's weighted sums of squares and products, and their triangular factor."""

from collections.abc import Iterator

import numpy as np

from pycore.backends.interface import Problem
from pycore.backends.numpy.product import multiply
from pycore.plain import Array
from pycore.work import Progress, Work, spans

STAGE = "Solving"
# Sums of squares lose twice the digits that QR does, so they serve only up to this condition.
_MOST_CONDITION = 1e3
_LEAST_CELLS_REFINED = 20_000  # below which QR is as quick as two passes


def pieces(problem: Problem) -> Iterator[tuple[Array, Array, float]]:
    """Some rows' inputs and targets, and the share that is done with them."""
    rows, terms = problem.matrix.shape
    for span in spans(rows, max(min(2 * terms, 2_000), 256, 60_000 // (terms + 1))):
        yield problem.matrix[span], problem.targets[span], span.stop / rows


def outputs_for(weights: Array, inputs: Array) -> Array:
    """`weights` has a row for each output: its intercept, and then a weight for each term."""
    outputs: Array = multiply(weights[:, 1:], inputs.T) + weights[:, :1]
    return outputs


def sums(inputs: Array, by_case: Array) -> Array:
    """For each row of `by_case`, its sum over the cases, and then its products with each term."""
    found = np.empty((len(by_case), inputs.shape[1] + 1))
    found[:, 0], found[:, 1:] = by_case.sum(axis=1), multiply(by_case, inputs)
    return found


def squares(inputs: Array, weights: Array) -> Array:
    """The weighted sums of squares and products of [1, terms]."""
    weighted = np.empty((inputs.shape[1] + 1, len(inputs)))
    weighted[0] = weights
    np.multiply(inputs.T, weights, out=weighted[1:])
    return sums(inputs, weighted)


def upper(matrix: Array) -> Array:
    """R of the QR factorisation."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def triangle_of_terms(problem: Problem) -> Work[Array]:
    """R in the QR factorisation of [1, terms], to enough digits to say which repeat others."""
    total = np.zeros((problem.matrix.shape[1] + 1,) * 2)
    for inputs, _, done in pieces(problem):
        with np.errstate(over="ignore", invalid="ignore"):
            total += squares(inputs, np.ones(len(inputs)))
        yield Progress(STAGE, done)
    if factors := _if_well_conditioned(total):
        return factors[0]
    return (yield from _by_reflections(problem))[:-1, :-1]


def triangle_with_target(problem: Problem) -> Work[Array]:
    """R in the QR factorisation of [1, terms, target], to every digit.

    Cholesky's factor makes the columns nearly orthogonal, and a second pass puts right what is left
    (CholeskyQR2). That is all matrix products, which are far quicker than reflections.
    """
    if problem.matrix.size > _LEAST_CELLS_REFINED:
        first = _if_well_conditioned((yield from _squares_with_target(problem, None)))
        if first:
            left = yield from _squares_with_target(problem, first[1])
            return multiply(np.linalg.cholesky(left).T, first[0])
    return (yield from _by_reflections(problem))


def _with_target(inputs: Array, targets: Array) -> Array:
    return np.column_stack([np.ones(len(inputs)), inputs, targets.reshape(len(inputs), -1)[:, 0]])


def _squares_with_target(problem: Problem, turn: Array | None) -> Work[Array]:
    total = np.zeros((problem.matrix.shape[1] + 2,) * 2)
    for inputs, targets, done in pieces(problem):
        piece = _with_target(inputs, targets)
        if turn is not None:
            piece = multiply(piece, turn)
        with np.errstate(over="ignore", invalid="ignore"):
            total += multiply(piece.T, piece)
        yield Progress(STAGE, done / 2 if turn is None else (1 + done) / 2)
    return total


def _if_well_conditioned(total: Array) -> tuple[Array, Array] | None:
    """Cholesky's upper factor and its inverse."""
    lengths = np.sqrt(total.diagonal())
    if not 1e-100 < lengths.min() <= lengths.max() < 1e100:
        return None
    try:
        triangle = np.linalg.cholesky(total).T
    except np.linalg.LinAlgError:
        return None
    inverse = np.linalg.inv(triangle)
    if np.abs(inverse * lengths[:, None]).max() < _MOST_CONDITION:
        return triangle, inverse
    return None


def _by_reflections(problem: Problem) -> Work[Array]:
    """Householder's QR, folded together a piece at a time."""
    size = problem.matrix.shape[1] + 2
    triangle = np.zeros((0, size))
    for inputs, targets, done in pieces(problem):
        triangle = upper(np.vstack([triangle, _with_target(inputs, targets)]))
        yield Progress(STAGE, done)
    return np.vstack([triangle, np.zeros((size - len(triangle), size))])
