"""The tables that Python programs get: pandas' where it is installed, and else our own."""

import importlib
from collections.abc import Sequence
from functools import cache
from typing import Any

from pycore.plain import Array


@cache
def _pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ModuleNotFoundError:
        return None


def data_frame(data: Any = None, index: Any = None, columns: Any = None, dtype: Any = None) -> Any:
    from pycore.table.dataframe.frame import Frame

    make = _pandas().DataFrame if _pandas() else Frame
    return make(data, index, columns, dtype)


def categorical(codes: Array, levels: Sequence[str]) -> Any:
    """A column of levels, with a gap where the code is -1."""
    from pycore.table.dataframe.series import Series

    make = _pandas().Categorical if _pandas() else Series
    return make.from_codes(codes, levels)


def is_frame(value: object) -> bool:
    return hasattr(value, "iloc") and hasattr(value, "columns")
