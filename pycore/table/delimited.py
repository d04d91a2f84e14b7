"""Cells from delimited text, a block at a time, so that memory does not grow with the file."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np

from pycore.errors import TableError
from pycore.settings import Reading
from pycore.table.encoding import NOT_TEXT, Text
from pycore.table.findings import Finding
from pycore.table.grid import HEAD_RECORDS, TAIL_RECORDS, Block, Cells, LineGrid
from pycore.table.layout import find_layout
from pycore.table.quotes import BYTE_ORDER_MARK, Splitter
from pycore.table.records import Record
from pycore.table.separator import DELIMITERS, find_separator, respace
from pycore.table.source import Source
from pycore.table.spans import find_spans

BLOCK_CHARACTERS = 500_000


class DelimitedGrid(LineGrid):
    def __init__(self, source: Source, reading: Reading, expected: Collection[str]) -> None:
        super().__init__(reading)
        self._text = Text(source, reading.encoding)
        wanted = HEAD_RECORDS + (reading.header or 0)
        lines: list[str] = []
        pieces = self._text.line_blocks(BLOCK_CHARACTERS)
        while len(lines) < wanted and (piece := next(pieces, None)):
            lines += piece
        more_follows = len(lines) >= wanted and next(pieces, None) is not None
        pieces.close()
        for number, line in enumerate(lines[:20], 1):
            if "\0" in line:
                raise TableError(f"Line {number} holds a NUL byte. {NOT_TEXT}")
        self._separator = reading.separator or find_separator(
            lines[max((reading.header or 0) - 1, 0) :]
        )
        self._delimiter = DELIMITERS[self._separator]
        self._splitter = Splitter(self._delimiter, reading.quotes)
        lines = respace(lines, self._separator)
        records = self._splitter.records(lines, 1, more_follows=more_follows)
        self._head = list(islice(records, wanted))
        if lines and lines[0].strip('"').startswith("sep="):
            self._head = self._head[1:]
        self.layout = find_layout(
            self._head, reading, expected, by_commas=self._separator == "comma"
        )
        self.decided = Reading(
            separator=self._separator, header=self.layout.header_line, encoding=self._text.encoding
        )
        self._header = self.layout.header[0].cells if self.layout.header else []
        self._no_case = _blank_or_header(self._header, self._delimiter)

    def sample(self) -> list[Sequence[str]]:
        return self.sample_of(self._head)

    def findings(self) -> list[Finding]:
        return [*self._text.findings(), *super().findings(), *self._splitter.findings()]

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        self.begin()
        plain = set(plain)
        lines: list[str] = []
        number = 1  # of lines[0] in the file
        # A wide table needs longer blocks, or the work for each column would outweigh its cells.
        size = BLOCK_CHARACTERS * (1 + min(len(self.layout.names) // 100, 8))
        for piece in self._text.line_blocks(size):
            lines += respace(piece, self._separator)
            skipped = min(max(self.layout.first_line - number, 0), len(lines))
            lines, number = lines[skipped:], number + skipped
            # The last lines wait for the next block: they may be notes below the table.
            ready = len(lines) - self._tail_length(lines)
            if ready <= 0:
                continue
            span, done = range(number, number + ready), self._text.source.done
            has_skips = any(line in span for line in self.reading.skip_lines)
            if not has_skips and (columns := self._split_in_bulk(lines[:ready], plain)):
                yield Block(columns, span, done)
            else:
                records = self._whole_records(lines, number, ready)
                ready = records.pop().line - number
                yield self.block_of(records, done)
            lines, number = lines[ready:], number + ready
        yield self.last_block(list(self._splitter.records(lines, number)))

    def _tail_length(self, lines: Sequence[str]) -> int:
        blank = f"{self._delimiter} \r\n"
        empty = next((n for n, line in enumerate(lines[:-5000:-1]) if line.strip(blank)), 0)
        return empty + TAIL_RECORDS

    def _whole_records(self, lines: list[str], number: int, ready: int) -> list[Record]:
        """The records that start in the first `ready` lines, and one more, perhaps unfinished."""
        records = []
        for record in self._splitter.records(lines, number, more_follows=True):
            records.append(record)
            if record.line - number >= ready and not self._splitter.is_after_stray(record.line):
                break
        return records

    def _split_in_bulk(self, lines: list[str], plain: set[int]) -> list[Cells] | None:
        """Split with NumPy, several times faster, if each line is one whole row. Else None."""
        delimiter = self._delimiter
        text = "".join(lines)
        if '"' in text and (f'{delimiter} "' in text or '\\"' in text):
            return None
        if BYTE_ORDER_MARK in text or not lines[0].strip():
            return None
        if '"' in lines[-1] and (
            lines[-1].count('"') % 2 or "\n" in "".join(next(self._splitter.reader(lines[-1:])))
        ):
            return None
        # Lines that load as floats hold no header, unless its names there are numbers too.
        names = [name for place, name in enumerate(self._header) if place in plain]
        is_searched_first = bool(self._header) and _are_plain(names)
        if is_searched_first and self._no_case.search("\n" + text):
            return None
        if plain and (columns := self._load(lines, plain)):
            return columns
        if not is_searched_first and self._no_case.search("\n" + text):
            return None
        if spans := find_spans(text, delimiter, len(lines), len(self.layout.names)):
            columns = list(spans.columns())
        elif f"{delimiter} " in text or "\n " in "\n" + text:
            return None  # NumPy would keep those spaces
        else:
            columns = self._load(lines, ())
        if columns is not None:
            plain -= {place for place in plain if not _are_plain(columns[place])}
        return columns

    def _load(self, lines: list[str], floats: Collection[int]) -> list[Cells] | None:
        """Unlike spans, it takes any float, and a quote in the middle of a cell."""
        places = range(len(self.layout.names))
        dtype = np.dtype([(str(place), "f8" if place in floats else "O") for place in places])
        try:
            rows = np.loadtxt(
                lines, dtype, comments=None, delimiter=self._delimiter, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        columns = [rows[str(p)] if p in floats else rows[str(p)].tolist() for p in places]
        # Infinite values go by way of their text, which a warning will quote.
        if len(rows) != len(lines) or any(np.isinf(columns[place]).any() for place in floats):
            return None
        return columns


def _blank_or_header(header: Sequence[str], delimiter: str) -> re.Pattern[str]:
    """Finds a line with no values, or one that starts as the header does, however it is quoted."""
    mark = re.escape(delimiter)
    kinds = [f'[{mark}" \r]*\n']
    if header:
        names = (re.escape(name).replace('"', '"+') for name in header[:5])
        kinds.append(mark.join(f'[ "]*{name}"?' for name in names) + f"[{mark}\r\n]")
    return re.compile(f"\n(?:{'|'.join(kinds)})")


def _are_plain(cells: Cells) -> bool:
    try:
        return not np.isinf(np.array(list(cells), dtype=np.float64)).any()
    except ValueError:
        return False
