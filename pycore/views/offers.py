"""The common steps that a column's menu offers, for people who do not write formulas.

An offer asks a question or two, and writes the formula, which can then be edited like any other.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pycore.errors import SettingsError, listed
from pycore.formulas.syntax import quoted_name, quoted_text
from pycore.plain import Json
from pycore.recipe.date_parts import parts_of
from pycore.table.cells import plain_number
from pycore.table.columns import Column, Table, number_text

MOST_LEVELS_OFFERED = 60
_THOUSANDS = re.compile(r"-?\d,\d{3}")
_SUMS = {
    "/": ("divided by", "per"),
    "*": ("times", "times"),
    "-": ("less", "less"),
    "+": ("plus", "plus"),
}


class Answers(NamedTuple):
    fields: Mapping[str, str]
    levels: Sequence[str]


class Offer(NamedTuple):
    """`write` gives the formulas, a line each, or nothing until enough has been answered."""

    label: str
    kind: str  # the flag that its formulas go to
    write: Callable[[Answers], str]
    fields: Sequence[Json] = ()
    levels: Sequence[str] = ()  # to tick

    def to_json(self) -> Json:
        return {name: value for name, value in self._asdict().items() if name != "write"}


def _field(
    name: str, label: str, help_text: str = "", choices: Sequence[Sequence[str]] = ()
) -> Json:
    usual = choices[0][0] if choices else ""
    described = {"name": name, "label": label, "help": help_text, "choices": choices}
    return described | {"usual": usual, "automatic": False}


def _number(text: str) -> str:
    if number := plain_number(text.strip()):
        return number_text(number.value)
    raise SettingsError(f"{listed([text.strip()])} is not a number.")


def _cuts(text: str) -> list[str]:
    """Commas alone part the cuts if they then rise, as in 25,30. 18,5 and 2,500 are one each."""
    cuts = [cut.rstrip(",") for cut in text.replace(";", " ").split() if cut != ","]
    if len(cuts) == 1 and ";" not in text and not _THOUSANDS.fullmatch(cuts[0]):
        parts = list(map(_number, cuts[0].split(",")))
        if all(float(low) < float(high) for low, high in pairwise(parts)):
            return parts
    return list(map(_number, cuts))


class _Offers:
    def __init__(self, table: Table, column: Column) -> None:
        self._table, self._column, self._x = table, column, quoted_name(column.name)

    def __iter__(self) -> Iterator[Offer]:
        column, x = self._column, self._x
        if column.kind == "date":
            yield from self._of_dates()
        elif column.levels is None:
            yield from self._of_numbers()
        else:
            yield from self._of_levels()
        if column.missing:
            yield Offer("Keep rows that have a value", "filter", lambda _: f"not is_missing({x})")
            yield self._plain("Add whether it is missing", "missing", f"is_missing({x})")

    def _entry(self, ending: str, formula: str) -> str:
        name = first = f"{self._column.name}_{ending}"
        count = 1
        while name in self._table:
            count += 1
            name = f"{first}_{count}"
        return f"{quoted_name(name)} = {formula}"

    def _plain(self, label: str, ending: str, formula: str) -> Offer:
        return Offer(label, "derive", lambda _: self._entry(ending, formula))

    def _others(self) -> list[tuple[str, str]]:
        alike = (c for c in self._table.columns if c.kind == self._column.kind)
        return [(c.name, c.name) for c in alike if c is not self._column]

    def _range(self, written: Callable[[str], str], help_text: str) -> Offer:
        def write(answers: Answers) -> str:
            ends = (
                (sign, answers.fields.get(end, "")) for sign, end in ((">=", "from"), ("<=", "to"))
            )
            return " and ".join(
                f"{self._x} {sign} {written(end)}" for sign, end in ends if end.strip()
            )

        fields = [
            _field("from", "From", help_text),
            _field("to", "To", "Either may be left empty."),
        ]
        return Offer("Keep rows in a range…", "filter", write, fields)

    def _of_numbers(self) -> Iterator[Offer]:
        x, present = self._x, self._column.present
        yield self._range(
            _number, f"{present.min():g} to {present.max():g}" if len(present) else ""
        )

        def bands(answers: Answers) -> str:
            cuts = _cuts(answers.fields.get("cuts", ""))
            return self._entry("band", f"bands({x}, {', '.join(cuts)})") if cuts else ""

        def mark(answers: Answers) -> str:
            cut = answers.fields.get("cut", "").strip()
            return self._entry("high", f"{x} >= {_number(cut)}") if cut else ""

        yield Offer("Add bands…", "derive", bands, [_field("cuts", "Cut at", "Such as 40, 65")])
        yield Offer("Add a yes or no…", "derive", mark, [_field("cut", "Yes from", "1 is yes.")])
        yield self._plain("Add its logarithm", "log", f"log({x})")
        if others := self._others():

            def combined(answers: Answers) -> str:
                sign = answers.fields.get("sum") or "/"
                other = answers.fields.get("other") or others[0][0]
                return self._entry(f"{_SUMS[sign][1]}_{other}", f"{x} {sign} {quoted_name(other)}")

            sums = [(sign, words) for sign, (words, _) in _SUMS.items()]
            fields = [
                _field("sum", self._column.name, "", sums),
                _field("other", "Column", "", others),
            ]
            yield Offer("Combine with another column…", "derive", combined, fields)

    def _of_levels(self) -> Iterator[Offer]:
        levels = self._column.levels or ()
        commonest = np.argsort(
            -np.bincount(self._column.present, minlength=len(levels)), kind="stable"
        )
        offered = [levels[code] for code in np.sort(commonest[:MOST_LEVELS_OFFERED])]

        def among(answers: Answers) -> str:
            words = list(map(quoted_text, answers.levels))
            if len(words) > 1:
                return f"{self._x} in ({', '.join(words)})"
            return f"{self._x} == {words[0]}" if words else ""

        if self._column.kind == "category":
            yield Offer("Keep some of its values…", "filter", among, levels=offered)

    def _of_dates(self) -> Iterator[Offer]:
        yield self._range(lambda text: quoted_text(text.strip()), "As in 2024-01-31")

        def parts(_: Answers) -> str:
            entries = parts_of(self._table, self._column.name)
            return "\n".join(entry for name, entry in entries.items() if name not in self._table)

        yield Offer("Use as features: trend, month, weekday, hour", "derive", parts)
        if others := self._others():

            def since(answers: Answers) -> str:
                unit = answers.fields.get("unit") or "days"
                other = answers.fields.get("other") or others[0][0]
                return self._entry(
                    f"{unit}_since_{other}", f"{unit}({quoted_name(other)}, {self._x})"
                )

            units = [(unit, unit.capitalize()) for unit in ("days", "years", "hours")]
            fields = [_field("unit", "In", "", units), _field("other", "Since", "", others)]
            yield Offer("Add the time since another date…", "derive", since, fields)


def offers_for(table: Table, name: str) -> list[Offer]:
    return list(_Offers(table, table[name]))
