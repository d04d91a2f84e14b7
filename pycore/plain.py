"""Plain data: arrays, and JSON."""

import json
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Wholes: TypeAlias = NDArray[np.intp]
Json: TypeAlias = dict[str, Any]


def to_json(value: object, indent: int | None = None) -> str:
    """JSON that any parser accepts: null stands where Python would write NaN or Infinity."""
    try:
        return json.dumps(value, allow_nan=False, indent=indent)
    except ValueError:
        return json.dumps(_finite(value), indent=indent)


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
