"""What TRIPOD+AI asks of a report beyond the model and its scores."""

import numpy as np

from pycore.errors import counted
from pycore.evaluation.evaluation import Evaluation, as_subgroups
from pycore.numerals import percent
from pycore.plain import Array, Json
from pycore.table.disclosure import Crowd, is_few, stand_apart
from pycore.views import blocks, results
from pycore.views.disclosure import Disclosure

_PARTS = {"train": "Training", "validation": "Validation", "test": "Test"}
_MOST_FEATURES, _MOST_LEVELS, _LEAST_IN_SUBGROUP = 6, 6, 20
LEFT_TO_AUTHORS = (
    "A table does not show these, which the TRIPOD+AI guideline asks a paper to state: the aim and "
    "the intended users; the data's source, dates and setting; who was eligible, and any "
    "treatments; how and when the outcome and the features were measured, and whether blind to "
    "each other; how the features were chosen, and any other models that were tried; fairness to "
    "groups that are not shown here; limitations; and ethical approval, funding, conflicts of "
    "interest, protocol, registration, patient involvement, and access to the data."
)


def _events(evaluation: Evaluation, truth: Array) -> Array | None:
    """Whether each row had the event, for an outcome that has one."""
    outcome = evaluation.run.outcome
    if outcome.positive is not None:
        is_event: Array = truth == outcome.positive
        return is_event
    return None if outcome.horizon is None else truth[:, 1] > 0


def events_table(disclosure: Disclosure) -> list[Json]:
    """Rows in no part count as one, since the characteristics give the whole table's events."""
    evaluation = disclosure.evaluation
    is_event = _events(evaluation, evaluation.run.outcome.truth_in(evaluation.table))
    if is_event is None:
        return []
    parts = {"Evaluated": evaluation.rows}
    if evaluation.selection:
        split = evaluation.selection.split._asdict()
        parts = {_PARTS[name]: rows for name, rows in split.items() if len(rows)}
    if all(len(rows) == len(is_event) for rows in parts.values()):
        return []
    places = np.full(len(is_event), len(parts))
    for place, rows in enumerate(parts.values()):
        places[rows] = place
    if is_few(disclosure.crowd.sizes(2 * places + is_event, 2 * len(parts) + 2)).any():
        return []
    lines = [
        [name, f"{len(rows):,}", f"{is_event[rows].sum():,} ({percent(is_event[rows].mean())})"]
        for name, rows in parts.items()
    ]
    return [blocks.table("Events in each analysis", ["Part", "Rows", "Events"], lines)]


def _may_divide(disclosure: Disclosure, name: str) -> bool:
    """Every subgroup must be shown, or subtraction would give the scores of the rest."""
    evaluation, subjects = disclosure.evaluation, disclosure.crowd.subjects
    column, scored = evaluation.table[name], evaluation.scored
    if column.levels is None and (column.few_values is None or len(column.few_values) > 2):
        return False
    places = np.unique(as_subgroups(column).values[evaluation.rows], return_inverse=True)[1]
    sizes = np.bincount(places)
    if not 1 < len(sizes) <= _MOST_LEVELS or sizes.min() < _LEAST_IN_SUBGROUP:
        return False
    kinds = scored.truth if scored.outcome.classes else _events(evaluation, scored.truth)
    if kinds is None:
        if stand_apart(scored.losses).any():
            return False
        kinds = np.zeros(len(scored), np.intp)
    crowd, count = Crowd(None if subjects is None else subjects[evaluation.rows]), kinds.max() + 1
    return not is_few(crowd.sizes(places * count + kinds, len(sizes) * count)).any()


def subgroup_table(disclosure: Disclosure) -> list[Json]:
    evaluation = disclosure.evaluation
    outcome = evaluation.run.outcome
    features = [name for name in evaluation.model.recipe.names if _may_divide(disclosure, name)]
    entries = [
        (f"{name} = {group['level']} ({counted(group['rows'], 'row')})", group["test"])
        for name in features[:_MOST_FEATURES]
        for group in evaluation.subgroups(name)
    ]
    if not entries:
        return []
    caption = (
        f"By up to {_MOST_FEATURES} features whose few levels each have {_LEAST_IN_SUBGROUP} "
        "scored rows or more. Judge a difference against the 95% intervals, in brackets."
    )
    names = outcome.skill[0], outcome.error
    return [results.metrics_table("Scores in subgroups", "Subgroup", names, entries, caption)]
