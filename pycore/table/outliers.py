"""Values that stand apart from the rest of their column. They are asked about, never changed."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pycore.errors import Choice, counted
from pycore.plain import Array
from pycore.table.columns import Column, number_text
from pycore.table.distinct import distinct_in
from pycore.table.findings import Finding, MarkedCells, question

_FEWEST_ROWS = 10
_MOST_AT_AN_END = 4  # surveys use several codes, as 998 and 999, which would hide each other
_SCREENED_ROWS = 2_000


class Apart(NamedTuple):
    """Values at one end of a column, how many rows have each, and the range of the others."""

    values: Array
    counts: Array
    low: float
    high: float


def about_outliers(columns: Sequence[Column], place_of: Callable[[int], str]) -> Iterator[Finding]:
    """`place_of` names a row as the person can find it."""
    zeros: list[tuple[Column, Apart, bool]] = []
    for column in columns:
        if column.kind != "number" or not _may_have_outliers(column.present):
            continue
        distinct, counts = np.unique(column.present, return_counts=True)
        with np.errstate(all="ignore"):
            ends = (
                _apart_at_top(sign * distinct[::sign], counts[::sign], sign) for sign in (-1, 1)
            )
            aparts = list(filter(None, ends))
            for apart in aparts:
                low, high = max(each.low for each in aparts), min(each.high for each in aparts)
                yield from _about_end(column, apart._replace(low=low, high=high), place_of)
            if found := _zeros_apart(distinct, counts):
                zeros.append((column, *found))
    # Half of all houses have no deck. Only a zero that no measurement could give casts doubt on
    # the other zeros of the same rows.
    impossible = [column.values == 0 for column, _, is_impossible in zeros if is_impossible]
    for column, apart, is_impossible in zeros:
        if is_impossible or any(_share_rows(column.values == 0, rows) for rows in impossible):
            yield _about_codes(column, apart)


def _share_rows(zeros: Array, impossible: Array) -> bool:
    return bool(np.count_nonzero(impossible) >= 3 and zeros[impossible].mean() > 0.75)


def _may_have_outliers(present: Array) -> bool:
    """A quick look at a long column, to spare it the sort."""
    if len(present) <= _SCREENED_ROWS:
        return len(present) >= _FEWEST_ROWS
    sample = distinct_in(present[:: len(present) // _SCREENED_ROWS])
    if len(sample) < 50:
        return len(sample) > 1 or present.min() < present.max()
    least, most = float(present.min()), float(present.max())
    low, high = float(sample[_MOST_AT_AN_END]), float(sample[-_MOST_AT_AN_END - 1])
    return max(most - high, low - least) > high - low or least <= 0 < low


def _apart_at_top(distinct: Array, counts: Array, sign: int) -> Apart | None:
    """The values are multiplied by `sign`, so that the end in question is the top."""
    for size in range(min(_MOST_AT_AN_END, len(distinct) - 2), 0, -1):
        rest, rows = distinct[:-size], int(counts[-size:].sum())
        rest_rows = int(counts[:-size].sum())
        is_most = rows > rest_rows and (size > 1 or len(rest) <= _FEWEST_ROWS)
        if is_most or rest_rows < _FEWEST_ROWS - 2:
            continue
        is_piled = counts[-size:].max() > 1
        # Codes come close together, as 97, 98 and 99 do. A scale's upper steps do not.
        if is_piled and 2 * (distinct[-1] - distinct[-size]) > distinct[-size] - rest[-1] + 2:
            continue
        if _is_far(sign * rest[::sign], float(sign * distinct[-size]), rest_rows, is_piled, size):
            low, high = sorted((float(sign * rest[0]), float(sign * rest[-1])))
            return Apart(sign * distinct[-size:], counts[-size:], low + 0.0, high + 0.0)
    return None


def _is_far(rest: Array, value: float, rest_rows: int, is_piled: bool, size: int) -> bool:
    """`rest` are the other distinct values in order, and `value` the nearest of `size` beyond."""
    # The far end may hold outliers of its own, which must not hide these.
    trim = min(_MOST_AT_AN_END, len(rest) // 10)
    low, high = (rest[trim], rest[-1]) if value > rest[-1] else (rest[0], rest[-1 - trim])
    spread, gap = high - low, max(value - high, low - value)
    if value == 0:
        return False
    if value < 0 <= low and is_piled and value % 1 == 0:
        # The only negative numbers, and not the next step of a scale such as -1, 0, 1.
        is_scale = len(rest) <= _FEWEST_ROWS and gap <= np.diff(rest).max()
        return not is_scale and gap >= np.median(np.diff(rest)) and (size == 1 or gap > spread / 10)
    if is_piled:
        if len(rest) > _FEWEST_ROWS:
            return bool(gap > 2 * spread)
        # Few values may be doses, which rise in ever larger steps. Answers rise in equal ones.
        steps = np.diff(rest)
        return bool(np.all(steps == 1) and gap >= (4 if len(rest) > 2 else 7) and gap >= spread)
    if len(rest) < 5 or gap < (3 if rest_rows >= 30 else 6) * spread:
        return False
    # A skewed amount has a long tail. A slip of the keyboard is far on the scale of ratios too.
    if low >= 0 and value > high:
        least = rest[rest > 0][trim]
        return bool(np.log(value / high) > min(np.log(high / least), np.log(30)))
    return True


def _zeros_apart(distinct: Array, counts: Array) -> tuple[Apart, bool] | None:
    """Zeros below a gap, and whether the gap is too wide for them to have been measured."""
    rest = distinct[1:]
    if abs(distinct[0]) > 1e-50 or len(rest) <= _FEWEST_ROWS:  # SAS holds zero as a tiny float
        return None
    shares = np.cumsum(counts[1:]) / counts[1:].sum()
    least, lower, middle, upper = rest[np.searchsorted(shares, (0.01, 0.25, 0.5, 0.75))]
    if least <= 3 * np.median(np.diff(rest)) or least <= middle / 10:
        return None
    if counts[0] <= counts[1:][rest <= least / 2].sum():
        return None  # the end of a thin tail, as no years of school is
    is_impossible = least > 2 * (upper - lower) > 0 and counts[0] < counts.sum() / 5
    return Apart(np.zeros(1), counts[:1], float(rest[0]), float(rest[-1])), bool(is_impossible)


def _about_end(column: Column, apart: Apart, place_of: Callable[[int], str]) -> Iterator[Finding]:
    name = column.name
    if apart.counts.max() > 1:
        yield _about_codes(column, apart)
        return
    places = (place_of(int(np.argmax(column.values == value))) for value in apart.values)
    where = ", ".join(
        f"{value:.10g} on {place}"
        for value, place in zip(apart.values.tolist(), places, strict=True)
    )
    yield question(
        "wild-value",
        "Lone values stand far from the rest, as typing mistakes do: {}. One such value can "
        "change a whole model. Correct it at its source, or choose.",
        f"'{name}' is {where}, and otherwise {apart.low:g} to {apart.high:g}",
        name,
        [_as_missing(name, apart)],
        as_read="Keep as it is",
        public_detail=f"{counted(len(apart.values), 'row')} of '{name}'",
        cells=MarkedCells.holding(column.values, apart.values.tolist()),
    )


def _about_codes(column: Column, apart: Apart) -> Finding:
    name = column.name
    codes = " and ".join(map(number_text, sorted(apart.values.tolist())))
    rows = counted(int(apart.counts.sum()), "row")
    return question(
        "missing-code",
        f"{codes} {'stands' if len(apart.values) == 1 else 'stand'} apart from the other values, "
        "as a code for missing does: {}. Is it one?",
        f"{rows} of '{name}' (otherwise {apart.low:g} to {apart.high:g})",
        name,
        [_as_missing(name, apart)],
        as_read="Keep as it is",
        public_detail=f"{rows} of '{name}'",
        cells=MarkedCells.holding(column.values, apart.values.tolist()),
    )


def _as_missing(name: str, apart: Apart) -> Choice:
    entries = (f"{name}={number_text(value)}" for value in sorted(apart.values.tolist()))
    return Choice("Treat as missing", "missing", tuple(entries))
