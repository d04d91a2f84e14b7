"""A file's bytes: unpacked if need be, within the size limit, and recognised by their start."""

import gzip
import io
import zlib
from typing import BinaryIO, cast

from pycore import limits
from pycore.errors import TableError

_GZIP = b"\x1f\x8b"
_FORMATS = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
_NOT_TABLES = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"{\\rtf": "a text document",
    b"$FL2": "an SPSS file",
    b"<stata_dta>": "a Stata file",
    b"SQLite format": "a database",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b'{"': "JSON (perhaps a model file)",
    b"{\n": "JSON (perhaps a model file)",
    b"[{": "JSON",
    b"[\n": "JSON",
}


class Source:
    """`limited` is off for work that streams, and so needs no limit on size."""

    def __init__(self, file: BinaryIO, *, limited: bool = True) -> None:
        self._file = file
        self._limited = limited
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)
        self._packed = file.read(2) == _GZIP
        if limited:
            limits.FILE_BYTES.check(self.size, "The file has")
        start = self.rewound().read(16)
        if limited and self._packed:
            file.seek(-4, io.SEEK_END)
            declared = int.from_bytes(file.read(4), "little")
            # A cut-off file ends in noise, which deflate's best ratio (1032) often gives away.
            if declared <= 1032 * self.size:
                limits.FILE_BYTES.check(declared, "Unpacked, the file would have")
        for magic, what in _NOT_TABLES.items():
            if start.startswith(magic):
                raise TableError(
                    f"This file is {what}, not a table. Export the data as CSV or as a workbook."
                )
        self.format = _FORMATS.get(start[:4], "text")

    @property
    def done(self) -> float:
        return self._file.tell() / max(self.size, 1)

    def rewound(self) -> BinaryIO:
        self._file.seek(0)
        if not self._packed:
            return self._file
        return cast(BinaryIO, io.BufferedReader(_Unpacked(self._file, self._limited), 1 << 16))


class _Unpacked(io.RawIOBase):
    """Counts what gzip gives, since the size that a file declares may be wrong."""

    def __init__(self, file: BinaryIO, limited: bool) -> None:
        self._stream = gzip.GzipFile(fileobj=file, mode="rb")
        self._limited = limited

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: object) -> int:
        try:
            count = self._stream.readinto(cast(bytearray, buffer))
        except (EOFError, OSError, zlib.error):
            raise TableError("The gzip file is damaged or cut short. Copy it again.") from None
        if self._limited:
            limits.FILE_BYTES.check(self._stream.tell(), "Unpacked, the file has at least")
        return count
