"""Reading a table for a command."""

from collections.abc import Mapping

from pycore.cli.console import show, show_json, tell, with_progress
from pycore.cli.flags import given
from pycore.core import Json, finish
from pycore.errors import counted
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.files import load_table
from pycore.table.reader import Expected
from pycore.views.columns import column_summary, inspection


def read(source: str, flags: Json, expected: Mapping[str, Expected] | None = None) -> Table:
    """Warnings wait for the command, which knows whether their column is in use."""
    table = with_progress(load_table(source, Reading.parse(given(Reading, flags)), expected))
    for note in table.notes:
        if not note.warning:
            tell(f"Note: {note.text}")
    return table


def inspect_table(source: str, flags: Json, *, as_json: bool) -> None:
    table = read(source, flags)
    for note in table.notes:
        if note.warning:
            tell(f"Warning: {note.text}")
    if as_json:
        show_json(inspection(table))
        return
    decided = ", ".join(f"{name} {value}" for name, value in table.decided.to_flags().items())
    title = (
        f"{table.name}: {counted(table.rows, 'row')}, {counted(len(table.columns), 'column')} "
        f"({decided})"
    )
    show([finish(column_summary(table.columns)) | {"title": title}])
