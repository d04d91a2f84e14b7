"""A linear model's weights in the table's own units, with their uncertainty where it is valid."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from pycore.distributions import critical_95, two_sided_p
from pycore.errors import SettingsError
from pycore.model.model import Model
from pycore.plain import Array, Json
from pycore.recipe.features import NumberFeature
from pycore.recipe.recipe import Powers, Recipe
from pycore.table.columns import NO_LEVEL, Table

INTERCEPT = "intercept"


def _expand(recipe: Recipe, powers: Powers) -> Iterator[tuple[Powers, float]]:
    """A product of ((x - center) / scale)^p in terms of raw x, by the binomial theorem."""
    factors = []
    for place, power in powers:
        feature = recipe.features[place]
        assert isinstance(feature, NumberFeature)
        shift, slope = np.float64(-feature.center / feature.scale), 1 / np.float64(feature.scale)
        factors.append(
            [
                ((place, k), math.comb(power, k) * slope**k * shift ** (power - k))
                for k in range(power + 1)
            ]
        )
    for choice in product(*factors):
        yield tuple(raw for raw, _ in choice if raw[1]), math.prod(share for _, share in choice)


def in_table_units(recipe: Recipe, weights: Array) -> Array:
    """From lines for the terms and then the bias, to the intercept and then the raw terms."""
    slopes, raw = weights[:-1], np.zeros(weights.shape)
    raw[0] = weights[-1]
    if recipe.term_scales:
        slopes = slopes / np.array(recipe.term_scales)[:, None]
        raw[0] -= np.array(recipe.term_centers) @ slopes
    lines = {term.powers: line for line, term in enumerate(recipe.terms, start=1)} | {(): 0}
    with np.errstate(all="ignore"):
        for line, term in enumerate(recipe.terms, start=1):
            if not term.powers:
                raw[line] = slopes[line - 1]
                continue
            for powers, share in _expand(recipe, term.powers):
                raw[lines[powers]] += share * slopes[line - 1]
    return raw


def compared_classes(model: Model) -> list[int]:
    return [k for k in range(len(model.outcome.classes)) if k != model.outcome.reference]


def _contrasts(model: Model) -> Array:
    """The weights of the number, or of each other class's log odds against the reference."""
    (weights,) = model.network.layers(model.weights)
    if not model.outcome.classes:
        return weights * model.outcome.scale
    contrasts: Array = weights[:, compared_classes(model)] - weights[:, [model.outcome.reference]]
    return contrasts


def estimates(model: Model) -> Array:
    """A line for the intercept and each term, and a column for each equation."""
    raw = in_table_units(model.recipe, _contrasts(model))
    raw[0] += model.outcome.center
    return raw


def coefficients(model: Model) -> list[Json]:
    if model.settings.hidden:
        return []
    outcome, inference = model.outcome, model.inference
    names = [INTERCEPT, *(term.name for term in model.recipe.terms)]
    labels = [outcome.classes[k] for k in compared_classes(model)]
    rows = []
    for equation, values in enumerate(estimates(model).T):
        errors = None
        if inference:
            root = np.split(inference.root, max(1, len(labels)))[equation] * outcome.scale
            errors = np.hypot.reduce(in_table_units(model.recipe, root), axis=1, initial=0.0)
        for line, name in enumerate(names):
            row: Json = {"term": name, "estimate": float(values[line])}
            if line - 1 in model.training.redundant_terms:
                row["redundant"] = True
            elif inference and errors is not None:
                row |= _inference(
                    row["estimate"], float(errors[line]), inference.degrees_of_freedom
                )
            if labels:
                row |= {"class": labels[equation], "odds_ratio": _exp(row["estimate"])}
            if labels and "ci" in row:
                row["odds_ratio_ci"] = list(map(_exp, row["ci"]))
            rows.append(row)
    return rows


def _inference(estimate: float, error: float, freedom: int | None) -> Json:
    margin = critical_95(freedom) * error
    p = two_sided_p(estimate / error, freedom) if error else float(not estimate)
    return {"se": error, "ci": [estimate - margin, estimate + margin], "p": p}


def _exp(value: float) -> float | None:
    return math.exp(value) if value < 700 else None


def prediction_margins(model: Model, inputs: Array) -> Array | None:
    """Half the width of a 95% interval for each new case's number, where the fit gives one."""
    inference = model.inference
    if inference is None or inference.residual_deviation is None:
        return None
    spread = inference.root[:-1].T @ inputs + inference.root[-1][:, None]
    deviation: Array = np.sqrt((spread**2).sum(axis=0) + inference.residual_deviation**2)
    return critical_95(inference.degrees_of_freedom) * model.outcome.scale * deviation


def contributions_of_likeliest(model: Model, case: Table) -> tuple[str, float, dict[str, float]]:
    """What is being explained, its value for a typical case, and how far each feature moves this
    case from that. For classes it is the log odds of the likeliest against the reference."""
    if model.settings.hidden:
        raise SettingsError(
            "A network's features do not add up separately. See its importance instead."
        )
    recipe, outcome, contrasts = model.recipe, model.outcome, _contrasts(model)
    inputs = recipe.encode(recipe.sources(case))[:, 0]
    equation = int(np.argmax(inputs @ contrasts[:-1] + contrasts[-1]))
    weights, unit = contrasts[:, equation], outcome.name
    if outcome.classes:
        unit = f"log odds of '{outcome.classes[compared_classes(model)[equation]]}'"
        unit += f" against '{outcome.classes[outcome.reference]}'" * (outcome.positive is None)
    typical = recipe.encode(
        [np.array([np.nan if isinstance(f, NumberFeature) else NO_LEVEL]) for f in recipe.features]
    )[:, 0]
    moves = (inputs - typical) * weights[:-1]
    by_feature: dict[str, float] = {}
    for term, move in zip(recipe.terms, moves.tolist(), strict=True):
        name = " * ".join(recipe.names[place] for place in term.features)
        by_feature[name] = by_feature.get(name, 0.0) + move
    return unit, float(typical @ weights[:-1] + weights[-1]) + outcome.center, by_feature
