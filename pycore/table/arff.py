"""Cells from Weka's ARFF, whose header names each column and says what it holds."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from pycore import limits
from pycore.errors import TableError, counted
from pycore.settings import Reading
from pycore.table.delimited import BLOCK_CHARACTERS
from pycore.table.encoding import Text
from pycore.table.findings import Finding
from pycore.table.grid import HEAD_RECORDS, Block, Grid
from pycore.table.header import unique_names
from pycore.table.layout import Layout
from pycore.table.records import Record
from pycore.table.source import Source

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,{{}}%]+")
_TYPES = {"numeric": "number", "real": "number", "integer": "number", "date": "date"}
_ROWS_IN_BLOCK = 5_000


def _tokens(text: str) -> list[str]:
    return [_unquoted(token) for token in _TOKEN.findall(text) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] in "'\"" and len(token) > 1:
        return re.sub(r"\\(.)", lambda found: " " if found[1] in "ntr" else found[1], token[1:-1])
    return "" if token == "?" else token


class ArffGrid(Grid):
    row_word = "line"

    def __init__(self, source: Source, reading: Reading) -> None:
        self._text = Text(source, reading.encoding)
        names: list[str] = []
        types: dict[int, str] = {}
        self._omitted: list[str] = []  # what a sparse row means by leaving a column out
        first_line = 0
        for number, line in self._lines():
            if line.lower().startswith("@data"):
                first_line = number + 1
                break
            if found := _ATTRIBUTE.fullmatch(line):
                declared = found[2].lower()
                if declared.startswith("relational"):
                    raise TableError("This ARFF file has rows within rows. Flatten it in Weka.")
                is_nominal = declared.startswith("{")
                kind = "category" if is_nominal else _TYPES.get((declared.split() or [""])[0])
                if kind:
                    types[len(names)] = kind
                names.append(_unquoted(found[1]))
                self._omitted.append((_tokens(found[2]) or [""])[0] if is_nominal else "0")
        if not first_line or not names:
            raise TableError("The ARFF file lacks its @attribute lines, or the line @data.")
        limits.COLUMNS.check(len(names), "The table has")
        findings: list[Finding] = []
        self.types = types
        self.layout = Layout(
            unique_names(names, findings), [Record(0, names)], first_line, findings=findings
        )
        self.decided = Reading(encoding=self._text.encoding)

    def _lines(self) -> Iterator[tuple[int, str]]:
        lines = (line for block in self._text.line_blocks(BLOCK_CHARACTERS) for line in block)
        numbered = enumerate(map(str.strip, lines), start=1)
        return ((number, line) for number, line in numbered if line and line[0] != "%")

    def _records(self) -> Iterator[Record]:
        width = len(self.layout.names)
        for number, line in self._lines():
            if number >= self.layout.first_line:
                cells = self._sparse(line) if line[0] == "{" else _tokens(line.split(",{")[0])
                if len(cells) != width:
                    raise TableError(
                        f"The row on line {number:,} does not fit the file's "
                        f"{counted(width, 'attribute')}. Correct that line."
                    )
                yield Record(number, cells)

    def _sparse(self, line: str) -> list[str]:
        cells, tokens = list(self._omitted), _tokens(line.split("},", maxsplit=1)[0])
        if len(tokens) % 2:
            return []
        for place, value in zip(tokens[::2], tokens[1::2], strict=True):
            if not place.isdecimal() or int(place) >= len(cells):
                return []
            cells[int(place)] = value
        return cells

    def _columns(self, records: Sequence[Record]) -> list[Sequence[str]]:
        columns: list[Sequence[str]] = list(zip(*(r.cells for r in records), strict=True))
        return columns or [()] * len(self.layout.names)

    def sample(self) -> list[Sequence[str]]:
        return self._columns(list(islice(self._records(), HEAD_RECORDS)))

    def findings(self) -> list[Finding]:
        return [*self._text.findings(), *super().findings()]

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        records = self._records()
        while some := list(islice(records, _ROWS_IN_BLOCK)):
            yield Block(self._columns(some), [r.line for r in some], self._text.source.done)
