"""Which rows of another table a model has met before, given its own table to compare with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pycore.evaluation.trainer import selection_of
from pycore.model.run import Run
from pycore.plain import Array
from pycore.recipe.roles import with_outcome
from pycore.release import QUICKEST_SORT
from pycore.table.columns import Column, Table
from pycore.table.distinct import counts_of
from pycore.table.row_keys import (
    chance_of_agreeing,
    mixed,
    portable_keys,
    share_with_a_twin,
    tells_rows_apart,
    value_keys,
)
from pycore.work import Work

# Where more unrelated rows than this would match, leaving every match out would bend the scores.
_MOST_CHANCE = 0.1
_ONE_IN_A_THOUSAND = 3.1  # standard deviations


@dataclass(frozen=True, eq=False)
class Overlap:
    """Each mask is over the other table's rows, and no row is in two of them."""

    learned: Array  # training and validation rows
    same_group: Array  # other rows of the subjects that those came from
    tested: Array  # the model's own test rows
    is_blurred: bool = False  # many rows are shared, but the columns cannot show which

    @property
    def masks(self) -> tuple[Array, Array, Array]:
        return self.learned, self.same_group, self.tested


def find_overlap(run: Run, own: Table, other: Table) -> Work[Overlap]:
    """`other` is conformed to the model, and has only rows with an outcome."""
    selection = selection_of(run.model, own)
    source = with_outcome(selection.source, run.outcome.names)
    is_learned = np.zeros(selection.table.rows, bool)
    is_learned[np.concatenate([selection.split.train, selection.split.validation])] = True
    names = [*run.model.recipe.names, *run.outcome.names]
    # Rows that the run set aside are no part of the split, so then only its own columns line up.
    ours = source if source.rows == selection.table.rows else selection.table
    found = yield from _same_rows(ours, other, names, is_learned)
    learned, tested = found or (np.zeros(other.rows, bool),) * 2
    same_group, group = np.zeros(other.rows, bool), run.settings.group
    if group and group in other:
        met = selection.table[group].take(is_learned & ~selection.table[group].gaps)
        same_group = _times_in(value_keys(other[group]), value_keys(met)) > 0
    return Overlap(learned, same_group & ~learned, tested & ~same_group, found is None)


def _same_rows(
    own: Table, other: Table, names: Sequence[str], is_learned: Array
) -> Work[tuple[Array, Array] | None]:
    """The rows that it learned from and its test rows, or None where they cannot be picked out."""
    columns = [own[name] for name in names]
    ours = yield from portable_keys(columns)
    theirs = yield from portable_keys([other[name] for name in names])
    counts = counts_of(ours)[1]
    if tells_rows_apart(columns, counts):
        return _every_match(ours, theirs, is_learned)
    # Columns that the model does not use, such as an ID, may tell like people apart.
    if extra := [name for name in own.names if name not in names and _helps(own, other, name)]:
        more_of_ours = mixed(ours) + (yield from portable_keys([own[name] for name in extra]))
        more_of_theirs = mixed(theirs) + (yield from portable_keys([other[name] for name in extra]))
        twins_each = float(counts @ (counts - 1.0) + 1) / own.rows
        chance = max(
            twins_each * chance_of_agreeing(own[name] for name in extra),
            share_with_a_twin(counts_of(more_of_ours)[1]),
        )
        if _is_beyond_chance(more_of_ours, more_of_theirs, chance):
            return _every_match(more_of_ours, more_of_theirs, is_learned)
    chance = share_with_a_twin(counts) + 1 / own.rows
    if _is_beyond_chance(ours, theirs, chance):
        return _every_match(ours, theirs, is_learned)
    if not _are_too_alike(ours, theirs):
        return np.zeros(other.rows, bool), np.zeros(other.rows, bool)
    return _by_counting(ours, theirs, is_learned)


def _helps(own: Table, other: Table, name: str) -> bool:
    """Each file numbers its own rows, so a row number says nothing of who is who."""
    return name in other and not (_counts_rows(own[name]) and _counts_rows(other[name]))


def _counts_rows(column: Column) -> bool:
    is_number = column.levels is None
    return is_number and column.values[0] in (0, 1) and bool(np.all(np.diff(column.values) == 1))


def _times_in(keys: Array, among: Array) -> Array:
    ordered, order = (
        np.sort(among, kind=QUICKEST_SORT),
        np.argsort(keys),
    )  # searching in order is far quicker
    times, wanted = np.empty(len(keys), np.intp), keys[order]
    times[order] = np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)
    return times


def _every_match(ours: Array, theirs: Array, is_learned: Array) -> tuple[Array, Array]:
    learned = _times_in(theirs, ours[is_learned]) > 0
    return learned, (_times_in(theirs, ours[~is_learned]) > 0) & ~learned


def _is_beyond_chance(ours: Array, theirs: Array, chance: float) -> bool:
    """`chance` is that of an unrelated row matching. It is an estimate, so allow twice it."""
    expected = 2 * chance * len(theirs)
    matches = int(np.count_nonzero(_times_in(theirs, ours)))
    return chance <= _MOST_CHANCE and matches > expected + 4 * math.sqrt(expected)


def _are_too_alike(ours: Array, theirs: Array) -> bool:
    """Two samples differ by chance in how often each row occurs. Shared rows take that away."""
    kinds, totals = counts_of(np.concatenate([ours, theirs]))
    kinds, totals = kinds[totals > 1], totals[totals > 1]
    held = _times_in(kinds, ours)
    # The rows that occur once are left out, since a rare row's absence is the usual thing.
    share, freedom = len(ours) / (len(ours) + len(theirs)), len(kinds) - 1
    if freedom < 3:
        return False
    spread = totals * share * (1 - share)
    chi_square = float(((held - totals * share) ** 2 / spread).sum())
    # A binomial's variance of squares, and then Wilson and Hilferty's cube root.
    variance = float((2 + (1 - 6 * share * (1 - share)) / spread).sum()) / freedom**2 / 9
    standard = ((chi_square / freedom) ** (1 / 3) - 1 + variance) / math.sqrt(variance)
    return bool(standard < -_ONE_IN_A_THOUSAND)


def _by_counting(ours: Array, theirs: Array, is_learned: Array) -> tuple[Array, Array] | None:
    """Like rows can stand for each other, if one table holds all or nearly all of the other."""
    order = np.argsort(theirs, kind="stable")
    earlier_twins = np.empty(len(theirs), np.intp)
    earlier_twins[order] = np.arange(len(theirs)) - np.searchsorted(theirs[order], theirs[order])
    is_shared = earlier_twins < _times_in(theirs, ours)
    if np.count_nonzero(is_shared) < 0.99 * len(ours):
        return None
    learned = earlier_twins < _times_in(theirs, ours[is_learned])
    return learned, is_shared & ~learned
