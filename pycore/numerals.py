"""Numbers as people read them."""

import math
from collections.abc import Sequence


def number(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return "n/a"
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}" if value else "0"


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


SHARES = ("accuracy", "sensitivity", "specificity", "ppv", "npv")


def metric(name: str, value: float | None) -> str:
    if name in SHARES:
        return percent(value)
    is_bounded = (
        name in ("auc", "c_index", "r2", "log_loss", "brier")
        and value is not None
        and abs(value) < 100
    )
    return f"{value:.3f}" if is_bounded else number(value)


def interval(name: str, ends: Sequence[float | None] | None) -> str:
    return " to ".join(metric(name, end) for end in ends) if ends else ""
