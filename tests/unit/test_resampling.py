import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.pipeline import make_pipeline

import pycore
from pycore.evaluation.trainer import Trainer
from pycore.learners import AllSettings
from pycore.randomness import Random
from pycore.recipe.selection import select
from pycore.work import finish
from tests.helpers import ALL_ROWS, FEATURES, clinic, fit, shared

NUMBERS = ["age", "dose"]


def _pipeline():
    return make_pipeline(
        SimpleImputer(strategy="median"),
        LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12),
    )


def _units(frame):
    return select(pycore.read_table(frame), AllSettings(target="ill")).splitter(slice(None))


def test_cross_validation_is_that_of_a_scikit_learn_pipeline():
    frame = clinic()
    found = fit(
        frame, "ill", features=NUMBERS, impute="median", folds=4, repeats=2, **ALL_ROWS
    ).scores["cross_validation"]
    splits = [
        s
        for r in range(2)
        for s in PredefinedSplit(_units(frame).folds(4, Random(42, f"folds {r}"))).split()
    ]
    expected = cross_validate(
        _pipeline(), frame[NUMBERS], frame.ill, cv=splits, scoring=["roc_auc", "neg_log_loss"]
    )
    assert found["auc"] == pytest.approx(expected["test_roc_auc"].mean(), abs=1e-9)
    assert found["log_loss"] == pytest.approx(-expected["test_neg_log_loss"].mean(), abs=1e-9)


def test_optimism_correction_is_harrells():
    frame = clinic(120)
    found = fit(frame, "ill", features=NUMBERS, impute="median", bootstrap=15, **ALL_ROWS).scores[
        "optimism_corrected"
    ]

    def auc(fitted, judged):
        model = _pipeline().fit(fitted[NUMBERS], fitted.ill)
        return roc_auc_score(judged.ill, model.predict_proba(judged[NUMBERS])[:, 1])

    samples = [frame.iloc[_units(frame).resample(Random(42, f"bootstrap {n}"))] for n in range(15)]
    assert found["auc"] == pytest.approx(
        auc(frame, frame) - np.mean([auc(s, s) - auc(s, frame) for s in samples]), abs=1e-9
    )


def test_cross_validated_and_coefficient_intervals_cover():
    population, covered, slopes = pycore.read_table(clinic(30_000, 999, gaps=False)), [], []
    for seed in range(120):
        model = pycore.train(
            clinic(150, seed, gaps=False), "cost", features=FEATURES, folds=5, jobs=1, **ALL_ROWS
        )
        scores, age = model.scores.loc["cross_validation"], model.coefficients.iloc[1]
        true = np.sqrt(
            np.mean((model.predict(population).prediction - population["cost"].values) ** 2)
        )
        covered.append(scores.rmse_ci_low <= true <= scores.rmse_ci_high)
        slopes.append(age.ci_low <= 12 <= age.ci_high)
    assert np.mean(covered) >= 0.92
    assert 0.9 <= np.mean(slopes) <= 0.99


def test_groups_close_the_leak_of_repeated_patients():
    random = np.random.default_rng(0)
    patients = pd.DataFrame(random.normal(size=(80, 30))).assign(
        y=[0, 1] * 40, who=[f"p{n}" for n in range(80)]
    )
    visits = pd.concat([patients] * 5)
    leaky = fit(visits, "y", l2=0.01, folds=5, repeated_ids="ignore")
    assert leaky.scores["cross_validation"]["auc"] > 0.7
    assert fit(visits, "y", l2=0.01, folds=5).scores["cross_validation"]["auc"] < 0.62
    assert fit(visits, "y", l2=0.01, folds=5, group="who").scores["cross_validation"]["auc"] < 0.62


RESAMPLED = {
    "features": FEATURES,
    "hidden": (6,),
    "epochs": 40,
    "backend": "numpy",
    "folds": 5,
    "repeats": 6,
    "bootstrap": 4,
}


def test_any_number_of_workers_gives_the_same_result():
    serial = pycore.train(clinic(), "ill", jobs=1, **RESAMPLED).scores
    pd.testing.assert_frame_equal(
        pycore.train(clinic(), "ill", jobs=2, **RESAMPLED).scores, serial, check_exact=True
    )


@pytest.mark.parametrize("loses_a_worker", [False, True])
def test_a_dask_cluster_gives_the_same_result(loses_a_worker):
    import psutil
    from distributed import LocalCluster

    from pycore.parallel import ParallelPool

    table, settings = pycore.read_table(clinic()), AllSettings(target="ill", **RESAMPLED)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=60
    ) as cluster:
        pool = ParallelPool(dask=cluster.scheduler_address)
        work = Trainer(table, settings, pool).work()
        while len(pool.results) < 3:
            next(work)
        if loses_a_worker:
            assert len(pool.results) < len(pool.tasks)
            psutil.Process(cluster.workers[0].pid).kill()
        assert finish(work).scores == finish(Trainer(table, settings).work()).scores


def test_importance_and_partial_dependence_are_scikit_learns():
    frame = clinic(300, gaps=False)
    model = pycore.train(frame, "cost", features=NUMBERS, **ALL_ROWS)
    oracle = LinearRegression().fit(frame[NUMBERS], frame.cost)
    expected = permutation_importance(
        oracle,
        frame[NUMBERS],
        frame.cost,
        scoring="neg_root_mean_squared_error",
        n_repeats=50,
        random_state=0,
    )
    np.testing.assert_allclose(
        model.importance(frame).increase[NUMBERS], expected.importances_mean, rtol=0.08
    )
    found = model.details(frame)["partial_dependence"]["age"]
    means = partial_dependence(
        oracle, frame[NUMBERS], ["age"], custom_values={"age": found["values"]}
    ).average
    np.testing.assert_allclose(found["means"], means)


@pytest.mark.parametrize(
    "shape", [{"hidden": (5, 3), "epochs": 9, "backend": "numpy"}, {"degree": 2}]
)
def test_partial_dependence_is_the_mean_prediction(shape):
    frame = clinic(200)
    model = pycore.train(frame, "stage", features=FEATURES, **shape, **ALL_ROWS)
    found = model.details(frame)["partial_dependence"]["site"]
    expected = model.predict(frame.assign(site="west"))[["p_a", "p_b", "p_c"]].mean()
    np.testing.assert_allclose(np.array(found["means"])[:, found["values"].index("west")], expected)


def test_a_refit_uses_every_row_and_keeps_the_honest_scores():
    frame = clinic()
    model = pycore.train(frame, "ill", features=FEATURES)
    whole = model.refit(frame)
    pd.testing.assert_frame_equal(
        whole.coefficients, pycore.train(frame, "ill", features=FEATURES, **ALL_ROWS).coefficients
    )
    pd.testing.assert_frame_equal(whole.evaluate(frame), model.evaluate())
    assert whole.verify(frame, "numpy")["agrees"]


def test_a_frozen_model_on_a_second_survey():
    first, second = (
        pd.read_csv(shared(f"tables/nhanes-women-{year}.csv")) for year in (2005, 2009)
    )
    for frame in (first, second):
        frame["FamilyHistory"] = frame.FamilyHistory.map({"no": 0, "yes": 1})
    names = list(first.columns.drop("Outcome"))
    model = pycore.train(first, "Outcome", impute="median", folds=10, **ALL_ROWS)
    assert model.scores.auc["cross_validation"] == pytest.approx(0.928, abs=0.005)
    chances = _pipeline().fit(first[names], first.Outcome).predict_proba(second[names])[:, 1]
    with pytest.warns(UserWarning, match="had a gap|apart from"):
        whole, by_age = (
            model.evaluate(second),
            model.evaluate(second.assign(old=second.Age > 60), by="old"),
        )
    assert whole.value["auc"] == pytest.approx(roc_auc_score(second.Outcome, chances), abs=1e-9)
    assert by_age.auc["True"] == pytest.approx(
        roc_auc_score(second.Outcome[second.Age > 60], chances[second.Age > 60]), abs=1e-9
    )
