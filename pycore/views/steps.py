"""A table's steps as the page lists and edits them. Each is a line of one of the settings."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pycore.errors import PycoreError, counted, listed
from pycore.formulas.syntax import FormulaError, parse, parse_derived, quoted_name
from pycore.learners import AllSettings
from pycore.options import as_text
from pycore.plain import Json
from pycore.recipe.date_parts import with_date_parts
from pycore.recipe.shaping import Shaped, shape, steps_in, tied_to
from pycore.recipe.term_settings import TERM_SETTINGS, entry_of, halves
from pycore.settings import Settings
from pycore.table.columns import Column, Table

# In the order in which they apply.
SHAPING = ("derive", "date-parts", "drop-duplicates", "filter")
_NAMES, _LISTS = ("target", "group", "time-split"), ("features", "leave-out", "categorical")
_TITLES = {
    "derive": "New column",
    "date-parts": "Parts of the dates in",
    "drop-duplicates": "Drop duplicates, comparing the columns",
    "filter": "Keep rows where",
}


class Step(NamedTuple):
    kind: str
    text: str


def steps_of(flags: Mapping[str, str]) -> list[Step]:
    lines = ((kind, line.strip()) for kind in SHAPING for line in flags.get(kind, "").split("\n"))
    return [Step(*step) for step in dict.fromkeys(lines) if step[1]]


def _as_flags(steps: list[Step]) -> dict[str, str]:
    lines = {kind: [step.text for step in steps if step.kind == kind] for kind in SHAPING}
    return {kind: "\n".join(texts) for kind, texts in lines.items() if texts}


def _settings(table: Table, flags: Mapping[str, str]) -> Settings:
    return with_date_parts(table, AllSettings.parse({kind: flags.get(kind) for kind in SHAPING}))


def shaped_for(table: Table, flags: Mapping[str, str]) -> Shaped:
    return shape(table, _settings(table, flags))


def shaped_or_as_read(table: Table, flags: Mapping[str, str]) -> Shaped:
    try:
        return shaped_for(table, flags)
    except PycoreError:
        return Shaped(table)  # the list of steps tells of the mistake


def problem_json(error: PycoreError) -> Json:
    if isinstance(error, FormulaError):
        text, start, end = error.formula, error.start, error.end
        return {"text": error.problem, "marked": [text[:start], text[start:end] or " ", text[end:]]}
    return {"text": str(error), "marked": None}


def listing(table: Table, flags: Mapping[str, str]) -> Json:
    """Each step with what it does. After a mistake, the steps that are sound still say so."""
    steps, problems = steps_of(flags), {}
    try:
        sound, shaped = steps, shaped_for(table, flags)
    except PycoreError:
        sound, shaped = [], Shaped(table)
        for step in steps:
            try:
                shaped = shaped_for(table, _as_flags([*sound, step]))
                sound.append(step)
            except PycoreError as error:
                problems[step] = problem_json(error)
                if len(problems) > 5:
                    break
    effects = dict(zip(sound, _effects(sound, shaped), strict=True))
    found = [
        step._asdict()
        | {
            "title": _TITLES[step.kind],
            "effect": effects.get(step, ""),
            "problem": problems.get(step),
        }
        for step in steps
    ]
    return {"steps": found, "names": shaped.whole.names, "rows": shaped.rows, "kept": _kept(shaped)}


def _kept(shaped: Shaped) -> str:
    if shaped.kept is None:
        return ""
    return f"{shaped.rows:,} of {counted(shaped.whole.rows, 'row')} kept."


def _effects(steps: list[Step], shaped: Shaped) -> Iterator[str]:
    exclusions = iter(shaped.exclusions)
    for kind, text in steps:
        if kind == "derive":
            name = parse_derived(text)[0]
            yield _about_column(shaped.whole[name], shaped.undefined.get(name, 0))
        elif kind == "date-parts":
            yield ""
        else:
            count = len(parse(text).conditions) if kind == "filter" else 1
            own = [found for _, found in zip(range(count), exclusions, strict=False)]
            words = f"Leaves out {counted(sum(each.rows for each in own), 'row')}"
            unknown = sum(each.unknown for each in own)
            yield f"{words}, {unknown:,} of them for a gap." if unknown else f"{words}."


def _about_column(column: Column, undefined: int) -> str:
    present = column.present
    if not len(present):
        words = "No values"
    elif column.levels is not None:
        words = listed(column.levels, 4)
    elif column.few_values is not None and set(column.few_values) <= {0, 1}:
        words = f"1 in {counted(int(present.sum()), 'row')}, and 0 in {int((1 - present).sum()):,}"
    else:
        words = f"{present.min():g} to {present.max():g}"
    if column.missing:
        words += f"; {counted(column.missing, 'gap')}"
    return f"{words}, {undefined:,} where it is undefined." if undefined else f"{words}."


def with_step(table: Table, flags: Mapping[str, str], kind: str, old: str, new: str) -> Json:
    """The settings with one step added, changed or removed, and what it would do."""
    if kind == "drop-duplicates" and not old:
        old = flags.get(kind, "")
    steps, added = steps_of(flags), steps_of({kind: new})
    place = steps.index(Step(kind, old)) if (kind, old) in steps else len(steps)
    steps[place : place + 1] = added
    if kind == "derive" and old and len(added) == 1:
        steps[place + 1 :] = [_after_renaming(step, old, new) for step in steps[place + 1 :]]
    changed = {name: value for name, value in flags.items() if name not in SHAPING} | _as_flags(
        steps
    )
    before, after = listing(table, flags), listing(table, changed)
    was_wrong = {step["text"] for step in before["steps"] if step["problem"]}
    for step in after["steps"]:
        if step["problem"] and (kind, step["text"]) in added:
            return {"problem": step["problem"]}
        if step["problem"] and step["text"] not in was_wrong:
            text = f"A later step would no longer work. Change it first. {step['problem']['text']}"
            return {"problem": step["problem"] | {"text": text}}
    if not after["rows"]:
        return {"problem": {"text": "No row would be kept.", "marked": None}}
    effects = [step["effect"] for step in after["steps"] if (kind, step["text"]) in added]
    if kind in ("filter", "drop-duplicates"):
        effects.append(after["kept"])
    gone = [name for name in before["names"] if name not in after["names"]]
    made = [name for name in after["names"] if name not in before["names"]]
    changed |= _terms_following(changed, dict(zip(gone, made, strict=False)), before["names"])
    return {"effect": " ".join(effects), "settings": _following(changed, gone, made)}


def _after_renaming(step: Step, old_entry: str, new_entry: str) -> Step:
    """A later step follows a derived column to its new name. Mistakes are pointed at elsewhere."""
    try:
        old, new = parse_derived(old_entry)[0], parse_derived(new_entry)[0]
        if old == new:
            return step
        if step.kind == "derive":
            name, formula = parse_derived(step.text)
            start = f"{quoted_name(name)} = "
        elif step.kind == "filter":
            start, formula = "", parse(step.text)
        else:
            names = getattr(AllSettings.parse({step.kind: step.text}), step.kind.replace("-", "_"))
            return Step(step.kind, as_text(tuple(new if name == old else name for name in names)))
    except PycoreError:
        return step
    if old not in formula.columns:
        return step
    return Step(step.kind, start + formula.with_renamed(old, new))


def _terms_following(
    flags: Mapping[str, str], renamed: Mapping[str, str], names: list[str]
) -> dict[str, str]:
    changed = {}
    for setting in filter(flags.__contains__, TERM_SETTINGS if renamed else ()):
        entries = []
        for entry in getattr(AllSettings.parse({setting: flags[setting]}), setting):
            name, other = halves(setting, entry, names)
            other = renamed.get(other, other) if setting == "interact" else other
            entries.append(entry_of(setting, renamed.get(name, name), other))
        changed[setting] = as_text(tuple(entries))
    return changed


def _following(flags: dict[str, str], gone: list[str], made: list[str]) -> dict[str, str]:
    """The other settings follow a column that is renamed, and a new one joins chosen features."""
    renamed = dict(zip(gone, made, strict=False))
    flags = {
        name: renamed.get(value, value) if name in _NAMES else value
        for name, value in flags.items()
    }
    for name in filter(flags.__contains__, _LISTS):
        names = getattr(AllSettings.parse({name: flags[name]}), name.replace("-", "_"))
        names = [renamed.get(each, each) for each in names if each in renamed or each not in gone]
        if name == "features" and made:
            steps = steps_in(AllSettings.parse({"derive": flags.get("derive")}))
            tied = tied_to(flags.get("target", ""), steps, made)
            names += [each for each in made[len(gone) :] if each not in tied]
        flags[name] = as_text(tuple(names))
    return {name: value for name, value in flags.items() if value}
