"""Messages in the page name its controls: never a flag, nor a link or a file that was not used."""

import ast
import json
import re
from pathlib import Path

import pytest

import pycore
from pycore.learners import AllSettings
from pycore.lessons import LESSONS
from pycore.options import flag_name
from pycore.settings import Reading
from pycore.workbench.wording import control_for, naming_controls
from tests.helpers import clinic
from tests.unit.test_workbench import Bench
from tooling.shell import ROOT

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
# A native engine is the only remedy for some limits, and no control can start one.
SERVING = "`pycore serve --native`"
# These write commands, or answer one.
NOT_IN_THE_PAGE = ("cli", "api", "server/launch.py", "views/methods.py", "views/report.py")
OF_COMMANDS = {"to", "jobs", "out"}
FAULTS = sorted((ROOT / "tests/inputs/faults").iterdir())


def sentences_in_source():
    package = Path(pycore.__file__).parent
    for path in package.rglob("*.py"):
        if path.relative_to(package).as_posix().startswith(NOT_IN_THE_PAGE):
            continue
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        skipped = [node.value for node in nodes if isinstance(node, ast.Expr)]
        skipped += [v for node in nodes if isinstance(node, ast.JoinedStr) for v in node.values]
        skipped = set(map(id, skipped))
        for node in nodes:
            if isinstance(node, ast.Constant | ast.JoinedStr) and id(node) not in skipped:
                pieces = (getattr(part, "value", None) for part in getattr(node, "values", [node]))
                yield "".join(piece if isinstance(piece, str) else "X" for piece in pieces)


def test_every_flag_in_the_source_is_in_brackets_and_has_a_control():
    flagged = [text.replace(SERVING, "") for text in sentences_in_source() if FLAG.search(text)]
    flagged = [text for text in flagged if "`pycore train --out`" not in text]  # about a path
    assert len(flagged) > 80
    assert [text for text in flagged if FLAG.search(naming_controls(text))] == []
    flags = {flag[2:] for text in flagged for flag in FLAG.findall(text)}
    assert {flag for flag in flags if not control_for(flag)} <= OF_COMMANDS


def test_every_control_that_is_named_is_in_the_page():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "web/src/views").glob("*.tsx"))
    sections = {spec.section for spec in AllSettings.specs().values()}
    for flag in ("features", "spline", "derive", "filter", "threshold", "search", "trained-on"):
        label, place = control_for(flag)
        for name in {label, *place.split(", ")} - sections:
            assert name in source, flag


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Draw more (--bootstrap).", "Draw more (Bootstrap samples, under Settings, Checks)."),
        ("Use fewer folds (--folds).", "Use fewer folds (under Settings, Checks)."),
        ("Fit it (--optimizer exact).", "Fit it (Optimiser: Exact fit, under Settings)."),
        ("Find a good model (--search) compares.", "Find a good model compares."),
        ("The model's 'a (--seed)' isn't it.", "The model's 'a (--seed)' isn't it."),
    ],
)
def test_a_flag_becomes_its_control(written, shown):
    assert naming_controls(written) == shown


class Reader(Bench):
    """Keeps all that the page would have shown, refusals included."""

    def __init__(self):
        super().__init__()
        self.read = []

    def __call__(self, op, **body):
        self.send(op, **body)
        while not (ends := [e for e in self.events if e["event"] in ("result", "error")]):
            self._note(self.workbench.exchange())
        self.events.clear()
        self.read += _strings(ends[0])
        return ends[0]["value"] if ends[0]["event"] == "result" else None

    def walk(self, settings):
        self("form", settings=settings)
        self("steps", settings=settings)
        self("explore", view="obstacle", settings=settings, parameters={})
        trained = self("train", settings=settings | {"backend": "numpy"}, frames=False)
        if trained:
            self("results", run=trained["run"])
            for view in ("summary", "coefficients", "scores"):
                self("evaluate", run=trained["run"], view=view, parameters={})

    def strays(self, pattern):
        return sorted({text for text in self.read if pattern.search(text.replace(SERVING, ""))})


def _strings(value):
    if isinstance(value, dict):
        unseen = ("flags", "data", "layout", "csv", "help")
        value = [item for key, item in value.items() if key not in unseen]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def test_no_fault_table_brings_up_a_flag_or_a_link():
    reader = Reader()
    for path in FAULTS:
        if opened := reader("open", file=path.read_bytes(), name=path.name):
            reader.walk(opened["settings"] | {"optimizer": "exact", "impute": "median"})
    assert sum("(under Settings" in text or ", under " in text for text in reader.read) > 0
    assert reader.strays(re.compile(rf"{FLAG.pattern}|\blink\b|fault of its own")) == []


def test_no_bad_setting_brings_up_a_flag_a_link_or_a_file():
    reader, content = Reader(), clinic(60).to_csv(index=False).encode()
    for name in Reading.specs():
        reader("open", sample="penguins", reading={name: "-1"})
    for name, lesson in LESSONS.items():
        for setting in lesson.inputs.specs():
            reader("lesson_plan", lesson=name, step=0, inputs={setting: "x"})
    reader("open", file=content, name="pasted cells", settings={"target": "gone"})
    for name in map(flag_name, AllSettings.specs()):
        for value in ("-1", "ill", "site", "1"):
            reader.walk({"target": "ill", "features": "age,site", "epochs": "2", name: value})
    assert "Folds (under Settings, Checks) must be a whole number" in json.dumps(reader.read)
    assert reader.strays(re.compile(rf"{FLAG.pattern}|\b(link|file)\b|fault of its own")) == []


def test_the_report_and_the_calculator_name_no_flag_outside_their_commands():
    bench = Bench()
    bench("open", file=clinic(80).to_csv(index=False).encode(), name="t.csv")
    settings = {"target": "ill", "features": "age", "epochs": "2", "repeats": "2"}
    bench("train", settings=settings | {"backend": "numpy"})
    for what in ("calculator", "report"):
        page = bench("take_away", run=1, what=what, file=b" ")
        assert not FLAG.search(re.sub(r"(?s)<(pre|style|script)\b.*?</\1>", "", page))
    assert "Repeats does not apply" in page


def test_a_formula_that_looks_like_a_flag_is_left_alone():
    reader = Reader()
    reader("open", file=b"seed,y\n1,2\n2,4\n3,5\n", name="t.csv")
    listed = reader("steps", settings={"derive": "z = 1 + (--seed)"})
    assert listed["steps"][0]["text"] == "z = 1 + (--seed)"
