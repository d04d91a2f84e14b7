"""Requests that compare runs."""

from collections.abc import Callable

from pycore.errors import PycoreError
from pycore.evaluation.comparison import Comparison
from pycore.model.run import Run
from pycore.plain import Json
from pycore.views import blocks, runs
from pycore.views.comparison import comparison_view
from pycore.work import Work
from pycore.workbench.state import Request, State


def _paired(
    state: State, request: Request, numbers: tuple[int, int], *, spares_test_rows: bool
) -> Work[list[Json]]:
    project = state.project

    def make() -> Work[Comparison]:
        return project.compare(*numbers, spares_test_rows=spares_test_rows)

    held = [(project.run(n), project.kept(n).table, project.kept(n).second) for n in numbers]
    found = yield from state.kept("comparison", (*held, spares_test_rows), make)
    names = f"Run {numbers[0]}", f"Run {numbers[1]}"
    view = comparison_view(found, names, request.body.get("parameters", {}))
    return [*blocks.notices(found.notices), *view]


def compare(state: State, request: Request) -> Work[list[Json]]:
    """For the Train step, where nothing may come from the test rows."""
    kept = state.project.runs
    chosen = {number: kept[number].run for number in request.body["runs"] if number in kept}
    paired: list[Json] = []
    if len(chosen) == 2 and all(isinstance(run, Run) for run in chosen.values()):
        first, second = chosen
        try:
            paired = yield from _paired(state, request, (first, second), spares_test_rows=True)
        except PycoreError as error:
            paired = [blocks.notice(f"They cannot be compared row by row. {error}", "info")]
        else:
            return [*paired, *runs.loss_curves(chosen)]
    return [*paired, *runs.comparison(chosen, runs.labels(kept))]


def compare_held_out(state: State, request: Request) -> Work[list[Json]]:
    """For the Evaluate step: the run on show, less the other."""
    numbers = request.body["other"], request.body["run"]
    return _paired(state, request, numbers, spares_test_rows=False)


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "compare": compare,
    "compare_held_out": compare_held_out,
}
