"""Kaplan-Meier curves, with the numbers at risk below them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pycore.charts.figure import ACCENT, CLEAR, axis, class_colour, figure, line
from pycore.charts.markup import escaped, for_hover
from pycore.charts.names import short_names
from pycore.plain import Array, Json

MOST_BANDS = 4
_PLOT_HEIGHT, _AXIS_HEIGHT, _LINE_HEIGHT = 250, 50, 17


class Drawn(NamedTuple):
    """`lines` has the survival and its band's ends, and `at_risk` a text for each tick."""

    name: str
    times: Array
    lines: Array
    at_risk: Sequence[str]


def round_times(end: float, horizon: float) -> Array:
    """Up to six, from 0, which is as many as a phone has room for. Where it can, they take in the
    horizon, so that days and months come in years."""
    power = 10.0 ** math.floor(math.log10(end / 5.99))
    steps = [horizon / parts for parts in (1, 2, 3, 4, 5)] + [2 * horizon, 3 * horizon]
    steps = [step for step in steps if step == float(f"{step:.4g}") and 2 <= end / step < 6]
    steps = [step for step in steps if step < 5 or step == round(step)]
    step = min(steps or [d * power for d in (1, 2, 2.5, 5, 10) if end / (d * power) < 6])
    return np.array([float(f"{step * count:.12g}") for count in range(int(end / step) + 1)])


def _at_risk(curves: Sequence[Drawn], ticks: Array, colours: Sequence[str]) -> list[list[Json]]:
    """Lines of text. A curve's name has a line of its own, which serves as the legend."""
    left = {"xref": "paper", "x": 0, "xanchor": "left", "xshift": -48}
    found = [[left | {"text": "<b>Number at risk</b>"}]]
    shorts = short_names([curve.name for curve in curves], 36)
    for curve, short, colour in zip(curves, shorts, colours, strict=True):
        if len(curves) > 1:
            swatch = f'<span style="color:{colour}">■</span>'
            whole = {} if short == curve.name else {"hovertext": for_hover(curve.name)}
            found.append([left | whole | {"text": f"{swatch} {escaped(short)}"}])
        counts = zip(ticks.tolist(), curve.at_risk, strict=True)
        found.append([{"x": time, "xanchor": "center", "text": text} for time, text in counts])
    return found


def survival_curves(
    title: str, caption: str, curves: Sequence[Drawn], ticks: Array, time: str, *, shape: str = "hv"
) -> Json:
    colours = [class_colour(k) for k in range(len(curves))] if len(curves) > 1 else [ACCENT]
    bands, traces = [], []
    for place, (curve, colour) in enumerate(zip(curves, colours, strict=True)):
        survival, low, high = curve.lines
        traces.append(line(curve.name, curve.times, survival, colour))
        traces[-1]["line"]["shape"] = shape
        if len(curves) <= MOST_BANDS:
            known = np.isfinite(low)
            fill = class_colour(place, 0.16) if len(curves) > 1 else f"{ACCENT}29"
            edge = {"line": {"width": 0, "color": CLEAR, "shape": shape}, "hoverinfo": "skip"}
            lower, upper = (line("", curve.times[known], y[known], CLEAR) for y in (low, high))
            bands += [lower | edge, upper | edge | {"fill": "tonexty", "fillcolor": fill}]
    texts = _at_risk(curves, ticks, colours)
    below = {"yref": "paper", "y": 0, "yanchor": "top", "showarrow": False}
    annotations = [
        text | below | {"yshift": -_AXIS_HEIGHT - _LINE_HEIGHT * row}
        for row, texts_of_row in enumerate(texts)
        for text in texts_of_row
    ]
    bottom = _AXIS_HEIGHT + _LINE_HEIGHT * len(texts) + 8
    end = max(float(ticks[-1]), *(float(curve.times[-1]) for curve in curves))
    return figure(
        title,
        caption,
        [*bands, *traces],
        axis(f"Follow-up ({time})", tickvals=ticks.tolist(), range=[0, 1.02 * end]),
        axis("Free of the event", tickformat=".0%", range=[0, 1.02]),
        annotations=annotations,
        showlegend=False,
        height=_PLOT_HEIGHT + bottom,
        margin={"l": 62, "r": 26, "t": 10, "b": bottom},
    )
