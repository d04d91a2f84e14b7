"""What a linear model says of one feature, with the others held at typical values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.distributions import critical_95
from pycore.errors import SettingsError, suggestion
from pycore.formulas.columns import column_of
from pycore.formulas.steps import Steps, Workings
from pycore.formulas.values import NUMBER, NumpyArithmetic, Value
from pycore.learners.dense import Linear
from pycore.model.model import Model
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.interactions import Pair
from pycore.recipe.recipe import Recipe

POINTS, MOST_LEVELS = 61, 25


class Line(NamedTuple):
    """On the scale of its equation. NaN stands where the training rows say nothing."""

    equation: int
    partner_value: float | str | None
    fitted: Array
    margins: Array | None  # half the width of its 95% band


@dataclass(frozen=True)
class Effect:
    """There is a line for each equation, at each of some values of the `partner`."""

    feature: str
    values: Sequence[float] | Sequence[str]
    partner: str | None
    held: dict[str, float | str]
    lines: Sequence[Line]
    following: Sequence[str] = ()  # features that are derived from it, and so cannot be held

    def records(self, model: Model) -> list[Json]:
        compared, found = model.outcome.compared_classes, []
        for line in self.lines:
            for place in np.flatnonzero(~np.isnan(line.fitted)).tolist():
                fitted = float(line.fitted[place])
                record: Json = {"value": self.values[place]}
                if self.partner:
                    record["by"] = line.partner_value
                if compared:
                    record["class"] = compared[line.equation]
                record["fitted"] = fitted
                if line.margins is not None:
                    margin = float(line.margins[place])
                    record["ci"] = [fitted - margin, fitted + margin]
                found.append(record)
        return found

    def to_json(self, model: Model) -> Json:
        about = {"by": self.partner, "held": self.held, "following": list(self.following)}
        return about | {"points": self.records(model)}


def _rounded(value: float, feature: NumberFeature) -> float:
    """So that a caption can state it exactly."""
    return round(value, 1 - int(np.floor(np.log10(feature.usual_step))))


def typical_source(model: Model, feature: Feature) -> float:
    """As a source has it."""
    if isinstance(feature, CategoryFeature):
        return int(np.argmax(feature.shares[: len(feature.levels)] or (0,)))
    assert isinstance(feature, NumberFeature)
    middle = feature.fill
    if model.settings.impute == "zero":
        is_scaled = model.settings.scale == "standard"
        middle = feature.center if is_scaled else (feature.low + feature.high) / 2
    if feature.most_power == 1:
        return min(feature.low, feature.high, key=lambda end: abs(end - middle))
    return min(max(_rounded(middle, feature), feature.low), feature.high)


def _levels(model: Model, feature: CategoryFeature) -> Array:
    """The commonest. Imputed blanks are no level."""
    is_imputed = feature.has_missing and model.settings.impute == "multiple"
    shares = feature.shares[:-1] if is_imputed and len(feature.shares) > 2 else feature.shares
    return np.sort(np.argsort(-np.array(shares), kind="stable")[:MOST_LEVELS])


def _along(model: Model, feature: Feature, ends: tuple[float, float] | None) -> Array:
    if isinstance(feature, CategoryFeature):
        return _levels(model, feature)
    assert isinstance(feature, NumberFeature)
    low, high = ends or (feature.low, feature.high)
    return np.linspace(low, high, 2 if feature.most_power == 1 else POINTS)


def _some_of(model: Model, feature: Feature, ends: tuple[float, float] | None) -> Array:
    """Of a number with many values: the typical one, and about its quartiles."""
    if not isinstance(feature, NumberFeature) or feature.most_power == 1:
        return _along(model, feature, ends)
    middle, reach = typical_source(model, feature), feature.usual_step / 2
    values = [_rounded(middle + shift, feature) for shift in (-reach, 0, reach)]
    return np.unique(np.clip(values, *(ends or (feature.low, feature.high))))


def _shown(feature: Feature, value: float) -> float | str:
    return feature.labels[int(value)] if isinstance(feature, CategoryFeature) else float(value)


def partners_of(model: Model, name: str) -> list[str]:
    """The features that it interacts with, the categories first, but for those that follow it."""
    recipe, place = model.recipe, model.recipe.names.index(name)
    pairs = (pair.features for pair in recipe.pairs if place in pair.features)
    others = [recipe.features[sum(pair) - place] for pair in pairs]
    following = _following(model, [name]).derived
    others = [feature for feature in others if feature.name not in following]
    return [f.name for f in sorted(others, key=lambda f: isinstance(f, NumberFeature))]


def _following(model: Model, varied: Sequence[str]) -> Steps:
    """The derived columns that change with these features, where the features' numbers give them.

    Holding the square of Age while Age rises would draw a curve that the model never predicts.
    """
    steps, recipe = model.steps, model.recipe
    known = {feature.name for feature in recipe.features if isinstance(feature, NumberFeature)}
    moving, derived = set(varied), {}
    for name, formula in steps.derived.items():
        if name in varied or not known.issuperset(formula.columns):
            continue
        if moving.intersection(formula.columns):
            moving.add(name)
        elif name in recipe.names:
            continue
        known.add(name)
        derived[name] = formula
    return Steps(steps.entries, derived, ())


def _follow(recipe: Recipe, following: Steps, sources: list[Array]) -> None:
    given = {n: Value(NUMBER, source) for n, source in zip(recipe.names, sources, strict=True)}
    workings = Workings(following, given, NumpyArithmetic())
    for place, feature in enumerate(recipe.features):
        if feature.name in following.derived:
            column = column_of(feature.name, workings.value(feature.name), len(sources[place]))
            sources[place] = feature.source(column)


def effect_of(
    model: Model,
    name: str,
    partner: str | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
) -> Effect:
    """By default the partner is its first, and a number spans its training range."""
    recipe, linear, ranges = model.recipe, model.predictor, ranges or {}
    if not isinstance(linear, Linear):
        raise SettingsError("Only a regression has fitted curves. See its partial dependence.")
    for each in filter(None, (name, partner)):
        if each not in recipe.names:
            raise SettingsError(f"'{each}' is not a feature. {suggestion(each, recipe.names)}")
    if partner == name:
        raise SettingsError(f"A curve of '{name}' cannot be split by itself. Name another feature.")
    place = recipe.names.index(name)
    partner = partner or next(iter(partners_of(model, name)), None)
    following = _following(model, [name, partner or name])
    grid = _along(model, recipe.features[place], ranges.get(name))
    typical = [typical_source(model, feature) for feature in recipe.features]
    sources = [np.full(len(grid), value) for value in typical]
    sources[place] = grid
    if partner is None:
        _follow(recipe, following, sources)
        lines = _lines(model, linear, sources, place, None)
    else:
        other, lines = recipe.names.index(partner), []
        for value in _some_of(model, recipe.features[other], ranges.get(partner)):
            sources[other] = np.full(len(grid), value)
            _follow(recipe, following, sources)
            found = _lines(model, linear, sources, place, _shown(recipe.features[other], value))
            for pair in (pair for pair in recipe.pairs if {*pair.features} == {place, other}):
                for line in found:
                    line.fitted[_is_unseen(recipe, pair, sources)] = np.nan
            lines += found
    held = {
        feature.name: _shown(feature, value)
        for feature, value in zip(recipe.features, typical, strict=True)
        if feature.name not in (name, partner, *following.derived)
    }
    values = [_shown(recipe.features[place], value) for value in grid]
    moved = [each for each in recipe.names if each in following.derived]
    return Effect(name, values, partner, held, lines, moved)  # type: ignore[arg-type]


def _is_unseen(recipe: Recipe, pair: Pair, sources: Sequence[Array]) -> list[bool]:
    """Whether each case is in an empty cell, or beyond what the rows of its level reach."""
    cells = list(zip(*(sources[place].tolist() for place in pair.features), strict=True))
    if not pair.ranges:
        return [cell in pair.empty_cells for cell in cells]
    if isinstance(recipe.features[pair.features[0]], NumberFeature):
        cells = [cell[::-1] for cell in cells]
    reached = ((pair.ranges[int(level)] or (value, value), value) for level, value in cells)
    return [not low <= value <= high for (low, high), value in reached]


def _lines(
    model: Model, linear: Linear, sources: Sequence[Array], place: int, at: float | str | None
) -> list[Line]:
    recipe, outcome, lines = model.recipe, model.outcome, []
    design = np.vstack([recipe.encode(sources), np.ones(len(sources[0]))])
    weights = linear.reported_weights
    fitted = multiply(outcome.contrasts(weights).T, design) + outcome.offset
    absent = linear.absent_terms
    own = [p + 1 for p, t in enumerate(recipe.terms) if place in t.features and p not in absent]
    for equation, values in enumerate(fitted):
        margins = None
        if inference := linear.inference:
            start = equation * len(weights)
            freedoms = [inference.freedom_of(start + row) for row in (0, *own)]
            least = min((each for each in freedoms if each is not None), default=None)
            spread = multiply(inference.root[start : start + len(weights)].T, design)
            if least != 0:
                margins = critical_95(least) * outcome.spread * np.hypot.reduce(spread, axis=0)
        lines.append(Line(equation, at, values, margins))
    return lines
