"""One column with labelled rows. Whatever it has of pandas' Series behaves as that does."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from pycore.plain import Array
from pycore.table.dataframe.labels import Indexer, Labels, lacking
from pycore.table.dataframe.text import as_text


class _Category(NamedTuple):
    name: str = "category"
    kind: str = "O"


def _is_gap(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and cell != cell)


def as_values(cells: Any) -> Array:
    """Numbers get NaN for their gaps. Anything else is held as it is, text included."""
    if hasattr(cells, "__array__"):
        values = np.array(cells)
        if values.ndim != 1:
            raise ValueError(f"A column has one dimension, and this has the shape {values.shape}.")
        return values.astype(object) if values.dtype.kind == "U" else values
    cells = list(cells)
    kinds = {np.dtype(kind).kind for kind in set(map(type, cells)) - {type(None)}}
    has_none = any(cell is None for cell in cells)
    if kinds and kinds <= set("iuf"):
        return np.array(cells, float if has_none else None)
    if kinds == {"b"} and not has_none:
        return np.array(cells)
    return np.fromiter(cells, object, len(cells))


class Series(NDArrayOperatorsMixin):
    def __init__(
        self, cells: Any, index: Labels | None = None, name: Any = None, is_category: bool = False
    ) -> None:
        self.values = as_values(cells)
        self.index = Labels(range(len(self.values))) if index is None else index
        self.name, self.is_category = name, is_category

    @classmethod
    def from_codes(cls, codes: Array, levels: Sequence[str]) -> "Series":
        return cls(np.array([*levels, np.nan], object)[codes], is_category=True)

    @property
    def dtype(self) -> Any:
        return _Category() if self.is_category else self.values.dtype

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __contains__(self, label: object) -> bool:
        return label in self.index

    def __bool__(self) -> bool:
        raise ValueError("A column is neither true nor false. Use &, |, .any() or .all().")

    def __repr__(self) -> str:
        return as_text(self.index, {"" if self.name is None else self.name: self.values})

    def __getattr__(self, name: str) -> Any:
        raise lacking("columns", name, vars(Series))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, Series) and each.index != self.index for each in inputs):
            raise ValueError("These columns have different rows. Use .to_numpy() on both.")
        options.pop("out", None)  # `column += 1` makes a new column, and leaves its table alone
        arrays = [each.values if isinstance(each, Series) else each for each in inputs]
        found = getattr(ufunc, method)(*arrays, **options)
        return Series(found, self.index, self.name) if np.shape(found) == self.shape else found

    def take(self, places: Any) -> Any:
        if isinstance(places, int | np.integer):
            return self.values[places]
        return Series(self.values[places], self.index.take(places), self.name, self.is_category)

    def __getitem__(self, key: Any) -> Any:
        return self.take(key if isinstance(key, slice) else self.index.places(key))

    @property
    def loc(self) -> Indexer:
        return Indexer(lambda key: self.take(self.index.places(key)))

    @property
    def iloc(self) -> Indexer:
        return Indexer(self.take)

    def head(self, n: int = 5) -> Any:
        return self.take(slice(n))

    def to_numpy(self, dtype: Any = None, na_value: Any = np.nan) -> Array:
        values, gaps = self.values.copy(), self.isna().values
        if gaps.any():
            values[gaps] = na_value
        return np.asarray(values, dtype)

    def tolist(self) -> list[Any]:
        cells: list[Any] = self.values.tolist()
        return cells

    def to_dict(self) -> dict[Any, Any]:
        return dict(zip(self.index, self, strict=True))

    def item(self) -> Any:
        return self.values.item()

    def isna(self) -> "Series":
        if self.values.dtype.kind == "O":
            gaps = np.fromiter(map(_is_gap, self.values), bool, len(self))
        else:
            gaps = np.isnan(self.values)
        return Series(gaps, self.index, self.name)

    def dropna(self) -> "Series":
        kept: Series = self.take(~self.isna().values)
        return kept

    def unique(self) -> Array:
        gaps = self.isna().values
        return as_values(dict.fromkeys(np.nan if g else c for c, g in zip(self, gaps, strict=True)))

    def value_counts(self) -> "Series":
        counts = dict(Counter(self.dropna()).most_common())
        return Series(counts.values(), Labels(list(counts), self.name), "count")

    def _reduced(self, reduce: Callable[[Array], Any]) -> Any:
        """Gaps are skipped."""
        present = self.values[~self.isna().values]
        return reduce(present) if len(present) else np.nan

    # NumPy hands np.mean(column) to these, with keywords that mean nothing for one dimension.
    def mean(self, **_: Any) -> Any:
        return self._reduced(np.mean)

    def count(self) -> int:
        return len(self) - int(self.isna().values.sum())

    def median(self) -> Any:
        return self._reduced(np.median)

    def std(self, ddof: int = 1, **_: Any) -> Any:
        return self._reduced(
            lambda present: np.std(present, ddof=ddof) if len(present) > ddof else np.nan
        )

    def min(self, **_: Any) -> Any:
        return self._reduced(np.min)

    def max(self, **_: Any) -> Any:
        return self._reduced(np.max)

    def sum(self, **_: Any) -> Any:
        return self.values[~self.isna().values].sum()

    def any(self, **_: Any) -> Any:
        return self.dropna().values.any()

    def all(self, **_: Any) -> Any:
        return self.dropna().values.all()

    def round(self, decimals: int = 0, **_: Any) -> "Series":
        if self.values.dtype.kind not in "iuf":
            return self
        return Series(self.values.round(decimals), self.index, self.name)
