"""The one reader behind the page, the command line and Python."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np

from pycore import limits
from pycore.core import IN_BROWSER, Array, Progress, Work
from pycore.errors import SettingsError, TableError, counted, listed, suggestion
from pycore.settings import KINDS, Reading
from pycore.table.categories import WordCollector, as_zero_or_one
from pycore.table.cells import read_number
from pycore.table.columns import Column, Note, Table
from pycore.table.delimited import DelimitedGrid
from pycore.table.frames import ParquetGrid
from pycore.table.gaps import blank_numbers, hidden_gaps, missing_values
from pycore.table.grid import Block, Cells, Grid
from pycore.table.kinds import are_codes, kind_of
from pycore.table.numbers import Hints, NumberParser, proven_marks
from pycore.table.source import Source
from pycore.table.totals import summary_rows
from pycore.table.workbook import WorkbookGrid


@dataclass(frozen=True)
class Expected:
    """How a model recorded a column: numbers, or a category with these levels."""

    levels: Collection[str] | None
    missing: Sequence[str] = ()
    unit: str = ""
    usual: tuple[float, float] | None = None
    is_zero_or_one: bool = False


_ANY = Expected(None)


def open_grid(
    file: BinaryIO, reading: Reading, expected: Collection[str] = (), *, limited: bool = True
) -> Grid:
    source = Source(file, limited=limited)
    if source.format == "workbook":
        return WorkbookGrid(source, reading, expected)
    if source.format == "text":
        return DelimitedGrid(source, reading, expected)
    if IN_BROWSER:
        raise TableError("Parquet files need `pycore serve --native`. Or save the table as CSV.")
    return ParquetGrid(source)


class Reader:
    """Types the columns of a grid. Given `expected`, it reads those as a model recorded them."""

    def __init__(
        self, grid: Grid, reading: Reading, expected: Mapping[str, Expected] | None = None
    ) -> None:
        self.grid = grid
        self.reading = reading
        self.names = _with_expected_spelling(grid.layout.names, expected or {})
        self._expected = expected or {}
        self._kinds = self._asked_kinds()
        sample = grid.sample()
        self._marks = {
            name: proven_marks(cells[:8]) or proven_marks(cells)
            for name, cells in zip(self.names, sample, strict=True)
        }
        self._codes = {n for n, cells in zip(self.names, sample, strict=True) if are_codes(cells)}
        self._file_marks: set[str] = set()
        numeric = [self._starts_numeric(*pair) for pair in zip(self.names, sample, strict=True)]
        self._file_marks.update(
            *(m for m, is_number in zip(self._marks.values(), numeric, strict=True) if is_number)
        )
        self._parsers = [self._parser(*pair) for pair in zip(self.names, numeric, strict=True)]

    def _asked_kinds(self) -> dict[str, str]:
        kinds = {}
        for entry in (*self.reading.kinds, *self.reading.missing):
            name, _, value = map(str.strip, entry.rpartition("="))
            if entry in self.reading.kinds:
                if value not in KINDS:
                    raise SettingsError(
                        f"Write '{entry}' as COLUMN=KIND, with one of {listed(KINDS)}."
                    )
                kinds[name] = value
            if name not in self.names and (name or entry in self.reading.kinds):
                raise SettingsError(
                    f"The table has no column '{name}'. {suggestion(name, self.names)}"
                )
        return kinds

    def _starts_numeric(self, name: str, sample: Sequence[str]) -> bool:
        if name in self._expected:
            return self._expected[name].levels is None
        if name in self._kinds:
            return self._kinds[name] == "number"
        if name in self._codes:
            return False
        # Only whether cells are numbers matters here, so either reading of 1.234 will do.
        trial = NumberParser(
            name,
            Hints(
                self._decimal if self.grid.decided.separator else None,
                self._marks[name] & {","} or {"."},
            ),
        )
        return trial.holds_numbers(trial.parse(self._without_missing(name, sample)))

    @property
    def _decimal(self) -> str | None:
        return {"point": ".", "comma": ",", None: None}[self.reading.decimal]

    def _parser(self, name: str, numeric: bool) -> NumberParser | WordCollector:
        if not numeric:
            return WordCollector(name)
        recorded, separator = self._expected.get(name, _ANY), self.grid.decided.separator
        # A workbook's own numbers have points, whatever is set for those typed in as text.
        marks = self._marks[name] if separator or not self._decimal else {self._decimal}
        decimal = self._decimal if separator else None
        return NumberParser(
            name, Hints(decimal, marks, self._file_marks, separator, recorded.unit, recorded.usual)
        )

    def _missing(self, name: str) -> list[str]:
        recorded = self._expected[name].missing if name in self._expected else ()
        return [*missing_values(self.reading, name), *recorded]

    def _without_missing(self, name: str, cells: Sequence[str]) -> Sequence[str]:
        words = {value for value in self._missing(name) if read_number(value) is None}
        return ["" if cell.strip() in words else cell for cell in cells] if words else cells

    def _plain(self) -> list[int]:
        """Columns whose cells, if Python's `float` accepts them, mean what `float` says."""
        if self.grid.decided.separator is None:  # its numbers come typed
            return [p for p, parser in enumerate(self._parsers) if isinstance(parser, NumberParser)]
        return [
            place
            for place, parser in enumerate(self._parsers)
            if isinstance(parser, NumberParser) and parser.reads_points
        ]

    def _parse(self, place: int, cells: Cells) -> Array:
        parser, name = self._parsers[place], self.names[place]
        if isinstance(parser, WordCollector):
            assert not isinstance(cells, np.ndarray)
            return parser.parse(cells)
        if not isinstance(cells, np.ndarray) and self._expected.get(name, _ANY).is_zero_or_one:
            cells = as_zero_or_one(cells)
        values = (
            cells
            if isinstance(cells, np.ndarray)
            else parser.parse(self._without_missing(name, cells))
        )
        return blank_numbers(values, self._missing(name))

    def read(self, name: str, *, is_sample: bool = False) -> Work[Table]:
        values = yield from self._gather()
        if self._reconsider(values):
            values.clear()
            values = yield from self._gather()
        if not values or not len(values[0]):
            raise TableError("The file has column names but no rows. Add the data below them.")
        columns, notes = [], [Note(text) for text in self.grid.all_notes()]
        for place in range(len(values)):
            column, remarks = self._column(place, values[place])
            header = self.grid.layout.header
            if column.missing < len(column.values) or "".join(header[place : place + 1]).strip():
                columns.append(column)
                notes += remarks
            yield Progress("Checking the columns", (place + 1) / len(values))
        if columns and (totals := summary_rows(columns)):
            kept = np.delete(np.arange(len(columns[0].values)), totals)
            columns = [column.take(kept).without_unused_levels() for column in columns]
            places = ", ".join(f"{row + 1:,}" for row in totals[:5]) + "…" * (len(totals) > 5)
            text = f"Skipped {counted(len(totals), 'row')} of sums or means of the rows above"
            notes.insert(0, Note(f"{text} (row {places})."))
        notes += [note for column in columns for note in hidden_gaps(column)]
        if not columns:
            raise TableError("The file holds no values. Choose a file with rows of data.")
        commas = any(isinstance(p, NumberParser) and p.decimal == "," for p in self._parsers)
        decided = replace(self.grid.decided, decimal="comma" if commas else "point")
        notes = _dialect_notes(decided) + notes
        return Table(name, columns, notes, self.reading, decided, self.grid.sheets, is_sample)

    def _gather(self) -> Work[list[Array]]:
        values: list[Array] = []
        rows = capacity = 0
        for block in self.grid.blocks(self._plain()):
            parsed = [self._parse(place, cells) for place, cells in enumerate(block.columns)]
            end = rows + len(parsed[0]) if parsed else 0
            if end > capacity or not values:
                # Growing to the size that the file promises avoids holding the table twice.
                expected = int(end / max(block.done, 1e-9))
                certain = max(end, expected // 2 if block.done < 0.02 else expected * 9 // 10)
                limits.TABLE_CELLS.check(certain * len(parsed), "The table has at least")
                capacity = max(int(expected * 1.02) + 100, end + end // 8)
                values = values or [piece[:0] for piece in parsed]
                for place, old in enumerate(values):
                    values[place] = np.empty(capacity, old.dtype)
                    values[place][:rows] = old[:rows]
            for column, piece in zip(values, parsed, strict=True):
                column[rows:end] = piece
            rows = end
            yield Progress("Reading the table", block.done)
        return [column[:rows] for column in values]

    def _reconsider(self, values: Sequence[Array]) -> bool:
        """Change the parser of any column whose first rows misled, and say whether one did."""
        numeric = [isinstance(parser, NumberParser) for parser in self._parsers]
        changed = False
        for place, (name, parser) in enumerate(zip(self.names, self._parsers, strict=False)):
            if name in self._expected or name in self._kinds or name in self._codes or not values:
                continue
            if isinstance(parser, NumberParser):
                verdict = parser.holds_numbers(values[place])
            else:
                sample = parser.spread_sample(values[place])
                verdict = len(set(sample)) > 20 and self._starts_numeric(name, sample)
            changed |= verdict != numeric[place]
            numeric[place] = verdict
        if changed:
            self._parsers = [self._parser(*pair) for pair in zip(self.names, numeric, strict=True)]
        return changed

    def _column(self, place: int, values: Array) -> tuple[Column, list[Note]]:
        name, parser = self.names[place], self._parsers[place]
        expected = self._expected.get(name)
        if isinstance(parser, NumberParser):
            column, notes = Column(name, "number", values, unit=parser.unit), parser.notes()
        else:
            column, notes = parser.column(
                values, self._missing(name), expected.levels if expected else None
            )
        if expected:
            return column, notes
        kind = self._kinds.get(name) or kind_of(column, is_first=place == 0 and len(self.names) > 2)
        if name in self._codes and name not in self._kinds and kind != "date":
            text = (
                f"'{name}' has leading zeros or very long digits, so it was read as labels, not "
                "amounts."
            )
            notes.append(Note(text, name))
        elif kind != "date" and name not in self._kinds and len(levels := column.levels or ()) > 20:
            sample = levels[:: len(levels) // 20]
            if 2 * sum(read_number(level) is not None for level in sample) > len(sample):
                text = (
                    f"'{name}' mixes numbers with words, so it was not read as amounts. If it "
                    "should be, make it a number (--kinds)."
                )
                notes.append(Note(text, name, warning=True))
        return column.as_category() if kind == "category" else replace(column, kind=kind), notes

    def table_of(self, block: Block) -> Table:
        """The expected columns of one block, for work that streams."""
        columns = []
        for place, name in enumerate(self.names):
            if name in self._expected:
                if self._expected[name].levels is not None:
                    self._parsers[place] = WordCollector(name)
                columns.append(self._column(place, self._parse(place, block.columns[place]))[0])
        return Table("", columns)

    def streamed_notes(self) -> list[str]:
        """What was decided about the file and its expected columns, once its blocks are read."""
        parsers = (
            p for p in self._parsers if isinstance(p, NumberParser) and p.name in self._expected
        )
        return self.grid.all_notes() + [note.text for parser in parsers for note in parser.notes()]


def _with_expected_spelling(names: Sequence[str], expected: Collection[str]) -> list[str]:
    """Take `age` for a model's `Age` where no other column could be meant."""
    folded = [name.casefold() for name in names]
    spelled = list(names)
    for name in set(expected) - set(names):
        if (
            folded.count(name.casefold()) == 1
            and names[folded.index(name.casefold())] not in expected
        ):
            spelled[folded.index(name.casefold())] = name
    return spelled


def _dialect_notes(decided: Reading) -> list[Note]:
    notes = []
    if decided.encoding not in (None, "utf-8"):
        notes.append(
            f"The text was read as {decided.encoding}. If letters look wrong, name the encoding "
            "(--encoding)."
        )
    if decided.decimal == "comma":
        notes.append("Commas were read as decimal marks.")
    return [Note(text) for text in notes]
