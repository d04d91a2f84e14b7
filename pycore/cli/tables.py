"""Reading a table for a command."""

from pycore.cli.console import show, show_json, tell_notices, with_progress
from pycore.cli.flags import given
from pycore.errors import counted
from pycore.evaluation.follow_up_questions import about_columns
from pycore.learners import AllSettings
from pycore.plain import Json
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.files import load_table
from pycore.views.columns import column_summary, inspection
from pycore.views.steps import shaped_for
from pycore.work import finish


def read(source: str, flags: Json) -> Table:
    return with_progress(load_table(source, Reading.parse(given(Reading, flags))))


def inspect_table(source: str, flags: Json, *, as_json: bool) -> None:
    table = read(source, flags)
    tell_notices(table.notices)
    if steps := given(AllSettings, flags):
        table = shaped_for(table, AllSettings.parse(steps).to_flags()).table
    questions = about_columns(table, AllSettings())
    tell_notices(questions)
    if as_json:
        show_json(inspection(table, questions))
        return
    decided = ", ".join(f"{name} {value}" for name, value in table.decided.to_flags().items())
    title = (
        f"{table.name}: {counted(table.rows, 'row')}, {counted(len(table.columns), 'column')} "
        f"({decided})"
    )
    show([finish(column_summary(table.columns)) | {"title": title}])
