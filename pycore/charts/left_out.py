"""What a figure has no room or no value for, and the sentences in which its caption says so."""

from collections.abc import Sequence

import numpy as np

from pycore.errors import counted
from pycore.evaluation.ranking import some_rows
from pycore.plain import Array
from pycore.table.columns import Column

MOST_POINTS = 1_500


def sampled(rows: Array) -> tuple[Array, str]:
    if len(rows) <= MOST_POINTS:
        return rows, ""
    remark = f" A random sample of {MOST_POINTS:,} of {len(rows):,} rows is drawn."
    return some_rows(rows, MOST_POINTS), remark


def class_sizes(outcome: Column) -> Array:
    """The rows of each level. Numbers have none."""
    if outcome.levels is None:
        return np.zeros(0)
    return np.bincount(outcome.present, minlength=len(outcome.levels))


def commonest(column: Column, most: int) -> Array:
    """The codes of its commonest levels, in their own order."""
    counts = np.bincount(column.present)
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))])


def only(which: str, drawn: int, total: int, things: str) -> str:
    """As in "The best 20 of 59 features are drawn; 39 are left out", or nothing."""
    if drawn >= total:
        return ""
    rest = f"{total - drawn:,} {'is' if total - drawn == 1 else 'are'} left out"
    return f" The {which} {drawn:,} of {total:,} {things} are drawn; {rest}."


def without(count: int, thing: str, which: str) -> str:
    """As in "3 rows with no outcome are left out", or nothing."""
    verb = "is" if count == 1 else "are"
    return f" {counted(count, thing)} {which} {verb} left out." if count else ""


def without_gaps(*columns: Column) -> str:
    rows = int(np.count_nonzero(np.logical_or.reduce([column.gaps for column in columns])))
    return without(rows, "row", "with a missing value")


def first_few(phrases: Sequence[str], most: int, things: str) -> str:
    more = f" (the first {most} of {len(phrases):,} {things})" if len(phrases) > most else ""
    return ", ".join(phrases[:most]) + more
