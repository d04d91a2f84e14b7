"""Cells from a DataFrame, or from a file that a library reads into one."""

import importlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pycore import limits
from pycore.errors import TableError, import_extra
from pycore.table.categories import tidy
from pycore.table.cells import exact_text
from pycore.table.findings import Finding
from pycore.table.grid import HEAD_RECORDS, Block, Cells, Grid
from pycore.table.header import unique_names
from pycore.table.layout import Layout
from pycore.table.records import Record
from pycore.table.source import Source
from pycore.work import row_spans

STATISTICS_FORMATS = {
    "Stata": "read_dta",
    "SPSS": "read_sav",
    "SPSS portable": "read_por",
    "SAS": "read_sas7bdat",
    "SAS transport": "read_xport",
}


def _texts(series: Any) -> list[str]:
    cells = zip(series.tolist(), series.isna().tolist(), strict=True)
    return ["" if gap else exact_text(cell) for cell, gap in cells]


def _type_of(series: Any) -> str | None:
    if series.dtype.name == "category":
        return "category"
    if series.dtype.kind in "fiuM":
        return "date" if series.dtype.kind == "M" else "number"
    types = set(map(type, series.dropna().tolist()))
    return "text" if types and all(issubclass(each, str) for each in types) else None


class FrameGrid(Grid):
    def __init__(self, frame: Any) -> None:
        limits.COLUMNS.check(frame.shape[1], "The table has")
        self._frame = frame
        findings: list[Finding] = []
        header = [tidy(" ".join(map(str, n)) if isinstance(n, tuple) else str(n)) for n in frame]
        self.layout = Layout(unique_names(header, findings), [Record(0, header)], findings=findings)
        types = (_type_of(series) for _, series in frame.items())
        self.types = {place: kind for place, kind in enumerate(types) if kind}

    def sample(self) -> list[Sequence[str]]:
        return [_texts(series) for _, series in self._frame.iloc[:HEAD_RECORDS].items()]

    def _pieces(self) -> Iterable[tuple[Any, float]]:
        rows, width = self._frame.shape
        return ((self._frame.iloc[s], s.stop / rows) for s in row_spans(rows, width // 10))

    def blocks(self, plain: Collection[int]) -> Iterator[Block]:
        first = 1
        for piece, done in self._pieces():
            columns = enumerate(series for _, series in piece.items())
            cells = [_cells(series, place in plain) for place, series in columns]
            yield Block(cells, range(first, first + len(piece)), done)
            first += len(piece)


def _cells(series: Any, plain: bool) -> Cells:
    if plain and series.dtype.kind in "fiu":
        values = np.array(series.to_numpy(dtype=np.float64, na_value=np.nan))
        if not np.isinf(values).any():
            return values
    return _texts(series)


class ParquetGrid(FrameGrid):
    def __init__(self, source: Source) -> None:
        parquet = import_extra("pyarrow.parquet", "parquet")
        try:
            self._file = parquet.ParquetFile(source.seekable())
        except (ValueError, OSError):
            raise _damaged(source.format) from None
        first = next(iter(self._pieces()), None)
        super().__init__(first[0] if first else self._file.schema_arrow.empty_table().to_pandas())

    def _pieces(self) -> Iterator[tuple[Any, float]]:
        rows = 0
        try:
            for batch in self._file.iter_batches():
                rows += batch.num_rows
                yield batch.to_pandas(ignore_metadata=True), rows / self._file.metadata.num_rows
        except (ValueError, OSError):
            raise _damaged("Parquet") from None


def statistics_grid(source: Source, encoding: str | None) -> FrameGrid:
    """A Stata, SPSS or SAS file. Its own codes for missing are gaps."""
    pyreadstat = importlib.import_module("pyreadstat")
    read = getattr(pyreadstat, STATISTICS_FORMATS[source.format])
    options = {"encoding": encoding} if encoding and source.format != "SPSS portable" else {}
    try:
        frame, about = read(source.seekable(), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError):
        raise _damaged(source.format) from None
    grid_findings = []
    for name, labels in about.variable_value_labels.items():
        values = frame[name].dropna()
        # A few labels among amounts, such as 99 for refused, do not make a category.
        if values.isin(labels).all():
            frame[name] = frame[name].map(labels).astype("category")
        elif present := sorted(set(values) & set(labels)):
            shown = ", ".join(f"{exact_text(value)} is '{labels[value]}'" for value in present[:4])
            wording = "Only some values have a label, so the numbers were kept: {}."
            grid_findings.append(Finding("value-labels", wording, f"in '{name}', {shown}", name))
    grid = FrameGrid(frame)
    grid.layout.findings.extend(grid_findings)
    return grid


def _damaged(kind: str) -> TableError:
    return TableError(f"The {kind} file is damaged or cut short. Copy it again.")
