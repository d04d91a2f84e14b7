"""Which blanks are gaps, and which rows have none."""

from collections.abc import Sequence

import numpy as np

from pycore.errors import TableError, counted
from pycore.notices import Notice, warning
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.split import Split
from pycore.table.columns import Column, Table


def has_gaps(column: Column) -> bool:
    """Beside one answer alone, a blank is the other answer, as in a tick box."""
    return column.missing > 0 and not column.is_constant


def blank_is_gap(feature: Feature) -> bool:
    """The same for another table, by what the feature saw in training."""
    if isinstance(feature, CategoryFeature):
        return len(feature.labels) - feature.has_missing > 1
    return not (isinstance(feature, NumberFeature) and feature.is_tick_box)


def is_complete(table: Table, names: Sequence[str]) -> Array:
    """For each row, whether it has a value in all these columns."""
    complete = np.ones(table.rows, bool)
    for name in names:
        complete &= ~table[name].gaps
    return complete


def count_incomplete(table: Table, features: Sequence[str]) -> int:
    gappy = [name for name in features if has_gaps(table[name])]
    return int(np.count_nonzero(~is_complete(table, gappy)))


def complete_cases(split: Split, table: Table, features: Sequence[str]) -> Split:
    """Dropping rows after the split leaves the others on the sides that they would be on anyway."""
    gappy = [name for name in features if has_gaps(table[name])]
    complete = is_complete(table, gappy)
    kept = Split(*(rows[complete[rows]] for rows in split))
    if any(len(left) < min(2, len(rows)) for left, rows in zip(kept, split, strict=True)):
        worst = max(gappy, key=lambda name: table[name].missing)
        raise TableError(
            f"Only {np.count_nonzero(complete):,} of {table.rows:,} rows have no gap: too few to "
            f"train and test on. Leave out '{worst}', which has the most gaps, or fill them "
            "(--impute multiple)."
        )
    return kept


def about_dropped(rows: int) -> list[Notice]:
    text = f"Dropped {counted(rows, 'row')} with a gap. The scores hold for complete rows only."
    return [warning("incomplete-rows", text)] if rows else []
