"""Scores for classes and for numbers. One that is undefined, as with an empty class, is None."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from pycore.backends.numpy.losses import cross_entropy, softmax
from pycore.errors import TableError
from pycore.intervals import Intervals
from pycore.model.model import Model, choose_classes
from pycore.plain import Array, Json
from pycore.recipe.outcome import Outcome
from pycore.table.columns import Table
from pycore.work import Work

HEADLINES = {"classes": ("accuracy", "auc", "log_loss", "brier"), "numbers": ("rmse", "mae", "r2")}


@dataclass(frozen=True, eq=False)
class Scored:
    """Some rows' true outcomes beside a model's outputs for them."""

    outcome: Outcome
    truth: Array
    outputs: Array
    groups: Array | None = None
    threshold: float = 0.5

    @classmethod
    def of(cls, model: Model, table: Table, rows: Array, groups: Array | None = None) -> Work[Self]:
        outputs = yield from model.outputs(table, rows)
        if not np.all(np.abs(outputs) < 1e150):
            raise TableError(
                "Some rows hold values so extreme that their predictions overflow. Correct them, "
                "or mark them as missing (--missing)."
            )
        truth = model.outcome.truth(table[model.outcome.name].take(rows))
        return cls(
            model.outcome,
            truth,
            outputs,
            None if groups is None else groups[rows],
            model.settings.threshold,
        )

    def __len__(self) -> int:
        return len(self.truth)

    @cached_property
    def chances(self) -> Array:
        return softmax(self.outputs)

    @property
    def predicted(self) -> Array:
        if not self.outcome.classes:
            numbers: Array = self.outputs[0]
            return numbers
        return choose_classes(self.chances, self.outcome.positive, self.threshold)

    @property
    def losses(self) -> Array:
        if self.outcome.classes:
            return cross_entropy(self.outputs, self.truth)
        squares: Array = (self.outputs[0] - self.truth) ** 2
        return squares

    def take(self, rows: Array) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, truth=self.truth[rows], outputs=self.outputs[:, rows], groups=groups)

    def baseline(self) -> Self:
        """The same rows, predicted by the training rows' class shares or their mean."""
        guess = np.array(self.outcome.baseline)
        if self.outcome.classes:
            guess = np.log(np.maximum(guess, 1e-15))
        return replace(self, outputs=np.repeat(guess[:, None], len(self), axis=1), threshold=0.5)

    def metrics(self, *, intervals: bool = True) -> Json:
        sure = Intervals(self.groups) if intervals else None
        return _of_classes(self, sure) if self.outcome.classes else _of_numbers(self, sure)


def auc_with_influence(scores: Array, is_event: Array) -> tuple[float, Array]:
    """The chance that an event outscores a non-event, ties counting half. Needs some of each."""
    distinct, place = np.unique(scores, return_inverse=True)
    events, others = (
        np.bincount(place[rows], minlength=len(distinct)) for rows in (is_event, ~is_event)
    )
    beaten = (np.cumsum(others) - others / 2) / others.sum()
    beaten_by = 1 - (np.cumsum(events) - events / 2) / events.sum()
    auc = float(events @ beaten / events.sum())
    influence = np.where(
        is_event, (beaten - auc)[place] / events.sum(), (beaten_by - auc)[place] / others.sum()
    )
    return auc, influence


def _auc(scored: Scored, sure: Intervals | None) -> Json:
    """With more than two classes, the mean over those present of each against the rest."""
    sizes = np.bincount(scored.truth, minlength=scored.outcome.outputs)
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return {"auc": None}
    classes = present if scored.outcome.positive is None else [scored.outcome.positive]
    parts = [auc_with_influence(scored.chances[k], scored.truth == k) for k in classes]
    auc = min(1.0, sum(value for value, _ in parts) / len(parts))
    if sure is None:
        return {"auc": auc}
    influence, fewest = np.mean([rows for _, rows in parts], axis=0), int(sizes[present].min())
    return {"auc": auc, "auc_ci": sure.of_auc(auc, influence, fewest, len(scored) - fewest)}


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


def shares(scored: Scored, sure: Intervals | None) -> Json:
    """What depends on the threshold. The confusion matrix has a line for each true class."""
    truth, predicted, size = scored.truth, scored.predicted, scored.outcome.outputs
    confusion = np.bincount(truth * size + predicted, minlength=size * size).reshape(size, size)
    hits = truth == predicted
    among = {"accuracy": np.ones(len(truth), bool)}
    if (positive := scored.outcome.positive) is not None:
        among |= {"sensitivity": truth == positive, "specificity": truth != positive}
        among |= {"ppv": predicted == positive, "npv": predicted != positive}
    metrics: Json = {}
    for name, rows in among.items():
        metrics[name] = _ratio(int(np.count_nonzero(hits & rows)), int(np.count_nonzero(rows)))
        if sure:
            metrics[f"{name}_ci"] = sure.of_share(hits, rows)
    return metrics | {
        "classes": list(scored.outcome.classes),
        "confusion": confusion.tolist(),
        "precision": list(map(_ratio, confusion.diagonal(), confusion.sum(axis=0))),
        "recall": list(map(_ratio, confusion.diagonal(), confusion.sum(axis=1))),
    }


def _of_classes(scored: Scored, sure: Intervals | None) -> Json:
    misses = scored.chances.copy()
    misses[scored.truth, np.arange(len(scored))] -= 1
    # For two classes the convention counts one class's miss, not both.
    brier = (misses**2).sum(axis=0) / (2 if len(misses) == 2 else 1)
    metrics = shares(scored, sure) | _auc(scored, sure)
    # Each with its loss for giving the true class even odds.
    for name, losses, least in (("log_loss", scored.losses, math.log(2)), ("brier", brier, 0.25)):
        metrics[name] = float(losses.mean())
        if sure:
            metrics[f"{name}_ci"] = sure.of_class_loss(losses, least)
    return metrics


def _of_numbers(scored: Scored, sure: Intervals | None) -> Json:
    # Working in the outcome's own spread keeps squares of very large or small numbers in range.
    unit = scored.outcome.scale
    errors = (scored.outputs[0] - scored.truth) / unit
    squares, spreads = errors**2, ((scored.truth - scored.truth.mean()) / unit) ** 2
    mse, variance = float(squares.mean()), float(spreads.mean())
    varies = scored.truth.min() < scored.truth.max()
    metrics: Json = {
        "rmse": unit * mse**0.5,
        "mae": unit * float(np.abs(errors).mean()),
        "r2": 1 - mse / variance if varies else None,
    }
    if sure is None:
        return metrics
    of_mse, of_mae = sure.of_mean(squares), sure.of_mean(np.abs(errors))
    metrics["rmse_ci"] = of_mse and [unit * end**0.5 for end in of_mse]
    metrics["mae_ci"] = of_mae and [unit * end for end in of_mae]
    if varies:
        unexplained = mse / variance
        of_ratio = sure.of_positive(
            unexplained, (squares - unexplained * spreads) / variance / len(errors)
        )
        metrics["r2_ci"] = of_ratio and [1 - end for end in reversed(of_ratio)]
    return metrics
