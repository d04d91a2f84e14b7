"""Subjects and copies stay on one side of a split, and ordinary categories stay features."""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.learners import AllSettings
from pycore.recipe.selection import select
from tests.helpers import ALL_ROWS, FAULTS, command, fit


def selected(frame, target="y", **settings):
    return select(pycore.read_table(frame), AllSettings(target=target, **settings))


def notice(run, code):
    (found,) = (each for each in run.notices if each.code == code)
    return found


def subjects(seed, count, visits, *, traits=0, are_even=True):
    """Each subject has an outcome of its own, which nothing in the table predicts."""
    random = np.random.default_rng(seed)
    sizes = np.full(count, visits) if are_even else random.integers(2, 2 * visits, count)
    who = np.repeat(np.arange(count), sizes)
    columns = {"k": who + 1, "dose": random.normal(size=len(who)).round(2)}
    for trait in range(traits):
        columns[f"t{trait}"] = random.normal(size=count)[who] + random.normal(0, 0.2, len(who))
    columns["y"] = random.normal(size=count)[who] + random.normal(0, 0.3, len(who))
    return pd.DataFrame(columns).sample(frac=1, random_state=seed)


@pytest.mark.parametrize(
    ("name", "target", "group", "settings"),
    [
        ("patient-and-visit", "y", "patient_id", {"hidden": [32]}),
        ("few-patients", "score", "patient_id", {}),
        ("mice", "y", "mouse", {"hidden": [32]}),
    ],
)
@pytest.mark.parametrize("is_renamed", [False, True])
def test_new_subjects_cannot_be_predicted(name, target, group, settings, is_renamed):
    frame = pd.read_csv(FAULTS / f"{name}.csv")
    if is_renamed:
        names = {column: f"列{place}" for place, column in enumerate(frame) if column != target}
        frame, group = frame.rename(columns=names).sample(frac=1, random_state=0), names[group]
    run = fit(frame, target, **settings)
    assert run.settings.group == group
    assert run.scores["test"]["r2"] < 0.1
    ids = 2 if name == "patient-and-visit" else 1
    assert run.settings.features == tuple(frame.columns[ids:-1])


@pytest.mark.parametrize("label", [None, "rat {}"])
@pytest.mark.parametrize(
    "design",
    [
        {"count": 10, "visits": 8},
        {"count": 20, "visits": 25},
        {"count": 40, "visits": 5, "are_even": False},
        {"count": 12, "visits": 100, "traits": 3, "are_even": False},
        {"count": 3_000, "visits": 4},
    ],
)
def test_subjects_are_found_whatever_they_are_called(design, label):
    found = 0
    for seed in range(20):
        frame = subjects(seed, **design)
        if label:
            frame["k"] = frame.k.map(label.format)
        found += selected(frame).settings.group == "k"
    assert found >= 19


@pytest.mark.parametrize("count", [3, 5, 20])
def test_patients_are_subjects_however_few(count):
    frame = subjects(0, count, 20).rename(columns={"k": "Patient"})
    selection = selected(frame)
    assert (selection.settings.group, selection.settings.features) == ("Patient", ("dose",))
    assert sum(frame.Patient.iloc[rows].nunique() for rows in selection.split) == count


def test_the_coarsest_subject_is_the_group_but_an_age_or_a_visit_number_is_none():
    frame = subjects(1, 60, 4, traits=2).sort_values("k")
    random = np.random.default_rng(1)
    frame["age"] = random.integers(40, 55, 61)[frame.k]
    frame["income"] = random.permutation(90_000)[frame.k]
    frame["visit_id"] = np.arange(len(frame)) % 4
    assert selected(frame).settings.group == "k"
    assert {"age", "income", "visit_id"} < set(selected(frame).settings.features)
    frame["family_id"] = (frame.k - 1) // 4
    selection = selected(frame)
    assert (selection.settings.group, list(selection.left_out)) == ("family_id", ["k"])


@pytest.mark.parametrize(("rows", "levels"), [(300, 6), (600, 25), (5_000, 40), (20_000, 12)])
def test_neighbourhoods_ages_and_hours_stay_features(rows, levels):
    for seed in range(10):
        random = np.random.default_rng(seed)
        place = random.choice(levels, rows, p=random.dirichlet(np.full(levels, 3.0)))
        age, hour = random.integers(20, 80, rows), np.arange(rows) % 24
        area = random.normal(100, 20, rows)
        price = 25 * random.normal(size=levels)[place] + area + age + 20 * np.sin(hour / 4)
        frame = pd.DataFrame({"where": [f"n{n}" for n in place], "age": age, "hour": hour})
        frame = frame.assign(area=area, y=price + random.normal(0, 10, rows))
        assert selected(frame).settings.features == ("where", "age", "hour", "area")


def test_a_doubt_is_asked_and_each_answer_settles_it():
    path = FAULTS / "mice.csv"
    asked = notice(fit(path, "y"), "subjects")
    assert asked.column == "mouse"
    assert [choice["flags"] for choice in asked.to_json()["choices"]] == [
        "--group mouse",
        "--kinds mouse=number",
    ]
    assert "subjects" not in {each.code for each in fit(path, "y", group="mouse").notices}
    ordinary = fit(pycore.read_table(path, kinds={"mouse": "number"}), "y")
    assert (ordinary.settings.group, ordinary.settings.features[0]) == (None, "mouse")


def test_the_only_feature_and_a_feature_that_was_named_are_no_subjects():
    frame = subjects(0, 10, 6).assign(k=lambda f: f.k.map("diet {}".format))
    assert selected(frame.drop(columns="dose")).settings.group is None
    assert selected(frame, features=["k", "dose"]).settings.group is None
    assert selected(frame, features=["dose"]).settings.group == "k"


def test_no_patients_name_is_in_the_model(tmp_path):
    out = tmp_path / "model.json"
    done = command("train", FAULTS / "names.csv", "--target", "depression_score", "--out", out)
    assert "--group patient_name" in done.stderr
    assert "Family" not in out.read_text() + done.stdout + done.stderr


def test_copies_are_judged_on_the_columns_in_use():
    frame = pd.read_csv(FAULTS / "duplicates.csv")
    assert not frame.duplicated().any()
    original = frame.groupby(list("abcdef")).ngroup()
    selection = selected(frame)
    assert sum(original[rows].nunique() for rows in selection.split) == original.nunique() == 110
    assert fit(frame, "y", hidden=[32]).scores["test"]["accuracy"] < 0.7
    assert fit(frame, "y", hidden=[32], repeated_ids="ignore").scores["test"]["accuracy"] > 0.8
    marked = frame.assign(noise=np.random.default_rng(0).normal(size=len(frame)))
    assert selected(marked).copies is None
    assert selected(marked, leave_out=["noise"]).copies is not None


def test_rows_that_agree_by_chance_are_no_copies():
    for seed in range(30):
        random = np.random.default_rng(seed)
        mood = random.normal(size=800)
        answers = {
            f"q{n}": np.digitize(mood + random.normal(size=800), (-1, 0, 1)) for n in range(5)
        }
        age = random.integers(18, 70, 800)
        frame = pd.DataFrame(answers).assign(age=age, band=age // 10, y=mood > 0)
        assert frame.duplicated().any()
        assert selected(frame).copies is None


def test_copies_make_no_false_effects():
    significant = []
    for seed in range(150):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 3)), columns=list("aby"))
        model = pycore.train(pd.concat([frame] * 3), "y", **ALL_ROWS)
        significant += list(model.coefficients.p[1:] < 0.05)
    assert np.mean(significant) < 0.07


def test_a_saved_model_keeps_its_split():
    frame = pd.read_csv(FAULTS / "duplicates.csv")
    model = pycore.train(frame, "y")
    pd.testing.assert_frame_equal(model.evaluate(frame), model.evaluate())
    assert model.verify(frame, "numpy")["agrees"]


def test_an_outcome_that_names_the_group_is_not_blamed_on_few_groups():
    site = np.arange(40).repeat(10)
    frame = pd.DataFrame(
        {"site": site, "x": np.sin(np.arange(400)), "town": [f"t{n}" for n in site]}
    )
    with pytest.raises(pycore.PycoreError, match="a class of its own"):
        pycore.train(frame, "town", group="site", task="classes")
