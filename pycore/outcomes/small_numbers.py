"""An outcome of a few whole numbers, which may be classes, counts or amounts."""

import re

import numpy as np

from pycore.table.columns import Column

MOST_VALUES, ROWS_FOR_EACH = 10, 5
_AMOUNT = re.compile(r"\b(n|num|number|count|visits|children|days|years|age|score|total)\b")


def may_be_codes(column: Column) -> bool:
    """Nothing in the data tells grades 1 to 5 from five kinds, so the person is asked."""
    few = column.few_values if column.levels is None else None
    if few is None or not 2 < len(few) <= MOST_VALUES or np.any(few % 1):
        return False
    return len(column.present) >= ROWS_FOR_EACH * len(few)


def is_named_as_amount(column: Column) -> bool:
    """It only suggests the answer, until one is given."""
    return bool(_AMOUNT.search(column.name.casefold().replace("_", " ")))
