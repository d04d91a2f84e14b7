"""Rows that a model learned from never pass as an external test."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.evaluation.evaluation import LEARNED, NEW, TESTED, Evaluation
from pycore.evaluation.trainer import selection_of
from pycore.model import storage
from pycore.model.sketch import Sketch
from pycore.table.columns import Column
from pycore.table.row_keys import portable_keys
from pycore.work import finish
from tests.helpers import ALL_ROWS, FAULTS, FEATURES, clinic, command, fit, read
from tests.unit.test_workbench import Bench

NOISE, LESS_ONE = FAULTS / "noise.csv", FAULTS / "noise-less-one-row.csv"


def scored(run, other, own=None):
    other = other if isinstance(other, pycore.Table) else pycore.read_table(other)
    return finish(Evaluation.of(run, other, None if own is None else pycore.read_table(own)))


def coarse(rows, seed, columns=5):
    """Answers that many people share, and that go together."""
    random = np.random.default_rng(seed)
    mood = random.normal(size=(rows, 1))
    answers = (mood + random.normal(size=(rows, columns + 1)) > 0.3).astype(int)
    return pd.DataFrame(answers, columns=[*(f"q{n}" for n in range(columns)), "y"])


def numbers(values):
    return [Column(f"x{n}", "number", column) for n, column in enumerate(values.T)]


def test_a_lone_model_knows_its_table_less_one_row(tmp_path):
    model, path = pycore.train(NOISE, "y"), tmp_path / "model.json"
    model.save(path)
    found = json.loads(command("evaluate", path, LESS_ONE, "--json", "--details").stdout)
    assert found.keys() >= {"rows", "test", "baseline", "warnings"}
    assert "Most of these rows are from the table that the model learned" in found["warnings"][0]
    assert found["calibration"]["slope"] is None
    with pytest.warns(UserWarning, match="no external test"):
        pycore.load(path).evaluate(LESS_ONE)
    model.report(LESS_ONE, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "evaluated on 119 rows of noise-less-one-row.csv, which holds training rows" in report
    assert "(ideal 1)" not in report


def test_the_page_leaves_out_exactly_the_rows_that_were_learned_from():
    bench = Bench()
    bench("open", file=NOISE.read_bytes(), name="noise.csv")
    run = bench("train", settings={"target": "y"})["run"]
    bench("score_on", file=LESS_ONE.read_bytes(), name="less.csv", run=run)
    said = json.dumps(bench("evaluate", run=run, view="summary", parameters={}))
    assert "On 24 rows of less.csv, mostly its own test rows" in said
    assert "95 rows that the model learned from" in said


def test_shared_rows_are_found_in_any_order_and_dialect():
    own, fresh = clinic(300)[[*FEATURES, "cost"]], clinic(150, seed=1)[[*FEATURES, "cost"]]
    run = fit(own, "cost")
    mixed = pd.concat([own[::2], fresh]).sample(frac=1, random_state=0)
    mixed = mixed.assign(site=mixed.site.str.upper())[mixed.columns[::-1]]
    found = scored(run, read(mixed.to_csv(sep=";", decimal=",", index=False)), own)
    assert (found.known_as, found.shared_rows) == (NEW, 150)
    assert sorted(found.scored.truth) == sorted(fresh.cost)


def test_nothing_left_is_said_and_not_scored():
    own = clinic(200)[[*FEATURES, "cost"]]
    with pytest.raises(pycore.TableError, match=r"No row .* is left to score"):
        scored(fit(own, "cost", **ALL_ROWS), own[5:], own)


def test_new_rows_of_subjects_in_training_are_left_out():
    own = clinic(200)[[*FEATURES, "cost"]].assign(who=[f"p{n // 4}" for n in range(200)])
    later = clinic(100, seed=1)[[*FEATURES, "cost"]].assign(who=[f"p{n}" for n in range(100)])
    run = fit(own, "cost", group="who")
    unseen = set(own.who[selection_of(run.model, pycore.read_table(own)).split.test])
    found = scored(run, later, own)
    assert set(found.table["who"].texts()) == unseen | set(later.who[50:])


@pytest.mark.parametrize("columns", [2, 5, 9, 14])
def test_people_who_match_by_chance_are_kept(columns):
    own = coarse(400, 0, columns)
    run = fit(own, "y")
    for seed in range(1, 11):
        for table in (own, None):
            found = scored(run, coarse(300, seed, columns), table)
            assert (found.known_as, len(found.rows)) == (NEW, 300)


def test_a_coarse_table_is_still_known_by_its_counts_or_its_ids():
    own = coarse(400, 0)
    run = fit(own, "y")
    found = scored(run, own.sample(frac=1, random_state=0), own)
    assert (found.known_as, found.shared_rows) == (TESTED, 320)
    assert scored(run, own[:340], own).known_as == LEARNED
    own = own.assign(id=[f"a{n}" for n in range(400)])
    fresh = coarse(200, 1).assign(id=[f"b{n}" for n in range(200)])
    found = scored(fit(own, "y"), pd.concat([fresh, own[100:200]]), own)
    assert sorted(found.table["id"].texts()) == sorted(fresh.id)


def test_the_sketch_shows_a_large_overlap_and_raises_no_false_alarm():
    random, found = np.random.default_rng(0), []
    for _ in range(100):
        own, other = random.normal(size=(2, 500, 3))
        sketch = finish(Sketch.of(numbers(own)))
        half = np.vstack([own[:250], other[:250]])
        found.append([finish(sketch.share_of(numbers(rows))) > 0 for rows in (other, half)])
    alarms, power = np.mean(found, axis=0)
    assert alarms <= 0.01
    assert power >= 0.95


def test_the_sums_do_not_show_one_row_even_beside_all_the_others():
    """The best test on the row's sum wins 2Φ(1/4) - 1 = 20% more often than it is fooled."""
    random, said = np.random.default_rng(0), {True: [], False: []}
    for trial in range(1_500):
        rows, is_in = random.normal(size=(21, 4)), trial % 2 == 0
        sums = finish(Sketch.of(numbers(rows if is_in else rows[1:]))).sums
        keys = finish(portable_keys(numbers(rows)))
        places, signs = (keys >> np.uint64(1)) % len(sums), np.where(keys % 2, -1, 1)
        left = sums[places[0]] - signs[1:][places[1:] == places[0]].sum()
        said[is_in].append(left * signs[0] >= 1)
    assert 0.12 < np.mean(said[True]) - np.mean(said[False]) < 0.27


def test_two_models_one_row_apart_do_not_give_that_row_away():
    frame = clinic(60)[["age", "cost"]]
    whole, less = (fit(rows, "cost").origin for rows in (frame, frame[1:]))
    key = int(pycore.read_table(frame).row_keys(whole.kinds)[0])
    assert (int(whole.unordered_hash, 16) - int(less.unordered_hash, 16)) % 2**64 != key


def test_a_model_with_no_sketch_still_scores_other_tables():
    document = json.loads(storage.to_text(fit(NOISE, "y")))
    del document["sketch"]
    with warnings.catch_warnings(action="ignore"):
        assert len(scored(storage.from_text(json.dumps(document)), LESS_ONE).rows) == 119


def test_its_own_table_at_hand_leaves_the_shared_rows_out(tmp_path):
    project, path = pycore.Project(), tmp_path / "model.json"
    project.open_table(NOISE)
    model = project.train("y")
    model.save(path)
    honest = model.evaluate().value["auc"]
    found = json.loads(command("evaluate", path, LESS_ONE, "--json", "--trained-on", NOISE).stdout)
    assert (found["rows"], found["test"]["auc"]) == (24, honest)
    with pytest.warns(UserWarning, match="left out|no external test"):
        assert model.evaluate(LESS_ONE).value["auc"] == honest
    with pytest.warns(UserWarning, match="left out|no external test"):
        assert pycore.load(path).evaluate(LESS_ONE, trained_on=NOISE).value["auc"] == honest
    model.report(LESS_ONE, tmp_path / "report.html")
    assert "table</td><td>95</td>" in (tmp_path / "report.html").read_text()


def test_rows_dropped_for_a_gap_are_not_counted_as_test_rows():
    own = clinic(300)[[*FEATURES, "cost"]]
    run = fit(own, "cost", impute="drop")
    found, tested = scored(run, own[::-1], own), run.rows["test"]
    assert (found.known_as, len(found.rows)) == (TESTED, tested)
    assert any(f"{tested} of the {tested} rows" in notice.text for notice in found.notices)


def test_a_lone_model_knows_a_table_that_is_mostly_copies():
    def made(seed):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(200, 2)).round(2), columns=["a", "b"])
        frame["y"] = random.choice(["p", "q", "r"], 200)
        return pd.concat([frame, frame, frame[:50]])

    run = fit(made(0), "y")
    codes = [{n.code for n in scored(run, rows).notices} for rows in (made(0)[1:], made(1))]
    assert ["shared-rows" in found for found in codes] == [True, False]
