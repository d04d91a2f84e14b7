"""Write a file whole or not at all, and never under a name that promises another format."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pycore.errors import PycoreError

TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".data", ".dat", ".arff", ".parquet"}
    | {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"}
)
_OTHER_SUFFIXES = frozenset({".gz", ".zip", ".pdf", ".docx", ".json", ".pycore"})


def check_name(path: str | os.PathLike[str], suffix: str) -> None:
    """`suffix` is that of the format that would be written."""
    own = Path(path).suffix.lower()
    if own != suffix and own in TABLE_SUFFIXES | _OTHER_SUFFIXES:
        opens = ", which every spreadsheet opens" if suffix == ".csv" else ""
        raise PycoreError(
            f"What would be written is {suffix[1:].upper()}{opens}, and not what the name "
            f"'{path}' says. Name it '{Path(path).with_suffix(suffix)}'."
        )


@contextmanager
def replacing(path: str | os.PathLike[str], suffix: str) -> Iterator[Path]:
    """A new file beside `path` that takes its place only once it is whole."""
    check_name(path, suffix)
    target = Path(path).resolve()
    draft = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        if target.exists() and not target.is_file():
            raise PycoreError(f"'{path}' is not an ordinary file. Name a file to write.")
        # A file that was private stays private.
        draft.touch(target.stat().st_mode if target.exists() else 0o666)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise PycoreError(
            f"Cannot write '{path}': {error.strerror or error}. Choose another path."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
