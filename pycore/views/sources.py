"""Which model, and which rows, a score, chart or table comes from."""

from pycore.errors import counted
from pycore.evaluation.evaluation import LEARNED, RECALIBRATED, TESTED, Evaluation
from pycore.model.run import Run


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
    return f"{_judged(run, name)}, on {rows} of {run.origin.name}."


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


def of_evaluation(evaluation: Evaluation, name: str | None = None) -> str:
    run = evaluation.run
    if evaluation.selection:
        return of_scores(run, name, evaluation.part)
    rows = counted(len(evaluation.rows), "row")
    return f"{name or run.title}, on {rows} of {evaluation.table.name}{standing(evaluation)}."


def standing(evaluation: Evaluation) -> str:
    """What follows another table's name where its rows are not new to the model."""
    return {
        LEARNED: ", which holds training rows",
        RECALIBRATED: ", which holds the rows that it was recalibrated on",
        TESTED: ", mostly its own test rows",
    }.get(evaluation.known_as, "")
