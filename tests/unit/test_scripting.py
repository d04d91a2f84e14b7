"""What a press of Run code shows, and the charts that code can draw."""

import numpy as np
import pytest

import pycore
from pycore.notices import with_keywords
from pycore.project.project import Project
from pycore.scripting import output, session


def run(code):
    events = []
    failure = session.run(code, None, Project(), lambda *event: events.append(event))
    printed = "".join(value for name, value in events if name == "text")
    return printed, [b for name, value in events if name == "add" for b in value], failure


def test_only_a_last_lines_value_is_shown():
    assert run("1 + 1\nx = 3\nx * 2") == ("6\n", [], None)
    assert run("x = 3") == run("") == run("import sys; sys.exit()") == ("", [], None)


def test_a_flood_of_text_keeps_its_start_and_its_end():
    printed, (said,), _ = run("for n in range(50_000): print(n)")
    lines = list(map(int, printed.split()))
    assert (lines[0], lines[-1]) == (0, 49_999)
    assert np.count_nonzero(np.diff(lines) != 1) == 1
    assert len(lines) < 5_000
    assert "only its end" in said["text"]
    assert len(run("print('x' * 10**7)")[0]) < 1.1 * output.MOST_LETTERS


def test_a_flood_of_tables_is_counted():
    _, shown, _ = run("import pycore\nfor n in range(53): display(pycore.frame({'n': [n]}))")
    assert [block["kind"] for block in shown] == ["table"] * 50 + ["text"]
    assert "3 more" in shown[-1]["text"]


def test_a_long_table_says_what_is_left_out_and_its_csv_has_all():
    _, (table,), _ = run("import pycore; pycore.frame({'n': range(300)})")
    assert (len(table["rows"]), len(table["csv"].splitlines())) == (50, 301)
    assert table["caption"] == "The first 50 of 300 rows are shown."


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("x = 1\nif x\n", 2, "SyntaxError"),
        ("import pycore\n\npycore.train('cubic', 'why')", 3, "no column 'why'"),
        ("try:\n  import nothing\nexcept ImportError:\n  [][0]", 4, "During handling"),
        ("import nothing", 1, "The page has NumPy"),
        ("import pycore; pycore.read_table('cubic').head()", 1, "call .to_frame()"),
        ("import pycore; pycore.train('cubic', 'y', model='forest')", 1, "Model must"),
        ("input('Age?')", 1, "cannot ask for input"),
        ("raise SystemExit('No rows')", 1, "No rows"),
    ],
)
def test_a_failure_names_the_authors_line_and_none_of_ours(code, line, words):
    failure = run(code)[2]
    assert failure["line"] == line
    assert words in failure["text"]
    assert '.py"' not in failure["text"]


def test_a_warning_is_shown_on_every_run():
    code = "import warnings; warnings.simplefilter('default'); warnings.warn('Oh')"
    for _ in range(2):
        _, (warning,), _ = run(code)
        assert (warning["kind"], warning["text"]) == ("notice", "Oh")


def test_the_script_is_main_for_the_standard_library():
    code = "import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))).__name__, __name__"
    assert run(code)[0] == "('A', '__main__')\n"


def test_plot_draws_what_it_is_given():
    both = pycore.plot({"a": [3, 1], "<b>": np.array([2, np.nan])}).data
    assert [(t.name, t.x, t.y) for t in both] == [
        ("a", (0, 1), (3, 1)),
        ("&lt;b&gt;", (0, 1), (2, None)),
    ]
    rows = pycore.frame({"dose": [1, 2], "cost": [5, 7], "ward": ["2020", "x"]})
    points = pycore.plot(rows.dose, rows.cost, kind="points")
    assert (points.data[0].mode, points.layout.xaxis.title.text) == ("markers", "dose")
    assert pycore.plot(rows.ward, rows.cost, kind="bars").layout.xaxis.ticktext == ("2020", "x")


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        (([1, 2], [1, 2, 3]), "line", "x has 2 values, and y has 3"),
        ((["a"], [1]), "line", "x must be numbers"),
        ((np.eye(2),), "line", r"shape \(2, 2\)"),
        (([1],), "point", "Did you mean 'points'"),
        ((range(20_001),), "line", "takes 20,000 points"),
    ],
)
def test_plot_refuses_with_the_cause(arguments, kind, words):
    with pytest.raises(pycore.SettingsError, match=words):
        pycore.plot(*arguments, kind=kind)


def test_a_summary_names_keywords_and_no_flags():
    assert '(optimizer="exact")' in " ".join(
        pycore.train("penguins", "species", epochs=5, backend="numpy").summary().split()
    )
    said = "Drop '(--a)' (--missing 'Blood pressure=0' or --test-size 0.1, --keep-rows)."
    assert (
        with_keywords(said)
        == """Drop '(--a)' (missing="Blood pressure=0" or test_size=0.1, keep_rows)."""
    )
