"""The one reader behind the page, the command line and Python."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

import numpy as np

from pycore import limits
from pycore.errors import TableError
from pycore.plain import Array
from pycore.release import IN_BROWSER
from pycore.settings import Reading
from pycore.table import frames
from pycore.table.amounts import UnitHints
from pycore.table.arff import ArffGrid
from pycore.table.cells import is_amount, is_number_gap
from pycore.table.column_reader import ColumnReader, Expected, Given, Raw, Typed
from pycore.table.columns import Table
from pycore.table.dates import settle_order
from pycore.table.delimited import DelimitedGrid
from pycore.table.edits import by_column, check_columns, edits_of, settle_commas
from pycore.table.findings import Finding, unanswered
from pycore.table.grid import Block, Grid, LineGrid
from pycore.table.numbers import Hints, Numbers, proven_marks
from pycore.table.outliers import about_outliers
from pycore.table.rows import find_cases
from pycore.table.source import Source
from pycore.table.words import longest_list
from pycore.table.workbook import WorkbookGrid
from pycore.work import Progress, Work

_DECIMALS = {"point": ".", "comma": ",", None: None}


def open_grid(
    file: BinaryIO, reading: Reading, expected: Collection[str] = (), *, limited: bool = True
) -> Grid:
    source = Source(file, reading.sheet, limited=limited)
    grid = _grid_of(source, reading, expected)
    if source.members:
        grid.sheets, grid.decided = source.members, replace(grid.decided, sheet=source.member)
    return grid


def _grid_of(source: Source, reading: Reading, expected: Collection[str]) -> Grid:
    if source.format == "text":
        return DelimitedGrid(source, reading, expected)
    if source.format == "workbook":
        return WorkbookGrid(source, reading, expected)
    if source.format == "ARFF":
        return ArffGrid(source, reading)
    if IN_BROWSER:
        raise TableError(
            f"This is a {source.format} file, which the page cannot read by itself. Save the table "
            "as CSV or XLSX, or open it in `pycore serve --native`, the same page run natively."
        )
    if source.format == "Parquet":
        return frames.ParquetGrid(source)
    return frames.statistics_grid(source, reading.encoding)


class Reader:
    """Types the columns of a grid. Given `expected`, it reads those as a model recorded them."""

    def __init__(
        self, grid: Grid, reading: Reading, expected: Mapping[str, Expected] | None = None
    ) -> None:
        self.grid = grid
        self._expected = expected or {}
        self.names = _with_expected_spelling(grid.layout.names, self._expected)
        check_columns(reading, self.names)
        sample = grid.sample()
        marks = [proven_marks(cells[:8]) or proven_marks(cells) for cells in sample]
        file_marks = {
            mark
            for proven, cells in zip(marks, sample, strict=True)
            if proven and _shows_the_decimal_mark(cells)
            for mark in proven
        }
        self._has_decimal_commas = reading.decimal == "comma" or (
            reading.decimal is None and any("," in proven for proven in marks)
        )
        self._asked = reading
        self.reading = settle_commas(reading, lambda *_: self._has_decimal_commas)
        self._columns = [
            ColumnReader(self._given(place), self._hints(place, marks[place], file_marks), cells)
            for place, cells in enumerate(sample)
        ]
        self._streamed: dict[tuple[str, str | None], Finding] = {}

    def _given(self, place: int) -> Given:
        name, reading, grid = self.names[place], self.reading, self.grid
        expected, edits = self._expected.get(name), edits_of(reading, name)
        units = UnitHints(
            by_column(reading.units).get(name) or grid.layout.units.get(place, ""),
            place in grid.percent_columns,
            expected.unit if expected else None,
            expected.usual if expected else None,
        )
        return Given(
            name,
            place == 0,
            by_column(reading.kinds).get(name),
            grid.types.get(place),
            expected.edits | edits if expected else edits,
            units,
            expected,
        )

    def _hints(self, place: int, marks: Collection[str], file_marks: Collection[str]) -> Hints:
        decimal, separator = _DECIMALS[self.reading.decimal], self.grid.decided.separator
        expected = self._expected.get(self.names[place])
        if decimal and not separator:
            # A workbook's own numbers have points, whatever is set for those typed in as text.
            marks, decimal = {decimal}, None
        return Hints(decimal, marks, file_marks, separator, expected.usual if expected else None)

    def read(self, name: str, *, is_sample: bool = False) -> Work[Table]:
        raws, lines = yield from self._gather()
        doubtful = [c.needs_text(raw) for c, raw in zip(self._columns, raws, strict=True)]
        if any(doubtful):
            for column, needs_text in zip(self._columns, doubtful, strict=True):
                column.restart(numeric=column.parser is not None and not needs_text)
            raws.clear()
            raws, lines = yield from self._gather()
        self._settle_missing(raws)
        typed = yield from self._typed(raws)
        findings: list[Finding] = []
        if isinstance(self.grid, LineGrid) and not self.reading.keep_rows:
            # A total may be what a code for missing would blank, or may add such codes up.
            columns = [
                column.typed(raw, is_final=False).column if column.edits.missing else found.column
                for column, raw, found in zip(self._columns, raws, typed, strict=True)
            ]
            rows, findings = find_cases(self.grid, columns, lines, lambda r: _has_caption(raws, r))
            if len(rows) < len(lines):
                raws, lines = [raw.take(rows) for raw in raws], lines[rows]
                typed = yield from self._typed(raws)
        return self._table(name, typed, lines, findings, is_sample=is_sample)

    def _typed(self, raws: Sequence[Raw]) -> Work[list[Typed]]:
        typed = []
        for column, raw in zip(self._columns, raws, strict=True):
            typed.append(column.typed(raw))
            yield Progress("Checking the columns", len(typed) / len(raws))
        return typed

    def _settle_missing(self, raws: Sequence[Raw]) -> None:
        """Among decimal commas, 998,999 is two codes if the table holds 998 and no 998.999."""

        def holds(value: float) -> bool:
            return any(isinstance(raw, Numbers) and np.any(raw.values == value) for raw in raws)

        if self._has_decimal_commas and self._asked.missing != self.reading.missing:
            self.reading = settle_commas(
                self._asked, lambda one, part: holds(one) or not holds(part)
            )
            for place, column in enumerate(self._columns):
                column.edits = self._given(place).edits

    def _table(
        self,
        name: str,
        typed: Sequence[Typed],
        lines: Array,
        about_rows: Sequence[Finding],
        *,
        is_sample: bool,
    ) -> Table:
        grid = self.grid
        # A spreadsheet's margins are columns with neither a name nor a value.
        typed = [
            found
            for place, found in enumerate(typed)
            if found.column.missing < len(lines) or any(h.at(place) for h in grid.layout.header)
        ]
        if not typed or not len(lines):
            raise TableError("The table holds no values. It needs rows of data.")
        columns = [found.column for found in typed]
        findings = [*grid.findings(), *about_rows]
        has_commas = any(column.decimal == "," for column in self._columns)
        if has_commas:
            findings.append(Finding("decimal-comma", "Commas were read as decimal marks."))
        findings += chain.from_iterable(found.findings for found in typed)
        findings += about_outliers(columns, lambda row: f"{grid.row_word} {lines[row]:,}")
        date_order, about_dates = settle_order(columns, self.reading.dates)
        findings += about_dates
        return Table(
            name,
            columns,
            unanswered(findings, self.reading.accept),
            self.reading,
            replace(grid.decided, decimal="comma" if has_commas else "point", dates=date_order),
            grid.sheets,
            is_sample,
            dict(+grid.skipped) if isinstance(grid, LineGrid) else {},
            frozenset(self._expected),
            lines=_compact(lines),
            row_word=grid.row_word,
        )

    def _gather(self) -> Work[tuple[list[Raw], Array]]:
        """Each column's cells, and each row's line."""
        values: list[Array] = []
        rows = capacity = 0
        plain = [place for place, column in enumerate(self._columns) if column.takes_floats]
        for block in self.grid.blocks(plain):
            parsed = [c.parse(cells) for c, cells in zip(self._columns, block.columns, strict=True)]
            parsed.append(_as_array(block.lines))
            end = rows + len(block.lines)
            if end > capacity or not values:
                # Growing to the size that the file promises avoids holding the table twice.
                expected = int(end / max(block.done, 1e-9))
                certain = max(end, expected // 2 if block.done < 0.02 else expected * 9 // 10)
                limits.TABLE_CELLS.check(certain * len(self.names), "The table has at least")
                capacity = max(int(expected * 1.02) + 100, end + end // 8)
                values = values or [piece[:0] for piece in parsed]
                for place, old in enumerate(values):
                    values[place] = np.empty(capacity, old.dtype)
                    values[place][:rows] = old[:rows]
            for column, piece in zip(values, parsed, strict=True):
                column[rows:end] = piece
            rows = end
            yield Progress("Reading the table", block.done)
        if not rows or not self.names:
            raise TableError("The table has column names but no rows. Add the data below them.")
        *cells, lines = (column[:rows] for column in values)
        return [c.gathered(each) for c, each in zip(self._columns, cells, strict=True)], lines

    def typed_block(self, block: Block) -> list[Typed]:
        """The expected columns of one block, for work that streams."""
        typed = [
            column.typed(column.gathered(column.parse(cells)))
            for column, cells in zip(self._columns, block.columns, strict=True)
            if column.name in self._expected
        ]
        # Counts would be those of one block, and each row's own note tells of its cells.
        for finding in chain.from_iterable(found.findings for found in typed):
            if finding.code in ("decimal-mark", "decimal-marks"):
                self._streamed[finding.code, finding.column] = finding
        return typed

    def streamed_findings(self) -> list[Finding]:
        """What was decided about the file and its expected columns, once its blocks are read."""
        return unanswered([*self.grid.findings(), *self._streamed.values()], self.reading.accept)


def _as_array(lines: Sequence[int]) -> Array:
    if isinstance(lines, range):
        return np.arange(lines.start, lines.stop)
    return np.array(lines, dtype=np.intp)


def _compact(lines: Array) -> Array | range:
    first, last = int(lines[0]), int(lines[-1])
    return range(first, last + 1) if last - first + 1 == len(lines) else lines


def _shows_the_decimal_mark(cells: Sequence[str]) -> bool:
    """Whether a column is numbers beyond doubt, and so speaks for the whole file."""
    filled = [cell for cell in cells[:12] if not is_number_gap(cell)]
    return 2 * sum(map(is_amount, filled)) > len(filled) and not longest_list(cells)


def _has_caption(raws: Sequence[Raw], row: int) -> bool:
    """Whether a row holds the only word of a column of numbers."""
    for raw in raws:
        if isinstance(raw, Numbers) and raw.codes is not None:
            mark = raw.marks[raw.codes[row]]
            if mark.is_word and raw.counts[mark] == 1 and not is_number_gap(mark.text):
                return True
    return False


def _with_expected_spelling(names: Sequence[str], expected: Collection[str]) -> list[str]:
    """Take `age` for a model's `Age` where no other column could be meant."""
    folded = [name.casefold() for name in names]
    spelled = list(names)
    for name in set(expected) - set(names):
        if (
            folded.count(name.casefold()) == 1
            and names[folded.index(name.casefold())] not in expected
        ):
            spelled[folded.index(name.casefold())] = name
    return spelled
