"""The rows and columns that a run uses, and their split."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pycore.errors import Choice, SettingsError, TableError, listed
from pycore.outcomes import OUTCOMES, Outcome
from pycore.outcomes.events import states_of
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.recipe.copies import find_copies
from pycore.recipe.date_parts import months_seen_once, with_date_parts
from pycore.recipe.gaps import complete_cases, count_incomplete
from pycore.recipe.relations import Relations, group_numbers, relate, times_of
from pycore.recipe.roles import (
    as_outcome,
    check_roles,
    exposure_in,
    rows_with_outcome,
    usable_features,
    with_reference_first,
)
from pycore.recipe.shaping import Shaped, are_all, shape, steps_in, tied_to
from pycore.recipe.split import Split, Splitter, TimeSplitter, stretches_of
from pycore.recipe.term_settings import named_columns, with_terms
from pycore.settings import Settings
from pycore.table.columns import Column, Table
from pycore.table.samples import SAMPLES

# Copies that shrink the variance by less than this leave false positives near 5%.
_COPIES_MATTER = 1.1


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows that have an outcome and the columns in use, with `settings` saying which.

    `shaped` is the table as the person shaped it.
    """

    shaped: Shaped
    table: Table
    settings: Settings
    left_out: dict[str, str]
    relations: Relations = field(default_factory=Relations)
    behind: tuple[str, ...] = ()
    unused_terms: tuple[str, ...] = ()  # why each that was asked for is left out
    first_class: int = 0  # where the reference class stood, before it was put first

    @property
    def raw(self) -> Sequence[str]:
        """The file's own columns that all this rests on."""
        return self.behind or self.table.names

    @property
    def source(self) -> Table:
        """Every column, in the rows that the filters keep."""
        return self.shaped.table

    @property
    def target(self) -> Column:
        return self.table[str(self.settings.target)]

    @cached_property
    def truth(self) -> Array:
        return self.kind.truth_of(self.table, self.settings)

    @property
    def kind(self) -> type[Outcome]:
        return OUTCOMES[str(self.settings.task)]

    @property
    def suggested(self) -> Json:
        """The settings that show a sample's own outcome off best."""
        sample = SAMPLES.get(self.source.name) if self.source.is_sample else None
        return sample.suggested if sample and sample.target == self.settings.target else {}

    @property
    def development_rows(self) -> int:
        """How many rows are not kept for the test."""
        return len(self.split.train) + len(self.split.validation)

    @property
    def dropped_rows(self) -> int:
        return self.source.rows - self.table.rows

    @property
    def incomplete_rows(self) -> int:
        """How many have an outcome, but are dropped for a gap."""
        if self.settings.impute != "drop":
            return 0
        return count_incomplete(self.table, self.settings.features)

    @property
    def rows_between_periods(self) -> int:
        """How many a split by time leaves out, to keep related rows on one side of it."""
        if self.times is None:
            return 0
        return self.table.rows - self.incomplete_rows - sum(self.split.counts().values())

    @cached_property
    def copies(self) -> Array | None:
        """For each row, the first of its copies. With a group, that already holds them."""
        if self.settings.group or self.settings.repeated_ids == "ignore":
            return None
        features = [self.table[name] for name in self.settings.features]
        # In a series, the same features at a later time are what there is to predict.
        return find_copies(features, self.target, in_full=bool(self.settings.time_column))

    @cached_property
    def _kept_together(self) -> Array | None:
        if self.settings.group:
            return group_numbers(self.table[self.settings.group])
        return self.copies

    @cached_property
    def _times_with_gaps(self) -> Array | None:
        if name := self.settings.time_column:
            return times_of(self.table[name], self.table.decided.dates)
        return None

    @property
    def undated_rows(self) -> int:
        times = self._times_with_gaps
        return 0 if times is None else int(np.count_nonzero(np.isnan(times)))

    @cached_property
    def times(self) -> Array | None:
        """Of a split by time. A row without one counts as the earliest."""
        times = self._times_with_gaps
        return None if times is None else np.where(np.isnan(times), np.nanmin(times), times)

    @cached_property
    def groups(self) -> Array | None:
        """The related rows that intervals and p-values must allow for."""
        if self.settings.group:
            return self._kept_together
        if self.times is not None:
            stretches = -1 - np.arange(self.table.rows)
            for place, rows in enumerate(filter(len, self.split)):
                stretches[rows] = 3 * stretches_of(self.times[rows]) + place
            return stretches
        if self.copies is None:
            return None
        sizes = np.bincount(self.copies)
        return self.copies if sizes @ sizes > _COPIES_MATTER * self.table.rows else None

    @cached_property
    def strata(self) -> Array:
        """They are the same whichever class is the reference, and so is the split."""
        strata = self.kind.strata(self.truth)
        if self.first_class:
            return np.where(strata == 0, self.first_class, strata - (strata <= self.first_class))
        return strata

    def splitter(self, rows: Array | slice, *, may_repeat: bool = False) -> Splitter:
        """A bootstrap sample's rows repeat, and none of them may validate itself."""
        groups = None if self._kept_together is None else self._kept_together[rows]
        if self.times is not None:
            return TimeSplitter(self.strata[rows], groups, self.times[rows])
        if groups is None and may_repeat:
            groups = np.arange(self.table.rows)[rows]
        return Splitter(self.strata[rows], groups)

    def inner_folds(self, rows: Array, count: int, random: Random) -> Array:
        """A fold for each of these rows, for a fit's own use. Related rows share one, and so do
        neighbours in time. There are fewer than `count` only if nothing else is possible."""
        splitter = self.splitter(rows, may_repeat=True)
        if self.times is not None and not self.settings.group:
            splitter = Splitter(0 * self.strata[rows], stretches_of(self.times[rows]))
        return Splitter.folds(splitter, min(count, len(splitter)), random)

    def inner_split(self, rows: Array, seed: int) -> Split:
        """These rows, with a fifth set aside to tell a fit when to stop, if there are enough."""
        is_held = self.inner_folds(rows, 5, Random(seed, "inner split")) == 1
        return Split(rows[~is_held], rows[is_held], rows[:0])

    @cached_property
    def split(self) -> Split:
        settings, subjects = self.settings, self.relations.subjects
        try:
            splitter = self.splitter(slice(None))
            split = splitter.split(settings.test_size, settings.validation_size, settings.seed)
        except TableError as error:
            if subjects is None:
                raise
            unrelated = Choice("Its rows are unrelated", "repeated_ids", ("ignore",))
            raise TableError(
                f"'{subjects.name}' was taken as the group, since {subjects.evidence}. {error}",
                [*error.choices, unrelated],
            ) from None
        if settings.impute == "drop":
            return complete_cases(split, self.table, settings.features)
        return split

    def without_unused_columns(self) -> "Selection":
        """All that a worker elsewhere needs, and nothing of the person's other columns."""
        table = replace(self.table, findings=())
        return Selection(Shaped(table), table, self.settings, {}, first_class=self.first_class)


def select(table: Table, settings: Settings, *, as_recorded: bool = False) -> Selection:
    """A model's settings are taken `as_recorded`: no subjects or order are looked for again."""
    if settings.target is None:
        raise SettingsError(f"Name the outcome (--target). Choose from {listed(table.names, 20)}.")
    if settings.use_every_row:
        settings = replace(settings, test_size=0, validation_size=0)
    named = settings.features
    settings, all_columns = with_date_parts(table, settings), table.names
    shaped, steps = shape(table, settings), steps_in(settings)
    assert settings.target
    if are_all(settings.drop_duplicates, table):
        judged = all_columns
    else:
        judged = list(settings.drop_duplicates)
    table = shaped.table
    for name in (*settings.categorical, *settings.leave_out):
        table[name]
    target = table[settings.target]
    rows = rows_with_outcome(table, settings.outcome_columns)
    if target.is_tick_box:
        raise TableError(
            f"The outcome '{target.name}' is one value or a blank. Say whether a blank means 0.",
            [Choice("A blank means 0", "recode", (f"{target.name}:=0",))],
        )
    target, settings = as_outcome(target.take(rows), settings)
    kind, relations = OUTCOMES[str(settings.task)], Relations()
    beside = [table[name] for name in settings.outcome_columns[1:]]
    for column in beside:
        states_of(column)  # before its blanks are dropped
    beside = [column.take(rows) for column in beside] + exposure_in(table, rows, settings)
    of_outcome = Table(table.name, [target, *beside])
    settings = kind.settled(of_outcome, settings)
    if not as_recorded:
        relations, settings = relate(
            table, rows, kind.as_one_column(of_outcome, settings), settings
        )
    check_roles(settings)
    aside, left_out = (
        {*settings.outcome_columns, settings.exposure, settings.group},
        dict[str, str](),
    )
    for name in settings.outcome_columns if steps.derived else ():
        rest = [n for n in settings.features or table.names if n not in settings.outcome_columns]
        left_out |= tied_to(name, steps, rest)
    if settings.features and left_out:
        name, reason = next(iter(left_out.items()))
        raise SettingsError(
            f"'{name}' is {reason}, so it would give the outcome away. Take it out of the "
            "features (--features)."
        )
    for month, reason in months_seen_once(table, settings).items():
        if month not in named and settings.features != (month,):
            left_out[month] = reason
            settings = replace(settings, features=tuple(n for n in settings.features if n != month))
    if not settings.features:
        left_out |= dict.fromkeys(set(relations.personal) - aside, "a name for each subject")
        if settings.exposure:
            parts = set(steps.behind([settings.exposure])) - aside
            left_out |= dict.fromkeys(parts, "part of the exposure")
        aside |= {*left_out, *settings.leave_out}
    candidates = []
    for name in settings.features or [name for name in table.names if name not in aside]:
        column = table[name] if isinstance(rows, slice) else table[name].take(rows)
        candidates.append(column.as_category() if name in settings.categorical else column)
    # A spline of 1, 2, 3... says that it is no row number.
    numbers = {column.name for column in candidates if column.levels is None}
    asked = settings.features or numbers & named_columns(settings, table.names)
    features, unusable = usable_features(candidates, asked=asked)
    settings = replace(settings, features=tuple(c.name for c in features), leave_out=())
    if settings.time_column:
        settings = replace(settings, repeats=1)  # its folds would be the same each time
    splitting = dict.fromkeys(filter(None, (settings.group, settings.time_column)))
    others = [
        table[name].take(rows)
        for name in splitting
        if name not in (*settings.features, settings.exposure)
    ]
    target, first_class = with_reference_first(target, settings)
    used = replace(table, columns=[*features, target, *beside, *others])
    left_out |= unusable
    left_out = {name: left_out[name] for name in table.names if name in left_out}
    group = "taken as the group" if relations.subjects else "the group"
    roles = {
        target.name: "the outcome",
        str(settings.event): "the event",
        str(settings.exposure): "the exposure",
        str(settings.group): group,
    }
    settings, unused = with_terms(settings, table, used, left_out | roles)
    settings = replace(settings, derive=steps.entries_for([*used.names, *judged]))
    raw = steps.raw_behind([*used.names, *steps.filtered_by, *judged])
    return Selection(
        shaped, used, settings, left_out, relations, tuple(raw), tuple(unused), first_class
    )
