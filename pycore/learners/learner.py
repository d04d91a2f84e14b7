"""What every learner answers: its settings, its fitting, and the predictor that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from pycore.graph import Operations
from pycore.notices import Notice
from pycore.outcomes import Outcome
from pycore.parts import Part
from pycore.plain import Array, Json
from pycore.recipe.imputation import Imputations
from pycore.recipe.recipe import Recipe
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.settings import Settings
from pycore.work import Work

ENDINGS = ("exact", "finished", "early", "stopped", "diverged")


@dataclass
class History:
    """One entry an epoch. Training figures are means over its batches, each before its step."""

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


class Predictor(Part, ABC):
    """Inputs have a row for each term, outputs a row for each output, and both a column a case."""

    @abstractmethod
    def check(self, terms: int, outcome: Outcome) -> None:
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

    @abstractmethod
    def export(self, do: Operations, inputs: Any) -> Any: ...


class Examples(NamedTuple):
    """What there is to learn from. The split's test rows are never looked at."""

    selection: Selection
    split: Split
    recipe: Recipe
    outcome: Outcome
    imputations: Imputations | None = None


class Fitted(NamedTuple):
    predictor: Predictor
    training: Training
    notices: tuple[Notice, ...] = ()


class Fitting(ABC):
    """One fit, as work that can be paused, watched and stopped."""

    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.examples, self.settings = examples, settings
        self.history = History()
        self.trail: Mapping[int, Array] = {}  # the parameters at some epochs, if they are few
        self.wants_optimum, self.wants_errors = False, True
        self.optimum: float | None = None  # the least training loss, for a model that has one
        self.stop_after = np.inf  # steps

    @abstractmethod
    def run(self) -> Work[Fitted]: ...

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

    def is_implied(self, settings: Settings) -> bool:
        """Whether some setting that only this learner has was given."""
        return False

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        """The settings with nothing left to choose, apart from the backend."""
        return settings

    def check(self, settings: Settings) -> None:
        """Whether the settings that a file gave have all that `resolve` would have chosen."""
        return

    @abstractmethod
    def fitting(self, examples: Examples, settings: Settings) -> Fitting: ...

    def candidates(self, selection: Selection) -> Iterator[Json]:
        """Its settings for a search to try, from the simplest."""
        yield from ()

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
