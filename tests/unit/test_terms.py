"""Splines, interactions and reference levels, against rms, statsmodels and the printed equation."""

import json
import re
import shlex
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import pycore
from pycore.distributions import chi_squared_p, f_p
from pycore.errors import LimitError, ModelFileError, PycoreError
from pycore.recipe.knots import place_knots
from pycore.views import forms, methods
from pycore.views.term_form import with_term
from tests.helpers import ALL_ROWS, clinic, command, fit
from tests.unit.test_disclosure import figures_in, report, table_in

FRAME = clinic(500, gaps=False).assign(sex=np.where(np.arange(500) % 3, "F", "M"))
TERMS = {
    "features": "age,site,dose,sex",
    "spline": "age,dose:3",
    "interact": "age*site,age*dose,site*sex",
    "reference": "site=west",
}
ONE_TO = np.arange(1.0, 201)


@cache
def shaped(target, **others):
    return pycore.train(FRAME, target, **TERMS | ALL_ROWS | others)


# Hmisc::rcspline.eval(x, nk = count, knots.only = TRUE)
@pytest.mark.parametrize(
    ("values", "count", "knots"),
    [
        (ONE_TO**2, 3, [436.9, 10100.5, 32436.1]),
        (ONE_TO**2, 7, [35.725, 1405.25, 4759.858333, 10100.5, 17426.208333, 26737.95, 38034.775]),
        (ONE_TO[:40] ** 2, 4, [25, 214.85, 694.55, 1296]),
        (np.r_[np.zeros(90), ONE_TO[:150]], 4, [1, 9.4, 76, 142.6]),
        (np.r_[np.zeros(90), ONE_TO[:150], np.full(30, 200)], 4, [1, 75.5, 141.65, 150]),
        (np.tile(ONE_TO[:6], 9), 5, [2, 3, 4, 5]),
        (np.r_[-ONE_TO[:5], np.zeros(80), ONE_TO[:20]], 3, []),  # it refuses
    ],
)
def test_knots_are_those_of_rms(values, count, knots):
    np.testing.assert_allclose(place_knots(values, count), knots, rtol=1e-9)


# With site releveled to west: f <- ols(cost ~ rcs(age, 4) * site + rcs(age, 4) * rcs(dose, 3) +
# site * sex), and lrm for ill; coef(f) and anova(f).
RMS = {
    "cost": {
        "coefficients": {
            "intercept": 437.475492615662,
            "age''": 67.544258410005,
            "dose'": -2.747113210432,
            "site=east": -136.148221835977,
            "age' * site=north": 9.505699413595,
            "age'' * dose'": 0.705824029580,
            "site=east * sex=M": 10.705205140899,
        },
        "tests": {
            ("age", "effect"): (15, 186.1080249159, 0.0),
            ("age", "non-linearity"): (10, 0.9361514233, 0.4993991130),
            ("age", "interaction"): (12, 0.7794064342, 0.6719942368),
            ("dose", "non-linearity"): (4, 0.1604762043, 0.9581890028),
            ("sex", "effect"): (3, 0.6487121238, 0.5840663980),
            ("age * site", "interaction"): (6, 1.1163665488, 0.3515136022),
        },
    },
    "ill": {
        "coefficients": {
            "intercept": -9.0387614736893,
            "age''": -0.2696697644474,
            "dose'": -0.4707734956165,
            "site=east": 4.7145847970428,
            "age' * site=north": 0.0421427768178,
            "age'' * dose'": 0.0222848280272,
            "site=east * sex=M": 0.9207489502026,
        },
        "tests": {
            ("age", "effect"): (15, 83.565952013, 1.547240114e-11),
            ("age", "non-linearity"): (10, 15.970660933, 0.1004753506),
            ("site", "interaction"): (8, 8.530610530, 0.3834246398),
            ("dose", "non-linearity"): (4, 4.989657631, 0.2883603341),
            ("sex", "effect"): (3, 3.482157683, 0.3230835931),
            ("site * sex", "interaction"): (2, 3.001338082, 0.2229809269),
        },
    },
}


@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize("target", RMS)
def test_coefficients_and_joint_tests_are_those_of_rms(target, scale):
    model = shaped(target, scale=scale)
    estimates = model.coefficients.set_index("term").estimate
    for term, expected in RMS[target]["coefficients"].items():
        assert estimates[term] == pytest.approx(expected, rel=1e-6), term
    tests = model.joint_tests.set_index(["feature", "test"])
    for key, expected in RMS[target]["tests"].items():
        found = tests.loc[key, ["df", "f" if target == "cost" else "chi_square", "p"]]
        assert list(found) == pytest.approx(expected, rel=1e-6, abs=1e-10), key


def rcs(x, knots):
    """Equation 2.25 of Harrell's Regression Modeling Strategies."""
    *early, before, last = knots

    def cube(knot):
        return np.maximum(x - knot, 0) ** 3

    bends = [
        cube(k) - (cube(before) * (last - k) - cube(last) * (before - k)) / (last - before)
        for k in early
    ]
    return np.column_stack([x, *(bend / (last - knots[0]) ** 2 for bend in bends)])


@pytest.mark.parametrize("target", ["cost", "ill"])
def test_errors_and_curves_are_those_of_statsmodels(target):
    model = shaped(target)
    age, dose = (f"rcs({name}, {knots})" for name, knots in model.knots.items())
    site = "C(site, Treatment('west'))"
    formula = f"y ~ {age} * {site} + {age} * {dose} + {site} * sex"
    frame = FRAME.assign(y=FRAME.cost if target == "cost" else (FRAME.ill == "yes") * 1.0)
    theirs = smf.ols(formula, frame).fit() if target == "cost" else smf.logit(formula, frame).fit()
    ours = model.coefficients.sort_values("estimate")
    order = theirs.params.sort_values().index
    np.testing.assert_allclose(ours.estimate, theirs.params[order], rtol=1e-6)
    np.testing.assert_allclose(ours.se, theirs.bse[order], rtol=1e-6)
    for name, by in (("age", "site"), ("dose", "age"), ("sex", "site")):
        curve = model.curve(name)
        assert curve.attrs["by"] == by
        assert curve.by.nunique() == 3
        cases = pd.DataFrame({name: curve.value, by: curve.by}).assign(**curve.attrs["held"])
        found = theirs.get_prediction(cases, **({} if target == "cost" else {"which": "linear"}))
        np.testing.assert_allclose(curve[["ci_low", "ci_high"]], found.conf_int(), rtol=1e-6)


def test_the_outcomes_reference_class_changes_its_coefficients_and_nothing_else():
    usual = pycore.train(FRAME, "stage", features="age,site")
    model = pycore.train(FRAME, "stage", features="age,site", reference={"stage": "C"})
    assert model.settings["reference"] == ("stage=c",)
    columns = ["p_a", "p_b", "p_c"]
    np.testing.assert_allclose(model.predict(FRAME)[columns], usual.predict(FRAME)[columns], 1e-8)
    theirs = smf.mnlogit(
        "y ~ site + age", FRAME.assign(y=FRAME.stage.map({"c": 0, "a": 1, "b": 2}))
    )
    theirs, whole = theirs.fit(), model.refit(FRAME)
    ours = whole.coefficients.query("term == 'age'")
    assert list(ours["class"]) == ["a", "b"]
    np.testing.assert_allclose(ours.estimate, theirs.params.loc["age"], rtol=1e-6)
    np.testing.assert_allclose(ours.se, theirs.bse.loc["age"], rtol=1e-6)
    wald = theirs.wald_test(
        np.eye(8)[[1, 2, 5, 6]], cov_p=theirs.cov_params().to_numpy(), scalar=True
    )
    assert whole.joint_tests.set_index("feature").p["site"] == pytest.approx(wald.pvalue, rel=1e-6)
    assert (
        pycore.train(FRAME, "ill", features="age", reference="ill=yes").settings["positive"] == "no"
    )


def test_the_tails_are_scipys():
    for count in (1, 2, 3, 10, 41, 600):
        for value in (0.01, 0.9, 1.3, 4, 40):
            expected = stats.chi2.sf(value * count, count)
            assert chi_squared_p(value * count, count) == pytest.approx(
                expected, rel=1e-9, abs=1e-300
            )
            for freedom in (1, 4.5, 900):
                expected = stats.f.sf(value, count, freedom)
                assert f_p(value, count, freedom) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def by_hand(text, case):
    """Work a printed equation out line by line, knowing nothing else of the model."""
    equation, definitions = text.split("\n\n")
    values, gaps = dict(case), set()

    def worked(expression):
        expression = re.sub(r"\[(.*?)\]|([a-z]\w*'*)(?![\w(])(?<!\de)", r'v["\1\2"]', expression)
        for mark, python in (("−", "-"), ("×", "*"), ("^", "**")):
            expression = expression.replace(mark, python)
        return eval(f"({expression})", {"v": values})

    for section in re.split(r"\n(?! )", definitions):
        heading, *lines = re.split(r"\n  (?! )", section)
        for line in lines:
            if "levels are" in heading:
                name, levels = line.split(": ")
                levels = levels.split(", ")
                values |= {f"{name}={level}": values[name] == level for level in levels}
                values[f"{name}=(missing)"] = 0
                continue
            if line.startswith("k1"):
                values |= {k: float(v) for k, v in re.findall(r"(k\d) = ([^,]+)", line)}
                continue
            left, sign, right = re.split(r" (\+?=) ", line, maxsplit=1)
            left, name = left.strip("[]"), left.strip("[]").split("=")[0]
            right, *ends = re.split(r",\s+kept from | to ", right)
            if "For a gap" in heading and pd.isna(values[name]):
                gaps.add(name)
            elif (
                "For a gap" in heading
                or ("improve" in heading and sign == "=" and name not in gaps)
                or ("other gap" in heading and values[name] != "mars")
            ):
                continue
            value = np.clip(worked(right), *map(float, ends)) if ends else worked(right)
            values[left] = value + (values[left] if sign == "+=" else 0)
    return worked(equation.split(" = ", 1)[1])


@pytest.mark.parametrize("impute", ["multiple", "median"])
def test_a_reader_can_compute_a_prediction_from_the_equation(impute):
    model = pycore.train(
        clinic(400),
        "cost",
        features="age,site,load",
        derive="load = dose / age * 10",
        spline="age,load:5",
        interact="load*site",
        reference="site=north",
        impute=impute,
    )
    assert ("kept from" in model.equation) == (impute == "multiple")
    cases = clinic(120, seed=1)[["age", "site", "dose"]]
    cases.loc[:1, "site"], cases.loc[2:3, "age"] = "mars", [5, 400]
    assert cases.isna().any().all()
    found = [by_hand(model.equation, case) for case in cases.to_dict("records")]
    np.testing.assert_allclose(found, model.predict(cases).prediction, rtol=1e-6)


def test_knots_come_from_the_observed_training_values():
    frame = clinic(400)
    model = pycore.train(frame, "cost", features="age,dose", spline={"age": 5})
    whole = np.quantile(frame.age.dropna(), [0.05, 0.275, 0.5, 0.725, 0.95])
    np.testing.assert_allclose(model.refit(frame).knots["age"], whole)
    assert not np.allclose(model.knots["age"], whole)


def test_imputation_keeps_a_curve_and_an_interaction():
    random = np.random.default_rng(0)
    x, w, arm = *random.normal(size=(2, 1500)), random.choice(["a", "b"], 1500)
    frame = pd.DataFrame({"x": x, "w": w, "arm": arm})
    frame["y"] = x**2 + w * (arm == "b") + random.normal(size=1500)
    gappy = frame.mask((random.random(frame.shape) < 0.3) & (frame.columns != "y"))
    full, imputed = (
        pycore.train(each, "y", spline="x:3", interact="w*arm", **ALL_ROWS).coefficients
        for each in (frame, gappy)
    )
    for term in ("x'", "w * arm=b"):
        expected = full.set_index("term").estimate[term]
        assert imputed.set_index("term").estimate[term] == pytest.approx(expected, rel=0.12)
    assert imputed.set_index("term").imputed["w * arm=(missing)"]


def test_joint_tests_allow_for_few_groups():
    """A level of each group's own has no effect, but the groups differ."""
    found = []
    for seed in range(60):
        random, group = np.random.default_rng(seed), np.arange(240) // 20
        frame = pd.DataFrame({"g": group, "kind": np.array(list("abc"))[group % 3]})
        frame["y"] = random.normal(size=12)[group] + random.normal(size=240)
        found.append(pycore.train(frame, "y", group="g", **ALL_ROWS).joint_tests.p[0])
    assert np.mean(np.array(found) < 0.05) <= 0.1
    assert np.mean(np.array(found) < 0.5) >= 0.25


def test_an_empty_cell_has_no_coefficient_and_no_point():
    frame = FRAME.query("not (site == 'north' and sex == 'M')")
    model = pycore.train(frame, "cost", features="site,sex", interact="site*sex", **ALL_ROWS)
    assert any("'site=north * sex=M' is a combination that no" in w for w in model.warnings)
    assert model.joint_tests.set_index("feature").df["site * sex"] == 1
    means = frame.groupby(["site", "sex"]).cost.mean()
    fitted = model.curve("site").set_index(["value", "by"]).fitted.sort_index()
    np.testing.assert_allclose(fitted, means)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"spline": "agee"}, "no column 'agee'. Did you mean 'age'"),
        ({"spline": "site"}, "'site' is a category"),
        ({"spline": "age:2"}, "from 3 to 10 knots"),
        ({"spline": "few"}, "'few' varies too little"),
        ({"spline": "age", "degree": 2}, "polynomial"),
        ({"interact": "age*site", "model": "polynomial"}, "polynomial"),
        ({"interact": "age"}, "between two columns"),
        ({"interact": "age*site*sex"}, "between two columns"),
        ({"interact": "age*age"}, "with itself"),
        ({"interact": "age*sexx"}, "Did you mean 'sex'"),
        ({"reference": "site"}, "COLUMN=LEVEL"),
        ({"reference": "site=wets"}, "Did you mean 'west'"),
        ({"reference": "few=2"}, "--categorical"),
        ({"target": "ill", "reference": "ill=no", "positive": "no"}, "cannot be both"),
    ],
)
def test_mistakes_are_explained(settings, message):
    with pytest.raises(PycoreError, match=message):
        pycore.train(FRAME.assign(few=np.arange(500) % 4), **{"target": "cost"} | settings)


def test_a_levels_curve_spans_only_what_its_rows_reach():
    frame = FRAME.query("site != 'north' or age > 55")
    model = pycore.train(frame, "cost", features="age,site", interact="site*age", **ALL_ROWS)
    least = model.curve("age").groupby("by").value.min()
    assert least["west"] < 45 < 55 < least["north"] < 60


def test_a_spline_that_separates_one_level_is_said_to():
    model = pycore.train(
        "penguins",
        "sex",
        spline="body_mass_g",
        interact="body_mass_g*species",
        reference="species=Gentoo",
    )
    assert "separation" in [notice.code for notice in model.notices]
    assert model.coefficients.estimate.abs().max() < 1e4


def test_too_many_products_are_refused():
    rows = np.arange(4000)
    frame = pd.DataFrame({"a": rows % 80, "b": rows % 79, "y": np.sin(rows)})
    with pytest.raises(LimitError, match="interactions would have"):
        pycore.train(frame, "y", features="a,b", categorical="a,b", interact="a*b")


def test_codes_bands_and_awkward_names_can_be_chosen():
    frame = FRAME.assign(code=np.arange(500) % 4).rename(columns={"dose": "a*b:5", "sex": "x=y"})
    model = pycore.train(
        frame,
        "cost",
        features=["code", "a*b:5", "x=y"],
        categorical="code",
        spline="a*b:5",
        interact="a*b:5*x=y",
        reference=["code=2.0", "x=y=M"],
    )
    assert {"code=0", "code=3", "a*b:5'' * x=y=F"} <= set(model.coefficients.term)
    assert model.verify(frame, "numpy")["agrees"]


def test_a_term_of_what_is_no_feature_is_left_out_with_a_word():
    model = pycore.train(FRAME, "cost", features="age", spline="dose,cost,age", interact="age*sex")
    assert list(model.knots) == ["age"]
    assert sum(notice.code == "unused-term" for notice in model.notices) == 3
    assert any("'cost' is the outcome" in text for text in model.warnings)
    counted = FRAME[["age", "cost"]].assign(id=np.arange(1, 501))[["id", "age", "cost"]]
    assert "id" not in pycore.train(counted, "cost").features
    assert list(pycore.train(counted, "cost", spline="id").knots) == ["id"]


def test_the_search_keeps_the_terms():
    _, board = pycore.find_model(
        FRAME[:150], "cost", features="age,dose", spline="age", folds=2, jobs=1
    )
    regressions = board[board.index.str.contains("regression,|regression with|regression$")]
    assert [settings["spline"] for settings in regressions.settings] == [("age",)] * 3


def test_the_repeat_command_makes_the_same_model(tmp_path):
    FRAME.to_csv(tmp_path / "clinic.csv", index=False)
    model = pycore.train(tmp_path / "clinic.csv", "ill", **TERMS)
    words = shlex.split(methods.command(model._run))[1:]
    found = json.loads(command(*words, "--json", cwd=tmp_path).stdout)
    assert found["equation"] == model.equation
    assert found["knots"] == model.knots
    assert [test["p"] for test in found["joint_tests"]] == list(model.joint_tests.p)
    assert [point["fitted"] for point in found["curves"]["age"]["points"]] == list(
        model.curve("age").fitted
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda steps: steps.reverse(),
        lambda steps: steps[0]["splines"][0].update(feature=1),
        lambda steps: steps[0]["splines"][0].update(feature=9),
        lambda steps: steps[0]["splines"][0]["knots"].reverse(),
        lambda steps: steps[0]["splines"][0].update(scales=[0, 1]),
        lambda steps: steps[1]["pairs"][0].update(features=[0, 0]),
        lambda steps: steps[1]["pairs"][0].update(features=[0, 7]),
    ],
)
def test_a_damaged_step_is_refused(spoil, tmp_path):
    shaped("cost").save(tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_text())
    spoil(saved["recipe"]["steps"])
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(ModelFileError):
        pycore.load(tmp_path / "model.json")


def test_the_forest_plot_has_only_features_that_one_number_describes():
    model = pycore.train(
        FRAME, "ill", features="age,site,dose,sex", spline="age", interact="dose*sex"
    )
    drawn = model.figures()["Odds ratios"].layout.yaxis.ticktext
    assert list(drawn) == ["site=north", "site=west"]


def test_a_report_has_the_terms_within_what_enough_rows_reach():
    page = report(fit(FRAME, "cost", **TERMS, **ALL_ROWS), FRAME)
    assert "k1 = 37.2, k2 = 49.765" in page
    assert "age * site" in table_in(page, "Joint tests").index
    drawn = [x for t in dict(figures_in(page))["Fitted effect of age"]["data"] for x in t["x"]]
    ages = np.sort(FRAME.age)
    assert ages[4] <= min(drawn) < max(drawn) <= ages[-5]


def test_a_report_withholds_outer_knots_rare_cells_and_a_rare_reference():
    few = FRAME[:60].assign(dose=FRAME.dose + 0.00123)
    run = fit(few, "cost", features="dose", spline="dose", **ALL_ROWS)
    assert f"{run.model.recipe.splines[0].knots[0]:.5f}" not in report(run, few)
    assert "knots of 'dose'" in str(pycore.Model(run).holds)

    cell = (FRAME.site == "north") & (FRAME.sex == "M")
    frame = FRAME[~cell | (cell.cumsum() <= 3)]
    run = fit(frame, "cost", features="age,site,sex", interact="site*sex", **ALL_ROWS)
    for page in (report(run, frame), report(run, FRAME.assign(age=FRAME.age + 1))):
        assert list(table_in(page, "Coefficients").index) == ["age"]
        assert not re.search("Joint tests|<h3>Fitted effect|Equation", page)

    frame = FRAME.assign(site=FRAME.site.mask(FRAME.index < 3, "Canary"))
    settings = {"features": "age,site", "spline": "age", "reference": "site=Canary"}
    run = fit(frame, "cost", **settings, **ALL_ROWS)
    assert "Canary" in str(pycore.Model(run).holds.of_script)
    page = report(run, frame)
    assert "Canary" not in page
    assert "--reference 'site=(rare level 1)'" in page


def test_a_report_on_the_complete_cases_of_another_grouped_table():
    own, other = (clinic(300, seed).assign(g=np.arange(300) // 3 + seed) for seed in (0, 500))
    run = fit(own, "cost", features="age,site", spline="age", group="g", impute="drop")
    assert "Fitted effect of age" in report(run, other)


def test_the_form_never_sticks_and_a_link_loses_only_what_the_table_lacks():
    table, flags = pycore.read_table(FRAME.assign(code=np.arange(500) % 3)), {"target": "code"}
    for change in (("spline", "age", "5"), ("interact", "age", "sex"), ("reference", "code", "2")):
        flags |= with_term(table, flags, change[0], "", *change[1:])
    for change in ({}, {"target": "age"}, {"features": "dose"}):
        form = forms.settings_form(table, flags | change, backends=False)
        assert not form["error"]
        assert [len(group["rows"]) for group in form["terms"]] == [1, 1, 1]
    assert with_term(table, flags, "spline", "age:5", "", "") == {"spline": ""}
    link = {"spline": "age:5,height", "interact": "age*race", "reference": "race=a"}
    kept, notice = forms.suited_to(table, link | {"target": "cost"})
    assert kept == {"target": "cost", "spline": "age:5"}
    assert "no column 'height', 'race'," in notice
