"""Requests for a lesson's steps. The page carries out a plan through its ordinary controls."""

from collections.abc import Callable
from dataclasses import replace

from pycore.learners.defaults import resolve
from pycore.lessons import LESSONS
from pycore.lessons.lesson import Scene
from pycore.options import as_text
from pycore.plain import Json
from pycore.recipe.selection import select
from pycore.settings import Settings
from pycore.workbench.state import Request, State


def plan(state: State, request: Request) -> Json:
    """What to open first, or else the runs to make; `run` is set where one was made already."""
    lesson, table = LESSONS[request.body["lesson"]], state.open_table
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
        settings = Settings.parse(recipe)
        used = resolve(select(table, settings))
        made_already = (
            number
            for number, trial in state.trials.items()
            if replace(trial.settings, backend=None) == used
            and trial.model
            and trial.model.training.ending != "stopped"
            and trial.model.came_from(table)
            and not trial.model.evaluated
            and (trial.trail or used.optimizer == "exact")
        )
        flags = {name.replace("_", "-"): as_text(value) for name, value in recipe.items()}
        recipes.append(
            {"settings": flags, "run": None if step.slowly else next(made_already, None)}
        )
    return {"recipes": recipes, "slowly": step.slowly}


def tell(state: State, request: Request) -> list[Json]:
    lesson, trials = (
        LESSONS[request.body["lesson"]],
        [state.trials[run] for run in request.body["runs"]],
    )
    scene = Scene(state.table, lesson.inputs.parse(request.body["inputs"]), trials)
    return lesson.steps[request.body["step"]].tell(scene)


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "lesson_plan": plan,
    "lesson_text": tell,
}
