"""Read a table for a model, so that its columns mean what they meant in training."""

from dataclasses import replace
from typing import Any

from pycore.errors import PycoreError
from pycore.model.model import Model
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.files import load_table
from pycore.work import Work


def own_table(model: Model, source: Any, reading: Reading) -> Work[Table | None]:
    """The model's own table, if that is what this is once it is read as it was then."""
    try:
        table = yield from load_table(source, replace(model.origin.reading, **reading.changed()))
    except PycoreError:
        return None
    return table if model.came_from(table) else None


def table_for(model: Model, source: Any, reading: Reading) -> Work[Table]:
    """Its own table as it was read then, and any other as the model recorded its columns."""
    # Standard input cannot be read twice.
    is_repeatable = not (isinstance(source, str) and source == "-")
    if is_repeatable and model.origin.reading != Reading():
        table = yield from own_table(model, source, reading)
        if table:
            return table
    return (yield from load_table(source, reading, model.expected(with_outcome=True)))
