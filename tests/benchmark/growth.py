"""How each feature's time grows: at a usual size, and with ten times the rows, columns or levels.

python -m tests.benchmark.growth [python | command | page]... [FEATURE]...
"""

import sys
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import pycore
from tests.benchmark.growth_tables import SIZES
from tests.benchmark.measure import command, heading, in_page, row, timed
from tests.benchmark.tables import FOLDER
from tests.browser.driver import Host, Lab, chromium

RUNS = 20
OUT = FOLDER / "growth-out"
CURVED = {"spline": "x0,x1,x2"}
SURVIVAL = {"target": "months", "event": "died"}
FILTER, FORMULA = "x1 > -1 and arm == 'drug'", "z = log(abs(x1) + 1) / (x2 ** 2 + 1)"


class Study:
    """The tables of one size, and what features need to have been made from them."""

    def __init__(self, size):
        self.path, self.features = size.path, ",".join(size.features)
        self._models = {}

    def settings(self, **changes):
        found = {"target": "ill", "features": self.features} | changes
        return found | {"features": found["features"].format(all=self.features)}

    @cached_property
    def table(self):
        return pycore.read_table(self.path())

    def model(self, **changes):
        if (key := str(changes)) not in self._models:
            self._models[key] = pycore.train(self.table, **self.settings(**changes))
        return self._models[key]

    def saved(self, **changes):
        path = FOLDER / f"growth-{'-'.join(changes)}.json"
        self.model(**changes).save(path)
        return path

    @cached_property
    def project(self):
        project = pycore.Project()
        project.open_table(self.path())
        for run in range(RUNS):
            project.train(**self.settings(l2=0.001 * (run + 1)))
        return project

    @cached_property
    def project_file(self):
        self.project.save(path := FOLDER / "growth.pycore")
        return path


class Page:
    """One tab for every feature of a size. Each method gives the seconds until all is drawn."""

    def __init__(self, lab, study):
        self.lab, self.study, self._shown = lab, study, None

    def _timed(self, act):
        return in_page(self.lab, act)

    def press(self, name):
        return self._timed(self.lab.button(name).click)

    def go(self, step):
        return self._timed(self.lab.page.get_by_role("link", name=step, exact=True).click)

    def choose(self, label, path):
        chooser = self.lab.page.get_by_label(label, exact=True)
        return self._timed(lambda: chooser.set_input_files(path))

    def open(self, kind="plain", **changes):
        self._shown = None
        self.lab.visit(**self.study.settings(**changes))
        seconds = self.choose("Open a table", self.study.path(kind))
        self.lab.go("Data")
        return seconds

    def train(self, kind="plain", **changes):
        self.open(kind, **changes)
        self.lab.go("Train")
        seconds = self.press("Train")
        self._shown = kind, changes
        return seconds

    def search(self):
        self.open()
        self.lab.go("Train")
        return self.press("Find a good model")

    def evaluate(self, **changes):
        """Go to Evaluate for a run with these settings."""
        if self._shown != ("plain", changes):
            self.train(**changes)
            self.lab.go("Evaluate")
        elif not self.lab.button("Take it away").count():
            self.lab.go("Evaluate")
        return self

    def explore(self, **changes):
        self.open(**changes)
        return self.go("Explore")

    def step(self, button, text=None):
        self.open()
        if text is None:
            return self.press(button)
        self.lab.press(button)
        typed = self._timed(lambda: self.lab.page.locator(".formula").fill(text))
        return typed + self.press("Apply")

    def score_on(self, kind):
        self.evaluate().lab.press("Summary")
        self._shown = None
        return self.choose("Score on another file", self.study.path(kind))

    def recalibrate(self):
        self.score_on("second")
        self.lab.press("Curves")
        return self.press("Recalibrate")

    def compare(self):
        self.evaluate()
        self.evaluate(**CURVED).lab.press("Compare")
        choice = self.lab.page.get_by_label("Compare with", exact=True)
        return self._timed(lambda: choice.select_option(index=1))

    def take_away(self, button):
        self.evaluate().lab.press("Take it away")
        return self.press(button)

    def diagram(self):
        self.open(model="mlp", hidden="16,8")
        return self.go("Train")

    def run_code(self, code):
        self.open()
        self.lab.go("Python")
        self.lab.page.get_by_role("textbox", name="Python code").fill(f"{code}\nprint(6 * 7007)")
        printed = self.lab.page.get_by_role("region", name="Python output").get_by_text("42042")
        return timed(lambda: (self.lab.button("Run code").click(), printed.wait_for()))

    def open_project(self):
        self.lab.go("Data")
        if self.lab.page.locator("body[data-rows]").count():
            self.lab.page.goto("about:blank")  # or it would ask about the unsaved runs
            self.lab.visit()
        seconds = self.choose("Open a project", self.study.project_file)
        self._shown = "project"
        return seconds

    def in_project(self, button):
        if self._shown != "project":
            self.open_project()
        self.lab.go("Train")
        return timed(lambda: self.lab.download(button, FOLDER))


class Feature(NamedTuple):
    """Given a study, `python` gives the call to time and `command` the arguments."""

    name: str
    python: Callable | None
    command: Callable | None
    page: Callable | None


def _call(function, *arguments, **keywords):
    return lambda: function(*arguments, **keywords)


def _train_line(study, kind="plain", **changes):
    flags = (f"--{n.replace('_', '-')}={v}" for n, v in study.settings(**changes).items())
    return "train", study.path(kind), *flags


def _training(name, kind="plain", **changes):
    return Feature(
        name,
        lambda s: _call(pycore.train, pycore.read_table(s.path(kind)), **s.settings(**changes)),
        lambda s: _train_line(s, kind, **changes),
        lambda page: page.train(kind, **changes),
    )


def _shaping(name, flag, value, *in_the_page):
    keyword = flag.replace("-", "_")
    return Feature(
        name,
        lambda s: _call(pycore.shape, pycore.read_table(s.path()), **{keyword: value}),
        lambda s: ("inspect", s.path(), f"--{flag}", value),
        lambda page: page.step(*in_the_page),
    )


def _export(to, ending, button=None):
    return Feature(
        f"export-{to}",
        lambda s: _call(s.model().export, OUT.with_suffix(ending), to=to),
        lambda s: ("export", s.saved(), "--to", to, "--out", OUT.with_suffix(ending)),
        button and (lambda page: page.take_away(button)),
    )


def _tests_and_curve(model):
    return model.joint_tests, model.curve("x0")


FEATURES = (
    Feature(
        "questions",
        lambda s: _call(pycore.read_table, s.path("messy")),
        lambda s: ("inspect", s.path("messy")),
        lambda page: page.open("messy"),
    ),
    _shaping("filter", "filter", FILTER, "Filter rows", FILTER),
    _shaping("formula", "derive", FORMULA, "Add a column", FORMULA),
    _shaping("duplicates", "drop-duplicates", "all", "Drop duplicates"),
    Feature(
        "explore",
        lambda s: _call(pycore.explore, s.table, **s.settings()),
        None,
        lambda page: page.explore(),
    ),
    Feature(
        "kaplan-meier",
        lambda s: _call(pycore.explore, s.table, by="site", **s.settings(**SURVIVAL)),
        None,
        lambda page: page.explore(**SURVIVAL),
    ),
    Feature("diagram", None, None, Page.diagram),
    _training("subjects", "visits"),
    _training("copies", "copies"),
    _training("leaks", "leaking"),
    _training("date-parts", date_parts="visit", features="{all},visit"),
    _training("interactions", interact="x0*site"),
    _training("poisson", target="falls", model="poisson"),
    _training("cox", **SURVIVAL),
    Feature(
        "hazards",
        lambda s: _call(s.model(**SURVIVAL).proportional_hazards, s.table),
        lambda s: ("evaluate", s.saved(**SURVIVAL), s.path(), "--details"),
        lambda page: page.evaluate(**SURVIVAL).press("Proportional hazards"),
    ),
    _training("splines", **CURVED),
    Feature(
        "joint-tests-and-curves",
        lambda s: _call(_tests_and_curve, s.model(**CURVED)),
        None,
        lambda page: page.evaluate(**CURVED).press("Coefficients"),
    ),
    _training("sample-size", expected_r2=0.2),
    _training("imputation", "gappy"),
    _training("bootstrap", test_size=0, validation_size=0, bootstrap=200),
    _training("tree", model="tree"),
    Feature(
        "search",
        lambda s: _call(pycore.find_model, s.table, **s.settings()),
        lambda s: (*_train_line(s), "--search"),
        Page.search,
    ),
    _training("boosted", model="boosted", trees=50, patience=0),
    Feature(
        "calibration",
        lambda s: _call(s.model().details, s.table),
        lambda s: ("evaluate", s.saved(), s.path(), "--details"),
        lambda page: page.evaluate().press("Curves"),
    ),
    Feature(
        "report",
        lambda s: _call(s.model().report, s.table, OUT.with_suffix(".html")),
        lambda s: ("report", s.saved(), s.path(), "--out", OUT.with_suffix(".html")),
        lambda page: page.take_away("Download report"),
    ),
    _export("html", ".html", "Download calculator"),
    _export("onnx", ".onnx"),
    Feature(
        "compare",
        lambda s: _call(pycore.compare, s.model(), s.model(**CURVED), s.table),
        lambda s: ("compare", s.saved(), s.saved(**CURVED), s.path()),
        Page.compare,
    ),
    Feature(
        "overlap",
        lambda s: _call(s.model().evaluate, s.path("overlapping"), trained_on=s.table),
        lambda s: ("evaluate", s.saved(), s.path("overlapping"), "--trained-on", s.path()),
        lambda page: page.score_on("overlapping"),
    ),
    Feature(
        "recalibrate",
        lambda s: _call(s.model().recalibrate, s.path("second")),
        lambda s: ("recalibrate", s.saved(), s.path("second"), "--out", OUT.with_suffix(".json")),
        Page.recalibrate,
    ),
    Feature(
        "editor-and-to-frame",
        lambda s: s.table.to_frame,
        None,
        lambda page: page.run_code("table.to_frame().describe()"),
    ),
    Feature(
        "open-project",
        lambda s: _call(pycore.open_project, s.project_file),
        None,
        Page.open_project,
    ),
    Feature(
        "save-project",
        lambda s: _call(pycore.open_project(s.project_file).save, OUT.with_suffix(".pycore")),
        None,
        lambda page: page.in_project("Save project"),
    ),
    Feature(
        "report-of-all-runs",
        lambda s: _call(s.project.report, OUT.with_suffix(".html")),
        lambda s: ("report", s.project_file, "--out", OUT.with_suffix(".html")),
        lambda page: page.in_project("Report of all runs"),
    ),
)


def _in_python(study, features):
    with warnings.catch_warnings(action="ignore"):
        if study.path() == SIZES[0].path():
            for feature in features:
                feature.python(study)()  # imports are no part of any one feature
        return [timed(feature.python(study)) for feature in features]


def _by_command(study, features):
    return [command(*feature.command(study))[0] for feature in features]


def _in_the_page(study, features):
    with Host() as host, chromium() as browser:
        page = Page(Lab(browser, host.url).visit(), study)
        return [feature.page(page) for feature in features]


ROUTES = {"python": _in_python, "command": _by_command, "page": _in_the_page}


def growth(*names):
    """`names` are routes and features. Without any of a kind, it times all of that kind."""
    known = [*ROUTES, *(feature.name for feature in FEATURES)]
    if unknown := set(names) - set(known):
        sys.exit(f"There is no {unknown.pop()}. Choose from {', '.join(known)}.")
    routes = [route for route in ROUTES if route in names] or list(ROUTES)
    features = [feature for feature in FEATURES if feature.name in names] or FEATURES
    cells = {feature.name: {route: [] for route in routes} for feature in features}
    for study in map(Study, SIZES):
        for route in routes:
            offered = [feature for feature in features if getattr(feature, route)]
            for feature, seconds in zip(offered, ROUTES[route](study, offered), strict=True):
                cells[feature.name][route].append(f"{seconds:.2f}")
    heading(f"seconds: {' / '.join(size.name for size in SIZES)}", *routes)
    for name, times in cells.items():
        row(name, *map(" / ".join, times.values()))


if __name__ == "__main__":
    growth(*sys.argv[1:])
