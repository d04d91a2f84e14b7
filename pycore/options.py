"""Declare an option once; parse it from the command line, a form, a link or a model file."""

import csv
import io
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

from pycore.errors import SettingsError, suggestion
from pycore.plain import Json
from pycore.work import T

# On the command line, names and values are lists with commas, and entries take a flag each.
# So do formulas, which hold commas, and so take a line each in a link.
ValueKind = Literal[
    "name", "names", "values", "entries", "formulas", "choice", "whole", "wholes", "number", "flag"
]
REPEATED = ("entries", "formulas")
TEXT_LISTS = ("names", "values", *REPEATED)
AUTO = "auto"
# -99,9 is two values or one, which only the file can tell. Until then it is ("-99", ",9").
_BARE_COMMA = re.compile(r'"[^"]*"|(?<![^,= ])(-?[0-9]+),([0-9]+)(?=,[^0-9]|$)')
_SPLIT_FRACTION = re.compile(r",[0-9]+")


@dataclass(frozen=True)
class Option:
    kind: ValueKind
    label: str
    help: str
    low: float = 0
    high: float = math.inf
    choices: Mapping[str, str] = field(default_factory=dict)
    applies: Callable[[Any], bool] = lambda _: True
    section: str | None = None  # of the page's form
    shape: str = ""  # of a value, for the command line's help
    joiner: str = ""  # what makes an entry of a key and its value, where Python gives a dict
    if_true: str = ""  # what Python's True stands for, where the setting is no switch

    def parse(self, value: object) -> object:
        """Return the typed value, or raise ValueError saying what was expected."""
        if self.if_true and isinstance(value, bool):
            value = self.if_true if value else ""
        if self.joiner:
            items = value.items() if isinstance(value, Mapping) else value
            if not isinstance(items, str):
                value = [
                    self.joiner.join(map(str, item)) if isinstance(item, tuple) else item
                    for item in _items(items)
                ]
        if self.kind == "values":
            if isinstance(value, str):
                value = _BARE_COMMA.sub(_keep_comma, value)
            return tuple(str(item).strip() for item in _items(value) if item != "")
        if self.kind == "formulas":
            return tuple(dict.fromkeys(filter(None, map(str.strip, _formulas(value)))))
        if self.kind in TEXT_LISTS:
            return tuple(dict.fromkeys(str(item).strip() for item in _items(value) if item != ""))
        if self.kind == "wholes":
            return tuple(int(self._number(item)) for item in _items(value))
        if self.kind == "choice":
            if str(value) not in self.choices:
                raise ValueError(f"one of {', '.join(map(repr, self.choices))}")
            return str(value)
        if self.kind == "flag":
            if str(value).lower() not in ("true", "false"):
                raise ValueError("true or false")
            return str(value).lower() == "true"
        if self.kind == "name":
            return str(value)
        return int(self._number(value)) if self.kind == "whole" else self._number(value)

    def text(self, value: Any) -> str:
        return "\n".join(value) if self.kind == "formulas" else as_text(value)

    def _number(self, value: object) -> float:
        try:
            number = float(re.sub("^0,", "0.", str(value)))
        except ValueError:
            number = math.nan
        whole = self.kind != "number"
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            noun = {"number": "a number", "whole": "a whole number"}.get(self.kind, "whole numbers")
            raise ValueError(f"{noun} from {self.low:,.12g} to {self.high:,.12g}")
        return number


def _items(value: object) -> list[object]:
    if isinstance(value, str):
        return list(next(csv.reader([value.replace("\n", " ")], skipinitialspace=True), []))
    return list(value) if hasattr(value, "__iter__") else [value]


def _formulas(value: object) -> list[str]:
    if isinstance(value, str):
        return value.split("\n")
    if isinstance(value, Mapping):
        return [f"`{str(name).replace('`', '``')}` = {formula}" for name, formula in value.items()]
    return [str(item).replace("\n", " ") for item in _items(value)]


def _keep_comma(found: re.Match[str]) -> str:
    return f'{found[1]},",{found[2]}"' if found[1] else found[0]


def is_split_fraction(item: str) -> bool:
    return bool(_SPLIT_FRACTION.fullmatch(item))


def option(default: T, kind: ValueKind, label: str, help_text: str, **details: Any) -> T:
    return field(default=default, metadata={"option": Option(kind, label, help_text, **details)})


def flag_name(name: str) -> str:
    return name.replace("_", "-")


def _list_text(items: tuple[object, ...]) -> str:
    text = ""
    for item in items:
        if isinstance(item, str) and is_split_fraction(item):
            text += item
            continue
        cell = io.StringIO()
        csv.writer(cell).writerow([item])
        if text:
            # The space keeps the two values 8 and 9 from being read as the one value 8,9.
            is_doubtful = isinstance(item, str) and item.isdigit() and text[-1].isdigit()
            text += ", " if is_doubtful else ","
        text += cell.getvalue().removesuffix("\r\n")
    return text


def as_text(value: object) -> str:
    """Write a value as it is typed on the command line and in a link."""
    if isinstance(value, tuple):
        return _list_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


@dataclass(frozen=True)
class Options:
    """A frozen set of options. None means that pycore chooses."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            spec: Option = entry.metadata["option"]
            value = getattr(self, entry.name)
            unset = ("",) if spec.kind in ("name", *TEXT_LISTS) else ("", AUTO)
            if value is None or (isinstance(value, str) and value in unset):
                value = entry.default
            try:
                object.__setattr__(self, entry.name, None if value is None else spec.parse(value))
            except ValueError as expected:
                raise SettingsError(
                    f"{spec.label} (--{flag_name(entry.name)}) must be {expected}, not '{value}'."
                ) from None

    @classmethod
    def specs(cls) -> dict[str, Option]:
        return {entry.name: entry.metadata["option"] for entry in fields(cls)}

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Accept Python names and command-line names alike."""
        named = {name.replace("-", "_"): value for name, value in values.items()}
        for name in sorted(named.keys() - cls.specs().keys()):
            raise SettingsError(f"There is no setting '{name}'. {suggestion(name, cls.specs())}")
        return cls(**named)

    def to_json(self) -> Json:
        return {name: getattr(self, name) for name in self.specs()}

    def applies(self, name: str) -> bool:
        """Whether an option has an effect, given the others."""
        return self.specs()[name].applies(self)

    def _not_default(self) -> Json:
        defaults = {entry.name: entry.default for entry in fields(self)}
        return {name: value for name, value in self.to_json().items() if value != defaults[name]}

    def changed(self) -> Json:
        """The values that differ from the defaults and have an effect."""
        return {name: value for name, value in self._not_default().items() if self.applies(name)}

    def with_changes(self, flags: Mapping[str, Any]) -> Self:
        """Values that the changes leave without an effect go back to their defaults."""
        new = self.parse(self.to_json() | dict(flags))
        idle = {name for name in self.specs() if self.applies(name) and not new.applies(name)}
        return self.parse({n: value for n, value in new.to_json().items() if n not in idle})

    def to_arguments(self) -> list[str]:
        """The words that give these values on the command line."""
        words = []
        for name, value in self.changed().items():
            flag = f"--{flag_name(name)}"
            if value is True:
                words.append(flag)
                continue
            is_repeated = self.specs()[name].kind in REPEATED
            for text in value if is_repeated else [as_text(value)]:
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
        return words

    def to_flags(self) -> dict[str, str]:
        """All that was set: while a choice is left open, what has an effect is not yet known."""
        specs = self.specs()
        return {flag_name(n): specs[n].text(value) for n, value in self._not_default().items()}
