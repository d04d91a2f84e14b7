"""What a trained model holds, and its arithmetic."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pycore.backends.interface import Network
from pycore.backends.numpy.activations import ACTIVATIONS
from pycore.backends.numpy.losses import softmax
from pycore.backends.numpy.network import outputs_of
from pycore.errors import TableError, listed
from pycore.learners.descent import History
from pycore.notices import Notice
from pycore.plain import Array, Json
from pycore.recipe.features import Feature, NumberFeature
from pycore.recipe.outcome import Outcome
from pycore.recipe.recipe import Recipe
from pycore.settings import MODELS, Reading, Settings
from pycore.table.column_reader import Expected
from pycore.table.columns import Table
from pycore.table.conform import conformed
from pycore.table.edits import edits_of
from pycore.work import Progress, Work, row_spans

UNSURE = -1


@dataclass(frozen=True)
class Origin:
    """The table that a model came from. `hash` covers the columns in `kinds`."""

    name: str
    hash: str
    unordered_hash: str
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
    chosen_from: int = 0  # how many models a search compared


@dataclass(frozen=True, eq=False)
class Inference:
    """The uncertainty of an exact, unpenalised fit; see `training.exact.Solution`."""

    root: Array
    residual_deviation: float | None
    degrees_of_freedom: int | None


@dataclass(frozen=True, eq=False)
class Model:
    """After a refit on all rows, `evaluated` is the earlier model, whose scores stand for it."""

    recipe: Recipe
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
    notices: tuple[Notice, ...] = ()  # the questions about its table that were still open
    versions: dict[str, str] = field(default_factory=dict)
    evaluated: "Model | None" = None

    @cached_property
    def network(self) -> Network:
        return network_for(self.recipe, self.outcome, self.settings)

    @property
    def title(self) -> str:
        return model_title(self.settings)

    @property
    def cautions(self) -> list[str]:
        """The open questions and the warnings, as text."""
        return [*(notice.text for notice in self.notices), *self.warnings]

    def forward(self, inputs: Array) -> Array:
        """Logits, or numbers in the outcome's units: a line an output, and a column a row."""
        outputs = np.empty((self.outcome.outputs, inputs.shape[1]))
        with np.errstate(all="ignore"):
            for span in row_spans(inputs.shape[1], sum(self.network.sizes)):
                outputs[:, span] = outputs_of(self.network, self.weights, inputs[:, span])
            return outputs * self.outcome.scale + self.outcome.center

    def forward_from(self, sums: Array) -> Array:
        """The same, given what the first layer adds up before its activation."""
        outputs = sums
        if self.settings.hidden:
            rest = Network(self.network.sizes[1:], self.network.activation)
            with np.errstate(all="ignore"):
                ACTIVATIONS[rest.activation].apply(sums)
                outputs = outputs_of(rest, self.weights[-rest.parameters :], sums)
        return outputs * self.outcome.scale + self.outcome.center

    def outputs(self, table: Table, rows: Array | None = None) -> Work[Array]:
        outputs = np.empty((self.outcome.outputs, table.rows if rows is None else len(rows)))
        for span, inputs in self.recipe.pieces(table, rows):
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
        parts: list[Feature | Outcome] = list(self.recipe.features)
        if with_outcome:
            parts.append(self.outcome)
        return {part.name: self._expected(part) for part in parts}

    def _expected(self, part: Feature | Outcome) -> Expected:
        edits = edits_of(self.origin.reading, part.name)
        if isinstance(part, NumberFeature):
            is_flag = (part.low, part.high, part.most_power) == (0, 1, 1)
            return Expected(None, edits, part.unit, part.usual_range, is_flag)
        if isinstance(part, Outcome) and not part.classes:
            return Expected(None, edits, part.unit, part.usual_range)
        levels = part.classes if isinstance(part, Outcome) else part.levels
        is_text = self.origin.kinds[part.name] == "text"
        return Expected(levels if is_text else None, edits, is_zero_or_one=levels == ("0", "1"))

    def require_features(self, names: list[str]) -> None:
        if absent := [name for name in self.recipe.names if name not in names]:
            raise TableError(
                f"The model needs the column{'s' * (len(absent) > 1)} {listed(absent)}, and the "
                f"table has {listed(names)}. Add or rename {'them' if absent[1:] else 'it'}; "
                "empty cells are allowed."
            )

    def conform(self, table: Table) -> Table:
        """A typed table with the missing values, recodes and units that training had."""
        self.require_features(table.names)
        expected = self.expected(with_outcome=True)
        if group := self.settings.group:
            expected[group] = Expected((), edits_of(self.origin.reading, group))
        return conformed(table, expected)

    def came_from(self, table: Table, *, in_any_order: bool = False) -> bool:
        names = self.origin.kinds
        if table.rows != self.origin.rows or not all(name in table for name in names):
            return False
        if in_any_order:
            return self.conform(table).unordered_hash(names) == self.origin.unordered_hash
        return self.conform(table).hash(names) == self.origin.hash

    def rows_added_to(self, table: Table) -> slice | None:
        """Where the new rows are, if this is the model's own table grown at either end."""
        size = self.origin.rows
        if table.rows <= size or not all(name in table for name in self.origin.kinds):
            return None
        for old, new in ((slice(size), slice(size, None)), (slice(-size, None), slice(-size))):
            columns = [table[name].take(old).without_unused_levels() for name in self.origin.kinds]
            if self.came_from(replace(table, columns=columns)):
                return new
        return None

    def deciding(self, threshold: float | None, confidence: float | None) -> "Model":
        """The same model with another threshold or confidence floor. Its scores are stale."""
        changes: Json = {} if confidence is None else {"confidence": confidence}
        if threshold is not None and threshold != self.settings.threshold:
            changes |= {"threshold": threshold, "tune_threshold": False}
        earlier = self.evaluated and self.evaluated.deciding(threshold, confidence)
        return replace(self, settings=replace(self.settings, **changes), evaluated=earlier)


def network_for(recipe: Recipe, outcome: Outcome, settings: Settings) -> Network:
    return Network((len(recipe.terms), *settings.hidden, outcome.outputs), settings.activation)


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
