"""What calamine does not tell about a sheet, read from the workbook's own XML.

That is the units that columns are shown in, how far the cells reach before memory is set aside
for them, and an ODS file's merged cells.
"""

import html
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from pycore.table.units import known_unit

Span = tuple[tuple[int, int], tuple[int, int]]
_PIECE_BYTES = 4_000_000
_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_TAG = rb"<(?:\w+:)?"
_XLSX_CELL = re.compile(_TAG + rb'c (?=[^>]*?\br="([A-Z]{1,3})([0-9]{1,7})")([^>]*)(?<!/)>(?!</)')
_ODS_ROW = re.compile(rb"<table:table-row\b([^>]*?)(?:/>|>(.*?)</table:table-row>)", re.DOTALL)
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell\b([^>]*)>")


@dataclass
class SheetFacts:
    """Places count from 0. Counts are of cells that hold something."""

    cells: int = 0
    lowest: tuple[int, int] = (0, 0)
    rightmost: tuple[int, int] = (0, 0)
    numbers: Counter[int] = field(default_factory=Counter)
    shown_in: Counter[tuple[int, str]] = field(default_factory=Counter)
    merged: list[Span] = field(default_factory=list)

    @property
    def area(self) -> int:
        return (self.lowest[0] + 1) * (self.rightmost[1] + 1)

    @property
    def units(self) -> dict[int, str]:
        """For each column, the unit that most of its numbers are shown in."""
        counts = self.shown_in.items()
        return {column: unit for (column, unit), n in counts if 2 * n > self.numbers[column]}

    def add(self, row: int, column: int, count: int, *, is_number: bool, unit: str) -> None:
        self.cells += count
        if row >= self.lowest[0]:
            self.lowest = row, column
        if column >= self.rightmost[1]:
            self.rightmost = row, column
        if is_number:
            self.numbers[column] += count
        if is_number and unit:
            self.shown_in[column, unit] += count


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column >= 0:
        column, letter = column // 26 - 1, column % 26
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row + 1}"


def _column_of(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _attributes(tag: bytes) -> dict[str, str]:
    pairs = re.findall(r"""([\w-]+)=(["'])(.*?)\2""", tag.decode(errors="replace"))
    return {name: html.unescape(value) for name, _, value in pairs}


def _elements(xml: bytes, name: bytes) -> list[dict[str, str]]:
    return [_attributes(tag) for tag in re.findall(_TAG + name + rb"\s[^>]*", xml)]


def _pieces(stream: IO[bytes], row_end: bytes) -> Iterator[bytes]:
    """A long part's text, cut between rows."""
    rest = b""
    while piece := stream.read(_PIECE_BYTES):
        whole, end, rest = (rest + piece).rpartition(row_end)
        yield whole + end
    yield rest


def xlsx_facts(archive: zipfile.ZipFile, sheet: str) -> SheetFacts:
    names, facts = archive.namelist(), SheetFacts()
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(names):
        return facts
    sheets = _elements(archive.read("xl/workbook.xml"), b"sheet")
    relations = _elements(archive.read("xl/_rels/workbook.xml.rels"), b"Relationship")
    wanted = {entry.get("id") for entry in sheets if entry.get("name") == sheet}
    targets = (entry.get("Target", "") for entry in relations if entry.get("Id") in wanted)
    part = posixpath.normpath(posixpath.join("/xl", next(targets, "")))[1:]
    if part not in names:
        return facts
    styles = _units_of_styles(archive.read("xl/styles.xml")) if "xl/styles.xml" in names else {}
    with archive.open(part) as stream:
        for piece in _pieces(stream, b"row>"):
            if (
                not facts.cells
                and not styles
                and _is_compact(piece, archive.getinfo(part).file_size)
            ):
                break
            for letters, row, rest in _XLSX_CELL.findall(piece):
                style = rest.partition(b' s="')[2].partition(b'"')[0] if styles else b""
                is_number = b' t="' not in b" " + rest or b't="n"' in rest
                facts.add(
                    int(row) - 1,
                    _column_of(letters),
                    1,
                    is_number=is_number,
                    unit=styles.get(style or b"0", ""),
                )
    return facts


def _is_compact(start: bytes, size: int) -> bool:
    """Whether a long sheet says of itself that it spans no more cells than it could hold."""
    declared = re.search(rb'dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,7})"', start[:4096])
    if size < _PIECE_BYTES // 10 or declared is None:
        return False
    return (_column_of(declared[1]) + 1) * int(declared[2]) <= size


def _unit_of_format(code: str) -> str:
    # A % in quotes or after a backslash is only shown, and does not multiply by 100.
    if "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code):
        return "%"
    words = (word.strip() for word in re.findall(r'0\\? ?"([^"%]*)"', code))
    return next((word for word in words if len(word) > 1 and known_unit(word)), "")


def _units_of_styles(xml: bytes) -> dict[bytes, str]:
    formats = dict.fromkeys(_BUILT_IN_PERCENT_FORMATS, "%")
    for entry in _elements(xml, b"numFmt"):
        formats[entry.get("numFmtId", "")] = _unit_of_format(entry.get("formatCode", ""))
    section = re.search(rb"cellXfs\b(.*?)cellXfs>", xml, re.DOTALL)
    styles = _elements(section[1], b"xf") if section else []
    units = (formats.get(style.get("numFmtId", "")) for style in styles)
    return {b"%d" % place: unit for place, unit in enumerate(units) if unit}


def ods_facts(archive: zipfile.ZipFile) -> dict[str, SheetFacts]:
    """By sheet. Each row and cell may stand for many, as an empty stretch does."""
    found: dict[str, SheetFacts] = {}
    facts, row = SheetFacts(), 0
    with archive.open("content.xml") as stream:
        for piece in _pieces(stream, b"</table:table-row>"):
            for place, part in enumerate(piece.split(b"<table:table ")):
                if place:
                    name = _attributes(part[: part.find(b">")]).get("name", "")
                    facts, row = found.setdefault(name, SheetFacts()), 0
                for tag, content in _ODS_ROW.findall(part):
                    rows = _repeats(tag, b"number-rows-repeated")
                    _add_ods_row(facts, row, rows, content)
                    row += rows
    return found


def _add_ods_row(facts: SheetFacts, row: int, rows: int, content: bytes) -> None:
    column = 0
    for tag in _ODS_CELL.findall(content):
        columns = _repeats(tag, b"number-columns-repeated")
        if b"value-type=" in tag:
            is_percent = b'"percentage"' in tag
            is_number = is_percent or b'"float"' in tag
            for place in range(column, column + min(columns, 16_384)):
                facts.add(
                    row + rows - 1, place, rows, is_number=is_number, unit="%" if is_percent else ""
                )
        if b"-spanned" in tag:
            bottom = row + _repeats(tag, b"number-rows-spanned") - 1
            right = column + _repeats(tag, b"number-columns-spanned") - 1
            facts.merged.append(((row, column), (bottom, right)))
        column += columns


def _repeats(tag: bytes, attribute: bytes) -> int:
    found = re.search(attribute + rb'="([0-9]{1,9})"', tag) if attribute in tag else None
    return int(found[1]) if found else 1
