"""Types that every layer shares."""

import json
import math
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

from numpy.typing import NDArray

VERSION = "0.1.0"
IN_BROWSER = sys.platform.startswith("emscripten")

Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]
T = TypeVar("T")


class Progress(NamedTuple):
    stage: str
    done: float
    shared: bool = False  # other workers could help with it


@dataclass(frozen=True)
class Choice:
    """An answer to a question. It is a setting: a button in the page, and a flag in a command."""

    label: str
    setting: str
    values: tuple[str, ...] = ()  # none for a switch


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


def spans(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def row_spans(rows: int, width: int) -> list[slice]:
    """Cut rows into pieces that stay in cache and take a few milliseconds each."""
    return spans(rows, max(64, 200_000 // max(width, 1)))


def to_json(value: object, indent: int | None = None) -> str:
    """JSON that any parser accepts: null stands where Python would write NaN or Infinity."""
    try:
        return json.dumps(value, allow_nan=False, indent=indent)
    except ValueError:
        return json.dumps(_finite(value), indent=indent)


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
