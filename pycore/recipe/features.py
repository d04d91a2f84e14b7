"""What is learned about each feature from the training rows."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from pycore.plain import Array
from pycore.settings import Settings
from pycore.table.categories import match_levels
from pycore.table.columns import NO_LEVEL, Column

MOST_LEVELS = 250
OTHER, MISSING = "(other)", "(missing)"


def center_and_scale(values: Array) -> tuple[float, float]:
    """The mean and standard deviation, safe from overflow, and from dividing by rounding noise."""
    size = max(float(values.max()), -float(values.min()))
    if size == 0:
        return 0.0, 1.0
    unit = 2.0 ** (int(np.frexp(size)[1]) - 1)
    shrunk = values / unit
    mean, deviation = float(shrunk.mean()), float(shrunk.std())
    return mean * unit, deviation * unit if deviation > 1e-14 else size


@dataclass(frozen=True)
class NumberFeature:
    name: str
    fill: float
    center: float
    scale: float
    low: float
    high: float
    most_power: int  # a feature with three values has no use for a cube
    unit: str
    is_tick_box: bool = False  # then a blank is no gap, but 0

    @classmethod
    def fit(cls, column: Column, settings: Settings) -> Self:
        if column.is_tick_box:
            ticks = replace(column, values=np.nan_to_num(column.values))
            return replace(cls.fit(ticks, settings), fill=0.0, is_tick_box=True)
        gaps = column.gaps
        present = column.values[~gaps] if gaps.any() else column.values
        if not len(present):
            present = np.zeros(1)
        fill = 0.0
        if settings.impute != "zero":
            fill = (
                float(np.median(present))
                if settings.impute == "median"
                else center_and_scale(present)[0]
            )
        filled = np.where(gaps, fill, column.values) if gaps.any() else present
        center, scale = center_and_scale(filled) if settings.scale == "standard" else (0.0, 1.0)
        few = column.few_values
        most_power = 20 if few is None else min(20, max(1, len(few) - 1))
        return cls(
            column.name,
            fill,
            center,
            scale,
            float(present.min()),
            float(present.max()),
            most_power,
            column.unit,
        )

    def encode(self, values: Array) -> Array:
        return (np.where(np.isnan(values), self.fill, values) - self.center) / self.scale

    @property
    def usual_range(self) -> tuple[float, float]:
        """The training range, and a quarter of its width to each side. An amount that was never
        near zero is also far at half its least, as it is when given in a larger unit."""
        margin = (self.high - self.low) / 4
        least = self.low / 2 if self.low > self.high / 20 > 0 else -np.inf
        return max(self.low - margin, least), self.high + margin

    def far_outside(self, values: Array) -> Array:
        low, high = self.usual_range
        far: Array = (values < low) | (values > high)
        return far


@dataclass(frozen=True)
class CategoryFeature:
    """`levels` starts with the reference. The names of pooled levels are not kept: they are rare
    enough to identify someone."""

    name: str
    levels: tuple[str, ...]
    has_other: bool
    has_missing: bool
    shares: tuple[float, ...]  # of the training rows, for each of `labels`

    @classmethod
    def fit(cls, column: Column) -> Self:
        assert column.levels is not None
        gaps, *_ = counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)
        counts = counts[1:]
        fewest = 2 if len(column.values) > 20 else 1  # a level of one row would name someone
        enough = min(10, max(len(column.values) / 100, fewest))
        ranked = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        kept = np.sort(ranked[: max(1, np.count_nonzero(counts[ranked] >= enough))])
        if np.count_nonzero(counts) == np.count_nonzero(counts >= fewest) == len(kept) + 1:
            kept = np.flatnonzero(counts)  # a pool of one would only hide its name
        other = int(counts.sum() - counts[kept].sum())
        has_missing = bool(gaps >= enough)
        sizes = [*counts[kept].tolist(), *[other] * (other > 0), *[int(gaps)] * has_missing]
        shares = tuple(size / max(sum(sizes), 1) for size in sizes)
        return cls(
            column.name, tuple(column.levels[k] for k in kept), other > 0, has_missing, shares
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.levels, *[OTHER] * self.has_other, *[MISSING] * self.has_missing)

    def places(self, column: Column) -> Array:
        """Each row's place in `labels`; NO_LEVEL for a value that none of them stands for."""
        column = column.as_category()
        places = match_levels(column.levels or (), self.levels)
        if self.has_other:
            places[places == NO_LEVEL] = len(self.levels)
        missing = len(self.labels) - 1 if self.has_missing else NO_LEVEL
        of_row: Array = np.append(places, missing)[column.values]
        return of_row

    def encode(self, places: Array, out: Array) -> None:
        """One-hot without the reference, a line of `out` for each level. An unknown value gets the
        training shares: all zeros would pass it off as the reference."""
        out[:] = 0
        rows = np.flatnonzero(places > 0)
        out[places[rows] - 1, rows] = 1
        out[:, places == NO_LEVEL] = np.array(self.shares[1:])[:, None]


Feature: TypeAlias = NumberFeature | CategoryFeature
