"""What a careful colleague would point out about a run."""

from collections.abc import Iterator

import numpy as np

from pycore.errors import counted
from pycore.model.run import Run
from pycore.notices import Notice, warning

FEW_HELD_OUT = 5
# The codes of the warnings that a refit, and that a new threshold, must work out again.
ABOUT_THE_FIT = frozenset({"separation", "not-converged", "collinearity", "too-few"})
ABOUT_THE_SCORES = frozenset(
    {"no-held-out-rows", "overfitting", "no-better", "few-held-out", "rarely-predicts"}
    | {"class-weights"}
)


def about_scores(run: Run) -> Iterator[Notice]:
    if run.held_out_part == "train":
        yield warning(
            "no-held-out-rows",
            "No rows were held out, so the scores come from the rows that it learned from, and "
            "flatter it.",
        )
    else:
        yield from _about_overfitting(run)
        yield from _about_baseline(run)
        yield from _about_rare_class(run)
    if run.settings.class_weights == "balanced":
        yield warning(
            "class-weights",
            "Class weights make the model act as if the classes were equally common, so it is no "
            "longer calibrated: it overstates a rare class's probability. Moving the threshold "
            "finds more cases without that cost.",
        )


def _about_overfitting(run: Run) -> Iterator[Notice]:
    outcome, validation = run.outcome, run.scores.get("validation", {})
    if not (interval := validation.get(f"{outcome.error}_ci")):
        return
    curve = run.training.history.validation_loss
    turned_up = run.training.best_epoch is None and bool(curve) and curve[-1] > 1.25 * min(curve)
    held, trained = validation[outcome.error], run.scores["train"][outcome.error]
    is_apart = held > 1.5 * trained and interval[0] > trained
    least_gap = 0.05 if outcome.classes else 0.01 * outcome.spread
    if (is_apart or turned_up) and held - trained > least_gap:
        yield warning(
            "overfitting",
            "Overfitting: it does much better on the rows that it learned from than on the "
            "validation rows. Try a simpler model, an L2 penalty or more rows.",
        )


def _about_baseline(run: Run) -> Iterator[Notice]:
    outcome, held = run.outcome, run.scores[run.held_out_part]
    skill, chance = outcome.skill
    interval = held.get(f"{skill}_ci")
    # Class weights spoil the log loss on purpose.
    is_fair = run.settings.class_weights == "none"
    is_worse = is_fair and held[outcome.error] >= run.scores["baseline"][outcome.error]
    if is_worse or (interval and interval[0] <= chance):
        yield warning(
            "no-better",
            "No better than the baseline, as far as the held-out rows can show. Try other "
            "features, a more flexible model, or more rows.",
        )


def _about_rare_class(run: Run) -> Iterator[Notice]:
    outcome = run.outcome
    if not outcome.classes:
        return
    rare = int(np.argmin(outcome.baseline))
    confusion = np.array(run.scores[run.held_out_part]["confusion"])
    found, actual = confusion[rare, rare], confusion[rare].sum()
    if actual < FEW_HELD_OUT:
        yield warning(
            "few-held-out",
            f"The held-out rows have only {actual:,} of '{outcome.classes[rare]}', so the scores "
            "are very uncertain. Cross-validation makes use of more rows (--folds 5).",
        )
    if actual >= 3 and confusion[:, rare].sum() < 0.4 * actual:
        remedy = "a lower threshold" if outcome.positive == rare else "class weights"
        yield warning(
            "rarely-predicts",
            f"Rarely predicts the minority class: it finds {found:,} of {actual:,} held-out rows "
            f"of '{outcome.classes[rare]}', which accuracy hides. Try {remedy}.",
        )


def about_size(run: Run) -> Iterator[Notice]:
    what, events = "rows", run.rows["train"]
    have = counted(events, "training row")
    if run.outcome.classes:
        what, events = "events", round(min(run.outcome.baseline) * events)
        have = f"{counted(events, 'training row')} in the rarest class"
    parameters, needed = run.model.predictor.rows_needed()
    if events < needed:
        yield warning(
            "too-few",
            f"Too few {what}: {have} for {counted(parameters, 'parameter')}, where {needed:,} is "
            "a usual minimum. Expect unstable estimates; use fewer features or more rows.",
        )
