"""A file's bytes: unpacked if need be, within the size limit, and recognised by their start."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import IO, Any, BinaryIO, cast

from pycore import limits
from pycore.errors import Choice, TableError, listed, suggestion
from pycore.output import TABLE_SUFFIXES

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_START_BYTES, _AHEAD_BYTES = 65_536, 1 << 22
_FORMATS = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "SPSS": rb"\$FL[23]",
    "SPSS portable": rb"(?s:.{40}.{0,6}SPSS PORT FILE)",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "ARFF": rb"(?i:(?:\xef\xbb\xbf)?(?:\s|%[^\n]*\n)*+@relation\s)",
}
_NOT_TABLES = {
    "a PDF": rb"%PDF",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8",
    "a text document": rb"\{\\rtf",
    "a Pycore Lab project": rb"pycore-project [0-9]+\n",
    "a database": rb"SQLite format",
    "a web page": rb"(?i:<!doctype|<html)",
    "XML": rb"<\?xml",
    "JSON (perhaps a model file)": rb'\{["\n]',
    "JSON": rb"\[[{\n]",
}
_DAMAGED_ZIP = "The zip file or workbook is damaged, cut short or locked with a password."


class Source:
    """`limited` is off for work that streams, and so needs no limit on size.

    `members` are the tables in a zip, if it has several, and `member` is the one that is read.
    """

    def __init__(self, file: BinaryIO, member: str | None = None, *, limited: bool = True) -> None:
        self._limited = limited
        self.size = file.seek(0, io.SEEK_END)
        if limited:
            limits.FILE_BYTES.check(self.size, "The file has")
        self._file = file = cast(BinaryIO, _ReadAhead(cast(Any, file), _AHEAD_BYTES))
        file.seek(0)
        magic = file.read(4)
        self._is_gzip = magic.startswith(_GZIP)
        self._archive: zipfile.ZipFile | None = None
        self.members: Sequence[str] = ()
        self.member = ""
        if magic == _ZIP:
            self._open_zip(member)
        start = self.rewound().read(_START_BYTES)
        if limited and self._is_gzip:
            file.seek(-4, io.SEEK_END)
            declared = int.from_bytes(file.read(4), "little")
            # A cut-off file ends in noise, which deflate's best ratio (1032) often gives away.
            if declared <= 1032 * self.size:
                limits.FILE_BYTES.check(declared, "Unpacked, the file would have")
        for what, pattern in _NOT_TABLES.items():
            if re.match(pattern, start):
                raise TableError(
                    f"This file is {what}, not a table. Export the data as CSV or as a workbook."
                )
        self.format = next((name for name, p in _FORMATS.items() if re.match(p, start)), "text")

    def _open_zip(self, wanted: str | None) -> None:
        try:
            archive = zipfile.ZipFile(self._file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise TableError(f"{_DAMAGED_ZIP} Copy it again.") from None
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:
            return  # an office document, which calamine reads whole
        tables = _tables_among(names)
        if not tables:
            raise TableError(
                f"The zip file holds no table or workbook, but {listed(names, 4) or 'nothing'}. "
                "Choose a CSV file or a spreadsheet."
            )
        if len(tables) > 1 and wanted not in tables:
            problem = (
                f"The zip file holds several tables: {listed(tables)}. Choose one (--sheet)."
                if wanted is None
                else f"The zip file holds no table '{wanted}'. {suggestion(wanted, tables)}"
            )
            raise TableError(problem, sheet_choices(tables))
        self._archive, self.member = archive, str(wanted) if len(tables) > 1 else tables[0]
        self.members = tables if len(tables) > 1 else ()
        if self._limited:
            size = archive.getinfo(self.member).file_size
            limits.FILE_BYTES.check(size, "Unpacked, the file would have")

    @property
    def done(self) -> float:
        return self._file.tell() / max(self.size, 1)

    def rewound(self) -> BinaryIO:
        self._file.seek(0)
        packed: IO[bytes] | gzip.GzipFile
        if self._archive:
            try:
                packed = self._archive.open(self.member)
            except (zipfile.BadZipFile, RuntimeError, ValueError, OSError):
                raise TableError(f"{_DAMAGED_ZIP} Unpack it first.") from None
        elif self._is_gzip:
            packed = gzip.GzipFile(fileobj=self._file, mode="rb")
        else:
            return self._file
        return cast(BinaryIO, io.BufferedReader(_Unpacked(packed, self._limited), 1 << 16))

    def seekable(self) -> BinaryIO:
        """For a library that reads here and there in the file."""
        stream = self.rewound()
        return stream if stream.seekable() else io.BytesIO(stream.read())


def sheet_choices(names: Sequence[str]) -> list[Choice]:
    return [Choice(f"Open {listed([name])}", "sheet", (name,)) for name in names[:20]]


def _tables_among(names: Sequence[str]) -> list[str]:
    """Archives also hold folders, hidden files and a README."""
    paths = {name: PurePosixPath(name) for name in names if not name.endswith("/")}
    shown = {n: p for n, p in paths.items() if not any(s.startswith((".", "__")) for s in p.parts)}
    for suffixes in (TABLE_SUFFIXES, {".txt", ""}):
        if found := [name for name, path in shown.items() if path.suffix.lower() in suffixes]:
            return found
    return []


class _ReadAhead(io.BufferedReader):
    """In a browser each read is a trip to another process, so reads must be large. `tell` counts
    only what was passed on, so that the first rows foretell how many there will be."""

    def read1(self, size: int = -1, /) -> bytes:
        return self.read(size)

    def close(self) -> None:
        """The file belongs to whoever opened it."""


class _Unpacked(io.RawIOBase):
    """Counts what is unpacked, since the size that a file declares may be wrong."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, limited: bool) -> None:
        self._stream = stream
        self._limited = limited

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: object) -> int:
        view = memoryview(cast(bytearray, buffer))
        try:
            piece = self._stream.read(len(view))
        except (EOFError, OSError, zlib.error, zipfile.BadZipFile):
            raise TableError("The packed file is damaged or cut short. Copy it again.") from None
        if self._limited:
            limits.FILE_BYTES.check(self._stream.tell(), "Unpacked, the file has at least")
        view[: len(piece)] = piece
        return len(piece)
