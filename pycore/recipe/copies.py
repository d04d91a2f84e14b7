"""Find rows that are copies of each other, and not merely alike by chance."""

import math
from collections.abc import Sequence

import numpy as np

from pycore.plain import Array
from pycore.recipe.likeness import likeness
from pycore.table.columns import Column
from pycore.table.distinct import counts_of
from pycore.table.row_keys import mixed

FEWEST_ORIGINALS = 20
LIKE_OUTCOMES = 0.4
MOST_COLUMNS_TRIED = 8


def find_copies(
    features: Sequence[Column], outcome: Column, *, in_full: bool = False
) -> Array | None:
    """A number for each row, which its copies share. None if there are none beyond chance.

    Rows that agree in many features, and have like outcomes, are one case measured again.
    `in_full` asks for the very same outcome.
    """
    keys = np.zeros(len(outcome.values), np.uint64)
    for place, column in enumerate(features):
        keys += _scrambled(column, place)
    if not _pairs(keys):
        return None
    firsts = None if in_full else _firsts(features, keys)
    if firsts is not None:
        copies = np.flatnonzero(firsts != np.arange(len(firsts)))
        if likeness(outcome, copies, firsts[copies]) > LIKE_OUTCOMES:
            return firsts
    return _firsts([*features, outcome], keys + _scrambled(outcome, len(features)))


def _firsts(columns: Sequence[Column], keys: Array) -> Array | None:
    if not _are_beyond_chance(columns, keys):
        return None
    _, firsts, original = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[original] if len(firsts) >= FEWEST_ORIGINALS else None


def _scrambled(column: Column, place: int) -> Array:
    """Keys are sums of these, so that one column can be taken out of them again."""
    return mixed(column.bits + np.uint64(place + 1))


def _pairs(keys: Array) -> float:
    _, sizes = counts_of(keys)
    return float(sizes @ (sizes - 1.0)) / 2


def _are_beyond_chance(columns: Sequence[Column], keys: Array) -> bool:
    pairs, rows = _pairs(keys), len(keys)
    if not pairs:
        return False

    def is_within(expected: float) -> bool:
        return bool(pairs <= 3 * (expected + expected**0.5))

    chances = {place: _chance_of_agreeing(column) for place, column in enumerate(columns)}
    if is_within(math.prod(chances.values()) * rows * (rows - 1) / 2):
        return False
    coarsest_first = sorted(chances, key=lambda place: -chances[place])
    if len(columns) <= 2 * MOST_COLUMNS_TRIED:
        # A column that follows from the others, as an age band does, is no further coincidence.
        for place in coarsest_first:
            fewer = keys - _scrambled(columns[place], place)
            if len(chances) > max(2, len(columns) * 0.6) and _pairs(fewer) == pairs:
                keys = fewer
                del chances[place]
    # Related columns agree together more often than chance. But then many more pairs differ in
    # just one column, and those tell how many would agree in it too.
    for place in [place for place in coarsest_first if place in chances][-MOST_COLUMNS_TRIED:]:
        near = _pairs(keys - _scrambled(columns[place], place)) - pairs
        if is_within(near * chances[place] / max(1 - chances[place], 1e-9)):
            return False
    return True


def _chance_of_agreeing(column: Column) -> float:
    sample = column.take(slice(None, None, max(1, len(column.values) // 5_000))).bits
    return (_pairs(sample) + 1) / (len(sample) * (len(sample) - 1) / 2 + 1)
