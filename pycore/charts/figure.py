"""What all figures share: colours, safe labels, and a caption that also serves as their text."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pycore.plain import Array, Json

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
_CLASS_COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#B8A700",
    "#777777",
)
# Anything that is not a class uses these, so that it is never taken for one.
ACCENT, NEUTRAL = "#7B61D9", "#8A94A6"
CLEAR = "rgba(0,0,0,0)"
SEQUENTIAL = [[0, "#F1EEFB"], [1, "#6A4FD0"]]  # opaque, so that Plotly picks readable text on it
NEGATIVE = "#2A9D8F"

# plotly.js offers to upload a chart's data unless it is told not to.
CONFIG: Json = {
    "showSendToCloud": False,
    "displaylogo": False,
    "displayModeBar": False,
    "responsive": True,
}


def class_colour(index: int, opacity: float = 1.0) -> str:
    red, green, blue = bytes.fromhex(_CLASS_COLOURS[index % len(_CLASS_COLOURS)][1:])
    return f"rgba({red},{green},{blue},{opacity})"


def label(text: str, most: int = 60) -> str:
    """People's text as Plotly must get it: it renders tags, and expands %{...} and $...$."""
    short = text if len(text) <= most else text[: most - 1] + "…"
    return html.escape(short, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def values(array: Array | Sequence[Any]) -> list[Any]:
    numbers = np.asarray(array, dtype=np.float64)
    finite = np.isfinite(numbers)
    plain: list[Any] = (numbers if finite.all() else np.where(finite, numbers, None)).tolist()  # type: ignore[call-overload]
    return plain


def line(name: str, x: Any, y: Any, colour: str, dash: str = "solid", **more: Any) -> Json:
    style = {"color": colour, "width": 2 if dash == "solid" else 1.5, "dash": dash}
    mode = "lines" if len(x) > 1 else "markers"
    trace = {"type": "scatter", "mode": mode, "name": label(name), "x": values(x), "y": values(y)}
    return trace | {"line": style} | more


def dots(name: str, x: Any, y: Any, colour: Any, **marker: Any) -> Json:
    style = {"color": colour, "size": 6 if len(x) < 700 else 4, "opacity": 0.75} | marker
    return {
        "type": "scatter",
        "mode": "markers",
        "name": label(name),
        "x": values(x),
        "y": values(y),
        "marker": style,
    }


def error_bars(middles: Sequence[float], intervals: Iterable[Sequence[float]]) -> Json:
    ends = np.array(list(intervals), dtype=np.float64).reshape(-1, 2)
    above, below = values(ends[:, 1] - middles), values(middles - ends[:, 0])
    return {"array": above, "arrayminus": below, "color": NEUTRAL, "thickness": 1.5, "width": 0}


def axis(title: str, **more: Any) -> Json:
    return {
        "title": {"text": label(title), "standoff": 8},
        "automargin": True,
        "zeroline": False,
    } | more


def log_axis(title: str, shown: Iterable[float]) -> Json:
    """Left alone, Plotly labels every digit of a decade, and the labels overprint."""
    positive = [value for value in shown if value and value > 0] or [1]
    ratio = max(positive) / min(positive)
    ticks: Json = {"minorloglabels": "complete"} | ({"dtick": "D2"} if ratio > 6 else {})
    if ratio > 300:
        ticks = {"dtick": 1 + int(np.log10(min(ratio, 1e300)) // 8), "exponentformat": "power"}
    return axis(title, type="log", **ticks)


def named_axis(names: Sequence[str], title: str = "", **more: Any) -> Json:
    """Names at 0, 1, 2..., so that those that look like numbers or dates are left alone."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name, 28) for name in names]}
    return axis(title, showgrid=False, **ticks, **more)


def figure(
    title: str, caption: str, traces: Sequence[Json], x: Json, y: Json, **layout: Any
) -> Json:
    named = sum(bool(trace.get("name")) and trace.get("showlegend", True) for trace in traces)
    usual = {
        "xaxis": x,
        "yaxis": y,
        "height": 290,
        # Room for the usual labels: Plotly draws a chart again for each margin that it must widen.
        "margin": {"l": 66, "r": 18, "t": 50 if named > 1 else 10, "b": 54},
        "showlegend": named > 1,
        "legend": {"orientation": "h", "x": 0, "y": 1.03, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    return {
        "kind": "figure",
        "title": title,
        "caption": caption,
        "data": list(traces),
        "layout": usual | layout,
    }


def ranked_bars(title: str, caption: str, amounts: dict[str, float], x: Json, **bar: Any) -> Json:
    names = list(amounts)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values(list(amounts.values())),
        "y": list(range(len(names))),
        "marker": {"color": ACCENT},
    }
    y = named_axis(names, autorange="reversed")
    return figure(title, caption, [trace | bar], x, y, height=max(280, 70 + 22 * len(names)))
