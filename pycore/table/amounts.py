"""Bring a column's numbers to one unit. A unit that was seen is converted or asked about."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from pycore.errors import Choice, counted, listed
from pycore.notices import BLOCKING
from pycore.plain import Array
from pycore.table import units
from pycore.table.distinct import distinct_in
from pycore.table.findings import Finding, MarkedCells, question
from pycore.table.numbers import BARE, Mark, Numbers

_MOST_UNKNOWN_UNITS = 3


@dataclass(frozen=True)
class Suffixes:
    """What stood beside a column's numbers: units, flags, or letters that make them words."""

    units: dict[Mark, int]
    flags: dict[Mark, int]
    words: dict[Mark, int]


def are_few_codes(values: Array) -> bool:
    """Whether these are a few numbers that repeat, as doses and the answers to a question do."""
    present = values[~np.isnan(values)]
    if len(distinct_in(present[:1000])) > 10:
        return False
    distinct = len(np.unique(present))
    return distinct <= 10 and len(present) >= 2 * distinct


def sort_suffixes(numbers: Numbers, *, is_known_numeric: bool = False) -> Suffixes:
    beside = {mark: count for mark, count in numbers.counts.items() if not mark.is_word}
    unknown = {mark: count for mark, count in beside.items() if not units.is_known(mark.text)}
    multiples = {m: count for m, count in beside.items() if units.are_convertible(m.text, "K")}
    if multiples and not is_known_numeric:
        # 1.2K and 927K are amounts. Flat 2B and tube 14M are not.
        values = numbers.values[numbers.where(multiples)]
        if not np.any(values % 1) and not np.any(np.abs(values) >= 100):
            return Suffixes({m: n for m, n in beside.items() if m not in multiples}, {}, multiples)
    if not unknown:
        return Suffixes(beside, {}, {})
    if is_known_numeric:
        # Each cell is judged alone, so that its neighbours cannot change a prediction.
        flags = {mark: count for mark, count in unknown.items() if mark.is_flag}
        return Suffixes({m: n for m, n in beside.items() if m not in flags}, flags, {})
    if are_few_codes(numbers.values):  # 3a among stages, or 5 or more among counts
        return Suffixes({m: n for m, n in beside.items() if m not in unknown}, {}, unknown)
    found = Suffixes({}, {}, {})
    # Beside H, the L of 3 L is another flag, and no litre.
    has_flags = numbers.bare > 0 and any(mark.is_flag for mark in unknown)
    is_only_one = len({mark.text for mark in beside}) == 1 and not numbers.bare
    for mark, count in beside.items():
        if has_flags and mark.is_flag and (mark in unknown or len(mark.text) == 1):
            found.flags[mark] = count
        elif (
            mark not in unknown
            or is_only_one
            or (len(mark.text) > 2 and len(unknown) <= _MOST_UNKNOWN_UNITS)
        ):
            found.units[mark] = count
        else:
            found.words[mark] = count
    return found


@dataclass(frozen=True)
class UnitHints:
    asked: str = ""  # the person's setting, or a row of units under the header
    is_percent_format: bool = False  # a workbook shows 12%, and holds 0.12
    recorded: str | None = None  # by a model; empty if its column had no unit
    usual: tuple[float, float] | None = None  # the model's range


@dataclass
class Amounts:
    """`remarks` says, for the cells with each mark, what a prediction's note should."""

    values: Array
    unit: str = ""
    findings: list[Finding] = field(default_factory=list)
    remarks: dict[Mark, str] = field(default_factory=dict)


def to_one_unit(name: str, numbers: Numbers, suffixes: Suffixes, hints: UnitHints) -> Amounts:
    seen = {mark: mark.text for mark in suffixes.units}
    if hints.is_percent_format or hints.asked:
        seen[BARE] = units.FRACTION if hints.is_percent_format else hints.asked
    if not seen and not suffixes.flags and not suffixes.words:
        return Amounts(numbers.values, hints.recorded or "")
    amounts = Amounts(np.where(numbers.where(suffixes.words), np.nan, numbers.values))
    if suffixes.flags:
        amounts.findings.append(_about_flags(name, numbers, suffixes.flags))
        for mark in suffixes.flags:
            amounts.remarks[mark] = f"was read without its {listed([mark.text])}"
    if not seen:
        amounts.unit = hints.recorded or ""
        return amounts
    totals: Counter[str] = Counter()
    for mark, count in suffixes.units.items():
        same = (unit for unit in totals if units.are_same(unit, mark.text))
        totals[next(same, units.usual_name(mark.text))] += count
    commonest = min(totals, key=lambda unit: (-totals[unit], unit), default=seen.get(BARE, ""))
    if hints.recorded == "" and not _has_likely_unit(name, commonest, hints):
        _keep_as_written(name, seen, totals, amounts)
        return amounts
    if hints.recorded is not None:
        amounts.unit = hints.recorded or _unit_of_model(name, commonest, numbers, seen, hints)
    elif BARE in seen:
        amounts.unit = hints.asked or "%"
    else:
        amounts.unit = _choose_unit(name, numbers, totals, commonest, amounts.findings)
    _convert(name, numbers, seen, amounts, hints)
    return amounts


def _choose_unit(
    name: str, numbers: Numbers, totals: Counter[str], commonest: str, findings: list[Finding]
) -> str:
    """The unit of a column that nobody has named one for. Empty if it cannot be known."""
    are_multiples = all(units.are_convertible(unit, "K") for unit in totals)
    if are_multiples and "K" in totals and (numbers.bare or len(totals) > 1):
        return "ones"
    named = units.unit_in_name(name, commonest)
    if not numbers.bare or units.is_currency(commonest) or named in totals:
        return named if named and named in totals else commonest
    detail = f"'{name}' has {_tally(totals)} and {counted(numbers.bare, 'bare number')}"
    likely = named or (commonest if totals.total() >= numbers.bare else "")
    choices = [
        Choice(f"Bare numbers are in {unit}", "units", (f"{name}={unit}",))
        for unit in units.neighbours(commonest)
        if unit != likely
    ]
    dressed = [mark for mark in numbers.counts if not mark.is_word]
    cells = numbers.cells_with(dressed if totals.total() < numbers.bare else [BARE])  # the fewer
    if likely:
        wording = "Only some numbers have a unit: {}. Is that right?"
        detail += f", which were taken to be in {likely}"
        findings.append(
            question(
                "some-units", wording, detail, name, choices, as_read="That is right", cells=cells
            )
        )
    else:
        wording = (
            "Only some numbers have a unit: {}. They cannot be compared until the bare numbers' "
            "unit is named (--units)."
        )
        choices.append(_as_category(name))
        findings.append(
            Finding("some-units", wording, detail, name, tuple(choices), BLOCKING, cells=cells)
        )
    return likely


def _has_likely_unit(name: str, commonest: str, hints: UnitHints) -> bool:
    is_plain_number = any(units.are_convertible(commonest, unit) for unit in ("%", "K"))
    return is_plain_number or bool(hints.asked or units.unit_in_name(name, commonest))


def _keep_as_written(
    name: str, seen: dict[Mark, str], totals: Counter[str], amounts: Amounts
) -> None:
    """A model's bare numbers may have been in any unit, so nothing can be converted for it."""
    for mark, unit in seen.items():
        if len(totals) > 1 or not units.is_currency(unit):
            amounts.remarks[mark] = f"was read in {unit}, but the training numbers named no unit"
    if amounts.remarks:
        wording = "The model's numbers named no unit, so these were used as written: {}."
        choices = [
            Choice(f"It was in {u}", "units", (f"{name}={u}",))
            for u in units.neighbours(min(totals))
        ]
        detail = f"in '{name}', {_tally(totals)}"
        amounts.findings.append(
            question("unknown-unit", wording, detail, name, choices, as_read="That is right")
        )


def _unit_of_model(
    name: str, commonest: str, numbers: Numbers, seen: dict[Mark, str], hints: UnitHints
) -> str:
    """The likeliest unit of a model's column whose training numbers were bare."""
    if not units.are_convertible(commonest, "%"):
        if units.are_convertible(commonest, "K"):
            return "ones"
        return units.unit_in_name(name, commonest) or hints.asked
    low, high = hints.usual or (0.0, 100.0)
    size = max(abs(low), abs(high)) or 1.0
    shown = numbers.values[numbers.where(seen) & ~np.isnan(numbers.values)]
    percent = float(np.abs(shown).max(initial=0)) * (100 if commonest == units.FRACTION else 1)
    readings = {"%": percent, units.FRACTION: percent / 100}
    fitting = [unit for unit, value in readings.items() if low <= value <= size]
    if len(fitting) == 1:
        return fitting[0]
    if size <= 1.25 or not percent:
        return units.FRACTION
    return min(readings, key=lambda unit: abs(math.log(readings[unit] / size)))


def _convert(
    name: str, numbers: Numbers, seen: dict[Mark, str], amounts: Amounts, hints: UnitHints
) -> None:
    target, converted, foreign = amounts.unit, Counter[str](), Counter[str]()
    converted_marks, foreign_marks = [], []
    for mark, unit in seen.items():
        rows = numbers.where([mark]) & ~np.isnan(numbers.values)
        count = int(np.count_nonzero(rows))
        if not target or not units.are_convertible(unit, target):
            amounts.values[rows] = np.nan
            amounts.remarks[mark] = f"is in {unit}, which cannot be converted to {target}"
            foreign[unit] += count
            foreign_marks.append(mark)
        elif not units.are_same(unit, target):
            amounts.values[rows] = units.convert(amounts.values[rows], unit, target)
            if mark != BARE or unit != units.FRACTION or target != "%" or hints.recorded == "":
                amounts.remarks[mark] = f"was converted from {unit} to {target}"
                converted[units.usual_name(unit)] += count
                converted_marks.append(mark)
    if target:
        amounts.findings += _about_unit(
            name, target, +converted, numbers.cells_with(converted_marks), hints
        )
    if target and +foreign:
        amounts.findings.append(
            _about_foreign(name, target, +foreign, numbers.cells_with(foreign_marks), hints)
        )


def _about_unit(
    name: str, target: str, converted: Counter[str], cells: MarkedCells | None, hints: UnitHints
) -> Iterator[Finding]:
    if converted:
        detail = f"in '{name}', {_tally(converted)} to {target}"
        choices = (_as_category(name),) if hints.recorded is None else ()
        yield Finding("converted", "Units were converted: {}.", detail, name, choices, cells=cells)
    elif hints.recorded is None:
        wording = "Numbers were read in their unit: {}."
        yield Finding("unit", wording, f"'{name}' in {listed([target])}", name)


def _about_foreign(
    name: str, target: str, foreign: Counter[str], cells: MarkedCells | None, hints: UnitHints
) -> Finding:
    detail = f"'{name}' is in {target}, but for {_tally(foreign)}"
    if hints.asked or hints.recorded is not None:
        wording = "Numbers in a unit that cannot be converted were read as missing: {}."
        return question(
            "mixed-units", wording, detail, name, (), as_read="That is right", cells=cells
        )
    wording = "Some units do not convert: {}. Correct them, or name the one to keep (--units)."
    keeping = [
        Choice(f"Keep {unit}; the rest are missing", "units", (f"{name}={unit}",))
        for unit in [target, *foreign][:3]
    ]
    choices = (*keeping, _as_category(name))
    return Finding("mixed-units", wording, detail, name, choices, BLOCKING, cells=cells)


def _about_flags(name: str, numbers: Numbers, flags: dict[Mark, int]) -> Finding:
    return question(
        "flags",
        "Letters after some numbers were taken as flags, and the numbers kept: {}. Is that right?",
        f"{listed((mark.text for mark in flags), 5)} in '{name}'",
        name,
        [_as_category(name)],
        as_read="They are flags",
        cells=numbers.cells_with(flags),
    )


def _as_category(name: str) -> Choice:
    return Choice("Read as a category", "kinds", (f"{name}=category",))


def _tally(totals: Counter[str]) -> str:
    commonest: Sequence[tuple[str, int]] = totals.most_common(4)
    return ", ".join(f"{counted(count, 'cell')} in {listed([unit])}" for unit, count in commonest)
