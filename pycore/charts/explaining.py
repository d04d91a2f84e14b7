"""Figures of what a model makes of each feature."""

from collections.abc import Sequence

import numpy as np

from pycore.charts.figure import (
    ACCENT,
    NEGATIVE,
    NEUTRAL,
    axis,
    class_colour,
    class_dash,
    class_pattern,
    dots,
    error_bars,
    figure,
    line,
    named_axis,
    ranked_bars,
    values,
)
from pycore.charts.left_out import only
from pycore.charts.markup import escaped
from pycore.evaluation.importance import Importance
from pycore.numerals import alike, decimals_for, number
from pycore.outcomes import Outcome
from pycore.plain import Array, Json

MOST_ROWS_DRAWN = 25
MOST_CLASS_LINES = 12


def forest(
    title: str,
    caption: str,
    rows: Sequence[tuple[str | tuple[str, ...], float, Sequence[float] | None]],
    x: Json,
    mark: float | None,
) -> Json:
    """Named estimates with their intervals, beside a line at `mark`."""
    caption += only("first", MOST_ROWS_DRAWN, len(rows), "rows of the table")
    rows = rows[:MOST_ROWS_DRAWN]
    middles = [middle for _, middle, _ in rows]
    trace = dots("", middles, range(len(rows)), ACCENT, size=9, opacity=1)
    trace["error_x"] = error_bars(middles, (ends or (middle, middle) for _, middle, ends in rows))
    traces = [trace]
    if mark is not None:
        height = [-0.5, len(rows) - 0.5]
        traces.append(line("", [mark, mark], height, NEUTRAL, "dot", hoverinfo="skip"))
    y = named_axis([name for name, _, _ in rows], range=[len(rows) - 0.5, -0.5])
    return figure(title, caption, traces, x, y, height=max(200, 80 + 26 * len(rows)))


def importance(found: Sequence[Importance], outcome: Outcome, rows: str) -> Json:
    top, loss = (
        found[:MOST_ROWS_DRAWN],
        "log loss" if outcome.classes else outcome.metrics[outcome.error].label,
    )
    caption = (
        f"How much worse the model does on {rows} when one feature is shuffled. It relies most on "
        f"{top[0].feature}. Features that repeat each other share the credit."
    )
    caption += only("top", len(top), len(found), "features")
    spread = {"array": [entry.deviation for entry in top], "color": NEUTRAL, "width": 0}
    amounts = {entry.feature: entry.increase for entry in top}
    return ranked_bars(
        "Permutation importance", caption, amounts, axis(f"Rise in {loss}"), error_x=spread
    )


def dependence(
    name: str,
    grid: Sequence[float] | Sequence[str],
    means: Array,
    outcome: Outcome,
    remark: str,
) -> Json:
    levels = [level for level in grid if isinstance(level, str)]
    traces = []
    moved_most = np.argsort(-np.ptp(means, axis=1), kind="stable")[:MOST_CLASS_LINES].tolist()
    drawn = sorted(moved_most) if outcome.positive is None else [outcome.positive]
    for place, k in enumerate(drawn):
        own = class_colour(place if len(means) > MOST_CLASS_LINES else k)
        title, colour = (outcome.classes[k], own) if outcome.classes else ("", ACCENT)
        bars = {
            "type": "bar",
            "name": escaped(title),
            "x": list(range(len(levels))),
            "y": values(means[k]),
            "marker": {"color": colour, "pattern": class_pattern(k if len(drawn) > 4 else 0)},
        }
        traces.append(
            bars if levels else line(title, grid, means[k], colour, class_dash(k, len(drawn)))
        )
    shown = moved_most[0] if outcome.positive is None else outcome.positive
    what = (
        f"probability of '{outcome.classes[shown]}'" if outcome.classes else outcome.response_name
    )
    low, high = float(means[shown].min()), float(means[shown].max())
    ends = alike([low, high], decimals_for(max(abs(low), abs(high))))
    caption = (
        f"The mean prediction if every row had this {name}: the {what} runs from "
        f"{' to '.join(ends)}. It describes the model, not a cause.{remark}"
    )
    if outcome.positive is None:
        caption += only("most affected", len(drawn), len(means), "classes")
    y = (
        axis("Mean probability", tickformat=".0%", rangemode="tozero")
        if outcome.classes
        else axis(f"Mean {outcome.response_name}")
    )
    return figure(
        f"Partial dependence on {name}",
        caption,
        traces,
        named_axis(levels, name) if levels else axis(name),
        y,
    )


def contributions(unit: str, typical: float, moves: dict[str, float], notable: float) -> Json:
    """The axis spans at least `notable`, so that a tiny effect looks tiny."""
    top = dict(sorted(moves.items(), key=lambda item: -abs(item[1]))[:15])
    caption = (
        f"For a typical case, {unit} = {number(typical)}. These features move this case to "
        f"{number(typical + sum(moves.values()))}, {next(iter(top))} the most."
    )
    if not any(top.values()):
        caption = f"This is a typical case, with {unit} = {number(typical)}. Change a value."
    elif len(moves) > len(top):
        rest = sum(moves.values()) - sum(top.values())
        caption += only("largest", len(top), len(moves), "features").removesuffix(".")
        caption += f", and add {number(rest)}."
    reach = 1.05 * max(notable, *map(abs, top.values()))
    colours = [ACCENT if move > 0 else NEGATIVE for move in top.values()]
    return ranked_bars(
        "Each feature's contribution",
        caption,
        top,
        axis(f"Change in {unit}", zeroline=True, range=[-reach, reach]),
        marker={"color": colours},
    )
