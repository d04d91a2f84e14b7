"""Requests about the table."""

from collections.abc import Callable
from dataclasses import replace

from pycore.backends import default_backend
from pycore.charts.figure import CONFIG
from pycore.core import Json, Work
from pycore.errors import PycoreError
from pycore.lessons import LESSONS
from pycore.options import as_text
from pycore.prepare.selection import reason_to_leave_out, select
from pycore.settings import KINDS, Reading, Settings
from pycore.table.columns import Table
from pycore.table.files import SampleName, load_table
from pycore.table.samples import SAMPLES
from pycore.views import forms
from pycore.views.exploration import Explorer, columns_view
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


def _load(request: Request) -> Work[Table]:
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
    return (yield from load_table(source, Reading.parse(body.get("reading", {}))))


def open_table(state: State, request: Request) -> Work[Json]:
    table = yield from _load(request)
    flags, trial = request.body.get("settings", {}), state.trials.get(request.body.get("run", 0))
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
        "notes": [
            {"text": n.text, "warning": n.warning, "offer": n.offer_missing} for n in table.notes
        ],
        "reading": list(forms.fields(Reading, table.decided).values()),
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


def edit_list(_: State, request: Request) -> str:
    """Lists of names are quoted as in CSV, which the page leaves to Python."""
    body = request.body
    items = Reading(missing=body["list"]).missing
    stale = body.get("replacing")
    kept = [item for item in items if stale is None or item.rpartition("=")[0] != stale]
    return as_text((*kept, *body["add"]))


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "open": open_table,
    "preview": preview,
    "form": form,
    "explore": explore,
    "edit_list": edit_list,
}
