"""The steps that turn one column into terms, by what they learned from the training rows."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from pycore.distributions import center_and_scale, quantile
from pycore.errors import TableError
from pycore.graph import Operations
from pycore.parts import Part, require
from pycore.plain import Array
from pycore.recipe.term_settings import reference_code
from pycore.settings import Settings
from pycore.table.categories import match_levels
from pycore.table.column_reader import Expected
from pycore.table.columns import NO_LEVEL, Column
from pycore.table.disclosure import range_around

MOST_LEVELS = 250
OTHER, MISSING = "(other)", "(missing)"


@dataclass(frozen=True)
class Feature(Part, ABC):
    name: str

    @classmethod
    @abstractmethod
    def fit(cls, column: Column, settings: Settings) -> Self | None:
        """None if the column is for another kind of feature."""

    @abstractmethod
    def check(self) -> None:
        """Whether what a file gave is consistent."""

    @property
    @abstractmethod
    def term_names(self) -> Sequence[str]: ...

    @abstractmethod
    def expected(self, *, is_text: bool) -> Expected:
        """How to read its column in another table."""

    @abstractmethod
    def source(self, column: Column) -> Array:
        """One value for each row, of which any rows may be encoded."""

    @property
    @abstractmethod
    def unknown(self) -> float:
        """The source's value that stands for a typical case."""

    @abstractmethod
    def encode(self, source: Array, out: Array) -> None:
        """Fill a row of `out` for each term."""

    @abstractmethod
    def export(self, do: Operations, source: Any) -> Any:
        """What `encode` does."""


@dataclass(frozen=True)
class NumberFeature(Feature, tag="number"):
    fill: float
    center: float
    scale: float
    low: float  # with `high`, a round range, since the least value is somebody's
    high: float
    most_power: int  # a feature with three values has no use for a cube
    unit: str
    is_tick_box: bool = False  # then a blank is no gap, but 0
    step: float | None = None  # a round amount near its interquartile range

    @classmethod
    def fit(cls, column: Column, settings: Settings) -> Self | None:
        if column.levels is not None:
            return None
        is_tick_box, column = column.is_tick_box, column.with_unticked_as_zero()
        present = column.present if len(column.present) else np.zeros(1)
        fill = 0.0
        if settings.impute == "mean" and not is_tick_box:
            fill = center_and_scale(present)[0]
        elif settings.impute != "zero" and not is_tick_box:
            fill = quantile(present, 0.5)
        filled = np.where(column.gaps, fill, column.values) if column.missing else present
        center, scale = center_and_scale(filled) if settings.scale == "standard" else (0.0, 1.0)
        few = column.few_values
        most_power = 20 if few is None else min(20, max(1, len(few) - 1))
        low, high = range_around(present)
        step = float(few[1] - few[0]) if few is not None and len(few) == 2 else _round_step(present)
        return cls(
            column.name,
            fill,
            center,
            scale,
            low,
            high,
            most_power,
            column.unit,
            is_tick_box,
            step if 0 < step < np.inf else None,
        )

    def check(self) -> None:
        require(self.scale > 0 and self.most_power > 0, f"'{self.name}'")
        require(self.step is None or self.step > 0, f"'{self.name}'")

    @property
    def term_names(self) -> Sequence[str]:
        return [self.name]

    def expected(self, *, is_text: bool) -> Expected:
        is_flag = (self.low, self.high, self.most_power) == (0, 1, 1)
        return Expected(None, unit=self.unit, usual=self.usual_range, is_zero_or_one=is_flag)

    def source(self, column: Column) -> Array:
        if column.levels is not None:
            raise TableError(
                f"The model needs numbers in '{self.name}', but this table holds text there. "
                "Correct the column, or set its kind to number."
            )
        return column.values

    @property
    def unknown(self) -> float:
        return np.nan

    def encode(self, source: Array, out: Array) -> None:
        out[0] = (np.where(np.isnan(source), self.fill, source) - self.center) / self.scale

    def export(self, do: Operations, source: Any) -> Any:
        values = do.replace(source, source, None, self.fill)
        return do.scale(values, np.array([self.center]), np.array([self.scale]))

    @property
    def usual_step(self) -> float:
        """A change in it that is usual among cases. Older files have only its scale or range."""
        if self.step or self.most_power == 1:
            return self.step or self.high - self.low or 1.0
        is_scaled = (self.center, self.scale) != (0, 1)
        return _one_digit(1.35 * self.scale if is_scaled else (self.high - self.low) / 4) or 1.0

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


def _one_digit(value: float) -> float:
    return float(f"{value:.0e}")


def _round_step(values: Array) -> float:
    """The interquartile range; or where most values are the same, how far the others lie off."""
    values = values[:: len(values) // 20_000 + 1]
    places = (len(values) // 4, 3 * len(values) // 4)
    lower, upper = (float(np.partition(values, place)[place]) for place in places)
    if lower < upper or values.min() == values.max():
        return _one_digit(upper - lower)
    distances = np.sort(np.abs(values[values != lower] - lower))
    return _one_digit(float(distances[len(distances) // 2]))


@dataclass(frozen=True)
class CategoryFeature(Feature, tag="category"):
    """`levels` starts with the reference. The names of pooled levels are not kept: they are rare
    enough to identify someone."""

    levels: tuple[str, ...]
    has_other: bool
    has_missing: bool
    shares: tuple[float, ...]  # of the training rows, for each of `labels`

    stand_in: ClassVar[str] = "the average level"  # for an unknown value

    @classmethod
    def fit(cls, column: Column, settings: Settings) -> Self | None:
        if column.levels is None:
            return None
        gaps, *_ = counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)
        counts = counts[1:]
        fewest = 2 if len(column.values) > 20 else 1  # a level of one row would name someone
        enough = min(10, max(len(column.values) / 100, fewest))
        ranked = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
        kept = np.sort(ranked[: max(1, np.count_nonzero(counts[ranked] >= enough))])
        if np.count_nonzero(counts) == np.count_nonzero(counts >= fewest) == len(kept) + 1:
            kept = np.flatnonzero(counts)  # a pool of one would only hide its name
        reference = reference_code(column, settings) if column.name in settings.features else None
        if reference is not None and counts[reference]:
            kept = np.append(reference, kept[kept != reference])
        has_other = bool(counts.sum() > counts[kept].sum())
        return cls.of(column, kept, has_other=has_other, has_missing=bool(gaps >= enough))

    @classmethod
    def of(cls, column: Column, kept: Array, *, has_other: bool, has_missing: bool) -> Self:
        """With those of the column's levels whose codes are `kept`."""
        levels = column.levels or ()
        counts = np.bincount(column.values + 1, minlength=len(levels) + 1)
        sizes = counts[kept + 1].tolist()
        if has_other:
            sizes.append(int(counts[1:].sum()) - sum(sizes))
        if has_missing:
            sizes.append(int(counts[0]))
        total = max(sum(sizes), 1)
        shares = tuple(size / total for size in sizes)
        return cls(column.name, tuple(levels[c] for c in kept), has_other, has_missing, shares)

    def check(self) -> None:
        require(len(self.shares) == len(self.labels) > 0, f"'{self.name}'")

    @property
    def labels(self) -> tuple[str, ...]:
        labels = self.levels
        if self.has_other:
            labels += (OTHER,)
        if self.has_missing:
            labels += (MISSING,)
        return labels

    @property
    def term_names(self) -> Sequence[str]:
        return [f"{self.name}={label}" for label in self.labels[1:]]

    def expected(self, *, is_text: bool) -> Expected:
        is_flag = sorted(self.levels) == ["0", "1"]
        return Expected(self.levels if is_text else None, is_zero_or_one=is_flag)

    def source(self, column: Column) -> Array:
        """Each row's place in `labels`; NO_LEVEL for a value that none of them stands for."""
        column = column.as_category()
        places = match_levels(column.levels or (), self.levels)
        if self.has_other:
            places[places == NO_LEVEL] = len(self.levels)
        missing = len(self.labels) - 1 if self.has_missing else NO_LEVEL
        of_row: Array = np.append(places, missing)[column.values]
        return of_row

    @property
    def unknown(self) -> float:
        return NO_LEVEL

    def encode(self, source: Array, out: Array) -> None:
        """One-hot without the reference. An unknown value gets the training shares: all zeros
        would pass it off as the reference."""
        out[:] = 0
        cases = np.flatnonzero(source > 0)
        out[source[cases] - 1, cases] = 1
        out[:, source == NO_LEVEL] = np.array(self.shares[1:])[:, None]

    def export(self, do: Operations, source: Any) -> Any:
        return do.one_hot(do.replace(source, source, NO_LEVEL, len(self.labels)), self.shares)
