"""Exact values for what a looser test would let drift, each worked out apart from pycore."""

import io
import statistics

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.proportion import proportion_confint

import pycore
from pycore.evaluation.curves import risks_of
from pycore.evaluation.importance import permutation_importance
from pycore.evaluation.resampling import Pool
from pycore.evaluation.scores import Scored
from pycore.evaluation.trainer import refit, with_decision
from pycore.intervals import Intervals
from pycore.learners import AllSettings
from pycore.randomness import Random
from pycore.recipe.selection import select
from pycore.views.runs import comparison
from pycore.work import finish
from tests.helpers import ALL_ROWS, clinic, fit

FRAME = clinic(200, gaps=False)
NUMBERS = ("age", "dose")
DESIGN = sm.add_constant(FRAME[list(NUMBERS)]).to_numpy()
ILL, COST = (FRAME.ill == "yes").to_numpy(), FRAME.cost.to_numpy()


def selection_for(target, frame=FRAME, **settings):
    return select(pycore.read_table(frame), AllSettings(target=target, **settings))


def test_the_cross_validation_interval_is_nadeau_and_bengios():
    found = fit(FRAME, "cost", features=NUMBERS, folds=5, **ALL_ROWS).scores["cross_validation"]
    folds = selection_for("cost").splitter(slice(None)).folds(5, Random(42, "folds 0"))
    errors = []
    for held in (folds == fold for fold in range(5)):
        predicted = sm.OLS(COST[~held], DESIGN[~held]).fit().predict(DESIGN[held])
        errors.append(metrics.root_mean_squared_error(COST[held], predicted))
    deviation = np.std(errors, ddof=1) * np.sqrt(1 / 5 + 40 / 160)
    assert found["rmse"] == pytest.approx(np.mean(errors))
    assert found["rmse_ci"] == pytest.approx(stats.t.interval(0.95, 4, np.mean(errors), deviation))


def test_the_optimism_interval_moves_with_its_estimate():
    found = fit(FRAME, "ill", features=NUMBERS, bootstrap=8, **ALL_ROWS).scores
    splitter = selection_for("ill").splitter(slice(None))

    def hits(rows):
        return (sm.Logit(ILL[rows], DESIGN[rows]).fit(disp=0).predict(DESIGN) >= 0.5) == ILL

    samples = [splitter.resample(Random(42, f"bootstrap {number}")) for number in range(8)]
    gaps = [hits(rows)[rows].mean() - hits(rows).mean() for rows in samples]
    optimism, spread = np.mean(gaps), stats.t.ppf(0.975, 7) * np.std(gaps, ddof=1)
    assert abs(optimism) > 0.002
    apparent, corrected = hits(slice(None)), found["optimism_corrected"]
    wilson = np.array(proportion_confint(apparent.sum(), 200, method="wilson"))
    assert corrected["accuracy"] == pytest.approx(apparent.mean() - optimism)
    sides = np.hypot(np.maximum(abs(wilson - apparent.mean()), spread), optimism)
    assert corrected["accuracy_ci"] == pytest.approx(corrected["accuracy"] + sides * [-1, 1])


def codes(run):
    return [notice.code for notice in run.notices]


def test_a_refit_warns_only_of_what_is_still_true():
    """One test row ends the separation, and all the rows together are no longer too few."""
    frame = pd.DataFrame({"x": np.linspace(-1, 1, 26) ** 3, "y": ["no"] * 13 + ["yes"] * 13})
    train, _, test = selection_for("y", frame).split
    frame.loc[test[0], "x"] = frame.x[train].max()
    table = pycore.read_table(frame)
    run = fit(table, "y", expected_r2=0.4)
    assert {"separation", "too-few", "too-few-to-tell"} <= set(codes(run))
    whole = finish(refit(run, table))
    for each in (whole, finish(with_decision(whole, table, 0.4, None, Pool()))):
        assert not {"separation", "too-few"} & set(codes(each))
        assert codes(each).count("too-few-to-tell") == 1


def test_a_refit_restates_a_warning_with_its_own_numbers():
    table = pycore.read_table(FRAME[:30])
    whole = finish(refit(fit(table, "cost", features=("site", *NUMBERS), expected_r2=0.2), table))
    (text,) = (notice.text for notice in whole.notices if notice.code == "too-few")
    assert "30 training rows for 4 parameters" in text


def test_a_comparison_shows_each_runs_curve_and_validation_scores():
    runs = {
        1: fit(FRAME, "ill", features=NUMBERS, epochs=3),
        4: fit(FRAME, "ill", features=NUMBERS, epochs=30, patience=0),
        7: fit(FRAME, "ill", features=NUMBERS),
    }
    figure, table = comparison(runs, {1: "Short", 4: "Long", 7: "Exact"})
    assert figure["caption"].startswith("Run 4 gets lowest")
    assert [(trace["name"], len(trace["y"])) for trace in figure["data"]] == [
        ("Run 1", 3),
        ("Run 4", 30),
    ]
    shown = pd.read_csv(io.StringIO(table["csv"]))
    assert list(shown.run) == ["1: Short", "4: Long", "7: Exact"]
    held = FRAME.iloc[selection_for("ill").split.validation]
    chances = [pycore.Model(run).predict(held).p_yes for run in runs.values()]
    assert list(shown.log_loss) == pytest.approx([metrics.log_loss(held.ill, p) for p in chances])
    assert figure["source"] == table["source"] == "Runs 1, 4, 7, on DataFrame."
    runs[7] = fit(FRAME, "ill", features=NUMBERS, seed=1)
    assert "validation rows differ" in comparison(runs, dict.fromkeys(runs, ""))[0]["text"]


@pytest.mark.parametrize("groups", [None, np.repeat(np.arange(6), 2)])
def test_a_mean_loss_has_students_interval_on_the_log_scale(groups):
    """Losses so even that no degree of freedom is taken off."""
    losses = np.array([1, 1.2, 3, 3.1, 0.9, 1, 2.8, 3.3, 1.1, 1.3, 2.9, 3])
    units = losses if groups is None else losses.reshape(6, 2).mean(axis=1)
    ends = stats.t.interval(0.95, len(units) - 1, np.log(2.05), stats.sem(units) / 2.05)
    assert Intervals(groups).of_mean(losses) == pytest.approx(np.exp(ends))


def test_test_rows_steer_neither_the_resampling_nor_the_suggested_threshold():
    spoiled = FRAME.copy()
    spoiled.loc[selection_for("ill").split.test, "age"] += 15
    ours, theirs = (fit(f, "ill", features=NUMBERS, folds=3, bootstrap=3) for f in (FRAME, spoiled))
    assert ours.scores["test"] != theirs.scores["test"]
    assert ours.suggested_threshold == theirs.suggested_threshold
    for name in ("cross_validation", "optimism_corrected"):
        assert ours.scores[name] == theirs.scores[name]


def test_net_benefit_of_the_model_and_of_treating_everyone():
    run = fit(FRAME, "ill", features=NUMBERS, **ALL_ROWS)
    scored = finish(Scored.of(run.model, pycore.read_table(FRAME), np.arange(200)))
    chances, thresholds = sm.Logit(ILL, DESIGN).fit(disp=0).predict(), np.array([0.1, 0.3, 0.8])

    def benefit(treated, threshold):
        (_, needless), (_, helped) = metrics.confusion_matrix(ILL, treated, normalize="all")
        return helped - needless * threshold / (1 - threshold)

    of_model, of_everyone = risks_of(scored).net_benefit(thresholds)
    assert of_model == pytest.approx([benefit(chances >= t, t) for t in thresholds])
    assert of_everyone == pytest.approx([benefit(chances >= 0, t) for t in thresholds])


def test_importance_is_the_mean_and_deviation_over_the_shuffles():
    model = fit(FRAME, "cost", features=NUMBERS, **ALL_ROWS).model
    found = finish(permutation_importance(model, pycore.read_table(FRAME), np.arange(200)))
    fitted, rows = sm.OLS(COST, DESIGN).fit(), Random(0, "sample").permutation(200)
    random = Random(42, "importance")
    orders = [random.permutation(200) for _ in range(5)]
    assert [entry.feature for entry in found] == list(NUMBERS)
    for place, entry in enumerate(found, start=1):
        errors = []
        for order in orders:
            shuffled = DESIGN[rows]
            shuffled[:, place] = shuffled[order, place]
            errors.append(metrics.root_mean_squared_error(COST[rows], fitted.predict(shuffled)))
        assert entry.increase == pytest.approx(statistics.mean(errors) - (fitted.ssr / 200) ** 0.5)
        assert entry.deviation == pytest.approx(statistics.stdev(errors))


@pytest.mark.parametrize("threshold", [0.05, 0.95])
def test_the_baseline_answers_the_commonest_class_whatever_the_threshold(threshold):
    train, _, test = selection_for("ill").split
    expected = DummyClassifier().fit(DESIGN[train], ILL[train]).score(DESIGN[test], ILL[test])
    model = pycore.train(FRAME, "ill", features=NUMBERS, threshold=threshold)
    for scores in (model.evaluate(), model.evaluate(FRAME)):
        assert scores.baseline["accuracy"] == pytest.approx(expected)


@pytest.mark.parametrize("target", ["cost", "ill"])
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_variance_inflation_is_statsmodels(target, scale):
    frame = FRAME.assign(twin=FRAME.age + np.random.default_rng(5).normal(0, 2, 200))
    names = [*NUMBERS, "twin"]
    design = sm.add_constant(frame[names]).to_numpy()
    expected = max(variance_inflation_factor(design, place) for place in (1, 2, 3))
    run = fit(frame, target, features=names, scale=scale, **ALL_ROWS)
    (text,) = (notice.text for notice in run.notices if notice.code == "collinearity")
    assert "'age', 'twin' largely repeat" in text
    assert f"inflation up to {expected:.0f})" in text
