"""A table's columns as a formula's values, and back."""

from collections.abc import Iterator, Mapping

import numpy as np

from pycore.formulas.values import DATE, LABEL, NUMBER, Value
from pycore.table.categories import relabelled
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.table.dates import days_of, iso_texts


def value_of(column: Column, date_order: str | None) -> Value:
    if column.kind == "date":
        return Value(DATE, days_of(column, date_order))
    if column.levels is None:
        return Value(NUMBER, column.values)
    return Value(LABEL, np.where(column.gaps, np.nan, column.values), column.levels)


def column_of(name: str, value: Value, rows: int) -> Column:
    """Labels keep their formula's order, so that the lowest band is the reference."""
    data = np.broadcast_to(value.data, rows)
    if value.kind == DATE:
        days, codes = np.unique(data, return_inverse=True)
        return Column(name, "date", *relabelled(codes, iso_texts(days)))
    if value.kind != LABEL:
        return Column(name, "number", data + 0.0)
    codes = np.where(np.isnan(data), NO_LEVEL, data).astype(np.int32)
    return Column(name, "category", codes, value.labels).without_unused_levels()


class TableValues(Mapping[str, Value]):
    """Only the columns that a formula names are ever converted."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._values: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._table:
            raise KeyError(name)
        if name not in self._values:
            self._values[name] = value_of(self._table[name], self._table.decided.dates)
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._table

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.names)

    def __len__(self) -> int:
        return len(self._table.columns)
