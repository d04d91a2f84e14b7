"""A file's lines as cells, and what the cells of its cases look like."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse, islice
from typing import NamedTuple

from pycore.errors import listed
from pycore.table.cells import is_number_gap, is_value, read_number

_DIGITS = re.compile("[0-9]+")


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]

    def at(self, place: int) -> str:
        return self.cells[place].strip() if place < len(self.cells) else ""


def line_span(records: Sequence[Record]) -> str:
    first, last = records[0].line, records[-1].line
    return f"line {first:,}" if first == last else f"lines {first:,} to {last:,}"


def quoted_lines(records: Sequence[Record]) -> str:
    return f"{line_span(records)} ({listed((' '.join(record.filled) for record in records), 3)})"


def shape(cell: str) -> str:
    """The same for two cells that differ only in their digits, as two IDs do."""
    return _DIGITS.sub("0", cell)


class Profile:
    """What one column's cases hold, by which a line that is no case can be told."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._all = cells
        last = list(islice(filterfalse(is_number_gap, reversed(cells)), 7))
        self.holds_values = 2 * sum(map(is_value, last)) > len(last)

    @cached_property
    def cells(self) -> list[str]:
        return list(filterfalse(is_number_gap, self._all))

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.cells)

    @property
    def is_closed(self) -> bool:
        """Whether its words repeat so much that a new one would be a surprise."""
        singles = sum(count == 1 for count in self._counts.values())
        return not self.holds_values and len(self.cells) >= 6 and 10 * singles <= len(self.cells)

    @property
    def is_tick_box(self) -> bool:
        return not self.holds_values and not all(self._all) and len(self._counts) <= 1

    @property
    def identifies(self) -> bool:
        return all(self._all) and len(self._counts) == len(self.cells) >= 6

    @property
    def most_words(self) -> int:
        return max((len(cell.split()) for cell in self._counts), default=0)

    def suits(self, cell: str) -> bool:
        """Whether a cell is one that its cases could have, going by those that they do have."""
        if self.holds_values and not is_value(cell):
            # In a short file, the lines that it was taken from may include the header itself.
            return self._counts[cell] > (1 if len(self.cells) < 10 else 0)
        if self.holds_values or cell in self._counts:
            return True
        own = shape(cell)
        return own != cell and any(shape(other) == own for other in self._counts)

    def is_foreign(self, cell: str) -> bool:
        """Whether a cell is a name over its values."""
        return self.holds_values and not is_number_gap(cell) and not self.suits(cell)

    def spans(self, value: float) -> bool:
        """Whether its numbers come near this one."""
        numbers = [number.value for number in map(read_number, self._counts) if number]
        margin = (max(numbers, default=0) - min(numbers, default=0)) / 2
        return bool(numbers) and min(numbers) - margin <= value <= max(numbers) + margin


def profiles_of(body: Sequence[Record], width: int) -> list[Profile]:
    rows = [[*map(str.strip, cells[:width]), *[""] * (width - len(cells))] for _, cells in body]
    return [Profile(cells) for cells in (zip(*rows, strict=True) if rows else [()] * width)]
