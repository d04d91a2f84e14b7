"""A workbook's sheets as rows of typed cells. Whatever fails inside calamine becomes a message."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from pycore import limits
from pycore.errors import PycoreError, TableError
from pycore.table import sheet_xml
from pycore.table.sheet_xml import SheetFacts, cell_name

_UNREADABLE = (
    "The file cannot be read as a workbook: it is damaged, cut short, locked with a password, or "
    "another kind of file. Save it again as XLSX or CSV."
)
_STRAY = "Delete any stray cell far from the table, or save the sheet as CSV."
# calamine sets memory aside for every cell up to the last, however few of them hold anything.
_MOST_EMPTY_CELLS = 5_000_000


class Sheet(NamedTuple):
    name: str
    rows: list[list[object]]
    units: dict[int, str]  # that columns are shown in


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except (PycoreError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # noqa: BLE001 - a panic in Rust is no Exception
        too_far = f"The sheet spans too many cells. {_STRAY}"
        raise TableError(too_far if "Cell limit" in str(error) else _UNREADABLE) from None


class Book:
    def __init__(self, content: bytes) -> None:
        import python_calamine as calamine  # the page fetches it on first use

        with _guarded():
            self._archive = zipfile.ZipFile(io.BytesIO(content)) if content[:2] == b"PK" else None
            if self._archive:
                unpacked = sum(entry.file_size for entry in self._archive.infolist())
                limits.WORKBOOK_BYTES.check(unpacked, "Unpacked, the workbook would have")
            # calamine reads every sheet of an ODS file as it opens it.
            for name, facts in self._ods_facts.items():
                _check_reach(name, facts)
            self._book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
            sheets = sorted(
                (
                    s
                    for s in self._book.sheets_metadata
                    if s.typ == calamine.SheetTypeEnum.WorkSheet
                ),
                key=lambda sheet: sheet.visible != calamine.SheetVisibleEnum.Visible,
            )
        self.names = [sheet.name for sheet in sheets]
        if not self.names:
            raise TableError(_UNREADABLE)

    @cached_property
    def _is_ods(self) -> bool:
        return self._archive is not None and "content.xml" in self._archive.namelist()

    @cached_property
    def _ods_facts(self) -> dict[str, SheetFacts]:
        return sheet_xml.ods_facts(self._archive) if self._archive and self._is_ods else {}

    def sheet(self, name: str) -> Sheet:
        with _guarded():
            facts = self._ods_facts.get(name, SheetFacts())
            if self._archive and not self._is_ods:
                facts = sheet_xml.xlsx_facts(self._archive, name)
                _check_reach(name, facts)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
            limits.TABLE_CELLS.check(sheet.total_height * sheet.total_width, "The sheet has")
            rows = _rows_of(sheet)
            merged = facts.merged if self._is_ods else sheet.merged_cell_ranges
        # A cell merged down a column is seen in each of its rows, but stored in the first.
        for (top, left), (bottom, right) in merged:
            for row in rows[top + 1 : bottom + 1]:
                if left == right < len(row):
                    row[left] = rows[top][left]
        return Sheet(name, rows, facts.units)


def _check_reach(name: str, facts: SheetFacts) -> None:
    limits.TABLE_CELLS.check(facts.cells, "The sheet has")
    if facts.area > _MOST_EMPTY_CELLS + 20 * facts.cells:
        far = max(facts.lowest, facts.rightmost, key=lambda cell: (cell[0] + 1) * (cell[1] + 1))
        raise TableError(
            f"The sheet '{name}' has a stray cell at {cell_name(*far)}, which makes it span "
            f"{facts.area:,} cells. {_STRAY}"
        )


def _rows_of(sheet: Any) -> list[list[object]]:
    try:
        rows: list[list[object]] = sheet.to_python(skip_empty_area=False)
    except OverflowError:
        raise TableError(
            f"A cell on row {_first_bad_row(sheet):,} of the sheet '{sheet.name}' is formatted as "
            "a date or a duration, but its number is too large to be one. Correct it, or format "
            "it as a number."
        ) from None
    return rows


def _first_bad_row(sheet: Any) -> int:
    good = 0
    try:
        for _ in sheet.iter_rows():
            good += 1
    except OverflowError:
        pass
    return good + 1
