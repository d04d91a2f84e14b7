"""Figures of how good a model is. With `aggregate`, no point stands for one row."""

import numpy as np

from pycore.charts.figure import (
    ACCENT,
    NEGATIVE,
    NEUTRAL,
    SEQUENTIAL,
    axis,
    dots,
    figure,
    line,
    named_axis,
    values,
)
from pycore.charts.left_out import first_few, sampled
from pycore.evaluation import curves
from pycore.evaluation.risks import Risks
from pycore.evaluation.scores import Scored
from pycore.numerals import number, percent
from pycore.outcomes.unsure import band_words
from pycore.plain import Array, Json

MOST_CURVE_POINTS = 150
LEAST_IN_BIN = 5
_MOST_WRITTEN = 15  # classes whose counts have room in their cells
_UNIT: Json = {"range": [-0.02, 1.02], "tickformat": ".0%"}


def confusion_matrix(metrics: Json) -> Json:
    counts, names = np.array(metrics["confusion"]), metrics["classes"]
    heat = {
        "type": "heatmap",
        "z": values(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)),
        "text": [[f"{count:,}" for count in row] for row in counts.tolist()],
        "texttemplate": "%{text}" if len(names) <= _MOST_WRITTEN else "",
        "textfont": {"size": 18 if len(names) < 5 else 11},
        "hovertemplate": "Actual %{y},<br>predicted %{x}:<br>%{text}<extra></extra>",
        "colorscale": SEQUENTIAL,
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 3,
        "ygap": 3,
    }
    found = [f"{counts[k, k]:,} of {counts[k].sum():,} '{name}'" for k, name in enumerate(names)]
    x, y = named_axis(names, "Predicted"), named_axis(names, "Actual", autorange="reversed")
    caption = f"Predicted correctly: {first_few(found, 6, 'classes')}."
    if len(names) > _MOST_WRITTEN:
        caption += " Hover over a cell, or tap it, for its count."
    return figure("Confusion matrix", caption, [heat], x, y, height=280)


def _thinned(sweep: curves.Sweep) -> Array:
    """Points spread along the curve, each at least a few rows from the last."""
    along, rows = (
        sweep.sensitivity + sweep.false_alarms,
        sweep.true_positives + sweep.false_positives,
    )
    places = np.searchsorted(along, np.linspace(0, 2, MOST_CURVE_POINTS)).clip(max=len(along) - 1)
    return np.unique(np.append(places[np.diff(rows[places] // 2, prepend=-1) > 0], len(along) - 1))


def roc_line(name: str, sweep: curves.Sweep, colour: str) -> Json:
    kept = _thinned(sweep)
    x, y = np.append(0, sweep.false_alarms[kept]), np.append(0, sweep.sensitivity[kept])
    return line(name, x, y, colour)


def roc(sweep: curves.Sweep, name: str, colour: str) -> Json:
    traces = [roc_line("Model", sweep, colour), line("Chance", [0, 1], [0, 1], NEUTRAL, "dot")]
    caption = (
        f"Cases of {name} found against false alarms, over all thresholds. The area under it "
        f"(AUC) is {sweep.area:.3f}."
    )
    return figure(
        "ROC curve", caption, traces, axis("1 − specificity", **_UNIT), axis("Sensitivity", **_UNIT)
    )


def precision_recall(sweep: curves.Sweep, name: str, colour: str) -> Json:
    kept, share = _thinned(sweep), float(sweep.precision[-1])
    traces = [
        line("Model", sweep.sensitivity[kept], sweep.precision[kept], colour),
        line("Chance", [0, 1], [share] * 2, NEUTRAL, "dot"),
    ]
    caption = (
        f"Average precision for {name} is {sweep.average_precision:.3f}; guessing gives "
        f"{share:.3f}."
    )
    return figure(
        "Precision and recall", caption, traces, axis("Recall", **_UNIT), axis("Precision", **_UNIT)
    )


def decision_curve(risks: Risks, colour: str) -> Json:
    thresholds = np.arange(1, 96) / 100
    model, everyone = risks.net_benefit(thresholds)
    share = risks.observed()[0]
    traces = [
        line("Model", thresholds, model, colour),
        line("Act on all", thresholds, everyone, NEUTRAL, "dash"),
        line("On none", [0, 1], [0, 0], NEUTRAL, "dot"),
    ]
    better = np.flatnonzero(model > np.maximum(everyone, 0) + 1e-12)
    longest = thresholds[max(np.split(better, np.flatnonzero(np.diff(better) > 1) + 1), key=len)]
    where = "no threshold"
    if len(better):
        where = f"every threshold from {longest[0]:.0%} to {longest[-1]:.0%}"
    if len(better) > len(longest):
        where += ", and at some others"
    caption = (
        f"Acting on the predicted risk of {risks.name} beats acting on all or on none at {where}."
    )
    y = axis("Net benefit", range=[-share / 5, share * 1.1])
    return figure("Decision curve", caption, traces, axis("Threshold", tickformat=".0%"), y)


def coverage(scored: Scored, floor: float) -> Json:
    floors = np.linspace(1 / scored.outcome.outputs, 0.99, 50)
    answered, right = curves.coverage(scored, np.append(floors, floor))
    traces = [
        line(
            "All floors", answered[:-1], right[:-1], ACCENT, text=[f"Floor {f:.0%}" for f in floors]
        ),
        dots("Your floor", answered[-1:], right[-1:], NEGATIVE, size=11, opacity=1),
    ]
    caption = f"With a floor of {floor:.0%}"
    if scored.outcome.positive is not None and (band := band_words(scored.threshold, floor)):
        caption += f" ({band})"
    caption += f" it answers {percent(answered[-1])} of rows"
    caption += f", and {percent(right[-1])} of those answers are right." if answered[-1] else "."
    x, y = axis("Rows answered", tickformat=".0%"), axis("Accuracy on those", tickformat=".1%")
    return figure("Coverage and accuracy", caption, traces, x, y)


def _by_prediction(scored: Scored, heights: Array, *, aggregate: bool) -> tuple[Json, str]:
    predicted = scored.predicted
    if not aggregate:
        rows, sampling = sampled(np.arange(len(scored)))
        return dots("Rows", predicted[rows], heights[rows], ACCENT), sampling
    count = min(20, len(scored) // LEAST_IN_BIN)
    bins = np.array_split(np.argsort(predicted), count) if count else []
    means = [float(heights[rows].mean()) for rows in bins]
    trace = dots("Group means", [predicted[rows].mean() for rows in bins], means, ACCENT, size=8)
    spread = {"array": [float(heights[rows].std()) for rows in bins], "color": NEUTRAL, "width": 0}
    return trace | {
        "error_y": spread
    }, f" Each point is the mean of at least {LEAST_IN_BIN} rows, with their standard deviation."


def _across(trace: Json) -> list[float]:
    return [min(trace["x"], default=0), max(trace["x"], default=0)]


def predicted_against_actual(scored: Scored, *, aggregate: bool) -> Json:
    trace, remark = _by_prediction(scored, scored.actual, aggregate=aggregate)
    traces, name = (
        [trace, line("Perfect", _across(trace), _across(trace), NEUTRAL, "dot")],
        scored.outcome.name,
    )
    caption = f"The nearer the line, the better the prediction.{remark}"
    return figure(
        "Predicted against actual",
        caption,
        traces,
        axis(f"Predicted {name}"),
        axis(f"Actual {name}"),
    )


def residuals(scored: Scored, *, aggregate: bool) -> list[Json]:
    errors = heights = scored.actual - scored.predicted
    y, reading = "Actual − predicted", "a funnel means uneven error"
    if scored.outcome.tag == "counts":
        heights = errors / np.sqrt(np.maximum(scored.predicted, 1e-100))
        y = "Pearson residual"
        reading = (
            "a spread above 1 is overdispersion. Each error is over the root of its prediction"
        )
    trace, remark = _by_prediction(scored, heights, aggregate=aggregate)
    traces = [trace, line("", _across(trace), [0, 0], NEUTRAL, "dot")]
    caption = f"An even band is good. A curve means a missing term, and {reading}.{remark}"
    figures = [figure("Residuals", caption, traces, axis("Predicted"), axis(y))]
    if not aggregate and np.ptp(errors) > 1e-9 * np.abs(errors).max():
        counts, edges = np.histogram(errors, int(np.clip(len(errors) ** 0.5, 5, 40)))
        bars = {
            "type": "bar",
            "x": values((edges[1:] + edges[:-1]) / 2),
            "y": values(counts),
            "marker": {"color": ACCENT},
        }
        caption = (
            f"The mean is {number(errors.mean())}; half of the errors are within "
            f"{number(np.median(np.abs(errors)))}."
        )
        figures.append(
            figure(
                "Spread of residuals",
                caption,
                [bars],
                axis("Actual − predicted"),
                axis("Rows"),
                bargap=0.03,
            )
        )
    return figures
