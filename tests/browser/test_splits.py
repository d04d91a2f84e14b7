"""A run's questions about subjects, time and leaks are answered with one press."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import pycore
from tests.helpers import FAULTS


def rentals(path):
    random, hours = np.random.default_rng(0), np.arange(3_000)
    warmth = 15 + 8 * np.sin(hours / 400) + random.normal(0, 2, 3_000)
    frame = pd.DataFrame(
        {"day": pd.date_range("2023-01-01", periods=3_000, freq="h").strftime("%d/%m/%Y")}
    )
    frame["warmth"], frame["casual"] = warmth.round(1), random.poisson(warmth + hours / 100)
    frame["registered"] = random.poisson(60 + hours / 30)
    frame.assign(cnt=frame.casual + frame.registered).to_csv(path, index=False)
    return path


def answer(lab, label):
    """The last run is still shown, and done, until the engine has taken the answer."""
    heading = lab.page.get_by_role("heading", name=re.compile(r"^Run \d+:"))
    shown = heading.inner_text()
    lab.press(label)
    expect(heading).not_to_have_text(shown)
    lab.wait("done")
    lab.settle()


def test_a_leak_is_left_out_and_the_split_by_time_is_the_same_natively(lab, tmp_path):
    path = rentals(tmp_path / "bikes.csv")
    lab.visit().open(path)
    lab.train()
    assert "'casual', 'registered' together give the outcome away" in lab.text
    assert "tested on the latest rows, from April 2023 on" in lab.text
    answer(lab, "Leave them out")
    assert "give the outcome away" not in lab.text
    saved = pycore.load(lab.download("Download model", tmp_path))
    native = pycore.train(path, "cnt", leave_out=["casual", "registered"])
    assert (saved.features, saved.settings["time_split"]) == (["warmth"], "day")
    assert saved.scores.mae["test"] == pytest.approx(native.scores.mae["test"], rel=1e-9)
    answer(lab, "Split at random")
    saved = pycore.load(lab.download("Download model", tmp_path))
    assert (saved.features, saved.settings["time_split"]) == (["warmth"], "none")


def test_subjects_are_asked_about(lab, tmp_path):
    lab.visit().open(FAULTS / "mice.csv")
    lab.train()
    assert "'mouse' looks like 40 subjects" in lab.text
    lab.press("It is an ordinary feature")
    lab.train()
    assert "mouse" in pycore.load(lab.download("Download model", tmp_path)).features
