import html
import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pycore
from tests.helpers import FEATURES, clinic

# Runs with pycore unimportable, to prove that the exports stand alone.
RUNTIMES = """
import json, sys
sys.modules["pycore"] = None
import keras, numpy, onnxruntime, tensorflow
columns = {
    name: numpy.array(values, dtype=object if isinstance(values[0], str) else float)
    for name, values in json.load(open("columns.json")).items()
}
for stem in sys.argv[1:]:
    session = onnxruntime.InferenceSession(stem + ".onnx")
    given = {each.name: columns[each.name] for each in session.get_inputs()}
    tensors = {name: tensorflow.constant(values[:, None]) for name, values in given.items()}
    from_onnx = session.run(None, given)[0]
    model = keras.saving.load_model(stem + ".keras")
    numpy.savez(stem, onnx=from_onnx, keras=model(tensors))
    # Keras' predict rounds its inputs to float32 first.
    numpy.testing.assert_allclose(model.predict(tensors, verbose=0), from_onnx, rtol=1e-5)
"""


def test_keras_and_onnx_predict_the_same_from_raw_columns(tmp_path):
    frame = clinic().rename(columns={"dose": "dose (mg/L)"}).assign(ward=[1, 2, 7, 7] * 100)
    frame.loc[:5, "site"] = list("uvwxyz")
    names = ["age", "site", "dose (mg/L)", "ward"]
    table = pycore.read_table(frame, missing=["age=-0.1"])
    shapes = {
        "ill": {},
        "cost": {"degree": 3},
        "stage": {"hidden": (5, 4), "activation": "tanh", "epochs": 9, "backend": "numpy"},
    }
    shapes["relu"], shapes["sigmoid"] = (
        shapes["stage"] | {"activation": name} for name in ("relu", "sigmoid")
    )
    new = frame[names].astype({"ward": float})
    new.loc[10:14, "site"], new.loc[15:16, "ward"], new.loc[17, "age"] = (
        ["mars", "WEST", "N/A", "West", "NA"],
        [5, np.nan],
        -0.1,
    )
    expected = {}
    for stem, shape in shapes.items():
        model = pycore.train(
            table, stem if stem in frame else "cost", features=names, categorical=["ward"], **shape
        )
        for kind in ("onnx", "keras"):
            model.export(tmp_path / f"{stem}.{kind}", to=kind)
        expected[stem] = model.predict(new).filter(regex="^p_" if model.classes else "prediction")
    (tmp_path / "columns.json").write_text(json.dumps(new.fillna({"site": ""}).to_dict("list")))
    done = subprocess.run(
        [sys.executable, "-c", RUNTIMES, *shapes],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    for stem in shapes:
        for runtime, found in np.load(tmp_path / f"{stem}.npz").items():
            np.testing.assert_allclose(
                found, expected[stem], rtol=1e-9, atol=1e-12, err_msg=f"{stem} in {runtime}"
            )


def test_the_script_and_the_command_repeat_the_run(tmp_path):
    awkward = 'it\'s "dose", $(x)'
    table = tmp_path / "my table.csv"
    clinic().rename(columns={"dose": awkward}).to_csv(table, index=False)
    data = pycore.read_table(table, missing=["age=55"])
    model = pycore.train(
        data,
        "ill",
        features=["age", "site", awkward],
        degree=2,
        l2=0.01,
        seed=7,
        tune_threshold=True,
    ).refit(data)
    model.export(tmp_path / "script.py", to="python")
    model.report(data, tmp_path / "report.html")
    line = html.unescape(
        re.search("<pre>(pycore train .*)", (tmp_path / "report.html").read_text())[1]
    )
    for words in (["script.py"], ["-m", *shlex.split(line)]):
        subprocess.run([sys.executable, *words], cwd=tmp_path, check=True, capture_output=True)
        pd.testing.assert_frame_equal(
            pycore.load(tmp_path / "model.json").predict(data),
            model.predict(data),
            check_exact=True,
        )
        (tmp_path / "model.json").unlink()


@pytest.mark.parametrize("target", ["cost", "ill", "stage"])
def test_a_report_is_whole_and_holds_nobodys_row(tmp_path, target):
    frame = clinic(gaps=False).assign(name=[f"Person {n}" for n in range(400)])
    frame[["age", "dose", "cost"]] += np.random.default_rng(0).random((400, 3)) / 100
    model = pycore.train(frame, target, features=FEATURES, folds=3)

    def report(**options):
        model.report(frame, tmp_path / "report.html", **options)
        page = (tmp_path / "report.html").read_text()
        return re.sub(r"<script>.*?</script>", "", page, flags=re.DOTALL)

    page = report()
    for words in (
        "Flow of rows",
        "Characteristics by outcome",
        "missing",
        "3-fold cross-validation",
        "Coefficients",
        "SHA-256",
        "numpy",
        "--seed 42",
    ):
        assert words in page
    predictions = model.predict(frame).select_dtypes("number").values.ravel()
    private = [
        repr(float(value))[:11] for value in (*frame.age, *frame.dose, *frame.cost, *predictions)
    ]
    assert [value for value in private if value in page] == []
    assert "Person" not in page
    if target == "cost":
        with_rows = report(with_rows=True)
        assert sum(value in with_rows for value in private) >= 80
