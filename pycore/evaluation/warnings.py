"""What a careful colleague would point out about a run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from pycore.errors import counted
from pycore.evaluation.baseline import Standing, dominating_row, gain, independent_rows, standing
from pycore.evaluation.scores import Scored
from pycore.learners import learner_of
from pycore.learners.trees.forest import Forest
from pycore.model.run import CORRECTED, Run
from pycore.model.sample_size import AIMS, SampleSize
from pycore.notices import Notice, warning
from pycore.numerals import metric, number
from pycore.plain import Json
from pycore.recipe.selection import Selection
from pycore.settings import USE_EVERY_ROW

FEW_HELD_OUT = 5
# With this many training rows for each parameter, a model cannot have learned them by heart.
_AMPLE_ROWS = 50
_HEAVY_PENALTY = 1.0
_LEAST_SLOPE = 0.8
# The codes of the warnings that a refit, and that a new threshold, must work out again.
ABOUT_THE_FIT = frozenset(
    {"separation", "not-converged", "collinearity", "too-few", "telling-blanks"}
)
ABOUT_THE_SCORES = frozenset(
    {"no-held-out-rows", "overfitting", "rows-differ", "no-better", "worse", "too-few-to-tell"}
    | {"one-row", "overconfident", "few-held-out", "rarely-predicts", "class-weights"}
)
# Each of these already names why the scores are poor, and what to do.
WRONG_RATE = frozenset({"diverged", "rate-too-high", "rate-too-low"})
UNFINISHED = frozenset({"stopped", "still-improving"})


def about_scores(run: Run, parts: Mapping[str, Scored], selection: Selection) -> Iterator[Notice]:
    """Advice to stand beside the scores of the last of `parts`. No other part is looked at.

    The run must already have the notices of its fitting.
    """
    part, causes = list(parts)[-1], {notice.code for notice in run.notices}
    if part != "train":
        if not causes & WRONG_RATE:
            yield from _about_held_out(run, parts, selection, causes)
    elif run.held_out_part == "train":
        yield _no_held_out_rows(run)
        if CORRECTED in run.scores:
            yield from _about_corrected(run, run.scores[CORRECTED])
    shares = run.outcome.baseline
    if run.settings.class_weights == "balanced" and max(shares) > 1.2 * min(shares):
        yield warning(
            "class-weights",
            "Class weights make the model act as if the classes were equally common, so it is no "
            "longer calibrated: it overstates a rare class's probability. Moving the threshold "
            "finds more cases without that cost.",
        )


def _no_held_out_rows(run: Run) -> Notice:
    if not run.resampled_part:
        return warning(
            "no-held-out-rows",
            "No rows were held out, so any score on the rows that it learned from flatters it.",
            choices=[replace(USE_EVERY_ROW, label="Correct the scores by the bootstrap")],
        )
    kind = "corrected" if run.resampled_part == CORRECTED else "cross-validated"
    text = (
        f"No rows were held out. The {kind} scores allow for that; whatever is marked as apparent "
        "does not, and flatters the model."
    )
    if run.chosen_from:
        text = (
            f"No rows were held out. The {kind} scores allow for fitting this model to them, but "
            "not for the search that chose it, so they flatter it a little. Whatever is marked as "
            "apparent flatters it more."
        )
    if run.resampled_part == CORRECTED and run.settings.time_column:
        text += " The bootstrap mixes the periods, so its scores are not those of a forecast."
    return warning("no-held-out-rows", text)


def _about_corrected(run: Run, scores: Json) -> Iterator[Notice]:
    outcome, baseline, name = run.outcome, run.scores["baseline"], run.outcome.skill[0]
    ends, slope = scores.get(f"{name}_ci"), scores.get("calibration_slope")
    ours, theirs = scores[outcome.error], baseline[outcome.error]
    # An exposure alone can give the baseline a high R².
    if ends and baseline[name] is not None and ends[0] <= baseline[name]:
        yield warning(
            "too-few-to-tell",
            f"These rows do not show that the model beats the baseline: the interval of its "
            f"corrected {outcome.metrics[name].label} reaches the baseline's, "
            f"{metric(name, baseline[name])}.",
        )
    elif None not in (ours, theirs) and ours > theirs and run.settings.class_weights == "none":
        yield warning(
            "worse",
            f"Worse than the baseline: its corrected {outcome.metrics[outcome.error].label} is "
            f"{metric(outcome.error, ours)}, against {metric(outcome.error, theirs)}.",
        )
    elif slope is not None and slope < _LEAST_SLOPE:
        yield warning(
            "overfitting",
            f"Overfitting: its corrected calibration slope is {slope:.2f}, so its predictions for "
            f"new rows will be too extreme. Try {learner_of(run.settings).ways_to_simplify} or "
            "more rows.",
        )


def _about_held_out(
    run: Run, parts: Mapping[str, Scored], selection: Selection, causes: set[str]
) -> Iterator[Notice]:
    part = list(parts)[-1]
    scored, metrics = parts[part], run.scores[part]
    found, worst = standing(scored, metrics), dominating_row(scored)
    explained: list[Notice] = []
    if "validation" in parts and dominating_row(parts["validation"]) is None:
        explained += _about_trend(run, parts["validation"]) or _about_overfitting(run)
    yield from explained
    causes = causes | {notice.code for notice in explained}
    if worst is not None:
        yield _about_one_row(scored, worst, part, _row_name(selection, part, worst))
    elif found is Standing.BETTER:
        if not explained:
            yield from _about_overconfidence(run, scored, part)
    elif (wild := dominating_row(parts["train"])) is not None:
        yield warning(
            "one-row",
            f"One row dominates the error in training ({_row_name(selection, 'train', wild)}), and "
            f"the model does not clearly beat the baseline on the {part} rows. Check that row "
            "for a slip, then train again.",
        )
    elif found is Standing.UNCLEAR:
        yield _too_few_to_tell(run, scored, part)
        return
    else:
        yield _no_better(run, scored, part, causes, found)
    if run.outcome.classes:
        yield from _about_rare_class(run, metrics, part, ranks_well=found is Standing.BETTER)


def _row_name(selection: Selection, part: str, place: int) -> str:
    """By its place in the table as it was read, which gives none of its values away."""
    row = int(getattr(selection.split, part)[place])
    if selection.dropped_rows:
        return f"row {row + 1:,} of those in use"
    return f"row {row + 1:,} of the table"


def _about_one_row(scored: Scored, worst: int, part: str, row: str) -> Notice:
    outcome, rest = scored.outcome, scored.take(np.arange(len(scored)) != worst)
    ours, theirs = (
        metric(outcome.error, outcome.mean_error(each.outputs, each.truth))
        for each in (rest, rest.baseline())
    )
    cause = "is a confident mistake" if outcome.classes else "is far from its prediction"
    return warning(
        "one-row",
        f"One row dominates the error on the {part} rows: {row} {cause}. "
        f"{outcome.metrics[outcome.error].label} on the others is {ours}, and the baseline's is "
        f"{theirs}. Check that row for a slip; if it is right, such errors will recur.",
    )


def _about_overconfidence(run: Run, scored: Scored, part: str) -> Iterator[Notice]:
    # Class weights spoil the log loss on purpose.
    if not run.outcome.classes or run.settings.class_weights != "none":
        return
    is_surer_than_right = scored.chances.max(axis=0).mean() > 0.05 + np.mean(
        scored.chances.argmax(axis=0) == scored.truth
    )
    is_worse = gain(scored.losses, scored.baseline().losses, scored.groups).high < 0
    if is_surer_than_right and is_worse:
        yield warning(
            "overconfident",
            "Overconfident: it tells the classes apart, but is so sure of its mistakes on the "
            f"{part} rows that its log loss is above the baseline's. Do not rely on its "
            f"probabilities. Try {learner_of(run.settings).ways_to_simplify} or fewer features.",
        )


def _resampling_advice(run: Run) -> str:
    if run.settings.folds:
        return "The cross-validated scores rest on more rows."
    return "Use every row and correct the scores by the bootstrap, or cross-validate (--folds 5)."


def _too_few_to_tell(run: Run, scored: Scored, part: str) -> Notice:
    have = counted(len(scored), f"{part} row")
    if (groups := independent_rows(scored)) < len(scored):
        if run.settings.group:
            have += f" from {counted(groups, 'group')}"
        elif run.settings.time_column:
            have += f" from {counted(groups, 'period')}"
        else:
            have += f" from {counted(groups, 'distinct case')}"
    if classes := run.outcome.classes:
        counts = np.bincount(scored.truth, minlength=len(classes))
        have += f", with {counts.min():,} of '{classes[int(counts.argmin())]}',"
    return warning(
        "too-few-to-tell",
        f"Too few rows to tell: {have} cannot show whether the model beats the baseline. "
        + _resampling_advice(run),
        choices=[USE_EVERY_ROW],
    )


def _no_better(run: Run, scored: Scored, part: str, causes: set[str], found: Standing) -> Notice:
    if causes & {"overfitting", "rows-differ"}:
        advice = "What it learned does not carry over to other rows."
    elif run.settings.l2 >= _HEAVY_PENALTY:
        advice = f"An L2 penalty of {run.settings.l2:g} lets it learn little. Try a smaller one."
    elif causes & UNFINISHED:
        advice = "Its training ended early, so let it go on before you change anything else."
    elif run.settings.scale == "none" and run.training.history.loss:
        advice = "Unscaled features can keep it from learning. Standardise them (--scale standard)."
    else:
        advice = "Other features may help, or a search among kinds of model (--search)."
    rows = counted(len(scored), f"{part} row")
    if found is Standing.WORSE:
        return warning("worse", f"Worse than the baseline on the {rows}. {advice}")
    return warning("no-better", f"No better than the baseline on the {rows}. {advice}")


def _about_trend(run: Run, later: Scored) -> list[Notice]:
    """Where much of the error of trees on later rows is all in one direction."""
    is_trees = isinstance(run.model.predictor, Forest)
    if not (is_trees and run.settings.time_column) or run.outcome.tag not in ("numbers", "counts"):
        return []
    errors = (later.predicted - later.actual) / run.outcome.spread
    bias = float(errors.mean())
    if len(errors) < 2 * FEW_HELD_OUT or abs(bias) <= 0.6 * float(errors.std()):
        return []
    text = (
        f"Its predictions for the later validation rows are too {'high' if bias > 0 else 'low'}, "
        f"by {number(abs(bias) * run.outcome.spread)} on average. Trees cannot follow a trend "
        "beyond the rows that they learned from. A regression with the date's trend can."
    )
    return [warning("rows-differ", text)]


def _about_overfitting(run: Run) -> Iterator[Notice]:
    outcome, validation = run.outcome, run.scores["validation"]
    interval = validation.get(f"{outcome.error}_ci")
    if (
        not interval
        or run.scores["train"][outcome.error] is None
        or run.rows["validation"] < 2 * FEW_HELD_OUT
    ):
        return
    curve = run.training.history.validation_loss
    turned_up = run.training.best_epoch is None and bool(curve) and curve[-1] > 1.25 * min(curve)
    held, trained = validation[outcome.error], run.scores["train"][outcome.error]
    learner = learner_of(run.settings)
    is_apart = held > 1.5 * trained and interval[0] > trained and not learner.fits_by_heart
    least_gap = 0.05 if outcome.classes else 0.01 * outcome.spread
    if not (is_apart or turned_up) or held - trained <= least_gap:
        return
    fitted = run.rows["train"] * (min(outcome.baseline) if outcome.classes else 1)
    is_ample = fitted >= _AMPLE_ROWS * len(run.model.predictor.parameters) / max(1, outcome.outputs)
    if run.settings.time_column and is_apart:
        cause = (
            "The model is too small to have learned them by heart, so the outcome has changed in "
            "a way that its features do not follow."
            if is_ample
            else "Either the outcome has changed in a way that its features do not follow, or the "
            "model overfits, and then a simpler one would do better."
        )
        yield warning(
            "rows-differ",
            "It does much better on the rows that it learned from than on the later validation "
            f"rows. {cause}",
        )
    elif not is_ample:
        yield warning(
            "overfitting",
            "Overfitting: it does much better on the rows that it learned from than on the "
            f"validation rows. Try {learner.ways_to_simplify} or more rows.",
        )
    elif is_apart:
        yield warning(
            "rows-differ",
            "It does much better on the rows that it learned from than on the validation rows. "
            "The model is too small to have learned them by heart, so the rows themselves differ: "
            "look for wild values, or a change between groups or over time.",
        )


def _about_rare_class(run: Run, metrics: Json, part: str, *, ranks_well: bool) -> Iterator[Notice]:
    outcome = run.outcome
    rare = int(np.argmin(outcome.baseline))
    confusion = np.array(metrics["confusion"])
    found, actual = confusion[rare, rare], confusion[rare].sum()
    if actual < FEW_HELD_OUT:
        yield warning(
            "few-held-out",
            f"The {part} rows have only {actual:,} of '{outcome.classes[rare]}', so the scores "
            f"are very uncertain. {_resampling_advice(run)}",
            choices=[USE_EVERY_ROW],
        )
    # Without any skill, another threshold would only trade one kind of mistake for the other.
    if ranks_well and actual >= 3 and confusion[:, rare].sum() < 0.4 * actual:
        if outcome.positive is not None:
            remedy = f"a {'lower' if outcome.positive == rare else 'higher'} threshold"
        elif run.settings.class_weights == "none":
            remedy = "class weights"
        else:
            remedy = "features that set it apart"
        yield warning(
            "rarely-predicts",
            f"Rarely predicts the minority class: it finds {found:,} of {actual:,} {part} rows "
            f"of '{outcome.classes[rare]}', which accuracy hides. Try {remedy}.",
        )


def _short_of(size: SampleSize) -> Notice:
    return warning(
        "too-few",
        f"Too few rows: {counted(size.rows, 'training row')} for "
        f"{counted(size.parameters, 'parameter')}. By Riley's criteria it takes {size.need} to "
        f"have {AIMS[size.strictest.name]}, assuming {size.assumption}. Expect it to overfit; "
        "use fewer features, a penalty or more rows.",
    )


def about_size(run: Run) -> Iterator[Notice]:
    # Every table of under 235 rows falls short in precision, which its intervals already show.
    if run.sample_size and run.sample_size.may_overfit:
        yield _short_of(run.sample_size)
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
