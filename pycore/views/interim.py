"""A run as it is shown while a person is still choosing: with nothing from the test rows."""

from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.warnings import ABOUT_THE_SCORES
from pycore.learners import learner_of
from pycore.model.run import Run
from pycore.notices import Notice
from pycore.plain import Json
from pycore.views import blocks, results, sources


def summary(run: Run, own: Evaluation | None, name: str) -> list[Json]:
    """`own` is of its interim rows, if its table is at hand. The baseline needs them."""
    if run.earlier:
        return blocks.sourced(results.stored_summary(run), sources.of_scores(run, name))
    judged, part = run.judged, run.interim_part
    opening = "Before the refit, on" if run.evaluated else "On"
    rows, source = sources.rows_phrase(part, judged.rows[part]), sources.of_scores(run, name, part)
    metrics, baseline = judged.scores[part], None
    if part == "train" and (folded := judged.scores.get("cross_validation")):
        lead = f"{opening} the held-out folds of {rows}, these are its cross-validated scores."
        metrics, source = folded, f"Cross-validated. {source}"
    elif own:
        baseline = own.scored.baseline().metrics(intervals=False)
        lead = f"{opening} {rows}, {run.outcome.verdict(metrics, baseline)}"
    else:
        lead = f"{opening} {rows}, these are its scores."
    found = [
        blocks.text(lead, "lead"),
        results.key_numbers(run.outcome.headlines, metrics, baseline),
    ]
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
    elif "cross_validation" not in judged.scores:
        sentences.append(
            "It learned from these rows, so they flatter it. To compare runs, keep a validation "
            "share or cross-validate."
        )
    return " ".join([*sentences, "Evaluate scores the test rows, once you have chosen a run."])


def notices(run: Run) -> tuple[Notice, ...]:
    """Its own, with those on its test scores replaced."""
    if not run.judged.rows["test"]:
        return run.notices
    others = (notice for notice in run.notices if notice.code not in ABOUT_THE_SCORES)
    return (*others, *run.judged.interim_advice)
