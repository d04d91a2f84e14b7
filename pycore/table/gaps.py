"""Values that stand for a gap: those that the person names, and those that look like it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from pycore.core import Array
from pycore.errors import counted
from pycore.settings import Reading
from pycore.table.cells import read_number
from pycore.table.columns import NO_LEVEL, Column, Note, number_text

_SENTINEL = re.compile(r"-[1-9]|-?(?:7{2,}|8{2,}|9+[5-9])(?:\.9+)?")
_MOST_AT_AN_END = 4


def missing_values(reading: Reading, name: str) -> list[str]:
    """The extra missing values that apply to one column."""
    pairs = (entry.rpartition("=") for entry in reading.missing)
    return [value.strip() for column, _, value in pairs if column.strip() in ("", name)]


def blank_numbers(values: Array, missing: Sequence[str]) -> Array:
    for number in filter(None, map(read_number, missing)):
        code = number.value
        # SAS transport files hold zero as a tiny float.
        values = np.where(values == code if code else np.abs(values) < 1e-50, np.nan, values)
    return values


def with_gaps(column: Column, missing: Sequence[str]) -> Column:
    """A column that is already typed, as it would have been read with these missing values."""
    if not missing:
        return column
    if column.levels is None:
        return replace(column, values=blank_numbers(column.values, missing))
    marks = {mark.casefold() for mark in missing}
    kept = np.array([level.casefold() not in marks for level in column.levels], dtype=bool)
    recode = np.append(np.where(kept, np.cumsum(kept) - 1, NO_LEVEL), NO_LEVEL).astype(np.int32)
    return replace(
        column, values=recode[column.values], levels=tuple(compress(column.levels, kept))
    )


def hidden_gaps(column: Column) -> list[Note]:
    """Values that stand far apart from the rest, as codes for missing do. Nothing is changed."""
    present = column.present
    if column.kind != "number" or len(present) < 10:
        return []
    notes = []
    for end in (np.argmin, np.argmax):
        # Surveys use several codes, as 998 and 999, which would hide each other one at a time.
        others = present
        piles: dict[float, int] = {}
        while len(piles) < _MOST_AT_AN_END and len(others) > 5:
            value = float(others[end(others)])
            is_zero = abs(value) < 1e-50 < others.max()
            if not is_zero and not _SENTINEL.fullmatch(number_text(value)):
                break
            rest = others[others != value]
            piles[0.0 if is_zero else value], others = len(others) - len(rest), rest
            if len(rest) >= 5 and _stands_apart(value, rest, sum(piles.values()), is_zero):
                notes += [_offer(column.name, code, count, rest) for code, count in piles.items()]
                piles = {}
    return notes


def _offer(name: str, code: float, count: int, others: Array) -> Note:
    entry = f"{name}={number_text(code)}"
    text = (
        f"'{name}' is {number_text(code)} in {counted(count, 'row')}, apart from its other values "
        f"({others.min():g} to {others.max():g}). If that stands for no value, read it as missing "
        f"(--missing {shlex.quote(entry)})."
    )
    return Note(text, name, warning=True, offer_missing=entry)


def _stands_apart(end: float, others: Array, pile: int, is_zero: bool) -> bool:
    sample = others[:: max(1, len(others) // 20_000)]
    low, lower, middle, upper, high = np.quantile(sample, (0.01, 0.25, 0.5, 0.75, 0.99))
    distinct = np.unique(sample)
    if is_zero:
        # Counts and amounts run smoothly down to zero; a measurement stops well short of it.
        step = np.median(np.diff(distinct)) if len(distinct) > 8 else np.inf
        return bool(pile >= 3 and low > 3 * step and low > middle / 10)
    if end < 0 <= others.min():
        return bool((len(distinct) > 2 or end < -1) and (pile > 1 or end < -1))
    return bool(max(end - others.max(), others.min() - end) > max(2 * (upper - lower), high - low))
