"""Summaries of a table's columns, whole or by the levels of one of them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pycore.table.dataframe.labels import Labels, lacking
from pycore.table.dataframe.series import Series

if TYPE_CHECKING:
    from pycore.table.dataframe.frame import Frame

_SUMMARIES = ("count", "max", "mean", "median", "min", "std", "sum")
DESCRIPTION = ("count", "mean", "std", "min", "25%", "50%", "75%", "max")


def described(column: Series) -> list[float]:
    present = column.dropna().values
    ends = np.quantile(present, [0, 0.25, 0.5, 0.75, 1]) if len(present) else [np.nan] * 5
    return [float(len(present)), column.mean(), column.std(), *ends]


class Groups:
    """What `groupby` gives. `chosen` is one column's name, or a list of them."""

    def __init__(self, frame: "Frame", by: Any, chosen: Any = None) -> None:
        self._frame, self._by = frame, by
        self._chosen = [name for name in frame if name != by] if chosen is None else chosen
        rows: dict[Any, list[int]] = {}
        for place, level in enumerate(frame[by]):
            if level is not None and level == level:
                rows.setdefault(level, []).append(place)
        self._levels = Labels(sorted(rows), by)
        self._rows = [np.array(rows[level]) for level in self._levels]

    def __getitem__(self, chosen: Any) -> "Groups":
        return Groups(self._frame, self._by, chosen)

    def size(self) -> Series:
        return Series(map(len, self._rows), self._levels)

    def _summary(self, how: str, name: Any) -> Series:
        column = self._frame[name]
        return Series(
            (getattr(column.take(rows), how)() for rows in self._rows), self._levels, name
        )

    def __getattr__(self, how: str) -> Callable[[], Any]:
        if how not in _SUMMARIES:
            raise lacking("groups", how, (*_SUMMARIES, "size"))

        def summarise() -> Any:
            if not isinstance(self._chosen, list):
                return self._summary(how, self._chosen)
            return type(self._frame)({name: self._summary(how, name) for name in self._chosen})

        return summarise
