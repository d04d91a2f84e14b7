"""What happens around a student's code in a lesson: the functions that it is given beforehand, and
the check and the charts afterwards.

A task is {"lesson": ..., "function": ..., "scripts": ...}, where the scripts are what the student
has typed, by the name LESSON/FUNCTION. Each generator yields ("add" or "live", blocks).
"""

import linecache
import time
from collections.abc import Iterator
from typing import Any

from pycore.errors import SettingsError
from pycore.lessons import LESSONS
from pycore.lessons.lesson import Writing
from pycore.lessons.maths_charts import SHOWS, Frames, Student
from pycore.lessons.maths_checks import CHECKS
from pycore.lessons.maths_hints import fault_in, silenced
from pycore.plain import Json
from pycore.views.blocks import notice, text

FRAME_SECONDS = 0.12
_OWN = "This step uses your own"
_UNWRITTEN = "The lesson's solution stands in for what you have not written:"
_WRONG = "The lesson's solution stands in for what does not pass yet:"


def _writings(task: Json) -> dict[str, tuple[int, Writing]]:
    """By function, with its step's number."""
    steps = enumerate(LESSONS[task["lesson"]].steps, start=1)
    return {step.writing.function: (place, step.writing) for place, step in steps if step.writing}


def _defined(function: str, source: str, file: str, earlier: dict[str, Any]) -> Any:
    """Each step's code has its own globals, so that a later step's names cannot disturb it."""
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    namespace = dict(earlier)
    exec(compile(source, file, "exec"), namespace)
    return namespace.get(function)


def _if_right(function: str, source: str, file: str, earlier: dict[str, Any]) -> Any:
    with silenced():
        try:
            theirs = _defined(function, source, file, earlier)
            return None if fault_in(function, theirs, CHECKS[function]) else theirs
        except (Exception, SystemExit):  # noqa: BLE001 - its own step shows what is wrong
            return None


def prepare(task: Json, namespace: dict[str, Any]) -> Iterator[tuple[str, list[Json]]]:
    """Give the code the earlier functions: the student's where they pass, or else the solutions."""
    writings = _writings(task)
    uses = writings[task["function"]][1].uses
    needed = {*uses, *(name for used in uses for name in writings[used][1].uses)}
    given = namespace | {"display": lambda *_: None}
    whose: dict[str, list[str]] = {_OWN: [], _UNWRITTEN: [], _WRONG: []}
    for function, (place, writing) in writings.items():
        if function not in needed:
            continue
        # A traceback keeps the lines of files whose names start with "your code".
        file, name = f"your code in step {place}", f"{function} (step {place})"
        typed = task["scripts"].get(f"{task['lesson']}/{function}", writing.starter)
        theirs, sentence = None, _UNWRITTEN
        if typed != writing.starter:
            # If that code never ends, this stays on screen and says where to look.
            yield "live", [text(f"Running your {name}…", "quiet")]
            theirs = _if_right(function, typed, file, given)
            sentence = _OWN if theirs else _WRONG
        given[function] = theirs or _defined(function, writing.solution, name, given)
        if function in uses:
            namespace[function] = given[function]
            whose[sentence].append(name)
    if said := [f"{sentence} {', '.join(names)}." for sentence, names in whose.items() if names]:
        yield "live", []
        yield "add", [text(" ".join(said), "quiet")]


def follow(task: Json, namespace: dict[str, Any]) -> Iterator[tuple[str, list[Json]]]:
    """Check the function that the code defined. If it is right, let it drive the charts."""
    function = task["function"]
    # The code may have defined an earlier function anew, and the charts would use that.
    for name in (*_writings(task)[function][1].uses, function):
        if fault := fault_in(name, namespace.get(name), CHECKS[name]):
            yield "add", fault.blocks
            if fault.error:
                raise fault.error
            return
    count = len(CHECKS[function].cases)
    yield (
        "add",
        [notice(f"Right: {function} agrees with the backend on all {count} inputs.", "info")],
    )
    try:
        yield from _paced(SHOWS[function](Student(namespace)))
    except SettingsError as error:
        yield "add", [notice(str(error))]


def _paced(frames: Frames) -> Iterator[tuple[str, list[Json]]]:
    while True:
        due = time.monotonic() + FRAME_SECONDS
        with silenced():  # a print that helped with the check would now come hundreds of times
            frame = next(frames, None)
        if frame is None:
            return
        yield "live", frame
        time.sleep(max(0.0, due - time.monotonic()))
