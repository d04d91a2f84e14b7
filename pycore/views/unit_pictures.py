"""Each unit's output over one or two features: a curve or a map, as bytes for the page to draw."""

import base64
from typing import NamedTuple

import numpy as np

from pycore.learners.dense import Layers
from pycore.model.units import unit_outputs
from pycore.numerals import number
from pycore.outcomes import Outcome
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.recipe import Recipe
from pycore.table.columns import Table

MAP_CELLS, CURVE_CELLS = 40, 120  # along an axis
MOST_POINTS = 400
_MOST_LEVELS = 5  # with more, their names do not fit along an axis
_MARGIN = 0.05
_BOUNDS = {"tanh": (-1.0, 1.0), "sigmoid": (0.0, 1.0)}


def packed(array: Array, kind: str) -> str:
    """Far quicker than JSON's numbers, which matters many times a second."""
    return base64.b64encode(array.astype(kind).tobytes()).decode()


def _as_bytes(shares: Array) -> str:
    return packed(np.nan_to_num(shares).clip(0, 1) * 255 + 0.5, "u1")


class _Axis(NamedTuple):
    """From `low` to `high` in a feature's source, where a category's levels are 0, 1, 2..."""

    feature: Feature
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def of(cls, feature: Feature) -> "_Axis":
        if isinstance(feature, CategoryFeature):
            return cls(feature, -0.5, len(feature.labels) - 0.5, list(enumerate(feature.labels)))
        assert isinstance(feature, NumberFeature)
        margin = _MARGIN * (feature.high - feature.low) or 1.0
        ticks = [(end, f"{end:.6g}") for end in (feature.low, feature.high)]
        return cls(feature, feature.low - margin, feature.high + margin, ticks)

    def cells(self, count: int) -> Array:
        middles: Array = self.low + (np.arange(count) + 0.5) / count * (self.high - self.low)
        is_category = isinstance(self.feature, CategoryFeature)
        return middles.round().astype(np.intp) if is_category else middles

    def shares(self, table: Table) -> Array:
        """How far along each row lies. NaN for a gap."""
        source = self.feature.source(table[self.feature.name])
        if isinstance(self.feature, CategoryFeature):
            jitter = Random(0, self.feature.name).uniform(len(source), -0.3, 0.3)
            source = np.where(source < 0, np.nan, source + jitter)
        return (source - self.low) / (self.high - self.low)

    def to_json(self) -> Json:
        ticks = [((at - self.low) / (self.high - self.low), text) for at, text in self.ticks]
        return {"name": self.feature.name, "ticks": ticks}


def can_be_pictured(recipe: Recipe) -> bool:
    return len(recipe.features) <= 2 and all(
        len(feature.labels) <= _MOST_LEVELS
        for feature in recipe.features
        if isinstance(feature, CategoryFeature)
    )


class Pictures:
    """`sample` is some of the training rows, if they are at hand."""

    def __init__(self, recipe: Recipe, outcome: Outcome, sample: Table | None) -> None:
        self._outcome, self._axes = outcome, [_Axis.of(feature) for feature in recipe.features]
        self.is_map = len(self._axes) == 2
        self._cells = MAP_CELLS if self.is_map else CURVE_CELLS
        grids = np.meshgrid(*(axis.cells(self._cells) for axis in self._axes))
        self._inputs = recipe.encode([grid.ravel() for grid in grids])
        self._answers = (0.0, 1.0) if outcome.classes else None
        points = self._points(sample) if sample else ""
        axes = [axis.to_json() for axis in self._axes]
        self.plane = {"axes": axes, "cells": self._cells, "points": points}

    def _points(self, sample: Table) -> str:
        """Three bytes for each row: across, up, and its class or else its outcome's level."""
        outcome, places = self._outcome, [axis.shares(sample) for axis in self._axes]
        truth = outcome.truth_in(sample)
        if outcome.classes:
            marks, heights = truth / 255, 0.03 + 0.04 * (truth % 6)
        elif outcome.horizon:
            marks, heights = np.full(len(truth), 0.5), np.full(len(truth), 0.03)
        else:
            truth = truth if truth.ndim == 1 else truth[:, 0] / truth[:, 1]  # over its exposure
            margin = _MARGIN * float(np.ptp(truth)) or 1.0
            self._answers = low, high = float(truth.min()) - margin, float(truth.max()) + margin
            marks = heights = (truth - low) / (high - low)
        points = np.column_stack([places[0], places[1] if self.is_map else heights, marks])
        return _as_bytes(points[np.isfinite(points).all(axis=1)])

    def of(self, network: Layers, most: int) -> list[list[Json]]:
        """For each layer, the inputs included, what its first `most` units give."""
        *hidden, last = unit_outputs(network, self._outcome, self._inputs, most)
        return [
            _pictures(self._inputs[:most], None, has_zero=True),
            *(_pictures(each, _BOUNDS.get(network.activation), has_zero=True) for each in hidden),
            _pictures(last, self._answers, has_zero=bool(self._outcome.classes)),
        ]


def _pictures(outputs: Array, bounds: tuple[float, float] | None, *, has_zero: bool) -> list[Json]:
    """A byte runs from `low` to `high`: the bounds, or else the unit's own range. A map has no
    colour at `middle`."""
    outputs = np.nan_to_num(outputs, posinf=0, neginf=0)
    leasts, mosts = outputs.min(axis=1), outputs.max(axis=1)
    lows, highs = leasts, mosts
    if bounds:
        lows, highs = (np.full(len(outputs), bound) for bound in bounds)
    elif has_zero:
        lows, highs = np.minimum(lows, 0), np.maximum(highs, 0)
    highs = np.where(highs > lows, highs, lows + 1)
    levels = ((outputs - lows[:, None]) * (255 / (highs - lows))[:, None] + 0.5).clip(0, 255)
    ranges = zip(lows.tolist(), highs.tolist(), leasts.tolist(), mosts.tolist(), strict=True)
    return [
        {
            "picture": packed(row, "u1"),
            "low": low,
            "high": high,
            "middle": 0 if has_zero else (low + high) / 2,
            "summary": _summary(least, most),
        }
        for row, (low, high, least, most) in zip(levels, ranges, strict=True)
    ]


def _summary(least: float, most: float) -> str:
    if least == most:
        return f"Gives {number(least)} everywhere here."
    return f"Gives {number(least)} to {number(most)}."
