"""Choose the task, the rows and the features that a table offers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pycore.errors import Choice, SettingsError, TableError, listed
from pycore.outcomes import OUTCOMES, Outcome
from pycore.plain import Array, Json
from pycore.recipe.split import Split, Splitter
from pycore.settings import Settings
from pycore.table.columns import Column, Table
from pycore.table.kinds import is_repeated_id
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


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows that have an outcome and the columns in use, with `settings` saying which."""

    source: Table
    table: Table
    settings: Settings
    left_out: dict[str, str]
    group_was_found: bool = False

    @property
    def target(self) -> Column:
        return self.table[str(self.settings.target)]

    @property
    def kind(self) -> type[Outcome]:
        return OUTCOMES[str(self.settings.task)]

    @property
    def suggested(self) -> Json:
        """The settings that show a sample's own outcome off best."""
        sample = SAMPLES.get(self.source.name) if self.source.is_sample else None
        return sample.suggested if sample and sample.target == self.settings.target else {}

    @property
    def development_rows(self) -> int:
        """How many rows are not kept for the test."""
        return len(self.split.train) + len(self.split.validation)

    @property
    def dropped_rows(self) -> int:
        return self.source.rows - self.table.rows

    @cached_property
    def groups(self) -> Array | None:
        if self.settings.group is None:
            return None
        column = self.table[self.settings.group].as_category()
        # A row without a group is a group of its own.
        return np.where(column.gaps, -1 - np.arange(self.table.rows), column.values)

    @property
    def strata(self) -> Array:
        return self.kind.strata(self.target)

    def splitter(self, rows: Array | slice) -> Splitter:
        return Splitter(self.strata[rows], None if self.groups is None else self.groups[rows])

    @cached_property
    def split(self) -> Split:
        settings = self.settings
        return self.splitter(slice(None)).split(
            settings.test_size, settings.validation_size, settings.seed
        )

    def without_unused_columns(self) -> "Selection":
        """All that a worker elsewhere needs, and nothing of the person's other columns."""
        table = replace(self.table, findings=())
        return Selection(table, table, self.settings, {})


def select(table: Table, settings: Settings) -> Selection:
    if settings.target is None:
        raise SettingsError(f"Name the outcome (--target). Choose from {listed(table.names, 20)}.")
    for name in settings.categorical:
        table[name]
    target = table[settings.target]
    rows: Array | slice = np.flatnonzero(~target.gaps) if target.missing else slice(None)
    if target.is_tick_box:
        raise TableError(
            f"The outcome '{target.name}' is one value or a blank. Say whether a blank means 0.",
            [Choice("A blank means 0", "recode", (f"{target.name}:=0",))],
        )
    target, settings = _as_outcome(target.take(rows), settings)
    found_group = _repeated_id(table, settings)
    settings = replace(settings, group=settings.group or found_group)
    aside = {target.name, settings.group}
    if clash := aside.intersection(settings.features):
        role = "outcome" if target.name in clash else "group"
        raise SettingsError(
            f"The {role} cannot also be a feature. Take it out of the list (--features)."
        )
    if settings.group == target.name:
        raise SettingsError("The outcome cannot also be the group. Choose another (--group).")
    candidates = []
    for name in settings.features or [name for name in table.names if name not in aside]:
        column = table[name].take(rows) if table[target.name].missing else table[name]
        candidates.append(column.as_category() if name in settings.categorical else column)
    features, left_out = _usable(candidates, asked=bool(settings.features))
    settings = replace(settings, features=tuple(column.name for column in features))
    group = [table[settings.group].take(rows)] if settings.group else []
    used = replace(table, columns=[*features, target, *group])
    return Selection(table, used, settings, left_out, bool(found_group))


def _repeated_id(table: Table, settings: Settings) -> str | None:
    """The finest ID that several rows share. Splitting them would test on people already seen."""
    if settings.group or settings.repeated_ids == "ignore":
        return None
    ids = (column for column in table.columns if column.kind == "id")
    used = (settings.target, *settings.features)
    repeated = [column for column in ids if column.name not in used and is_repeated_id(column)]
    return max(repeated, key=lambda column: column.distinct).name if repeated else None


def _usable(columns: list[Column], *, asked: bool) -> tuple[list[Column], dict[str, str]]:
    reasons = {column.name: reason_to_leave_out(column) for column in columns}
    for column in columns:
        if asked and column.kind == "date":
            raise SettingsError(
                f"'{column.name}' holds dates, which a model cannot use as they are. Add a column "
                "of numbers made from them, such as age in years."
            )
        # Beside no other feature, 1, 2, 3... is the x of a curve, not a row number.
        is_only_x = all(reasons.values()) and column.levels is None and len(columns) == 1
        if reasons[column.name] in _UNUSABLE.values() and (asked or is_only_x):
            reasons[column.name] = None
    left_out = {name: reason for name, reason in reasons.items() if reason}
    if len(left_out) == len(columns):
        why = "; ".join(f"'{name}' is {reason}" for name, reason in list(left_out.items())[:8])
        raise TableError(
            f"There is no column to predict from{': ' + why if why else ''}. Add a column of "
            "numbers or categories, or check the separator."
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


def _as_outcome(column: Column, settings: Settings) -> tuple[Column, Settings]:
    if not len(column.values):
        raise TableError(f"The outcome '{column.name}' is empty. Choose another column.")
    if column.is_constant:
        raise TableError(
            f"The outcome '{column.name}' has one value only, "
            f"{listed(column.take(slice(1)).texts())}, so there is nothing to learn. It needs "
            "rows of a second class or value."
        )
    if column.kind in _UNUSABLE and column.levels is not None and not settings.task:
        raise TableError(
            f"'{column.name}' is {_UNUSABLE[column.kind]}, not classes or numbers. Choose another "
            "outcome, or set the column's kind."
        )
    suited = (task for task, kind in OUTCOMES.items() if kind.suits(column, settings))
    task = settings.task or _task_of_model(settings) or next(suited)
    check_model_suits(task, settings)
    return OUTCOMES[task].prepare(column, replace(settings, task=task))
