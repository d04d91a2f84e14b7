"""What a careful colleague would point out about a table, before seeing any score."""

from collections.abc import Iterator, Sequence

import numpy as np

from pycore.errors import Choice, counted, listed
from pycore.evaluation.baseline import FEW_GROUPS
from pycore.evaluation.leaks import joint_leak, lone_leaks
from pycore.notices import Notice, warning
from pycore.outcomes.events import about_event_value, about_horizon, states_of
from pycore.recipe.gaps import about_dropped
from pycore.recipe.selection import Selection
from pycore.recipe.shaping import Shaped, steps_in
from pycore.settings import NO_COLUMN, Settings
from pycore.table.dates import month_text
from pycore.work import Work

_AT_RANDOM = Choice("Split at random", "time_split", (NO_COLUMN,))


def about_table(selection: Selection, asked: Settings) -> Work[list[Notice]]:
    found = list(about_shape(selection.shaped))
    if selection.dropped_rows:
        text = f"Dropped {counted(selection.dropped_rows, 'row')} without an outcome."
        found.append(warning("no-outcome", text))
    found += about_dropped(selection.incomplete_rows)
    if (event := selection.settings.event) and asked.event_value is None:
        found += about_event_value(selection.settings, states_of(selection.table[event]))
    if selection.settings.event and selection.settings.horizon:
        found += about_horizon(selection.truth, selection.settings.horizon)
    if lone := (yield from lone_leaks(selection)):
        text = (
            f"{listed(lone)} alone gives the outcome away. If it is recorded after the outcome, "
            "or made from it, it is a leak: leave it out."
        )
        found.append(warning("leak", text, lone, _leaving_out(lone, selection, asked)))
    if joint := (yield from joint_leak(selection, lone)):
        text = (
            f"{listed(joint)} together give the outcome away: it can be calculated from them. If "
            "they are its parts, or are not known before it is, this is a leak: leave them out."
        )
        found.append(warning("joint-leak", text, joint, _leaving_out(joint, selection, asked)))
    return [
        *found,
        *_about_subjects(selection),
        *_about_groups(selection),
        *_about_copies(selection),
        *_about_order(selection),
        *_about_time_split(selection),
    ]


def about_shape(shaped: Shaped, *, is_new: bool = False) -> Iterator[Notice]:
    """Of the table that it was written for, a filter's count is no news. These quote no formula,
    since that may quote a cell."""
    if is_new and shaped.rows < shaped.whole.rows:
        text = (
            f"Scored only the {shaped.rows:,} of {counted(shaped.whole.rows, 'row')} that the "
            "model's filter keeps."
        )
        yield warning("filtered", text)
    if unknown := sum(exclusion.unknown for exclusion in shaped.exclusions):
        text = (
            f"The filter left out {counted(unknown, 'row')} for a gap in what it asks about. To "
            "keep such rows, add: or is_missing(COLUMN)."
        )
        yield warning("filter-gaps", text)
    for name, count in shaped.undefined.items():
        text = (
            f"The formula for '{name}' is undefined in {counted(count, 'row')}, as log(0) or a "
            "division by 0 is. Those are gaps."
        )
        yield warning("undefined", text, [name])


def _leaving_out(names: Sequence[str], selection: Selection, asked: Settings) -> list[Choice]:
    rest = tuple(name for name in selection.settings.features if name not in names)
    label = "Leave it out" if len(names) == 1 else "Leave them out"
    if not rest:
        return []
    if asked.features:
        return [Choice(label, "features", rest)]
    return [Choice(label, "leave_out", (*asked.leave_out, *names))]


def _about_subjects(selection: Selection) -> Iterator[Notice]:
    subjects = selection.relations.subjects
    if subjects is None:
        return
    name, column = subjects.name, selection.source[subjects.name]
    kind = "number" if column.kind == "number" else "category"
    ordinary = Choice("It is an ordinary feature", "kinds", (f"{name}={kind}",))
    if subjects.is_certain:
        text = (
            f"'{name}' repeats, so it was taken as the group: rows that share one stay on one side "
            "of every split, and the scores are for new ones."
        )
        unrelated = Choice("Its rows are unrelated", "repeated_ids", ("ignore",))
        yield warning("group-found", text, [name], [unrelated, ordinary])
        return
    text = (
        f"'{name}' looks like {column.distinct:,} subjects, since {subjects.evidence}. So it is no "
        "feature, and the scores are for subjects that the model has not seen. Will the cases "
        "that you predict be new ones, or have these same values?"
    )
    new = Choice("They will be new subjects", "group", (name,))
    yield warning("subjects", text, [name], [new, ordinary])


def _about_groups(selection: Selection) -> Iterator[Notice]:
    if selection.settings.group is None or selection.groups is None:
        return
    tested = len(np.unique(selection.groups[selection.split.test]))
    if 0 < tested < FEW_GROUPS and not selection.settings.folds:
        text = (
            f"The test rows come from only {counted(tested, 'group')} of "
            f"'{selection.settings.group}', too few to show how scores vary between groups, so "
            "intervals are wide or absent."
        )
        folds = min(5, len(np.unique(selection.groups[np.concatenate(selection.split[:2])])))
        choices = [Choice("Cross-validate, to test more of them", "folds", (str(folds),))]
        is_possible = folds > 2 and not selection.settings.time_column
        yield warning("few-groups", text, choices=choices if is_possible else ())


def _about_copies(selection: Selection) -> Iterator[Notice]:
    if selection.copies is None:
        return
    count = int(np.count_nonzero(selection.copies != np.arange(selection.table.rows)))
    text = (
        f"{counted(count, 'row')} {'repeats' if count == 1 else 'repeat'} another in every "
        "feature, which is more than chance would give. Copies stay on one side of every split"
    )
    choices = [Choice("They are separate cases", "repeated_ids", ("ignore",))]
    if not selection.settings.drop_duplicates:
        in_use = (*selection.settings.features, selection.target.name)
        choices.append(Choice("Drop the exact copies", "drop_duplicates", in_use))
    if selection.groups is selection.copies:
        text += ", and count as one in intervals and p-values."
        yield warning("many-duplicates", text, choices=choices)
    else:
        yield warning("duplicates", f"{text}.", choices=choices)


def _about_order(selection: Selection) -> Iterator[Notice]:
    order = selection.relations.order
    if order is None:
        return
    by_time = Choice("Test on the latest rows", "time_split", (order.name,))
    if order.doubt:
        text = (
            f"Along '{order.name}', {order.evidence}. But {order.doubt}, so the rows were not "
            "split by time. Will the model predict for later dates than these?"
        )
        choices = [by_time, Choice("It will not", "time_split", (NO_COLUMN,))]
        yield warning("time-order", text, [order.name], choices)
        return
    assert selection.times is not None
    text = f"Along '{order.name}', {order.evidence}. So "
    if len(test := selection.split.test):
        text += "the model learns from the past, and is tested on the latest rows"
        if selection.table[order.name].levels is not None:
            text += f", from {month_text(selection.times[test].min())} on"
    else:
        text += "any rows that are held out are the latest, and intervals allow for their order"
    choices, name = [_AT_RANDOM], order.name
    is_unused = name not in steps_in(selection.settings).behind(selection.settings.features)
    if is_unused and selection.table[name].kind == "date":
        choices.insert(0, Choice("Use its trend and seasons as features", "date_parts", (name,)))
    yield warning("time-split", f"{text}.", [order.name], choices)


def _about_time_split(selection: Selection) -> Iterator[Notice]:
    name = selection.settings.time_column
    if name is None:
        return
    if selection.undated_rows:
        text = (
            f"'{name}' gives no time for {counted(selection.undated_rows, 'row')}. They count as "
            "the earliest, and so are never tested on."
        )
        yield warning("no-time", text, [name])
    if unused := selection.rows_between_periods:
        group = selection.settings.group
        related = f"rows of their '{group}'" if group else "copies"
        text = (
            f"{counted(unused, 'row')} were left out, since they lie in another period than the "
            f"other {related}. A refit on all rows uses them."
        )
        choices = []
        if selection.relations.subjects:
            choices.append(Choice("Predict for these same subjects", "repeated_ids", ("ignore",)))
        yield warning("between-periods", text, choices=choices)
