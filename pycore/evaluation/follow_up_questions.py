"""Asking whether two columns are a time to an event."""

from collections.abc import Iterable, Iterator

from pycore.errors import Choice, listed
from pycore.learners import LEARNERS
from pycore.learners.regression import Regression
from pycore.notices import Notice, warning
from pycore.recipe.follow_up import FollowUp, follow_ups
from pycore.recipe.selection import Selection
from pycore.settings import Settings
from pycore.table.columns import Table

CODE = "time-to-event"
_MOST_OFFERED = 3
_OF_OTHER_OUTCOMES = ("task", "positive", "exposure", "threshold", "tune_threshold", "confidence")


def changes_for(pair: FollowUp, asked: Settings) -> dict[str, tuple[str, ...]]:
    """The settings that must change with the event. An empty text resets one."""
    changes: dict[str, tuple[str, ...]] = {}
    if asked.target != pair.time:
        changes["target"] = (pair.time,)
    usual = Settings()
    changes |= {n: ("",) for n in _OF_OTHER_OUTCOMES if getattr(asked, n) != getattr(usual, n)}
    if isinstance(LEARNERS.get(asked.model or ""), Regression) and asked.model != "cox":
        changes |= {"model": ("cox",)} | ({"degree": ("",)} if asked.degree else {})
    if set(pair) & set(asked.features):
        changes["features"] = tuple(name for name in asked.features if name not in pair)
    changes |= {n: ("",) for n in ("group", "time_split") if getattr(asked, n) in pair}
    return changes


def _separate(pairs: Iterable[FollowUp]) -> list[FollowUp]:
    """The likeliest of those that share a column."""
    kept: list[FollowUp] = []
    for pair in pairs:
        if not any(set(pair) & set(other) for other in kept):
            kept.append(pair)
    return kept[:_MOST_OFFERED]


def _choices(pairs: list[FollowUp], asked: Settings) -> Iterator[Choice]:
    for pair in pairs:
        label = f"Model the time to the event: {listed([pair.time])} with {listed([pair.event])}"
        also = (Choice("", name, values) for name, values in changes_for(pair, asked).items())
        yield Choice(label, "event", (pair.event,), tuple(also))
    yield Choice("It is no time to an event", "accept", (CODE,))


def _is_settled(table: Table, asked: Settings) -> bool:
    return bool(asked.event or asked.task or asked.exposure) or CODE in table.reading.accept


def _looks(pair: FollowUp) -> str:
    return (
        f"'{pair.time}' looks like a time to an event, and '{pair.event}' like whether the event "
        "was seen or the row was censored."
    )


def about_columns(table: Table, asked: Settings) -> list[Notice]:
    """Before any run."""
    if _is_settled(table, asked):
        return []
    pairs = _separate(sorted(follow_ups(table), key=lambda pair: asked.target not in pair))
    if not pairs:
        return []
    text = f"{_looks(pairs[0])} Is that the outcome? It then needs a survival model, such as Cox's."
    return [Notice(CODE, text, pairs[0], tuple(_choices(pairs, asked)))]


def about_follow_up(selection: Selection, asked: Settings) -> Iterator[Notice]:
    """Where a run takes such columns for ordinary ones."""
    target, features = selection.target.name, selection.settings.features
    if asked.event:
        yield from _about_other_outcomes(selection, asked)
    if _is_settled(selection.source, asked):
        return
    for pair in follow_ups(selection.source):
        if pair.time == target:
            harm = "This run takes every time as an event's, though a censored one is too short"
            if pair.event in features:
                harm += f", and predicts from '{pair.event}', which is not known beforehand"
        elif pair.event == target and pair.time in features:
            harm = (
                f"This run predicts from '{pair.time}', which is not known beforehand, so its "
                "scores flatter it"
            )
        else:
            continue
        yield warning(CODE, f"{_looks(pair)} {harm}.", pair, _choices([pair], asked))
        return


def _about_other_outcomes(selection: Selection, asked: Settings) -> Iterator[Notice]:
    if asked.features:
        return
    features = Table("", [selection.table[name] for name in selection.settings.features])
    names = [name for pair in _separate(follow_ups(features)) for name in pair]
    if 0 < len(names) < len(features.columns):
        text = (
            f"{listed(names)} are features, but look like another time and its event. Unless they "
            "are known when follow-up starts, they are a leak: leave them out."
        )
        choice = Choice("Leave them out", "leave_out", (*asked.leave_out, *names))
        yield warning("other-outcome", text, names, [choice])
