"""Where steps meet each other and the model's terms."""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.views.offers import Answers, offers_for
from pycore.views.steps import with_step

SHAPES = ["square = x ** 2", "half = x / 2", "band = bands(half, 2)", "product = x * z"]


@pytest.fixture(scope="module")
def cases():
    random = np.random.default_rng(0)
    x, z = random.uniform(1, 9, (2, 300))
    return pd.DataFrame({"x": x, "z": z, "y": (x - 5) ** 2 + x * z + random.normal(size=300)})


@pytest.mark.parametrize("interact", ["", "band*x", "square*z"])
def test_a_curve_is_what_the_model_predicts_when_features_are_derived_from_it(cases, interact):
    features = ["x", "z", "square", "band", "product"]
    model = pycore.train(cases, "y", derive=SHAPES, features=features, interact=interact)
    curve = model.curve("x")
    assert list(curve.attrs["held"]) == ["z"]
    along = pd.DataFrame({"x": curve.value, "z": curve.attrs["held"]["z"]})
    np.testing.assert_allclose(curve.fitted, model.predict(along).prediction, rtol=1e-9)


def test_later_steps_and_terms_follow_a_renamed_column():
    flags = {
        "derive": "kg = body_mass_g / 1000\nbig = kg > 4 or sex == 'male'",
        "filter": "kg > 3",
        "drop-duplicates": "kg,year",
        "spline": "kg:5,year",
        "interact": "sex*kg",
    }
    old, new = "kg = body_mass_g / 1000", "`in kg` = body_mass_g / 1000"
    assert with_step(pycore.read_table("penguins"), flags, "derive", old, new)["settings"] == {
        "derive": f"{new}\nbig = `in kg` > 4 or sex == 'male'",
        "filter": "`in kg` > 3",
        "drop-duplicates": "in kg,year",
        "spline": "in kg:5,year",
        "interact": "sex*in kg",
    }


def written(table, column, label, **fields):
    (offer,) = (offer for offer in offers_for(table, column) if offer.label == label)
    return offer.write(Answers(fields, ()))


@pytest.mark.parametrize(
    ("typed", "cuts"),
    [
        ("25,30", "25, 30"),
        ("18.5,25,30", "18.5, 25, 30"),
        ("25 , 30", "25, 30"),
        ("18,5", "18.5"),
        ("18,5; 25", "18.5, 25"),
        ("1,000, 2,500", "1000, 2500"),
        ("2,500", "2500"),
    ],
)
def test_cuts_may_be_typed_without_spaces(typed, cuts):
    entry = written(pycore.read_table("penguins"), "year", "Add bands…", cuts=typed)
    assert entry == f"year_band = bands(year, {cuts})"


def test_a_name_may_hold_a_backtick(cases, tmp_path):
    cases.rename(columns={"x": "patient`s x"}).to_csv(tmp_path / "cases.csv", index=False)
    table = pycore.read_table(tmp_path / "cases.csv")
    shaped = pycore.shape(table, derive=written(table, "patient`s x", "Add its logarithm"))
    np.testing.assert_allclose(shaped["patient`s x_log"], np.log(cases.x))


def test_imputed_blanks_are_not_counted_as_parameters(cases):
    few = cases.head(40).assign(site=["a", "b", "b", None] * 10)
    model = pycore.train(few, "y", interact="x*site", impute="multiple")
    assert "for 4 parameters" in " ".join(model.warnings)  # x, z, site=b and x * site=b


def test_python_takes_true_for_duplicates_and_pairs_for_interactions(cases):
    twice = pd.concat([cases, cases])
    assert len(pycore.shape(twice, drop_duplicates=True)) == len(cases)
    assert len(pycore.shape(twice, drop_duplicates=False)) == len(twice)
    assert "x * z" in list(pycore.train(cases, "y", interact=[("x", "z")]).coefficients.term)


def test_a_report_withholds_a_curve_that_would_show_a_rare_band(cases, tmp_path):
    for above, is_shown in ((50, True), (4, False)):
        cut = cases.x.nlargest(above).iloc[-1]
        model = pycore.train(cases, "y", derive=f"band = bands(x, {cut})", spline="x")
        model.report(cases, tmp_path / "report.html")
        assert ("worked out at each point" in (tmp_path / "report.html").read_text()) == is_shown
