"""A model that is too flexible learns the noise."""

from dataclasses import dataclass, replace

from pycore.charts import learning
from pycore.charts.figure import ACCENT, dots
from pycore.evaluation.trainer import selection_of
from pycore.lessons.lesson import Lesson, Scene, Step
from pycore.lessons.sweep import sweep
from pycore.numerals import metric
from pycore.options import Options, option
from pycore.plain import Json
from pycore.table import generated
from pycore.table.columns import Table
from pycore.views.blocks import text

DEGREES = (1, 2, 3, 5, 7, 9, 12)
PENALTIES = (0, 0.0001, 0.001, 0.01, 0.1, 1, 10)
_ROUNDING = 1e-4  # the points have six decimals, which a high degree magnifies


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


def _errors(scene: Scene, part: str) -> list[str]:
    return [metric("rmse", error) for error in scene.scores(part, "rmse")]


def _best(scene: Scene) -> int:
    return scene.lowest("rmse")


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


def _one_fit(opening: str, scene: Scene) -> list[Json]:
    rows = scene.run().rows
    (train,), (validation,) = _errors(scene, "train"), _errors(scene, "validation")
    return [
        text(
            f"{opening} Its typical error (RMSE) is {train} on the {rows['train']:,} points "
            f"that it learned from, and {validation} on the {rows['validation']:,} held out. "
            f"The noise alone is {scene.inputs.noise:g}."
        ),
        _curve(scene),
    ]


def _is_clearly_worse(scene: Scene, place: int) -> bool:
    """Than the best run, on the held-out points."""
    errors = scene.scores("validation", "rmse")
    return errors[place] > 1.15 * min(errors) + _ROUNDING


def parting(scene: Scene) -> list[Json]:
    train, validation, best = _errors(scene, "train"), _errors(scene, "validation"), _best(scene)
    found = f"The validation error is lowest at degree {DEGREES[best]} ({validation[best]})"
    if DEGREES[best] != DEGREES[-1]:
        found += f", and at degree {DEGREES[-1]} it is {validation[-1]}"
    moral = (
        "Where the two curves part, the model is learning noise. That is overfitting, and only "
        "held-out points can show it."
        if _is_clearly_worse(scene, -1)
        else "A high degree costs little here. For the curves to part takes noise, and few points."
    )
    if DEGREES[best] < 3:
        moral += " With this much noise, even the cubic that made the points is too much to fit."
    return [
        text(
            f"An extra power can never raise the training error: it goes from {train[0]} to "
            f"{train[-1]}. {found}. {moral}"
        ),
        sweep(scene, "rmse", "degree", list(map(str, DEGREES))),
        *(_curve(scene, place) for place in sorted({best, len(DEGREES) - 1})),
    ]


def penalty(scene: Scene) -> list[Json]:
    validation, best = _errors(scene, "validation"), _best(scene)
    found = (
        f"{validation[0]} with no penalty, and lowest at L2 = {PENALTIES[best]:g} "
        f"({validation[best]})."
        if best
        else f"lowest with no penalty ({validation[0]}): these points leave nothing to tame."
    )
    if _is_clearly_worse(scene, -1):
        found += (
            f" At {PENALTIES[-1]:g} it is {validation[-1]}: too much penalty flattens the curve."
        )
    else:
        found += " With this much noise, a nearly flat curve does about as well as any."
    return [
        text(
            "Wild curves need large weights. An L2 penalty adds their squares to the loss, so "
            f"the model has to earn them. Still at degree {DEGREES[-1]}, the validation error is "
            f"{found}"
        ),
        sweep(scene, "rmse", "penalty", [f"{l2:g}" for l2 in PENALTIES]),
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
        Step("The errors part", parting, lambda _: list(map(_recipe, DEGREES)), shows=_best),
        Step(
            "Add L2", penalty, lambda _: [_recipe(DEGREES[-1], l2) for l2 in PENALTIES], shows=_best
        ),
    ],
    inputs=Inputs,
    make=_make,
)
