"""A model recalibrated on a second table: its risks, what it says of itself, and where it goes."""

import json
import shlex
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from statsmodels.duration.hazard_regression import PHReg

import pycore
from pycore.errors import PycoreError
from pycore.project import file
from pycore.views import methods
from pycore.work import finish
from tests.calculator import calculated, needs_node
from tests.helpers import FEATURES, followed
from tests.unit.test_command_line import result, run
from tests.unit.test_disclosure import planted, report
from tests.unit.test_test_rows import opened

FIRST, THIRD = followed(), followed(seed=2)
# A setting where ages are recorded with error, so the first model's risks are too extreme.
SECOND = followed(500, seed=1).assign(age=lambda frame: frame.age + np.resize([0, 9, 21], 500))
HORIZON = 24
SURVIVAL = {"target": "months", "event": "died", "horizon": HORIZON}
CASES = {
    "logistic": {"target": "ill", "optimizer": "exact", "spline": "age"},
    "other positive": {"target": "ill", "model": "mlp", "epochs": 20, "positive": "no"},
    "boosted": {"target": "ill", "model": "boosted", "trees": 20},
    "cox": SURVIVAL,
    "boosted cox": SURVIVAL | {"model": "boosted", "trees": 20},
}
every = pytest.mark.parametrize("case", CASES)


@cache
def models(case):
    first = pycore.train(FIRST, features=FEATURES, backend="numpy", **CASES[case])
    return first, first.recalibrate(SECOND)


def risks(model, frame):
    name = f"p_{model.settings['positive']}" if model.classes else "risk"
    return model.predict(frame)[name].to_numpy()


@pytest.mark.parametrize("case", list(CASES)[:3])
def test_its_risks_are_those_of_statsmodels_logistic_recalibration(case):
    first, second = models(case)
    old, new = (sm.add_constant(special.logit(risks(first, frame))) for frame in (SECOND, THIRD))
    line = sm.Logit(SECOND.ill == first.settings["positive"], old).fit(disp=0)
    np.testing.assert_allclose(risks(second, THIRD), line.predict(new), 1e-8)


@pytest.mark.parametrize("case", list(CASES)[3:])
def test_its_hazards_are_those_of_a_cox_regression_on_the_old_ones(case):
    first, second = models(case)
    old, new = (np.log(-np.log1p(-risks(model, SECOND))) for model in (first, second))
    time, seen = np.minimum(SECOND.months, HORIZON), SECOND.died * (SECOND.months <= HORIZON)
    slope = PHReg(time, old, seen, ties="efron").fit().params[0]
    rates, hazard = np.exp(slope * old), 0.0
    for month in np.unique(time[seen == 1]):
        died = rates[(time == month) & (seen == 1)]
        hazard += sum(1 / (rates[time >= month].sum() - np.arange(len(died)) * died.mean()))
    np.testing.assert_allclose(new, np.log(hazard * rates), atol=1e-7)


@every
def test_it_says_what_it_is_and_which_rows_flatter_it(case, tmp_path):
    models(case)[1].save(tmp_path / "model.json")
    model = pycore.load(tmp_path / "model.json")
    np.testing.assert_array_equal(risks(model, THIRD), risks(models(case)[1], THIRD))
    assert "recalibrated on, which flatter it" in " ".join(model.summary().split())
    for rows in (SECOND, SECOND[::-1], SECOND[20:]):
        with pytest.warns(UserWarning, match="a gap|fit those rows by construction") as heard:
            model.evaluate(rows)
        assert any("by construction" in str(each.message) for each in heard)
    slopes = [model.details(rows)["calibration"]["slope"] for rows in (FIRST, SECOND, THIRD)]
    assert [slope is None for slope in slopes] == [True, True, False]
    page = report(model._run, THIRD)
    assert ", recalibrated</h1>" in page
    assert "was then recalibrated on 500 rows" in page


@every
@needs_node
def test_its_exports_predict_the_same(case, tmp_path):
    model, rows = models(case)[1], THIRD[list(FEATURES)].dropna()[:20]
    expected = model.predict(rows).filter(regex="^p_|risk").to_numpy()
    model.export(tmp_path / "calculator.html", to="html")
    assert "that it was recalibrated on" in (tmp_path / "calculator.html").read_text()
    answers = calculated(tmp_path / "calculator.html", rows.to_numpy().tolist())
    found = [each.get("probabilities", [each["prediction"]]) for each in answers]
    np.testing.assert_allclose(found, expected, 1e-9)


def test_a_regression_keeps_an_equation_but_not_its_old_errors():
    first, second = models("logistic")
    ratios = (second.coefficients.estimate / first.coefficients.estimate)[1:].dropna()
    assert ratios.to_numpy() == pytest.approx(first.details(SECOND)["calibration"]["slope"])
    assert "p" not in second.coefficients


def test_a_second_recalibration_replaces_the_first():
    first, second = models("boosted")
    again, direct = second.recalibrate(THIRD), first.recalibrate(THIRD)
    np.testing.assert_array_equal(risks(again, FIRST), risks(direct, FIRST))


def test_a_tuned_threshold_still_flags_the_same_rows():
    first = pycore.train(FIRST, "ill", features=FEATURES, optimizer="exact", tune_threshold=True)
    second = first.recalibrate(SECOND)
    assert abs(second.settings["threshold"] - first.settings["threshold"]) > 0.05
    assert second.predict(THIRD).prediction.equals(first.predict(THIRD).prediction)


@pytest.mark.parametrize(
    ("table", "why"),
    [
        (FIRST, "rows that the model learned from"),
        (FIRST[10:], "rows that the model learned from"),
        (SECOND[:8], "at least 5 rows"),
        (SECOND.assign(ill=SECOND.ill.map({"yes": "no", "no": "yes"})), "turn the model around"),
        (SECOND.assign(age=50, dose=80, site="east"), "every row the same risk"),
        (SECOND.drop(columns="ill"), "needs the true outcome"),
    ],
)
def test_a_table_that_cannot_serve_is_refused(table, why):
    with pytest.raises(PycoreError, match=why):
        models("logistic")[0].recalibrate(table)


@pytest.mark.parametrize("target", ["cost", "stage"])
def test_other_outcomes_are_refused(target):
    with pytest.raises(PycoreError, match="two classes or a time"):
        pycore.train(FIRST, target, features=FEATURES, optimizer="exact").recalibrate(SECOND)


def test_its_commands_and_its_script_make_it_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FIRST.to_csv("first.csv", index=False)
    pd.concat([SECOND.fillna({"dose": -7}), FIRST[:60]]).to_csv("second.csv", index=False)
    run("train", "first.csv", "--target=ill", "--features=age,dose", "--l2=1e-3", "--out=a.json")
    flags = "--trained-on=first.csv", "--missing=dose=-7", "--threshold=0.3"
    said = run("recalibrate", "a.json", "second.csv", *flags, "--out=b.json").stdout
    assert "recalibrated on 500 rows of second.csv" in " ".join(said.split())
    model = pycore.load("b.json")
    scored = result("evaluate", "b.json", "second.csv", *flags[:2])
    assert scored["test"]["accuracy"] == model.scores.accuracy["train"]
    tested = [result("evaluate", name, "first.csv", "--rows=test") for name in ("a.json", "b.json")]
    assert tested[0]["test"]["auc"] == tested[1]["test"]["auc"]
    for line in methods.command(model._run).splitlines():
        assert run(*shlex.split(line)[1:]).exit_code == 0
    pd.testing.assert_frame_equal(pycore.load("model.json").predict(THIRD), model.predict(THIRD))
    names = {}
    exec(methods.script(model._run), names)
    pd.testing.assert_frame_equal(names["model"].predict(THIRD), model.predict(THIRD))


@pytest.mark.parametrize("case", ["logistic", "cox"])
def test_the_page_makes_a_run_with_every_view_that_a_project_keeps(case, tmp_path):
    bench = opened(FIRST)
    settings = {name: str(value) for name, value in CASES[case].items()}
    bench("train", settings=settings | {"features": ",".join(FEATURES), "backend": "numpy"})
    with_old_rows = pd.concat([FIRST[:50], SECOND]).to_csv(index=False).encode()
    bench("score_on", run=1, file=with_old_rows, name="second.csv")
    listed = bench("recalibrate", run=1)["project"]["runs"][1]
    assert listed["label"].endswith(", recalibrated")
    assert "recalibration rows" in listed["score"]
    bench("decide", run=2, threshold=0.4, confidence=None)
    shown = [bench("results", run=2), bench("about", run=2), bench("restore", run=2)]
    for view in ("summary", "curves", "coefficients", "reliance", "subgroups", "recipe"):
        shown.append(bench("evaluate", run=2, view=view, parameters={}))
        assert "500 rows of second.csv" in json.dumps(shown[-1])
    assert "training rows of second.csv" not in json.dumps(shown)
    finish(file.save(bench.workbench._state.project, tmp_path / "work.pycore"))
    model = pycore.open_project(tmp_path / "work.pycore").model(2)
    np.testing.assert_allclose(risks(model, THIRD), risks(models(case)[1], THIRD), 1e-9)


def test_its_report_names_nothing_that_was_rare_in_the_first_table():
    first = pycore.train(planted(0), "ill", features=FEATURES, optimizer="exact")
    large = pd.concat([SECOND, planted(5)])
    page = report(first.recalibrate(large)._run, large)
    assert "Canary" not in page
