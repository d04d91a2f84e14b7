"""No value changes on a guess: units, words among numbers, codes, wild values and recodes."""

import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import pycore
from pycore.notices import WARNING
from pycore.options import as_text
from pycore.settings import Reading
from pycore.table import delimited
from tests.helpers import FAULTS, answered, cells, clinic, questions, read

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.normal(72, 9, 60).round(1)


def about_the_table(model):
    return [notice for notice in model.notices if notice.status != WARNING]


def fault(name, **reading):
    return pycore.read_table(FAULTS / name, **reading)


def column(name, values, **reading):
    frame = pd.DataFrame({"y": np.arange(len(values)) % 7 + 0.5, name: values})
    return read(frame.to_csv(index=False), **reading)


def test_amounts_as_people_write_them():
    assert cells(fault("thousands-millions.csv"))["revenue"][:2] == [1_900_000, 927_000]
    assert [values[0] for values in cells(fault("other-units.csv")).values()] == [
        45.6,
        963,
        1.5,
        199,
    ]
    assert cells(column("n", ["850", "1.2K", "3M"]))["n"] == [850, 1_200, 3_000_000]
    assert cells(column("n", [f"{n} Stück" for n in range(300)]))["n"] == list(range(300))


@pytest.mark.parametrize(
    ("cell", "usual", "value"),
    [("154 lb", "kg", 69.85322498), ("5000 g", "kg", 5), ("18 months", "years", 1.5),
     ("212 °F", "°C", 100), ("1.2 g/L", "mg/dL", 120), ("1.75 m", "cm", 175)],
)  # fmt: skip
@pytest.mark.parametrize("place", [0, 60])
def test_another_unit_is_converted_in_any_row(cell, usual, value, place):
    values = [f"{weight} {usual}" for weight in WEIGHTS]
    table = column("x", [*values[:place], cell, *values[place:]])
    assert (cells(table)["x"][place], table["x"].unit) == (pytest.approx(value), usual)


def test_months_among_years():
    table = fault("months-among-years.csv")
    assert cells(table)["age_years"][17] == 0.5  # "6 months", on line 19
    assert questions(table)["some-units"].column == "age_years"


@pytest.mark.parametrize("unit", ["months", "Monate"])
def test_a_unit_among_bare_numbers_of_no_known_unit_stops_training(unit):
    table = column("age", [*range(1, 16), *range(1, 16), f"6 {unit}"])
    assert cells(table)["age"][-1] is None
    with pytest.raises(pycore.TableError, match="--units") as refusal:
        pycore.train(table, "y")
    assert refusal.value.choices[0].values == (f"age={unit}",)


def test_naming_the_unit_settles_it():
    table = column("age", [*range(1, 16), *range(1, 16), "6 months"], units={"age": "years"})
    assert (cells(table)["age"][-1], about_the_table(pycore.train(table, "y"))) == (0.5, [])


def test_units_that_do_not_convert_stop_training():
    table = column("price", [f"${weight}" for weight in WEIGHTS] + ["€70"])
    with pytest.raises(pycore.TableError, match="'€'"):
        pycore.find_model(table, "y")


@pytest.mark.parametrize(
    "values",
    [["1st", "2nd", "3rd"] * 9, ["50-", "55-", "60-"] * 9, ["1", "2", "3 or more"] * 9,
     [f"{n}{'ABC'[n % 3]}" for n in range(12)] * 9, ["1", "2", "1,2", "2,4", "4"] * 9],
)  # fmt: skip
def test_labels_that_begin_with_digits_stay_labels(values):
    assert set(column("x", values)["x"].levels) == set(values)


def test_several_answers_in_a_cell():
    assert "1,2" in fault("multiple-choice.csv")["reasons"].levels


@pytest.mark.parametrize(("name", "written"), [("mass", "{} kg"), ("mass_kg", "{}")])
def test_pounds_for_a_model_of_kilograms(name, written):
    frame = pd.DataFrame({name: map(written.format, WEIGHTS), "y": WEIGHTS * 2 + WEIGHTS % 1})
    model = pycore.train(frame.to_csv(index=False).encode(), "y")
    expected = model.predict({name: 154 * 0.45359237}).prediction[0]
    content = f"{name},other\n154 lb,1\n".encode()
    for source in (content, read(content), f"{name},other\n(lb),\n154,1\n150,2\n".encode()):
        first = model.predict(source).iloc[0]
        assert (first.prediction, "from lb to kg" in first.note) == (pytest.approx(expected), True)
    assert model.predict({name: "70 kg"}).note[0] == ""
    assert " in cm" in model.predict({name: "70 cm"}).note[0]


def test_a_unit_that_the_model_never_saw_is_noted():
    model = pycore.train(pd.DataFrame({"mass": WEIGHTS, "y": WEIGHTS * 2 + WEIGHTS % 1}), "y")
    assert "'74 lb' was read in lb" in model.predict({"mass": "74 lb"}).note[0]


def test_an_outcome_in_another_unit_is_converted_for_scoring():
    def table(unit, size):
        return pd.DataFrame(
            {"x": WEIGHTS % 5, "y": [f"{w / size!r} {unit}" for w in WEIGHTS.tolist()]}
        )

    model = pycore.train(table("kg", 1), "y")
    in_kg, in_lb = (model.evaluate(table(*unit)[:50]) for unit in (("kg", 1), ("lb", 0.45359237)))
    pd.testing.assert_frame_equal(in_kg, in_lb)


@pytest.mark.parametrize("names", [("csv", "xlsx"), ("xlsx", "csv")])
def test_a_percentage_is_the_same_from_text_and_from_a_workbook(names):
    assert cells(fault("percent.xlsx")) == {
        n: c[:20] for n, c in cells(fault("percent.csv")).items()
    }
    model = pycore.train(FAULTS / f"percent.{names[0]}", "y")
    ours, other = (model.predict(FAULTS / f"percent.{name}")[:20] for name in names)
    pd.testing.assert_frame_equal(ours, other)


@pytest.mark.parametrize("size", [1, 100])
def test_percentages_for_a_model_of_bare_numbers(size):
    frame = fault("percent.csv").to_frame()
    frame["fee"] /= size
    model = pycore.train(frame, "y")
    for name in ("percent.csv", "percent.xlsx"):
        found = model.predict(FAULTS / name).prediction[:20]
        np.testing.assert_allclose(found, model.predict(frame).prediction[:20], rtol=1e-12)


def test_a_fraction_for_a_model_of_percentages_is_noted():
    model = pycore.train(FAULTS / "percent.csv", "y")
    notes = model.predict([{"fee": fee, "x": 9} for fee in (0.0042, "0.42%", 0.42)]).note
    assert list(notes.str.contains("not as a fraction")) == [True, False, False]


def test_none_may_mean_zero():
    content = (FAULTS / "none-is-zero.csv").read_bytes()
    assert questions(read(content))["zero-or-missing"].column == "cigarettes"
    table = answered(content, "zero-or-missing", "It means 0")
    model = pycore.train(table, "fev")
    assert (questions(table), round(model.scores.r2["test"], 2)) == ({}, 0.88)
    none, zero = model.predict([{"cigarettes": n, "height": 170} for n in ("None", 0)]).prediction
    assert none == zero


@pytest.mark.parametrize(
    ("word", "values", "code"),
    [("-", range(1, 40), "zero-or-missing"), ("keine", range(1, 40), "unreadable"),
     ("-", range(40), None), ("-", WEIGHTS, None), ("NA", range(1, 40), None)],
)  # fmt: skip
def test_zero_is_offered_where_it_could_be_meant(word, values, code):
    found = questions(column("x", [*values, *values, *[word] * 90]))
    assert list(found) == ([code] if code else [])
    assert all(notice.choices[0].values == (f"x:{word}=0",) for notice in found.values())


def test_recoding_merges_levels_everywhere(tmp_path):
    frame = clinic(gaps=False).replace("east", "Leeds")
    frame.loc[::9, "site"] = "Leeds."
    content = frame.to_csv(index=False)
    table = answered(content, "similar-levels", "Join them")
    assert table["site"].levels == ("Leeds", "north", "west")
    model = pycore.train(table, "cost", features=["site"])
    for source in (frame, read(content)):
        pd.testing.assert_frame_equal(model.predict(source), model.predict(table))
    model.export(tmp_path / "m.onnx", to="onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (found,) = session.run(None, {"site": frame.site.to_numpy(object)})
    np.testing.assert_allclose(found.ravel(), model.predict(table).prediction)


def test_recodes_are_made_once_and_may_hold_any_character():
    text = "a:b,y\n" + "1,>=50\n2,x\n3,\n" * 3
    table = read(text, recode=["a:b:1=2", "a:b:2=3", "y:>=50=high, very", "y:=none"])
    assert [values[:3] for values in cells(table).values()] == [
        [2, 3, 3],
        ["high, very", "x", "none"],
    ]
    model = pycore.train(read(text + "4,x\n" * 9, recode={"a:b": {1: 2, 2: 3}}), "y")
    assert model.predict(read(text)).equals(model.predict(read(text, recode={"a:b": {1: 2, 2: 3}})))
    assert "recode-unused" in questions(read(text, recode="y:z=x"))
    with pytest.raises(pycore.SettingsError, match="COLUMN:FROM=TO"):
        read(text, recode="y=x")


def test_one_question_covers_a_code_in_several_columns():
    content = (FAULTS / "code-minus-200.csv").read_bytes()
    (notice,) = questions(read(content)).values()
    assert (notice.columns, "-200" in notice.text) == (("sensor", "ozone", "benzene"), True)
    table = answered(content, "missing-code", "Treat as missing")
    assert [c.missing for c in table.columns] == [0, 10, 10, 10]


@pytest.mark.parametrize(
    ("values", "codes"),
    [(WEIGHTS, (998, 999)), (WEIGHTS, (-99, -88)), (WEIGHTS, (777, 999)), (WEIGHTS, (999.9,)),
     (WEIGHTS, (-1,)), (WEIGHTS, (32767,)), (WEIGHTS, (0,)), ([1, 2, 3, 4, 5] * 9, (9,)),
     (RANDOM.normal(0, 1, 5_000), (-200,))],
)  # fmt: skip
def test_codes_are_found_from_the_distribution(values, codes):
    table = column("x", [*values, *codes * 3])
    assert questions(table)["missing-code"].choices[0].values == tuple(f"x={c}" for c in codes)
    assert table["x"].missing == 0


def test_true_zeros_and_long_tails_raise_nothing():
    assert fault("true-zeros.csv").notices == []
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "children": random.poisson(1.5, 300),
            "rain": np.maximum(random.normal(0, 5, 300), 0).round(1),
            "income": random.lognormal(10, 1.5, 300).round(),
            "dose": random.choice([0, 1, 3, 10, 30, 100], 300),
            "change": random.choice([-1, 0, 1], 300),
        }
    )
    assert pycore.read_table(frame).notices == []


def test_an_impossible_zero_casts_doubt_on_the_other_zeros_of_its_rows():
    frame = pd.DataFrame(
        {"pressure": RANDOM.normal(70, 10, 300), "insulin": RANDOM.lognormal(4.8, 0.7, 300)}
    ).round()
    frame.loc[:139, "insulin"] = 0
    assert questions(pycore.read_table(frame)) == {}
    frame.loc[:9, "pressure"] = 0
    assert questions(pycore.read_table(frame))["missing-code"].columns == ("pressure", "insulin")


def test_a_wild_value_is_asked_about_with_its_line_and_stays_private(tmp_path):
    table = fault("typo-height.csv")
    assert "1590 on line 7" in questions(table)["wild-value"].text
    model = pycore.train(table, "weight")
    model.save(tmp_path / "m.json")
    model.report(table, tmp_path / "r.html")
    (notice,) = about_the_table(pycore.load(tmp_path / "m.json"))
    assert (notice.code, notice.column, "1590" in notice.text) == ("wild-value", "height", False)
    assert "1 row of &#x27;height&#x27;" in (tmp_path / "r.html").read_text()
    assert about_the_table(pycore.train(table, "weight", features=["sex"])) == []
    accepted = fault("typo-height.csv", accept=["wild-value"])
    assert about_the_table(pycore.train(accepted, "weight")) == []
    assert json.loads((tmp_path / "m.json").read_text())["notices"][0]["status"] == "open"


@pytest.mark.parametrize("wild", [[7.2], [720, 810], [-999]])
def test_wild_values_at_either_end(wild):
    assert "wild-value" in questions(column("x", [*RANDOM.normal(72, 3, 200).round(1), *wild]))


@pytest.mark.parametrize("missing", ["-99,9", ["-99,9"], [-99.9], "Temperatur=-99,9"])
def test_a_missing_value_with_a_decimal_comma(missing):
    frame = fault("code-with-comma.csv", missing=missing).to_frame()
    assert (frame.isna().sum().tolist(), round(frame.Temperatur.mean(), 2)) == ([0, 6, 0, 0], 8.8)


def test_a_list_of_missing_values_is_still_a_list():
    assert cells(read("a,b\n8,8.9\n9,1\n1,2\n", missing="8,9")) == {
        "a": [None, None, 1],
        "b": [8.9, 1, 2],
    }
    assert cells(read("a;b\n998;1,5\n999;2\n1;2\n", missing="998,999"))["a"] == [None, None, 1]
    for missing in (["8", "9"], "8,9", "a=1,b=2,5", ["x, y", "-1,5"]):
        reading = Reading(missing=missing)
        assert Reading(missing=as_text(reading.missing)) == reading


def test_a_missing_value_in_a_category():
    table = fault("code-in-category.tsv", missing=[-999], kinds={"region": "category"})
    assert (table["region"].missing, len(table["region"].levels)) == (4, 4)


def test_a_tick_box_is_a_feature():
    model = pycore.train(FAULTS / "tick-box.csv", "y")
    filled = pycore.train(fault("tick-box.csv").to_frame().fillna(0), "y")
    pd.testing.assert_frame_equal(model.coefficients, filled.coefficients)
    assert list(model.predict([{"smoker": "", "age": 50}]).note) == [""]


def test_the_known_kinds():
    assert fault("sorted-feature.csv")["temperature"].kind == "number"
    assert fault("phone.csv")["phone"].kind == "id"


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (range(20, 1_620, 2), "number"),
        (range(1, 801), "id"),
        ([f"{n * 37 % 99_991:05}" for n in range(200, 1_000)], "id"),
        ([f"{n:05}" for n in (1_234, 23_456, 34_567, 45_678)] * 200, "category"),
        (["1", "2", "3", "1,3"] * 200, "category"),
        (["1", "2", "3", "3a"] * 200, "category"),
        ([*np.arange(300) / 7, *["None"] * 500], "number"),
        ([*np.arange(300) / 7, *["pending"] * 500], "number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kinds_and_values_do_not_depend_on_the_order_of_rows(values, kind, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2_000)
    frame = pd.DataFrame({"v": list(map(str, values)), "y": 0.5, "z": "a"})
    orders = [
        frame.sort_values("v", key=key, ascending=up)
        for up in (True, False)
        for key in (None, lambda v: v.str.len())
    ]
    found = [
        read(each.to_csv(index=False))["v"]
        for each in (frame, frame.sample(frac=1, random_state=0), *orders)
    ]
    assert {each.kind for each in found} == {kind}
    assert len({tuple(sorted(each.texts())) for each in found}) == 1


def test_a_dataframes_dtypes_are_trusted():
    frame = pd.DataFrame(
        {
            "code": ["1", "2", "10"] * 20,
            "stage": pd.Categorical([1, 2, 3] * 20),
            "place": pd.Categorical(["NA", "Yes", "Yes"] * 20),
            "seen": pd.date_range("2024-01-01", periods=60, freq="ms"),
            "count": pd.array([1, None, 3] * 20, "Int64"),
        }
    )
    table = pycore.read_table(frame)
    assert [c.kind for c in table.columns] == ["category"] * 3 + ["date", "number"]
    assert table["place"].levels == ("NA", "Yes")


def test_letters_after_small_numbers_are_no_millions():
    assert column("tube", [f"{n}{end}" for n in range(1, 21) for end in "BM"])["tube"].levels


def test_feet_and_inches():
    assert cells(column("height", ["5'10\"", "6 ft 1 in", "71 in"]))["height"] == [70, 73, 71]


def test_a_prediction_does_not_depend_on_the_units_of_other_rows():
    model = pycore.train(pd.DataFrame({"mass": WEIGHTS, "y": WEIGHTS * 2 + WEIGHTS % 1}), "y")
    among = model.predict([{"mass": mass} for mass in ("74 lb", "70 kg", "71 kg")])
    assert among.prediction[0] == model.predict({"mass": "74 lb"}).prediction[0]


def test_a_code_in_most_rows_or_in_another_unit():
    assert "missing-code" in questions(column("x", [*WEIGHTS, *[-999] * 90]))
    text = "w,y\n" + "".join(f"{w} kg,1\n" for w in WEIGHTS) + "999 lb,1\n" * 3
    assert questions(answered(text, "missing-code", "Treat as missing")) == {}
    assert questions(read(text, missing=[999])) == {}


def test_none_among_a_few_counts_may_mean_zero():
    text = "children,y\n" + "None,1\n1,2\n2,3\n3,4\n" * 9
    assert cells(answered(text, "zero-or-missing", "It means 0"))["children"][:2] == [0, 1]
