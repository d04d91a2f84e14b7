"""The first things to say about a model: a verdict, the key numbers and one chart."""

from collections.abc import Sequence

from pycore.charts import learning, quality
from pycore.charts.figure import axis
from pycore.errors import counted
from pycore.evaluation.curves import risks_of
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.resampling import CHECKS
from pycore.learners import learner_of
from pycore.model.run import Run
from pycore.numerals import interval, metric, percent
from pycore.outcomes import OUTCOMES
from pycore.plain import Json
from pycore.table.samples import SAMPLES
from pycore.views import blocks
from pycore.views.calibration import calibration_blocks
from pycore.views.recalibration import about_recalibration
from pycore.views.sources import recalibration_rows, rows_phrase, standing

METRICS = {name: metric for kind in OUTCOMES.values() for name, metric in kind.metrics.items()}


def sample_source(run: Run) -> str:
    origin = run.developed.origin
    sample = SAMPLES.get(origin.name) if origin.is_sample else None
    return sample.source if sample else ""


def with_interval(name: str, metrics: Json) -> str:
    ends = interval(name, metrics.get(f"{name}_ci"))
    return metric(name, metrics.get(name)) + (f" ({ends})" if ends else "")


def key_numbers(names: Sequence[str], metrics: Json, baseline: Json | None) -> Json:
    return blocks.stats(
        {
            "label": METRICS[name].label,
            "help": METRICS[name].help,
            "value": metric(name, metrics.get(name)),
            "interval": interval(name, metrics.get(f"{name}_ci")),
            "baseline": metric(name, baseline.get(name)) if baseline else "",
        }
        for name in names
    )


def _where(part: str, rows: int) -> str:
    return rows_phrase(part, rows) + (" that it never saw" if part == "test" else "")


def _about_reuse(run: Run) -> str:
    if run.runs_tested < 2:
        return ""
    return (
        f" It is one of {run.runs_tested:,} runs scored on this table's test rows; if it was "
        "picked for that score, expect it to do a little worse on new rows."
    )


def _lead(run: Run, metrics: Json, baseline: Json, where: str, more: str = "") -> list[Json]:
    return [
        blocks.text(f"{where}, {run.outcome.verdict(metrics, baseline)}{more}", "lead"),
        key_numbers(run.outcome.headlines, metrics, baseline),
    ]


def stored_summary(run: Run) -> list[Json]:
    """From the scores that the run carries, so no table is needed."""
    if run.earlier:
        where = f"On {recalibration_rows(run)}, which flatter it"
        lead = _lead(run, run.scores["train"], run.scores["baseline"], where)
        return [*lead, *about_recalibration(run)]
    judged, part = run.judged, run.held_out_part
    where = f"{'Before the refit, on' if run.evaluated else 'On'} {_where(part, judged.rows[part])}"
    lead = _lead(judged, judged.scores[part], judged.scores["baseline"], where, _about_reuse(run))
    return [*lead, *about_refit(run)]


def about_refit(run: Run) -> list[Json]:
    if not run.evaluated:
        return []
    refitted = (
        f"This model was refitted on all {run.rows['train']:,} rows. Its coefficients and "
        "predictions are new. Its scores, curves and importance are those of the same recipe "
        "before the refit, when it still had unseen rows."
    )
    return [blocks.notice(refitted, "info")]


def summary(evaluation: Evaluation) -> list[Json]:
    return stored_summary(evaluation.run) if evaluation.selection else scored_summary(evaluation)


def scored_summary(evaluation: Evaluation) -> list[Json]:
    scored = evaluation.scored
    where = f"On {_where(evaluation.part, len(scored))}"
    if evaluation.part == "all":
        where += f" of {evaluation.table.name}{standing(evaluation)}"
    lead = _lead(evaluation.run, scored.metrics(), scored.baseline().metrics(), where)
    return [*lead, *about_recalibration(evaluation.run)]


def main_chart(evaluation: Evaluation, *, aggregate: bool = False) -> Json:
    model = evaluation.model
    if model.outcome.classes:
        return quality.confusion_matrix(evaluation.scored.metrics(intervals=False))
    if (risks := risks_of(evaluation.scored)) is not None:
        return calibration_blocks(risks, None, is_learned_from=evaluation.is_learned_from)[0]
    curve = None
    if not aggregate and len(model.recipe.features) == 1:
        curve = learning.shape(model, evaluation.table, evaluation.rows)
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
        title, [first, *(METRICS[name].label for name in names)], rows, records, caption
    )


def scores_table(run: Run, *, resampled_only: bool = False) -> list[Json]:
    judged = run.judged
    entries = [
        (rows_phrase(part, judged.rows[part]), judged.scores[part])
        for part in ("train", "validation", "test")
        if part in judged.scores and not resampled_only
    ]
    for name, check in CHECKS.items():
        if scores := judged.scores.get(name):
            size = (
                f"{scores.get('repeats')} × {scores['folds']} folds"
                if "folds" in scores
                else f"{scores.get('samples')} resamples"
            )
            entries.append((f"{check.label}, {size}", scores))
    if not entries:
        return []
    if not resampled_only:
        entries.append(("Baseline", judged.scores["baseline"]))
    caption = "95% intervals are in brackets."
    if judged.settings.threshold != 0.5:
        caption += f" Accuracy is at a threshold of {judged.settings.threshold:g}."
    if judged.scores.keys() & CHECKS:
        caption += (
            " Resampling leaves the test rows out, and fits the preparation afresh each time."
        )
    if "optimism_corrected" in judged.scores and learner_of(run.settings).is_judged_out_of_bag:
        caption += " Each bootstrap model is scored only on the rows that its sample left out."
    if "optimism_corrected" in judged.scores and judged.settings.time_column:
        caption += " The bootstrap mixes the periods, so its scores are not those of a forecast."
    return [
        metrics_table(
            "All scores" if not resampled_only else "Resampled scores",
            "Rows",
            run.outcome.headlines,
            entries,
            caption,
        )
    ]


def subgroup_view(evaluation: Evaluation, name: str) -> list[Json]:
    groups, outcome = evaluation.subgroups(name), evaluation.model.outcome
    names = outcome.headlines[:3]
    if outcome.positive is not None:
        names += ("sensitivity", "specificity")
    entries = [
        (f"{group['level']} ({counted(group['rows'], 'row')})", group["test"]) for group in groups
    ]
    caption = "Small groups have wide intervals (in brackets); judge a difference against them."
    key = outcome.skill[0] if outcome.classes else outcome.error
    drawn = [
        (label, metrics[key], metrics.get(f"{key}_ci"))
        for label, metrics in entries
        if metrics[key] is not None
    ]
    found = [metrics_table(f"Scores by {name}", "Subgroup", names, entries, caption)]
    if drawn:
        title = f"{METRICS[key].label} by {name}"
        found.append(
            quality.forest(
                title, "Each subgroup with its 95% interval.", drawn, axis(METRICS[key].label), None
            )
        )
    return found
