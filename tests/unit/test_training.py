import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import pycore
from pycore.backends import create_backend
from pycore.backends.interface import CROSS_ENTROPY, SQUARED_ERROR, Network, Problem
from pycore.backends.sparse import SparseRows
from pycore.evaluation.trainer import Trainer
from pycore.evaluation.verification import Verification
from pycore.learners import AllSettings
from pycore.learners import descent as loop
from pycore.learners.problem import problem_of
from pycore.model.coefficients import estimates
from pycore.outcomes import OUTCOMES
from pycore.randomness import Random
from pycore.work import finish
from tests.helpers import ALL_ROWS, FEATURES, clinic, fit


@pytest.mark.parametrize("backend", ["numpy", "tensorflow"])
@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
@pytest.mark.parametrize("sizes", [(3, 1), (3, 2), (3, 4, 3, 1), (3, 5, 3)])
def test_gradients_match_finite_differences(backend, activation, sizes):
    random, network, rows = np.random.default_rng(0), Network(sizes, activation), np.arange(11)
    if sizes[-1] > 1:
        loss, targets = CROSS_ENTROPY, random.integers(0, sizes[-1], 11)
        class_weights = random.uniform(0.5, 2, sizes[-1])
    else:
        loss, targets, class_weights = SQUARED_ERROR, random.normal(size=11), None
    problem = Problem(network, loss, random.normal(size=(11, 3)), targets, class_weights, l2=0.3)
    weights = random.normal(size=network.parameters)

    def objective(at):
        penalty = 0.3 / 2 * sum((layer[:-1] ** 2).sum() for layer in network.layers(at))
        return create_backend("numpy", problem, at).score(rows).losses.mean() + penalty

    nudges = 1e-6 * np.eye(len(weights))
    slopes = [(objective(weights + nudge) - objective(weights - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(
        create_backend(backend, problem, weights).gradient(rows), slopes, atol=1e-7
    )


OUTCOME_COLUMNS = [
    ("classes", "ill"),
    ("classes", "stage"),
    ("numbers", "cost"),
    ("counts", "cost"),
]


def test_every_kind_of_outcome_has_its_derivatives_checked():
    """Cox's loss has no term for one row alone. test_survival.py has its derivatives."""
    assert {task for task, _ in OUTCOME_COLUMNS} == set(OUTCOMES) - {"survival"}


@pytest.mark.parametrize(("task", "target"), OUTCOME_COLUMNS)
def test_an_outcomes_gradient_and_hessian_match_finite_differences(task, target):
    table = pycore.read_table(clinic(60))
    outcome = fit(table, target, task=task, features=FEATURES).outcome
    targets = outcome.targets(outcome.truth_in(table))
    outputs = np.random.default_rng(0).normal(0, 2, (outcome.outputs, len(targets)))
    losses, gradient, hessian = outcome.expanding(targets, len(targets))(outputs)
    np.testing.assert_allclose(losses, outcome.losses(outputs, targets))
    np.testing.assert_allclose(gradient, outcome.gradient(outputs, targets))
    assert gradient.shape == hessian.shape == outputs.shape
    step = 1e-4
    for output, nudge in enumerate(step * np.eye(outcome.outputs)):
        below, at, above = (
            outcome.losses(outputs + n * nudge[:, None], targets) for n in (-1, 0, 1)
        )
        np.testing.assert_allclose(gradient[output], (above - below) / (2 * step), atol=1e-8)
        np.testing.assert_allclose(hessian[output], (above - 2 * at + below) / step**2, atol=1e-5)


@pytest.mark.parametrize(
    "optimizer",
    [
        {"optimizer": "exact"},
        {"optimizer": "sgd", "learning_rate": 0.3, "batch_size": 0, "epochs": 1500},
        {"optimizer": "sgd", "learning_rate": 0.1, "momentum": 0.9, "batch_size": 0, "epochs": 600},
        # Long after it has arrived, Adam's step outgrows the rounding error and it jumps away.
        {"optimizer": "adam", "learning_rate": 0.03, "batch_size": 0, "epochs": 600},
    ],
)
@pytest.mark.parametrize("target", ["ill", "stage", "cost"])
def test_converged_fits_are_scikit_learns(optimizer, target):
    frame, l2 = clinic(gaps=False), 0.05
    x = frame[["age", "dose"]].apply(lambda column: (column - column.mean()) / column.std(ddof=0))
    run = fit(x.assign(y=frame[target]), "y", l2=l2, **optimizer, **ALL_ROWS)
    if target == "cost":
        oracle = Ridge(alpha=len(x) * l2 / 2).fit(x, frame[target])
    else:
        # Two softmax outputs share one coefficient between them, which halves its penalty.
        strength = (2 if target == "ill" else 1) / (len(x) * l2)
        oracle = LogisticRegression(C=strength, tol=1e-12, solver="newton-cholesky").fit(
            x, frame[target]
        )
    expected = np.column_stack([np.atleast_1d(oracle.intercept_), np.atleast_2d(oracle.coef_)])
    expected = expected[1:] - expected[0] if target == "stage" else expected
    np.testing.assert_allclose(estimates(run.model).T, expected, rtol=1e-5, atol=1e-6)


def test_a_seed_means_the_same_numbers_everywhere():
    raw = np.random.PCG64([42, 0]).random_raw(1000)
    assert list(Random(42, "").permutation(1000)) == list(np.argsort(raw))
    assert list(Random(42, "").uniform(1000)) == list(
        np.random.Generator(np.random.PCG64([42, 0])).random(1000)
    )


@pytest.mark.parametrize("work", [1, 300_000])
def test_the_length_of_a_slice_never_changes_a_result(work, monkeypatch):
    settings = {"features": FEATURES, "model": "mlp", "epochs": 8, "batch_size": 7}
    whole = fit(clinic(), "stage", **settings)
    monkeypatch.setitem(loop.SPAN_WORK, "numpy", work)
    sliced = fit(clinic(), "stage", **settings)
    assert list(sliced.model.predictor.parameters) == list(whole.model.predictor.parameters)
    assert sliced.training.history.loss == whole.training.history.loss


OVERFITS = {"features": FEATURES, "hidden": (32, 32), "learning_rate": 0.02}


def _stopped(settings, after):
    trainer = Trainer(pycore.read_table(clinic()), settings)
    work = trainer.work()
    while not trainer.fit.current() or trainer.fit.fitting._descent.steps < after:
        next(work)
    assert trainer.stop()
    return finish(work)


@pytest.mark.parametrize("ending", ["early", "finished", "stopped"])
def test_the_best_weights_are_kept_however_the_run_ends(ending):
    settings = AllSettings(
        target="ill",
        backend="numpy",
        epochs=60,
        patience=5 if ending == "early" else 999,
        **OVERFITS,
    )
    run = (
        _stopped(settings, 400)
        if ending == "stopped"
        else finish(Trainer(pycore.read_table(clinic()), settings).work())
    )
    curve = run.training.history.validation_loss
    assert run.training.ending == ending
    assert run.scores["validation"]["log_loss"] == pytest.approx(min(curve), abs=1e-12)
    assert min(curve) < curve[-1]


def test_a_run_stopped_within_an_epoch_can_be_repeated(monkeypatch):
    monkeypatch.setitem(loop.SPAN_WORK, "numpy", 1)
    run = _stopped(AllSettings(target="ill", backend="numpy", patience=0, **OVERFITS), 13)
    assert (run.training.steps, len(run.training.history.loss)) == (13, 1)
    assert finish(Verification(run, pycore.read_table(clinic()), "tensorflow").work())["agrees"]


@pytest.mark.parametrize("backend", ["numpy", "tensorflow"])
@pytest.mark.parametrize(("rate", "epochs"), [(1e6, 50), (5, 50), (50, 1), (0.8, 12)])
def test_a_diverging_run_gives_advice_and_no_model(backend, rate, epochs):
    with pytest.raises(pycore.DivergedError, match=r"diverged.*Try a learning rate"):
        fit(
            "cubic",
            "y",
            optimizer="sgd",
            learning_rate=rate,
            epochs=epochs,
            batch_size=0,
            backend=backend,
        )


def test_networks_learn_what_lines_cannot():
    for name in ("rings", "xor", "spirals"):
        assert fit(name, "class").scores["test"]["accuracy"] > 0.95
        assert fit(name, "class", model="logistic").scores["test"]["accuracy"] < 0.75


def test_the_default_optimiser_suits_the_table():
    assert fit("penguins", "body_mass_g").settings.optimizer == "adam"
    assert fit(clinic(), "cost").settings.optimizer == "exact"
    assert fit(clinic(), "cost", epochs=2).settings.optimizer == "adam"
    assert fit(clinic(), "cost", epochs=2, backend=None).settings.backend == "tensorflow"


def test_keras_keeps_its_settings():
    import keras

    fit(clinic(), "ill", epochs=1, backend="tensorflow")
    assert (keras.config.floatx(), keras.layers.Dense(1).dtype) == ("float32", "float32")


def test_the_samples_are_what_their_script_makes():
    from data.derive import samples
    from pycore.table.samples import FOLDER

    for name, rows in samples().items():
        assert [",".join(row) for row in rows] == (FOLDER / f"{name}.csv").read_text().splitlines()
    diabetes = pd.read_csv(FOLDER / "diabetes.csv")
    assert (len(diabetes), (diabetes.Diabetes == "Yes").sum(), (diabetes.Diastolic == 0).any()) == (
        4788,
        804,
        True,
    )
    scores = fit("diabetes", "Diabetes").scores
    assert (scores["test"]["auc"], scores["test"]["accuracy"]) == pytest.approx(
        (0.93, 0.91), abs=0.015
    )
    assert scores["baseline"]["accuracy"] == pytest.approx(0.83, abs=0.005)


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_xla_which_large_runs_use_agrees_too(activation, monkeypatch):
    from pycore.backends import tensorflow

    monkeypatch.setattr(tensorflow, "XLA_WORK", 0)
    monkeypatch.setitem(loop.SPAN_WORK, "tensorflow", 300_000)
    run = fit(
        clinic(),
        "stage",
        features=FEATURES,
        hidden=(9, 5),
        activation=activation,
        l2=0.01,
        epochs=20,
    )
    assert finish(Verification(run, pycore.read_table(clinic()), "tensorflow").work())["agrees"]


@pytest.mark.parametrize("shape", [{"model": "logistic"}, {"hidden": (5, 3)}])
def test_skipping_the_zeros_of_many_levels_changes_nothing(shape):
    frame = clinic(1_500).assign(code=[f"c{n % 90}" for n in range(1_500)])
    frame.loc[:3, "code"] = None  # too rare for a level, so these rows get the average
    trainer = Trainer(
        pycore.read_table(frame),
        AllSettings(
            target="stage", features=(*FEATURES, "code"), epochs=4, backend="numpy", **shape
        ),
    )
    run = finish(trainer.work())
    fitting = trainer.fit.fitting
    problem = finish(problem_of(fitting.examples, fitting.network, fitting.settings))
    assert isinstance(problem.inputs, SparseRows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pycore.learners.problem.SPARSE_FROM", 1_000)
        assert finish(Verification(run, pycore.read_table(frame), "tensorflow").work())["agrees"]
    assert finish(Verification(run, pycore.read_table(frame), "tensorflow").work())["agrees"]
