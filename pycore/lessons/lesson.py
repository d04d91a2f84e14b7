"""What a lesson is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pycore.errors import PycoreError
from pycore.model.model import Model
from pycore.model.run import FailedRun, Run
from pycore.options import Options
from pycore.plain import Json
from pycore.settings import Reading
from pycore.table.columns import Table


@dataclass(frozen=True)
class Scene:
    """What a step can speak of: the table, the person's inputs, and a run for each recipe."""

    table: Table
    inputs: Any
    runs: Sequence[Run | FailedRun] = ()

    def __post_init__(self) -> None:
        if any(isinstance(run, Run) and run.training.ending == "stopped" for run in self.runs):
            raise PycoreError("A run of this step was stopped short. Run the step again.")

    def run(self, place: int = -1) -> Run:
        run = self.runs[place]
        if isinstance(run, FailedRun):
            raise PycoreError(run.failure)
        return run

    def model(self, place: int = -1) -> Model:
        return self.run(place).model

    def scores(self, part: str, name: str) -> list[float]:
        return [self.run(place).scores[part][name] for place in range(len(self.runs))]

    def lowest(self, name: str) -> int:
        """The place of the run with the lowest of this score on the validation rows."""
        scores = self.scores("validation", name)
        return scores.index(min(scores))


@dataclass(frozen=True)
class Writing:
    """A function for the student to write. `uses` names the earlier ones that its step needs."""

    function: str
    starter: str
    solution: str
    uses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """It declares all that it depends on, and so is the same however it is reached.

    `recipes` gives the settings of each run to make first, and `reading` how the table is read,
    given how it would be otherwise. `shows` gives the place of the run to leave on the screen, if
    any, and `tests` the places of those whose test scores it tells.
    """

    title: str
    tell: Callable[[Scene], list[Json]]
    recipes: Callable[[Scene], list[Json]] = lambda _: []
    reading: Callable[[Table, Reading], Reading] = lambda _, usual: usual
    shows: Callable[[Scene], int | None] = lambda _: -1
    tests: Callable[[Scene], Sequence[int]] = lambda _: ()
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
