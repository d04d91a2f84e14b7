"""Read a column of numbers, and keep count of what had to be decided on the way."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pycore.core import Array
from pycore.errors import TableError, counted, listed
from pycore.table.cells import Number, is_censored, is_number_gap, read_number
from pycore.table.columns import Note

MOST_UNREADABLE_KEPT = 1_000


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove: 1.5 proves a point, and 1.500 proves nothing."""
    numbers = (read_number(cell) for cell in set(cells) if "." in cell or "," in cell)
    return {number.proves for number in numbers if number and number.proves}


class NumberParser:
    """Turns one column's cells into floats, a block at a time.

    A cell such as 1.234 is read by the first of these that is known: the person's setting, the
    column's other cells, the file's other columns, and the convention of the file's separator.
    """

    def __init__(
        self,
        name: str,
        *,
        decimal: str | None,
        marks: set[str],
        file_marks: set[str],
        separator: str | None,
    ) -> None:
        self.name = name
        self.decimal = decimal or (min(marks) if len(marks) == 1 else None)
        self.unreadable: Counter[str] = Counter()
        self.gap_marks: Counter[str] = Counter()
        self.units: set[str] = set()
        self._forced = decimal is not None
        self._file_marks = file_marks
        self._separator = separator
        self._marks = set() if decimal else set(marks)
        self._assumed: str | None = None

    @property
    def reads_points(self) -> bool:
        """Whether 1.234 in this column is known to be a little over one."""
        if self.decimal or self._marks:
            return self.decimal == "."
        return self._file_marks == {"."} or (self._separator == "comma" and not self._file_marks)

    def parse(self, cells: Sequence[str]) -> Array:
        if not cells:
            return np.empty(0)
        if self.decimal is None:
            self._choose_decimal(cells)
        text = "\n" + "\n".join(cells) + "\n"
        if text.count("\n") != len(cells) + 1:
            return self.parse([cell.replace("\n", " ") for cell in cells])
        # Usual cells are converted in bulk. Only the others cost a Python call each.
        point = self.decimal or "."
        group = "," if point == "." else "."
        unit = next(iter(self.units)) if len(self.units) == 1 else ""
        unit = unit if unit in ("$", "€", "£", "%") else ""
        text = text.replace("\n\n", "\nnan\n").replace("\n\n", "\nnan\n")
        text = self._unusual_cells(point, group, unit).sub(self._rewrite, text)
        for dressing in filter(None, (group, unit)):
            text = text.replace(dressing, "")
        return np.fromiter(map(float, text.replace(point, ".").split()), np.float64, len(cells))

    def _unusual_cells(self, point: str, group: str, unit: str) -> re.Pattern[str]:
        usual = "[0-9]{1,99}+"
        if self.decimal:
            grouped = f"[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,9}}"
            usual = f"(?:{usual}|{grouped})(?:[{point}][0-9]++)?"
        if unit:
            usual = f"[{unit}]{usual}" if unit != "%" else f"{usual}%"
        return re.compile(rf"\n(?!-?{usual}\n|nan\n)([^\n]+)")

    def _rewrite(self, found: re.Match[str]) -> str:
        cell = found[1].strip()
        number = read_number(cell)
        value = self._value(number) if number else None
        if number and value is not None:
            self.units.add(number.unit)
            return "\n" + repr(value).replace(".", self.decimal or ".")
        if is_number_gap(cell):
            self.gap_marks[cell] += 1
        elif cell in self.unreadable or len(self.unreadable) < MOST_UNREADABLE_KEPT:
            self.unreadable[cell] += 1
        else:
            self.unreadable["…"] += 1
        return "\nnan"

    def _value(self, number: Number) -> float | None:
        own, other = number[:2] if self.decimal != "," else number[1::-1]
        if own is None and not self._forced:
            self._marks.update(".,")
            return other
        return own

    def _choose_decimal(self, cells: Sequence[str]) -> None:
        marked = [cell for cell in cells if "." in cell or "," in cell]
        self._marks |= proven_marks(marked[:200]) or proven_marks(marked)
        if len(self._marks) == 1:
            self.decimal = min(self._marks)
            return
        numbers = ((cell, read_number(cell)) for cell in marked)
        doubtful = next((cell for cell, number in numbers if number and number.is_ambiguous), None)
        if doubtful is None:
            return
        if not self._marks and len(self._file_marks) == 1:
            self.decimal = min(self._file_marks)
            return
        has_whole = any(cell.strip().isdigit() for cell in cells)
        self.decimal = None if self._marks else self._convention(doubtful, has_whole)
        if self.decimal is None:
            number = read_number(doubtful)
            assert number
            raise TableError(
                f"In column '{self.name}', '{doubtful.strip()}' may be {number.with_point:g} or "
                f"{number.with_comma:g}, and nothing in the file settles it. Set the decimal mark "
                "(--decimal point, or --decimal comma)."
            )
        if "," in doubtful or self._separator not in ("comma", None):
            self._assumed = doubtful.strip()

    def _convention(self, doubtful: str, has_whole: bool) -> str | None:
        if self._separator == "comma" or ("$" in doubtful and "," in doubtful):
            return "."
        if self._separator == "semicolon":
            return "," if "," in doubtful and not has_whole else None
        # Workbooks have no separator, and hold their numbers with a point.
        return "." if "." in doubtful and (self._separator is None or not has_whole) else None

    def holds_numbers(self, values: Array) -> bool:
        """Whether a column with these readable values, and the cells left over, is numeric."""
        words = {cell: n for cell, n in self.unreadable.items() if not is_censored(cell)}
        readable = values[~np.isnan(values)]
        if not self.unreadable:
            return bool(len(readable)) or not self.gap_marks.keys() & {"None", "none"}
        share = sum(words.values()) / (len(readable) + self.unreadable.total())
        is_coded = len(np.unique(readable[:5000])) <= 10 and bool(np.all(readable % 1 == 0))
        if not len(readable) or (is_coded and share > 0.25):
            return False
        return share <= 0.1 or (share <= 0.5 and len(words) <= 5)

    def notes(self) -> list[Note]:
        notes = []

        def note(text: str, *, warning: bool = False) -> None:
            notes.append(Note(f"'{self.name}': {text}", self.name, warning))

        if self.unreadable:
            remedy = (
                "To keep such a row's information, put a number in its place, such as half the "
                "limit."
                if any(map(is_censored, self.unreadable))
                else "Correct the file, or make the column a category."
            )
            total = counted(self.unreadable.total(), "cell")
            note(
                f"{total} that cannot be read as a number, treated as missing: "
                f"{_tally(self.unreadable)}. {remedy}",
                warning=True,
            )
        del self.gap_marks[""]
        if self.gap_marks:
            note(f"read as missing: {_tally(self.gap_marks)}.")
        if units := sorted(self.units - {""}):
            mixed = len(units) > 1
            check = " They differ, and nothing was converted." if mixed else ""
            note(f"the unit {listed(units)} was dropped from the numbers.{check}", warning=mixed)
        if len(self._marks) > 1:
            note("both points and commas were read as decimal marks.", warning=True)
        if self._assumed and (number := read_number(self._assumed)):
            note(
                f"'{self._assumed}' was read as {self._value(number):g}. If that is wrong, set the "
                "decimal mark (--decimal)."
            )
        return notes


def _tally(cells: Counter[str]) -> str:
    shown = [f"{listed([cell])} ({count:,})" for cell, count in cells.most_common(5)]
    return ", ".join(shown) + (" and others" if len(cells) > len(shown) else "")
