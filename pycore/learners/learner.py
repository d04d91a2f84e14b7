"""What every learner answers: its settings, its fitting, and the predictor that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pycore.graph import Operations
from pycore.notices import Notice
from pycore.outcomes import Outcome
from pycore.parts import Part
from pycore.plain import Array, Json
from pycore.recipe.as_is import AS_IS
from pycore.recipe.imputation import Imputations, impute
from pycore.recipe.recipe import FEATURES, Recipe
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Progress, Work

ENDINGS = ("exact", "finished", "early", "stopped", "diverged")


@dataclass
class History:
    """One entry an epoch, or a tree. An epoch's training figures are means over its batches, each
    before its step."""

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    validation_accuracy: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Training(Part, tag="training"):
    """How a fitting went. `ending` is one of ENDINGS."""

    ending: str
    history: History = field(default_factory=History)
    steps: int = 0
    best_epoch: int | None = None
    l2: float = 0.0  # as applied, which under separation is more than was asked for
    imputations: int = 0  # how many fits were pooled
    rounds: tuple[int, ...] = ()  # that each member of an average would want on all the rows


class Predictor(Part, ABC):
    """Inputs have a row for each term, outputs a row for each output, and both a column a case."""

    @abstractmethod
    def check(self, recipe: Recipe, outcome: Outcome) -> None:
        """Whether what a file gave is consistent."""

    @abstractmethod
    def predict(self, inputs: Array) -> Array: ...

    def varying(self, inputs: Array) -> Callable[[slice, Array], Array]:
        """A way to predict these cases again and again, each time with some terms replaced."""

        def predict_with(terms: slice, values: Array) -> Array:
            changed = inputs.copy()
            changed[terms] = values
            return self.predict(changed)

        return predict_with

    @property
    @abstractmethod
    def parameters(self) -> Array:
        """All that was learned, to compare two fits by."""

    def rows_needed(self) -> tuple[int, int]:
        """How many parameters count, and the usual least number of events or rows for them."""
        return len(self.parameters), 0

    @property
    def effort(self) -> int:
        """What a case costs beyond its terms, counted as terms: it sets how many go at once."""
        return 0

    @abstractmethod
    def export(self, do: Operations, inputs: Any, outputs: int) -> Any: ...


@dataclass(frozen=True, eq=False)
class FoldModel:
    """All that a fit learned from some rows."""

    recipe: Recipe
    outcome: Outcome
    predictor: Predictor
    rounds: int = 0  # that a refit would take, if it learns step by step


def outputs_of(model: FoldModel, table: Table, rows: Array | None) -> Work[Array]:
    """Logits, or numbers in the outcome's units: a row an output, and a column a case."""
    outputs = np.empty((model.outcome.outputs, table.rows if rows is None else len(rows)))
    width = len(model.recipe.terms) + model.predictor.effort
    for span, inputs in model.recipe.pieces(table, rows, width):
        with np.errstate(all="ignore"):
            outputs[:, span] = model.outcome.rescale(model.predictor.predict(inputs))
        yield Progress("Predicting", span.stop / outputs.shape[1])
    return outputs


def with_one_replaced(
    recipe: Recipe, predictor: Predictor, sources: Sequence[Array]
) -> Callable[[int, Array], Array]:
    """A way to predict these cases again and again, each time with one feature's source changed."""
    spans = recipe.untouched_spans
    with_terms = predictor.varying(recipe.encode(sources))

    def predict_with(place: int, source: Array) -> Array:
        if place in spans:
            # Only this feature's terms change, so a wide table need not be encoded again.
            alone = Recipe(recipe.features[place : place + 1], ())
            return with_terms(spans[place], alone.encode([source]))
        return predictor.predict(recipe.encode([*sources[:place], source, *sources[place + 1 :]]))

    return predict_with


class Examples(NamedTuple):
    """What there is to learn from. The split's test rows are never looked at."""

    selection: Selection
    split: Split
    recipe: Recipe
    outcome: Outcome
    imputations: Imputations | None = None


class Fitted(NamedTuple):
    """`outputs` are the predictor's for the training and then the validation rows, if they came
    with the fit and would be slow to find again."""

    predictor: Predictor
    training: Training
    notices: tuple[Notice, ...] = ()
    outputs: Array | None = None


class Shape(NamedTuple):
    """Settings for a search to try. One that `is_averaged` is the better for being fitted to each
    fold, and gives up nothing that a person could read."""

    name: str
    settings: Json
    is_averaged: bool = False


class Fitting(ABC):
    """One fit, as work that can be paused, watched and stopped."""

    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.examples, self.settings = examples, settings
        self.history = History()
        self.trail: Mapping[int, Array] = {}  # the parameters at some epochs, if they are few
        self.wants_optimum, self.wants_errors = False, True
        self.optimum: float | None = None  # the least training loss, for a model that has one
        self.stop_after = np.inf  # steps
        self.fold_models: Mapping[tuple[str, int], FoldModel] = {}  # that a search left, to reuse

    @abstractmethod
    def run(self) -> Work[Fitted]: ...

    def model_of(self, predictor: Predictor) -> Work[FoldModel]:
        """With the outcome's baseline hazard, if it has one, which only the predictor can give."""
        selection, split, recipe, outcome, _ = self.examples
        model = FoldModel(recipe, outcome, predictor)
        if not outcome.has_baseline_hazard:
            return model
        outputs = yield from outputs_of(model, selection.table, split.train)
        outcome = outcome.with_baseline_hazard(outputs, selection.truth[split.train])
        return FoldModel(recipe, outcome, predictor)

    def current(self) -> Predictor | None:
        """While `run` is paused, the predictor so far."""
        return None

    def stop(self) -> bool:
        """Ask `run` to end soon. False if it would have nothing to keep."""
        return False

    def gradient_at(self, predictor: Predictor, backend: str) -> Work[float | None]:
        """For a fit that claims an optimum, how far from zero a backend finds the gradient."""
        yield from ()
        return None


class Learner(ABC):
    """A kind of model. `uses` names the shared settings that it has and others may lack."""

    title: ClassVar[str]
    own_settings: ClassVar[type[Settings]] = Settings
    uses: ClassVar[frozenset[str]] = frozenset()
    takes_gaps: ClassVar[bool] = False  # and categories, as they are
    unit: ClassVar[str] = "epoch"  # of its history
    ways_to_simplify: ClassVar[str] = "a simpler model, an L2 penalty"
    # It does far better on its training rows even at its best, which is then no fault.
    fits_by_heart: ClassVar[bool] = False
    # It may remember rows, and then the bootstrap must score it only on those that it left out.
    is_judged_out_of_bag: ClassVar[bool] = False

    @property
    def has_backends(self) -> bool:
        """Whether TensorFlow can repeat it."""
        return "backend" in self.uses

    def is_implied(self, settings: Settings) -> bool:
        """Whether some setting that only this learner has was given."""
        return False

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        """The settings with nothing left to choose, apart from the backend."""
        return settings

    def check(self, settings: Settings) -> None:
        """Whether the settings that a file gave have all that `resolve` would have chosen."""
        return

    def examples(
        self, selection: Selection, split: Split, settings: Settings, *, wants_errors: bool = False
    ) -> Work[Examples]:
        """The outcome and the recipe, fitted to the training rows."""
        outcome = selection.kind.fit(selection.table, split.train, settings)
        kinds = AS_IS if self.takes_gaps else FEATURES
        recipe = yield from Recipe.fit(selection.table, split.train, settings, kinds)
        imputations = None
        if settings.impute == "multiple":
            recipe, imputations = yield from impute(
                selection, split.train, recipe, outcome, wants_errors=wants_errors
            )
        return Examples(selection, split, recipe, outcome, imputations)

    @abstractmethod
    def fitting(self, examples: Examples, settings: Settings) -> Fitting: ...

    def candidates(self, selection: Selection) -> Iterator[Shape]:
        """Its settings for a search to try, from the simplest."""
        yield from ()

    def most_rounds(self, settings: Settings) -> int:
        """How long its history can get."""
        return settings.epochs or 0

    def lasting(self, settings: Settings, rounds: int) -> Settings:
        """Settings that go on for just so long, with no early stopping."""
        return settings

    def repeating(self, settings: Settings, training: Training) -> Settings:
        """Settings that go as far as a run did that was stopped."""
        return settings

    def without_validation(self, settings: Settings, training: Training) -> Settings:
        """Settings that end where this run did, with no validation rows to tell them."""
        return settings

    def label(self, settings: Settings) -> str:
        return self.title

    def details(self, settings: Settings, history: History) -> list[str]:
        """A few words on each setting that its label leaves out."""
        return []

    @abstractmethod
    def describe(self, settings: Settings, outcome: Outcome, training: Training) -> str:
        """A sentence for a paper's methods."""
