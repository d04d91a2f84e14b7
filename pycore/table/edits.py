"""What the person said about a column's values: which are missing, and which stand for others."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pycore.errors import SettingsError, listed, suggestion
from pycore.options import is_split_fraction
from pycore.plain import Array
from pycore.settings import KINDS, Reading
from pycore.table.categories import case_matters, relabelled, tidy
from pycore.table.cells import plain_number, read_number
from pycore.table.columns import Column, number_text

_LAST_EQUALS = re.compile(r"(.*)(?<![<>=])=(.*)|(.*)=(.*)", re.DOTALL)  # a level may be >=50


def _key(cell: str) -> str:
    """The same for two spellings of one value: -999 and -999.0, or Leeds and LEEDS."""
    text = tidy(cell)
    number = plain_number(text)
    is_label = len(text) > 15 or (text.isdigit() and len(text) > 2 and text[0] == "0")
    if number and not is_label:
        return number_text(number.value)
    return text if case_matters(text) else text.casefold()


@dataclass(frozen=True)
class Edits:
    missing: Sequence[str] = ()
    recodes: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, later: "Edits") -> "Edits":
        return Edits((*self.missing, *later.missing), {**self.recodes, **later.recodes})

    @cached_property
    def _replacements(self) -> dict[str, str]:
        gaps = {_key(value): "" for value in self.missing}
        return gaps | {_key(old): new for old, new in self.recodes.items()}

    @property
    def changes_words(self) -> bool:
        return bool(self.recodes) or not all(map(plain_number, self.missing))

    def apply(self, cells: Sequence[str]) -> Sequence[str]:
        if not self._replacements:
            return cells
        edited = {cell: self._replacements.get(_key(cell), cell) for cell in set(cells)}
        return list(map(edited.__getitem__, cells))

    def unmatched(self, cells: Sequence[str]) -> list[str]:
        """The recoded values that none of these cells holds."""
        found = set(map(_key, cells)) if self.recodes else ()
        return [old for old in self.recodes if _key(old) not in found]

    def blank(self, values: Array) -> Array:
        for number in filter(None, map(plain_number, self.missing)):
            code = number.value
            # SAS transport files hold zero as a tiny float.
            values = np.where(values == code if code else np.abs(values) < 1e-50, np.nan, values)
        return values

    @property
    def of_numbers(self) -> dict[float | None, float | None]:
        """The edits that still apply once a column is numbers. None stands for a gap."""
        codes = filter(None, map(plain_number, self.missing))
        edits: dict[float | None, float | None] = {code.value: None for code in codes}
        for old, new in self.recodes.items():
            before, after = plain_number(old), read_number(new)
            if (before or not old) and (after or not new):
                edits[before.value if before else None] = after.value if after else None
        return edits

    def on_column(self, column: Column) -> Column:
        """A column that is already typed, as it would have been read with these edits."""
        if not self._replacements:
            return column
        if column.levels is None and all(
            read_number(new) or not new for new in self.recodes.values()
        ):
            values = self.blank(column.values)
            for old, new in self.of_numbers.items():
                rows = column.gaps if old is None else column.values == old
                values = np.where(rows, np.nan if new is None else new, values)
            return replace(column, values=values)
        labelled = column.as_category()
        edited = relabelled(labelled.values, self.apply([*(labelled.levels or ()), ""]))
        return replace(column, values=edited[0], levels=edited[1])


def edits_of(reading: Reading, name: str) -> Edits:
    pairs = (entry.rpartition("=") for entry in reading.missing)
    missing = [value.strip() for column, _, value in pairs if column.strip() in ("", name)]
    recodes = {}
    for entry in reading.recode:
        if entry.startswith(f"{name}:") and (
            found := _LAST_EQUALS.fullmatch(entry[len(name) + 1 :])
        ):
            old, new = (text.strip() for text in found.groups() if text is not None)
            recodes[old] = new
    return Edits(missing, recodes)


def for_columns(reading: Reading, names: Sequence[str]) -> Reading:
    """Without the edits of any other column, which quote its cells."""
    missing = [e for e in reading.missing if e.rpartition("=")[0].strip() in ("", *names)]
    recode = [e for e in reading.recode if e.startswith(tuple(f"{name}:" for name in names))]
    return replace(reading, missing=tuple(missing), recode=tuple(recode))


def by_column(entries: Sequence[str]) -> dict[str, str]:
    """COLUMN=VALUE entries."""
    pairs = (entry.rpartition("=") for entry in entries)
    return {name.strip(): value.strip() for name, _, value in pairs}


def check_columns(reading: Reading, names: Sequence[str]) -> None:
    for name, kind in by_column(reading.kinds).items():
        if kind not in KINDS:
            raise SettingsError(
                f"Write '{name}={kind}' as COLUMN=KIND, with one of {listed(KINDS)}."
            )
    named = [*by_column(reading.kinds), *by_column(reading.units)]
    named += filter(None, by_column(reading.missing))
    for entry in reading.recode:
        if "=" not in entry.partition(":")[2]:
            raise SettingsError(f"Write '{entry}' as COLUMN:FROM=TO, as in cigarettes:None=0.")
        if not any(entry.startswith(f"{name}:") for name in names):
            named.append(entry.partition(":")[0])
    for name in named:
        if name not in names:
            raise SettingsError(f"The table has no column '{name}'. {suggestion(name, names)}")


def settle_commas(reading: Reading, is_one_value: Callable[[float, float], bool]) -> Reading:
    """Decide whether each missing value typed as -99,9 is one value or two.

    `is_one_value` is given the number with its fraction, and without.
    """
    return replace(reading, missing=tuple(_settled(reading.missing, is_one_value)))


def _settled(entries: Sequence[str], is_one_value: Callable[[float, float], bool]) -> Iterator[str]:
    for entry, following in zip(entries, (*entries[1:], ""), strict=False):
        if is_split_fraction(entry):
            continue
        if not is_split_fraction(following):
            yield entry
            continue
        whole, fraction = entry.rpartition("=")[2], following[1:]
        if plain_number(whole) and is_one_value(float(f"{whole}.{fraction}"), float(whole)):
            yield f"{entry}.{fraction}"
        else:
            yield from (entry, fraction)
