"""A project's notes, answers and code, in its file."""

import json
import re
import zlib
from pathlib import Path

import pytest

import pycore
from pycore.errors import LimitError, ModelFileError, SettingsError

CODE = 'print("Größe 🌲")\r\n\tx = "\\n"\u2028\n'


def with_last_line(path, desk):
    text = json.dumps(desk).encode()
    body = path.read_bytes()[:-1].rpartition(b"\n")[0]
    path.write_bytes(b"%s\n%08x %s\n" % (body, zlib.crc32(text), text))
    return path


@pytest.fixture
def empty(tmp_path):
    pycore.Project().save(tmp_path / "empty.pycore")
    return tmp_path / "empty.pycore"


def test_what_was_typed_comes_back_with_no_table_and_is_not_run(tmp_path):
    project, mark = pycore.Project(), tmp_path / "ran"
    project.notes, project.answers = "1. Train.\n2. Why?", "Because."
    project.code = f"open({str(mark)!r}, 'w')"
    project.scripts["maths/2"] = CODE
    project.save(tmp_path / "week.pycore")
    back = pycore.open_project(tmp_path / "week.pycore")
    assert (back.notes, back.answers) == ("1. Train.\n2. Why?", "Because.")
    assert back.scripts == {"main": project.code, "maths/2": CODE}
    assert not mark.exists()


def test_a_file_with_only_settings_and_notes_opens(empty):
    project = pycore.open_project(with_last_line(empty, {"settings": {}, "notes": "Old"}))
    assert (project.notes, project.answers, project.code, project.scripts) == ("Old", "", "", {})


@pytest.mark.parametrize(
    "desk", [{"scripts": ["x"]}, {"scripts": {"main": 1}}, {"answers": None}, {"link": {}}]
)
def test_anything_but_text_is_refused(empty, desk):
    with pytest.raises(ModelFileError, match="damaged"):
        pycore.open_project(with_last_line(empty, desk))


@pytest.mark.parametrize(
    ("name", "make", "error"),
    [
        ("answers", lambda: "a" * 1_000_001, LimitError),
        ("code", lambda: "é" * 6_000_000, LimitError),
        ("scripts", lambda: {"main": None}, SettingsError),
    ],
)
def test_a_file_that_could_not_be_opened_is_not_written(empty, name, make, error):
    project, before = pycore.Project(), empty.read_bytes()
    setattr(project, name, make())
    with pytest.raises(error):
        project.save(empty)
    assert empty.read_bytes() == before


def test_the_teachers_guide_runs_as_written(tmp_path, monkeypatch, capsys):
    guide = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
    making, marking = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(making, {})
    project = pycore.open_project("week-1.pycore")
    assert project.settings == {"target": "species"}
    others = project.table().to_frame().dropna().iloc[::2]
    others.assign(body_mass_g=others.body_mass_g + 1).to_csv("kept-back.csv", index=False)
    Path("handed-in").mkdir()
    project.save("handed-in/idle.pycore")
    project.train("species", backend="numpy")
    project.answers = "Chinstrap"
    project.save("handed-in/first.pycore")
    Path("handed-in/cut.pycore").write_bytes(Path("week-1.pycore").read_bytes()[:-9])
    project.open_table("cubic")
    project.train("y", optimizer="exact")
    project.save("handed-in/elsewhere.pycore")
    exec(marking, {})
    said = capsys.readouterr().out
    assert re.search(r"first\nChinstrap\n.*accuracy.*idle", said, re.DOTALL)
    assert said.count("Not scored") == 3
    assert Path("handed-in/elsewhere.html").exists()
    assert "Chinstrap" in Path("handed-in/first.html").read_text(encoding="utf-8")
