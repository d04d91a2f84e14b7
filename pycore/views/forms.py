"""The page's forms, described from the options themselves."""

import csv
import io
import re
from collections.abc import Mapping
from itertools import islice

from pycore.charts import explaining
from pycore.charts.figure import class_colours
from pycore.errors import PycoreError, listed
from pycore.learners import LEARNERS, SEARCHED, AllSettings, resolve
from pycore.model.contributions import contributions_of_likeliest
from pycore.model.inputs import DateInput
from pycore.model.model import Model
from pycore.model.predict import has_intervals, predict_blocks
from pycore.model.raw_cells import cells_for_levels
from pycore.notices import changes_of
from pycore.numerals import number, percent
from pycore.options import Options, as_text, flag_name
from pycore.outcomes import OUTCOMES
from pycore.outcomes.unsure import rule_words
from pycore.plain import Json
from pycore.recipe.features import OTHER, CategoryFeature, NumberFeature
from pycore.recipe.roles import likely_target, reason_to_leave_out
from pycore.recipe.selection import Selection, select
from pycore.settings import NO_COLUMN, Reading, Settings
from pycore.table.columns import Table, number_text
from pycore.table.samples import SAMPLES
from pycore.views import blocks
from pycore.views.event_form import EVENT_SETTINGS, event_choices, with_event
from pycore.views.steps import SHAPING, shaped_for
from pycore.views.term_form import term_form, without_absent_terms

_SECTIONS = ("Model", "Learning", "Preparation", "Checks")
_YES_OR_NO = [("false", "No"), ("true", "Yes")]
NAMING_COLUMNS = (
    "target",
    "features",
    "leave-out",
    "categorical",
    "group",
    "time-split",
    "event",
    "exposure",
)


def fields(kind: type[Options], used: Options | None = None) -> dict[str, Json]:
    """`usual` is the value that applies while the field is left empty."""
    return {
        name: {
            "name": flag_name(name),
            "label": spec.label,
            "help": spec.help,
            "choices": _YES_OR_NO if spec.kind == "flag" else list(spec.choices.items()),
            "usual": as_text(getattr(used or kind(), name)),
            "automatic": getattr(kind(), name) is None,
        }
        for name, spec in kind.specs().items()
    }


def suited_to(table: Table, flags: Mapping[str, str]) -> tuple[dict[str, str], str]:
    """Settings from a link or another table, less those that name columns which this one lacks."""
    kept, absent, target = dict(flags), [], likely_target(table)
    if table.is_sample and table.name in SAMPLES and not kept.keys() & {"target", "task", "event"}:
        kept = {**SAMPLES[table.name].outcome_flags, **kept}
    try:
        table = shaped_for(table, flags).whole
    except PycoreError:
        # Dropping a filter would train on other rows than were meant, so it stays to be mended.
        return {"target": target} | kept, "A step does not suit this table. See it under Data."
    for name in NAMING_COLUMNS:
        value = getattr(AllSettings.parse({name: flags.get(name)}), name.replace("-", "_"))
        if name == "time-split" and value == NO_COLUMN:
            continue
        if lacking := [
            n for n in ([value] if isinstance(value, str) else value or ()) if n not in table
        ]:
            absent += lacking
            del kept[name]
    if flags.get("event") and (flags.get("target") in absent or "event" not in kept):
        kept = with_event(kept, "")
    absent = list(dict.fromkeys([*absent, *without_absent_terms(table, kept)]))
    notice = ""
    if absent:
        specs = AllSettings.specs()
        changed = [
            spec.label for n, spec in specs.items() if _is_changed(flag_name(n), flags, kept)
        ]
        notice = f"This table has no column {listed(absent)}, so these settings were changed: "
        notice += f"{', '.join(changed)}."
    return {"target": target} | kept, notice


def _is_changed(flag: str, before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    return flag in before and before[flag] != after.get(flag)


def settings_form(table: Table, flags: Mapping[str, str], *, backends: bool) -> Json:
    selection, used, error = _as_far_as_valid(table, flags)
    described = fields(AllSettings, used)
    table = selection.source if selection else table
    classes = selection.target.levels if selection else None
    described["positive"]["choices"] = [(name, name) for name in classes or ()]
    described["group"] |= {
        "choices": [(name, name) for name in table.names],
        "usual": used.group or "none",
    }
    timed = [column.name for column in table.columns if column.kind == "date"]
    timed += [column.name for column in table.columns if column.kind == "number"]
    described["time_split"] |= {
        "choices": [(NO_COLUMN, "None: split at random"), *((name, name) for name in timed)],
        "usual": used.time_split or NO_COLUMN,
    }
    numbers = [c.name for c in table.columns if c.levels is None and c.name != used.target]
    described["exposure"] |= {"choices": [(name, name) for name in numbers], "usual": "none"}
    for name, offer in event_choices(table, flags).items():
        described[name] |= offer
    has_events = bool(described["event"]["choices"])
    # While a chosen regression is all that sets the task, the other regressions stay on offer.
    is_text = selection and selection.source[selection.target.name].levels is not None
    if used.task and (is_text or used.event or flags.get("task") or not flags.get("model")):
        unsuited = {kind.regression for task, kind in OUTCOMES.items() if task != used.task}
        if selection and used.task in ("numbers", "counts") and selection.target.values.min() >= 0:
            unsuited -= {"linear", "poisson"}
        if has_events:
            unsuited -= {"cox"}
        offered = described["model"]["choices"]
        described["model"]["choices"] = [choice for choice in offered if choice[0] not in unsuited]
    specs = AllSettings.specs()

    def is_shown(name: str) -> bool:
        hidden = {"positive": len(classes or ()) != 2, "backend": not backends}
        if name in EVENT_SETTINGS:
            may_start = has_events and (used.applies(name) or flags.get("model") == "cox")
            return bool(flags.get("event") or flags.get(flag_name(name))) or (
                name == "event" and may_start
            )
        return bool(flags.get(flag_name(name))) or (used.applies(name) and not hidden.get(name))

    target = flags.get("target")
    reasons = {str(used.group): "the group", **(selection.left_out if selection else {})}
    features = [
        {
            "name": column.name,
            "used": column.name in used.features,
            "reason": reasons.get(column.name) or reason_to_leave_out(column) or "",
        }
        for column in table.columns
        if column.name not in (target, used.event, used.exposure, flags.get("group"))
    ]
    sections = [
        {
            "title": title,
            "fields": [
                described[n] for n, spec in specs.items() if spec.section == title and is_shown(n)
            ],
        }
        for title in _SECTIONS
    ]
    others = {
        flag: value
        for flag, value in flags.items()
        if flag in ("categorical", "threshold", "confidence", "tune-threshold")
    }
    also = ", ".join(
        f"{specs[flag.replace('-', '_')].label.lower()}: {value}" for flag, value in others.items()
    )
    terms = term_form(table, selection, flags, used)
    return {
        "sections": sections,
        "features": features,
        "terms": terms,
        "error": error,
        "also": also,
        "unit": _unit(used),
    }


def _unit(used: Settings) -> str | None:
    """What one step of the run would be, if it can be watched a step at a time."""
    learner = LEARNERS.get(used.model or "")
    return learner.unit if learner and learner.most_rounds(used) else None


def with_model(flags: Mapping[str, str], model: str) -> dict[str, str]:
    """The form's settings once another kind of model is picked, less those of other kinds."""
    chosen, before = AllSettings(model=model), LEARNERS.get(flags.get("model", ""))
    idle = {"model", *(name for name in SEARCHED if not chosen.applies(name))}
    if not model or (before and before.unit != LEARNERS[model].unit):
        idle = set(SEARCHED)  # a rate that suits trees does not suit a network
    kept = {flag: value for flag, value in flags.items() if flag.replace("-", "_") not in idle}
    if model in ("linear", "poisson", "cox"):
        kept.pop("task", None)  # each implies its own
    if model in ("linear", "cox"):
        kept.pop("exposure", None)
    elif flags.get("model") == "poisson" and model not in ("", "poisson", "logistic", "cox"):
        kept["task"] = "counts"
    return kept | {"model": model} if model else kept


def _as_far_as_valid(
    table: Table, flags: Mapping[str, str]
) -> tuple[Selection | None, Settings, str]:
    """The form stays whole while one value is wrong, by leaving out ever more of the settings."""
    error, least = "", ("target", *SHAPING)
    fuller = ("features", "model", "optimizer", "event", "event-value")
    for kept in (flags, (*least, *fuller), least, ("target",)):
        tries = [{name: flags.get(name) for name in kept}]
        for tried in tries:
            try:
                selection = select(table, AllSettings.parse(tried))
                return selection, resolve(selection), error
            except PycoreError as problem:
                error = error or str(problem)
                # While a question is open, the form is the one that an answer would give.
                if len(tries) == 1 and problem.choices:
                    tries.append(tried | changes_of(problem.choices[0]))
    return None, AllSettings(), error


def case_form(model: Model) -> list[Json]:
    found: list[Json] = []
    for feature in model.fields:
        if isinstance(feature, DateInput):
            found.append(
                {"name": feature.name, "levels": None, "value": feature.usual, "hint": "YYYY-MM-DD"}
            )
        elif isinstance(feature, CategoryFeature):
            commonest = max(zip(feature.shares, feature.levels, strict=False), default=(0, ""))[1]
            # A formula may only ask whether it is one word, and then another must be on offer.
            has_other = feature in model.inputs and feature.shares[-1] > 1e-9
            levels = (*feature.levels, OTHER) if has_other else feature.levels
            found.append({"name": feature.name, "levels": levels, "value": commonest, "hint": ""})
        elif isinstance(feature, NumberFeature):
            value = number_text(float(f"{min(max(feature.fill, feature.low), feature.high):.6g}"))
            found.append(
                {
                    "name": feature.name,
                    "levels": None,
                    "value": value,
                    "hint": f"{feature.low:.6g} to {feature.high:.6g} {feature.unit}".strip(),
                }
            )
    return found


def _as_cells(model: Model, case: Mapping[str, str]) -> dict[str, str]:
    """A level that was picked from a list must not be recoded a second time."""
    cells, expected = dict(case), model.expected(with_outcome=False)
    for feature in model.fields:
        name = feature.name
        if isinstance(feature, CategoryFeature) and name in case and expected[name].edits.recodes:
            cells[name] = cells_for_levels(feature, expected[name]).get(case[name], case[name])
    return cells


def case_view(model: Model, case: Mapping[str, str]) -> list[Json]:
    outcome = model.outcome
    has_interval = has_intervals(model)
    cells = _as_cells(model, case)
    (block,) = predict_blocks(model, cells, Reading(), lambda _: None, interval=has_interval)
    answer = {name: column[0] for name, column in block.added.items()}
    notes = [blocks.notice(f"{note}.") for note in answer["note"].split("; ") if note]
    if "too extreme" in answer["note"]:
        return notes
    if outcome.classes:
        chances = [answer[f"p_{name}"] for name in outcome.classes]
        colours = class_colours(outcome.baseline)
        found = [blocks.text(f"{outcome.name}: {answer['prediction']}", "answer")]
        found.append(
            {
                "kind": "bars",
                "items": [
                    {
                        "label": name,
                        "share": float(chance),
                        "text": percent(chance),
                        "colour": colours[k],
                    }
                    for k, (name, chance) in enumerate(zip(outcome.classes, chances, strict=True))
                ],
            }
        )
        threshold, floor = model.settings.threshold, model.settings.confidence
        if threshold != 0.5 or floor:
            rules = rule_words(outcome.classes, outcome.positive, threshold, floor)
            found.append(blocks.text(rules, "quiet"))
    elif outcome.horizon:
        found = [blocks.text(f"The {outcome.response_name}: {percent(answer['risk'])}", "answer")]
    else:
        found = [blocks.text(f"{outcome.name}: {number(answer['prediction'], 4)}", "answer")]
        if outcome.exposure:
            rate = f"The rate is {number(answer['rate'], 4)} for each unit of {outcome.exposure}."
            found.append(blocks.text(rate))
        if has_interval:
            found.append(
                blocks.text(
                    f"95% prediction interval: {number(answer['lower'], 4)} to "
                    f"{number(answer['upper'], 4)}."
                )
            )
    moves = contributions_of_likeliest(model, block.features)
    return [*found, *notes, explaining.contributions(*moves, outcome.spread / 2)]


def predictions_preview(text: str, rows: int, answer: str) -> Json:
    """The start of the CSV, with the added columns first so that they are in view."""
    names, *lines = islice(csv.reader(io.StringIO(text)), rows + 1)
    first = names.index(answer)
    order = [*range(first, len(names)), *range(min(first, 20))]

    def short(place: int, cell: str) -> str:
        is_computed = first <= place < len(names) - 1 and re.fullmatch(r"-?[0-9.]{12,}(e.*)?", cell)
        return number(float(cell), 4) if is_computed else cell

    cells = [[short(place, line[place]) for place in order] for line in lines]
    return blocks.table("The first rows", [names[place] for place in order], cells) | {"csv": ""}
