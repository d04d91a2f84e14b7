"""The parts of a date, by arithmetic alone on its days since 1970."""

from typing import Any

from pycore.formulas.values import Sums

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
HOURS = tuple(f"{hour:02}:00" for hour in range(24))
YEAR = 365.25
_FROM_MARCH_OF_YEAR_0 = 719_468.0


def _from_march(do: Sums, days: Any) -> tuple[Any, Any]:
    """The year and the month, were years to begin in March, so that a leap day ends them."""

    def quarter_days(whole: Any) -> Any:
        return do("add", do("multiply", whole, 4.0), 3.0)

    quarters = quarter_days(do("add", do("floor", days), _FROM_MARCH_OF_YEAR_0))
    century = do.quotient(quarters, 146_097.0)
    quarters = quarter_days(do.quotient(do.remainder(quarters, 146_097.0), 4.0))
    year = do("add", do("multiply", century, 100.0), do.quotient(quarters, 1_461.0))
    day = do.quotient(do.remainder(quarters, 1_461.0), 4.0)
    # From March on, every five months have 153 days.
    return year, do.quotient(do("add", do("multiply", day, 5.0), 2.0), 153.0)


def year(do: Sums, days: Any) -> Any:
    begun, months = _from_march(do, days)
    return do("add", begun, do.quotient(months, 10.0))


def month(do: Sums, days: Any) -> Any:
    return do.remainder(do("add", _from_march(do, days)[1], 2.0), 12.0)


def weekday(do: Sums, days: Any) -> Any:
    return do.remainder(do("add", do("floor", days), 3.0), 7.0)  # 1970 began on a Thursday


def hour(do: Sums, days: Any) -> Any:
    seconds = do("round", do("multiply", days, 86_400.0))
    return do.remainder(do.quotient(seconds, 3_600.0), 24.0)


def trend(do: Sums, days: Any) -> Any:
    """Years with their fractions, such as 2024.5."""
    return do("add", do("divide", days, YEAR), 1970.0)
