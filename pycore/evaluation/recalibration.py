"""Correct a model's risks for a second table, by a new intercept and slope. Its ranking stays."""

import math
from dataclasses import replace

import numpy as np

from pycore.errors import SettingsError, TableError
from pycore.evaluation.calibration import calibration_line, measures_of
from pycore.evaluation.curves import risks_of
from pycore.evaluation.evaluation import LEARNED, Evaluation, about_recalibration_rows
from pycore.evaluation.risks import Risks
from pycore.evaluation.scores import Scored
from pycore.evaluation.trainer import model_columns
from pycore.evaluation.warnings import ABOUT_THE_SCORES
from pycore.learners.learner import Training
from pycore.learners.recalibrated import recalibrated
from pycore.model.model import Model, Origin
from pycore.model.recalibration import Recalibration
from pycore.model.run import Extras, Run
from pycore.model.sketch import Sketch
from pycore.notices import warning
from pycore.outcomes import Outcome
from pycore.outcomes.survival import Survival
from pycore.table.columns import Table
from pycore.table.disclosure import LEAST_ROWS
from pycore.work import Progress, Work


def can_be_recalibrated(outcome: Outcome) -> bool:
    return outcome.positive is not None or outcome.horizon is not None


def _new_rows(run: Run, table: Table, own: Table | None) -> Work[Evaluation]:
    if not can_be_recalibrated(run.outcome):
        raise SettingsError(
            "Recalibration corrects one predicted risk, so it needs two classes or a time to an "
            f"event. To update a model of '{run.outcome.name}', train it again with the new rows."
        )
    evaluation = yield from Evaluation.of_all_rows(run, table, own)
    if evaluation.known_as == LEARNED:
        raise TableError(
            f"{table.name} holds rows that the model learned from in {run.origin.name}, which "
            "cannot show how far off its risks are. Recalibrate on a table of new rows."
        )
    return evaluation


def _line(risks: Risks, table: Table) -> tuple[float, float]:
    if risks.fewest < LEAST_ROWS:
        raise TableError(
            f"Recalibration needs at least {LEAST_ROWS} rows with {risks.name} and {LEAST_ROWS} "
            f"without, and {table.name} has fewer. Use a larger table."
        )
    line = calibration_line(risks)
    if line is None:
        raise TableError(
            f"No slope can be fitted on {table.name}: the model gives every row the same risk, or "
            "ranks them all perfectly. Use a larger or more varied table."
        )
    if line[1] <= 0:
        raise TableError(
            f"In {table.name}, higher risks do not go with more of {risks.name} (slope "
            f"{line[1]:.2f}), so recalibrating would turn the model around. Check that the table's "
            "columns mean the same, or train a new model on it."
        )
    return float(line[0]), float(line[1])


def _origin(model: Model, table: Table) -> Origin:
    """The second table, by which a recalibrated model knows the rows that flatter it."""
    kinds = {name: kind for name, kind in model.origin.kinds.items() if name in table}
    read = model.conform(table)
    hashes = read.hash(kinds), read.unordered_hash(kinds)
    return Origin(table.name, *hashes, table.rows, table.is_sample, kinds, model.origin.reading)


def _moved(threshold: float | None, risks: Risks, record: Recalibration) -> float | None:
    """The threshold that flags the same rows as this one did."""
    if threshold is None:
        return None
    linear = record.intercept + record.slope * math.log(threshold / (1 - threshold))
    return float(f"{np.clip(risks.response(np.array(linear)), 1e-4, 1 - 1e-4):.4g}")


def _with_new_baseline(outcome: Survival, slope: float, scored: Scored) -> Survival:
    """It ends where the second table's follow-up does."""
    count = sum(time <= max(scored.truth[:, 0].max(), outcome.horizon) for time in outcome.times)
    outputs = slope * (scored.outputs - outcome.offset) + outcome.offset
    return replace(outcome, times=outcome.times[:count]).with_baseline_hazard(outputs, scored.truth)


def _corrected(model: Model, record: Recalibration, scored: Scored) -> Model:
    outcome, shifts = model.outcome, np.zeros(model.outcome.outputs)
    if isinstance(outcome, Survival):
        outcome = _with_new_baseline(outcome, record.slope, scored)
    else:
        shifts[outcome.positive] = record.intercept
    predictor = recalibrated(model.predictor, record.slope, shifts)
    return replace(model, outcome=outcome, predictor=predictor, recalibration=record)


def _without_extras(run: Run) -> Run:
    return replace(run, extras=Extras(), evaluated=run.evaluated and _without_extras(run.evaluated))


def recalibrate(
    run: Run,
    table: Table,
    own: Table | None = None,
    threshold: float | None = None,
    confidence: float | None = None,
) -> Work[Run]:
    """Given the model's `own` table too, the rows that it learned from are left out.

    Correcting a correction gives what correcting the first model would, so that is what is done.
    """
    first = run.developed
    evaluation = yield from _new_rows(first, table, own)
    risks = risks_of(evaluation.scored)
    assert risks is not None
    line = _line(risks, table)
    yield Progress("Recalibrating", 0.5)
    before = measures_of(risks).to_json()
    before["brier"] = evaluation.scored.metrics(intervals=False)["brier"]
    record = Recalibration(*line, risks.fewest, before, table.reading, evaluation.shared_rows)
    suggested = _moved(first.suggested_threshold, risks, record)
    model = _corrected(first.model, record, evaluation.scored)
    model = replace(model, origin=_origin(first.model, table), settings=run.settings)
    if suggested and model.settings.tune_threshold:
        model = replace(model, settings=replace(model.settings, threshold=suggested))
    model = model.deciding(threshold, confidence)
    scored = yield from Scored.of(model, evaluation.table, evaluation.rows)
    scored = replace(scored, groups=evaluation.scored.groups)
    inherited = (
        warning(notice.code, f"In {first.origin.name}: {notice.text}", notice.columns)
        for notice in first.notices
        if notice.code not in ABOUT_THE_SCORES
    )
    return Run(
        model,
        run.asked,
        {"train": len(scored), "validation": 0, "test": 0},
        Training("exact"),
        first.versions,
        {"train": scored.metrics(), "baseline": scored.baseline().metrics()},
        suggested,
        (about_recalibration_rows(table.name), *evaluation.about_table, *inherited),
        knows_what_was_asked=first.knows_what_was_asked,
        sketch=(yield from Sketch.of(model_columns(model, evaluation.table))),
        earlier=_without_extras(first),
    )


def with_decision(
    run: Run, table: Table, own: Table | None, threshold: float | None, confidence: float | None
) -> Work[Run]:
    """A recalibrated run with another threshold or confidence floor, and its scores at those."""
    if not run.model.came_from(table):
        raise TableError(
            f"This is not the table that the model was recalibrated on ('{run.origin.name}', "
            f"{run.origin.rows:,} rows): its hash differs. Give that table, unchanged."
        )
    decided = replace(run, model=run.model.deciding(threshold, confidence))
    scored = (yield from Evaluation.of_all_rows(decided, table, own)).scored
    if len(scored) != run.rows["train"]:
        raise TableError(
            f"Rows that are also in {run.developed.origin.name} were left out of the "
            "recalibration. Recalibrate again with both tables, and give the threshold then."
        )
    return replace(decided, scores=run.scores | {"train": scored.metrics()})
