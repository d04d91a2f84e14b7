"""Decide what kind of thing a column holds, and point out values that look like hidden gaps."""

import re
import shlex
from collections.abc import Sequence

import numpy as np

from pycore.core import Array
from pycore.errors import counted
from pycore.table.categories import are_dates
from pycore.table.columns import Column, Note, number_text

_ID_NAME = re.compile(r"(?:^| )(?:id|uuid|guid|mrn|seqn|identifier|rowid|userid|patid)(?: |$)")
_MAYBE_ID_NAME = re.compile(
    r"(?:^| )(?:no|nr|number|index|row|key|serial|record|patient|subject|participant|unnamed)"
    r"(?: |$)|id$"
)
_COUNTING_NAME = re.compile(r"x|t|n|age|dose|time|hours?|days?|weeks?|months?|years?|step")
_DATE_NAME = re.compile("date|datum|dob|born")
_PADDED = re.compile("0[0-9]+")
SENTINELS = (-99999, -9999, -999, -99, -9, -1, 99, 999, 9999, 99999, 999999)


def _words(name: str) -> str:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no "))
    return " ".join(re.findall("[a-z]+", spaced.lower()))


def are_codes(cells: Sequence[str]) -> bool:
    """Whether digits stand for labels: postcodes keep their zeros, and card numbers every digit."""
    filled = [cell for cell in map(str.strip, cells) if cell]
    if not filled or not all(map(str.isdigit, filled)):
        return False
    lengths = set(map(len, filled))
    return any(map(_PADDED.fullmatch, filled)) or (len(lengths) == 1 and min(lengths) > 15)


def kind_of(column: Column) -> str:
    present, words = column.present, _words(column.name)
    if column.levels is None:
        return _number_kind(present, words)
    if are_dates(column.levels):
        return "date"
    distinct = len(column.levels)
    if distinct < 8:
        return "category"
    sample = column.levels[:: max(1, distinct // 200)]
    spaces = sum(level.count(" ") for level in sample) / len(sample)
    if distinct >= 0.95 * len(present) or (distinct > 20 and distinct > len(present) / 2):
        return "text" if spaces >= 0.5 else "id"
    if distinct > 20 and (_ID_NAME.search(words) or words in ("patient", "subject", "participant")):
        return "id"
    return "text" if distinct > 20 and spaces >= 5 else "category"


def _number_kind(present: Array, words: str) -> str:
    if len(present) < 2 or np.any(present[:100] % 1) or np.any(present % 1):
        return "number"
    if _DATE_NAME.search(words) and present.min() >= 1800_01_01 and present.max() <= 2200_12_31:
        return "date"
    if _ID_NAME.search(words) or words in ("patient", "subject", "participant"):
        distinct = len(np.unique(present))
        return "id" if distinct > min(20, len(present) / 2) else "category"
    if len(present) < 8 or _COUNTING_NAME.fullmatch(words):
        return "number"
    if np.all(np.diff(present) == 1) and not 1800 <= present[0] <= 2100:
        return "id"
    if _MAYBE_ID_NAME.search(words) and len(np.unique(present)) == len(present) >= 20:
        return "id"
    return "number"


def hidden_gaps(column: Column) -> list[Note]:
    """Values that stand far apart from the rest, as codes for missing do. Nothing is changed."""
    present = column.present
    if column.kind != "number" or len(present) < 10:
        return []
    notes = []
    for end in {present.min(), present.max()}:
        is_zero = abs(end) < 1e-50 < present.max()
        if not is_zero and end not in SENTINELS:
            continue
        others = present[present != end]
        if len(others) >= 5 and _stands_apart(end, others, len(present) - len(others), is_zero):
            value = "0" if is_zero else number_text(end)
            entry = f"{column.name}={value}"
            notes.append(
                Note(
                    f"'{column.name}' is {value} in {counted(len(present) - len(others), 'row')}, "
                    f"apart from its other values ({others.min():g} to {others.max():g}). If that "
                    f"stands for no value, read it as missing (--missing {shlex.quote(entry)}).",
                    column.name,
                    warning=True,
                    offer_missing=entry,
                )
            )
    return notes


def _stands_apart(end: float, others: Array, pile: int, is_zero: bool) -> bool:
    sample = others[:: max(1, len(others) // 20_000)]
    low, lower, middle, upper, high = np.quantile(sample, (0.01, 0.25, 0.5, 0.75, 0.99))
    distinct = np.unique(sample)
    if is_zero:
        # Counts and amounts run smoothly down to zero; a measurement stops well short of it.
        step = np.median(np.diff(distinct)) if len(distinct) > 8 else np.inf
        return bool(pile >= 3 and low > 3 * step and low > middle / 10)
    if end < 0 <= others.min():
        return bool(len(distinct) > 2 or end < -1)
    return bool(max(end - others.max(), others.min() - end) > max(2 * (upper - lower), high - low))
