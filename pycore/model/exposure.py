"""From a rate to a new case's count, natively and in an export."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pycore.graph import Operations
from pycore.plain import Array
from pycore.table.columns import Column


def with_counts(rates: Array, exposure: Column) -> dict[str, Array]:
    """What predicting adds to a table. A case without an exposure above 0 has only its rate."""
    usable = np.where(exposure.values > 0, exposure.values, np.nan)
    return {"prediction": rates * usable, "rate": rates}


def about_exposures(exposure: Column) -> Iterator[tuple[int, str]]:
    for row in np.flatnonzero(~(exposure.values > 0)).tolist():
        yield row, f"only the rate is given, since a count needs {exposure.name} above 0"


def exported_counts(do: Operations, rates: Any, exposures: Any) -> Any:
    is_usable = do.apply("less", do.number(0.0), exposures)
    return do.multiply(rates, do.replace(exposures, is_usable, 0.0, np.nan))
