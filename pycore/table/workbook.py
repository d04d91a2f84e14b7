"""Cells from an XLSX, XLS or ODS workbook."""

import io
import math
import zipfile
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta

import numpy as np

from pycore import limits
from pycore.core import row_spans
from pycore.errors import TableError, listed, suggestion
from pycore.settings import Reading
from pycore.table.cells import exact_text
from pycore.table.footer import split_footer
from pycore.table.grid import HEAD_RECORDS, TAIL_RECORDS, Block, Cells, Grid
from pycore.table.layout import Record, find_layout
from pycore.table.source import Source

_UNREADABLE = (
    "The file cannot be read as a workbook: it is damaged, cut short, locked with a password, or "
    "another kind of file. Save it again as XLSX or CSV."
)
_TOO_SPREAD = (
    "The sheet spans too many cells. Delete any stray cell far from the table (Ctrl+End finds the "
    "last one), or save the sheet as CSV."
)


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return (
            str(cell) if cell.days == 0 else f"{cell.total_seconds() // 3600:.0f}:{str(cell)[-5:]}"
        )
    return exact_text(cell)


class WorkbookGrid(Grid):
    def __init__(self, source: Source, reading: Reading, expected: Collection[str]) -> None:
        super().__init__()
        limits.WORKBOOK_BYTES.check(source.size, "The workbook has")
        sheet, self._rows = self._open(io.BytesIO(source.rewound().read()), reading.sheet)
        self._head = self._records(slice(0, HEAD_RECORDS + (reading.header or 0)))
        self.layout = find_layout(self._head, reading.header, expected)
        self.decided = Reading(header=self.layout.header_line, sheet=sheet)
        if len(self.sheets) > 1 and reading.sheet is None:
            others = listed(name for name in self.sheets if name != sheet)
            self.layout.notes.insert(
                0, f"Read the sheet '{sheet}'. There is also {others} (--sheet)."
            )

    def _open(self, file: io.BytesIO, wanted: str | None) -> tuple[str, list[list[object]]]:
        import python_calamine as calamine  # the page installs it on first use

        try:
            if file.read(2) == b"PK":
                unpacked = sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
                limits.WORKBOOK_BYTES.check(unpacked, "Unpacked, the workbook would have")
            file.seek(0)
            book = calamine.CalamineWorkbook.from_filelike(file)
            sheets = sorted(
                (s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet),
                key=lambda s: s.visible != calamine.SheetVisibleEnum.Visible,
            )
            self.sheets = [sheet.name for sheet in sheets]
            if wanted is not None and wanted not in self.sheets:
                raise TableError(f"There is no sheet '{wanted}'. {suggestion(wanted, self.sheets)}")
            # A cover sheet of notes has one column, so the first wider sheet is preferred.
            chosen = None
            for name in [wanted] if wanted else self.sheets:
                sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                if chosen is None or not chosen.height or min(sheet.width, sheet.height) > 1:
                    chosen = sheet
                if min(sheet.width, sheet.height) > 1:
                    break
            if chosen is None:
                raise TableError(_UNREADABLE)
            limits.TABLE_CELLS.check(chosen.total_height * chosen.total_width, "The sheet has")
            rows: list[list[object]] = chosen.to_python(skip_empty_area=False)  # type: ignore[assignment]
        except (calamine.CalamineError, zipfile.BadZipFile, OSError) as error:
            raise TableError(_TOO_SPREAD if "Cell limit" in str(error) else _UNREADABLE) from None
        # A cell merged down a column is seen in each of its rows, but stored in the first.
        for (top, left), (bottom, right) in chosen.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
                row[left] = rows[top][left]
        return chosen.name, rows

    def _records(self, span: slice) -> list[Record]:
        rows = enumerate(self._rows[span], start=span.start + 1)
        return [Record(line, list(map(_text, row))) for line, row in rows]

    def _columns(self, span: slice, plain: Collection[int]) -> Sequence[Cells]:
        """Where every line is an ordinary row, numbers need not go by way of text."""
        rows, header = self._rows[span], self._rows[self.layout.header_line - 1]
        if len(rows[0]) != len(self.layout.names) or header in rows or [""] * len(header) in rows:
            return self.columns_of(self._records(span))
        columns: list[Cells] = []
        for place, cells in enumerate(zip(*rows, strict=True)):
            numbers = (
                [math.nan if cell == "" else cell for cell in cells] if place in plain else [""]
            )
            is_numeric = set(map(type, numbers)) <= {float, int}
            columns.append(np.array(numbers, np.float64) if is_numeric else list(map(_text, cells)))
        return columns

    def sample(self) -> list[Sequence[str]]:
        return self.sample_of(self._head)

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        self.begin()
        first, total = self.layout.first_line - 1, len(self._rows)
        tail = max(first, total - TAIL_RECORDS)
        for span in row_spans(tail - first, 4 * len(self.layout.names)):
            rows_here = slice(first + span.start, first + span.stop)
            yield Block(self._columns(rows_here, plain), span.stop / total)
        rows, notes = split_footer(self._records(slice(tail, total)), self.layout)
        self.notes += notes
        yield Block(self.columns_of(rows), 1.0)
