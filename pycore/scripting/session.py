"""One press of Run code: a script, with the project's table and runs at hand."""

import ast
import linecache
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import ModuleType
from typing import NoReturn

from pycore.api.project import Project
from pycore.model.run import Run
from pycore.notices import with_keywords
from pycore.plain import Json
from pycore.project import project
from pycore.scripting.output import Emit, Output
from pycore.scripting.tracebacks import FILE_NAME, failure_of
from pycore.views import blocks


def _no_input(prompt: object = "") -> NoReturn:
    raise RuntimeError("The page cannot ask for input. Write the value in the code.")


def _names(opened: project.Project, output: Output) -> Json:
    held = Project()
    held._project = opened
    has_model = opened.shown is not None and isinstance(opened.kept(opened.shown).run, Run)
    return {
        "project": held,
        "table": held.table() if opened.open else None,
        "model": held.model() if has_model else None,
        "display": output.display,
        "input": _no_input,
    }


def _execute(code: str, names: Json, output: Output) -> None:
    """As in a notebook, the value of a last line is shown."""
    linecache.cache[FILE_NAME] = (len(code), None, code.splitlines(keepends=True), FILE_NAME)
    tree = ast.parse(code, FILE_NAME)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        exec(compile(tree, FILE_NAME, "exec"), names)
        return
    exec(compile(ast.Module(tree.body[:-1], []), FILE_NAME, "exec"), names)
    output.display(eval(compile(ast.Expression(last.value), FILE_NAME, "eval"), names))


@contextmanager
def _as_main(module: ModuleType, output: Output) -> Iterator[None]:
    """Dataclasses, pickle and doctest look for a script's names in `__main__`."""
    before = sys.modules["__main__"], sys.displayhook
    sys.modules["__main__"], sys.displayhook = module, output.display
    try:
        with redirect_stdout(output), redirect_stderr(output), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: output.add(
                [blocks.notice(with_keywords(str(message)))]
            )
            yield
    finally:
        sys.modules["__main__"], sys.displayhook = before


def run(code: str, task: Json | None, opened: project.Project, emit: Emit) -> Json | None:
    """Gives the failure, if there is one. The code may change the project, so give it a copy.

    `emit` hears "text" with what is printed, "add" with blocks, and "live" with blocks that replace
    the last live ones. A lesson's `task` gives earlier functions, and checks the new one.
    """
    output, module = Output(emit), ModuleType("__main__")
    names = vars(module)
    try:
        with _as_main(module, output):
            names.update(_names(opened, output))
            if task:
                from pycore.lessons.checking import follow, prepare

                for event, found in prepare(task, names):
                    emit(event, found)
            _execute(code, names, output)
            if task:
                for event, found in follow(task, names):
                    emit(event, found)
    except SystemExit as end:
        if end.code:
            return failure_of(end)
    except BaseException as error:  # noqa: BLE001 - whatever code raises is shown to its author
        return failure_of(error)
    finally:
        output.finish()
    return None
