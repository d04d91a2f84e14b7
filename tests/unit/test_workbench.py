"""The page's requests without a page: every view, for many kinds of table and model."""

import io
import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from pycore.charts.explore import correlation_matrix
from pycore.model import storage
from pycore.workbench.exchange import Workbench
from tests.helpers import clinic


class Bench:
    def __init__(self):
        self.workbench, self.count, self.events = Workbench(), 0, []

    def send(self, op, file=None, **body):
        self.count += 1
        request = json.dumps({"id": self.count, "op": op, **body})
        return self._note(self.workbench.exchange(request, file and io.BytesIO(file)))

    def _note(self, text):
        answer = json.loads(text, parse_constant=pytest.fail)
        self.events += answer["replies"]
        self.is_asleep = answer["wait"] is None or answer["wait"] > 1

    def until(self, number, *names):
        while not (
            found := [
                e for e in self.events if e["id"] == number and e["event"] in (*names, "error")
            ]
        ):
            assert not self.is_asleep
            self._note(self.workbench.exchange())
        self.events.remove(found[0])
        assert found[0]["event"] != "error", found[0]["value"]
        return found[0]["value"]

    def __call__(self, op, **body):
        self.send(op, **body)
        return self.until(self.count, "result")

    def model_file(self, trained):
        """The text that the page would download, given the answer to "train"."""
        (listed,) = (run for run in trained["project"]["runs"] if run["id"] == trained["run"])
        return self("layout", known=[])["texts"][listed["model"]]


def validate(blocks):
    for block in blocks:
        if block["kind"] == "figure":
            go.Figure(block["data"], block["layout"])  # refuses whatever Plotly's schema lacks
            assert block["caption"]
            assert "nan" not in block["caption"]
    return [block.get("title") for block in blocks]


ODD = clinic(60).assign(
    rare=[1.0] + [0.0] * 59, lone=[2.5, 3.5] + [None] * 58, huge=np.arange(60.0) ** 2 * 1e150
)
CASES = [
    (clinic(), {"target": "ill", "features": "age,site,dose", "folds": "3", "bootstrap": "3"}),
    (clinic(), {"target": "ill", "features": "age,dose", "epochs": "4"}),
    (clinic(), {"target": "stage", "features": "age,dose", "hidden": "20,3", "epochs": "4"}),
    (clinic(), {"target": "stage", "features": "age", "epochs": "1"}),
    (clinic(), {"target": "cost", "features": "age", "degree": "3"}),
    (
        clinic(),
        {
            "target": "cost",
            "features": "age,dose",
            "epochs": "4",
            "test-size": "0",
            "validation-size": "0",
        },
    ),
    (clinic(), {"target": "cost", "features": "site"}),
    (ODD, {"target": "cost"}),
    (ODD, {"target": "rare"}),
    (pd.DataFrame({"x": np.arange(12), "y": 2 * np.arange(12)}), {"target": "y"}),
]


@pytest.mark.parametrize(("frame", "settings"), CASES)
def test_every_view_answers_with_valid_figures(frame, settings):
    bench, content = Bench(), frame.to_csv(index=False).encode()
    settings = settings | {"backend": "numpy"}
    bench("open", file=content, name="t.csv")
    assert bench("form", settings=settings)["error"] == ""
    for view in ("columns", "overview", "histograms", "boxes", "scatter", "correlations"):
        assert validate(bench("explore", view=view, settings=settings, parameters={}))
    assert bench("train", settings=settings)["run"] == 1
    results = bench("results", run=1)
    assert validate(results["summary"])
    assert validate(results["figures"])
    about = bench("about", run=1)
    for view in [
        "summary",
        "scores",
        "coefficients",
        "recipe",
        "curves",
        "subgroups",
        "reliance",
    ] + ["decision"] * about["classes"]:
        assert validate(bench("evaluate", run=1, view=view, parameters={}))
    assert validate(
        bench(
            "predict_case", run=1, case={field["name"]: field["value"] for field in about["case"]}
        )
    )
    assert validate(bench("predict_file", run=1, file=content, name="t.csv"))
    validate(bench("compare", runs=[1]))
    assert "Methods" in bench("take_away", run=1, what="report", file=b" ")


def test_pausing_and_stepping_never_change_a_result():
    bench, settings = (
        Bench(),
        {"target": "species", "model": "mlp", "epochs": "30", "backend": "numpy"},
    )
    bench("open", sample="penguins")
    straight = bench.model_file(bench("train", settings=settings))
    bench.send("train", settings=settings, paused=True)
    training = bench.count
    assert bench.until(training, "paused") == 1
    frame = bench.until(training, "frame")
    assert "Loss" in validate(frame["blocks"])
    assert [layer["size"] for layer in frame["network"]["layers"]][1:] == [16, 3]
    bench("control", action="step")
    assert bench.until(training, "paused") == 2
    bench("control", action="resume")
    assert bench.model_file(bench.until(training, "result")) == straight


def test_every_press_of_step_is_one_epoch_and_needs_no_waiting():
    bench = Bench()
    bench("open", sample="diabetes")
    settings = {"target": "Diabetes", "hidden": "99,99", "batch-size": "1", "backend": "numpy"}
    bench.send("train", settings=settings, paused=True)
    training = bench.count
    bench("control", action="step")  # during the first epoch
    while bench.until(training, "paused") < 2:
        pass
    bench = Bench()  # a quick run, which is still first in the queue when it pauses
    bench("open", sample="cubic")
    bench.send("train", settings={"target": "y", "epochs": "9", "backend": "numpy"}, paused=True)
    training = bench.count
    for epoch in range(1, 5):
        assert bench.until(training, "paused") == epoch
        bench("control", action="step")


def test_a_searchs_winner_says_so_when_it_is_trained_again():
    bench = Bench()
    bench("open", file=clinic(100).to_csv(index=False).encode(), name="t.csv")
    asked = {"target": "ill", "features": "age,dose", "backend": "numpy"}
    found = bench("train", settings=asked, search=True)
    first = storage.from_text(bench.model_file(found))
    compared = len(bench.workbench._state.project.kept(found["run"]).leaderboard.entries)
    assert first.chosen_from == compared > 1
    used = first.settings.to_flags()
    for settings, count in [
        (first.asked.to_flags(), compared),
        (used | {"folds": "3"}, compared),
        (asked | {"l2": "7"}, 0),
    ]:
        model = json.loads(bench.model_file(bench("train", settings=settings)))
        assert model["chosen_from"] == count


def test_correlations_are_pandas():
    frame = clinic().select_dtypes("number")
    np.testing.assert_allclose(correlation_matrix(frame.values.T), frame.corr(), atol=1e-12)
