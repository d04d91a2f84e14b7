"""A header of several lines: which lines belong to it, and the names that they give."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from pycore.errors import listed
from pycore.table.categories import tidy
from pycore.table.cells import is_date, is_number_gap, is_value
from pycore.table.findings import Finding
from pycore.table.records import Profile, Record
from pycore.table.units import is_known

# The signs that a line is no case, as `signs_of_header` counts them.
PROOF, DOUBT = 3, 2
_BRACKETED = re.compile(r"[(\[](.+)[)\]]")


def unit_in(cell: str) -> str:
    """The unit, if that is all that a cell of the header holds."""
    bracketed = _BRACKETED.fullmatch(cell)
    text = bracketed[1].strip() if bracketed else cell
    return text if is_known(text) or (bracketed and len(text) <= 20) else ""


def signs_of_header(record: Record, above: Sequence[Record], profiles: Sequence[Profile]) -> int:
    """How many things about a line set it apart from the cases. None do if one cell is a case's."""
    # A cell that is merged down from the line above says nothing of its own.
    cells = [record.at(place) for place in range(len(profiles))]
    cells = ["" if cell == above[-1].at(place) else cell for place, cell in enumerate(cells)]
    # Under "tick all that apply", an option's name is also all that its column ever holds.
    pairs = zip(cells, profiles, strict=True)
    filled = [(c, p) for c, p in pairs if not is_number_gap(c) and not p.is_tick_box]
    if not filled:
        return 0
    if cells[0] and any(profile.suits(cell) for cell, profile in filled):
        return 0
    has_no_id = any(not c and p.identifies for c, p in zip(cells, profiles, strict=True))
    completes = not _are_complete(_names(above, profiles), profiles) and _are_complete(
        _joined([*above, record], profiles), profiles
    )
    if any(profile.suits(cell) for cell, profile in filled):
        is_named = are_numbered_names(record, profiles, in_bands=True)
        return PROOF if completes and is_named else 0
    over_values = {cell for cell, profile in filled if profile.holds_values}
    # Under bands, pandas gives the name of its index a line of its own.
    is_index_name = completes and len(above) > 1 and len(filled) == 1
    if is_index_name or any(map(unit_in, over_values)):
        return PROOF
    over_words = [(cell, profile) for cell, profile in filled if not profile.holds_values]
    is_phrase = any(len(cell.split()) > profile.most_words + 1 for cell, profile in over_words)
    is_question = any(
        cell[-1] in "?}" and all(other[-1] != cell[-1] for other in profile.cells)
        for cell, profile in filled
    )
    # A new name in a column of names may well be a case's, with words for its missing answers.
    may_be_name = any(not profile.is_closed for _, profile in over_words) and not is_phrase
    return (
        len(over_values)
        + sum(profile.is_closed for _, profile in over_words)
        + is_phrase
        + 2 * (is_question + has_no_id + completes)
        - may_be_name
    )


def are_numbered_names(
    record: Record, profiles: Sequence[Profile], *, in_bands: bool = False
) -> bool:
    """Whether a line's values are names: years, dates or a count over quite other numbers."""
    pairs = [(record.at(place), p) for place, p in enumerate(profiles) if p.holds_values]
    pairs = [(cell, profile) for cell, profile in pairs if cell]
    has_a_cases_word = any(p.is_closed and p.suits(record.at(n)) for n, p in enumerate(profiles))
    if len(pairs) < 2 or has_a_cases_word:
        return False
    if all(is_date(cell) and not any(map(is_date, profile.cells)) for cell, profile in pairs):
        return True
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 6 for cell, _ in pairs):
        return False
    numbers = [int(cell) for cell, _ in pairs]
    if in_bands:
        return len(set(numbers)) < len(numbers) or not pairs[0][1].spans(numbers[0])
    if len(numbers) > 2 and numbers == list(range(len(numbers))):  # as pandas writes them
        return True
    steps = [b - a for a, b in pairwise(numbers)]
    if not (min(steps) > 0 or max(steps) < 0):
        return False
    are_years = min(numbers) >= 1800 and max(numbers) <= 2200
    is_even = len(numbers) > 3 and len(set(steps)) == 1
    apart = sum(not p.spans(number) for number, (_, p) in zip(numbers, pairs, strict=True))
    if are_years:
        return 2 * apart > len(numbers) or not any(p.spans(2000) for _, p in pairs[:3])
    return is_even and (2 * apart > len(numbers) or len(numbers) > 7)


def is_band_above(record: Record, below: Sequence[Record], profiles: Sequence[Profile]) -> bool:
    """Whether a line names groups of the columns below it, as a title does not."""
    has_values = any(is_value(cell) and not cell.isdigit() for cell in record.filled)
    if has_values or not any(record.at(place) for place in range(1, len(profiles))):
        return False
    # Several names, each over the blanks that follow it. A title's date stands in the last column.
    starts = [place for place in range(len(profiles)) if record.at(place)]
    if len(starts) > 1 and len(starts) <= starts[-1] - starts[0] and starts[-1] < len(profiles) - 1:
        return not any(cell.endswith(":") or ": " in cell for cell in record.filled)
    return _lacking(_joined([record, *below], profiles), profiles) < _lacking(
        _joined(below, profiles), profiles
    )


def header_names(lines: Sequence[Record], profiles: Sequence[Profile]) -> list[str]:
    """The first line's names if they serve, and else those of as many lines as it takes."""
    lines = [lines[0], *(line for line in lines[1:] if not is_unit_line(line))]
    for depth in range(1, len(lines) + 1):
        if _are_complete(names := _names(lines[:depth], profiles), profiles):
            return names
    return min(
        (_names(lines[:depth], profiles) for depth in range(1, len(lines) + 1)),
        key=lambda names: _lacking(names, profiles),
    )


def is_unit_line(record: Record) -> bool:
    return 2 * sum(bool(unit_in(cell)) for cell in record.filled) > len(record.filled)


def _names(lines: Sequence[Record], profiles: Sequence[Profile]) -> list[str]:
    if len(lines) == 1:
        return [tidy(cell) for cell in lines[0].cells]
    return _joined(lines, profiles)


def _joined(lines: Sequence[Record], profiles: Sequence[Profile]) -> list[str]:
    width = max(len(profiles), *(len(line.cells) for line in lines))
    cells = [[tidy(line.at(place)) for place in range(width)] for line in lines]
    names = cells[-1]
    for depth in range(len(cells) - 2, -1, -1):
        bands = _spread(cells[depth], names, cells[:depth])
        sizes = Counter(bands)
        alone = Counter(name for band, name in zip(bands, names, strict=True) if sizes[band] == 1)
        # The word that a survey puts under every single question adds nothing to its name.
        names = [
            band
            if band == name or (band and sizes[band] == 1 and alone[name] > 1)
            else f"{band} {name}".strip()
            for band, name in zip(bands, names, strict=True)
        ]
    return names


def _spread(
    bands: Sequence[str], below: Sequence[str], above: Sequence[Sequence[str]]
) -> list[str]:
    """A merged cell is stored in its first column, and stands over those that follow."""
    spread, band = [], ""
    for place, cell in enumerate(bands):
        if cell or not below[place] or any(line[place] for line in above):
            band = cell
        spread.append(band)
        if not below[place]:
            band = ""
    return spread


def _lacking(names: Sequence[str], profiles: Sequence[Profile]) -> int:
    """How many columns with cells have no name of their own."""
    padded = [*names, *[""] * len(profiles)]
    used = [name for name, profile in zip(padded, profiles, strict=False) if profile.cells]
    return len(used) - len(set(used) - {""})


def _are_complete(names: Sequence[str], profiles: Sequence[Profile]) -> bool:
    return not _lacking(names, profiles)


def unique_names(written: Sequence[str], findings: list[Finding]) -> list[str]:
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
            if name:
                renamed.append(new)
        seen.add(name)
        names.append(new)
    if renamed:
        wording = "Repeated column names were numbered: {}."
        findings.append(Finding("repeated-names", wording, listed(renamed)))
    return names
