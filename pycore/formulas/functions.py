"""The functions that a formula may call. There are no others."""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

from pycore.formulas import calendar
from pycore.formulas.values import DATE, LABEL, NUMBER, TRUTH, Sums, Value
from pycore.table.columns import number_text

ANY = "anything"
MOST_DIGITS = 15


class MisuseError(Exception):
    """What is wrong with a function's arguments. The caller knows where they stand."""


class Function(NamedTuple):
    """`takes` has the kind of each argument, of which the last repeats up to `most` in all."""

    example: str
    takes: tuple[str, ...]
    apply: Callable[..., Value]
    most: int = 0


def _plain(operation: str, do: Sums, x: Value) -> Value:
    return Value(NUMBER, do.finite(do(operation, x.data)))


def _log10(do: Sums, x: Value) -> Value:
    return Value(NUMBER, do("divide", _plain("log", do, x).data, math.log(10)))


def _round(do: Sums, x: Value, digits: Value | None = None) -> Value:
    places = 0.0 if digits is None else digits.constant
    if not isinstance(places, float) or places not in range(-MOST_DIGITS, MOST_DIGITS + 1):
        raise MisuseError(f"Give the digits as a whole number up to {MOST_DIGITS}.")
    there, back = ("multiply", "divide") if places >= 0 else ("divide", "multiply")
    factor = 10.0 ** abs(places)
    return Value(NUMBER, do(back, do("round", do(there, x.data, factor)), factor))


def _extreme(do: Sums, *values: Value, is_least: bool) -> Value:
    kinds = {NUMBER if value.kind == TRUTH else value.kind for value in values}
    if kinds not in ({NUMBER}, {DATE}):
        raise MisuseError("Give it only numbers, or only dates.")

    def of_two(a: Any, b: Any) -> Any:
        is_first = do("less", a, b) if is_least else do("less", b, a)
        return do.unless_gap(a, do("where", is_first, a, b))

    return Value(kinds.pop(), reduce(of_two, (value.data for value in values)))


def _bands(do: Sums, x: Value, *edges: Value) -> Value:
    cuts = [edge.constant for edge in edges if isinstance(edge.constant, float)]
    if len(cuts) < len(edges) or any(a >= b for a, b in pairwise(cuts)):
        raise MisuseError("Give the cuts as numbers, from the lowest to the highest.")
    names = list(map(number_text, cuts))
    between = (f"{a} to under {b}" for a, b in pairwise(names))
    band = do.number(float(len(cuts)))
    for cut in cuts:
        band = do("subtract", band, do("less", x.data, cut))
    labels = (f"under {names[0]}", *between, f"{names[-1]} or more")
    return Value(LABEL, do.unless_gap(x.data, band), labels)


def _is_missing(do: Sums, x: Value) -> Value:
    return Value(TRUTH, do("is_gap", x.data))


def _between(unit: float, do: Sums, start: Value, end: Value) -> Value:
    # By way of whole seconds, so that two times of day leave no rounding in whole days.
    seconds = do("round", do("multiply", do("subtract", end.data, start.data), 86_400.0))
    return Value(NUMBER, do("divide", seconds, 86_400 * unit))


def _part(of: Callable[[Sums, Any], Any], labels: tuple[str, ...], do: Sums, x: Value) -> Value:
    return Value(LABEL if labels else NUMBER, of(do, x.data), labels)


FUNCTIONS = {
    "log": Function("log(x)", (NUMBER,), partial(_plain, "log")),
    "log10": Function("log10(x)", (NUMBER,), _log10),
    "exp": Function("exp(x)", (NUMBER,), partial(_plain, "exp")),
    "sqrt": Function("sqrt(x)", (NUMBER,), partial(_plain, "sqrt")),
    "abs": Function("abs(x)", (NUMBER,), partial(_plain, "abs")),
    "floor": Function("floor(x)", (NUMBER,), partial(_plain, "floor")),
    "round": Function("round(x, 1)", (NUMBER,), _round, 2),
    "min": Function("min(x, y)", (ANY, ANY), partial(_extreme, is_least=True), 100),
    "max": Function("max(x, y)", (ANY, ANY), partial(_extreme, is_least=False), 100),
    "bands": Function("bands(Age, 40, 65)", (NUMBER, NUMBER), _bands, 100),
    "is_missing": Function("is_missing(x)", (ANY,), _is_missing),
    "hours": Function("hours(start, end)", (DATE, DATE), partial(_between, 1 / 24)),
    "days": Function("days(start, end)", (DATE, DATE), partial(_between, 1.0)),
    "years": Function("years(start, end)", (DATE, DATE), partial(_between, calendar.YEAR)),
    "trend": Function("trend(date)", (DATE,), partial(_part, calendar.trend, ())),
    "year": Function("year(date)", (DATE,), partial(_part, calendar.year, ())),
    "month": Function("month(date)", (DATE,), partial(_part, calendar.month, calendar.MONTHS)),
    "weekday": Function(
        "weekday(date)", (DATE,), partial(_part, calendar.weekday, calendar.WEEKDAYS)
    ),
    "hour": Function("hour(date)", (DATE,), partial(_part, calendar.hour, calendar.HOURS)),
}
