"""Training with TensorFlow: its autodiff, its losses and Keras' optimisers, all in float64."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pycore.backends.interface import (
    BETA_1,
    BETA_2,
    CROSS_ENTROPY,
    EPSILON,
    PARTIAL_LIKELIHOOD,
    POISSON_DEVIANCE,
    SQUARED_ERROR,
    Problem,
    Scores,
)
from pycore.backends.tensorflow_import import float64_keras, import_tensorflow
from pycore.plain import Array

tf, keras = import_tensorflow()

# XLA takes half a second to compile, which epochs of this many multiplications repay.
XLA_WORK = 200_000_000


def _partial_likelihood(outputs: Any, targets: Any) -> Any:
    """Cox's, with Efron's ties, from sums over the cases at each distinct time."""
    logs, (times, events) = (
        outputs[:, 0] - tf.stop_gradient(tf.reduce_max(outputs)),
        tf.unstack(targets, 2, axis=1),
    )
    order = tf.argsort(times, stable=True)
    logs, events, moment = (
        tf.gather(logs, order),
        tf.gather(events, order),
        tf.unique(tf.gather(times, order))[1],
    )

    def at_each_time(values: Any) -> Any:
        return tf.math.segment_sum(values, moment)

    at_risk = tf.gather(tf.cumsum(at_each_time(tf.exp(logs)), reverse=True), moment)
    tied, counts = tf.gather(at_each_time(events * tf.exp(logs)), moment), at_each_time(events)
    earlier = tf.cumsum(events, exclusive=True) - tf.gather(
        tf.cumsum(counts, exclusive=True), moment
    )
    gone = events * earlier / tf.maximum(tf.gather(counts, moment), 1)
    losses = events * (tf.math.log(at_risk - gone * tied) - logs)
    return tf.gather(losses, tf.argsort(order))


def _poisson_deviance(outputs: Any, targets: Any) -> Any:
    """Twice the Poisson loss, less what it would be for a perfect prediction."""
    counts, exposures = tf.unstack(targets, 2, axis=1)
    least = counts - tf.math.xlogy(counts, counts)
    return 2 * (tf.nn.log_poisson_loss(counts, outputs[:, 0] + tf.math.log(exposures)) - least)


_LOSSES: dict[str, Callable[[Any, Any], Any]] = {
    CROSS_ENTROPY: lambda z, y: tf.nn.sparse_softmax_cross_entropy_with_logits(y, z),
    SQUARED_ERROR: lambda z, y: tf.square(z[:, 0] - y),
    POISSON_DEVIANCE: _poisson_deviance,
    PARTIAL_LIKELIHOOD: _partial_likelihood,
}


class TensorFlowBackend:
    def __init__(self, problem: Problem, weights: Array) -> None:
        self._problem = problem
        self._weights = tf.Variable(weights)
        rate = np.float64(problem.learning_rate)
        with float64_keras():
            if problem.optimizer == "adam":
                constants = map(np.float64, (BETA_1, BETA_2, EPSILON))
                self._optimizer = keras.optimizers.Adam(rate, *constants)
            else:
                self._optimizer = keras.optimizers.SGD(rate, momentum=np.float64(problem.momentum))
            self._optimizer.build([self._weights])
        self._graphs: dict[object, Any] = {}
        self._most_steps = 0

    def _outputs(self, weights: Any, inputs: Any) -> tuple[Any, Any]:
        """The network's outputs, and its weights without the biases."""
        network = self._problem.network
        shapes = list(zip(network.sizes, network.sizes[1:], strict=False))
        pieces = tf.split(weights, [size for a, b in shapes for size in (a * b, b)])
        units = inputs
        for layer, shape in enumerate(shapes):
            if layer:
                units = getattr(tf.nn, network.activation)(units)
            units = tf.matmul(units, tf.reshape(pieces[2 * layer], shape)) + pieces[2 * layer + 1]
        return units, pieces[::2]

    def _losses(self, outputs: Any, targets: Any) -> Any:
        losses = _LOSSES[self._problem.loss](outputs, targets)
        if self._problem.class_weights is not None:
            losses *= tf.gather(tf.constant(self._problem.class_weights), targets)
        return losses

    def _descend(self, inputs: Any, targets: Any, shares: Any) -> tuple[Any, Any]:
        """`shares` is each row's part in the batch's mean: 0 for one that only pads it."""
        with tf.GradientTape() as tape:
            outputs, kernels = self._outputs(self._weights, inputs)
            objective = tf.reduce_sum(shares * self._losses(outputs, targets))
            if self._problem.l2:
                objective += np.float64(self._problem.l2) * tf.add_n([*map(tf.nn.l2_loss, kernels)])
        return outputs, tape.gradient(objective, self._weights)

    def _scores(self, outputs: Any, targets: Any) -> tuple[Any, Any]:
        losses = self._losses(outputs, targets)
        if not self._problem.classifies:
            return losses, tf.zeros_like(losses, tf.bool)
        return losses, tf.equal(tf.argmax(outputs, axis=1), tf.cast(targets, tf.int64))

    def _train(self, inputs: Any, targets: Any, shares: Any, steps: Any) -> tuple[Any, Any]:
        """Each argument has one entry for each batch, of which the first `steps` are used."""

        def step(index: Any, seen: Any) -> tuple[Any, Any]:
            outputs, gradient = self._descend(
                *(tf.gather(part, index) for part in (inputs, targets, shares))
            )
            self._optimizer.apply([gradient], [self._weights])
            return index + 1, seen.write(index, outputs)

        batches, size, *of_a_row = targets.shape
        seen = tf.TensorArray(
            tf.float64, batches, element_shape=(size, self._problem.network.sizes[-1])
        )
        _, seen = tf.while_loop(
            lambda index, _: index < steps, step, (0, seen), parallel_iterations=1
        )
        return self._scores(
            tf.reshape(seen.stack(), (batches * size, -1)), tf.reshape(targets, (-1, *of_a_row))
        )

    def _score(self, inputs: Any, targets: Any) -> tuple[Any, Any]:
        return self._scores(self._outputs(self._weights, inputs)[0], targets)

    def _graph(self, function: Any, specs: list[Any], *, xla: bool = False) -> Any:
        key = (function.__name__, *specs)
        if key not in self._graphs:
            with float64_keras():
                traced = tf.function(function, autograph=False, jit_compile=xla)
                self._graphs[key] = traced.get_concrete_function(*specs)
        return self._graphs[key]

    def _gather(self, rows: Array) -> list[Any]:
        return [
            tf.constant(part.take(rows, axis=0))
            for part in (self._problem.inputs, self._problem.targets)
        ]

    def train(self, rows: Array, batch_size: int) -> Scores:
        # Padding gives every span the same shape, so that it is compiled only once.
        steps = -(-len(rows) // batch_size)
        self._most_steps = max(self._most_steps, steps)
        shape = (self._most_steps, batch_size)
        is_real = np.arange(self._most_steps * batch_size).reshape(shape) < len(rows)
        shares = is_real / np.maximum(is_real.sum(axis=1, keepdims=True), 1)
        arguments = [*self._gather(np.resize(rows, shape)), tf.constant(shares), tf.constant(steps)]
        xla = self._problem.network.parameters * len(self._problem.targets) > XLA_WORK
        xla &= (
            not self._problem.compares_rows
        )  # how many distinct times there are is no fixed shape
        graph = self._graph(self._train, list(map(tf.TensorSpec.from_tensor, arguments)), xla=xla)
        return Scores(*(result.numpy()[: len(rows)] for result in graph(*arguments)))

    def score(self, rows: Array) -> Scores:
        arguments = self._gather(rows)
        specs = [tf.TensorSpec((None, *part.shape[1:]), part.dtype) for part in arguments]
        return Scores(*(result.numpy() for result in self._graph(self._score, specs)(*arguments)))

    def gradient(self, rows: Array) -> Array:
        inputs, targets = self._gather(rows)
        return np.array(self._descend(inputs, targets, np.float64(1 / len(rows)))[1])

    def weights(self) -> Array:
        return np.array(self._weights.numpy())
