"""What all figures share: colours, safe labels, and a caption that also serves as their text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pycore.charts.fitting import Fitting
from pycore.charts.markup import escaped
from pycore.plain import Array, Json

Sizes = Array | Sequence[float]  # each class's rows, or its share of them

# Six of Okabe and Ito's colours, and six that are as far from those and from each other under each
# kind of colour blindness, and that show on a light and on a dark page.
_CLASS_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#885577", "#99CCAA", "#993300", "#CCBB77", "#556644", "#AA66FF"),
)
# No count shares a factor with that of the colours, so series of one colour differ in these.
_SYMBOLS = (
    *("circle", "square", "triangle-up", "x", "diamond", "triangle-down"),
    *("cross", "star", "triangle-left", "hourglass", "triangle-right"),
)
_PATTERNS = ("", "/", ".", "\\", "-", "x", "+")
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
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


def grey(opacity: float = 1.0) -> str:
    red, green, blue = bytes.fromhex(NEUTRAL[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def coloured_classes(sizes: Sizes) -> list[int]:
    """The codes of the classes that have a colour of their own: all, or else the commonest."""
    return sorted(np.argsort(-np.asarray(sizes), kind="stable")[: len(_CLASS_COLOURS)].tolist())


def class_colours(sizes: Sizes, opacity: float = 1.0) -> list[str]:
    """One for each class. Those that there is no colour left for are grey."""
    colours = [grey(opacity)] * len(sizes)
    for place, code in enumerate(coloured_classes(sizes)):
        colours[code] = class_colour(place, opacity)
    return colours


def about_grey(sizes: Sizes) -> str:
    own = len(_CLASS_COLOURS)
    if (others := int(np.count_nonzero(sizes)) - own) <= 0:
        return ""
    rest = "the other is" if others == 1 else f"the other {others:,} are"
    return f" The {own} commonest classes have their own colours, and {rest} grey."


def class_symbol(index: int) -> str:
    return _SYMBOLS[index % len(_SYMBOLS)]


def class_pattern(index: int) -> Json:
    shape = _PATTERNS[index % len(_PATTERNS)]
    return {"shape": shape, "fillmode": "overlay", "size": 6, "solidity": 0.2}


def class_dash(index: int, classes: int) -> str:
    """Colour alone tells a few lines apart."""
    return _DASHES[index % len(_DASHES)] if classes > 4 else "solid"


def label(text: str, most: int = 60) -> str:
    """Text for Plotly, cut at its end. Axes and legends need none of this: `figure` fits them."""
    return escaped(text if len(text) <= most else text[: most - 1] + "…")


def values(array: Array | Sequence[Any]) -> list[Any]:
    numbers = np.asarray(array, dtype=np.float64)
    finite = np.isfinite(numbers)
    plain: list[Any] = (numbers if finite.all() else np.where(finite, numbers, None)).tolist()  # type: ignore[call-overload]
    return plain


def line(name: str, x: Any, y: Any, colour: str, dash: str = "solid", **more: Any) -> Json:
    style = {"color": colour, "width": 2 if dash == "solid" else 1.5, "dash": dash}
    mode = "lines" if len(x) > 1 else "markers"
    trace = {"type": "scatter", "mode": mode, "name": escaped(name), "x": values(x), "y": values(y)}
    return trace | {"line": style} | more


def dots(name: str, x: Any, y: Any, colour: Any, **marker: Any) -> Json:
    style = {"color": colour, "size": 6 if len(x) < 700 else 4, "opacity": 0.75} | marker
    return {
        "type": "scatter",
        "mode": "markers",
        "name": escaped(name),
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
        "title": {"text": escaped(title), "standoff": 8},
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


def named_axis(names: Sequence[str | tuple[str, ...]], title: str = "", **more: Any) -> Json:
    """Names at 0, 1, 2..., so that those that look like numbers or dates are left alone.

    A name may come in parts, such as a term and its unit, so that shortening loses none of them.
    """
    parts = [(name,) if isinstance(name, str) else name for name in names]
    return axis(title, showgrid=False, tickvals=list(range(len(names))), names=parts, **more)


def figure(
    title: str,
    caption: str,
    traces: Sequence[Json],
    x: Json,
    y: Json,
    *,
    may_turn: bool = True,
    **layout: Any,
) -> Json:
    """`may_turn` lets bars lie on their side, where their names would not fit below them."""
    named = sum(bool(trace.get("name")) and trace.get("showlegend", True) for trace in traces)
    usual: Json = {
        "xaxis": {"ticklabelstandoff": 4} | x,  # clear of the lowest label beside them
        "yaxis": y,
        "height": 290,
        # Room for the usual labels: Plotly draws a chart again for each margin that it must widen.
        "margin": {"l": 66, "r": 18, "t": 50 if named > 1 else 10, "b": 58},
        "showlegend": named > 1,
        "legend": {"orientation": "h", "x": 0, "y": 1.03, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    # A key with no points of its own has nothing to hide.
    if any(trace.get("x") == [None] for trace in traces):
        usual["legend"] |= {"itemclick": False, "itemdoubleclick": False}
    fitted = Fitting(title, traces, usual | layout).fitted(may_turn=may_turn)
    return {"kind": "figure", "title": title, "caption": caption, **fitted}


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
    # Anywhere along its row, a bar too short to touch still tells its name.
    return figure(title, caption, [trace | bar], x, y, height=280, hovermode="y")
