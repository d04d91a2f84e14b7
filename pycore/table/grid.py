"""What every source of cells offers, whether text, a workbook or a DataFrame."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from pycore.errors import Choice, TableError, counted
from pycore.plain import Array
from pycore.settings import Reading
from pycore.table.cells import exact_text, is_number_gap, is_value
from pycore.table.findings import Finding
from pycore.table.footer import footer_start
from pycore.table.layout import Layout, skipping
from pycore.table.records import Record, quoted_lines

HEAD_RECORDS = 200
TAIL_RECORDS = 30
KEEP_ROWS = Choice("Keep every row", "keep_rows")
# Why a line was skipped.
EMPTY_ROW, REPEATED_HEADER, ASKED = "empty row", "repeated header", "chosen line"
NOTE, TOTAL = "note", "total"

Cells: TypeAlias = Sequence[str] | Array


class Block(NamedTuple):
    """Some rows, column by column: text, or floats where the source has parsed them already."""

    columns: Sequence[Cells]
    lines: Sequence[int]
    done: float


class Grid(ABC):
    """A source whose rows are cases for certain, and which may say what its columns hold."""

    layout: Layout
    decided = Reading()
    sheets: Sequence[str] = ()
    row_word = "row"
    # By place: number, date, category, or text for plain numbers that are stored as text.
    types: Mapping[int, str] = {}
    percent_columns: Collection[int] = ()

    @abstractmethod
    def sample(self) -> list[Sequence[str]]:
        """The text of each column's first cells."""

    @abstractmethod
    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        """All rows. Columns in `plain` may come as floats if their cells are plain numbers."""

    def findings(self) -> list[Finding]:
        return list(self.layout.findings)

    def explain(self, error: TableError) -> TableError:
        """A refusal, with whatever else this source has to offer."""
        return error


class LineGrid(Grid):
    """Lines as people lay them out, of which some may be no cases."""

    row_word = "line"

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.keeps_empty_rows = reading.keep_rows
        self.begin()

    def begin(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.empty_lines: list[int] = []  # of separators alone, and passed on as rows
        self._findings: list[Finding] = []
        self._last_empty_line = -1

    def is_empty_case(self, record: Record) -> bool:
        """Whether a line that holds no value may be a case all the same."""
        return bool(record.cells) and len(record.cells) >= self.layout.least_cells

    def block_of(self, records: Sequence[Record], done: float) -> Block:
        layout, width = self.layout, len(self.layout.names)
        may_repeat = not self.reading.keep_rows and (width > 1 or layout.has_values)
        header = [line.cells for line in layout.header] if may_repeat else []
        rows, lines, repeated = [], [], 0
        skip_lines = set(self.reading.skip_lines)
        for record in records:
            cells = record.cells
            if record.line in skip_lines:
                self.skipped[ASKED] += 1
                continue
            if header and cells in (header[0], header[repeated % len(header)]):
                repeated = 1 if cells == header[0] else repeated + 1
                self.skipped[REPEATED_HEADER] += 1
                continue
            repeated = 0
            if not (cells and cells[0].strip()) and not record.filled:
                self._last_empty_line = record.line
                if not self.is_empty_case(record):
                    self.skipped[EMPTY_ROW] += 1
                    continue
                self.empty_lines.append(record.line)
                cells = [""] * width
            elif record.line == self._last_empty_line + 1 and not self.reading.keep_rows:
                self._refuse_second_table(record)
            rows.append(cells if len(cells) == width else layout.fit(record))
            lines.append(record.line)
        return Block(list(zip(*rows, strict=True)) if rows else [()] * width, lines, done)

    def last_block(self, records: Sequence[Record]) -> Block:
        if self.reading.keep_rows:
            width = len(self.layout.names)
            end = max((place + 1 for place, r in enumerate(records) if r.cells), default=0)
            # A note below the table has no separators, and is a case with gaps.
            padded = [
                Record(line, cells + [""] * (width - len(cells)) if len(cells) == 1 else cells)
                for line, cells in records[:end]
            ]
            return self.block_of(padded, 1.0)
        end = footer_start(records, self.layout)
        if notes := [record for record in records[end:] if record.filled]:
            self.skipped[NOTE] += len(notes)
            wording = "Skipped {} below the table."
            self._findings.append(
                Finding("footer", wording, quoted_lines(notes), None, (KEEP_ROWS,))
            )
        return self.block_of(records[:end], 1.0)

    def _refuse_second_table(self, record: Record) -> None:
        """New names over the numbers, below an empty row."""
        names, profiles = record.filled, self.layout.profiles
        is_over_numbers = any(p.holds_values and record.at(n) for n, p in enumerate(profiles))
        are_names = not any(is_value(name) or is_number_gap(name) for name in names)
        is_rare_gap = self.skipped[EMPTY_ROW] + len(self.empty_lines) <= 5
        if are_names and is_over_numbers and len(set(names)) > 1 and is_rare_gap:
            raise TableError(
                f"A second table seems to begin on {quoted_lines([record])}. Move it to another "
                "sheet or file, unless that line is a case.",
                [KEEP_ROWS, skipping([record.line])],
            )

    def sample_of(self, head: Sequence[Record]) -> list[Sequence[str]]:
        layout = self.layout
        header = layout.header[0].cells if layout.header else None
        rows = [
            record.cells
            for record in head
            if record.line >= layout.first_line
            and len(record.cells) >= layout.least_cells
            and record.cells != header
        ]
        places = range(len(layout.names))
        return [[cells[place] for cells in rows if place < len(cells)] for place in places]

    def findings(self) -> list[Finding]:
        counts = [
            Finding("skipped-lines", "Skipped {}.", counted(count, reason))
            for reason, count in self.skipped.items()
            if count and reason not in (NOTE, TOTAL)  # which have findings of their own
        ]
        return [*self.layout.findings, *counts, *self._findings]


class TypedGrid(Grid):
    """Cases typed into a form or written in code, as a name and a value for each cell."""

    def __init__(self, cases: Sequence[Mapping[str, object]]) -> None:
        names = list(dict.fromkeys(name for case in cases for name in case))
        self.layout = Layout(names, [Record(0, names)])
        self._rows = len(cases)
        self._columns: list[Sequence[str]] = [
            [exact_text(case.get(name)) for case in cases] for name in names
        ]

    def sample(self) -> list[Sequence[str]]:
        return self._columns

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        yield Block(self._columns, range(1, self._rows + 1), 1.0)
