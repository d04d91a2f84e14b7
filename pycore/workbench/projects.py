"""Requests about the project as a whole, and about its list of runs."""

from collections.abc import Callable
from dataclasses import asdict, replace

from pycore.model.run import Run
from pycore.options import flag_name
from pycore.plain import Json
from pycore.project import file
from pycore.project.kept import Bookmark
from pycore.project.project import Project
from pycore.views import methods
from pycore.work import Work
from pycore.workbench.overview import overview, spans
from pycore.workbench.state import Request, State

# These hold values that were picked from the person's rows, and not typed.
_PICKED = {
    "positive": "the positive class",
    "reference": "the reference levels",
    "filter": "the filters, which may quote your cells",
}


def open_project(state: State, request: Request) -> Work[Json]:
    """A file that cannot be read replaces nothing. `link` is the path that it was fetched by."""
    state.project = project = yield from file.read(request.named_file[1])
    if link := request.body.get("link"):
        project.link, project.exercise = link, None
    if not project.exercise and (project.link or project.notes.strip() or project.answers):
        project.exercise = project.bookmark(project.settings)
    state.table_changed()
    desk = asdict(file.Desk.of(project))
    return {"project": overview(project), "spans": spans(project.tables), **desk}


def check_project(_: State, request: Request) -> Work[None]:
    yield from file.read(request.named_file[1])


def use_copy(state: State, request: Request) -> None:
    """The page's copy of a file that the project has been reading on disk."""
    for table in (*state.project.tables, *state.project.spare_tables):
        if table.contents.key in request.body["parts"]:
            table.contents.read_from(request.named_file[1])


def layout(state: State, request: Request) -> Work[Json]:
    """What the page needs to write the project file, less the parts that it says it has."""
    head, parts = yield from file.layout_of(state.project)
    known = set(request.body["known"])
    texts = {part.key: part.text for part in parts if part.key not in known and part.text}
    return {
        "head": head,
        "order": [part.key for part in parts],
        "texts": texts,
        "spare": [table.contents.key for table in state.project.spare_tables],
    }


def restore(state: State, request: Request) -> Work[Json]:
    """`changes` are made to the run's settings, for a run that goes on from it."""
    project, before = state.project, state.project.open
    project.note_place(request.body.get("leaving"))
    settings = yield from project.restore(request.body["run"])
    if project.open is not before:
        state.table_changed()
    found: Json = {"project": overview(project)}
    if settings:
        settings = settings.with_changes(request.body.get("changes", {}))
        found["settings"] = replace(settings, backend=None).to_flags()
    else:
        name = project.run(request.body["run"]).origin.name
        found["notice"] = f"This model was made from {name}. Open that table to go on from it."
    return found


def _return_to(state: State, mark: Bookmark | None) -> Work[Json]:
    if mark is None:
        return {"project": overview(state.project)}
    yield from state.project.return_to(mark)
    state.table_changed()
    return {"project": overview(state.project), "settings": mark.settings}


def return_to_exercise(state: State, _: Request) -> Work[Json]:
    return (yield from _return_to(state, state.project.exercise))


def begin_lesson(state: State, request: Request) -> None:
    project, settings = state.project, request.body["leaving"]
    project.note_place(settings)
    is_own = project.open and project.open.is_own
    project.before_lesson = project.bookmark(settings) if is_own else project.exercise


def leave_lesson(state: State, _: Request) -> Work[Json]:
    return (yield from _return_to(state, state.project.before_lesson))


def show(state: State, request: Request) -> Json:
    state.project.kept(request.body["run"])
    state.project.shown = request.body["run"]
    return {"project": overview(state.project)}


def rename(state: State, request: Request) -> Json:
    state.project.rename(request.body["run"], request.body["name"])
    return {"project": overview(state.project)}


def delete(state: State, request: Request) -> Json:
    state.project.delete(request.body["run"])
    return {"project": overview(state.project)}


def undelete(state: State, _: Request) -> Json:
    state.project.undelete()
    return {"project": overview(state.project)}


def _stopped_run(project: Project, flags: dict[str, str]) -> Run | None:
    """The run on show, if it was stopped and the form still holds its settings."""
    kept = project.runs.get(project.shown or 0)
    if kept and kept.table is project.open and isinstance(kept.run, Run):
        typed = kept.run.asked.parse(flags)
        if kept.run.judged.training.ending == "stopped" and typed == kept.run.asked:
            return kept.run
    return None


def link(state: State, request: Request) -> Json:
    """An address's fragment, and the words that say just what it holds."""
    table, flags, lesson = state.project.open, request.body["settings"], request.body["lesson"]
    if table is None or (table.is_made and lesson):
        text = (
            "Copied a link to this step of the lesson. It sets the step's own settings, not yours."
        )
        return {"flags": lesson or flags, "text": text}
    what = "these settings"
    if stopped := _stopped_run(state.project, flags):
        again, used = methods.repeatable(stopped).to_json(), stopped.judged.settings.to_json()
        changes = {n: str(value) for n, value in again.items() if value and value != used[n]}
        flags = flags | {flag_name(name): value for name, value in changes.items()}
        what += ", and only as many epochs as ran before Stop"
    if table.is_sample and not table.is_made:
        flags = {"table": table.name} | table.reading.to_flags() | flags
        return {
            "flags": flags | {"view": "train"},
            "text": f"Copied a link to this sample with {what}.",
        }
    picked = [
        name for name in flags if name in ("positive", "reference", *request.body.get("picked", ()))
    ]
    left_out = ["your table", "how it was read", *(_PICKED[name] for name in picked)]
    flags = {name: value for name, value in flags.items() if name not in picked}
    without = f"{', '.join(left_out[:-1])}{',' if picked else ''} or {left_out[-1]}"
    text = f"Copied a link to {what}, without {without}. It names the columns that you chose"
    text += ", and holds the formulas." if flags.keys() & {"derive", "filter"} else "."
    return {"flags": flags, "text": text}


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "open_project": open_project,
    "check_project": check_project,
    "use_copy": use_copy,
    "layout": layout,
    "restore": restore,
    "return_to_exercise": return_to_exercise,
    "begin_lesson": begin_lesson,
    "leave_lesson": leave_lesson,
    "show": show,
    "rename": rename,
    "delete": delete,
    "undelete": undelete,
    "link": link,
}
