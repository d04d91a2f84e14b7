"""Find the table among the lines of a file: its header, and the notes above and below it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

from pycore import limits
from pycore.errors import TableError, counted, listed
from pycore.table.categories import tidy
from pycore.table.cells import is_number_gap, is_unit, is_value

_RULE = re.compile(r"[-=:+|\s]*[-=]{3}[-=:+|\s]*")

_DIGITS = re.compile("[0-9]+")
_NO_ANSWER = re.compile(
    r"unk(?:nown)?|refused|declined|pending|not .*|don.t know|n\.?[/ ]?[dkr]\.?|tb[cd]", re.I
)


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: list[str]  # as written; empty where the file has none
    header_line: int
    first_line: int
    least_cells: int  # a row may stop short of unnamed columns at the end
    value_columns: frozenset[int]
    notes: list[str]

    def fit(self, record: Record) -> list[str]:
        """The record's cells, one for each column. A ragged row is refused, not guessed at."""
        cells, width = record.cells, len(self.names)
        if len(cells) < self.least_cells or any(map(str.strip, cells[width:])):
            cause = (
                "A cell that holds the separator needs quotes around it, and every column a name."
                if len(cells) > width
                else "The line may be cut short; an empty cell still needs its separator."
            )
            raise TableError(
                f"The row on line {record.line:,} has {counted(len(cells), 'cell')}, but the table "
                f"has {counted(width, 'column')}. {cause} Correct that line, or set the separator "
                "or the header line."
            )
        return cells[:width] + [""] * (width - len(cells))


def find_layout(
    head: Sequence[Record],
    header_line: int | None,
    expected: Collection[str],
    *,
    by_commas: bool = False,
) -> Layout:
    """Lay out a table from its first records. `expected` holds names that the header may have."""
    records = [record for record in head if record.filled]
    if not records:
        raise TableError("The file is empty. Choose a file with a header and rows of data.")
    limits.COLUMNS.check(max(len(record.cells) for record in records), "The table has")
    body = records[len(records) // 2 :][:60]
    width = max(
        Counter(len(record.cells) for record in records[-60:]).items(), key=lambda e: e[::-1]
    )[0]
    used = min(width, max(len(record.filled) for record in records[-10:]))
    value_columns = _value_columns(body, width)
    if header_line is None:
        header = _named_header(records, expected) or _find_header(
            records, width, used, value_columns
        )
    else:
        header = next((record for record in records if record.line == header_line), None)
        if header is None and header_line:
            raise TableError(f"Line {header_line} holds no column names. Set another header line.")
    start = header or next(r for r in records if _is_full(r, used) or r is records[-1])
    if header_line == 0:
        start = records[0]
    notes = []
    if above := [record for record in records if record.line < start.line]:
        notes.append(f"Skipped {quoted_lines(above)} above the table.")
    if header is None:
        notes.append("The first row looks like data, so the columns were given names.")
        return Layout(
            unique_names([""] * width, []), [], 0, start.line, width, value_columns, notes
        )
    rows = [record for record in head if record.line > header.line]
    if rows and _RULE.fullmatch("".join(rows[0].cells)):
        rows = rows[1:]
    extra = list(takewhile(lambda row: _continues_header(row, rows, value_columns), rows[:3]))
    if extra:
        notes.append(f"Skipped {quoted_lines(extra)} as more of the header.")
        rows = rows[len(extra) :]
    written = [tidy(cell) for cell in header.cells]
    if _has_row_names(written, rows, by_commas):
        written = ["Unnamed", *written]
    named = max(place + 1 for place, name in enumerate(written) if name)
    first_line = rows[0].line if rows else head[-1].line + 1_000_000
    names = unique_names(written, notes)
    return Layout(names, header.cells, header.line, first_line, named, value_columns, notes)


def _value_columns(body: Sequence[Record], width: int) -> frozenset[int]:
    def holds_values(place: int) -> bool:
        cells = [r.cells[place] for r in body if len(r.cells) >= width > place]
        cells = [cell for cell in cells if not is_number_gap(cell)][-7:]
        return 2 * sum(map(is_value, cells)) > len(cells)

    return frozenset(filter(holds_values, range(width)))


def _named_header(records: Sequence[Record], expected: Collection[str]) -> Record | None:
    if not (names := set(expected)):
        return None
    best = max(records[:50], key=lambda record: len(names.intersection(map(tidy, record.cells))))
    return best if names.intersection(map(tidy, best.cells)) else None


def _is_full(record: Record, used: int) -> bool:
    """Whether a record spans the columns in use, as a title does not."""
    filled = len(record.filled)
    return 2 * filled > used or (not record.cells[0].strip() and filled == used - 1)


def _find_header(
    records: Sequence[Record], width: int, used: int, value_columns: frozenset[int]
) -> Record | None:
    full = [record for record in records[:120] if _is_full(record, used)] or [records[0]]
    if not value_columns:
        first = next((record for record in full if len(record.cells) >= width), full[0])
        rest = [record.cells for record in full if record.line > first.line]
        recurring = sum(
            any(cells[place : place + 1] == [cell] for cells in rest if cells != first.cells)
            for place, cell in enumerate(first.cells)
            if cell.strip()
        )
        return None if 2 * recurring > width else first

    def has_names(record: Record) -> bool:
        cells = (cell for place, cell in enumerate(record.cells) if place in value_columns)
        return any(not is_number_gap(cell) and not is_value(cell) for cell in cells)

    # The data begins with the first three full rows in a run that hold no names.
    named: list[Record] = []
    run = 0
    for previous, record in pairwise([full[0], *full]):
        if has_names(record):
            # Once rows have begun, a word among numbers is a bad cell, not a later header.
            if run and record.line == previous.line + 1 and any(map(is_value, record.cells)):
                break
            named, run = [*named, record], 0
        elif len(record.cells) >= width and (run := run + 1) == 3:
            break
    if not named:
        return full[0] if _has_numbers_for_names(full, value_columns) else None
    return _best_header(named, width, value_columns)


def _best_header(named: Sequence[Record], width: int, value_columns: frozenset[int]) -> Record:
    def merit(record: Record) -> tuple[bool, bool, int, int]:
        names = sum(
            place in value_columns
            and not is_number_gap(cell)
            and not is_value(cell)
            and not is_unit(cell)
            for place, cell in enumerate(record.cells[1:], start=1)
        )
        is_remark = record.cells[0].startswith("# ") or record.cells[0].rstrip().endswith(":")
        return not is_remark, len(record.cells) >= width - (width > 3), names, -record.line

    return max(named, key=merit)


def _has_numbers_for_names(rows: Sequence[Record], value_columns: frozenset[int]) -> bool:
    """Years over other numbers, and the 0, 1, 2 that pandas writes, are names."""
    cells = [cell.strip() for place, cell in enumerate(rows[0].cells) if place in value_columns]
    if len(cells) < 2 or not all(
        cell.isascii() and cell.isdigit() and len(cell) < 5 for cell in cells
    ):
        return False
    numbers = list(map(int, cells))
    if len(numbers) > 2 and numbers == list(range(len(numbers))):
        return True
    below = [cell for row in rows[1:4] for cell in row.cells]
    are_years = all(1800 <= a < b <= 2200 for a, b in pairwise(numbers))
    return are_years and not any(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in below)


def _continues_header(row: Record, rows: Sequence[Record], value_columns: frozenset[int]) -> bool:
    """A row of units or of survey questions: words over the numbers, and none that rows repeat."""
    cells = [cell.strip() for place, cell in enumerate(row.cells) if place in value_columns]
    words = {cell for cell in cells if not is_number_gap(cell)}
    later = [pair for other in rows[3:] for pair in zip(row.cells, other.cells, strict=False)]
    if any(map(is_value, words)) or any(_are_alike(*pair) for pair in later):
        return False
    if not value_columns:
        return bool(later) and any(len(cell) > 1 and cell[-1] in "?}" for cell in row.filled)
    is_wordy = any(is_unit(word) or word.endswith(("?", "}")) for word in words)
    are_labels = len(words) > 1 and len(rows) > 10 and not any(map(_NO_ANSWER.fullmatch, words))
    return is_wordy or are_labels


def _are_alike(cell: str, below: str) -> bool:
    """The same but for their digits, as two IDs are; or both questions, as in a list of them."""
    if is_number_gap(cell) or is_number_gap(below):
        return False
    return cell[-1] == below[-1] in "?}" or _DIGITS.sub("0", cell) == _DIGITS.sub("0", below)


def _has_row_names(header: Sequence[str], rows: Sequence[Record], by_commas: bool) -> bool:
    """R writes a name before each row, and no header cell above those names."""
    rows = [row for row in rows if row.filled]
    if len(rows) < 2 or any(len(row.cells) != len(header) + 1 for row in rows):
        return False
    labels = [row.cells[0] for row in rows]
    are_labels = len(set(labels)) == len(labels) and (
        all(map(str.isdigit, labels)) or not any(map(is_value, labels))
    )
    # An unquoted decimal comma also makes one cell too many, but leaves no decimal points.
    has_points = any("." in cell and is_value(cell) for row in rows for cell in row.cells)
    return (
        are_labels and any(row.cells[-1].strip() for row in rows) and (has_points or not by_commas)
    )


def unique_names(written: Sequence[str], notes: list[str]) -> list[str]:
    """Give blank and repeated names new ones, never taking a name that the file itself uses."""
    taken, names, renamed = set(written), [], []
    seen: set[str] = set()
    for place, name in enumerate(written, start=1):
        new = name
        if not name or name in seen:
            stem, number = (name, 2) if name else ("column", place)
            while f"{stem}_{number}" in taken:
                number += 1
            new = f"{stem}_{number}"
            taken.add(new)
            renamed += [new] * bool(name)
        seen.add(name)
        names.append(new)
    if renamed:
        notes.append(f"Repeated column names were numbered: {listed(renamed)}.")
    return names


def quoted_lines(records: Sequence[Record]) -> str:
    first, last = records[0].line, records[-1].line
    lines = f"line {first:,}" if first == last else f"lines {first:,} to {last:,}"
    return f"{lines} ({listed((' '.join(record.filled) for record in records), 3)})"
