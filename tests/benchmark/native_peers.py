"""The native backends beside Keras and scikit-learn. Ours is the whole of `pycore.train`."""

import warnings
from functools import partial
from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier

import pycore
from pycore.backends.tensorflow_import import import_tensorflow
from tests.benchmark import tables
from tests.benchmark.measure import AGAINST, against, heading, row, side_by_side, timed

CASES = [(tables.SMALL, 100), (tables.MEDIUM, 20), (tables.LARGE, 20)]


def _keras(x, y, size, epochs, compiled):
    keras = import_tensorflow()[1]
    hidden = [keras.layers.Dense(units, "relu") for units in size.hidden]
    model = keras.Sequential(
        [keras.Input((size.features,)), *hidden, keras.layers.Dense(size.classes)]
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss, steps_per_execution=32, jit_compile=compiled)
    return timed(lambda: model.fit(x.astype("float32"), y, size.batch, epochs, verbose=0))


def _scikit_learn(x, y, size, epochs):
    model = MLPClassifier(
        size.hidden, alpha=0, batch_size=size.batch, max_iter=epochs, n_iter_no_change=epochs
    )
    with warnings.catch_warnings(action="ignore"):
        return timed(lambda: model.fit(x, y))


def _products(size):
    """The shapes of one step's matrix products, in both passes."""
    sizes = (size.features, *size.hidden, size.classes)
    for depth, (inputs, units) in enumerate(pairwise(sizes)):
        yield (units, inputs), (inputs, size.batch)
        yield (inputs, size.batch), (size.batch, units)
        if depth:
            yield (inputs, units), (units, size.batch)


def _products_in_numpy(size, steps, kind):
    operands = [
        (np.ones(a, kind), np.ones(b, kind), np.ones((a[0], b[1]), kind))
        for a, b in _products(size)
    ]

    def work():
        for _ in range(steps):
            for each in operands:
                np.matmul(*each)

    return work


def _products_in_tensorflow(size, steps, kind):
    """Each product's result scales its next operand, so that the compiler can leave none out."""
    tf = import_tensorflow()[0]
    lefts, rights = (
        [tf.ones(s, kind) for s in side] for side in zip(*_products(size), strict=True)
    )

    @tf.function(jit_compile=True)
    def work(lefts, rights):
        results = [a @ b for a, b in zip(lefts, rights, strict=True)]
        for _ in tf.range(steps):
            each = zip(lefts, rights, results, strict=True)
            results = [(a / (1 + c[0, 0])) @ b for a, b, c in each]
        return results

    work(lefts, rights)  # compiles it
    return partial(work, lefts, rights)


def _compare(backend, size, epochs, target):
    table, frame = pycore.read_table(size.path), pd.read_csv(size.path)
    x, y = frame.drop(columns="y").to_numpy().copy("C"), frame.y.to_numpy()
    peers = {"scikit-learn's MLP": lambda: _scikit_learn(x, y, size, epochs)}
    if backend == "tensorflow":
        peers = {
            f"Keras `fit`{' with XLA' * jit}": lambda jit=jit: _keras(x, y, size, epochs, jit)
            for jit in (False, True)
        }
    best = min(peers, key=lambda name: peers[name]())

    def ours():
        return timed(lambda: pycore.train(table, backend=backend, **size.settings(epochs)))

    against(
        f"{backend} backend: {size}, {epochs} epochs", best, side_by_side(ours, peers[best]), target
    )


def native():
    heading(*AGAINST)
    for backend, targets in (("numpy", (4, 2, 1.5)), ("tensorflow", (5, 2, 1.5))):
        for case, target in zip(CASES, targets, strict=True):
            _compare(backend, *case, target)
    heading("the large network's matrix products alone", "float64", "float32")
    size, epochs = CASES[-1]
    for name, products in (("NumPy", _products_in_numpy), ("TensorFlow", _products_in_tensorflow)):
        works = (
            products(size, epochs * size.rows // size.batch, k) for k in ("float64", "float32")
        )
        row(name, *(f"{median(timed(work) for _ in range(3)):.2f} s" for work in works))
