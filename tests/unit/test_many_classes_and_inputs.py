"""With more classes than colours, or more inputs than room, what matters most keeps its place."""

import re

import numpy as np
import pandas as pd
import pytest

import pycore
from tests.unit.test_network_diagram import ALL_TRAIN, opened, unpacked
from tests.unit.test_readable_charts import explored

GREY = "rgba(138,148,166,1.0)"
# The commonest come first and last, where a cycle of twelve colours would meet itself.
SIZES = {f"k{k:02}": 8 if 6 <= k < 13 else 20 + k for k in range(19)}


def test_the_commonest_classes_keep_one_colour_each_in_every_chart():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"y": np.repeat(list(SIZES), list(SIZES.values()))})
    frame["a"], frame["b"] = random.normal(size=(2, len(frame)))
    frame.loc[frame.index[frame.y == "k00"][3:], "b"] = np.nan  # rare in the scatter alone
    bars = explored(frame, "y", "overview")[0]
    colours = dict(zip(SIZES, bars["data"][0]["marker"]["color"], strict=True))
    own = {name: colour for name, colour in colours.items() if colour != GREY}
    assert list(own) == [name for name, size in SIZES.items() if size > 8]
    assert len(set(own.values())) == 12
    charts = {
        view: next(c for c in explored(frame, "y", view) if c["title"].startswith("a"))
        for view in ("histograms", "boxes")
    }
    for chart in charts.values():
        assert [trace["marker"]["color"] for trace in chart["data"]] == list(colours.values())
    (scatter,) = explored(frame, "y", "scatter", x="a", y="b")
    keys = {trace["name"]: trace["marker"]["color"] for trace in scatter["data"][1:]}
    assert keys == own | {"7 others": GREY}
    for chart in (bars, scatter, *charts.values()):
        assert "the other 7 are grey" in chart["caption"]


def test_the_diagram_draws_the_inputs_that_matter_most_with_their_own_weights():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 40))).add_prefix("x")
    bench = opened(frame.assign(y=3 * frame.x39 - 2 * frame.x20))
    settings = ALL_TRAIN | {"target": "y", "hidden": "4", "epochs": "40"}
    trained = bench("train", settings=settings)
    block = bench("network", settings=settings, run=trained["run"])
    inputs, hidden, _ = block["layers"]
    assert [unit["name"] for unit in inputs["units"][:2]] == ["x39", "x20"]
    assert "inputs that move the output most" in block["caption"]
    weights = re.search(r'"weights":\s*\[([^]]*)', bench.model_file(trained))[1].split(",")
    first = np.array(weights[: 41 * 4], float).reshape(41, 4)
    places = [int(unit["name"][1:]) for unit in inputs["units"]]
    drawn = unpacked(hidden["weights"], "<f4").reshape(4, -1).T
    assert drawn == pytest.approx(first[[*places, -1]], rel=1e-5)


def test_a_tiny_loss_is_not_given_as_zero():
    frame = pd.DataFrame({"x": [-2.0, -1.0, 1.0, 2.0] * 20, "y": list("aabb") * 20})
    settings = ALL_TRAIN | {"target": "y", "hidden": "8", "epochs": "150", "learning-rate": "0.1"}
    bench = opened(frame)
    figures = bench("results", run=bench("train", settings=settings)["run"])["figures"]
    (caption,) = (block["caption"] for block in figures if block.get("title") == "Loss")
    assert 0 < float(caption.split()[0]) < 0.0005


def test_one_collinear_term_takes_a_singular_verb():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 7))).add_prefix("x")
    frame["total"] = frame.sum(axis=1) + random.normal(0, 0.6, 400)
    frame["y"] = frame.x0 + random.normal(size=400)
    text = " ".join(pycore.train(frame, target="y", model="linear").warnings)
    assert "'total' largely repeats other features" in text
