"""The network's arithmetic, written twice on purpose so that each copy checks the other."""

import importlib.util

from pycore.backends.interface import Backend, Problem
from pycore.errors import SettingsError
from pycore.plain import Array
from pycore.release import IN_BROWSER


def default_backend() -> str:
    """NumPy where Keras is set to another backend: importing it would take it from its user."""
    if IN_BROWSER or not importlib.util.find_spec("tensorflow"):
        return "numpy"
    from pycore.backends.tensorflow_import import keras_backend

    return "tensorflow" if keras_backend() == "tensorflow" else "numpy"


def create_backend(name: str, problem: Problem, weights: Array) -> Backend:
    if name == "numpy":
        from pycore.backends.numpy.backend import NumpyBackend

        return NumpyBackend(problem, weights)
    if IN_BROWSER:
        raise SettingsError(
            "TensorFlow does not run in a browser. Use the NumPy backend, which gives the same "
            "model, or run `pycore serve --native`."
        )
    from pycore.backends.tensorflow import TensorFlowBackend

    return TensorFlowBackend(problem, weights)
