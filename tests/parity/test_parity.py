"""The product's promise: a model trained in the page is the one that TensorFlow trains."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.backends import create_backend
from pycore.evaluation.trainer import selection_of
from pycore.learners import AllSettings
from pycore.learners.descent import initial_weights
from pycore.learners.learner import Examples
from pycore.learners.problem import problem_of
from pycore.model import storage
from pycore.work import finish
from tests.browser.driver import Lab
from tests.helpers import FEATURES, NIST_DEGREES, clinic, command, fit, followed, nist

TOLERANCE = 1e-9
MODELS = {
    "logistic": ("ill", {"model": "logistic"}),
    "softmax": ("stage", {"model": "logistic", "class_weights": "balanced"}),
    "linear": ("cost", {"model": "linear"}),
    "polynomial": ("cost", {"model": "polynomial", "degree": 3}),
    "relu network": ("stage", {"model": "mlp", "hidden": "12,5"}),
    "tanh network": ("cost", {"model": "mlp", "hidden": "7", "activation": "tanh"}),
    "sigmoid network": ("ill", {"model": "mlp", "hidden": "6,4", "activation": "sigmoid"}),
}
# There are 260 training rows, so batches of 32 and of 110 both leave an uneven last one.
OPTIMIZERS = {
    "adam": {"optimizer": "adam", "batch_size": 32, "l2": 0.01, "epochs": 30, "patience": 4},
    "sgd": {"optimizer": "sgd", "batch_size": 0, "epochs": 30},
    "momentum": {"optimizer": "sgd", "momentum": 0.8, "batch_size": 110, "l2": 0.003, "epochs": 30},
}


@pytest.fixture(scope="module")
def page(browser, site, tmp_path_factory):
    lab = Lab(browser, site).visit()
    lab.folder = tmp_path_factory.mktemp("parity")
    lab.table = lab.folder / "clinic.csv"
    clinic().to_csv(lab.table, index=False)
    lab.open(lab.table)
    yield lab
    assert lab.faults == []


def train_in_page(lab, target, settings):
    lab.go("Train")
    lab.press("Reset settings")
    lab.set("Outcome", target)
    summary = lab.page.get_by_text("Features:")
    summary.click()
    for other in {"ill", "stage", "cost"} - {target}:
        lab.page.get_by_role("checkbox", name=other).uncheck()
        lab.settle()
    summary.click()
    for name, value in settings.items():
        lab.set(AllSettings.specs()[name].label, value)
    lab.train()
    assert lab.state == "done"
    return storage.load(lab.download("Download model", lab.folder))


def predict_in_page(lab):
    lab.go("Predict")
    lab.choose_file("Predict from a file", lab.table)
    found = pd.read_csv(lab.download("Download predictions", lab.folder))
    return found.loc[:, "prediction":].drop(columns="note").select_dtypes("number")


def differences(page_run, native_run):
    ours, theirs = page_run.training.history, native_run.training.history
    if len(ours.loss) != len(theirs.loss):
        return {"epochs": np.inf}
    pairs = {
        "weights": (page_run.model.predictor.parameters, native_run.model.predictor.parameters),
        "loss": (ours.loss, theirs.loss),
        "validation loss": (ours.validation_loss, theirs.validation_loss),
    }
    return {name: np.abs(np.subtract(*pair)).max() for name, pair in pairs.items()}


def on_tensorflow(lab, target, settings):
    return fit(lab.table, target, features=FEATURES, backend="tensorflow", **settings)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("model", MODELS)
def test_the_page_and_tensorflow_agree(page, model, optimizer):
    target, shape = MODELS[model]
    ours = train_in_page(page, target, shape | OPTIMIZERS[optimizer])
    theirs = on_tensorflow(page, target, shape | OPTIMIZERS[optimizer])
    assert ("pyodide" in ours.versions, "tensorflow" in theirs.versions) == (True, True)
    assert replace(ours.settings, backend="tensorflow") == theirs.settings
    assert ours.origin == theirs.origin
    assert max(differences(ours, theirs).values()) < TOLERANCE
    expected = pycore.Model(theirs).predict(page.table).select_dtypes("number")
    np.testing.assert_allclose(predict_in_page(page), expected, rtol=0, atol=TOLERANCE)


def _tensorflows_gradient(lab, run, weights):
    model = run.model
    selection = selection_of(model, pycore.read_table(lab.table))
    examples = Examples(selection, selection.split, model.recipe, model.outcome)
    problem = finish(problem_of(examples, model.predictor.network, model.settings))
    problem = replace(problem, optimizer="sgd")
    return create_backend("tensorflow", problem, weights).gradient(np.arange(run.rows["train"]))


@pytest.mark.parametrize("model", MODELS)
def test_the_pages_gradient_is_tensorflows(page, model):
    """One full-batch step of plain SGD reveals the gradient: (before - after) / rate."""
    target, shape = MODELS[model]
    one_step = {"optimizer": "sgd", "learning_rate": 0.125, "batch_size": 0, "epochs": 1, "l2": 0.1}
    ours = train_in_page(page, target, shape | one_step)
    before = initial_weights(ours.model.predictor.network, ours.settings.seed)
    after, expected = ours.model.predictor.parameters, _tensorflows_gradient(page, ours, before)
    np.testing.assert_allclose((before - after) / 0.125, expected, rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize("model", ["logistic", "softmax", "linear", "polynomial"])
def test_the_pages_exact_fit_is_tensorflows_optimum(page, model):
    target, shape = MODELS[model]
    ours = train_in_page(page, target, shape | {"impute": "median"})
    assert ours.training.ending == "exact"
    gradient = _tensorflows_gradient(page, ours, ours.model.predictor.parameters)
    assert np.abs(gradient).max() < TOLERANCE


@pytest.mark.parametrize("model", ["logistic", "polynomial"])
def test_the_page_draws_the_same_imputations(page, model):
    target, shape = MODELS[model]
    ours = train_in_page(page, target, shape)
    theirs = fit(page.table, target, features=FEATURES, **shape)
    assert ours.settings == theirs.settings
    assert ours.training.imputations == 20
    found, expected = (pycore.Model(run).coefficients for run in (ours, theirs))
    pd.testing.assert_frame_equal(found, expected, rtol=TOLERANCE)
    expected = pycore.Model(theirs).predict(page.table).select_dtypes("number")
    np.testing.assert_allclose(predict_in_page(page), expected, rtol=0, atol=TOLERANCE)


def test_the_check_can_fail(page, monkeypatch):
    from pycore.backends import tensorflow as backend

    target, shape = MODELS["relu network"]
    settings = shape | OPTIMIZERS["adam"]
    ours = train_in_page(page, target, settings)
    with monkeypatch.context() as moved:
        moved.setattr(backend, "EPSILON", 1e-8)
        assert (
            max(differences(ours, on_tensorflow(page, target, settings)).values()) > 100 * TOLERANCE
        )

    right = backend.TensorFlowBackend._descend

    def wrong_gradient(*arguments):
        outputs, gradient = right(*arguments)
        return outputs, gradient + 1e-6

    monkeypatch.setattr(backend.TensorFlowBackend, "_descend", wrong_gradient)
    assert max(differences(ours, on_tensorflow(page, target, settings)).values()) > 100 * TOLERANCE


def test_a_native_model_opens_in_the_page(page):
    theirs = on_tensorflow(page, "stage", {"hidden": "5", "epochs": 5})
    storage.save(theirs, page.folder / "native.json")
    page.choose_file("Open a model", page.folder / "native.json")
    assert "test rows that it never saw" in page.text
    expected = pycore.Model(theirs).predict(page.table).select_dtypes("number")
    np.testing.assert_allclose(predict_in_page(page), expected, rtol=0, atol=TOLERANCE)


def test_nist_in_the_browser(new_lab, tmp_path):
    lab = new_lab().visit()
    for name, degree in NIST_DEGREES.items():
        frame, estimates, _ = nist(name)
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
        lab.visit(target="y", degree=degree, test_size=0, validation_size=0)
        lab.open(tmp_path / f"{name}.csv")
        lab.train()
        lab.go("Evaluate")
        lab.press("Coefficients")
        found = pd.read_csv(lab.download("CSV", tmp_path, lab.card("Coefficients")))
        np.testing.assert_allclose(found.estimate, estimates, rtol=1e-7, err_msg=name)


@pytest.mark.parametrize("target", ["ill", "stage", "cost"])
def test_the_page_and_the_command_line_grow_the_same_trees(browser, site, tmp_path, target):
    frame = clinic(3_000)
    frame["ward"] = [f"w{code}" for code in np.random.default_rng(0).integers(40, size=3_000)]
    frame["log_dose"] = np.log(frame.dose)
    frame.to_csv(tmp_path / "t.csv", index=False)
    shared = {"target": target, "features": "age,site,dose,ward,log_dose", "seed": 7}
    lab = Lab(browser, site).visit(**shared)
    lab.open(tmp_path / "t.csv")
    for settings in ({"model": "tree", "depth": 6}, {"model": "boosted", "oblique": "true"}):
        lab.go("Train")
        for name, value in settings.items():
            lab.set(AllSettings.specs()[name].label, value)
        lab.train()
        ours = storage.load(lab.download("Download model", tmp_path))
        flags = [*ours.asked.to_arguments(), "--out", tmp_path / "native.json"]
        assert command("train", tmp_path / "t.csv", *flags).returncode == 0
        theirs = storage.load(tmp_path / "native.json")
        assert ("pyodide" in ours.versions, "pyodide" in theirs.versions) == (True, False)
        trees = ours.model.predictor, theirs.model.predictor
        assert len(trees[0].thresholds) > 30
        for part in ("sizes", "questions", "thresholds"):
            np.testing.assert_array_equal(*(getattr(each, part) for each in trees))
        np.testing.assert_allclose(*(each.parameters for each in trees), rtol=0, atol=TOLERANCE)
    lab.context.close()


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "adam", "epochs": 40, "l2": 0.01},
        {"optimizer": "sgd", "momentum": 0.5, "epochs": 40},
        {"hidden": "6", "activation": "tanh", "epochs": 40},
        {"impute": "median"},
    ],
)
def test_the_page_and_tensorflow_agree_on_a_time_to_an_event(browser, site, tmp_path, settings):
    followed().to_csv(tmp_path / "t.csv", index=False)
    settings = settings | {"event": "died", "features": ",".join(FEATURES), "horizon": 24}
    lab = Lab(browser, site).visit(target="months", **settings)
    lab.open(tmp_path / "t.csv")
    lab.train()
    ours = storage.load(lab.download("Download model", tmp_path))
    lab.context.close()
    assert "pyodide" in ours.versions
    found = pycore.Model(ours).verify(tmp_path / "t.csv", "tensorflow")
    assert (found["backend"], found["agrees"]) == ("tensorflow", True)
    assert max(size for name, size in found.items() if name.startswith("max")) < TOLERANCE
