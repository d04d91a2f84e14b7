"""What a careful colleague would point out about a table and a run."""

from collections.abc import Iterable, Iterator

import numpy as np

from pycore.errors import counted, listed
from pycore.evaluation.ranking import rank_features
from pycore.learners.exact import Solution
from pycore.model.fit import divergence_advice
from pycore.model.model import Model
from pycore.recipe.selection import Selection
from pycore.work import Work

EVENTS_PER_PARAMETER = 10
HIGH_INFLATION = 20
FEW_HELD_OUT = 5


def about_table(selection: Selection) -> Work[list[str]]:
    settings = selection.settings
    warnings = []
    if selection.dropped_rows:
        warnings.append(f"Dropped {counted(selection.dropped_rows, 'row')} without an outcome.")
    if len(selection.split.train) >= 20:
        ranked = yield from rank_features(
            selection, selection.split.train, _rows_to_see_a_leak(selection)
        )
        # With one feature and a number to predict, a close fit is the purpose, not a leak.
        is_curve = settings.task == "numbers" and len(ranked) == 1
        if not is_curve and (leaks := [name for name, score in ranked.items() if score >= 0.99]):
            warnings.append(
                f"{listed(leaks)} alone gives the outcome away. If it is recorded after the "
                "outcome, or made from it, it is a leak: leave it out."
            )
    if twins := _twins_across_split(selection):
        warnings.append(
            f"{counted(twins, 'held-out row')} {'is' if twins == 1 else 'are'} identical to a "
            "training row, which flatters the scores. Remove duplicates, or keep related rows "
            "together (--group)."
        )
    if selection.group_was_found:
        warnings.append(
            f"'{settings.group}' repeats, so it was taken as the group: rows that share one stay "
            "on one side of every split. If they are unrelated, set repeated IDs to be ignored "
            "(--repeated-ids ignore)."
        )
    if selection.groups is not None:
        tested = len(np.unique(selection.groups[selection.split.test]))
        if 0 < tested < FEW_HELD_OUT:
            warnings.append(
                f"The test rows come from only {counted(tested, 'group')} of '{settings.group}', "
                "too few to show how scores vary between groups, so intervals are wide or absent. "
                "Cross-validation tests more of them (--folds)."
            )
    return warnings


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


def about_solution(model: Model, solution: Solution) -> Iterator[str]:
    terms = model.recipe.terms

    def names(places: Iterable[int]) -> str:
        return listed(terms[place].name for place in places)

    if solution.l2 > model.settings.l2:
        cause = names(solution.separating) or "a class without training rows"
        yield (
            f"Separation: {cause} can split classes perfectly in the training rows, so the best "
            f"coefficients are infinite. A small penalty (L2 {solution.l2:.2g}) keeps them finite. "
            "The model predicts, but has no standard errors or p-values."
        )
    elif not solution.converged:
        yield (
            "The exact fit did not converge, so it has no standard errors. Try a larger L2 penalty."
        )
    for term, repeated in list(solution.redundant.items())[:3]:
        why = f"follows from {names(repeated)}" if repeated else "is constant in the training rows"
        yield f"Collinearity: {names([term])} {why}, so it was left out of the fit."
    if len(solution.redundant) > 3:
        yield f"Collinearity: also left out {names(list(solution.redundant)[3:])}."
    if solution.inflation is not None and model.recipe.degree == 1:
        inflated = [
            p
            for p in np.flatnonzero(solution.inflation > HIGH_INFLATION).tolist()
            if terms[p].powers
        ]
        if inflated:
            yield (
                f"Collinearity: {names(inflated)} largely repeat other features (variance "
                f"inflation up to {solution.inflation[inflated].max():,.0f}). Predictions hold, "
                "but their separate coefficients are unstable."
            )


def about_run(model: Model) -> Iterator[str]:
    yield from _about_ending(model)
    yield from _about_scores(model)
    yield from _about_size(model)
    if model.settings.class_weights == "balanced":
        yield (
            "Class weights make the model act as if the classes were equally common, so it is no "
            "longer calibrated: it overstates a rare class's probability. Moving the threshold "
            "finds more cases without that cost."
        )


def _about_ending(model: Model) -> Iterator[str]:
    training, history = model.training, model.training.history
    watched = history.validation_loss or history.loss
    epochs = len(watched)
    if training.ending == "diverged":
        advice = divergence_advice(model.settings, epochs + 1)
        yield (
            f"{advice} This model keeps the best weights from before, at epoch "
            f"{training.best_epoch}."
        )
    elif training.ending == "stopped":
        yield f"Stopped after {counted(epochs, 'epoch')}. This is the best model so far."
    elif training.ending == "finished" and epochs > 2:
        recent = max(1, epochs // 5)
        # Cross-entropy on classes that are already apart falls for ever, to no purpose.
        least = 0.005 if model.outcome.classes else 0.0
        ends = [
            (np.mean(c[-2 * recent : -recent]), np.mean(c[-recent:]))
            for c in (watched, history.loss)
        ]
        if all(before - after > max(least, 0.01 * before) for before, after in ends):
            yield (
                "Still improving: the loss was falling when the epochs ran out. Allow more epochs."
            )


def _about_scores(model: Model) -> Iterator[str]:
    scores, outcome = model.scores, model.outcome
    held = scores.get("test") or scores.get("validation")
    if held is None:
        yield (
            "No rows were held out, so the scores come from the rows that it learned from, and "
            "flatter it."
        )
        return
    loss = "log_loss" if outcome.classes else "rmse"
    if (validation := scores.get("validation")) and validation.get(f"{loss}_ci"):
        curve = model.training.history.validation_loss
        turned_up = (
            model.training.best_epoch is None and bool(curve) and curve[-1] > 1.25 * min(curve)
        )
        gap = validation[loss] - scores["train"][loss]
        is_apart = (
            validation[loss] > 1.5 * scores["train"][loss]
            and validation[f"{loss}_ci"][0] > scores["train"][loss]
        )
        if (is_apart or turned_up) and gap > (0.05 if outcome.classes else 0.01 * outcome.scale):
            yield (
                "Overfitting: it does much better on the rows that it learned from than on the "
                "validation rows. Try a simpler model, an L2 penalty or more rows."
            )
    skill, chance = (held.get("auc_ci"), 0.5) if outcome.classes else (held.get("r2_ci"), 0.0)
    # Class weights spoil the log loss on purpose.
    is_fair = "baseline" in scores and model.settings.class_weights == "none"
    is_worse = is_fair and held[loss] >= scores["baseline"][loss]
    if is_worse or (skill and skill[0] <= chance):
        yield (
            "No better than the baseline, as far as the held-out rows can show. Try other "
            "features, a more flexible model, or more rows."
        )
    if outcome.classes:
        rare, confusion = int(np.argmin(outcome.baseline)), np.array(held["confusion"])
        found, actual = confusion[rare, rare], confusion[rare].sum()
        if actual < FEW_HELD_OUT:
            yield (
                f"The held-out rows have only {actual:,} of '{outcome.classes[rare]}', so the "
                "scores are very uncertain. Cross-validation makes use of more rows (--folds 5)."
            )
        if actual >= 3 and confusion[:, rare].sum() < 0.4 * actual:
            remedy = "a lower threshold" if outcome.positive == rare else "class weights"
            yield (
                f"Rarely predicts the minority class: it finds {found:,} of {actual:,} held-out "
                f"rows of '{outcome.classes[rare]}', which accuracy hides. Try {remedy}."
            )


def _about_size(model: Model) -> Iterator[str]:
    outcome, rows = model.outcome, model.rows["train"]
    events = round(min(outcome.baseline) * rows) if outcome.classes else rows
    parameters = model.network.parameters if model.settings.hidden else len(model.recipe.terms)
    # A network's weights are far from free, so the rule for regressions would always fire.
    needed = parameters // 10 if model.settings.hidden else parameters * EVENTS_PER_PARAMETER
    if events < needed:
        what = "events" if outcome.classes else "rows"
        have = counted(events, "training row") + " in the rarest class" * bool(outcome.classes)
        yield (
            f"Too few {what}: {have} for {counted(parameters, 'parameter')}, where "
            f"{needed:,} is a usual minimum. Expect unstable estimates; use fewer features or "
            "more rows."
        )
