"""A network's layers and weights as one figure."""

import numpy as np

from pycore.charts.figure import ACCENT, CLEAR, NEGATIVE, NEUTRAL, dots, figure, label, line
from pycore.learners.dense import Layers
from pycore.model.model import Model
from pycore.plain import Json

MOST_UNITS_DRAWN = 12


def network_diagram(model: Model, predictor: Layers) -> Json:
    sizes = predictor.sizes
    heights = [np.linspace(1, -1, min(size, MOST_UNITS_DRAWN) + 2)[1:-1] for size in sizes]
    links = []
    for depth, layer in enumerate(predictor.layers):
        start, end = np.meshgrid(heights[depth], heights[depth + 1], indexing="ij")
        drawn = layer[: len(start), : start.shape[1]]
        links.append(
            np.array([np.full(start.size, depth), start.ravel(), end.ravel(), drawn.ravel()])
        )
    depths, starts, ends, weights = np.hstack(links)
    strengths = np.minimum(np.abs(weights) / (np.abs(weights).max() or 1) * 4, 3).astype(np.intp)
    traces = []
    # One trace for each sign and strength, since Plotly styles a whole trace at once.
    for strength in range(4):
        for name, colour, has_sign in (
            ("Positive", ACCENT, weights > 0),
            ("Negative", NEGATIVE, weights <= 0),
        ):
            chosen = has_sign & (strengths == strength)
            gap = np.full(np.count_nonzero(chosen), np.nan)
            x, y = (
                np.array([depths[chosen], depths[chosen] + 1, gap]),
                np.array([starts[chosen], ends[chosen], gap]),
            )
            style = {
                "line": {"color": colour, "width": 0.6 + strength},
                "opacity": 0.25 + strength / 5,
            }
            traces.append(
                line(
                    name,
                    x.T.ravel(),
                    y.T.ravel(),
                    colour,
                    showlegend=False,
                    hoverinfo="skip",
                    mode="lines",
                )
                | style
            )
    names = {
        0: [term.name for term in model.recipe.terms],
        len(sizes) - 1: model.outcome.classes or [model.outcome.name],
    }
    for depth, column in enumerate(heights):
        units = dots("", [depth] * len(column), column, NEUTRAL, size=11, opacity=1) | {
            "hoverinfo": "skip"
        }
        if depth in names:
            text = [label(name, 14) for name in names[depth][: len(column)]]
            units |= {
                "mode": "markers+text",
                "text": text,
                "cliponaxis": False,
                "textposition": "middle right" if depth else "middle left",
            }
        traces.append(units)
    caption = (
        f"Layers of {', '.join(map(str, sizes))} units. Violet weights are positive and green "
        "ones negative; thicker is stronger."
    )
    if max(sizes) > MOST_UNITS_DRAWN:
        caption += f" The first {MOST_UNITS_DRAWN} units of a layer are drawn."
    hidden = {"visible": False, "fixedrange": True}
    margin = {"l": 90, "r": 70, "t": 4, "b": 4}
    return figure(
        "Network weights",
        caption,
        traces,
        hidden,
        hidden,
        margin=margin,
        height=340,
        plot_bgcolor=CLEAR,
    )
