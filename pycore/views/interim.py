"""A run as it is shown while a person is still choosing: with nothing from the test rows."""

from pycore.errors import counted
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.warnings import ABOUT_THE_SCORES
from pycore.learners import learner_of
from pycore.model.coefficients import is_linear
from pycore.model.run import Run
from pycore.notices import DECIDED, Notice
from pycore.plain import Json
from pycore.settings import USE_EVERY_ROW
from pycore.views import blocks, results, sources

_EVENTS_TO_VALIDATE = 100  # the usual least for a validation study


def summary(run: Run, own: Evaluation | None, name: str) -> list[Json]:
    """`own` is of its interim rows, if its table is at hand. The baseline needs them."""
    if run.earlier:
        return blocks.sourced(results.stored_summary(run), sources.of_scores(run, name))
    judged, part = run.judged, run.interim_part
    opening = "Before the refit, on" if run.evaluated else "On"
    rows, source = sources.rows_phrase(part, judged.rows[part]), sources.of_scores(run, name, part)
    metrics = judged.scores[part]
    baseline = own.scored.baseline().metrics(intervals=False) if own else None
    verdict = run.outcome.verdict(metrics, baseline) if baseline else "these are its scores."
    found = [
        blocks.text(f"{opening} {rows}, {verdict}", "lead"),
        results.key_numbers(run.outcome.headlines, metrics, baseline),
    ]
    if part == "train" and run.resampled_part:
        found = results.resampled_summary(run, baseline, name)
    if words := _about_rows(run):
        found.append(blocks.text(words, "quiet"))
    return blocks.sourced([*found, *results.about_refit(run)], source)


def _about_rows(run: Run) -> str:
    judged, sentences = run.judged, []
    if not judged.rows["test"]:
        return ""
    if run.interim_part == "validation":
        if judged.training.best_epoch:
            unit = learner_of(judged.settings).unit
            sentences.append(
                f"These rows chose the last {unit} to keep, so they flatter it a little."
            )
        elif judged.settings.tune_threshold or judged.settings.model == "average":
            sentences.append("These rows helped to choose it, so they flatter it a little.")
    elif not run.resampled_part:
        sentences.append(
            "It learned from these rows, so they flatter it. To compare runs, keep a validation "
            "share or cross-validate."
        )
    return " ".join([*sentences, "Evaluate scores the test rows, once you have chosen a run."])


def offer_of_every_row(run: Run) -> list[Notice]:
    """For a regression on a person's own table, whose test rows can give only a rough score."""
    rows = run.rows["test"]
    events = rows * min(run.outcome.baseline) if run.outcome.classes else rows
    is_offered = any(USE_EVERY_ROW in notice.choices for notice in notices(run))
    is_study = is_linear(run.model) and not (run.origin.is_sample or run.settings.time_column)
    if not 0 < events < _EVENTS_TO_VALIDATE or is_offered or not is_study:
        return []
    text = (
        f"This table is small to split: {counted(rows, 'test row')} give only a rough score, and "
        "the fit goes without them. A small study does better to use every row, and correct its "
        "scores by the bootstrap."
    )
    return [Notice("small-to-split", text, (), (USE_EVERY_ROW,), DECIDED)]


def notices(run: Run) -> tuple[Notice, ...]:
    """Its own, with those on its test scores replaced."""
    if not run.judged.rows["test"]:
        return run.notices
    others = (notice for notice in run.notices if notice.code not in ABOUT_THE_SCORES)
    return (*others, *run.judged.interim_advice)
