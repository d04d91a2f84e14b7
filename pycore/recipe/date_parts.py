"""A date as features: its trend, month, weekday and hour, each a derived column."""

from dataclasses import replace

import numpy as np

from pycore.errors import SettingsError
from pycore.formulas.columns import value_of
from pycore.formulas.functions import FUNCTIONS
from pycore.formulas.steps import steps_of
from pycore.formulas.syntax import quoted_name
from pycore.formulas.values import DATE, NumpyArithmetic, Sums, Value
from pycore.settings import Settings
from pycore.table.columns import Table

PARTS = ("trend", "month", "weekday", "hour")
_TWO_SIGHTS_OF_SOME_MONTHS = 450  # days
_MOST_DATES = 20_000


def _entry(name: str, part: str) -> tuple[str, str]:
    made = f"{name}_{part}"
    return made, f"{quoted_name(made)} = {part}({quoted_name(name)})"


def parts_of(table: Table, name: str) -> dict[str, str]:
    """For each part that varies, its column's name and the entry that derives it."""
    if table[name].kind != "date":
        raise SettingsError(f"'{name}' holds no dates. If it should, set its kind (--kinds).")
    days = value_of(table[name], table.decided.dates).data
    days = np.unique(days[:: 1 + len(days) // _MOST_DATES | 1])
    days = days[~np.isnan(days)]
    if len(days) < 2:
        raise SettingsError(f"'{name}' holds fewer than two whole dates, so no part of it varies.")
    do = Sums(NumpyArithmetic())
    varying = [p for p in PARTS if np.ptp(FUNCTIONS[p].apply(do, Value(DATE, days)).data)]
    if np.median(np.diff(days)) >= 28:
        # The first of each month falls on every weekday, to no purpose.
        varying = [part for part in varying if part != "weekday"]
    return dict(_entry(name, part) for part in varying)


def months_seen_once(table: Table, settings: Settings) -> dict[str, str]:
    """The month of a date that the rows are split by, if training would hardly meet one again.

    It would take up the trend, and leave what remains of that to be extrapolated from noise.
    """
    name = settings.time_column
    if name is None or table[name].kind != "date":
        return {}
    month, entry = _entry(name, "month")
    if entry not in settings.derive:
        return {}
    days = value_of(table[name], table.decided.dates).data
    trained = np.nanquantile(days, max(0, 1 - settings.test_size - settings.validation_size))
    if trained - np.nanmin(days) > _TWO_SIGHTS_OF_SOME_MONTHS:
        return {}
    return {month: "seen for only a year in training, and so not told from the trend"}


def with_date_parts(table: Table, settings: Settings) -> Settings:
    """With formulas in place of `date_parts`, and of any date or part among the features."""
    dates = [column.name for column in table.columns if column.kind == "date"]
    if not (settings.date_parts or (dates and settings.features)):
        return settings
    possible = dict(_entry(name, part) for name in dates for part in PARTS)
    wanted: dict[str, str] = {}
    features: list[str] = []
    for name in (*settings.features, *settings.date_parts):
        if name in dates or name in settings.date_parts:
            parts = parts_of(table, name)
        else:
            parts = {name: possible.get(name, "")}
        wanted |= parts
        # Once some of a date's parts are chosen, the others were left out on purpose.
        if name in settings.features or parts.keys().isdisjoint(settings.features):
            features += parts
    known = {*table.names, *steps_of(settings.derive, ()).derived}
    entries = (entry for name, entry in wanted.items() if entry and name not in known)
    return replace(
        settings,
        derive=(*settings.derive, *entries),
        features=tuple(features) if settings.features else (),
        date_parts=(),
    )
