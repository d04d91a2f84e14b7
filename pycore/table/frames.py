"""Cells from a pandas DataFrame or a Parquet file. Native only."""

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pycore import limits
from pycore.core import row_spans
from pycore.errors import TableError, import_extra
from pycore.settings import Reading
from pycore.table.categories import tidy
from pycore.table.cells import exact_text
from pycore.table.grid import HEAD_RECORDS, Block, Cells, Grid
from pycore.table.layout import Layout, unique_names
from pycore.table.source import Source


def _texts(series: Any) -> list[str]:
    cells = zip(series.tolist(), series.isna().tolist(), strict=True)
    return ["" if gap else exact_text(cell) for cell, gap in cells]


class FrameGrid(Grid):
    def __init__(self, frame: Any) -> None:
        super().__init__()
        limits.COLUMNS.check(frame.shape[1], "The table has")
        self._frame = frame
        notes: list[str] = []
        header = [tidy(str(name)) for name in frame.columns]
        self.layout = Layout(
            unique_names(header, notes), header, 1, 2, len(header), frozenset(), notes
        )
        self.decided = Reading()

    def sample(self) -> list[Sequence[str]]:
        return [_texts(series) for _, series in self._frame.iloc[:HEAD_RECORDS].items()]

    def _pieces(self) -> Iterable[tuple[Any, float]]:
        rows, width = self._frame.shape
        return ((self._frame.iloc[s], s.stop / rows) for s in row_spans(rows, width // 10))

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        for piece, done in self._pieces():
            columns = enumerate(series for _, series in piece.items())
            yield Block([_cells(series, place in plain) for place, series in columns], done)


def _cells(series: Any, plain: bool) -> Cells:
    if plain and series.dtype.kind in "fiu":
        values = np.array(series.to_numpy(dtype=np.float64, na_value=np.nan))
        if not np.isinf(values).any():
            return values
    return _texts(series)


class ParquetGrid(FrameGrid):
    def __init__(self, source: Source) -> None:
        parquet = import_extra("pyarrow.parquet", "parquet")
        stream = source.rewound()
        try:
            self._file = parquet.ParquetFile(
                stream if stream.seekable() else io.BytesIO(stream.read())
            )
        except (ValueError, OSError):
            raise TableError(_DAMAGED) from None
        first = next(iter(self._pieces()), None)
        super().__init__(first[0] if first else self._file.schema_arrow.empty_table().to_pandas())

    def _pieces(self) -> Iterator[tuple[Any, float]]:
        rows = 0
        try:
            for batch in self._file.iter_batches():
                rows += batch.num_rows
                yield batch.to_pandas(ignore_metadata=True), rows / self._file.metadata.num_rows
        except (ValueError, OSError):
            raise TableError(_DAMAGED) from None


_DAMAGED = "The Parquet file is damaged or cut short. Copy it again."
