"""Shape a table before anything is learned from it: derive columns, and choose the rows to keep."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pycore.errors import TableError
from pycore.formulas.columns import TableValues, column_of
from pycore.formulas.steps import Steps, Workings, name_is_taken, steps_of
from pycore.formulas.values import NumpyArithmetic
from pycore.plain import Array
from pycore.release import QUICKEST_SORT
from pycore.settings import ALL_COLUMNS, Settings
from pycore.table.columns import Column, Table
from pycore.table.distinct import distinct_in
from pycore.table.row_keys import chance_of_agreeing, mixed


class Exclusion(NamedTuple):
    """Rows that earlier exclusions had kept. `condition` is None for duplicates."""

    condition: str | None
    rows: int
    unknown: int = 0  # of those, for a gap in what the condition asks about


@dataclass(frozen=True, eq=False)
class Shaped:
    """`whole` has every row, with the derived columns last. `kept` is None if all rows are."""

    whole: Table
    kept: Array | None = None
    exclusions: tuple[Exclusion, ...] = ()
    undefined: Mapping[str, int] = field(default_factory=dict)  # among the rows kept
    compared: frozenset[str] = frozenset()  # the labels that some formula tells from the others

    @property
    def rows(self) -> int:
        return self.whole.rows - sum(exclusion.rows for exclusion in self.exclusions)

    @cached_property
    def table(self) -> Table:
        if self.kept is None:
            return self.whole
        if not self.rows:
            conditions = " and ".join(filter(None, (each[0] for each in self.exclusions)))
            raise TableError(
                f"The filter keeps no row of {self.whole.name}: none has {conditions}."
            )
        table = self.whole.take(np.flatnonzero(self.kept))
        categories = (column for column in table.columns if column.kind == "category")
        return table.with_columns(column.without_unused_levels() for column in categories)


def steps_in(settings: Settings) -> Steps:
    return steps_of(settings.derive, settings.filter)


# The page asks for the same few shapes again and again: the one in use, and the one being typed.
_RECENT: WeakKeyDictionary[Table, dict[tuple[object, ...], Shaped]] = WeakKeyDictionary()
_MOST_RECENT = 2


def shape(table: Table, settings: Settings) -> Shaped:
    """For the table that the steps were written for, so every mistake in them is pointed out."""
    key = settings.derive, settings.filter, settings.drop_duplicates
    if not any(key):
        return Shaped(table)
    recent = _RECENT.setdefault(table, {})
    if (shaped := recent.pop(key, None)) is None:
        steps = steps_in(settings)
        for name in filter(table.__contains__, steps.derived):
            raise name_is_taken(name, steps.entries[name])
        workings = Workings(steps, TableValues(table), NumpyArithmetic(), is_strict=True)
        shaped = shaped_by(workings, steps, table, steps.derived, settings.drop_duplicates)
    recent[key] = shaped
    if len(recent) > _MOST_RECENT:
        del recent[next(iter(recent))]
    return shaped


def with_derived(workings: Workings, table: Table, names: Iterable[str]) -> Table:
    return table.with_columns(column_of(n, workings.value(n), table.rows) for n in names)


def shaped_by(
    workings: Workings, steps: Steps, table: Table, names: Iterable[str], duplicates: Sequence[str]
) -> Shaped:
    """`names` are the derived columns to add. Duplicates go first, as a fault of the file."""
    names = list(names)
    whole = with_derived(workings, table, names)
    kept, exclusions = np.ones(table.rows, bool), []
    if duplicates:
        judged = table.columns if are_all(duplicates, table) else [whole[n] for n in duplicates]
        kept = _is_first(judged)
        exclusions.append(Exclusion(None, table.rows - int(np.count_nonzero(kept))))
    for text, truth in workings.conditions():
        unknown, before = np.count_nonzero(kept & np.isnan(truth)), np.count_nonzero(kept)
        kept &= truth == 1
        exclusions.append(Exclusion(text, int(before - np.count_nonzero(kept)), int(unknown)))
    undefined = {name: _count_undefined(whole, steps, name, kept) for name in names}
    return Shaped(
        whole,
        kept if exclusions else None,
        tuple(exclusions),
        {name: count for name, count in undefined.items() if count},
        frozenset(workings.compared),
    )


def are_all(duplicates: Sequence[str], table: Table) -> bool:
    return tuple(duplicates) == (ALL_COLUMNS,) and ALL_COLUMNS not in table


def _count_undefined(whole: Table, steps: Steps, name: str, kept: Array) -> int:
    """The gaps that the formula made, and did not inherit or ask for."""
    formula = steps.derived[name]
    if not whole[name].missing or formula.asks_for_gaps:
        return 0
    is_made = whole[name].gaps & kept
    for source in formula.columns:
        is_made &= ~whole[source].gaps
    return int(np.count_nonzero(is_made))


def _enough_to_tell_apart(columns: Sequence[Column]) -> list[Column]:
    """The most varied few, in which most rows are unique. The others matter only for the rest."""
    chances = {column: chance_of_agreeing([column]) for column in columns}
    telling, twins_each = [], float(len(columns[0].values))
    for column in sorted(chances, key=chances.__getitem__):
        telling.append(column)
        if (twins_each := twins_each * chances[column]) < 1e-4:
            break
    return telling


def _is_first(columns: Sequence[Column]) -> Array:
    """Whether each row is the first with its values. Rows with one key are compared in full."""
    telling = _enough_to_tell_apart(columns)
    keys = Table("", telling).row_keys(column.name for column in telling)
    is_first, ordered = np.ones(len(keys), bool), np.sort(keys, kind=QUICKEST_SORT)
    shared = distinct_in(ordered[1:][ordered[1:] == ordered[:-1]])
    if not len(shared):
        return is_first
    rows = np.flatnonzero(shared[np.searchsorted(shared, keys) % len(shared)] == keys)
    keys = keys[rows]
    for column in columns:
        if column not in telling:
            keys = mixed(keys + column.take(rows).bits)
    _, firsts, place = np.unique(keys, return_index=True, return_inverse=True)
    is_copy = rows != rows[firsts][place]
    for column in columns:
        bits = column.take(rows).bits
        is_copy &= bits == bits[firsts][place]
    is_first[rows[is_copy]] = False
    return is_first


def tied_to(outcome: str, steps: Steps, names: Iterable[str]) -> dict[str, str]:
    """Those of these columns that would give the outcome away, each with how."""
    behind = set(steps.behind([outcome]))
    reasons = {}
    for name in names:
        if name == outcome:
            continue
        own = steps.behind([name])
        if name in behind:
            reasons[name] = "a source of the outcome"
        elif outcome in own:
            reasons[name] = "derived from the outcome"
        elif behind.intersection(own):
            reasons[name] = "derived from a source of the outcome"
    return reasons
