"""Decide what kind of thing a column holds, from its values in any order.

A name only suggests the answer, and then a notice offers the other one.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pycore.errors import Choice
from pycore.plain import Array
from pycore.release import QUICKEST_SORT
from pycore.table.categories import are_dates, similar_levels
from pycore.table.columns import Column
from pycore.table.distinct import distinct_in
from pycore.table.findings import Finding, question
from pycore.table.units import are_convertible

# Names that suggest an ID even of values that repeat, as they do over a person's visits.
_PERSON_NAME = re.compile(
    r"(?:.* )?(?:mrn|seqn)(?: .*)?|pid|e ?mail(?: address)?|initials"
    r"|u?(?:patient|subject|subj|participant|respondent|person|student|customer|client|user)"
    r" ?(?:id|no|nr|num|number|code|key|name)?|(?:pat|pt) ?(?:id|no|nr)"
    r"|(?:full|first|last|family|sur|vor|nach)? ?name|id"
)
_ID_NAME = re.compile(r"(?:.* )?(?:id|uuid|guid|identifier)(?: .*)?")
_NUMBERING_NAME = re.compile(r".*(?:id|no|nr|key|index)|unnamed|column|obs|row|case")
_AXIS_NAME = re.compile(r"x|t|n|age|dose|time|step")
_DATE_NAME = re.compile(r"\b(?:date|datum|dob|born|birthdate)\b")
_BIRTH_NAME = re.compile(r"dob\b|born\b|birth|geb(?:urt|\b)|naiss|nacim|nasc")
_FEWEST_IDS = 10


def _words(name: str) -> str:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no "))
    return " ".join(re.findall("[a-z]+", spaced.lower()))


def with_kind(column: Column, *, is_first: bool) -> tuple[Column, list[Finding]]:
    """`is_first` is for the first column, where programs write row numbers."""
    if column.levels is not None:
        column = replace(column, kind=_label_kind(column))
        return column, [*similar_levels(column), *_about_labels(column)]
    kind, is_proven = _number_kind(column, is_first=is_first)
    if kind == "number":
        return column, list(_about_tick_box(column) if is_proven else _about_ranks(column))
    name, what = column.name, {"id": "IDs", "date": "dates", "category": "labels"}[kind]
    wording = f"The numbers in {{}} were read as {what}, not as amounts."
    choices = (Choice("They are amounts", "kinds", (f"{name}=number",)),)
    finding = Finding(f"numbers-as-{kind}", wording, f"'{name}'", name, choices)
    if not is_proven:
        wording += " Is that right?"
        finding = question(
            finding.code, wording, f"'{name}'", name, choices, as_read="That is right"
        )
    return column.as_category() if kind == "category" else replace(column, kind=kind), [finding]


def _label_kind(column: Column) -> str:
    levels, present = column.levels or (), column.present
    if are_dates(levels):
        return "date"
    distinct = len(levels)
    if distinct < 8:
        return "category"
    sample = levels[:: max(1, distinct // 200)]
    spaces = sum(level.count(" ") for level in sample) / len(sample)
    is_named = is_named_id(column.name)
    if distinct >= 0.95 * len(present) or (distinct > 20 and distinct > len(present) / 2):
        return "text" if spaces >= 0.5 and not is_named else "id"
    if distinct > 20 and spaces >= 5:
        return "text"
    # Many labels with a handful of rows each stand for individuals, whatever they are called.
    is_personal = is_named or "@" in sample[0] or _are_handfuls(present, distinct)
    return "id" if distinct > 20 and is_personal else "category"


def _about_labels(column: Column) -> Iterator[Finding]:
    if column.kind == "id" and is_repeated_id(column):
        name = column.name
        choices = (Choice("They are a category", "kinds", (f"{name}=category",)),)
        wording = "The labels in {} were read as IDs that repeat, not as a category."
        yield Finding("labels-as-id", wording, f"'{name}'", name, choices)


def _about_ranks(column: Column) -> Iterator[Finding]:
    name = column.name
    wording = (
        "Each whole number occurs once in {}. They were kept as amounts. Are they row numbers?"
    )
    choices = [Choice("They are row numbers", "kinds", (f"{name}=id",))]
    yield question("row-numbers", wording, f"'{name}'", name, choices, as_read="They are amounts")


def _about_tick_box(column: Column) -> Iterator[Finding]:
    if column.is_tick_box:
        name = column.name
        wording = "One number or a blank fills {}, as from a tick box. A model takes a blank as 0."
        choices = (Choice("Write 0 in the blanks", "recode", (f"{name}:=0",)),)
        yield Finding("tick-box", wording, f"'{name}'", name, choices)


def is_named_id(name: str) -> bool:
    return is_named_person(name) or bool(_ID_NAME.fullmatch(_words(name)))


def is_named_person(name: str) -> bool:
    return bool(_PERSON_NAME.fullmatch(_words(name)))


def is_named_birth(name: str) -> bool:
    return bool(_BIRTH_NAME.search(_words(name)))


def is_repeated_id(column: Column) -> bool:
    """Whether rows share this ID more than by chance, as they might a reading such as 120/80."""
    most = 0.9 if is_named_id(column.name) else 0.5
    return _FEWEST_IDS <= column.distinct <= most * len(column.present)


def _are_handfuls(codes: Array, distinct: int) -> bool:
    return len(codes) <= 5 * distinct and int(np.bincount(codes).max()) < 10


def _number_kind(column: Column, *, is_first: bool) -> tuple[str, bool]:
    """The kind, and whether the values bear it out."""
    present, words = column.present, _words(column.name)
    if len(present) < 2 or column.unit or np.any(present[:100] % 1) or np.any(present % 1):
        return "number", True
    low, high = float(present.min()), float(present.max())
    if 1800_01_01 <= low < high <= 2200_12_31 and _are_calendar_days(present):
        return "date", len(present) >= 8
    if _DATE_NAME.search(words) and 10_000 <= low <= high <= 60_000:  # a spreadsheet's days
        return "date", False
    if is_named_id(column.name):
        if column.distinct <= min(20, len(present) / 2):
            return "category", True
        return "id", True
    if len(present) < 8 or len(distinct_in(present[:1000])) < 0.9 * len(present[:1000]):
        return "number", True
    is_unnamed = is_first and (column.name == "X" or not words)
    is_numbering = is_unnamed or bool(_NUMBERING_NAME.fullmatch(words))
    is_axis = not is_unnamed and (_AXIS_NAME.fullmatch(words) or are_convertible(words, "days"))
    if is_axis or 1500 <= low <= high <= 2100:
        return "number", True
    if column.distinct == len(present):
        is_count = low in (0, 1) or low % 100 == 1 or low >= 1_000 or is_numbering
        if high - low + 1 == len(present) and is_count:
            if is_numbering or (is_first and low > 0):
                return "id", is_numbering or low == 1
            return "number", False  # ranks, or the 0, 1, 2 of a table of frequencies
        if (is_first or is_numbering) and _never_repeat(present):
            return "id", is_numbering
        if is_numbering and len(present) >= 20 and low >= 0 and high >= 1_000:
            return "id", False
    if _are_long_codes(column, low, high) and (is_first or low >= 1e9 or high < 1.5 * low):
        return "id", False
    return "number", True


def _are_calendar_days(values: Array) -> bool:
    """As 20240131."""
    months, days = values // 100 % 100, values % 100
    return bool(np.all((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)))


def _never_repeat(values: Array) -> bool:
    """Whether so many measurements would surely have repeated, as filtered row numbers never do.

    Levels that an experimenter set, such as 20, 22, 24, share a step; row numbers do not.
    """
    steps = np.diff(np.sort(values, kind=QUICKEST_SORT))
    pairs_expected = len(values) / (2 * np.mean(steps))
    is_designed = steps.min() > 1 or steps.max() == 1
    return bool(pairs_expected > 7 and not is_designed)


def _are_long_codes(column: Column, low: float, high: float) -> bool:
    """Phone and account numbers are all as long as each other, and no rounder than by chance."""
    present = column.present
    if low < 1e7 or len(f"{low:.0f}") != len(f"{high:.0f}"):
        return False
    return column.distinct >= 0.9 * len(present) and bool(np.mean(present % 100 == 0) < 0.5)
