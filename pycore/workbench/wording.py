"""Messages as the page shows them.

A message is written once, with any flags in brackets after the words that they serve: "Draw more
(--bootstrap)." On its way to the page, each bracket comes to name the control instead.
"""

import re
from typing import NamedTuple

from pycore.notices import with_flags_replaced
from pycore.plain import Json
from pycore.settings import Reading

_KIND = "the list below the column's name"


class Control(NamedTuple):
    label: str
    place: str = ""


# Those that are no field of a form, or whose field is not where its option says.
_CONTROLS = {
    "features": Control("Features", "Settings"),
    "spline": Control("", "Settings, Model terms"),
    "interact": Control("", "Settings, Model terms"),
    "reference": Control("", "Settings, Model terms"),
    "derive": Control("Add a column", "Data"),
    "filter": Control("Filter rows", "Data"),
    "kinds": Control(_KIND, "Data"),
    "categorical": Control(_KIND, "Data"),
    "units": Control(""),  # the question's own buttons name them
    "threshold": Control("", "Evaluate, Threshold"),
    "confidence": Control("", "Evaluate, Threshold"),
    "search": Control("Find a good model"),
    "trained-on": Control("Open a table"),
    "rows": Control("Open a table"),
}


def control_for(flag: str, value: str = "") -> Control | None:
    from pycore.learners import AllSettings  # not before Python has said that it is ready

    if flag in _CONTROLS:
        return _CONTROLS[flag]
    spec = (Reading.specs() | AllSettings.specs()).get(flag.replace("-", "_"))
    if spec is None:
        return None
    label = f"{spec.label}: {spec.choices[value]}" if value in spec.choices else spec.label
    if spec.section is None:
        return Control(label)
    return Control(label, "Settings" if spec.section == "Model" else f"Settings, {spec.section}")


def _controls(flags: str, before: str) -> str:
    """A label that the message has just used is not said again."""
    named = re.findall(r"--([a-z0-9-]+)(?: ([a-z]+))?", flags)
    controls = [control for flag, value in named if (control := control_for(flag, value))]
    sentence = before.rpartition(". ")[2].casefold()
    labels = [each.label for each in controls if each.label.casefold() not in sentence]
    places = [f"under {each.place}" for each in controls if each.place]
    parts = (" and ".join(dict.fromkeys(found)) for found in (labels, places) if found)
    return ", ".join(parts)


def naming_controls(text: str) -> str:
    return with_flags_replaced(text, _controls).replace("(pycore.open_project)", "(Open a project)")


def _sentences_in(answer: Json) -> tuple[str, ...]:
    """The keys that hold our own words. Any other may hold a person's formula, code or cells."""
    if answer.get("kind") in ("table", "figure"):
        return ("caption",)
    if answer.get("kind") in ("text", "notice") or "marked" in answer:
        return ("text",)
    return ("value",) if answer.get("event") == "error" else ("error", "notice")


def for_page(answer: Json) -> Json:
    """A copy in which every sentence names controls."""
    copy = dict(answer)
    for key, item in answer.items():
        if isinstance(item, str) and key in _sentences_in(answer):
            copy[key] = naming_controls(item)
        elif answer.get("kind") != "figure":
            copy[key] = _within(item)
    return copy


def _within(item: object) -> object:
    if isinstance(item, list) and item and isinstance(item[0], dict):
        return [_within(each) for each in item]
    return for_page(item) if isinstance(item, dict) else item
