"""Predictions for a table's rows, each with a note on whatever had to be assumed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from pycore.errors import SettingsError, TableError
from pycore.model.coefficients import inference_of, prediction_margins
from pycore.model.exposure import about_exposures, with_counts
from pycore.model.model import Model
from pycore.model.remarks import remarks_on
from pycore.notices import Notice
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.files import opened
from pycore.table.findings import as_notices
from pycore.table.grid import LineGrid
from pycore.table.reader import Reader
from pycore.table.writer import csv_text, csv_with_added
from pycore.work import Progress, Work, row_spans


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
    workings = model.workings(table)
    table = model.with_features(table, workings)
    outputs, margins = np.empty((model.outcome.outputs, table.rows)), np.empty(table.rows)
    sources = model.recipe.sources(table)
    for span in row_spans(table.rows, len(model.recipe.terms)):
        some = [source[span] for source in sources]
        outputs[:, span] = model.forward(model.recipe.encode(some))
        if interval:
            margins[span] = prediction_margins(model, some)
    overflows = ~np.isfinite(outputs).all(axis=0)
    outputs[:, overflows] = np.nan
    remarks = chain(
        remarks_on(model, table, workings, given, on_units or {}),
        ((row, "too extreme to compute") for row in np.flatnonzero(overflows).tolist()),
    )
    added = model.outcome.columns(outputs, model.settings)
    if exposure := model.outcome.exposure:
        added = with_counts(added["prediction"], table[exposure])
        remarks = chain(remarks, about_exposures(table[exposure]))
    if interval:
        added |= {"lower": outputs[0] - margins, "upper": outputs[0] + margins}
    notes = [""] * table.rows
    for row, text in remarks:
        notes[row] = f"{notes[row]}; {text}" if notes[row] else text
    return added | {"note": notes}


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
                features = Table("", [found.column for found in typed], reading=reading)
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
        write(csv_with_added(list(block.given.values()), block.added.values()))
        rows += block.features.rows
        noted += block.features.rows - block.added["note"].count("")
        yield Progress("Predicting", block.done)
    return rows, noted
