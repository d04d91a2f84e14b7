"""The Poisson loss, trained in the page and by TensorFlow."""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.learners import AllSettings
from pycore.model import storage
from tests.browser.driver import Lab
from tests.count_coverage import cases
from tests.helpers import fit
from tests.parity.test_parity import (
    OPTIMIZERS,
    TOLERANCE,
    _tensorflows_gradient,
    differences,
    predict_in_page,
)

SHAPES = {
    "adam": {"model": "poisson"},
    "sgd": {"model": "poisson"},
    "momentum": {"model": "mlp", "hidden": "7", "activation": "tanh"},
}


@pytest.fixture(scope="module")
def page(browser, site, tmp_path_factory):
    lab = Lab(browser, site).visit()
    lab.folder = tmp_path_factory.mktemp("counts")
    lab.table = lab.folder / "visits.csv"
    pd.DataFrame(cases(np.random.default_rng(0), 400)).round(4).to_csv(lab.table, index=False)
    lab.open(lab.table)
    yield lab
    assert lab.faults == []


def train_in_page(lab, settings):
    lab.go("Train")
    lab.press("Reset settings")
    lab.set("Outcome", "y")
    for name, value in [("model", "poisson"), ("exposure", "years"), *settings.items()]:
        lab.set(AllSettings.specs()[name].label, value)
    lab.train()
    assert lab.state == "done"
    return storage.load(lab.download("Download model", lab.folder))


@pytest.mark.parametrize("optimizer", SHAPES)
def test_the_page_and_tensorflow_agree(page, optimizer):
    settings = SHAPES[optimizer] | OPTIMIZERS[optimizer]
    ours = train_in_page(page, settings)
    theirs = fit(page.table, "y", exposure="years", backend="tensorflow", **settings)
    assert ("pyodide" in ours.versions, "tensorflow" in theirs.versions) == (True, True)
    assert max(differences(ours, theirs).values()) < TOLERANCE
    expected = pycore.Model(theirs).predict(page.table).select_dtypes("number")
    np.testing.assert_allclose(predict_in_page(page), expected, rtol=0, atol=TOLERANCE)


def test_the_pages_exact_fit_is_tensorflows_optimum(page):
    ours = train_in_page(page, {})
    assert ours.training.ending == "exact"
    gradient = _tensorflows_gradient(page, ours, ours.model.predictor.parameters)
    assert np.abs(gradient).max() < TOLERANCE
    native = pycore.train(page.table, "y", exposure="years").coefficients
    pd.testing.assert_frame_equal(pycore.Model(ours).coefficients, native, rtol=TOLERANCE)
