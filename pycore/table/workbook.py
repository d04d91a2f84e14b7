"""Cells from an XLSX, XLS or ODS workbook."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta

import numpy as np

from pycore import limits
from pycore.errors import TableError, listed, suggestion
from pycore.settings import Reading
from pycore.table.calamine import Book, Sheet
from pycore.table.cells import exact_text
from pycore.table.findings import Finding
from pycore.table.grid import HEAD_RECORDS, TAIL_RECORDS, Block, Cells, LineGrid
from pycore.table.layout import find_layout
from pycore.table.records import Record
from pycore.table.source import Source, sheet_choices
from pycore.work import row_spans

_ODS_DURATION = re.compile(r"PT([0-9]+)H([0-9]{2})M([0-9]{2})S")  # calamine leaves a long one so


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return (
            str(cell) if cell.days == 0 else f"{cell.total_seconds() // 3600:.0f}:{str(cell)[-5:]}"
        )
    if isinstance(cell, str) and (duration := _ODS_DURATION.fullmatch(cell)):
        return ":".join(duration.groups())
    return exact_text(cell)


def _is_table(sheet: Sheet) -> bool:
    """A cover sheet of notes has one column."""
    return sum(len(row) - row.count("") > 1 for row in sheet.rows[:HEAD_RECORDS]) > 1


class WorkbookGrid(LineGrid):
    row_word = "row"

    def __init__(self, source: Source, reading: Reading, expected: Collection[str]) -> None:
        super().__init__(reading)
        limits.WORKBOOK_BYTES.check(source.size, "The workbook has")
        book = Book(source.rewound().read())
        self.sheets = book.names
        wanted = None if source.members else reading.sheet
        if wanted is not None and wanted not in book.names:
            raise TableError(
                f"There is no sheet '{wanted}'. {suggestion(wanted, book.names)}",
                sheet_choices(book.names),
            )
        try:
            sheet = self._first_table(book, [wanted] if wanted else book.names)
            self._name, self._rows, shown = sheet
            self.percent_columns = [place for place, unit in shown.items() if unit == "%"]
            self._head = self._records(slice(0, HEAD_RECORDS + (reading.header or 0)))
            if not any(record.filled for record in self._head):
                raise TableError("It is empty." if self._others else "The sheet is empty.")
            self.layout = find_layout(self._head, reading, expected)
        except TableError as error:
            raise self.explain(error) from None
        self.layout.units.update({place: unit for place, unit in shown.items() if unit != "%"})
        self.decided = Reading(header=self.layout.header_line, sheet=self._name)
        if self._others and wanted is None:
            detail = f"'{self._name}'. There is also {listed(self._others)}"
            wording = "Read the sheet {} (--sheet)."
            self.layout.findings.insert(0, Finding("sheet", wording, detail))

    def _first_table(self, book: Book, names: Sequence[str]) -> Sheet:
        chosen = None
        for name in names:
            self._name = name
            sheet = book.sheet(name)
            if _is_table(sheet):
                return sheet
            if chosen is None or not chosen.rows:
                chosen = sheet
        assert chosen is not None
        return chosen

    @property
    def _others(self) -> list[str]:
        return [name for name in self.sheets if name != self._name]

    def explain(self, error: TableError) -> TableError:
        if not self._others:
            return error
        return TableError(
            f"The sheet '{self._name}' cannot be read. {error} The workbook also has "
            f"{listed(self._others)} (--sheet).",
            [*sheet_choices(self._others), *error.choices],
        )

    def is_empty_case(self, record: Record) -> bool:
        return self.keeps_empty_rows  # in a sheet, an empty row is a blank line

    def _records(self, span: slice) -> list[Record]:
        rows = enumerate(self._rows[span], start=span.start + 1)
        return [Record(line, list(map(_text, row))) for line, row in rows]

    def _block(self, span: slice, plain: Collection[int], done: float) -> Block:
        """Where every line is an ordinary row, numbers need not go by way of text."""
        rows, header = self._rows[span], self._rows[self.layout.header_line - 1]
        is_ordinary = header not in rows and [""] * len(header) not in rows
        if len(rows[0]) != len(self.layout.names) or not is_ordinary or self.reading.skip_lines:
            return self.block_of(self._records(span), done)
        columns: list[Cells] = []
        for place, cells in enumerate(zip(*rows, strict=True)):
            numbers = (
                [math.nan if cell == "" else cell for cell in cells] if place in plain else [""]
            )
            is_numeric = set(map(type, numbers)) <= {float, int}
            columns.append(np.array(numbers, np.float64) if is_numeric else list(map(_text, cells)))
        return Block(columns, range(span.start + 1, span.stop + 1), done)

    def sample(self) -> list[Sequence[str]]:
        return self.sample_of(self._head)

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        self.begin()
        first, total = self.layout.first_line - 1, len(self._rows)
        tail = max(first, total - TAIL_RECORDS)
        for span in row_spans(tail - first, 4 * len(self.layout.names)):
            yield self._block(
                slice(first + span.start, first + span.stop), plain, span.stop / total
            )
        yield self.last_block(self._records(slice(tail, total)))
