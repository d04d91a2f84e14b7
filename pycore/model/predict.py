"""Predictions for a table's rows, each with a note on whatever had to be assumed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pycore.errors import SettingsError, TableError, listed
from pycore.model.coefficients import inference_of, prediction_margins
from pycore.model.model import Model
from pycore.notices import Notice
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, NumberFeature
from pycore.recipe.recipe import Recipe
from pycore.settings import Reading
from pycore.table.categories import match_levels
from pycore.table.cells import is_number_gap, plain_number
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.table.files import opened
from pycore.table.findings import as_notices
from pycore.table.grid import LineGrid
from pycore.table.reader import Reader
from pycore.table.writer import csv_text
from pycore.work import Progress, Work, row_spans

Remark = tuple[int, str]


@dataclass(frozen=True, eq=False)
class Predicted:
    """A block of rows: the cells as given, the features as read, and the columns to add."""

    given: Mapping[str, Sequence[str]]
    features: Table
    added: dict[str, Any]
    done: float = 1.0


def has_intervals(model: Model) -> bool:
    inference = inference_of(model)
    return inference is not None and inference.residual_deviation is not None


def predict_table(
    model: Model,
    table: Table,
    given: Mapping[str, Sequence[str]],
    on_units: Mapping[str, Mapping[int, str]] | None = None,
    *,
    interval: bool = False,
) -> dict[str, Any]:
    """The columns prediction, p_<class>... and note.

    `given` holds cells to quote in notes, and `on_units` what the reader said of them, by row.
    """
    if interval and not has_intervals(model):
        raise SettingsError(
            "Prediction intervals need an exact, unpenalised fit of a number, on more rows than "
            "it has terms."
        )
    outputs, margins = np.empty((model.outcome.outputs, table.rows)), np.empty(table.rows)
    sources = model.recipe.sources(table)
    for span in row_spans(table.rows, len(model.recipe.terms)):
        some = [source[span] for source in sources]
        outputs[:, span] = model.forward(model.recipe.encode(some))
        if interval:
            margins[span] = prediction_margins(model, some)
    overflows = ~np.isfinite(outputs).all(axis=0)
    outputs[:, overflows] = np.nan
    remarks = defaultdict(list)
    for row, text in _remarks(model, table, given, on_units or {}):
        remarks[row].append(text)
    for row in np.flatnonzero(overflows).tolist():
        remarks[row].append("too extreme to compute")
    added = model.outcome.columns(outputs, model.settings)
    if interval:
        added |= {"lower": outputs[0] - margins, "upper": outputs[0] + margins}
    notes = [""] * table.rows
    for row, texts in remarks.items():
        notes[row] = "; ".join(texts)
    return added | {"note": notes}


def _remarks(
    model: Model,
    table: Table,
    given: Mapping[str, Sequence[str]],
    on_units: Mapping[str, Mapping[int, str]],
) -> Iterator[Remark]:
    from_others = _filled_from_others(model.recipe, table)
    for place, feature in enumerate(model.recipe.features):
        column, cells = table[feature.name], given.get(feature.name)
        if isinstance(feature, NumberFeature):
            said = on_units.get(feature.name, {})
            if feature.name in table.remarks:
                said = dict.fromkeys(range(table.rows), table.remarks[feature.name])
            yield from _about_numbers(feature, column, cells, said, from_others.get(place))
            continue
        if not isinstance(feature, CategoryFeature):
            continue
        yield from _unseen(feature, column.as_category())
        remedy = "treated as its own level" if feature.has_missing else "used the average level"
        if place in from_others:
            remedy = "filled from the other features"
        for row in np.flatnonzero(column.gaps).tolist():
            cell = cells[row] if cells and column.levels is None else ""
            yield row, f"{feature.name} {_why_missing(cell)}, {remedy}"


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

    def remedy(row: int) -> str:
        if terms is None:
            return f"used {feature.fill:g}"
        return f"used {feature.center + feature.scale * terms[row]:g} from the other features"

    for row, text in said.items():
        subject = f"{name} {listed([cells[row].strip()])}" if cells else name
        used = remedy(row) if np.isnan(values[row]) else f"used {values[row]:g}"
        yield row, f"{subject} {text}, {used}"
    for row in np.flatnonzero(feature.far_outside(values)).tolist():
        usual = f"{feature.low:g} to {feature.high:g}"
        yield row, f"{name} {values[row]:g} is far outside the training range ({usual})"
    if feature.unit == "%" and (cells or column.unit != "%"):
        # A spreadsheet shows 28% but holds 0.28, and so does a DataFrame that was read from one.
        may_be_fraction = (values > 0) & (values <= 1) & (100 * values <= feature.usual_range[1])
        for row in np.flatnonzero(may_be_fraction).tolist():
            bare = plain_number(cells[row]) if cells else None
            if not cells or (bare and values[row] in bare[:2]):
                yield row, f"{name} {values[row]:g} was read as {values[row]:g}%, not as a fraction"
    for row in np.flatnonzero(column.gaps).tolist():
        cell = cells[row] if cells else ""
        if row not in said and (cell.strip() or not feature.is_tick_box):
            yield row, f"{name} {_why_missing(cell)}, {remedy(row)}"


def _unseen(feature: CategoryFeature, column: Column) -> Iterator[Remark]:
    levels = column.levels or ()
    is_new = np.append(match_levels(levels, feature.levels) == NO_LEVEL, False)
    problem = (
        "is unseen or rare in training, pooled with the rare levels"
        if feature.has_other
        else "is unseen in training, used the average level"
    )
    for row in np.flatnonzero(is_new[column.values]).tolist():
        yield row, f"{feature.name} {listed([levels[column.values[row]]])} {problem}"


def predict_blocks(
    model: Model,
    source: Any,
    reading: Reading,
    tell: Callable[[Notice], None],
    *,
    interval: bool = False,
) -> Iterator[Predicted]:
    """Go through a file of any length in bounded memory. `tell` hears how it was read."""
    expected = model.expected(with_outcome=False)
    with opened(source, reading, expected, limited=False) as (_, grid, _):
        if isinstance(grid, LineGrid):
            grid.keeps_empty_rows = True
        reader = Reader(grid, reading, expected)
        model.require_features(reader.names)
        rows = 0
        for block in grid.blocks(()):
            if block.lines:
                typed = reader.typed_block(block)
                features = Table("", [found.column for found in typed])
                on_units = {found.column.name: found.remarks for found in typed}
                given: Any = dict(zip(reader.names, block.columns, strict=True))
                added = predict_table(model, features, given, on_units, interval=interval)
                yield Predicted(given, features, added, block.done)
                rows += features.rows
        if not rows:
            raise TableError("The file has column names but no rows. Add the cases below them.")
        for notice in as_notices(reader.streamed_findings()):
            tell(notice)


def input_names(given: Sequence[str], added: Sequence[str]) -> list[str]:
    """The input's names, with any that the output needs for itself set aside."""
    names = []
    for name in given:
        free = name
        while free in added or (free != name and free in given):
            free += "_input"
        names.append(free)
    return names


def write_predictions(
    blocks: Iterator[Predicted], write: Callable[[str], object]
) -> Work[tuple[int, int]]:
    """Write CSV, and return how many rows there were and how many have a note."""
    rows = noted = 0
    for block in blocks:
        if not rows:
            names = input_names(list(block.given), list(block.added)) + list(block.added)
            write(csv_text([name] for name in names))
        added = (_texts(column) for column in block.added.values())
        write(csv_text([*block.given.values(), *added]))
        rows += block.features.rows
        noted += sum(map(bool, block.added["note"]))
        yield Progress("Predicting", block.done)
    return rows, noted


def _texts(column: Array | list[str]) -> list[str]:
    if isinstance(column, list):
        return column
    return [repr(value) if value == value else "" for value in column.tolist()]
