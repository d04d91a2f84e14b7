import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore import limits
from pycore.settings import Reading
from pycore.table import delimited
from pycore.table.reader import open_grid
from tests.helpers import INPUTS, cells, clinic, notes, read, shared

EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))


def given(name):
    return pycore.read_table(INPUTS / name)


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "columns" in case])
def test_awkward_files_give_the_right_cells(name):
    found = cells(given(name))
    assert {column: found[column] for column in EXPECTED[name]["columns"]} == EXPECTED[name][
        "columns"
    ]


def test_what_was_decided_is_said():
    said = notes(given("title-rows.csv"))
    assert all(words in said for words in ("lines 1 to 2", "Ward export", "'$'", "'%'"))
    assert "'<0.5' (2)" in notes(given("detection-limit.csv"))
    assert given("detection-limit.csv")["crp"].kind == "number"
    assert cells(given("na-is-a-region.csv"))["region"] == [
        "EMEA",
        "NA",
        "APAC",
        "NA",
        "EMEA",
        "APAC",
    ]
    assert "NA" in notes(given("na-is-a-region.csv"))


def test_names_and_spellings():
    assert given("repeated-headers.csv").names == ["t", "t_2", "t_1", "column_4", "lab #2"]
    assert cells(given("spelling.csv"))["smoker"] == ["Yes", "No"] * 3
    assert cells(given("no-header.data"))["column_1"] == [41, 29, 57, 33]
    assert given("markup.csv").names[0] == "<img src=x onerror=alert(1)>"
    assert read("g,y\nAA,1\nAa,2\naa,3\n")["g"].levels == ("AA", "Aa", "aa")


@pytest.mark.parametrize("name", ["ragged.csv", "open-quote.csv"])
def test_broken_rows_are_refused_by_line(name):
    with pytest.raises(pycore.TableError, match="line 3"):
        given(name)


def test_csv_spectrum():
    files = sorted(shared("csv-spectrum").glob("*.csv"))
    assert len(files) == 11
    for path in files:
        grid = open_grid(io.BytesIO(path.read_bytes()), Reading())
        rows = [row for block in grid.blocks(()) for row in zip(*block.columns, strict=True)]
        found = [dict(zip(grid.layout.names, row, strict=True)) for row in rows]
        assert found == json.loads(path.with_suffix(".json").read_text(encoding="utf-8")), path.name


PLAIN = {"a": [1.5, 2.5, 30], "b": ["x", "y", "x"]}


@pytest.mark.parametrize(
    "text",
    [
        "a,b\r1.5,x\r2.5,y\r30,x",
        "a|b\n1.5|x\n2.5|y\n30|x\n",
        "| a | b |\n|---|---|\n| 1.5 | x |\n| 2.5 | y |\n| 30 | x |\n",
        "   a    b\n 1.5    x\n 2.5    y\n  30    x\n",
        "sep=;\na;b\n1,5;x\n2,5;y\n30;x\n",
        "a,b,\n1.5,x,\n2.5,y,\n30,x,\n",
        "a,b\n1.5,x,\n2.5,y,\n30,x,\n",
        ",,\n,a,b\n,1.5,x\n,,\n,2.5,y\n,30,x\n,,\n",
        ' a , b \n 1.5 , "x"\n2.5,y \n30,x\n',
        "Study export\nRun by:,the lab\nRows:,3\n\na,b\n1.5,x\n2.5,y\n30,x\n",
        "# a comment, with a comma\na,b\n1.5,x\n2.5,y\n30,x\n",
        "a,b\n1.5,x\n2.5,y\n30,x\n\nSource: a survey, 2020, by post\n",
        "b,a\nx,1.5\ny,2.5\nx,30\nTotal,34\n",
        "a,b\n1.5,x\na,b\n2.5,y\n30,x\n",
        'a,b\n"1,5",x\n2.5,y\n30,x\n',
    ],
)
def test_layouts_of_one_table(text):
    assert cells(read(text)) == PLAIN


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,200.50", 1200.5), ("-$5.25", -5.25), ("($5.25)", -5.25), ("1.200,50 €", 1200.5),
        ("1 200,5", 1200.5), ("1\u00a0200,5", 1200.5), ("1'200.5", 1200.5),
        ("12,34,567.5", 1234567.5),
        ("\u22123.5", -3.5), ("+3.5", 3.5), ("1.5E-3", 0.0015), ("1,5E-3", 0.0015), (".5", 0.5),
        ("12.5 %", 12.5), ("1,234,567", 1234567), ("1.234.567", 1234567), ("0,125", 0.125),
    ],
)  # fmt: skip
def test_numbers_as_people_write_them(cell, value):
    assert cells(read(f"a\tb\n{cell}\tx\n7\ty\n"))["a"] == [value, 7]


def test_a_doubtful_mark_is_settled_by_evidence_or_refused():
    assert cells(read("a;b\n1.234;2,5\n980;3\n"))["a"] == [1234, 980]
    assert cells(read("a;b\n1.234;2.5\n980;3\n"))["a"] == [1.234, 980]
    assert cells(read('a,b\n"1,234",x\n980,y\n'))["a"] == [1234, 980]
    for text in ("a;b\n1.234;x\n980;y\n", "a\tb\n1,234\tx\n980\ty\n"):
        with pytest.raises(pycore.TableError, match="decimal"):
            read(text)
    assert cells(read("a;b\n1.234;x\n980;y\n", decimal=","))["a"] == [1234, 980]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([f"2024-01-{d:02}" for d in range(1, 29)], "date"),
        ([f"{d:02}/02/2024" for d in range(1, 12)], "date"),
        ([f"{d}.2.24 10:30" for d in range(1, 12)], "date"),
        ([f"{d} Mar 2024" for d in (1, 2)] * 9, "date"),
        (list(range(1, 31)), "id"),
        ([f"P-{n * 7}" for n in range(30)], "id"),
        ([f"note number {n}" for n in range(30)], "text"),
        (["01234", "09876", "12345"] * 9, "category"),
        (list(range(1990, 2020)), "number"),
        ([0, 1] * 9, "number"),
    ],
)
def test_kinds(values, kind):
    assert read("v,y\n" + "".join(f"{value},1.5\n" for value in values))["v"].kind == kind


def test_overrides():
    text = "1,2,3\n4,5,6\n4,8,-9\n"
    assert read(text).rows == 3
    assert read(text, header=1).names == ["1", "2", "3"]
    assert read(text, kinds={"column_1": "category"})["column_1"].levels == ("1", "4")
    assert read(text, missing=[-9])["column_3"].missing == 1
    assert read("a;b\n1;2\n", separator="none").names == ["a;b"]
    assert read("имя,b\nда,1\n".encode("cp1251"), encoding="cp1251").names == ["имя", "b"]
    with pytest.raises(pycore.SettingsError, match="Did you mean 'column_1'"):
        read(text, missing=["column1=0"])


@pytest.mark.parametrize("seed", range(80))
def test_what_pandas_writes_reads_back(seed, monkeypatch):
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", pick(300, 2_000, 500_000))
    rows = pick(6, 40, 500)
    words = ["café", "a, b", 'say "hi"', "x;y", "très sûr", "left|right", "two\nlines", "Größe"]
    makers = [
        lambda: random.normal(size=rows) * 10.0 ** random.integers(-8, 9),
        lambda: random.integers(-5000, 5000, rows).astype(float),
        lambda: random.choice(random.choice(words, 3, replace=False), rows).astype(object),
    ]
    frame = pd.DataFrame({f"durée {n}": pick(*makers)() for n in range(pick(1, 2, 6))})
    frame = frame.mask(random.random(frame.shape) < pick(0, 0.1))
    frame.insert(random.integers(frame.shape[1] + 1), "anchor", random.normal(size=rows))
    separator = pick(",", ";", "\t", "|")
    text = frame.to_csv(
        index=False,
        sep=separator,
        decimal=pick(".", ","),
        na_rep=pick("", "NA", "NaN", "#N/A"),
        quoting=pick(0, 1),
        lineterminator=pick("\n", "\r\n"),
    )
    content = text.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    expected = {
        name: [
            None if pd.isna(v) else v.replace("\n", " ") if isinstance(v, str) else v
            for v in column
        ]
        for name, column in frame.items()
    }
    assert cells(read(pick(content, gzip.compress(content)))) == expected


def test_what_lies_past_the_first_rows_is_not_missed(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1_000)
    start = "a,b\n" + "1.5,x\n" * 600
    assert read(start + "word,x\nother,y\n" * 600)["a"].kind == "category"
    assert "'inf' (1)" in notes(read(start + "inf,x\n" + "2,x\n" * 600))
    for broken in ("1,2,3\n", '1,"x\n', "1\n"):
        with pytest.raises(pycore.TableError, match="line 602"):
            read(start + broken + "2,y\n" * 600)


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "parquet"])
def test_other_formats(tmp_path, suffix):
    frame = pd.DataFrame(
        {"a": [1.234, None, 3], "b": ["x", "y", None], "on": pd.date_range("2024-01-01", periods=3)}
    )
    path = tmp_path / f"table.{suffix}"
    if suffix == "parquet":
        frame.to_parquet(path)
    else:
        with pd.ExcelWriter(path, engine={"xlsx": "openpyxl", "ods": "odf"}[suffix]) as book:
            pd.DataFrame({"About": ["A cover sheet"]}).to_excel(
                book, sheet_name="Cover", index=False
            )
            frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        assert pycore.read_table(path, sheet="Cover").names == ["About"]
    table = pycore.read_table(path)
    assert (cells(table)["a"], cells(table)["b"], table["on"].kind) == (
        [1.234, None, 3],
        ["x", "y", None],
        "date",
    )


def test_xls(tmp_path):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    for row, line in enumerate([list(PLAIN), *zip(*PLAIN.values(), strict=True)]):
        for column, value in enumerate(line):
            sheet.write(row, column, value)
    book.save(tmp_path / "old.xls")
    assert cells(pycore.read_table(tmp_path / "old.xls")) == PLAIN


def _zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", "words" * 100)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"a,b\n", "no rows"),
        (b"%PDF-1.7\n", "PDF"),
        (_zipped(), "workbook"),
        (_zipped()[:60], "workbook"),
        (gzip.compress(b"a,b\n1,2\n" * 999, mtime=0)[:40], "cut short"),
        (bytes(range(256)) * 9, "not"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_gets_a_message(content, cause):
    with pytest.raises(pycore.TableError, match=cause):
        read(content)


def test_limits(monkeypatch):
    with pytest.raises(pycore.LimitError, match="columns"):
        read("a," * 30_000 + "\n" + "1," * 30_000)
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit("bytes", 10_000, 10_000, ""))
    packed = gzip.compress(b"a,b\n" + b"1,2\n" * 9_000)
    for content in (packed, packed + gzip.compress(b"1,2\n")):  # the second declares a small size
        with pytest.raises(pycore.LimitError, match="Unpacked"):
            read(content)


def test_a_long_workbook_reads_as_its_csv_does(tmp_path):
    frame = clinic(300).astype({"dose": object})
    frame.loc[100, "dose"] = "<5"
    frame.to_excel(tmp_path / "long.xlsx", index=False)
    assert cells(pycore.read_table(tmp_path / "long.xlsx")) == cells(
        read(frame.to_csv(index=False))
    )
