"""A count, or any amount that is never negative, by the Poisson deviance of a log rate."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from pycore.backends.interface import POISSON_DEVIANCE
from pycore.distributions import center_and_scale
from pycore.errors import SettingsError, TableError
from pycore.graph import Operations
from pycore.intervals import Estimate, Intervals
from pycore.numerals import scores
from pycore.outcomes.exposure import counts_in, exposures_in
from pycore.outcomes.numbers import Numbers, error_estimates, error_scores
from pycore.outcomes.outcome import Metric, Outcome
from pycore.parts import require
from pycore.plain import Array, Json
from pycore.settings import Settings
from pycore.table.column_reader import Expected
from pycore.table.columns import Column, Table

# Of a rate, above the baseline's. A wild row is then scored and named, and overflows nothing.
_MOST_LOG = 150.0


@dataclass(frozen=True)
class Counts(Outcome, tag="counts"):
    """`baseline` is the training rows' rate, and the outputs that are shown are log rates. Each row
    of the truth is a count and its exposure, which is 1 where no column `per` gives it.

    The predictor gives logs of ratios to that rate, and learns from counts in units of `scale`. So
    a penalty or a learning rate does the same for dollars as for cents.
    """

    per: str | None
    mean: float
    scale: float
    unit: str = ""

    title = "Predict a count or a cost"
    loss = POISSON_DEVIANCE
    regression = "poisson"
    metrics: ClassVar = {
        **Numbers.metrics,
        "deviance": Metric(
            "Deviance",
            "The mean Poisson deviance, in which an error counts for more where little was "
            "expected. Lower is better.",
        ),
    }
    headlines = ("rmse", "mae", "r2", "deviance")
    listed = Numbers.listed
    error = "deviance"
    skill = Numbers.skill
    interval_methods = Numbers.interval_methods
    ratio = "rate_ratio"

    @classmethod
    def suits(cls, column: Column, settings: Settings) -> bool:
        return settings.exposure is not None

    @classmethod
    def prepare(cls, column: Column, settings: Settings) -> tuple[Column, Settings]:
        counts_in(column)
        if settings.positive:
            raise SettingsError("A positive class (--positive) needs an outcome with two classes.")
        return column, replace(settings, class_weights="none")

    @classmethod
    def truth_of(cls, table: Table, settings: Settings) -> Array:
        return _counts_and_exposures(table, slice(None), str(settings.target), settings.exposure)

    @classmethod
    def as_one_column(cls, table: Table, settings: Settings) -> Column:
        counts, exposures = cls.truth_of(table, settings).T
        return replace(table[str(settings.target)], values=counts / exposures)

    @classmethod
    def fit(cls, table: Table, rows: Array, settings: Settings) -> Self:
        column = table[str(settings.target)]
        counts, exposures = _counts_and_exposures(table, rows, column.name, settings.exposure).T
        if not counts.any():
            raise TableError(
                f"'{column.name}' is 0 in every training row. Add rows, or hold fewer out."
            )
        mean, deviation = center_and_scale(counts)
        # The variance over the mean is the size of one event, where most rows have none.
        scale = max(mean, deviation / mean * deviation)
        rate = mean / float(exposures.mean())
        return cls(column.name, (rate,), settings.exposure, mean, scale, column.unit)

    def check(self) -> None:
        require(len(self.baseline) == 1, "outcome")
        require(min(*self.baseline, self.mean, self.scale) > 0, "outcome")

    @property
    def exposure(self) -> str | None:
        return self.per

    @property
    def offset(self) -> float:
        return math.log(self.baseline[0])

    @property
    def response_name(self) -> str:
        return f"{self.name} / {self.per}" if self.per else self.name

    @property
    def output_name(self) -> str:
        return f"log({self.response_name})"

    @property
    def equation_names(self) -> list[str]:
        return [f"log( {self.response_name} )"]

    def expected(self, *, is_text: bool) -> Expected:
        deviation = math.sqrt(self.mean) * math.sqrt(self.scale)
        return Expected(None, unit=self.unit, usual=(0.0, self.mean + 3 * deviation))

    def truth_in(self, table: Table, rows: Array | slice = slice(None)) -> Array:
        return _counts_and_exposures(table, rows, self.name, self.per)

    def targets(self, truth: Array) -> Array:
        """Each count, and what the baseline expects of it."""
        scaled: Array = truth * [1, self.baseline[0]] / self.scale
        return scaled

    def outputs_for(self, means: Array, rows: Array) -> Array:
        """Seen over expected, with one more average row, so that no rate is 0."""
        seen, expected = means * rows + self.mean / self.scale
        ratios: Array = np.log(seen / expected)[None]
        return ratios

    def rescale(self, outputs: Array) -> Array:
        return np.minimum(outputs, _MOST_LOG) + self.offset

    def with_exposure(self, outputs: Array, truth: Array) -> Array:
        logs: Array = outputs + np.log(truth[:, 1])
        return logs

    def response(self, outputs: Array) -> Array:
        return np.exp(outputs)

    def export(self, do: Operations, outputs: Any) -> Any:
        return do.apply("exp", do.dense(outputs, np.array([[1.0], [self.offset]]), None))

    def contrasts(self, weights: Array) -> Array:
        return weights

    @property
    def baseline_outputs(self) -> Array:
        return np.array([self.offset])

    def mild_losses(self, outputs: Array, truth: Array) -> Array:
        errors: Array = np.abs(self.response(self.with_exposure(outputs, truth))[0] - truth[:, 0])
        return errors

    def score(self, outputs: Array, truth: Array, threshold: float, sure: Intervals | None) -> Json:
        expected = self.response(self.with_exposure(outputs, truth))[0]
        metrics = error_scores(expected, truth[:, 0], self.scale, sure)
        losses = self.losses(outputs, truth)
        metrics["deviance"] = float(losses.mean())
        if sure:
            metrics["deviance_ci"] = sure.of_mean(losses)
        return metrics

    def estimates(self, outputs: Array, truth: Array, threshold: float) -> dict[str, Estimate]:
        expected = self.response(self.with_exposure(outputs, truth))[0]
        deviance = Estimate.of_mean(self.losses(outputs, truth))
        return error_estimates(expected, truth[:, 0], self.scale) | {"deviance": deviance}

    def verdict(self, metrics: Json, baseline: Json) -> str:
        guess = "Giving every row the same rate" if self.per else "Always predicting the mean"
        error, usual_error, _ = scores("mae", metrics["mae"], baseline["mae"])
        deviance, usual_deviance, _ = scores("deviance", metrics["deviance"], baseline["deviance"])
        return (
            f"the model's {self.name} is off by {error} on average, with a deviance of {deviance}. "
            f"{guess} is off by {usual_error}, with {usual_deviance}."
        )


def _counts_and_exposures(table: Table, rows: Array | slice, name: str, per: str | None) -> Array:
    counts = counts_in(table[name].take(rows))
    exposures = exposures_in(table[per].take(rows)) if per else np.ones(len(counts))
    return np.column_stack([counts, exposures])
