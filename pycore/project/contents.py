"""Bytes that a project holds. They are read where they lie, and never all at once."""

import io
import os
import zlib
from typing import BinaryIO, Self, cast

from pycore.work import Progress, Work

_PIECE_BYTES = 1 << 22


class Contents:
    """A stretch of an open file that nobody changes. `key` names it within its project."""

    def __init__(
        self, file: BinaryIO, start: int = 0, size: int | None = None, key: str | None = None
    ) -> None:
        self._file, self.start = file, start
        self.size = file.seek(0, io.SEEK_END) - start if size is None else size
        self.key = key or os.urandom(8).hex()
        self.text: str | None = None  # where Python made it, and the page therefore lacks it
        self._checksum: int | None = None

    @classmethod
    def of_text(cls, text: str) -> Self:
        contents = cls(io.BytesIO(text.encode()))
        contents.text = text
        return contents

    def open(self) -> BinaryIO:
        """A reader with a place of its own, since several jobs may read at once."""
        return cast(
            BinaryIO, io.BufferedReader(_Window(self._file, self.start, self.size), 1 << 16)
        )

    def read_from(self, copy: BinaryIO) -> None:
        """From now on, read the same stretch of a copy of the file."""
        self._file = copy

    def equals(self, other: "Contents") -> Work[bool]:
        """By size and checksum, which is enough to tell two saves of a file apart."""
        if self.size != other.size:
            return False
        return (yield from self.checksum()) == (yield from other.checksum())

    def checksum(self) -> Work[int]:
        if self._checksum is None:
            reader, found = self.open(), 0
            while piece := reader.read(_PIECE_BYTES):
                found = zlib.crc32(piece, found)
                yield Progress("Checking the project", reader.tell() / self.size)
            self._checksum = found
        return self._checksum


class _Window(io.RawIOBase):
    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self._file, self._start, self._size, self._place = file, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = max(0, offset + (0, self._place, self._size)[whence])
        return self._place

    def readinto(self, buffer: object) -> int:
        view = memoryview(cast(bytearray, buffer))[: max(0, self._size - self._place)]
        self._file.seek(self._start + self._place)
        count: int = self._file.readinto(view)  # type: ignore[attr-defined]
        self._place += count
        return count

    def readall(self) -> bytes:
        whole = bytearray(max(0, self._size - self._place))
        return bytes(whole[: self.readinto(whole)])
