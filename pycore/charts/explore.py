"""Figures of a table. `outcome` is a column with levels for classes, or of numbers."""

from collections.abc import Sequence
from html import unescape

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.charts.figure import (
    ACCENT,
    NEGATIVE,
    SEQUENTIAL,
    about_grey,
    axis,
    class_colours,
    figure,
    named_axis,
    ranked_bars,
    values,
)
from pycore.charts.left_out import class_sizes, commonest, first_few, only, without_gaps
from pycore.charts.markup import escaped, for_hover
from pycore.errors import counted
from pycore.evaluation.ranking import some_rows
from pycore.numerals import number, percent
from pycore.plain import Array, Json
from pycore.table.columns import Column

MOST_BARS = 20
MOST_OVERLAID = 4  # classes. More get a row each
MOST_CLASS_BARS = 40
_KEY_AT_LEFT = {"x": 0, "xanchor": "left", "xpad": 0, "lenmode": "pixels", "len": 140, "dtick": 1}
CORRELATION_ROWS = 20_000


def bin_edges(column: Column, count: int = 30) -> Array:
    """Bins as wide as a whole number of the data's own steps, which would otherwise comb them."""
    present = column.present
    low, high = float(present.min()), float(present.max())
    if not 1e-12 * max(abs(low), abs(high)) < high - low < np.inf:
        margin = max(0.5, abs(low) * 1e-6)
        return np.array([low - margin, high + margin])
    step = float(np.diff(np.unique(np.append(present[:2000], (low, high)))).min())
    width = (high - low) / count
    if step < width / 20:
        return np.linspace(low, high, count + 1)
    width = step * max(1, round(width / step))
    edges: Array = low - step / 2 + width * np.arange(int((high - low + step / 2) / width) + 2)
    return edges


def bin_of(present: Array, edges: Array) -> Array:
    places: Array = ((present - edges[0]) / (edges[1] - edges[0])).astype(np.intp)
    return places.clip(0, len(edges) - 2)


def class_balance(outcome: Column) -> Json:
    names, shown = outcome.levels or (), commonest(outcome, MOST_CLASS_BARS)
    counts = np.bincount(outcome.values, minlength=len(names))
    shares, top = counts / counts.sum(), int(counts.argmax())
    colours = class_colours(counts)
    between = " " if counts.max() < 1000 else "<br>"
    bars = {
        "type": "bar",
        "x": list(range(len(shown))),
        "y": values(counts[shown]),
        "text": [f"{counts[k]:,}{between}({percent(shares[k])})" for k in shown],
        # Left to itself, Plotly writes inside a bar that is too short, and clips the text.
        "textposition": ["auto" if 2 * counts[k] > counts[top] else "outside" for k in shown],
        "textangle": 0,
        "constraintext": "none",
        "cliponaxis": False,
        "marker": {"color": [colours[k] for k in shown]},
    }
    caption = (
        f"Always answering '{names[top]}' is right {percent(shares[top])} of the time. "
        "That is the baseline that a model has to beat."
    )
    caption += only("largest", len(shown), len(names), "classes") + about_grey(counts)
    x = named_axis([names[k] for k in shown], outcome.name)
    y = axis("Rows", range=[0, 1.12 * int(counts.max())])
    return figure("Class balance", caption, [bars], x, y)


def _groups(outcome: Column) -> tuple[list[tuple[str, str, Array]], str]:
    """A name, a colour and the rows for each of the largest classes, or one group for a number;
    and what that leaves out."""
    if outcome.levels is None:
        return [("", ACCENT, np.ones(len(outcome.values), bool))], ""
    shown, colours = commonest(outcome, MOST_BARS), class_colours(class_sizes(outcome))
    groups = [(outcome.levels[k], colours[k], outcome.values == k) for k in shown]
    return groups, only("largest", len(shown), len(outcome.levels), "classes")


def _quartiles(present: Array) -> Array:
    return np.quantile(present[:: max(1, len(present) // 50_000) | 1], (0.25, 0.5, 0.75))


def histogram(column: Column, outcome: Column) -> Json:
    """Each class is scaled to 100%, so that a rare one can be seen."""
    if column.levels is not None:
        return _level_bars(column, outcome)
    edges, traces, medians, names = bin_edges(column), [], [], []
    groups, left_out = _groups(outcome)
    for name, colour, rows in groups:
        if len(present := column.values[rows & ~column.gaps]):
            counts = np.bincount(bin_of(present, edges), minlength=len(edges) - 1)
            traces.append(_bars(name, colour, (edges[:-1] + edges[1:]) / 2, counts / len(present)))
            median = number(_quartiles(present)[1])
            medians.append(f"{median} for '{name}'" if name else median)
            names.append(name)
    caption = (
        f"Median {first_few(medians, MOST_OVERLAID, 'classes')}. Rows are counted in "
        f"{len(edges) - 1} bins.{left_out}{without_gaps(column)}"
    )
    if len(traces) > MOST_OVERLAID:
        traces, y = _in_rows(traces), named_axis(names, range=[len(names) - 0.5, -0.6])
        caption += " Each class is scaled to fill its row." + about_grey(class_sizes(outcome))
    else:
        y = axis("Share of class" if outcome.levels else "Share of rows", tickformat=".0%")
    return figure(
        column.name, caption, traces, axis(column.name), y, barmode="overlay", bargap=0.03
    )


def _in_rows(histograms: Sequence[Json]) -> list[Json]:
    """One below another, each standing in the row of its name."""
    found = []
    for place, bars in enumerate(histograms):
        heights = -0.85 * np.array(bars["y"]) / max(bars["y"])
        row = {"y": values(heights), "base": place + 0.4, "opacity": 1}
        hover = f"{for_hover(unescape(bars['name']))}<br>%{{hovertext}} near %{{x}}<extra></extra>"
        told = {"hovertext": list(map(percent, bars["y"])), "hovertemplate": hover}
        found.append(bars | row | told | {"showlegend": False})
    return found


def _bars(name: str, colour: str, x: Array, y: Array) -> Json:
    return {
        "type": "bar",
        "name": escaped(name),
        "x": values(x),
        "y": values(y),
        "opacity": 0.65,
        "marker": {"color": colour},
    }


def _top_levels(column: Column) -> tuple[Array, list[str], str]:
    """The codes and names of those that are drawn, and what that leaves out."""
    levels, shown = column.levels or (), commonest(column, MOST_BARS)
    left_out = only("commonest", len(shown), len(np.unique(column.present)), "levels")
    return shown, [levels[k] for k in shown], left_out


def _level_bars(column: Column, outcome: Column) -> Json:
    levels, (shown, names, left_out) = column.levels or (), _top_levels(column)
    groups, of_classes = _groups(outcome)
    traces = []
    for name, colour, rows in groups:
        counts = np.bincount(column.values[rows] + 1, minlength=len(levels) + 1)
        traces.append(_bars(name, colour, np.arange(len(shown)), counts[shown + 1] / counts.sum()))
    top = levels[np.bincount(column.present).argmax()]
    caption = f"'{top}' is the commonest of {len(levels):,} levels.{left_out}{of_classes}"
    if column.missing:
        caption += f" There is no bar for {counted(column.missing, 'row')} with a missing value."
    x = named_axis(names, column.name)
    if len(groups) <= MOST_OVERLAID:
        y = axis("Share of class" if outcome.levels else "Share of rows", tickformat=".0%")
        return figure(column.name, caption, traces, x, y)
    heat = {
        "type": "heatmap",
        "z": [bars["y"] for bars in traces],
        "zmin": 0,
        "colorscale": SEQUENTIAL,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hovertemplate": "%{y}:<br>%{z:.1%} are<br>%{x}<extra></extra>",
    }
    most = percent(max(max(bars["y"]) for bars in traces))
    caption += f" The more violet, the larger the share of that class, up to {most}."
    y = named_axis([name for name, _, _ in groups], autorange="reversed")
    return figure(column.name, caption, [heat], named_axis(names), y)


def box_plot(column: Column, by: Column, *, by_class: bool) -> Json:
    """The numbers in `column` for each level of `by`."""
    shown, names, left_out = _top_levels(by)
    traces, spoken, colours = [], [], class_colours(class_sizes(by))
    for place, code in enumerate(shown):
        if len(present := column.values[(by.values == code) & ~column.gaps]):
            lower, middle, upper = _quartiles(present).tolist()
            reach = 1.5 * (upper - lower)
            inside = np.append(
                present[(present >= lower - reach) & (present <= upper + reach)], (lower, upper)
            )
            ends = {"lowerfence": [float(inside.min())], "upperfence": [float(inside.max())]}
            box = {
                "type": "box",
                "x": [place],
                "q1": [lower],
                "median": [middle],
                "q3": [upper],
                "name": "",
            }
            traces.append(box | ends | {"marker": {"color": colours[code] if by_class else ACCENT}})
            spoken.append(f"{number(lower)} to {number(upper)} for '{names[place]}'")
    caption = (
        f"The middle half: {first_few(spoken, 4, 'boxes')}. Whiskers reach 1.5 boxes; values "
        f"beyond are not drawn.{left_out}{without_gaps(column, by)}"
    )
    if by_class:
        caption += about_grey(class_sizes(by))
    return figure(
        f"{column.name} by {by.name}",
        caption,
        traces,
        named_axis(names, by.name),
        axis(column.name),
    )


def correlation_matrix(matrix: Array) -> Array:
    """Pearson's r for each pair of rows, on the cases where both are present."""
    known = ~np.isnan(matrix)
    filled, counted = np.where(known, matrix, 0.0), known.astype(np.float64)
    with np.errstate(all="ignore"):
        filled /= np.abs(filled).max(axis=1, keepdims=True) + 1e-300
        filled -= counted * (filled.sum(axis=1) / np.maximum(counted.sum(axis=1), 1))[:, None]
        pairs, sums = multiply(counted, counted.T), multiply(filled, counted.T)
        spreads = multiply(filled * filled, counted.T) - sums**2 / pairs
        products = multiply(filled, filled.T) - sums * sums.T / pairs
        found: Array = products / np.sqrt(spreads * spreads.T)
    return np.where(np.isfinite(found), found, np.nan)


def _correlation_text(r: float) -> str:
    """Without its leading zero, so that ten columns of them fit across a phone."""
    if np.isnan(r):
        return ""
    return f"{round(r, 2) + 0.0:.2f}".replace("0.", ".").replace("1.00", "1")


def correlations(columns: Sequence[Column], remark: str) -> Json:
    total = len(columns[0].values)
    rows = some_rows(np.arange(total), CORRELATION_ROWS)
    matrix = correlation_matrix(
        np.array([column.values[rows] for column in columns], dtype=np.float64)
    )
    names = [column.name for column in columns]
    a, b = np.unravel_index(np.nan_to_num(np.abs(np.triu(matrix, 1))).argmax(), matrix.shape)
    heat = {
        "type": "heatmap",
        "z": values(matrix.round(3)),
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, NEGATIVE], [0.5, "#F4F4F7"], [1, ACCENT]],
        "colorbar": {"thickness": 8, "orientation": "h", "y": 1, "ypad": 4} | _KEY_AT_LEFT,
        "hovertemplate": "%{y}<br>and %{x}:<br>%{z}<extra></extra>",
    }
    if len(names) <= 12:
        texts = [list(map(_correlation_text, row)) for row in matrix.tolist()]
        heat |= {"text": texts, "texttemplate": "%{text}", "textfont": {"size": 10}}
    caption = (
        f"Pearson's r. The strongest pair is {names[a]} and {names[b]}, at "
        f"{matrix[a, b]:.2f}.{remark}"
    )
    if len(rows) < total:
        caption += f" From a random sample of {len(rows):,} of {total:,} rows."
    if any(column.missing for column in columns):
        caption += " Each pair leaves out the rows that lack either value."
    x, y = named_axis(names), named_axis(names, autorange="reversed")
    margin = {"l": 40, "r": 8, "t": 44, "b": 48}
    return figure("Correlations", caption, [heat], x, y, height=340, margin=margin)


def ranking(scores: dict[str, float], measure: str, rows: str) -> Json:
    top = dict(list(scores.items())[:MOST_BARS])
    best, least = next(iter(top)), 0 if measure == "R²" else 0.5
    scale = "0.5 is chance, 1 is perfect" if least else "0 is no help, 1 is perfect"
    caption = (
        f"{best} does best alone, with {measure} {top[best]:.2f} ({scale}). The better of a "
        f"straight and a stepped fit, on {rows}."
    )
    caption += only("best", len(top), len(scores), "features")
    x = axis(f"{measure} alone", range=[least, 1])
    return ranked_bars("Each feature alone", caption, top, x)
