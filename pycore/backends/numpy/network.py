"""The forward and backward passes of a dense network.

A batch is a matrix with one line for each unit and one column for each case. Every layer's input
ends in a line of ones, so the biases are just the last line of its weights W:

    forward     z = Wᵀ a            then the next a = activation(z)
    backward    dW = a δᵀ           where δ is d loss / d z
                the earlier δ = (W δ) * slope of the activation
"""

import numpy as np

from pycore.backends.numpy.activations import ACTIVATIONS
from pycore.backends.numpy.product import product_for
from pycore.backends.seam import Network
from pycore.core import Array


class Passes:
    """Both passes for batches of one size. Arrays are made once and written over at each step."""

    def __init__(self, network: Network, weights: Array, cases: int) -> None:
        self._activation = ACTIVATIONS[network.activation]
        self._product = product_for(cases)
        self.gradient = np.empty_like(weights)
        self._weights = network.layers(weights)
        self._gradients = network.layers(self.gradient)
        self._inputs = [np.ones((units + 1, cases)) for units in network.sizes[:-1]]
        self._units = [layer_input[:-1] for layer_input in self._inputs]  # without the ones
        self._deltas = [np.empty((units, cases)) for units in network.sizes[1:-1]]
        self._outputs = np.empty((network.sizes[-1], cases))

    def forward(self, batch: Array) -> Array:
        """The outputs for a batch: logits, or the predicted number."""
        product, weights, inputs, units = self._product, self._weights, self._inputs, self._units
        units[0][:] = batch
        for layer in range(len(weights) - 1):
            self._activation.apply(product(weights[layer].T, inputs[layer], out=units[layer + 1]))
        return product(weights[-1].T, inputs[-1], out=self._outputs)

    def backward(self, delta: Array) -> Array:
        """The gradient for the batch just seen, given d loss / d outputs: the chain rule, applied
        from the last layer to the first."""
        product = self._product
        for layer in reversed(range(len(self._weights))):
            product(self._inputs[layer], delta.T, out=self._gradients[layer])
            if layer:
                delta = product(self._weights[layer][:-1], delta, out=self._deltas[layer - 1])
                delta *= self._activation.slope(self._units[layer])
        return self.gradient
