"""A value as the blocks that show it."""

import pprint
from typing import Any

from pycore.api.figures import PlainFigure
from pycore.plain import Json
from pycore.table.columns import Table
from pycore.table.dataframe import is_frame
from pycore.table.dataframe.text import cell_text
from pycore.views import blocks

_MOST_ROWS, _MOST_COLUMNS = 50, 100
_MOST_CSV_CELLS = 200_000


def _table(title: str, frame: Any) -> Json:
    rows, columns = frame.shape
    shown = frame.iloc[:_MOST_ROWS, :_MOST_COLUMNS]
    names = [str(name) for name in (frame.index.name or "", *shown)]
    cells = zip(shown.index, *(column for _, column in shown.items()), strict=True)
    caption = []
    if rows > _MOST_ROWS:
        caption.append(f"The first {_MOST_ROWS} of {rows:,} rows are shown.")
    if columns > _MOST_COLUMNS:
        caption.append(f"The first {_MOST_COLUMNS} of {columns:,} columns are shown.")
    is_large = rows * columns > _MOST_CSV_CELLS
    if is_large:
        caption.append('To download them all, call .to_csv("name.csv").')
    texts = [list(map(cell_text, row)) for row in cells]
    block = blocks.table(title, names, texts, caption=" ".join(caption))
    return block | {"csv": "" if is_large else frame.to_csv()}


def as_blocks(value: Any) -> list[Json] | None:
    """None for whatever is best shown as text."""
    if isinstance(value, PlainFigure):
        return [value.block]
    if isinstance(value, Table):
        return [_table(value.name, value.to_frame())]
    if is_frame(value):
        return [_table("Table", value)]
    several = list(value.values()) if isinstance(value, dict) else value
    if isinstance(several, list | tuple) and set(map(type, several)) == {PlainFigure}:
        return [figure.block for figure in several]
    return None


def as_text(value: object) -> str:
    return pprint.pformat(value, width=100, sort_dicts=False, compact=True)
