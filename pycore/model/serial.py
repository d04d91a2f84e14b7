"""Dataclasses to JSON and back. Reading checks every value against its annotation."""

import json
import math
import types
import typing
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np

from pycore.learners import AllSettings, recalibrated  # noqa: F401 - no learner names this part
from pycore.options import Options
from pycore.parts import KINDS_OF_PART, Part, require
from pycore.plain import Array, Wholes
from pycore.settings import Settings

# The annotations that JSON meets as it is, and the types that each allows.
_PLAIN: dict[Any, Any] = {kind: kind for kind in (str, int, bool, list, dict)}
_PLAIN |= {float: (int, float), Any: object}


class NewerError(Exception):
    """A part or a setting that this release does not have."""


def dumps(value: object) -> str:
    return json.dumps(value, default=plain, allow_nan=False)


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Options):
        return value.to_json()
    tag = {"type": value.tag} if isinstance(value, Part) else {}
    return tag | {entry.name: getattr(value, entry.name) for entry in fields(value)}


def loads(text: str | bytes) -> Any:
    """Raises ValueError for anything but JSON of finite numbers."""
    try:
        return json.loads(text, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _finite(text: str) -> float:
    require(math.isfinite(float(text)), "a number")
    return float(text)


@cache
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def build(kind: Any, value: Any, path: str) -> Any:
    """Make JSON into the type that an annotation names, or raise ValueError."""
    if kind in _PLAIN:
        require(isinstance(value, _PLAIN[kind]), path)
        return value
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind == Array:
        array = np.array(build(list, value, path), dtype=np.float64)
        require(np.isfinite(array).all(), path)
        return array
    if kind == Wholes:
        wholes = np.array(build(list, value, path))
        require(wholes.dtype.kind == "i" and np.abs(wholes).max() < 2**31, path)
        return wholes.astype(np.intp)
    if origin in (types.UnionType, typing.Union):
        if value is None and type(None) in arguments:
            return None
        options = tuple(option for option in arguments if option is not type(None))
        return build(options[0], value, path) if len(options) == 1 else _part(options, value, path)
    if origin in (tuple, list):
        return origin(_items(arguments[0], build(list, value, path), path))
    if origin is dict:
        return {k: build(arguments[1], item, path) for k, item in build(dict, value, path).items()}
    if isinstance(kind, type) and issubclass(kind, Options):
        return _options(AllSettings if kind is Settings else kind, build(dict, value, path))
    if isinstance(kind, type) and issubclass(kind, Part):
        return _part((kind,), value, path)
    if isinstance(kind, type) and is_dataclass(kind):
        return _dataclass(kind, build(dict, value, path))
    require(isinstance(value, kind), path)
    return value


def _items(kind: Any, items: list[Any], path: str) -> list[Any]:
    if kind not in _PLAIN:
        return [build(kind, item, path) for item in items]
    require(all(issubclass(found, _PLAIN[kind]) for found in set(map(type, items))), path)
    return items


def _options(kind: type[Options], values: dict[str, Any]) -> Options:
    """A setting that the file lacks was added since, and takes its default."""
    if unknown := sorted(values.keys() - kind.specs().keys()):
        raise NewerError(f"the setting '{unknown[0]}'")
    return kind.parse(values)


def _part(kinds: tuple[type, ...], value: Any, path: str) -> Any:
    tag = build(str, build(dict, value, path).get("type"), f"the type of {path}")
    if tag not in KINDS_OF_PART:
        raise NewerError(f"a part of the type '{tag}'")
    require(issubclass(KINDS_OF_PART[tag], kinds), path)
    return _dataclass(KINDS_OF_PART[tag], value)


def _dataclass(kind: type, values: dict[str, Any]) -> Any:
    given = {}
    for entry in fields(kind):
        if entry.name in values:
            given[entry.name] = build(_hints(kind)[entry.name], values[entry.name], entry.name)
        else:
            require(
                entry.default is not MISSING or entry.default_factory is not MISSING, entry.name
            )
    return kind(**given)
