"""The whole table, a window at a time. Each request says in full what the page is looking at."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pycore.charts.names import short_names
from pycore.plain import Array, Json
from pycore.recipe.roles import reason_to_leave_out
from pycore.recipe.shaping import Shaped
from pycore.table.columns import Column, Table, number_text
from pycore.table.findings import Finding, led_to
from pycore.views.columns import spread, spread_of_dates
from pycore.views.sorting import sorted_rows
from pycore.views.steps import SHAPING, shaped_or_as_read
from pycore.work import Progress, T, Work
from pycore.workbench.state import Request, State

LONGEST_CELL = 200
_CELLS_MEASURED = 12
# The page goes on scrolling through one view while it waits for the next.
_VIEWS_KEPT = 2


class View(NamedTuple):
    shaped: Shaped
    rows: Array | None  # in the order shown; None for every row, as in the file
    sort: Json | None
    findings: list[Finding]  # of the notice that was followed

    @property
    def size(self) -> int:
        return self.shaped.whole.rows if self.rows is None else len(self.rows)


@dataclass
class _Grid:
    """What has been worked out for one reading of a table."""

    table: Table
    views: dict[Hashable, View] = field(default_factory=dict)
    orders: dict[Hashable, Array] = field(default_factory=dict)

    def shaped(self, body: Json) -> Shaped:
        return shaped_or_as_read(self.table, body["settings"])

    def texts(self, column: Column, rows: Array) -> list[str]:
        part = column.take(rows)
        if column.levels is None and column.name not in self.table:
            return [number_text(_rounded(value)) for value in part.values.tolist()]
        return [text[:LONGEST_CELL] for text in part.texts()]

    def view(self, body: Json) -> Work[View]:
        steps = [body["settings"].get(name) for name in SHAPING]
        key = repr([steps, body.get("sort"), body.get("lead"), body.get("hide")])
        return _recent(self.views, key, lambda: self._new_view(body))

    def _new_view(self, body: Json) -> Work[View]:
        shaped, sort, lead = self.shaped(body), body.get("sort"), body.get("lead")
        findings = led_to(self.table.findings, lead["notice"], lead["column"]) if lead else []
        is_shown = shaped.kept if body.get("hide") else None
        if cells := [finding.cells for finding in findings if finding.cells]:
            is_meant = np.zeros(self.table.rows, bool)
            for each in cells:
                is_meant |= each.are_among(slice(None))
            is_shown = is_meant if is_shown is None else is_meant & is_shown
        if not sort or sort["column"] not in shaped.whole:
            rows = None if is_shown is None else np.flatnonzero(is_shown)
            return View(shaped, rows, None, findings)
        column, descending = shaped.whole[sort["column"]], bool(sort["descending"])
        order = yield from _recent(
            self.orders,
            (column, descending),
            lambda: sorted_rows(column, self.table.decided.dates, descending=descending),
        )
        return View(shaped, order if is_shown is None else order[is_shown[order]], sort, findings)


def _rounded(value: float) -> float:
    """A formula's result has more digits than anyone reads."""
    return round(value, 2) if abs(value) >= 10_000 else float(f"{value:.6g}")


def _recent(kept: dict[Hashable, T], key: Hashable, make: Callable[[], Work[T]]) -> Work[T]:
    kept[key] = kept.pop(key) if key in kept else (yield from make())
    if len(kept) > _VIEWS_KEPT:
        del kept[next(iter(kept))]
    return kept[key]


def _grid(state: State) -> Work[_Grid]:
    def make() -> Work[_Grid]:
        yield from ()
        return _Grid(state.project.table)

    return state.kept("grid", state.project.table, make)


def layout(state: State, request: Request) -> Work[Json]:
    """Every column, and how many rows there are to scroll through."""
    grid = yield from _grid(state)
    table, view = grid.table, (yield from grid.view(request.body))
    measured = np.linspace(0, table.rows - 1, min(table.rows, _CELLS_MEASURED)).astype(int)
    # A marked cell may say "missing", and then what the file has there, in brackets and quotes.
    room = {
        f.column: 10 + max(map(len, f.cells.meant.values()), default=0)
        for f in view.findings
        if f.cells
    }
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "derived": column.name not in table,
            "letters": max(map(len, grid.texts(column, measured)), default=0)
            + room.get(column.name, 0),
        }
        for column in view.shaped.whole.columns
    ]
    return {
        "columns": columns,
        "rows": view.size,
        "excluded": table.rows - view.shaped.rows,
        "rowWord": table.row_word.capitalize(),
        "lastLine": table.lines_of(np.array([table.rows - 1]))[0],
        "sort": view.sort,
        "narrowed": any(finding.cells for finding in view.findings),
        "led": list(dict.fromkeys(f.column for f in view.findings if f.column in table)),
    }


def cells(state: State, request: Request) -> Work[Json]:
    """`rows` and `columns` are each a start and an end among those that the layout counts."""
    grid = yield from _grid(state)
    view, span = (yield from grid.view(request.body)), slice(*request.body["rows"])
    rows = np.arange(*span.indices(view.size)) if view.rows is None else view.rows[span]
    columns = []
    for column in view.shaped.whole.columns[slice(*request.body["columns"])]:
        marks: dict[int, str] = {}
        for finding in view.findings:
            if finding.cells and finding.column == column.name:
                marks |= finding.cells.as_written(rows)
        columns.append({"name": column.name, "texts": grid.texts(column, rows), "marks": marks})
    kept = view.shaped.kept
    return {
        "lines": grid.table.lines_of(rows),
        "excluded": [] if kept is None else np.flatnonzero(~kept[rows]).tolist(),
        "columns": columns,
    }


def headers(state: State, request: Request) -> Work[list[Json]]:
    """The distribution and gaps of the named columns, among the rows that the steps keep."""
    grid = yield from _grid(state)
    shaped, names, found = grid.shaped(request.body), request.body["names"], []
    for name in filter(shaped.whole.__contains__, names):
        column = shaped.whole[name]
        if shaped.kept is not None:
            column = column.take(shaped.kept).without_unused_levels()
        found.append(_header(column, grid.table.decided.dates))
        yield Progress("Summarising", len(found) / len(names))
    return found


def _header(column: Column, date_order: str | None) -> Json:
    words, bars = spread_of_dates(column, date_order) if column.kind == "date" else spread(column)
    rows = len(column.values)
    return {
        "name": column.name,
        "values": words,
        "bars": bars,
        "gaps": f"{_share(column.missing, rows)} missing" if column.missing else "",
        "gapCount": f"{column.missing:,} of {rows:,} missing",
        "reason": (reason_to_leave_out(column) or "") if rows else "",
    }


def _share(part: int, whole: int) -> str:
    """Never rounded to none or to all."""
    if 100 * part < whole:
        return "<1%"
    return ">99%" if 99 * whole < 100 * part < 100 * whole else f"{part / whole:.0%}"


def labels(_: State, request: Request) -> list[str]:
    """Columns' names cut to what tells them apart, for the page's tables and lists."""
    return short_names(request.body["names"], request.body["room"])


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "grid_layout": layout,
    "grid_cells": cells,
    "grid_headers": headers,
    "labels": labels,
}
