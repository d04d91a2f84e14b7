"""Requests about the table."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from pycore.backends import default_backend
from pycore.errors import Choice, PycoreError
from pycore.learners import AllSettings
from pycore.notices import warning
from pycore.options import as_text
from pycore.plain import Json
from pycore.project.kept import KeptTable
from pycore.project.workflows import settings_to_go_on_from
from pycore.recipe.selection import select
from pycore.settings import Reading
from pycore.table.samples import SAMPLES
from pycore.views import blocks, event_form, forms
from pycore.views.exploration import Explorer, columns_view, explorer_of
from pycore.views.steps import SHAPING, shaped_for
from pycore.work import Work
from pycore.workbench.overview import overview, spans
from pycore.workbench.state import Request, State

_EXPLORED = (
    "target",
    "task",
    "model",
    "event",
    "event-value",
    "horizon",
    "categorical",
    "seed",
    "test-size",
    "validation-size",
    "group",
    "repeated-ids",
    "time-split",
    *SHAPING,
)


def _new_table(request: Request) -> KeptTable:
    body = request.body
    reading = Reading.parse(body.get("reading", {}))
    if "lesson" in body:
        from pycore.lessons import LESSONS  # which the page downloads later

        lesson = LESSONS[body["lesson"]]
        assert lesson.make
        return KeptTable.of_table(lesson.make(lesson.inputs.parse(body["inputs"])), is_made=True)
    if "sample" not in body:
        return KeptTable(request.named_file[0], request.contents, reading)
    if body["sample"] not in SAMPLES:
        raise PycoreError(
            f"There is no sample '{body['sample']}'. Choose from {', '.join(SAMPLES)}."
        )
    return KeptTable.of_sample(body["sample"], reading)


def _opened(state: State, flags: Mapping[str, str]) -> Json:
    state.table_changed()
    settings, notice = forms.suited_to(state.project.table, flags)
    return {"project": overview(state.project), "settings": settings, "notice": notice}


def open_table(state: State, request: Request) -> Work[Json]:
    project, flags = state.project, request.body.get("settings", {})
    AllSettings.parse({name: flags.get(name) for name in forms.NAMING_COLUMNS})  # before any change
    awaited = project.shown if project.shown and not project.kept(project.shown).table else None
    new = _new_table(request)
    project.note_place(request.body.get("leaving"))
    table = yield from project.open_file(new)
    if awaited in project.runs:
        # A saved model's table, opened after it, takes up where that run left off.
        kept = project.kept(awaited)
        if kept.table:
            flags = replace(settings_to_go_on_from(kept.run, table), backend=None).to_flags()
        elif kept.second:
            flags = {"target": kept.run.settings.target} | flags
    return _opened(state, flags) | {"spans": spans([new] if request.file else [])}


def reread(state: State, request: Request) -> Work[Json]:
    """The open file, read in another way."""
    if state.project.open is None:
        raise PycoreError("Open a table first.")
    before, reading = state.project.open, Reading.parse(request.body["reading"])
    yield from state.project.open_table(replace(before, reading=reading))
    # Another sheet is another table, to which nothing chosen for this one applies.
    return _opened(state, request.body["settings"] if reading.sheet == before.reading.sheet else {})


def reopen(state: State, request: Request) -> Work[Json]:
    """The person's own table that the open one replaced."""
    if state.project.earlier is None:
        raise PycoreError("That table is no longer here. Open it again.")
    yield from state.project.open_table(state.project.earlier)
    return _opened(state, request.body["settings"])


def close(state: State, _: Request) -> Json:
    state.project.close_table()
    state.table_changed()
    return {"project": overview(state.project)}


def form(state: State, request: Request) -> Json:
    return forms.settings_form(
        state.project.table, request.body["settings"], backends=default_backend() != "numpy"
    )


def with_model(_: State, request: Request) -> dict[str, str]:
    return forms.with_model(request.body["settings"], request.body["model"])


def with_event(_: State, request: Request) -> dict[str, str]:
    return event_form.with_event(request.body["settings"], request.body["event"])


def follow_up(state: State, request: Request) -> Json:
    """The question whether the outcome is a time to an event, or else that event's fields."""
    flags = request.body["settings"]
    table = shaped_for(state.project.table, flags).table
    if not flags.get("event"):
        return {"questions": event_form.question(table, flags), "fields": []}
    described, offers = forms.fields(AllSettings), event_form.event_choices(table, flags)
    return {"questions": [], "fields": [described[name] | offers[name] for name in offers]}


def explore(state: State, request: Request) -> Work[list[Json]]:
    view, parameters = request.body["view"], request.body["parameters"]
    if view == "columns":
        table = shaped_for(state.project.table, request.body["settings"]).table
        return (yield from columns_view(table, parameters))
    flags = {name: request.body["settings"].get(name) for name in _EXPLORED}

    def make() -> Work[Explorer]:
        yield from ()
        return explorer_of(select(state.project.table, AllSettings.parse(flags)))

    try:
        explorer = yield from state.kept("explorer", tuple(flags.values()), make)
    except PycoreError as error:
        if view != "obstacle":
            raise
        return [blocks.asking(warning("obstacle", str(error), choices=error.choices))]
    if view == "obstacle":  # to every view of the outcome, and so said once for them all
        return []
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
    "reread": reread,
    "reopen": reopen,
    "close": close,
    "form": form,
    "with_model": with_model,
    "with_event": with_event,
    "follow_up": follow_up,
    "explore": explore,
    "list_text": list_text,
    "choose": choose,
}
