"""A linear model's weights, from the recipe's scaled terms back to the table's own units."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from pycore.plain import Array
from pycore.recipe.features import NumberFeature
from pycore.recipe.recipe import Recipe
from pycore.recipe.steps import Powers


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


def _line(recipe: Recipe, place: int) -> tuple[float, float]:
    """A term of one feature is the first of these, plus the second times its raw self."""
    term = recipe.terms[place]
    feature = recipe.features[term.features[0]]
    scaled = feature if term.powers and isinstance(feature, NumberFeature) else term
    return -scaled.center / scaled.scale, 1 / scaled.scale


def _raw_shares(recipe: Recipe, place: int) -> list[tuple[int, float]]:
    """A level, a bend or an interaction, as shares of raw terms. The intercept's place is -1."""
    if not recipe.terms[place].factors:
        return list(zip((-1, place), _line(recipe, place), strict=True))
    first, second = recipe.terms[place].factors
    shares = (a * b for a, b in product(_line(recipe, first), _line(recipe, second)))
    return list(zip((-1, second, first, place), shares, strict=True))


def in_table_units(recipe: Recipe, weights: Array) -> Array:
    """From rows for the terms and then the bias, to the intercept and then the raw terms."""
    for step in reversed(recipe.steps):
        weights = step.unscale(weights)
    slopes, raw = weights[:-1], np.zeros(weights.shape)
    raw[0] = weights[-1]
    places = {term.powers: place for place, term in enumerate(recipe.terms, start=1)} | {(): 0}
    with np.errstate(all="ignore"):
        for place, term in enumerate(recipe.terms, start=1):
            if not term.powers:
                for other, share in _raw_shares(recipe, place - 1):
                    raw[other + 1] += share * slopes[place - 1]
                continue
            for powers, share in _expand(recipe, term.powers):
                raw[places[powers]] += share * slopes[place - 1]
    return raw


def reported(recipe: Recipe, stacked: Array) -> Array:
    """The same for a matrix that has such rows for each equation in turn."""
    equations = np.split(stacked, len(stacked) // (len(recipe.terms) + 1))
    return np.vstack([in_table_units(recipe, equation) for equation in equations])
