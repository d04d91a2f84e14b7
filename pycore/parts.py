"""The parts of a saved file. Each kind names itself, so that a reader needs no list of them."""

from typing import Any, ClassVar

KINDS_OF_PART: dict[str, type["Part"]] = {}


class Part:
    """A dataclass that is saved with its `tag`, as in `class Classes(Outcome, tag="classes")`.

    A field that is added after a release needs a default, which older files then take.
    """

    tag: ClassVar[str]

    def __init_subclass__(cls, tag: str | None = None, **others: Any) -> None:
        super().__init_subclass__(**others)
        if tag:
            cls.tag = tag
            KINDS_OF_PART[tag] = cls


def require(holds: object, what: str) -> None:
    """For the checks on a part that was read from a file."""
    if not holds:
        raise ValueError(f"{what} is missing or wrong")
