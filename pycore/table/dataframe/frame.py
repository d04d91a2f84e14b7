"""A small table for where pandas is absent. Whatever it has of a DataFrame behaves as that does."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pycore.plain import Array, Json
from pycore.table.dataframe.groups import DESCRIPTION, Groups, described
from pycore.table.dataframe.labels import Indexer, Labels, lacking
from pycore.table.dataframe.series import Series
from pycore.table.dataframe.text import as_text, full_text
from pycore.table.writer import csv_text


def _by_column(data: Any, names: Any) -> Mapping[Any, Any]:
    """From columns by name, from records, or from rows of cells."""
    if isinstance(data, Mapping):
        return data
    rows = [] if data is None else list(data)
    if all(isinstance(row, Mapping) for row in rows):
        if names is None:
            names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name, np.nan) for row in rows] for name in names}
    columns = list(zip(*rows, strict=True))
    return dict(zip(range(len(columns)) if names is None else names, columns, strict=True))


class Frame:
    def __init__(
        self, data: Any = None, index: Any = None, columns: Any = None, dtype: Any = None
    ) -> None:
        given = _by_column(data, columns)
        if index is None:
            first = next(iter(given.values()), ())
            index = first.index if isinstance(first, Series) else range(len(first))
        self.index = index if isinstance(index, Labels) else Labels(index)
        self.attrs: Json = {}
        self._columns: dict[Any, Series] = {}
        self._columns_name = None
        for name, cells in given.items():
            self[name] = cells if dtype is None else np.array(cells, dtype)

    def __setitem__(self, name: Any, cells: Any) -> None:
        if isinstance(cells, str) or not np.iterable(cells):
            cells = [cells] * len(self)
        if isinstance(cells, Series) and cells.index != self.index:
            raise ValueError(f"The column {name!r} is of other rows. Use .to_numpy() on it.")
        column = Series(cells, self.index, name, isinstance(cells, Series) and cells.is_category)
        if len(column) != len(self):
            raise ValueError(f"The column {name!r} has {len(column)} rows, and not {len(self)}.")
        self._columns[name] = column

    def _like(self, columns: Mapping[Any, Any], index: Labels) -> "Frame":
        made = Frame(columns, index)
        made.attrs, made._columns_name = dict(self.attrs), self._columns_name
        return made

    @property
    def columns(self) -> Labels:
        return Labels(list(self._columns), self._columns_name)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self._columns)

    @property
    def empty(self) -> bool:
        return 0 in self.shape

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._columns)

    def items(self) -> Iterator[tuple[Any, Series]]:
        return iter(self._columns.items())

    def __repr__(self) -> str:
        return as_text(self.index, {name: column.values for name, column in self.items()})

    def __getattr__(self, name: str) -> Series:
        if name not in self.__dict__.get("_columns", ()):
            raise lacking("tables", name, vars(Frame))
        return self._columns[name]

    def _take(self, rows: Any, columns: Any = slice(None)) -> Any:
        if np.ndim(columns) == 0 and not isinstance(columns, slice):
            return self._columns[self.columns[columns]].take(rows)
        names = self.columns.take(columns)
        taken = {name: self._columns[name].take(rows) for name in names}
        if isinstance(rows, int | np.integer):
            return Series(taken.values(), names, self.index[rows])
        return self._like(taken, self.index.take(rows))

    def __getitem__(self, key: Any) -> Any:
        """A column, a list of columns, or rows by a condition or a slice."""
        if isinstance(key, slice):
            return self._take(key)
        if np.ndim(key) and np.asarray(key).dtype == bool:
            return self._take(self.index.places(key))
        return self._take(slice(None), self.columns.places(key))

    @property
    def loc(self) -> Indexer:
        def find(key: Any) -> Any:
            rows, columns = key if isinstance(key, tuple) else (key, slice(None))
            return self._take(self.index.places(rows), self.columns.places(columns))

        return Indexer(find)

    @property
    def iloc(self) -> Indexer:
        return Indexer(lambda key: self._take(*key) if isinstance(key, tuple) else self._take(key))

    def head(self, n: int = 5) -> Any:
        return self._take(slice(n))

    def dropna(self, *, subset: Any = None) -> Any:
        has_gap = np.zeros(len(self), bool)
        for name in [subset] if isinstance(subset, str) else subset or self:
            has_gap |= self[name].isna().values
        return self._take(~has_gap)

    def sort_values(self, by: Any, *, ascending: bool = True) -> Any:
        """By one column. Ties keep their order, and gaps come last."""
        cells, gaps = self[by].tolist(), self[by].isna().values
        order = sorted(np.flatnonzero(~gaps), key=cells.__getitem__, reverse=not ascending)
        return self._take(np.array([*order, *np.flatnonzero(gaps)], np.intp))

    def describe(self) -> "Frame":
        """Of its columns of numbers."""
        numbers = {n: described(c) for n, c in self.items() if c.values.dtype.kind in "iuf"}
        return Frame(numbers, DESCRIPTION)

    def groupby(self, by: Any) -> Groups:
        """By one column."""
        if isinstance(by, list):
            raise ValueError("Without pandas, rows are grouped by one column. Give its name.")
        return Groups(self, by)

    def round(self, decimals: int = 0) -> "Frame":
        return self._like(
            {name: column.round(decimals) for name, column in self.items()}, self.index
        )

    def assign(self, **columns: Any) -> "Frame":
        return self._like(self._columns | columns, self.index)

    def set_axis(self, labels: Any) -> "Frame":
        index = Labels(labels, getattr(labels, "name", None))
        columns = {n: Series(c.values, index, n, c.is_category) for n, c in self.items()}
        return self._like(columns, index)

    def set_index(self, name: Any) -> "Frame":
        others = {other: column for other, column in self.items() if other != name}
        return self._like(others, self.index).set_axis(self[name])

    def rename_axis(self, name: Any = None, *, columns: Any = None) -> "Frame":
        made = self.set_axis(Labels(self.index, name or self.index.name))
        made._columns_name = columns or self._columns_name
        return made

    def to_numpy(self, dtype: Any = None) -> Array:
        columns = [column.values for _, column in self.items()]
        return np.asarray(np.column_stack(columns) if columns else np.empty(self.shape), dtype)

    @property
    def values(self) -> Array:
        return self.to_numpy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.to_numpy(dtype)

    def to_dict(self, orient: str = "dict") -> Any:
        if orient == "records":
            rows = zip(*self._columns.values(), strict=True)
            return [dict(zip(self, row, strict=True)) for row in rows]
        if orient not in ("dict", "list"):
            raise ValueError("Without pandas, `orient` is dict, list or records.")
        convert = Series.tolist if orient == "list" else Series.to_dict
        return {name: convert(column) for name, column in self.items()}

    def to_csv(self, path: Any = None, *, index: bool = True) -> str | None:
        """Unlike pandas', it keeps a spreadsheet from taking a text for a formula."""
        columns: list[Any] = [(self.index.name or "", self.index)] if index else []
        text = csv_text(
            [str(name), *map(full_text, cells)] for name, cells in [*columns, *self.items()]
        )
        if path is None:
            return text
        Path(path).write_text(text, encoding="utf-8")
        return None
