"""Delimited text as bytes, with where each cell lies. A cell is a string only on request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from pycore.plain import Array
from pycore.table.decimals import MARGIN, short_decimals

QUOTE, _LINE_END, _SPACE = b'"\n '


@dataclass(frozen=True, eq=False)
class Spans:
    """Cells are numbered along the rows. Each lies in `data[start:end]`, inside any quotes."""

    data: Array
    delimiter: str
    width: int
    starts: Array
    ends: Array
    is_quoted: Array
    quoted_marks: Array  # where a delimiter or a quote stands within a cell
    _decimals: dict[str, Array] = field(default_factory=dict)

    def decimals(self, point: str) -> Array:
        """Each cell's value if it is a short decimal, or else NaN."""
        if point not in self._decimals:
            self._decimals[point] = short_decimals(self.data, self.starts, self.ends, point)
        return self._decimals[point]

    def joined(self, cells: Array | slice) -> bytes:
        """These cells, each on a line."""
        starts = self.starts[cells]
        sizes = self.ends[cells] - starts + 1
        stops = np.cumsum(sizes)
        picked = self.data.take(np.repeat(starts + sizes - stops, sizes) + np.arange(sizes.sum()))
        picked[stops - 1] = _LINE_END
        return bytes(picked.tobytes()).replace(b'""', b'"')

    def texts(self, cells: Array | slice) -> list[str]:
        return self.joined(cells).decode(errors="surrogatepass").split("\n")[:-1]

    def columns(self) -> list["SpanColumn"]:
        return [SpanColumn(self, place) for place in range(self.width)]


class SpanColumn(Sequence[str]):
    def __init__(self, spans: Spans, place: int) -> None:
        self.spans, self._place, self._cells = spans, place, slice(place, None, spans.width)

    def decimals(self, point: str) -> Array:
        return self.spans.decimals(point)[self._cells]

    @property
    def is_filled(self) -> Array:
        return self.spans.ends[self._cells] > self.spans.starts[self._cells]

    @property
    def has_points(self) -> bool:
        return ord(".") in self.spans.joined(self._cells)

    def take(self, rows: Array) -> list[str]:
        return self.spans.texts(rows * self.spans.width + self._place) if len(rows) else []

    @cached_property
    def _texts(self) -> list[str]:
        return self.spans.texts(self._cells)

    def __len__(self) -> int:
        return len(self.spans.starts) // self.spans.width

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __getitem__(self, row: Any) -> Any:
        return self._texts[row]


def cells_at(cells: Sequence[str], rows: Array) -> list[str]:
    if isinstance(cells, SpanColumn):
        return cells.take(rows)
    return [cells[row] for row in rows.tolist()]


def find_spans(text: str, delimiter: str, rows: int, width: int) -> Spans | None:
    """None unless each of the `rows` lines has `width` cells, and any quotes are as RFC 4180's."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\r" in text or "\0" in text or not text.endswith("\n"):
        return None
    data = np.frombuffer(b"\n" * MARGIN + text.encode(errors="surrogatepass"), np.uint8)
    ends = np.flatnonzero((data == ord(delimiter)) | (data == _LINE_END))[MARGIN:]
    has_quotes, quoted_marks = '"' in text, ends[:0]
    if has_quotes:
        quotes = np.flatnonzero(data == QUOTE)
        opening, closing = quotes[::2], quotes[1::2]
        outside = data.take(np.append(opening - 1, closing + 1))
        if len(quotes) % 2 or not np.isin(outside, (ord(delimiter), _LINE_END, QUOTE)).all():
            return None
        runs = np.diff(np.searchsorted(ends, quotes), prepend=0, append=len(ends))
        is_within = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
        quoted_marks = np.append(ends[is_within], closing[data.take(closing + 1) == QUOTE])
        ends = ends[~is_within]
    if len(ends) != rows * width or (data.take(ends[width - 1 :: width]) != _LINE_END).any():
        return None
    starts = np.append(MARGIN - 1, ends[:-1]).astype(np.intp, copy=False)
    starts += 1
    if " " in text:
        data = _without_spaces(data, starts)
    is_quoted = np.zeros(len(ends), bool)
    if has_quotes:
        is_quoted = data.take(starts) == QUOTE
        starts, ends = starts + is_quoted, ends - is_quoted
    return Spans(data, delimiter, width, starts, ends, is_quoted, quoted_marks)


def _without_spaces(data: Array, starts: Array) -> Array:
    """Moves each start past its spaces, as the slower reader does, and leaves NULs for them."""
    data, cells = data.copy(), np.flatnonzero(data.take(starts) == _SPACE)
    while len(cells):
        data[starts[cells]] = 0
        starts[cells] += 1
        cells = cells[data.take(starts[cells]) == _SPACE]
    return data
