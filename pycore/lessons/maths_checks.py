"""The inputs that each function is tried on, and the mistakes that its answers can prove."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pycore.backends.interface import BETA_1, BETA_2, EPSILON
from pycore.lessons import maths_backend as backend
from pycore.lessons.maths_hints import Case, Check
from pycore.plain import Array


def _case(answer: Callable[..., Any], edge: str = "", **given: Any) -> Case:
    arguments = {
        name: np.array(value, float) if isinstance(value, list) else value
        for name, value in given.items()
    }
    return Case(arguments, [np.asarray(answer(**arguments))], edge)


# The first can be worked by hand. None has two points, which would confuse a sum with a factor
# of 2, and their counts differ, so that a fixed count cannot pass.
_CURVES = (
    {"weights": [1, 2, 3, 4], "x": [2, -1, 0], "y": [24, 5, 2]},
    {"weights": [-0.8, 0.3, 1.5, -2], "x": [-1.5, -0.4, 0.5, 0.9, 3], "y": [1, -3, 0.2, 0, -9]},
    {"weights": [0.5, -1, 0, 0.25], "x": [-2, 0.1, 0.7, 1.2], "y": [-6, 1, -0.5, 0.4]},
    {"weights": [2, 0, -1, 1], "x": [1.5], "y": [7]},
)


def _errors(weights: Array, x: Array, y: Array) -> Array:
    errors: Array = backend.predict(weights, x) - y
    return errors


_PREDICT = Check(
    [_case(backend.predict, weights=curve["weights"], x=curve["x"]) for curve in _CURVES],
    {
        "The powers are in the wrong order: a goes with x³, and d stands alone.": (
            lambda w, x: backend.predict(w[::-1], x)
        ),
        "The constant d is missing.": lambda w, x: backend.predict(w, x) - w[3],
        "Every power is one too high: a goes with x³, and d stands alone.": (
            lambda w, x: backend.predict(w, x) * x
        ),
        "x is multiplied by 3 and by 2. A power takes two stars, as in x**3.": (
            lambda w, x: (3 * w[0] + 2 * w[1] + w[2]) * x + w[3]
        ),
        "The weights are raised to the powers too. Only x should be.": (
            lambda w, x: backend.predict(w ** [3, 2, 1, 1], x)
        ),
    },
    wanted="a prediction for each x",
    name_of=lambda case, place: f"the prediction at x = {case.arguments['x'][place]:g}",
)

_LOSS = Check(
    [_case(backend.loss, **curve) for curve in _CURVES],
    {
        "This is the sum of the squared errors. Take their mean.": (
            lambda w, x, y: backend.loss(w, x, y) * len(x)
        ),
        "This is half the mean squared error. Some books halve it, but this loss does not.": (
            lambda w, x, y: backend.loss(w, x, y) / 2
        ),
        "This is the root of the mean squared error. Leave the root out.": (
            lambda w, x, y: backend.loss(w, x, y) ** 0.5
        ),
        "The sum is divided by the number of weights. Divide by the number of points.": (
            lambda w, x, y: backend.loss(w, x, y) * len(x) / len(w)
        ),
        "The errors are not squared, so those above and below cancel.": (
            lambda w, x, y: _errors(w, x, y).mean()
        ),
        "This is the mean absolute error. Square each error instead.": (
            lambda w, x, y: np.abs(_errors(w, x, y)).mean()
        ),
        "The mean is squared. Square each error first, and then take the mean.": (
            lambda w, x, y: _errors(w, x, y).mean() ** 2
        ),
        "Only y is squared. Put brackets around the whole error.": (
            lambda w, x, y: _errors(w, x, y**2).mean()
        ),
        "The errors are not averaged: this is each one's square.": (
            lambda w, x, y: _errors(w, x, y) ** 2
        ),
    },
    wanted="one number",
    name_of=lambda *_: "the loss",
)

_GRADIENT = Check(
    [_case(backend.gradient, **curve) for curve in _CURVES],
    {
        "The factor of 2 is missing: the slope of error² is 2·error.": (
            lambda w, x, y: backend.gradient(w, x, y) / 2
        ),
        "These are sums over the points. The loss is a mean, so its slopes are means too.": (
            lambda w, x, y: backend.gradient(w, x, y) * len(x)
        ),
        "These are sums over the points, not means, and the factor of 2 is missing.": (
            lambda w, x, y: backend.gradient(w, x, y) * len(x) / 2
        ),
        "The sign is reversed. The gradient points uphill, and an error is prediction − y.": (
            lambda w, x, y: -backend.gradient(w, x, y)
        ),
        "The slopes are in the wrong order: a's, with x³, comes first.": (
            lambda w, x, y: backend.gradient(w, x, y)[::-1]
        ),
        "The powers of x were differentiated. It is the weights that change, and x stays fixed.": (
            lambda w, x, y: np.append(backend.gradient(w, x, y)[1:] * [3, 2, 1], 0)
        ),
        "The slope for d is not 0. The prediction rises exactly as fast as d does.": (
            lambda w, x, y: backend.gradient(w, x, y) * [1, 1, 1, 0]
        ),
        "The errors are averaged too early. Multiply each by its own power of x first.": (
            lambda w, x, y: backend.gradient(w, x, y)[3] * np.vander(x, 4).mean(axis=0)
        ),
        "These are each point's own slopes. Take the mean of them, for each weight.": (
            lambda w, x, y: 2 * _errors(w, x, y) * np.vander(x, 4).T
        ),
    },
    wanted="a slope for each weight",
    name_of=lambda _, place: f"the slope for {'abcd'[place[0]]}",
)

_UPDATE = Check(
    [
        _case(backend.update, weights=[1, 2, 3, 4], slopes=[10, -20, 0, 5], rate=0.1),
        _case(backend.update, weights=[-0.5, 0, 2, 0.3], slopes=[0.2, 0.7, -3, -1], rate=0.75),
        _case(
            backend.update,
            "A model can have any number of weights.",
            weights=[1, 0, -1, 2, 0.5, 3],
            slopes=[1, 2, 3, -4, 5, -6],
            rate=0.02,
        ),
    ],
    {
        "The step goes uphill. Subtract it.": lambda w, g, rate: backend.update(w, -g, rate),
        "The rate is not used.": lambda w, g, _: backend.update(w, g, 1),
        "This is the step alone. Subtract it from the weights.": lambda _, g, rate: rate * g,
        "This is the step alone. Add it to the weights.": lambda _, g, rate: -rate * g,
        "The rate multiplies the weights too. It should multiply only the slopes.": (
            lambda w, g, rate: backend.update(rate * w, g, rate)
        ),
        "These are the old weights, unchanged.": lambda w, *_: w,
    },
    wanted="a new value for each weight",
    name_of=lambda _, place: f"new weight {place[0]}",
)


def _shares(amounts: Array) -> Array:
    shares: Array = amounts / amounts.sum(axis=1, keepdims=True)
    return shares


_OVERFLOW = "Above about 709, exp overflows. First subtract each row's largest score."
_SOFTMAX = Check(
    [
        _case(backend.softmax, scores=[[1, 2, 3], [0, 0, -1]]),
        _case(backend.softmax, scores=[[0.5, -1.5], [4, 2], [-3, 0.25], [1, 1]]),
        _case(backend.softmax, scores=[[2, -1, 0.5, 0]]),
        _case(backend.softmax, "These scores are large.", scores=[[1000, 999, 0], [1, 2, 3]]),
        _case(
            backend.softmax,
            "These scores are far below 0, where exp rounds to 0.",
            scores=[[-1000, -1001, -1003], [3, 1, 2]],
        ),
    ],
    {
        "Each column adds up to 1, but each row should. Work along axis=1.": (
            lambda s: backend.softmax(s.T).T
        ),
        "The whole table adds up to 1, but each row should. Work along axis=1.": (
            lambda s: backend.softmax(s.reshape(1, -1)).reshape(s.shape)
        ),
        "The largest score is taken from each column. Take each row's, along axis=1.": (
            lambda s: backend.softmax(s - s.max(axis=0))
        ),
        "The sign is reversed: the highest score should get the highest probability.": (
            lambda s: backend.softmax(-s)
        ),
        "There is no exp: these are the scores over their sum.": _shares,
        "The powers are not divided by their row's sum.": np.exp,
        "The shifted powers are not divided by their row's sum.": (
            lambda s: np.exp(s - s.max(axis=1, keepdims=True))
        ),
        _OVERFLOW: lambda s: _shares(np.exp(s)),
        "The whole table's largest score is subtracted, so a row far below it becomes 0 / 0. "
        "Subtract each row's own largest.": lambda s: _shares(np.exp(s - s.max())),
    },
    wanted="a probability for each score",
    name_of=lambda _, place: f"row {place[0]}, column {place[1]}",
    tips={
        "broadcast": "A row's sum or largest score must stay a column: use keepdims=True.",
        "math range error": _OVERFLOW,
    },
)


def _adam_case(history: list[list[float]], rate: float, edge: str = "") -> Case:
    slopes = np.array(history, float)
    weights = np.arange(1.0, slopes.shape[1] + 1)
    _, m, v = backend.adam(weights, slopes[:-1], rate)
    given = {"weights": weights, "slopes": slopes[-1], "m": m, "v": v, "t": len(slopes)}
    answers = list(backend.adam(weights, slopes, rate))
    # Only ε keeps Adam's step from ignoring the slopes' scale, so on huge slopes the backend steps
    # as if it had none. The paper's ε, and any smaller one, lands between that step and its own.
    without_epsilon = backend.adam(weights, slopes * 1e30, rate)[0]
    return Case(given | {"rate": rate}, answers, edge, [without_epsilon, *answers[1:]])


def _adam_with(
    step: Callable[[Array, Array, int], Array] = lambda m, v, t: _step(*_corrected(m, v, t)),
    moments: Callable[[Array, Array, Array], tuple[Array, Array]] = lambda m, v, g: (
        BETA_1 * m + (1 - BETA_1) * g,
        BETA_2 * v + (1 - BETA_2) * g**2,
    ),
    returned: Callable[[Array, Array, int], tuple[Array, Array]] = lambda m, v, _: (m, v),
) -> Callable[..., Any]:
    """The paper's Adam, with one part of it gone wrong."""

    def mistaken(w: Array, g: Array, m: Array, v: Array, t: int, rate: float) -> Any:
        m, v = moments(m, v, g)
        return w - rate * step(m, v, t), *returned(m, v, t)

    return mistaken


def _corrected(m: Array, v: Array, t: int) -> tuple[Array, Array]:
    return m / (1 - BETA_1**t), v / (1 - BETA_2**t)


def _step(m: Array, v: Array, outside: float = EPSILON, inside: float = 0.0) -> Array:
    step: Array = m / (np.sqrt(v + inside) + outside)
    return step


_SLOPES: list[list[float]] = [[2, -1, 4], [1, 3, -2], [-3, 2, -1], [0.5, 1, 2], [2, -4, 1]]
_ADAM = Check(
    [
        _adam_case(_SLOPES[:1], 0.1),
        _adam_case(_SLOPES[:2], 0.1),
        _adam_case([[*slopes, 1.5] for slopes in _SLOPES * 4], 0.03),
        _adam_case([[1e-4, -2e-4]], 0.1, "These slopes are tiny, so ε's size and place matter."),
        _adam_case([[0, 1]], 0.1, "One slope is 0, so only ε prevents 0 / 0."),
    ],
    {
        "The bias correction is missing. Divide m by 1 − β₁ᵗ, and v by 1 − β₂ᵗ.": _adam_with(
            lambda m, v, _: _step(m, v)
        ),
        "m has no bias correction. Divide it by 1 − β₁ᵗ.": _adam_with(
            lambda m, v, t: _step(m, _corrected(m, v, t)[1])
        ),
        "v has no bias correction. Divide it by 1 − β₂ᵗ.": _adam_with(
            lambda m, v, t: _step(_corrected(m, v, t)[0], v)
        ),
        "The bias correction ignores t. Raise each β to the power t.": _adam_with(
            lambda m, v, _: _step(*_corrected(m, v, 1))
        ),
        "The bias correction is a step ahead. t already counts from 1.": _adam_with(
            lambda m, v, t: _step(*_corrected(m, v, t + 1))
        ),
        "The step goes uphill. Subtract it.": _adam_with(
            lambda m, v, t: _step(*_corrected(-m, v, t))
        ),
        "The square root of v_hat is missing.": _adam_with(
            lambda m, v, t: np.divide(*_corrected(m, v, t))
        ),
        "Your ε is inside the square root, where it counts for far more. Add it after.": (
            _adam_with(lambda m, v, t: _step(*_corrected(m, v, t), outside=0, inside=EPSILON))
        ),
        "The divisor has no ε. It should be (√v_hat + ε), in brackets.": _adam_with(
            lambda m, v, t: _step(*_corrected(m, v, t), outside=0)
        ),
        "The corrected averages are returned. Return m and v as they were before that.": _adam_with(
            returned=_corrected
        ),
        "m and v are returned in the wrong order.": _adam_with(returned=lambda m, v, _: (v, m)),
        "v averages the slopes. It should average their squares.": _adam_with(
            moments=lambda m, v, g: (m, BETA_2 * v + (1 - BETA_2) * g)
        ),
        "β₁ and β₂ are mixed up: m takes β₁, and v takes β₂.": _adam_with(
            moments=lambda m, v, g: (
                BETA_2 * m + (1 - BETA_2) * g,
                BETA_1 * v + (1 - BETA_1) * g**2,
            )
        ),
        "The new slope is not multiplied by 1 − β.": _adam_with(
            moments=lambda m, v, g: (BETA_1 * m + g, BETA_2 * v + g**2)
        ),
    },
    wanted="a value for each weight",
    name_of=lambda _, place: f"element {place[0]}",
    parts=("the new weights", "m", "v"),
)

CHECKS = {
    "predict": _PREDICT,
    "loss": _LOSS,
    "gradient": _GRADIENT,
    "update": _UPDATE,
    "softmax": _SOFTMAX,
    "adam": _ADAM,
}
