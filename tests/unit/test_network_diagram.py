"""The inside of a network, against the layers of the same model in Keras."""

import base64

import numpy as np
import pandas as pd
import pytest

import pycore
from tests.helpers import clinic, followed
from tests.unit.test_workbench import Bench

ALL_TRAIN = {"test-size": "0", "validation-size": "0", "epochs": "6", "backend": "numpy"}


def opened(frame):
    bench = Bench()
    bench("open", file=frame.to_csv(index=False).encode(), name="table.csv")
    return bench


def unpacked(text, kind="u1"):
    return np.frombuffer(base64.b64decode(text), kind)


def in_keras(frame, settings, folder):
    """The diagram, its Keras layers, and a function from raw columns to each layer's outputs."""
    import keras
    import tensorflow

    bench = opened(frame)
    trained = bench("train", settings=settings)
    (folder / "model.json").write_text(bench.model_file(trained))
    pycore.load(folder / "model.json").export(folder / "model.keras", to="keras")
    whole = keras.saving.load_model(folder / "model.keras")
    activation = settings.get("activation", "relu")
    dense = [layer for layer in whole.layers if isinstance(layer, keras.layers.Dense)]
    hidden = [layer for layer in dense if layer.activation.__name__ == activation]
    hidden = hidden[-len(settings["hidden"].split(",")) :]  # a spline has ReLUs of its own
    inside = keras.Model(whole.input, [*(layer.output for layer in hidden), whole.output])

    def outputs(cases):
        given = {name: tensorflow.constant(cases[[name]].to_numpy()) for name in whole.input}
        return [np.array(each).T for each in inside(given)]

    return bench("network", settings=settings, run=trained["run"]), hidden, outputs


def along(axis, cells):
    """What each cell stands for, read from the ticks as a person would."""
    places, texts = zip(*axis["ticks"], strict=True)
    middles = (np.arange(cells) + 0.5) / cells
    if axis["name"] == "site":
        return np.array(texts, object)[np.abs(middles[:, None] - places).argmin(axis=1)]
    return np.polyval(np.polyfit(places, np.array(texts, float), 1), middles)


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "stage", "features": "age,dose", "hidden": "5,3"},
        {"target": "ill", "features": "site,age", "hidden": "4,2", "activation": "tanh"},
        {"target": "cost", "features": "age", "hidden": "3,3", "activation": "sigmoid"},
        {"target": "cost", "task": "counts", "features": "dose", "hidden": "6", "spline": "dose"},
    ],
)
def test_each_picture_and_line_is_what_keras_has_there(settings, tmp_path):
    block, hidden, outputs = in_keras(clinic(120, gaps=False), ALL_TRAIN | settings, tmp_path)
    axes, cells = block["plane"]["axes"], block["plane"]["cells"]
    grids = np.meshgrid(*(along(axis, cells) for axis in axes))
    cases = pd.DataFrame({axis["name"]: g.ravel() for axis, g in zip(axes, grids, strict=True)})
    for layer, expected in zip(block["layers"][1:], outputs(cases), strict=True):
        for unit, own in zip(layer["units"], expected, strict=True):
            levels = (own - unit["low"]) / (unit["high"] - unit["low"]) * 255
            if layer["title"] == "Output":
                levels = levels.clip(0, 255)  # it keeps to the range of the outcome
            assert unpacked(unit["picture"]) == pytest.approx(levels, abs=0.501)
    for layer, own in zip(block["layers"][1:-1], hidden, strict=True):
        expected = np.vstack(own.get_weights()).T.ravel()
        assert unpacked(layer["weights"], "<f4") == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "stage", "hidden": "5,4"},
        {"target": "cost", "hidden": "4,3", "activation": "tanh", "interact": "age*site"},
        {"target": "ill", "hidden": "6", "scale": "none"},
    ],
)
def test_each_response_is_what_moving_the_raw_column_does_in_keras(settings, tmp_path):
    frame = clinic(120, gaps=False)
    settings = ALL_TRAIN | {"features": "age,site,dose"} | settings
    block, _, outputs = in_keras(frame, settings, tmp_path)
    changes = {}
    for name in ("age", "dose"):
        half = frame[name].std(ddof=0) / 2
        ends = (outputs(frame.assign(**{name: frame[name] + step})) for step in (-half, half))
        changes[name] = [after - before for before, after in zip(*ends, strict=True)]
    for level in ("north", "west"):
        ends = (outputs(frame.assign(site=site)) for site in ("east", level))
        deviation = (frame.site == level).std(ddof=0)
        changes[f"site={level}"] = [(b - a) * deviation for a, b in zip(*ends, strict=True)]
    for depth, layer in enumerate(block["layers"][1:]):
        for place, unit in enumerate(layer["units"]):
            own = {name: each[depth][place] for name, each in changes.items()}
            found = {bar["name"]: (bar["rise"], bar["fall"]) for bar in unit["bars"]}
            for name, change in own.items():
                expected = change.clip(0).mean(), (-change).clip(0).mean()
                assert found.get(name, (0, 0)) == pytest.approx(expected, abs=1e-9)
            if found:
                strongest = max(own, key=lambda name: np.abs(own[name]).mean())
                assert unit["strongest"] == strongest
                assert unit["way"] in ("both", "rises" if own[strongest].mean() > 0 else "falls")


def test_a_feature_that_works_both_ways_is_not_lost_among_the_others():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 4)), columns=list("abcd"))
    bench = opened(frame.assign(y=frame.c**2 - 0.5 * frame.a))
    settings = {"target": "y", "hidden": "12", "epochs": "40", "backend": "numpy"}
    block = bench("network", settings=settings, run=bench("train", settings=settings)["run"])
    (output,) = block["layers"][-1]["units"]
    assert (output["strongest"], output["way"]) == ("c", "both")
    assert output["bars"][1]["name"] == "a"
    assert output["bars"][1]["fall"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"target": "ill", "features": "age,dose"},
        {"target": "cost", "task": "counts", "features": "site,age,dose"},
        {"target": "months", "event": "died", "features": "age"},
        {"target": "months", "event": "died", "features": "site,age,dose"},
    ],
)
def test_the_diagram_before_training_is_where_the_run_starts(settings):
    bench = opened(followed(150))
    settings |= {"hidden": "4,3", "seed": "7", "backend": "numpy", "epochs": "2"}
    settings |= {"optimizer": "sgd", "learning-rate": "1e-9"}
    before = bench("network", settings=settings)
    bench.send("train", settings=settings, paused=True)
    first = bench.until(bench.count, "frame")["network"]
    assert first["plane"] == before["plane"]
    for planned, live in zip(before["layers"][1:], first["layers"][1:], strict=True):
        expected = unpacked(live["weights"], "<f4")
        assert unpacked(planned["weights"], "<f4") == pytest.approx(expected, abs=1e-6)


def test_each_button_leads_to_the_layers_that_it_names():
    bench = Bench()
    bench("open", sample="spirals")

    def buttons(**settings):
        block = bench("network", settings={"target": "class"} | settings)
        edits = [edit for layer in block["layers"] for edit in layer.get("edits", {}).values()]
        return {edit["label"]: edit["hidden"] for edit in [*edits, block["deeper"]]}

    assert buttons() == {
        "Add a unit to layer 1": "33,16",
        "Remove a unit from layer 1": "31,16",
        "Remove layer 1": "16",
        "Add a unit to layer 2": "32,17",
        "Remove a unit from layer 2": "32,15",
        "Remove layer 2": "32",
        "Add a layer": "32,16,8",
    }
    assert [to for to in buttons(hidden="1").values() if to] == ["2", "1,4"]
    assert bench("network", settings={"target": "class", "model": "tree"}) is None
    assert bench("network", settings={"target": "class", "optimizer": "exact"}) is None


def test_a_run_is_drawn_until_the_form_describes_another_network():
    bench = opened(clinic())
    settings = {"target": "ill", "features": "age,dose", "hidden": "3", "backend": "numpy"}
    run = bench("train", settings=settings | {"epochs": "2"})["run"]

    def is_trained(edited=True, **changes):
        block = bench("network", settings=settings | changes, run=run, edited=edited)
        return block["source"].startswith("Run 1")

    assert is_trained(epochs="50")
    assert is_trained(model="tree")
    assert is_trained(hidden="4", edited=False)
    for change in ({"hidden": "4"}, {"activation": "tanh"}, {"features": "dose,age"}):
        assert not is_trained(**change)


def test_a_large_network_says_what_is_left_out():
    random = np.random.default_rng(1)
    names = [
        f"Over the last two weeks, how often have you been bothered by item {k}" for k in range(130)
    ]
    frame = pd.DataFrame(random.normal(size=(300, 130)), columns=names)
    bench = opened(frame.assign(y=3 * frame[names[127]]))
    settings = {"target": "y", "hidden": "40,5", "epochs": "15", "backend": "numpy"}
    block = bench("network", settings=settings, run=bench("train", settings=settings)["run"])
    counts = [(len(layer["units"]), layer["size"]) for layer in block["layers"]]
    assert counts == [(32, 130), (32, 40), (5, 5), (1, 1)]
    assert "Of 130 inputs, the 100 with" in block["caption"]
    assert "first 32 units" in block["caption"]
    assert "127" in block["layers"][-1]["units"][0]["strongest"]
    labels = {unit["label"] for unit in block["layers"][0]["units"]}
    assert len(labels) == 32
    assert max(map(len, labels)) < 30


def test_python_keeps_its_figure_of_the_weights():
    model = pycore.train(clinic(), "ill", features=["age"], hidden=(3,), epochs=2, backend="numpy")
    assert "Network weights" in model.figures()
