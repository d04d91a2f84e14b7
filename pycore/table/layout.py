"""Find the table among the lines of a file: its header, and where its cases begin."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pycore import limits
from pycore.errors import Choice, TableError, counted
from pycore.settings import Reading
from pycore.table import header as headers
from pycore.table.categories import tidy
from pycore.table.cells import is_value
from pycore.table.findings import Finding, question
from pycore.table.records import Profile, Record, line_span, profiles_of, quoted_lines

_RULE = re.compile(r"[-=:+|\s]*[-=]{3}[-=:+|\s]*")
_MOST_LINES_BELOW = 3


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: Sequence[Record] = ()  # as written; empty where the file has none
    first_line: int = 1
    least_cells: int = 0  # a row may stop short of unnamed columns at the end
    profiles: Sequence[Profile] = ()
    findings: list[Finding] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)  # that a line of the header gives

    @property
    def header_line(self) -> int:
        return self.header[0].line if self.header else 0

    @property
    def has_values(self) -> bool:
        return any(profile.holds_values for profile in self.profiles)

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
                "or the header line.",
                [skipping([record.line])],
            )
        return cells[:width] + [""] * (width - len(cells))


def skipping(lines: Sequence[int]) -> Choice:
    label = "Skip that line" if len(lines) == 1 else "Skip those lines"
    return Choice(label, "skip_lines", tuple(map(str, lines)))


def find_layout(
    head: Sequence[Record], reading: Reading, expected: Collection[str], *, by_commas: bool = False
) -> Layout:
    """Lay out a table from its first records. `expected` holds names that the header may have."""
    head = [record for record in head if record.line not in reading.skip_lines]
    records = [record for record in head if record.filled]
    if not records:
        raise TableError("The file is empty. Choose a file with a header and rows of data.")
    limits.COLUMNS.check(max(len(record.cells) for record in records), "The table has")
    widths = Counter(len(record.cells) for record in records[-60:])
    width = max(widths, key=lambda cells: (widths[cells], cells))
    used = min(width, max(len(record.filled) for record in records[-10:]))
    profiles = profiles_of(_surely_cases(records, width), width)
    if reading.header is None:
        main = _named_header(records, expected) or _find_header(records, used, profiles)
    else:
        main = next((record for record in records if record.line == reading.header), None)
        if main is None and reading.header:
            raise TableError(
                f"Line {reading.header} holds no column names. Set another header line."
            )
    if main is None:
        is_found = reading.header is None
        return _without_header(records, used if is_found else 0, profiles, is_found=is_found)
    findings: list[Finding] = []
    rows = [record for record in head if record.line > main.line]
    if rows and _RULE.fullmatch("".join(rows[0].cells)):
        rows = rows[1:]
    header = [main]
    if reading.header is None and reading.header_lines is None:
        header = _with_bands_above(header, records, profiles)
    below = _lines_below(header, rows, reading, findings)
    header, rows = [*header, *below], rows[len(below) :]
    profiles = profiles_of([row for row in rows if row.filled][:100], width)
    findings[:0] = _about_header(header, records)
    written = headers.header_names(header, profiles)
    if _has_row_names(written, rows, by_commas):
        written = ["Unnamed", *written]
    named = max(place + 1 for place, name in enumerate(written) if name)
    first_line = rows[0].line if rows else head[-1].line + 1_000_000
    units = {
        place: unit
        for line in filter(headers.is_unit_line, below)
        for place, profile in enumerate(profiles)
        if profile.holds_values and (unit := headers.unit_in(line.at(place)))
    }
    names = headers.unique_names(written, findings)
    return Layout(names, header, first_line, named, profiles, findings, units)


def _surely_cases(records: Sequence[Record], width: int) -> list[Record]:
    """The later records, less any that repeat an earlier line, as a header may."""
    half = len(records) // 2
    earlier = {tuple(record.cells) for record in records[: min(half, 10)]}
    later = [record for record in records[half:] if len(record.cells) >= width][:100]
    return [record for record in later if tuple(record.cells) not in earlier] or later


def _without_header(
    records: Sequence[Record], used: int, profiles: Sequence[Profile], *, is_found: bool
) -> Layout:
    start = next((record for record in records if _is_full(record, used)), records[-1])
    findings = _about_title([record for record in records if record.line < start.line])
    if is_found:
        wording = "The first row looks like data, so the columns were given names."
        choice = Choice("It holds the names", "header", (str(start.line),))
        findings.append(Finding("no-header", wording, choices=(choice,)))
    names = headers.unique_names([""] * len(profiles), [])
    return Layout(names, (), start.line, len(names), profiles, findings)


def _about_title(lines: Sequence[Record]) -> list[Finding]:
    if not lines:
        return []
    return [Finding("title", "Skipped {} above the table.", quoted_lines(lines))]


def _about_header(header: Sequence[Record], records: Sequence[Record]) -> list[Finding]:
    found = _about_title([record for record in records if record.line < header[0].line])
    if 2 * sum(map(is_value, header[0].filled)) > len(header[0].filled):
        wording = "The numbers on {} were read as the columns' names."
        choice = Choice("They are a case", "header", ("0",))
        found.append(Finding("numbered-names", wording, line_span(header[:1]), choices=(choice,)))
    if len(header) > 1:
        wording = "Skipped {} as more of the header, and joined the names where that was needed."
        choice = Choice("The header is one line", "header_lines", ("1",))
        found.append(Finding("header-lines", wording, quoted_lines(header[1:]), choices=(choice,)))
    return found


def _lines_below(
    header: Sequence[Record], rows: Sequence[Record], reading: Reading, findings: list[Finding]
) -> list[Record]:
    """The lines under the names that are no cases: units, questions, or more names."""
    if reading.header_lines or reading.keep_rows:
        return list(rows[: (reading.header_lines or 1) - 1])
    main = header[-1]
    width = max(len(record.cells) for record in [main, *rows[:10]])
    lines: list[Record] = []
    for place, row in enumerate(rows[:_MOST_LINES_BELOW]):
        # A header that is repeated further down must not pass its own lines off as cases.
        repeats = {b.line for a, b in pairwise(rows) if a.cells == [main, *lines][-1].cells}
        later = [
            other
            for other in rows[place + 1 :]
            if other.filled and other.line not in repeats and other.cells != main.cells
        ]
        body = later[min(_MOST_LINES_BELOW - 1 - place, len(later) // 3) :]
        if not body:
            break
        signs = headers.signs_of_header(row, [*header, *lines], profiles_of(body, width))
        if signs == headers.DOUBT:
            findings.append(
                question(
                    "header-or-case",
                    "Nothing on {} is like the other rows. It was kept as a case. Is it one?",
                    quoted_lines([row]),
                    None,
                    [Choice("It is part of the header", "header_lines", (str(place + 2),))],
                    as_read="It is a case",
                    public_detail=line_span([row]),
                )
            )
        if signs < headers.PROOF:
            break
        lines.append(row)
    return lines


def _with_bands_above(
    header: list[Record], records: Sequence[Record], profiles: Sequence[Profile]
) -> list[Record]:
    by_line = {record.line: record for record in records}
    while above := by_line.get(header[0].line - 1):
        if len(header) > _MOST_LINES_BELOW or not headers.is_band_above(above, header, profiles):
            break
        header = [above, *header]
    return header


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
    records: Sequence[Record], used: int, profiles: Sequence[Profile]
) -> Record | None:
    width = len(profiles)
    full = [record for record in records[:120] if _is_full(record, used)] or [records[0]]
    if not any(profile.holds_values for profile in profiles):
        return _header_over_words(full, width)

    def has_names(record: Record) -> bool:
        return any(profile.is_foreign(record.at(place)) for place, profile in enumerate(profiles))

    # The data begins with the first three full rows in a run that hold no names.
    named: list[Record] = []
    run = 0
    for previous, record in pairwise([full[0], *full]):
        if has_names(record):
            # Once rows have begun, a word among numbers is a bad cell, not a later header.
            if run and record.line == previous.line + 1 and any(map(is_value, record.cells)):
                break
            named, run = [*named, record], 0
        elif not named and headers.are_numbered_names(record, profiles):
            return record
        elif len(record.cells) >= width and (run := run + 1) == 3:
            break
    if not named:
        above = next((record for record in records if record.line == full[0].line - 1), None)
        if above and headers.signs_of_header(full[0], [above], profiles) >= headers.PROOF:
            return above  # bands over numbered names
        return full[0] if _has_new_words(full[0], profiles) else None
    return _best_header(named, profiles)


def _has_new_words(record: Record, profiles: Sequence[Profile]) -> bool:
    """Whether a line whose numbers could be a case's has a name over every column of words."""
    words = [(record.at(place), p) for place, p in enumerate(profiles) if not p.holds_values]
    is_new = [bool(cell) and not profile.suits(cell) for cell, profile in words if profile.cells]
    return all(is_new) and sum(profile.is_closed for _, profile in words) >= headers.DOUBT


def _header_over_words(full: Sequence[Record], width: int) -> Record | None:
    candidates = [record for record in full if len(record.cells) >= width] or list(full)
    first = candidates[0]
    for record in candidates[1:2]:
        # A title of two cells leaves the last column blank, and is followed by new words.
        later = candidates[2:]
        is_new = not any(r.at(p) == record.at(p) for r in later for p in range(width) if r.at(p))
        is_fuller = len(set(record.filled)) == width > len(first.filled)
        if is_fuller and is_new and all(p.is_closed for p in profiles_of(later, width)):
            first = record
    rest = [record.cells for record in full if record.line > first.line]
    recurring = sum(
        any(cells[place : place + 1] == [cell] for cells in rest if cells != first.cells)
        for place, cell in enumerate(first.cells)
        if cell.strip()
    )
    profiles = enumerate(profiles_of([r for r in candidates if r.line > first.line], width))
    suited = [profile.suits(first.at(place)) for place, profile in profiles if profile.is_closed]
    return None if 2 * recurring > width or (suited and all(suited)) else first


def _best_header(named: Sequence[Record], profiles: Sequence[Profile]) -> Record:
    width = len(profiles)

    def merit(record: Record) -> tuple[bool, bool, int, int, int]:
        cells = [record.at(place) for place in range(width)]
        # A line of units stands below the names, so on the first line "day" is a name.
        names = sum(
            profile.is_foreign(cell) and (record is named[0] or not headers.unit_in(cell))
            for cell, profile in zip(cells, profiles, strict=True)
            if width == 1 or profile is not profiles[0]
        )
        is_remark = cells[0].startswith("# ") or cells[0].endswith(":")
        is_wide = len(record.cells) >= width - (width > 3)
        # Over one column, a title is as wide as the name, and stands before it.
        place = record.line if width == 1 else -record.line
        return not is_remark, is_wide, names, len(record.filled), place

    return max(named, key=merit)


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
