"""The examples as the optimisation that the backends and the exact solvers take."""

import numpy as np

from pycore import limits
from pycore.backends.interface import Network, Problem
from pycore.backends.sparse import SparseRows
from pycore.errors import TableError
from pycore.learners.learner import Examples
from pycore.plain import Array
from pycore.settings import Settings
from pycore.work import Progress, Work

# Skipping zeros pays once there are this many terms for each that is not zero.
SPARSE_FROM = 12


def problem_of(examples: Examples, network: Network, settings: Settings) -> Work[Problem]:
    """Its first rows are the training rows. For a descent, the validation rows follow."""
    selection, split, outcome = examples.selection, examples.split, examples.outcome
    is_exact = settings.optimizer == "exact"
    rows = split.train if is_exact else np.concatenate([split.train, split.validation])
    return Problem(
        network,
        outcome.loss,
        (yield from _inputs(examples, rows, may_be_sparse=not is_exact)),
        outcome.targets(selection.truth[rows]),
        outcome.row_weights(settings),
        settings.l2,
        str(settings.optimizer),
        settings.learning_rate or 0.0,
        settings.momentum,
    )


def _inputs(examples: Examples, rows: Array, *, may_be_sparse: bool) -> Work[Array | SparseRows]:
    """A row for each case, as training draws them."""
    recipe, table, terms = examples.recipe, examples.selection.table, len(examples.recipe.terms)
    is_sparse = may_be_sparse and terms > SPARSE_FROM * (recipe.usual_entries + 1)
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
