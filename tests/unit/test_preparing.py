import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import PolynomialFeatures

import pycore
from pycore.learners import AllSettings
from pycore.model import serial
from pycore.model.coefficients import coefficients
from pycore.randomness import Random
from pycore.recipe.selection import select
from pycore.recipe.split import Splitter
from pycore.views import methods
from tests.helpers import ALL_ROWS, FEATURES, clinic, fit


def selected(frame, target, **settings):
    return select(pycore.read_table(frame), AllSettings(target=target, **settings))


@pytest.mark.parametrize("seed", range(15))
def test_a_split_is_a_stratified_partition(seed):
    random = np.random.default_rng(seed)
    classes = random.choice(3, random.integers(40, 900), p=(0.7, 0.2, 0.1))
    split = Splitter(classes, None).split(0.2, 0.15, seed)
    assert sorted(np.concatenate(split)) == list(range(len(classes)))
    assert len(split.test) == pytest.approx(0.2 * len(classes), abs=0.5)
    assert np.bincount(classes[split.test], minlength=3) == pytest.approx(
        0.2 * np.bincount(classes), abs=1.5
    )
    assert list(split.test) == list(Splitter(classes, None).split(0.2, 0, seed).test)
    assert list(split.test) != list(Splitter(classes, None).split(0.2, 0, seed + 1).test)


def test_groups_stay_whole_in_splits_folds_and_resamples():
    random = np.random.default_rng(0)
    groups = random.integers(0, 60, 500)
    units = Splitter(random.integers(0, 2, 500), groups)
    assert sum(len(set(groups[part])) for part in units.split(0.2, 0.2, 1)) == len(set(groups))
    assert len(set(zip(groups, units.folds(5, Random(0, "")), strict=True))) == len(set(groups))
    times = np.bincount(units.resample(Random(0, "")), minlength=500)
    assert len(set(zip(groups, times, strict=True))) == len(set(groups))
    assert times.max() > 1


@pytest.mark.parametrize(
    "settings",
    [{"model": "mlp", "epochs": 15}, {"model": "polynomial", "folds": 3, "bootstrap": 3}],
)
def test_test_rows_steer_nothing(settings):
    frame = clinic()
    changed, test = frame.copy(), selected(frame, "ill").split.test
    changed.loc[test, ["age", "dose"]] += 500
    changed.loc[test, "site"] = "elsewhere"
    ours, theirs = (fit(f, "ill", features=FEATURES, **settings) for f in (frame, changed))
    assert list(ours.model.predictor.parameters) == list(theirs.model.predictor.parameters)
    assert serial.dumps(ours.model.recipe) == serial.dumps(theirs.model.recipe)
    assert ours.suggested_threshold == theirs.suggested_threshold
    assert [name for name in ours.scores if ours.scores[name] != theirs.scores[name]] == ["test"]


def test_the_preparation_is_that_of_the_training_rows():
    frame = clinic()
    ages = frame["age"][selected(frame, "ill").split.train]
    age = fit(frame, "ill", features=FEATURES).model.recipe.features[0]
    filled = ages.fillna(ages.median())
    assert (age.fill, age.center, age.scale) == pytest.approx(
        (ages.median(), filled.mean(), filled.std(ddof=0))
    )


def test_polynomial_terms_are_scikit_learns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcy"))
    table = pycore.read_table(frame)
    recipe = fit(table, "y", degree=4, scale="none").model.recipe
    expansion = PolynomialFeatures(4, include_bias=False).set_output(transform="pandas")
    expected = expansion.fit_transform(frame[list("abc")])
    names = [term.name.replace(" * ", " ") for term in recipe.terms]
    assert sorted(names) == sorted(expected)
    np.testing.assert_allclose(recipe.encode(recipe.sources(table)).T, expected[names], rtol=1e-13)


def test_useless_columns_are_left_out_with_a_reason():
    frame = clinic().assign(
        PatientID=np.arange(400) * 3,
        same=1,
        seen="2024-05-01",
        remark=[f"a remark {n}" for n in range(400)],
    )
    frame.loc[0, "seen"] = "2024-05-02"
    assert selected(frame, "ill").left_out == {
        "PatientID": "an ID or row number",
        "same": "the same in every row",
        "seen": "a date",
        "remark": "free text",
    }


def test_rare_levels_are_pooled_and_their_names_not_kept():
    frame = clinic(gaps=False)
    frame.loc[:11, "site"] = [f"tiny {n}" for n in range(12)]
    assert fit(frame, "ill", features=FEATURES).model.recipe.features[1].labels == (
        "east",
        "north",
        "west",
        "(other)",
    )


def test_a_level_of_one_row_is_never_named():
    frame = clinic(60, gaps=False)
    frame.loc[0, "site"] = "a lone clinic"
    assert fit(frame, "cost", features=["site"], **ALL_ROWS).model.recipe.features[0].levels == (
        "east",
        "north",
        "west",
    )


@pytest.mark.parametrize(
    ("name", "label", "visits"),
    [("Name", "Person {}", 12), ("USUBJID", "A-{}", 12), ("to", "p{}@x", 12), ("who", "w{}", 4)],
)
def test_a_persons_visits_stay_together_and_their_name_out_of_the_model(name, label, visits):
    frame = clinic(480)[[*FEATURES, "ill"]]
    people = np.arange(480) // visits
    table = pycore.read_table(frame.assign(**{name: list(map(label.format, people))}))
    selection = select(table, AllSettings(target="ill"))
    assert (selection.settings.features, selection.settings.group) == (FEATURES, name)
    assert not set(people[selection.split.train]) & set(people[selection.split.test])
    assert select(table, AllSettings(target="ill", repeated_ids="ignore")).settings.group is None


def test_ignoring_repeated_ids_is_part_of_a_runs_recipe():
    frame = clinic()[[*FEATURES, "ill"]].assign(patient_id=np.arange(400) // 4)
    run = fit(frame, "ill", repeated_ids="ignore")
    assert "--repeated-ids ignore" in methods.command(run)
    assert "had no effect" not in " ".join(pycore.Model(run).warnings)


def test_an_id_added_later_does_not_move_the_test_rows():
    frame = clinic()[[*FEATURES, "ill"]]
    model = pycore.train(frame, "ill")
    found = model.evaluate(frame.assign(patient_id=frame.index // 4))
    pd.testing.assert_frame_equal(found, model.evaluate())


@pytest.mark.parametrize(("factor", "shift"), [(1e150, 0), (1e-150, 0), (1e-3, 1e6)])
@pytest.mark.parametrize("optimizer", ["exact", "adam"])
def test_a_features_scale_does_not_matter(factor, shift, optimizer):
    frame = clinic()
    usual, odd = (
        fit(f, "ill", features=FEATURES, optimizer=optimizer)
        for f in (frame, frame.assign(age=frame.age * factor + shift))
    )
    assert odd.scores["test"]["log_loss"] == pytest.approx(
        usual.scores["test"]["log_loss"], rel=1e-6
    )
    assert coefficients(odd.model)[1]["estimate"] * factor == pytest.approx(
        coefficients(usual.model)[1]["estimate"], rel=1e-6
    )


def test_the_task_and_the_positive_class():
    frame = clinic().assign(
        flag=[0, 1] * 200, visits=np.arange(400) % 37, arm=["case", "control"] * 200
    )
    assert (selected(frame, "flag").settings.task, selected(frame, "flag").settings.positive) == (
        "classes",
        "1",
    )
    assert selected(frame, "flag", task="numbers").settings.task == "numbers"
    assert selected(frame, "visits").settings.task == "numbers"
    assert selected(frame, "arm").settings.positive == "case"
    assert selected(frame, "arm", positive="Control").settings.positive == "control"


@pytest.mark.parametrize(
    ("frame", "settings", "cause"),
    [
        (clinic().assign(ill="no"), {}, "one value only"),
        (clinic().iloc[:5].assign(ill=list("ababa")), {}, "too few"),
        (clinic(), {"model": "linear"}, "not numbers"),
        (clinic(), {"features": ("ill",)}, "cannot also be a feature"),
        (clinic(), {"features": ("aeg",)}, "Did you mean 'age'"),
        (clinic(), {"model": "mlp", "optimizer": "exact"}, "no exact fit"),
        (clinic(), {"hidden": (9_000, 9_000)}, "parameters"),
        (
            clinic().assign(**{n: np.sqrt(np.arange(400) + ord(n)) for n in "uvwxyz"}),
            {"degree": 20},
            "terms",
        ),
        (clinic(), {"degree": 21}, "from 1 to 20"),
        (clinic(), {"learning_rate": "nan"}, "a number"),
    ],
)
def test_what_cannot_be_done_is_explained(frame, settings, cause):
    with pytest.raises(pycore.PycoreError, match=cause):
        fit(frame, "ill", **settings)


def _warnings(frame, **settings):
    return " | ".join(pycore.Model(fit(frame, "ill", **settings)).warnings)


def test_warnings_come_when_they_apply_and_only_then():
    frame = clinic()[[*FEATURES, "ill"]]
    assert _warnings(clinic(800)[[*FEATURES, "ill"]]) == ""
    assert "Dropped 3 rows" in _warnings(frame.assign(ill=frame.ill.mask(frame.index < 3)))
    assert "'billed' alone gives the outcome away" in _warnings(
        frame.assign(billed=(frame.ill == "yes") * 50 + frame.index / 100)
    )
    assert "Copies stay on one side" in _warnings(pd.concat([frame, frame[:60]]))
    assert "identical" not in _warnings(frame[["site", "ill"]])
    assert "'patient_id' repeats" in _warnings(frame.assign(patient_id=frame.index // 4))
    assert "repeats" not in _warnings(frame.assign(patient_id=frame.index // 4), group="patient_id")
    assert "Too few rows: 39 training rows" in _warnings(frame[:60])
    assert "No better than the baseline" in _warnings(
        frame.assign(ill=frame.ill.sample(frac=1, random_state=0).values)
    )
    assert "Still improving" in _warnings(frame, epochs=5, learning_rate=0.01)
    dipping = {"hidden": (64,), "epochs": 4, "learning_rate": 0.03, "seed": 43}  # best at first
    assert "Still improving" not in _warnings(frame, **dipping)
    assert "Overfitting" in _warnings(frame[:150], hidden=(64, 64), epochs=300, patience=0)
    assert "Rarely predicts" in _warnings(frame, l2=10)
    assert "no longer calibrated" in _warnings(frame, class_weights="balanced")
    assert "flatter" in _warnings(frame, **ALL_ROWS)
    assert "--degree" in _warnings(frame, model="logistic", degree=2)


@pytest.mark.parametrize("sites", [3, 4, 5, 6])
def test_a_few_sites_are_enough_to_split_by(sites):
    frame = clinic()[["age", "dose", "ill"]].assign(site=np.arange(400) % sites)
    parts = [set(frame.site[rows]) for rows in selected(frame, "ill", group="site").split]
    assert all(parts)
    assert sum(map(len, parts)) == sites
    assert pycore.train(frame, "ill", group="site").evaluate().value["auc"] > 0.7


def test_one_tested_site_claims_no_narrow_interval():
    frame = clinic()[["age", "dose", "ill"]].assign(site=np.arange(400) % 4)
    scores = pycore.train(frame, "ill", group="site").evaluate()
    assert np.isnan(scores.low["auc"])
    assert "only 1 group of 'site'" in _warnings(frame, group="site")
    assert "only" not in _warnings(frame.assign(site=np.arange(400) % 100), group="site")
