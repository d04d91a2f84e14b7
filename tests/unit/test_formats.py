"""Workbooks, archives, the files of statistics programs, and encodings."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from odf import opendocument, table, text

import pycore
from tests.helpers import FAULTS, answered, cells, clinic, questions, read

FRAME = clinic(40)[["age", "site", "dose"]]
CLEAN = cells(pycore.read_table(FRAME))


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def ods(*rows):
    """Each cell is its attributes, and each row a number of repeats and then its cells."""
    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    for repeats, *row in rows:
        line = table.TableRow(numberrowsrepeated=repeats)
        for attributes in row:
            if isinstance(attributes, str):
                attributes = {"valuetype": "string", "stringvalue": attributes}  # noqa: PLW2901
            cell = table.TableCell(**attributes)
            if "stringvalue" in attributes:
                cell.addElement(text.P(text=attributes["stringvalue"]))
            line.addElement(cell)
        sheet.addElement(line)
    document.spreadsheet.addElement(sheet)
    document.write(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "rows"),
    [("real.ods", 60), ("one-table.zip", 40), ("weka.arff", 40), ("stata.dta", 20)],
)
def test_the_known_cases(name, rows):
    assert pycore.read_table(FAULTS / name).rows == rows


def test_the_ods_fixtures_are_ods():
    for content in ((FAULTS / "real.ods").read_bytes(), ods((1, "a"))):
        assert zipfile.ZipFile(io.BytesIO(content)).read("mimetype").endswith(b".spreadsheet")


def test_merged_cells_and_percentages_in_ods():
    merged = {"valuetype": "string", "stringvalue": "east", "numberrowsspanned": 2}
    shares = [{"valuetype": "percentage", "value": value} for value in (0.125, 0.07)]
    content = ods((1, "site", "share"), (1, merged, shares[0]), (1, {}, shares[1]), (10**6, {}))
    assert cells(read(content)) == {"site": ["east", "east"], "share": [12.5, 7]}


@pytest.mark.parametrize(("shown", "value"), [("0.0%", 12.5), ("0%", 12.5), ('0.000"%"', 0.125)])
def test_a_percent_format_in_xlsx(shown, value):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    for _ in range(3):
        book.active.append([0.125, 0.125])
        book.active.cell(book.active.max_row, 2).number_format = shown
    book.save(buffer := io.BytesIO())
    assert cells(read(buffer.getvalue())) == {"a": [0.125] * 3, "b": [value] * 3}


def test_a_far_cell_is_named_before_any_memory_goes_to_it():
    with pytest.raises(pycore.TableError, match="stray cell at CL1048576"):
        pycore.read_table(FAULTS / "far-cell.xlsx")
    far = ods((1, "a", "b"), (900_000, {}), (1, {"numbercolumnsrepeated": 89}, "x"))
    with pytest.raises(pycore.TableError, match="stray cell at CL900002"):
        read(far)


def test_a_duration_too_long_for_python_is_named():
    with pytest.raises(pycore.TableError, match=r"row 7 .* duration"):
        pycore.read_table(FAULTS / "long-duration.xlsx")


@pytest.mark.parametrize("name", ["real.ods", "percent.xlsx"])
def test_damage_anywhere_in_a_workbook_is_a_message(name):
    random, archive = np.random.default_rng(0), zipfile.ZipFile(FAULTS / name)
    refused = 0
    for _ in range(150):
        parts = {part: bytearray(archive.read(part)) for part in archive.namelist()}
        part = (
            max(parts.values(), key=len)
            if random.random() < 0.5
            else list(parts.values())[random.integers(len(parts))]
        )
        for place in random.integers(0, max(len(part), 1), 3):
            part[place : place + 1] = random.choice([b"", b"9", b"9" * 12, b'"', b"<", b"-"])
        try:
            read(zipped(**{name: bytes(content) for name, content in parts.items()}))
        except pycore.PycoreError:
            refused += 1
    assert 0 < refused < 150


def test_a_refused_or_empty_sheet_offers_the_others():
    with pytest.raises(pycore.TableError, match=r"'Summary'.*second table") as refusal:
        pycore.read_table(FAULTS / "first-sheet-refused.xlsx")
    offered = [c.values[0] for c in refusal.value.choices if c.setting == "sheet"]
    assert offered == ["Raw data 2024", "Notes"]
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
        pd.DataFrame().to_excel(book, sheet_name="Blank")
        FRAME.to_excel(book, sheet_name="Data", index=False)
    assert read(buffer.getvalue()).decided.sheet == "Data"
    with pytest.raises(pycore.TableError, match=r"'Blank'.*empty.*'Data'"):
        read(buffer.getvalue(), sheet="Blank")


def test_a_zip():
    content = FRAME.to_csv(index=False)
    FRAME.to_excel(book := io.BytesIO(), index=False)
    extras = {"README.txt": "About", "__MACOSX/._t.csv": "\0", "data/": ""}
    assert cells(read(zipped(**extras, **{"data/t.csv": content}))) == CLEAN
    assert cells(read(zipped(**{"t.xlsx": book.getvalue()}))) == CLEAN
    several = zipped(**{"a.csv": "x,y\n1,2\n", "b.csv": content})
    with pytest.raises(pycore.TableError, match=r"several tables: 'a.csv', 'b.csv'"):
        read(several)
    assert cells(read(several, sheet="b.csv")) == CLEAN


def test_arff_with_quotes_gaps_comments_and_sparse_rows():
    content = """% about
        @RELATION r
        @attribute 'body mass' REAL
        @attribute stage {1,2,3}
        @attribute "note" string
        @DATA
        1.5, 2, 'it\\'s, so' % why
        % between
        ?,3,"b"
        {0 4.5, 2 c}
    """
    assert cells(read(content)) == {
        "body mass": [1.5, None, 4.5], "stage": ["2", "3", "1"], "note": ["it's, so", "b", "c"]
    }  # fmt: skip
    with pytest.raises(pycore.TableError, match="line 11"):
        read(content + "1,2\n")


@pytest.mark.parametrize("kind", ["dta", "sav", "xport", "por"])
def test_statistics_programs(tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(FRAME, tmp_path / "t")
    found = cells(pycore.read_table(tmp_path / "t"))
    assert [pytest.approx(values) for values in found.values()] == list(CLEAN.values())
    with pytest.raises(pycore.TableError, match="damaged"):
        read((tmp_path / "t").read_bytes()[:150])


def test_value_labels_and_declared_codes(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 2, 9], "age": [30, 41, 99, 52]})
    labels = {"sex": {1: "Female", 2: "Male"}, "age": {99: "Refused"}}
    pyreadstat.write_sav(
        frame, tmp_path / "t", variable_value_labels=labels, missing_ranges={"sex": [9]}
    )
    found = pycore.read_table(tmp_path / "t")
    assert cells(found) == {"sex": ["Female", "Male", "Male", None], "age": [30, 41, 99, 52]}
    assert "99 is 'Refused'" in found.notices[0].text


@pytest.mark.parametrize("rows", [3, 2_000])
@pytest.mark.parametrize(
    ("encoding", "name", "levels"),
    [
        ("cp949", "지역", "서울 부산"),
        ("cp932", "地域", "東京 大阪"), ("gb18030", "地区", "北京 上海"),
        ("cp1251", "город", "Москва Казань"), ("cp1250", "płeć", "Łódź Kraków"),
        ("cp1252", "Größe", "a b"), ("cp1252", "país", "México Perú"),
        ("cp1252", "cost (£)", "a b"),
        ("utf-16", "地域", "東京 大阪"), ("utf-32", "é", "a b"), ("utf-8", "é", "a b"),
    ],
)  # fmt: skip
def test_encodings(encoding, name, levels, rows):
    lines = [f"{n % 97},{levels.split()[n % 2]}" for n in range(rows)]
    found = read("\r\n".join([f"n,{name}", *lines]).encode(encoding))
    assert (found.names[1], set(found[name].levels)) == (name, set(levels.split()))


def test_korean_and_the_other_readings_of_its_letters():
    found = pycore.read_table(FAULTS / "korean.csv")
    assert found.names == ["나이", "용량", "지역", "점수"]
    assert ("cp1252",) in [choice.values for choice in found.notices[0].choices]


def test_a_letter_that_two_code_pages_share_is_asked_about():
    content = "n,año\n1,España\n2,Perú\n".encode("cp1252")
    assert "encoding" in questions(read(content))
    assert answered(content, "encoding", "año (Western)").names == ["n", "año"]


def test_a_unit_in_a_cells_format():
    book = openpyxl.Workbook()
    for row in (["a", "mass"], [1, 100], [2, 150]):
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = '0" lb"'
    book.save(buffer := io.BytesIO())
    assert read(buffer.getvalue())["mass"].unit == "lb"
