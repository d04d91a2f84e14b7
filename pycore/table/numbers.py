"""Turn one column's cells into floats, and remember what else each cell held."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycore.errors import Choice, TableError
from pycore.plain import Array
from pycore.table.cells import Number, is_flag, read_number
from pycore.table.findings import Finding, MarkedCells, question
from pycore.table.spans import SpanColumn

MOST_MARKS = 1_000
_BULK_FROM = 200  # cells
_DECIMAL_CHOICES = {
    ".": Choice("Points are decimal marks", "decimal", ("point",)),
    ",": Choice("Commas are decimal marks", "decimal", ("comma",)),
}
_DRESS = re.compile(r"([^0-9(.,+-]*)[0-9.,]+([^0-9)-]*)")


class Mark(NamedTuple):
    """A word in place of a number, or what stood beside one."""

    text: str
    is_word: bool = False
    is_flag: bool = False


BARE, _OTHER_WORDS = Mark(""), Mark("…", is_word=True)


@dataclass(frozen=True, eq=False)
class Numbers:
    """Numbers as written, with NaN for a blank or a word. `codes` are places in `marks`."""

    values: Array
    codes: Array | None = None
    marks: Sequence[Mark] = (BARE,)

    def take(self, rows: Array) -> "Numbers":
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, values=self.values[rows], codes=codes)

    def blanking(self, values: Array) -> "Numbers":
        """With these values, in which some numbers have become gaps."""
        if self.codes is None:
            return replace(self, values=values)
        is_blanked = np.isnan(values) & ~np.isnan(self.values)
        return replace(self, values=values, codes=np.where(is_blanked, 0, self.codes))

    def where(self, marks: Collection[Mark]) -> Array:
        if self.codes is None:
            return np.full(len(self.values), BARE in marks)
        chosen: Array = np.array([mark in marks for mark in self.marks])[self.codes]
        return chosen

    def cells_with(self, marks: Collection[Mark]) -> MarkedCells | None:
        if self.codes is None:
            return None
        written = {
            code: mark.text if mark.is_word or mark == BARE else f"…{mark.text}"
            for code, mark in enumerate(self.marks)
            if mark in marks
        }
        if BARE in marks:  # which a blank has too
            return MarkedCells(np.where(np.isnan(self.values), -1, self.codes), written)
        return MarkedCells(self.codes, written)

    @cached_property
    def counts(self) -> dict[Mark, int]:
        """How many cells have each mark, commonest first. Bare and blank cells have none."""
        if self.codes is None:
            return {}
        counts = np.bincount(self.codes, minlength=len(self.marks)).tolist()
        pairs = sorted(zip(self.marks[1:], counts[1:], strict=True), key=lambda p: (-p[1], p[0]))
        return {mark: count for mark, count in pairs if count}

    @cached_property
    def bare(self) -> int:
        dressed = sum(count for mark, count in self.counts.items() if not mark.is_word)
        return int(np.count_nonzero(~np.isnan(self.values))) - dressed


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove: 1.5 proves a point, and 1.500 proves nothing."""
    numbers = (read_number(cell) for cell in set(cells) if "." in cell or "," in cell)
    return {number.proves for number in numbers if number and number.proves}


@dataclass(frozen=True)
class Hints:
    """What is known about a column's decimal mark before its cells are read."""

    decimal: str | None = None  # the person's setting
    marks: Collection[str] = ()  # that the column's first cells prove
    file_marks: Collection[str] = ()
    separator: str | None = None
    usual: tuple[float, float] | None = None  # the range that a model recorded


class NumberParser:
    """Parses one column, a block at a time.

    A cell such as 1.234 is read by the first of these that settles it: the person's setting, the
    column's other cells, a model's range, the file's other columns, and its separator's custom.
    """

    def __init__(self, name: str, hints: Hints) -> None:
        self.name, self._hints = name, hints
        self._decimals = set() if hints.decimal else set(hints.marks)
        self.decimal = hints.decimal or (min(self._decimals) if len(self._decimals) == 1 else None)
        self._codes = {BARE: 0}
        self._assumed: str | None = None
        self._unsettled: str | None = None

    @property
    def reads_points(self) -> bool:
        """Whether 1.234 in this column is known to be a little over one."""
        if self.decimal or self._decimals:
            return self.decimal == "."
        file_marks = set(self._hints.file_marks)
        return file_marks == {"."} or (self._hints.separator == "comma" and not file_marks)

    @property
    def marks(self) -> list[Mark]:
        return list(self._codes)

    def parse(self, cells: Sequence[str]) -> Numbers:
        """Usual cells are converted in bulk. Only the others cost a Python call each."""
        if not cells:
            return Numbers(np.empty(0))
        if isinstance(cells, SpanColumn) and (numbers := self._parse_spans(cells)):
            return numbers
        text = _joined(cells)
        if text.count("\n") != len(cells) + 1:
            return self.parse([cell.replace("\n", " ") for cell in cells])
        if self.decimal is None and ("." in text or "," in text):
            self._choose_decimal(cells)
        text = _replace_cells(text, "", "nan")
        without_words = text
        for mark in [mark for mark in self._codes if mark.is_word][:2]:
            without_words = _replace_cells(without_words, mark.text, "nan")
        values = self._plain_floats(without_words, len(cells))
        if values is not None and without_words == text:
            return Numbers(values)
        if values is None:
            values = self._dressed_floats(text, "", "", len(cells))
        rows = [row for row in np.flatnonzero(np.isnan(values)).tolist() if cells[row]]
        if not rows:
            return Numbers(values)
        codes = np.zeros(len(cells), np.int16)
        values[rows], codes[rows] = self._parse_unusual([cells[row] for row in rows])
        return Numbers(values, codes, self.marks)

    def _parse_spans(self, cells: SpanColumn) -> Numbers | None:
        """Short decimals need no strings. None if the cells may yet settle the decimal mark."""
        values = cells.decimals(self.decimal or ".").copy()
        rows = np.flatnonzero(np.isnan(values) & cells.is_filled)
        if self.decimal is None and (len(rows) or cells.has_points):
            return None
        others = self.parse(cells.take(rows))
        values[rows] = others.values
        if others.codes is None:
            return Numbers(values)
        codes = np.zeros(len(cells), np.int16)
        codes[rows] = others.codes
        return Numbers(values, codes, self.marks)

    def _plain_floats(self, text: str, count: int) -> Array | None:
        point = self.decimal or "."
        characters = text.encode(errors="replace").replace(b"\nnan", b"")
        if characters.translate(None, f"-0123456789\n{point}".encode()):
            return None
        try:
            values = _floats(text, point, count)
        except ValueError:  # made of the right characters, but no number, as 1-2 is
            return None
        return None if np.isinf(values).any() else values

    def _dressed_floats(self, text: str, before: str, after: str, count: int) -> Array:
        """The cells that are a usual number between these two texts, and NaN for the others."""
        point = self.decimal or "."
        group = "," if point == "." else "."
        digits = "[0-9]{1,99}+"
        if self.decimal:
            grouped = f"[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,9}}"
            digits = f"(?:{digits}|{grouped})(?:[{point}][0-9]++)?"
        usual = f"{re.escape(before)}-?{digits}{re.escape(after)}"
        text = re.sub(rf"\n(?!{usual}\n)[^\n]+", f"\n{before}nan{after}".replace("\\", r"\\"), text)
        if before or after:
            text = text.replace(f"\n{before}", "\n").replace(f"{after}\n", "\n")
        return _floats(text.replace(group, ""), point, count)

    def _parse_unusual(self, cells: list[str]) -> tuple[Array, Array]:
        values, codes = np.full(len(cells), np.nan), np.zeros(len(cells), np.int16)
        dress, first = _DRESS.fullmatch(cells[0]), read_number(cells[0])
        if len(cells) > _BULK_FROM and dress and first and _is_unscaled(first, dress):
            values = self._dressed_floats(_joined(cells), dress[1], dress[2], len(cells))
            codes[:] = self._parse_one(cells[0])[1]
        rows = np.flatnonzero(np.isnan(values)).tolist()
        rest = [cells[row] for row in rows]
        parsed = {cell: self._parse_one(cell) for cell in dict.fromkeys(rest)}
        if rows:
            values[rows], codes[rows] = zip(*map(parsed.__getitem__, rest), strict=True)
        return values, codes

    def _parse_one(self, cell: str) -> tuple[float, int]:
        number = read_number(cell)
        value = self._value(number) if number else None
        if number is None or value is None:
            mark = Mark(cell.strip(), is_word=True) if cell.strip() else BARE
        elif number.unit:
            mark = Mark(number.unit, is_flag=is_flag(number.unit, is_spaced=number.is_spaced))
        else:
            mark = BARE
        if mark not in self._codes and len(self._codes) > MOST_MARKS:
            mark, value = _OTHER_WORDS, None
        return np.nan if value is None else value, self._codes.setdefault(mark, len(self._codes))

    def _value(self, number: Number) -> float | None:
        own, other = number.with_point, number.with_comma
        if self.decimal == ",":
            own, other = other, own
        if own is None and not self._hints.decimal:
            self._decimals.update(".,")
            return other
        return own

    def _choose_decimal(self, cells: Sequence[str]) -> None:
        marked = [cell for cell in cells if "." in cell or "," in cell]
        self._decimals |= proven_marks(marked[:200]) or proven_marks(marked)
        if len(self._decimals) == 1:
            self.decimal = min(self._decimals)
            return
        numbers = ((cell.strip(), read_number(cell)) for cell in marked)
        doubtful, number = next(((c, n) for c, n in numbers if n and n.is_ambiguous), ("", None))
        if number is None:
            return
        low, high = self._hints.usual or (0, -1)
        by_range = [
            mark
            for mark, value in zip(".,", number[:2], strict=True)
            if low <= (value or 0) <= high
        ]
        settled = next(
            (marks for marks in (by_range, self._hints.file_marks) if len(marks) == 1), None
        )
        if not self._decimals:
            has_whole = any(cell.strip().isdigit() for cell in cells)
            self.decimal = min(settled) if settled else self._convention(doubtful, has_whole)
        if self.decimal is None:
            self._unsettled = doubtful
            return
        is_plain = (
            self.decimal == "."
            and "." in doubtful
            and (settled or self._hints.separator in ("comma", None))
        )
        self._assumed = None if is_plain else doubtful

    def _convention(self, doubtful: str, has_whole: bool) -> str | None:
        if self._hints.separator == "comma" or ("$" in doubtful and "," in doubtful):
            return "."
        if self._hints.separator == "semicolon":
            return "," if "," in doubtful and not has_whole else None
        # Workbooks have no separator, and hold their numbers with a point.
        return "." if "." in doubtful and (self._hints.separator is None or not has_whole) else None

    def require_decimal(self) -> None:
        """Call once the column is known to be numbers."""
        if self._unsettled and (number := read_number(self._unsettled)):
            raise TableError(
                f"In column '{self.name}', '{self._unsettled}' may be {number.with_point:g} or "
                f"{number.with_comma:g}, and nothing in the table settles it. Set the decimal mark "
                "(--decimal).",
                _DECIMAL_CHOICES.values(),
            )

    def findings(self) -> list[Finding]:
        name, found = self.name, []
        if len(self._decimals) > 1:
            wording = "Both points and commas were read as decimal marks in {}. Is that right?"
            choices = _DECIMAL_CHOICES.values()
            found.append(
                question("decimal-marks", wording, f"'{name}'", name, choices, as_read="Both are")
            )
        if self._assumed and (number := read_number(self._assumed)):
            wording = "A mark before three digits can be read in two ways: {}."
            detail = f"in '{name}', '{self._assumed}' was read as {self._value(number):g}"
            public = f"in '{name}', '{self.decimal}' was taken as the decimal mark"
            other = (_DECIMAL_CHOICES["." if self.decimal == "," else ","],)
            finding = Finding("decimal-mark", wording, detail, name, other, public_detail=public)
            if self.decimal == "," and "." in self._assumed:
                finding = question(
                    finding.code, wording, detail, name, other,
                    as_read="That is right", public_detail=public,
                )  # fmt: skip
            found.append(finding)
        return found


def _is_unscaled(number: Number, dress: re.Match[str]) -> bool:
    """Whether the texts around the digits are the unit alone, as in $5 but not in $5K."""
    return number.unit == (dress[1] + dress[2]).strip()


def _joined(cells: Sequence[str]) -> str:
    return "\n" + "\n".join(cells) + "\n"


def _replace_cells(text: str, old: str, new: str) -> str:
    # Neighbours share a line end, so one pass takes every other.
    return text.replace(f"\n{old}\n", f"\n{new}\n").replace(f"\n{old}\n", f"\n{new}\n")


def _floats(text: str, point: str, count: int) -> Array:
    return np.fromiter(map(float, text.replace(point, ".").split()), np.float64, count)
