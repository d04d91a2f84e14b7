"""Reading settings as Python programs give them."""

from collections.abc import Mapping

from pycore.plain import Json
from pycore.settings import Reading
from pycore.table.cells import exact_text


def reading_of(given: Json) -> Reading:
    """`kinds` and `units` may map columns to values, and `recode` columns to old and new ones."""
    values = dict(given)
    for name in ("kinds", "units"):
        if isinstance(values.get(name), Mapping):
            values[name] = [f"{column}={value}" for column, value in values[name].items()]
    recode = values.get("recode")
    if isinstance(recode, str):
        values["recode"] = [recode]
    elif isinstance(recode, Mapping):
        values["recode"] = [
            f"{column}:{exact_text(old)}={exact_text(new)}"
            for column, pairs in recode.items()
            for old, new in pairs.items()
        ]
    return Reading.parse(values)
