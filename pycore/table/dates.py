"""Dates as days since 1970, and which of day and month comes first in them."""

import re
import warnings
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache, lru_cache, partial

import numpy as np

from pycore.errors import Choice, listed
from pycore.notices import OPEN
from pycore.plain import Array
from pycore.table.columns import Column
from pycore.table.findings import Finding

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal() - _EPOCH
_MONTHS = ("ja", "f", "m[aä]r", "ap", "ma", "jun", "jul", "au", "s", "o", "n", "d")
_MONTH = re.compile("|".join(f"({start})" for start in _MONTHS))
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_PART = re.compile(r"[0-9]+(?:st|nd|rd|th)?|[a-zä]+")
_TIME = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s?([ap]m)?\s?"
    r"(?:z|utc|gmt|([-+])(\d\d):?(\d\d))?$"
)
_TWO_SMALL_NUMBERS = re.compile(
    r"^(?:[a-z]+,? )?(\d\d?)([-/.])(\d\d?)\2\d\d", re.IGNORECASE | re.MULTILINE
)
# As statistical offices write them: 2024Q1, Q1 2024, 2024M03 and 2024 Mar.
_PERIOD = re.compile(
    r"(?P<year>(?:19|20)\d\d)[- /]?(?:q(?P<quarter>[1-4])|m(?P<month>0[1-9]|1[0-2])"
    r"|(?P<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
    r"|q(?P<early_quarter>[1-4])[- /](?P<late_year>(?:19|20)\d\d)",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def days_of(column: Column, order: str | None) -> Array:
    """NaN where there is no date. `order` serves where the column does not prove its own, and
    with neither, a date that could be read both ways is none."""
    if column.levels is None:
        return _days_of_numbers(column.values)
    of_row: Array = _days_of_levels(_Levels(column.levels), order)[column.values]
    return of_row


class _Levels:
    """Known by identity, since a million labels are slow to hash. Any rows share them."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts

    def __hash__(self) -> int:
        return id(self.texts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Levels) and other.texts is self.texts


@lru_cache(maxsize=4)
def _days_of_levels(levels: _Levels, order: str | None) -> Array:
    """With NaN last, for a gap."""
    days = _days_of_iso(levels.texts)
    if days is None:
        order = _order_of(_small_numbers(levels.texts)) or order
        days = np.array(list(_moments(levels.texts, day_first=order == DAY_FIRST)))
        if order is None and _small_numbers(levels.texts):
            other_way = np.array(list(_moments(levels.texts, day_first=True)))
            days = np.where(days == other_way, days, np.nan)
    return np.append(days, np.nan)


def order_of(column: Column) -> str | None:
    """Which of day and month comes first, if the column shows it."""
    return _order_of(_small_numbers(column.levels or ()))


def day_of_iso(text: str) -> float:
    days = _days_of_iso([text])
    return np.nan if days is None else float(days[0])


def iso_texts(days: Array) -> list[str]:
    """Empty for a gap, or for a day beyond the calendar."""
    seconds = np.rint(np.where(np.abs(days) < 700_000, days, np.nan) * 86_400)
    whole = np.nan_to_num(seconds).astype(np.int64)
    texts = np.datetime_as_string(
        whole.astype("datetime64[s]"), "s" if np.any(whole % 86_400) else "D"
    )
    return list(np.where(np.isnan(seconds), "", texts).tolist())


def month_text(day: float) -> str:
    return date.fromordinal(_EPOCH + int(day // 1)).strftime("%B %Y")


def _days_of_numbers(values: Array) -> Array:
    """As 20240131, or else as a spreadsheet counts them."""
    if not np.any(values >= 1800_01_01):
        return values + _SPREADSHEET_EPOCH
    distinct, place = np.unique(np.nan_to_num(values), return_inverse=True)
    days = [_day(n // 10_000, n // 100 % 100, n % 100) for n in map(int, distinct.tolist())]
    return np.array(days)[place]


def _days_of_iso(levels: Sequence[str]) -> Array | None:
    """NumPy reads a million of these in a moment."""
    if not all(map(_ISO.match, levels)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # that it converts an offset to UTC
            seconds = np.array(levels, dtype="datetime64[s]")
    except ValueError:
        return None
    days: Array = seconds.astype(np.int64) / 86_400
    return days


def _moments(texts: Sequence[str], *, day_first: bool) -> Iterator[float]:
    """Days and times of day each repeat, so each is read once."""
    day_of, seconds_of = cache(partial(_day_of_text, day_first=day_first)), cache(_seconds_of_text)
    for text in texts:
        colon = text.find(":")
        if colon < 0:
            yield day_of(text)
        else:
            hour = max(colon - 2, 0)
            yield (day_of(text[:hour]) * 86_400 + seconds_of(text[hour:])) / 86_400


def _seconds_of_text(text: str) -> float:
    time = _TIME.search(text.lower())
    if time is None:
        return np.nan
    hour, minute, second, half, sign, off_hours, off_minutes = time.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    minutes = 60 * hours + int(minute)
    if sign:
        minutes -= int(sign + "1") * (60 * int(off_hours) + int(off_minutes))
    return 60 * minutes + int(float((second or "0").replace(",", ".")))


def is_period(text: str) -> bool:
    return bool(_PERIOD.fullmatch(text))


def _day_of_text(text: str, *, day_first: bool) -> float:
    if (period := _PERIOD.fullmatch(text)) and not period["name"]:
        quarter = period["quarter"] or period["early_quarter"]
        first_month = 3 * int(quarter) - 2 if quarter else int(period["month"])
        return _day(int(period["year"] or period["late_year"]), first_month, 1)
    parts = _PART.findall(_WEEKDAY.sub("", text.lower()).removesuffix("t"))
    digits = [part.rstrip("stndrh") for part in parts if part[0].isdigit()]
    words = [part for part in parts if not part[0].isdigit()]
    if words:
        month = _MONTH.match(words[0])
        has_year = len(digits) == 2 or (digits and (len(digits[0]) == 4 or parts[0] == words[0]))
        if month is None or len(words) > 1 or not has_year:
            return np.nan
        year, *day = digits if len(digits[0]) == 4 else reversed(digits)
        return _day(_full_year(year), month.lastindex or 0, int(day[0]) if day else 1)
    if len(digits) not in (2, 3):
        return np.nan
    if len(digits[0]) == 4:
        year, month_text, day_text = (*digits, "1")[:3]
    elif len(digits) == 2:
        month_text, year, day_text = (*digits, "1")
    elif day_first:
        day_text, month_text, year = digits
    else:
        month_text, day_text, year = digits
    return _day(_full_year(year), int(month_text), int(day_text))


def _full_year(digits: str) -> int:
    if len(digits) > 2:
        return int(digits)
    return int(digits) + (2000 if int(digits) < 40 else 1900)


def _day(year: int, month: int, day: int) -> float:
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return np.nan


def _small_numbers(texts: Sequence[str]) -> set[tuple[str, str, str]]:
    """The first two numbers of each date that ends in its year, and the mark between them."""
    if not any(map(_TWO_SMALL_NUMBERS.match, texts[:: 1 + len(texts) // 50])):
        return set()
    days = {text.partition(":")[0] for text in texts}
    return set(_TWO_SMALL_NUMBERS.findall("\n".join(days)))


def _order_of(numbers: set[tuple[str, str, str]]) -> str | None:
    days_first = sum(int(first) > 12 >= int(second) for first, _, second in numbers)
    days_second = sum(int(second) > 12 >= int(first) for first, _, second in numbers)
    if days_first or days_second:
        return DAY_FIRST if days_first >= days_second else MONTH_FIRST
    # No country puts the month first between points.
    return DAY_FIRST if numbers and all(mark == "." for _, mark, _ in numbers) else None


def settle_order(columns: Sequence[Column], asked: str | None) -> tuple[str | None, list[Finding]]:
    """The order for the dates that do not prove their own, and a question if nothing settles it."""
    found = {c: _small_numbers(c.levels) for c in columns if c.kind == "date" and c.levels}
    proven = set(map(_order_of, found.values())) - {None}
    doubtful = [
        column
        for column, numbers in found.items()
        if not _order_of(numbers) and any(int(a) != int(b) for a, _, b in numbers)
    ]
    if asked or not doubtful:
        return asked, []
    if len(proven) == 1:
        return proven.pop(), []
    order = min((DAY_FIRST, MONTH_FIRST), key=lambda order: _unevenness(doubtful[0], order))
    return order, list(_questions(doubtful, order))


def _unevenness(column: Column, order: str) -> float:
    """Read the wrong way, the first of each month becomes twelve days of January, and a gap."""
    steps = np.diff(np.unique(days_of(column, order) // 1))
    steps = steps[~np.isnan(steps)]
    return round(float(steps.std() / steps.mean()), 1) + 1e-6 * steps.mean() if len(steps) else 0.0


def _questions(columns: Sequence[Column], order: str) -> Iterator[Finding]:
    choices = (
        Choice("Day first", "dates", (DAY_FIRST,)),
        Choice("Month first", "dates", (MONTH_FIRST,)),
    )
    wording = (
        "Day and month could be either way round in {}. They were read with the "
        f"{order.replace('-', ' ')}. Which comes first?"
    )
    for column in columns:
        yield Finding("date-order", wording, listed([column.name]), column.name, choices, OPEN)
