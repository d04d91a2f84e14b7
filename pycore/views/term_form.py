"""Splines, interactions and reference levels for those who pick them from lists."""

from collections.abc import Mapping

from pycore.learners import AllSettings
from pycore.options import as_text
from pycore.plain import Json
from pycore.recipe.features import MOST_LEVELS
from pycore.recipe.selection import Selection
from pycore.recipe.term_settings import TERM_SETTINGS, USUAL_KNOTS, columns_in, entry_of, halves
from pycore.settings import Settings
from pycore.table.columns import Table

# What adds one, and the label of its row.
_WORDS = {
    "spline": ("Add a curve (spline) for", "Knots of {}"),
    "interact": ("Add an interaction of", "{} interacts with"),
    "reference": ("Choose the reference level of", "Reference level of {}"),
}
_HELP = {
    "spline": "Its effect may then bend. More knots allow more bends.",
    "interact": "The effect of each may then depend on the other.",
    "reference": "The other levels are compared with it.",
}
_KNOTS_OFFERED = [str(count) for count in range(3, 8)]
_FEWEST_VALUES = 5


def _entries(flags: Mapping[str, str], setting: str) -> tuple[str, ...]:
    entries: tuple[str, ...] = getattr(AllSettings.parse({setting: flags.get(setting)}), setting)
    return entries


def _options(selection: Selection, setting: str) -> dict[str, list[str]]:
    """For each column that can have one: its knots, its partners or its levels."""
    names = list(selection.settings.features)
    columns = [selection.table[name] for name in names]
    if setting == "interact":
        return dict.fromkeys(names if len(names) > 1 else (), names)
    if setting == "spline":
        return {
            c.name: _KNOTS_OFFERED
            for c in columns
            if c.levels is None and (c.few_values is None or len(c.few_values) >= _FEWEST_VALUES)
        }
    if len(selection.target.levels or ()) > 2:  # of two, the positive class is chosen instead
        columns.append(selection.target)
    return {c.name: list(c.levels[:MOST_LEVELS]) for c in columns if c.levels and c.levels[1:]}


def term_form(
    table: Table, selection: Selection | None, flags: Mapping[str, str], used: Settings
) -> list[Json]:
    """Every entry has a row, however wrong it is, so that it can be removed."""
    groups: list[Json] = []
    names = set(table.names)
    for setting, (adding, label) in _WORDS.items():
        options = _options(selection, setting) if selection and used.applies(setting) else {}
        rows, taken = [], set()
        for entry in _entries(flags, setting):
            name, other = halves(setting, entry, names)
            other = other or (str(USUAL_KNOTS) if setting == "spline" else "")
            taken.add(frozenset(columns_in(setting, entry, names)))
            offered = options.get(name, [])
            if setting == "interact":
                offered = [partner for partner in offered if partner != name]
            is_used = options.keys() >= set(columns_in(setting, entry, names))
            rows.append(
                {
                    "entry": entry,
                    "name": name,
                    "label": label.format(name) + ("" if is_used else " (not in use)"),
                    "value": other,
                    "options": offered if other in offered else [other, *offered],
                }
            )
        firsts = {name: _first(setting, name, each, taken) for name, each in options.items()}
        addable = [(name, first) for name, first in firsts.items() if first]
        if rows or addable:
            words = {"setting": setting, "label": adding, "help": _HELP[setting]}
            groups.append(words | {"rows": rows, "addable": addable})
    return groups


def _first(setting: str, name: str, options: list[str], taken: set[frozenset[str]]) -> str:
    """What a new row starts with, or nothing if the column can have no more."""
    if setting == "interact":
        return next((o for o in options if o != name and frozenset((name, o)) not in taken), "")
    if frozenset((name,)) in taken:
        return ""
    return str(USUAL_KNOTS) if setting == "spline" else options[0]


def with_term(
    table: Table, flags: Mapping[str, str], setting: str, old: str, name: str, other: str
) -> dict[str, str]:
    """The flags that change as an entry is added (no `old`), changed, or removed (no `name`)."""
    entries = list(_entries(flags, setting))
    if setting != "interact" and name:  # a column has one at most
        old = next((e for e in entries if halves(setting, e, table.names)[0] == name), old)
    place = entries.index(old) if old in entries else len(entries)
    entries[place : place + 1] = [entry_of(setting, name, other)] if name else []
    changed = {setting: as_text(tuple(dict.fromkeys(entries)))}
    is_number = name in table and table[name].levels is None
    if setting == "reference" and is_number:
        # An outcome's codes must stay classes when it becomes a feature.
        changed["categorical"] = as_text(
            tuple(dict.fromkeys((*_entries(flags, "categorical"), name)))
        )
    return changed


def without_absent_terms(table: Table, flags: dict[str, str]) -> list[str]:
    """Take out the entries that name columns which the table lacks, and return those names."""
    absent, names = [], set(table.names)
    for setting in TERM_SETTINGS:
        entries = _entries(flags, setting)
        lacking = {e: [n for n in columns_in(setting, e, names) if n not in names] for e in entries}
        if any(lacking.values()):
            absent += [name for each in lacking.values() for name in each]
            flags[setting] = as_text(tuple(entry for entry in entries if not lacking[entry]))
            if not flags[setting]:
                del flags[setting]
    return absent
