"""CSV in which people's text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from pycore.table.cells import is_amount

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_ANY_FORMULA = re.compile(r"\n(?!-[0-9.]+(?:e[-+][0-9]+)?\n)(?:[^\S\n]*[=+\-@＝＋－＠]|[\t\r])")


def inert(cell: str) -> str:
    is_live = _FORMULA.match(cell) and len(cell) > 1 and not is_amount(cell)
    return "'" + cell if is_live else cell


def csv_text(columns: Iterable[Sequence[str]], *, as_is: bool = False) -> str:
    """`as_is` is for a file that only pycore reads."""
    safe = (
        columns
        if as_is
        else (
            list(map(inert, cells))
            if _ANY_FORMULA.search("\n" + "\n".join(cells) + "\n")
            else cells
            for cells in columns
        )
    )
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*safe, strict=True))
    return text.getvalue()
