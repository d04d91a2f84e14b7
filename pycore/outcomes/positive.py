"""Which of two classes counts as the event."""

import re
from collections.abc import Sequence

from pycore.errors import SettingsError, suggestion
from pycore.table.categories import match_levels
from pycore.table.cells import is_value
from pycore.table.columns import NO_LEVEL

_EVENT = re.compile(
    r"\+|y|yes|true|ja|oui|s[ií]|pos(itive)?|cases?|dead|died|death|deceased|diseased?|sick|ill"
    r"|event|malignant|abnormal|present|fraud|spam|churn(ed)?|default(ed)?|high",
)
_NO_EVENT = re.compile(
    r"-|n|false|nein|neg(ative)?|controls?|healthy|normal|none|no[tn]?([-_ ].*)?"
)
_CODE = re.compile(r"^[(\[]?[0-9]+\W+(?=\w)")  # as in "1. Yes" and "(2) No"
_DENIAL = re.compile(r"^(un|non|not|no)[-_ ]?")


def _likeness(label: str, classes: Sequence[str]) -> int:
    """1 if it reads as the event, -1 if as its absence, and else 0."""
    word = _CODE.sub("", label.casefold())
    others = {_CODE.sub("", other.casefold()) for other in classes} - {word}
    denies_other = _DENIAL.sub("", word) in others
    return bool(_EVENT.fullmatch(word)) - bool(_NO_EVENT.fullmatch(word) or denies_other)


def usual_positive(classes: Sequence[str], shares: Sequence[float] = (0.5, 0.5)) -> str:
    """The class that reads as the event; failing that a word that is clearly the rarer; failing
    that the last, as in R and scikit-learn."""
    rare = [c for c, share in zip(classes, shares, strict=True) if share < 0.4 and not is_value(c)]
    return max(reversed(classes), key=lambda label: (_likeness(label, classes), label in rare))


def is_positive_clear(classes: Sequence[str]) -> bool:
    """Whether the two labels say which is the event. 1 and 2 do not: either may be yes."""
    first, second = classes
    if first in ("0", "-1") and second == "1":
        return True
    return _likeness(first, classes) != _likeness(second, classes)


def named_class(name: str, classes: Sequence[str]) -> str:
    place = int(match_levels([name], classes)[0])
    if place == NO_LEVEL:
        raise SettingsError(f"The outcome has no class '{name}'. {suggestion(name, classes)}")
    return classes[place]
