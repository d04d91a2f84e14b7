"""Find the column that names whom or what several rows are about: a patient, a mouse, a firm.

A model that has seen some of a subject's rows can recall the others, so the subject must be new in
the test. A category differs in that new cases will have its levels too, which no table can prove.
docs/splits.md gives the evidence that is asked for, and how often real tables show it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.likeness import likeness, ranks
from pycore.release import QUICKEST_SORT
from pycore.table.columns import Column
from pycore.table.distinct import distinct_in
from pycore.table.kinds import is_named_id, is_named_person, is_repeated_id

MOST_ROWS, MOST_COLUMNS = 4_000, 40
FEWEST_SUBJECTS = 5  # fewer levels are a category, unless their name says otherwise
MANY_SUBJECTS = 8
HANDFUL, MOST_VISITS = 12, 30
BEYOND_CHANCE = 3.0  # standard errors


class Subjects(NamedTuple):
    """`within` names the finer subjects, such as visits, that lie within the coarsest."""

    name: str
    evidence: str
    is_certain: bool
    within: tuple[str, ...] = ()


def find_subjects(
    suspects: Sequence[Column], others: Sequence[Column], outcome: Column
) -> Subjects | None:
    """The likeliest of `suspects`, or the coarsest subjects that hold those whole."""
    candidates = [_Candidate(column, others, outcome) for column in _likeliest_places(suspects)]
    worth_a_look = sorted(filter(_Candidate.is_worth_a_look, candidates), key=_Candidate.promise)
    found = [candidate for candidate in worth_a_look[-MOST_COLUMNS:] if candidate.evidence]
    if not found:
        return None
    likeliest = max(found, key=_Candidate.strength)
    inside = [c for c in worth_a_look if holds_whole(likeliest.column, c.column)]
    # A weight that was measured once for each mouse tells them apart too, but is not their name.
    same = (c for c in inside if holds_whole(c.column, likeliest.column))
    best = max(same, key=lambda c: (c.is_named, c.is_label, c is likeliest))
    finer = tuple(c.column.name for c in inside if c is not best and c.is_label)
    subjects = Subjects(best.column.name, likeliest.evidence, best.is_certain, finer)
    # With one row for each subject, an age is ordinary again, and a litter or a family is not.
    rows = np.unique(best.column.values, return_index=True)[1]
    holding = (c for c in worth_a_look if holds_whole(c.column, best.column))
    coarser = [c.column.take(rows) for c in holding if c.is_label]
    coarser = [column for column in coarser if column.distinct < best.column.distinct]
    if not coarser:
        return subjects
    rest = [column.take(rows) for column in others if column is not best.column]
    above = find_subjects(coarser, rest, outcome.take(rows))
    if above is None:
        return subjects
    return above._replace(within=(*above.within, subjects.name, *finer))


def _likeliest_places(suspects: Sequence[Column]) -> list[Column]:
    """Among a thousand counts, a subject's number stands near one end."""
    columns = list(filter(_may_name, suspects))
    middle = set(columns[MOST_COLUMNS:-MOST_COLUMNS])
    return [column for column in columns if column.kind != "number" or column not in middle]


def _may_name(column: Column) -> bool:
    if column.kind == "date" or column.unit:
        return False
    if column.levels is not None:
        return len(column.levels) > 2
    head = column.values[:1_000]
    return not np.any(head % 1 > 0)


def _is_measured(column: Column) -> bool:
    return column.kind in ("number", "date") and column.distinct >= FEWEST_SUBJECTS


def holds_whole(coarse: Column, fine: Column) -> bool:
    """Whether the rows of each of `fine` share one of `coarse`."""
    rows = _some_levels(fine)
    rows = rows[np.argsort(fine.values[rows], kind="stable")]
    rows = rows[~coarse.gaps[rows]] if coarse.missing else rows
    is_same = fine.values[rows[1:]] == fine.values[rows[:-1]]
    moved = coarse.values[rows[1:]] != coarse.values[rows[:-1]]
    return bool(np.count_nonzero(moved & is_same) <= np.count_nonzero(is_same) / 50)


def _some_levels(column: Column) -> Array:
    """In random order: every row of the first levels, or where those are large, any rows."""
    random, count = Random(0, "subjects"), len(column.values)
    rows = np.arange(min(count, MOST_ROWS))
    if count > MOST_ROWS:
        rows = ((rows + random.uniform(MOST_ROWS)) * (count / MOST_ROWS)).astype(np.intp)
        sample = np.sort(column.take(rows).present, kind=QUICKEST_SORT)
        first = sample[: 1 + len(sample) * MOST_ROWS // count]
        if len(distinct_in(sample)) > 30 * count / MOST_ROWS or len(distinct_in(sample)) > 1_000:
            whole = np.flatnonzero(column.values <= first[-1])
            whole = whole[~column.take(whole).gaps]
            rows = whole if len(whole) < 4 * MOST_ROWS else rows
    rows = rows[~column.take(rows).gaps]
    shuffled: Array = rows[random.permutation(len(rows))]
    return shuffled


@dataclass(frozen=True, eq=False)
class _Candidate:
    column: Column
    others: Sequence[Column]
    outcome: Column

    @cached_property
    def rows(self) -> Array:
        """Level by level."""
        rows = _some_levels(self.column)
        ordered: Array = rows[np.argsort(self.column.values[rows], kind="stable")]
        return ordered

    @cached_property
    def level(self) -> Array:
        values = self.column.values[self.rows]
        return np.cumsum(values != np.append(values[:1], values[:-1]))

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.level)

    @cached_property
    def usual_size(self) -> float:
        """Of the level that a row is in. The rows at hand may be a sample of each level's."""
        largest = self.rows[np.searchsorted(self.level, self.sizes.argmax())]
        in_table = np.count_nonzero(self.column.values == self.column.values[largest])
        return float(self.sizes @ self.sizes / len(self.rows) * in_table / self.sizes.max())

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        left = np.flatnonzero(self.level[1:] == self.level[:-1])
        return left, left + 1

    @cached_property
    def neighbours(self) -> tuple[Array, Array]:
        """A few rows of each level, each with one of the next level."""
        starts = np.cumsum(self.sizes) - self.sizes
        place = np.arange(len(self.rows)) - starts[self.level]
        left = np.flatnonzero((place < HANDFUL) & (self.level < self.level[-1]))
        following = self.level[left] + 1
        return left, starts[following] + place[left] % self.sizes[following]

    @property
    def is_named(self) -> bool:
        return self.column.kind == "id" or is_named_id(self.column.name)

    @property
    def is_certain(self) -> bool:
        return self.column.kind == "id" and is_repeated_id(self.column)

    @property
    def is_label(self) -> bool:
        """Words, an ID, or a numbering with few holes."""
        column = self.column
        return column.kind != "number" or bool(np.ptp(column.present) < 1.2 * column.distinct)

    def shared(self, column: Column) -> float:
        """How alike a level's rows are in this column, beyond chance and beyond any trend.

        Rows of age 40 are like those of 41. Rows of mouse 40 are like no other mouse's.
        """
        alike = likeness(column, *self.pairs)
        chance = BEYOND_CHANCE / max(len(self.pairs[0]), 1) ** 0.5
        if alike < chance:
            return 0.0
        if self.column.kind == "number":
            next_door = likeness(column, *self.neighbours)
            if alike - next_door < max(alike / 2, chance):
                return 0.0
        return alike

    @cached_property
    def _others(self) -> list[Column]:
        others = (c for c in self.others if c.name != self.column.name and not c.is_constant)
        return [column.take(self.rows) for column in list(others)[:MOST_COLUMNS]]

    @cached_property
    def occasion(self) -> Column | None:
        """A column, such as a visit, that never repeats within a level, though chance would."""
        for column in self._others:
            if column.missing > len(self.rows) / 10:
                continue
            _, place, counts = np.unique(column.values, return_inverse=True, return_counts=True)
            chance = float(counts @ (counts - 1.0)) / len(place) ** 2
            expected = chance * float(self.sizes @ (self.sizes - 1.0)) / 2
            repeats = len(place) - len(distinct_in(self.level * len(counts) + place))
            if expected > 10 and repeats <= min(expected, len(place)) / 50:
                return column
        return None

    @cached_property
    def of_outcome(self) -> float:
        return self.shared(self.outcome.take(self.rows))

    @cached_property
    def of_outcome_by_occasion(self) -> float:
        """Growth over the visits can hide how far the subjects differ."""
        if self.occasion is None or self.outcome.levels is not None:
            return self.of_outcome
        values = ranks(self.outcome.values[self.rows])
        place = np.unique(self.occasion.values, return_inverse=True)[1]
        means = np.bincount(place, values) / np.bincount(place)
        return self.shared(replace(self.outcome, values=values - means[place]))

    @cached_property
    def traits(self) -> list[Column]:
        """The columns that hardly change within a level, as a person's height does not."""
        return [column for column in self._others if self.shared(column) > 0.7]

    @property
    def is_even(self) -> bool:
        """Whether the sizes were planned: chance would give them a variance equal to their mean."""
        return bool(self.sizes.var() < self.sizes.mean() / 5)

    def _is_followed_over(self, occasion: Column) -> bool:
        """A few treatments with a few replicates each look the same, so few need a long series."""
        if len(self.sizes) >= MANY_SUBJECTS:
            return occasion.kind != "category"
        return _is_measured(occasion)

    def is_worth_a_look(self) -> bool:
        if len(self.sizes) < 3 or not len(self.pairs[0]):
            return False
        if self.is_named:
            return True
        # Amounts repeat now and then by chance.
        repeats = len(self.pairs[0]) / len(self.rows)
        least = 0.4 if self.column.kind == "number" else 0.1
        return len(self.sizes) >= FEWEST_SUBJECTS and repeats >= least

    def promise(self) -> tuple[bool, float, bool]:
        return self.is_named, self.of_outcome, self.is_even

    def strength(self) -> tuple[float, ...]:
        return (
            self.is_label,
            len(self.traits),
            round(self.of_outcome_by_occasion, 1),
            self.is_named,
            self.column.levels is not None,
            len(self.sizes),
        )

    @cached_property
    def evidence(self) -> str:
        """Why these may be subjects, in words that follow "since". Empty if they are not."""
        count, is_short = len(self.sizes), self.usual_size <= MOST_VISITS
        if self.is_certain:
            return "it is an ID that repeats"
        if self.is_named and self.column.kind == "category":
            # A store_id or a type_id with a few large levels is only how a database names things.
            is_person = is_named_person(self.column.name) and count >= FEWEST_SUBJECTS
            if is_person or is_short or self.occasion or self.of_outcome > 0.3:
                return "its name suggests an ID"
            return ""
        if count < FEWEST_SUBJECTS or self.sizes.max() > len(self.rows) / 3:
            return ""
        shares_outcome = self.of_outcome_by_occasion
        if self.column.kind == "number" and not shares_outcome:
            return ""
        measured = [trait for trait in self.traits if _is_measured(trait)]
        if shares_outcome and len(measured) >= max(2, len(self._others) / 2):
            return "the rows of each are alike in most columns"
        if self.occasion and self._is_followed_over(self.occasion) and (is_short or measured):
            return f"each has one row for each '{self.occasion.name}'"
        if count < MANY_SUBJECTS or not shares_outcome:
            return ""
        if is_short and self.is_even:
            return "each has the same few rows, with like outcomes"
        if is_short and any(likeness(trait, *self.pairs) > 0.999 for trait in measured):
            return "the rows of each share a measurement, and have like outcomes"
        if shares_outcome > 0.9 or (shares_outcome > 0.5 and self.usual_size <= HANDFUL):
            return "the rows of each have much the same outcome"
        return ""
