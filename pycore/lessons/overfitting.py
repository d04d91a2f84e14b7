"""A model that is too flexible learns the noise."""

from dataclasses import dataclass, replace

import numpy as np

from pycore.charts import learning
from pycore.charts.figure import ACCENT, NEUTRAL, dots, figure, line, log_axis, named_axis
from pycore.evaluation.trainer import selection_of
from pycore.lessons.lesson import Lesson, Scene, Step
from pycore.numerals import number
from pycore.options import Options, option
from pycore.plain import Json
from pycore.table import generated
from pycore.table.columns import Table
from pycore.views.blocks import text

DEGREES = (1, 2, 3, 5, 7, 9, 12)
PENALTIES = (0, 0.0001, 0.001, 0.01, 0.1, 1, 10)


@dataclass(frozen=True)
class Inputs(Options):
    noise: float = option(0.08, "number", "Noise", "The noise's standard deviation.", high=10)
    points: int = option(
        30, "whole", "Points", "How many points; half are held out.", low=28, high=2_000
    )


def _make(inputs: Inputs) -> Table:
    made = generated.cubic((-1.6, -0.2, 1.2, 0.5), inputs.noise, inputs.points)
    return replace(made, name="a few points", is_sample=False)


def _recipe(degree: int, l2: float = 0) -> Json:
    shape = {"model": "polynomial", "degree": degree, "l2": l2, "optimizer": "exact"}
    return {"target": "y", **shape, "test_size": 0, "validation_size": 0.5}


def _errors(scene: Scene, part: str) -> list[float]:
    return [scene.run(place).scores[part]["rmse"] for place in range(len(scene.runs))]


def _curve(scene: Scene, place: int = -1) -> Json:
    model = scene.model(place)
    train, validation, _ = selection_of(model, scene.table).split
    chart = learning.shape(model, scene.table, train)
    assert chart
    chart["data"][0]["name"] = "Training"
    held = scene.table.take(validation)
    chart["data"].append(
        dots("Validation", held["x"].values, held["y"].values, ACCENT, symbol="circle-open", size=8)
    )
    low, high = float(scene.table["y"].values.min()), float(scene.table["y"].values.max())
    chart["layout"]["yaxis"]["range"] = [low - (high - low) / 3, high + (high - low) / 3]
    return chart | {"title": model.title}


def _error_chart(scene: Scene, title: str, steps: list[str]) -> Json:
    places = range(len(steps))
    traces = [
        line(name, places, _errors(scene, part), colour, mode="lines+markers")
        for name, part, colour in (
            ("Training", "train", NEUTRAL),
            ("Validation", "validation", ACCENT),
        )
    ]
    caption = (
        f"The validation error is lowest at {steps[int(np.argmin(_errors(scene, 'validation')))]}."
    )
    return figure(
        f"Error by {title}",
        caption,
        traces,
        named_axis(steps, title.capitalize()),
        log_axis("RMSE", _errors(scene, "train") + _errors(scene, "validation")),
    )


def _one_fit(opening: str, scene: Scene) -> list[Json]:
    rows = scene.run().rows
    train, validation = (number(_errors(scene, part)[-1]) for part in ("train", "validation"))
    return [
        text(
            f"{opening} Its typical error (RMSE) is {train} on the {rows['train']} points "
            f"that it learned from, and {validation} on the {rows['validation']} held out. "
            f"The noise alone is {scene.inputs.noise:g}."
        ),
        _curve(scene),
    ]


def parting(scene: Scene) -> list[Json]:
    train, validation = _errors(scene, "train"), _errors(scene, "validation")
    best = int(np.argmin(validation))
    moral = (
        "Where the two curves part, the model is learning noise. That is overfitting, and only "
        "held-out points can show it."
        if scene.inputs.noise and validation[-1] > 1.15 * validation[best]
        else "These points leave little room for overfitting. Go back and choose fewer points, or "
        "more noise, to see the curves part."
    )
    return [
        text(
            f"Each extra power can only lower the training error: from {number(train[0])} down to "
            f"{number(train[-1])}. The validation error is lowest at degree {DEGREES[best]} "
            f"({number(validation[best])}), and at degree {DEGREES[-1]} it is "
            f"{number(validation[-1])}. {moral}"
        ),
        _error_chart(scene, "degree", list(map(str, DEGREES))),
        _curve(scene),
    ]


def penalty(scene: Scene) -> list[Json]:
    scene = replace(scene, runs=scene.runs[:-1])  # the last only leaves a good model showing
    validation = _errors(scene, "validation")
    best = int(np.argmin(validation))
    return [
        text(
            "Wild curves need large weights. An L2 penalty adds their squares to the loss, so "
            f"the model has to earn them. Still at degree {DEGREES[-1]}, the validation error is "
            f"{number(validation[0])} with no penalty, and lowest at L2 = {PENALTIES[best]:g} "
            f"({number(validation[best])}). At {PENALTIES[-1]:g} it is {number(validation[-1])}: "
            "too much penalty flattens the curve."
        ),
        _error_chart(scene, "penalty", [f"{l2:g}" for l2 in PENALTIES]),
        _curve(scene, best),
    ]


LESSON = Lesson(
    "overfitting",
    "See overfitting",
    "Raise the degree on a few points, then tame it with L2.",
    [
        Step(
            "Too simple",
            lambda s: _one_fit("A straight line cannot follow the bend.", s),
            lambda _: [_recipe(1)],
        ),
        Step(
            "About right",
            lambda s: _one_fit("A cubic has the shape that made these points.", s),
            lambda _: [_recipe(3)],
        ),
        Step("The errors part", parting, lambda _: [_recipe(degree) for degree in DEGREES]),
        Step("Add L2", penalty, lambda _: [_recipe(DEGREES[-1], l2) for l2 in (*PENALTIES, 0.001)]),
    ],
    inputs=Inputs,
    make=_make,
)
