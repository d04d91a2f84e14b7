"""Predictors that are dense layers: a regression has one, and a network several."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pycore.backends.interface import Network
from pycore.backends.numpy.activations import ACTIVATIONS
from pycore.backends.numpy.network import outputs_of
from pycore.backends.numpy.product import multiply
from pycore.graph import Operations
from pycore.learners.learner import Predictor
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.recipe import Recipe
from pycore.work import row_spans


class Dense(Predictor):
    @property
    @abstractmethod
    def network(self) -> Network: ...

    @property
    def layers(self) -> list[Array]:
        return self.network.layers(self.parameters)

    def predict(self, inputs: Array) -> Array:
        network = self.network
        outputs = np.empty((network.sizes[-1], inputs.shape[1]))
        for span in row_spans(inputs.shape[1], sum(network.sizes)):
            outputs[:, span] = outputs_of(network, self.parameters, inputs[:, span])
        return outputs

    def varying(self, inputs: Array) -> Callable[[slice, Array], Array]:
        # Only some of the first layer's sums change, so a wide table need not be weighed again.
        first, network = self.layers[0], self.network
        sums = multiply(first[:-1].T, inputs) + first[-1][:, None]
        rest = Network(network.sizes[1:], network.activation)

        def predict_with(terms: slice, values: Array) -> Array:
            changed: Array = sums + multiply(first[terms].T, values - inputs[terms])
            if len(rest.sizes) == 1:
                return changed
            ACTIVATIONS[rest.activation].apply(changed)
            return outputs_of(rest, self.parameters[-rest.parameters :], changed)

        return predict_with

    def export(self, do: Operations, inputs: Any, outputs: int) -> Any:
        *hidden, last = self.layers
        for layer in hidden:
            inputs = do.dense(inputs, layer, self.network.activation)
        return do.dense(inputs, last, None)


@dataclass(frozen=True, eq=False)
class Inference:
    """The uncertainty of an exact, unpenalised fit; see `exact.Solution`."""

    root: Array
    residual_deviation: float | None
    degrees_of_freedom: int | None
    freedoms: Array | None = None

    def freedom_of(self, coefficient: int) -> float | None:
        """None for the normal distribution, and 0 where the data say nothing of its error."""
        if self.freedoms is None:
            return self.degrees_of_freedom
        return float(self.freedoms[coefficient])


@dataclass(frozen=True, eq=False)
class Linear(Dense, tag="linear"):
    """`weights` has a row for each term and then the biases, and a column for each output.

    `imputed_terms` are the `(missing)` levels that imputation left without a coefficient. Where the
    weights that were `pooled` over imputations predict badly, they are kept apart from `weights`.
    """

    weights: Array
    inference: Inference | None = None
    redundant_terms: tuple[int, ...] = ()
    imputed_terms: tuple[int, ...] = ()
    pooled: Array | None = None

    @property
    def network(self) -> Network:
        return Network((len(self.weights) - 1, self.weights.shape[1]), "relu")

    @property
    def parameters(self) -> Array:
        return self.weights.ravel()

    @property
    def absent_terms(self) -> set[int]:
        """Those without a coefficient of their own."""
        return {*self.redundant_terms, *self.imputed_terms}

    @property
    def reported_weights(self) -> Array:
        """Those that coefficients, tests and curves are of."""
        return self.weights if self.pooled is None else self.pooled

    def check(self, recipe: Recipe, outcome: Outcome) -> None:
        terms = len(recipe.terms)
        require(self.weights.shape == (terms + 1, outcome.outputs), "weights")
        require(all(0 <= term < terms for term in self.redundant_terms), "redundant_terms")
        require(all(0 <= term < terms for term in self.imputed_terms), "imputed_terms")
        require(self.pooled is None or self.pooled.shape == self.weights.shape, "pooled")
        if self.inference:
            root = self.inference.root
            require(root.ndim == 2 and len(root) == (terms + 1) * outcome.equations, "root")
            freedom = self.inference.degrees_of_freedom
            require(freedom is None or freedom > 0, "degrees_of_freedom")
            if (each := self.inference.freedoms) is not None:
                are_valid = np.all((each == 0) | (each >= 1))
                require(each.shape == (len(root),) and are_valid, "freedoms")


@dataclass(frozen=True, eq=False)
class Layers(Dense, tag="network"):
    """`sizes` counts the inputs, each hidden layer's units and the outputs. `weights` is flat."""

    sizes: tuple[int, ...]
    activation: str
    weights: Array

    @property
    def network(self) -> Network:
        return Network(self.sizes, self.activation)

    @property
    def parameters(self) -> Array:
        return self.weights

    def check(self, recipe: Recipe, outcome: Outcome) -> None:
        ends = self.sizes[:1] + self.sizes[-1:]
        require(ends == (len(recipe.terms), outcome.outputs) and min(self.sizes) > 0, "sizes")
        require(self.activation in ACTIVATIONS, "activation")
        require(self.weights.shape == (self.network.parameters,), "weights")

    def rows_needed(self) -> tuple[int, int]:
        # A network's weights are far from free, so Riley's criteria would always fail.
        return len(self.weights), len(self.weights) // 10
