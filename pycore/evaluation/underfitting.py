"""Whether a regression leaves much on the table: a quick trial of boosted trees beside it."""

from dataclasses import replace

from pycore.errors import Choice, PycoreError
from pycore.evaluation.baseline import is_clearly_better
from pycore.evaluation.ranking import some_rows
from pycore.evaluation.scores import Scored
from pycore.evaluation.warnings import UNFINISHED, WRONG_RATE
from pycore.learners import SEARCHED, learner_of, resolve
from pycore.learners.average import fit_fold
from pycore.learners.learner import outputs_of
from pycore.model.coefficients import is_linear
from pycore.model.run import Run
from pycore.notices import Notice, warning
from pycore.numerals import metric
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.work import Work

CODE = "underfitting"
LEAST_GAIN = 0.05  # of the regression's loss
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 20, 8_000, 400_000
_QUICK = {"model": "boosted", "trees": 100, "depth": 4, "learning_rate": 0.25, "patience": 6}


def is_worth_checking(run: Run) -> bool:
    """Not where it was checked, or chosen by a search, or its training is what fell short."""
    codes = {notice.code for notice in run.notices}
    if run.evaluated or run.chosen_from or codes & {CODE, *WRONG_RATE, *UNFINISHED}:
        return False
    return is_linear(run.model) and run.rows["validation"] >= _FEWEST_ROWS


def _notice(ours: Scored, theirs: Scored) -> Notice:
    outcome = ours.outcome
    scores = [scored.metrics(intervals=False) for scored in (theirs, ours)]
    compared = " and ".join(
        f"{outcome.metrics[name].label} {metric(name, scores[0][name])} against "
        f"{metric(name, scores[1][name])}"
        for name in (outcome.skill[0], outcome.error)
    )
    # Without Poisson regression, nothing might say that the outcome is a count.
    task = (Choice("", "task", (outcome.tag,)),) if outcome.tag == "counts" else ()
    return warning(
        CODE,
        "A flexible model does clearly better. On validation rows, a quick trial of boosted trees "
        f"has {compared}. This regression misses something, such as a curve, an interaction or "
        "what a gap means. Find a good model (--search) compares many kinds.",
        choices=[Choice("Train boosted trees", "model", ("boosted",), task)],
    )


def about_underfitting(run: Run, selection: Selection) -> Work[tuple[Notice, ...]]:
    if not is_worth_checking(run):
        return ()
    asked, table = selection.settings, selection.table
    most = min(_MOST_ROWS, max(500, _MOST_CELLS // len(asked.features)))
    train, held = (some_rows(rows, most) for rows in selection.split[:2])
    quick = asked.parse(asked.to_json() | dict.fromkeys((*SEARCHED, "impute")) | _QUICK)
    quick = resolve(replace(selection, settings=quick))
    try:
        split = Split(train, held, held[:0])
        trees = yield from fit_fold(learner_of(quick), quick, selection, split, 0)
    except PycoreError:
        return ()  # a trial that nobody asked for must cost nobody their run
    ours = yield from Scored.of(run.model, table, held, selection.groups)
    theirs = replace(ours, outputs=(yield from outputs_of(trees, table, held)))
    is_much_better = theirs.losses.sum() <= (1 - LEAST_GAIN) * ours.losses.sum()
    # An overfitted regression loses to anything, even to trees that have learned nothing.
    if is_much_better and all(is_clearly_better(theirs, o) for o in (ours, ours.baseline())):
        return (_notice(ours, theirs),)
    return ()
