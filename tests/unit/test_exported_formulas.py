"""The calculator, ONNX and Keras work every formula out as pycore does, or refuse it by name."""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.errors import PycoreError
from tests.calculator import calculated, needs_node
from tests.unit.test_raw_cells import agree
from tests.unit.test_shaping import BMI, hourly, people

DERIVE = [
    BMI,
    "a = log(Weight - 70) + sqrt(Age - 30) + exp(-BMI / 30) + log10(Height) + abs(Age - 50) ** 1.5",
    "b = round(Weight / 2, 1) + round(Age / 2) + Age % 7 + Age // 9 + floor(BMI)",
    "c = min(Weight, Height - 100, 80) - max(Age, 45) + 1 / (Age - 40)",
    "d = Age > 50 and Sex == 'F' or not Site in ('east', 'west')",
    "e = bands(BMI, 22, 27.5)",
    "f = 'coast' if Site != 'north' and Age < 60 else Site",
    "g = is_missing(Weight) + 2 * is_missing(Sex)",
    "h = Age // 20",
]


def cells(frame):
    return {name: ["" if pd.isna(v) else str(v) for v in frame[name]] for name in frame}


@needs_node
@pytest.mark.parametrize("impute", ["median", "multiple"])
def test_every_operation_agrees(tmp_path, impute):
    frame, random = people().astype({"Age": float}), np.random.default_rng(0)
    for name in ("Age", "Weight", "Sex"):
        frame.loc[random.random(600) < 0.1, name] = None
    features = ["Site", *"abcdefgh"]
    model = pycore.train(
        frame, "y", derive=DERIVE, features=features, categorical="h", impute=impute, filter="y > 4"
    )
    new = frame.drop(columns="y")[:200]
    new.loc[::9, "Site"], new.loc[1::9, "Site"], new.loc[2::9, "Sex"] = "WEST", "moon", " f"
    agree(model, cells(new), tmp_path)


@needs_node
def test_formulas_on_words_alone_agree(tmp_path):
    model = pycore.train(people(), "y", derive="k = 3 if Site == 'west' else 0.1", features="k")
    agree(model, {"Site": ["west", "east", "", "moon"]}, tmp_path)


@needs_node
def test_only_the_calculator_takes_dates(tmp_path):
    frame = hourly("%Y-%m-%d %H:%M")[0]
    derive = "wait = days('2021-12-25', when) ** 2"
    model = pycore.train(frame, "y", derive=derive, features=["when", "wait"])
    dates = [*frame.when[::50], "2024-02-29", ""]
    model.export(tmp_path / "calculator.html", to="html")
    found = calculated(tmp_path / "calculator.html", [[date] for date in dates])
    expected = model.predict([{"when": date} for date in dates]).prediction
    np.testing.assert_allclose([each["prediction"] for each in found], expected, rtol=0, atol=1e-9)
    for to in ("onnx", "keras"):
        with pytest.raises(PycoreError, match=r"dates in 'when'.*'when_trend'"):
            model.export(tmp_path / f"model.{to}", to=to)
        assert not (tmp_path / f"model.{to}").exists()


def test_two_columns_of_text_are_refused_by_name(tmp_path):
    frame = people().assign(Home=lambda f: f.Site.sample(frac=1, random_state=0).values)
    model = pycore.train(frame, "y", derive="moved = Site != Home", features="moved")
    assert model.predict({"Site": "moon", "Home": "moon"}).equals(
        model.predict({"Site": "east", "Home": "East"})
    )
    with pytest.raises(PycoreError, match=r"text of two columns(?s:.*)Site != Home"):
        model.export(tmp_path / "model.onnx", to="onnx")
