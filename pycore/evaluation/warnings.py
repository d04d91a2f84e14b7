"""What a careful colleague would point out about a table and a run."""

from collections.abc import Iterator

import numpy as np

from pycore.errors import counted, listed
from pycore.evaluation.ranking import rank_features
from pycore.model.run import Run
from pycore.notices import Notice, warning
from pycore.recipe.selection import Selection
from pycore.work import Work

FEW_HELD_OUT = 5
# The codes of the warnings that a refit, and that a new threshold, must work out again.
ABOUT_THE_FIT = frozenset({"separation", "not-converged", "collinearity", "too-few"})
ABOUT_THE_SCORES = frozenset(
    {"no-held-out-rows", "overfitting", "no-better", "few-held-out", "rarely-predicts"}
    | {"class-weights"}
)


def about_table(selection: Selection) -> Work[list[Notice]]:
    settings, found = selection.settings, []
    if selection.dropped_rows:
        text = f"Dropped {counted(selection.dropped_rows, 'row')} without an outcome."
        found.append(warning("no-outcome", text))
    if len(selection.split.train) >= 20:
        ranked = yield from rank_features(
            selection, selection.split.train, _rows_to_see_a_leak(selection)
        )
        # With one feature and a number to predict, a close fit is the purpose, not a leak.
        is_curve = selection.target.levels is None and len(ranked) == 1
        if not is_curve and (leaks := [name for name, score in ranked.items() if score >= 0.99]):
            text = (
                f"{listed(leaks)} alone gives the outcome away. If it is recorded after the "
                "outcome, or made from it, it is a leak: leave it out."
            )
            found.append(warning("leak", text))
    if twins := _twins_across_split(selection):
        text = (
            f"{counted(twins, 'held-out row')} {'is' if twins == 1 else 'are'} identical to a "
            "training row, which flatters the scores. Remove duplicates, or keep related rows "
            "together (--group)."
        )
        found.append(warning("duplicates", text))
    if selection.group_was_found:
        text = (
            f"'{settings.group}' repeats, so it was taken as the group: rows that share one stay "
            "on one side of every split. If they are unrelated, set repeated IDs to be ignored "
            "(--repeated-ids ignore)."
        )
        found.append(warning("group-found", text))
    if selection.groups is not None:
        tested = len(np.unique(selection.groups[selection.split.test]))
        if 0 < tested < FEW_HELD_OUT:
            text = (
                f"The test rows come from only {counted(tested, 'group')} of '{settings.group}', "
                "too few to show how scores vary between groups, so intervals are wide or absent. "
                "Cross-validation tests more of them (--folds)."
            )
            found.append(warning("few-groups", text))
    return found


def _rows_to_see_a_leak(selection: Selection) -> int:
    """A leak is plain in few rows, so long as some hundred of them are of the rarest class."""
    rarest = np.bincount(selection.strata).min() / selection.table.rows
    return int(np.clip(100 / rarest, 1_000, 20_000))


def _twins_across_split(selection: Selection) -> int:
    train, validation, test = selection.split
    if not len(validation) + len(test):
        return 0
    source, target = selection.source, selection.source[selection.target.name]
    columns, chance = [c for c in source.columns if c.kind != "id"], float(len(train))
    for column in columns[:50]:
        counts = np.unique(column.values[:2000], return_counts=True)[1]
        chance *= (counts @ (counts - 1.0) + 1) / counts.sum() ** 2
    keys = source.row_keys(column.name for column in columns)[~target.gaps]
    known, held = np.sort(keys[train]), np.sort(keys[np.concatenate([validation, test])])
    twins = int(np.count_nonzero(known[np.searchsorted(known, held) % len(known)] == held))
    # Different people share a few coarse answers by chance; those rows are no duplicates.
    return twins if twins > 10 * chance * len(held) else 0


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
