"""Riley's criteria for the rows that it takes to develop a regression. See docs/sample-size.md.

Each R² is Cox and Snell's, as it would be on new rows.
"""

import math
from collections.abc import Callable, Sequence

from pycore.distributions import Z_95, critical_95, two_sided_p

LEAST_SHRINKAGE = 0.9
MOST_OPTIMISM = 0.05
RISK_MARGIN, MEAN_MARGIN = 0.05, 0.1
# The degrees of freedom from which a standard deviation is known to within a tenth, and one more.
_ROWS_FOR_SPREAD = 234
_MOST_ROWS = 10**12


def _fewest(is_enough: Callable[[int], bool], low: int) -> int:
    high = _MOST_ROWS
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle + 1, high)
    return low


def greatest_r2_of_classes(shares: Sequence[float]) -> float:
    return -math.expm1(2 * sum(share * math.log(share) for share in shares if share))


def greatest_r2_of_survival(event_share: float) -> float:
    """With a constant hazard, and time in units of the mean follow-up."""
    return -math.expm1(2 * event_share * (math.log(event_share) - 1))


def for_shrinkage(parameters: int, r2: float, shrinkage: float = LEAST_SHRINKAGE) -> int:
    """By van Houwelingen's estimate of it, 1 - parameters / likelihood ratio."""
    if r2 >= shrinkage:
        return parameters + 2
    rows = parameters / ((shrinkage - 1) * math.log1p(-r2 / shrinkage))
    return max(parameters + 2, math.ceil(rows))


def for_optimism(parameters: int, r2: float, greatest: float) -> int:
    """Of Nagelkerke's R², which is this one over the greatest possible."""
    return for_shrinkage(parameters, r2, r2 / (r2 + MOST_OPTIMISM * greatest))


def for_shares(shares: Sequence[float]) -> int:
    """With more than two classes, every share is to be within the margin at once."""
    level = 0.05 if len(shares) == 2 else 0.05 / len(shares)
    variance = max(share * (1 - share) for share in shares)
    return _fewest(lambda n: two_sided_p(RISK_MARGIN * math.sqrt(n / variance)) <= level, 1)


def for_risk_by(horizon: float, rate: float, mean_follow_up: float) -> int:
    """With a constant hazard, whose variance is the rate over the total follow-up."""
    slope = horizon * math.exp(-rate * horizon)
    return max(1, math.ceil((Z_95 * slope / RISK_MARGIN) ** 2 * rate / mean_follow_up))


def for_linear_shrinkage(parameters: int, r2: float) -> int:
    """By Copas's estimate of it, from the R² that so many rows would appear to have."""

    def is_enough(rows: int) -> bool:
        ratio = -rows * (math.log1p(-r2) + math.log1p(-parameters / (rows - 1)))
        return 1 - (parameters - 2) / ratio >= LEAST_SHRINKAGE

    return _fewest(is_enough, parameters + 2)


def for_linear_optimism(parameters: int, r2: float) -> int:
    return math.ceil(round(1 + parameters * (1 - r2) / MOST_OPTIMISM, 6))


def for_spread(parameters: int) -> int:
    return _ROWS_FOR_SPREAD + parameters


def for_mean(parameters: int, relative_spread: float) -> int:
    """`relative_spread` is the errors' standard deviation over the mean outcome."""

    def is_enough(rows: int) -> bool:
        freedom = rows - parameters - 1
        critical = critical_95(freedom if freedom < 10_000 else None)
        return critical * relative_spread <= MEAN_MARGIN * math.sqrt(rows)

    return _fewest(is_enough, parameters + 2)
