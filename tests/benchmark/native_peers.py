"""The native backends beside Keras and scikit-learn. Ours is the whole of `pycore.train`."""

import warnings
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


def _products_alone(size, epochs):
    """Those of both passes in float64, in NumPy's BLAS, on arrays that stay in cache."""
    sizes, products = (size.features, *size.hidden, size.classes), []
    for depth, (inputs, units) in enumerate(pairwise(sizes)):
        a, delta = np.ones((inputs, size.batch)), np.ones((units, size.batch))
        weights = np.ones((inputs, units))
        products += [(weights.T, a, delta.copy()), (a, delta.T, weights.copy())]
        if depth:
            products.append((weights, delta, a.copy()))

    def work():
        for _ in range(epochs * size.rows // size.batch):
            for operands in products:
                np.matmul(*operands)

    return median(timed(work) for _ in range(3))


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
    heading("the large network's matrix products alone", "time")
    row("In float64, by NumPy's BLAS", f"{_products_alone(*CASES[-1]):.2f} s")
