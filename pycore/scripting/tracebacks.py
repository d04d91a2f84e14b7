"""An error as its author needs to see it: their own lines, and none of ours."""

import traceback

from pycore.errors import MissingExtraError
from pycore.plain import Json

FILE_NAME = "your code"
_AVAILABLE = (
    "The page has NumPy, pycore and most of the standard library. For anything else, install "
    "pycore on your computer."
)


def _keep_own_frames(found: traceback.TracebackException | None) -> None:
    if found is None:
        return
    # A lesson may run code from its earlier steps, under names that start the same.
    found.stack[:] = [frame for frame in found.stack if frame.filename.startswith(FILE_NAME)]
    _keep_own_frames(found.__cause__)
    _keep_own_frames(found.__context__)


def failure_of(error: BaseException) -> Json:
    """The traceback, and the line of the editor that it ends in."""
    if isinstance(error, ModuleNotFoundError | MissingExtraError):
        error.add_note(_AVAILABLE)
    found = traceback.TracebackException.from_exception(error)
    _keep_own_frames(found)
    lines = [frame.lineno for frame in found.stack if frame.filename == FILE_NAME]
    if isinstance(error, SyntaxError) and error.filename == FILE_NAME:
        lines.append(error.lineno)
    return {"text": "".join(found.format()).rstrip(), "line": lines[-1] if lines else None}
