"""With two classes, answers run no, unsure, yes as the risk rises."""

import json

import numpy as np
import onnx
import pytest

import pycore
from pycore.charts import quality
from pycore.evaluation import curves
from pycore.evaluation.scores import Scored
from pycore.outcomes.classes import Classes
from pycore.outcomes.unsure import cut_points, rule_words
from pycore.settings import Settings
from pycore.views.forms import case_view
from tests.calculator import calculated, needs_node
from tests.helpers import FEATURES, clinic

LOGITS = np.concatenate([[-800], np.linspace(-12, 12, 1201), [800]])


def answers(threshold, floor, event=1):
    labels = ("no", "yes") if event else ("yes", "no")
    outputs = np.zeros((2, len(LOGITS)))
    outputs[event] = LOGITS
    outcome = Classes("y", (0.5, 0.5), labels, event)
    return outcome.columns(outputs, Settings(threshold=threshold, confidence=floor))


def test_answers_rise_with_the_risk_and_the_band_surrounds_the_threshold():
    draw = np.random.default_rng(0)
    for threshold in (0, 1e-4, 0.5, 1, *draw.random(12)):
        before = np.zeros(len(LOGITS), bool)
        for floor in sorted((0, 0.5, 0.5 + 1e-16, 1, *draw.random(10))):
            found = answers(threshold, floor, event=int(draw.integers(2)))
            ranks = np.array([("no", "unsure", "yes").index(a) for a in found["prediction"]])
            assert np.all(np.diff(ranks) >= 0), (threshold, floor)
            assert np.all(found["p_yes"][ranks == 2] >= threshold)
            assert np.all(found["p_yes"][ranks == 0] <= threshold)
            assert np.all((ranks == 1)[before]), "a higher floor answered more"
            before = ranks == 1


@pytest.mark.parametrize("floor", [0, 0.3, 0.5, 0.55, 0.7, 0.8, 0.99, 1])
def test_at_one_half_the_floor_is_the_least_probability_of_an_answer(floor):
    found = answers(0.5, floor)
    highest = np.maximum(found["p_no"], found["p_yes"])
    assert [a == "unsure" for a in found["prediction"]] == (highest < floor).tolist()


def test_the_band_is_stated():
    # Odds of 1 to 4, times 3/7 and 7/3.
    assert cut_points(0.2, 0.7) == pytest.approx((3 / 31, 7 / 19))
    assert "unsure from 9.7% to 36.8%" in rule_words(("0", "1"), 1, 0.2, 0.7)


@needs_node
def test_the_exports_follow(tmp_path):
    frame = clinic()
    settings = {"threshold": 0.2, "confidence": 0.7, "backend": "numpy"}
    model = pycore.train(frame, "ill", features=FEATURES, **settings)
    expected = model.predict(frame)
    assert set(expected.prediction) == {"no", "unsure", "yes"}
    model.export(tmp_path / "model.onnx", to="onnx")
    held = {p.key: json.loads(p.value) for p in onnx.load(tmp_path / "model.onnx").metadata_props}
    is_inside = expected.p_yes.between(*held["cut_points"], inclusive="neither")
    assert list(is_inside) == list(expected.prediction == "unsure")
    model.export(tmp_path / "model.html", to="html")
    found = calculated(
        tmp_path / "model.html", json.loads(frame[[*FEATURES]].to_json(orient="values"))
    )
    assert [answer["prediction"] for answer in found] == list(expected.prediction)


def test_coverage_counts_the_answers_that_predict_gives():
    outcome = Classes("y", (0.5, 0.5), ("no", "yes"), 1)
    truth = np.random.default_rng(0).integers(2, size=len(LOGITS))
    scored = Scored(outcome, truth, np.stack([0 * LOGITS, LOGITS]), threshold=0.2)
    given = np.array(answers(0.2, 0.7)["prediction"])
    is_answered, is_right = given != "unsure", given == np.array(outcome.labels)[truth]
    (answered,), (right,) = curves.coverage(scored, np.array([0.7]))
    assert (answered, right) == pytest.approx((is_answered.mean(), is_right[is_answered].mean()))
    assert "unsure from 9.7% to 36.8%" in str(quality.coverage(scored, 0.7))


def test_the_case_form_states_the_band_and_takes_a_level_as_listed():
    frame = clinic()
    table = pycore.read_table(frame, recode=["site:west=east", "site:east=west"])
    settings = {"threshold": 0.2, "confidence": 0.7, "backend": "numpy"}
    model = pycore.train(table, "ill", features=["site"], **settings)
    answer, bars, rule, *_ = case_view(model._run.model, {"site": "west"})
    expected = model.predict({"site": "east"})
    assert answer["text"] == f"ill: {expected.prediction[0]}"
    assert bars["items"][1]["share"] == expected.p_yes[0]
    assert "unsure from 9.7% to 36.8%" in rule["text"]
