import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import pycore
from pycore.distributions import critical_95, two_sided_p
from tests.helpers import ALL_ROWS, FEATURES, NIST_DEGREES, clinic, nist

FRAME = clinic(gaps=False)
DESIGN = sm.add_constant(
    pd.concat(
        [FRAME.age, pd.get_dummies(FRAME.site, drop_first=True, dtype=float), FRAME.dose], axis=1
    )
)


def exact(target, frame=FRAME, features=FEATURES, **settings):
    return pycore.train(frame, target, features=features, **ALL_ROWS, **settings)


def assert_matches(found, oracle):
    low, high = np.reshape(np.asarray(oracle.conf_int()), (-1, 2)).T
    expected = {
        "estimate": oracle.params,
        "se": oracle.bse,
        "p": oracle.pvalues,
        "ci_low": low,
        "ci_high": high,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(
            found[name], np.asarray(values).T.ravel(), rtol=1e-6, atol=1e-300, err_msg=name
        )


def test_logistic_regression_is_statsmodels():
    found = exact("ill").coefficients
    assert list(found.term) == ["intercept", "age", "site=north", "site=west", "dose"]
    assert_matches(found, sm.Logit(FRAME.ill == "yes", DESIGN).fit(disp=0, tol=1e-12))
    effects = found[found.term != "intercept"]
    np.testing.assert_allclose(effects.odds_ratio, np.exp(effects.estimate))
    assert_matches(
        exact("ill", positive="no").coefficients, sm.Logit(FRAME.ill == "no", DESIGN).fit(disp=0)
    )


def test_softmax_regression_is_statsmodels():
    assert_matches(
        exact("stage").coefficients, sm.MNLogit(FRAME.stage, DESIGN).fit(disp=0, tol=1e-12)
    )


def test_linear_regression_and_its_prediction_intervals_are_statsmodels():
    model, oracle = exact("cost"), sm.OLS(FRAME.cost, DESIGN).fit()
    assert_matches(model.coefficients, oracle)
    predicted = model.predict(FRAME, interval=True)[["lower", "upper"]]
    np.testing.assert_allclose(
        predicted, oracle.get_prediction(DESIGN).conf_int(obs=True), rtol=1e-9
    )


def test_a_polynomial_with_interactions_is_statsmodels():
    age, dose = FRAME.age, FRAME.dose
    design = sm.add_constant(np.column_stack([age, age**2, dose, dose**2, age * dose]))
    assert_matches(
        exact("cost", features=("age", "dose"), degree=2).coefficients,
        sm.OLS(FRAME.cost, design).fit(),
    )


def test_class_weights_are_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    oracle = LogisticRegression(
        C=np.inf, class_weight="balanced", solver="newton-cholesky", tol=1e-12, fit_intercept=False
    )
    found = exact("ill", class_weights="balanced").coefficients
    np.testing.assert_allclose(found.estimate, oracle.fit(DESIGN, FRAME.ill).coef_[0], rtol=1e-6)


@pytest.mark.parametrize("name", NIST_DEGREES)
def test_nist_to_seven_digits(name):
    frame, estimates, errors = nist(name)
    found = exact("y", frame.astype(float), (), degree=NIST_DEGREES[name]).coefficients
    np.testing.assert_allclose(found.estimate, estimates, rtol=1e-7)
    np.testing.assert_allclose(found.se, errors, rtol=1e-7, atol=1e-7 * (name == "Wampler1"))


@pytest.mark.parametrize(
    "settings",
    [
        {"l2": 0.1},
        {"optimizer": "adam", "epochs": 2, "backend": "numpy"},
        {"class_weights": "balanced"},
    ],
)
def test_no_inference_where_it_is_not_valid(settings):
    assert "se" not in exact("ill", **settings).coefficients


@pytest.mark.parametrize(
    "marker",
    [
        np.where(FRAME.ill == "yes", 5.0, 1.0) + FRAME.index / 900,
        (FRAME.ill == "yes") & (FRAME.index < 40),
    ],
    ids=["complete", "quasi"],
)
def test_separation_is_named_and_still_predicts(marker):
    frame = FRAME.assign(marker=marker * 1.0)
    model = exact("ill", frame, (*FEATURES, "marker"))
    assert any(warning.startswith("Separation: 'marker'") for warning in model.warnings)
    assert "se" not in model.coefficients
    assert model.coefficients.estimate.abs().max() < 50
    assert model.scores.auc["train"] > exact("ill").scores.auc["train"]
    assert model.verify(frame, "tensorflow")["agrees"]


@pytest.mark.parametrize("target", ["ill", "cost"])
def test_collinearity_is_named_and_changes_no_other_coefficient(target):
    model = exact(target, FRAME.assign(total=FRAME.age + 2 * FRAME.dose), (*FEATURES, "total"))
    assert any("'total' follows from 'age', 'dose'" in warning for warning in model.warnings)
    columns = ["estimate", "se"]
    np.testing.assert_allclose(
        model.coefficients[columns][:-1], exact(target).coefficients[columns], rtol=1e-7
    )
    nearly = exact(
        target, FRAME.assign(months=12 * FRAME.age + FRAME.index % 3), (*FEATURES, "months")
    )
    assert any("'age', 'months' largely repeat" in warning for warning in nearly.warnings)


def test_contributions_add_up_to_the_prediction():
    model, case = exact("cost", degree=2), {"age": 70, "site": "west", "dose": 20}
    assert model.contributions(case).contribution.sum() == pytest.approx(
        model.predict(case).prediction[0]
    )


@pytest.mark.parametrize("freedom", [1, 2, 7, 60, 5_000, 10_000_000])
def test_students_t_is_scipys(freedom):
    assert critical_95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-7)
    for statistic in (0, 0.3, 2, 9, 30):
        assert two_sided_p(statistic, freedom) == pytest.approx(
            2 * stats.t.sf(statistic, freedom), rel=1e-7, abs=0
        )
