"""CSV in which people's text stays text when a spreadsheet opens it."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from pycore.plain import Array
from pycore.table.cells import is_amount
from pycore.table.decimals import MARGIN
from pycore.table.spans import QUOTE, SpanColumn, Spans

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_ANY_FORMULA = re.compile(r"\n(?!-[0-9.]+(?:e[-+][0-9]+)?\n)(?:[^\S\n]*[=+\-@＝＋－＠]|[\t\r])")
# The first byte, in UTF-8, of each sign above and of every kind of space.
_MAY_BEGIN_FORMULA = np.isin(np.arange(256), [*range(33), *b"=+-@\xc2\xe1\xe2\xe3\xef"])


def inert(cell: str) -> str:
    is_live = _FORMULA.match(cell) and len(cell) > 1 and not is_amount(cell)
    return "'" + cell if is_live else cell


def _may_hold_formula(cells: Sequence[str]) -> bool:
    return bool(_ANY_FORMULA.search("\n" + "\n".join(cells) + "\n"))


def _all_inert(cells: Sequence[str]) -> Sequence[str]:
    return list(map(inert, cells)) if _may_hold_formula(cells) else cells


def csv_text(columns: Iterable[Sequence[str]], *, as_is: bool = False) -> str:
    """`as_is` is for a file that only pycore reads."""
    safe = columns if as_is else map(_all_inert, columns)
    return _joined(map(_quoted, safe))


def _joined(columns: Iterable[Sequence[str]]) -> str:
    """A blank line would be no row, so a lone empty cell is quoted."""
    lines = map(",".join, zip(*columns, strict=True))
    return "\n".join([*(line or '""' for line in lines), ""])


def csv_with_added(given: Sequence[Sequence[str]], added: Iterable[Array | list[str]]) -> str:
    """All the columns of a block that was read, and then more, of floats or of text."""
    if not isinstance(given[0], SpanColumn):
        return csv_text([*given, *map(_texts, added)])
    return _joined([_lines(given[0].spans), *map(_fields, added)])


def _texts(column: Array | list[str]) -> list[str]:
    if isinstance(column, list):
        return column
    texts = list(map(repr, column.tolist()))
    for row in np.flatnonzero(np.isnan(column)).tolist():
        texts[row] = ""
    return texts


def _fields(column: Array | list[str]) -> Sequence[str]:
    if not isinstance(column, list) and not np.isinf(column).any():
        return _texts(column)
    return _quoted(_all_inert(_texts(column)))


def _quoted(cells: Sequence[str]) -> Sequence[str]:
    """Before Python 3.13, the csv module leaves a carriage return bare, which ends the row."""
    if not any(map("".join(cells).__contains__, ',"\r\n')):
        return cells
    return [
        '"' + cell.replace('"', '""') + '"'
        if "," in cell or '"' in cell or "\n" in cell or "\r" in cell
        else cell
        for cell in cells
    ]


def _lines(spans: Spans) -> list[str]:
    """The lines as `csv_text` would write their cells, by changing only the bytes that differ."""
    data, starts, ends, is_quoted = spans.data.copy(), spans.starts, spans.ends, spans.is_quoted
    marks = spans.quoted_marks
    if spans.delimiter != ",":
        marks = np.append(marks[data[marks] == QUOTE], np.flatnonzero(data == ord(",")))
        data[(ends + is_quoted).reshape(-1, spans.width)[:, :-1]] = ord(",")
    needs_quotes = np.zeros(len(ends), bool)
    needs_quotes[np.searchsorted(ends, marks)] = True
    needless, lacking = is_quoted & ~needs_quotes, needs_quotes & ~is_quoted
    data[starts[needless] - 1] = data[ends[needless]] = 0
    quotes, formulas = np.append(starts[lacking], ends[lacking]), starts[_formulas(spans)]
    if len(quotes) or len(formulas):
        added = np.repeat([QUOTE, ord("'")], [len(quotes), len(formulas)])
        data = np.insert(data, np.append(quotes, formulas), added)
    text = data[MARGIN:-1].tobytes().replace(b"\0", b"")
    return list(text.decode(errors="surrogatepass").split("\n"))


def _formulas(spans: Spans) -> list[int]:
    """The cells that `inert` changes."""
    cells = np.flatnonzero(np.isnan(spans.decimals(".")) & (spans.ends > spans.starts))
    cells = cells[_MAY_BEGIN_FORMULA.take(spans.data.take(spans.starts[cells]))]
    places, found = cells % spans.width, []
    for place in set(places.tolist()):
        suspects = cells[places == place]
        if _may_hold_formula(spans.texts(suspects)):
            suspects = suspects[np.isnan(spans.decimals(",")[suspects])]
            pairs = zip(suspects.tolist(), spans.texts(suspects), strict=True)
            found += [cell for cell, text in pairs if inert(text) != text]
    return found
