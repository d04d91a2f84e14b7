"""What one cell's text says: a gap, a number as people write them, or a date."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from pycore.table.columns import number_text
from pycore.table.units import CURRENCY, POWERS_OF_TEN, is_known

# What programs write for a gap, in a column of any kind.
BLANK_MARKS = frozenset(
    {"", "?", ".", "n/a", "n.a.", "nan", "null", "(null)", "<na>", "nat", "\\n", "#n/a", "#nv"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#wert!"}
)
# Among numbers only: punctuation, Stata's .a to .z, and Eurostat's colon with its flag.
_NUMBER_GAP = re.compile(r"na|missing|[.:?_/…]+|\.[a-z]|: [a-z]{1,3}")
# People write these for nothing recorded and for zero alike.
_NIL = re.compile(r"[-–—]+|none")

_DRESSED = re.compile(
    rf"(?P<sign>[-+]?)\s?(?P<currency>{CURRENCY})?\s?(?P<late_sign>-?)"
    r"(?P<digits>[0-9.,](?:[0-9.,'’ ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    r"(?P<space>\s?)(?P<suffix>.{0,24}?)(?P<last_sign>-?)"
)
# One or two words. Digits come only as a power or after a slash: m2, mg/24h.
_SUFFIX = re.compile(r"(?:[^\W\d_]|[%‰°*†/$¢-¥₠-₿])[^\s\d]*(?:[23]|(?<=/)\S+| [^\s\d]+)?")
_MONEY = re.compile(rf"(?P<power>{'|'.join(POWERS_OF_TEN)})?\.? ?(?P<currency>{CURRENCY})?")
_FEET_AND_INCHES = re.compile(
    r"""([0-9]) ?(?:['’′]|ft) ?([0-9]{1,2}(?:\.[0-9])?) ?(?:["”″]|''|in)"""
)
_WHOLE_AMOUNT = re.compile(r"(?<=[0-9][.,])-{1,2}(?![0-9])")  # 963,- is 963,00
_STYLES = {
    decimal: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{group}'’ ])"
        rf"(?:(?:[0-9]{{3}}(?P=group))*|(?<=,)(?:[0-9]{{2}},)+)[0-9]{{3}})"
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
    """A cell's value with a decimal point and with a decimal comma; None where it is invalid.

    `unit` is whatever stood beside the digits. Only the column can tell if it really is one.
    """

    with_point: float | None
    with_comma: float | None
    unit: str
    is_spaced: bool = False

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
        if self.with_comma is None:
            return "."
        return "," if self.with_point is None else None


@lru_cache(maxsize=16_384)
def read_number(cell: str) -> Number | None:
    text = cell.translate(_TYPOGRAPHY).strip()
    if height := _FEET_AND_INCHES.fullmatch(text):
        inches = 12 * int(height[1]) + float(height[2])
        return Number(inches, inches, "in")
    bracketed = text.startswith("(") and text.endswith(")")
    if bracketed:
        text = text[1:-1]
    found = _DRESSED.fullmatch(_WHOLE_AMOUNT.sub("00", text)) if len(text) < 400 else None
    if not found or not found["digits"].strip(".,"):
        return None
    dress = _unit_and_power(found["currency"] or "", found["suffix"])
    minuses = (found["sign"] + found["late_sign"] + found["last_sign"]).count("-") + bracketed
    if dress is None or minuses > 1 or (found["suffix"] and is_date(text)):
        return None
    unit, power = dress
    power += int(found["exponent"][1:]) if found["exponent"] else 0
    values: list[float | None] = []
    for style in _STYLES.values():
        parts = style.fullmatch(found["digits"])
        value = math.inf
        if parts and not (parts["group"] and found["exponent"]):
            whole = parts["whole"].replace(parts["group"] or " ", "") or "0"
            value = float(f"{'-' if minuses else ''}{whole}.{parts['fraction'] or ''}e{power}")
        values.append(value if math.isfinite(value) else None)
    if values == [None, None]:
        return None
    return Number(values[0], values[1], unit, bool(found["space"]))


def _unit_and_power(currency: str, suffix: str) -> tuple[str, int] | None:
    """Beside a currency, K and M can only be thousands and millions."""
    money = _MONEY.fullmatch(suffix)
    if money and (currency or money["currency"]):
        return currency or money["currency"], POWERS_OF_TEN.get(money["power"], 0)
    if suffix and not _SUFFIX.fullmatch(suffix):
        return None
    return currency + suffix, 0


def plain_number(cell: str) -> Number | None:
    """The number, if nothing stands beside it."""
    number = read_number(cell)
    return number if number and not number.unit else None


def is_amount(cell: str) -> bool:
    """Whether this is a number on its own showing: bare, or in a unit that is known."""
    number = read_number(cell)
    return number is not None and (not number.unit or is_known(number.unit))


def is_flag(unit: str, *, is_spaced: bool) -> bool:
    """Whether it looks like the H of a laboratory's 65 H, or a footnote's star."""
    return len(unit) <= 2 and (unit[0] in "*†" or (is_spaced and unit.isalpha()))


def exact_text(value: object) -> str:
    """A value that a source had already typed, as text that can be read in one way only."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    text = number_text(value)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 might be 1234


def is_nil(cell: str) -> bool:
    return bool(_NIL.fullmatch(cell.strip().casefold()))


def is_number_gap(cell: str) -> bool:
    if cell[-1:].isdigit():
        return False
    folded = cell.strip().casefold()
    return folded in BLANK_MARKS or bool(_NUMBER_GAP.fullmatch(folded)) or is_nil(folded)


def is_censored(cell: str) -> bool:
    """Whether this is a bound such as <0.5, as laboratories report."""
    return bool(_CENSORED.fullmatch(cell.strip()))


def is_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_DATE.fullmatch(cell.strip()))


def is_value(cell: str) -> bool:
    """Whether this is a number or a date, and so is unlikely to be a column's name."""
    number = read_number(cell)
    if number is None:
        return is_censored(cell) or is_date(cell)
    return is_amount(cell) or is_flag(number.unit, is_spaced=number.is_spaced)
