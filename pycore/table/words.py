"""Words among numbers: whether the column is still numbers, and what the words may mean."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from pycore.errors import Choice, counted, listed
from pycore.plain import Array
from pycore.table.amounts import Suffixes, are_few_codes
from pycore.table.categories import about_gaps
from pycore.table.cells import is_amount, is_censored, is_nil, is_number_gap
from pycore.table.columns import number_text
from pycore.table.findings import Finding, MarkedCells, question
from pycore.table.numbers import Mark, Numbers

_FEW_WORDS = 5
_LIST = re.compile(r"[0-9]{1,2}(?:,[0-9]{1,2})*")
_MONTH_AND_YEAR = re.compile(r"(?:0[1-9]|1[0-2])\.(?:19|20)[0-9]{2}")


def holds_numbers(numbers: Numbers, suffixes: Suffixes) -> bool:
    words = {mark.text: count for mark, count in numbers.counts.items() if mark.is_word}
    answers = {
        word: count
        for word, count in words.items()
        if not is_number_gap(word) and not is_censored(word)
    }
    bounds = sum(count for word, count in words.items() if is_censored(word))
    nones = sum(count for word, count in words.items() if is_nil(word) and word.isalpha())
    lettered = sum(suffixes.words.values())
    if not (answers or bounds or nones or lettered):
        return True
    readable = numbers.values[~np.isnan(numbers.values) & ~numbers.where(suffixes.words)]
    others = sum(answers.values()) + lettered
    total = len(readable) + others + bounds + nones
    # Beside a few codes, "3a" or "None" is one more answer, and must not become a gap.
    if not len(readable) or (others + nones > max(total / 50, 1) and are_few_codes(readable)):
        return False
    if others <= total / 10:
        return True
    if lettered > total / 10 or len(answers) > _FEW_WORDS:
        return False
    return others <= total / 2 or len(np.unique(readable)) > 10


def are_digit_labels(cells: Sequence[str], counts: Array) -> bool:
    """Postcodes keep their zeros, card numbers every digit, and 01.2020 is a month."""
    filled = {c: n for c, n in zip(map(str.strip, cells), counts.tolist(), strict=True) if n}
    filled = {cell: n for cell, n in filled.items() if cell.isdigit() or not is_number_gap(cell)}
    padded = [cell for cell in filled if cell[0] == "0" and len(cell) > 2]
    if padded and all(map(_MONTH_AND_YEAR.fullmatch, filled)):
        return True
    if len(filled) > 1 and all(cell[-1] == "-" and cell[:-1].isdigit() for cell in filled):
        return True  # 50-, 55- and 60- are bands, and no negative numbers
    if not filled or not all(map(str.isdigit, filled)):
        return False
    lengths = set(map(len, filled))
    if len(lengths) == 1:
        return bool(padded) or min(lengths) > 15
    return 20 * sum(filled[cell] for cell in padded if len(cell) > 3) >= sum(filled.values())


def longest_list(cells: Sequence[str]) -> int:
    """The most answers in a cell, if cells are choices such as 2, 1,3 and 1,2,4. Else 0."""
    if not any("," in cell for cell in cells):
        return 0
    filled = {cell.replace(", ", ",").strip() for cell in cells if not is_number_gap(cell)}
    if not filled or not all(map(_LIST.fullmatch, filled)):
        return 0
    lists = [list(map(int, cell.split(","))) for cell in filled if "," in cell]
    if not lists or any(len(set(items)) < len(items) for items in lists):
        return 0
    longest = max(map(len, lists))
    rise = all(0 < items[0] < items[-1] for items in lists)
    are_halves = all(items[-1] == 5 for items in lists)
    return longest if longest > 2 or (rise and not are_halves) else 0


def only_word_if_nil(cells: Sequence[str]) -> str | None:
    """The None of None, 1, 2 and 3."""
    if len(cells) > 20:
        return None
    nils = {cell.strip() for cell in cells if is_nil(cell)}
    others = [cell for cell in cells if not is_number_gap(cell)]
    return min(nils) if len(nils) == 1 and others and all(map(is_amount, others)) else None


def about_words(name: str, numbers: Numbers, suffixes: Suffixes) -> Iterator[Finding]:
    words = {mark.text: count for mark, count in numbers.counts.items() if mark.is_word}
    if not words and not suffixes.words:
        return
    gaps = {word: count for word, count in words.items() if is_number_gap(word)}
    unreadable = {word: count for word, count in words.items() if word not in gaps}
    for mark, count in suffixes.words.items():
        example = number_text(numbers.values[numbers.where([mark])][0])
        unreadable[f"{example}{' ' if mark.is_flag else ''}{mark.text}"] = count
    may_be_zero = (unreadable or any(map(is_nil, gaps))) and _reaches_zero(numbers.values)
    has_zeros = may_be_zero and bool(np.any(numbers.values == 0))
    for word in list(gaps):
        # A file that writes 0 where it means zero keeps its dashes for something else.
        if may_be_zero and is_nil(word) and (word.isalpha() or not has_zeros):
            yield question(
                "zero-or-missing",
                f"{listed([word])} stands among numbers, and was read as missing: {{}}. Does it "
                "mean 0?",
                f"{counted(gaps.pop(word), 'row')} of '{name}'",
                name,
                [Choice("It means 0", "recode", (f"{name}:{word}=0",))],
                as_read="It means missing",
                cells=_cells_of(numbers, [word]),
            )
    for word in filter(is_nil, list(gaps)):
        wording = f"{listed([word])} was read as missing, not as 0, in {{}}."
        zero = (Choice("It means 0", "recode", (f"{name}:{word}=0",)),)
        detail = f"{counted(gaps.pop(word), 'row')} of '{name}'"
        yield Finding(
            "nil-as-missing", wording, detail, name, zero, cells=_cells_of(numbers, [word])
        )
    yield from about_gaps(name, list(gaps), _cells_of(numbers, gaps))
    if unreadable:
        cells = _cells_of(numbers, unreadable, suffixes.words)
        yield _about_unreadable(name, unreadable, cells, may_be_zero=bool(may_be_zero))


def _cells_of(
    numbers: Numbers, words: Collection[str], others: Collection[Mark] = ()
) -> MarkedCells | None:
    marks = {mark for mark in numbers.counts if mark.is_word and mark.text in words}
    return numbers.cells_with({*marks, *others})


def _reaches_zero(values: Array) -> bool:
    """Whether zero is a value that this column could have, as it is not for heights."""
    present = values[~np.isnan(values)]
    return len(present) > 0 and bool(present.min() <= present.max() / 4)


def _about_unreadable(
    name: str, words: dict[str, int], cells: MarkedCells | None, *, may_be_zero: bool
) -> Finding:
    choices = []
    bounds = {word: _half_limit(word) for word in words}
    if halves := [f"{name}:{word}={half}" for word, half in bounds.items() if half]:
        choices.append(Choice("Use half the lower limit", "recode", tuple(halves[:20])))
    if may_be_zero and len(words) == 1 and not any(map(str.isdigit, min(words))):
        choices.append(Choice("It means 0", "recode", (f"{name}:{min(words)}=0",)))
    choices.append(Choice("Read as a category", "kinds", (f"{name}=category",)))
    shown = ", ".join(f"{listed([word])} ({count:,})" for word, count in list(words.items())[:5])
    total = f"{counted(sum(words.values()), 'cell')} that cannot be read as a number"
    return question(
        "unreadable",
        "Words among numbers were read as missing: {}. What do they mean?",
        f"in '{name}', {shown}{' and others' if len(words) > 5 else ''}",
        name,
        choices,
        as_read="They mean missing",
        public_detail=f"in '{name}', {total}",
        cells=cells,
    )


def _half_limit(word: str) -> str | None:
    limit = re.fullmatch(r"[<≤]=? ?([0-9]+(?:[.,][0-9]{1,2}|\.[0-9]+)?)", word)
    return number_text(float(limit[1].replace(",", ".")) / 2) if limit else None
