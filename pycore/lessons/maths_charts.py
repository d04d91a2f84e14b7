"""The student's own functions at work. Each show yields the frames of its moving charts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from pycore.charts.figure import (
    ACCENT,
    NEGATIVE,
    NEUTRAL,
    axis,
    class_colour,
    dots,
    figure,
    line,
    log_axis,
    values,
)
from pycore.errors import SettingsError
from pycore.lessons import maths_backend as backend
from pycore.lessons.maths import ADAM_RATE, DESCENT_RATE
from pycore.numerals import number, percent
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.table import generated
from pycore.views.blocks import text

Frames: TypeAlias = Iterator[list[Json]]

STEPS = 100
_FRAMES = 41
# Early steps change the most, so each of them gets a frame.
_STEPS_SHOWN = {*range(16), *range(16, 40, 2), *range(40, STEPS + 1, 4)}
_RUNAWAY = 1e4  # times the first loss
_HIGHEST_RATE = 100

_POINTS = generated.cubic()
_X, _Y = _POINTS["x"].values, _POINTS["y"].values
_GRID = np.linspace(-1, 1, 60)
_LOW, _HIGH = -0.5, 1.5  # fixed, so that the curve moves and the points do not
_BEST = np.polyfit(_X, _Y, 3)


# Low enough for two to be watched at once, one above the other.
_figure = partial(figure, height=240)


@dataclass(frozen=True)
class Student:
    """Their functions may return lists, but are always given arrays, as in the check."""

    namespace: Mapping[str, Any]

    def call(self, function: str, *arguments: Any) -> Array:
        return np.array(self.namespace[function](*arguments), dtype=np.float64)

    def loss(self, weights: Array) -> float:
        return float(self.call("loss", weights, _X, _Y))

    def slopes(self, weights: Array) -> Array:
        return self.call("gradient", weights, _X, _Y)

    def rate(self, usual: float) -> float:
        rate = self.namespace.get("RATE", usual)
        if not isinstance(rate, Real) or not 0 < float(rate) <= _HIGHEST_RATE:
            raise SettingsError(f"RATE must be a number above 0, and at most {_HIGHEST_RATE}.")
        return float(rate)


def _curves(student: Student, caption: str, curves: Mapping[str, Array]) -> Json:
    traces = [dots("Points", _X, _Y, NEUTRAL)]
    for (name, weights), colour in zip(curves.items(), (ACCENT, NEGATIVE), strict=False):
        heights = student.call("predict", weights, _GRID)
        traces.append(line(name, _GRID, heights, colour))
        if heights.max() < _LOW or heights.min() > _HIGH:
            caption += " A curve has left the chart."
    return _figure("The curve", caption, traces, axis("x"), axis("y", range=[_LOW, _HIGH]))


def _curve(student: Student, weights: Array) -> Json:
    named = ", ".join(f"{name} = {value:z.2f}" for name, value in zip("abcd", weights, strict=True))
    return _curves(student, f"Drawn by predict, with {named}.", {"Curve": weights})


def _losses(caption: str, losses: Mapping[str, list[float]], least: float) -> Json:
    """The axes are set beforehand, so that the line is seen to fall."""
    traces = [
        line(name, range(len(curve)), curve, colour)
        for (name, curve), colour in zip(losses.items(), (ACCENT, NEGATIVE), strict=False)
    ]
    traces.append(line("Least possible", [0, STEPS], [least] * 2, NEUTRAL, "dash"))
    ends = [least / 1.5, 1.5 * max(map(max, losses.values()))]
    y = log_axis("Loss", ends) | {"range": values(np.log10(ends))}
    return _figure("The loss", caption, traces, axis("Step", range=[0, STEPS]), y)


def _predicting(student: Student) -> Frames:
    weights = np.zeros(4)
    effects = ("a bends the two ends opposite ways", "b bends both ends one way", "c tilts it")
    for place, effect in reversed(list(enumerate((*effects, "d lifts the curve")))):
        for value in np.linspace(0, _BEST[place], 12):
            weights[place] = value
            yield [_curve(student, weights), text(f"{effect}.")]
    closing = (
        "d lifted the curve, c tilted it, and b and a bent it. Those weights were chosen for you. "
        "The next three functions find them from the points alone."
    )
    yield [_curve(student, weights), text(closing)]


def _sweep(student: Student) -> tuple[Array, list[float], list[int]]:
    """Weights that differ in c, the loss of each, and a path across them and back to the best."""
    tried = np.tile(_BEST, (_FRAMES, 1))
    tried[:, 2] += np.linspace(-1, 1, _FRAMES)
    path = [*range(_FRAMES), *range(_FRAMES - 3, _FRAMES // 2 - 1, -2)]
    return tried, [student.loss(weights) for weights in tried], path


def _valley(caption: str, tried: Array, losses: list[float], traces: list[Json]) -> Json:
    x = axis("c", range=[tried[0, 2] - 0.1, tried[-1, 2] + 0.1])
    y = axis("Loss", range=[-0.15 * max(losses), 1.1 * max(losses)])
    return _figure("The loss as c changes", caption, traces, x, y)


def _measuring(student: Student) -> Frames:
    tried, losses, path = _sweep(student)
    for moves, place in enumerate(path, start=1):
        c = tried[place, 2]
        traces = [
            line("Loss", tried[:moves, 2], losses[:moves], ACCENT),
            dots("This curve", [c], [losses[place]], ACCENT, size=11, opacity=1),
        ]
        caption = f"At c = {c:z.2f}, your loss is {number(losses[place])}."
        charts = [_curve(student, tried[place]), _valley(caption, tried, losses, traces)]
        yield charts
    closing = (
        "The loss is a valley, lowest where the curve runs through the points. It stays above 0 "
        "because the points are noisy. Training is a search for the bottom."
    )
    yield [*charts, text(closing)]


def _sloping(student: Student) -> Frames:
    tried, losses, path = _sweep(student)
    reach = np.array([-0.35, 0.35])
    for place in path:
        c, slope = tried[place, 2], student.slopes(tried[place])[2]
        traces = [
            line("Loss", tried[:, 2], losses, ACCENT),
            line("Your slope", c + reach, losses[place] + slope * reach, NEGATIVE),
            dots("", [c], [losses[place]], NEGATIVE, size=11, opacity=1) | {"showlegend": False},
        ]
        caption = f"At c = {c:z.2f}, your slope for c is {slope:z.3f}."
        charts = [_curve(student, tried[place]), _valley(caption, tried, losses, traces)]
        yield charts
    closing = (
        "Your slope just touches the valley wherever it is taken. It is negative to the left of "
        "the bottom, positive to the right, and 0 at the bottom, so it always tells the way down."
    )
    yield [*charts, text(closing)]


def _descent(student: Student, rate: float) -> Iterator[Array]:
    weights = np.zeros(4)
    while True:
        yield weights
        weights = student.call("update", weights, student.slopes(weights), rate)


def _adam_descent(student: Student, rate: float) -> Iterator[Array]:
    weights, m, v = np.zeros((3, 4))
    for t in range(1, STEPS + 2):
        yield weights
        weights, m, v = student.call("adam", weights, student.slopes(weights), m, v, t, rate)


def _descending(student: Student) -> Frames:
    rate, least = student.rate(DESCENT_RATE), student.loss(_BEST)
    losses: list[float] = []
    for step, weights in zip(range(STEPS + 1), _descent(student, rate), strict=False):
        losses.append(student.loss(weights))
        has_run_away = losses[-1] > _RUNAWAY * losses[0]
        if step in _STEPS_SHOWN or has_run_away:
            caption = f"{number(losses[-1])} after step {step}, at a rate of {rate:g}."
            charts = [_curve(student, weights), _losses(caption, {"Descent": losses}, least)]
            yield charts
        if has_run_away:
            break
    theirs = backend.loss_after(backend.cubic_problem(_X, _Y, "sgd", rate), step)
    closing = (
        f"Your update took the loss from {number(losses[0])} to {number(losses[-1])} by step "
        f"{step}. From the same start, the backend reaches {number(theirs)}. "
    )
    if losses[-1] > 1.000001 * losses[-2]:
        closing += "This rate is too high: each step jumps over the valley and lands higher up."
    else:
        closing += f"The least possible is {number(least)}."
    yield [*charts, text(closing)]


def _racing(student: Student) -> Frames:
    rate, least = student.rate(ADAM_RATE), student.loss(_BEST)
    adam: list[float] = []
    plain: list[float] = []
    both = zip(_adam_descent(student, rate), _descent(student, DESCENT_RATE), strict=False)
    for step, (by_adam, by_descent) in enumerate(both):
        adam.append(student.loss(by_adam))
        plain.append(student.loss(by_descent))
        if step in _STEPS_SHOWN:
            rates = f"Adam at a rate of {rate:g}, and plain descent at {DESCENT_RATE:g}."
            caption = (
                f"After step {step}, {number(adam[-1])} with Adam and {number(plain[-1])} with "
                "plain descent."
            )
            charts = [
                _curves(student, rates, {"Adam": by_adam, "Descent": by_descent}),
                _losses(caption, {"Adam": adam, "Descent": plain}, least),
            ]
            yield charts
    theirs = backend.loss_after(backend.cubic_problem(_X, _Y, "adam", rate), STEPS)
    verdict = (
        "Adam ends lower: it keeps its pace along the gentle slope where plain descent crawls."
        if adam[-1] < plain[-1]
        else f"At this rate Adam ends higher than plain descent. Try {ADAM_RATE:g}."
    )
    closing = (
        f"Your Adam reached {number(adam[-1])} in {STEPS} steps. From the same start, the "
        f"backend's reaches {number(theirs)}. The least possible is {number(least)}. {verdict}"
    )
    yield [*charts, text(closing)]


_CLASSES, _CELLS, _CLASS_RATE = "ABC", 24, 0.3


def _clusters(count: int = 150) -> tuple[Array, Array]:
    classes = np.arange(count) % len(_CLASSES)
    centres = np.array([[-1.2, -0.2], [0.2, 1.2], [1.0, -0.9]])
    noise = Random(42, "clusters").normal(2 * count).reshape(count, 2)
    return centres[classes] + 0.55 * noise, classes


def _regions(caption: str, sides: Array, chances: Array, points: Array, classes: Array) -> Json:
    shades, marks = [], []
    for k, name in enumerate(_CLASSES):
        scale = [[0, class_colour(k, 0)], [0.34, class_colour(k, 0)], [1, class_colour(k, 0.4)]]
        shades.append(
            {
                "type": "heatmap", "x": values(sides), "y": values(sides),
                "z": values(chances[:, k].round(3).reshape(_CELLS, _CELLS)), "zmin": 0, "zmax": 1,
                "colorscale": scale, "showscale": False, "zsmooth": "fast", "hoverinfo": "skip",
            }
        )  # fmt: skip
        x1, x2 = points[classes == k].T
        marks.append(dots(name, x1, x2, class_colour(k)))
    x, y = (axis(name, range=[-3.3, 3.3]) for name in ("x1", "x2"))
    return _figure("Three classes", caption, shades + marks, x, y)


def _classifying(student: Student) -> Frames:
    points, classes = _clusters()
    sides = np.linspace(-3.3, 3.3, _CELLS)
    everywhere = np.column_stack([*map(np.ravel, np.meshgrid(sides, sides)), np.ones(_CELLS**2)])
    inputs, truth = np.column_stack([points, np.ones(len(points))]), np.eye(len(_CLASSES))[classes]
    weights = np.zeros((3, len(_CLASSES)))
    losses: list[float] = []
    for step in range(STEPS + 1):
        chances = student.call("softmax", inputs @ weights)
        losses.append(float(-np.log(chances[truth == 1]).mean()))
        if step in _STEPS_SHOWN:
            shading = student.call("softmax", everywhere @ weights)
            caption = (
                "The stronger a colour, the higher your softmax puts that class's probability."
            )
            charts = [
                _regions(caption, sides, shading, points, classes),
                _figure(
                    "The loss",
                    f"{number(losses[-1])} after step {step}. It is the cross-entropy: the mean "
                    "of −log(the probability of the true class).",
                    [line("Loss", range(len(losses)), losses, ACCENT)],
                    axis("Step", range=[0, STEPS]),
                    axis("Loss", range=[0, 1.1 * losses[0]]),
                ),
            ]
            yield charts
        slopes = inputs.T @ (chances - truth) / len(inputs)
        moved = student.call("update", weights.ravel(), slopes.ravel(), _CLASS_RATE)
        weights = moved.reshape(weights.shape)
    theirs = backend.loss_after(backend.classes_problem(points, classes, _CLASS_RATE), STEPS)
    closing = (
        "Each class's score is a weighted sum of x1 and x2, plus a constant. The loss's slope for "
        "a score is its probability, less 1 for the true class, and update follows that downhill. "
        f"With your softmax the loss fell from {number(losses[0])} to {number(losses[-1])}, and "
        f"{percent((chances.argmax(axis=1) == classes).mean())} of these points get their own "
        f"class. From the same start, the backend reaches {number(theirs)}."
    )
    yield [*charts, text(closing)]


SHOWS: dict[str, Callable[[Student], Frames]] = {
    "predict": _predicting,
    "loss": _measuring,
    "gradient": _sloping,
    "update": _descending,
    "softmax": _classifying,
    "adam": _racing,
}
