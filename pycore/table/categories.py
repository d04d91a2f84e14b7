"""Read a column of words: one level for each answer, however it was spelled."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count

import numpy as np

from pycore.core import Array
from pycore.errors import counted, listed
from pycore.table.cells import BLANK_MARKS, FULL_WIDTH, is_date, read_number
from pycore.table.columns import NO_LEVEL, Column, Note, number_text

_CODE = re.compile("[A-Z]{2,5}")
_ANSWERS = frozenset(("YES", "NO", "TRUE", "FALSE", "POS", "NEG", "MALE", "LOW", "HIGH"))
# Case is the whole difference between the genotypes AA and Aa, or the alleles B and b.
_CASE_MATTERS = re.compile(r"(?:([a-z])\1)+|[^ynmft]")
_WIDE_LETTERS = {wide: plain for wide, plain in FULL_WIDTH.items() if chr(plain).isalnum()}
_YES_OR_NO = dict.fromkeys(("y", "yes", "true"), "yes") | dict.fromkeys(("n", "no", "false"), "no")
MOST_LEVELS_TIDIED = 10_000


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.split()).translate(_WIDE_LETTERS))


def level_keys(level: str) -> list[str]:
    """Ever looser ways to recognise a level: as typed, in any case, and as a number (1,0 is 1)."""
    keys = [level, "case:" + level.casefold()]
    if answer := _YES_OR_NO.get(level.casefold()):
        keys.append(f"answer:{answer}")
    number = read_number({"true": "1", "false": "0"}.get(level.casefold(), level))
    if number and not number.is_ambiguous and not number.unit and len(level) < 16:
        keys.append(f"number:{number_text(number.value)}")
    return keys


def match_levels(levels: Sequence[str], known: Sequence[str]) -> Array:
    """For each level, its place among `known`, or NO_LEVEL."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, level in enumerate(known):
        for key in level_keys(level):
            places[key].append(place)
    matches = (
        next(
            (places[key][0] for key in level_keys(level) if len(places.get(key, ())) == 1), NO_LEVEL
        )
        for level in levels
    )
    return np.fromiter(matches, np.int32, len(levels))


def as_zero_or_one(cells: Sequence[str]) -> list[str]:
    """Yes and no, in any spelling, as a column that a model knows as 1 and 0."""
    answers = {cell: _YES_OR_NO.get(cell.strip().casefold()) for cell in set(cells)}
    digits = {
        cell: str(int(answer == "yes")) if answer else cell for cell, answer in answers.items()
    }
    return list(map(digits.__getitem__, cells))


def sort_levels(levels: Collection[str]) -> list[str]:
    try:
        return sorted(levels, key=lambda level: (float(level), level))
    except ValueError:
        return sorted(levels)


class WordCollector:
    """Gathers one column's cells, keeping each distinct text once."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._codes: dict[str, int] = defaultdict(count().__next__)

    def parse(self, cells: Sequence[str]) -> Array:
        return np.fromiter(map(self._codes.__getitem__, cells), np.int32, len(cells))

    def spread_sample(self, codes: Array) -> list[str]:
        """Cells from all through the column."""
        texts = list(self._codes)
        return [texts[code] for code in codes[:: max(1, len(codes) // 1000) | 1].tolist()]

    def column(
        self, codes: Array, missing: Collection[str], known: Collection[str] | None
    ) -> tuple[Column, list[Note]]:
        """`known` holds a model's levels, which settle what NA means."""
        many = len(self._codes) > MOST_LEVELS_TIDIED
        texts = list(map(str.strip if many else tidy, self._codes))
        counts = np.bincount(codes, minlength=len(texts))
        na_is_level = "NA" in known if known is not None else _are_codes(texts)
        gaps = BLANK_MARKS | {mark.casefold() for mark in missing}
        if not na_is_level:
            gaps |= {"na"}
        gaps -= {level.casefold() for level in known or ()}
        labels = ["" if text.casefold() in gaps else text for text in texts]
        notes = []
        marks = sorted({text for text, label in zip(texts, labels, strict=True) if text != label})
        if marks:
            notes.append(f"read as missing: {listed(marks)}.")
        if na_is_level and "NA" in labels and known is None:
            notes.append(
                "NA stands among other short codes, so it was read as a level of its own. "
                f"If it means missing, add {self.name}=NA to the missing values (--missing)."
            )
        if not many:
            spellings = _usual_spellings(labels, counts)
            labels = [spellings.get(label, label) for label in labels]
            if spellings:
                notes.append(
                    f"{counted(len(spellings), 'spelling')} of the same answer joined "
                    f"{listed(sorted(set(spellings.values())))}."
                )
        levels = sort_levels(set(labels) - {""})
        places = dict(zip(levels, count()))
        recode = np.array([places.get(label, NO_LEVEL) for label in labels], dtype=np.int32)
        column = Column(self.name, "category", recode[codes], tuple(levels))
        return column, [Note(f"'{self.name}': {text}", self.name) for text in notes]


def _are_codes(texts: Sequence[str]) -> bool:
    """Whether NA is at home here, as North America is beside EMEA and APAC."""
    others = {text for text in texts[:1000] if text != "NA" and text.casefold() not in BLANK_MARKS}
    return len(others) >= 2 and all(map(_CODE.fullmatch, others)) and not others & _ANSWERS


def _usual_spellings(labels: Sequence[str], counts: Array) -> dict[str, str]:
    groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    answers = _YES_OR_NO if all(label.casefold() in (*_YES_OR_NO, "") for label in labels) else {}
    for label, number in zip(labels, counts.tolist(), strict=True):
        groups[answers.get(label.casefold(), label.casefold())][label] += number
    clashes = {key: group for key, group in groups.items() if len(group) > 1}
    if any(map(_CASE_MATTERS.fullmatch, clashes)):
        return {}
    spellings = {}
    for group in clashes.values():
        usual = min(group, key=lambda label: (-group[label], not label.istitle(), label))
        spellings.update({label: usual for label in group if label != usual})
    return spellings


def are_dates(levels: Sequence[str]) -> bool:
    sample = levels[:: max(1, len(levels) // 200)]
    return bool(sample) and sum(map(is_date, sample)) >= 0.7 * len(sample)
