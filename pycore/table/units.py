"""The units that convert into each other. Any other text after a number is still a unit."""

import math
import re
from functools import cache
from typing import NamedTuple

import numpy as np

from pycore.plain import Array

CURRENCY = r"(?:[A-Z]{0,2}\$|[¢-¥₠-₿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|INR|kr\.?|zł|Kč)"
FRACTION = "fraction"
POWERS_OF_TEN = {"K": 3, "k": 3, "M": 6, "m": 6, "Mio": 6, "B": 9, "b": 9, "bn": 9, "Mrd": 9}

# Each unit's spellings, the usual one first, and its size.
# fmt: off
_SIZES: dict[str, dict[str, float]] = {
    "mass": {"kg kilo kilogram": 1e3, "lb pound": 453.59237, "g gram": 1, "oz ounce": 28.349523125,
             "st stone": 6350.29318, "mg": 1e-3, "µg μg ug mcg": 1e-6, "ng": 1e-9},
    "length": {"cm": 0.01, "m metre meter": 1, "in inch inches": 0.0254, "mm": 1e-3,
               "ft foot feet": 0.3048, "km": 1e3, "mi mile": 1609.344},
    "time": {"years year yr y": 8766, "months month mo mth": 730.5, "weeks week wk": 168,
             "days day d": 24, "hours hour hr h": 1, "minutes minute min": 1 / 60,
             "seconds second sec s": 1 / 3600},
    "volume": {"L l litre liter": 1, "mL": 1e-3, "dL": 0.1},
    "area": {"m² m2 sqm": 1, "ft² ft2 sqft": 0.09290304},
    "energy": {"kWh": 3600, "MWh": 3.6e6, "kcal": 4.184, "kJ": 1},
    "substance": {"mmol": 1e-3, "µmol μmol umol": 1e-6, "nmol": 1e-9},
    "pressure": {"mmHg": 0.133322387415, "kPa": 1},
    "temperature": {"°C": 1, "°F": 5 / 9},
    "share": {"% percent pct": 1, FRACTION: 100},
    "multiple": {"ones": 1, "K k": 1e3, "M": 1e6, "B bn": 1e9},
    "euro": {"€ EUR": 1}, "pound": {"£ GBP": 1}, "dollar": {"$ USD US$": 1},
}
# fmt: on
_FREEZING = {"°F": 32.0}


class Unit(NamedTuple):
    name: str
    quantity: str
    size: float


_UNITS = {
    spelling if len(spelling) == 1 else spelling.lower(): Unit(spellings.split()[0], quantity, size)
    for quantity, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
}


@cache
def known_unit(text: str) -> Unit | None:
    above, slash, below = text.partition("/")
    if slash:
        parts = known_unit(above), known_unit(below)
        if parts[0] is None or parts[1] is None:
            return None
        (a, of_a, size_a), (b, of_b, size_b) = parts[0], parts[1]
        return Unit(f"{a}/{b}", f"{of_a}/{of_b}", size_a / size_b)
    if len(text) == 1:  # m is a metre, and M a million
        return _UNITS.get(text)
    word = text.lower().replace(" ", "").replace(".", "")
    singular = word.removesuffix("s") if len(word) > 2 else word
    return _UNITS.get(word) or _UNITS.get(singular)


def usual_name(text: str) -> str:
    unit = known_unit(text)
    return unit.name if unit else text


def is_currency(text: str) -> bool:
    return bool(re.fullmatch(CURRENCY, text))


def is_known(text: str) -> bool:
    return known_unit(text) is not None or is_currency(text)


def are_same(a: str, b: str) -> bool:
    if known_unit(a) or known_unit(b):
        return known_unit(a) == known_unit(b)
    # Plurals, in many languages: Jahr and Jahre.
    short, long = sorted((a.casefold().rstrip("."), b.casefold().rstrip(".")), key=len)
    return short == long or (
        len(short) > 2 and long.startswith(short) and len(long) <= len(short) + 2
    )


def are_convertible(a: str, b: str) -> bool:
    first, second = known_unit(a), known_unit(b)
    return are_same(a, b) or bool(first and second and first.quantity == second.quantity)


def convert(values: Array, source: str, target: str) -> Array:
    old, new = known_unit(source), known_unit(target)
    if old is None or new is None or old == new:
        return values
    with np.errstate(over="ignore"):
        converted = (values - _FREEZING.get(old.name, 0)) * (old.size / new.size)
    converted += _FREEZING.get(new.name, 0)
    # To 15 digits, 0.0042 as a percentage is the very number that the text 0.42% gives.
    distinct, places = np.unique(converted, return_inverse=True)
    rounded = np.array([float(f"{value:.15g}") for value in distinct.tolist()], dtype=np.float64)
    return np.where(np.isinf(converted), np.nan, rounded[places])


def neighbours(text: str) -> list[str]:
    """This unit, and those of its quantity that are nearest in size."""
    unit = known_unit(text)
    if unit is None:
        return [text]
    others = dict.fromkeys(other for other in _UNITS.values() if other.quantity == unit.quantity)
    nearest = sorted(others, key=lambda other: abs(math.log(other.size / unit.size)))
    return [other.name for other in nearest[:4]] or [unit.name]


def unit_in_name(name: str, like: str) -> str | None:
    """The unit that a name such as age_years or Weight (kg) ends in, if `like` converts to it."""
    words = re.findall(r"[^\s_()\[\].,]+", re.sub("(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name))
    return usual_name(words[-1]) if words and are_convertible(words[-1], like) else None
