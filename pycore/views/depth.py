"""The deeper views of a model on a table's rows."""

from collections.abc import Sequence

from pycore.charts import quality
from pycore.charts.numbers import number
from pycore.core import Json, Work
from pycore.evaluation import curves
from pycore.evaluation.importance import (
    IMPORTANCE_ROWS,
    Importance,
    partial_dependence,
    permutation_importance,
)
from pycore.evaluation.intervals import Intervals
from pycore.evaluation.metrics import auc_with_influence, shares
from pycore.evaluation.study import MOST_SUBGROUPS, Study
from pycore.views import blocks, results


def diagnostics(study: Study, parameters: Json, *, aggregate: bool = False) -> list[Json]:
    """Curves over all thresholds for classes, and residuals for numbers."""
    scored, outcome = study.scored, study.model.outcome
    if not outcome.classes:
        return [
            quality.predicted_against_actual(scored, aggregate=aggregate),
            *quality.residuals(scored, aggregate=aggregate),
        ]
    found = []
    name = outcome.classes[outcome.positive or 0]
    if outcome.positive is None:
        name = blocks.picked(parameters, "class", outcome.classes)
        found.append(blocks.choice("class", "Class, against all the others", outcome.classes, name))
    event = outcome.classes.index(name)
    sweep = curves.Sweep.of(scored, event)
    if not sweep.has_both:
        return [*found, blocks.notice(f"These curves need rows with and without '{name}'.", "info")]
    auc = auc_with_influence(scored.chances[event], scored.truth == event)[0]
    return [
        *found,
        quality.roc(sweep, name, event, auc),
        quality.precision_recall(sweep, name, event),
        quality.calibration(curves.calibration(scored, event), name, event),
        quality.decision_curve(sweep, event),
    ]


def decision(study: Study) -> list[Json]:
    """What the model's threshold and confidence floor do to these rows."""
    scored, model = study.scored, study.model
    metrics = shares(scored, Intervals(scored.groups))
    names = [
        name for name in ("sensitivity", "specificity", "ppv", "npv", "accuracy") if name in metrics
    ]
    return [
        results.key_numbers(names, metrics, None),
        quality.confusion_matrix(metrics),
        quality.coverage(scored, model.settings.confidence),
        blocks.text(f"Measured on {results.rows_phrase(study.part, len(scored))}.", "quiet"),
    ]


def importance_of(study: Study) -> Work[list[Importance]]:
    return permutation_importance(study.judged, study.table, study.rows)


def importance_table(found: Sequence[Importance]) -> Json:
    rows = [[entry.feature, number(entry.increase), number(entry.deviation)] for entry in found]
    return blocks.table(
        "Importance",
        ["Feature", "Rise in loss when shuffled", "Its spread"],
        rows,
        [e._asdict() for e in found],
    )


def reliance(study: Study, found: Sequence[Importance], parameters: Json) -> list[Json]:
    names = [entry.feature for entry in found]
    name = blocks.picked(parameters, "feature", names)
    grid, means = partial_dependence(study.judged, study.table, study.rows, name)
    rows = results.rows_phrase(study.part, min(len(study.rows), IMPORTANCE_ROWS))
    return [
        blocks.choice("feature", "Show the effect of", names, name),
        quality.importance(found, study.model.outcome, rows),
        quality.dependence(name, grid, means, study.model.outcome),
    ]


def subgroups(study: Study, parameters: Json) -> list[Json]:
    columns = [
        column
        for column in study.table.columns
        if column.kind in ("number", "category")
        and column.name != study.model.outcome.name
        and len(column.levels or ()) <= MOST_SUBGROUPS
        and not column.is_constant
    ]
    if not columns:
        return [blocks.text("The table has no column that divides it into a few groups.", "quiet")]
    names = [column.name for column in sorted(columns, key=lambda column: column.levels is None)]
    name = blocks.picked(parameters, "by", names)
    return [blocks.choice("by", "Divide by", names, name), *results.subgroup_view(study, name)]
