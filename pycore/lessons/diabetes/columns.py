"""The tables that the lesson runs on: which column plays which part, and how each is read."""

from dataclasses import replace
from typing import NamedTuple

from pycore.settings import Reading
from pycore.table.columns import Table


class Columns(NamedTuple):
    outcome: str
    four: tuple[str, ...]  # blood sugar first, then age
    unhelpful: tuple[str, str]
    never_zero: tuple[str, ...]


_SAMPLE = Columns(
    "Diabetes",
    ("HbA1c", "Age", "Waist", "Diastolic"),
    ("Cholesterol", "Diastolic"),
    ("Waist", "Diastolic"),
)
_CLASSIC = Columns(
    "Outcome",
    ("Glucose", "Age", "Insulin", "BloodPressure"),
    ("BMI", "SkinThickness"),
    ("Glucose", "Insulin", "BloodPressure", "SkinThickness", "BMI"),
)


def _has(table: Table, columns: Columns) -> bool:
    features = (*columns.four, *columns.unhelpful)
    if not all(name in table for name in (columns.outcome, *features)):
        return False
    has_numbers = all(
        table[name].levels is None and not table[name].is_constant for name in features
    )
    return has_numbers and len(table[columns.outcome].as_category().levels or ()) == 2


def suits(table: Table) -> bool:
    return _has(table, _CLASSIC) or _has(table, _SAMPLE)


def columns_of(table: Table) -> Columns:
    return _CLASSIC if _has(table, _CLASSIC) else _SAMPLE


def _zeros(table: Table) -> tuple[str, ...]:
    return tuple(f"{name}=0" for name in columns_of(table).never_zero)


def with_zeros(table: Table, reading: Reading) -> Reading:
    """Impossible zeros stay as they are in the file, to be seen."""
    others = tuple(entry for entry in reading.missing if entry not in _zeros(table))
    return replace(reading, missing=others)


def without_zeros(table: Table, reading: Reading) -> Reading:
    """Impossible zeros are gaps."""
    return replace(reading, missing=(*with_zeros(table, reading).missing, *_zeros(table)))
