"""Cells from delimited text, a block at a time, so that memory does not grow with the file."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from pycore.errors import TableError
from pycore.settings import Reading
from pycore.table.footer import split_footer
from pycore.table.grid import HEAD_RECORDS, TAIL_RECORDS, Block, Cells, Grid
from pycore.table.layout import Record, find_layout
from pycore.table.separator import DELIMITERS, find_separator, respace
from pycore.table.source import Source

BLOCK_CHARACTERS = 500_000
ENCODING_SAMPLE_BYTES = 16_000_000
# Strictest first. Left to rank every code page, the library reads short Western files as Cyrillic
# or Chinese, and even valid UTF-8 as Windows text.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_NOT_TEXT = (
    "The file is not text in a known encoding. Save it as CSV in UTF-8, or name its encoding, such "
    "as utf-16-le or shift_jis (--encoding)."
)


def find_encoding(source: Source) -> str:
    from charset_normalizer import from_bytes  # bundled samples never need it

    stream = source.rewound()
    sample = stream.read(ENCODING_SAMPLE_BYTES)
    if len(sample) == ENCODING_SAMPLE_BYTES:
        # Cut at a line's end and at an even length, so that no character is cut in two.
        sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2] or sample
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    possible = [name for match in matches for name in match.could_be_from_charset]
    if not possible:
        raise TableError(_NOT_TEXT)
    return min(possible, key=ENCODINGS.index)


class DelimitedGrid(Grid):
    def __init__(self, source: Source, reading: Reading, expected: Collection[str]) -> None:
        super().__init__()
        self._source = source
        try:
            self._encoding = codecs.lookup(reading.encoding or find_encoding(source)).name
            "".encode(self._encoding)
        except LookupError:
            raise TableError(
                f"'{reading.encoding}' is not an encoding. Try utf-8, cp1252 or utf-16."
            ) from None
        lines: list[str] = []
        for piece in self._line_blocks(BLOCK_CHARACTERS):
            lines += piece
            if len(lines) >= HEAD_RECORDS + (reading.header or 0):
                break
        for number, line in enumerate(lines[:20], 1):
            if "\0" in line:
                raise TableError(f"Line {number} holds a NUL byte. {_NOT_TEXT}")
        self._separator = reading.separator or find_separator(
            lines[max((reading.header or 0) - 1, 0) :]
        )
        self._delimiter = DELIMITERS[self._separator]
        records = self._records(respace(lines, self._separator), 1, strict=False)
        self._head = list(islice(records, HEAD_RECORDS + (reading.header or 0)))
        if lines and lines[0].strip('"').startswith("sep="):
            self._head = self._head[1:]
        self.layout = find_layout(
            self._head, reading.header, expected, by_commas=self._separator == "comma"
        )
        self.decided = Reading(
            separator=self._separator, header=self.layout.header_line, encoding=self._encoding
        )
        self._header_text = lines[self.layout.header_line - 1] if self.layout.header else None

    def sample(self) -> list[Sequence[str]]:
        return self.sample_of(self._head)

    def _line_blocks(self, characters: int) -> Iterator[list[str]]:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        text = io.TextIOWrapper(self._source.rewound(), encoding, newline="")
        # In a browser each read is a trip to another process, so reads must be large.
        text._CHUNK_SIZE = 4 * BLOCK_CHARACTERS  # type: ignore[attr-defined]
        try:
            while lines := text.readlines(characters):
                yield lines
        except UnicodeError:
            raise TableError(
                f"The file is not {self._encoding} text throughout. Name its encoding "
                "(--encoding), such as cp1252, or save it as CSV in UTF-8."
            ) from None
        finally:
            text.detach()

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        self.begin()
        plain = set(plain)
        lines: list[str] = []
        number = 1  # of lines[0] in the file
        # A wide table needs longer blocks, or the work for each column would outweigh its cells.
        for piece in self._line_blocks(
            BLOCK_CHARACTERS * (1 + min(len(self.layout.names) // 100, 8))
        ):
            lines += respace(piece, self._separator)
            skipped = min(max(self.layout.first_line - number, 0), len(lines))
            lines, number = lines[skipped:], number + skipped
            # The last lines wait for the next block: they may be notes below the table.
            ready = len(lines) - self._tail_length(lines)
            if ready <= 0:
                continue
            columns = self._split_in_bulk(lines[:ready], plain)
            if columns is None:
                records = self._whole_records(lines, number, ready)
                ready = records.pop().line - number
                columns = list(self.columns_of(records))
            yield Block(columns, self._source.done)
            lines, number = lines[ready:], number + ready
        rows, notes = split_footer(list(self._records(lines, number, strict=True)), self.layout)
        self.notes += notes
        yield Block(self.columns_of(rows), 1.0)

    def _tail_length(self, lines: Sequence[str]) -> int:
        blank = f"{self._delimiter} \r\n"
        empty = next((n for n, line in enumerate(lines[:-5000:-1]) if line.strip(blank)), 0)
        return empty + TAIL_RECORDS

    def _whole_records(self, lines: list[str], number: int, ready: int) -> list[Record]:
        """The records that start in the first `ready` lines, and one more, perhaps unfinished."""
        records = []
        for record in self._records(lines, number, strict=True, more_follows=True):
            records.append(record)
            if record.line - number >= ready:
                break
        return records

    def _records(
        self, lines: list[str], number: int, *, strict: bool, more_follows: bool = False
    ) -> Iterator[Record]:
        reader = self._reader(lines, strict=False)
        start = 0
        try:
            for cells in reader:
                end = reader.line_num
                # A stray quote would swallow the lines after it, so these must be well formed.
                may_swallow = not more_follows if end == len(lines) else end - start > 1
                if strict and may_swallow and any("\n" in cell or "\r" in cell for cell in cells):
                    next(self._reader(lines[start:end], strict=True))
                yield Record(number + start, cells)
                start = end
        except csv.Error:
            if strict:
                raise TableError(
                    f"A quote opens on line {number + start:,} and is not closed. Close it, or "
                    'write a quote inside a cell as two ("").'
                ) from None

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def _split_in_bulk(self, lines: list[str], plain: set[int]) -> list[Cells] | None:
        """Split with NumPy, several times faster, if each line is one whole row. Else None."""
        delimiter = self._delimiter
        text = "".join(lines)
        if f'{delimiter} "' in text or self._header_text in lines or not lines[0].strip():
            return None
        if '"' in lines[-1] and (
            lines[-1].count('"') % 2
            or "\n" in "".join(next(self._reader(lines[-1:], strict=False)))
        ):
            return None
        columns = self._load(lines, plain) if plain else None
        if columns is None:
            if re.search(f'\n[{re.escape(delimiter)}" \r]*\n', "\n" + text):
                return None
            columns = self._load(lines, ())
            if columns is not None:
                plain -= {place for place in plain if not _are_plain(columns[place])}
        return columns

    def _load(self, lines: list[str], floats: Collection[int]) -> list[Cells] | None:
        places = range(len(self.layout.names))
        dtype = np.dtype([(str(place), "f8" if place in floats else "O") for place in places])
        try:
            rows = np.loadtxt(
                lines, dtype, comments=None, delimiter=self._delimiter, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        columns = [rows[str(p)].copy() if p in floats else rows[str(p)].tolist() for p in places]
        # Infinite values go by way of their text, which a warning will quote.
        if len(rows) != len(lines) or any(np.isinf(columns[place]).any() for place in floats):
            return None
        return columns


def _are_plain(cells: Cells) -> bool:
    try:
        return not np.isinf(np.array(cells, dtype=np.float64)).any()
    except ValueError:
        return False
