"""Long work, done in pieces."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    stage: str
    done: float
    shared: bool = False  # other workers could help with it


# Long work is a generator that pauses often: a browser cannot interrupt Python, so pausing is
# the only way for it to hear Stop.
Work: TypeAlias = Generator[Progress, None, T]


def finish(work: Work[T], watch: Callable[[Progress], None] | None = None) -> T:
    """Run work to its end and return its result."""
    try:
        while True:
            progress = next(work)
            if watch:
                watch(progress)
    except StopIteration as end:
        result: T = end.value
        return result


def in_stage(stage: str, work: Work[T], start: float = 0.0, share: float = 1.0) -> Work[T]:
    """The work as one share of a larger stage."""
    try:
        while True:
            progress = next(work)
            yield Progress(stage, start + share * progress.done, progress.shared)
    except StopIteration as end:
        result: T = end.value
        return result


def spans(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def row_spans(rows: int, width: int) -> list[slice]:
    """Cut rows into pieces that stay in cache and take a few milliseconds each."""
    return spans(rows, max(64, 200_000 // max(width, 1)))
