"""Figures of a model as it learns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pycore.backends.numpy.losses import softmax
from pycore.charts.figure import (
    ACCENT,
    NEGATIVE,
    NEUTRAL,
    about_grey,
    axis,
    class_colour,
    class_colours,
    class_dash,
    dots,
    figure,
    line,
    log_axis,
    values,
)
from pycore.charts.left_out import only, sampled, without_gaps
from pycore.charts.markup import for_hover
from pycore.charts.scatter import points, rows_drawn
from pycore.learners import learner_of
from pycore.learners.learner import History
from pycore.model.model import Model
from pycore.numerals import metric, number, percent, weight
from pycore.plain import Array, Json
from pycore.recipe.features import NumberFeature
from pycore.table.columns import Table

MOST_EPOCHS_DRAWN = 400
GRID = 50
MOST_SHADED = 8  # classes, each of which is a layer to draw
_SERIES = (ACCENT, NEGATIVE, "#C2456B", NEUTRAL, "#8C6D31", "#3F51B5", "#6B8E23", "#B04FC4")
_DASHES = ("solid", "dash", "dot")


def _turning_points(curve: Array) -> Array:
    """Its ends, and the lowest and highest of each short stretch: no spike is left out."""
    size = -(-2 * len(curve) // MOST_EPOCHS_DRAWN)
    stretches = np.pad(curve, (0, -len(curve) % size), "edge").reshape(-1, size)
    starts = np.arange(0, len(curve), size)
    lowest, highest = starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)
    return np.unique(np.concatenate([[0, len(curve) - 1], lowest, highest]))


def epoch_line(name: str, curve: Sequence[float], colour: str, dash: str = "solid") -> Json:
    heights, places = np.array(curve, float), np.arange(len(curve))
    if len(curve) > MOST_EPOCHS_DRAWN:
        places = _turning_points(heights)
    return line(name, places + 1, heights[places], colour, dash)


def _epoch_axis(epochs: int, unit: str = "epoch") -> Json:
    return axis(unit.capitalize(), rangemode="tozero", **({"dtick": 1} if epochs < 8 else {}))


def _loss_axis(title: str, curves: Sequence[Sequence[float]]) -> Json:
    seen = [
        loss
        for curve in curves
        for loss in (max(curve, default=0), min(curve, default=0))
        if loss > 0
    ]
    ratio = max(seen) / min(seen) if seen else 1
    if ratio > 8:
        return log_axis(title, seen)
    return axis(title, rangemode="nonnegative")


def _pair(train: Sequence[float], validation: Sequence[float]) -> list[Json]:
    if not len(validation):
        return [epoch_line("Training", train, ACCENT)]
    return [epoch_line("Training", train, NEUTRAL), epoch_line("Validation", validation, ACCENT)]


def loss_text(model: Model, loss: float) -> str:
    """As among the scores, unless their three decimals would hide it."""
    return metric("log_loss", loss) if model.outcome.classes and loss >= 0.001 else number(loss)


def loss_in(model: Model, scores: Json) -> float | None:
    """The loss that training lowers, where one of a part's scores gives it."""
    outcome = model.outcome
    if outcome.tag == "numbers":
        return float(scores["rmse"] / outcome.spread) ** 2
    if outcome.classes and outcome.row_weights(model.settings) is None:
        return float(scores["log_loss"])
    return None


def _last_losses(history: History, model: Model, closing: Mapping[str, Json] | None) -> str:
    """An epoch's training loss is taken before each of its steps, so the finished model's is lower.
    Other figures on the screen are of that model, and so this is too, once there is one."""
    unit = learner_of(model.settings).unit
    final = loss_in(model, closing["train"]) if closing else None
    when = "during" if unit == "epoch" and final is None else "after"
    loss = loss_text(model, history.loss[-1] if final is None else final)
    words = f"{loss} on training rows {when} {unit} {len(history.loss):,}"
    if history.validation_loss:
        words += f", and {loss_text(model, history.validation_loss[-1])} on validation rows"
        words += " after it" if when == "during" else ""
    return f"{words}."


def loss_curve(
    history: History,
    model: Model,
    optimum: float | None,
    best_epoch: int | None,
    closing: Mapping[str, Json] | None = None,
) -> Json:
    """`closing` has each part's scores, if the model that was kept is the curve's last."""
    traces, epochs = _pair(history.loss, history.validation_loss), len(history.loss)
    outcome, unit = model.outcome, learner_of(model.settings).unit
    caption = _last_losses(history, model, closing)
    if optimum is not None:
        traces.append(line("Optimum", [0, epochs], [optimum] * 2, NEGATIVE, "dash"))
        caption += f" An exact fit reaches {loss_text(model, optimum)} on the training rows."
    if best_epoch and best_epoch <= len(history.validation_loss):
        best = history.validation_loss[best_epoch - 1]
        traces.append(
            dots("Kept", [best_epoch], [best], ACCENT, size=9, opacity=1) | {"showlegend": False}
        )
        caption += f" The dot marks the model that is kept, from {unit} {best_epoch:,}."
    title = outcome.loss.replace("_", " ").replace("cross ", "cross-").capitalize()
    if outcome.spread != 1 or outcome.tag == "counts":
        title += " (standardised)"
    return figure(
        "Loss", caption, traces, _epoch_axis(epochs, unit), _loss_axis(title, [history.loss])
    )


def score_curve(
    history: History,
    model: Model,
    closing: Mapping[str, Json] | None = None,
    baseline: float | None = None,
) -> Json:
    """`closing` is as for the loss curve. `baseline` is an accuracy, on the rows that it quotes."""
    if model.outcome.classes:
        return _accuracy_curve(history, model, closing, baseline)
    outcome, unit = model.outcome, learner_of(model.settings).unit
    train, validation = (
        (np.sqrt(c) * outcome.spread).tolist() for c in (history.loss, history.validation_loss)
    )
    last, when = (validation or train)[-1], "after" if validation or unit != "epoch" else "during"
    if closing:
        last, when = closing["validation" if validation else "train"]["rmse"], "after"
    caption = (
        f"The typical error in {outcome.name} was {metric('rmse', last)} {when} the last {unit}."
    )
    x = _epoch_axis(len(history.loss), unit)
    return figure("Error", caption, _pair(train, validation), x, _loss_axis("RMSE", [train]))


def _accuracy_curve(
    history: History, model: Model, closing: Mapping[str, Json] | None, baseline: float | None
) -> Json:
    unit, of_rows = learner_of(model.settings).unit, ""
    part, rows = ("validation",) * 2 if history.validation_accuracy else ("train", "training")
    last = (history.validation_accuracy or history.accuracy)[-1]
    if closing and model.settings.threshold == 0.5:
        last = closing[part]["accuracy"]
    if baseline is None:
        baseline, of_rows = max(model.outcome.baseline), " on training rows"
    caption = f"{percent(last)} on {rows} rows at the last {unit}"
    if model.settings.threshold != 0.5:
        caption += ", with a threshold of 0.5"
    caption += f"; always giving the commonest class gets {percent(baseline)}{of_rows}."
    traces = _pair(history.accuracy, history.validation_accuracy)
    traces.append(line("Baseline", [0, len(history.loss)], [baseline] * 2, NEUTRAL, "dot"))
    x = _epoch_axis(len(history.loss), unit)
    return figure("Accuracy", caption, traces, x, axis("Accuracy", tickformat=".0%"))


def overlay(
    title: str, caption: str, curves: Mapping[str, Sequence[float]], unit: str = "epoch"
) -> Json:
    traces = [
        epoch_line(name, curve, _SERIES[place % 8], _DASHES[place // 8 % 3])
        for place, (name, curve) in enumerate(curves.items())
    ]
    x = _epoch_axis(max(map(len, curves.values())), unit)
    return figure(title, caption, traces, x, _loss_axis("Loss", list(curves.values())), height=320)


def _numbers(model: Model) -> list[NumberFeature]:
    """The model's features, if they are all numbers."""
    numbers = [f for f in model.recipe.features if isinstance(f, NumberFeature)]
    return numbers if len(numbers) == len(model.recipe.features) else []


def shape(model: Model, table: Table, rows: Array) -> Json | None:
    """The curve on the points for one feature, or the surface under them for two."""
    features = _numbers(model)
    if len(features) not in (1, 2) or model.outcome.horizon:
        return None
    rows, sampling = sampled(rows)
    table = table.take(rows)
    truth, name = model.outcome.truth_in(table), model.outcome.response_name
    truth = truth if truth.ndim == 1 else truth[:, 0] / truth[:, 1]  # a count over its exposure
    outcome = table[model.outcome.name]
    outcome = replace(outcome, name=name, values=truth, levels=model.outcome.classes or None)
    columns = [table[feature.name] for feature in features]
    sampling += without_gaps(*columns)
    seen = [column.values for column in columns]
    count, margin = (200, 0.0) if len(features) == 1 else (GRID, 0.05)
    grids = [
        np.linspace(f.low - margin * (f.high - f.low), f.high + margin * (f.high - f.low), count)
        for f in features
    ]
    outputs = model.forward(model.recipe.encode([grid.ravel() for grid in np.meshgrid(*grids)]))
    if not outcome.levels:
        outputs = model.outcome.response(outputs)
    x, sizes = axis(features[0].name), model.outcome.baseline if outcome.levels else ()
    if len(features) == 2:
        traces, about_rows = _surface(model, grids, outputs), ""
        if len(known := np.flatnonzero(~columns[0].gaps & ~columns[1].gaps)):
            across, up, answers = (each.take(known) for each in (*columns, outcome))
            drawn, about_rows = rows_drawn(across, up, answers, sizes)
            traces += drawn
        title = "Decision boundary" if outcome.levels else "Fitted surface"
        caption = f"The background is what the model predicts there. {about_rows}{sampling}"
        return figure(title, caption, traces, x, axis(features[1].name), height=340)
    if outcome.levels:
        classes = (
            range(len(outcome.levels))
            if model.outcome.positive is None
            else [model.outcome.positive]
        )
        heights = (
            outcome.values == model.outcome.positive
            if len(classes) == 1
            else -0.04 * (1 + outcome.values)
        )
        chances, names, colours = softmax(outputs), outcome.levels, class_colours(sizes)
        curves = [
            line(f"P({names[k]})", grids[0], chances[k], colours[k], class_dash(k, len(classes)))
            | {"showlegend": len(classes) <= 4}
            for k in classes
        ]
        caption = (
            f"The predicted probability at each {features[0].name}, with the rows as "
            f"points.{about_grey(sizes)}{sampling}"
        )
        return figure(
            "Fitted curve",
            caption,
            [*points(seen[0], heights, outcome, sizes), *curves],
            x,
            axis("Probability"),
        )
    low, high = float(outcome.values.min()), float(outcome.values.max())
    y = axis(outcome.name, range=[low - (high - low) / 4, high + (high - low) / 4])
    traces = [
        dots("Data", seen[0], outcome.values, NEUTRAL),
        line("Model", grids[0], outputs[0], ACCENT),
    ]
    return figure(
        "Fitted curve",
        f"The model's {outcome.name} at each {features[0].name}.{sampling}",
        traces,
        x,
        y,
    )


def _surface(model: Model, grids: Sequence[Array], outputs: Array) -> list[Json]:
    heat = {
        "type": "heatmap",
        "x": values(grids[0]),
        "y": values(grids[1]),
        "showscale": False,
        "zsmooth": "fast",
        "hoverinfo": "skip",
    }
    if not model.outcome.classes:
        return [
            heat
            | {"z": values(outputs.reshape(GRID, GRID)), "colorscale": "Viridis", "opacity": 0.45}
        ]
    chances = softmax(outputs)
    if model.outcome.positive is not None:
        # The colours change where the threshold does, not always at one half.
        positive, middle = model.outcome.positive, min(max(model.settings.threshold, 0.01), 0.99)
        scale = [
            [0, class_colour(1 - positive, 0.35)],
            [middle, "rgba(160,160,160,0.03)"],
            [1, class_colour(positive, 0.35)],
        ]
        return [
            heat
            | {
                "z": values(chances[positive].round(3).reshape(GRID, GRID)),
                "zmin": 0,
                "zmax": 1,
                "colorscale": scale,
            }
        ]
    if len(chances) > MOST_SHADED:
        # The likeliest class alone, in steps of flat colour.
        count, colours = len(chances), class_colours(model.outcome.baseline, 0.3)
        steps = [[(k + end) / count, colours[k]] for k in range(count) for end in (0, 1)]
        likeliest = chances.argmax(axis=0).reshape(GRID, GRID)
        names = np.array(list(map(for_hover, model.outcome.classes)))[likeliest].tolist()
        heat |= {"z": values(likeliest), "zsmooth": False, "text": names, "hoverinfo": "text"}
        return [heat | {"zmin": -0.5, "zmax": count - 0.5, "colorscale": steps}]
    return [
        heat
        | {
            "z": values(chances[k].round(3).reshape(GRID, GRID)),
            "zmin": 0,
            "zmax": 1,
            "colorscale": [
                [0, class_colour(k, 0)],
                [0.35, class_colour(k, 0)],
                [1, class_colour(k, 0.35)],
            ],
        }
        for k in range(len(chances))
    ]


def coefficient_paths(model: Model, trail: Mapping[int, Array]) -> Json:
    outcome = model.outcome
    layers = np.array([weights.reshape(-1, outcome.outputs)[:-1] for weights in trail.values()])
    paths, subject = layers[:, :, 0], "Each term's weight"
    if outcome.classes:
        shown = len(outcome.classes) - 1 if outcome.positive is None else outcome.positive
        paths = layers[:, :, shown] - layers[:, :, outcome.reference]
        subject = f"Each term's pull towards '{outcome.classes[shown]}'"
    largest = np.argsort(-np.abs(paths[-1]), kind="stable")[: len(_SERIES)]
    names = [term.name for term in model.recipe.terms]
    traces = [
        line(names[t], list(trail), paths[:, t], _SERIES[p], class_dash(p, len(largest)))
        for p, t in enumerate(sorted(largest))
    ]
    caption = (
        f"{subject}, on {'standardised' if model.settings.scale == 'standard' else 'raw'} features."
    )
    caption += f" The largest is {names[largest[0]]}, at {weight(paths[-1, largest[0]])}."
    caption += only("largest", len(largest), len(names), "terms")
    return figure(
        "Coefficients over time",
        caption,
        traces,
        _epoch_axis(max(trail)),
        axis("Weight"),
        height=340,
    )
