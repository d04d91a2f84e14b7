"""What one cell's text says: a gap, a number as people write them, or a date."""

import math
import re
import string
from functools import lru_cache
from typing import NamedTuple

from pycore.table.columns import number_text

# Marks that mean a gap in any column.
BLANK_MARKS = frozenset(
    {"", "?", ".", "n/a", "n.a.", "nan", "null", "(null)", "<na>", "nat", "\\n", "#n/a", "#nv"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#wert!"}
)
# Marks that mean a gap among numbers, but may be a real answer among words.
NUMBER_BLANK_MARKS = BLANK_MARKS | {"na", "none", "missing", "-", "--", "---", "–", "—", ".."}
NUMBER_BLANK_MARKS |= {f".{letter}" for letter in string.ascii_lowercase}  # Stata's and SAS's

_UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|INR|kr\.?|zł|Kč)"
_MEASURE = (
    r"(?:[mcµμnk]g|[mck]m|[md][lL]|lbs?|oz|mmHg|°[CF]?|bpm|kcal|kg/m[2²]|years?|yrs?|months?|weeks?"
    r"|days?|hours?|mins?|(?:[mµμn]?g|[mµμn]?mol|m?I?U)/[dm]?[lL]|(?<= )[gmhsl])"
)
FLAGS = ("HH", "LL", "H", "L", "*")  # as laboratories mark a high or low result
_DRESSED = re.compile(
    rf"(?P<sign>[-+]?)\s?(?P<before>{_UNIT})?\s?(?P<late_sign>-?)"
    r"(?P<digits>[0-9.,](?:[0-9.,'’ ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"\s?(?P<after>{_UNIT}|%|{_MEASURE}|(?<= )(?:HH?|LL?)|\*)?(?P<last_sign>-?)"
)
_STYLES = {
    decimal: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{group}'’ ])"
        rf"(?:(?:[0-9]{{3}}(?P=group))*|(?:[0-9]{{2}},)+)[0-9]{{3}})"
        rf"(?:[{decimal}](?P<fraction>[0-9]{{{least},}}))?"
    )
    for decimal, group, least in ((".", ",", 0), (",", ".", 1))
}
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_TYPOGRAPHY = FULL_WIDTH | str.maketrans("\u2212\u2013\u00a0\u202f\u2009", "--   ")
_CENSORED = re.compile(r"[<>≤≥]=?\s?-?[0-9][0-9.,]*")

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m)?\s?(?:z|utc|gmt|[-+]\d\d:?\d\d)?"
_DAY = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)|(?:19|20)\d\d[-/](?:0\d|1[0-2])"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[-, /]*(?:\d{{4}}|\d\d)?"
    rf"|{_MONTH}[- /](?:\d\d?(?:st|nd|rd|th)?,?[- /])?(?:\d{{4}}|\d\d)|\d\d?[/.](?:19|20)\d\d"
    r"|\d{4}年\d\d?月\d\d?日"
)
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{_DAY})(?:,?[ t:]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


class Number(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma; None where it is invalid."""

    with_point: float | None
    with_comma: float | None
    unit: str

    @property
    def value(self) -> float:
        """With a decimal point, if it can be read so."""
        return (self.with_comma if self.with_point is None else self.with_point) or 0.0

    @property
    def is_ambiguous(self) -> bool:
        return None not in self[:2] and self.with_point != self.with_comma

    @property
    def proves(self) -> str | None:
        """The decimal mark that this cell proves, if it proves one."""
        return "." if self.with_comma is None else "," if self.with_point is None else None


@lru_cache(maxsize=16_384)
def read_number(cell: str) -> Number | None:
    text = cell.translate(_TYPOGRAPHY).strip()
    bracketed = text.startswith("(") and text.endswith(")")
    found = _DRESSED.fullmatch(text[1:-1] if bracketed else text) if len(text) < 400 else None
    if not found or not found["digits"].strip(".,"):
        return None
    minuses = (found["sign"] + found["late_sign"] + found["last_sign"]).count("-") + bracketed
    values: list[float | None] = []
    for style in _STYLES.values():
        parts = style.fullmatch(found["digits"])
        value = math.inf
        if parts and minuses < 2 and not (parts["group"] and found["exponent"]):
            whole = parts["whole"].replace(parts["group"] or " ", "") or "0"
            value = float(
                f"{'-' * minuses}{whole}.{parts['fraction'] or ''}{found['exponent'] or ''}"
            )
        values.append(value if math.isfinite(value) else None)
    if values == [None, None]:
        return None
    return Number(values[0], values[1], found["before"] or found["after"] or "")


def exact_text(value: object) -> str:
    """A value that a source had already typed, as text that can be read in one way only."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    text = number_text(value)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 might be 1234


def is_unit(cell: str) -> bool:
    return bool(re.fullmatch(rf"[(\[].*[)\]]|{_UNIT}|%|{_MEASURE}", cell.strip()))


def is_number_gap(cell: str) -> bool:
    return cell.strip().casefold() in NUMBER_BLANK_MARKS


def is_censored(cell: str) -> bool:
    """Whether this is a bound such as <0.5, as laboratories report."""
    return bool(_CENSORED.fullmatch(cell.strip()))


def is_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_DATE.fullmatch(cell.strip()))


def is_value(cell: str) -> bool:
    """Whether this is a number or a date, and so is unlikely to be a column's name."""
    return read_number(cell) is not None or is_censored(cell) or is_date(cell)
