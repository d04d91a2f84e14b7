"""Every lesson's steps are the same however they are reached, and agree with what is below them."""

import random
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import ttest_rel

from pycore.evaluation.trainer import selection_of
from pycore.lessons import LESSONS
from tests.helpers import shared
from tests.unit.student import Student, found, words_of
from tests.unit.test_workbench import validate

OTHER_INPUTS = [
    ("cubic", {"noise": 1, "points": 10}),
    ("cubic", {"a": 100, "b": -100, "noise": 0}),
    ("overfitting", {"noise": 1}),
    ("overfitting", {"noise": 0}),
    ("overfitting", {"noise": 10, "points": 28}),
    ("trees", {"shape": "xor", "noise": 1, "points": 100}),
]
CASES = [(name, {}) for name in LESSONS] + OTHER_INPUTS


def steps_of(name):
    return list(range(1, len(LESSONS[name].steps) + 1))


@cache
def forwards(name, **inputs):
    student = Student(name, **inputs)
    return {step: student.go(step) for step in steps_of(name)}


def meddle(student):
    """Reads the table in another way, changes a run, and leaves a run of their own on show."""
    project = student.project
    if project["shown"] and student.lesson in ("diabetes", "trees"):
        student("decide", run=project["shown"], threshold=0.2, confidence=None)
    first, *_, target = project["table"]["names"]
    student("reread", reading={"skip-lines": "3", "missing": f"{first}=6.3"}, settings={})
    student.train({"target": target, "features": first, "model": "tree", "seed": "7"})


@pytest.mark.parametrize(("name", "inputs"), CASES, ids=str)
def test_a_step_is_the_same_however_it_is_reached(name, inputs):
    expected, student = forwards(name, **inputs), Student(name, **inputs)
    for step in reversed(steps_of(name)):  # the first of these is as from a link
        assert student.go(step) == expected[step], step
    for step in random.Random(1).sample(steps_of(name), 4):
        meddle(student)
        assert student.go(step) == expected[step], step


@pytest.mark.parametrize(("name", "inputs"), CASES, ids=str)
def test_a_chart_in_a_step_says_what_the_same_chart_below_says(name, inputs):
    for step, screen in forwards(name, **inputs).items():
        validate(screen.lesson)
        assert "n/a" not in screen.words, step
        for title in ("Accuracy", "Confusion matrix", "Coefficients over time"):
            if any(block.get("title") == title for block in screen.lesson):
                assert screen.block(title, below=False)["caption"] == screen.block(title)["caption"]


def test_going_over_the_steps_again_trains_nothing_but_what_is_there_to_watch():
    student = Student("cubic")
    for step in steps_of("cubic"):
        student.go(step)
    before = len(student.project["runs"])
    for step in (8, 7, 6, 5, 3, 2, 1):
        student.go(step)
    assert len(student.project["runs"]) == before


def test_a_step_with_no_run_of_its_own_shows_none():
    screens = forwards("cubic")
    assert (screens[1].below, screens[2].below) == ([], [])


@pytest.mark.parametrize("inputs", [{}, *(i for name, i in OTHER_INPUTS if name == "cubic")])
def test_the_cubic_s_loss_is_the_one_on_the_chart_below(inputs):
    screens = forwards("cubic", **inputs)
    for step, pattern in {
        3: r"loss from \S+ to (\S+)\.",
        4: r"loss falls to (\S+)\.",
        7: r"loss ends at (\S+),",
        8: r"its loss is (\S+) and",
    }.items():
        screen = screens[step]
        assert found(pattern, screen.words) == screen.block("Loss")["caption"].split()[0]
        assert (
            found(r"was (\S+) ", screen.block("Error")["caption"]) == screen.stat("RMSE")["value"]
        )
        usual = found(r"mean is off by (\S+)\.", words_of(screen.below))
        assert usual == screen.stat("MAE")["baseline"]
    for step in (4, 5, 8):
        rows = screens[step].block("Learned against true", below=False)["rows"]
        assert rows[-1][-2] == screens[step].block("Loss")["caption"].split()[0]
        largest = found(r", at (\S+)\.", screens[step].block("Coefficients over time")["caption"])
        assert largest in [row[-2] for row in rows]


def test_the_diabetes_baseline_and_loss_are_given_one_way():
    screens = forwards("diabetes")
    for screen in (screens[step] for step in (6, 7, 8)):
        baseline = screen.stat("Accuracy")["baseline"]
        assert found(r"'No' is right (\S+) ", screen.words) == baseline
        assert found(r"commonest class gets (\S+)\.", screen.words) == baseline
        assert (
            found(r"(\S+) on validation rows\.", screen.words) == screen.stat("Log loss")["value"]
        )
    trained = found(r"which is now (\S+)\.", screens[5].words)
    assert screens[5].block("Loss")["caption"].startswith(trained)


def test_a_run_that_stops_early_gives_its_baseline_one_way_too():
    student = Student("diabetes")
    student.go(1)
    settings = {"target": "Diabetes", "model": "boosted", "validation-size": "0.1"}
    results = student("results", run=student.train(settings | {"learning-rate": "1"}))
    said = words_of(results["summary"] + results["figures"])
    assert "The dot marks" in said
    assert found(r"commonest class gets (\S+)\.", said) == found(r"'No' is right (\S+) ", said)


@pytest.mark.parametrize("inputs", [{}, *(i for name, i in OTHER_INPUTS if name == "overfitting")])
def test_the_polynomial_named_as_best_is_the_one_shown(inputs):
    screens = forwards("overfitting", **inputs)
    for screen, setting in ((screens[3], "degree"), (screens[4], "l2")):
        chart = next(block for block in screen.lesson if block["kind"] == "figure")
        values, errors = chart["layout"]["xaxis"]["ticktext"], chart["data"][1]["y"]
        best = values[int(np.argmin(errors))]
        assert screen.settings[setting] == best
        named = found(r"lowest (?:at degree|at L2 =|with no) (\S+) \(", screen.words)
        assert named == ("penalty" if best == "0" else best)
        assert found(r"lowest [^(]+\((\S+)\)", screen.words) == screen.stat("RMSE")["value"]
        assert screen.title in [block.get("title") for block in screen.lesson]


@pytest.mark.parametrize("inputs", [{}, *(i for name, i in OTHER_INPUTS if name == "trees")])
def test_the_trees_named_as_best_are_the_ones_shown(inputs):
    screens = forwards("trees", **inputs)
    depths, stopping, test = screens[3], screens[5], screens[7]
    assert depths.title == f"Decision tree, depth {found(r'lowest at depth (.+?) ', depths.words)}"
    for screen in (depths, stopping):
        assert found(r"lowest [^(]+\((\S+)\)", screen.words) == screen.stat("Log loss")["value"]
    kinds = {"one tree": "Decision tree", "boosted trees": "Boosted", "the network": "Neural"}
    assert test.title.startswith(kinds[found(r"the choice is (.+?)\.", test.words)])
    rivals = [depths, stopping, screens[6]]
    assert test.stat("Log loss")["value"] == min(s.stat("Log loss")["value"] for s in rivals)


def test_what_is_left_over_and_the_test_verdicts_follow_from_the_models_own_predictions():
    student = Student("trees")
    boosting, test = student.go(4), student.go(7)
    project = student.workbench._state.project

    def chances_of_truth(run, part):
        rows = project.table.take(getattr(selection_of(run.model, project.table).split, part))
        inputs = run.model.recipe.encode([rows["x1"].values, rows["x2"].values])
        return softmax(run.model.forward(inputs), axis=0)[rows["class"].values, range(rows.rows)]

    runs = [kept.run for kept in project.runs.values()]
    drawn = boosting.block("After 2 trees", below=False)["data"][2]["marker"]["size"]
    left = 1 - chances_of_truth(runs[1], "train")
    assert np.corrcoef(np.square(drawn), left)[0, 1] > 0.995
    assert f"{left.mean():.2f} after two" in boosting.words

    tree = next(run for run in runs if run.title == forwards("trees")[3].title)
    one, boosted, network = (-np.log(chances_of_truth(r, "test")) for r in (tree, *runs[-2:]))
    assert f"on them its log loss is {boosted.mean():.3f}" in test.words
    assert ttest_rel(boosted, one, alternative="less").pvalue < 0.025
    assert "Against one tree, it is better" in test.words
    assert ttest_rel(boosted, network).pvalue > 0.05
    assert "Against the network, the difference may be luck" in test.words
    assert len(project.tested) == 3  # so that Evaluate says how many were tried


def test_a_moral_is_drawn_only_where_the_runs_bear_it_out():
    assert "too much penalty" in forwards("overfitting")[4].words
    assert "too much penalty" not in forwards("overfitting", noise=10, points=28)[4].words
    assert "learning noise" not in forwards("overfitting", noise=0)[3].words
    assert "That is overfitting" in forwards("trees")[3].words
    assert "That is overfitting" not in Student("trees", noise=0).go(3).words
    assert "is the noise" not in forwards("cubic", a=100, b=-100, noise=0)[5].words


def test_no_conclusion_is_drawn_from_a_run_that_was_stopped():
    student = Student("cubic")
    short, long = (recipe["settings"] for recipe in student.plan(5))
    first = student.train(short)
    student.send("train", settings=long | {"backend": "numpy"}, paused=True)
    training = student.count
    student.until(training, "paused")
    student("control", action="stop")
    runs = [first, student.until(training, "result")["run"]]
    with pytest.raises(AssertionError, match="stopped short"):
        student("lesson_text", runs=runs, **student.place(5))
    assert student.go(5) == forwards("cubic")[5]


def test_ones_own_table_keeps_its_reading_and_shows_its_zeros_again():
    table = pd.read_csv(shared("tables/nhanes-women-2005.csv")).head(600)
    table.loc[:9, "Insulin"] = 999
    student = Student("diabetes")
    file = table.to_csv(index=False, sep=";").encode()
    student("open", name="mine.csv", file=file, reading={"missing": "Insulin=999"})
    first = {step: student.go(step) for step in (1, 3, 4, 6)}
    assert f"BloodPressure is 0 in {(table.BloodPressure == 0).sum()} rows" in first[3].words
    rows = {row[0]: row[1] for row in first[3].block("Gaps and zeros", below=False)["rows"]}
    assert rows["Insulin"] == str(table.Insulin.isna().sum() + 10)
    for step in (3, 6, 1, 4):
        assert student.go(step) == first[step]
        assert "Insulin=999" in first[step].table["asked"]["missing"]
