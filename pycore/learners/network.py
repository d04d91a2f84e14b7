"""A small dense network, trained step by step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from pycore import limits
from pycore.backends.interface import PARTIAL_LIKELIHOOD, Network
from pycore.errors import SettingsError
from pycore.learners.dense import Layers
from pycore.learners.learner import Examples, Fitting, History, Shape, Training
from pycore.learners.regression import about_how_many_terms
from pycore.learners.stepwise import (
    Stepwise,
    StepwiseFitting,
    describe_descent,
    describe_objective,
    with_steps,
)
from pycore.options import as_text, option
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.recipe.selection import Selection
from pycore.settings import Settings

ACTIVATIONS = {"relu": "ReLU", "tanh": "tanh", "sigmoid": "Sigmoid"}


@dataclass(frozen=True)
class NetworkSettings(Settings):
    hidden: tuple[int, ...] = option(
        (), "wholes", "Hidden units", "Units in each hidden layer, such as 12 or 64,32.",
        low=1, high=100_000, section="Model")  # fmt: skip
    activation: str = option(
        "relu", "choice", "Activation", "The bend in each hidden unit.", choices=ACTIVATIONS,
        section="Learning")  # fmt: skip


def _own(settings: Settings) -> NetworkSettings:
    assert isinstance(settings, NetworkSettings)
    return settings


class NeuralNetwork(Stepwise):
    title = "Neural network"
    own_settings = NetworkSettings
    is_judged_out_of_bag = True

    def is_implied(self, settings: Settings) -> bool:
        return bool(_own(settings).hidden)

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        if settings.optimizer == "exact":
            raise SettingsError("A network has no exact fit. Use Adam or SGD (--optimizer).")
        hidden = _own(settings).hidden or selection.suggested.get("hidden", (16,))
        settings = replace(_own(settings), hidden=hidden)
        return with_steps(selection, settings, about_how_many_terms(selection, settings))

    def check(self, settings: Settings) -> None:
        super().check(settings)
        require(_own(settings).hidden, "hidden")
        require(settings.optimizer != "exact", "optimizer")

    def fitting(self, examples: Examples, settings: Settings) -> Fitting:
        sizes = (len(examples.recipe.terms), *_own(settings).hidden, examples.outcome.outputs)
        network = Network(sizes, _own(settings).activation)
        limits.PARAMETERS.check(network.parameters, "This model would have")
        as_predictor = partial(Layers, sizes, network.activation)
        return StepwiseFitting(examples, settings, network, as_predictor)

    def candidates(self, selection: Selection) -> Iterator[Shape]:
        """In larger steps than usual, since a search fits many. Cox's loss allows no batches."""
        rows = selection.development_rows
        if rows >= 100 and selection.kind.loss != PARTIAL_LIKELIHOOD:
            batch_size = 32 if rows <= 1_000 else 128 if rows <= 20_000 else 512
            steps = {"learning_rate": 0.01, "batch_size": batch_size, "epochs": 200}
            steps["patience"] = max(5, 300 * batch_size // rows)
            yield Shape(
                "neural-network", {"hidden": (32, 16), "l2": 0.001} | steps, is_averaged=True
            )

    def shape(self, settings: Settings) -> str:
        return f"{self.title}, {'-'.join(map(str, _own(settings).hidden))} units"

    def details(self, settings: Settings, history: History) -> list[str]:
        return [ACTIVATIONS[_own(settings).activation], *super().details(settings, history)]

    def describe(self, settings: Settings, outcome: Outcome, training: Training) -> str:
        units = f"{as_text(_own(settings).hidden)} {ACTIVATIONS[_own(settings).activation]} units"
        how = describe_descent(settings, training) + describe_objective(settings, training)
        return f"A neural network with hidden layers of {units} was fitted {how}."
