"""Requests for a lesson's steps. The page carries out a plan through its ordinary controls."""

from collections.abc import Callable
from dataclasses import replace

from pycore.learners import AllSettings, resolve
from pycore.lessons import LESSONS
from pycore.lessons.lesson import Scene
from pycore.model.run import Run
from pycore.options import as_text
from pycore.plain import Json
from pycore.recipe.selection import select
from pycore.workbench.state import Request, State


def plan(state: State, request: Request) -> Json:
    """What to open first, or else the runs to make; `run` is set where one was made already."""
    lesson, table = (
        LESSONS[request.body["lesson"]],
        state.project.table if state.project.open else None,
    )
    step, inputs = lesson.steps[request.body["step"]], lesson.inputs.parse(request.body["inputs"])
    if lesson.make:
        made = lesson.make(inputs)
        if (
            table is None
            or table.names != made.names
            or table.hash(made.names) != made.hash(made.names)
        ):
            return {"open": {"lesson": lesson.name, "inputs": request.body["inputs"]}}
    elif table is None or not lesson.accepts(table):
        return {"open": {"sample": lesson.name}}
    if missing := step.missing(table):
        return {"missing": as_text((*table.reading.missing, *missing))}
    recipes = []
    for recipe in step.recipes(Scene(table, inputs)):
        settings = AllSettings.parse(recipe)
        used = resolve(select(table, settings))
        made_already = (
            number
            for number, kept in state.project.runs.items()
            if isinstance(kept.run, Run)
            and replace(kept.run.settings, backend=None) == used
            and kept.run.training.ending != "stopped"
            and kept.run.model.came_from(table)
            and not kept.run.evaluated
            and (kept.run.trail or used.optimizer == "exact")
        )
        flags = {name.replace("_", "-"): as_text(value) for name, value in recipe.items()}
        recipes.append(
            {"settings": flags, "run": None if step.slowly else next(made_already, None)}
        )
    return {"recipes": recipes, "slowly": step.slowly}


def tell(state: State, request: Request) -> list[Json]:
    lesson, runs = (
        LESSONS[request.body["lesson"]],
        [state.project.kept(run).run for run in request.body["runs"]],
    )
    scene = Scene(state.project.table, lesson.inputs.parse(request.body["inputs"]), runs)
    return lesson.steps[request.body["step"]].tell(scene)


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "lesson_plan": plan,
    "lesson_text": tell,
}
