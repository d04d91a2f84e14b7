"""Bytes to lines of text."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from itertools import filterfalse, islice

from pycore.errors import Choice, TableError
from pycore.table.findings import Finding, question
from pycore.table.source import Source

SAMPLE_BYTES, _WIDE_SAMPLE_BYTES, _SAMPLE_LINES = 16_000_000, 4_096, 1_000
CODE_PAGES = {
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese",
}
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_AS_WESTERN = Choice("Read as Western text", "encoding", ("cp1252",))
NOT_TEXT = (
    "The file is not text in a known encoding. Save it as CSV in UTF-8, or name its encoding, such "
    "as cp1253 (--encoding)."
)


def _telling_sample(source: Source) -> bytes:
    """What is not ASCII, each line once: digits and repeats would drown a table's few letters."""
    start = source.rewound().read(SAMPLE_BYTES)
    if b"\0" in start[:_WIDE_SAMPLE_BYTES]:
        return start[:_WIDE_SAMPLE_BYTES]  # the lines of UTF-16 cannot be cut out byte by byte
    if start.isascii():
        return b""
    lines = start.splitlines()[: -1 if len(start) == SAMPLE_BYTES else None]
    telling = islice(filterfalse(bytes.isascii, lines), _SAMPLE_LINES)
    return b"".join(dict.fromkeys(re.sub(rb"[0-9]+", b"0", line) + b"\n" for line in telling))


def _detect(sample: bytes) -> str:
    import chardet  # the page fetches it on first use

    found = chardet.detect(sample, include_encodings=(*_UNICODE, *CODE_PAGES), compat_names=False)
    if found["encoding"] is None:
        raise TableError(f"There are NUL bytes or control characters. {NOT_TEXT}")
    return found["encoding"].removesuffix("-sig")


class Text:
    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source = source
        self._sample = b"" if encoding else _telling_sample(source)
        try:
            name = encoding or (_detect(self._sample) if self._sample else "utf-8")
            self.encoding = codecs.lookup(name).name
            "".encode(self.encoding)
        except LookupError:
            raise TableError(
                f"'{encoding}' is not an encoding. Try utf-8, cp1252 or utf-16."
            ) from None

    def line_blocks(self, characters: int) -> Generator[list[str], None, None]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        text = io.TextIOWrapper(self.source.rewound(), encoding, newline="")
        try:
            while lines := text.readlines(characters):
                yield lines
        except UnicodeError:
            raise TableError(
                f"The file is not {self.encoding} text throughout. Name its encoding "
                "(--encoding), such as cp1252, or save it as CSV in UTF-8.",
                [_AS_WESTERN] if self.encoding != "cp1252" else [],
            ) from None
        finally:
            text.detach()

    def findings(self) -> Iterator[Finding]:
        """A few letters can be valid in several code pages, so each reading is shown."""
        sample = self._sample
        if self.encoding not in CODE_PAGES or sample.isascii():
            return
        words = list(filterfalse(bytes.isascii, re.split(rb'[\s,;"]', sample)))
        telling = [
            w for w in words if w.decode(self.encoding, "replace") != w.decode("cp1252", "replace")
        ]
        word = (telling or words)[0]
        shown = word.decode(self.encoding, "replace")[:20]
        choices: dict[str, Choice] = {}
        for name, script in CODE_PAGES.items():
            other = word.decode(name, "replace")[:20]
            is_text = other.isprintable() and "\ufffd" not in sample.decode(name, "replace")
            if is_text and other != shown:
                choices.setdefault(other, Choice(f"{other} ({script})", "encoding", (name,)))
        detail = f"'{shown}', by the code page {self.encoding}"
        # One odd letter among plain ones, as in año or £5, is too little to be sure by.
        if telling and 2 * sum(byte > 127 for byte in word) <= len(word):
            wording = "The letters were read as in {}. Is that right?"
            public = f"the code page {self.encoding}"
            yield question(
                "encoding", wording, detail, None, choices.values(),
                as_read="That is right", public_detail=public,
            )  # fmt: skip
        else:
            wording = "The letters were read as in {}."
            yield Finding("encoding", wording, detail, None, tuple(choices.values()))
