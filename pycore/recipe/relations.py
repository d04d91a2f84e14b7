"""How a table's rows are related, by subject and in time, and the settings that allow for it."""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pycore.errors import SettingsError, TableError
from pycore.plain import Array
from pycore.recipe.order import Order, find_order, is_run_of_years
from pycore.recipe.shaping import steps_in
from pycore.recipe.subjects import Subjects, find_subjects, holds_whole
from pycore.settings import Settings
from pycore.table.columns import Column, Table
from pycore.table.dates import days_of
from pycore.table.edits import by_column
from pycore.work import T

# The form selects again at every key press, and the answers do not depend on what is typed.
_FOUND: WeakKeyDictionary[Table, dict[Hashable, Any]] = WeakKeyDictionary()


class Relations(NamedTuple):
    """What was found, and not set by the person. `personal` columns name subjects."""

    subjects: Subjects | None = None
    order: Order | None = None
    personal: tuple[str, ...] = ()


def _once(table: Table, key: Hashable, find: Callable[[], T]) -> T:
    known = _FOUND.setdefault(table, {})
    if key not in known:
        known[key] = find()
    found: T = known[key]
    return found


def relate(
    table: Table, rows: Array | slice, outcome: Column, settings: Settings
) -> tuple[Relations, Settings]:
    """`rows` are those with an outcome. Every column is evidence, whichever are features, so that
    runs with other features keep the same split."""
    steps = steps_in(settings)
    outcome_key = settings.outcome_columns, settings.event_value, settings.exposure, settings.task

    def columns() -> list[Column]:
        # Derived columns only repeat the evidence.
        aside = {*steps.derived, *steps.behind(settings.outcome_columns), settings.exposure}
        others = [column for column in table.columns if column.name not in aside]
        return others if isinstance(rows, slice) else [column.take(rows) for column in others]

    def subjects_besides(features: Collection[str]) -> Subjects | None:
        kinds = by_column(table.reading.kinds)
        said = {*features, *(name for name, kind in kinds.items() if kind != "id")}
        key = *outcome_key, frozenset(said)
        return _once(table, key, lambda: _subjects(columns(), outcome, said))

    subjects = None
    personal: tuple[str, ...] = ()
    if settings.repeated_ids == "group":
        subjects = subjects_besides(settings.categorical)
        if subjects and subjects.name in settings.features:
            subjects = subjects_besides((*settings.categorical, *settings.features))
    if subjects and settings.group:
        names = (subjects.name, *subjects.within)
        personal = tuple(n for n in names if holds_whole(table[settings.group], table[n]))
        subjects = None
    elif subjects:
        personal, settings = subjects.within, replace(settings, group=subjects.name)

    def order_in_time() -> Order | None:
        if not any(column.kind == "date" or is_run_of_years(column) for column in table.columns):
            return None
        groups = group_numbers(table[settings.group].take(rows)) if settings.group else None
        return find_order(columns(), outcome, groups, table.decided.dates)

    order = None
    # The latest to join are followed the least, so their outcomes always look other, and could not
    # test a risk by the horizon.
    if settings.time_split is None and not settings.event:
        order = _once(table, (*outcome_key, settings.group), order_in_time)
        if order and not order.doubt:
            settings = replace(settings, time_split=order.name)
    return Relations(subjects, order, personal), settings


def _subjects(columns: list[Column], outcome: Column, said: Collection[str]) -> Subjects | None:
    others = [column for column in columns if column.kind in ("number", "category", "date")]
    found = find_subjects([c for c in columns if c.name not in said], others, outcome)
    if found is None or found.is_certain:
        return found
    # The only feature is what the table is about, as the treatments of a trial are.
    aside = (found.name, *found.within)
    return found if any(c.kind != "date" and c.name not in aside for c in others) else None


def group_numbers(column: Column) -> Array:
    """A row without a group is a group of its own."""
    column = column.as_category()
    return np.where(column.gaps, -1 - np.arange(len(column.values)), column.values)


def times_of(column: Column, date_order: str | None) -> Array:
    """For putting the rows in order. NaN where a row has no time."""
    if column.levels is None:
        times = column.values
    elif column.kind == "date":
        times = days_of(column, date_order)
    else:
        raise SettingsError(
            f"A split by time (--time-split) needs dates or numbers, and '{column.name}' holds "
            "neither. Choose another column."
        )
    if 2 * np.count_nonzero(np.isnan(times)) > len(times):
        raise TableError(
            f"Most rows have no whole date in '{column.name}', so they cannot be put in order. "
            "Choose another column (--time-split)."
        )
    return times
