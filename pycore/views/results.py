"""The first things to say about a model: a verdict, the key numbers and one chart."""

from collections.abc import Sequence

from pycore.charts import learning, quality
from pycore.charts.figure import axis
from pycore.charts.numbers import interval, metric, number, percent
from pycore.errors import counted
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.scores import HEADLINES
from pycore.evaluation.search import Entry
from pycore.model.model import Model, model_title
from pycore.plain import Json
from pycore.table.samples import SAMPLES
from pycore.views import blocks

METRICS = {
    "accuracy": ("Accuracy", "The share of rows predicted correctly."),
    "auc": ("AUC", "How often a case is ranked above a non-case: 0.5 is chance, 1 is perfect."),
    "log_loss": ("Log loss", "Punishes confident mistakes. Lower is better."),
    "brier": ("Brier score", "The squared error of the probabilities. Lower is better."),
    "sensitivity": ("Sensitivity", "Of the real cases, the share found."),
    "specificity": ("Specificity", "Of the non-cases, the share cleared."),
    "ppv": ("Positive predictive value", "Of those flagged, the share that are cases."),
    "npv": ("Negative predictive value", "Of those cleared, the share that are not cases."),
    "rmse": ("RMSE", "The typical error, with large ones counting more. Lower is better."),
    "mae": ("MAE", "The mean size of an error. Lower is better."),
    "r2": ("R²", "The share of the variation explained: 0 is none, 1 is all."),
}
_RESAMPLED = {"cross_validation": "Cross-validated", "optimism_corrected": "Optimism-corrected"}


def headlines(model: Model) -> tuple[str, ...]:
    return HEADLINES["classes" if model.outcome.classes else "numbers"]


def sample_source(model: Model) -> str:
    sample = SAMPLES.get(model.origin.name) if model.origin.is_sample else None
    return sample.source if sample else ""


def held_out_part(model: Model) -> str:
    """The most honest of the parts that the model has scores for."""
    return next((part for part in ("test", "validation") if model.rows[part]), "train")


def rows_phrase(part: str, rows: int) -> str:
    noun = {"train": "training row", "all": "row"}.get(part, f"{part} row")
    return counted(rows, noun)


def with_interval(name: str, metrics: Json) -> str:
    ends = interval(name, metrics.get(f"{name}_ci"))
    return metric(name, metrics.get(name)) + f" ({ends})" * bool(ends)


def key_numbers(names: Sequence[str], metrics: Json, baseline: Json | None) -> Json:
    return blocks.stats(
        {
            "label": METRICS[name][0],
            "help": METRICS[name][1],
            "value": metric(name, metrics.get(name)),
            "interval": interval(name, metrics.get(f"{name}_ci")),
            "baseline": metric(name, baseline.get(name)) if baseline else "",
        }
        for name in names
    )


def verdict(model: Model, metrics: Json, baseline: Json, where: str) -> str:
    outcome = model.outcome
    if not outcome.classes:
        return (
            f"{where}, the model's {outcome.name} is off by {number(metrics['mae'])} on average. "
            f"Always predicting the mean is off by {number(baseline['mae'])}."
        )
    commonest = outcome.classes[outcome.baseline.index(max(outcome.baseline))]
    words = (
        f"{where}, the model is right {percent(metrics['accuracy'])} of the time. Always answering "
        f"'{commonest}' is right {percent(baseline['accuracy'])} of the time."
    )
    if outcome.positive is not None and sum(actual := metrics["confusion"][outcome.positive]):
        words += (
            f" It finds {actual[outcome.positive]:,} of the {counted(sum(actual), 'row')} with "
            f"{outcome.name} = '{outcome.classes[outcome.positive]}'."
        )
    return words


def _where(part: str, rows: int) -> str:
    return rows_phrase(part, rows) + " that it never saw" * (part == "test")


def _lead(model: Model, metrics: Json, baseline: Json, where: str) -> list[Json]:
    return [
        blocks.text(verdict(model, metrics, baseline, where), "lead"),
        key_numbers(headlines(model), metrics, baseline),
    ]


def stored_summary(model: Model) -> list[Json]:
    """From the scores that the model carries, so no table is needed."""
    judged = model.evaluated or model
    part = held_out_part(judged)
    if not judged.scores:
        return [blocks.text("This model carries no scores. Open a table to evaluate it.", "quiet")]
    where = (
        f"{'Before the refit, on' if model.evaluated else 'On'} {_where(part, judged.rows[part])}"
    )
    found = _lead(judged, judged.scores[part], judged.scores["baseline"], where)
    if model.evaluated:
        refitted = (
            f"This model was refitted on all {model.rows['train']:,} rows. Its coefficients and "
            "predictions are new. Its scores, curves and importance are those of the same recipe "
            "before the refit, when it still had unseen rows."
        )
        found.append(blocks.notice(refitted, "info"))
    return found


def summary(evaluation: Evaluation) -> list[Json]:
    return stored_summary(evaluation.model) if evaluation.selection else scored_summary(evaluation)


def scored_summary(evaluation: Evaluation) -> list[Json]:
    scored = evaluation.scored
    where = _where(evaluation.part, len(scored)) + f" of {evaluation.table.name}" * (
        evaluation.part == "all"
    )
    return _lead(evaluation.model, scored.metrics(), scored.baseline().metrics(), f"On {where}")


def main_chart(evaluation: Evaluation, *, aggregate: bool = False) -> Json:
    if evaluation.model.outcome.classes:
        return quality.confusion_matrix(evaluation.scored.metrics(intervals=False))
    curve = (
        None
        if aggregate or len(evaluation.model.recipe.features) > 1
        else learning.shape(evaluation.judged, evaluation.table, evaluation.rows)
    )
    return curve or quality.predicted_against_actual(evaluation.scored, aggregate=aggregate)


def class_table(metrics: Json) -> Json:
    """The confusion matrix, with each class's precision and recall."""
    names, rows, records = metrics["classes"], [], []
    for name, counts, precision, recall in zip(
        names, metrics["confusion"], metrics["precision"], metrics["recall"], strict=True
    ):
        rows.append(
            [name, *(f"{count:,}" for count in counts), percent(precision), percent(recall)]
        )
        predicted = {
            f"predicted_{other}": count for other, count in zip(names, counts, strict=True)
        }
        records.append({"actual": name, **predicted, "precision": precision, "recall": recall})
    columns = ["Actual", *(f"Predicted {name}" for name in names), "Precision", "Recall"]
    return blocks.table("Each class", columns, rows, records)


def metrics_table(
    title: str, first: str, names: Sequence[str], entries: Sequence[tuple[str, Json]], caption: str
) -> Json:
    rows = [
        [label, *(with_interval(name, metrics) for name in names)] for label, metrics in entries
    ]
    records = [{first.lower(): label} | blocks.flattened(metrics) for label, metrics in entries]
    return blocks.table(
        title, [first, *(METRICS[name][0] for name in names)], rows, records, caption
    )


def scores_table(model: Model, *, resampled_only: bool = False) -> list[Json]:
    judged = model.evaluated or model
    entries = [
        (rows_phrase(part, judged.rows[part]), judged.scores[part])
        for part in ("train", "validation", "test")
        if part in judged.scores and not resampled_only
    ]
    for name, label in _RESAMPLED.items():
        if scores := judged.scores.get(name):
            size = (
                f"{scores.get('repeats')} × {scores['folds']} folds"
                if "folds" in scores
                else f"{scores.get('samples')} resamples"
            )
            entries.append((f"{label}, {size}", scores))
    if not entries:
        return []
    entries += [("Baseline", judged.scores["baseline"])] * (not resampled_only)
    caption = f"All from {model.origin.name}. 95% intervals are in brackets."
    if judged.scores.keys() & _RESAMPLED:
        caption += (
            " Resampling leaves the test rows out, and fits the preparation afresh each time."
        )
    return [
        metrics_table(
            "All scores" if not resampled_only else "Resampled scores",
            "Rows",
            headlines(model),
            entries,
            caption,
        )
    ]


def subgroup_view(evaluation: Evaluation, name: str) -> list[Json]:
    groups, model = evaluation.subgroups(name), evaluation.model
    names = [
        *headlines(model)[:3],
        *["sensitivity", "specificity"] * (model.outcome.positive is not None),
    ]
    entries = [
        (f"{group['level']} ({counted(group['rows'], 'row')})", group["test"]) for group in groups
    ]
    caption = "Small groups have wide intervals (in brackets); judge a difference against them."
    key = "auc" if model.outcome.classes else "rmse"
    drawn = [
        (label, metrics[key], metrics.get(f"{key}_ci"))
        for label, metrics in entries
        if metrics[key] is not None
    ]
    found = [metrics_table(f"Scores by {name}", "Subgroup", names, entries, caption)]
    if drawn:
        title = f"{METRICS[key][0]} by {name}"
        found.append(
            quality.forest(
                title, "Each subgroup with its 95% interval.", drawn, axis(METRICS[key][0]), None
            )
        )
    return found


def leaderboard(entries: Sequence[Entry]) -> list[Json]:
    winner = next(entry for entry in entries if entry.chosen)
    names = (
        ("log_loss", "auc", "accuracy")
        if winner.settings.task == "classes"
        else HEADLINES["numbers"]
    )
    marks = {(True, True): " (chosen)", (False, True): " (within noise)", (False, False): ""}
    labelled = [
        (model_title(e.settings) + marks[e.chosen, e.within_noise], e.scores) for e in entries
    ]
    caption = (
        f"Best first, by {winner.settings.folds}-fold cross-validation without the test rows; 95% "
        "intervals are in brackets."
    )
    choice = (
        f"Of {counted(len(entries), 'model')}, the simplest within noise of the best is: "
        f"{model_title(winner.settings)}."
    )
    return [blocks.text(choice), metrics_table("Leaderboard", "Model", names, labelled, caption)]
