"""Requests for a lesson's steps. The page carries out a plan through its ordinary controls."""

from collections.abc import Callable
from dataclasses import replace

from pycore.errors import PycoreError
from pycore.learners import AllSettings, learner_of, resolve
from pycore.lessons import LESSONS
from pycore.lessons.lesson import Lesson, Scene, Step
from pycore.model.run import FailedRun
from pycore.options import as_text
from pycore.plain import Json
from pycore.project.kept import KeptRun, KeptTable
from pycore.project.project import Project
from pycore.recipe.selection import select
from pycore.settings import Reading, Settings
from pycore.views import forms
from pycore.work import Work
from pycore.workbench.overview import overview
from pycore.workbench.state import Request, State


def _place(request: Request) -> tuple[Lesson, Step]:
    lesson = LESSONS[request.body["lesson"]]
    return lesson, lesson.steps[request.body["step"]]


def _scene(project: Project, request: Request) -> Scene:
    runs = [project.kept(number).run for number in request.body.get("runs", ())]
    return Scene(project.table, _place(request)[0].inputs.parse(request.body["inputs"]), runs)


def _flags(recipe: Json) -> dict[str, str]:
    return {name.replace("_", "-"): as_text(value) for name, value in recipe.items()}


def _is_same(ours: KeptTable, theirs: KeptTable | None) -> Work[bool]:
    if theirs is None or (ours.name, ours.reading) != (theirs.name, theirs.reading):
        return False
    return ours.contents is theirs.contents or (yield from ours.contents.equals(theirs.contents))


def _table_wanted(project: Project, request: Request) -> Work[Json | None]:
    """What to open, or how to read what is open. None once the step's table is in place."""
    (lesson, step), kept, inputs = _place(request), project.open, request.body["inputs"]
    if lesson.make:
        made = KeptTable.of_table(lesson.make(lesson.inputs.parse(inputs)), is_made=True)
        if kept and kept.is_made and (yield from _is_same(made, kept)):
            return None
        return {"open": {"lesson": lesson.name, "inputs": inputs}}
    if kept is None or not lesson.accepts(project.table):
        return {"open": {"sample": lesson.name}}
    # How a person reads their own file is part of their data. A sample is the same for everyone.
    reading = step.reading(project.table, kept.reading if kept.is_own else Reading())
    return None if reading == kept.reading else {"reading": reading.to_flags()}


def _is_as_trained(kept: KeptRun, asked: Settings, used: Settings) -> bool:
    """Whether training again would give this very run: whole, and with nothing done to it since."""
    run = kept.run
    if replace(run.asked, backend=None) != asked:
        return False
    if isinstance(run, FailedRun):
        return True
    if run.training.ending == "stopped" or run.evaluated or run.earlier or kept.second:
        return False
    # A model that was opened from its file has lost the path that its weights took.
    lacks_trail = run.history.loss and learner_of(used).has_backends and not run.trail
    return replace(run.settings, backend=None) == used and not lacks_trail


def _made_already(project: Project, recipe: Json) -> Work[int | None]:
    assert project.open
    asked = AllSettings.parse(recipe)
    used = resolve(select(project.table, asked))
    for number, kept in list(project.runs.items()):
        if _is_as_trained(kept, asked, used) and (yield from _is_same(project.open, kept.table)):
            return number
    return None


def plan(state: State, request: Request) -> Work[Json]:
    """What to open first, or else the runs to make; `run` is set where one was made already."""
    project, step = state.project, _place(request)[1]
    if wanted := (yield from _table_wanted(project, request)):
        return wanted
    recipes = []
    for recipe in step.recipes(_scene(project, request)):
        run = None if step.slowly else (yield from _made_already(project, recipe))
        recipes.append({"settings": _flags(recipe), "run": run})
    return {"recipes": recipes, "slowly": step.slowly}


def show(state: State, request: Request) -> Work[Json]:
    """Leaves the step's own run and its settings on the screen, whatever was there before."""
    project, step, numbers = state.project, _place(request)[1], request.body["runs"]
    scene = _scene(project, request)
    for number in numbers:
        # A run from an earlier visit has a twin of the open table, and only that one takes answers.
        if (kept := project.kept(number)).table is not project.open:
            if not (project.open and (yield from _is_same(project.open, kept.table))):
                raise PycoreError("The table changed while this step ran. Run the step again.")
            project.runs[number] = replace(kept, table=project.open)
    for place in step.tests(scene):
        yield from project.see_test_rows(numbers[place])
    shown = step.shows(scene) if numbers else None
    project.shown = None if shown is None else numbers[shown]
    if numbers:
        settings = _flags(step.recipes(scene)[-1 if shown is None else shown])
    else:
        settings = forms.suited_to(project.table, {})[0]
    return {"project": overview(project), "settings": settings}


def tell(state: State, request: Request) -> list[Json]:
    return _place(request)[1].tell(_scene(state.project, request))


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "lesson_plan": plan,
    "lesson_show": show,
    "lesson_text": tell,
}
