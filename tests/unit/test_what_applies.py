"""The page is told only of the controls that would do something, and of each thing once."""

import numpy as np
import pandas as pd
import pytest

from pycore.learners import LEARNERS
from tests.helpers import clinic
from tests.unit.test_workbench import Bench

SHORT = {"epochs": "3", "trees": "3", "members": "regression,tree", "backend": "numpy"}


def opened(frame):
    bench = Bench()
    bench("open", file=frame.to_csv(index=False).encode(), name="t.csv")
    return bench


@pytest.mark.parametrize(
    "settings",
    [{"model": model} for model in LEARNERS if model not in ("linear", "poisson", "cox")]
    + [{"optimizer": "exact"}],
    ids=str,
)
def test_a_run_can_be_stepped_just_when_the_form_says_so(settings):
    bench, settings = opened(clinic(80)), {"target": "ill", "features": "age,dose"} | settings
    if "optimizer" not in settings:
        settings |= SHORT
    unit = bench("form", settings=settings)["unit"]
    bench.send("train", settings=settings, paused=True)
    first = bench.until(bench.count, "frame", "result")
    assert first.get("unit") == unit
    assert unit is None or first["place"].startswith(f"{unit} 1 of")


def test_while_the_event_is_not_chosen_the_form_is_for_survival_and_explore_asks_once():
    random = np.random.default_rng(0)
    states = random.choice(["alive", "died", "transplant"], 90)
    frame = {"days": random.integers(1, 900, 90), "status": states, "age": random.normal(size=90)}
    bench, settings = opened(pd.DataFrame(frame)), {"target": "days", "event": "status"}
    form = bench("form", settings=settings)
    usual = {field["name"]: field["usual"] for field in form["sections"][0]["fields"]}
    assert "Say which is the event" in form["error"]
    assert (usual["model"], usual["event-value"], usual["horizon"]) == ("cox", "", "")
    (question,) = bench("explore", view="obstacle", settings=settings, parameters={})
    settings |= question["choices"][1]["changes"]
    assert settings["event-value"] == "died"
    assert bench("explore", view="obstacle", settings=settings, parameters={}) == []


def test_train_and_the_summary_share_only_warnings_on_the_scores():
    bench = Bench()
    bench("open", sample="diabetes")
    weighted = {"class-weights": "balanced", "optimizer": "exact"}
    bench("train", settings={"target": "Diabetes"} | weighted)
    results = bench("results", run=1)
    summary = bench("evaluate", run=1, view="summary", parameters={})

    def in_view(blocks):
        return {b.get("title") or b.get("text", b["kind"]) for b in blocks if "fold" not in b}

    assert {"stats", "Confusion matrix"} <= in_view(summary)
    assert any("Diastolic" in text for text in in_view(results["summary"]))
    (shared,) = in_view(summary) & in_view(results["summary"] + results["figures"])
    assert "weights" in shared


def test_many_warnings_of_one_kind_take_one_place():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcy"))
    bench = opened(frame.assign(d=frame.a + frame.b, e=frame.a - frame.c, f=frame.b + frame.c))
    bench("train", settings={"target": "y", "optimizer": "exact"})
    summary = bench("evaluate", run=1, view="summary", parameters={})
    for blocks, in_view in ((bench("results", run=1)["summary"], 1), (summary, 0)):
        alike = [block for block in blocks if block.get("text", "").startswith("Collinearity")]
        assert len(alike) == 3
        assert sum("fold" not in block for block in alike) == in_view


def test_made_up_points_raise_no_question_about_their_event():
    bench = Bench()
    bench("open", sample="xor")
    bench("train", settings={"target": "class", "model": "tree"})
    assert not any(block.get("choices") for block in bench("results", run=1)["summary"])


def test_the_confidence_floor_has_a_view_of_its_own():
    bench = opened(clinic(80))
    bench("train", settings={"target": "ill", "optimizer": "exact"})
    charts = {
        view: [
            b["title"] for b in bench("evaluate", run=1, view=view, parameters={}) if "data" in b
        ]
        for view in ("decision", "floor")
    }
    assert charts["decision"] == ["Confusion matrix"]
    assert len(charts["floor"]) == 1
