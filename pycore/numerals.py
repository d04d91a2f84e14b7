"""Numbers as people read them."""

import math
from collections.abc import Sequence


def number(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return "n/a"
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}" if value else "0"


def _decimals(value: float, digits: int) -> int:
    """How many it takes to show so many significant digits."""
    return digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2]) if value else 0


def alike(values: Sequence[float | None], decimals: int) -> list[str]:
    """All to the same place. Numbers too small or too large for that get an exponent."""
    known = [abs(value) for value in values if value is not None and math.isfinite(value)]
    if decimals > 9 or max(known, default=0) >= 1e12:
        return [number(value, 4) for value in values]
    return [
        f"{value:z,.{max(decimals, 0)}f}" if value is not None and math.isfinite(value) else "n/a"
        for value in values
    ]


def decimals_for(size: float | None, spread: float | None = None, digits: int = 3) -> int:
    """Enough for some digits of `size`, and up to four more where two of `spread` need them."""
    usual = _decimals(size, digits) if size and math.isfinite(size) else 0
    if not spread or not math.isfinite(spread):
        return usual
    if not size:
        return _decimals(spread, 2)
    return min(max(usual, _decimals(spread, 2)), max(usual, 0) + 4)


def with_ends(
    value: float | None, ends: Sequence[float | None] | None, decimals: int | None = None
) -> tuple[str, str]:
    """An estimate and its interval, to the same place."""
    if decimals is None:
        decimals = decimals_of(value, ends)
    middle, *others = alike([value, *(ends or ())], decimals)
    return middle, " to ".join(others)


def decimals_of(value: float | None, ends: Sequence[float | None] | None) -> int:
    """For an estimate with its interval. One that is near zero goes by the interval's width."""
    low, high = ends or (None, None)
    if value is None or low is None or high is None:
        return decimals_for(value)
    return decimals_for(max(abs(value), min(abs(low), abs(high)), (high - low) / 4), high - low)


def ratio(value: float | None, ends: Sequence[float | None] | None = None) -> tuple[str, str]:
    """With two decimals, as journals print them, or more where those would hide its distance from
    1 or from 0. None is a ratio too large to compute."""
    every = [math.inf if each is None else each for each in (value, *(ends or ()))]
    is_usual = [1e-6 < each < 1e6 for each in every]
    usual = [each for each, holds in zip(every, is_usual, strict=True) if holds]
    decimals = 2
    if usual:
        spread = max(usual) - min(usual) if len(usual) > 1 else abs(usual[0] - 1)
        wanted = max(_decimals(min(usual), 2), _decimals(spread, 2), 2 if min(usual) < 100 else 0)
        # An end that rounds to 1 would not show on which side of it the interval lies.
        if any(round(each, wanted) == 1 != each for each in usual):
            wanted += 1
        decimals = min(wanted, 8)
    middle, *others = (
        f"{each:,.{decimals}f}" if holds else "over a million" if each > 1 else "near 0"
        for each, holds in zip(every, is_usual, strict=True)
    )
    return middle, " to ".join(others)


def weight(value: float) -> str:
    """Three decimals, or three digits of a small one."""
    return alike([value], max(3, decimals_for(value)))[0]


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


SHARES = ("accuracy", "sensitivity", "specificity", "ppv", "npv")


_TO_THREE_DECIMALS = ("auc", "c_index", "r2", "log_loss", "brier", "calibration_slope")


def scores(
    name: str, *values: float | None, ends: Sequence[float | None] | None = None
) -> list[str]:
    """Values of one metric, then the interval of the first, all to the same place."""
    every = [*values, *(ends or ())]
    if name in SHARES:
        texts = list(map(percent, every))
    elif name in _TO_THREE_DECIMALS and abs(values[0] or 0) < 100:
        texts = alike(every, 3)
    else:
        texts = alike(every, decimals_for(next(filter(None, every), 0)))
    return [*texts[: len(values)], " to ".join(texts[len(values) :])]


def metric(name: str, value: float | None) -> str:
    return scores(name, value)[0]


def interval(name: str, ends: Sequence[float | None] | None) -> str:
    return scores(name, ends[0], ends=ends)[-1] if ends else ""
