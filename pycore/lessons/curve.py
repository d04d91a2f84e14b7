"""Points from a cubic of a person's choosing, and how a curve through them is told and drawn."""

from dataclasses import dataclass, replace

import numpy as np

from pycore.charts.figure import ACCENT, NEGATIVE, NEUTRAL, axis, dots, figure, line
from pycore.learners.dense import Linear
from pycore.lessons.lesson import Scene
from pycore.model.coefficients import estimates
from pycore.model.model import Model
from pycore.numerals import number, weight
from pycore.options import Options, option
from pycore.plain import Array, Json
from pycore.table import generated
from pycore.table.columns import Table
from pycore.views.blocks import table

NAMES = ("a (x³)", "b (x²)", "c (x)", "d")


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


def make(inputs: Inputs) -> Table:
    made = generated.cubic(inputs.true.tolist(), inputs.noise, inputs.points)
    return made if inputs == Inputs() else replace(made, name="your cubic", is_sample=False)


def learned(model: Model, weights: Array | None = None) -> Array:
    """a, b, c and d."""
    return estimates(
        model if weights is None else replace(model, predictor=Linear(weights[:, None]))
    )[::-1, 0]


def written(coefficient: float) -> str:
    """As the charts of a run give it, but with no digits for what is left of a zero."""
    return weight(coefficient) if abs(coefficient) >= 0.0005 else "0.000"


def curves_chart(scene: Scene, title: str, caption: str, curves: dict[str, Array]) -> Json:
    x = np.linspace(-1, 1, 100)
    traces = [dots("Data", scene.table["x"].values, scene.table["y"].values, NEUTRAL)]
    for place, (name, coefficients) in enumerate(curves.items(), start=1):
        opacity = 0.25 + 0.75 * (place / len(curves)) ** 2
        traces.append(line(name, x, np.polyval(coefficients, x), ACCENT, opacity=opacity))
    traces.append(line("True", x, np.polyval(scene.inputs.true, x), NEGATIVE, "dash"))
    return figure(title, caption, traces, axis("x"), axis("y"), height=340)


def error_of(scene: Scene, coefficients: Array) -> float:
    return float(
        np.mean((np.polyval(coefficients, scene.table["x"].values) - scene.table["y"].values) ** 2)
    )


def best_fit(scene: Scene) -> Array:
    best: Array = np.polyfit(scene.table["x"].values, scene.table["y"].values, 3)
    return best


def against_true(scene: Scene, columns: dict[str, Array]) -> Json:
    columns = {"True": scene.inputs.true, **columns, "Best for these points": best_fit(scene)}
    rows = [
        [name, *(written(found[k]) for found in columns.values())] for k, name in enumerate(NAMES)
    ]
    rows.append(
        ["Mean squared error", *(number(error_of(scene, found)) for found in columns.values())]
    )
    return table("Learned against true", ["Coefficient", *columns], rows)
