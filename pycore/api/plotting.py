"""A chart of a program's own numbers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pycore.api.figures import figure_of
from pycore.charts.figure import ACCENT, axis, class_colour, dots, figure, line, named_axis, values
from pycore.errors import SettingsError, suggestion
from pycore.plain import Array, Json

if TYPE_CHECKING:
    from pycore.api.plotly_figure import Figure

_KINDS = ("line", "points", "bars")
MOST_POINTS = 20_000


def _numbers(given: Any, what: str) -> Array:
    try:
        numbers = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise SettingsError(f"{what} must be numbers.") from None
    if numbers.ndim != 1:
        raise SettingsError(f"{what} must be one list of numbers, not of shape {numbers.shape}.")
    return numbers


def _name_of(given: Any) -> str:
    return str(getattr(given, "name", None) or "")


def _trace(kind: str, name: str, x: Array, y: Array, colour: str) -> Json:
    if kind == "line":
        return line(name, x, y, colour)
    if kind == "points":
        return dots(name, x, y, colour)
    named = line(name, x, y, colour)["name"]
    bars = {"type": "bar", "x": values(x), "y": values(y), "marker": {"color": colour}}
    return bars | {"name": named}


def plot(
    x: Any,
    y: Any = None,
    *,
    kind: str = "line",
    title: str = "Chart",
    x_label: str = "",
    y_label: str = "",
) -> "Figure":
    """`y` is numbers, or a dict of several by name; alone, `x` is drawn against 0, 1, 2...

    `kind` is line, points or bars. For bars, `x` holds their names.
    """
    if kind not in _KINDS:
        raise SettingsError(f"There is no kind of chart '{kind}'. {suggestion(kind, _KINDS)}")
    if y is None:
        x, y = None, x
    given = y if isinstance(y, Mapping) else {_name_of(y): y}
    series = {str(name): _numbers(each, "y") for name, each in given.items()}
    lengths = [len(each) for each in series.values()]
    if x is None:
        x = range(max(lengths, default=0))
    x_axis = axis(x_label or _name_of(x))
    if kind == "bars":
        x, x_axis = range(len(x)), named_axis(list(map(str, x)), x_label or _name_of(x))
    across = _numbers(x, "x")
    if wrong := [length for length in lengths if length != len(across)]:
        raise SettingsError(f"x has {len(across):,} values, and y has {wrong[0]:,}.")
    if sum(lengths) > MOST_POINTS:
        raise SettingsError(
            f"A chart takes {MOST_POINTS:,} points, and this has {sum(lengths):,}. "
            "Draw a part of them, as in x[::10]."
        )
    traces = [
        _trace(kind, name, across, each, class_colour(place) if len(series) > 1 else ACCENT)
        for place, (name, each) in enumerate(series.items())
    ]
    made: Figure = figure_of(figure(title, "", traces, x_axis, axis(y_label or _name_of(y))))
    return made
