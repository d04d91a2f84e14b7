"""Two models on the same rows: which rows, each score's difference, and nested tests."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

import pycore
from pycore.evaluation.differences import difference
from pycore.evaluation.trainer import selection_of
from pycore.intervals import Estimate
from pycore.outcomes.classes import Classes
from pycore.outcomes.numbers import Numbers
from tests.helpers import ALL_ROWS, clinic, command

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME, OTHER = clinic(400, gaps=False), clinic(300, seed=1, gaps=False)
SMALL, LARGE = ["age"], ["age", "site", "dose"]


def train(target, features, frame=FRAME, **settings):
    return pycore.train(frame, target, features=features, **{"backend": "numpy"} | settings)


def pair(target, frame=FRAME, **settings):
    return [train(target, features, frame, **settings) for features in (SMALL, LARGE)]


def rows_of(model, part, frame=FRAME):
    selection = selection_of(model._model, pycore.read_table(frame))
    kept = frame if selection.shaped.kept is None else frame[selection.shaped.kept]
    return kept.iloc[getattr(selection.split, part)]


def timed(seed):
    frame, random = clinic(300, seed, gaps=False), np.random.default_rng(seed)
    times = random.exponential(np.exp((55 - frame.age) / 20 + (frame.dose - 80) / 90))
    ends = random.uniform(0, 3, 300)
    return frame.assign(t=np.minimum(times, ends).round(1) + 0.1, seen=(times < ends).astype(int))


COX = {"model": "cox", "event": "seen", "horizon": 1.0}


def test_classes_agree_with_delong_mcnemar_and_the_paired_t_test():
    models = pair("ill")
    found = pycore.compare(*models, OTHER).to_json()
    risks = [model.predict(OTHER).p_yes.to_numpy() for model in models]
    ill = (OTHER.ill == "yes").to_numpy()
    first, second = (np.sign(r[ill, None] - r[~ill]) / 2 for r in risks)
    gaps = second - first
    error = sum(gaps.mean(axis=a).var(ddof=1) / gaps.shape[1 - a] for a in (0, 1)) ** 0.5
    assert found["rows"] == 300
    assert found["auc"]["difference"] == pytest.approx(gaps.mean(), abs=1e-12)
    assert found["auc"]["ci"] == pytest.approx(stats.norm.interval(0.95, gaps.mean(), error))
    assert found["auc"]["p"] == pytest.approx(2 * stats.norm.sf(abs(gaps.mean()) / error))
    paired = stats.ttest_rel(*((r - ill) ** 2 for r in risks[::-1]))
    assert found["brier"]["p"] == pytest.approx(paired.pvalue)
    assert found["brier"]["ci"] == pytest.approx(paired.confidence_interval())
    for name, rows in (("accuracy", slice(None)), ("sensitivity", ill), ("specificity", ~ill)):
        counts = pd.crosstab(*(((r >= 0.5) == ill)[rows] for r in risks))
        assert found[name]["p"] == pytest.approx(mcnemar(counts, False, False).pvalue)
    for model, which in zip(models, ("first", "second"), strict=True):
        for name, value in model.evaluate(OTHER).value.items():
            assert found[name][which] == pytest.approx(value)


def test_models_that_never_disagree_still_have_an_interval():
    """With no discordant pair, Tango's limits are z² / (n + z²)."""
    share = Estimate.of_share(np.arange(50) < 40, np.ones(50, bool))
    found, square = difference(share, share, None), stats.norm.ppf(0.975) ** 2
    assert found["ci"] == pytest.approx(np.array([-1, 1]) * square / (50 + square))
    assert found["p"] == 1


@pytest.mark.parametrize("name", ["rmse", "mae", "r2"])
def test_a_numbers_influences_are_the_jackknifes(name):
    random = np.random.default_rng(0)
    outcome, truth = Numbers("y", (3.0,), 3.0, 7.0), random.normal(3, 7, 400)
    outputs = (truth + random.normal(0, 4, 400))[None]
    without = [
        outcome.score(np.delete(outputs, row, 1), np.delete(truth, row), 0.5, None)[name]
        for row in range(400)
    ]
    estimate = outcome.estimates(outputs, truth, 0.5)[name]
    assert estimate.influence == pytest.approx(estimate.value - np.array(without), 0.04, 2e-5)


@pytest.mark.parametrize("size", [1, 5])
def test_equally_good_models_differ_one_time_in_twenty(size):
    """Rows in groups of `size` share their outcome and most of each model's error."""
    random, outcome = np.random.default_rng(0), Classes("y", (0.6, 0.4), ("0", "1"), 1)
    groups, alarms = np.arange(60 * size if size > 1 else 200) // size, []
    for _ in range(300):
        truth = (random.random(groups[-1] + 1) < 0.4).astype(np.intp)[groups]
        errors = random.normal(size=(2, groups[-1] + 1))[:, groups]
        logits = 1.5 * truth - 1 + errors + random.normal(0, 0.3, errors.shape)
        first, second = (outcome.estimates(np.array([0 * z, z]), truth, 0.5) for z in logits)
        found = [difference(first[n], second[n], groups if size > 1 else None) for n in first]
        assert all((f["p"] < 0.05) != (f["ci"][0] <= 0 <= f["ci"][1]) for f in found)
        alarms.append([f["p"] < 0.05 for f in found])
    assert np.mean(alarms, axis=0) == pytest.approx(0.05, abs=0.035)


def test_their_own_table_gives_only_rows_that_both_held_out():
    first = train("cost", SMALL)
    assert pycore.compare(first, train("cost", LARGE), FRAME).rows == 80
    second = train("cost", LARGE, seed=7, test_size=0.5, filter="age > 45")
    found = pycore.compare(first, second, FRAME).to_json()
    shared = FRAME.loc[rows_of(first, "test").index.intersection(rows_of(second, "test").index)]
    errors = [(m.predict(shared).prediction - shared.cost).abs().mean() for m in (first, second)]
    assert found["rows"] == len(shared)
    assert found["mae"]["difference"] == pytest.approx(errors[1] - errors[0])
    assert [notice["code"] for notice in found["notices"]] == ["rows-in-common"]
    assert "different rows" in found["nested"]["reason"]


def test_rows_that_either_learned_from_are_left_out_of_another_table():
    first, second = train("cost", SMALL, **ALL_ROWS), train("cost", LARGE, filter="age > 45")
    mixed = pd.concat([FRAME[:150], OTHER], ignore_index=True).sample(frac=1, random_state=0)
    mixed.loc[mixed.index[:9], "cost"] = None
    found = pycore.compare(first, second, mixed, trained_on=FRAME).to_json()
    new = mixed[(mixed.index >= 150) & (mixed.age > 45) & mixed.cost.notna()]
    assert found["rows"] == len(new)
    assert found["mae"]["first"] == pytest.approx(first.evaluate(new).value["mae"])


def test_rows_that_both_learned_from_give_no_p():
    found = pycore.compare(*pair("ill", **ALL_ROWS), FRAME).to_json()
    assert (found["rows"], found["auc"]["ci"], found["auc"]["p"]) == (400, None, None)
    assert found["auc"]["difference"] > 0
    assert found["nested"]["test"] == "likelihood_ratio"


def test_two_bootstrapped_models_are_compared_by_their_corrected_scores():
    models = pair("cost", bootstrap=10, jobs=1, **ALL_ROWS)
    first, second = (model.scores.rmse["optimism_corrected"] for model in models)
    found = pycore.compare(*models, FRAME)
    assert found.scores.difference["rmse"] == second - first
    assert not pycore.compare(*models, OTHER).to_json()["corrected"]


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        ("stage", {}, "predicts 'ill' and the second 'stage'"),
        ("ill", ALL_ROWS, "second model learned from the rows"),
        ("ill", {"group": "ward"}, "different groups"),
    ],
)
def test_what_cannot_be_compared_is_refused(target, settings, message):
    frame = FRAME.assign(ward=np.random.default_rng(0).integers(0, 40, 400))
    first = train("ill", SMALL, frame, repeated_ids="ignore")
    with pytest.raises(pycore.PycoreError, match=message):
        pycore.compare(first, train(target, LARGE, frame, **settings), frame)


def test_one_name_for_two_outcomes_is_refused():
    first, second = (train("y", SMALL, derive=f"y = cost * {unit}") for unit in (1, 2))
    with pytest.raises(pycore.TableError, match="different outcomes"):
        pycore.compare(first, second, OTHER)


def test_another_positive_class_is_the_same_model():
    first = train("ill", LARGE, positive="no", threshold=0.7)
    found = pycore.compare(first, train("ill", LARGE, threshold=0.3), FRAME)
    assert (found.scores.difference == 0).all()
    assert (found.scores.p == 1).all()
    assert found.nested["reason"] == "they have the same terms"


def test_nested_regressions_agree_with_statsmodels():
    models = pair("ill")
    rows = rows_of(models[0], "train").assign(y=lambda f: (f.ill == "yes") * 1)
    small, large = (smf.logit(f"y ~ {'+'.join(f)}", rows).fit(disp=0) for f in (SMALL, LARGE))
    found = pycore.compare(*models[::-1], OTHER, trained_on=FRAME).nested
    assert (found["larger"], found["df"]) == ("first", 3)
    assert found["chi_square"] == pytest.approx(2 * (large.llf - small.llf), abs=1e-6)
    assert found["p"] == pytest.approx(stats.chi2.sf(2 * (large.llf - small.llf), 3))

    small, large = (smf.ols(f"cost ~ {f}", FRAME).fit() for f in ("age + site", "age * site"))
    models = train("cost", LARGE[:2]), train("cost", LARGE[:2], interact="age*site")
    found = pycore.compare(*(model.refit(FRAME) for model in models), FRAME).nested
    assert (found["f"], found["p"], found["df"]) == pytest.approx(large.compare_f_test(small))

    design = sm.add_constant(pd.get_dummies(FRAME[LARGE], drop_first=True, dtype=float))
    small, large = (sm.MNLogit(FRAME.stage, x).fit(disp=0) for x in (design.iloc[:, :2], design))
    found = pycore.compare(*pair("stage", **ALL_ROWS), FRAME).nested
    assert (found["chi_square"], found["df"]) == pytest.approx((2 * (large.llf - small.llf), 6))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {"spline": "age"}, 2),
        ({"features": ["both"], "derive": "both = age + dose"}, {}, 1),
        ({"spline": "age:3"}, {"spline": "age:4"}, "neither has all"),
        ({"features": ["site"]}, {"spline": "age"}, "neither has all"),
        ({}, {"spline": "age", "l2": 0.01}, "second model has a penalty"),
        ({"class_weights": "balanced"}, {}, "first model has class weights"),
        ({}, {"epochs": 2}, "not fitted exactly"),
        ({}, {"model": "tree"}, "no regression"),
    ],
)
def test_nesting_goes_by_the_terms_values(first, second, expected):
    models = (train("ill", **{"features": ["age", "dose"]} | own) for own in (first, second))
    found = pycore.compare(*models, FRAME).nested
    assert found["df"] == expected if found["test"] else str(expected) in found["reason"]


@pytest.mark.parametrize(
    ("frame", "target", "settings", "reason"),
    [
        (clinic(250), "ill", {}, "imputed"),
        (FRAME.assign(ward=np.arange(400) % 50), "ill", {"group": "ward"}, "related"),
        (FRAME, "cost", {"model": "poisson"}, "Poisson"),
    ],
)
def test_a_wald_test_stands_in_where_there_is_no_likelihood(frame, target, settings, reason):
    small, large = (train(target, f, frame, **settings) for f in (["age", "dose"], LARGE))
    found = pycore.compare(small, large, frame).nested
    assert (found["test"], found["terms"]) == ("wald", ["site=north", "site=west"])
    assert reason in found["reason"]
    assert found["p"] == large.joint_tests.set_index("feature").p["site"]


def test_cox_models_agree_with_r():
    """In survival: concordance(small, large, newdata = timed(1)), and anova(small, large)."""
    models = pair("t", timed(0), **COX, **ALL_ROWS)
    found = pycore.compare(*models, timed(1), trained_on=timed(0))
    c_index = found.scores.loc["c_index"]
    assert c_index.difference == pytest.approx(0.06368243775, abs=1e-8)
    assert c_index.p == pytest.approx(2.419908815e-05, abs=1e-8)
    assert found.nested["chi_square"] == pytest.approx(24.87857976, abs=1e-6)
    assert list(found.figures()) == ["ROC curves", "Calibration curves", "Decision curves"]
    with pytest.raises(pycore.SettingsError, match="one horizon"):
        pycore.compare(models[0], train("t", LARGE, timed(0), **COX | {"horizon": 2.0}), timed(1))


def test_a_linear_and_a_poisson_model_share_some_scores():
    found = pycore.compare(train("cost", LARGE), train("cost", LARGE, model="poisson"), OTHER)
    assert list(found.scores.index) == ["rmse", "mae", "r2"]


def test_the_command_reads_a_pipe_for_both_models(tmp_path):
    models, paths = pair("ill"), [tmp_path / "a.json", tmp_path / "b.json"]
    for model, path in zip(models, paths, strict=True):
        model.save(path)
    done = command("compare", *paths, "-", "--json", input=OTHER.to_csv(index=False))
    found = json.loads(done.stdout)
    assert found["rows"] == 300
    assert found["auc"] == pycore.compare(*models, OTHER).to_json()["auc"]


def test_a_project_counts_both_runs_as_tested():
    project = pycore.Project()
    project.open_table(FRAME)
    first, second = (project.train("ill", features=features) for features in (SMALL, LARGE))
    pycore.compare(first, second, project.table())
    assert len(project._project.tested) == 2


def report_of(model, other, frame, path):
    model.report(frame, path, compare_with=other)
    return re.sub(r"<script>.*?</script>", "", path.read_text(), count=1, flags=re.S)


def test_a_report_compares_without_the_other_models_rare_level(tmp_path):
    small, large = pair("ill")
    page = report_of(large, small, FRAME, tmp_path / "r.html")
    assert "Likelihood-ratio test" in page
    assert "Decision curves" in page
    small, large = pair("t", timed(0), **COX)
    assert "Decision curves" in report_of(large, small, timed(0), tmp_path / "r.html")
    frame = FRAME[:40].copy()
    frame.loc[rows_of(train("cost", SMALL, frame), "train", frame).index[:3], "site"] = "zibble"
    small, large = pair("cost", frame)
    assert "site=zibble" in pycore.compare(small, large, frame).nested["terms"]
    page = report_of(small, large, frame, tmp_path / "r.html")
    assert "zibble" not in page
    assert "The test of the added terms: withheld" in page
    assert "Differences in the scores" in page
