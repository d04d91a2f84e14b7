"""Requests about the table."""

from collections.abc import Callable
from dataclasses import replace

from pycore.backends import default_backend
from pycore.charts.figure import CONFIG
from pycore.errors import Choice, PycoreError
from pycore.lessons import LESSONS
from pycore.model.model import Model
from pycore.model.reading import own_table
from pycore.options import as_text
from pycore.plain import Json
from pycore.recipe.selection import reason_to_leave_out, select
from pycore.settings import KINDS, Reading, Settings
from pycore.table.columns import Table
from pycore.table.files import SampleName, load_table
from pycore.table.samples import SAMPLES
from pycore.views import blocks, forms
from pycore.views.exploration import Explorer, columns_view
from pycore.work import Work
from pycore.workbench.state import Request, State

PREVIEW_ROWS, PREVIEW_COLUMNS = 10, 60
_EXPLORED = (
    "target",
    "task",
    "model",
    "categorical",
    "seed",
    "test-size",
    "validation-size",
    "group",
    "repeated-ids",
)


def catalogue() -> Json:
    """What the first screen shows. The build writes it into the page, to need no Python."""
    return {
        "samples": [
            {"name": name, "title": s.title, "summary": s.summary} for name, s in SAMPLES.items()
        ],
        "lessons": [
            {
                "name": lesson.name,
                "title": lesson.title,
                "summary": lesson.summary,
                "steps": [step.title for step in lesson.steps],
                "inputs": list(forms.fields(lesson.inputs).values()),
            }
            for lesson in LESSONS.values()
        ],
        "reading": list(forms.fields(Reading).values()),
        "kinds": KINDS,
        "plotly": CONFIG,
    }


def _load(request: Request, model: Model | None) -> Work[Table]:
    body = request.body
    if "lesson" in body:
        lesson = LESSONS[body["lesson"]]
        assert lesson.make
        return lesson.make(lesson.inputs.parse(body["inputs"]))
    if "sample" in body and body["sample"] not in SAMPLES:
        raise PycoreError(
            f"There is no sample '{body['sample']}'. Choose from {', '.join(SAMPLES)}."
        )
    source = SampleName(body["sample"]) if "sample" in body else request.named_file
    reading = Reading.parse(body.get("reading", {}))
    if model and body.get("afresh") and model.origin.reading != Reading():
        table = yield from own_table(model, source, reading)
        if table:
            return table
    return (yield from load_table(source, reading))


def open_table(state: State, request: Request) -> Work[Json]:
    flags, trial = request.body.get("settings", {}), state.trials.get(request.body.get("run", 0))
    table = yield from _load(request, trial.model if trial else None)
    if not flags and trial and trial.model and not table.is_sample:
        # A saved model's table, opened after it, takes up where that run left off.
        used = replace(trial.settings, backend=None).to_flags()
        flags = (
            used
            if trial.model.came_from(table)
            else {"target": used["target"]}
            if used["target"] in table
            else {}
        )
    settings, notice = forms.suited_to(table, flags)
    state.open(table)
    return {
        "name": table.name,
        "rows": table.rows,
        "names": table.names,
        "sample": table.is_sample,
        "about": SAMPLES[table.name].source if table.is_sample else "",
        "notices": blocks.questions(table.findings),
        "reading": list(forms.fields(Reading, table.decided).values()),
        "asked": table.reading.to_flags(),
        "sheets": list(table.sheets),
        "settings": settings,
        "notice": notice,
    }


def preview(state: State, request: Request) -> Json:
    table, start = state.table, request.body.get("start", 0)
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "reason": reason_to_leave_out(column) or "",
            "cells": [cell[:200] for cell in column.take(slice(PREVIEW_ROWS)).texts()],
        }
        for column in table.columns[start : start + PREVIEW_COLUMNS]
    ]
    return {"columns": columns, "size": PREVIEW_COLUMNS}


def form(state: State, request: Request) -> Json:
    return forms.settings_form(
        state.table, request.body["settings"], backends=default_backend() != "numpy"
    )


def explore(state: State, request: Request) -> Work[list[Json]]:
    view, parameters = request.body["view"], request.body["parameters"]
    if view == "columns":
        return (yield from columns_view(state.table, parameters))
    flags = {name: request.body["settings"].get(name) for name in _EXPLORED}

    def make() -> Work[Explorer]:
        yield from ()
        return Explorer(select(state.table, Settings.parse(flags)))

    explorer = yield from state.kept("explorer", tuple(flags.values()), make)
    return (yield from explorer.views[view](parameters))


def choose(_: State, request: Request) -> dict[str, str]:
    """The reading settings once a choice is taken."""
    choice = request.body["choice"]
    reading = Reading.parse(request.body["reading"])
    return reading.choosing(Choice("", choice["setting"], tuple(choice["values"]))).to_flags()


def list_text(_: State, request: Request) -> str:
    """Lists of names are quoted as in CSV, which the page leaves to Python."""
    return as_text(tuple(request.body["items"]))


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "open": open_table,
    "preview": preview,
    "form": form,
    "explore": explore,
    "list_text": list_text,
    "choose": choose,
}
