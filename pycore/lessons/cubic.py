"""Gradient descent, one update at a time."""

from dataclasses import dataclass, replace

import numpy as np

from pycore.backends.interface import Network
from pycore.backends.numpy.backend import NumpyBackend
from pycore.charts import learning
from pycore.charts.figure import ACCENT, NEGATIVE, NEUTRAL, axis, dots, figure, line
from pycore.evaluation.trainer import selection_of
from pycore.learners.dense import Linear
from pycore.learners.descent import initial_weights
from pycore.learners.learner import Examples
from pycore.learners.problem import problem_of
from pycore.lessons.lesson import Lesson, Scene, Step
from pycore.model.coefficients import estimates
from pycore.model.model import Model
from pycore.numerals import number
from pycore.options import Options, option
from pycore.plain import Array, Json
from pycore.table import generated
from pycore.table.columns import Table
from pycore.views.blocks import table, text
from pycore.work import finish

CLASSIC = {
    "target": "y", "model": "polynomial", "degree": 3, "optimizer": "sgd", "learning_rate": 0.5,
    "batch_size": 0, "epochs": 75, "scale": "none", "patience": 0,
    "test_size": 0, "validation_size": 0,
}  # fmt: skip
LONG = CLASSIC | {"epochs": 1000}
_NAMES = ("a (x³)", "b (x²)", "c (x)", "d")


@dataclass(frozen=True)
class Inputs(Options):
    a: float = option(
        generated.CUBIC[0], "number", "a", "The coefficient of x³.", low=-100, high=100
    )
    b: float = option(
        generated.CUBIC[1], "number", "b", "The coefficient of x².", low=-100, high=100
    )
    c: float = option(
        generated.CUBIC[2], "number", "c", "The coefficient of x.", low=-100, high=100
    )
    d: float = option(generated.CUBIC[3], "number", "d", "The constant.", low=-100, high=100)
    noise: float = option(0.04, "number", "Noise", "The noise's standard deviation.", high=100)
    points: int = option(100, "whole", "Points", "How many points.", low=10, high=5_000)

    @property
    def true(self) -> Array:
        return np.array([self.a, self.b, self.c, self.d])


def _make(inputs: Inputs) -> Table:
    made = generated.cubic(inputs.true.tolist(), inputs.noise, inputs.points)
    return made if inputs == Inputs() else replace(made, name="your cubic", is_sample=False)


def _learned(model: Model, weights: Array | None = None) -> Array:
    """a, b, c and d."""
    return estimates(
        model if weights is None else replace(model, predictor=Linear(weights[:, None]))
    )[::-1, 0]


def _chart(scene: Scene, title: str, caption: str, curves: dict[str, Array]) -> Json:
    x = np.linspace(-1, 1, 100)
    traces = [dots("Data", scene.table["x"].values, scene.table["y"].values, NEUTRAL)]
    for place, (name, coefficients) in enumerate(curves.items(), start=1):
        opacity = 0.25 + 0.75 * (place / len(curves)) ** 2
        traces.append(line(name, x, np.polyval(coefficients, x), ACCENT, opacity=opacity))
    traces.append(line("True", x, np.polyval(scene.inputs.true, x), NEGATIVE, "dash"))
    return figure(title, caption, traces, axis("x"), axis("y"), height=340)


def _error(scene: Scene, coefficients: Array) -> float:
    return float(
        np.mean((np.polyval(coefficients, scene.table["x"].values) - scene.table["y"].values) ** 2)
    )


def _best(scene: Scene) -> Array:
    best: Array = np.polyfit(scene.table["x"].values, scene.table["y"].values, 3)
    return best


def _against_true(scene: Scene, columns: dict[str, Array]) -> Json:
    columns = {"True": scene.inputs.true, **columns, "Best for these points": _best(scene)}
    rows = [
        [name, *(f"{found[k]:z.3f}" for found in columns.values())] for k, name in enumerate(_NAMES)
    ]
    rows.append(
        ["Mean squared error", *(number(_error(scene, found)) for found in columns.values())]
    )
    return table("Learned against true", ["Coefficient", *columns], rows)


def data(scene: Scene) -> list[Json]:
    inputs = scene.inputs
    return [
        text(
            f"These {scene.table.rows} points come from y = ax³ + bx² + cx + d, with a = "
            f"{inputs.a:g}, b = {inputs.b:g}, c = {inputs.c:g} and d = {inputs.d:g}, plus noise "
            f"of {inputs.noise:g}. Change them as you like. The model sees only the points, and "
            "has to find the four coefficients."
        ),
        _chart(scene, "The data", "The points, and the curve that they came from.", {}),
    ]


def _network(model: Model) -> Network:
    return Network((len(model.recipe.terms), 1), "relu")


def _start(model: Model) -> Array:
    return initial_weights(_network(model), model.settings.seed)


def random_start(scene: Scene) -> list[Json]:
    start = _learned(scene.model(), _start(scene.model()))
    return [
        text(
            f"Training starts from random coefficients: a = {start[0]:.3f}, b = {start[1]:.3f}, c "
            f"= {start[2]:.3f}, with d = {start[3]:g}. The loss is the mean squared error, the "
            "mean of (curve − y)² over the points. For this curve it is "
            f"{number(_error(scene, start))}; the true curve has "
            f"{number(_error(scene, scene.inputs.true))}."
        ),
        _chart(
            scene, "The first guess", "The curve from random coefficients.", {"Random start": start}
        ),
    ]


def one_update(scene: Scene) -> list[Json]:
    model = scene.model()
    selection, rate = selection_of(model, scene.table), model.settings.learning_rate
    examples = Examples(selection, selection.split, model.recipe, model.outcome)
    problem = finish(problem_of(examples, _network(model), model.settings))
    gradient = _learned(model, NumpyBackend(problem, _start(model)).gradient(selection.split.train))
    old, new = _learned(model, _start(model)), _learned(model)
    rows = [
        [
            name,
            f"{old[k]:.4f}",
            f"{gradient[k]:.4f}",
            f"{old[k]:.4f} − {rate:g} × ({gradient[k]:.4f})",
            f"{new[k]:.4f}",
        ]
        for k, name in enumerate(_NAMES)
    ]
    return [
        text(
            "The gradient says how fast the loss rises as each coefficient rises: for a, it is "
            "the mean of 2 × (curve − y) × x³. Each coefficient steps the other way: new = old − "
            f"rate × gradient. This one step takes the loss from {number(_error(scene, old))} to "
            f"{number(_error(scene, new))}."
        ),
        table(
            "One update", ["Coefficient", "Old", "Gradient", "Old − rate × gradient", "New"], rows
        ),
        _chart(
            scene,
            "Before and after",
            "The curve before and after one step.",
            {"Before": old, "After one step": new},
        ),
    ]


def classic(scene: Scene) -> list[Json]:
    model, run = scene.model(), scene.run()
    steps, last = len(run.history.loss), _learned(model)
    shown = {
        f"Step {step}": _learned(model, run.trail[step]) for step in (0, 1, 5) if step in run.trail
    }
    furthest = int(np.abs(last - _best(scene)).argmax())
    is_short = abs(last - _best(scene))[furthest] > 0.02
    aside = "" if is_short else " This start needed little of it; change a to see it stop short."
    return [
        text(
            "The classic recipe: all points in each step, a rate of "
            f"{model.settings.learning_rate:g}, {steps} steps, no scaling. The loss falls to "
            f"{number(_error(scene, last))}. Furthest from its place is {_NAMES[furthest]}, at "
            f"{last[furthest]:.3f}, where the best fit has {_best(scene)[furthest]:.3f}. Between "
            "−1 and 1, x and x³ look alike, so trading one for the other barely changes the "
            f"loss, and that direction is slow.{aside}"
        ),
        _chart(
            scene,
            "The curve moves onto the points",
            "Later steps are darker.",
            shown | {f"Step {steps}": last},
        ),
        _against_true(scene, {f"After {steps} steps": last}),
    ]


def longer(scene: Scene) -> list[Json]:
    found = [
        (len(run.history.loss), _learned(scene.model(place)))
        for place, run in enumerate(scene.runs)
    ]
    (few, short), (many, long) = (
        (steps, np.abs(learned - _best(scene)).max()) for steps, learned in found
    )
    return [
        text(
            f"After {few} steps the furthest coefficient was {number(short, 2)} from the best "
            f"fit. After {many:,} it is {number(long, 2)} away. Whatever still separates it from "
            "the true values is the noise in these points, which no amount of training removes."
        ),
        _against_true(scene, {f"After {steps:,} steps": learned for steps, learned in found}),
        learning.coefficient_paths(scene.model(), scene.run().trail),
    ]


def _highest_stable_rate(scene: Scene) -> float:
    powers = np.vander(scene.table["x"].values, 4)
    return float(1 / np.linalg.eigvalsh(powers.T @ powers / len(powers))[-1])


def _compared(scene: Scene, names: list[str], caption: str) -> Json:
    return learning.overlay(
        "Loss", caption, {n: t.history.loss for n, t in zip(names, scene.runs, strict=True)}
    )


def too_high(scene: Scene) -> list[Json]:
    calm, wild = scene.runs
    return [
        text(
            f"With a rate of {wild.settings.learning_rate:g}, each step jumps over the valley and "
            f"lands higher on the other side. The loss went from {number(wild.history.loss[0])} "
            f"to {number(wild.history.loss[-1])} in {len(wild.history.loss)} steps. For these "
            f"points, any rate above {_highest_stable_rate(scene):.2f} does this."
        ),
        _compared(
            scene,
            [f"Rate {t.settings.learning_rate:g}" for t in (calm, wild)],
            "The same start, at two rates.",
        ),
    ]


def _final_errors(scene: Scene) -> list[str]:
    return [number(_error(scene, _learned(scene.model(place)))) for place in range(2)]


def mini_batches(scene: Scene) -> list[Json]:
    (full, mini), model = _final_errors(scene), scene.model()
    return [
        text(
            f"A step need not look at every point. With batches of {model.settings.batch_size}, "
            f"the same {len(scene.run().history.loss)} passes over the data make "
            f"{scene.run().training.steps:,} steps, each noisier, so the rate is lowered to "
            f"{model.settings.learning_rate:g}. The loss ends at {mini}, against {full} with full "
            "batches. This is the S, for stochastic, in SGD."
        ),
        _compared(
            scene, ["Full batch", "Mini-batches"], "An epoch is one pass over all the points."
        ),
    ]


def adam(scene: Scene) -> list[Json]:
    sgd, adaptive = _final_errors(scene)
    errors = [_error(scene, _learned(scene.model(place))) for place in range(2)]
    result = (
        "That keeps its pace along the slow direction, though it overshoots and swings at first."
        if errors[1] <= errors[0]
        else "Its steps are then about the same size however far it has to go, which costs it here."
    )
    return [
        text(
            "Adam keeps running averages of each coefficient's gradient and of its size, and "
            f"divides one by the other. {result} After {len(scene.run().history.loss)} steps "
            f"its loss is {adaptive} and SGD's is {sgd}; the least possible is "
            f"{number(_error(scene, _best(scene)))}."
        ),
        _compared(scene, ["SGD", "Adam"], "Both use every point in each step."),
        _against_true(scene, {"SGD": _learned(scene.model(0)), "Adam": _learned(scene.model(1))}),
    ]


LESSON = Lesson(
    "cubic",
    "Fit a cubic",
    "Watch gradient descent move a curve, and work through one update.",
    [
        Step("The data", data),
        Step("A random start", random_start, lambda _: [CLASSIC | {"epochs": 1}]),
        Step("One update", one_update, lambda _: [CLASSIC | {"epochs": 1}]),
        Step("The classic recipe stops short", classic, lambda _: [CLASSIC], slowly=True),
        Step("More steps arrive", longer, lambda _: [CLASSIC, LONG]),
        Step(
            "Too high a rate",
            too_high,
            lambda s: [
                CLASSIC,
                CLASSIC | {"learning_rate": round(1.15 * _highest_stable_rate(s), 2)},
            ],
        ),
        Step(
            "Mini-batches",
            mini_batches,
            lambda s: [
                CLASSIC,
                CLASSIC | {"batch_size": min(10, s.table.rows // 2), "learning_rate": 0.2},
            ],
        ),
        Step(
            "Adam against SGD",
            adam,
            lambda _: [CLASSIC, CLASSIC | {"optimizer": "adam", "learning_rate": 0.2}],
        ),
    ],
    inputs=Inputs,
    make=_make,
)
