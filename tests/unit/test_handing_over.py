"""What a model and its exports hold of the table, and that the person is told."""

import json
import re

import pycore
from tests.helpers import clinic, command
from tests.unit.test_disclosure import planted


def test_the_names_listed_are_exactly_those_in_the_files(tmp_path):
    frame = planted(0)
    model = pycore.train(frame, "stage", features=["site", "age"], backend="numpy", test_size=0)
    model.save(tmp_path / "model.json")
    model.export(tmp_path / "calculator.html", to="html")
    listed = {name for names in model.holds.names.values() for name in names}
    canaries = {name for name in (*frame.site.dropna(), *frame.stage) if "Canary" in name}
    for name in ("model.json", "calculator.html"):
        text = (tmp_path / name).read_text()
        assert {canary for canary in canaries if canary in text} == canaries & listed
    assert "Single Canary" not in listed
    assert {name for names in model.holds.rare.values() for name in names} == canaries & listed


def test_no_extreme_value_is_in_a_model_or_a_calculator(tmp_path):
    frame = planted(0)
    frame.loc[frame.age.idxmin(), "age"] = 17.93
    model = pycore.train(frame, "ill", features=["age", "dose"], backend="numpy").refit(frame)
    model.save(tmp_path / "model.json")
    model.export(tmp_path / "calculator.html", to="html")
    for name in ("model.json", "calculator.html"):
        assert not re.search(r"\b(104\.37|17\.93|73191(\.0)?)\b", (tmp_path / name).read_text())
    assert "far outside" not in model.predict({"age": 104.37, "dose": 80}).note[0]


def test_a_model_of_numbers_says_that_it_holds_no_names():
    holds = pycore.train(clinic(), "cost", features=["age"], backend="numpy").holds
    assert (holds.names, holds.rare) == ({}, {})
    assert "no level names" in str(holds)


def test_a_model_keeps_no_edit_of_a_column_that_it_does_not_use(tmp_path):
    frame = clinic().assign(doctor=["Dr Canary", "Dr Canery", "Dr Gone", "Dr Who"] * 100)
    frame.to_csv(tmp_path / "t.csv", index=False)
    table = pycore.read_table(
        tmp_path / "t.csv",
        recode=["doctor:Dr Canery=Dr Canary", "site:west=east"],
        missing=["doctor=Dr Gone"],
    )
    model = pycore.train(table, "ill", features=["age", "site"], backend="numpy")
    model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert "Dr " not in text
    assert json.loads(text)["origin"]["reading"]["recode"] == ["site:west=east"]
    assert model.holds.edits == {"site": ["west", "east"]}
    assert pycore.load(tmp_path / "model.json").verify(tmp_path / "t.csv", "numpy")["agrees"]


def test_the_commands_say_what_each_file_holds(tmp_path):
    planted(0).to_csv(tmp_path / "t.csv", index=False)
    lines = {
        "train t.csv --target cost --features site,age --backend numpy --out m.json": "'Aa Canary'",
        "export m.json --to html --out c.html": "'Aa Canary'",
        "report m.json t.csv --with-rows --out r.html": "each scored row's outcome",
    }
    for line, words in lines.items():
        assert words in command(*line.split(), cwd=tmp_path).stderr
