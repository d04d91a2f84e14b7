"""Comparing a student's function with the backend's answers, and saying where it differs."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field
from io import StringIO
from typing import Any, TypeAlias

import numpy as np

from pycore.plain import Array, Json
from pycore.views.blocks import code, notice, table

Function: TypeAlias = Callable[..., Any]

# Any order of the same arithmetic agrees to the first. A known mistake need only agree to the
# second, since it too can be written in several ways.
_ROUNDING, _LIKENESS = 1e-6, 1e-5
_TIPS = {
    "bitwise_xor": "In Python a power is written x**2, not x^2.",
    "for ^": "In Python a power is written x**2, not x^2.",
    "'ellipsis'": "Three dots are still there. Replace each ... with your own code.",
    "converted to Python scalars": "Python's math takes one number. Use NumPy's, such as np.exp.",
}


@dataclass(frozen=True)
class Case:
    """One call, and the backend's answer for each part of the result.

    `edge` says what is unusual about it. With `limits`, anything from an answer to its limit is
    right.
    """

    arguments: Mapping[str, Any]
    answers: Sequence[Array]
    edge: str = ""
    limits: Sequence[Array] = ()


@dataclass(frozen=True)
class Check:
    """`mistakes` maps what to say to a function that makes that mistake, and `tips` does the same
    from words in an exception. `parts` names the results, where there are several."""

    cases: Sequence[Case]
    mistakes: Mapping[str, Function]
    wanted: str
    name_of: Callable[[Case, tuple[int, ...]], str]
    parts: Sequence[str] = ()
    tips: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fault:
    """What to show, and then any exception that the student's function raised."""

    blocks: list[Json]
    error: Exception | None = None


class _MalformedError(Exception):
    """A result that cannot be compared. Its text follows the function's name."""


@contextmanager
def silenced() -> Iterator[None]:
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()), np.errstate(all="ignore"):
        yield


def fault_in(name: str, function: Any, check: Check) -> Fault | None:
    """The first case that it gets wrong, if there is one."""
    arguments = list(check.cases[0].arguments)
    if not _takes(function, arguments):
        line = f"def {name}({', '.join(arguments)}):"
        return Fault([notice(f"The check needs a function that begins: {line}")])
    for case in check.cases:
        if fault := _fault_on(name, function, check, case):
            return fault
    return None


def _takes(function: Any, arguments: Sequence[str]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # a built-in, whose signature is not known
        return True
    return True


def _fault_on(name: str, function: Function, check: Check, case: Case) -> Fault | None:
    def saying(*sentences: str) -> list[Json]:
        lines = [f"{key} = {_written(value)}" for key, value in case.arguments.items()]
        said = " ".join(filter(None, [f"Not yet: {name}", *sentences]))
        return [notice(said), code("\n".join(lines), "The input")]

    given = deepcopy(dict(case.arguments))
    try:
        with np.errstate(all="ignore"):
            result = function(*given.values())
    except Exception as error:  # noqa: BLE001 - it is raised again, after the hint
        tips = (tip for words, tip in {**_TIPS, **check.tips}.items() if words in str(error))
        return Fault(saying("raised an error on this input.", case.edge, next(tips, "")), error)
    try:
        parts = _parts(result, check)
    except _MalformedError as malformed:
        return Fault(saying(str(malformed)))
    for key, value in given.items():
        if not np.array_equal(value, case.arguments[key]):
            return Fault(
                saying(
                    f"changed its argument {key}, to {_written(value)}. Its caller still needs "
                    f"the old values. Make a new array: {key} = {key} + … does, while +=, -=, *= "
                    f"and {key}[i] = … write over the old one."
                )
            )
    # The first part is worked out from the others, so a fault in them is the one to mend first.
    for part in [*range(1, len(parts)), 0]:
        found, answer = parts[part], case.answers[part]
        within = f" for {check.parts[part]}" if check.parts else ""
        if found.shape != answer.shape:
            return Fault(
                saying(
                    f"returned {_amount(found)}{within}, where the backend gives "
                    f"{_amount(answer)}.",
                    _mistake(function, check, case, part) or f"Return {check.wanted}.",
                )
            )
        is_wrong = _is_wrong(found, case, part)
        if is_wrong.any():
            place = next(place for place in np.ndindex(answer.shape) if is_wrong[place])
            theirs, ours = _told_apart(found[place], answer[place])
            where = check.name_of(case, place) + (f" of {check.parts[part]}" if check.parts else "")
            blocks = saying(
                f"gives {theirs} for {where}, where the backend gives {ours}.",
                _mistake(function, check, case, part) or case.edge,
            )
            if answer.size > 1:
                blocks.append(_side_by_side(check, case, found, part, is_wrong))
            return Fault(blocks)
    return None


def _parts(result: Any, check: Check) -> list[Array]:
    if not check.parts or result is None:
        return [_numbers(result, check)]
    if not isinstance(result, tuple | list) or len(result) != len(check.parts):
        listed = ", ".join(check.parts)
        raise _MalformedError(f"should return {len(check.parts)} things, in this order: {listed}.")
    return [_numbers(part, check) for part in result]


def _numbers(result: Any, check: Check) -> Array:
    if result is None:
        raise _MalformedError("returned None. Does it end with a line that begins with return?")
    if any(each is ... for each in (result if isinstance(result, tuple | list) else [result])):
        raise _MalformedError("is not written. Replace each ... with your own code.")
    try:
        numbers = np.asarray(result)
    except ValueError:  # rows of different lengths
        numbers = np.array(None)
    if numbers.dtype.kind not in "iuf":
        raise _MalformedError(
            f"returned a {type(result).__name__} that is not an array of numbers. Return "
            f"{check.wanted}."
        )
    return numbers.astype(np.float64)


def _is_wrong(found: Array, case: Case, part: int) -> Array:
    return ~_between(found, case.answers[part], (case.limits or case.answers)[part], _ROUNDING)


def _between(found: Array, one: Array, other: Array, tolerance: float) -> Array:
    slack = tolerance * (np.abs(one) + 1e-3 * np.abs(one[np.isfinite(one)]).max(initial=0))
    is_inside: Array = (found >= np.minimum(one, other) - slack) & (
        found <= np.maximum(one, other) + slack
    )
    return is_inside


def _mistake(function: Function, check: Check, failed: Case, part: int) -> str:
    """A known mistake that gives the student's numbers on the failed case, and on every ordinary
    one: on one case alone, different mistakes can agree."""
    cases = [failed, *(case for case in check.cases if not case.edge)]
    shape = failed.answers[part].shape

    def results(of: Function) -> list[Array]:
        calls = (of(*deepcopy(list(case.arguments.values()))) for case in cases)
        return [_parts(result, check)[part] for result in calls]

    with silenced():
        try:
            theirs = results(function)
        except Exception:  # noqa: BLE001 - then its numbers prove nothing
            return ""
        for saying, mistaken in check.mistakes.items():
            known = results(mistaken)
            is_right = known[0].shape == shape and not _is_wrong(known[0], failed, part).any()
            if not is_right and all(map(_is_alike, theirs, known)):
                return saying
    return ""


def _is_alike(found: Array, known: Array) -> bool:
    if found.shape != known.shape:
        return False
    is_lost = ~np.isfinite(found) & ~np.isfinite(known)
    return bool((_between(found, known, known, _LIKENESS) | is_lost).all())


def _side_by_side(check: Check, case: Case, found: Array, part: int, is_wrong: Array) -> Json:
    answer, rows = case.answers[part], []
    for place in np.ndindex(answer.shape):
        if is_wrong[place]:
            cells = [*_told_apart(found[place], answer[place]), "differs"]
        else:
            cells = [f"{found[place]:z.6g}", f"{answer[place]:z.6g}", "agrees"]
        rows.append([check.name_of(case, place).removeprefix("the "), *cells])
    title = f"Your {check.parts[part].removeprefix('the ') if check.parts else 'answer'}"
    return table(title, ["Value", "Yours", "Backend", "Check"], rows) | {"csv": ""}


def _told_apart(theirs: Any, ours: Any) -> tuple[str, str]:
    digits = next((n for n in range(6, 17) if f"{theirs:.{n}g}" != f"{ours:.{n}g}"), 17)
    return f"{theirs:z.{digits}g}".replace("nan", "nan (not a number)"), f"{ours:z.{digits}g}"


def _amount(numbers: Array) -> str:
    if numbers.ndim == 1:
        return f"an array of {len(numbers)}"
    return f"an array of shape {numbers.shape}" if numbers.ndim else "one number"


def _written(value: Any) -> str:
    return f"[{', '.join(map(_written, value))}]" if np.ndim(value) else f"{value:z.10g}"
