"""An error as its author needs to see it: their own lines, and none of ours."""

import traceback
from pathlib import Path

from pycore.errors import MissingExtraError, PycoreError, listed
from pycore.notices import with_keywords
from pycore.plain import Json
from pycore.table.columns import Table

FILE_NAME = "your code"


def _advice(error: BaseException) -> str | None:
    """What the page has, in place of what the code looked for."""
    if isinstance(error, ModuleNotFoundError | MissingExtraError):
        return (
            "The page has NumPy, most of the standard library, and pycore, with pycore.plot for "
            "charts and pycore.frame for tables. Anything else needs Python on your computer."
        )
    if isinstance(error, AttributeError) and isinstance(error.obj, Table):
        return "For its rows and columns as a DataFrame, call .to_frame() on it first."
    if any(isinstance(each, FileNotFoundError) for each in (error, error.__context__)):
        files = listed(sorted(path.name for path in Path().iterdir())) or "no file"
        return (
            f"The folder has {files}. `table` is the open table, and project.table(1) is run 1's."
        )
    return None


def _keep_own_frames(found: traceback.TracebackException | None) -> None:
    if found is None:
        return
    # A lesson may run code from its earlier steps, under names that start the same.
    found.stack[:] = [frame for frame in found.stack if frame.filename.startswith(FILE_NAME)]
    _keep_own_frames(found.__cause__)
    _keep_own_frames(found.__context__)


def failure_of(error: BaseException) -> Json:
    """The traceback, and the line of the editor that it ends in."""
    if advice := _advice(error):
        error.add_note(advice)
    if isinstance(error, PycoreError):
        error.args = (with_keywords(str(error)),)
    found = traceback.TracebackException.from_exception(error)
    _keep_own_frames(found)
    lines = [frame.lineno for frame in found.stack if frame.filename == FILE_NAME]
    if isinstance(error, SyntaxError) and error.filename == FILE_NAME:
        lines.append(error.lineno)
    return {"text": "".join(found.format()).rstrip(), "line": lines[-1] if lines else None}
