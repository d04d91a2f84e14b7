"""The column to predict: classes, or a number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pycore.errors import SettingsError, TableError, listed, suggestion
from pycore.plain import Array
from pycore.recipe.features import center_and_scale
from pycore.settings import Settings
from pycore.table.categories import match_levels
from pycore.table.cells import is_value
from pycore.table.columns import NO_LEVEL, Column

_EVENT = re.compile(
    r"\+|y|yes|true|ja|oui|s[ií]|pos(itive)?|cases?|dead|died|death|deceased|diseased?|sick|ill"
    r"|event|malignant|abnormal|present|fraud|spam|churn(ed)?|default(ed)?|high",
)
_NO_EVENT = re.compile(
    r"-|n|false|nein|neg(ative)?|controls?|healthy|normal|none|no[tn]?([-_ ].*)?"
)
_CODE = re.compile(r"^[(\[]?[0-9]+\W+(?=\w)")  # as in "1. Yes" and "(2) No"
_DENIAL = re.compile(r"^(un|non|not|no)[-_ ]?")


def usual_positive(classes: Sequence[str], shares: Sequence[float] = (0.5, 0.5)) -> str:
    """The class that reads as the event; failing that a word that is clearly the rarer; failing
    that the last, as in R and scikit-learn."""
    rare = [c for c, share in zip(classes, shares, strict=True) if share < 0.4 and not is_value(c)]
    words = {label: _CODE.sub("", label.casefold()) for label in classes}

    def likeness(label: str) -> int:
        word = words[label]
        denies_other = _DENIAL.sub("", word) in set(words.values()) - {word}
        return bool(_EVENT.fullmatch(word)) - bool(_NO_EVENT.fullmatch(word) or denies_other)

    return max(reversed(classes), key=lambda label: (likeness(label), label in rare))


def named_class(name: str, classes: Sequence[str]) -> str:
    place = int(match_levels([name], classes)[0])
    if place == NO_LEVEL:
        raise SettingsError(f"The outcome has no class '{name}'. {suggestion(name, classes)}")
    return classes[place]


@dataclass(frozen=True)
class Outcome:
    """`baseline` is what one would predict knowing no feature: the class shares, or the mean."""

    name: str
    classes: tuple[str, ...]
    positive: int | None
    baseline: tuple[float, ...]
    center: float = 0.0
    scale: float = 1.0
    unit: str = ""

    @classmethod
    def fit(cls, column: Column, settings: Settings) -> Self:
        if column.levels is None:
            mean, deviation = center_and_scale(column.values)
            scaling = (mean, deviation) if settings.scale == "standard" else (0.0, 1.0)
            return cls(column.name, (), None, (mean,), *scaling, column.unit)
        shares = np.bincount(column.values, minlength=len(column.levels)) / len(column.values)
        positive = column.levels.index(settings.positive) if settings.positive else None
        return cls(column.name, column.levels, positive, tuple(shares.tolist()))

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    @property
    def usual_range(self) -> tuple[float, float]:
        """Roughly, for a number."""
        reach = 3 * self.scale if self.center else abs(self.baseline[0])
        return self.baseline[0] - reach, self.baseline[0] + reach

    @property
    def reference(self) -> int:
        """The class that the others are compared with."""
        return 0 if self.positive is None else 1 - self.positive

    def truth(self, column: Column) -> Array:
        """Class indexes or numbers, for rows that all have an outcome."""
        if not self.classes:
            if column.levels is not None:
                raise TableError(f"The model predicts a number, but '{self.name}' holds text here.")
            return column.values
        column = column.as_category()
        levels = column.levels or ()
        truth: Array = match_levels(levels, self.classes)[column.values]
        if unknown := np.unique(column.values[truth == NO_LEVEL]).tolist():
            raise TableError(
                f"'{self.name}' holds {listed(levels[code] for code in unknown)}, but the model "
                f"knows only {listed(self.classes)}. Recode those rows, or mark the value as "
                "missing (--missing)."
            )
        return truth

    def encode(self, truth: Array) -> Array:
        return truth if self.classes else (truth - self.center) / self.scale
