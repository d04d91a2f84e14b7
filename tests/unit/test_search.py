"""Find a good model, and the quick check that follows a regression."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import pycore
from pycore.evaluation.resampling import Pool, run_task
from pycore.evaluation.trials import as_received, for_sending
from pycore.learners import AllSettings
from pycore.learners.average import folds_of
from pycore.project.workflows import Job
from pycore.work import finish
from tests.helpers import FEATURES, clinic, command


def curved(rows=700, seed=0):
    x, y = make_friedman1(rows, 6, noise=0.5, random_state=seed)
    return pd.DataFrame(x.round(3)).add_prefix("x").assign(y=(y + 6 * (x[:, 5] > 0.7)).round(3))


def job_of(frame, target, pool=None, **settings):
    asked = AllSettings(target=target, **settings)
    return Job(pycore.read_table(frame), asked, pool or Pool(), searches=True)


@pytest.fixture(scope="module")
def searched():
    job, stages, boards = job_of(curved(), "y"), [], []

    def watch(progress):
        stages.append(progress.stage)
        if job.leaderboard and not any(job.leaderboard is board for board in boards):
            boards.append(job.leaderboard)

    return job, finish(job.work(), watch), stages, boards


def test_the_most_accurate_is_chosen_and_is_an_average_where_that_helps(searched):
    job, run, *_ = searched
    finished = [entry for entry in job.leaderboard.entries if not entry.was_dropped]
    errors = [entry.scores["rmse"] for entry in finished]
    assert errors == sorted(errors)
    assert (finished[0].chosen, finished[0].title) == (True, run.title)
    assert len(run.settings.members) > 1
    titles = " ".join(entry.title for entry in job.leaderboard.entries)
    for kind in ("Linear regression", "splines", "Decision tree", "Boosted", "Neural network"):
        assert kind in titles
    plain = pycore.train(curved(), "y").evaluate().value["rmse"]
    assert run.scores["test"]["rmse"] < 0.45 * plain


def test_the_hopeless_are_dropped_early_and_the_board_fills_as_it_goes(searched):
    job, _, _, boards = searched
    (plain,) = (entry for entry in job.leaderboard.entries if entry.title == "Linear regression")
    assert (plain.was_dropped, plain.scores["folds"]) == (True, 1)
    assert [len(board.entries) for board in boards[:2]] == [1, 2]
    assert {board.winner.scores["folds"] for board in boards} == {1, 2, 3, 4, 5}


def test_the_winner_is_made_of_the_folds_models_and_can_be_made_again(searched):
    _, run, stages, _ = searched
    assert "Fitting the members" not in stages
    again = pycore.train(curved(), **run.asked.changed())
    pd.testing.assert_frame_equal(
        again.predict(curved(50, 1)), pycore.Model(run).predict(curved(50, 1)), check_exact=True
    )


def test_a_refit_of_an_average_learns_from_every_row(searched):
    model, new = pycore.Model(searched[1]), curved(2_000, 1)
    refitted = model.refit(curved())
    assert refitted.settings["rounds"]
    assert refitted.evaluate(new).value["rmse"] < 0.95 * model.evaluate(new).value["rmse"]


def test_the_leaderboard_is_scikit_learns_cross_validation_of_the_training_rows():
    frame = clinic(gaps=False)
    job = job_of(frame, "cost", features=("age", "dose"))
    finish(job.work())
    (plain,) = (entry for entry in job.leaderboard.entries if entry.title == "Linear regression")
    rows = frame.iloc[job.selection.split.train]
    folds = PredefinedSplit(folds_of(job.selection, job.selection.split.train))
    predicted = cross_val_predict(LinearRegression(), rows[["age", "dose"]], rows.cost, cv=folds)
    assert plain.scores["rmse"] == pytest.approx(np.sqrt(np.mean((predicted - rows.cost) ** 2)))


def test_the_simplest_that_is_not_clearly_worse_is_offered():
    _, board = pycore.find_model("cubic", "y")
    assert board.index[board.simplest].tolist() == ["Polynomial regression, degree 3"]
    _, board = pycore.find_model(clinic(), "cost", features=FEATURES, jobs=1)
    (settings,) = board.settings[board.simplest]
    assert "p" in pycore.train(clinic(), "cost", features=FEATURES, **settings).coefficients
    assert pycore.find_model("rings", "class", jobs=1)[0].evaluate().value["accuracy"] > 0.95


def test_no_test_row_has_a_say():
    frame = curved(200)
    job = job_of(frame, "y")
    run, spoiled = finish(job.work()), frame.copy()
    spoiled.loc[job.selection.split.test, "y"] = frame.y.mean()
    model, board = pycore.find_model(spoiled, "y", jobs=1)
    assert board.rmse.tolist() == [entry.scores["rmse"] for entry in job.leaderboard.entries]
    pd.testing.assert_frame_equal(model.predict(frame), pycore.Model(run).predict(frame))


@pytest.mark.parametrize("validation_size", [0, 0.1])
def test_the_search_finds_nothing_in_shuffled_outcomes(validation_size):
    tested, of_trees = [], []
    for seed in range(25):
        frame = clinic(300, seed)
        frame["ill"] = frame.ill.sample(frac=1, random_state=seed).values
        settings = {"folds": 3, "test_size": 0.6, "validation_size": validation_size}
        model, board = pycore.find_model(frame, "ill", features=FEATURES, jobs=1, **settings)
        tested.append(model.evaluate().value["auc"])
        of_trees += board.auc[board.index.str.startswith("Boosted")].tolist()
    assert np.mean(tested) == pytest.approx(0.5, abs=0.03)
    # Had they stopped by the rows that they are scored on, they would seem to have some skill.
    assert np.mean(of_trees) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("folds", [1, 2])
def test_stop_keeps_the_best_so_far_with_no_more_training(folds):
    job, later = job_of(curved(), "y"), []
    work = job.work()
    while True:
        next(work)
        board = job.leaderboard
        if board and board.winner.scores["folds"] == folds and "Neural" in repr(board):
            break
    assert job.stop()
    run = finish(work, later.append)
    assert job.leaderboard.was_stopped
    assert job.leaderboard.winner.scores == board.winner.scores
    assert run.settings.bags == folds
    assert "Fitting the members" not in {progress.stage for progress in later}
    assert pycore.Model(run).verify(curved())["agrees"]


class Elsewhere(Pool):
    """Every result comes as JSON, as it does from another of the page's workers."""

    def _work(self, selection):
        for number, task in enumerate(self.tasks):
            result = finish(run_task(selection, json.loads(json.dumps(task))))
            self.results[number] = as_received(json.loads(json.dumps(for_sending(result))))
            yield


def test_other_workers_give_the_same_model():
    frame, settings = clinic(), {"features": FEATURES}
    frame["cost"] += 300 * (frame.age > 60) * (frame.site == "east")
    here, board = pycore.find_model(frame, "cost", jobs=1, **settings)
    assert here.settings["model"] == "average"
    in_processes, same = pycore.find_model(frame, "cost", jobs=2, **settings)
    pd.testing.assert_frame_equal(same, board)
    by_json = pycore.Model(finish(job_of(frame, "cost", Elsewhere(), **settings).work()))
    for model in (in_processes, by_json):
        pd.testing.assert_frame_equal(model.predict(frame), here.predict(frame))


def test_an_average_of_regressions_is_the_mean_of_their_predictions():
    frame = clinic(gaps=False)
    job = Job(
        pycore.read_table(frame),
        AllSettings(target="cost", features=("age", "dose"), members="regression", bags=3),
        Pool(),
    )
    model, train = pycore.Model(finish(job.work())), job.selection.split.train
    folds, x = folds_of(job.selection, train), frame[["age", "dose"]]
    fitted = (train[folds != fold] for fold in range(3))
    each = [LinearRegression().fit(x.iloc[r], frame.cost.iloc[r]).predict(x) for r in fitted]
    np.testing.assert_allclose(model.predict(frame).prediction, np.mean(each, axis=0))


def underfits(model):
    return "underfitting" in [notice.code for notice in model.notices]


def test_train_says_when_a_flexible_model_does_clearly_better(tmp_path):
    assert underfits(pycore.train(curved(), "y"))
    assert not underfits(pycore.train(curved(), "y", model="tree"))
    curved().to_csv(tmp_path / "t.csv", index=False)
    line = ("train", tmp_path / "t.csv", "--target", "y", "--out", tmp_path / "m.json")
    assert "A flexible model does clearly better" in command(*line).stderr
    assert underfits(pycore.load(tmp_path / "m.json"))
    notices = json.loads(command(*line, "--json").stdout)["notices"]
    assert [n["choices"][0]["flags"] for n in notices if n["code"] == "underfitting"] == [
        "--model boosted"
    ]


@pytest.mark.parametrize("target", ["ill", "stage", "cost"])
def test_train_says_nothing_where_a_regression_is_right(target):
    frames = (clinic(150 + 40 * seed, seed, gaps=False) for seed in range(20))
    assert not any(underfits(pycore.train(frame, target, features=FEATURES)) for frame in frames)


def test_wild_errors_do_not_get_a_regression_offered():
    frame = curved(1_000)
    frame.loc[::100, "x3"] = 30  # slips, at which a line is far out and trees are not
    _, board = pycore.find_model(frame, "y", jobs=1)
    assert board.rmse[board.simplest].item() <= 1.15 * board.rmse.iloc[0]
    assert board.rmse[~board.dropped].is_monotonic_increasing
    assert board.rmse[board.dropped].is_monotonic_increasing
    frame = curved(1_000)
    frame.loc[job_of(frame, "y").selection.split.validation[0], "x3"] = 30
    assert underfits(pycore.train(frame, "y"))
