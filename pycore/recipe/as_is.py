"""Features as trees take them: numbers with their gaps, and one number for each level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pycore.graph import Operations
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.settings import KEEP_GAPS, Settings
from pycore.table.columns import NO_LEVEL, Column
from pycore.table.disclosure import LEAST_ROWS


@dataclass(frozen=True)
class PlainNumber(NumberFeature, tag="plain number"):
    """Neither scaled nor, where there were gaps enough to learn from, filled."""

    keeps_gaps: bool = False

    @classmethod
    def fit(cls, column: Column, settings: Settings) -> Self | None:
        feature = super().fit(column, settings)
        if feature is None or feature.is_tick_box or settings.impute != KEEP_GAPS:
            return feature
        return replace(feature, keeps_gaps=column.missing >= LEAST_ROWS)

    def encode(self, source: Array, out: Array) -> None:
        out[0] = source if self.keeps_gaps else np.where(np.isnan(source), self.fill, source)

    def export(self, do: Operations, source: Any) -> Any:
        return source if self.keeps_gaps else do.replace(source, source, None, self.fill)


@dataclass(frozen=True)
class NumberedCategory(CategoryFeature, tag="numbered category"):
    """Its one term is the place in `labels`. The place after the last is for an unknown value."""

    stand_in = "a typical level"

    @classmethod
    def fit(cls, column: Column, settings: Settings) -> Self | None:
        if column.levels is None:
            return None
        gaps, *_ = counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)
        kept = np.flatnonzero(counts[1:] >= LEAST_ROWS)
        others = counts[1:].sum() - counts[1:][kept].sum()
        has_other = bool(others >= LEAST_ROWS or not len(kept))
        return cls.of(column, kept, has_other=has_other, has_missing=bool(gaps >= LEAST_ROWS))

    @property
    def term_names(self) -> Sequence[str]:
        return [self.name]

    def check(self) -> None:
        super().check()
        require(min(self.shares) >= 0, f"'{self.name}'")

    def encode(self, source: Array, out: Array) -> None:
        out[0] = np.where(source == NO_LEVEL, len(self.labels), source)

    def export(self, do: Operations, source: Any) -> Any:
        return do.replace(source, source, NO_LEVEL, len(self.labels))


AS_IS: list[type[Feature]] = [PlainNumber, NumberedCategory]
