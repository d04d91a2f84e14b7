"""What goes into a report. Unless rows are asked for, nothing in it stands for one person."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pycore.charts import learning
from pycore.charts.numbers import number, percent
from pycore.evaluation.evaluation import Evaluation
from pycore.model.model import Model
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature, Feature, center_and_scale
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.views import blocks, diagnostics, equation, methods, results
from pycore.work import Work

LEAST_IN_CELL = 5


def _flow(evaluation: Evaluation, table: Table) -> Json:
    steps = [(f"Skipped: {reason}s", count) for reason, count in table.skipped.items()]
    if steps:
        steps.insert(0, ("Below the file's header", table.rows + sum(table.skipped.values())))
    steps += [
        ("In the table", table.rows),
        ("Dropped: no outcome", table.rows - evaluation.table.rows),
    ]
    if evaluation.selection:
        names = {"train": "Training", "validation": "Validation", "test": "Test"}
        steps += [(names[part], count) for part, count in evaluation.judged.rows.items() if count]
    else:
        steps.append(("Evaluated", len(evaluation.rows)))
    return blocks.table(
        "Flow of rows", ["Step", "Rows"], [[name, f"{count:,}"] for name, count in steps]
    )


def _describe(feature: Feature, column: Column, parts: list[Array]) -> Iterator[list[str]]:
    if isinstance(feature, CategoryFeature):
        places = feature.places(column)
        labels = [
            *enumerate(feature.labels),
            *[(NO_LEVEL, "(not known to the model)")] * bool((places == NO_LEVEL).any()),
        ]
        counts = [
            np.bincount(places[rows] + 1, minlength=len(feature.labels) + 1) for rows in parts
        ]
        for place, level in labels:
            # A level that so few rows hold could be a person's name.
            name = level if counts[0][place + 1] >= LEAST_IN_CELL else "(a rare level)"
            yield [
                f"{feature.name} = {name}",
                *(f"{c[place + 1]:,} ({percent(c[place + 1] / max(c.sum(), 1))})" for c in counts),
            ]
        return
    if feature.is_tick_box:
        column = replace(column, values=np.nan_to_num(column.values))
    means, medians = [], []
    for present in (column.take(rows).present for rows in parts):
        if len(present) < LEAST_IN_CELL:
            means.append("too few")
            medians.append("too few")
            continue
        mean, scale = center_and_scale(present)
        lower, middle, upper = map(number, np.quantile(present, (0.25, 0.5, 0.75)))
        means.append(f"{number(mean)} ({number(scale * (present / scale).std(ddof=1))})")
        medians.append(f"{middle} [{lower}, {upper}]")
    yield [f"{feature.name}, mean (SD)", *means]
    yield [f"{feature.name}, median [quartiles]", *medians]


def characteristics(model: Model, table: Table) -> Json:
    outcome = model.outcome
    parts = {"All": np.ones(table.rows, bool)}
    if 0 < len(outcome.classes) <= 8:
        truth = outcome.truth(table[outcome.name])
        parts |= {f"{outcome.name} = {name}": truth == k for k, name in enumerate(outcome.classes)}
    elif not outcome.classes:
        middle = float(f"{np.median(table[outcome.name].values):.3g}")
        is_high = table[outcome.name].values >= middle
        parts |= {f"{outcome.name} under {middle:g}": ~is_high, f"{middle:g} or more": is_high}
    rows = [["Rows", *(f"{np.count_nonzero(part):,}" for part in parts.values())]]
    for feature in model.recipe.features:
        rows += _describe(feature, table[feature.name], list(parts.values()))
    return blocks.table("Characteristics by outcome", ["", *parts], rows) | {
        "rows": rows,
        "caption": "",
    }


def _missingness(model: Model, table: Table) -> Json:
    rows = [
        [c.name, f"{c.missing:,}", percent(c.missing / table.rows)]
        for c in map(table.__getitem__, model.recipe.names)
        if c.missing and not c.is_tick_box
    ]
    if not rows:
        return blocks.text("No feature has missing values.")
    return blocks.table(
        "Missing values",
        ["Feature", "Missing", "Share"],
        rows,
        caption="Other features are complete.",
    )


def report_blocks(evaluation: Evaluation, table: Table, *, with_rows: bool) -> Work[list[Json]]:
    model, judged, aggregate = evaluation.model, evaluation.judged, not with_rows
    metrics = evaluation.scored.metrics(intervals=False)
    history = judged.training.history
    warnings = model.cautions
    if not evaluation.selection:
        warnings = [f"In {model.origin.name}: {text}" for text in warnings] + [
            f"In {table.name}: {text}" for text in evaluation.cautions
        ]
    origin = [
        ["Model's table", f"{model.origin.name}, {model.origin.rows:,} rows"],
        ["Its SHA-256 hash (columns used)", model.origin.hash],
        ["Seed", str(model.settings.seed)],
        ["Backend", str(model.settings.backend)],
        *([name, version] for name, version in model.versions.items()),
    ]
    external = []
    if not evaluation.selection:
        origin.insert(2, [f"Hash of {table.name}", table.hash(model.expected(with_outcome=True))])
        external = [
            blocks.text(
                f"The frozen model was then evaluated on {len(evaluation.rows):,} rows of "
                f"{table.name}."
            )
        ]
    found = [
        *results.summary(evaluation),
        *map(blocks.notice, warnings),
        blocks.heading("Data"),
        _flow(evaluation, table),
        characteristics(model, evaluation.table),
        _missingness(model, evaluation.table),
        blocks.heading("Methods"),
        blocks.text(methods.paragraph(model)),
        *external,
        blocks.heading("Model"),
        *([] if model.settings.hidden else equation.coefficient_view(model)),
        *diagnostics.reliance(evaluation, (yield from diagnostics.importance_of(evaluation)), {}),
        *(
            [learning.loss_curve(history, model.outcome, None, judged.training.best_epoch)]
            if history.loss
            else []
        ),
        blocks.heading("Performance"),
        *(results.scores_table(model) if evaluation.selection else []),
    ]
    if model.outcome.classes:
        found += [results.class_table(metrics), *diagnostics.decision(evaluation)]
    for name in model.outcome.classes[:8] if len(model.outcome.classes) > 2 else [None]:
        found += diagnostics.curves_of(evaluation, {"class": name}, aggregate=aggregate)
    found += [
        blocks.heading("Repeating this run"),
        blocks.code(f"{methods.command(model)}\n{methods.report_command(table.name)}"),
        blocks.table("Record", ["Item", "Value"], origin),
    ]
    return [block for block in found if block["kind"] != "choice"]
