"""A number to predict, by squared error."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from pycore.backends.interface import SQUARED_ERROR
from pycore.distributions import center_and_scale
from pycore.errors import SettingsError, TableError, listed
from pycore.graph import Operations
from pycore.intervals import Estimate, Intervals
from pycore.numerals import scores
from pycore.outcomes.outcome import Metric, Outcome
from pycore.parts import require
from pycore.plain import Array, Json
from pycore.settings import Settings
from pycore.table.column_reader import Expected
from pycore.table.columns import Column, Table


@dataclass(frozen=True)
class Numbers(Outcome, tag="numbers"):
    center: float
    scale: float
    unit: str = ""

    title = "Predict a number"
    loss = SQUARED_ERROR
    regression = "linear"
    metrics: ClassVar = {
        "rmse": Metric(
            "RMSE", "The typical error, with large ones counting more. Lower is better."
        ),
        "mae": Metric("MAE", "The mean size of an error. Lower is better."),
        "r2": Metric(
            "R²", "The share of the variation explained: 0 is none, 1 is all.", -np.inf, 1
        ),
    }
    headlines = ("rmse", "mae", "r2")
    listed = ("rmse", "r2")
    error = "rmse"
    skill = ("r2", 0.0)
    interval_methods = "the delta method on the log scale"

    @classmethod
    def suits(cls, column: Column, settings: Settings) -> bool:
        return column.levels is None

    @classmethod
    def prepare(cls, column: Column, settings: Settings) -> tuple[Column, Settings]:
        if column.levels is not None:
            raise SettingsError(
                f"'{column.name}' holds classes such as {listed(column.levels[:3])}, not numbers. "
                "Use the logistic model or a network."
            )
        if settings.positive:
            raise SettingsError("A positive class (--positive) needs an outcome with two classes.")
        return column, replace(settings, class_weights="none")

    @classmethod
    def fit(cls, table: Table, rows: Array, settings: Settings) -> Self:
        column = table[str(settings.target)].take(rows)
        mean, deviation = center_and_scale(column.values)
        if settings.scale == "standard":
            return cls(column.name, (mean,), mean, deviation, column.unit)
        return cls(column.name, (mean,), 0.0, 1.0, column.unit)

    def check(self) -> None:
        require(len(self.baseline) == 1 and self.scale > 0, "outcome")

    @property
    def spread(self) -> float:
        return self.scale

    @property
    def offset(self) -> float:
        return self.center

    def expected(self, *, is_text: bool) -> Expected:
        (mean,) = self.baseline
        reach = 3 * self.scale if self.center else abs(mean)
        return Expected(None, unit=self.unit, usual=(mean - reach, mean + reach))

    def truth_in(self, table: Table, rows: Array | slice = slice(None)) -> Array:
        column = table[self.name].take(rows)
        if column.levels is not None:
            raise TableError(f"The model predicts a number, but '{self.name}' holds text here.")
        return column.values

    def targets(self, truth: Array) -> Array:
        return (truth - self.center) / self.scale

    def rescale(self, outputs: Array) -> Array:
        return outputs * self.scale + self.center

    def export(self, do: Operations, outputs: Any) -> Any:
        return do.dense(outputs, np.array([[self.scale], [self.center]]), None)

    def contrasts(self, weights: Array) -> Array:
        return weights * self.scale

    def mean_error(self, outputs: Array, truth: Array) -> float:
        return float(np.sqrt(super().mean_error(outputs, truth)))

    def score(self, outputs: Array, truth: Array, threshold: float, sure: Intervals | None) -> Json:
        return error_scores(outputs[0], truth, self.scale, sure)

    def estimates(self, outputs: Array, truth: Array, threshold: float) -> dict[str, Estimate]:
        return error_estimates(outputs[0], truth, self.scale)

    def verdict(self, metrics: Json, baseline: Json) -> str:
        error, usual, _ = scores("mae", metrics["mae"], baseline["mae"])
        return (
            f"the model's {self.name} is off by {error} on average. Always predicting the mean is "
            f"off by {usual}."
        )


def error_estimates(predicted: Array, truth: Array, unit: float) -> dict[str, Estimate]:
    """Working in a `unit` near the outcome's spread keeps very large or small squares in range."""
    errors = (predicted - truth) / unit
    mse, mae = Estimate.of_mean(errors**2), Estimate.of_mean(np.abs(errors))
    root = mse.value**0.5
    found = {
        "rmse": Estimate(unit * root, unit * (mse.influence / (2 * root or 1))),
        "mae": Estimate(unit * mae.value, unit * mae.influence),
    }
    if truth.min() < truth.max():
        variance = Estimate.of_mean(((truth - truth.mean()) / unit) ** 2)
        unexplained = mse.value / variance.value
        influence = (unexplained * variance.influence - mse.influence) / variance.value
        found["r2"] = Estimate(1 - unexplained, influence)
    return found


def error_scores(predicted: Array, truth: Array, unit: float, sure: Intervals | None) -> Json:
    found = error_estimates(predicted, truth, unit)
    metrics: Json = {name: found[name].value if name in found else None for name in Numbers.metrics}
    if sure is None:
        return metrics
    for name in ("rmse", "mae"):
        metrics[f"{name}_ci"] = sure.of_positive(found[name].value, found[name].influence)
    if r2 := found.get("r2"):
        of_rest = sure.of_positive(1 - r2.value, -r2.influence)
        metrics["r2_ci"] = of_rest and [1 - end for end in reversed(of_rest)]
    return metrics
