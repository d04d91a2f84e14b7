"""The page's grid: its order, its windows, its headers, and the rows that notices lead to."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.helpers import read
from tests.unit.test_workbench import Bench


class Grid:
    def __init__(self, text, **reading):
        self.bench = Bench()
        opened = self.bench("open", file=text.encode(), name="t.csv", reading=reading)
        self.notices = opened["project"]["table"]["notices"]

    def ask(self, op, settings=None, **view):
        return self.bench(f"grid_{op}", settings=settings or {}, **view)

    def cells(self, rows=(0, 10**6), columns=(0, 100), **view):
        return self.ask("cells", rows=rows, columns=columns, **view)

    def sorted(self, column, descending=False, **view):
        return self.cells(sort={"column": column, "descending": descending}, **view)

    def lead(self, words):
        (notice,) = (notice for notice in self.notices if words in notice["text"])
        return notice["lead"]


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize("descending", [False, True])
def test_sorting_agrees_with_pandas(descending):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2019-11-20") + pd.to_timedelta(random.integers(0, 90, 400), "D")
    frame = pd.DataFrame(
        {
            "number": random.choice([*random.normal(size=20), 0.0, -0.0, 1.1, 1.1 + 1e-15], 400),
            "word": random.choice(["apple", "Banana", "cherry", "Date"], 400),
            "day": days.strftime("%d/%m/%Y"),
        }
    ).mask(random.random((400, 3)) < 0.1)
    frame["always"] = 1.5
    grid = Grid(frame.to_csv(index=False))
    keys = {
        "number": frame.number,
        "word": frame.word.str.lower(),
        "day": pd.to_datetime(frame.day, format="%d/%m/%Y"),
    }
    for name, key in keys.items():
        expected = key.sort_values(ascending=not descending, kind="stable", na_position="last")
        assert grid.sorted(name, descending)["lines"] == list(expected.index + 2)


def test_bands_sort_in_their_own_order_and_a_word_among_dates_before_the_gaps():
    grid = Grid(
        csv(age=[70.5, 9, 45, 101], day=["", "soon", "2024-03-01", "2023-12-31"]),
        kinds="day=date",
        header="1",
    )
    assert grid.sorted("band", settings={"derive": "band = bands(age, 40, 100)"})["lines"] == [
        3,
        2,
        4,
        5,
    ]
    assert grid.sorted("day")["lines"] == [5, 4, 3, 2]
    assert grid.sorted("day", descending=True)["lines"] == [4, 5, 3, 2]


def test_a_window_holds_only_what_was_asked_for_and_names_the_lines_of_the_file():
    grid = Grid('A title\n\na,b,c\n1.5,"two\nlines",7\n\n2.5,y,\n3.5,' + "z" * 900 + ",9\n")
    assert grid.cells()["lines"] == [4, 7, 8]
    window = grid.cells(rows=(1, 50), columns=(1, 50))
    assert [column["texts"] for column in window["columns"]] == [["y", "z" * 200], ["", "9"]]
    assert grid.cells(rows=(60, 90))["lines"] == []


def test_steps_add_columns_and_exclude_rows_and_headers_describe_the_rest():
    grid = Grid(csv(x=[3.0, None, 1.0, 2.0, 9.0], y=[None, 1.5, None, 3.5, 4.5]))
    settings = {"derive": "third = x / 3", "filter": "x > 1.5"}
    layout = grid.ask("layout", settings)
    assert [column["derived"] for column in layout["columns"]] == [False, False, True]
    assert (layout["rows"], layout["excluded"]) == (5, 2)
    assert grid.sorted("third", settings=settings)["excluded"] == [0, 4]
    hidden = grid.sorted("third", settings=settings, hide=True)
    assert (hidden["lines"], hidden["columns"][2]["texts"]) == ([5, 2, 6], ["0.666667", "1", "3"])
    x, y = grid.ask("headers", settings, names=["x", "y", "gone"])
    assert (x["gaps"], y["gaps"], x["values"][:6]) == ("", "33% missing", "2 to 9")
    assert grid.ask("headers", {"filter": "x > 99"}, names=["x"])[0]["bars"] == []
    mistaken = grid.ask("layout", {"derive": "z = w"}, sort={"column": "z", "descending": False})
    assert (len(mistaken["columns"]), mistaken["sort"]) == (2, None)


def test_a_header_never_rounds_a_gap_or_a_bar_away():
    grid = Grid(csv(x=[None, *[1.5] * 998, 90.5], day=pd.date_range("2020-01-30", periods=1000)))
    x, day = grid.ask("headers", names=["x", "day"])
    assert (x["gaps"], x["bars"][-1] > 0) == ("<1% missing", True)
    assert day["values"] == "2020-01-30 to 2022-10-25"


NUMBERS = [str(20 + 7 * row % 31) for row in range(60)]
TOWNS = ["Leeds", "York", "Hull"] * 20


@pytest.mark.parametrize(
    ("usual", "odd", "words", "written"),
    [
        (NUMBERS, {8: "4100"}, "Lone values", ""),
        (NUMBERS, {3: "999", 40: "999"}, "code for missing", ""),
        (NUMBERS, {5: "high", 6: "high"}, "Words among", "high"),
        (NUMBERS, {5: "?", 9: "?"}, "Read as missing", "?"),
        (NUMBERS, {5: "None", 9: "None"}, "as missing", "None"),
        (NUMBERS, {5: "30 kg"}, "Only some", "…kg"),
        ([f"{n} kg" for n in NUMBERS], {5: "30"}, "Only some", ""),
        ([f"{n} kg" for n in NUMBERS], {5: "70 lb", 7: "66 lb"}, "were converted", "…lb"),
        ([f"{n} kg" for n in NUMBERS], {5: "70 cm"}, "do not convert", "…cm"),
        (TOWNS, {30: "Leeds."}, "punctuation", ""),
        (TOWNS, {2: "YORK", 30: "YORK"}, "spellings", "YORK"),
        (TOWNS, {2: "n/a"}, "Read as missing", "n/a"),
    ],
)
def test_a_notice_leads_to_the_cells_that_were_planted(usual, odd, words, written):
    values = [odd.get(row, cell) for row, cell in enumerate(usual)]
    values[1] = ""  # a blank is none of them
    grid = Grid("A title\n\n" + csv(site=TOWNS, value=values))
    lead = grid.lead(words)
    assert (lead["label"], grid.ask("layout", lead=lead)["led"]) == ("Show these rows", ["value"])
    shown = grid.cells(lead=lead)
    assert shown["lines"] == [row + 4 for row in odd]
    assert [list(c["marks"].values()) for c in shown["columns"]] == [[], [written] * len(odd)]


def test_rows_are_found_after_others_were_skipped():
    rows = [
        f"{town},{number},{row % 7}"
        for row, (town, number) in enumerate(zip(TOWNS, NUMBERS, strict=True))
    ]
    rows[50] = "York,4100,3"
    total = pd.read_csv(io.StringIO("\n".join(rows)), header=None).sum(numeric_only=True)
    grid = Grid("\n".join(["town,a,b", f"Total,{total[1]},{total[2]}", *rows]))
    assert grid.lead("Skipped") is None
    shown = grid.cells(lead=grid.lead("Lone values"))
    assert (shown["lines"], shown["columns"][1]["texts"]) == ([53], ["4100"])


def test_a_line_of_separators_leads_to_its_row():
    grid = Grid("a,b\n1.5,x\n,y\n2.5,\n,\n3.5,x\n")
    assert grid.cells(lead=grid.lead("Only separators"))["lines"] == [5]


def test_a_merged_notice_leads_to_all_its_rows_and_each_part_to_its_own():
    grid = Grid(csv(a=["4100", *NUMBERS], b=[*NUMBERS, "5200"], id=range(1, 62)))
    (notice,) = (notice for notice in grid.notices if "Lone" in notice["text"])
    leads = [notice["lead"], *(part["lead"] for part in notice["parts"])]
    assert [grid.cells(lead=lead)["lines"] for lead in leads] == [[2, 62], [2], [62]]
    whole = grid.ask("layout", lead=grid.lead("IDs"))
    assert (whole["narrowed"], whole["led"], whole["rows"]) == (False, ["id"], 61)


def test_what_goes_to_a_model_or_a_report_knows_no_rows():
    findings = read(csv(a=["4100", "None", *NUMBERS], b=["Leeds.", "YORK", *TOWNS])).findings
    assert sum(bool(finding.cells) for finding in findings) >= 4
    assert not any(finding.without_cells().cells for finding in findings)
