"""What --spline, --interact and --reference say. A column's name may hold any mark that they use,
so each entry is read against the names that there are."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from pycore.errors import SettingsError, listed, suggestion
from pycore.settings import Settings
from pycore.table.categories import match_levels
from pycore.table.columns import NO_LEVEL, Column, Table

TERM_SETTINGS = ("spline", "interact", "reference")
USUAL_KNOTS, KNOTS = 4, range(3, 11)
_MARKS = {"spline": ":", "interact": "*", "reference": "="}
_NOUNS = {"spline": "spline", "interact": "interaction", "reference": "reference level"}


def halves(setting: str, entry: str, names: Collection[str]) -> tuple[str, str]:
    """A column, and its knots, its partner or its level. Nothing is checked."""
    if entry in names:
        return entry, ""
    cuts = [place for place, letter in enumerate(entry) if letter == _MARKS[setting]]
    ways = [(entry[:cut].strip(), entry[cut + 1 :].strip()) for cut in cuts] or [(entry, "")]
    return max(ways, key=lambda way: (way[0] in names, setting == "interact" and way[1] in names))


def entry_of(setting: str, name: str, other: str) -> str:
    return f"{name}{_MARKS[setting]}{other}" if other else name


def columns_in(setting: str, entry: str, names: Collection[str]) -> tuple[str, ...]:
    name, other = halves(setting, entry, names)
    return (name, other) if setting == "interact" and other else (name,)


def named_columns(settings: Settings, names: Collection[str]) -> set[str]:
    return {
        name
        for setting in TERM_SETTINGS
        for entry in getattr(settings, setting)
        for name in columns_in(setting, entry, names)
    }


def splines_in(entries: Iterable[str], names: Collection[str]) -> dict[str, int]:
    """How many knots each column is to have."""
    counts = {}
    for entry in entries:
        name, count = halves("spline", entry, names)
        if count and count not in map(str, KNOTS):
            raise SettingsError(
                f"A spline (--spline) has from {KNOTS[0]} to {KNOTS[-1]} knots, as in "
                f"{name}:5, not '{count}'."
            )
        counts[name] = int(count or USUAL_KNOTS)
    return counts


def pairs_in(entries: Iterable[str], names: Collection[str]) -> list[tuple[str, str]]:
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for entry in entries:
        first, second = halves("interact", entry, names)
        if not second or ("*" in second and second not in names):
            raise SettingsError(
                f"An interaction (--interact) is between two columns, as in Age*Sex, not '{entry}'."
            )
        if first == second:
            raise SettingsError(
                f"'{first}' cannot interact with itself. For a curve, give it a spline (--spline)."
            )
        pairs.setdefault(frozenset((first, second)), (first, second))
    return list(pairs.values())


def references_in(entries: Iterable[str], names: Collection[str]) -> dict[str, str]:
    levels = {}
    for entry in entries:
        name, level = halves("reference", entry, names)
        if not level:
            raise SettingsError(
                f"A reference level (--reference) is given as COLUMN=LEVEL, not '{entry}'."
            )
        levels[name] = level
    return levels


def reference_code(column: Column, settings: Settings) -> int | None:
    """The place among a category's levels of the one that was chosen, if any was."""
    names = {column.name, *settings.features, str(settings.target)}
    level = references_in(settings.reference, names).get(column.name)
    if level is None:
        return None
    if column.levels is None:
        raise SettingsError(
            f"'{column.name}' holds numbers, which have no reference level (--reference). If they "
            "are codes, make it a category (--categorical)."
        )
    code = int(match_levels([level], column.levels)[0])
    if code == NO_LEVEL:
        raise SettingsError(
            f"'{column.name}' has no level '{level}' to be the reference (--reference). "
            f"{suggestion(level, column.levels)}"
        )
    return code


def with_terms(
    settings: Settings, table: Table, used: Table, reasons: Mapping[str, str]
) -> tuple[Settings, list[str]]:
    """The settings with only the terms that the `used` columns can have, and why each other was
    left out. So a choice survives while its feature is unticked, and comes back with it."""
    names = set(table.names)
    splines, pairs = splines_in(settings.spline, names), pairs_in(settings.interact, names)
    references = references_in(settings.reference, names)
    for name in sorted(named_columns(settings, names)):
        table[name]
    asked = {
        "spline": [(n, "" if count == USUAL_KNOTS else str(count)) for n, count in splines.items()],
        "interact": pairs,
        "reference": list(references.items()),
    }
    kept: dict[str, list[str]] = {setting: [] for setting in asked}
    unused = []
    for setting, entries in asked.items():
        for name, other in entries:
            columns = (name, other) if setting == "interact" else (name,)
            absent = [column for column in columns if column not in settings.features]
            if setting == "reference" and name == settings.target and used[name].levels:
                absent = []
            if absent:
                unused.append(_why_unused(setting, columns, absent[0], reasons))
                continue
            if setting == "reference":
                code = reference_code(used[name], settings) or 0
                kept[setting].append(entry_of(setting, name, (used[name].levels or ())[code]))
            else:
                kept[setting].append(entry_of(setting, name, other))
    settings = replace(settings, **kept)  # type: ignore[arg-type]
    for problem in _problems(settings, used):
        raise SettingsError(problem)
    return settings, unused


def _why_unused(setting: str, columns: Iterable[str], name: str, reasons: Mapping[str, str]) -> str:
    why = f"is {reasons[name]}, and not a feature" if name in reasons else "is not a feature"
    return f"The {_NOUNS[setting]} of {listed(columns)} was left out: '{name}' {why} (--features)."


def _problems(settings: Settings, used: Table) -> Iterator[str]:
    is_polynomial = settings.degree is not None or settings.model == "polynomial"
    has_powers = is_polynomial and settings.degree != 1 and settings.applies("degree")
    if has_powers and (settings.spline or settings.interact):
        yield (
            "A polynomial (--degree) already has every power and product, so it takes no splines "
            "or interactions (--spline, --interact). Choose one or the other."
        )
    for name in splines_in(settings.spline, settings.features):
        if used[name].levels is not None:
            yield (
                f"'{name}' is a category, and only a number can have a spline. Take it out of "
                "the splines (--spline)."
            )
