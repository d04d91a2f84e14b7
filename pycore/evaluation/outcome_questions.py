"""What only the person knows of an outcome: its kind, and which of two classes is the event."""

from collections.abc import Iterable, Iterator

import numpy as np

from pycore.errors import Choice, counted, listed
from pycore.evaluation.follow_up_questions import about_follow_up
from pycore.evaluation.scores import Scored
from pycore.model.run import Run
from pycore.notices import Notice, warning
from pycore.outcomes import OUTCOMES
from pycore.outcomes.numbers import Numbers
from pycore.outcomes.positive import is_positive_clear
from pycore.outcomes.small_numbers import is_named_as_amount, may_be_codes
from pycore.recipe.selection import Selection
from pycore.recipe.term_settings import reference_code
from pycore.settings import Settings
from pycore.table.columns import Column

_REGRESSIONS = {kind.regression for kind in OUTCOMES.values()}
_KINDS = {"classes": "classes", "counts": "counts", "numbers": "amounts"}
_ROUNDING = 1e-6  # of the outcome's largest value


def about_outcome(run: Run, selection: Selection, parts: Iterable[Scored]) -> Iterator[Notice]:
    asked = run.asked
    if follow_up := list(about_follow_up(selection, asked)):
        yield from follow_up
        return  # its answer would settle the others
    # After a search the model is the search's choice, and so no answer.
    names_a_kind = asked.model in _REGRESSIONS and not run.chosen_from
    if not (asked.task or names_a_kind):
        yield from _about_kind(selection, asked)
    if not asked.positive:
        yield from _about_positive(selection)
    if selection.kind is Numbers:
        yield from _about_negative_predictions(run, selection.target, parts)


def _taking_as(task: str, label: str, model: str | None, asked: Settings) -> Choice:
    """A regression is for one kind of outcome, so it must change too."""
    as_task = Choice(label, "task", (task,))
    if model not in _REGRESSIONS:
        return as_task
    return Choice(label, "model", (OUTCOMES[task].regression,), (as_task,) if asked.task else ())


def _about_kind(selection: Selection, asked: Settings) -> Iterator[Notice]:
    column, task = selection.source[selection.target.name], selection.settings.task
    is_implied = task not in ("classes", "numbers") or asked.degree or asked.model == "polynomial"
    if is_implied or column.name in asked.categorical or not may_be_codes(column):
        return
    tasks = [each for each in _KINDS if each != "counts" or column.present.min() >= 0]
    why = ", as its name suggests" if is_named_as_amount(column) else ", with no order among them"
    *others, last = (_KINDS[each] for each in tasks)
    text = (
        f"'{column.name}' holds {column.distinct} different whole numbers. They were taken as "
        f"{_KINDS[str(task)]}{why}. Are they {', '.join(others)} or {last}?"
    )
    choices = (_taking_as(each, f"They are {_KINDS[each]}", asked.model, asked) for each in tasks)
    yield warning("outcome-kind", text, [column.name], choices)


def _about_positive(selection: Selection) -> Iterator[Notice]:
    target, settings = selection.target, selection.settings
    classes = target.levels or ()
    if len(classes) != 2 or is_positive_clear(classes):
        return
    if reference_code(target, settings) is not None:
        return
    if selection.source.is_sample and classes == ("A", "B"):
        return  # the two colours of points that were made up, of which neither is an event
    text = (
        f"Which class of '{target.name}' is the event? {listed([str(settings.positive)])} was "
        "taken, so the sensitivity, the threshold and any odds ratios are about that class."
    )
    choices = (Choice(f"The event is {listed([name])}", "positive", (name,)) for name in classes)
    yield warning("positive-class", text, [target.name], choices)


def _about_negative_predictions(
    run: Run, target: Column, parts: Iterable[Scored]
) -> Iterator[Notice]:
    name, values, model = target.name, target.values, run.settings.model
    if values.min() < 0:
        return
    predicted = np.concatenate([scored.predicted for scored in parts])
    below = int(np.count_nonzero(predicted < -_ROUNDING * values.max()))
    if not below:
        return
    label = "Use Poisson regression" if model in _REGRESSIONS else "Use the Poisson loss"
    text = (
        f"'{name}' is never negative, but the model predicts below zero for "
        f"{counted(below, 'row')} of {len(predicted):,}. A Poisson model never does, and suits "
        "counts and skewed amounts such as costs."
    )
    choice = _taking_as("counts", label, model, run.asked)
    yield warning("negative-predictions", text, [name], [choice])
