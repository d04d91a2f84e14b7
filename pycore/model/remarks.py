"""What had to be assumed for a prediction, row by row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pycore.errors import listed
from pycore.formulas.steps import Workings
from pycore.formulas.values import DATE, NUMBER
from pycore.model.inputs import values_in
from pycore.model.model import Model
from pycore.plain import Array
from pycore.recipe.as_is import PlainNumber
from pycore.recipe.features import CategoryFeature, NumberFeature
from pycore.recipe.recipe import Recipe
from pycore.table.categories import match_levels
from pycore.table.cells import is_number_gap, plain_number
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.table.spans import cells_at

Remark = tuple[int, str]


def remarks_on(
    model: Model,
    table: Table,
    workings: Workings,
    given: Mapping[str, Sequence[str]],
    on_units: Mapping[str, Mapping[int, str]],
) -> Iterator[Remark]:
    """`table` has the raw columns, and the features that `workings` derived from them."""
    yield from _about_inputs(model, table, given, on_units)
    yield from _about_features(model, table, given, on_units)
    yield from _outside_filter(workings, table.rows)


def _outside_filter(workings: Workings, rows: int) -> Iterator[Remark]:
    """Where a filter's column is missing, nobody can say."""
    for text, truth in workings.conditions():
        for row in np.flatnonzero(np.broadcast_to(truth, rows) == 0).tolist():
            yield row, f"outside the model's filter ({text})"


def _said_by_reader(
    name: str, table: Table, on_units: Mapping[str, Mapping[int, str]]
) -> Mapping[int, str]:
    """By row. A remark on the whole column stands for each of them."""
    if name in table.remarks:
        return dict.fromkeys(range(table.rows), table.remarks[name])
    return on_units.get(name, {})


def _about_inputs(
    model: Model,
    table: Table,
    given: Mapping[str, Sequence[str]],
    on_units: Mapping[str, Mapping[int, str]],
) -> Iterator[Remark]:
    """On the raw columns that are no features themselves."""
    fields = [field for field in model.fields if field.name not in model.recipe.names]
    for field, value in zip(fields, values_in(table, fields).values(), strict=True):
        name, cells = field.name, given.get(field.name)
        said = _said_by_reader(name, table, on_units)
        yield from ((row, f"{name} {text}") for row, text in said.items())
        for row in np.flatnonzero(np.isnan(value.data)).tolist():
            why = _why_missing(cells[row] if cells and value.kind == NUMBER else "")
            if value.kind == DATE and not table[name].take(slice(row, row + 1)).missing:
                why = "is no whole date, or could have its day or month first (write 2024-01-31)"
            if row not in said:
                yield row, f"{name} {why}"
        if isinstance(field, NumberFeature):
            yield from _far_outside(field, value.data)


def _far_outside(feature: NumberFeature, values: Array) -> Iterator[Remark]:
    usual = f"{feature.low:g} to {feature.high:g}"
    for row in np.flatnonzero(feature.far_outside(values)).tolist():
        yield row, f"{feature.name} {values[row]:g} is far outside the training range ({usual})"


def _about_features(
    model: Model,
    table: Table,
    given: Mapping[str, Sequence[str]],
    on_units: Mapping[str, Mapping[int, str]],
) -> Iterator[Remark]:
    from_others = _filled_from_others(model.recipe, table)
    for place, feature in enumerate(model.recipe.features):
        column = table[feature.name]
        cells = None if feature.name in model.steps.derived else given.get(feature.name)
        if isinstance(feature, NumberFeature):
            said = _said_by_reader(feature.name, table, on_units)
            yield from _about_numbers(feature, column, cells, said, from_others.get(place))
            continue
        if not isinstance(feature, CategoryFeature):
            continue
        yield from _unseen(feature, column.as_category())
        remedy = "treated as its own level" if feature.has_missing else f"used {feature.stand_in}"
        if place in from_others:
            remedy = "filled from the other features"
        rows = np.flatnonzero(column.gaps)
        written = cells_at(cells, rows) if cells and column.levels is None else [""] * len(rows)
        texts = {cell: f"{feature.name} {_why_missing(cell)}, {remedy}" for cell in set(written)}
        yield from zip(rows.tolist(), map(texts.__getitem__, written), strict=True)


def _filled_from_others(recipe: Recipe, table: Table) -> dict[int, Array]:
    """For each feature that has a fill, its first term in every row."""
    places = [fill.feature for fill in recipe.fills if table[recipe.names[fill.feature]].missing]
    terms = np.empty((len(places), table.rows))
    for span, own in replace(recipe, steps=()).pieces(table) if places else ():
        terms[:, span] = own[[recipe.spans[place].start for place in places]]
    return dict(zip(places, terms, strict=True))


def _why_missing(cell: str) -> str:
    if is_number_gap(cell) or plain_number(cell):
        return "is missing"
    return f"{listed([cell.strip()])} is unreadable"


def _about_numbers(
    feature: NumberFeature,
    column: Column,
    cells: Sequence[str] | None,
    said: Mapping[int, str],
    terms: Array | None,
) -> Iterator[Remark]:
    name, values = feature.name, column.values
    gaps = np.flatnonzero(column.gaps)
    remedies = dict(zip(gaps.tolist(), _remedies(feature, gaps, terms), strict=True))
    for row, text in said.items():
        subject = f"{name} {listed([cells[row].strip()])}" if cells else name
        used = remedies.get(row) or f"used {values[row]:g}"
        yield row, f"{subject} {text}, {used}"
    yield from _far_outside(feature, values)
    if feature.unit == "%" and (cells or column.unit != "%"):
        # A spreadsheet shows 28% but holds 0.28, and so does a DataFrame that was read from one.
        may_be_fraction = (values > 0) & (values <= 1) & (100 * values <= feature.usual_range[1])
        for row in np.flatnonzero(may_be_fraction).tolist():
            bare = plain_number(cells[row]) if cells else None
            if not cells or (bare and values[row] in bare[:2]):
                yield row, f"{name} {values[row]:g} was read as {values[row]:g}%, not as a fraction"
    written = cells_at(cells, gaps) if cells else [""] * len(gaps)
    problems = {
        cell: f"{name} {_why_missing(cell)}, "
        for cell in set(written)
        if cell.strip() or not feature.is_tick_box
    }
    for (row, remedy), cell in zip(remedies.items(), written, strict=True):
        if cell in problems and row not in said:
            yield row, problems[cell] + remedy


def _remedies(feature: NumberFeature, rows: Array, terms: Array | None) -> list[str]:
    if isinstance(feature, PlainNumber) and feature.keeps_gaps:
        return ["left to the model as a gap"] * len(rows)
    if terms is None:
        return [f"used {feature.fill:g}"] * len(rows)
    fills = feature.center + feature.scale * terms[rows]
    return [f"used {fill:g} from the other features" for fill in fills.tolist()]


def _unseen(feature: CategoryFeature, column: Column) -> Iterator[Remark]:
    levels = column.levels or ()
    is_new = np.append(match_levels(levels, feature.levels) == NO_LEVEL, False)
    problem = (
        "is unseen or rare in training, pooled with the rare levels"
        if feature.has_other
        else f"is unseen in training, used {feature.stand_in}"
    )
    for row in np.flatnonzero(is_new[column.values]).tolist():
        yield row, f"{feature.name} {listed([levels[column.values[row]]])} {problem}"
