"""The forward and backward passes of a dense network.

A batch is a matrix with one row for each unit and one column for each case. Every layer's input
ends in a row of ones, so the biases are just the last row of its weights W:

    forward     z = Wᵀ a            then the next a = activation(z)
    backward    dW = a δᵀ           where δ is d loss / d z
                the earlier δ = (W δ) * slope of the activation
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pycore.backends.interface import Network
from pycore.backends.numpy.activations import ACTIVATIONS
from pycore.backends.numpy.product import product_for
from pycore.backends.sparse import SparseRows
from pycore.plain import Array

Batch: TypeAlias = Array | SparseRows


def with_ones(inputs: Array) -> Array:
    extended = np.empty((len(inputs) + 1, inputs.shape[1]))
    extended[:-1], extended[-1] = inputs, 1
    return extended


class _Hidden(NamedTuple):
    """The arrays around one hidden layer."""

    weights_in: Array  # Wᵀ of the layer that feeds it
    units: Array
    units_and_ones: Array
    weights_out: Array  # W of the next layer, without its biases
    gradient_out: Array
    delta: Array


class Passes:
    """Both passes for batches of one size. Arrays are made once and written over at each step."""

    def __init__(self, network: Network, weights: Array, cases: int) -> None:
        self._activate, self._slope = ACTIVATIONS[network.activation]
        self._product = product_for(len(weights) * cases)
        self._gradient = np.empty_like(weights)
        layers, gradients = network.layers(weights), network.layers(self._gradient)
        self._last_weights, self._first_gradient = layers[-1].T, gradients[0]
        self._hidden = []
        for before, after, gradient in zip(layers, layers[1:], gradients[1:], strict=False):
            a = np.ones((len(after), cases))
            self._hidden.append(
                _Hidden(before.T, a[:-1], a, after[:-1], gradient, np.empty_like(a[:-1]))
            )

    def forward(self, batch: Batch, outputs: Array) -> Array:
        """Fill `outputs` with the logits or the number, for a batch that ends in ones."""
        a = batch
        for layer in self._hidden:
            self._activate(self._weigh(layer.weights_in, a, layer.units))
            a = layer.units_and_ones
        return self._weigh(self._last_weights, a, outputs)

    def _weigh(self, weights: Array, a: Batch, z: Array) -> Array:
        return a.forward(weights, z) if isinstance(a, SparseRows) else self._product(weights, a, z)

    def backward(self, batch: Batch, delta: Array) -> Array:
        """The gradient for the batch just seen, given d loss / d outputs: the chain rule, applied
        from the last layer to the first."""
        for layer in reversed(self._hidden):
            self._product(layer.units_and_ones, delta.T, layer.gradient_out)
            delta = self._product(layer.weights_out, delta, layer.delta)
            delta *= self._slope(layer.units)
        if isinstance(batch, SparseRows):
            batch.backward(delta, self._first_gradient)
        else:
            self._product(batch, delta.T, self._first_gradient)
        return self._gradient


def outputs_of(network: Network, weights: Array, inputs: Array) -> Array:
    """The forward pass alone."""
    cases = inputs.shape[1]
    return Passes(network, weights, cases).forward(
        with_ones(inputs), np.empty((network.sizes[-1], cases))
    )
