"""Open a table from wherever it is: a path, a sample's name, a named open file or a DataFrame."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pycore.errors import TableError
from pycore.settings import Reading
from pycore.table.column_reader import Expected
from pycore.table.columns import Table
from pycore.table.frames import FrameGrid
from pycore.table.grid import Grid, TypedGrid
from pycore.table.reader import Reader, open_grid
from pycore.table.samples import SAMPLES, open_sample
from pycore.work import Work


class SampleName(NamedTuple):
    """A sample, even where a file has the same name."""

    name: str


class Opened(NamedTuple):
    name: str
    grid: Grid
    is_sample: bool = False


@contextmanager
def opened(
    source: Any, reading: Reading, expected: Collection[str] = (), *, limited: bool = True
) -> Iterator[Opened]:
    if isinstance(source, str) and source in SAMPLES and not Path(source).is_file():
        source = SampleName(source)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        yield Opened("DataFrame", FrameGrid(source))
    elif isinstance(source, Mapping):
        yield Opened("case", TypedGrid([source]))
    elif isinstance(source, list) and all(isinstance(case, Mapping) for case in source):
        yield Opened("cases", TypedGrid(source))
    elif isinstance(source, SampleName):
        grid = open_grid(open_sample(source.name), replace(reading, encoding="utf-8"), expected)
        yield Opened(source.name, grid, is_sample=True)
    else:
        with ExitStack() as stack:
            name, file = _named_file(source, stack)
            grid = open_grid(file, reading, expected, limited=limited)
            try:
                yield Opened(name, grid)
            except TableError as error:
                raise grid.explain(error) from None


def _named_file(source: Any, stack: ExitStack) -> tuple[str, BinaryIO]:
    if isinstance(source, tuple) and len(source) == 2 and hasattr(source[1], "read"):
        return source
    if isinstance(source, bytes):
        return ("table", io.BytesIO(source))
    if not isinstance(source, str | os.PathLike):
        raise TableError(
            f"A table is a path, a sample's name or a DataFrame, not a {type(source).__name__}."
        )
    try:
        file = sys.stdin.buffer if source == "-" else stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
    except OSError as error:
        raise TableError(
            f"Cannot open '{source}': {error.strerror}. Give the path of a table, or a sample: "
            f"{', '.join(SAMPLES)}."
        ) from None
    if not file.seekable():
        # The reader goes over a file's start more than once, which a pipe does not allow.
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        file = copy
    return (Path(source).name, file)


def load_table(
    source: Any, reading: Reading | None = None, expected: Mapping[str, Expected] | None = None
) -> Work[Table]:
    reading = reading or Reading()
    with opened(source, reading, expected or ()) as (name, grid, is_sample):
        return (yield from Reader(grid, reading, expected).read(name, is_sample=is_sample))
