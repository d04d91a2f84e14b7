"""What every source of cells offers, whether text, a workbook or a DataFrame."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from pycore.core import Array
from pycore.errors import TableError, counted
from pycore.settings import Reading
from pycore.table.cells import exact_text, is_number_gap, is_value
from pycore.table.layout import Layout, Record, quoted_lines

HEAD_RECORDS = 200
TAIL_RECORDS = 30

Cells: TypeAlias = Sequence[str] | Array


class Block(NamedTuple):
    """Some rows, column by column: text, or floats where the source has parsed them already."""

    columns: Sequence[Cells]
    done: float


class Grid(ABC):
    layout: Layout
    decided: Reading
    sheets: Sequence[str] = ()

    def __init__(self) -> None:
        self.keep_empty_rows = False
        self.begin()

    @abstractmethod
    def sample(self) -> list[Sequence[str]]:
        """The text of each column's first cells."""

    @abstractmethod
    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        """All rows. Columns in `plain` may come as floats if their cells are plain numbers."""

    def columns_of(self, records: Sequence[Record]) -> list[Sequence[str]]:
        layout, width = self.layout, len(self.layout.names)
        rows = []
        for record in records:
            cells = record.cells
            if not (cells and cells[0].strip()) and not record.filled:
                if cells and (self.keep_empty_rows or width == len(cells) == 1):
                    rows.append([""] * width)
                else:
                    self._empty_rows += 1
                self._last_empty_line = record.line
            elif cells == layout.header and (width > 1 or layout.value_columns):
                self._repeated_headers += 1
            else:
                if record.line == self._last_empty_line + 1:
                    self._refuse_second_table(record)
                rows.append(cells if len(cells) == width else layout.fit(record))
        return list(zip(*rows, strict=True)) if rows else [()] * width

    def _refuse_second_table(self, record: Record) -> None:
        """New names over the numbers, below an empty row."""
        names, places = record.filled, self.layout.value_columns
        over_numbers = [c for place, c in enumerate(record.cells) if place in places and c.strip()]
        are_names = not any(is_value(name) or is_number_gap(name) for name in names)
        if are_names and over_numbers and len(set(names)) > 1 and self._empty_rows <= 5:
            raise TableError(
                f"A second table seems to begin on {quoted_lines([record])}. Move it to another "
                "sheet or file. If that line is a case, remove the empty line above it."
            )

    def sample_of(self, head: Sequence[Record]) -> list[Sequence[str]]:
        layout = self.layout
        rows = [
            record.cells
            for record in head
            if record.line >= layout.first_line and len(record.cells) >= layout.least_cells
        ]
        places = range(len(layout.names))
        return [[cells[place] for cells in rows if place < len(cells)] for place in places]

    def begin(self) -> None:
        self.notes: list[str] = []
        self._empty_rows = self._repeated_headers = 0
        self._last_empty_line = -1

    def all_notes(self) -> list[str]:
        skipped = {"empty row": self._empty_rows, "repeated header": self._repeated_headers}
        counts = [f"Skipped {counted(count, noun)}." for noun, count in skipped.items() if count]
        return [*self.layout.notes, *counts, *self.notes]


class TypedGrid(Grid):
    """Cases typed into a form or written in code, as a name and a value for each cell."""

    def __init__(self, cases: Sequence[Mapping[str, object]]) -> None:
        super().__init__()
        names = list(dict.fromkeys(name for case in cases for name in case))
        self.layout = Layout(names, names, 1, 2, len(names), frozenset(), [])
        self.decided = Reading()
        self._columns: list[Sequence[str]] = [
            [exact_text(case.get(name)) for case in cases] for name in names
        ]

    def sample(self) -> list[Sequence[str]]:
        return self._columns

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        yield Block(self._columns, 1.0)
