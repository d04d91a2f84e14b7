"""What a trained model holds, and its arithmetic."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pycore.backends.numpy.activations import ACTIVATIONS
from pycore.backends.numpy.losses import softmax
from pycore.backends.numpy.network import Passes
from pycore.backends.seam import Network
from pycore.core import Array, Json, Progress, Work, row_spans
from pycore.errors import TableError, listed
from pycore.prepare.features import CategoryFeature
from pycore.prepare.outcome import Outcome
from pycore.prepare.preparation import Preparation
from pycore.settings import MODELS, Reading, Settings
from pycore.table.columns import Table
from pycore.table.reader import Expected, missing_values, with_gaps
from pycore.training.loop import History

UNSURE = -1


@dataclass(frozen=True)
class Origin:
    """The table that a model came from. `hash` covers the columns in `kinds`."""

    name: str
    hash: str
    rows: int
    is_sample: bool
    kinds: dict[str, str]  # "number" or "text", as each column was read
    reading: Reading


@dataclass(frozen=True)
class Training:
    """How the run went. `ending` is exact, finished, early, stopped or diverged."""

    ending: str
    history: History = field(default_factory=History)
    steps: int = 0
    best_epoch: int | None = None
    l2: float = 0.0  # as applied, which under separation is more than was asked for
    redundant_terms: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Inference:
    """The uncertainty of an exact, unpenalised fit; see `training.exact.Solution`."""

    root: Array
    residual_deviation: float | None
    degrees_of_freedom: int | None


@dataclass(frozen=True, eq=False)
class Model:
    """After a refit on all rows, `evaluated` is the earlier model, whose scores stand for it."""

    preparation: Preparation
    outcome: Outcome
    weights: Array
    settings: Settings
    origin: Origin
    rows: dict[str, int]
    training: Training
    inference: Inference | None = None
    suggested_threshold: float | None = None
    scores: dict[str, Json] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    evaluated: "Model | None" = None

    @cached_property
    def network(self) -> Network:
        return network_for(self.preparation, self.outcome, self.settings)

    @property
    def title(self) -> str:
        return model_title(self.settings)

    def forward(self, inputs: Array) -> Array:
        """Logits, or numbers in the outcome's units: a line an output, and a column a row."""
        outputs = np.empty((self.outcome.outputs, inputs.shape[1]))
        with np.errstate(all="ignore"):
            for span in row_spans(inputs.shape[1], sum(self.network.sizes)):
                passes = Passes(self.network, self.weights, span.stop - span.start)
                outputs[:, span] = passes.forward(inputs[:, span])
            return outputs * self.outcome.scale + self.outcome.center

    def forward_from(self, sums: Array) -> Array:
        """The same, given what the first layer adds up before its activation."""
        outputs = sums
        if self.settings.hidden:
            rest = Network(self.network.sizes[1:], self.network.activation)
            with np.errstate(all="ignore"):
                ACTIVATIONS[rest.activation].apply(sums)
                outputs = Passes(rest, self.weights[-rest.parameters :], sums.shape[1]).forward(
                    sums
                )
        return outputs * self.outcome.scale + self.outcome.center

    def outputs(self, table: Table, rows: Array | None = None) -> Work[Array]:
        outputs = np.empty((self.outcome.outputs, table.rows if rows is None else len(rows)))
        for span, inputs in self.preparation.pieces(table, rows):
            outputs[:, span] = self.forward(inputs)
            yield Progress("Predicting", span.stop / outputs.shape[1])
        return outputs

    def answers(self, outputs: Array) -> Array:
        """Each row's class, or UNSURE below the confidence floor."""
        chances = softmax(outputs)
        chosen = choose_classes(chances, self.outcome.positive, self.settings.threshold)
        return np.where(chances.max(axis=0) < self.settings.confidence, UNSURE, chosen)

    def expected(self, *, with_outcome: bool) -> dict[str, Expected]:
        """How to read another file's columns so that they mean what they meant in training."""
        levels = {
            f.name: f.levels for f in self.preparation.features if isinstance(f, CategoryFeature)
        }
        levels[self.outcome.name] = self.outcome.classes
        return {
            name: Expected(
                levels.get(name, ()) if self.origin.kinds[name] == "text" else None,
                missing_values(self.origin.reading, name),
            )
            for name in self.preparation.names + [self.outcome.name] * with_outcome
        }

    def require_features(self, names: list[str]) -> None:
        if absent := [name for name in self.preparation.names if name not in names]:
            raise TableError(
                f"The model needs the column{'s' * (len(absent) > 1)} {listed(absent)}, and the "
                f"table has {listed(names)}. Add or rename {'them' if absent[1:] else 'it'}; "
                "empty cells are allowed."
            )

    def conform(self, table: Table) -> Table:
        """A typed table with the extra missing values that training had."""
        self.require_features(table.names)
        names = (name for name in self.origin.kinds if name in table)
        reading = self.origin.reading
        if not reading.missing or table.reading.missing == reading.missing:
            return table
        return table.with_columns(with_gaps(table[n], missing_values(reading, n)) for n in names)

    def came_from(self, table: Table) -> bool:
        names = self.origin.kinds
        has_shape = table.rows == self.origin.rows and all(name in table for name in names)
        return has_shape and self.conform(table).hash(names) == self.origin.hash

    def deciding(self, threshold: float | None, confidence: float | None) -> "Model":
        """The same model with another threshold or confidence floor. Its scores are stale."""
        changes: Json = {} if confidence is None else {"confidence": confidence}
        if threshold is not None and threshold != self.settings.threshold:
            changes |= {"threshold": threshold, "tune_threshold": False}
        earlier = self.evaluated and self.evaluated.deciding(threshold, confidence)
        return replace(self, settings=replace(self.settings, **changes), evaluated=earlier)


def network_for(preparation: Preparation, outcome: Outcome, settings: Settings) -> Network:
    return Network((len(preparation.terms), *settings.hidden, outcome.outputs), settings.activation)


def choose_classes(chances: Array, positive: int | None, threshold: float) -> Array:
    if positive is None:
        likeliest: Array = chances.argmax(axis=0)
        return likeliest
    return np.where(chances[positive] >= threshold, positive, 1 - positive)


def model_title(settings: Settings) -> str:
    title = MODELS[str(settings.model)]
    if settings.degree:
        title += f", degree {settings.degree}"
    if settings.hidden:
        title += f", {'-'.join(map(str, settings.hidden))} units"
    return title + (f", L2 {settings.l2:g}" if settings.l2 else "")
