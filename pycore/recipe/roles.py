"""Which columns can be the outcome, and which can be features."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from pycore.errors import Choice, SettingsError, TableError, listed
from pycore.formulas.syntax import quoted_name
from pycore.outcomes import OUTCOMES
from pycore.outcomes.exposure import exposures_in
from pycore.plain import Array
from pycore.recipe.term_settings import reference_code
from pycore.settings import Settings
from pycore.table.columns import Column, Table
from pycore.table.samples import SAMPLES

_OUTCOME_NAMES = ("outcome", "target", "label", "class", "y", "diagnosis", "survived", "result")
_UNUSABLE = {"id": "an ID or row number", "text": "free text", "date": "a date"}


def likely_target(table: Table) -> str:
    if table.is_sample and table.name in SAMPLES:
        return SAMPLES[table.name].target
    usable = [c.name for c in table.columns if not reason_to_leave_out(c)] or table.names
    named = (name for wanted in _OUTCOME_NAMES for name in usable if name.casefold() == wanted)
    return next(named, usable[-1])


def reason_to_leave_out(column: Column) -> str | None:
    if column.missing == len(column.values):
        return "empty"
    # One answer beside blanks still divides the rows.
    divides = column.is_tick_box or (column.kind == "category" and column.missing)
    if column.is_constant and not divides:
        return "the same in every row"
    return _UNUSABLE.get(column.kind)


def check_roles(settings: Settings) -> None:
    for role, name in (
        ("outcome", settings.target),
        ("event", settings.event),
        ("exposure", settings.exposure),
        ("group", settings.group),
    ):
        if name in settings.features:
            raise SettingsError(
                f"The {role} cannot also be a feature. Take it out of the list (--features)."
            )
    if settings.group in settings.outcome_columns:
        raise SettingsError("The outcome cannot also be the group. Choose another (--group).")
    if settings.exposure and settings.exposure in (settings.target, settings.group):
        role = "outcome" if settings.exposure == settings.target else "group"
        raise SettingsError(f"The {role} cannot also be the exposure. Choose another (--exposure).")
    if settings.time_column in settings.outcome_columns:
        raise SettingsError(
            "The rows cannot be split by their outcome. Choose another column (--time-split)."
        )


def usable_features(
    columns: list[Column], *, asked: Collection[str]
) -> tuple[list[Column], dict[str, str]]:
    reasons = {column.name: reason_to_leave_out(column) for column in columns}
    for column in columns:
        if column.name in asked and column.kind == "date":
            raise SettingsError(
                f"'{column.name}' is a derived date. Derive a number from it, such as "
                f"trend({column.name}), or the days since another date."
            )
        # Beside no other feature, 1, 2, 3... is the x of a curve, not a row number.
        is_only_x = all(reasons.values()) and column.levels is None and len(columns) == 1
        if reasons[column.name] in _UNUSABLE.values() and (column.name in asked or is_only_x):
            reasons[column.name] = None
    left_out = {name: reason for name, reason in reasons.items() if reason}
    if len(left_out) == len(columns):
        dates = tuple(column.name for column in columns if left_out[column.name] == "a date")
        why = "; ".join(f"'{name}' is {reason}" for name, reason in list(left_out.items())[:8])
        raise TableError(
            f"There is no column to predict from{': ' + why if why else ''}. Derive one "
            "(--derive), change a column's kind, or check the separator.",
            [Choice("Use the parts of the date", "date_parts", dates)] if dates else [],
        )
    return [column for column in columns if column.name not in left_out], left_out


def _task_of_model(settings: Settings) -> str | None:
    """Logistic regression is for classes alone, and linear regression for numbers."""
    return next(
        (task for task, kind in OUTCOMES.items() if kind.regression == settings.model), None
    )


def check_model_suits(task: str, settings: Settings) -> None:
    if (own := _task_of_model(settings) or task) != task:
        raise SettingsError(
            f"The {settings.model} model predicts {own}, not {task}. Change the model."
        )
    if settings.event and not OUTCOMES[task].has_baseline_hazard:
        raise SettingsError(
            "An event column (--event) makes the outcome a time to an event, which needs Cox "
            "regression, trees or a network. Change the model or the task."
        )
    if settings.event and settings.event == settings.target:
        raise SettingsError(
            "The outcome is the time, and another column says whether the event was seen (--event)."
        )


def exposure_in(table: Table, rows: Array | slice, settings: Settings) -> list[Column]:
    """Its column, if there is one. A row without an exposure is never dropped unasked."""
    if settings.exposure is None:
        return []
    if settings.task != "counts":
        raise SettingsError(
            "An exposure (--exposure) is for counts. Use Poisson regression (--model poisson), or "
            "leave the exposure out."
        )
    check_roles(settings)
    column, usable = table[settings.exposure].take(rows), f"{quoted_name(settings.exposure)} > 0"
    exposures_in(column, [Choice("Leave those rows out", "filter", (*settings.filter, usable))])
    return [column]


def rows_with_outcome(table: Table, names: Iterable[str]) -> Array | slice:
    gappy = [table[name].gaps for name in names if table[name].missing]
    return np.flatnonzero(~np.any(gappy, axis=0)) if gappy else slice(None)


def with_outcome(table: Table, names: Iterable[str]) -> Table:
    rows = rows_with_outcome(table, names)
    return table if isinstance(rows, slice) else table.take(rows)


def as_outcome(column: Column, settings: Settings) -> tuple[Column, Settings]:
    if not len(column.values):
        raise TableError(f"The outcome '{column.name}' is empty. Choose another column.")
    if column.is_constant:
        raise TableError(
            f"The outcome '{column.name}' has one value only, "
            f"{listed(column.take(slice(1)).texts())}, so there is nothing to learn. It needs "
            "rows of a second class or value."
        )
    if (
        column.kind in _UNUSABLE
        and column.levels is not None
        and not (settings.task or settings.event)
    ):
        raise TableError(
            f"'{column.name}' is {_UNUSABLE[column.kind]}, not classes or numbers. Choose another "
            "outcome, or set the column's kind."
        )
    suited = (task for task, kind in OUTCOMES.items() if kind.suits(column, settings))
    task = settings.task or _task_of_model(settings) or next(suited)
    check_model_suits(task, settings)
    column, prepared = OUTCOMES[task].prepare(column, replace(settings, task=task))
    return column, _with_positive(column, prepared, settings.positive)


def with_reference_first(target: Column, settings: Settings) -> tuple[Column, int]:
    """Of two classes, the reference is instead the one that is not positive."""
    levels = target.levels or ()
    code = reference_code(target, settings) if len(levels) > 2 else None
    if not code:
        return target, 0
    values = np.where(target.values == code, 0, target.values + (target.values < code))
    levels = (levels[code], *levels[:code], *levels[code + 1 :])
    return replace(target, values=values, levels=levels), code


def _with_positive(target: Column, settings: Settings, asked: str | None) -> Settings:
    """Of two classes, the one that is not the reference. `asked` is what the person named."""
    levels = target.levels or ()
    code = reference_code(target, settings) if len(levels) == 2 else None
    if code is None:
        return settings
    if asked and settings.positive == levels[code]:
        raise SettingsError(
            f"'{levels[code]}' cannot be both the positive class (--positive) and the reference "
            "(--reference). Name only one of them."
        )
    return replace(settings, positive=levels[1 - code])
