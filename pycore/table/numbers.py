"""Read a column of numbers, and keep count of what had to be decided on the way."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pycore.core import Array
from pycore.errors import TableError, counted, listed
from pycore.table.cells import FLAGS, Number, is_censored, is_number_gap, read_number
from pycore.table.columns import Note

MOST_UNREADABLE_KEPT = 1_000


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove: 1.5 proves a point, and 1.500 proves nothing."""
    numbers = (read_number(cell) for cell in set(cells) if "." in cell or "," in cell)
    return {number.proves for number in numbers if number and number.proves}


@dataclass(frozen=True)
class Hints:
    """What is known about a column's numbers before its cells are read."""

    decimal: str | None = None  # the person's setting
    marks: Collection[str] = ()  # that the column's first cells prove
    file_marks: Collection[str] = ()
    separator: str | None = None
    unit: str = ""  # that a model recorded
    usual: tuple[float, float] | None = None  # the range that a model recorded


class NumberParser:
    """Turns one column's cells into floats, a block at a time.

    A cell such as 1.234 is read by the first of these that settles it: the person's setting, the
    column's other cells, a model's range, the file's other columns, and its separator's custom.
    """

    def __init__(self, name: str, hints: Hints) -> None:
        self.name, self._hints = name, hints
        self._marks = set() if hints.decimal else set(hints.marks)
        self.decimal = hints.decimal or (min(self._marks) if len(self._marks) == 1 else None)
        self.unit = hints.unit
        self.unreadable: Counter[str] = Counter()
        self.gap_marks: Counter[str] = Counter()
        self._dropped: set[str] = set()
        self._assumed: str | None = None

    @property
    def reads_points(self) -> bool:
        """Whether 1.234 in this column is known to be a little over one."""
        if self.decimal or self._marks:
            return self.decimal == "."
        file_marks = set(self._hints.file_marks)
        return file_marks == {"."} or (self._hints.separator == "comma" and not file_marks)

    def parse(self, cells: Sequence[str]) -> Array:
        if not cells:
            return np.empty(0)
        text = "\n" + "\n".join(cells) + "\n"
        if text.count("\n") != len(cells) + 1:
            return self.parse([cell.replace("\n", " ") for cell in cells])
        if self.decimal is None and ("." in text or "," in text):
            self._choose_decimal(cells)
        # Usual cells are converted in bulk. Only the others cost a Python call each.
        text = text.replace("\n\n", "\nnan\n").replace("\n\n", "\nnan\n")
        for mark in filter(str.strip, list(self.gap_marks)[:2]):
            for _ in range(2):  # neighbours share a line end, so one pass takes every other
                self.gap_marks[mark] += text.count(f"\n{mark}\n")
                text = text.replace(f"\n{mark}\n", "\nnan\n")
        point = self.decimal or "."
        group = "," if point == "." else "."
        if (
            text.encode(errors="replace")
            .replace(b"\nnan", b"")
            .translate(None, f"-0123456789\n{point}".encode())
        ):
            text = self._rewritten(text, point, group)
        try:
            return _floats(text, point, len(cells))
        except ValueError:  # made of the right characters, but no number, as 1-2 is
            return _floats(self._rewritten(text, point, group), point, len(cells))

    def _rewritten(self, text: str, point: str, group: str) -> str:
        """Every cell as a plain number with this decimal mark, or as nan."""
        usual = "[0-9]{1,99}+"
        if self.decimal:
            grouped = f"[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,9}}"
            usual = f"(?:{usual}|{grouped})(?:[{point}][0-9]++)?"
        unit = self.unit if self.unit in ("$", "€", "£", "%") and self.unit in self._dropped else ""
        if unit:
            usual = f"[{unit}]?{usual}" if unit != "%" else f"{usual}%"
        text = re.sub(rf"\n(?!-?{usual}\n|nan\n)([^\n]+)", self._rewrite, text)
        return text.replace(group, "").replace(unit, "") if unit else text.replace(group, "")

    def _rewrite(self, found: re.Match[str]) -> str:
        cell = found[1].strip()
        number = read_number(cell)
        value = self._value(number) if number and self._suits(number.unit) else None
        if number and value is not None:
            self._dropped.add(number.unit)
            return "\n" + repr(value).replace(".", self.decimal or ".")
        if is_number_gap(cell):
            self.gap_marks[cell] += 1
        elif cell in self.unreadable or len(self.unreadable) < MOST_UNREADABLE_KEPT:
            self.unreadable[cell] += 1
        else:
            self.unreadable["…"] += 1
        return "\nnan"

    def _suits(self, unit: str) -> bool:
        """A column has one unit: 150 lb must not stand among kilograms as 150."""
        if unit in FLAGS:
            return not self.unit
        self.unit = self.unit or unit
        return not unit or unit.casefold().rstrip("s") == self.unit.casefold().rstrip("s")

    def _value(self, number: Number) -> float | None:
        own, other = number[:2] if self.decimal != "," else number[1::-1]
        if own is None and not self._hints.decimal:
            self._marks.update(".,")
            return other
        return own

    def _choose_decimal(self, cells: Sequence[str]) -> None:
        marked = [cell for cell in cells if "." in cell or "," in cell]
        self._marks |= proven_marks(marked[:200]) or proven_marks(marked)
        if len(self._marks) == 1:
            self.decimal = min(self._marks)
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
        if not self._marks:
            has_whole = any(cell.strip().isdigit() for cell in cells)
            self.decimal = min(settled) if settled else self._convention(doubtful, has_whole)
        if self.decimal is None:
            raise TableError(
                f"In column '{self.name}', '{doubtful}' may be {number.with_point:g} or "
                f"{number.with_comma:g}, and nothing in the file settles it. Set the decimal mark "
                "(--decimal point, or --decimal comma)."
            )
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

    def holds_numbers(self, values: Array) -> bool:
        """Whether a column with these readable values, and the cells left over, is numeric."""
        words = {cell: n for cell, n in self.unreadable.items() if not is_censored(cell)}
        answers = sum(words.values()) + self.gap_marks["None"] + self.gap_marks["none"]
        if not answers and not self.unreadable:
            return True
        readable = values[~np.isnan(values)]
        total = len(readable) + self.unreadable.total()
        # Beside a few codes, "3a" or "None" is one more answer, and must not become a gap.
        is_coded = len(np.unique(readable[:5000])) <= 10 and bool(np.all(readable % 1 == 0))
        if not len(readable) or (is_coded and answers > max(total / 50, total > 4)):
            return False
        share = sum(words.values()) / total
        return share <= 0.1 or (share <= 0.5 and len(words) <= 5)

    def notes(self) -> list[Note]:
        notes = []

        def note(text: str, *, warning: bool = False, without_cells: str | None = None) -> None:
            start = f"'{self.name}': "
            shareable = without_cells and start + without_cells
            notes.append(Note(start + text, self.name, warning, without_cells=shareable))

        if self.unreadable:
            remedy = (
                "To keep such a row's information, put a number in its place, such as half the "
                "limit."
                if any(map(is_censored, self.unreadable))
                else "Correct the file, or make the column a category (--kinds)."
            )
            total = counted(self.unreadable.total(), "cell")
            found = f"{total} that cannot be read as a number, treated as missing"
            note(
                f"{found}: {_tally(self.unreadable)}. {remedy}",
                warning=True,
                without_cells=f"{found}. Inspect the table to see which. {remedy}",
            )
        del self.gap_marks[""]
        if self.gap_marks:
            note(f"read as missing: {_tally(self.gap_marks)}.")
        if dropped := sorted(self._dropped - {""}):
            # 12% beside a bare 0.12 is one amount written in two ways.
            is_mixed = self.unit == "%" and "" in self._dropped
            check = " Some cells had no %, so check that they are no fractions." * is_mixed
            note(f"{listed(dropped)} was dropped from the numbers.{check}", warning=is_mixed)
        if len(self._marks) > 1:
            note("both points and commas were read as decimal marks.", warning=True)
        if self._assumed and (number := read_number(self._assumed)):
            remedy = "If that is wrong, set the decimal mark (--decimal)."
            note(
                f"'{self._assumed}' was read as {self._value(number):g}. {remedy}",
                warning=self.decimal == "," and "." in self._assumed,
                without_cells=f"'{self.decimal}' was taken as the decimal mark. {remedy}",
            )
        return notes


def _floats(text: str, point: str, count: int) -> Array:
    values = np.fromiter(map(float, text.replace(point, ".").split()), np.float64, count)
    if np.isinf(values).any():
        raise ValueError("too many digits")
    return values


def _tally(cells: Counter[str]) -> str:
    shown = [f"{listed([cell])} ({count:,})" for cell, count in cells.most_common(5)]
    return ", ".join(shown) + (" and others" if len(cells) > len(shown) else "")
