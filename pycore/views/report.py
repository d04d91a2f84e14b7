"""What goes into a report. Unless rows are asked for, nothing in it stands for one person."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pycore.charts import learning
from pycore.distributions import center_and_scale
from pycore.evaluation.evaluation import Evaluation
from pycore.model.coefficients import is_linear
from pycore.model.run import Run
from pycore.numerals import number, percent
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature, Feature
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.views import blocks, diagnostics, equation, methods, results, sources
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
        steps += [
            (names[part], count) for part, count in evaluation.run.judged.rows.items() if count
        ]
    else:
        steps.append(("Evaluated", len(evaluation.rows)))
    return blocks.table(
        "Flow of rows", ["Step", "Rows"], [[name, f"{count:,}"] for name, count in steps]
    )


def _describe(feature: Feature, column: Column, parts: list[Array]) -> Iterator[list[str]]:
    if isinstance(feature, CategoryFeature):
        places = feature.source(column)
        labels = list(enumerate(feature.labels))
        if np.any(places == NO_LEVEL):
            labels.append((NO_LEVEL, "(not known to the model)"))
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
    if column.is_tick_box:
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


def characteristics(run: Run, table: Table) -> Json:
    outcome = run.outcome
    parts = {"All": np.ones(table.rows, bool)}
    if 0 < len(outcome.classes) <= 8:
        truth = outcome.truth(table[outcome.name])
        parts |= {f"{outcome.name} = {name}": truth == k for k, name in enumerate(outcome.classes)}
    elif not outcome.classes:
        middle = float(f"{np.median(table[outcome.name].values):.3g}")
        is_high = table[outcome.name].values >= middle
        parts |= {f"{outcome.name} under {middle:g}": ~is_high, f"{middle:g} or more": is_high}
    rows = [["Rows", *(f"{np.count_nonzero(part):,}" for part in parts.values())]]
    for feature in run.model.recipe.features:
        rows += _describe(feature, table[feature.name], list(parts.values()))
    return blocks.table("Characteristics by outcome", ["", *parts], rows) | {
        "rows": rows,
        "caption": "",
    }


def _missingness(run: Run, table: Table) -> Json:
    rows = [
        [c.name, f"{c.missing:,}", percent(c.missing / table.rows)]
        for c in map(table.__getitem__, run.model.recipe.names)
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


def _cautions(evaluation: Evaluation, table: Table) -> list[Json]:
    run = evaluation.run
    if evaluation.selection:
        return blocks.notices(run.notices)
    sides = ((run.origin.name, run.notices), (table.name, evaluation.notices))
    return [blocks.notice(f"In {name}: {each.text}") for name, found in sides for each in found]


def _record(evaluation: Evaluation, table: Table) -> Json:
    run = evaluation.run
    rows = [
        ["Model's table", f"{run.origin.name}, {run.origin.rows:,} rows"],
        ["Its SHA-256 hash (columns used)", run.origin.hash],
    ]
    if not evaluation.selection:
        rows.append([f"Hash of {table.name}", table.hash(run.model.expected(with_outcome=True))])
    rows += [["Seed", str(run.settings.seed)], ["Backend", str(run.settings.backend)]]
    return blocks.table("Record", ["Item", "Value"], [*rows, *map(list, run.versions.items())])


def _about_model(evaluation: Evaluation) -> Work[list[Json]]:
    run, found = evaluation.run, []
    if is_linear(run.model):
        found += blocks.sourced(equation.coefficient_view(run), sources.of_fit(run))
    found += diagnostics.reliance(
        evaluation, (yield from diagnostics.importance_of(evaluation)), {}
    )
    if run.history.loss:
        curve = learning.loss_curve(run.history, run.outcome, None, run.judged.training.best_epoch)
        found += blocks.sourced([curve], sources.of_learning(run))
    return found


def _performance(evaluation: Evaluation, *, aggregate: bool) -> list[Json]:
    run, classes, found = evaluation.run, evaluation.run.outcome.classes, []
    if evaluation.selection:
        found += blocks.sourced(results.scores_table(run), sources.of_table(run))
    if classes:
        found.append(results.class_table(evaluation.scored.metrics(intervals=False)))
        found += diagnostics.decision(evaluation)
    for name in classes[:8] if len(classes) > 2 else [None]:
        found += diagnostics.curves_of(evaluation, {"class": name}, aggregate=aggregate)
    return found


def report_blocks(evaluation: Evaluation, table: Table, *, with_rows: bool) -> Work[list[Json]]:
    run, source = evaluation.run, sources.of_evaluation(evaluation)
    how = methods.paragraph(run)
    if not evaluation.selection:
        rows = f"{len(evaluation.rows):,} rows of {table.name}"
        how += f" The frozen model was then evaluated on {rows}."
    data = [characteristics(run, evaluation.table), _missingness(run, evaluation.table)]
    found = [
        *blocks.sourced(results.summary(evaluation), source),
        *_cautions(evaluation, table),
        blocks.heading("Data"),
        *blocks.sourced([_flow(evaluation, table)], f"From {table.name}."),
        *blocks.sourced(
            data, f"All {evaluation.table.rows:,} rows of {table.name} with an outcome."
        ),
        blocks.heading("Methods"),
        blocks.text(how),
        blocks.heading("Model"),
        *blocks.sourced((yield from _about_model(evaluation)), source),
        blocks.heading("Performance"),
        *blocks.sourced(_performance(evaluation, aggregate=not with_rows), source),
        blocks.heading("Repeating this run"),
        blocks.code(f"{methods.command(run)}\n{methods.report_command(table.name)}"),
        _record(evaluation, table),
    ]
    return [block for block in found if block["kind"] != "choice"]
