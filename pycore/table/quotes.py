"""Split lines into records, minding quotes that are stray, unclosed or escaped with a backslash."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pycore.errors import Choice, TableError, counted
from pycore.table.findings import Finding, question
from pycore.table.records import Record

BYTE_ORDER_MARK = "\ufeff"
_WITHIN_LINES = Choice("End each quote with its line", "quotes", ("line",))


class Splitter:
    def __init__(self, delimiter: str, quotes: str | None) -> None:
        self._delimiter, self._quotes = delimiter, quotes
        mark = re.escape(delimiter)
        cell = rf'(?: *"(?:[^"]|"")*+" *|[^"{mark}]*+)'
        self._well_formed = re.compile(rf"{cell}(?:{mark}{cell})*+\s*")
        self.strays: dict[int, int] = {}  # the line where a stray quote opens, and where it closes

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def records(
        self, lines: Sequence[str], number: int, *, more_follows: bool = False
    ) -> Iterator[Record]:
        """`number` is that of the first line. If more follows, the last record may be cut short."""
        lines = [line.removeprefix(BYTE_ORDER_MARK) for line in lines]  # where files were joined
        if self._quotes == "line":
            yield from (Record(number + n, self._alone(line)) for n, line in enumerate(lines))
            return
        start = 0
        # Only a line that begins a record can show by itself how its quotes are escaped.
        reader = self.reader(
            self._unescaped(line) if '\\"' in line and place == start else line
            for place, line in enumerate(lines)
        )
        try:
            for cells in reader:
                end = reader.line_num
                is_unfinished = more_follows and end == len(lines)
                may_swallow = end - start > 1 or end == len(lines)
                if may_swallow and not is_unfinished and re.search("[\r\n]", "".join(cells)):
                    next(self.reader(lines[start:end], strict=True))
                    if self._quotes is None and self._are_rows(lines[start:end], len(cells)):
                        self.strays[number + start] = number + end - 1
                        yield from (
                            Record(number + n, self._alone(lines[n])) for n in range(start, end)
                        )
                        start = end
                        continue
                yield Record(number + start, cells)
                start = end
        except csv.Error:
            raise TableError(
                f"A quote opens on line {number + start:,} and is not closed. Close it, or "
                'write a quote inside a cell as two ("").',
                [_WITHIN_LINES],
            ) from None

    def is_after_stray(self, line: int) -> bool:
        """Whether a line can be read rightly only along with the stray quote above it."""
        return any(first < line <= last for first, last in self.strays.items())

    def _unescaped(self, line: str) -> str:
        """Some programs write \\" for a quote in a cell. A path may end in a backslash, though."""
        if self._well_formed.fullmatch(line):
            return line
        doubled = re.sub(r'\\([\\"])', lambda found: '""' if found[1] == '"' else "\\", line)
        return doubled if self._well_formed.fullmatch(doubled) else line

    def _alone(self, line: str) -> list[str]:
        """One line's cells, with any quote that it does not close taken as text."""
        if not line.strip("\r\n"):
            return []
        line = self._unescaped(line) if '\\"' in line else line
        mark = re.escape(self._delimiter)
        cell = rf'{mark}(?: *"((?:[^"]|"")*+)" *(?={mark}|$)|([^{mark}]*))'
        found = re.findall(cell, self._delimiter + line.rstrip("\r\n"))
        return [quoted.replace('""', '"') or bare for quoted, bare in found]

    def _are_rows(self, lines: Sequence[str], width: int) -> bool:
        """Whether each line of a quoted cell would be a whole row by itself."""
        widths = {len(self._alone(line)) for line in lines if line.strip()}
        return len(widths) == 1 and min(widths) >= max(width, 2) and self._has_numbers(lines)

    def _has_numbers(self, lines: Sequence[str]) -> bool:
        """Two lines of an address may have as many commas as a row, but not its numbers."""
        rows = [self._alone(line) for line in lines[:20] if line.strip()]
        return len(rows) > 3 or any(
            all(re.match(r"\s*-?[0-9]", cell) for cell in column)
            for column in zip(*rows, strict=True)
        )

    def findings(self) -> Iterator[Finding]:
        for first, last in self.strays.items():
            yield question(
                "stray-quotes",
                "Quotes would swallow lines that look like rows: {}. They were kept as rows, and "
                "the quotes as text. Is that right?",
                f"{counted(last - first, 'line')}, from line {first:,} to line {last:,}",
                None,
                [Choice("They are one cell", "quotes", ("multiline",))],
                as_read="They are rows",
            )
