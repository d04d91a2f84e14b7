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
