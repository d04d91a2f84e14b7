"""Files as particular programs and habits leave them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import pycore
from pycore.outcomes.positive import usual_positive
from tests.helpers import FEATURES, cells, clinic, notes, read

FRAME = clinic(60, gaps=False)[["age", "site", "dose"]]
HEADER, *ROWS = FRAME.to_csv(index=False).splitlines()
CLEAN = cells(read(FRAME.to_csv(index=False)))


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, "(years),,mg", *ROWS],
        [
            HEADER,
            "How old are you?,Where?,Your dose",
            '{"ImportId":"1"},{"ImportId":"2"},{"ImportId":"3"}',
            *ROWS,
        ],
        ["Patient,Patient,", HEADER, *ROWS],
        [HEADER, *ROWS, f"{FRAME.age.sum():.1f},,{FRAME.dose.sum():.2f}"],
        [HEADER, *ROWS, "Total (n=60),,4000"],
        [HEADER, *ROWS, "", "Mean,,80", "SD,,40"],
        [HEADER, *ROWS, "", f"{FRAME.age.mean():.2f},,{FRAME.dose.mean():.2f}"],
        [
            HEADER,
            *ROWS[:20],
            f"{FRAME.age[:20].sum():.1f},east Total,",
            *ROWS[20:],
            f",Subtotal,{FRAME.dose[20:].sum():.2f}",
            f"Grand Total,,{FRAME.dose.sum():.2f}",
        ],
    ],
    ids=["units", "Qualtrics", "band", "AutoSum", "total", "statistics", "means", "subtotals"],
)
def test_lines_around_the_rows_are_skipped_and_said(lines):
    table = read("\n".join(lines))
    assert cells(table) == CLEAN
    assert "Skipped" in notes(table)


def test_a_first_or_last_row_that_is_merely_odd_is_kept():
    assert read("\n".join([HEADER, "old,east,lots", *ROWS])).rows == 61
    assert read("name,score\nAda,1\nBo,2\nCy,4\nMax,3\n").rows == 4


@pytest.mark.parametrize("first", ["P00,old,lots", "Ada,unknown,refused"])
def test_a_first_case_without_numbers_is_no_header(first):
    rows = [f"P{n},{40 + n},{n * n}" for n in range(1, 21)]
    assert read("\n".join(["id,age,dose", first, *rows])).rows == 21


def test_a_level_named_total_is_a_level_unless_it_adds_up():
    table = read(FRAME.replace("west", "Knee total").to_csv(index=False))
    assert (table.rows, "Skipped" in notes(table)) == (60, False)


def test_questions_over_words_are_skipped_but_a_list_of_questions_is_not():
    assert read("Q1,Q2\nYour sex,Do you smoke?\n" + "M,No\nF,Yes\n" * 5).rows == 10
    assert read("text,topic\nWhy?,a\nHow?,b\nWho?,c\nWhen?,d\nWhat?,e\n").rows == 5


def test_a_second_table_below_is_refused():
    with pytest.raises(pycore.PycoreError, match="second table seems to begin on line 63"):
        read("\n".join([HEADER, *ROWS, "", "year,place,count", "2020,a,500", "2021,b,600"]))


def test_cells_merged_down_a_column(tmp_path):
    frame = FRAME.sort_values("site").set_index(["site", "age"])
    frame.to_excel(tmp_path / "merged.xlsx", merge_cells=True)
    assert cells(pycore.read_table(tmp_path / "merged.xlsx")) == cells(
        pycore.read_table(frame.reset_index())
    )


def test_statas_codes_for_missing():
    assert cells(read("y,x\n.b,1\n0,2\n1,3\n.a,4\n1,5\n"))["y"] == [None, 0, 1, None, 1]


def test_rs_row_names():
    assert cells(read('"a" "b"\n"1" 5 6\n"3" 7 8\n"5" 9 1\n')) == {
        "Unnamed": [1, 3, 5],
        "a": [5, 7, 9],
        "b": [6, 8, 1],
    }


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("", np.arange(120)[np.arange(120) % 4 < 2], "id"),
        ("X", np.arange(1, 61), "id"),
        ("studyno", np.arange(60) ** 2 % 97 * 100 + np.arange(60), "id"),
        ("uric_acid", np.arange(60) * 37 % 401, "number"),
        ("copy_number", np.arange(60) * 37 % 401, "number"),
        ("visit_date", 45_000 + np.arange(60) * 37 % 401, "date"),
        ("seen", ["19JAN2020:00:00:00", "03FEB2021:10:30:00"] * 30, "date"),
        ("seen", ["01.2020", "11.2021", "09.2019"] * 20, "date"),
        ("ratio", ["10.2020", "11.2021", "12.2019"] * 20, "number"),
        ("PatNr", np.arange(60) // 2 * 7919 % 1009, "id"),
        ("PT", np.arange(60) // 2 + 9, "number"),
        ("years", ["07"] + [str(20 + n % 31) for n in range(59)], "number"),
        ("grade", ["1", "2", "3a", "3b", "4", "1"] * 10, "category"),
        ("pills", ["None", "10", "20"] * 20, "category"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_first_columns_kind(name, values, kind):
    frame = FRAME.copy()
    frame.insert(0, name, values)
    assert read(frame.to_csv(index=False)).columns[0].kind == kind


def test_units_flags_and_wide_digits():
    assert cells(read("a,b,c\n28 kg,65 H,５６．５\n30.5kg,12,2\n31 kg,3 L,3\n")) == {
        "a": [28, 30.5, 31],
        "b": [65, 12, 3],
        "c": [56.5, 2, 3],
    }


def test_yes_and_no_in_any_spelling():
    assert read("a,b\nY,1\nyes,2\nN,3\nno,4\nyes,5\nno,6\n")["a"].levels == ("no", "yes")
    frame = clinic().assign(old=lambda f: f.age > 55)
    model = pycore.train(frame, "ill", features=["old"])
    pd.testing.assert_frame_equal(model.predict(frame.astype({"old": int})), model.predict(frame))


@pytest.mark.parametrize(
    "pair",
    [
        ("2", "1"),
        ("1", "0"),
        ("Checked", "Unchecked"),
        ("cancer", "noncancer"),
        ("event", "none"),
        ("+", "-"),
        ("Case", "Control"),
        ("1. Yes", "2. No"),
    ],
)
def test_the_event_is_the_usual_one(pair):
    assert usual_positive(sorted(pair)) == pair[0]


def test_numbers_mean_at_prediction_what_they_meant_in_training():
    frame = pd.DataFrame(
        {
            "kg": [3.255, 2.915, 3.105, 4.005] * 10,
            "bmi": ["25,5", "22,1", "30,2", "20,4", "27,7"] * 8,
            "y": np.arange(40) % 7 / 2,
        }
    )
    model = pycore.train(frame, "y")
    expected = model.predict(pycore.read_table(frame)).prediction[0]
    for source in (
        frame,
        {"kg": 3.255, "bmi": "25,5"},
        b'kg,bmi\n"3,255",25.5\n',
        b"kg;bmi\n3.255;25,5\n",
    ):
        assert list(model.predict(source).iloc[0]) == [pytest.approx(expected), ""]


def test_sorting_the_training_table_does_not_make_it_new():
    frame = clinic(gaps=False)
    with pytest.warns(UserWarning, match="the model learned from"):
        pycore.train(frame, "ill", features=FEATURES).evaluate(frame.sort_values("age"))


@pytest.mark.parametrize("is_newest_first", [False, True])
def test_only_the_new_rows_of_a_grown_table_are_scored(is_newest_first):
    old, new = clinic(gaps=False), clinic(50, seed=1, gaps=False).replace("east", "coast")
    model = pycore.train(old, "ill", features=FEATURES)
    with pytest.warns(UserWarning, match="only the 50 new rows|unseen") as told:
        found = model.evaluate(pd.concat([new, old] if is_newest_first else [old, new]))
    assert "only the 50 new rows" in str(told[0].message)
    with pytest.warns(UserWarning, match="unseen"):
        pd.testing.assert_frame_equal(found, model.evaluate(new))


def test_yes_and_no_stand_for_a_models_one_and_zero():
    def table(seed, no, yes):
        frame = clinic(seed=seed, gaps=False)
        flags = {"old": frame.age > 55, "ill": frame.ill == "yes"}
        return frame[["site"]].assign(**{n: np.where(flag, yes, no) for n, flag in flags.items()})

    model = pycore.train(table(0, 0, 1), "ill")
    expected = model.evaluate(table(1, 0, 1))
    for words in (("No", "Yes"), ("FALSE", "TRUE"), (False, True)):
        pd.testing.assert_frame_equal(model.evaluate(table(1, *words)), expected)
    with pytest.raises(pycore.PycoreError, match="'ill' should hold '0', '1'"):
        model.evaluate(table(1, "well", "sick"))


def test_an_amount_in_a_larger_unit_is_noted():
    frame = clinic(gaps=False).assign(dose=lambda f: f.dose + 40)
    model, other = pycore.train(frame, "ill", features=FEATURES), frame.assign(dose=frame.dose / 18)
    assert model.predict(other).note.str.contains("dose .* far outside").all()
    with pytest.warns(UserWarning, match="far") as told:
        model.evaluate(other)
    assert "Most values of 'dose'" in str(told[0].message)


def test_the_event_is_the_rarer_word_where_the_names_do_not_say():
    assert usual_positive(["Readmitted", "Stable"], [0.2, 0.8]) == "Readmitted"
    assert usual_positive(["0", "1"], [0.2, 0.8]) == "1"
    assert usual_positive(["no", "yes"], [0.2, 0.8]) == "yes"


def test_a_remark_typed_among_numbers_stays_out_of_what_is_shared(tmp_path):
    for start, name in enumerate(["first.csv", "second.csv"]):
        frame = clinic()[["age", "dose", "ill"]].astype({"dose": object}).iloc[start::2]
        frame.iloc[7, 1] = "ask her sister"
        frame.to_csv(tmp_path / name, index=False)
    table = pycore.read_table(tmp_path / "first.csv")
    assert "ask her sister" in str(table.notes)
    model = pycore.train(table, "ill")
    model.save(tmp_path / "model.json")
    model.report(table, tmp_path / "own.html")
    model.report(tmp_path / "second.csv", tmp_path / "external.html")
    for name in ("model.json", "own.html", "external.html"):
        shared = (tmp_path / name).read_text()
        assert "1 cell that cannot be read as a number" in shared
        assert "sister" not in shared


def test_a_stray_cell_in_a_sheets_far_corner_is_named_as_the_cause(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, 2], [3, 4]):
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(pycore.PycoreError, match="stray cell"):
        pycore.read_table(tmp_path / "stray.xlsx")
