"""One tree and boosted trees: against scikit-learn, and on gaps and many levels."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import pycore
from pycore.errors import LimitError, ModelFileError, SettingsError
from pycore.evaluation.resampling import Pool
from pycore.evaluation.trainer import selection_of
from pycore.learners import AllSettings
from pycore.learners.trees import boosted, growing
from pycore.learners.trees.bins import MOST_BINS, edges_of
from pycore.project.workflows import Job
from pycore.work import finish
from tests.helpers import ALL_ROWS, FEATURES, clinic, fit

X = ["a", "b", "c"]


def points(seed, rows=200, gaps=0.0):
    """Few enough for every value to have a bin of its own."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=X)
    signal = np.sin(2 * frame.a) + frame.b * frame.c
    frame["y"] = (signal + random.normal(0, 0.3, rows)).round(4)
    frame["two"] = np.where(signal + random.normal(0, 0.7, rows) > 0, "yes", "no")
    frame["three"] = np.array(list("pqr"))[np.digitize(frame.y, (-0.5, 0.5))]
    frame[X] = frame[X].mask(random.random((rows, 3)) < gaps)
    return frame


def trained(frame, target, **settings):
    return pycore.train(frame, target, features=X, **ALL_ROWS, **settings)


def leaves_of(run, frame):
    model = run.model
    table = pycore.read_table(frame)
    return model.predictor.leaves_of(model.recipe.encode(model.recipe.sources(table)))


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("seed", range(6))
def test_a_tree_of_a_number_is_scikit_learns(seed, gaps):
    frame, depth = points(seed, gaps=gaps), 1 + seed
    theirs = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=5, random_state=0).fit(
        frame[X], frame.y
    )
    ours = trained(frame, "y", model="tree", depth=depth)
    np.testing.assert_allclose(ours.predict(frame).prediction, theirs.predict(frame[X]), atol=1e-12)
    assert len(ours.rules) == theirs.get_n_leaves()


@pytest.mark.parametrize("target", ["two", "three"])
@pytest.mark.parametrize("seed", range(3))
def test_a_tree_of_classes_is_scikit_learns_with_one_more_row_in_each_leaf(seed, target):
    frame = points(seed)
    theirs = DecisionTreeClassifier(max_depth=2, min_samples_leaf=5, random_state=0).fit(
        frame[X], frame[target]
    )
    rows = theirs.tree_.n_node_samples[theirs.apply(frame[X])][:, None]
    shares = frame[target].value_counts(normalize=True).sort_index().to_numpy()
    expected = (theirs.predict_proba(frame[X]) * rows + shares) / (rows + 1)
    ours = trained(frame, target, model="tree", depth=2).predict(frame).filter(regex="^p_")
    np.testing.assert_allclose(ours, expected, atol=1e-12)


@pytest.fixture
def textbook(monkeypatch):
    """Friedman's boosting as scikit-learn has it: no chance, no priors and no rounding."""
    plain = {"_AGREEMENT": 0, "_NOISE": 0, "_PRIOR_ROWS": 1e-9, "_PRIOR_HESSIAN": 1e-12}
    for name, value in (plain | {"_DECIMALS": 14}).items():
        monkeypatch.setattr(boosted, name, value)


@pytest.mark.parametrize("seed", range(3))
def test_boosting_is_scikit_learns(textbook, seed):
    frame = points(seed).assign(**{name: lambda f, n=name: (4 * f[n]).round() for name in X})
    assert frame[X].nunique().max() < 32  # so no bins are merged
    settings = {"model": "boosted", "trees": 15, "depth": 3, "learning_rate": 0.3, "patience": 0}
    same = {"n_estimators": 15, "max_depth": 3, "learning_rate": 0.3, "min_samples_leaf": 5}
    theirs = (
        GradientBoostingRegressor(**same, random_state=0).fit(frame[X], frame.y).predict(frame[X])
    )
    ours = trained(frame, "y", **settings).predict(frame).prediction
    np.testing.assert_allclose(ours, theirs, atol=1e-9)
    ours = trained(frame, "two", **settings | {"depth": 2}).predict(frame).p_yes
    # Cuts can tie where the residuals take two values, and scikit-learn then picks by its seed.
    ways = (GradientBoostingClassifier(**same | {"max_depth": 2}, random_state=s) for s in range(6))
    theirs = (way.fit(frame[X], frame.two).predict_proba(frame[X])[:, 1] for way in ways)
    assert min(np.abs(ours - chances).max() for chances in theirs) < 1e-9


@pytest.mark.parametrize("most_rows", [100_000, 300])
@pytest.mark.parametrize("target", ["y", "two", "three"])
def test_the_finished_trees_send_rows_where_training_did(target, most_rows, monkeypatch):
    """With merged bins, gaps and oblique cuts, and where each tree is chosen by some rows."""
    monkeypatch.setattr(boosted, "_MOST_ROWS", most_rows)
    monkeypatch.setattr(growing, "_ROWS_AT_ONCE", 700)
    frame = points(0, 2_000, gaps=0.1)
    run = fit(frame, target, features=X, trees=30, patience=0, oblique=True)
    assert any(axis.partner is not None for axis in run.model.predictor.axes)
    for part, curve in (("train", run.history.loss), ("validation", run.history.validation_loss)):
        error = run.scores[part][run.outcome.error]
        loss = error if run.outcome.classes else (error / run.outcome.spread) ** 2
        assert loss == pytest.approx(curve[-1], rel=1e-12)


def test_it_stops_early_and_keeps_the_best_trees():
    run = fit(clinic(), "cost", features=FEATURES, model="boosted")
    best = 1 + int(np.argmin(run.history.validation_loss))
    assert (run.training.ending, run.training.best_epoch) == ("early", best)
    assert len(run.model.predictor.sizes) == best == len(run.history.loss) - run.settings.patience
    assert len(fit(clinic(), "cost", trees=400, patience=0).model.predictor.sizes) == 400


def test_without_validation_rows_it_still_does_not_learn_noise():
    frame = points(0, 600).assign(y=np.random.default_rng(1).normal(size=600))
    run = fit(frame, "y", features=X, model="boosted", validation_size=0, test_size=0.5)
    assert run.rows["train"] == 300
    assert run.scores["test"]["rmse"] < 1.02 * run.scores["baseline"]["rmse"]


@pytest.mark.parametrize("model", ["tree", "boosted"])
def test_a_gap_can_be_what_tells(model):
    frame = points(0, 1_000)
    is_gap = np.random.default_rng(1).random(1_000) < 0.3
    frame = frame.assign(a=frame.a.mask(is_gap), two=np.where(is_gap, "yes", "no"))
    found = pycore.train(frame, "two", features=X, model=model)
    assert found.evaluate().value["accuracy"] == 1
    if model == "tree":
        assert found.rules.rule.tolist() == ["a is missing", "a is not missing"]
    case = {"a": None, "b": 0, "c": 0}
    assert found.predict(case).note[0] == "a is missing, left to the model as a gap"
    # A feature that never had a gap has nothing to go by but its median.
    median = frame.b[selection_of(found._model, pycore.read_table(frame)).split.train].median()
    gappy, filled = (found.predict(case | {"b": b}) for b in (None, median))
    assert re.search(r"b is missing, used -?0\.0", gappy.note[0])
    assert gappy.p_yes[0] == filled.p_yes[0]


def districts(effect, rows=12_000, levels=600):
    random = np.random.default_rng(0)
    district, x = random.integers(levels, size=rows), random.normal(size=rows)
    y = x + effect * random.normal(size=levels)[district] + random.normal(size=rows)
    frame = pd.DataFrame({"district": [f"d{code}" for code in district], "x": x, "y": y})
    frame["noise"] = random.normal(size=levels)[district]
    return pycore.read_table(frame, kinds={"district": "category"})


AS_FEATURES = {"features": ("district", "x"), "repeated_ids": "ignore"}


def test_every_level_of_hundreds_is_learned():
    run = fit(districts(2), "y", model="boosted", **AS_FEATURES)
    assert len(run.model.recipe.features[0].levels) > 550
    assert run.scores["test"]["rmse"] < 1.15  # 1 is the noise, and 2.2 knows no district


@pytest.mark.parametrize("settings", [{"trees": 100, "patience": 0}, {"depth": 6}])
def test_levels_that_tell_nothing_do_not_bring_the_outcome_in(settings):
    table = districts(0, rows=6_000)
    with_them = fit(table, "y", **settings, **AS_FEATURES)
    # As harmless as the same levels in an order that owes nothing to the outcome.
    without = fit(table, "y", **settings, features=("noise", "x"), repeated_ids="ignore")
    assert with_them.scores["test"]["rmse"] < 1.02 * without.scores["test"]["rmse"]


def test_levels_with_the_same_mean_are_still_told_apart():
    first, second = np.random.default_rng(0).integers(3, size=(2, 3_000))
    frame = pd.DataFrame({"u": np.array(list("abc"))[first], "v": np.array(list("abc"))[second]})
    frame["same"] = np.where(first == second, "yes", "no")
    found = pycore.train(frame, "same", model="boosted", repeated_ids="ignore")
    assert found.evaluate().value["accuracy"] == 1


@pytest.mark.parametrize("model", ["tree", "boosted"])
def test_a_model_file_holds_nobodys_row(model, tmp_path):
    frame = points(0, 400).assign(kind=["Canary"] * 4 + ["usual", "other"] * 198)
    frame.loc[:3, "y"] += 50
    run = fit(frame, "y", features=[*X, "kind"], model=model, depth=7, **ALL_ROWS)
    forest = run.model.predictor
    sizes = np.bincount(leaves_of(run, frame).ravel())
    assert sizes[sizes > 0].min() == 5
    assert np.count_nonzero(sizes) == len(forest.leaves)
    axes = [forest.axes[axis] for axis in forest.questions[forest.questions >= 0]]
    for axis, threshold in zip(axes, forest.thresholds, strict=True):
        assert threshold not in frame[run.model.recipe.names[axis.term]].tolist()
    pycore.Model(run).save(tmp_path / "model.json")
    assert "Canary" not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("size", [1e-200, 1e-9, 1, 1.7e9, 1e200])
def test_edges_lie_strictly_between_values_of_any_size(size):
    for count in (2, 50, 5_000):
        values = size * np.random.default_rng(count).lognormal(size=count)
        edges = edges_of(values)
        below = np.searchsorted(np.sort(values), edges)
        assert len(edges) == len(set(below)) == min(count, MOST_BINS) - 1
        assert not np.isin(edges, values).any()
    assert edges_of(np.array([3, 4, 10, 0.1 + 0.2, 0.3])).tolist() == [2, 3.5, 7]


def meets(frame, rule):
    """A rule's words, read back."""
    rows = pd.Series(True, frame.index)
    for condition in rule.split(", and "):
        name, words = condition.split(" ", 1)
        column = frame[name]
        if words.startswith("is") and column.dtype == float:
            rows &= column.isna() == (words == "is missing")
        elif words.startswith("is"):
            levels = re.split(", | n?or ", re.sub("^is (not |neither )?", "", words))
            is_denied = words.startswith(("is not", "is neither"))
            rows &= column.fillna("(missing)").isin(levels) != is_denied
        else:
            within = column.notna()
            for sign, number in re.findall(r"([>≤]) (\S+)", words):
                within &= column > float(number) if sign == ">" else column <= float(number)
            rows &= within | (column.isna() & words.endswith("(or missing)"))
    return rows


@pytest.mark.parametrize("seed", range(5))
def test_the_rules_in_words_are_true_of_the_rows(seed):
    frame = clinic(600, seed)
    ward = np.random.default_rng(seed).integers(25, size=600)
    frame = frame.assign(ward=[f"w{code}" for code in ward], cost=frame.cost + 15 * ward)
    settings = {"features": [*FEATURES, "ward"], "repeated_ids": "ignore", "depth": 6} | ALL_ROWS
    model = pycore.train(frame, "cost", **settings)
    predicted, covered = model.predict(frame).prediction, 0
    assert "ward is" in "".join(model.rules.rule)
    for rule, rows, prediction in model.rules.itertuples(index=False):
        theirs = meets(frame, rule)
        assert theirs.sum() == rows >= 5, rule
        np.testing.assert_allclose([frame.cost[theirs].mean(), *predicted[theirs]], prediction)
        covered += theirs
    assert (covered == 1).all()


def test_a_report_draws_the_tree_unless_a_leaf_is_of_one_subject(tmp_path):
    frame = clinic(300).assign(person=[f"p{row // 10}" for row in range(300)])
    frame.loc[:9, ["dose", "cost"]] = 400, 1_700
    for group, is_shown in ((None, True), ("person", False)):
        settings = {"features": FEATURES, "group": group, "repeated_ids": "ignore"} | ALL_ROWS
        pycore.train(frame, "cost", model="tree", **settings).report(frame, tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text()
        assert ("<h3>Rules</h3>" in page, "its rules: withheld" in page) == (is_shown, not is_shown)


@pytest.mark.parametrize("model", ["tree", "boosted"])
def test_too_few_rows_to_split_give_the_mean(model):
    frame = points(0, 9)
    np.testing.assert_allclose(
        trained(frame, "y", model=model).predict(frame).prediction, frame.y.mean(), atol=1e-5
    )


def test_stop_keeps_the_trees_so_far():
    table, settings = pycore.read_table(clinic()), {"target": "ill", "trees": 5_000, "patience": 0}
    job = Job(table, AllSettings(**settings), Pool())
    run = finish(job.work(), lambda _: len(job.trainer.fit.history.loss) == 7 and job.stop())
    assert (run.training.ending, len(run.model.predictor.sizes)) == ("stopped", 7)
    found = pycore.Model(run).verify(table, "tensorflow")
    assert (found["agrees"], found["backend"]) == (True, "numpy")
    assert selection_of(run.model, table).split.counts() == run.rows


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"trees": 5, "learning_rate": 2}, SettingsError, "at most 1"),
        ({"depth": 11}, SettingsError, "from 1 to 10"),
        ({"trees": 10_001}, SettingsError, "from 1 to 10,?000"),
        ({"depth": 2, "impute": "multiple"}, SettingsError, "take gaps as they are"),
        ({"members": "boosted-trees", "rounds": 10_001}, SettingsError, "at most 10,000 trees"),
        ({"impute": "keep"}, SettingsError, "Only trees"),
        ({"members": "forest"}, SettingsError, "can be 'regression'"),
        ({"members": "tree:-1"}, SettingsError, "weight above 0"),
        ({"trees": 10_000, "depth": 10, "patience": 0}, LimitError, "leaf values"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(settings, error, words):
    frame = points(0, 9_000).assign(many=[f"c{row % 9}" for row in range(9_000)])
    with pytest.raises(error, match=words):
        pycore.train(frame, "many", features=X, **settings)


@pytest.mark.parametrize(
    "damage",
    [
        lambda trees: trees["questions"].reverse(),
        lambda trees: trees["questions"].__setitem__(0, 99),
        lambda trees: trees["questions"].__setitem__(0, 0.5),
        lambda trees: trees["sizes"].append(1),
        lambda trees: trees["thresholds"].pop(),
        lambda trees: trees["leaves"].pop(),
        lambda trees: trees["moved"].__setitem__(0, 2),
        lambda trees: trees["axes"][0].update(term=3),
        lambda trees: trees["axes"][0].update(ranks=[0, 1]),
    ],
)
def test_damaged_trees_are_refused(damage, tmp_path):
    path = tmp_path / "model.json"
    pycore.train(clinic(), "ill", features=FEATURES, trees=3, patience=0).save(path)
    document = json.loads(path.read_text())
    damage(document["predictor"])
    path.write_text(json.dumps(document))
    with pytest.raises(ModelFileError, match="damaged"):
        pycore.load(path)


@pytest.mark.parametrize(
    "settings", [{"depth": 8}, {"trees": 40, "patience": 0}, {"members": "tree"}]
)
def test_the_bootstrap_finds_no_skill_in_trees_that_remember_noise(settings):
    frame = points(0, 500).assign(two=np.random.default_rng(1).choice(["yes", "no"], 500))
    scores = pycore.train(frame, "two", features=X, bootstrap=20, jobs=1, **settings).scores.auc
    assert scores["train"] > 0.62
    assert scores["optimism_corrected"] == pytest.approx(0.5, abs=0.05)


def test_the_rules_say_how_they_read_what_they_do_not_mention():
    frame = clinic(gaps=False)
    model = pycore.train(frame, "cost", features=FEATURES, depth=5, **ALL_ROWS)
    words = " ".join(model.summary().split())
    age = float(re.search(r"a missing age as ([\d.]+);", words)[1])
    site = re.search(r"a missing, rare or new site as (\w+)", words)[1]
    odd, read = frame.assign(age=None, site="mars"), frame.assign(age=age, site=site)
    assert model.predict(odd).prediction.equals(model.predict(read).prediction)


@pytest.mark.parametrize("slope", [0, 0.02])
def test_trees_say_when_a_trend_leaves_them_behind(slope):
    frame = points(0, 600).assign(day=np.arange(600) + 0.5)
    frame["y"] += slope * frame.day
    model = pycore.train(frame, "y", features=[*X, "day"], model="boosted", time_split="day")
    assert any("too low" in text and "trend" in text for text in model.warnings) == bool(slope)
    assert not any("much better" in text for text in model.warnings)
