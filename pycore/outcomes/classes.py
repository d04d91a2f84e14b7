"""Two or more classes to predict, by the cross-entropy of a softmax."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from pycore import limits
from pycore.backends.interface import CROSS_ENTROPY
from pycore.backends.numpy.losses import log_softmax, one_hot, softmax
from pycore.errors import SettingsError, TableError, counted, listed
from pycore.graph import Operations
from pycore.intervals import Estimate, Intervals
from pycore.numerals import percent
from pycore.outcomes.outcome import Metric, Outcome
from pycore.outcomes.positive import named_class, usual_positive
from pycore.outcomes.small_numbers import is_named_as_amount, may_be_codes
from pycore.outcomes.unsure import is_unsure
from pycore.parts import require
from pycore.plain import Array, Json
from pycore.settings import Settings
from pycore.table.categories import match_levels
from pycore.table.column_reader import Expected
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.table.disclosure import LEAST_ROWS

UNSURE = -1


@dataclass(frozen=True)
class Classes(Outcome, tag="classes"):
    """`event` is the place of the positive class, where there are two."""

    labels: tuple[str, ...]
    event: int | None

    title = "Predict a class"
    loss = CROSS_ENTROPY
    regression = "logistic"
    metrics: ClassVar = {
        "accuracy": Metric("Accuracy", "The share of rows predicted correctly.", 0, 1),
        "auc": Metric(
            "AUC", "How often a case is ranked above a non-case: 0.5 is chance, 1 is perfect.", 0, 1
        ),
        "log_loss": Metric("Log loss", "Punishes confident mistakes. Lower is better."),
        "brier": Metric("Brier score", "The squared error of the probabilities. Lower is better."),
        "sensitivity": Metric("Sensitivity", "Of the real cases, the share found."),
        "specificity": Metric("Specificity", "Of the non-cases, the share cleared."),
        "ppv": Metric("Positive predictive value", "Of those flagged, the share that are cases."),
        "npv": Metric(
            "Negative predictive value", "Of those cleared, the share that are not cases."
        ),
    }
    headlines = ("accuracy", "auc", "log_loss", "brier")
    listed = ("accuracy", "auc")
    error = "log_loss"
    skill = ("auc", 0.5)
    interval_methods = (
        "Wilson's method for proportions, DeLong's for the AUC, and the delta method otherwise"
    )
    ratio = "odds_ratio"

    @classmethod
    def suits(cls, column: Column, settings: Settings) -> bool:
        if column.levels is not None or column.name in settings.categorical:
            return True
        if column.few_values is not None and len(column.few_values) == 2:
            return True
        is_curve = settings.model == "polynomial" or settings.degree is not None
        return may_be_codes(column) and not (is_curve or is_named_as_amount(column))

    @classmethod
    def prepare(cls, column: Column, settings: Settings) -> tuple[Column, Settings]:
        column = column.as_category().without_unused_levels()
        labels = column.levels or ()
        limits.CLASSES.check(len(labels), f"The outcome '{column.name}' has")
        positive = None
        if len(labels) == 2:
            shares = (np.bincount(column.values) / len(column.values)).tolist()
            positive = named_class(settings.positive or usual_positive(labels, shares), labels)
        elif settings.positive:
            raise SettingsError("A positive class (--positive) needs an outcome with two classes.")
        column = replace(column, values=column.values.astype(np.intp))
        return column, replace(settings, positive=positive)

    @classmethod
    def strata(cls, truth: Array) -> Array:
        return truth

    @classmethod
    def fit(cls, table: Table, rows: Array, settings: Settings) -> Self:
        column = table[str(settings.target)].take(rows)
        labels = column.levels or ()
        shares = np.bincount(column.values, minlength=len(labels)) / len(column.values)
        event = labels.index(settings.positive) if settings.positive else None
        return cls(column.name, tuple(shares.tolist()), labels, event)

    def check(self) -> None:
        require(len(self.labels) == len(self.baseline) > 1, "outcome")
        require(self.event in ((0, 1) if len(self.labels) == 2 else (None,)), "the positive class")

    @property
    def classes(self) -> tuple[str, ...]:
        return self.labels

    @property
    def positive(self) -> int | None:
        return self.event

    @property
    def equations(self) -> int:
        return len(self.labels) - 1

    @property
    def compared(self) -> list[int]:
        """The classes other than the reference, each of which has an equation."""
        return [place for place in range(len(self.labels)) if place != self.reference]

    @property
    def equation_names(self) -> list[str]:
        reference = self.labels[self.reference]
        return [f"log( P({self.labels[place]}) / P({reference}) )" for place in self.compared]

    def expected(self, *, is_text: bool) -> Expected:
        return Expected(self.labels if is_text else None, is_zero_or_one=self.labels == ("0", "1"))

    def truth_in(self, table: Table, rows: Array | slice = slice(None)) -> Array:
        column = table[self.name].take(rows).as_category()
        levels = column.levels or ()
        truth: Array = match_levels(levels, self.labels)[column.values]
        if unknown := np.unique(column.values[truth == NO_LEVEL]).tolist():
            raise TableError(
                f"'{self.name}' holds {listed(levels[code] for code in unknown)}, but the model "
                f"knows only {listed(self.labels)}. Recode those rows (--recode), or mark the "
                "value as missing (--missing)."
            )
        return truth

    def row_weights(self, settings: Settings) -> Array | None:
        if settings.class_weights != "balanced":
            return None
        shares = np.array(self.baseline)
        weights: Array = 1 / (len(shares) * np.where(shares > 0, shares, 1))
        return weights

    def outputs_for(self, means: Array, rows: Array) -> Array:
        # One more row, shared as in training, keeps a few rows from calling a class impossible.
        shares = np.maximum(self.baseline, 1e-6)[:, None]
        logits: Array = np.log((means * rows + shares) / (rows + 1))
        return logits

    def response(self, outputs: Array) -> Array:
        return softmax(outputs)

    def export(self, do: Operations, outputs: Any) -> Any:
        return do.softmax(outputs)

    def contrasts(self, weights: Array) -> Array:
        contrasts: Array = weights[:, self.compared] - weights[:, [self.reference]]
        return contrasts

    @property
    def baseline_outputs(self) -> Array:
        return np.log(np.maximum(self.baseline, 1e-15))

    def predicted(self, outputs: Array, threshold: float) -> Array:
        return self.choose(softmax(outputs), threshold)

    def choose(self, chances: Array, threshold: float) -> Array:
        if self.event is None:
            likeliest: Array = chances.argmax(axis=0)
            return likeliest
        return np.where(chances[self.event] >= threshold, self.event, 1 - self.event)

    def columns(self, outputs: Array, settings: Settings) -> dict[str, Any]:
        chances = softmax(outputs)
        chosen = self.choose(chances, settings.threshold)
        chosen[is_unsure(chances, self.event, settings.threshold, settings.confidence)] = UNSURE
        answers = np.array([*self.labels, "unsure"], dtype=object)[chosen]
        answers[np.isnan(outputs[0])] = ""
        by_class = {f"p_{label}": row for label, row in zip(self.labels, chances, strict=True)}
        return {"prediction": answers.tolist()} | by_class

    def mild_losses(self, outputs: Array, truth: Array) -> Array:
        return _brier(softmax(outputs), truth)

    def score(self, outputs: Array, truth: Array, threshold: float, sure: Intervals | None) -> Json:
        logs = log_softmax(outputs)
        chances, surprises = np.exp(logs), -logs[truth, np.arange(len(truth))]
        metrics = self.score_answers(self.choose(chances, threshold), truth, sure)
        auc = self._auc(chances, truth)
        metrics["auc"] = auc and auc.value
        if sure and auc and auc.fewest:
            others = len(truth) - auc.fewest
            metrics["auc_ci"] = sure.of_auc(auc.value, auc.influence, auc.fewest, others)
        # Each with its loss for giving the true class even odds.
        by_case = {"log_loss": (surprises, math.log(2)), "brier": (_brier(chances, truth), 0.25)}
        for name, (losses, least) in by_case.items():
            metrics[name] = float(losses.mean())
            if sure:
                metrics[f"{name}_ci"] = sure.of_class_loss(losses, least)
        return metrics

    def estimates(self, outputs: Array, truth: Array, threshold: float) -> dict[str, Estimate]:
        chances = softmax(outputs)
        answers = self.choose(chances, threshold)
        found = {
            name: Estimate.of_share(truth == answers, rows)
            for name, rows in self._rows_of_shares(answers, truth).items()
            if rows.any()
        }
        if auc := self._auc(chances, truth):
            found["auc"] = auc
        return found | {
            "log_loss": Estimate.of_mean(self.losses(outputs, truth)),
            "brier": Estimate.of_mean(self.mild_losses(outputs, truth)),
        }

    def _rows_of_shares(self, answers: Array, truth: Array) -> dict[str, Array]:
        """Each of these metrics is the share of right answers among its rows."""
        among = {"accuracy": np.ones(len(truth), bool)}
        if self.event is not None:
            among |= {"sensitivity": truth == self.event, "specificity": truth != self.event}
            among |= {"ppv": answers == self.event, "npv": answers != self.event}
        return among

    def score_answers(self, answers: Array, truth: Array, sure: Intervals | None) -> Json:
        """What depends on the threshold. The confusion matrix has a row for each true class."""
        size, hits = len(self.labels), truth == answers
        confusion = np.bincount(truth * size + answers, minlength=size * size).reshape(size, size)
        metrics: Json = {}
        for name, rows in self._rows_of_shares(answers, truth).items():
            metrics[name] = _ratio(int(np.count_nonzero(hits & rows)), int(np.count_nonzero(rows)))
            if sure:
                metrics[f"{name}_ci"] = sure.of_share(hits, rows)
        return metrics | {
            "classes": list(self.labels),
            "confusion": confusion.tolist(),
            "precision": list(map(_ratio, confusion.diagonal(), confusion.sum(axis=0))),
            "recall": list(map(_ratio, confusion.diagonal(), confusion.sum(axis=1))),
        }

    def _auc(self, chances: Array, truth: Array) -> Estimate | None:
        """With more than two classes, the mean over those present of each against the rest."""
        sizes = np.bincount(truth, minlength=len(self.labels))
        present = np.flatnonzero(sizes)
        if len(present) < 2:
            return None
        events = present if self.event is None else [self.event]
        parts = [auc_with_influence(chances[event], truth == event) for event in events]
        auc = min(1.0, sum(value for value, _ in parts) / len(parts))
        influence = sum((rows for _, rows in parts), np.zeros(len(truth))) / len(parts)
        return Estimate(auc, influence, fewest=int(sizes[present].min()))

    def verdict(self, metrics: Json, baseline: Json) -> str:
        commonest = self.labels[self.baseline.index(max(self.baseline))]
        words = (
            f"the model is right {percent(metrics['accuracy'])} of the time. Always answering "
            f"'{commonest}' is right {percent(baseline['accuracy'])} of the time."
        )
        # The verdict goes into reports and calculators, so it counts no small class.
        counts = metrics.get("confusion", [[0]])  # resampled scores have none
        if self.event is not None and min(map(sum, counts)) >= LEAST_ROWS:
            actual = counts[self.event]
            words += (
                f" It finds {actual[self.event]:,} of the {counted(sum(actual), 'row')} with "
                f"{self.name} = '{self.labels[self.event]}'."
            )
        return words


def _brier(chances: Array, truth: Array) -> Array:
    """Each case's loss. For two classes the convention counts one class's miss, not both."""
    misses = chances - one_hot(truth, len(chances))
    squares: Array = (misses**2).sum(axis=0) / (2 if len(misses) == 2 else 1)
    return squares


def auc_with_influence(scores: Array, is_event: Array) -> tuple[float, Array]:
    """The chance that an event outscores a non-event, ties counting half. Needs some of each."""
    distinct, place = np.unique(scores, return_inverse=True)
    events, others = (
        np.bincount(place[rows], minlength=len(distinct)) for rows in (is_event, ~is_event)
    )
    beaten = (np.cumsum(others) - others / 2) / others.sum()
    beaten_by = 1 - (np.cumsum(events) - events / 2) / events.sum()
    auc = float(events @ beaten / events.sum())
    # Each class's squares add up to its sample variance over its size, as DeLong's do.
    of_event, of_other = (
        math.sqrt(n * max(n - 1, 1)) for n in (int(events.sum()), int(others.sum()))
    )
    influence = np.where(
        is_event, (beaten - auc)[place] / of_event, (beaten_by - auc)[place] / of_other
    )
    return auc, influence


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
