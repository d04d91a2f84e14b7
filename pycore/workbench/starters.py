"""The code that the editor opens with. Nothing here, or in any workbench, runs code."""

from collections.abc import Callable

from pycore.model.run import Run
from pycore.project.folder import files_of
from pycore.project.project import Project
from pycore.views.methods import script
from pycore.workbench.state import Request, State

_WITHOUT_TABLE = """import pycore

model = pycore.train("penguins", target="species")
display(model.evaluate())
model.figures("penguins")["Confusion matrix"]
"""
_WITH_TABLE = """import numpy as np
import pycore

rows = table.to_frame()  # `table` is the open one
display(rows.head())
pycore.inspect(table)
"""
_WITH_MODEL = """import numpy as np
import pycore

# `table` is the open table, and `model` the run that is shown.
display(model.evaluate())
model.predict(table).head()
"""


def _repeating(project: Project, number: int) -> str:
    run, kept = project.run(number), project.kept(number).table
    if run.earlier or kept is None:
        return script(run)
    is_found = kept.name == run.origin.name and (kept.is_bundled or kept.name in files_of(project))
    return script(run, None if is_found else f"project.table({number})")


def starter_code(state: State, request: Request) -> str:
    project = state.project
    if number := request.body.get("run"):
        return _repeating(project, number)
    if project.open is None:
        return _WITHOUT_TABLE
    shown = project.kept(project.shown) if project.shown else None
    if shown and isinstance(shown.run, Run) and shown.table is project.open:
        return _WITH_MODEL
    return _WITH_TABLE


OPERATIONS: dict[str, Callable[[State, Request], object]] = {"starter_code": starter_code}
