"""The Python API and the scikit-learn estimators."""

import re
import subprocess
import sys

import numpy as np
import plotly.graph_objects as go
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import pycore
from tests.helpers import FEATURES, ROOT, clinic


def test_importing_loads_nothing_heavy():
    script = (
        "import sys, pycore; pycore.train('cubic', 'y', optimizer='exact');"
        "print({'tensorflow', 'keras', 'pandas', 'plotly', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in ("README.md", "docs/python.md", "docs/exports.md"):
        examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        assert examples
        for example in examples:
            exec(example, names)


def test_predictions_keep_a_frames_index():
    frame = clinic().set_axis(range(900, 500, -1))
    found = pycore.train(frame, "cost", features=FEATURES).predict(frame)
    assert list(found.index) == list(frame.index)
    assert list(found.note != "") == list(frame[list(FEATURES)].isna().any(axis=1))


def test_every_error_is_of_one_family():
    errors = [getattr(pycore, name) for name in dir(pycore) if name.endswith("Error")]
    assert len(errors) == 7
    assert all(issubclass(error, pycore.PycoreError) for error in errors)
    with pytest.raises(pycore.SettingsError, match="Did you mean 'epochs'"):
        pycore.train("cubic", "y", epoch=3)


def test_figures_offer_no_upload_however_they_are_shown():
    figure = pycore.explore("penguins", "species")["Class balance"]
    assert isinstance(figure, go.Figure)
    assert '"showSendToCloud": false' in figure.to_html(include_plotlyjs=False)
    import plotly.io

    before, plotly.io.renderers.default = plotly.io.renderers.default, "plotly_mimetype"
    try:
        shown = figure._repr_mimebundle_()["application/vnd.plotly.v1+json"]
    finally:
        plotly.io.renderers.default = before
    assert shown["config"]["showSendToCloud"] is False


QUICK_NETWORK = {"model": "mlp", "epochs": 60, "backend": "numpy"}


@parametrize_with_checks(
    [
        pycore.Classifier(),
        pycore.Regressor(),
        pycore.Classifier(**QUICK_NETWORK),
        pycore.Regressor(**QUICK_NETWORK),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_estimators_work_in_scikit_learn():
    frame = clinic(gaps=False)
    x = frame[["age", "dose"]]
    ours, theirs = (
        cross_val_score(
            make_pipeline(MinMaxScaler(), model), x, frame.stage, scoring="neg_log_loss"
        )
        for model in (
            pycore.Classifier(),
            LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10),
        )
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-7)
    np.testing.assert_allclose(
        pycore.Regressor().fit(x, frame.cost).coef_, LinearRegression().fit(x, frame.cost).coef_
    )
    cubic = pycore.read_table("cubic").to_frame()
    grid = GridSearchCV(pycore.Regressor("polynomial"), {"degree": [1, 2, 3]}).fit(
        cubic[["x"]], cubic.y
    )
    assert grid.best_params_ == {"degree": 3}
