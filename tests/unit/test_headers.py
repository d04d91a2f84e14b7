"""Headers of one to three lines, titles above them, and tables with none."""

import pandas as pd
import pytest

import pycore
from tests.helpers import FAULTS, answered, cells, questions, read

JOINED = ["plot", "Before height", "Before width", "After height", "After width", "yield"]
QUESTIONS = ["Respondent ID", "Do you own a kettle?", "Do you drink tea?", "Favourite cup"]
WORDS = "\n".join(["Yes,Mug,Red", "No,Cup,Blue", "No,Mug,Blue", "Yes,Cup,Red"] * 6)


@pytest.mark.parametrize(
    ("name", "rows", "names"),
    [
        ("survey-second-header.csv", 40, QUESTIONS),
        (
            "survey-matrix.csv",
            40,
            QUESTIONS + [f"Rank these teas {t}" for t in ("Green", "Black", "Mint")],
        ),
        ("two-headers.csv", 20, JOINED),
        ("two-headers-merged.xlsx", 20, JOINED),
        ("no-header-bands.data", 40, [f"column_{n}" for n in range(1, 6)]),
        ("two-cell-title.csv", 60, ["Größe", "Gewicht", "Gruppe"]),
        ("one-column-commas.csv", 60, ["pH"]),
        ("flags-and-years.tsv", 40, ["unit,sex,geo\\time", "2031", "2030", "2029"]),
    ],
)
def test_the_known_cases(name, rows, names):
    table = pycore.read_table(FAULTS / name)
    assert (table.rows, table.names) == (rows, names)


def test_their_values():
    survey = pycore.read_table(FAULTS / "survey-second-header.csv")
    assert survey["Do you drink tea?"].levels == ("No", "Yes")
    assert pycore.read_table(
        FAULTS / "one-column-commas.csv"
    ).to_frame().pH.mean() == pytest.approx(5.4375)
    assert cells(pycore.read_table(FAULTS / "flags-and-years.tsv"))["2031"][:3] == [
        67.7,
        72.6,
        None,
    ]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Q1,Q2,Q3\nAntwort,Antwort,Antwort", ["Q1", "Q2", "Q3"]),
        ('Q1,Q2,Q3\nTea,Vessel,Colour\n"{""Id"":1}","{""Id"":2}","{""Id"":3}"', ["Q1", "Q2", "Q3"]),
        ("Tea,Likes,\nvessel,vessel,colour", ["Tea vessel", "Likes vessel", "Likes colour"]),
        ("Export,March,\ntea,vessel,colour", ["tea", "vessel", "colour"]),
    ],
    ids=["SurveyMonkey", "Qualtrics", "matrix", "title"],
)
def test_when_every_answer_is_a_word(header, names):
    table = read(f"{header}\n{WORDS}")
    assert (table.rows, table.names, table.columns[0].levels) == (24, names, ("No", "Yes"))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "ods"])
@pytest.mark.parametrize("depth", [2, 3])
def test_bands_as_pandas_writes_them(tmp_path, suffix, depth):
    columns = pd.MultiIndex.from_product([["Left", "Right"], ["near", "far"], ["x", "y"]][:depth])
    rows = [[(7 * r + 3 * c) % 11 + 0.5 for c in range(len(columns))] for r in range(12)]
    frame = pd.DataFrame(rows, pd.Index([f"P{n}" for n in range(12)], name="id"), columns)
    path = tmp_path / f"bands.{suffix}"
    frame.to_csv(path) if suffix == "csv" else frame.to_excel(
        path, engine={"xlsx": "openpyxl", "ods": "odf"}[suffix]
    )
    table = pycore.read_table(path)
    assert (table.rows, table.names) == (12, ["id", *map(" ".join, columns)])


def test_years_under_bands():
    rows = [f"C{n},{n * 3.1 + 1:.1f},{n * 2.9 + 2:.1f},{50 - n},{52 - n}" for n in range(12)]
    table = read("\n".join(["country,GDP,,People,", ",2019,2020,2019,2020", *rows]))
    assert table.names == ["country", "GDP 2019", "GDP 2020", "People 2019", "People 2020"]


@pytest.mark.parametrize(
    "names", ["1990,2000,2010,2020", "400,402,404,406", "2020-01,2020-02,2020-03,2020-04"]
)
def test_numbers_and_dates_as_names(names):
    rows = [f"C{n},{n % 7}.5,{n % 5}.25,{n % 3}.1,{n}.2" for n in range(20)]
    assert read("\n".join([f"place,{names}", *rows])).names == ["place", *names.split(",")]


def test_a_header_of_two_lines_that_is_repeated():
    lines = (FAULTS / "two-headers.csv").read_text().splitlines()
    table = read("\n".join([*lines[:12], *lines[:2], *lines[12:]]))
    assert (table.rows, table.names) == (20, JOINED)


def test_a_doubtful_line_is_kept_and_asked_about():
    text = "\n".join(["v1,v2", "Alter,Dosis", *(f"{40 + n % 9},{n % 7}.5" for n in range(30))])
    assert (read(text).rows, "header-or-case" in questions(read(text))) == (31, True)
    assert answered(text, "header-or-case", "It is part of the header").rows == 30


def test_keep_rows_makes_a_case_of_the_second_line():
    assert pycore.read_table(FAULTS / "survey-second-header.csv", keep_rows=True).rows == 41


def test_tick_all_that_apply_under_a_survey_header():
    rows = [
        f"{900 + 7 * n},2024-03-{n % 28 + 1:02},{'Yes' if n % 3 else 'No'},"
        f"{'Tea' if n % 2 else ''},{'Coffee' if n % 5 else ''}"
        for n in range(30)
    ]
    table = read("\n".join(["ID,Date,Thirsty?,Drinks,", ",,Response,Tea,Coffee", *rows]))
    assert (table.rows, table.names[-2:]) == (30, ["Drinks Tea", "Drinks Coffee"])


def test_replicates_numbered_under_bands():
    rows = [f"S{n}," + ",".join(f"{(n * 7 + k * 3) % 11}.5" for k in range(6)) for n in range(20)]
    table = read("\n".join(["ID,Control,,,Treated,,", ",1,2,3,1,2,3", *rows]))
    assert (table.rows, table.names[3:5]) == (20, ["Control 3", "Treated 1"])


def test_a_first_row_with_a_cases_word_is_no_header():
    words = [f"Town {n},Road {n * n},{'IE' if n % 2 else 'UK'}" for n in range(20)]
    rents = [f"{'Leeds' if n % 2 else 'York'},{700 + n},{900 + n},{800 + n}" for n in range(20)]
    assert read("\n".join(["Leeds,Leeds Road,IE", *words])).rows == 21
    assert read("\n".join(["Leeds,1950,2000,2050", *rents])).rows == 21


@pytest.mark.parametrize("name", ["day", "kg", "months"])
def test_a_column_named_like_a_unit_still_heads_a_case_with_a_word(name):
    rows = "".join(f"{40 + n}.5,{n * 7 % 30}\n" for n in range(25))
    table = read(f"age,{name}\n70.5,\n9.0,soon\n{rows}")
    assert (table.names, table.rows) == (["age", name], 27)
