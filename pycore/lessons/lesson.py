"""What a lesson is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pycore.errors import PycoreError
from pycore.model.model import Model
from pycore.model.run import FailedRun, Run
from pycore.options import Options
from pycore.plain import Json
from pycore.table.columns import Table


@dataclass(frozen=True)
class Scene:
    """What a step can speak of: the table, the person's inputs, and a run for each recipe."""

    table: Table
    inputs: Any
    runs: Sequence[Run | FailedRun] = ()

    def run(self, place: int = -1) -> Run:
        run = self.runs[place]
        if isinstance(run, FailedRun):
            raise PycoreError(run.failure)
        return run

    def model(self, place: int = -1) -> Model:
        return self.run(place).model


@dataclass(frozen=True)
class Writing:
    """A function for the student to write. `uses` names the earlier ones that its step needs."""

    function: str
    starter: str
    solution: str
    uses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """`recipes` gives the settings of each run to make first; `missing`, values to read as gaps."""

    title: str
    tell: Callable[[Scene], list[Json]]
    recipes: Callable[[Scene], list[Json]] = lambda _: []
    missing: Callable[[Table], list[str]] = lambda _: []
    slowly: bool = False
    writing: Writing | None = None


@dataclass(frozen=True)
class Lesson:
    """It runs on what `make` generates, else on a table that it `accepts`, else its sample."""

    name: str
    title: str
    summary: str
    steps: Sequence[Step]
    inputs: type[Options] = Options
    make: Callable[[Any], Table] | None = None
    accepts: Callable[[Table], bool] = lambda _: False
