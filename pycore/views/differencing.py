"""The disclosure rule between runs: two figures on nearly the same rows give away the rest.

One mean with a row and one without it are that row's value. See docs/privacy.md.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from pycore.evaluation.evaluation import Evaluation
from pycore.plain import Array
from pycore.recipe.relations import group_numbers
from pycore.release import QUICKEST_SORT
from pycore.table.columns import Table
from pycore.table.disclosure import LEAST_ROWS, Crowd, is_few
from pycore.table.row_keys import mixed, portable_keys, value_keys
from pycore.work import Progress, Work


@dataclass(frozen=True, eq=False)
class Described:
    """What a run's section describes of one table. Rows go by their places in it.

    `rows` are those that are summarised, and `parts` those that a model learned from or was scored
    on. `values` has each used column's values in `rows`, sorted. `file` is the same for one file's
    tables.
    """

    table: Table
    file: object
    rows: Array
    parts: list[Array]
    values: dict[str, Array]
    outcome: set[str]
    group: str | None

    @classmethod
    def of(cls, evaluation: Evaluation, table: Table, file: object) -> Self:
        run, used = evaluation.run, evaluation.table
        rows = replace(evaluation, rows=np.arange(used.rows)).places
        parts = [evaluation.rows]
        if evaluation.selection:
            split = evaluation.selection.split
            parts = [*split, np.concatenate(split[:2])]  # the last is what resampling draws on
            if run.evaluated:
                parts.append(np.concatenate(split))
        names = (*run.model.recipe.names, *run.outcome.names)
        values = {
            name: np.sort(value_keys(used[name]), kind=QUICKEST_SORT)
            for name in names
            if name in used
        }
        parts = [rows[part] for part in parts if len(part) >= LEAST_ROWS]
        outcome = set(run.model.steps.raw_behind(run.outcome.names))
        return cls(table, file, rows, parts, values, outcome, run.settings.group)

    @cached_property
    def rows_key(self) -> tuple[object, ...]:
        """The same for runs that differ only in `values`, once equal arrays are one array."""
        rows = map(id, (self.rows, *self.parts))
        return self.table, self.file, frozenset(self.outcome), self.group, *rows

    def lines_up_with(self, other: "Described") -> bool:
        return self.file is other.file and self.table.rows == other.table.rows

    def crowd(self, other: "Described") -> Crowd:
        """If either run says that rows belong to subjects, they do."""
        names = [name for name in (self.group, other.group) if name and name in self.table]
        return Crowd.of(group_numbers(self.table[names[0]]) if names else None)


def _numbered(keys: Array) -> Array:
    """Copies are told apart as the first, the second, and so on."""
    order = np.argsort(keys, kind="stable")
    copies = np.empty(len(keys), np.uint64)
    copies[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return mixed(mixed(keys) + copies)


def _differ_in_few(first: Array, second: Array) -> bool:
    """As heaps of values. Both are sorted."""
    if first is second or abs(len(first) - len(second)) >= LEAST_ROWS:
        return False
    # A few values more or less move each of the others by only a few places.
    size = max(0, min(len(first), len(second)) - LEAST_ROWS)
    if any(np.any(a[:size] > b[LEAST_ROWS:][:size]) for a, b in ((first, second), (second, first))):
        return False
    # The nth copy of a value is shared if the other heap has it n places after its first.
    places = np.searchsorted(second, first) + np.arange(len(first)) - np.searchsorted(first, first)
    is_inside = places < len(second)
    shared = np.count_nonzero(second[places[is_inside]] == first[is_inside])
    return bool(is_few(max(len(first), len(second)) - shared))


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two tables, with a number for each row that is the same where the row is."""

    numbers: list[Array]
    crowds: list[Crowd]

    @classmethod
    def of(cls, first: Described, second: Described) -> Work[Self | None]:
        crowds = [first.crowd(second), second.crowd(first)]
        if first.lines_up_with(second):
            return cls([np.arange(first.table.rows)] * 2, crowds)
        names = [name for name in first.table.names if name in second.table]
        if not names:
            return None
        keys = []
        for table in (first.table, second.table):
            keys.append(_numbered((yield from portable_keys([table[name] for name in names]))))
        return cls(
            np.split(np.unique(np.concatenate(keys), return_inverse=True)[1], [len(keys[0])]),
            crowds,
        )

    def _apart(self, first: Array, second: Array) -> list[Array]:
        """For each table, which of its rows are among its own given ones, but not the other's."""
        has = np.zeros((2, sum(map(len, self.numbers))), bool)
        has[0, self.numbers[0][first]] = has[1, self.numbers[1][second]] = True
        return [(has[side] & ~has[1 - side])[self.numbers[side]] for side in (0, 1)]

    def are_same(self, first: Array, second: Array) -> bool:
        return len(first) == len(second) and not self._apart(first, second)[0].any()

    def are_near(self, first: Array, second: Array) -> bool:
        """Many rows on either side hide a few on the other."""
        sides = zip(self.crowds, self._apart(first, second), strict=True)
        found = [crowd.is_few(rows) for crowd, rows in sides if rows.any()]
        return bool(found) and all(found)


class Clash(NamedTuple):
    """With the run of that number. Unless it `is_whole`, only the table's summary is at fault."""

    run: int
    is_whole: bool


class _Nearness(NamedTuple):
    """How the rows of a new run lie to an old one's, whatever their features."""

    has_near_part: bool
    has_same_part: bool
    has_near_summary: bool

    @classmethod
    def of(cls, new: Described, old: Described) -> Work[Self | None]:
        pair = yield from _Pair.of(new, old)
        if pair is None:
            return None
        # One seed deals the same rows out almost alike for two outcomes, whose scores do not
        # subtract.
        are_apart = new.outcome.isdisjoint(old.outcome) and pair.are_same(new.rows, old.rows)
        parts, theirs = [] if are_apart else new.parts, [old.rows, *old.parts]
        return cls(
            any(pair.are_near(*both) for both in product(parts, theirs)),
            any(pair.are_same(*both) for both in product(new.parts, old.parts)),
            any(pair.are_near(new.rows, rows) for rows in theirs),
        )


def _leave_few(new: Described, others: Sequence[Described]) -> bool:
    """Whether these sets of rows cut out a few, as everyone less the old and the young may."""
    cells, is_described = np.zeros(new.table.rows, np.intp), np.zeros(new.table.rows, bool)
    for rows in {id(each.rows): each.rows for each in (new, *others)}.values():
        cells *= 2
        cells[rows] += 1
        cells = np.unique(cells, return_inverse=True)[1]
        is_described[rows] = True
    sizes = new.crowd(others[0]).sizes(cells, cells.max() + 1)
    return bool(is_few(sizes)[cells[is_described]].any())


@dataclass
class Differencing:
    """Runs are offered in order, and the earlier of two that clash is the one that is shown."""

    _shown: list[tuple[int, Described]] = field(default_factory=list)
    _summarised: list[tuple[int, Described]] = field(default_factory=list)
    # Most runs share their rows and values, which are then held once and compared once.
    _arrays: dict[bytes, Array] = field(default_factory=dict)
    _nearness: dict[object, _Nearness | None] = field(default_factory=dict)

    def _with_shared_arrays(self, new: Described) -> Described:
        def shared(array: Array) -> Array:
            digest = hashlib.sha256(array.dtype.str.encode() + array.tobytes()).digest()
            return self._arrays.setdefault(digest, array)

        values = {name: shared(keys) for name, keys in new.values.items()}
        return replace(new, rows=shared(new.rows), parts=[*map(shared, new.parts)], values=values)

    def _clash(self, new: Described, number: int, old: Described) -> Work[Clash | None]:
        if (key := (new.rows_key, old.rows_key)) not in self._nearness:
            self._nearness[key] = yield from _Nearness.of(new, old)
        if (near := self._nearness[key]) is None:
            return None
        if near.has_near_part:
            return Clash(number, True)
        shared = new.values.keys() & old.values.keys()
        if any(_differ_in_few(new.values[name], old.values[name]) for name in shared):
            return Clash(number, near.has_same_part)
        return Clash(number, False) if near.has_near_summary else None

    def admit(self, number: int, described: Sequence[Described]) -> Work[Clash | None]:
        found, described = None, [*map(self._with_shared_arrays, described)]
        for done, (new, (earlier, old)) in enumerate(product(described, self._shown)):
            clash = yield from self._clash(new, earlier, old)
            if clash and clash.is_whole:
                return clash
            found = found or clash
            yield Progress("Comparing rows", done / len(described) / len(self._shown))
        for new in described:
            others = [(n, old) for n, old in self._summarised if new.lines_up_with(old)]
            if not found and len(others) > 1 and _leave_few(new, [old for _, old in others]):
                found = Clash(others[0][0], False)
        self._shown += ((number, new) for new in described)
        if not found:
            self._summarised += ((number, new) for new in described)
        return found
