"""The Train step leaves the test rows unspent, and a project counts the runs that spend them."""

import json
import pickle

import pytest

import pycore
from pycore.evaluation.trainer import selection_of
from tests.helpers import FEATURES, clinic, fit
from tests.unit.test_workbench import Bench

SEVERAL = "runs scored on this table's test rows"


def opened(frame):
    bench = Bench()
    bench("open", file=frame.to_csv(index=False).encode(), name="clinic.csv")
    return bench


def verdict(bench, run):
    return bench("evaluate", run=run, view="summary", parameters={})[0]["text"]


@pytest.mark.parametrize("target", ["ill", "cost"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"epochs": "20"}, {"validation-size": "0"}, {"validation-size": "0", "folds": "3"}],
)
def test_the_train_step_is_the_same_whatever_the_test_rows_hold(target, settings):
    frame = clinic(gaps=False)[[*FEATURES, target]]
    run = fit(frame, target, validation_size=float(settings.get("validation-size", 0.15)))
    test = selection_of(run.model, pycore.read_table(frame)).split.test
    spoiled = frame.copy()
    spoiled.loc[test, ["age", "dose"]] = frame.loc[test[::-1], ["age", "dose"]].to_numpy()
    shown, verdicts = [], []
    for table in (frame, spoiled):
        bench = opened(table)
        trained = bench("train", settings={"target": target, "backend": "numpy"} | settings)
        shown.append([bench("results", run=1), trained["project"]["runs"][0]["score"]])
        verdicts.append(verdict(bench, 1))
    assert shown[0] == shown[1]
    assert verdicts[0] != verdicts[1]
    named = "validation rows" if "validation-size" not in settings else "training rows"
    assert named in shown[0][0]["summary"][0]["text"]


def test_runs_are_counted_once_each_when_their_test_scores_are_seen():
    bench, usual = opened(clinic()), {"target": "ill", "features": "age,dose"}
    changes = [{}, {"features": "age"}, {"seed": "7"}, {"folds": "3"}, {"target": "cost"}]
    for change in changes:
        bench("results", run=bench("train", settings=usual | change)["run"])
    assert SEVERAL not in verdict(bench, 1)
    for same in (4, bench("refit", run=1)["run"], 5):
        assert SEVERAL not in verdict(bench, same)
    assert f"one of 2 {SEVERAL}" in verdict(bench, 2)
    bench("delete", run=2)
    bench("see_test_rows", run=3)
    layout = bench("layout", known=[])
    assert len(json.loads(layout["head"].split("\n")[1][9:])["tested"]) == 4
    assert f"one of 3 {SEVERAL}" in verdict(bench, 1)


def test_training_rows_give_no_calibration_slope():
    bench = opened(clinic()[[*FEATURES, "ill"]])
    for share, has_slope in (("0", False), ("0.2", True)):
        settings = {"target": "ill", "test-size": share, "validation-size": "0"}
        run = bench("train", settings=settings)["run"]
        curves = json.dumps(bench("evaluate", run=run, view="curves", parameters={}))
        assert ("Slope" in curves) == has_slope


def test_a_python_project_counts_and_saves_what_was_seen(tmp_path):
    project = pycore.Project()
    project.open_table(clinic())
    first, second, _ = (project.train("ill", features=FEATURES[:n]) for n in (1, 2, 3))
    assert project.runs.score.size == 3
    first.evaluate()
    project.save(tmp_path / "work.pycore")
    again = pycore.open_project(tmp_path / "work.pycore")
    assert f"one of 2 {SEVERAL}" in " ".join(again.model(3).summary().split())
    second.report(project.table(), tmp_path / "report.html")
    assert "one of 2 runs scored" in (tmp_path / "report.html").read_text()
    second.save(tmp_path / "model.json")
    assert "one of 2 runs" in " ".join(pycore.load(tmp_path / "model.json").summary().split())
    assert b"Project" not in pickle.dumps(second)
