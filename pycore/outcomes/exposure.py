"""What a Poisson model needs of its columns: no negative count, and an exposure above 0."""

from collections.abc import Iterable

import numpy as np

from pycore.errors import Choice, TableError, counted
from pycore.plain import Array
from pycore.table.columns import Column


def _numbers(column: Column, role: str) -> Array:
    if column.levels is not None:
        raise TableError(
            f"The {role} '{column.name}' holds text, and a Poisson model needs numbers there. "
            "Choose another column, or set its kind to number."
        )
    return column.values


def counts_in(column: Column) -> Array:
    counts = _numbers(column, "outcome")
    if negative := int(np.count_nonzero(counts < 0)):
        raise TableError(
            f"'{column.name}' is negative in {counted(negative, 'row')}, and a Poisson model is "
            "for counts and amounts from 0 up. If that is a code for a gap, mark it as missing "
            "(--missing). Otherwise use linear regression."
        )
    return counts


def exposures_in(column: Column, choices: Iterable[Choice] = ()) -> Array:
    exposures = _numbers(column, "exposure")
    faults = {"missing": column.gaps, "zero": exposures == 0, "negative": exposures < 0}
    found = [
        f"{fault} in {counted(int(rows.sum()), 'row')}"
        for fault, rows in faults.items()
        if rows.any()
    ]
    if found:
        raise TableError(
            f"The exposure '{column.name}' is {', and '.join(found)}. A count is a rate times its "
            "exposure, so every row needs one above 0. Correct those rows, or leave them out.",
            choices,
        )
    return exposures
