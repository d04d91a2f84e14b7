"""Figures of whether predicted risks come true."""

import math
from collections.abc import Sequence

import numpy as np

from pycore.charts.figure import NEUTRAL, axis, dots, figure, line, values
from pycore.evaluation.calibration import Calibration, Curve
from pycore.evaluation.risks import Risks
from pycore.plain import Json

_BARS = 40
_PLOT: Json = {"domain": [0.2, 1], "anchor": "x"}


def top_of(shown: Sequence[float]) -> float:
    """A round end for both axes, so that the risks of a rare event fill the chart."""
    highest = max([*shown, 1e-4])
    step = min(0.1, 10.0 ** math.floor(math.log10(highest)))
    return min(1.0, math.ceil(highest / step) * step)


def risk_axis(title: str, top: float, **more: object) -> Json:
    ticks = ".0%" if top >= 0.05 else ".2~%"
    return axis(title, range=[-0.02 * top, 1.02 * top], tickformat=ticks, **more)


def curve_with_band(name: str, curve: Curve, colour: str) -> list[Json]:
    around = [*curve.predicted, *curve.predicted[::-1]], [*curve.low, *curve.high[::-1]]
    band = line("95% band", *around, colour, fill="toself", fillcolor=colour, opacity=0.2)
    band |= {"line": {"width": 0}, "hoverinfo": "skip", "showlegend": False}
    return [band, line(name, curve.predicted, curve.observed, colour)]


def _spread(risks: Risks, top: float) -> Json:
    counts, edges = np.histogram(np.minimum(risks.risks, top), _BARS, (0, top))
    return {
        "type": "bar",
        "x": values((edges[1:] + edges[:-1]) / 2),
        "y": counts.tolist(),
        "yaxis": "y2",
        "showlegend": False,
        "marker": {"color": NEUTRAL},
        "hovertemplate": "%{y:,} rows near %{x}<extra></extra>",
    }


def calibration(risks: Risks, found: Calibration, reading: str, colour: str) -> Json:
    """`reading` says what the measures are."""
    curve, bins = found.curve, found.bins
    shown = [*bins.predicted, *bins.observed]
    traces, about_curve = [], "These rows cannot support a smooth curve"
    if curve:
        shown += [*curve.predicted, *curve.observed]
        traces += curve_with_band("Smooth", curve, colour)
        about_curve = "The curve has its 95% band"
    top = top_of(shown)
    traces += [
        dots("Groups", bins.predicted, bins.observed, colour, size=7, opacity=1),
        line("Ideal", [0, top], [0, top], NEUTRAL, "dot"),
        _spread(risks, top),
    ]
    caption = (
        f"Do the predicted risks of {risks.name} come true? {reading} {about_curve}, dots are "
        "groups of rows with like risks, and bars show how the risks are spread."
    )
    strip = {"domain": [0, 0.16], "showticklabels": False, "showgrid": False, "zeroline": False}
    return figure(
        "Calibration",
        caption,
        traces,
        risk_axis("Predicted risk", top, anchor="y2"),
        risk_axis("Observed risk", top, **_PLOT),
        yaxis2=strip | {"title": {"text": "Rows"}, "fixedrange": True},
        bargap=0.1,
        height=360,
    )
