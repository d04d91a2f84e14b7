"""Some rows' true outcomes beside a model's outputs. Every score is computed from these."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pycore.errors import TableError
from pycore.intervals import Estimate, Intervals
from pycore.model.model import Model
from pycore.outcomes import Outcome
from pycore.plain import Array, Json
from pycore.table.columns import Table
from pycore.work import Work


def require_finite(outputs: Array) -> Array:
    if not np.all(np.abs(outputs) < 1e150):
        raise TableError(
            "Some rows hold values so extreme that their predictions overflow. Correct them, "
            "or mark them as missing (--missing)."
        )
    return outputs


@dataclass(frozen=True, eq=False)
class Scored:
    outcome: Outcome
    truth: Array
    outputs: Array
    groups: Array | None = None
    threshold: float = 0.5

    @classmethod
    def of(
        cls,
        model: Model,
        table: Table,
        rows: Array,
        groups: Array | None = None,
        outputs: Array | None = None,
    ) -> Work[Self]:
        if outputs is None:
            outputs = yield from model.outputs(table, rows)
        truth = model.outcome.truth_in(table, rows)
        return cls(
            model.outcome,
            truth,
            require_finite(outputs),
            None if groups is None else groups[rows],
            model.settings.threshold,
        )

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def chances(self) -> Array:
        return self.outcome.response(self.outputs)

    @property
    def predicted(self) -> Array:
        outputs = self.outcome.with_exposure(self.outputs, self.truth)
        return self.outcome.predicted(outputs, self.threshold)

    @property
    def actual(self) -> Array:
        """The truth without whatever stands beside it, such as an exposure."""
        return self.truth if self.truth.ndim == 1 else self.truth[:, 0]

    @cached_property
    def losses(self) -> Array:
        return self.outcome.losses(self.outputs, self.truth)

    @property
    def is_perfect(self) -> bool:
        """Whether what is left of the baseline's loss is only rounding."""
        return bool(self.losses.sum() <= 1e-18 * self.baseline().losses.sum())

    def take(self, rows: Array) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, truth=self.truth[rows], outputs=self.outputs[:, rows], groups=groups)

    def baseline(self) -> Self:
        """The same rows, predicted by the training rows' class shares or their mean."""
        outputs = np.repeat(self.outcome.baseline_outputs[:, None], len(self), axis=1)
        return replace(self, outputs=outputs, threshold=0.5)

    def estimates(self) -> dict[str, Estimate]:
        return self.outcome.estimates(self.outputs, self.truth, self.threshold)

    def metrics(self, *, intervals: bool = True) -> Json:
        sure = Intervals(self.groups) if intervals else None
        return self.outcome.score(self.outputs, self.truth, self.threshold, sure)
