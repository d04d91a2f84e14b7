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
