"""One exact fit for each imputation, pooled by Rubin's rules."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pycore.backends.interface import Problem
from pycore.learners.exact import Solution, redundant_among
from pycore.plain import Array
from pycore.recipe.imputation import Imputations
from pycore.recipe.recipe import Recipe
from pycore.recipe.table_units import reported
from pycore.work import Progress, Work, row_spans

_ROWS_TO_SEE_REPEATS = 5_000


def completed(
    problem: Problem, recipe: Recipe, imputations: Imputations, number: int
) -> Work[None]:
    """Write one imputation over the problem's gappy rows."""
    sources, plain = imputations.completed(number), replace(recipe, fills=())
    for span in row_spans(len(imputations.rows), len(recipe.terms)):
        problem.matrix[imputations.rows[span]] = plain.encode([s[span] for s in sources]).T
        yield Progress("Fitting each imputation", number / len(imputations.draws))


def sums_of_others(
    problem: Problem, recipe: Recipe, imputations: Imputations
) -> Work[dict[int, list[int]]]:
    """The numbers that follow from other numbers in every complete row. Only the imputations' noise
    would tell them apart, so they must be left out."""
    numbers = [place for place, term in enumerate(recipe.terms) if term.powers]
    is_complete = np.ones(len(problem.targets), bool)
    for place, gaps in imputations.gaps.items():
        if any(place in recipe.terms[number].features for number in numbers):
            is_complete[imputations.rows[gaps]] = False
    rows = np.flatnonzero(is_complete)
    rows = rows[:: len(rows) // _ROWS_TO_SEE_REPEATS + 1]
    if len(rows) < len(numbers) + 10:
        return {}
    inputs = problem.matrix[rows][:, numbers]
    found = yield from redundant_among(
        replace(problem, inputs=inputs, targets=problem.targets[rows])
    )
    # Two rare flags may agree in these rows by chance, which many distinct values cannot.
    return {
        numbers[term]: [numbers[other] for other in others]
        for term, others in found.items()
        if others and np.count_nonzero(inputs[:, term] != np.median(inputs[:, term])) >= 10
    }


def pooled(solutions: Sequence[Solution], recipe: Recipe, rows: int) -> Solution:
    """It has standard errors only if every imputation's fit has them."""
    worst = max(solutions, key=lambda s: (s.l2, not s.converged, s.root is None))
    redundant = {term: why for s in solutions for term, why in s.redundant.items()}
    weights = np.mean([solution.weights for solution in solutions], axis=0)
    whole = replace(worst, weights=weights, redundant=redundant)
    roots = [solution.root for solution in solutions if solution.root is not None]
    if len(roots) < len(solutions):
        return replace(whole, root=None)
    count = len(solutions)
    estimates = np.array([_estimates(s.weights, len(roots[0])) for s in solutions])
    between = (estimates - estimates.mean(axis=0)).T * ((1 + 1 / count) / (count - 1)) ** 0.5
    root = between
    for within in roots:
        root = np.asarray(np.linalg.qr(np.vstack([root.T, within.T / count**0.5]), mode="r")).T
    if worst.residual_deviation is not None:
        variance = np.mean([(solution.residual_deviation or 0.0) ** 2 for solution in solutions])
        whole = replace(whole, residual_deviation=float(variance**0.5))
    complete = np.full(len(root), float(max(1, rows - roots[0].shape[1])))
    if worst.freedoms is not None:
        each = np.array([solution.freedoms for solution in solutions])
        complete = np.where(each.min(axis=0) > 0, each.mean(axis=0), 0.0)
    of_gaps, in_all = (np.hypot.reduce(reported(recipe, r), axis=1) for r in (between, root))
    share = np.nan_to_num(of_gaps / np.where(in_all > 0, in_all, 1)) ** 2
    freedoms = _barnard_rubin(share, complete, count)
    for equation in np.split(freedoms, len(root) // len(weights)):
        equation[[term + 1 for term in redundant]] = 0
    return replace(whole, root=root, freedoms=freedoms)


def _estimates(weights: Array, size: int) -> Array:
    """In the order of a `Solution.root` of that size."""
    if weights.size > size:
        weights = weights[:, 1:] - weights[:, :1]
    return weights.T.ravel()


def _barnard_rubin(share: Array, complete: Array, imputations: int) -> Array:
    """Degrees of freedom, from the share of a variance that is due to the gaps, and what they would
    be with no gaps (Barnard and Rubin, 1999)."""
    observed = (complete + 1) / (complete + 3) * complete * (1 - share)
    freedoms = observed / (1 + observed * share**2 / (imputations - 1))
    return np.where(complete > 0, np.maximum(freedoms, 1), 0.0)
