"""Keras set to another backend than TensorFlow. Neither JAX nor PyTorch need be installed."""

import os
import subprocess
import sys

import pytest

TRAIN = 'import pycore, sys\nmodel = pycore.train("xor", "class", hidden=(2,), epochs=2)\n'


def run(script, folder, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "KERAS_BACKEND"}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=folder,
        env=inherited | {"KERAS_HOME": str(folder)} | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


@pytest.mark.parametrize("variables", [{}, {"KERAS_BACKEND": "jax"}])
def test_training_leaves_keras_to_its_user(tmp_path, variables):
    if not variables:
        (tmp_path / "keras.json").write_text('{"backend": "torch"}')
    run(TRAIN + 'assert "keras" not in sys.modules', tmp_path, **variables)


def test_what_needs_tensorflow_gets_it(tmp_path):
    script = """
import os
model.export("model.keras", to="keras")
assert model.verify("xor", backend="tensorflow")["agrees"]
assert os.environ["KERAS_BACKEND"] == "jax"
"""
    run(TRAIN + script, tmp_path, KERAS_BACKEND="jax")


def test_keras_that_is_already_on_another_backend_is_named(tmp_path):
    # Keras' NumPy backend needs JAX, so switch the name alone of the real Keras.
    script = """
import keras.src.backend.config
keras.src.backend.config._BACKEND = "jax"
try:
    model.export("model.keras", to="keras")
except pycore.PycoreError as error:
    print(error)
"""
    said = run(TRAIN.replace("epochs=2", 'epochs=2, backend="numpy"') + script, tmp_path)
    assert "already imported Keras on jax" in said
