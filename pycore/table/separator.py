"""Work out what stands between the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from pycore.table.cells import is_amount, is_number_gap, is_value

# Commas come after the others because they also stand inside numbers and sentences.
DELIMITERS = {
    "tab": "\t",
    "semicolon": ";",
    "bar": "|",
    "comma": ",",
    "aligned": "\t",
    "space": " ",
    "none": "\x1f",
}
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")


def respace(lines: list[str], separator: str) -> list[str]:
    """Turn runs of spaces into single delimiters."""
    if separator == "space":
        return [" ".join(line.split()) + "\n" for line in lines]
    if separator == "aligned":
        return [_WIDE_GAP.sub("\t", line.strip()) + "\n" for line in lines]
    return lines


def find_separator(lines: Sequence[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [line[:100_000] for line in lines if line.strip()][:60]
    for name, delimiter in DELIMITERS.items():
        if lines and lines[0].strip().strip('"') == f"sep={delimiter}".strip():
            return name
    if _is_one_column(lines):
        return "none"
    scores = {name: _regularity(lines, name) for name in DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= 0.25 else "none"


def _is_one_column(lines: Sequence[str]) -> bool:
    """Whether whole lines are numbers, such as 8,75, under a name that has no comma."""
    cells = [line.strip().strip('"') for line in lines]
    first = next((place for place, cell in enumerate(cells) if is_amount(cell)), 0)
    if not first or "," in cells[first - 1] or first > max(len(cells) // 2, 1):
        return False
    return all(is_amount(cell) or is_number_gap(cell) for cell in cells[first:])


def _regularity(lines: list[str], separator: str) -> float:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(
            csv.reader(
                respace(lines, separator), delimiter=DELIMITERS[separator], skipinitialspace=True
            )
        )
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    if separator in ("space", "aligned"):
        cells = [cell for row in rows if len(row) == width for cell in row[:50]]
        words = [cell for cell in cells if not is_value(cell)]
        if (
            len(words) > 0.9 * len(cells)
            or sum(bool(re.search("[,;|]", w)) for w in words) >= count / 2
        ):
            return 0.0
    # A trailing separator on some lines, or R's shorter header, makes a near miss.
    near = sum(widths[width + step] for step in (-1, 1))
    return (count + 0.75 * near) / len(rows)
