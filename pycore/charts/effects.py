"""One feature's fitted curves, with their bands."""

from collections.abc import Sequence

import numpy as np

from pycore.charts.figure import (
    ACCENT,
    CLEAR,
    axis,
    class_colour,
    class_dash,
    class_symbol,
    dots,
    error_bars,
    figure,
    line,
    named_axis,
)
from pycore.charts.left_out import only
from pycore.model.effects import Effect, Line
from pycore.plain import Array, Json

MOST_LINES = 12
_PALE_ACCENT = "rgba(123,97,217,0.18)"


def _curve(name: str, x: Array, drawn: Line, colour: str, pale: str, dash: str) -> list[Json]:
    is_drawn = ~np.isnan(drawn.fitted)
    x, fitted = x[is_drawn], drawn.fitted[is_drawn]
    middle = line(name, x, fitted, colour, dash, legendgroup=name)
    if drawn.margins is None:
        return [middle]
    margins = drawn.margins[is_drawn]
    around = np.append(fitted + margins, (fitted - margins)[::-1])
    style: Json = {"fill": "toself", "fillcolor": pale, "hoverinfo": "skip", "showlegend": False}
    return [line("", np.append(x, x[::-1]), around, CLEAR, legendgroup=name, **style), middle]


def _points(name: str, x: Array, drawn: Line, colour: str, symbol: str) -> Json:
    trace = dots(name, x, drawn.fitted, colour, size=9, opacity=1, symbol=symbol)
    if drawn.margins is not None:
        ends = np.stack([drawn.fitted - drawn.margins, drawn.fitted + drawn.margins], axis=1)
        trace["error_y"] = error_bars(drawn.fitted.tolist(), ends) | {"color": colour}
    return trace


def fitted_curve(
    effect: Effect, names: Sequence[str], caption: str, x_title: str, y_title: str
) -> Json:
    """`names` has one for each line. Levels, and a number's only two values, are points."""
    are_points = len(effect.values) <= 2 or isinstance(effect.values[0], str)
    lines, traces = effect.lines[:MOST_LINES], []
    for place, (name, drawn) in enumerate(zip(names, lines, strict=False)):
        colour, pale = class_colour(place), class_colour(place, 0.15)
        if len(lines) == 1:
            colour, pale = ACCENT, _PALE_ACCENT
        if are_points:
            aside = 0.5 * ((place + 0.5) / len(lines) - 0.5)
            places = np.arange(len(effect.values)) + aside
            traces.append(_points(name, places, drawn, colour, class_symbol(place)))
        else:
            dash = class_dash(place, len(lines))
            traces += _curve(name, np.array(effect.values), drawn, colour, pale, dash)
    caption += only("first", len(lines), len(effect.lines), "lines")
    x = axis(x_title)
    if are_points:
        labels = [v if isinstance(v, str) else f"{v:.12g}" for v in effect.values]
        x = named_axis(labels, x_title, range=[-0.5, len(labels) - 0.5])
    title = f"Fitted effect of {effect.feature}"
    return figure(title, caption, traces, x, axis(y_title), height=330)
