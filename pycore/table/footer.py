"""Notes and totals below a table, which are no rows of it."""

import re
from collections.abc import Sequence

from pycore.table.cells import is_number_gap, is_value
from pycore.table.layout import Layout, Record, quoted_lines

_TOTAL = re.compile(
    r"(?:grand )?(?:totals?|sum|summe|gesamt|average|mean|mittelwert)(?:\W*|\s*\(.*)", re.I
)
# These could be someone's name or code, so they count only beside a total.
_STATISTIC = re.compile(r"(?:sd|se|sem|std\.? ?(?:dev)?|stdev|median|min|max|n|count)\W*", re.I)
_REMARK = re.compile(r"[*#†©(]|(?:source|notes?|generated|exported|printed)\b|\S+ \S+ \S+", re.I)


def split_footer(tail: Sequence[Record], layout: Layout) -> tuple[Sequence[Record], list[str]]:
    """Separate a file's last records into rows, and a note on what stands below the table."""
    end = len(tail)
    after_blank = [False] * len(tail)
    for place in range(1, len(tail)):
        previous = tail[place - 1]
        after_blank[place] = not previous.filled or (
            after_blank[place - 1] and _is_remark(previous, layout, apart=True)
        )
    while end:
        record = tail[end - 1]
        if len(layout.names) == 1 and record.cells == [""]:
            break
        is_total = end > 2 and _is_total(record, tail[: end - 1], tail[max(0, end - 6) :])
        if record.filled and not is_total and not _is_remark(record, layout, after_blank[end - 1]):
            break
        end -= 1
    below = [record for record in tail[end:] if record.filled]
    return tail[:end], [f"Skipped {quoted_lines(below)} below the table."] if below else []


def _is_total(record: Record, above: Sequence[Record], around: Sequence[Record]) -> bool:
    label = "".join(record.filled[:1])
    is_beside_total = any(_TOTAL.fullmatch("".join(other.filled[:1])) for other in around)
    if not _TOTAL.fullmatch(label) and not (is_beside_total and _STATISTIC.fullmatch(label)):
        return False
    recurs = any(other.filled[:1] == record.filled[:1] for other in above)
    return not recurs and all(is_value(cell) or is_number_gap(cell) for cell in record.filled[1:])


def _is_remark(record: Record, layout: Layout, apart: bool) -> bool:
    first = record.filled[0]
    if is_value(first) or is_number_gap(first):
        return False
    among_values = (
        next(p for p, cell in enumerate(record.cells) if cell.strip()) in layout.value_columns
    )
    is_prose = bool(_REMARK.match(first))
    is_ragged = not layout.least_cells <= len(record.cells) <= len(layout.names)
    if len(layout.names) == 1:
        return among_values and (apart or is_prose)
    if len(record.filled) == 1:
        return apart or is_prose or among_values or is_ragged
    # A row whose name holds an unquoted separator is ragged too, but it stands among the others.
    if apart and (is_ragged or first.endswith(":")):
        return True
    has_values = any(map(is_value, record.filled[1:]))
    return (
        is_prose and (is_ragged or among_values) and bool(layout.value_columns) and not has_values
    )
