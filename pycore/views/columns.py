"""What a table's columns hold."""

from collections.abc import Sequence

import numpy as np

from pycore.charts import explore
from pycore.charts.names import short_names
from pycore.distributions import center_and_scale
from pycore.notices import Notice
from pycore.numerals import number
from pycore.plain import Json
from pycore.randomness import Random
from pycore.recipe.roles import reason_to_leave_out
from pycore.table.columns import Column, Table
from pycore.table.dates import days_of, iso_texts
from pycore.views import blocks
from pycore.work import Progress, Work

MOST_ROWS_DRAWN = 30_000


def inspection(table: Table, questions: Sequence[Notice] = ()) -> Json:
    """`questions` are besides those of its reading."""
    columns, notices = [], [*table.notices, *questions]
    for column in table.columns:
        entry: Json = {"name": column.name, "kind": column.kind, "missing": column.missing}
        if column.kind == "number":
            present = column.present
            found = (
                (center_and_scale(present)[0], float(present.min()), float(present.max()))
                if len(present)
                else (None,) * 3
            )
            entry |= dict(zip(("mean", "min", "max"), found, strict=True))
            if column.unit:
                entry["unit"] = column.unit
        elif column.kind == "category":
            entry["levels"] = list(column.levels or ())
        if reason := reason_to_leave_out(column):
            entry["left_out"] = reason
        columns.append(entry)
    reading = {
        name: value
        for name, value in table.decided.to_json().items()
        if value not in (None, ()) and value is not False
    }
    return {
        "rows": table.rows,
        "notes": [str(notice) for notice in notices],
        "notices": [notice.to_json() for notice in notices],
        "columns": columns,
        "reading": reading,
    }


def spread(column: Column) -> tuple[str, list[float]]:
    """A few words on the values, and the heights of a small histogram."""
    present = column.present
    if not len(present):
        return "no values", []
    if column.levels is None:
        low, high = present.min(), present.max()
        # Bars this small look the same from a sample, so long as it has both ends.
        drawn = present
        if len(present) > MOST_ROWS_DRAWN:
            rows = Random(0, "bars").integers(MOST_ROWS_DRAWN, len(present))
            drawn = np.append(present[rows], (low, high))
        edges = explore.bin_edges(Column(column.name, "number", drawn), 20)
        counts = np.bincount(explore.bin_of(drawn, edges))
        mean = present.mean() if max(-low, high) < 1e290 else center_and_scale(present)[0]
        words = f"{low:.6g} to {high:.6g}, mean {number(mean)}"
        if column.unit:
            words += f" ({column.unit})"
    else:
        counts = np.bincount(present)
        order = np.argsort(-counts, kind="stable")[:20]
        words = f"{len(column.levels):,} distinct"
        if column.kind == "category":
            names = short_names([column.levels[k] for k in order[:3]], 24)
            words = ", ".join(f"{n} ({counts[k]:,})" for n, k in zip(names, order, strict=False))
            if len(column.levels) > 3:
                words += f" and {len(column.levels) - 3:,} more"
        counts = counts[order]
    # A bar with one row among a million is not rounded away.
    return words, (np.ceil(100 * counts / counts.max()) / 100).tolist()


def spread_of_dates(column: Column, order: str | None) -> tuple[str, list[float]]:
    days = Column(column.name, "number", days_of(column, order))
    if not len(days.present):
        return spread(column)
    first, last = iso_texts(np.floor([days.present.min(), days.present.max()]))
    return f"{first} to {last}", spread(days)[1]


def _record(column: Column) -> Json:
    record: Json = {"column": column.name, "kind": column.kind, "missing": column.missing}
    record |= dict.fromkeys(("min", "max", "mean", "unit", "distinct", "levels"))
    present = column.present
    if column.levels is None and len(present):
        record |= {"min": float(present.min()), "max": float(present.max())}
        record |= {"mean": float(center_and_scale(present)[0]), "unit": column.unit}
    elif column.levels is not None:
        record["distinct"] = len(column.levels)
        if column.kind == "category":
            counts = np.bincount(present, minlength=len(column.levels))
            order = np.argsort(-counts, kind="stable")
            record["levels"] = "; ".join(f"{column.levels[k]} ({counts[k]})" for k in order)
    return record | {"left_out": reason_to_leave_out(column)}


def columns_csv(columns: Sequence[Column]) -> Work[str]:
    """Unrounded, and with every level of a category."""
    records = []
    for column in columns:
        records.append(_record(column))
        yield Progress("Summarising", len(records) / len(columns))
    return str(blocks.table("", [], [], records)["csv"])


def column_summary(columns: Sequence[Column]) -> Work[Json]:
    rows, sparks = [], []
    for column in columns:
        words, spark = spread(column)
        reason = reason_to_leave_out(column)
        gaps = (
            f"{column.missing:,} ({column.missing / len(column.values):.1%})"
            if column.missing
            else "0"
        )
        if reason:
            words += f"; left out: {reason}"
        rows.append([column.name, column.kind, gaps, words])
        sparks.append(spark)
        yield Progress("Summarising", len(rows) / len(columns))
    summary = blocks.table("Every column", ["Column", "Kind", "Missing", "Values"], rows)
    return summary | {"rows": rows, "sparks": sparks, "caption": ""}
