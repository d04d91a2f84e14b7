"""The sentences of a methods paragraph on how a model was chosen, and how it was validated."""

from pycore.errors import counted
from pycore.evaluation.evaluation import NEW, Evaluation
from pycore.evaluation.optimism import SLOPE
from pycore.learners import learner_of
from pycore.model.coefficients import inference_of, is_linear
from pycore.model.run import CORRECTED, FOLDED, Run
from pycore.views.sources import standing


def about_choice(run: Run) -> list[str]:
    if not run.chosen_from:
        return ["There was no automatic selection of features."] if is_linear(run.model) else []
    rows = "the same rows" if run.held_out_part == "train" else "the training rows"
    words = (
        f"It was chosen from {counted(run.chosen_from, 'model')}, compared by cross-validation on "
        f"{rows}"
    )
    return [words + ("; p-values do not allow for that." if inference_of(run.model) else ".")]


def _in_words(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _in_a_sentence(label: str) -> str:
    is_name = label.isupper() or label.startswith(("Brier", "Harrell"))
    return label if is_name else label.lower()


def _about_held_out(run: Run, cluster: str | None) -> str:
    outcome = run.outcome
    measures = _in_words(
        [_in_a_sentence(outcome.metrics[name].label) for name in outcome.headlines]
    )
    rows = {
        "test": "on the test rows",
        "validation": "on the validation rows",
        "train": "on the rows that were fitted (apparent performance)",
    }[run.held_out_part]
    related = ", allowing for related rows" if cluster else ""
    words = (
        f"Performance ({measures}) was measured {rows}, with 95% intervals by "
        f"{outcome.interval_methods}{related}."
    )
    if run.held_out_part == "train" and not run.resampled_part:
        words += " There was no internal validation."
    if run.held_out_part == "validation" and run.training.best_epoch:
        words += " Those rows also decided when to stop, so the scores are optimistic."
    return words


def _about_folds(run: Run) -> str:
    settings, rows = run.settings, " without the test rows" if run.rows["test"] else ""
    if settings.time_column:
        return (
            f"Cross-validation{rows} moved forward through {settings.folds} periods, each "
            "predicted from those before it, with the preparation refitted each time."
        )
    times = "once" if settings.repeats == 1 else f"{settings.repeats} times"
    return (
        f"{settings.folds}-fold cross-validation was run {times}{rows}, with the preparation "
        "refitted in each fold and Nadeau and Bengio's corrected intervals."
    )


def _about_bootstrap(run: Run, cluster: str | None) -> list[str]:
    samples = counted(run.settings.bootstrap, "bootstrap sample")
    if run.rows["test"]:
        samples += " without the test rows"
    if cluster:
        samples += f", drawn by {cluster}"
    steps = "preparation"
    if run.training.imputations:
        steps += ", imputation (with up to 3 draws)"
    scores = "score"
    if run.scores[CORRECTED].get(SLOPE) is not None:
        scores = "score, and the calibration slope,"
    opening = f"For internal validation, the {steps} and fit were repeated in {samples}."
    if failed := run.scores[CORRECTED].get("failed_samples"):
        opening += f" Of those, {failed:,} could not be fitted, and did not count."
    if learner_of(run.settings).is_judged_out_of_bag:
        return [
            opening,
            f"Each {scores} was corrected for optimism by taking its mean over the rows that the "
            "samples left out, and its interval is from its spread over the samples.",
        ]
    return [
        opening,
        f"Each {scores} was corrected for optimism by Harrell's method: less the mean difference "
        "between a sample's model on that sample and on the original rows. Each side of its "
        "interval is the larger of the apparent one's and that of the differences' spread, with "
        "the optimism added in quadrature.",
    ]


def about_scores(run: Run, cluster: str | None) -> list[str]:
    """`cluster` is what related rows have in common."""
    sentences = [_about_held_out(run, cluster)]
    if FOLDED in run.scores:
        sentences.append(_about_folds(run))
    if CORRECTED in run.scores:
        sentences += _about_bootstrap(run, cluster)
    choices = {"model": run.chosen_from, "threshold": run.settings.tune_threshold}
    if run.resampled_part and (made := [name for name, was in choices.items() if was]):
        sentences.append(
            f"The choice of {_in_words(made)} was not repeated in the resamples, so some optimism "
            "remains."
        )
    if run.sample_size:
        sentences.append("The number of training rows was compared with Riley's criteria.")
    return sentences


def about_other_table(evaluation: Evaluation) -> str:
    rows = f"{counted(len(evaluation.rows), 'row')} of {evaluation.table.name}"
    words = f"The model was then evaluated on {rows}{standing(evaluation)}."
    if evaluation.shared_rows:
        words += " Rows that it shared with the model's own table were left out."
    if evaluation.known_as != NEW:
        return f"{words} This is not an external validation."
    return (
        f"{words} It was not refitted to that table: those rows were prepared and predicted by the "
        "model as saved."
    )
