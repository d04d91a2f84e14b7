"""Multiple imputation, the filling of new cases, and complete cases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

import pycore
from pycore.errors import ModelFileError, TableError
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.verification import Verification
from pycore.learners import solving
from pycore.model import storage
from pycore.model.coefficients import coefficients
from pycore.recipe.selection import select
from pycore.views import methods
from pycore.work import finish
from tests.helpers import ALL_ROWS, FAULTS, FEATURES, clinic, fit
from tests.simulations import fitted, terms

FRAME = clinic()


def confounded(random, rows, *, levels, classes):
    """`treated` has no effect. About 35% of `severity` is missing, more with a high outcome."""
    severity, luck, _ = random.normal(size=(3, rows))
    level = np.digitize(severity, (-0.5, 0.5))
    severity = 1.2 * (level - 1) if levels else severity
    treated = (1.5 * severity + 1.7 * luck > 0).astype(float)
    y = 2 * severity + random.normal(size=rows)
    if classes:
        y = (1.4 * severity + random.logistic(size=rows) > 0).astype(int)
    is_gap = random.random(rows) < special.expit(stats.zscore(y) + 0.6 * treated - 1.1)
    seen = np.where(is_gap, -1, level) if levels else np.where(is_gap, np.nan, severity)
    return {"treated": treated, "severity": seen, "y": y}


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("levels", [False, True])
def test_a_gappy_confounder_makes_no_false_effect(levels, classes):
    random = np.random.default_rng(1)
    count = 600 if classes and not levels else 150  # its first tables are unlucky ones
    tables = [confounded(random, 300, levels=levels, classes=classes) for _ in range(count)]
    found = pd.DataFrame(terms(table, seed=n)["treated"] for n, table in enumerate(tables))
    assert np.mean(found.p < 0.05) < 0.07
    assert abs(found.estimate.mean()) < 0.4 * found.se.mean()
    assert 0.8 < found.estimate.std() / found.se.mean() < 1.2


SHAPES = {
    "log-normal": lambda random, rows: random.lognormal(0, 0.7, rows),
    "mostly zero": lambda random, rows: (
        random.lognormal(0, 0.7, rows) * (random.random(rows) < 0.5)
    ),
    "count": lambda random, rows: random.poisson(random.gamma(1.5, 1.5, rows)).astype(float),
}


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_skewed_confounder_makes_no_false_effect_in_a_long_table(shape, classes):
    """The oracle is the fit to the same rows before their gaps were made."""
    random, rows = np.random.default_rng(5), 40_000
    income = SHAPES[shape](random, rows)
    treated = (1.5 * stats.zscore(income) + random.normal(0, 1.7, rows) > 0).astype(float)
    y, kind = 2 * stats.zscore(income) + random.normal(size=rows), sm.OLS
    chance = special.expit(stats.zscore(y) + 0.6 * treated - 1.1)
    if classes:
        y, kind = (1.4 * stats.zscore(income) + random.logistic(size=rows) > 0) * 1, sm.Logit
        chance = 0.15 + 0.4 * treated
    whole = kind(y, sm.add_constant(np.c_[treated, income])).fit(disp=0).params[1:]
    income[random.random(rows) < chance] = np.nan
    found = terms({"treated": treated, "income": income, "y": y})
    for name, expected in zip(("treated", "income"), whole, strict=True):
        assert abs(found[name]["estimate"] - expected) < 1.96 * found[name]["se"]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_gaps_weaken_no_curve_or_interaction(classes):
    random, rows = np.random.default_rng(6), 4_000
    a, b = random.normal(size=(2, rows))
    signal = a + 0.5 * a**2 + a * b
    y = signal + random.normal(size=rows)
    if classes:
        y = (np.outer(range(classes), signal) + random.gumbel(size=(classes, rows))).argmax(axis=0)
    whole = terms({"a": a, "b": b, "y": y}, degree=2)
    a[random.random(rows) < special.expit(stats.zscore(y) - 0.6)] = np.nan
    found = terms({"a": a, "b": b, "y": y}, degree=2)
    for name in ("a^2", "a * b"):
        assert abs(found[name]["estimate"] - whole[name]["estimate"]) < 1.96 * found[name]["se"]
        assert found[name]["se"] < 2 * whole[name]["se"]


@pytest.mark.parametrize("levels", [False, True])
def test_copying_each_row_within_its_group_adds_no_certainty(levels):
    once = confounded(np.random.default_rng(2), 300, levels=levels, classes=False)
    copied = {name: np.repeat(values, 10) for name, values in once.items()}
    copied["group"] = np.repeat(np.arange(300), 10)
    alone, grouped = (
        np.mean([terms(table, seed=n)["treated"]["se"] for n in range(2)])
        for table in (once, copied)
    )
    assert 0.92 < grouped / alone < 1.25


def test_the_default_finds_no_effect_where_the_median_does():
    def effect(**settings):
        run = fit(FAULTS / "gaps-in-confounder.csv", "y", **settings)
        return coefficients(run.model)[1]["p"]

    assert effect(impute="median") < 0.001
    assert effect() > 0.05


MICE = {
    "number": ([0.1000, 0.5060, 1.0708, -0.1694, 1.0838], [0.1470, 0.1527, 0.0827, 0.1789, 0.1748]),
    "class": ([-0.2221, 0.3927, 1.5047, -0.5819, 1.5631], [0.3594, 0.3744, 0.2878, 0.4479, 0.4469]),
}


@pytest.mark.parametrize("outcome", MICE)
def test_estimates_and_errors_are_those_of_mice(outcome):
    """In R, with these columns: m <- mice(d, m = 200, method = c("", "norm", "polyreg", "")), and
    summary(pool(with(m, glm(y ~ t + x + k)))), with family = binomial for the two classes."""

    def uniform(key):
        return (np.sin(np.arange(1, 301) * key) * 43758.5453) % 1

    x = stats.norm.ppf(uniform(1.1))
    t = (x + stats.norm.ppf(uniform(2.3)) > 0).astype(float)
    k = np.digitize(x / 2 + stats.norm.ppf(uniform(3.7)), (-0.5, 0.5))
    y = x + (k == 2) + t / 2
    if outcome == "number":
        y += stats.norm.ppf(uniform(4.9))
    else:
        y = (y + special.logit(uniform(4.9)) > 0.6).astype(int)
    x[uniform(5.3) < 0.15 + 0.3 * t], k[uniform(6.1) < 0.2] = np.nan, -1
    columns = {"t": t, "x": x, "k": k, "y": y}
    found = pd.concat(pd.DataFrame(coefficients(fitted(columns, seed=n))[:5]) for n in range(5))
    ours = found.groupby(level=0)[["estimate", "se"]].mean()
    estimates, errors = np.array(MICE[outcome])
    assert np.abs((ours.estimate - estimates) / errors).max() < 0.2
    assert list(ours.se) == pytest.approx(errors, rel=0.08)


@pytest.mark.parametrize("target", ["cost", "ill", "stage"])
def test_pooling_is_rubins_rules_on_statsmodels_fits(target, monkeypatch):
    seen = []

    def solve(problem, *others, solve=solving.solve):
        seen.append(problem.matrix.copy())
        return solve(problem, *others)

    monkeypatch.setattr(solving, "solve", solve)
    run = fit(FRAME, target, features=("age", "dose"), scale="none", **ALL_ROWS)
    kind, y = sm.OLS, FRAME.cost
    if target != "cost":
        kind, y = sm.MNLogit, pd.factorize(FRAME[target], sort=True)[0]
    fits = [kind(y, sm.add_constant(matrix)).fit(disp=0) for matrix in seen]
    each, errors = (
        np.array([np.ravel(getattr(f, n), "F") for f in fits]) for n in ("params", "bse")
    )
    m, complete = len(fits), 400 - each.shape[1]
    between = (1 + 1 / m) * each.var(axis=0, ddof=1)
    total = (errors**2).mean(axis=0) + between
    old = (m - 1) / (between / total) ** 2
    observed = (complete + 1) / (complete + 3) * complete * (1 - between / total)
    margins = stats.t.isf(0.025, 1 / (1 / old + 1 / observed)) * total**0.5
    found = pd.DataFrame(coefficients(run.model))
    assert m == run.training.imputations == 20
    assert list(found.estimate) == pytest.approx(each.mean(axis=0))
    assert [high for _, high in found.ci] == pytest.approx(each.mean(axis=0) + margins)


@pytest.mark.parametrize(
    ("frame", "settings", "expected"),
    [
        (FRAME, {}, "multiple"),
        (FRAME, {"l2": 0.1}, "median"),
        (FRAME, {"class_weights": "balanced"}, "median"),
        (FRAME, {"epochs": 2}, "median"),
        (clinic(gaps=False), {}, "median"),
        (clinic(gaps=False).assign(site=["yes", None] * 200), {}, "median"),
    ],
)
def test_it_is_the_default_only_where_gaps_meet_p_values(frame, settings, expected):
    assert fit(frame, "ill", features=FEATURES, **settings).settings.impute == expected


def test_held_out_outcomes_reach_neither_the_model_nor_the_fills():
    run = fit(FRAME, "cost", features=FEATURES)
    spoiled, split = FRAME.copy(), select(pycore.read_table(FRAME), run.settings).split
    spoiled.loc[[*split.test, *split.validation], "cost"] *= -3
    again, table = fit(spoiled, "cost", features=FEATURES), pycore.read_table(FRAME[[*FEATURES]])
    assert run.model.recipe.fills
    assert np.array_equal(finish(run.model.outputs(table)), finish(again.model.outputs(table)))


def twins(rows, seed):
    random = np.random.default_rng(seed)
    height = random.normal(170, 10, rows)
    frame = pd.DataFrame({"height": height, "span": height + random.normal(0, 4, rows)}).round(1)
    frame["y"] = frame.height - frame.span / 2 + random.normal(0, 1, rows)
    return frame.assign(height=frame.height.mask(random.random(rows) < 0.3))


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_a_new_case_is_filled_from_its_other_features_and_its_interval_is_wider(scale):
    model, new = pycore.train(twins(1_000, 0), "y", scale=scale), twins(2_000, 1)
    found, is_gap = model.predict(new, interval=True), new.height.isna()
    assert (found.prediction - new.y)[is_gap].std() < 4  # with the median it is over 9
    for rows in (is_gap, ~is_gap):
        assert 0.92 < new.y.between(found.lower, found.upper)[rows].mean() < 0.98
    (note,) = model.predict(pd.DataFrame({"height": [np.nan], "span": [190.0]})).note
    assert note.startswith("height is missing, used 18")


@pytest.mark.parametrize("noise", [0, 0.001])
def test_features_that_add_up_do_not_magnify_a_fills_error(noise):
    random = np.random.default_rng(3)
    a, b, error = random.normal(size=(3, 800))
    frame = pd.DataFrame({"a": a, "b": b, "both": a + b + noise * error})
    frame = frame.mask(random.random((800, 3)) < 0.2).assign(y=a + random.normal(size=800))
    run = fit(frame, "y")
    assert run.scores["test"]["rmse"] < 1.3
    assert run.model.predictor.redundant_terms == (() if noise else (2,))


def test_a_blank_that_is_an_answer_still_predicts_and_is_asked_about():
    random = np.random.default_rng(4)
    garage = random.choice(["attached", "detached", None], 600)
    frame = pd.DataFrame({"garage": garage, "area": random.normal(size=600)})
    frame["y"] = frame.area - 5 * frame.garage.isna() + random.normal(size=600)
    run = fit(frame, "y")
    assert (
        run.scores["test"]["rmse"] < 1.1 * fit(frame, "y", impute="median").scores["test"]["rmse"]
    )
    assert coefficients(run.model)[2] == {
        "term": "garage=(missing)",
        "estimate": 0,
        "imputed": True,
    }
    (question,) = (notice for notice in run.notices if notice.code == "telling-blanks")
    answered = fit(pycore.read_table(frame, recode=question.choices[0].values), "y")
    none = next(row for row in coefficients(answered.model) if row["term"] == "garage=none")
    assert none["ci"][0] < -5 < none["ci"][1]
    assert "telling-blanks" not in {n.code for n in fit(FRAME, "cost", features=FEATURES).notices}


def test_verifying_sees_another_seed_or_fill():
    run, table = fit(FRAME, "ill", features=FEATURES, **ALL_ROWS), pycore.read_table(FRAME)

    def agrees(**changes):
        other = replace(run, model=replace(run.model, **changes))
        return finish(Verification(other, table, "numpy").work())["agrees"]

    assert agrees()
    assert not agrees(settings=replace(run.settings, seed=1))
    assert not agrees(recipe=replace(run.model.recipe, fills=run.model.recipe.fills[1:]))


def test_a_damaged_fill_is_refused():
    text = storage.to_text(fit(FRAME, "ill", features=FEATURES))
    with pytest.raises(ModelFileError, match="a fill"):
        storage.from_text(text.replace('"predictors": [1, 2]', '"predictors": [1, 7]'))


def test_dropping_fits_scores_and_counts_complete_cases(tmp_path):
    complete, new = FRAME.dropna(), clinic(seed=1)
    run = fit(FRAME, "cost", features=FEATURES, impute="drop")
    assert sum(run.rows.values()) == len(complete)
    assert "between-periods" not in {notice.code for notice in run.notices}
    model = pycore.train(FRAME, "cost", features=FEATURES, impute="drop", **ALL_ROWS)
    design = pd.get_dummies(complete[[*FEATURES]], drop_first=True, dtype=float)
    oracle = sm.OLS(complete.cost, sm.add_constant(design)).fit()
    assert sorted(model.coefficients.se) == pytest.approx(sorted(oracle.bse))
    dropped = len(FRAME) - len(complete)
    assert f"Dropped {dropped} rows with a gap" in " ".join(n.text for n in model.notices)
    model.report(FRAME, tmp_path / "report.html")
    assert "Dropped: a gap in a feature" in (tmp_path / "report.html").read_text()
    elsewhere = finish(Evaluation.of(run, pycore.read_table(new)))
    assert list(elsewhere.rows) == list(new.dropna().index)
    assert "incomplete-rows" in {notice.code for notice in elsewhere.notices}
    assert model.predict(new).prediction.notna().all()
    with pytest.raises(TableError, match="Every row has a gap"):
        model.evaluate(new.assign(age=np.nan))
    with pytest.raises(TableError, match="Leave out 'age'"):
        fit(FRAME.assign(age=FRAME.age[:3]), "cost", features=FEATURES, impute="drop")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "20 imputations"),
        ({"impute": "drop"}, "complete cases"),
        ({"impute": "multiple", "epochs": 2}, "regression on the other features"),
    ],
)
def test_the_methods_say_what_became_of_the_gaps(settings, words):
    assert words in methods.paragraph(fit(FRAME, "ill", features=FEATURES, **settings))
