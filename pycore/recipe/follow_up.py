"""Columns that look like a time to an event, and whether the event was seen.

No table proves that it has them, so these are only ever asked about.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pycore.table.columns import Column, Table

MOST_STATES = 4  # censored, the event, and others that compete with it
_FEW, _MOST_TIMES = 5, 20
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_TIME = re.compile(
    r"\w{0,5}time|time\w{1,5}|dur(at(ion)?)?|follow(up)?|fu|surv(ival)?|tenure|spell|tt[epr]"
    r"|os|[pder]fs|zeit|temps|tiempo|tempo|tijd"
)
_EVENT = re.compile(
    r"events?|fustat|\w{0,3}cens(or(ed|ing)?)?|cnsr|delta|deaths?|dead|died|deceased|survived"
    r"|relapsed?|recur(red|rence)?|fail(ed|ure)?|churn(ed)?|ereignis|evento"
)
# These count only as a whole name, or with a word that both names have: MaritalStatus does not.
_VAGUE_TIME = re.compile(r"t|days|weeks?|months|years|yrs")
_VAGUE_EVENT = re.compile(r"d|stat(us)?")


class FollowUp(NamedTuple):
    time: str
    event: str


def may_be_time(column: Column) -> bool:
    if column.kind != "number" or not len(column.present) or column.present.min() < 0:
        return False
    return column.few_values is None or len(column.few_values) >= _FEW


def may_be_event(column: Column) -> bool:
    if column.kind == "category":
        return 2 <= len(column.levels or ()) <= MOST_STATES
    values = column.few_values if column.kind == "number" else None
    if values is None:
        return False
    return column.is_tick_box or (2 <= len(values) <= MOST_STATES and not np.any(values % 1))


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORDS.findall(name)]


def _has(pattern: re.Pattern[str], name: str) -> bool:
    return any(map(pattern.fullmatch, _words(name)))


def _is_named(name: str, other: str, plain: re.Pattern[str], vague: re.Pattern[str]) -> bool:
    words = set(_words(name)) - {"vital"}
    is_tied = len(words) == 1 or bool(words.intersection(_words(other)))
    return _has(plain, name) or (is_tied and _has(vague, name))


def _ends_together(time: Column, event: Column) -> bool:
    """Whether one of two values is found at the longest time, and hardly anywhere else, as when a
    study follows everyone for as long."""
    is_last = time.values == time.present.max()
    last, earlier = event.values[is_last], event.values[~is_last & ~time.gaps]
    if min(len(last), len(earlier)) < 4 * _FEW or event.distinct != 2:
        return False
    return bool(np.mean(last == last[0]) > 0.97 and np.mean(earlier == last[0]) < 0.03)


def _likeness(time: Column, event: Column, apart: int) -> tuple[int, ...]:
    """Of several times and events, OS_MONTHS goes with OS_STATUS, and dtime with death."""
    shared = set(_words(time.name)) & set(_words(event.name))
    same_start = time.name[:1].casefold() == event.name[:1].casefold()
    return len(shared), same_start, _has(_TIME, time.name), -abs(apart), apart


def _pairs(columns: Sequence[Column]) -> Iterator[tuple[tuple[int, ...], FollowUp]]:
    named = [
        (place, column)
        for place, column in enumerate(columns)
        if (_has(_TIME, column.name) or _has(_VAGUE_TIME, column.name)) and may_be_time(column)
    ]
    if not named:
        return
    events = [(place, column) for place, column in enumerate(columns) if may_be_event(column)]
    for (time_place, time), (place, event) in product(named[:_MOST_TIMES], events):
        if _is_named(event.name, time.name, _EVENT, _VAGUE_EVENT):
            is_pair = _is_named(time.name, event.name, _TIME, _VAGUE_TIME)
        else:
            is_pair = _is_named(time.name, "", _TIME, _VAGUE_TIME) and _ends_together(time, event)
        if is_pair:
            yield _likeness(time, event, place - time_place), FollowUp(time.name, event.name)


def follow_ups(table: Table) -> list[FollowUp]:
    """The likeliest first."""
    return [pair for _, pair in sorted(_pairs(table.columns), key=lambda e: e[0], reverse=True)]
