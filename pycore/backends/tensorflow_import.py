"""Import TensorFlow without its start-up messages, and use Keras without changing its settings."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pycore.errors import SettingsError, import_extra

_lock = threading.RLock()  # the server runs each tab on a thread


@contextmanager
def _silence() -> Iterator[None]:
    # TensorFlow's C++ writes to the descriptor itself, before it reads any logging setting.
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def keras_backend() -> str:
    """The backend that Keras has in this process, or would choose if it were imported now."""
    if config := getattr(sys.modules.get("keras"), "config", None):
        return str(config.backend())
    if chosen := os.environ.get("KERAS_BACKEND"):
        return chosen
    try:
        folder = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser()
        return str(json.loads((folder / "keras.json").read_bytes())["backend"])
    except (OSError, RuntimeError, ValueError, KeyError, TypeError):
        return "tensorflow"


@contextmanager
def _keras_on_tensorflow() -> Iterator[None]:
    # Keras reads this once, as it is imported, and it outranks keras.json.
    kept = os.environ.get("KERAS_BACKEND")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    try:
        yield
    finally:
        if kept is None:
            del os.environ["KERAS_BACKEND"]
        else:
            os.environ["KERAS_BACKEND"] = kept


def import_tensorflow() -> tuple[Any, Any]:
    """The modules `tensorflow` and `keras`."""
    with _lock:
        if "keras" in sys.modules and (backend := keras_backend()) != "tensorflow":
            raise SettingsError(
                f"This needs Keras on TensorFlow, but this Python has already imported Keras on "
                f"{backend}. Use the pycore command, or start Python with "
                'KERAS_BACKEND=tensorflow. To train or verify here, pass backend="numpy".'
            )
        return _import()


@cache
def _import() -> tuple[Any, Any]:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with _silence(), _keras_on_tensorflow():
        tensorflow = import_extra("tensorflow", "tensorflow")
        keras = import_extra("keras", "tensorflow")
        tensorflow.config.list_physical_devices()
    return tensorflow, keras


@contextmanager
def float64_keras() -> Iterator[None]:
    """Keras rounds hyperparameters to its global float type, so widen that for a moment."""
    config = import_tensorflow()[1].config
    with _lock:
        kept = config.floatx()
        config.dtype_policy()  # Keras derives this from floatx on first use, and then keeps it
        config.set_floatx("float64")
        try:
            yield
        finally:
            config.set_floatx(kept)
