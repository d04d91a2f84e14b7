"""Models that earlier releases saved. These files are never made again."""

import json

import numpy as np
import pandas as pd
import pytest

import pycore
from tests.helpers import ROOT, shared

FOLDER = ROOT / "tests" / "released"
MODELS = sorted(FOLDER.glob("*.json"))


def test_every_released_file_is_here_unchanged():
    for released in shared("released").iterdir():
        assert (FOLDER / released.name).read_bytes() == released.read_bytes()


def test_every_model_has_its_recorded_predictions():
    assert len(MODELS) >= 6
    assert [path.with_suffix(".csv") for path in MODELS] == sorted(FOLDER.glob("*.csv"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_released_model_predicts_verifies_reports_and_exports(path, tmp_path):
    assert json.loads(path.read_text())["version"] == 1
    model, sample = pycore.load(path), path.stem.split("-")[0]
    recorded = pd.read_csv(path.with_suffix(".csv"), float_precision="round_trip")
    model.save(tmp_path / "again.json")
    for opened in (model, pycore.load(tmp_path / "again.json")):
        found = opened.predict(sample)[:20][list(recorded)]
        pd.testing.assert_frame_equal(found, recorded, rtol=1e-12, check_dtype=False)
        assert opened.verify(sample, "numpy")["agrees"]
    assert model.verify(sample, "tensorflow")["agrees"]
    model.report(sample, tmp_path / "report.html")
    assert "Flow of rows" in (tmp_path / "report.html").read_text()
    for to, name in {
        "onnx": "m.onnx",
        "keras": "m.keras",
        "html": "m.html",
        "python": "m.py",
    }.items():
        model.export(tmp_path / name, to=to)
        assert (tmp_path / name).stat().st_size
    script = {}
    exec((tmp_path / "m.py").read_text().replace("model.save", "str"), script)
    again = script["model"].predict(sample)[:20].select_dtypes("number")
    np.testing.assert_allclose(again, recorded.select_dtypes("number"), rtol=1e-6)
