"""The deeper views of a model on a table's rows."""

from collections.abc import Sequence

from pycore.charts import explaining, quality
from pycore.charts.left_out import only
from pycore.evaluation import curves
from pycore.evaluation.evaluation import MOST_SUBGROUPS, Evaluation
from pycore.evaluation.importance import (
    DEPENDENCE_ROWS,
    IMPORTANCE_ROWS,
    Importance,
    partial_dependence,
    permutation_importance,
)
from pycore.intervals import Intervals
from pycore.numerals import number
from pycore.outcomes.classes import Classes
from pycore.outcomes.unsure import rule_words
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature
from pycore.views import blocks, results
from pycore.views.calibration import risk_curves
from pycore.views.sources import rows_phrase
from pycore.work import Work


def curves_of(evaluation: Evaluation, parameters: Json, *, aggregate: bool = False) -> list[Json]:
    """Curves over all thresholds for a risk, and residuals for numbers."""
    scored, outcome = evaluation.scored, evaluation.model.outcome
    found, event = [], outcome.positive
    if outcome.classes and event is None:
        name = blocks.picked(parameters, "class", outcome.classes)
        found.append(blocks.choice("class", "Class, against all the others", outcome.classes, name))
        event = outcome.classes.index(name)
    risks = curves.risks_of(scored, event)
    if risks is None:
        return [
            quality.predicted_against_actual(scored, aggregate=aggregate),
            *quality.residuals(scored, aggregate=aggregate),
        ]
    return found + risk_curves(risks, event, is_learned_from=evaluation.is_learned_from)


def decision(evaluation: Evaluation) -> list[Json]:
    """What the model's threshold and confidence floor do to these rows."""
    scored, model = evaluation.scored, evaluation.model
    assert isinstance(model.outcome, Classes)
    metrics = model.outcome.score_answers(scored.predicted, scored.truth, Intervals(scored.groups))
    names = [
        name for name in ("sensitivity", "specificity", "ppv", "npv", "accuracy") if name in metrics
    ]
    outcome, settings = model.outcome, model.settings
    return [
        blocks.text(
            rule_words(outcome.classes, outcome.positive, settings.threshold, settings.confidence)
        ),
        results.key_numbers(names, metrics, None),
        quality.confusion_matrix(metrics),
        quality.coverage(scored, model.settings.confidence),
    ]


def importance_of(evaluation: Evaluation) -> Work[list[Importance]]:
    return permutation_importance(evaluation.model, evaluation.table, evaluation.rows)


def importance_table(found: Sequence[Importance]) -> Json:
    rows = [[entry.feature, number(entry.increase), number(entry.deviation)] for entry in found]
    return blocks.table(
        "Importance",
        ["Feature", "Rise in loss when shuffled", "Its spread"],
        rows,
        [e._asdict() for e in found],
    )


def rows_used(evaluation: Evaluation, most: int) -> str:
    rows = rows_phrase(evaluation.part, len(evaluation.rows))
    return f"a random sample of {most:,} of {rows}" if len(evaluation.rows) > most else rows


def dependence_figure(
    evaluation: Evaluation, name: str, grid: Sequence[float] | Sequence[str], means: Array
) -> Json:
    recipe, remark = evaluation.model.recipe, ""
    if len(evaluation.rows) > DEPENDENCE_ROWS:
        remark = f" The mean is over {rows_used(evaluation, DEPENDENCE_ROWS)}."
    if isinstance(feature := recipe.features[recipe.names.index(name)], CategoryFeature):
        remark += only("commonest", len(grid), len(feature.labels), "levels")
    elif (few := evaluation.table[name].take(evaluation.rows).few_values) is None or len(few) > 10:
        remark += " The lowest and highest 2% of values are left out."
    return explaining.dependence(name, grid, means, evaluation.model.outcome, remark)


def reliance(evaluation: Evaluation, found: Sequence[Importance], parameters: Json) -> list[Json]:
    names = [entry.feature for entry in found]
    name = blocks.picked(parameters, "feature", names)
    grid, means = partial_dependence(evaluation.model, evaluation.table, evaluation.rows, name)
    rows = rows_used(evaluation, IMPORTANCE_ROWS)
    return [
        blocks.choice("feature", "Show the effect of", names, name),
        explaining.importance(found, evaluation.model.outcome, rows),
        dependence_figure(evaluation, name, grid, means),
    ]


def subgroups(evaluation: Evaluation, parameters: Json) -> list[Json]:
    columns = [
        column
        for column in evaluation.table.columns
        if column.kind in ("number", "category")
        and column.name not in evaluation.model.outcome.names
        and len(column.levels or ()) <= MOST_SUBGROUPS
        and not column.is_constant
    ]
    if not columns:
        return [blocks.text("The table has no column that divides it into a few groups.", "quiet")]
    names = [column.name for column in sorted(columns, key=lambda column: column.levels is None)]
    name = blocks.picked(parameters, "by", names)
    return [blocks.choice("by", "Divide by", names, name), *results.subgroup_view(evaluation, name)]
