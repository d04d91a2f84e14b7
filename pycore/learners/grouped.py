"""Standard errors for rows that come in groups, such as several visits of each patient.

The covariance is the jackknife's (CR3): how far the estimates move as each group is left out, by
one Newton step. Each coefficient has its own degrees of freedom (Bell and McCaffrey, 2002).

Everything is in coordinates where the information of all rows is the identity. A group's share of
it is then a matrix M with eigenvalues from 0 to 1, and leaving the group out moves the estimates by
(I - M)⁻¹ times its gradient.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pycore.backends.interface import POISSON_DEVIANCE, Problem
from pycore.backends.numpy.losses import softmax
from pycore.backends.numpy.product import multiply
from pycore.learners.cox import moves_without_each_group
from pycore.learners.exact import Solution
from pycore.plain import Array
from pycore.recipe.recipe import Recipe
from pycore.recipe.table_units import reported
from pycore.work import Progress, Work, row_spans

STAGE = "Allowing for groups"
# The groups with the most leverage are decomposed one by one. The rest need hardly any correction.
MOST_DECOMPOSED = 200
_MOST_ROWS_DECOMPOSED = 30  # where each is its own group, whose short cut is exact
_ALL_OF_IT = 1 - 1e-9
# With less of its variance than this in sight, a coefficient rests on what one group alone says.
_LEAST_SEEN = 0.95


class _Share(NamedTuple):
    """What some groups add. Each has a row for each group."""

    moves: Array
    variances: Array  # the part of each coefficient's variance that its gradient shows


class _Rows:
    def __init__(self, solution: Solution, root: Array, problem: Problem) -> None:
        self._solution, self._problem = solution, problem
        self._deviation = solution.residual_deviation or 1.0
        self._equations = len(root) // len(solution.weights)
        self._root = np.hstack(np.split(root, self._equations))
        self.width = self._root.shape[1]

    def whitened(self, rows: Array) -> tuple[Array, Array]:
        """Each row's gradient, and vectors whose outer products add up to its information."""
        inputs, targets = self._problem.matrix[rows], self._problem.targets[rows]
        weights = self._solution.weights
        outputs = multiply(inputs, weights[:-1]) + weights[-1]
        design = multiply(inputs, self._root[:-1]) + self._root[-1]
        design = design.reshape(len(rows), self._equations, -1)
        if self._problem.loss == POISSON_DEVIANCE:
            expected = targets[:, 1:] * np.exp(outputs)
            return design[:, 0] * (expected - targets[:, :1]), design * np.sqrt(expected)[:, None]
        if not self._problem.classifies:
            design /= self._deviation
            return design[:, 0] * (outputs - targets[:, None]) / self._deviation, design
        every = softmax(outputs.T).T
        chances, roots = every[:, 1:], np.sqrt(every)
        errors = chances - (targets[:, None] == np.arange(1, self._equations + 1))
        # A square root of diag(p) - ppᵀ in closed form, which Cholesky fails on for a sure row.
        shrunk = chances[:, :, None] * roots[:, None, 1:] / (1 + roots[:, :1, None])
        factors = roots[:, 1:, None] * np.eye(self._equations) - shrunk
        return np.einsum("ra,rap->rp", errors, design), np.einsum("rab,rap->rbp", factors, design)


def allow_for_any_variance(solution: Solution, problem: Problem, recipe: Recipe) -> Work[Solution]:
    """HC3: each row is left out in turn, so nothing is assumed of how far rows scatter."""
    rows = len(problem.targets)
    found = yield from allow_for_groups(
        solution, problem, np.arange(rows), recipe, _MOST_ROWS_DECOMPOSED
    )
    if found.root is None:
        return found
    return replace(found, root=found.root * (rows / (rows - 1)) ** 0.5)


def allow_for_groups(
    solution: Solution, problem: Problem, groups: Array, recipe: Recipe, most: int | None = None
) -> Work[Solution]:
    root = solution.root
    if root is None or solution.residual_deviation == 0:
        return solution
    group = np.unique(groups, return_inverse=True)[1]
    count, size = int(group.max()) + 1, root.shape[1]
    if count < 2:
        return replace(solution, root=None)
    if problem.compares_rows:
        return (yield from _of_cox(solution, root, problem, group, recipe))
    rows, directions = _Rows(solution, root, problem), _unit_columns(reported(recipe, root).T)
    is_heavy = yield from _heaviest(
        rows, group, int(np.clip(2e7 / size**2, 12, most or MOST_DECOMPOSED))
    )
    order = np.lexsort((group, ~is_heavy[group]))
    starts = np.append(np.flatnonzero(np.diff(group[order], prepend=-1)), len(order))
    heavy = int(np.count_nonzero(is_heavy))
    # The light groups go in batches that end where a group does.
    wanted = [span.start for span in row_spans(len(order), rows.width)]
    cuts = np.union1d(np.append(np.arange(heavy + 1), count), np.searchsorted(starts, wanted))
    meat, overlaps = np.zeros((0, size)), []
    seen, squares = np.zeros((2, len(root)))
    for first, last in pairwise(cuts.tolist()):
        chosen = order[starts[first] : starts[last]]
        if first < heavy:
            share, overlap = yield from _of_heavy_group(rows, chosen, directions)
            overlaps.append(overlap)
        else:
            share = _of_light_groups(rows, chosen, starts[first:last] - starts[first], directions)
        meat = np.vstack([meat, share.moves])
        if len(meat) > 2 * size or last == count:
            meat = np.asarray(np.linalg.qr(meat, mode="r"))
        seen += share.variances.sum(axis=0)
        squares += (share.variances**2).sum(axis=0)
        yield Progress(STAGE, starts[last] / len(order))
    for place in range(len(root)):
        squares[place] += _between_groups(np.array([overlap[place] for overlap in overlaps]))
        yield Progress(STAGE, 1.0)
    freedoms = np.clip(seen**2 / np.maximum(squares, 1e-300), 1, count - 1)
    return replace(
        solution,
        root=multiply(root, meat.T) * ((count - 1) / count) ** 0.5,
        degrees_of_freedom=solution.degrees_of_freedom and count - 1,
        freedoms=np.where(seen < _LEAST_SEEN, 0.0, freedoms),
    )


def _of_cox(
    solution: Solution, root: Array, problem: Problem, group: Array, recipe: Recipe
) -> Work[Solution]:
    """Its information is no sum over rows, so each coefficient has the groups' number less one."""
    inputs, truth = problem.matrix[: len(group)], problem.targets[: len(group)]
    moves, unseen = yield from moves_without_each_group(
        inputs, truth, group, solution.weights[:-1, 0], root[:-1]
    )
    hidden = (multiply(unseen, _unit_columns(reported(recipe, root).T)) ** 2).sum(axis=0)
    return replace(
        solution,
        root=multiply(root, np.asarray(np.linalg.qr(moves, mode="r")).T),
        freedoms=np.where(hidden > 1 - _LEAST_SEEN, 0.0, float(group.max())),
    )


def _unit_columns(matrix: Array) -> Array:
    lengths = np.hypot.reduce(matrix, axis=0, initial=0.0)
    with np.errstate(invalid="ignore"):
        units: Array = np.nan_to_num(matrix / lengths)
    return units


def _heaviest(rows: _Rows, group: Array, most: int) -> Work[Array]:
    """For each group, whether it is among those with the most leverage."""
    if group.max() < most:
        return np.ones(group.max() + 1, bool)
    leverages = np.empty(len(group))
    for span in row_spans(len(group), rows.width):
        information = rows.whitened(np.arange(span.start, span.stop))[1]
        leverages[span] = np.einsum("rap,rap->r", information, information)
        yield Progress(STAGE, 0.0)
    # Rounded, so that every machine breaks a tie the same way.
    of_group = np.bincount(group, leverages).round(10)
    is_heavy = np.zeros(len(of_group), bool)
    is_heavy[np.argsort(-of_group, kind="stable")[:most]] = True
    return is_heavy


def _of_heavy_group(rows: _Rows, chosen: Array, directions: Array) -> Work[tuple[_Share, Array]]:
    """Its share, and for each coefficient how its residuals overlap with other groups'."""
    gradient, factor = np.zeros(len(directions)), np.zeros((0, len(directions)))
    for span in row_spans(len(chosen), rows.width):
        gradients, information = rows.whitened(chosen[span])
        gradient += gradients.sum(axis=0)
        factor = np.vstack([factor, information.reshape(-1, len(gradient))])
        factor = np.asarray(np.linalg.qr(factor, mode="r"))
        yield Progress(STAGE, 0.0)
    leverages, turn = np.linalg.eigh(multiply(factor, factor.T))
    # Where this group alone decides the fit, it leaves no residual to go by.
    is_seen = leverages < _ALL_OF_IT
    axes, kept = multiply(turn.T[is_seen], factor), 1 - leverages[is_seen]
    move = gradient + (axes @ gradient / kept) @ axes
    along = multiply(axes, directions)
    share = _Share(move[None], (along**2).sum(axis=0)[None])
    return share, multiply(along.T / np.sqrt(kept), axes)


def _of_light_groups(rows: _Rows, chosen: Array, starts: Array, directions: Array) -> _Share:
    """Each is corrected by its leverage along its own gradient, which is exact for one row."""
    by_row, information = rows.whitened(chosen)
    gradients = np.add.reduceat(by_row, starts)
    own = np.repeat(gradients, np.diff(starts, append=len(chosen)), axis=0)
    along = np.einsum("rap,rp->ra", information, own)
    shrunk = np.add.reduceat(np.einsum("ra,rap->rp", along, information), starts)
    leverages = (gradients * shrunk).sum(axis=1) / ((gradients**2).sum(axis=1) + 1e-300)
    kept = 1 - np.minimum(leverages, _ALL_OF_IT)[:, None]
    variances = multiply(information.reshape(-1, len(directions)), directions) ** 2
    return _Share(
        gradients + shrunk / kept,
        np.add.reduceat(variances, starts * information.shape[1]),
    )


def _between_groups(overlaps: Array) -> float:
    """The sum of the squared products of different rows."""
    products = multiply(overlaps, overlaps.T)
    np.fill_diagonal(products, 0)
    return float((products**2).sum())
