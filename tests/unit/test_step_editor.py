"""The page's list of steps, and the formulas that a column's menu writes."""

import json

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.views import steps
from pycore.views.offers import Answers, offers_for
from tests.helpers import command
from tests.unit.test_shaping import ADULT_WOMEN, BMI, people

FRAME = people().rename(columns={"Weight": "Weight (kg)"}).replace({"east": "St John's"})
FRAME["in"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(600), "D")
FRAME["out"] = FRAME["in"] + pd.to_timedelta(np.arange(600) % 9, "D")
FRAME.loc[:9, "Height"] = None
TABLE, WEIGHT = pycore.read_table(FRAME), FRAME["Weight (kg)"]


def offered(column, label, levels=(), **fields):
    (offer,) = (offer for offer in offers_for(TABLE, column) if offer.label.startswith(label))
    return steps.shaped_for(TABLE, {offer.kind: offer.write(Answers(fields, levels))}).table


@pytest.mark.parametrize(
    ("column", "label", "answers", "is_kept"),
    [
        ("Weight (kg)", "Keep rows in", {"from": "70,5", "to": "80"}, WEIGHT.between(70.5, 80)),
        ("in", "Keep rows in", {"to": "2020-03-01"}, FRAME["in"] <= "2020-03-01"),
        ("Site", "Keep some", {"levels": ["St John's", "west"]}, FRAME.Site != "north"),
        ("Height", "Keep rows that", {}, FRAME.Height.notna()),
    ],
)
def test_a_menus_filters(column, label, answers, is_kept):
    assert list(offered(column, label, **answers)["y"].values) == list(FRAME.y[is_kept])


@pytest.mark.parametrize(
    ("column", "label", "answers", "expected"),
    [
        ("Weight (kg)", "Add its log", {}, np.log(WEIGHT)),
        ("Age", "Add bands", {"cuts": "40, 65"}, np.digitize(FRAME.Age, (40, 65))),
        ("Age", "Add a yes", {"cut": "65"}, FRAME.Age >= 65),
        ("Age", "Combine", {"sum": "-", "other": "Weight (kg)"}, FRAME.Age - WEIGHT),
        ("Height", "Add whether", {}, FRAME.Height.isna()),
        ("out", "Add the time", {}, np.arange(600) % 9),
        ("in", "Use as features", {}, FRAME["in"].dt.day_of_week),
    ],
)
def test_a_menus_columns(column, label, answers, expected):
    np.testing.assert_allclose(offered(column, label, **answers).columns[-1].values, expected)


def test_chosen_features_follow_the_steps():
    table, flags = pycore.read_table(people()), {"target": "y", "features": "Age"}
    for old, new, features in [
        ("", BMI, "Age,BMI"),
        ("", "twice = 2 * y", "Age,BMI"),
        (BMI, BMI.replace("BMI", "mass"), "Age,mass"),
        (BMI.replace("BMI", "mass"), "", "Age"),
    ]:
        flags = steps.with_step(table, flags, "derive", old, new)["settings"]
        assert flags["features"] == features


def test_a_wrong_step_is_listed_beside_the_sound_ones_and_can_be_removed():
    flags = {"derive": BMI, "filter": ADULT_WOMEN}
    wrong, sound = steps.listing(TABLE, flags)["steps"]
    assert wrong["problem"]["marked"][1] == "Weight"
    assert sound["effect"] == f"Leaves out {600 - len(FRAME.query(ADULT_WOMEN))} rows."
    assert steps.with_step(TABLE, flags, "derive", BMI, "")["settings"] == {"filter": ADULT_WOMEN}
    assert "No row" in steps.with_step(TABLE, {}, "filter", "", "Age > 200")["problem"]["text"]


def test_the_shaped_table_can_be_seen_without_training(tmp_path):
    people().to_csv(tmp_path / "t.csv", index=False)
    frame = pycore.shape(tmp_path / "t.csv", derive=BMI, filter=ADULT_WOMEN)
    assert list(frame.y) == list(people().query(ADULT_WOMEN).y)
    done = command(
        "inspect", tmp_path / "t.csv", "--derive", BMI, "--filter", ADULT_WOMEN, "--json"
    )
    found = json.loads(done.stdout)
    assert (found["rows"], found["columns"][-1]["mean"]) == (200, pytest.approx(frame.BMI.mean()))
