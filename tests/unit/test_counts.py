"""Poisson regression, and the other models of counts and skewed amounts."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

import pycore
from pycore.errors import SettingsError, TableError
from pycore.notices import changes_of
from pycore.views.forms import case_form, case_view, settings_form, with_model
from tests.calculator import calculated, needs_node
from tests.count_coverage import SCATTERS, cases, coverage, score_coverage
from tests.helpers import ALL_ROWS, fit
from tests.simulations import terms

PER_YEAR = {"task": "counts", "exposure": "years"}
FRAME = pd.DataFrame(cases(np.random.default_rng(0), 400))


def train(frame=FRAME, **settings):
    return pycore.train(frame, "y", **{"backend": "numpy", "exposure": "years"} | settings)


def by_statsmodels(columns):
    design = sm.add_constant(np.column_stack([columns["x"], columns["arm"]]))
    glm = sm.GLM(columns["y"], design, sm.families.Poisson(), exposure=columns["years"])
    return design, glm.fit(tol=1e-13)


@pytest.mark.parametrize("scatter", SCATTERS)
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_estimates_and_robust_errors_are_statsmodels(scatter, scale):
    """Its GLM gives HC0 whatever is asked for, so HC3 is from the last weighted least squares."""
    columns = cases(np.random.default_rng(1), 150, scatter)
    design, theirs = by_statsmodels(columns)
    working = sm.WLS(design @ theirs.params + theirs.resid_working, design, theirs.mu).fit()
    found = list(terms(columns, scale=scale, **PER_YEAR).values())
    assert [row["estimate"] for row in found] == pytest.approx(theirs.params, rel=1e-8)
    assert [row["se"] for row in found] == pytest.approx(working.HC3_se, rel=1e-8)
    assert [row["rate_ratio"] for row in found[1:]] == pytest.approx(np.exp(theirs.params[1:]))


def test_each_group_is_left_out_by_one_newton_step():
    columns = cases(np.random.default_rng(2), 200, groups=8)
    (design, whole), moves = by_statsmodels(columns), []
    for kept in (columns["group"] != left_out for left_out in range(8)):
        rest = sm.Poisson(columns["y"][kept], design[kept], exposure=columns["years"][kept])
        moves.append(np.linalg.solve(rest.hessian(whole.params), rest.score(whole.params)))
    expected = np.sqrt(np.square(moves).sum(axis=0) * 7 / 8)
    assert [row["se"] for row in terms(columns, **PER_YEAR).values()] == pytest.approx(expected)


def test_intervals_cover_under_overdispersion():
    """Poisson's own errors would cover about two times in three."""
    assert coverage(150, 100).min() > 0.9
    assert min(score_coverage(200, 200, "Negative binomial counts").values()) > 0.88


def test_imputation_keeps_a_confounders_effect():
    columns = cases(np.random.default_rng(3), 3_000, "Poisson counts", gaps=0.3)
    arm = terms(columns, **PER_YEAR)["arm"]
    assert arm["ci"][0] < -0.5 < arm["ci"][1]
    assert terms(columns, impute="median", **PER_YEAR)["arm"]["ci"][0] > -0.5


def test_scores_are_scikit_learns_and_the_baseline_has_one_rate():
    model, new = train(**ALL_ROWS), pd.DataFrame(cases(np.random.default_rng(4), 100))
    found, predicted = model.evaluate(new), model.predict(new).prediction
    oracles = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
        "deviance": metrics.mean_poisson_deviance,
    }
    at_one_rate = new.years * FRAME.y.sum() / FRAME.years.sum()
    for name, oracle in oracles.items():
        assert found.value[name] == pytest.approx(oracle(new.y, predicted))
        assert found.baseline[name] == pytest.approx(oracle(new.y, at_one_rate))


@pytest.mark.parametrize("model", ["poisson", "tree", "boosted", "mlp", "average"])
def test_no_model_depends_on_the_units_or_predicts_below_zero(model):
    short = {"epochs": 10} if model == "mlp" else {"bags": 2} if model == "average" else {}
    frame = pd.DataFrame(cases(np.random.default_rng(0), 400, "Poisson counts"))
    in_others = frame.assign(y=frame.y * 1024, years=frame.years * 64)
    ours, theirs = (train(each, model=model, **short) for each in (frame, in_others))
    assert ours.features == ["x", "arm"]
    far = frame.assign(x=10 * frame.x)
    predicted = ours.predict(far).prediction
    assert predicted.min() > 0
    np.testing.assert_allclose(
        theirs.predict(far.assign(years=far.years * 64)).prediction, 1024 * predicted, rtol=1e-6
    )
    assert ours.scores.deviance["test"] < ours.scores.deviance["baseline"]


def test_a_new_case_gives_its_exposure():
    model = train()
    found = model.predict(pd.DataFrame({"x": 0.0, "arm": 1, "years": [1, 2.5, 0, -1, None]}))
    assert found.prediction[:2].tolist() == pytest.approx([found.rate[0], 2.5 * found.rate[0]])
    assert found.prediction[2:].isna().all()
    assert found.rate.nunique() == 1
    assert [("needs years above 0" in note) for note in found.note] == [False] * 2 + [True] * 3
    with pytest.raises(TableError, match="needs the column 'years'"):
        model.predict(FRAME[["x", "arm"]])
    run = fit(FRAME, "y", exposure="years")
    assert [field["name"] for field in case_form(run.model)] == ["x", "arm", "years"]
    answer, rate, *_ = case_view(run.model, {"x": "0", "arm": "1", "years": "2.5"})
    assert f"{found.prediction[1]:.3f}" in answer["text"]
    assert f"{found.rate[1]:.3f}" in rate["text"]


@needs_node
def test_a_derived_exposure_is_worked_out_in_the_calculator_too(tmp_path):
    in_days = FRAME.assign(days=FRAME.years * 365).drop(columns="years")
    model = train(in_days, derive="years = days / 365")
    assert model.features == ["x", "arm"]
    model.save(tmp_path / "model.json")
    expected = train().predict(FRAME).prediction
    np.testing.assert_allclose(
        pycore.load(tmp_path / "model.json").predict(in_days).prediction, expected
    )
    model.export(tmp_path / "calculator.html", to="html")
    case = in_days[["x", "arm", "days"]].iloc[0].tolist()
    answer, *refused = calculated(tmp_path / "calculator.html", [case, [0, 1, 0], [0, 1, None]])
    assert answer["prediction"] == pytest.approx(expected[0])
    assert [each["problems"][0]["text"] for each in refused] == ["A count needs years above 0."] * 2


def test_rows_without_an_exposure_are_refused_until_the_person_leaves_them_out():
    frame = FRAME.rename(columns={"years": "at risk"})
    frame.loc[:3, "at risk"] = [0, 0, -1, np.nan]
    with pytest.raises(TableError, match=r"missing in 1 row.*zero in 2 rows.*negative in 1") as e:
        train(frame, exposure="at risk")
    (choice,) = e.value.choices
    assert (
        fit(frame, "y", exposure="at risk", filter=choice.values, **ALL_ROWS).rows["train"] == 396
    )
    assert list(changes_of(choice)) == ["filter"]
    with pytest.raises(TableError, match="zero in 100 rows"):
        train().evaluate(pd.DataFrame(cases(np.random.default_rng(5), 100)).assign(years=0.0))


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"y": FRAME.y - 1}, {}, "'y' is negative in"),
        ({"y": np.where(FRAME.y, "some", "no")}, {}, "outcome 'y' holds text"),
        ({"years": np.where(FRAME.arm, "long", "short")}, {}, "exposure 'years' holds text"),
        ({}, {"features": "x,years"}, "exposure cannot also be a feature"),
        ({}, {"exposure": "y"}, "outcome cannot also be the exposure"),
        ({}, {"exposure": "yaers"}, "Did you mean 'years'"),
        ({}, {"model": "linear"}, "is for counts"),
    ],
)
def test_what_cannot_be_a_count_says_why(changes, settings, message):
    with pytest.raises((SettingsError, TableError), match=message):
        train(FRAME.assign(**changes), **settings)


def test_a_level_without_events_is_named_and_kept_finite():
    model = train(FRAME.assign(y=FRAME.y * FRAME.arm))
    (notice,) = (notice for notice in model.notices if notice.code == "separation")
    assert "'arm' marks out cases whose outcome is always 0" in notice.text
    assert 0 < model.predict(FRAME[FRAME.arm == 0]).prediction.max() < 0.5


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_wild_row_overflows_nothing():
    new = pd.DataFrame(cases(np.random.default_rng(6), 50))
    new.loc[0, "x"] = 1e6
    assert np.isfinite(train().evaluate(new).value).all()


def test_a_search_for_poisson_keeps_to_counts():
    bent = FRAME.assign(y=np.random.default_rng(7).poisson(np.where(FRAME.x.abs() < 0.5, 20, 1)))
    model, _ = pycore.find_model(bent[["x", "y"]], "y", model="poisson", jobs=1)
    assert (model.settings["task"], model.settings["model"] != "poisson") == ("counts", True)


def test_the_form_offers_it_and_keeps_the_kind_for_trees():
    table = pycore.read_table(FRAME)

    def fields(**flags):
        form = settings_form(table, flags, backends=False)
        return {f["name"]: dict(f["choices"]) for part in form["sections"] for f in part["fields"]}

    assert "poisson" in fields(target="y")["model"]
    assert "poisson" not in fields(target="x")["model"]
    assert "exposure" not in fields(target="y")
    assert "years" in fields(target="y", model="poisson")["exposure"]
    flags = with_model({"model": "poisson", "exposure": "years"}, "boosted")
    assert flags == {"model": "boosted", "exposure": "years", "task": "counts"}
    assert with_model(flags, "linear") == {"model": "linear"}


def test_a_model_says_that_it_holds_its_exposures_range():
    assert "range" in str(train(features="arm", categorical="arm").holds)


def test_the_report_says_how_it_was_fitted(tmp_path):
    model = train()
    model.report(FRAME, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    for words in ("Poisson regression with a log link", "years was an offset", "HC3", "Rate ratio"):
        assert words in report
    assert model.equation.startswith("log( y / years ) = ")
