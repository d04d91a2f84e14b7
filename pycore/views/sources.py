"""Which model, and which rows, a score, chart or table comes from."""

from pycore.charts.left_out import without
from pycore.errors import counted
from pycore.evaluation.evaluation import LEARNED, RECALIBRATED, TESTED, Evaluation
from pycore.learners import learner_of
from pycore.model.run import CORRECTED, Run


def rows_phrase(part: str, rows: int) -> str:
    noun = {"train": "training row", "all": "row"}.get(part, f"{part} row")
    return counted(rows, noun)


def recalibration_rows(run: Run) -> str:
    return (
        f"the {counted(run.rows['train'], 'row')} of {run.origin.name} that it was recalibrated on"
    )


def _judged(run: Run, name: str | None) -> str:
    return (name or run.model.title) + (", before its refit" if run.evaluated else "")


def of_scores(run: Run, name: str | None = None, part: str | None = None) -> str:
    """For the held-out scores that a run carries. `name` stands in for the model's title."""
    part = part or run.held_out_part
    if run.earlier:
        return f"{name or run.title}, on {recalibration_rows(run)}."
    rows = rows_phrase(part, run.judged.rows[part])
    source = f"{_judged(run, name)}, on {rows} of {run.origin.name}."
    return f"{source} Apparent: it learned from these rows." if part == "train" else source


def resampling_phrase(run: Run) -> str:
    """How its resampled scores were found."""
    if run.resampled_part != CORRECTED:
        return "cross-validated"
    if learner_of(run.settings).is_judged_out_of_bag:
        return "scored on those that bootstrap samples left out"
    return "corrected for optimism by the bootstrap"


def of_resampled(run: Run, name: str | None = None) -> str:
    scores = run.judged.scores[str(run.resampled_part)]
    if "folds" in scores:
        how = f"Cross-validated in {scores.get('repeats')} × {scores['folds']} folds"
    else:
        how = f"Corrected by {counted(scores.get('samples', 0), 'bootstrap sample')}"
    rows = rows_phrase("train", run.judged.rows["train"])
    return f"{_judged(run, name)}, on {rows} of {run.origin.name}. {how}."


def of_table(run: Run, name: str | None = None) -> str:
    """For what names its own rows."""
    return f"{_judged(run, name)}, on {run.origin.name}."


def of_learning(run: Run, name: str | None = None) -> str:
    rows = rows_phrase("train", run.judged.rows["train"])
    return f"{_judged(run, name)}, learning from {rows} of {run.origin.name}."


def of_fit(run: Run, name: str | None = None) -> str:
    """For what belongs to the model that predicts, which after a refit is the new one."""
    if run.earlier:
        developed = of_fit(run.earlier, name).removesuffix(".")
        rows = counted(run.rows["train"], "row")
        return f"{developed}, and recalibrated on {rows} of {run.origin.name}."
    how = "refitted on all" if run.evaluated else "fitted on"
    rows = counted(run.rows["train"], "row")
    return f"{name or run.model.title}, {how} {rows} of {run.origin.name}."


def without_outcome(evaluation: Evaluation | None) -> str:
    if not evaluation or not evaluation.shaped:
        return ""
    passed_over = evaluation.passed_over
    known = evaluation.table.rows if passed_over is None else len(passed_over)
    return without(evaluation.shaped.rows - known, "row", "with no outcome")


def of_evaluation(evaluation: Evaluation, name: str | None = None) -> str:
    run, remark = evaluation.run, without_outcome(evaluation)
    if evaluation.selection:
        return of_scores(run, name, evaluation.part) + remark
    rows = f"{counted(len(evaluation.rows), 'row')} of {evaluation.table.name}"
    return f"{name or run.title}, on {rows}{standing(evaluation)}.{remark}"


def standing(evaluation: Evaluation) -> str:
    """What follows another table's name where its rows are not new to the model."""
    return {
        LEARNED: ", which holds training rows",
        RECALIBRATED: ", which holds the rows that it was recalibrated on",
        TESTED: ", mostly its own test rows",
    }.get(evaluation.known_as, "")
