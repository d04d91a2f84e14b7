"""Rows as points, drawn so that no class hides another. `outcome` has levels, or is of numbers.

`sizes` are those of the classes in the whole table, so that a class keeps its colour in any part.
"""

from collections.abc import Sequence

import numpy as np

from pycore.charts.figure import (
    NEUTRAL,
    Sizes,
    about_grey,
    axis,
    class_colours,
    class_pattern,
    class_symbol,
    coloured_classes,
    dots,
    figure,
    grey,
    line,
    named_axis,
    values,
)
from pycore.charts.left_out import class_sizes, commonest, sampled, without_gaps
from pycore.charts.markup import escaped, for_hover
from pycore.charts.names import short_names
from pycore.errors import counted
from pycore.numerals import number
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.table.columns import Column, number_text

MOST_LEVELS_DRAWN = 20
_MOST_STEPS = 12  # between the ends of a number that is drawn as a scale of answers
_MOST_PLAIN = 3  # classes that colour alone tells apart


def _classes(outcome: Column, sizes: Sizes) -> tuple[list[tuple[str, int | None]], Array]:
    """The name and code of each class that is drawn, and each row's place among them.
    Those beyond the largest are one more, with no code."""
    levels = outcome.levels or ()
    shown = np.intersect1d(coloured_classes(sizes), outcome.values).astype(np.intp)
    places = np.full(len(levels), len(shown))
    places[shown] = np.arange(len(shown))
    found: list[tuple[str, int | None]] = [(levels[k], k) for k in shown.tolist()]
    if others := len(np.unique(outcome.values)) - len(shown):
        found.append((counted(others, "other"), None))
    return found, places[outcome.values]


def _colour(code: int | None, sizes: Sizes) -> str:
    return class_colours(sizes)[code] if code is not None else grey()


def _colour_bar(outcome: Column) -> Json:
    title = {"text": escaped(short_names([outcome.name], 28)[0]), "side": "right"}
    return {"colorscale": "Viridis", "colorbar": {"title": title, "thickness": 10, "xpad": 4}}


def points(x: Array, y: Array, outcome: Column, sizes: Sizes) -> list[Json]:
    """All are in one trace, in random order, so that what lies on top is a fair sample."""
    order = Random(0, "drawing order").permutation(len(x))
    x, y, outcome = x[order], y[order], outcome.take(order)
    if outcome.levels is None:
        return [dots("", x, y, values(outcome.values), **_colour_bar(outcome))]
    classes, places = _classes(outcome, sizes)
    has_shapes = len(classes) > _MOST_PLAIN
    colours = [_colour(code, sizes) for _, code in classes]
    symbols = [class_symbol(code or 0) if has_shapes else "circle" for _, code in classes]
    drawn = dots("", x, y, [colours[place] for place in places], line={"width": 0})
    if has_shapes:
        size = drawn["marker"]["size"] + 2
        drawn["marker"] |= {"symbol": [symbols[p] for p in places], "size": size, "opacity": 0.9}
    hovers = [for_hover(level) for level in outcome.levels]
    drawn |= {
        "text": [hovers[code] for code in outcome.values],
        "hovertemplate": "%{text}<br>%{x}, %{y}<extra></extra>",
        "showlegend": False,
    }
    keys = [
        dots(name, [np.nan], [np.nan], colour, symbol=symbol, size=9, opacity=1)
        | {"hoverinfo": "skip"}
        for (name, _), colour, symbol in zip(classes, colours, symbols, strict=True)
    ]
    return [drawn, *keys]


def _step(column: Column) -> float | None:
    """The space between its values, if these are so few that rows fall on one another."""
    if column.levels is not None:
        return 1.0
    few = column.few_values
    if few is None or len(few) == len(column.values):
        return None
    step = float(np.diff(few).min()) if len(few) > 1 else 1.0
    return step if np.ptp(few) <= _MOST_STEPS * step else None


def _where(column: Column, value: float) -> str:
    return number_text(value) if column.levels is None else column.levels[int(value)]


def _tiles(
    x: Column, y: Column, outcome: Column, sizes: Sizes, steps: Sequence[float]
) -> list[Json]:
    """A tile for each pair of values. Its area is its rows, and is shared among their classes."""
    (xs, across), (ys, up) = (np.unique(c.values, return_inverse=True) for c in (x, y))
    cells, cell_of = np.unique(across * len(ys) + up, return_inverse=True)
    xs, ys, rows = xs[cells // len(ys)], ys[cells % len(ys)], np.bincount(cell_of)
    sides = np.sqrt(rows / rows.max())
    hovers = [
        f"{for_hover(f'{_where(x, a)}, {_where(y, b)}')}<br>{counted(count, 'row')}"
        for a, b, count in zip(xs.tolist(), ys.tolist(), rows.tolist(), strict=True)
    ]
    telling = {"hovertemplate": "%{text}<extra></extra>", "showlegend": False}
    if outcome.levels is None:
        means = np.bincount(cell_of, outcome.values) / rows
        most = min(36, 180 / max(len(np.unique(xs)), len(np.unique(ys))))
        style = {"size": values(np.maximum(most * sides, 4)), "opacity": 1, "symbol": "square"}
        hovers = [f"{text}, mean {number(mean)}" for text, mean in zip(hovers, means, strict=True)]
        tiles = dots("", xs, ys, values(means), **style, **_colour_bar(outcome))
        return [tiles | telling | {"text": hovers}]
    classes, places = _classes(outcome, sizes)
    counts = np.bincount(cell_of * len(classes) + places, minlength=len(cells) * len(classes))
    counts = counts.reshape(len(cells), -1).T
    # A tile is divided along the side that has fewer values, and so more room.
    is_upright = len(np.unique(xs)) > len(np.unique(ys))
    sized = [(xs, 0.9 * steps[0] * sides), (ys, 0.9 * steps[1] * sides)]
    (along, lengths), (beside, breadths) = sized[::-1] if is_upright else sized
    ends = along - lengths / 2 + lengths * counts.cumsum(axis=0) / rows
    low, high, gap = beside - breadths / 2, beside + breadths / 2, np.full(len(cells), np.nan)
    traces = []
    shorts = short_names([name for name, _ in classes], 26)
    for (name, code), short, count, end in zip(classes, shorts, counts, ends, strict=True):
        start, held = end - lengths * count / rows, count > 0
        corners = np.array([[start, end, end, start, gap], [low, low, high, high, gap]])
        corners = corners[::-1] if is_upright else corners
        filled: Json = {"fill": "toself", "fillcolor": _colour(code, sizes), "hoverinfo": "skip"}
        if code is not None and len(classes) > _MOST_PLAIN:
            filled["fillpattern"] = class_pattern(code)
        around_x, around_y = (side.T[held].ravel() for side in corners)
        traces.append(
            line(name, around_x, around_y, _colour(code, sizes), **filled) | {"mode": "none"}
        )
        for cell in np.flatnonzero(held):
            hovers[cell] += f"<br>{escaped(short)}: {count[cell]:,}"
    return [*traces, dots("", xs, ys, NEUTRAL, size=20, opacity=0) | telling | {"text": hovers}]


def rows_drawn(x: Column, y: Column, outcome: Column, sizes: Sizes) -> tuple[list[Json], str]:
    """Traces for rows that have both values, and the sentences that explain them."""
    steps = [_step(x), _step(y)]
    if steps[0] and steps[1]:
        how = "divided among the classes of" if outcome.levels else "coloured by the mean of"
        caption = f"A tile's area is its number of rows, {how} '{outcome.name}'."
        return _tiles(x, y, outcome, sizes, [steps[0], steps[1]]), caption + about_grey(sizes)
    rows, sampling = sampled(np.arange(len(x.values)))
    places = []
    for column, step in zip((x, y), steps, strict=True):
        aside = Random(0, "jitter").uniform(len(rows), -0.3, 0.3) * step if step else 0
        places.append(column.values[rows] + aside)
    caption = f"Each point is a row, coloured by '{outcome.name}'."
    traces = points(places[0], places[1], outcome.take(rows), sizes)
    if any(steps):
        caption += " Equal values are spread a little, to be seen."
    for side, column, step in zip("xy", (x, y), steps, strict=True):
        if step and column.levels is None:
            usual = traces[0].get("hovertemplate", "%{x}, %{y}<extra></extra>")
            traces[0]["hovertemplate"] = usual.replace(f"%{{{side}}}", "%{hovertext}")
            held = column.few_values if column.few_values is not None else column.values
            nearest = np.abs(np.subtract.outer(traces[0][side], held)).argmin(axis=1)
            traces[0]["hovertext"] = list(map(number_text, held[nearest].tolist()))
    return traces, caption + about_grey(sizes) + sampling


def _axis_of(column: Column) -> Json:
    if column.levels is not None:
        return named_axis(column.levels, column.name, range=[-0.6, len(column.levels) - 0.4])
    if _step(column) and column.few_values is not None and len(column.few_values) <= 7:
        return axis(column.name, tickvals=values(column.few_values))
    return axis(column.name)


def scatter(x: Column, y: Column, outcome: Column) -> Json:
    kept, left_out = ~x.gaps & ~y.gaps, without_gaps(x, y)
    for column in {x.name: x, y.name: y}.values():
        if len(column.levels or ()) > MOST_LEVELS_DRAWN:
            before = np.count_nonzero(kept)
            kept &= np.isin(column.values, commonest(column, MOST_LEVELS_DRAWN))
            left_out += (
                f" Only the {MOST_LEVELS_DRAWN} commonest of the {len(column.levels or ()):,} "
                f"levels of {column.name} are drawn, which leaves out "
                f"{counted(int(before - np.count_nonzero(kept)), 'row')}."
            )
    rows = np.flatnonzero(kept)
    title = f"{y.name} against {x.name}"
    if not len(rows):
        return figure(title, "No row has both values.", [], axis(x.name), axis(y.name))
    x, y = (column.take(rows).without_unused_levels() for column in (x, y))
    traces, caption = rows_drawn(x, y, outcome.take(rows), class_sizes(outcome))
    caption += left_out
    return figure(title, caption, traces, _axis_of(x), _axis_of(y), may_turn=False, height=380)
