"""One column, from its cells to its kind. The verdict rests on all its rows, in any order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from pycore.errors import Choice, listed
from pycore.plain import Array
from pycore.table.amounts import UnitHints, sort_suffixes, to_one_unit
from pycore.table.categories import (
    WordCollector,
    Words,
    as_zero_or_one,
    category_of,
    words_of,
)
from pycore.table.cells import is_number_gap, read_number
from pycore.table.columns import Column
from pycore.table.distinct import distinct_in
from pycore.table.edits import Edits
from pycore.table.findings import Finding, question
from pycore.table.grid import Cells
from pycore.table.kinds import is_named_id, with_kind
from pycore.table.numbers import Hints, NumberParser, Numbers, proven_marks
from pycore.table.words import (
    about_words,
    are_digit_labels,
    holds_numbers,
    longest_list,
    only_word_if_nil,
)

Raw: TypeAlias = Numbers | Words
_TRIED_TEXTS = 300


@dataclass(frozen=True)
class Expected:
    """How a model recorded a column: numbers, or a category with these levels."""

    levels: Collection[str] | None
    edits: Edits = field(default_factory=Edits)
    unit: str = ""
    usual: tuple[float, float] | None = None
    is_zero_or_one: bool = False


class Typed(NamedTuple):
    """`remarks` are for a prediction's note, by row."""

    column: Column
    findings: list[Finding]
    remarks: dict[int, str]


@dataclass(frozen=True)
class Given:
    """What is known of a column before its cells are read."""

    name: str
    is_first: bool
    kind: str | None  # the person's setting
    stored: str | None  # the source's own type
    edits: Edits
    units: UnitHints
    expected: Expected | None


class ColumnReader:
    def __init__(self, given: Given, hints: Hints, sample: Sequence[str]) -> None:
        self.given, self.name, self._hints = given, given.name, hints
        self.edits = given.edits
        self.decimal: str | None = None
        self._sample = words_of(self.edits.apply(sample) if self.edits.changes_words else sample)
        numeric = self._is_numeric_by_rule()
        if numeric is None:
            numeric = self._numbers_in(self._sample)[0] is not None
        self.restart(numeric=numeric)

    def restart(self, *, numeric: bool) -> None:
        self.parser = NumberParser(self.name, self._hints) if numeric else None
        self._collector = WordCollector()
        self._marked: list[tuple[int, Array]] = []
        self._rows = 0
        self._unmatched = set(self.edits.recodes)

    def _is_numeric_by_rule(self) -> bool | None:
        given = self.given
        if given.expected:
            return given.expected.levels is None
        if given.kind:
            return given.kind == "number"
        if given.stored in (None, "text") or given.edits.recodes:
            return None
        return given.stored == "number"

    @property
    def takes_floats(self) -> bool:
        """Whether its cells, if Python's `float` accepts them, mean what `float` says."""
        if self.parser is None or self.edits.recodes:
            return False
        return self._hints.separator is None or self.parser.reads_points

    def parse(self, cells: Cells) -> Array:
        start, self._rows = self._rows, self._rows + len(cells)
        if isinstance(cells, np.ndarray):
            return cells
        if self.parser is None:
            return self._collector.parse(cells)
        if self.edits.changes_words:
            self._unmatched.intersection_update(self.edits.unmatched(cells))
            cells = self.edits.apply(cells)
        if self.given.expected and self.given.expected.is_zero_or_one:
            cells = as_zero_or_one(cells)
        numbers = self.parser.parse(cells)
        if numbers.codes is not None:
            self._marked.append((start, numbers.codes))
        return numbers.values

    def gathered(self, parsed: Array) -> Raw:
        """All that was parsed since the last call, given the results of `parse` end to end."""
        marked, self._marked, self._rows = self._marked, [], 0
        if self.parser is None:
            texts, self._collector = self._collector.texts, WordCollector()
            self._unmatched.intersection_update(self.edits.unmatched(texts))
            return Words(parsed, self.edits.apply(texts) if self.edits.changes_words else texts)
        if not marked:
            return Numbers(parsed)
        codes = np.zeros(len(parsed), np.int16)
        for start, piece in marked:
            codes[start : start + len(piece)] = piece
        return Numbers(parsed, codes, self.parser.marks)

    def needs_text(self, raw: Raw) -> bool:
        """Whether a column that began as numbers may be labels after all."""
        if isinstance(raw, Words) or self.parser is None or self._is_numeric_by_rule():
            return False
        if self.given.stored == "text" or not self._holds_numbers(raw):
            return True
        present = raw.values[: len(raw.values) if self.parser.decimal == "," else 0]
        if len(present) and "," not in self._hints.file_marks and len(distinct_in(present)) < 200:
            return True
        # Numbers that began all of one length may have gone on so, with zeros in front.
        lengths = {len(text) if text.isdigit() else 0 for text in self._sample.texts if text}
        if len(lengths) == 1 and min(lengths) > 2:
            return bool(np.any(raw.values < 10.0 ** (min(lengths) - 1)))
        return False

    def _numbers_in(self, words: Words) -> tuple[Numbers | None, NumberParser | None]:
        texts, counts = words.texts, words.counts
        tried = np.unique(words.codes[:: max(1, len(words.codes) // _TRIED_TEXTS) | 1]).tolist()
        if len(texts) > _TRIED_TEXTS and not any(read_number(texts[code]) for code in tried):
            return None, None
        if are_digit_labels(texts, counts) or self._is_lists(texts):
            return None, None
        marks = self._hints.marks
        if words is not self._sample and not self._hints.decimal:
            marks = proven_marks(texts[:5_000])
        parser = NumberParser(self.name, replace(self._hints, marks=marks))
        numbers = parser.parse(texts).take(words.codes)
        if not self._holds_numbers(numbers):
            return None, None
        is_plain = not numbers.counts and parser.decimal != "," and numbers.bare > 0
        return (None, parser) if is_plain and self.given.stored == "text" else (numbers, parser)

    def _holds_numbers(self, numbers: Numbers) -> bool:
        # Patient 207b is somebody, and no gap.
        has_letters = any(not is_number_gap(mark.text) for mark in numbers.counts)
        if has_letters and is_named_id(self.name):
            return False
        return holds_numbers(numbers, sort_suffixes(numbers))

    def _is_lists(self, texts: Sequence[str]) -> bool:
        has_decimal_commas = self._hints.decimal == "," or "," in self._hints.file_marks
        return len(texts) < 2_000 and longest_list(texts) > (2 if has_decimal_commas else 1)

    def typed(self, raw: Raw, *, is_final: bool = True) -> Typed:
        """Until it is final, it is typed only to be computed with, and has no kind."""
        given, parser, findings = self.given, self.parser, []
        if isinstance(raw, Words) and self._is_numeric_by_rule() is None:
            numbers, parser = self._numbers_in(raw)
            if numbers is None:
                findings = self._about_labels(raw, is_stored_as_text=parser is not None)
            raw = numbers or raw
        if isinstance(raw, Words):
            found = self._category(raw)
        else:
            assert parser is not None
            parser.require_decimal()
            found = self._amounts(raw, parser, is_final=is_final)
        found.findings.extend(findings)
        if given.expected or not is_final:
            return found
        found.findings.extend(self._about_recodes())
        if given.kind == "category":
            return found._replace(column=found.column.as_category())
        if given.kind or given.stored == "date":
            return found._replace(column=replace(found.column, kind=given.kind or "date"))
        column, about_kind = with_kind(found.column, is_first=given.is_first)
        # Labels that are left out need no word on their spelling, nor dates on their zeros.
        kept = [f for f in found.findings if column.kind != "date" or f not in findings]
        return Typed(column, [*kept, *about_kind], found.remarks)

    def _category(self, words: Words) -> Typed:
        known = of_model = self.given.expected.levels if self.given.expected else None
        if known is None and self.given.stored == "category":
            known = words.texts
        if self.edits.missing:
            words = Words(words.codes, Edits(self.edits.missing).apply(words.texts))
        return Typed(*category_of(self.name, words, known, of_model or ()), {})

    def _amounts(self, numbers: Numbers, parser: NumberParser, *, is_final: bool) -> Typed:
        if is_final and self.edits.missing:
            numbers = numbers.blanking(self.edits.blank(numbers.values))
        suffixes = sort_suffixes(numbers, is_known_numeric=self.given.expected is not None)
        amounts = to_one_unit(self.name, numbers, suffixes, self.given.units)
        findings = [*about_words(self.name, numbers, suffixes), *amounts.findings]
        remarks = {}
        if self.given.expected:
            for mark, text in amounts.remarks.items():
                rows = np.flatnonzero(numbers.where([mark]) & ~np.isnan(numbers.values))
                remarks.update(dict.fromkeys(rows.tolist(), text))
        self.decimal = parser.decimal
        # A notice names a value as it is once converted, so that must be blanked too.
        values = self.edits.blank(amounts.values) if is_final and amounts.unit else amounts.values
        column = Column(self.name, "number", values, unit=amounts.unit)
        return Typed(column, findings + parser.findings(), remarks)

    def _about_labels(self, words: Words, *, is_stored_as_text: bool) -> list[Finding]:
        """Why a column with so many digits is no column of numbers."""
        name, texts = self.name, words.texts
        choices = (Choice("Read as numbers", "kinds", (f"{name}=number",)),)
        if is_stored_as_text:
            wording = "The numbers in {} are stored as text, so they were read as labels."
        elif are_digit_labels(texts, words.counts):
            wording = "Leading zeros, dashes or very long digits make labels of the numbers in {}."
        elif self._is_lists(texts):
            wording = "Cells such as 1,2 in {} were read as several answers, not as decimals."
            if longest_list(texts) == 2:
                wording += " Is that right?"
                return [question("lists", wording, f"'{name}'", name, choices, as_read="It is")]
        elif nil := only_word_if_nil(texts):
            wording = (
                f"{listed([nil])} stands among a few numbers in {{}}, so they were read as labels. "
                "Does it mean 0?"
            )
            choices = (Choice("It means 0", "recode", (f"{name}:{nil}=0",)),)
            return [
                question(
                    "zero-or-missing",
                    wording,
                    f"'{name}'",
                    name,
                    choices,
                    as_read="They are labels",
                    cells=words.cells_of(k for k, text in enumerate(texts) if text.strip() == nil),
                )
            ]
        else:
            sample = [t for t in texts[:: max(1, len(texts) // 40)] if not is_number_gap(t)]
            numbers = [number for number in map(read_number, sample) if number and not number.unit]
            if len(texts) <= 20 or is_named_id(name) or 2 * len(numbers) <= len(sample):
                return []
            wording = "Numbers are mixed with words in {}, so they were read as labels. Are they?"
            return [question("mixed", wording, f"'{name}'", name, choices, as_read="They are")]
        return [Finding("digits-as-labels", wording, f"'{name}'", name, choices)]

    def _about_recodes(self) -> list[Finding]:
        if not self._unmatched:
            return []
        detail = f"{listed(sorted(self._unmatched))} in '{self.name}'"
        wording = "There is no {}, so nothing was recoded. Check the spelling."
        return [question("recode-unused", wording, detail, self.name, (), as_read="Leave it")]
