"""Points of two classes in a plane, and the boundaries that models draw among them."""

from dataclasses import dataclass, replace

import numpy as np

from pycore.charts.figure import ACCENT, axis, class_colour, dots, figure, values
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.trainer import selection_of
from pycore.lessons.lesson import Scene
from pycore.numerals import percent
from pycore.options import Options, option
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.table import generated
from pycore.table.columns import Column, Table
from pycore.work import finish

_SHAPES = {
    "moons": generated.moons,
    "rings": generated.rings,
    "xor": generated.xor,
    "spirals": generated.spirals,
}
_TITLES = {"moons": "Moons", "rings": "Rings", "xor": "XOR", "spirals": "Spirals"}
_GRID, _DOT, _WIDEST_DOT = 100, 4, 13


@dataclass(frozen=True)
class Inputs(Options):
    shape: str = option("moons", "choice", "Shape", "How the two classes lie.", choices=_TITLES)
    noise: float = option(0.35, "number", "Noise", "How far a point strays, typically.", high=10)
    points: int = option(
        800, "whole", "Points", "How many points; half are held out.", low=100, high=3_000
    )


def make(inputs: Inputs) -> Table:
    made, random = _SHAPES[inputs.shape](inputs.points), Random(42, "strays")
    *features, labels = made.columns
    strayed = [
        replace(each, values=(each.values + inputs.noise * random.normal(made.rows)).round(3))
        for each in features
    ]
    return Table(f"your {inputs.shape}", [*strayed, labels])


def _regions(scene: Scene, place: int) -> list[Json]:
    """The probability of the second class as a colour, with a line where the answer changes."""
    model = scene.model(place)
    x, y = (_across(column) for column in scene.table.columns[:2])
    outputs = model.forward(model.recipe.encode([grid.ravel() for grid in np.meshgrid(x, y)]))
    chances = model.outcome.response(outputs)[1].reshape(len(y), len(x))
    grid = {"x": values(x), "y": values(y), "showscale": False, "hoverinfo": "skip"}
    colours = [
        [0, class_colour(0, 0.35)],
        [0.5, class_colour(0, 0)],
        [0.5, class_colour(1, 0)],
        [1, class_colour(1, 0.35)],
    ]
    shading = {"type": "heatmap", "z": values(chances.round(2)), "colorscale": colours}
    edge = {
        "type": "contour",
        "z": values(chances.round(3)),
        "contours": {"coloring": "none", "start": 0.5, "end": 0.5, "size": 1},
        "line": {"color": ACCENT, "width": 2, "smoothing": 0},
        "showlegend": False,
    }
    return [grid | shading | {"zmin": 0, "zmax": 1}, grid | edge]


def _across(column: Column) -> Array:
    low, high = column.values.min(), column.values.max()
    return np.linspace(low - 0.03 * (high - low), high + 0.03 * (high - low), _GRID).round(4)


def _chart(
    scene: Scene, place: int | None, part: str, sizes: Array | float, title: str, caption: str
) -> Json:
    """One part's points, on a run's regions. Every run has the same split."""
    rows = getattr(selection_of(scene.model(), scene.table).split, part)
    x, y, classes = scene.table.take(rows).columns
    colours = [class_colour(level) for level in classes.values]
    style = {"size": np.round(sizes, 1).tolist(), "line": {"width": 0}}
    traces = [] if place is None else _regions(scene, place)
    # One trace in the order of the rows, so that neither class covers the other.
    traces.append(dots("", x.values, y.values, colours, **style) | {"showlegend": False})
    for level, name in enumerate(classes.levels or ()):
        traces.append(dots(name, [np.nan], [np.nan], class_colour(level)))  # for the legend
    across, up = (
        axis(column.name, range=values(_across(column)[[0, -1]]), showgrid=False)
        for column in scene.table.columns[:2]
    )
    return figure(title, caption, traces, across, up, height=360)


def boundary(scene: Scene, place: int, title: str) -> Json:
    """Under the points that the model learned from."""
    train, validation = (scene.run(place).scores[p]["accuracy"] for p in ("train", "validation"))
    caption = (
        f"Right for {percent(train)} of the training points, which are drawn, and for "
        f"{percent(validation)} of the validation points."
    )
    return _chart(scene, place, "train", _DOT, title, caption)


def tested_boundary(scene: Scene, place: int, title: str) -> Json:
    right = percent(scene.run(place).scores["test"]["accuracy"])
    caption = f"Right for {right} of the test points, which are drawn."
    return _chart(scene, place, "test", _DOT, title, caption)


def left_over(scene: Scene, place: int | None) -> Array:
    """For each training point, 1 less the probability given to its class. With no place, that is
    before any tree, when every point is given the shares of the classes."""
    scored = finish(Evaluation.of_part(scene.run(place or 0), scene.table, "train")).scored
    chances = scored.baseline().chances if place is None else scored.chances
    left: Array = 1 - chances[scored.truth, np.arange(len(scored))]
    return left


def left_over_chart(scene: Scene, place: int | None, title: str) -> Json:
    left = left_over(scene, place)
    caption = f"A point's area is what is left over of it. The mean is {left.mean():.2f}."
    return _chart(scene, place, "train", _WIDEST_DOT * np.sqrt(left), title, caption)
