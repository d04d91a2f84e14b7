"""Figures of a table. `outcome` is a column with levels for classes, or of numbers."""

from collections.abc import Sequence

import numpy as np

from pycore.charts.figure import (
    ACCENT,
    NEGATIVE,
    axis,
    class_colour,
    dots,
    figure,
    label,
    named_axis,
    ranked_bars,
    values,
)
from pycore.evaluation.ranking import some_rows
from pycore.numerals import number, percent
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.table.columns import Column

MOST_POINTS = 1_500
MOST_CLASSES_DRAWN = 12
MOST_BARS = 20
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
    names = outcome.levels or ()
    counts = np.bincount(outcome.values, minlength=len(names))
    shares, top = counts / counts.sum(), int(counts.argmax())
    bars = {
        "type": "bar",
        "x": list(range(len(names))),
        "y": values(counts),
        "text": [
            f"{count:,} ({percent(share)})" for count, share in zip(counts, shares, strict=True)
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": [class_colour(k) for k in range(len(names))]},
    }
    caption = (
        f"Always answering '{names[top]}' is right {percent(shares[top])} of the time. "
        "That is the baseline that a model has to beat."
    )
    y = axis("Rows", range=[0, 1.12 * int(counts.max())])
    return figure("Class balance", caption, [bars], named_axis(names, outcome.name), y)


def _groups(outcome: Column) -> list[tuple[str, str, Array]]:
    """A name, a colour and the rows for each of the largest classes; one group for a number."""
    if outcome.levels is None:
        return [("", ACCENT, np.ones(len(outcome.values), bool))]
    largest = np.argsort(-np.bincount(outcome.values), kind="stable")[:MOST_CLASSES_DRAWN]
    return [(outcome.levels[k], class_colour(k), outcome.values == k) for k in sorted(largest)]


def _class_limit(outcome: Column) -> str:
    if len(outcome.levels or ()) > MOST_CLASSES_DRAWN:
        return f" The {MOST_CLASSES_DRAWN} largest classes are drawn."
    return ""


def _quartiles(present: Array) -> Array:
    return np.quantile(present[:: max(1, len(present) // 50_000) | 1], (0.25, 0.5, 0.75))


def histogram(column: Column, outcome: Column) -> Json:
    """Each class is scaled to 100%, so that a rare one can be seen."""
    if column.levels is not None:
        return _level_bars(column, outcome)
    edges, traces, medians = bin_edges(column), [], []
    for name, colour, rows in _groups(outcome):
        if len(present := column.values[rows & ~column.gaps]):
            counts = np.bincount(bin_of(present, edges), minlength=len(edges) - 1)
            traces.append(_bars(name, colour, (edges[:-1] + edges[1:]) / 2, counts / len(present)))
            median = number(_quartiles(present)[1])
            medians.append(f"{median} for '{name}'" if name else median)
    caption = (
        f"Median {', '.join(medians[:4])}. Rows are counted in {len(edges) - 1} "
        f"bins.{_class_limit(outcome)}"
    )
    y = axis("Share of class" if outcome.levels else "Share of rows", tickformat=".0%")
    return figure(
        column.name, caption, traces, axis(column.name), y, barmode="overlay", bargap=0.03
    )


def _bars(name: str, colour: str, x: Array, y: Array) -> Json:
    return {
        "type": "bar",
        "name": label(name),
        "x": values(x),
        "y": values(y),
        "opacity": 0.65,
        "marker": {"color": colour},
    }


def _top_levels(column: Column) -> tuple[Array, list[str], str]:
    levels = column.levels or ()
    counts = np.bincount(column.present, minlength=len(levels))
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_BARS])
    caption = f"'{levels[counts.argmax()]}' is the commonest of {len(levels):,} levels."
    if len(levels) > MOST_BARS:
        caption += f" The top {MOST_BARS} are drawn."
    return shown, [levels[k] for k in shown], caption


def _level_bars(column: Column, outcome: Column) -> Json:
    shown, names, caption = _top_levels(column)
    traces = []
    for name, colour, rows in _groups(outcome):
        counts = np.bincount(column.values[rows] + 1, minlength=len(column.levels or ()) + 1)
        traces.append(_bars(name, colour, np.arange(len(shown)), counts[shown + 1] / counts.sum()))
    y = axis("Share of class" if outcome.levels else "Share of rows", tickformat=".0%")
    return figure(
        column.name, caption + _class_limit(outcome), traces, named_axis(names, column.name), y
    )


def box_plot(column: Column, by: Column, *, by_class: bool) -> Json:
    """The numbers in `column` for each level of `by`."""
    shown, names, _ = _top_levels(by)
    traces, spoken = [], []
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
            traces.append(
                box | ends | {"marker": {"color": class_colour(code) if by_class else ACCENT}}
            )
            spoken.append(f"{number(lower)} to {number(upper)} for '{names[place]}'")
    caption = (
        f"The middle half: {', '.join(spoken[:4])}. Whiskers reach 1.5 boxes; values beyond are "
        "not drawn."
    )
    return figure(
        f"{column.name} by {by.name}",
        caption,
        traces,
        named_axis(names, by.name),
        axis(column.name),
    )


def sampled(rows: Array) -> tuple[Array, str]:
    if len(rows) <= MOST_POINTS:
        return rows, ""
    return some_rows(
        rows, MOST_POINTS
    ), f" A random sample of {MOST_POINTS:,} of {len(rows):,} rows is drawn."


def points(x: Array, y: Array, outcome: Column) -> list[Json]:
    if outcome.levels is None:
        bar = {"title": {"text": label(outcome.name, 16)}, "thickness": 10}
        return [dots("", x, y, values(outcome.values), colorscale="Viridis", colorbar=bar)]
    size = 6 if len(x) < 700 else 4
    return [
        dots(name, x[rows], y[rows], colour, size=size)
        for name, colour, rows in _groups(outcome)
        if rows.any()
    ]


def scatter(x: Column, y: Column, outcome: Column) -> Json:
    rows, sampling = sampled(np.flatnonzero(~x.gaps & ~y.gaps))
    places: list[Array] = []
    axes = []
    for column in (x, y):
        place = column.values[rows]
        if column.levels is not None:
            place = place + Random(0, f"jitter {len(places)}").uniform(len(rows), -0.25, 0.25)
        places.append(place)
        is_named = column.levels is not None and len(column.levels) <= 40
        axes.append(named_axis(column.levels or (), column.name) if is_named else axis(column.name))
    traces = points(places[0], places[1], outcome.take(rows)) if len(rows) else []
    caption = (
        "Each point is a row with both values, coloured by "
        f"{outcome.name}.{sampling}{_class_limit(outcome)}"
    )
    return figure(f"{y.name} against {x.name}", caption, traces, axes[0], axes[1], height=380)


def correlation_matrix(matrix: Array) -> Array:
    """Pearson's r for each pair of rows, on the cases where both are present."""
    known = ~np.isnan(matrix)
    filled, counted = np.where(known, matrix, 0.0), known.astype(np.float64)
    with np.errstate(all="ignore"):
        filled /= np.abs(filled).max(axis=1, keepdims=True) + 1e-300
        filled -= counted * (filled.sum(axis=1) / np.maximum(counted.sum(axis=1), 1))[:, None]
        pairs, sums = counted @ counted.T, filled @ counted.T
        spreads = (filled * filled) @ counted.T - sums**2 / pairs
        found: Array = (filled @ filled.T - sums * sums.T / pairs) / np.sqrt(spreads * spreads.T)
    return np.where(np.isfinite(found), found, np.nan)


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
        "colorbar": {"thickness": 10},
        "texttemplate": "%{z:.2f}" if len(names) <= 12 else "",
        "hovertemplate": "%{x}, %{y}: %{z}<extra></extra>",
    }
    caption = (
        f"Pearson's r. The strongest pair is {names[a]} and {names[b]}, at "
        f"{matrix[a, b]:.2f}.{remark}"
    )
    if len(rows) < total:
        caption += f" From a random sample of {len(rows):,} of {total:,} rows."
    y = named_axis(names, autorange="reversed")
    return figure(
        "Correlations",
        caption,
        [heat],
        named_axis(names),
        y,
        height=max(380, 16 * len(names) + 120),
    )


def ranking(scores: dict[str, float], measure: str, rows: str) -> Json:
    top = dict(list(scores.items())[:MOST_BARS])
    best, least = next(iter(top)), 0 if measure == "R²" else 0.5
    scale = "0.5 is chance, 1 is perfect" if least else "0 is no help, 1 is perfect"
    caption = (
        f"{best} does best alone, with {measure} {top[best]:.2f} ({scale}). The better of a "
        f"straight and a stepped fit, on {rows}."
    )
    x = axis(f"{measure} alone", range=[least, 1])
    return ranked_bars("Each feature alone", caption, top, x)
