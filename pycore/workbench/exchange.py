"""Runs requests in short slices, so that the transport can deliver the next one at any moment."""

import gc
import json
import time
import traceback
from collections.abc import Callable, Generator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, BinaryIO, cast

from pycore.errors import PycoreError
from pycore.notices import choice_json
from pycore.plain import Json, to_json
from pycore.release import IN_BROWSER
from pycore.work import Progress
from pycore.workbench.state import Event, Job, Request, State, Wait
from pycore.workbench.wording import for_page

if TYPE_CHECKING:
    from pycore.evaluation.resampling import Pool

SLICE_SECONDS = 0.03
# Each module is imported when it is first needed, so that Python is ready sooner.
_FIRST_MODULES = ("tables", "grid", "steps", "projects", "runs", "models")
_MODULES = (*_FIRST_MODULES, "comparing", "sharing", "lessons", "starters")
# The page's first download holds just what these import.
FOR_A_FIRST_MODEL = (
    *(f"pycore.workbench.{name}" for name in _FIRST_MODULES),
    "pycore.backends.numpy.backend",
    "numpy.random",
    "numpy.ma",
)
_READERS, _THE_REST = ("python_calamine", "chardet"), "pycore.lessons"


def _operation(name: str) -> Callable[[State, Request], object]:
    for module in _MODULES:
        if found := import_module(f"pycore.workbench.{module}").OPERATIONS.get(name):
            return cast(Callable[[State, Request], object], found)
    raise PycoreError("The page and the engine do not match. Reload the page.")


def _warm_up() -> Job[None]:
    """Import the rest while the person is still reading the page."""
    for module in FOR_A_FIRST_MODEL:
        yield Wait(0)
        import_module(module)
    gc.freeze()
    gc.enable()  # the page's start-up runs without it


@dataclass
class _Running:
    job: Job[object]
    wakes: float = 0.0
    turns: int = 0


class Workbench:
    def __init__(self, make_pool: "Callable[[], Pool] | None" = None) -> None:
        self._state = State(make_pool)
        self._running = {0: _Running(_warm_up(), turns=4)} if IN_BROWSER else {}

    def exchange(self, text: str = "", file: BinaryIO | None = None) -> str:
        """Take a request, if there is one, and work for one slice.

        The answer holds `replies`, each with its request's `id`, and `wait`: the seconds until the
        next call is due, or null when there is nothing left to do.
        """
        replies: list[Json] = []
        if text:
            self._accept(Request(json.loads(text), file), replies)
        deadline = time.monotonic() + SLICE_SECONDS
        # A click is answered before a long run has another turn, and clicks keep their order.
        for number, running in sorted(self._running.items(), key=lambda job: job[1].turns // 4):
            if running.wakes <= time.monotonic() < deadline:
                running.turns += 1
                if self._advance(number, running, deadline, replies):
                    break
        due = min((running.wakes for running in self._running.values()), default=None)
        return to_json(
            {"replies": replies, "wait": None if due is None else max(0, due - time.monotonic())}
        )

    def _accept(self, request: Request, replies: list[Json]) -> None:
        if request.body["op"] == "cancel":
            if running := self._running.pop(request.body["request"], None):
                running.job.close()
                replies.append({"id": request.body["request"], "event": "cancelled"})
            return
        self._running[request.body["id"]] = _Running(self._perform(request))

    def _perform(self, request: Request) -> Job[object]:
        # The request's file closes once nothing refers to it: the project may keep it.
        result = _operation(request.body["op"])(self._state, request)
        return (yield from result) if isinstance(result, Generator) else result

    def _advance(
        self, number: int, running: _Running, deadline: float, replies: list[Json]
    ) -> bool:
        """Run one job until the deadline. True if it ended, so that its reply goes out at once."""
        progress = None
        try:
            while True:
                step = next(running.job)
                if isinstance(step, Progress):
                    progress = step
                elif isinstance(step, Event):
                    replies.append({"id": number, "event": step.name, "value": step.value})
                if isinstance(step, Wait):
                    running.wakes = time.monotonic() + step.seconds
                if isinstance(step, Wait) or time.monotonic() >= deadline:
                    break
        except StopIteration as end:
            ending: Json = {"event": "result", "value": end.value}
        except PycoreError as error:
            choices = [choice_json(choice) for choice in error.choices]
            ending = {"event": "error", "value": str(error), "choices": choices}
        except MemoryError:
            ending = {"event": "fatal", "value": "Python ran out of memory."}
        except Exception as error:  # noqa: BLE001 - a fault of ours must not cost the person their work
            ending = _unexpected(error)
        else:
            if progress:
                replies.append({"id": number, "event": "progress", "value": progress._asdict()})
            return False
        del self._running[number]
        for other in self._running.values():
            other.wakes = 0.0  # this request may have done what it waits for
        replies.append({"id": number} | for_page(ending))
        return True


def _unexpected(error: Exception) -> Json:
    if IN_BROWSER and isinstance(error, ImportError):
        needed = error.name if error.name in _READERS else _THE_REST
        if find_spec(needed) is None:
            return {"event": "needs", "value": needed}  # the worker fetches it, and asks again
    if isinstance(error, OSError):
        return {
            "event": "error",
            "value": "The file can no longer be read; it may have changed. Open it again.",
        }
    traceback.print_exception(error)
    return {
        "event": "error",
        "value": f"Pycore Lab met a fault of its own ({error!r}). Your table and runs are intact.",
    }
