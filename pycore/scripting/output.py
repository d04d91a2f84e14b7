"""What code prints and shows, passed on at once and within limits."""

import io
from collections.abc import Callable

from pycore.plain import Json
from pycore.scripting.display import as_blocks, as_text
from pycore.views import blocks

Emit = Callable[[str, object], None]

MOST_LETTERS, MOST_WRITES, MOST_BLOCKS = 100_000, 5_000, 50
_LAST_LETTERS = 5_000


class Output(io.TextIOBase):
    """Stands in for stdout. Past its limit it keeps only the end, where the result usually is."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._letters = self._writes = self._blocks = 0
        self._last, self._held = "", 0

    def write(self, text: str) -> int:
        room = max(0, MOST_LETTERS - self._letters) if self._writes < MOST_WRITES else 0
        if passed := text[:room]:
            self._emit("text", passed)
            self._letters += len(passed)
            self._writes += 1
        if rest := text[room:]:
            if not self._held:
                self._emit(
                    "add", [blocks.text("That is a lot: only its end will follow.", "quiet")]
                )
            self._held += len(rest)
            self._last = (self._last + rest)[-_LAST_LETTERS:]
        return len(text)

    def add(self, found: list[Json]) -> None:
        room = max(0, MOST_BLOCKS - self._blocks)
        self._blocks += len(found)
        if found[:room]:
            self._emit("add", found[:room])

    def display(self, *values: object) -> None:
        """Show tables as tables, figures as charts, and anything else as text."""
        for value in values:
            if (found := as_blocks(value)) is not None:
                self.add(found)
            elif value is not None:
                self.write(as_text(value) + "\n")

    def finish(self) -> None:
        if self._held > _LAST_LETTERS:
            self._last = self._last.partition("\n")[2] or self._last
        if self._last:
            self._emit("text", self._last)
        if self._blocks > MOST_BLOCKS:
            said = f"Too many tables and charts: {self._blocks - MOST_BLOCKS:,} more are left out."
            self._emit("add", [blocks.text(said, "quiet")])
