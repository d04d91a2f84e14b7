"""A lesson on the terminal."""

from dataclasses import replace

import click

from pycore.cli.console import show, with_progress
from pycore.errors import SettingsError, TableError, suggestion
from pycore.evaluation.resampling import Pool
from pycore.learners import AllSettings
from pycore.lessons import LESSONS
from pycore.lessons.lesson import Scene
from pycore.model.run import FailedRun, Run
from pycore.project.workflows import Job
from pycore.settings import Reading, Settings
from pycore.table.files import SampleName, load_table
from pycore.views.blocks import code, heading, text


def run_lesson(name: str, table: str | None, inputs: tuple[str, ...], backend: str | None) -> None:
    if name not in LESSONS:
        raise SettingsError(f"There is no lesson '{name}'. {suggestion(name, LESSONS)}")
    lesson = LESSONS[name]
    chosen = lesson.inputs.parse(dict(entry.partition("=")[::2] for entry in inputs))
    source = table or SampleName(name)
    data = lesson.make(chosen) if lesson.make and not table else with_progress(load_table(source))
    if table and not lesson.accepts(data):
        raise TableError(
            "Only the diabetes lesson takes a table, and it needs the columns Glucose, Age, "
            "Insulin, BloodPressure, SkinThickness, BMI and a two-class Outcome. Leave the table "
            "out."
        )
    runs: dict[Settings, Run | FailedRun] = {}
    reading = Reading()
    for place, step in enumerate(lesson.steps, start=1):
        if (wanted := step.reading(data, Reading())) != reading:
            data, reading = with_progress(load_table(source, wanted)), wanted
        # The page runs lessons on NumPy, and small runs finish before TensorFlow has loaded.
        recipes = [
            replace(AllSettings.parse(r), backend=backend or "numpy")
            for r in step.recipes(Scene(data, chosen))
        ]
        for settings in recipes:
            if settings not in runs:
                runs[settings] = with_progress(Job(data, settings, Pool()).attempt())
        show(
            [
                heading(f"{place}. {step.title}"),
                *step.tell(Scene(data, chosen, [runs[s] for s in recipes])),
            ]
        )
        click.echo()
        if step.writing:
            where = (
                "To have it checked and see it run, start pycore serve and add "
                f"#lesson={name}&step={place} to the page's address."
            )
            show([code(step.writing.starter.rstrip()), text(where)])
            click.echo()
