"""Filters and derived columns, from the raw table through training to every use of the model."""

import json
import runpy
import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import pycore
from pycore.errors import ModelFileError, PycoreError
from pycore.views import forms, methods
from tests.helpers import ALL_ROWS, command, fit

BMI = "BMI = Weight / (Height / 100) ** 2"
ADULT_WOMEN = "Age >= 40 and Sex == 'F'"


def people(rows=600, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Age": random.integers(18, 90, rows),
            "Sex": random.choice(["F", "M"], rows),
            "Weight": random.normal(75, 12, rows).round(1),
            "Height": random.normal(170, 9, rows).round(),
            "Site": random.choice(["east", "north", "west"], rows),
        }
    )
    signal = frame.Weight / frame.Height**2 * 1e4 / 5 + frame.Age / 30 + (frame.Site == "west")
    return frame.assign(y=(signal + random.normal(size=rows)).round(3))


def with_bmi(frame):
    return frame.assign(BMI=frame.Weight / (frame.Height / 100) ** 2)


SHAPED = {"derive": BMI, "filter": ADULT_WOMEN, "features": ["BMI", "Age"]}


def test_the_fit_is_that_of_statsmodels_on_the_table_that_pandas_shapes():
    frame = people()
    doubled = pd.concat([frame, frame[:50]])
    model = pycore.train(doubled, "y", **SHAPED, drop_duplicates="all", **ALL_ROWS)
    oracle = smf.ols("y ~ BMI + Age", with_bmi(doubled.drop_duplicates().query(ADULT_WOMEN))).fit()
    assert list(model.coefficients.estimate) == pytest.approx(list(oracle.params), rel=1e-9)
    assert list(model.coefficients.se) == pytest.approx(list(oracle.bse), rel=1e-9)
    new = people(20, seed=1)
    assert list(model.predict(new).prediction) == pytest.approx(list(oracle.predict(with_bmi(new))))


def test_a_model_takes_raw_columns_and_notes_a_row_outside_its_filter():
    run = fit(people(), "y", **SHAPED)
    assert [field["name"] for field in forms.case_form(run.model)] == ["Weight", "Height", "Age"]
    model, case = pycore.Model(run), {"Weight": 70, "Height": 175, "Age": 50}
    assert model.predict(case).note[0] == ""
    assert model.predict(case | {"Sex": "f", "BMI": 99}).equals(model.predict(case))
    assert model.predict(case | {"Sex": "M"}).note[0] == "outside the model's filter (Sex == 'F')"
    assert "Height is missing; BMI is missing, used" in model.predict(case | {"Height": ""}).note[0]
    assert "Height 1.75 is far outside" in model.predict(case | {"Height": 1.75}).note[0]
    assert model.contributions(case).sum().item() == pytest.approx(
        model.predict(case).prediction[0]
    )
    with pytest.raises(PycoreError, match="needs the column 'Height'"):
        model.predict({"Weight": 70, "Age": 50, "BMI": 23})


def test_a_new_file_is_filtered_for_scoring_only():
    model, new = pycore.train(people(), "y", **SHAPED), people(300, seed=1)
    kept = new.query(ADULT_WOMEN)
    assert len(model.predict(new)) == 300
    with pytest.warns(UserWarning, match=f"only the {len(kept)} of 300 rows"):
        scores = model.evaluate(new)
    errors = model.predict(kept).prediction - kept.y
    assert scores.value["mae"] == pytest.approx(errors.abs().mean())
    with pytest.raises(PycoreError, match="filter needs 'Sex'"):
        model.evaluate(new.drop(columns="Sex"))


def test_each_exclusion_is_a_line_of_the_reports_flow(tmp_path):
    frame = people().astype({"Age": float})
    frame.loc[:6, "Age"] = None
    frame = pd.concat([frame, frame[10:19]])
    pycore.train(frame, "y", **SHAPED, drop_duplicates="all").report(frame, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    once = frame.drop_duplicates()
    for line, rows in [
        ("Dropped: duplicates", 9),
        ("Excluded: does not meet Age &gt;= 40", (once.Age < 40).sum()),
        ("Excluded: unknown whether Age &gt;= 40", 7),
        (
            "Excluded: does not meet Sex == &#x27;F&#x27;",
            len(once.query("Age >= 40 and Sex == 'M'")),
        ),
        ("Dropped: no outcome", 0),
    ]:
        assert f"<td>{line}</td><td>{rows}</td>" in page
    assert "BMI = Weight / (Height / 100) ** 2" in page


def test_a_filter_names_nobody_in_the_report(tmp_path):
    frame = people().assign(
        Name=[f"Person {n:03}" for n in range(600)], mrn=np.arange(600) + 770_000
    )
    model = pycore.train(frame, "y", filter=["Name != 'Person 007'", "mrn != 770123"])
    model.report(frame, tmp_path / "r.html")
    model.save(tmp_path / "m.json")
    page = (tmp_path / "r.html").read_text()
    assert "Person 0" not in page
    assert "770123" not in page
    assert "Person 008" not in (tmp_path / "m.json").read_text()
    assert "'Person 007'" in str(model.holds)


def test_what_is_tied_to_the_outcome_is_no_feature():
    derive = [BMI, "obese = BMI >= 27", "tall = Height > 180", "double = y * 2"]
    assert pycore.train(people(), "obese", derive=derive).features == [
        "Age", "Sex", "Site", "y", "double",
    ]  # fmt: skip
    assert "double" not in pycore.train(people(), "y", derive=derive).features
    with pytest.raises(PycoreError, match="'Weight' is a source of the outcome"):
        pycore.train(people(), "obese", derive=derive, features=["Weight", "Age"])
    model, new = pycore.train(people(), "obese", derive=derive), people(200, seed=1)
    right = model.predict(new).prediction == (with_bmi(new).BMI >= 27).astype(int).astype(str)
    assert model.evaluate(new).value["accuracy"] == right.mean()


def test_the_command_and_the_script_carry_the_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people().to_csv("people.csv", index=False)
    derive = [BMI, "`age, banded` = bands(Age, 50, 70)", "west = min(Site in ('west', 'east'), 1)"]
    run = fit("people.csv", "y", derive=derive, filter=[ADULT_WOMEN, "BMI < 40"], folds=3)
    assert command(*shlex.split(methods.command(run))[1:]).returncode == 0
    again = [pycore.load("model.json")]
    (tmp_path / "repeat.py").write_text(methods.script(run))
    again.append(runpy.run_path("repeat.py")["model"])
    for model in again:
        pd.testing.assert_frame_equal(model.scores, pycore.Model(run).scores)
        assert model.verify("people.csv", "numpy")["agrees"]
    assert type(run.asked).parse(run.asked.to_flags()) == run.asked
    assert len(again[0].refit("people.csv").predict("people.csv")) == 600


def test_a_model_file_cannot_smuggle_code_in(tmp_path):
    path = tmp_path / "model.json"
    pycore.train(people(), "y", **SHAPED).save(path)
    document = json.loads(path.read_text())
    document["settings"]["derive"] = ["BMI = __import__('os').getpid()"]
    path.write_text(json.dumps(document))
    with pytest.raises(ModelFileError, match="damaged"):
        pycore.load(path)


def hourly(form="%d/%m/%Y %H:%M"):
    random = np.random.default_rng(0)
    when = pd.Series(pd.date_range("2022-01-01", periods=3_500, freq="5h"))
    y = (when.dt.hour - 12) ** 2 / 20 + 3 * (when.dt.day_of_week > 4) + np.arange(3_500) / 500
    return pd.DataFrame({"when": when.dt.strftime(form), "y": y + random.normal(size=3_500)}), when


@pytest.mark.parametrize("asked", [{"date_parts": "when"}, {"features": "when"}])
def test_a_dates_parts_are_features_on_request(asked):
    frame, when = hourly()
    model = pycore.train(frame, "y", **asked, **ALL_ROWS)
    assert model.features == ["when_trend", "when_month", "when_weekday", "when_hour"]
    parts = frame.assign(t=(when - when[0]).dt.total_seconds(), m=when.dt.month)
    parts = parts.assign(d=when.dt.day_of_week, h=when.dt.hour)
    oracle = smf.ols("y ~ t + C(m) + C(d) + C(h)", parts).fit()
    predicted = model.predict(frame).prediction
    assert list(predicted) == pytest.approx(list(oracle.fittedvalues), abs=1e-6)
    # One case cannot show which comes first, so it is read as the training rows were.
    assert frame.when[154] == "02/02/2022 02:00"
    for row in (6, 154):
        assert model.predict({"when": frame.when[row]}).prediction[0] == pytest.approx(
            predicted[row]
        )
        assert model.predict({"when": str(when[row])}).prediction[0] == pytest.approx(
            predicted[row]
        )


def test_only_parts_that_vary_are_made_and_a_doubtful_date_is_not_guessed():
    frame = pd.DataFrame({"when": pd.date_range("2001-01-01", periods=90, freq="MS")})
    frame["y"] = np.random.default_rng(0).normal(size=90)
    with pytest.raises(PycoreError, match="no column to predict from") as raised:
        pycore.train(frame, "y")
    assert raised.value.choices[0].setting == "date_parts"
    model = pycore.train(frame, "y", date_parts="when")
    assert model.features == ["when_trend", "when_month"]
    assert "day or month first" in model.predict({"when": "03/04/2005"}).note[0]
    pd.testing.assert_frame_equal(model.evaluate(frame), model.evaluate())


@pytest.mark.parametrize("asked", [{"date_parts": "when"}, {"features": "when,x"}])
def test_a_month_that_training_sees_only_once_is_no_default_feature(asked):
    random, when = np.random.default_rng(0), pd.date_range("2022-01-01", periods=800)
    frame = pd.DataFrame({"when": when, "x": random.normal(size=800)})
    frame["y"] = 5 * frame.x + 10 * (when.day_of_week > 4) + random.normal(0, 4, 800)

    def features(days, time_split):
        return pycore.train(frame[:days], "y", time_split=time_split, **asked).features

    assert "when_month" not in features(500, "when")
    assert {"when_trend", "when_weekday"} < set(features(500, "when"))
    assert "when_month" in features(500, "none")
    assert "when_month" in features(800, "when")


def test_a_form_starts_from_a_typical_date():
    run = fit(hourly()[0], "y", date_parts="when")
    assert [field["value"] for field in forms.case_form(run.model)] == ["2022-08-01"]
