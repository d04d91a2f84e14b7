"""Notes below a table, which its layout shows to be no rows of it."""

from collections.abc import Sequence

from pycore.table.cells import is_number_gap, is_value
from pycore.table.layout import Layout
from pycore.table.records import Record, profiles_of


def footer_start(tail: Sequence[Record], layout: Layout) -> int:
    """Where the notes and the padding begin, among a file's last records."""
    is_apart = [False] * len(tail)
    for place in range(1, len(tail)):
        previous = tail[place - 1]
        is_apart[place] = not previous.filled or (
            is_apart[place - 1] and _is_remark(previous, tail[: place - 1], layout, apart=True)
        )
    end = len(tail)
    while end:
        record = tail[end - 1]
        if len(layout.names) == 1 and record.cells == [""]:
            break
        if record.filled and not _is_remark(record, tail[: end - 1], layout, is_apart[end - 1]):
            break
        end -= 1
    # One last row of separators may be a case with no values. Several are padding.
    rest = [record for record in tail[end:] if record.cells]
    if len(rest) == 1 and not rest[0].filled and rest[0] is tail[end]:
        return end + 1
    return end


def _is_remark(record: Record, above: Sequence[Record], layout: Layout, apart: bool) -> bool:
    first, width = record.filled[0], len(layout.names)
    if is_value(first) or is_number_gap(first):
        return False
    place = next(place for place, cell in enumerate(record.cells) if cell.strip())
    among_values = place < len(layout.profiles) and layout.profiles[place].holds_values
    cases = [other for other in above if len(other.filled) > 1 or width == 1]
    column = profiles_of(cases, place + 1)[place]
    is_prose = _is_sentence(first) and not any(map(_is_sentence, column.cells))
    is_ragged = not layout.least_cells <= len(record.cells) <= width
    if width == 1:
        return among_values and (apart or is_prose)
    if len(record.filled) == 1:
        return (apart and not column.suits(first)) or is_prose or is_ragged
    # A row whose name holds an unquoted separator is ragged too, but it stands among the others.
    is_caption = among_values and not any(profile.cells for profile in layout.profiles[:place])
    if apart and (is_ragged or is_caption or first.endswith(":")):
        return True
    has_values = any(map(is_value, record.filled[1:]))
    return is_prose and (is_ragged or among_values) and layout.has_values and not has_values


def _is_sentence(cell: str) -> bool:
    """Whether it reads as a footnote or a caption, in any language."""
    return not cell[0].isalnum() or ": " in cell or cell.endswith(":") or len(cell.split()) > 3
