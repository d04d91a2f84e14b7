"""What one tab's engine remembers, and the shapes of its requests and jobs."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeAlias

from pycore.errors import PycoreError
from pycore.plain import Json
from pycore.work import Progress, T, Work

if TYPE_CHECKING:
    from pycore.evaluation.resampling import Pool
    from pycore.project.contents import Contents
    from pycore.project.project import Project
    from pycore.settings import Settings


class Event(NamedTuple):
    name: str
    value: object


class Wait(NamedTuple):
    seconds: float


Job: TypeAlias = Generator[Progress | Event | Wait, None, T]


class Request(NamedTuple):
    body: Json
    file: BinaryIO | None

    @property
    def named_file(self) -> tuple[str, BinaryIO]:
        if self.file is None:
            raise PycoreError("No file came with the request. Choose the file again.")
        return str(self.body.get("name", "table")), self.file

    @property
    def contents(self) -> Contents:
        from pycore.project.contents import Contents

        return Contents(self.named_file[1])

    @property
    def settings(self) -> Settings:
        from pycore.learners import AllSettings

        return AllSettings.parse(self.body["settings"])


@dataclass
class Controls:
    """What the person wants of the run in progress. It pauses after `pause_at` epochs."""

    pace: str = "fast"
    pause_at: float = float("inf")
    frames: bool = True
    epoch: int = 0
    stop: bool = False
    is_abandoned: bool = False  # the person has gone on to something else


@dataclass
class State:
    make_pool: Callable[[], Pool] | None
    controls: Controls = field(default_factory=Controls)
    pool: Pool | None = None
    _kept: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    @cached_property
    def project(self) -> Project:
        from pycore.project.project import Project  # not before Python has said that it is ready

        return Project()

    def new_pool(self) -> Pool:
        from pycore.evaluation.resampling import Pool

        return (self.make_pool or Pool)()

    def table_changed(self) -> None:
        self.controls.stop = self.controls.is_abandoned = True
        self._kept.clear()

    def kept(self, slot: str, key: Hashable, make: Callable[[], Work[T]]) -> Work[T]:
        """Remember the latest result in each slot only, so that memory stays flat."""
        if slot not in self._kept or self._kept[slot][0] != key:
            self._kept.pop(slot, None)
            self._kept[slot] = key, (yield from make())
        value: T = self._kept[slot][1]
        return value
