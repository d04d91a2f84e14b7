import io
import json
import time
import zlib
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore import limits
from pycore.errors import LimitError, ModelFileError, PycoreError
from pycore.evaluation.resampling import Pool
from pycore.learners import AllSettings
from pycore.model import storage
from pycore.model.run import FailedRun
from pycore.project import file
from pycore.project.contents import Contents
from pycore.project.kept import KeptRun, KeptTable
from pycore.project.project import Project
from pycore.settings import Reading
from pycore.work import finish
from tests.helpers import FEATURES, cells, clinic, fit

NOTES = 'Run 2 is "best".\nÜber 日本語 \U0001f600 \u2028\\n\r\n'
QUICK = {"features": FEATURES, "backend": "numpy"}


def kept_table(frame, name="clinic.csv", **reading):
    contents = Contents(io.BytesIO(frame.to_csv(index=False).encode()))
    return KeptTable(name, contents, Reading(**reading))


def opened(frame):
    project = Project()
    finish(project.open_table(kept_table(frame)))
    return project


def train(project, target, *, searches=False, **settings):
    job = project.start(AllSettings(target=target, **QUICK | settings), Pool(), searches=searches)
    return project.add(KeptRun(finish(job.attempt()), project.open, leaderboard=job.leaderboard))


def saved(project, folder):
    finish(file.save(project, folder / "work.pycore"))
    return folder / "work.pycore"


def reopened(project, folder):
    return finish(file.read(io.BytesIO(saved(project, folder).read_bytes())))


@pytest.fixture(scope="module")
def busy():
    """Every kind of run, on two readings of one file, and with a second table."""
    project = opened(clinic(90))
    train(project, "ill", folds=3, bootstrap=3)
    train(project, "cost", optimizer="sgd", learning_rate=1e4, patience=0)
    finish(project.refit(1))
    train(project, "cost", searches=True, features=("age",), folds=2)
    finish(project.open_table(replace(project.open, reading=Reading(missing=("site=west",)))))
    train(project, "cost", features=("age",), epochs=4)
    finish(project.score_on(1, kept_table(clinic(60, seed=1), "other.csv")))
    project.rename(3, "  For the\npaper ")
    project.notes, project.settings = NOTES, {"target": "cost", "epochs": "4"}
    return project


@pytest.fixture(scope="module")
def whole(busy, tmp_path_factory):
    return saved(busy, tmp_path_factory.mktemp("whole")).read_bytes()


def test_everything_comes_back_without_training(busy, whole):
    stages = set()
    back = finish(file.read(io.BytesIO(whole)), lambda progress: stages.add(progress.stage))
    opening = {"Checking the project", "Opening the runs"}
    assert stages == opening | {"Reading the table", "Checking the columns"}
    assert (back.notes, back.settings) == (NOTES, {"target": "cost", "epochs": "4"})
    assert (back.shown, back.last_number) == (5, 5)
    assert cells(back.table) == cells(busy.table)
    assert [kept.name for kept in back.runs.values()] == ["", "", "For the paper", "", ""]
    for number in (1, 3, 4, 5):
        ours, theirs = back.run(number), busy.run(number)
        assert storage.to_text(ours) == storage.to_text(theirs)
        assert ours.asked == theirs.asked
        np.testing.assert_equal(ours.trail, theirs.trail)
        assert ours.judged.extras.by_threshold == theirs.judged.extras.by_threshold
        assert ours.model.came_from(finish(back.own_table(number)))
    assert back.run(5).trail
    assert back.run(3).evaluated.extras.by_threshold
    failed = back.runs[2].run
    assert isinstance(failed, FailedRun)
    assert vars(failed) == vars(busy.runs[2].run)
    assert len(back.runs[4].leaderboard.entries) > 3
    assert back.runs[4].leaderboard == busy.runs[4].leaderboard
    assert cells(finish(back.table_to_score(1))) == cells(finish(busy.table_to_score(1)))
    assert finish(back.table_to_score(1)).rows == 60


def test_a_file_that_is_read_in_two_ways_is_stored_once(whole):
    assert whole.count(clinic(90).to_csv(index=False).encode()) == 1
    assert b"holds every row" in whole[:200]


def test_python_opens_what_the_page_holds(busy, whole, tmp_path):
    (tmp_path / "work.pycore").write_bytes(whole)
    project = pycore.open_project(tmp_path / "work.pycore")
    assert repr(project) == "<Project: 3 tables, 5 runs>"
    assert project.runs.score[2] == "diverged"
    assert project.runs.name[3] == "For the paper"
    assert project.leaderboard(4).chosen.sum() == 1
    assert project.leaderboard(1) is None
    assert project.model().settings["epochs"] == 4
    assert "west" in project.table(1)["site"].levels
    assert "west" not in project.table()["site"].levels
    assert project.model(1).verify(project.table(1))["agrees"]
    with pytest.raises(PycoreError, match="diverged"):
        project.model(2)


def test_an_empty_project_can_be_saved(tmp_path):
    pycore.Project().save(tmp_path / "empty.pycore")
    project = pycore.open_project(tmp_path / "empty.pycore")
    assert project.runs.empty
    with pytest.raises(PycoreError, match="Open a table first"):
        project.train("y")
    with pytest.raises(PycoreError, match="No run is shown"):
        project.model()


def test_saving_over_the_file_that_it_came_from(tmp_path):
    table, path = tmp_path / "clinic.csv", tmp_path / "work.pycore"
    clinic().to_csv(table, index=False, sep=";", decimal=",")
    project = pycore.Project()
    first = cells(project.open_table(table))
    table.write_text("gone")
    expected = project.train("cost", name="First", **QUICK).predict(clinic())
    project.save(path)
    project = pycore.open_project(path)
    for notes in ("x" * 5_000, "y"):
        project.open_table("penguins")
        project.notes = notes
        project.save(path)
    for each in (project, pycore.open_project(path)):
        assert (cells(each.table(1)), each.notes) == (first, "y")
        assert each.table().is_sample
        pd.testing.assert_frame_equal(each.model(1).predict(clinic()), expected, check_exact=True)
    assert sorted(found.name for found in tmp_path.iterdir()) == ["clinic.csv", "work.pycore"]


def awkward_frame():
    frame, random = clinic(120), np.random.default_rng(0)
    return frame.assign(
        **{
            "tiny": random.normal(size=120) * 1e-9,
            "a=b, (kg)": random.normal(size=120),
            "grade": pd.Categorical(["low", "mid", "high"] * 40, ["low", "mid", "high"], True),
            "remark": ['a, "b"', "two\nlines", "=1+1", "None"] * 30,
            "code": ["007", "7", "1e3", "x"] * 30,
            "smokes": [True, False] * 60,
            "visits": [0, 1, 2, 3, 5, -999] * 20,
        }
    )


@pytest.mark.parametrize("is_read_first", [False, True])
@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"missing": ["visits=-999"]},
        {"recode": {"site": {"east": "west", "west": "east"}, "visits": {0: 1, 1: 2}}},
        {"kinds": {"visits": "category"}},
    ],
)
def test_a_data_frame_gives_the_same_model_as_outside_a_project(tmp_path, reading, is_read_first):
    frame, project = awkward_frame(), pycore.Project()
    table = pycore.read_table(frame, **reading)
    project.open_table(table) if is_read_first else project.open_table(frame, **reading)
    names = [name for name in frame if name not in ("ill", "stage", "cost")]
    project.train("cost", features=names)
    project.save(tmp_path / "work.pycore")
    project = pycore.open_project(tmp_path / "work.pycore")
    assert cells(project.table()) == cells(table)
    ours, theirs = project.model(), pycore.train(table, "cost", features=names)
    pd.testing.assert_frame_equal(ours.coefficients, theirs.coefficients)
    pd.testing.assert_frame_equal(ours.predict(frame), theirs.predict(frame))
    for source in (frame, table, project.table()):
        pd.testing.assert_frame_equal(ours.evaluate(source), theirs.evaluate())


def test_a_table_that_is_refused_replaces_nothing(tmp_path):
    project = pycore.Project()
    project.open_table("penguins")
    (tmp_path / "empty.csv").touch()
    for source in (tmp_path / "empty.csv", tmp_path / "absent.csv", tmp_path):
        with pytest.raises(PycoreError):
            project.open_table(source)
    with pytest.raises(PycoreError, match="already read"):
        project.open_table(pycore.read_table(clinic()), missing=["age=55"])
    with pytest.raises(PycoreError, match="'size'"):
        project.open_table(pd.DataFrame({"size": ["3 kg", "4 cm", "5 kg", "6 cm"] * 5}))
    assert project.table().name == "penguins"


def test_a_data_frame_can_be_read_in_another_way_without_repeating_a_recode(tmp_path):
    swap = ("site:east=west", "site:west=east")
    table, project = pycore.read_table(clinic(), recode=swap), Project()
    finish(project.open_table(KeptTable.of_table(table)))
    train(project, "cost")
    project = reopened(project, tmp_path)
    how = Reading(recode=swap, missing=("site=north",), kinds=("age=category",))
    finish(project.open_table(replace(project.open, reading=how)))
    assert cells(project.table) == cells(pycore.read_table(clinic(), **how.changed()))
    finish(project.score_on(1, project.runs[1].table))
    assert cells(finish(project.table_to_score(1))) == cells(table)


def test_a_run_brings_back_its_reading_and_leaves_automatic_settings_open(tmp_path):
    project = opened(clinic())
    train(project, "ill", features=(), hidden=(3,), epochs=2)
    finish(project.open_table(replace(project.open, reading=Reading(missing=("site=west",)))))
    train(project, "ill")
    for each in (reopened(project, tmp_path), project):
        settings = finish(each.restore(1))
        assert settings.changed() == {
            "target": "ill",
            "hidden": (3,),
            "epochs": 2,
            "backend": "numpy",
        }
        assert each.run(1).settings.learning_rate
        assert cells(each.table) == cells(pycore.read_table(clinic()))
        assert each.run(1).model.came_from(each.table)
        finish(each.restore(2))
        assert each.table["site"].levels == ("east", "north")


def test_an_opened_model_finds_its_table_as_it_was_read(tmp_path):
    text = clinic().to_csv(index=False).encode()
    run = fit(pycore.read_table(text, missing=["site=west"]), "ill", features=FEATURES)
    project = Project()
    finish(project.add_model(storage.from_text(storage.to_text(run))))
    project = reopened(project, tmp_path)
    assert finish(project.restore(1)) is None
    finish(project.open_file(kept_table(clinic())))
    project = reopened(project, tmp_path)
    assert finish(project.restore(1)) == run.asked
    assert project.table.reading.missing == ("site=west",)


def test_default_labels_show_how_runs_differ():
    project = pycore.Project()
    project.open_table(clinic())
    project.train("ill", **QUICK)
    project.train("ill", seed=7, **QUICK)
    project.train("ill", features=["age", "site"])
    project.train("ill", l2=0.1, **QUICK)
    project.train("ill", name="Mine", seed=8, **QUICK)
    project.train("cost", seed=7, **QUICK)
    project.open_table(clinic(), missing=["age=55"])
    project.train("ill", **QUICK)
    assert list(project.runs.name) == [
        "Logistic regression",
        "Logistic regression, seed 7",
        "Logistic regression, without 'dose'",
        "Logistic regression, L2 0.1",
        "Mine",
        "Linear regression",
        "Logistic regression, extra missing values age=55",
    ]
    project.rename(5, "")
    assert project.runs.name[5] == "Logistic regression, seed 8"


def test_a_deleted_run_takes_its_rows_with_it_and_its_number_is_not_used_again(tmp_path):
    project, path = pycore.Project(), tmp_path / "work.pycore"
    project.open_table("penguins")
    project.train("species", optimizer="exact")
    project.open_table(clinic().replace("north", "a secret"))
    project.train("ill", **QUICK)
    project.open_table("penguins")
    project.save(path)
    assert b"a secret" in path.read_bytes()
    project.delete(2)
    project.save(path)
    assert b"a secret" not in path.read_bytes()
    project = pycore.open_project(path)
    project.train("species", optimizer="exact", l2=0.1)
    assert list(project.runs.index) == [1, 3]
    for number in (0, 2):
        for action in (project.delete, project.model, project.table, project.leaderboard):
            with pytest.raises(PycoreError, match=f"There is no run {number}"):
                action(number)


def refusal(content, kind=ModelFileError):
    with pytest.raises(kind) as refused:
        finish(file.read(io.BytesIO(content)))
    return str(refused.value)


def places_in(whole):
    """Spread through the file, and everywhere near its ends."""
    ends = [*range(40), *range(len(whole) - 40, len(whole))]
    return ends + np.random.default_rng(0).integers(len(whole), size=100).tolist()


def test_a_file_that_is_cut_short_or_has_grown_is_refused(whole):
    for place in places_in(whole):
        assert "damaged" in refusal(whole[:place]), place
    assert "damaged" in refusal(whole + b"\n")
    assert "damaged" in refusal(whole.replace(b"\n", b"\r\n"))


def test_one_flipped_bit_anywhere_is_refused(whole):
    for place in places_in(whole):
        flipped = bytearray(whole)
        flipped[place] ^= 1
        assert "damaged" in refusal(bytes(flipped)), place


def checked(value):
    text = json.dumps(value).encode()
    return b"%08x %s\n" % (zlib.crc32(text), text)


def with_index(whole, path, value):
    """The file with one entry of its index changed, under a checksum that is right."""
    first, line, rest = whole.split(b"\n", 2)
    holder = index = json.loads(line[9:])
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value(index) if callable(value) else value
    return first + b"\n" + checked(index) + rest


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("open",), 9),
        (("open",), -1),
        (("shown",), 9),
        (("last_number",), 1),
        (("parts",), []),
        (("parts", 0, "size"), -1),
        (("parts", 0, "size"), 10**30),
        (("parts", 0, "size"), "9"),
        (("tables",), None),
        (("tables", 0, "part"), "nowhere"),
        (("tables", 0, "part"), lambda index: index["runs"][0]["part"]),
        (("tables", 0, "reading", "header"), "x"),
        (("runs", 0, "number"), 2),
        (("runs", 0, "number"), 0),
        (("runs", 0, "name"), 3),
        (("runs", 0, "table"), 9),
        (("runs", 0, "extras"), None),
        (("runs", 0, "part"), lambda index: index["tables"][0]["part"]),
        (("runs", 0, "part"), lambda index: index["runs"][3]["part"]),
        (("runs", 1, "table"), None),
        (("runs", 3, "leaderboard", "entries"), []),
        (("runs", 3, "leaderboard", "entries", 0, "scores"), {}),
        (("runs", 3, "leaderboard", "entries", 0, "scores", "rmse"), "low"),
        (("runs", 3, "leaderboard", "entries", 0, "settings", "model"), None),
    ],
)
def test_a_wrong_index_is_refused(whole, path, value):
    message = refusal(with_index(whole, path, value))
    assert message.startswith("The project file is damaged")
    assert "Save the project again" in message


def test_a_newer_project_is_refused_but_a_field_that_was_added_is_not(whole):
    message = refusal(whole.replace(b"project 1\n", b"project 2\n", 1))
    assert "format 2, from a newer Pycore Lab" in message
    message = refusal(with_index(whole, ("tables", 0, "reading", "dialect"), "x"))
    assert "the setting 'dialect'" in message
    assert "newer" in message
    assert len(finish(file.read(io.BytesIO(with_index(whole, ("colour",), "red")))).runs) == 5


def test_limits_are_refused_quickly(busy, whole, tmp_path):
    with (tmp_path / "huge.pycore").open("wb") as huge:
        huge.truncate(limits.PROJECT_BYTES.most + 1)  # sparse, so it takes no room
    many = with_index(whole, ("runs",), lambda index: index["runs"][:1] * 1_001)
    began = time.process_time()
    for way_in in (pycore.open_project, pycore.Project().open_table):
        with pytest.raises(LimitError, match="16,000,000,000"):
            way_in(tmp_path / "huge.pycore")
    assert "1,001 runs" in refusal(many, LimitError)
    assert "the index is over" in refusal(b"pycore-project 1\n" + b"x" * 33_000_000, LimitError)
    body = whole.removesuffix(checked(asdict(file.Desk.of(busy))))
    assert "1,000,001 characters" in refusal(body + checked({"notes": "x" * 1_000_001}), LimitError)
    assert time.process_time() - began < 3


def test_what_could_not_be_opened_is_not_saved(busy, whole, tmp_path):
    (tmp_path / "work.pycore").write_bytes(whole)
    long_names = {1: replace(busy.runs[1], name="x" * 33_000_000)}
    for project in (replace(busy, notes="x" * 1_000_001), replace(busy, runs=long_names)):
        with pytest.raises(LimitError):
            saved(project, tmp_path)
    assert (tmp_path / "work.pycore").read_bytes() == whole
    full = replace(busy, runs=dict.fromkeys(range(1, 1_001), busy.runs[1]))
    with pytest.raises(LimitError, match="Delete some"):
        full.start(AllSettings(target="ill"), Pool())


def test_a_model_is_no_project_and_a_project_no_model(busy, whole, tmp_path):
    (tmp_path / "work.pycore").write_bytes(whole)
    storage.save(busy.run(1), tmp_path / "model.json")
    with pytest.raises(ModelFileError, match=r"This is a model.*pycore\.load"):
        pycore.open_project(tmp_path / "model.json")
    with pytest.raises(ModelFileError, match=r"This is a project.*open_project"):
        pycore.load(tmp_path / "work.pycore")
    with pytest.raises(PycoreError, match=r"This is a project.*open_project"):
        pycore.Project().open_table(tmp_path / "work.pycore")
    with pytest.raises(ModelFileError, match="No such file"):
        pycore.open_project(tmp_path / "absent.pycore")
    with pytest.raises(PycoreError, match=r"work\.pycore"):
        pycore.Project().save(tmp_path / "work.csv")


# A step of the page's slider, whose scores a run keeps, and a value between two steps.
@pytest.mark.parametrize("threshold", [0.05, 0.123])
@pytest.mark.parametrize("way", ["as it is", "reopened", "refitted", "from a model file"])
def test_resampled_scores_follow_a_saved_threshold(tmp_path, threshold, way):
    project, checks = opened(clinic(200)), {"folds": 3, "repeats": 2, "bootstrap": 5}
    number = train(project, "ill", **checks)
    before = project.run(number).scores
    if way == "refitted":
        number = finish(project.refit(number))
    if way == "from a model file":
        number = finish(project.add_model(storage.from_text(storage.to_text(project.run(1)))))
    if way != "as it is":
        project = reopened(project, tmp_path)
    finish(project.decide(number, threshold, None, Pool()))
    expected = project.run(train(project, "ill", threshold=threshold, **checks)).scores
    run = reopened(project, tmp_path).run(number)
    assert run.judged.scores == expected
    assert run.settings.threshold == run.asked.threshold == threshold
    for name in ("cross_validation", "optimism_corrected"):
        assert expected[name]["accuracy"] < before[name]["accuracy"] - 0.05
