"""The session as its Pyodide worker calls it, in a folder that holds the project's tables."""

import gc
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pycore.errors import PycoreError
from pycore.plain import to_json
from pycore.project import file
from pycore.project.folder import files_of
from pycore.project.project import Project
from pycore.scripting import session
from pycore.views import blocks
from pycore.work import finish

FOLDER = Path("/home/work")
_project = Project()
_tables: dict[str, str] = {}
_problem = ""

gc.freeze()
gc.enable()  # the page's start-up runs without it


def open_project(path: str, mount: Callable[[int, int], str]) -> None:
    """`mount` makes a file of a stretch of the project's, without copying it."""
    global _project, _tables, _problem  # noqa: PLW0603 - they last as long as the worker
    _project, _tables, _problem = Project(), {}, ""
    if not path:
        return
    try:
        _project = finish(file.read(Path(path).open("rb", buffering=1 << 16)))  # noqa: SIM115
    except PycoreError as error:
        _problem = f"This code runs without your table and runs. {error}"
    for name, kept in files_of(_project).items():
        _tables[name] = mount(kept.contents.start, kept.contents.size)


def _fresh_folder() -> None:
    os.chdir("/")
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.chdir(FOLDER)
    for name, path in _tables.items():
        Path(name).symlink_to(path)


def run(text: str, post: Callable[[str], None]) -> str:
    def emit(event: str, value: object) -> None:
        post(to_json({"event": event, "value": value}))

    request = json.loads(text)
    _fresh_folder()
    if _problem:
        emit("add", [blocks.notice(_problem)])
    opened = replace(_project.copy(), **request["desk"])
    failure = session.run(request["code"], request.get("task"), opened, emit)
    written = [path for path in FOLDER.rglob("*") if path.is_file() and not path.is_symlink()]
    tested = opened.runs_tested_since(_project)
    return to_json({"failure": failure, "files": sorted(map(str, written)), "tested": tested})
