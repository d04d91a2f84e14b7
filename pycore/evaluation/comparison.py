"""Two models on the same rows: which rows those may be, and how their scores differ."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pycore.errors import SettingsError, TableError, counted, listed
from pycore.evaluation.differences import difference
from pycore.evaluation.evaluation import RECALIBRATED, Evaluation
from pycore.evaluation.nesting import nested_test
from pycore.evaluation.scores import Scored
from pycore.intervals import Estimate
from pycore.model.run import CORRECTED, Run
from pycore.notices import Notice, warning
from pycore.outcomes import Outcome
from pycore.plain import Array, Json
from pycore.table.categories import match_levels
from pycore.table.columns import NO_LEVEL, Table
from pycore.work import Progress, Work


class Side(NamedTuple):
    """`table` is the one to compare on, as read for this run. `own` is its own, if at hand."""

    run: Run
    table: Table
    own: Table | None = None

    @property
    def own_table(self) -> Table | None:
        return self.table if self.run.model.came_from(self.table) else self.own


@dataclass(frozen=True, eq=False)
class Comparison:
    """Both evaluations have the same rows in the same order, and the second's classes."""

    first: Evaluation
    second: Evaluation
    nested: Json
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, first: Side, second: Side, *, spares_test_rows: bool = False) -> Work[Self]:
        """On the rows that both hold out. Where both learned from every row, on those."""
        _require_one_outcome(first.run.outcome, second.run.outcome)
        whole = []
        for side in (first, second):
            if spares_test_rows:
                found = Evaluation.of_part(side.run, side.table, side.run.interim_part)
            else:
                found = Evaluation.of(side.run, side.table, side.own)
            whole.append((yield from found))
        ours, theirs = _on_shared_rows(whole[0], whole[1], (first.table, second.table))
        runs = first.run, second.run
        if spares_test_rows or (ours.selection and not all(run.evaluated for run in runs)):
            runs = first.run.judged, second.run.judged
        nested = yield from nested_test(runs, (first.own_table, second.own_table))
        comparison = cls(ours, theirs, nested, _notices(whole[0], whole[1], len(ours.rows)))
        for _ in comparison.estimates:
            yield Progress("Scoring", 1.0)
        return comparison

    @property
    def rows(self) -> int:
        return len(self.first.rows)

    @property
    def is_learned_from(self) -> bool:
        return self.first.is_learned_from or self.second.is_learned_from

    @property
    def part(self) -> str:
        """Of their own table's split, or "all" of another table."""
        return self.first.part if self.first.part == self.second.part else "held-out"

    @cached_property
    def estimates(self) -> tuple[dict[str, Estimate], dict[str, Estimate]]:
        return self.first.scored.estimates(), self.second.scored.estimates()

    @cached_property
    def corrected(self) -> dict[str, tuple[float, float]]:
        """Both models' scores less their optimism, where these are the rows of both bootstraps."""
        runs = self.first.run.judged, self.second.run.judged
        if self.part != "train" or any(run.rows["train"] != self.rows for run in runs):
            return {}
        ours, theirs = (run.scores.get(CORRECTED, {}) for run in runs)
        return {
            name: (ours[name], theirs[name])
            for name in self.first.scored.outcome.metrics
            if ours.get(name) is not None and theirs.get(name) is not None
        }

    @cached_property
    def differences(self) -> dict[str, Json]:
        """For each metric that both have. Rows that they learned from favour the larger model by
        construction, so there no interval or p would be true."""
        found: dict[str, Json] = {}
        for name in self.first.scored.outcome.metrics:
            if name not in self.second.scored.outcome.metrics:
                continue
            ours, theirs = (estimates.get(name) for estimates in self.estimates)
            usual = (ours.value if ours else None, theirs.value if theirs else None)
            first, second = self.corrected.get(name, usual)
            gap = None if first is None or second is None else second - first
            found[name] = {"difference": gap, "ci": None, "p": None}
            if ours and theirs and not self.is_learned_from:
                found[name] = difference(ours, theirs, self.first.scored.groups)
            found[name] |= {"first": first, "second": second}
        return found

    def to_json(self) -> Json:
        return {
            "rows": self.rows,
            **self.differences,
            "part": self.part,
            "corrected": list(self.corrected),
            "nested": self.nested,
            "notices": [notice.to_json() for notice in self.notices],
        }


def _require_one_outcome(ours: Outcome, theirs: Outcome) -> None:
    if ours.name != theirs.name:
        raise SettingsError(
            f"The first model predicts '{ours.name}' and the second '{theirs.name}'. Compare two "
            "models of one outcome."
        )
    is_timed = [outcome.horizon is not None for outcome in (ours, theirs)]
    if bool(ours.classes) != bool(theirs.classes) or is_timed[0] != is_timed[1]:
        raise SettingsError(
            f"The first model takes '{ours.name}' for {ours.tag} and the second for {theirs.tag}, "
            "so they have no score in common. Train both for one task (--task)."
        )
    if ours.horizon is not None and ours.horizon != theirs.horizon:
        raise SettingsError(
            f"The first model gives the risk by {ours.horizon:g} and the second by "
            f"{theirs.horizon:g}. Train both with one horizon (--horizon)."
        )
    is_known = match_levels(ours.classes, theirs.classes) != NO_LEVEL if ours.classes else True
    if len(ours.classes) != len(theirs.classes) or not np.all(is_known):
        raise SettingsError(
            f"The first model's classes are {listed(ours.classes)}, and the second's are "
            f"{listed(theirs.classes)}. Train both with the same recodes and filters."
        )


def _on_shared_rows(
    ours: Evaluation, theirs: Evaluation, tables: tuple[Table, Table]
) -> tuple[Evaluation, Evaluation]:
    name = tables[0].name
    is_recalibration = RECALIBRATED in (ours.known_as, theirs.known_as)
    if ours.is_learned_from != theirs.is_learned_from and not is_recalibration:
        learner, other = ("first", "second") if ours.is_learned_from else ("second", "first")
        raise TableError(
            f"The {learner} model learned from the rows of {name} that the {other} holds out, "
            "which would flatter it. Compare them on another table, or train both with one split."
        )
    ways = {(each.run.settings.group, each.run.settings.time_column) for each in (ours, theirs)}
    if ours.selection and theirs.selection and len(ways) > 1 and not ours.is_learned_from:
        raise TableError(
            "The models are split by different groups or times, so one may have learned from the "
            "subjects or the period of the other's held-out rows. Train both with the same group "
            "and time split, or compare them on another table."
        )
    places = [ours.places, theirs.places]
    if all(table.lines is not None for table in tables):
        # Each model reads the file its own way, which may skip other lines.
        places = [np.asarray(t.lines)[rows] for t, rows in zip(tables, places, strict=True)]
    elif tables[0].rows != tables[1].rows:
        raise TableError(f"The models read different rows of {name}. Read it one way for both.")
    _, in_ours, in_theirs = np.intersect1d(
        places[0], places[1], assume_unique=True, return_indices=True
    )
    if len(in_ours) < 2:
        raise TableError(
            f"Fewer than two rows of {name} can be scored by both models and are new to both. "
            "Train both with the same seed, shares and filters, or compare them on another table."
        )
    second = theirs.scored.take(in_theirs)
    first = _in_terms_of(second.outcome, ours.scored.take(in_ours))
    is_timed = first.outcome.horizon is not None
    if not np.all(first.truth == second.truth if is_timed else first.actual == second.actual):
        raise TableError(
            f"The models take different outcomes from the same rows of {name}. Train both with the "
            f"same recodes, units and formula for {listed(first.outcome.names)}."
        )
    # The coarser groups are the more cautious.
    known = [groups for groups in (first.groups, second.groups) if groups is not None]
    groups = min(known, key=lambda each: len(np.unique(each)), default=None)
    return (
        replace(ours, rows=ours.rows[in_ours], scored=replace(first, groups=groups)),
        replace(theirs, rows=theirs.rows[in_theirs], scored=replace(second, groups=groups)),
    )


def _in_terms_of(outcome: Outcome, scored: Scored) -> Scored:
    """With that outcome's order of classes, and its positive class."""
    if not outcome.classes:
        return scored
    order, threshold = match_levels(outcome.classes, scored.outcome.classes), scored.threshold
    if outcome.positive is not None and order[outcome.positive] != scored.outcome.positive:
        threshold = 1 - threshold
    truth: Array = np.argsort(order)[scored.truth]
    return Scored(outcome, truth, scored.outputs[order], scored.groups, threshold)


def _notices(ours: Evaluation, theirs: Evaluation, rows: int) -> tuple[Notice, ...]:
    found = [notice for notice in ours.about_table if notice in theirs.about_table]
    for which, evaluation in (("first", ours), ("second", theirs)):
        own = [notice for notice in evaluation.about_table if notice not in found]
        found += [replace(each, text=f"For the {which} model: {each.text}") for each in own]
    sizes = len(ours.rows), len(theirs.rows)
    if ours.is_learned_from or theirs.is_learned_from:
        text = (
            "These rows were learned from, so the differences have no interval or p. For those, "
            "compare the models on another table, or hold rows out."
        )
        found.append(warning("learned-rows", text))
    if rows < max(sizes):
        text = (
            f"The first model is scored on {counted(sizes[0], 'row')} and the second on "
            f"{sizes[1]:,}, since their splits, filters or gaps differ. They are compared on the "
            f"{counted(rows, 'row')} in common."
        )
        found.append(warning("rows-in-common", text))
    return tuple(found)
