"""Requests for what a person hands to others."""

from collections.abc import Callable

from pycore.export.calculator import calculator_html
from pycore.export.report import project_report_html, report_html
from pycore.plain import Json
from pycore.views.disclosure import claim
from pycore.views.project_report import CLAIM
from pycore.work import Work
from pycore.workbench.overview import overview
from pycore.workbench.state import Request, State


def take_away(state: State, request: Request) -> Work[str]:
    run = yield from state.project.see_test_rows(request.body["run"])
    if request.body["what"] == "calculator":
        return calculator_html(run)
    plotly = request.named_file[1].read().decode()
    table = yield from state.project.table_to_score(request.body["run"])
    own = yield from state.project.table_to_compare(request.body["run"])
    with_rows = bool(request.body.get("rows"))
    comparison = None
    if other := request.body.get("other"):
        comparison = yield from state.project.compare(
            other, request.body["run"], spares_test_rows=False
        )
    run = yield from state.project.see_test_rows(request.body["run"])  # the other counts too
    return (
        yield from report_html(
            run, table, plotly, with_rows=with_rows, own=own, comparison=comparison
        )
    )


def report_project(state: State, request: Request) -> Work[Json]:
    project, desk = state.project, request.body["desk"]
    project.notes, project.answers = desk["notes"], desk["answers"]
    project.scripts = desk["scripts"]
    page = yield from project_report_html(project, request.named_file[1].read().decode())
    return {"page": page, "claim": CLAIM, "project": overview(state.project)}


def report_claims(state: State, request: Request) -> Json:
    return {"plain": claim(with_rows=False), "rows": claim(with_rows=True)}


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "take_away": take_away,
    "report_project": report_project,
    "report_claims": report_claims,
}
