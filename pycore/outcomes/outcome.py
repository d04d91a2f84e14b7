"""What every kind of outcome answers. Outputs have a row for each output, and a column a case."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pycore.backends.numpy.losses import LOSSES, Expansion
from pycore.graph import Operations
from pycore.intervals import Estimate, Intervals
from pycore.parts import Part
from pycore.plain import Array, Json
from pycore.settings import Settings
from pycore.table.column_reader import Expected
from pycore.table.columns import Column, Table


class Metric(NamedTuple):
    label: str
    help: str
    low: float = 0.0
    high: float = np.inf


@dataclass(frozen=True)
class Outcome(Part, ABC):
    """`baseline` is what one would predict knowing no feature: the class shares, or the mean."""

    name: str
    baseline: tuple[float, ...]

    title: ClassVar[str]
    own_settings: ClassVar[type[Settings]] = Settings
    loss: ClassVar[str]  # that the backends minimise
    regression: ClassVar[str]  # the model that is its default
    metrics: ClassVar[Mapping[str, Metric]]
    headlines: ClassVar[tuple[str, ...]]
    listed: ClassVar[tuple[str, ...]]  # in the list of runs
    error: ClassVar[str]  # the metric that models are compared by
    skill: ClassVar[tuple[str, float]]  # a metric, and its value by chance
    interval_methods: ClassVar[str]
    ratio: ClassVar[str | None] = None  # what the exponential of a coefficient is called
    answer: ClassVar[str] = "prediction"  # the column that predicting adds
    has_intercept: ClassVar[bool] = True
    has_baseline_hazard: ClassVar[bool] = False
    is_always_scored: ClassVar[bool] = True  # any rows have its error, and its first headline

    @classmethod
    @abstractmethod
    def suits(cls, column: Column, settings: Settings) -> bool:
        """Whether this is what to take a column for, when the person has not said."""

    @classmethod
    @abstractmethod
    def prepare(cls, column: Column, settings: Settings) -> tuple[Column, Settings]:
        """The column as this outcome needs it, and the settings with its own ones settled."""

    @classmethod
    def settled(cls, table: Table, settings: Settings) -> Settings:
        """With whatever depends on its other columns. Its tables have only rows with an outcome."""
        return settings

    @classmethod
    def truth_of(cls, table: Table, settings: Settings) -> Array:
        """From columns that are prepared. It has a row for each case."""
        return table[str(settings.target)].values

    @classmethod
    def as_one_column(cls, table: Table, settings: Settings) -> Column:
        """For finding how rows are related."""
        return table[str(settings.target)]

    @classmethod
    def strata(cls, truth: Array) -> Array:
        """A number for each row. A split keeps the share of each number even."""
        return np.zeros(len(truth), np.int32)

    @classmethod
    @abstractmethod
    def fit(cls, table: Table, rows: Array, settings: Settings) -> Self: ...

    def with_baseline_hazard(self, outputs: Array, truth: Array) -> Self:
        """From the outputs that are shown for the training rows."""
        return self

    @abstractmethod
    def check(self) -> None:
        """Whether what a file gave is consistent."""

    @property
    def names(self) -> tuple[str, ...]:
        """Its columns. A row with a gap in any has no outcome."""
        return (self.name,)

    @property
    def horizon(self) -> float | None:
        """For a time to an event, the time by which it gives the risk."""
        return None

    @property
    def exposure(self) -> str | None:
        """For a count, the column that it is proportional to. The response is then a rate."""
        return None

    def with_exposure(self, outputs: Array, truth: Array) -> Array:
        """The outputs for these cases' own exposures."""
        return outputs

    @property
    def response_name(self) -> str:
        """What it predicts, where that is one number."""
        return self.name

    @property
    def output_name(self) -> str:
        """What `rescale` gives, where that is one number."""
        return self.name

    @property
    def outputs(self) -> int:
        return len(self.baseline)

    @property
    def equations(self) -> int:
        """How many of the outputs are free, and so have coefficients."""
        return self.outputs

    @property
    def spread(self) -> float:
        """The size of one unit of the predictor's outputs, in the outputs that are shown."""
        return 1.0

    @abstractmethod
    def expected(self, *, is_text: bool) -> Expected:
        """How to read its column in another table."""

    def expected_of(self, name: str, *, is_text: bool) -> Expected:
        """The same for any of its `names`."""
        return self.expected(is_text=is_text)

    @abstractmethod
    def truth_in(self, table: Table, rows: Array | slice = slice(None)) -> Array:
        """For rows that all have an outcome."""

    def require_scorable(self, truth: Array) -> None:
        """Of another table."""
        return

    def targets(self, truth: Array) -> Array:
        """The truth as the loss takes it."""
        return truth

    def row_weights(self, settings: Settings) -> Array | None:
        """A weight for each target, if they are not all equal."""
        return None

    def wanted(self, targets: Array) -> Array:
        """The responses that would be perfect."""
        return LOSSES[self.loss].wanted(targets, self.outputs)

    def gradient(self, outputs: Array, targets: Array) -> Array:
        """Of each case's loss, by the predictor's outputs."""
        loss = LOSSES[self.loss]
        return loss.slope(outputs, loss.wanted(targets, self.outputs))

    def expanding(self, targets: Array, train: int) -> Callable[[Array], Expansion]:
        """From these cases' outputs to each one's loss, its gradient and its Hessian's diagonal.
        The first `train` of them are never compared with the others."""
        wanted = self.wanted(targets)
        return lambda outputs: LOSSES[self.loss].expansion(outputs, wanted)

    def row_by_row(self, targets: Array) -> "tuple[Outcome, Array]":
        """An outcome and targets whose losses are the rows' own negative log likelihoods."""
        return self, targets

    def outputs_for(self, means: Array, rows: Array) -> Array:
        """The predictor's outputs for groups of so many rows, given the means of what they want."""
        return means

    def rescale(self, outputs: Array) -> Array:
        """From the predictor's outputs to those that are shown: logits, or the table's units."""
        return outputs

    def response(self, outputs: Array) -> Array:
        """From those to the prediction: probabilities, or numbers."""
        return outputs

    @abstractmethod
    def export(self, do: Operations, outputs: Any) -> Any:
        """From the predictor's outputs to the response."""

    @abstractmethod
    def contrasts(self, weights: Array) -> Array:
        """A linear predictor's weights, with a column for each equation, on the outputs' scale."""

    @property
    def equation_names(self) -> list[str]:
        """What stands on the left of each equation."""
        return [self.name]

    @property
    def offset(self) -> float:
        """What `rescale` adds."""
        return 0.0

    @property
    def baseline_outputs(self) -> Array:
        return np.array(self.baseline)

    def predicted(self, outputs: Array, threshold: float) -> Array:
        """One answer for each case, in the terms of `truth`."""
        answers: Array = self.response(outputs)[0]
        return answers

    def columns(self, outputs: Array, settings: Settings) -> dict[str, Any]:
        """What predicting adds to a table."""
        return {self.answer: self.predicted(outputs, settings.threshold)}

    def losses(self, outputs: Array, truth: Array) -> Array:
        return LOSSES[self.loss].value(outputs, truth)

    def mild_losses(self, outputs: Array, truth: Array) -> Array:
        """In which one bad row counts for less."""
        errors: Array = np.abs(self.response(outputs)[0] - truth)
        return errors

    def mean_error(self, outputs: Array, truth: Array) -> float:
        """The metric that `error` names."""
        return float(self.losses(outputs, truth).mean())

    @abstractmethod
    def score(self, outputs: Array, truth: Array, threshold: float, sure: Intervals | None) -> Json:
        """Every metric, with an interval given `sure`. One that is undefined is None."""

    @abstractmethod
    def estimates(self, outputs: Array, truth: Array, threshold: float) -> dict[str, Estimate]:
        """Each metric that is defined, with each row's influence, to compare two models by."""

    @abstractmethod
    def verdict(self, metrics: Json, baseline: Json) -> str:
        """The scores in a sentence, which follows "On 80 test rows, "."""

    # Only classes have these. Everything that is particular to them asks for `classes`.
    @property
    def classes(self) -> tuple[str, ...]:
        return ()

    @property
    def positive(self) -> int | None:
        """Of two classes, the event."""
        return None

    @property
    def reference(self) -> int:
        """The class that the others are compared with."""
        return 0 if self.positive is None else 1 - self.positive

    @property
    def compared_classes(self) -> list[str]:
        """Those other than the reference, each of which has an equation."""
        return [label for place, label in enumerate(self.classes) if place != self.reference]
