"""What one tab's engine remembers, and the shapes of its requests and jobs."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeAlias

from pycore.errors import PycoreError
from pycore.plain import Json
from pycore.settings import Settings
from pycore.work import Progress, T, Work

if TYPE_CHECKING:
    from pycore.evaluation.resampling import Pool
    from pycore.evaluation.trial import Trial
    from pycore.model.model import Model
    from pycore.table.columns import Table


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
    def settings(self) -> Settings:
        return Settings.parse(self.body["settings"])


@dataclass
class Controls:
    """What the person wants of the run in progress. It pauses after `pause_at` epochs."""

    pace: str = "fast"
    pause_at: float = float("inf")
    frames: bool = True
    epoch: int = 0
    stop: bool = False


@dataclass
class State:
    make_pool: Callable[[], Pool] | None
    open_table: Table | None = None
    second_table: Table | None = None
    trials: dict[int, Trial] = field(default_factory=dict)
    controls: Controls = field(default_factory=Controls)
    pool: Pool | None = None
    _kept: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    @property
    def table(self) -> Table:
        if self.open_table is None:
            raise PycoreError("Open a table first.")
        return self.open_table

    def open(self, table: Table) -> None:
        self.open_table = table
        self._kept.clear()

    def trial(self, request: Request) -> Trial:
        if request.body["run"] not in self.trials:
            raise PycoreError("That run is no longer here. Choose another, or train again.")
        return self.trials[request.body["run"]]

    def model(self, request: Request) -> Model:
        trial = self.trial(request)
        if trial.model is None:
            raise PycoreError(trial.failure)
        return trial.model

    def kept(self, slot: str, key: Hashable, make: Callable[[], Work[T]]) -> Work[T]:
        """Remember the latest result in each slot only, so that memory stays flat."""
        if slot not in self._kept or self._kept[slot][0] != key:
            self._kept.pop(slot, None)
            self._kept[slot] = key, (yield from make())
        value: T = self._kept[slot][1]
        return value

    def table_for(self, request: Request) -> Table:
        table = self.second_table if request.body.get("second") else self.open_table
        if table is None:
            raise PycoreError(
                f"Open the model's table ({self.trial(request).table_name}), or another with the "
                "same columns."
            )
        return table
