"""Reading a time and its event column: which value is the event, and by when risks are wanted."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pycore.distributions import quantile
from pycore.errors import Choice, SettingsError, TableError, counted, listed, suggestion
from pycore.notices import Notice, warning
from pycore.outcomes.positive import usual_positive
from pycore.plain import Array
from pycore.settings import Settings
from pycore.table.categories import match_levels
from pycore.table.columns import NO_LEVEL, Column, number_text

MOST_STATES, _FEW_AT_HORIZON = 8, 10
CENSORED = re.compile(r"cens|alive|living|surviv", re.IGNORECASE)


def states_of(column: Column) -> tuple[str, ...]:
    """The values that an event column takes."""
    if column.is_tick_box:
        raise TableError(
            f"The event '{column.name}' is one value or a blank. Say whether a blank means 0.",
            [Choice("A blank means 0", "recode", (f"{column.name}:=0",))],
        )
    states = column.without_unused_levels().levels or ()
    if column.levels is None and column.few_values is not None:
        states = tuple(map(number_text, column.few_values.tolist()))
    if not 0 < len(states) <= MOST_STATES:
        raise SettingsError(
            f"'{column.name}' has too many values to say whether the event was seen. Choose a "
            "column such as 0 and 1 for the event (--event)."
        )
    return ("0", "1") if set(states) <= {"0", "1"} else states


def event_value(name: str, states: Sequence[str], asked: str | None) -> str:
    if asked is not None:
        place = int(match_levels([asked], states)[0])
        if place == NO_LEVEL:
            raise SettingsError(
                f"No row has '{asked}' in '{name}', so there are no events (--event-value). "
                f"{suggestion(asked, states)}"
            )
        return states[place]
    if len(states) != 2:
        raise TableError(
            f"'{name}' holds {listed(states, MOST_STATES)}. Say which is the event; any other "
            "then counts as censored.",
            [Choice(f"The event is {state}", "event_value", (state,)) for state in states],
        )
    others = [state for state in states if not CENSORED.match(state)]
    return others[0] if len(others) == 1 else usual_positive(states)


def about_event_value(used: Settings, states: Sequence[str]) -> list[Notice]:
    """For a value that was not asked for. Only 1 beside 0, under another name than one that
    speaks of censoring, goes without saying."""
    name, value = str(used.event), str(used.event_value)
    if tuple(states) == ("0", "1") and not CENSORED.search(name):
        return []
    (other,) = set(states) - {value}
    text = (
        f"'{value}' in '{name}' was taken as the event, and '{other}' as censored. Is that right?"
    )
    choices = [Choice(f"The event is {state}", "event_value", (state,)) for state in (value, other)]
    return [warning("event-value", text, [name], choices)]


def times_and_events(time: Column, event: Column, states: Sequence[str], value: str) -> Array:
    """For rows that have both."""
    if time.levels is not None:
        remedy = "Choose a column of durations."
        if time.kind == "date":
            remedy = f'Derive the days to it (--derive), as in "days = {time.name} - start".'
        raise TableError(f"A time to an event is a number, and '{time.name}' is not. {remedy}")
    if negative := int(np.count_nonzero(time.values < 0)):
        raise TableError(
            f"'{time.name}' is negative in {counted(negative, 'row')}, and a time to an event "
            "cannot be. Correct those rows, or leave them out."
        )
    event = event.as_category()
    places = match_levels(event.levels or (), states)[event.values]
    if unknown := np.unique(event.values[places == NO_LEVEL]).tolist():
        raise TableError(
            f"'{event.name}' holds {listed((event.levels or ())[code] for code in unknown)}, but "
            f"the model knows only {listed(states)}, with '{value}' as the event. Recode those "
            "rows (--recode)."
        )
    return np.column_stack([time.values, places == states.index(value)])


def _rounded_down(value: float) -> float:
    """To one digit, or to 15 or 25 and their like."""
    unit = 10.0 ** math.floor(math.log10(value))
    steps = (step for step in (9, 8, 7, 6, 5, 4, 3, 2.5, 2, 1.5) if step * unit <= value)
    return float(f"{next(steps, 1) * unit:.2g}")


def usual_horizon(truth: Array) -> float:
    """A round time that half of the rows reach, or else by which half of the events are seen."""
    middle, of_events = float(np.median(truth[:, 0])), truth[truth[:, 1] > 0, 0]
    if middle > 0 and np.any(of_events <= _rounded_down(middle)):
        return _rounded_down(middle)
    return float(np.median(of_events)) or float(truth[:, 0].max())


def require_follow_up(name: str, truth: Array, horizon: float) -> None:
    if truth[:, 0].max() < horizon:
        raise SettingsError(
            f"The horizon, {horizon:g}, is past the end of follow-up: no '{name}' is above "
            f"{truth[:, 0].max():g}. Check their unit, or train with an earlier horizon."
        )


def about_horizon(truth: Array, horizon: float) -> list[Notice]:
    reaching = int(np.count_nonzero(truth[:, 0] >= horizon))
    if reaching >= _FEW_AT_HORIZON:
        return []
    text = (
        f"Under {_FEW_AT_HORIZON} rows are followed as far as the horizon, {horizon:g}, so the "
        "risks by then are very uncertain. An earlier horizon rests on more."
    )
    return [warning("few-at-horizon", text)]


def with_horizon(truth: Array, settings: Settings) -> Settings:
    name, of_events = str(settings.target), truth[truth[:, 1] > 0, 0]
    if not len(of_events):
        raise TableError(
            f"There are no events: no row has {settings.event} = {settings.event_value}, so there "
            "is nothing to learn. Check the event's column and its value (--event-value)."
        )
    horizon = settings.horizon or usual_horizon(truth)
    require_follow_up(name, truth, horizon)
    if of_events.min() > horizon:
        raise SettingsError(
            f"No event is seen by the horizon, {horizon:g}, so every risk would be 0. Choose a "
            f"later one (--horizon), in the unit of '{name}'."
        )
    return replace(settings, horizon=horizon)


def round_times(truth: Array, horizon: float) -> Array:
    """For a table of the baseline: evenly spaced, so that none is anybody's own time."""
    last = max(quantile(truth[:, 0], 0.95), horizon)
    step = max(horizon / 5, horizon * math.ceil(last / horizon / 25) if last > 5 * horizon else 0)
    times = [float(f"{step * count:.10g}") for count in range(1, int(last / step) + 1)]
    return np.array(sorted({horizon, *(t for t in times if not math.isclose(t, horizon))}))
