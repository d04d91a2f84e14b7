"""The raw columns behind a model's formulas and exposure, and how any later table gives them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self

import numpy as np

from pycore.formulas.values import DATE, LABEL, NUMBER, Value
from pycore.graph import Operations
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.features import OTHER, CategoryFeature, Feature, NumberFeature
from pycore.recipe.recipe import Recipe
from pycore.recipe.roles import rows_with_outcome
from pycore.recipe.selection import Selection
from pycore.recipe.shaping import steps_in
from pycore.settings import Reading, Settings
from pycore.table.categories import match_levels
from pycore.table.column_reader import Expected
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.table.dates import days_of, iso_texts, order_of


@dataclass(frozen=True)
class DateInput(Feature, tag="date"):
    """Only formulas read it, so it has no terms. `order` is None if no date needed one."""

    order: str | None
    usual: str = ""  # the first of a month among the training rows, for a form to start from

    @classmethod
    def fit(cls, column: Column, settings: Settings) -> Self | None:
        return cls(column.name, order_of(column)) if column.kind == "date" else None

    def check(self) -> None:
        require(self.order in (None, *Reading.specs()["dates"].choices), f"'{self.name}'")

    @property
    def term_names(self) -> Sequence[str]:
        return ()

    def expected(self, *, is_text: bool) -> Expected:
        return Expected(() if is_text else None)

    def source(self, column: Column) -> Array:
        return days_of(column, self.order)

    @property
    def unknown(self) -> float:
        return np.nan

    def encode(self, source: Array, out: Array) -> None:
        return

    def export(self, do: Operations, source: Any) -> NoReturn:
        raise NotImplementedError


def fit_inputs(selection: Selection, recipe: Recipe) -> tuple[Feature, ...]:
    """What describes each, such as its usual range, comes from the training rows."""
    settings, source, shaped = selection.settings, selection.source, selection.shaped
    steps = steps_in(settings)
    read = [name for formula in steps.derived.values() for name in formula.columns]
    names = steps.raw_behind([*read, *steps.filtered_by, *filter(None, [settings.exposure])])
    if not names:
        return ()
    rows = np.arange(source.rows)[rows_with_outcome(source, settings.outcome_columns)][
        selection.split.train
    ]
    asked_for = steps.raw_behind(recipe.names)
    inputs: list[Feature] = []
    for name in names:
        column = source[name].take(rows)
        if date := DateInput.fit(shaped.whole[name], settings):
            date = replace(date, order=date.order or source.decided.dates)
            inputs.append(replace(date, usual=_middle_month(date.source(column))))
        elif number := NumberFeature.fit(column, replace(settings, impute="median")):
            inputs.append(number)
        else:
            # A formula may pass a level on to a feature, which then names it anyway.
            needed = set(shaped.compared).union(
                *(
                    feature.levels
                    for feature in recipe.features
                    if isinstance(feature, CategoryFeature) and name in steps.behind([feature.name])
                )
            )
            if name in asked_for and column.kind == "category" and name != settings.group:
                needed.update(_usual_levels(column, settings))
            inputs.append(
                _words(column, [n for n in shaped.whole[name].levels or () if n in needed])
            )
    return tuple(inputs)


def _middle_month(days: Array) -> str:
    known = days[~np.isnan(days)]
    middle = iso_texts(np.median(known, keepdims=True))[0] if len(known) else ""
    return middle and f"{middle[:7]}-01"


def _usual_levels(column: Column, settings: Settings) -> Sequence[str]:
    feature = CategoryFeature.fit(column, settings)
    return feature.levels if feature else ()


def _words(column: Column, levels: Sequence[str]) -> CategoryFeature:
    counts = np.bincount(column.present, minlength=len(column.levels or ()))
    of_level = dict(zip(column.levels or (), (counts / max(counts.sum(), 1)).tolist(), strict=True))
    shares = [of_level.get(level, 0.0) for level in levels]
    return CategoryFeature(
        column.name, tuple(levels), True, False, (*shares, max(0, 1 - sum(shares)))
    )


def values_in(table: Table, inputs: Iterable[Feature]) -> dict[str, Value]:
    """A column that the table lacks is all gaps. A word is spelt as the model knows it."""
    values = {}
    for feature in inputs:
        data = np.full(table.rows, np.nan)
        labels = feature.levels if isinstance(feature, CategoryFeature) else ()
        if feature.name in table and isinstance(feature, CategoryFeature):
            column = table[feature.name].as_category()
            places = match_levels(column.levels or (), labels)
            new = np.flatnonzero(places == NO_LEVEL)
            places[new] = len(labels) + np.arange(len(new))
            labels += tuple((column.levels or ())[place] for place in new)
            data = np.append(places, np.nan)[column.values]
        elif feature.name in table and isinstance(feature, DateInput):
            data = days_of(table[feature.name], table.reading.dates or feature.order)
        elif feature.name in table:
            data = feature.source(table[feature.name])
        values[feature.name] = Value(_kind(feature), data, labels)
    return values


def exported_values(do: Operations, sources: Mapping[Feature, Any]) -> dict[str, Value]:
    """From what each input's `source` gives, inside an export."""
    values = {}
    for feature, source in sources.items():
        if isinstance(feature, CategoryFeature):
            places = do.replace(source, source, NO_LEVEL, np.nan)
            values[feature.name] = Value(LABEL, places, (*feature.levels, OTHER))
        else:
            values[feature.name] = Value(_kind(feature), source)
    return values


def _kind(feature: Feature) -> str:
    if isinstance(feature, DateInput):
        return DATE
    return LABEL if isinstance(feature, CategoryFeature) else NUMBER
