"""Decide what kind of thing a column holds."""

import re
from collections.abc import Sequence

import numpy as np

from pycore.core import Array
from pycore.table.categories import are_dates
from pycore.table.columns import Column

_ID_NAME = re.compile(r"(?:^| )(?:id|uuid|guid|mrn|seqn|identifier|rowid|userid|patid)(?: |$)")
_PERSON = "patient|pat|pt|subject|subj|participant|respondent|person|student|customer|client"
_THING = f"{_PERSON}|record|serial|row|case|study|sample|account|order|obs"
# Names that make an ID even of values that repeat, as they do when a person has several visits.
_PERSON_NAME = re.compile(
    rf"u?(?:{_PERSON}) ?(?:id|no|nr|num|number|code|key|name)?|pid|e ?mail(?: address)?"
    r"|(?:full|first|last|family|sur|user|vor|nach)? ?name|initials"
)
# Names that make an ID only of values that are all distinct. An acid or a lipid is none.
_MAYBE_ID_NAME = re.compile(
    rf"(?:{_THING})? ?(?:no|nr|num|number|index|key)?|unnamed"
    r"|.*(?<!ac|ip|lu|oi|ro|ov|al|pa|io|qu)id"
)
_COUNTING_NAME = re.compile(r"x|t|n|age|dose|time|hours?|days?|weeks?|months?|years?|step")
_DATE_NAME = re.compile(r"\b(?:date|datum|dob|born|birthdate)\b")
_MONTH = re.compile(r"(?:0[1-9]|1[0-2])\.(?:19|20)[0-9]{2}")
_FEWEST_IDS = 10
_PADDED = re.compile("0[0-9]{2,}")


def _words(name: str) -> str:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no "))
    return " ".join(re.findall("[a-z]+", spaced.lower()))


def are_codes(cells: Sequence[str]) -> bool:
    """Whether digits stand for labels: postcodes keep their zeros, card numbers every digit,
    and 01.2020 is a month."""
    filled = [cell for cell in map(str.strip, cells) if cell]
    if any(cell[0] == "0" for cell in filled) and all(map(_MONTH.fullmatch, filled)):
        return True
    if not filled or not all(map(str.isdigit, filled)):
        return False
    lengths = set(map(len, filled))
    padded = max(map(len, filter(_PADDED.fullmatch, filled)), default=0)
    return padded > 3 or (len(lengths) == 1 and (padded > 0 or min(lengths) > 15))


def kind_of(column: Column, *, is_first: bool) -> str:
    """`is_first` is for the first of several columns, where programs write row numbers."""
    if column.levels is None:
        return _number_kind(column, is_first=is_first)
    present, words = column.present, _words(column.name)
    if are_dates(column.levels):
        return "date"
    distinct = len(column.levels)
    if distinct < 8:
        return "category"
    sample = column.levels[:: max(1, distinct // 200)]
    spaces = sum(level.count(" ") for level in sample) / len(sample)
    if distinct >= 0.95 * len(present) or (distinct > 20 and distinct > len(present) / 2):
        return "text" if spaces >= 0.5 and not _names_people(words) else "id"
    if distinct > 20 and spaces >= 5:
        return "text"
    # Many labels with a handful of rows each stand for individuals, whatever they are called.
    is_personal = _names_people(words) or "@" in sample[0] or _are_handfuls(present, distinct)
    return "id" if distinct > 20 and is_personal else "category"


def _names_people(words: str) -> bool:
    return bool(_ID_NAME.search(words) or _PERSON_NAME.fullmatch(words))


def is_repeated_id(column: Column) -> bool:
    """Whether rows share this ID more than by chance, as they might a reading such as 120/80."""
    most = 0.9 if _names_people(_words(column.name)) else 0.5
    return _FEWEST_IDS <= column.distinct <= most * len(column.present)


def _are_handfuls(codes: Array, distinct: int) -> bool:
    return len(codes) <= 5 * distinct and int(np.bincount(codes).max()) < 10


def _number_kind(column: Column, *, is_first: bool) -> str:
    present, name, words = column.present, column.name, _words(column.name)
    if len(present) < 2 or np.any(present[:100] % 1) or np.any(present % 1):
        return "number"
    # As 20240131, or as a spreadsheet's count of days.
    spans = ((1800_01_01, 2200_12_31), (10_000, 60_000))
    if _DATE_NAME.search(words) and any(a <= present.min() <= present.max() <= b for a, b in spans):
        return "date"
    # PT alone is a clotting time.
    if _names_people(words) and words not in ("pt", "pat"):
        return "id" if column.distinct > min(20, len(present) / 2) else "category"
    is_rs_own = is_first and name == "X"
    if len(present) < 8 or (_COUNTING_NAME.fullmatch(words) and not is_rs_own):
        return "number"
    steps, are_years = np.diff(present), 1800 <= present[0] <= present[-1] <= 2100
    # Filtering leaves holes in the row numbers, but they still only rise.
    has_holes = is_first and len(present) >= 20 and steps.min() > 0 and np.median(steps) <= 5
    if (np.all(steps == 1) or has_holes) and not are_years:
        return "id"
    is_named = (words and _MAYBE_ID_NAME.fullmatch(words)) or (is_first and name == "column_1")
    return "id" if is_named and column.distinct == len(present) >= 20 else "number"
