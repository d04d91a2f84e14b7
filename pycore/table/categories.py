"""Read a column of words: one level for each answer, however it was spelled."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from pycore.errors import Choice, counted, listed
from pycore.plain import Array
from pycore.table.cells import BLANK_MARKS, FULL_WIDTH, is_date, read_number
from pycore.table.columns import NO_LEVEL, Column, number_text
from pycore.table.dates import is_period
from pycore.table.findings import Finding, MarkedCells, question

_CODE = re.compile("[A-Z]{2,4}")
# Punctuation at either end, and between two words. A+ and A-, or 1.5 and 15, stay apart.
_LOOSE_PUNCTUATION = re.compile(r"""^['"]+|[.,;:'"]+$|(?<=[^\W\d]{2})[-_ ](?=[^\W\d]{2})""")
# Case is the whole difference between the genotypes AA and Aa, or the alleles B and b.
_CASE_MATTERS = re.compile(r"(?:([a-z])\1)+|[^ynmft]")
_WIDE_LETTERS = {wide: plain for wide, plain in FULL_WIDTH.items() if chr(plain).isalnum()}
YES_OR_NO = dict.fromkeys(("y", "yes", "true"), "yes") | dict.fromkeys(("n", "no", "false"), "no")
MOST_LEVELS_TIDIED = 10_000


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.split()).translate(_WIDE_LETTERS))


def level_keys(level: str) -> list[str]:
    """Ever looser ways to recognise a level: as typed, in any case, and as a number (1,0 is 1)."""
    keys = [level, "case:" + level.casefold()]
    if answer := YES_OR_NO.get(level.casefold()):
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
    answers = {cell: YES_OR_NO.get(cell.strip().casefold()) for cell in set(cells)}
    digits = {
        cell: str(int(answer == "yes")) if answer else cell for cell, answer in answers.items()
    }
    return list(map(digits.__getitem__, cells))


def sort_levels(levels: Collection[str]) -> list[str]:
    try:
        return sorted(levels, key=lambda level: (float(level), level))
    except ValueError:
        return sorted(levels)


def case_matters(label: str) -> bool:
    return bool(_CASE_MATTERS.fullmatch(label.casefold()))


def relabelled(codes: Array, labels: Sequence[str]) -> tuple[Array, tuple[str, ...]]:
    """Each row's level, and the levels, given a label for each code. An empty label is a gap."""
    is_used = np.bincount(codes % len(labels), minlength=len(labels)) > 0 if labels else ()
    levels = sort_levels(
        {label for label, used in zip(labels, is_used, strict=True) if used} - {""}
    )
    places = dict(zip(levels, count()))
    recode = np.array([places.get(label, NO_LEVEL) for label in labels], dtype=np.int32)
    return recode[codes], tuple(levels)


@dataclass(frozen=True, eq=False)
class Words:
    """Cells as written. `codes` are places in `texts`."""

    codes: Array
    texts: Sequence[str]

    def take(self, rows: Array) -> "Words":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Words(codes.astype(np.int32), [self.texts[code] for code in used.tolist()])

    @property
    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.texts))

    def cells_of(self, codes: Iterable[int]) -> MarkedCells | None:
        written = {code: self.texts[code] for code in codes}
        if not written:
            return None
        # The table keeps these, so a byte a row must do where it can.
        return MarkedCells(self.codes.astype(np.min_scalar_type(len(self.texts))), written)


class WordCollector:
    """Gathers one column's cells, keeping each distinct text once."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = defaultdict(count().__next__)

    def parse(self, cells: Sequence[str]) -> Array:
        return np.fromiter(map(self._codes.__getitem__, cells), np.int32, len(cells))

    @property
    def texts(self) -> list[str]:
        return list(self._codes)


def words_of(cells: Sequence[str]) -> Words:
    collector = WordCollector()
    return Words(collector.parse(cells), collector.texts)


def category_of(
    name: str, words: Words, known: Collection[str] | None, of_model: Collection[str] = ()
) -> tuple[Column, list[Finding]]:
    """`known` holds levels from a model or a typed file, which settle what NA means.

    Spellings that a model with the levels `of_model` tells apart are never joined.
    """
    many = len(words.texts) > MOST_LEVELS_TIDIED
    texts = list(map(str.strip if many else tidy, words.texts))
    na_is_level = "NA" in known if known is not None else _are_codes(texts)
    gaps = BLANK_MARKS if na_is_level else BLANK_MARKS | {"na"}
    gaps -= {level.casefold() for level in known or ()}
    labels = ["" if text.casefold() in gaps else text for text in texts]
    blanked = {code: text for code, text in enumerate(texts) if text != labels[code]}
    findings = list(about_gaps(name, set(blanked.values()), words.cells_of(blanked)))
    if na_is_level and known is None and "NA" in labels:
        findings.append(
            question(
                "na-level",
                "NA stands among other short codes in {}, so it was kept as a level. Is it one?",
                f"'{name}'",
                name,
                [Choice("It means missing", "missing", (f"{name}=NA",))],
                as_read="It is a level",
                cells=words.cells_of(code for code, label in enumerate(labels) if label == "NA"),
            )
        )
    spellings = {} if many else _usual_spellings(labels, words.counts)
    if spellings and of_model:
        places = dict(zip(labels, match_levels(labels, list(of_model)).tolist(), strict=True))
        spellings = {odd: usual for odd, usual in spellings.items() if places[odd] == places[usual]}
    if spellings:
        cells = words.cells_of(code for code, label in enumerate(labels) if label in spellings)
        labels = [spellings.get(label, label) for label in labels]
        detail = f"{listed(sorted(set(spellings.values())), 4)} in '{name}'"
        findings.append(
            Finding("spellings", "Joined the spellings of {}.", detail, name, cells=cells)
        )
    return Column(name, "category", *relabelled(words.codes, labels)), findings


def about_gaps(name: str, marks: Collection[str], cells: MarkedCells | None) -> Iterator[Finding]:
    if set(marks) - {"NA"}:  # which says for itself what it is
        detail = f"{listed(sorted(marks), 4)} in '{name}'"
        yield Finding("gap-marks", "Read as missing: {}.", detail, name, cells=cells)


def similar_levels(column: Column) -> Iterator[Finding]:
    """Levels that differ only in punctuation, as Leeds and Leeds. do."""
    levels = column.levels or ()
    if column.kind != "category" or len(levels) > MOST_LEVELS_TIDIED:
        return
    groups: dict[str, list[int]] = defaultdict(list)
    for code, level in enumerate(levels):
        bare = _LOOSE_PUNCTUATION.sub("", level)
        groups[bare if case_matters(bare) else bare.casefold()].append(code)
    clashes = [codes for bare, codes in groups.items() if len(codes) > 1 and len(bare) > 1]
    if not clashes:
        return
    counts, pairs, odd_codes = np.bincount(column.present), [], []
    for codes in clashes:
        usual = min(codes, key=lambda code: (-counts[code], len(levels[code])))
        pairs += [(levels[code], levels[usual]) for code in codes if code != usual]
        odd_codes += [code for code in codes if code != usual]
    shown = ", ".join(f"{listed([odd])} and {listed([usual])}" for odd, usual in pairs[:3])
    name = column.name
    yield question(
        "similar-levels",
        "Some levels differ only in punctuation, and were kept apart: {}. Are they the same?",
        f"in '{name}', {shown}{' and others' if len(pairs) > 3 else ''}",
        name,
        [Choice("Join them", "recode", tuple(f"{name}:{odd}={usual}" for odd, usual in pairs))],
        as_read="They differ",
        public_detail=f"{counted(len(pairs), 'pair')} in '{name}'",
        cells=MarkedCells.holding(column.values, odd_codes),
    )


def _are_codes(texts: Sequence[str]) -> bool:
    """Whether NA is at home here, as North America is beside EMEA and APAC."""
    if "NA" not in texts:
        return False
    others = {text for text in texts if text != "NA" and text.casefold() not in BLANK_MARKS}
    are_answers = all(text.casefold() in YES_OR_NO for text in others)
    return len(others) >= 2 and all(map(_CODE.fullmatch, others)) and not are_answers


def _usual_spellings(labels: Sequence[str], counts: Array) -> dict[str, str]:
    groups: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    answers = YES_OR_NO if all(label.casefold() in (*YES_OR_NO, "") for label in labels) else {}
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
    dated = sum(is_date(level) or is_period(level) for level in sample)
    return bool(sample) and dated >= 0.7 * len(sample)
