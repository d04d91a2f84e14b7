"""Gradient descent, one update at a time."""

import math
from itertools import pairwise

import numpy as np

from pycore.backends.interface import Network
from pycore.backends.numpy.backend import NumpyBackend
from pycore.charts import learning
from pycore.evaluation.trainer import selection_of
from pycore.learners.descent import initial_weights
from pycore.learners.learner import Examples
from pycore.learners.problem import problem_of
from pycore.lessons.curve import (
    NAMES,
    Inputs,
    against_true,
    best_fit,
    curves_chart,
    error_of,
    learned,
    make,
    written,
)
from pycore.lessons.lesson import Lesson, Scene, Step
from pycore.model.model import Model
from pycore.numerals import number
from pycore.plain import Array, Json
from pycore.views.blocks import table, text
from pycore.work import finish

CLASSIC = {
    "target": "y", "model": "polynomial", "degree": 3, "optimizer": "sgd", "learning_rate": 0.5,
    "batch_size": 0, "epochs": 75, "scale": "none", "patience": 0,
    "test_size": 0, "validation_size": 0,
}  # fmt: skip
ONE, LONG = CLASSIC | {"epochs": 1}, CLASSIC | {"epochs": 1000}
_NEAR = 0.02  # a coefficient this close to the best fit has arrived
_LOOK_ALIKE = (
    "At these points {} look alike, so trading one for another barely changes the loss, and that "
    "direction is slow."
)


def data(scene: Scene) -> list[Json]:
    inputs = scene.inputs
    return [
        text(
            f"These {scene.table.rows:,} points come from y = ax³ + bx² + cx + d, with a = "
            f"{inputs.a:g}, b = {inputs.b:g}, c = {inputs.c:g} and d = {inputs.d:g}, plus noise "
            f"of {inputs.noise:g}. Change them as you like. The model sees only the points, and "
            "has to find the four coefficients."
        ),
        curves_chart(scene, "The data", "The points, and the curve that they came from.", {}),
    ]


def _network(model: Model) -> Network:
    return Network((len(model.recipe.terms), 1), "relu")


def _loss(scene: Scene, place: int = -1) -> str:
    """A finished run's, from the scores that its charts quote too."""
    return number(_loss_of(scene, place))


def _loss_of(scene: Scene, place: int) -> float:
    loss = learning.loss_in(scene.model(place), scene.run(place).scores["train"])
    assert loss is not None
    return loss


def _start(model: Model) -> Array:
    return initial_weights(_network(model), model.settings.seed)


def random_start(scene: Scene) -> list[Json]:
    start = learned(scene.model(), _start(scene.model()))
    return [
        text(
            f"Training starts from random coefficients: a = {written(start[0])}, b = "
            f"{written(start[1])}, c = {written(start[2])}, with d = {start[3]:g}. The loss is the "
            "mean squared error, the mean of (curve − y)² over the points. For this curve it is "
            f"{number(error_of(scene, start))}; the true curve has "
            f"{number(error_of(scene, scene.inputs.true))}."
        ),
        curves_chart(
            scene, "The first guess", "The curve from random coefficients.", {"Random start": start}
        ),
    ]


def one_update(scene: Scene) -> list[Json]:
    model = scene.model()
    selection, rate = selection_of(model, scene.table), model.settings.learning_rate
    examples = Examples(selection, selection.split, model.recipe, model.outcome)
    problem = finish(problem_of(examples, _network(model), model.settings))
    gradient = learned(model, NumpyBackend(problem, _start(model)).gradient(selection.split.train))
    old, new = learned(model, _start(model)), learned(model)
    rows = [
        [
            name,
            written(old[k]),
            written(gradient[k]),
            f"{written(old[k])} − {rate:g} × ({written(gradient[k])})",
            written(new[k]),
        ]
        for k, name in enumerate(NAMES)
    ]
    return [
        text(
            "The gradient says how fast the loss rises as each coefficient rises: for a, it is "
            "the mean of 2 × (curve − y) × x³. Each coefficient steps the other way: new = old − "
            f"rate × gradient. This one step takes the loss from {number(error_of(scene, old))} to "
            f"{_loss(scene)}."
        ),
        table(
            "One update",
            ["Coefficient", "Old", "Gradient", "Old − rate × gradient", "New"],
            rows,
            caption="Each figure is rounded, so a last digit may not add up.",
        ),
        curves_chart(
            scene,
            "Before and after",
            "The curve before and after one step.",
            {"Before": old, "After one step": new},
        ),
    ]


def classic(scene: Scene) -> list[Json]:
    model, run = scene.model(), scene.run()
    steps, last = len(run.history.loss), learned(model)
    shown = {
        f"Step {step}": learned(model, run.trail[step]) for step in (0, 1, 5) if step in run.trail
    }
    best = best_fit(scene)
    furthest = int(np.abs(last - best).argmax())
    if abs(last - best)[furthest] <= _NEAR:
        why = "This start lay close enough to arrive. Change a to see the recipe stop short."
    elif furthest in (0, 2):
        why = _LOOK_ALIKE.format("x and x³")
    else:
        why = _LOOK_ALIKE.format("the powers of x")
    return [
        text(
            "The classic recipe: all points in each step, a rate of "
            f"{model.settings.learning_rate:g}, {steps} steps, no scaling. The loss falls to "
            f"{_loss(scene)}. Furthest from its place is {NAMES[furthest]}, at "
            f"{written(last[furthest])}, where the best fit has {written(best[furthest])}. {why}"
        ),
        curves_chart(
            scene,
            "The curve moves onto the points",
            "Later steps are darker.",
            shown | {f"Step {steps}": last},
        ),
        against_true(scene, {f"After {steps} steps": last}),
    ]


def longer(scene: Scene) -> list[Json]:
    few, many = (f"{len(run.history.loss):,} steps" for run in scene.runs)
    short, long = learned(scene.model(0)), learned(scene.model(1))
    before, after = (float(np.abs(found - best_fit(scene)).max()) for found in (short, long))
    if after > _NEAR:
        moral = "It is still on its way: more steps would bring it closer."
    elif scene.inputs.noise:
        moral = (
            "What separates the best fit from the true values is the noise in these points, which "
            "no amount of training removes."
        )
    else:
        moral = "With no noise, the best fit is the true curve."
    return [
        text(
            f"After {few} the furthest coefficient was {_distance(before)} from the best fit. "
            f"After {many} it is {_distance(after)} away. {moral}"
        ),
        against_true(scene, {f"After {few}": short, f"After {many}": long}),
        learning.coefficient_paths(scene.model(), scene.run().trail),
    ]


def _distance(size: float) -> str:
    return written(size) if size >= 0.001 else "under 0.001"


def _highest_stable_rate(scene: Scene) -> float:
    powers = np.vander(scene.table["x"].values, 4)
    return float(1 / np.linalg.eigvalsh(powers.T @ powers / len(powers))[-1])


def _compared(scene: Scene, names: list[str], caption: str) -> Json:
    return learning.overlay(
        "Loss", caption, {n: t.history.loss for n, t in zip(names, scene.runs, strict=True)}
    )


def too_high(scene: Scene) -> list[Json]:
    calm, wild = scene.runs
    losses = wild.history.loss  # each is from before its step
    always = all(later > earlier for earlier, later in pairwise(losses))
    return [
        text(
            f"With a rate of {wild.settings.learning_rate:g}, {'' if always else 'before long '}"
            "each step jumps over the valley and lands higher on the other side. The loss went "
            f"from {number(losses[0])} to {number(losses[-1])} in {len(losses) - 1} steps. For "
            f"these points, any rate above {math.ceil(100 * _highest_stable_rate(scene)) / 100:g} "
            "does this."
        ),
        _compared(
            scene,
            [f"Rate {t.settings.learning_rate:g}" for t in (calm, wild)],
            "The same start, at two rates.",
        ),
    ]


def mini_batches(scene: Scene) -> list[Json]:
    full, mini, model = _loss(scene, 0), _loss(scene, 1), scene.model()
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
    sgd, adaptive = _loss(scene, 0), _loss(scene, 1)
    if sgd == adaptive:
        result = "Here that makes no difference to speak of."
    elif _loss_of(scene, 1) < _loss_of(scene, 0):
        result = "That keeps its pace along the slow direction."
    else:
        result = (
            "Its steps are then much the same size however far it has to go, which costs it here."
        )
    return [
        text(
            "Adam keeps running averages of each coefficient's gradient and of its size, and "
            f"divides one by the other. {result} After {len(scene.run().history.loss)} steps "
            f"its loss is {adaptive} and SGD's is {sgd}; the least possible is "
            f"{number(error_of(scene, best_fit(scene)))}."
        ),
        _compared(scene, ["SGD", "Adam"], "Both use every point in each step."),
        against_true(scene, {"SGD": learned(scene.model(0)), "Adam": learned(scene.model(1))}),
    ]


LESSON = Lesson(
    "cubic",
    "Fit a cubic",
    "Watch gradient descent move a curve, and work through one update.",
    [
        Step("The data", data),
        # Its run has already left the start, so it is not shown.
        Step("A random start", random_start, lambda _: [ONE], shows=lambda _: None),
        Step("One update", one_update, lambda _: [ONE]),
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
    make=make,
)
