"""Who stayed free of the event, and for how long: Kaplan-Meier curves, overall and by group."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pycore.charts.kaplan_meier import MOST_BANDS, Drawn, round_times, survival_curves
from pycore.charts.left_out import commonest, without_gaps
from pycore.errors import counted
from pycore.evaluation.evaluation import as_subgroups
from pycore.evaluation.kaplan_meier import Estimate, follow_up, log_rank
from pycore.numerals import number, p_value, percent
from pycore.plain import Array, Json
from pycore.recipe.features import OTHER
from pycore.table.columns import NO_LEVEL, Column, number_text
from pycore.table.disclosure import LEAST_ROWS, Crowd
from pycore.views import blocks
from pycore.work import Progress, Work

TITLE = "Kaplan-Meier curve"
MOST_CURVES = 8
MOST_STEPS = 400
_STEPS_BETWEEN_TICKS = 10  # in a report


class Times(NamedTuple):
    """A time to an event. `groups` numbers the rows that are related."""

    name: str
    truth: Array
    groups: Array | None
    horizon: float


def time_text(time: float | None) -> str:
    return "not reached" if time is None else number(time)


def _count_text(count: int) -> str:
    """Short enough for six to fit across a phone."""
    return f"{count:,}" if count < 100_000 else f"{count / 1000:.0f}k"


def _with_interval(texts: Sequence[str]) -> str:
    value, low, high = texts
    return value if value == low == high else f"{value} ({low} to {high})"


def _free_at(estimate: Estimate, horizon: float) -> list[float | None]:
    return [float(share) if share == share else None for share in estimate.at(horizon)]


def _free_text(estimate: Estimate, horizon: float) -> str:
    free = _free_at(estimate, horizon)
    if free[0] is None:
        return "not followed so long"
    return percent(free[0]) if free[1] is None else _with_interval(list(map(percent, free)))


def _drawn(name: str, estimate: Estimate, ticks: Array) -> Drawn:
    steps = estimate.curve.times[estimate.curve.events > 0]
    if len(steps) > MOST_STEPS:
        # Some evenly spread in time, and some evenly among the events, so that no step shows.
        even = np.linspace(0, steps[-1], MOST_STEPS // 2)
        steps = np.union1d(even, steps[:: 2 * len(steps) // MOST_STEPS + 1])
    times = np.concatenate([[0], steps, [estimate.end]])
    lines = np.column_stack([np.ones(3), estimate.at(times[1:])])
    return Drawn(name, times, lines, list(map(_count_text, estimate.at_risk(ticks))))


def overall(times: Times) -> Work[Json]:
    time, truth, groups, horizon = times
    estimate = Estimate.of(truth, groups)
    yield Progress("Drawing", 0.5)
    followed, median = follow_up(truth).times_to(0.5)[0], estimate.times_to(0.5)
    caption = (
        f"{counted(estimate.events, 'event')} in {counted(estimate.rows, 'row')}. Free of it at "
        f"{number_text(horizon)}: {_free_text(estimate, horizon)}. Median time to it: "
        f"{_with_interval(list(map(time_text, median)))}. "
    )
    if followed is not None:
        caption += f"Median follow-up: {number(followed)}, by reverse Kaplan-Meier. "
    ticks = round_times(estimate.end, horizon)
    caption += "The band and the intervals are 95%."
    return survival_curves(TITLE, caption, [_drawn("All", estimate, ticks)], ticks, time)


def _parts(column: Column) -> tuple[list[str], Array]:
    """The names of the curves, and each row's place among them."""
    levels = column.levels or ()
    if len(levels) <= MOST_CURVES:
        return list(levels), column.values
    kept = commonest(column, MOST_CURVES - 1)
    places = np.append(np.full(len(levels), len(kept)), NO_LEVEL)
    places[kept] = np.arange(len(kept))
    return [*(levels[code] for code in kept), OTHER], places[column.values]


def _estimates(times: Times, names: Sequence[str], places: Array) -> Work[dict[str, Estimate]]:
    found = {}
    for place, name in enumerate(names):
        rows = np.flatnonzero(places == place)
        groups = None if times.groups is None else times.groups[rows]
        found[name] = Estimate.of(times.truth[rows], groups)
        yield Progress("Drawing", place / len(names))
    return found


def _table(name: str, estimates: dict[str, Estimate], horizon: float) -> Json:
    rows, records = [], []
    for level, estimate in estimates.items():
        median, free = estimate.times_to(0.5), _free_at(estimate, horizon)
        counts = f"{estimate.rows:,}", f"{estimate.events:,}"
        texts = _free_text(estimate, horizon), _with_interval(list(map(time_text, median)))
        rows.append([level, *counts, *texts])
        record = {"level": level, "rows": estimate.rows, "events": estimate.events}
        record |= {
            "free": free[0],
            "free_ci": free[1:],
            "median": median[0],
            "median_ci": median[1:],
        }
        records.append(blocks.flattened(record))
    names = [name, "Rows", "Events", f"Free of it at {number_text(horizon)}", "Median time to it"]
    return blocks.table(f"Events by {name}", names, rows, records, "With 95% intervals.")


def by_group(times: Times, column: Column) -> Work[list[Json]]:
    """A figure and its table. A number is cut into quarters."""
    time, truth, groups, horizon = times
    column = as_subgroups(column.with_unticked_as_zero()).without_unused_levels()
    names, places = _parts(column)
    known, estimates = places != NO_LEVEL, (yield from _estimates(times, names, places))
    table = _table(column.name, estimates, horizon)
    test = log_rank(truth[known], places[known], None if groups is None else groups[known])
    caption = "These rows allow no log-rank test."
    if test.p is not None:
        p = p_value(test.p)
        caption = (
            f"Log-rank test: χ² = {test.chi_square:,.2f} on {test.df} df, "
            f"p {'< ' + p[1:] if p.startswith('<') else '= ' + p}."
        )
    if len(names) <= MOST_BANDS:
        caption += " The bands are 95%."
    if groups is not None:
        caption += " Related rows count as one."
    if len(levels := column.levels or ()) > len(names):
        pooled = f" The {len(levels) - len(names) + 1:,} rarest levels are pooled as {OTHER}."
        caption += pooled
        table["caption"] += f"{pooled} The CSV has each."
        each = yield from _estimates(times, levels, column.values)
        table["csv"] = _table(column.name, each, horizon)["csv"]
    caption += without_gaps(column)
    ticks = round_times(max(estimate.end for estimate in estimates.values()), horizon)
    curves = [_drawn(name, estimate, ticks) for name, estimate in estimates.items()]
    figure = survival_curves(f"{TITLE}s by {column.name}", caption, curves, ticks, time)
    return [figure, table]


def _safe_cuts(
    truth: Array, crowd: Crowd, tried: Array, start: float, end: float
) -> Iterator[float]:
    """Those of the times that leave enough events in each stretch from `start` to before `end`."""
    times, is_event = truth[:, 0], truth[:, 1] > 0
    for cut in tried[(tried > start) & (tried < end)].tolist():
        is_later = times >= cut
        before = is_event & (times >= start) & ~is_later
        sides = before, is_event & is_later & (times < end), is_later
        if before.any() and is_later.any() and not any(map(crowd.is_few, sides)):
            yield (start := cut)


def for_sharing(truth: Array, crowd: Crowd, time: str, horizon: float) -> Json | None:
    """The curve at round times with enough events between them, so that no step is one person's.
    None if there are too few events for any."""
    estimate = Estimate.of(truth, crowd.subjects)
    ticks = round_times(float(np.sort(truth[:, 0])[-LEAST_ROWS]) or 1.0, horizon)
    counted_at = [0.0, *_safe_cuts(truth, crowd, ticks, 0, np.inf)]
    step = ticks[1] / _STEPS_BETWEEN_TICKS
    grid = np.array([float(f"{step * k:.12g}") for k in range(_STEPS_BETWEEN_TICKS * len(ticks))])
    cuts = [0.0]
    for start, end in pairwise([*counted_at, np.inf]):
        cuts += [*_safe_cuts(truth, crowd, grid, start, end), end]
    if len(cuts := cuts[:-1]) < 2:
        return None
    # Just before each time, as the numbers at risk are. Or the two would differ by its own events.
    known = estimate.at(np.nextafter(cuts, -np.inf)).round(3)
    times = grid[grid <= cuts[-1]]
    lines = np.array([np.interp(times, cuts, line) for line in known])
    at_risk = [
        _count_text(count) if tick in counted_at else "–"
        for tick, count in zip(ticks, estimate.at_risk(ticks), strict=True)
    ]
    caption = (
        f"With its 95% band. It joins its values at round times, and each fall is of {LEAST_ROWS} "
        "events or more, so that it shows nobody's own time."
    )
    curve = Drawn("All", times, lines, at_risk)
    return survival_curves(TITLE, caption, [curve], ticks, time, shape="linear")
