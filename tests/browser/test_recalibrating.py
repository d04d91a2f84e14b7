"""A run is scored on a second table, and recalibrated there."""

import numpy as np

import pycore
from tests.helpers import clinic


def test_the_page_recalibrates_as_python_does(new_lab, tmp_path):
    for seed, name in enumerate(("first.csv", "second.csv")):
        clinic(seed=seed)[["age", "dose", "ill"]].to_csv(tmp_path / name, index=False)
    lab = new_lab().visit()
    lab.open(tmp_path / "first.csv")
    lab.go("Train")
    lab.train()
    lab.go("Evaluate")
    assert not lab.button("Recalibrate").count()
    lab.choose_file("Score on another file", tmp_path / "second.csv")
    lab.press("Curves")
    assert "Observed over expected" in lab.text
    assert sum(lab.chart("Calibration")[-1]["y"]) == 400
    lab.press("Recalibrate")
    lab.press("Summary")
    assert "recalibrated on 400 rows of second.csv" in lab.text
    project = pycore.open_project(lab.download("Save project", tmp_path))
    native = project.model(1).recalibrate(tmp_path / "second.csv")
    np.testing.assert_allclose(
        project.model(2).predict(clinic()).p_yes, native.predict(clinic()).p_yes, 1e-9
    )
