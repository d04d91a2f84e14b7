"""A model: a fitted recipe, an outcome and a predictor, with how its columns were read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pycore.errors import TableError, listed
from pycore.formulas.steps import Steps, Workings
from pycore.formulas.values import NUMBER, NumpyArithmetic
from pycore.graph import Operations
from pycore.learners import learner_of
from pycore.learners.learner import FoldModel, Predictor, outputs_of
from pycore.model.exposure import exported_counts
from pycore.model.inputs import values_in
from pycore.model.recalibration import Recalibration
from pycore.outcomes import Outcome
from pycore.parts import Part, require
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature
from pycore.recipe.recipe import Recipe
from pycore.recipe.shaping import Shaped, shaped_by, steps_in, with_derived
from pycore.settings import ALL_COLUMNS, Reading, Settings
from pycore.table.column_reader import Expected
from pycore.table.columns import Column, Table
from pycore.table.conform import conformed
from pycore.table.edits import edits_of
from pycore.work import Work


@dataclass(frozen=True)
class Origin(Part, tag="origin"):
    """The table that a model came from. `hash` covers the columns in `kinds`."""

    name: str
    hash: str
    unordered_hash: str
    rows: int
    is_sample: bool
    kinds: dict[str, str]  # "number" or "text", as each column was read
    reading: Reading


@dataclass(frozen=True, eq=False)
class Model:
    """`settings` are as they were used, with nothing left to choose."""

    recipe: Recipe
    outcome: Outcome
    predictor: Predictor
    settings: Settings
    origin: Origin
    inputs: tuple[Feature, ...] = ()  # the raw columns that its formulas or its exposure read
    recalibration: Recalibration | None = None  # and then `origin` is the table that it was on

    @property
    def title(self) -> str:
        label = learner_of(self.settings).label(self.settings)
        return f"{label}, recalibrated" if self.recalibration else label

    def check(self) -> None:
        """Whether the parts that a file gave agree with each other."""
        settings, names = self.settings, [*self.recipe.names, *self.outcome.names]
        self.recipe.check()
        self.outcome.check()
        self.predictor.check(self.recipe, self.outcome)
        require(self.origin.kinds.keys() >= set(self.steps.raw_behind(names)), "kinds")
        for feature in self.inputs:
            feature.check()
            require(feature.name in self.origin.kinds, "kinds")
        workings = self.workings(Table("", [Column("", "number", np.zeros(1))]))
        list(workings.conditions())
        for name in self.steps.derived:
            workings.value(name)
        require(settings.model and settings.task == self.outcome.tag, "settings")
        require([*settings.features, *settings.outcome_columns] == names, "settings")
        require(settings.exposure == self.outcome.exposure, "settings")
        if settings.exposure:
            require(workings.value(settings.exposure).kind == NUMBER, "the exposure")
        learner_of(settings).check(settings)

    def forward(self, inputs: Array) -> Array:
        """Logits, or numbers in the outcome's units: a row an output, and a column a case."""
        with np.errstate(all="ignore"):
            return self.outcome.rescale(self.predictor.predict(inputs))

    def outputs(self, table: Table, rows: Array | None = None) -> Work[Array]:
        return outputs_of(FoldModel(self.recipe, self.outcome, self.predictor), table, rows)

    @property
    def steps(self) -> Steps:
        return steps_in(self.settings)

    @property
    def needs(self) -> list[str]:
        """The columns that a prediction is made from: the features, and any exposure."""
        return [*self.recipe.names, *filter(None, [self.outcome.exposure])]

    @property
    def fields(self) -> list[Feature]:
        """What a case must give: the raw columns behind what it needs."""
        own = {feature.name: feature for feature in self.recipe.features}
        # Where a formula reads words, it may tell more of them apart than their own feature does.
        words = {f.name: f for f in self.inputs if isinstance(f, CategoryFeature)}
        described = {f.name: f for f in self.inputs} | own | words
        return [described[name] for name in self.steps.raw_behind(self.needs)]

    def workings(self, table: Table) -> Workings:
        """Its formulas on a table that is conformed to it."""
        return Workings(self.steps, values_in(table, self.inputs), NumpyArithmetic())

    def with_features(self, table: Table, workings: Workings | None = None) -> Table:
        """A conformed table, with the features that are derived from its columns."""
        derived = [name for name in self.needs if name in self.steps.derived]
        return with_derived(workings or self.workings(table), table, derived)

    def shaped(self, table: Table) -> Shaped:
        """Another table that is conformed to it, shaped for scoring as its own was."""
        steps = self.steps
        if absent := [name for name in steps.raw_behind(steps.filtered_by) if name not in table]:
            raise TableError(
                f"The model's filter needs {listed(absent)}, to score only the rows that it is "
                "meant for. Add or rename that column. Without it, you can predict."
            )
        names = [n for n in steps.derived if all(map(table.__contains__, steps.raw_behind([n])))]
        duplicates = self.settings.drop_duplicates
        if not all(name in table or name in names for name in duplicates):
            duplicates = (ALL_COLUMNS,)
        return shaped_by(self.workings(table), steps, table, names, duplicates)

    def export(self, do: Operations, sources: Sequence[Any], workings: Workings) -> Any:
        """From each feature's source to probabilities, or numbers."""
        inputs = self.recipe.export(do, sources)
        response = self.outcome.export(do, self.predictor.export(do, inputs, self.outcome.outputs))
        if exposure := self.outcome.exposure:
            return exported_counts(do, response, workings.value(exposure).data)
        return response

    def is_text(self, name: str) -> bool:
        return self.origin.kinds[name] == "text"

    def expected(self, *, with_outcome: bool) -> dict[str, Expected]:
        """How to read another file's columns so that they mean what they meant in training."""
        names = self.steps.raw_behind([*self.needs, *self.steps.filtered_by])
        if with_outcome:
            names = [*names, *self.steps.raw_behind(self.outcome.names)]
        described = {part.name: part.expected for part in (*self.inputs, *self.fields)}
        described |= {name: partial(self.outcome.expected_of, name) for name in self.outcome.names}
        return {
            name: replace(of(is_text=self.is_text(name)), edits=edits_of(self.origin.reading, name))
            for name, of in described.items()
            if name in names
        }

    def require_features(self, names: list[str]) -> None:
        if absent := [field.name for field in self.fields if field.name not in names]:
            columns, them = ("columns", "them") if len(absent) > 1 else ("column", "it")
            raise TableError(
                f"The model needs the {columns} {listed(absent)}, and the table has "
                f"{listed(names)}. Add or rename {them}; empty cells are allowed."
            )

    def conform(self, table: Table) -> Table:
        """A typed table with the missing values, recodes and units that training had."""
        self.require_features(table.names)
        expected = self.expected(with_outcome=True)
        if group := self.settings.group:
            expected[group] = Expected((), edits_of(self.origin.reading, group))
        return conformed(table, expected)

    def came_from(self, table: Table, *, in_any_order: bool = False) -> bool:
        names = self.origin.kinds
        if table.rows != self.origin.rows or not all(name in table for name in names):
            return False
        if in_any_order:
            return self.conform(table).has_unordered_hash(names, self.origin.unordered_hash)
        return self.conform(table).hash(names) == self.origin.hash

    def rows_added_to(self, table: Table) -> slice | None:
        """Where the new rows are, if this is the model's own table grown at either end."""
        size = self.origin.rows
        if table.rows <= size or not all(name in table for name in self.origin.kinds):
            return None
        for old, new in ((slice(size), slice(size, None)), (slice(-size, None), slice(-size))):
            columns = [table[name].take(old).without_unused_levels() for name in self.origin.kinds]
            if self.came_from(replace(table, columns=columns)):
                return new
        return None

    def deciding(self, threshold: float | None, confidence: float | None) -> "Model":
        """The same model with another threshold or confidence floor."""
        settings = self.settings
        if confidence is not None:
            settings = replace(settings, confidence=confidence)
        if threshold is not None and threshold != settings.threshold:
            settings = replace(settings, threshold=threshold, tune_threshold=False)
        return replace(self, settings=settings)
