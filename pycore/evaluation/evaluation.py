"""A model beside a table: the rows on which to judge it, and what they show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from pycore.errors import SettingsError, TableError, counted, listed
from pycore.evaluation.overlap import find_overlap
from pycore.evaluation.scores import Scored
from pycore.evaluation.table_checks import about_shape
from pycore.evaluation.trainer import model_columns, selection_of
from pycore.model.model import Model
from pycore.model.predict import predict_table
from pycore.model.run import Run
from pycore.notices import Notice, warning
from pycore.outcomes.events import about_horizon
from pycore.outcomes.survival import Survival
from pycore.plain import Array, Json
from pycore.recipe.copies import find_copies
from pycore.recipe.features import CategoryFeature, NumberFeature
from pycore.recipe.gaps import about_dropped, blank_is_gap, is_complete
from pycore.recipe.relations import group_numbers, times_of
from pycore.recipe.roles import with_outcome
from pycore.recipe.selection import Selection
from pycore.recipe.shaping import Shaped
from pycore.recipe.split import stretches_of
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.work import Work

MOST_SUBGROUPS = 30
# What the rows of another table are to a model.
NEW, TESTED, LEARNED, RECALIBRATED = "new", "tested", "learned", "recalibrated"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`table` has every column, and only rows with an outcome. `rows` are those being judged.

    On the model's own table they are the test rows, and `selection` is set. On any other,
    `known_as` says whether they are new, its own test rows, or largely rows that it learned from.
    """

    run: Run
    table: Table
    rows: Array
    scored: Scored
    part: str
    selection: Selection | None = None
    about_table: tuple[Notice, ...] = ()
    known_as: str = NEW
    shared_rows: int = 0  # that were left out, since its own table has them too
    shaped: Shaped | None = None  # the table before the filters
    passed_over: Array | None = None  # of the rows with an outcome, those shared with its own table
    first_row: int = 0  # of those that were looked at, in a table that has grown

    @classmethod
    def of(cls, run: Run, table: Table, own: Table | None = None) -> Work[Self]:
        """Held-out rows if the model came from this table, else all of its rows.

        Given the model's `own` table too, the rows that it learned from are left out.
        """
        if run.earlier or not run.model.came_from(table):
            return (yield from cls.of_all_rows(run, table, own))
        return (yield from cls.of_part(run, table, run.held_out_part))

    @classmethod
    def of_part(cls, run: Run, table: Table, part: str) -> Work[Self]:
        """One part of the split of its own table."""
        selection = selection_of(run.judged.model, table)
        table, rows = (
            with_outcome(selection.source, run.outcome.names),
            getattr(selection.split, part),
        )
        scored = yield from Scored.of(run.judged.model, table, rows, selection.groups)
        return cls(run, table, rows, scored, part, selection, shaped=selection.shaped)

    @classmethod
    def of_all_rows(cls, run: Run, table: Table, own: Table | None = None) -> Work[Self]:
        model = run.model
        added, name = model.rows_added_to(table), model.outcome.name
        added = added or (run.earlier.model.rows_added_to(table) if run.earlier else None)
        shaped = model.shaped(model.conform(table.take(added) if added else table))
        given = shaped.table
        for name in (name for name in model.outcome.names if name not in given):
            where = f"in a column '{name}'"
            if name in model.steps.derived:
                where = f"'{name}', or {listed(model.steps.raw_behind([name]))} to derive it from"
            raise TableError(
                f"To score the model, the table needs the true outcome {where}. Without it, you "
                "can predict."
            )
        given.require_settled(model.origin.kinds)
        known = with_outcome(given, model.outcome.names)
        if not known.rows:
            wanted = listed(model.outcome.classes) or "numbers"
            if isinstance(model.outcome, Survival) and given[name].missing < given.rows:
                name = model.outcome.event
                wanted = f"{listed(model.outcome.states)}, or be recoded so (--recode)"
            raise TableError(
                f"No {'new ' if added else ''}row has an outcome that the model can be scored on: "
                f"'{name}' should hold {wanted}. Without it, you can predict."
            )
        dropped = given.rows - known.rows
        passed_over, known_as, shared = yield from _standing(run, table, known, own)
        known = known.take(~passed_over) if passed_over.any() else known
        rows, groups = np.arange(known.rows), _related_rows(run, known)
        notices = [
            *given.open_notices(model.origin.kinds),
            *about_shape(shaped, is_new=True),
            *shared,
        ]
        if model.outcome.horizon:
            notices += about_horizon(model.outcome.truth_in(known), model.outcome.horizon)
        if model.settings.impute == "drop":
            rows = _complete_rows(model, known)
            notices += about_dropped(known.rows - len(rows))
        scored = yield from Scored.of(model, known, rows, groups)
        model.outcome.require_scorable(scored.truth)
        left_out = table.rows - shaped.whole.rows + given.rows - dropped - known.rows
        if added:
            text = (
                f"This table holds the {table.rows - shaped.whole.rows:,} rows that the model was "
                f"made from, so only the {counted(given.rows, 'new row')} were scored."
            )
            notices.append(warning("new-rows-only", text))
        if dropped:
            text = f"Dropped {counted(dropped, 'row')} without an outcome."
            notices.append(warning("no-outcome", text))
        notices += (warning("other-unit", text) for text in _in_other_units(model, known))
        notices += _in_other_levels(model, known)
        if notes := [n for n in predict_table(model, known.take(rows[:20_000]), {})["note"] if n]:
            among = f" of the first {20_000:,}" if len(rows) > 20_000 else ""
            text = (
                f"{counted(len(notes), 'row')}{among} had a gap, an unseen category or a far-out "
                "value. Predicting the table lists each one."
            )
            notices.append(warning("assumed-values", text))
        found = cls(
            run, known, rows, scored, "all", None, tuple(notices), known_as, left_out, shaped
        )
        return replace(found, passed_over=passed_over, first_row=(added and added.start) or 0)

    @property
    def places(self) -> Array:
        """Where each of the rows being judged stands in the table that was given."""
        assert self.shaped
        gaps = [self.shaped.whole[name].gaps for name in self.run.outcome.names]
        is_known = ~np.any(gaps, axis=0)
        places = np.flatnonzero(
            is_known if self.shaped.kept is None else is_known & self.shaped.kept
        )
        if self.passed_over is not None:
            places = places[~self.passed_over]
        found: Array = self.first_row + places[self.rows]
        return found

    @property
    def is_learned_from(self) -> bool:
        return self.part == "train" or self.known_as in (LEARNED, RECALIBRATED)

    @property
    def shows_test_rows(self) -> bool:
        return self.part == "test" or self.known_as != NEW

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.run.notices if self.selection else self.about_table

    @property
    def model(self) -> Model:
        """The one that is being judged: on its own table, a refit's is the earlier model."""
        return (self.run.judged if self.selection else self.run).model

    def of_run(self, run: Run) -> Self:
        """For the same predictor with another threshold or confidence floor."""
        return replace(self, run=run, scored=replace(self.scored, threshold=run.settings.threshold))

    def subgroups(self, name: str) -> list[Json]:
        column = as_subgroups(self.table[name]).take(self.rows)
        if len(column.levels or ()) > MOST_SUBGROUPS:
            raise SettingsError(
                f"'{name}' has over {MOST_SUBGROUPS} levels. Choose a column with fewer."
            )
        found = []
        for code, level in [*enumerate(column.levels or ()), (NO_LEVEL, "(missing)")]:
            if len(part := self.scored.take(column.values == code)):
                metrics = {"test": part.metrics(), "baseline": part.baseline().metrics()}
                found.append({"level": level, "rows": len(part), **metrics})
        return found

    def to_json(self) -> Json:
        return {
            "rows": len(self.rows),
            "test": self.scored.metrics(),
            "baseline": self.scored.baseline().metrics(),
            "warnings": [notice.text for notice in self.notices],
        }


def _related_rows(run: Run, table: Table) -> Array | None:
    """Another table's rows are taken to be related as those of the model's own were."""
    group, time = run.settings.group, run.settings.time_column
    if group:
        return group_numbers(table[group]) if group in table else None
    if time and time in table:
        try:
            times = times_of(table[time], table.decided.dates)
        except (SettingsError, TableError):
            return None  # a column that is no feature need not be readable
        stretches = stretches_of(np.where(np.isnan(times), np.nanmin(times), times))
        return stretches if np.ptp(stretches) else None  # the cases of one day have no order
    if any(notice.code == "many-duplicates" for notice in run.notices):
        features = [table[name] for name in run.model.recipe.names]
        return find_copies(features, table[run.outcome.name])
    return None


def about_recalibration_rows(name: str) -> Notice:
    text = (
        f"The model was recalibrated on {name}, so its risks fit those rows by construction. Its "
        "ranking there is still a fair test, but its other scores are apparent ones. To validate "
        "it, score it on a third table."
    )
    return warning("recalibration-rows", text)


def _standing(
    run: Run, table: Table, known: Table, own: Table | None
) -> Work[tuple[Array, str, list[Notice]]]:
    """Whether each row is left out, what the others are to the model, and what to say of that."""
    left_out = np.zeros(known.rows, bool)
    if own is None or (run.earlier and run.model.came_from(own)):
        known_as, notices = yield from _about_shared_rows(run.developed, table, known)
    else:
        left_out, known_as, notices = yield from _shared_rows(run.developed, own, known)
    if not run.earlier or known_as == LEARNED:
        return left_out, known_as, notices
    is_seen = run.model.came_from(table, in_any_order=True)
    if not is_seen and run.sketch:
        is_seen = (
            yield from run.sketch.share_of(model_columns(run.model, known.take(~left_out)))
        ) > 0
    if is_seen:
        return left_out, RECALIBRATED, [*notices, about_recalibration_rows(run.origin.name)]
    return left_out, known_as, notices


def _about_shared_rows(run: Run, table: Table, known: Table) -> Work[tuple[str, list[Notice]]]:
    """Without the model's own table, shared rows can be noticed, but not picked out."""
    if run.model.came_from(table, in_any_order=True):
        text = (
            f"This is the table that the model learned from: {run.rows['train']:,} of these "
            "rows were its training rows, so the scores flatter it. For an honest score, use "
            "its test rows, on the table in its first order (--rows test), or another table."
        )
        return LEARNED, [warning("own-table", text)]
    sketch = run.judged.sketch
    share = (yield from sketch.share_of(model_columns(run.model, known))) if sketch else 0.0
    if not share:
        return NEW, []
    text = (
        f"{'Most' if share > 0.5 else 'Many'} of these rows are from the table that the model "
        f"learned from ({run.origin.name}), so its training rows flatter these scores, and they "
        "are no external test. To leave those rows out, open that table too (--trained-on)."
    )
    return LEARNED, [warning("shared-rows", text)]


def _shared_rows(run: Run, own: Table, known: Table) -> Work[tuple[Array, str, list[Notice]]]:
    """Whether each is to be left out, and what the others are to the model."""
    found, name = (yield from find_overlap(run, own, known)), run.origin.name
    can_be_scored = np.ones(known.rows, bool)
    if run.settings.impute == "drop":
        can_be_scored = np.isin(np.arange(known.rows), _complete_rows(run.model, known))
        found = replace(
            found, same_group=found.same_group & can_be_scored, tested=found.tested & can_be_scored
        )
    learned, related, tested = (int(rows.sum()) for rows in found.masks)
    new = int(can_be_scored.sum()) - learned - related - tested
    parts = []
    if learned:
        parts.append(f"{counted(learned, 'row')} that the model learned from in {name}")
    if related:
        parts.append(
            f"{counted(related, 'row')} whose '{run.settings.group}' it met in training (if those "
            "are other subjects with the same labels, rename that column)"
        )
    if not new + tested:
        raise TableError(
            f"No row of {known.name} is left to score: it has only {' and '.join(parts)}. Choose "
            "a table of new rows."
        )
    # Its own test rows are unseen, but would make an external table less so.
    keeps_tested, left_out = tested > new, found.learned | found.same_group
    if tested and not keeps_tested:
        left_out = left_out | found.tested
        parts.append(f"{tested:,} of its own test rows")
    known_as, notices = NEW, []
    if parts:
        text = f"Of the {known.rows:,} rows, these were left out: {'; '.join(parts)}."
        notices.append(warning("shared-rows-left-out", text))
    if keeps_tested:
        text = (
            f"This is no external test: {tested:,} of the {counted(new + tested, 'row')} scored "
            f"are the model's own test rows from {name}."
        )
        known_as, notices = TESTED, [*notices, warning("own-test-rows", text)]
    if found.is_blurred:
        text = (
            f"These rows are too like those of {name} to be another sample, so training rows "
            "flatter these scores, and they are no external test. Many rows are alike in every "
            "column, so the shared ones cannot be picked out. An ID in both tables would do it."
        )
        known_as, notices = LEARNED, [*notices, warning("shared-rows", text)]
    return left_out, known_as, notices


def _in_other_units(model: Model, table: Table) -> list[str]:
    return [
        f"Most values of '{feature.name}' are far outside its training range ({feature.low:g} to "
        f"{feature.high:g}). Check that its unit is the same."
        for feature in model.fields
        if isinstance(feature, NumberFeature)
        and 2 * feature.far_outside(values := table[feature.name].present).sum() > len(values)
    ]


def _in_other_levels(model: Model, table: Table) -> Iterator[Notice]:
    """As where one study gives a size in bands, and the other in millimetres."""
    for feature in model.fields:
        if not isinstance(feature, CategoryFeature):
            continue
        column, known = table[feature.name], len(feature.levels)
        places = feature.source(column)[~column.gaps]
        pooled = feature.shares[known] if feature.has_other else 0.0
        if np.count_nonzero((places < 0) | (places >= known)) > (1 + pooled) / 2 * len(places):
            text = (
                f"Most values of '{feature.name}' are none of the model's levels, so it cannot use "
                "them. Check that both tables record it in the same way."
            )
            yield warning("other-levels", text, [feature.name])


def _complete_rows(model: Model, table: Table) -> Array:
    """A model of complete cases is judged on complete cases."""
    names = [feature.name for feature in model.recipe.features if blank_is_gap(feature)]
    rows = np.flatnonzero(is_complete(table, names))
    if not len(rows):
        raise TableError(
            "Every row has a gap, and this model drops such rows. To score them, train it with "
            "another way to fill gaps (--impute)."
        )
    return rows


def as_subgroups(column: Column) -> Column:
    """A category as it is, and a number in quarters."""
    if column.levels is not None or (
        column.few_values is not None and len(column.few_values) <= 10
    ):
        return column.as_category()
    cuts = np.unique(
        [float(f"{cut:.4g}") for cut in np.quantile(column.present, (0.25, 0.5, 0.75))]
    )
    levels = [
        f"under {cuts[0]:g}",
        *(f"{a:g} to under {b:g}" for a, b in pairwise(cuts)),
        f"{cuts[-1]:g} or more",
    ]
    codes = np.where(column.gaps, NO_LEVEL, np.searchsorted(cuts, column.values, side="right"))
    return Column(column.name, "category", codes, tuple(levels))
