"""Bring a table that is already typed into line with what a model recorded."""

from collections.abc import Mapping
from dataclasses import replace

from pycore.table.amounts import UnitHints, sort_suffixes, to_one_unit
from pycore.table.column_reader import Expected
from pycore.table.columns import Column, Table
from pycore.table.edits import Edits, edits_of
from pycore.table.numbers import BARE, Mark, Numbers
from pycore.table.units import are_same


def conformed(table: Table, expected: Mapping[str, Expected]) -> Table:
    """Its `remarks` say what became of each column that was in another unit."""
    changed, remarks, findings = [], dict(table.remarks), list(table.findings)
    for name, recorded in expected.items():
        if name not in table or name in table.conformed:
            continue
        own = edits_of(table.reading, name)
        # A recode that was made in reading must not be made again: 1 to 2, and then 2 to 3.
        recodes = {
            old: new for old, new in recorded.edits.recodes.items() if old not in own.recodes
        }
        missing = [value for value in recorded.edits.missing if value not in own.missing]
        column = Edits(missing, recodes).on_column(table[name])
        if column.unit and recorded.usual and not are_same(column.unit, recorded.unit):
            numbers, mark = _marked(column), Mark(column.unit)
            hints = UnitHints(recorded=recorded.unit, usual=recorded.usual)
            amounts = to_one_unit(
                name, numbers, sort_suffixes(numbers, is_known_numeric=True), hints
            )
            column = replace(column, values=amounts.values, unit=amounts.unit)
            findings += amounts.findings
            if mark in amounts.remarks:
                remarks[name] = amounts.remarks[mark]
        if column is not table[name]:
            changed.append(column)
    if not changed:
        return table
    names = {*table.conformed, *(column.name for column in changed)}
    return replace(table.with_columns(changed), conformed=names, remarks=remarks, findings=findings)


def _marked(column: Column) -> Numbers:
    return Numbers(column.values, (~column.gaps).astype("int16"), (BARE, Mark(column.unit)))
