"""Cells that stay bytes, against `float` and the csv module."""

import csv
import io
import random
import re

import numpy as np
import pytest

from pycore.settings import Reading
from pycore.table.numbers import Hints, NumberParser
from pycore.table.reader import open_grid
from pycore.table.spans import find_spans
from pycore.table.writer import csv_text, csv_with_added

ODD = [
    *("", "", " ", "NA", "-", "-.", "1.", ".5", "5,", "1,5", "-1,5", "1.234", "-1.2.3", "-0"),
    *("1e5", "-1e-05", "+3", "=1+1", " =A1", "\u3000＝x", "\u00a0-a", "@a", "\tz", "-a,b", "5 kg"),
    *('a"b', '"', '""', "a;b", "é", "😀", "a\u2028b", "-0.12345678901234567", "12", "-7"),
]


def column_of(cells):
    return find_spans("".join(f"{cell};\n" for cell in cells), ";", len(cells), 2).columns()[0]


@pytest.mark.parametrize("point", ".,")
def test_short_decimals_are_what_float_gives_and_all_else_is_nan(point):
    draw = random.Random(0)
    letters = "0123456789" * 6 + ".,.,.,-+e /:é"
    cells = [
        draw.choice(["", "-"]) + "".join(draw.choices(letters, k=draw.randrange(19)))
        for _ in range(30_000)
    ]
    is_short = re.compile(rf" *-?(?=.{{1,15}}$)[0-9]+([{point}][0-9]+)?").fullmatch
    expected = [float(cell.replace(",", ".")) if is_short(cell) else np.nan for cell in cells]
    assert list(map(repr, column_of(cells).decimals(point).tolist())) == list(map(repr, expected))


@pytest.mark.parametrize("marks", ["", ".", ","])
def test_numbers_are_read_from_spans_as_from_strings(marks):
    draw = random.Random(1)
    for _ in range(150):
        kinds = draw.sample([cell for cell in ODD if not set(cell) & set('";')], draw.randint(1, 4))
        cells = draw.choices(kinds, k=12)
        found = []
        for given in (cells, column_of(cells)):
            parser = NumberParser("x", Hints(marks=marks, separator="semicolon"))
            numbers = parser.parse(given)
            found.append((repr(numbers.values.tolist()), numbers.counts, parser.decimal))
        assert found[0] == found[1], cells


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_are_split_and_written_again_as_the_csv_module_does(delimiter, quoting, ending):
    draw = random.Random(2)
    for _ in range(40):
        columns = [draw.choices(draw.sample(ODD, 3), k=4) for _ in range(3)]
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
        writer.writerows(zip(*columns, strict=True))
        found = find_spans(text.getvalue(), delimiter, 4, 3).columns()
        lines = text.getvalue().split(ending)[:-1]
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        columns = list(map(list, zip(*rows, strict=True)))
        assert list(map(list, found)) == columns
        notes = draw.choices([*ODD, "two\nlines"], k=4)
        added = [np.array([-1e-7, np.nan, 0.1, -np.inf]), notes]
        expected = csv_text([*columns, ["-1e-07", "", "0.1", "-inf"], notes])
        assert csv_with_added(found, added) == expected


@pytest.mark.parametrize(
    "text",
    ['a"b,c"\n1,2\n', '"a"b,c\n1,2\n', '"a,b\n1,2\n', '"a\nb",c\n', "a,b,c\n1\n", "a\r,b\n1,2\n"],
)
def test_irregular_lines_are_left_to_the_slower_readers(text):
    assert find_spans(text, ",", 2, 2) is None


def test_the_first_block_foretells_the_number_of_rows():
    """Or else the table is allocated again, and copied, when it is nearly whole."""
    file = io.BytesIO(b"a,b\n" + b"1.25,2.75\n" * 500_000)
    first = next(open_grid(file, Reading()).blocks(()))
    assert len(first.lines) / first.done == pytest.approx(500_000, rel=0.02)


def _cells_of(content, plain=()):
    grid = open_grid(io.BytesIO(content.encode()), Reading(header=1))
    return [row for block in grid.blocks(plain) for row in zip(*block.columns, strict=True)]


@pytest.mark.parametrize("plain", [(), (1,)])
@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("id,age\n", "id,age\r\n"),
        ("\ufeffid,age\n", "\ufeffid,age\n"),
        ("\ufeffid,age\n", '\ufeff"id","age"\r\n'),
        ("id,age\n", "id, age\n"),
        ("id,2024\n", "id,2024\r\n"),
    ],
)
def test_exports_that_were_joined_have_one_header(first, again, plain):
    rows = "".join(f"P{n},{n % 70}.5\n" for n in range(300))
    found = _cells_of(first + rows + again + rows, plain)
    assert [name for name, _ in found] == [f"P{n}" for n in range(300)] * 2


@pytest.mark.parametrize("last", ["  ok", " ", '" ok"', '  5" pipe'])
def test_spaces_before_a_cell_go_alike_in_every_row(last):
    line = f" P1,20,{last}\n"
    expected = tuple(next(csv.reader([line], skipinitialspace=True)))
    assert set(_cells_of("id,age,note\n" + line * 100)) == {expected}


@pytest.mark.parametrize("width", [1, 3])
def test_any_cell_is_written_so_that_it_reads_back(width):
    cells = [*ODD, "a\r=1+1", "a\r\nb", "a\nb", "\r"]
    text = csv_text([cells] * width, as_is=True)
    assert list(csv.reader(io.StringIO(text, newline=""))) == [[cell] * width for cell in cells]
