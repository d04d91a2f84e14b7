"""The first things to say about a model: a verdict, the key numbers and one chart."""

from collections.abc import Mapping, Sequence

from pycore import numerals
from pycore.charts import explaining, learning, quality
from pycore.charts.figure import axis
from pycore.charts.left_out import without
from pycore.errors import counted
from pycore.evaluation.curves import risks_of
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.optimism import SLOPE, SLOPE_METRIC
from pycore.evaluation.resampling import CHECKS
from pycore.learners import learner_of
from pycore.model.run import CORRECTED, PARTS, RESAMPLED, Run
from pycore.numerals import percent
from pycore.outcomes import OUTCOMES
from pycore.plain import Json
from pycore.table.disclosure import LEAST_ROWS
from pycore.table.samples import SAMPLES
from pycore.views import blocks, sources
from pycore.views.calibration import calibration_blocks
from pycore.views.recalibration import about_recalibration
from pycore.views.sources import recalibration_rows, rows_phrase, standing

METRICS = {name: metric for kind in OUTCOMES.values() for name, metric in kind.metrics.items()}
METRICS[SLOPE] = SLOPE_METRIC


def sample_source(run: Run) -> str:
    origin = run.developed.origin
    sample = SAMPLES.get(origin.name) if origin.is_sample else None
    return sample.source if sample else ""


def with_interval(name: str, metrics: Json) -> str:
    if name == SLOPE and name not in metrics:
        return ""
    value, ends = numerals.scores(name, metrics.get(name), ends=metrics.get(f"{name}_ci"))
    return f"{value} ({ends})" if ends else value


def _key_number(name: str, metrics: Json, others: Mapping[str, Json | None]) -> Json:
    beside = {key: found[name] for key, found in others.items() if found and name in found}
    value, *texts, ends = numerals.scores(
        name, metrics.get(name), *beside.values(), ends=metrics.get(f"{name}_ci")
    )
    return {
        "label": METRICS[name].label,
        "help": METRICS[name].help,
        "value": value,
        "interval": ends,
        **dict.fromkeys(others, ""),
        **dict(zip(beside, texts, strict=True)),
    }


def key_numbers(
    names: Sequence[str], metrics: Json, baseline: Json | None, apparent: Json | None = None
) -> Json:
    others = {"apparent": apparent, "baseline": baseline}
    return blocks.stats(_key_number(name, metrics, others) for name in names)


def headlines_of(run: Run, metrics: Json) -> tuple[str, ...]:
    has_slope = metrics.get(SLOPE) is not None
    return (*run.outcome.headlines, SLOPE) if has_slope else run.outcome.headlines


def apparent_scores(run: Run) -> Json:
    """On the rows that it learned from. The bootstrap's own fit has the validation rows too."""
    judged = run.judged
    corrected = judged.scores.get(CORRECTED, {})
    if (slope := corrected.get(f"{SLOPE}_apparent")) is None or judged.rows["validation"]:
        return judged.scores["train"]
    return judged.scores["train"] | {SLOPE: slope}


def resampled_summary(run: Run, baseline: Json | None, name: str | None = None) -> list[Json]:
    """For a run whose other scores are those of the rows that it learned from."""
    judged, part = run.judged, str(run.resampled_part)
    metrics, how = judged.scores[part], sources.resampling_phrase(run)
    rows = rows_phrase("train" if judged.rows["test"] else "all", judged.rows["train"])
    opening = f"{'Before the refit, fitted' if run.evaluated else 'Fitted'} on {rows} and {how}"
    verdict = run.outcome.verdict(metrics, baseline) if baseline else "these are its scores."
    if (slope := metrics.get(SLOPE)) is not None:
        verdict += f" Its calibration slope is {slope:.2f}, where 1 is ideal."
    numbers = key_numbers(headlines_of(run, metrics), metrics, baseline, apparent_scores(run))
    numbers["title"] = "Corrected" if part == CORRECTED else CHECKS[part].label
    found = [blocks.text(f"{opening}, {verdict}", "lead"), numbers]
    return blocks.sourced(found, sources.of_resampled(run, name))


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


def stored_summary(run: Run, name: str | None = None) -> list[Json]:
    """From the scores that the run carries, so no table is needed."""
    if run.earlier:
        where = f"On {recalibration_rows(run)}, which flatter it"
        lead = _lead(run, run.scores["train"], run.scores["baseline"], where)
        return [*lead, *about_recalibration(run)]
    judged, part = run.judged, run.leading_part
    if part in RESAMPLED:
        return resampled_summary(run, judged.scores["baseline"], name)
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


def summary(evaluation: Evaluation, name: str | None = None) -> list[Json]:
    if evaluation.selection:
        return stored_summary(evaluation.run, name)
    return scored_summary(evaluation)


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


def _resampled_label(name: str, scores: Json) -> str:
    if "folds" in scores:
        return f"{CHECKS[name].label}, {scores.get('repeats')} × {scores['folds']} folds"
    return f"{CHECKS[name].label}, {scores.get('samples')} resamples"


def part_label(run: Run, part: str) -> str:
    rows = rows_phrase(part, run.judged.rows[part])
    return f"{rows} (apparent)" if part == "train" else rows


def scores_table(run: Run, *, resampled_only: bool = False) -> list[Json]:
    """`resampled_only` leaves out all that a summary gives."""
    judged, leading = run.judged, run.leading_part
    stored = judged.scores | {"train": apparent_scores(run)}
    labels = {part: part_label(run, part) for part in PARTS if part in stored}
    labels |= {name: _resampled_label(name, stored[name]) for name in CHECKS if name in stored}
    labels["baseline"] = "Baseline"
    if leading in RESAMPLED:
        labels = {leading: labels[leading]} | labels
    if resampled_only:
        labels = {part: labels[part] for part in labels if part in CHECKS and part != leading}
    entries = [(label, stored[part]) for part, label in labels.items()]
    if not entries:
        return []
    caption = "95% intervals are in brackets."
    if judged.settings.threshold != 0.5:
        caption += f" Accuracy is at a threshold of {judged.settings.threshold:g}."
    if judged.scores.keys() & CHECKS:
        caption += " Resampling fits the preparation afresh each time"
        caption += ", and leaves the test rows out." if judged.rows["test"] else "."
    if "optimism_corrected" in judged.scores and learner_of(run.settings).is_judged_out_of_bag:
        caption += " Each bootstrap model is scored only on the rows that its sample left out."
    if "optimism_corrected" in judged.scores and judged.settings.time_column:
        caption += " The bootstrap mixes the periods, so its scores are not those of a forecast."
    return [
        metrics_table(
            "All scores" if not resampled_only else "Resampled scores",
            "Rows",
            headlines_of(run, stored[CORRECTED] if CORRECTED in labels else {}),
            entries,
            caption,
        )
    ]


def _about_subgroup(group: Json) -> str:
    words, scores = counted(group["rows"], "row"), group["test"]
    observed = scores.get("observed_risk")
    # A report has this table too, and a share of few rows would count them.
    if observed and min(observed, 1 - observed) * group["rows"] >= 2 * LEAST_ROWS:
        words += f"; risk {observed:.0%} seen, {scores['mean_risk']:.0%} predicted"
    return words


def subgroup_view(evaluation: Evaluation, name: str) -> list[Json]:
    groups, outcome = evaluation.subgroups(name), evaluation.model.outcome
    names = outcome.headlines[:3]
    if outcome.positive is not None:
        names += ("sensitivity", "specificity")
    entries = [(f"{group['level']} ({_about_subgroup(group)})", group["test"]) for group in groups]
    caption = "Small groups have wide intervals (in brackets); judge a difference against them."
    key = outcome.skill[0] if outcome.classes else outcome.error
    drawn = [
        ((g["level"], f" ({counted(g['rows'], 'row')})"), metrics[key], metrics.get(f"{key}_ci"))
        for g, (_, metrics) in zip(groups, entries, strict=True)
        if metrics[key] is not None
    ]
    found = [metrics_table(f"Scores by {name}", "Subgroup", names, entries, caption)]
    if drawn:
        title = f"{METRICS[key].label} by {name}"
        about = "Each subgroup with its 95% interval."
        about += without(len(groups) - len(drawn), "subgroup", "with no such score")
        found.append(explaining.forest(title, about, drawn, axis(METRICS[key].label), None))
    return found
