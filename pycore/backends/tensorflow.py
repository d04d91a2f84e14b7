"""Training with TensorFlow: its autodiff, its losses and Keras' optimisers, all in float64."""

from typing import Any

import numpy as np

from pycore.backends.seam import BETA_1, BETA_2, EPSILON, Problem, Scores
from pycore.backends.tensorflow_import import float64_keras, import_tensorflow
from pycore.core import Array

tf, keras = import_tensorflow()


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
        self._compiled: dict[str, Any] = {}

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
        if not self._problem.network.classifies:
            return tf.square(outputs[:, 0] - targets)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, outputs)
        if self._problem.class_weights is not None:
            losses *= tf.gather(tf.constant(self._problem.class_weights), targets)
        return losses

    def _descend(self, inputs: Any, targets: Any) -> tuple[Any, Any]:
        with tf.GradientTape() as tape:
            outputs, kernels = self._outputs(self._weights, inputs)
            objective = tf.reduce_mean(self._losses(outputs, targets))
            if self._problem.l2:
                objective += np.float64(self._problem.l2) * tf.add_n([*map(tf.nn.l2_loss, kernels)])
        return outputs, tape.gradient(objective, self._weights)

    def _scores(self, outputs: Any, targets: Any) -> tuple[Any, Any]:
        hits = tf.equal(tf.argmax(outputs, axis=1), tf.cast(targets, tf.int64))
        return self._losses(outputs, targets), hits & self._problem.network.classifies

    def _train(self, inputs: Any, targets: Any, batch_size: Any) -> tuple[Any, Any]:
        def step(index: Any, seen: Any) -> tuple[Any, Any]:
            batch = slice(index * batch_size, (index + 1) * batch_size)
            outputs, gradient = self._descend(inputs[batch], targets[batch])
            self._optimizer.apply([gradient], [self._weights])
            return index + 1, seen.write(index, outputs)

        steps = (tf.shape(targets)[0] + batch_size - 1) // batch_size
        shape = (None, self._problem.network.sizes[-1])
        seen = tf.TensorArray(tf.float64, steps, element_shape=shape, infer_shape=False)
        _, seen = tf.while_loop(
            lambda index, _: index < steps, step, (0, seen), parallel_iterations=1
        )
        return self._scores(seen.concat(), targets)

    def _score(self, inputs: Any, targets: Any) -> tuple[Any, Any]:
        return self._scores(self._outputs(self._weights, inputs)[0], targets)

    def _call(self, function: Any, rows: Array, *counts: int) -> Scores:
        """Run a method as a graph, traced once for any number of rows."""
        arguments = self._gather(rows)
        if function.__name__ not in self._compiled:
            specs = [tf.TensorSpec((None, *array.shape[1:]), array.dtype) for array in arguments]
            specs += [tf.TensorSpec((), tf.int32)] * len(counts)
            with float64_keras():
                graph = tf.function(function, autograph=False).get_concrete_function(*specs)
            self._compiled[function.__name__] = graph
        losses, hits = self._compiled[function.__name__](*map(tf.constant, (*arguments, *counts)))
        return Scores(losses.numpy(), hits.numpy())

    def _gather(self, rows: Array) -> tuple[Array, Array]:
        return self._problem.inputs.take(rows, axis=0), self._problem.targets[rows]

    def train(self, rows: Array, batch_size: int) -> Scores:
        return self._call(self._train, rows, batch_size)

    def score(self, rows: Array) -> Scores:
        return self._call(self._score, rows)

    def gradient(self, rows: Array) -> Array:
        return np.array(self._descend(*map(tf.constant, self._gather(rows)))[1])

    def weights(self) -> Array:
        return np.array(self._weights.numpy())
