"""A time to an event that may not have been seen yet, by Cox's partial likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from pycore.backends.interface import PARTIAL_LIKELIHOOD
from pycore.backends.numpy.cox import RiskSets, risk_sets
from pycore.backends.numpy.losses import Expansion
from pycore.errors import SettingsError, TableError
from pycore.graph import Operations
from pycore.intervals import Estimate, Intervals
from pycore.numerals import metric, percent
from pycore.outcomes import events
from pycore.outcomes.censoring import (
    by_horizon,
    censoring_influence,
    concordance,
    expected_events,
    kaplan_meier,
    reaches,
)
from pycore.outcomes.outcome import Metric, Outcome
from pycore.parts import require
from pycore.plain import Array, Json
from pycore.settings import Settings
from pycore.table.column_reader import Expected
from pycore.table.columns import Column, Table

_LEAST_LOG = -30.0  # of a cumulative hazard, where no event has been seen yet


@dataclass(frozen=True)
class Survival(Outcome, tag="survival"):
    """`baseline` is Kaplan and Meier's risk by the horizon, and `name` the column of times.

    The predictor gives log relative hazards. `log_hazards` are cumulative, at `times`, for a case
    whose output is 0. The outputs that are shown have the horizon's added.
    """

    event: str
    states: tuple[str, ...]  # that the event's column takes
    event_value: str
    event_share: float
    times: tuple[float, ...]
    log_hazards: tuple[float, ...]
    horizon_place: int  # among the times
    unit: str = ""

    title = "Predict the time to an event"
    loss = PARTIAL_LIKELIHOOD
    regression = "cox"
    metrics: ClassVar = {
        "c_index": Metric(
            "Harrell's C",
            "How often the one of two who has the event first is given the higher risk: 0.5 is "
            "chance, 1 is perfect.",
            0,
            1,
        ),
        "brier": Metric("Brier score", "The squared error of the probabilities. Lower is better."),
    }
    headlines = listed = ("c_index", "brier")
    error = "brier"
    skill = ("c_index", 0.5)
    interval_methods = (
        "each row's influence, with the Brier score weighted by the inverse probability of "
        "censoring"
    )
    ratio = "hazard_ratio"
    answer = "risk"
    has_intercept = is_always_scored = False
    has_baseline_hazard = True

    @classmethod
    def suits(cls, column: Column, settings: Settings) -> bool:
        return settings.event is not None

    @classmethod
    def prepare(cls, column: Column, settings: Settings) -> tuple[Column, Settings]:
        if settings.event is None:
            raise SettingsError(
                "For a time to an event, name the column that says whether the event was seen "
                "(--event). The outcome is the time."
            )
        if settings.positive:
            raise SettingsError("For a time to an event, name the event's value (--event-value).")
        return column, replace(settings, class_weights="none")

    @classmethod
    def settled(cls, table: Table, settings: Settings) -> Settings:
        event = table[str(settings.event)]
        value = events.event_value(event.name, events.states_of(event), settings.event_value)
        settings = replace(settings, event_value=value)
        return events.with_horizon(cls.truth_of(table, settings), settings)

    @classmethod
    def truth_of(cls, table: Table, settings: Settings) -> Array:
        time, event, value = (
            table[str(settings.target)],
            table[str(settings.event)],
            settings.event_value,
        )
        states = tuple(dict.fromkeys((*events.states_of(event), str(value))))
        return events.times_and_events(time, event, states, str(value))

    @classmethod
    def strata(cls, truth: Array) -> Array:
        is_censored: Array = truth[:, 1] != truth[:, 1].max()
        return is_censored.astype(np.int32)

    @classmethod
    def as_one_column(cls, table: Table, settings: Settings) -> Column:
        """Events less those expected. Times alone shorten with every later start of follow-up."""
        truth = cls.truth_of(table, settings)
        return Column(str(settings.target), "number", truth[:, 1] - expected_events(truth))

    @classmethod
    def fit(cls, table: Table, rows: Array, settings: Settings) -> Self:
        truth, horizon = cls.truth_of(table, settings)[rows], settings.horizon or 0.0
        times, event = events.round_times(truth, horizon), table[str(settings.event)]
        unfitted = cls(
            str(settings.target),
            (1 - float(kaplan_meier(truth).at(horizon)),),
            event.name,
            events.states_of(event),
            str(settings.event_value),
            float(truth[:, 1].mean()),
            tuple(times.tolist()),
            (0.0,) * len(times),
            times.tolist().index(horizon),
            table[str(settings.target)].unit,
        )
        return unfitted.with_baseline_hazard(np.zeros((1, len(rows))), truth)

    def with_baseline_hazard(self, outputs: Array, truth: Array) -> Self:
        if not truth[:, 1].any():
            raise TableError("No training row has the event. Add rows, or hold fewer out.")
        logs = risk_sets(truth).log_cumulative_hazards(
            outputs[0] - self.offset, np.array(self.times)
        )
        logs[np.isinf(logs)] = _LEAST_LOG - float((outputs - self.offset).max())
        return replace(self, log_hazards=tuple(logs.tolist()))

    def check(self) -> None:
        require(len(self.baseline) == 1 and self.event_value in self.states, "outcome")
        require(0 <= self.horizon_place < len(self.times) == len(self.log_hazards), "the horizon")

    @property
    def horizon(self) -> float:
        return self.times[self.horizon_place]

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, self.event

    @property
    def offset(self) -> float:
        return self.log_hazards[self.horizon_place]

    @property
    def by_when(self) -> str:
        return f"by {self.name} = {self.horizon:g} {self.unit}".rstrip()

    @property
    def response_name(self) -> str:
        return f"risk {self.by_when}"

    @property
    def output_name(self) -> str:
        return f"log cumulative hazard {self.by_when}"

    @property
    def equation_names(self) -> list[str]:
        return [f"log( -log(1 - {self.response_name}) )"]

    def expected(self, *, is_text: bool) -> Expected:
        return Expected(None, unit=self.unit, usual=(0.0, 2 * self.times[-1]))

    def expected_of(self, name: str, *, is_text: bool) -> Expected:
        if name == self.name:
            return self.expected(is_text=is_text)
        return Expected(self.states if is_text else None, is_zero_or_one=self.states == ("0", "1"))

    def truth_in(self, table: Table, rows: Array | slice = slice(None)) -> Array:
        time, event = (table[name].take(rows) for name in self.names)
        return events.times_and_events(time, event, self.states, self.event_value)

    def require_scorable(self, truth: Array) -> None:
        if not truth[:, 1].any():
            raise TableError(
                f"No row has {self.event} = {self.event_value}, so there are no events to score on."
            )
        events.require_follow_up(self.name, truth, self.horizon)

    def wanted(self, targets: Array) -> Array:
        """Each case's events, and those expected of it knowing no feature."""
        return np.array([targets[:, 1], expected_events(targets)])

    def outputs_for(self, means: Array, rows: Array) -> Array:
        """Seen over expected, with one more of each (LeBlanc and Crowley, 1992)."""
        seen, expected = means * rows + 1
        ratios: Array = np.log(seen / expected)[None]
        return ratios

    def expanding(self, targets: Array, train: int) -> Callable[[Array], Expansion]:
        parts = [part for part in (slice(train), slice(train, None)) if len(targets[part])]
        sets = [RiskSets(targets[part]) for part in parts]

        def expansion(outputs: Array) -> Expansion:
            each = (own.expansion(outputs[:, p]) for own, p in zip(sets, parts, strict=True))
            losses, gradients, hessians = map(np.hstack, zip(*each, strict=True))
            return losses, gradients, hessians

        return expansion

    def row_by_row(self, targets: Array) -> tuple[Outcome, Array]:
        return _GivenTheHazard(**vars(self)), self.wanted(targets).T

    def rescale(self, outputs: Array) -> Array:
        return outputs + self.offset

    def response(self, outputs: Array) -> Array:
        return -np.expm1(-np.exp(np.minimum(outputs, 700)))

    def export(self, do: Operations, outputs: Any) -> Any:
        hazard = do.apply("exp", do.dense(outputs, np.array([[1.0], [self.offset]]), None))
        survival = do.apply("exp", do.dense(hazard, np.array([[-1.0], [0.0]]), None))
        return do.dense(survival, np.array([[-1.0], [1.0]]), None)

    def contrasts(self, weights: Array) -> Array:
        return weights

    @property
    def baseline_outputs(self) -> Array:
        outputs: Array = np.log(-np.log1p(-np.clip(self.baseline, 1e-15, 1 - 1e-15)))
        return outputs

    def losses(self, outputs: Array, truth: Array) -> Array:
        """Brier's, at the horizon. The partial likelihood has no term that is one row's own."""
        is_event, weights = by_horizon(truth, self.horizon)
        squares: Array = weights * (self.response(outputs)[0] - is_event) ** 2
        return squares

    def mild_losses(self, outputs: Array, truth: Array) -> Array:
        return self.losses(outputs, truth)

    def score(self, outputs: Array, truth: Array, threshold: float, sure: Intervals | None) -> Json:
        (c_index, influence), seen = concordance(truth, outputs[0]), int(truth[:, 1].sum())
        losses = self.losses(outputs, truth) if reaches(truth, self.horizon) else None
        metrics: Json = {
            "c_index": c_index,
            "brier": None if losses is None else float(losses.mean()),
            "events": seen,
        }
        if sure and c_index is not None and np.ptp(outputs):  # one risk for all has exactly a half
            others = max(1, len(truth) - 1)
            metrics["c_index_ci"] = sure.of_auc(c_index, influence, seen, others)
        if losses is not None:
            metrics["observed_risk"] = 1 - float(kaplan_meier(truth).at(self.horizon))
            metrics["mean_risk"] = float(self.response(outputs).mean())
            if sure:
                brier = self._brier(losses, truth)
                metrics["brier_ci"] = sure.of_positive(brier.value, brier.influence)
        return metrics

    def estimates(self, outputs: Array, truth: Array, threshold: float) -> dict[str, Estimate]:
        found, (c_index, influence) = {}, concordance(truth, outputs[0])
        if c_index is not None:
            found["c_index"] = Estimate(c_index, influence, fewest=int(truth[:, 1].sum()))
        if reaches(truth, self.horizon):
            found["brier"] = self._brier(self.losses(outputs, truth), truth)
        return found

    def _brier(self, losses: Array, truth: Array) -> Estimate:
        mean, by_weights = (
            Estimate.of_mean(losses),
            censoring_influence(truth, self.horizon, losses),
        )
        return Estimate(mean.value, mean.influence + by_weights)

    def verdict(self, metrics: Json, baseline: Json) -> str:
        if metrics["c_index"] is None:
            return "no two can be put in order by their events, so there is nothing to score."
        words = (
            f"the model puts {percent(metrics['c_index'])} of pairs in the order of their events, "
            "where chance gives 50%."
        )
        if metrics["brier"] is None:
            return f"{words} None is followed to the horizon, so its risks cannot be checked."
        return (
            f"{words} Its {self.response_name} has a Brier score of "
            f"{metric('brier', metrics['brier'])}; one risk for all has "
            f"{metric('brier', baseline['brier'])}."
        )


class _GivenTheHazard(Survival):
    """With the baseline hazard taken as known, each case has a Poisson likelihood of its own (White
    and Royston, 2009). Its targets are its events, and those expected of it."""

    def losses(self, outputs: Array, truth: Array) -> Array:
        logs = np.minimum(outputs[0], 300)
        losses: Array = truth[:, 1] * np.exp(logs) - truth[:, 0] * logs
        return losses

    def gradient(self, outputs: Array, targets: Array) -> Array:
        slopes: Array = targets[:, 1] * np.exp(np.minimum(outputs, 300)) - targets[:, 0]
        return slopes
