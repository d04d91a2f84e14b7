"""The model file: versioned JSON, checked in full as it is read. See docs/model-file.md."""

import json
import math
import os
import types
import typing
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pycore import limits
from pycore.errors import ModelFileError
from pycore.model.model import Model
from pycore.options import Options
from pycore.output import replacing
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature
from pycore.settings import Reading

FORMAT, FORMAT_VERSION = "pycore-model", 2


def to_text(model: Model) -> str:
    entries = {"format": FORMAT, "version": FORMAT_VERSION} | _plain(model)
    lines = (
        f' "{k}": {json.dumps(v, default=_plain, allow_nan=False)}' for k, v in entries.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return {entry.name: getattr(value, entry.name) for entry in fields(value)}


def from_text(text: str | bytes) -> Model:
    try:
        document = json.loads(text, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        raise ModelFileError(
            "This is not a model file, or it is damaged or cut short. Choose a .json file that "
            "Pycore Lab saved, or save the model again."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelFileError("This JSON is not a Pycore Lab model. Choose a file that it saved.")
    version = document.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelFileError(
            f"This model is in format {version}, from a newer Pycore Lab; this one reads up to "
            f"format {FORMAT_VERSION}. Reload the page, or upgrade the package."
        )
    try:
        _require(version in (1, FORMAT_VERSION), "version")
        if version == 1:
            _from_format_1(document)
        model: Model = _build(Model, document, "model")
        for part in filter(None, (model, model.evaluated)):
            _check(part)
    except (ValueError, TypeError, OverflowError, KeyError, AttributeError) as fault:
        raise ModelFileError(
            f"The model file is damaged ({str(fault).rstrip('.')}). Save the model again."
        ) from None
    return model


def _from_format_1(document: Json) -> None:
    for part in filter(None, (document, document.get("evaluated"))):
        part["notices"] = []
        part["outcome"]["unit"] = ""
        part["origin"]["reading"] = Reading().to_json() | part["origin"]["reading"]
        for feature in part["preparation"]["features"]:
            feature["is_tick_box"] = False


def _finite(text: str) -> float:
    _require(math.isfinite(float(text)), "a number")
    return float(text)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is missing or wrong")


@cache
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _build(kind: Any, value: Any, path: str) -> Any:
    """Make JSON into the type that an annotation names, or raise ValueError."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return value
    if kind == Array:
        array = np.array(_build(list, value, path), dtype=np.float64)
        _require(np.isfinite(array).all(), path)
        return array
    if origin in (types.UnionType, typing.Union):
        if value is None and type(None) in arguments:
            return None
        options = [option for option in arguments if option is not type(None)]
        is_category = CategoryFeature in options and isinstance(value, dict) and "levels" in value
        return _build(CategoryFeature if is_category else options[0], value, path)
    if origin in (tuple, list):
        return origin(_build(arguments[0], item, path) for item in _build(list, value, path))
    if origin is dict:
        return {
            k: _build(arguments[1], item, path) for k, item in _build(dict, value, path).items()
        }
    if isinstance(kind, type) and is_dataclass(kind):
        _require(isinstance(value, dict), path)
        for name in _hints(kind):
            _require(name in value, name)
        if issubclass(kind, Options):
            return kind.parse(value)
        return kind(
            **{name: _build(hint, value[name], name) for name, hint in _hints(kind).items()}
        )
    _require(isinstance(value, int | float if kind is float else kind), path)
    return value


def _check(model: Model) -> None:
    """Whether the parts agree with each other."""
    recipe, outcome, settings = model.recipe, model.outcome, model.settings
    _require(recipe.features and recipe.degree == (settings.degree or 1), "preparation")
    for feature in recipe.features:
        if isinstance(feature, CategoryFeature):
            _require(len(feature.shares) == len(feature.labels) > 0, f"'{feature.name}'")
        else:
            _require(feature.scale > 0 and feature.most_power > 0, f"'{feature.name}'")
    terms = len(recipe.terms)
    _require(len(recipe.term_centers) == len(recipe.term_scales) in (0, terms), "term_scales")
    _require(all(recipe.term_scales), "term_scales")
    _require(model.weights.shape == (model.network.parameters,), "weights")
    _require(len(outcome.classes) != 1 and len(outcome.baseline) == outcome.outputs, "outcome")
    _require(outcome.positive in ((0, 1) if len(outcome.classes) == 2 else (None,)), "positive")
    _require({*recipe.names, outcome.name} <= model.origin.kinds.keys(), "kinds")
    _require(settings.model and settings.optimizer and settings.target == outcome.name, "settings")
    _require(model.rows.keys() == {"train", "validation", "test"}, "rows")
    _require(
        model.training.ending in ("exact", "finished", "early", "stopped", "diverged"), "ending"
    )
    if model.inference:
        root = model.inference.root
        _require(root.ndim == 2 and len(root) == (terms + 1) * max(1, outcome.outputs - 1), "root")
        _require((model.inference.degrees_of_freedom or 1) > 0, "degrees_of_freedom")
    parts = {part for part, rows in model.rows.items() if rows}
    _require(not model.scores or model.scores.keys() >= {*parts, "baseline"}, "scores")
    for part, scores in model.scores.items():
        _check_scores(
            scores, len(outcome.classes), is_resampled=part not in (*model.rows, "baseline")
        )


def _check_scores(scores: Json, classes: int, *, is_resampled: bool) -> None:
    lists: Json = {"classes": list[str], "confusion": list[list[int]]}
    lists |= dict.fromkeys(("precision", "recall"), list[float | None])
    needed = ["accuracy", "log_loss"] if classes else ["rmse", "mae"]
    for name in needed:
        _build(float, scores.get(name), name)
    for name in [*scores, *(lists if classes and not is_resampled else ())]:
        value = scores.get(name)
        if name in lists:
            _require(len(_build(lists[name], value, name)) == classes, name)
        elif name.endswith("_ci"):
            _require(value is None or len(_build(list[float], value, name)) == 2, name)
        else:
            _build(float | None, value, name)
    _require(all(len(row) == classes for row in scores.get("confusion", ())), "confusion")


def load(path: str | os.PathLike[str]) -> Model:
    try:
        limits.MODEL_BYTES.check(Path(path).stat().st_size, "The file has")
        return from_text(Path(path).read_bytes())
    except OSError as error:
        raise ModelFileError(
            f"Cannot open the model '{path}': {error.strerror}. Save one with `pycore train --out`."
        ) from None


def save(model: Model, path: str | os.PathLike[str]) -> None:
    with replacing(path, ".json") as draft:
        draft.write_text(to_text(model), encoding="utf-8")
