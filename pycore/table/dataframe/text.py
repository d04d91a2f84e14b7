"""A table's cells as people read them."""

from collections.abc import Mapping
from typing import Any

from pycore.plain import Array
from pycore.table.dataframe.labels import Labels

_MOST_ROWS = 60


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        # Six figures, but no exponent for a price or a year's takings.
        return (
            "NaN" if cell != cell else f"{cell:.0f}" if 1e6 <= abs(cell) < 1e15 else f"{cell:.6g}"
        )
    return str(cell)


def full_text(cell: object) -> str:
    return "" if cell is None or cell != cell else str(cell)


def as_text(index: Labels, columns: Mapping[Any, Array]) -> str:
    """Of a long table, its first and last five rows."""
    rows = len(index)
    places = [*range(5), None, *range(rows - 5, rows)] if rows > _MOST_ROWS else range(rows)
    named: list[tuple[Any, Any]] = [(index.name or "", index), *columns.items()]
    texts: list[list[str]] = []
    for name, cells in named:
        shown = [str(name), *("..." if p is None else cell_text(cells[p]) for p in places)]
        pad, width = str.rjust if texts else str.ljust, max(map(len, shown))
        texts.append([pad(text, width) for text in shown])
    lines = ["  ".join(line).rstrip() for line in zip(*texts, strict=True)]
    if rows > _MOST_ROWS:
        lines.append(f"[{rows:,} rows]")
    return "\n".join(lines)
