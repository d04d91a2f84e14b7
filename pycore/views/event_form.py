"""The page's way to a time to an event: the question, then the event, its value and the horizon."""

from collections.abc import Mapping

from pycore.errors import PycoreError
from pycore.evaluation.follow_up_questions import about_columns, changes_for
from pycore.learners import AllSettings
from pycore.options import as_text, flag_name
from pycore.outcomes.events import states_of
from pycore.outcomes.survival import Survival
from pycore.plain import Json
from pycore.recipe.follow_up import FollowUp, may_be_event
from pycore.recipe.roles import with_outcome
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.views import blocks

EVENT_SETTINGS = ("event", "event_value", "horizon")


def event_choices(table: Table, flags: Mapping[str, str]) -> dict[str, Json]:
    """What the fields of `EVENT_SETTINGS` offer. They stay whole while another setting is wrong."""
    target, event = flags.get("target", ""), flags.get("event", "")
    names = []
    if target in table and table[target].levels is None:
        names = [c.name for c in table.columns if c.name != target and may_be_event(c)]
    if event and event not in names:
        names.append(event)
    found: dict[str, Json] = {name: {"usual": ""} for name in EVENT_SETTINGS}
    found["event"] = {"choices": [(name, name) for name in names], "usual": "none"}
    if not (event in table and target in table):
        return found
    try:
        found["event_value"]["choices"] = [(state, state) for state in states_of(table[event])]
        pair = with_outcome(Table("", [table[target], table[event]]), (target, event))
        asked = Settings(target=target, event=event, event_value=flags.get("event-value"))
        used = Survival.settled(pair, asked)
    except PycoreError:
        return found
    for name in EVENT_SETTINGS[1:]:
        found[name]["usual"] = as_text(getattr(used, name))
    return found


def question(table: Table, flags: Mapping[str, str]) -> list[Json]:
    try:
        asked = AllSettings.parse(flags)
    except PycoreError:
        return []  # a setting is being typed
    return list(map(blocks.asking, about_columns(table, asked)))


def with_event(flags: Mapping[str, str], event: str) -> dict[str, str]:
    """The form's settings once another event column is picked, or none."""
    kept = {flag: value for flag, value in flags.items() if flag not in ("event", "event-value")}
    if not event:
        of_survival = {"horizon": kept.get("horizon"), "model": "cox", "task": "survival"}
        return {flag: value for flag, value in kept.items() if of_survival.get(flag) != value}
    changes = changes_for(FollowUp(kept.get("target", ""), event), AllSettings.parse(kept))
    kept |= {
        flag_name(name): as_text(values) if any(values) else "" for name, values in changes.items()
    }
    return {flag: value for flag, value in kept.items() if value} | {"event": event}
