"""What a part of a formula stands for, and the arithmetic that it is worked out with.

Everything is a number underneath, with NaN for a gap, so that the exports can do the same sums.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pycore.graph import Arithmetic
from pycore.plain import Array

NUMBER, TRUTH, LABEL, DATE = "a number", "a condition", "text", "a date"


@dataclass(frozen=True, eq=False)
class Value:
    """`data` holds 1 or 0 for a truth, a place in `labels` for a label, and days for a date."""

    kind: str
    data: Any
    labels: tuple[str, ...] = ()
    constant: float | str | None = None  # where it is the same for every row


def _test(compare: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *operands: compare(*operands).astype(np.float64)


_NUMPY: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "power": np.power,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
    "round": np.rint,
    "less": _test(np.less),
    "equal": _test(np.equal),
    "is_gap": _test(np.isnan),
    "where": lambda condition, a, b: np.where(condition == 1, a, b),
}


class NumpyArithmetic(Arithmetic):
    knows_every_label = True

    def number(self, value: float) -> Any:
        return np.float64(value)

    def apply(self, operation: str, *operands: Any) -> Any:
        with np.errstate(all="ignore"):
            return _NUMPY[operation](*operands)

    def pick(self, places: Any, values: Sequence[float]) -> Any:
        rows = np.where(np.isnan(places), -1, places).astype(np.intp)
        return np.append(values, np.nan)[rows]


class Sums:
    """Arithmetic in which a gap stays a gap, and whatever is undefined becomes one."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.number, self.pick, self._apply = arithmetic.number, arithmetic.pick, arithmetic.apply

    def __call__(self, operation: str, *operands: Any) -> Any:
        """A Python float among the operands is a constant."""
        return self._apply(
            operation, *(self.number(x) if type(x) is float else x for x in operands)
        )

    def finite(self, x: Any) -> Any:
        return self("where", self("less", self("abs", x), np.finfo(float).max.item()), x, np.nan)

    def unless_gap(self, source: Any, result: Any) -> Any:
        return self("where", self("is_gap", source), np.nan, result)

    def compare(self, operation: str, a: Any, b: Any) -> Any:
        return self.unless_gap(self("add", a, b), self(operation, a, b))

    def negate(self, truth: Any) -> Any:
        return self("subtract", 1.0, truth)

    def both(self, a: Any, b: Any) -> Any:
        """If either is false, it does not matter that the other is unknown."""
        product = self("where", self("equal", b, 0.0), 0.0, self("multiply", a, b))
        return self("where", self("equal", a, 0.0), 0.0, product)

    def either(self, a: Any, b: Any) -> Any:
        return self.negate(self.both(self.negate(a), self.negate(b)))

    def quotient(self, a: Any, b: Any) -> Any:
        return self("floor", self("divide", a, b))

    def remainder(self, a: Any, b: Any) -> Any:
        return self("subtract", a, self("multiply", b, self.quotient(a, b)))
