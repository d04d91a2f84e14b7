"""One set of checks for every outcome and learner. A new one joins in by being registered."""

import json
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import pycore
from pycore.errors import SettingsError
from pycore.evaluation.resampling import Pool
from pycore.learners import LEARNERS, AllSettings
from pycore.model import storage
from pycore.outcomes import OUTCOMES
from pycore.project.workflows import Job
from pycore.recipe.roles import check_model_suits
from pycore.recipe.selection import select
from pycore.work import finish
from tests.helpers import FEATURES, ROOT, followed
from tests.unit.test_exports import RUNTIMES
from tests.unit.test_survival import censored_brier

# The columns of `clinic` to try each outcome on. A new outcome needs a line here.
TARGETS = {"classes": ("ill", "stage"), "numbers": ("cost",), "survival": ("months",)}
TARGETS["counts"] = ("visits",)
OF_TASK = {"survival": {"event": "died", "horizon": 24}, "counts": {"exposure": "months"}}
# Each way that a learner can be fitted, where it has these settings.
WAYS = {
    "usual": {},
    "stepwise": {"epochs": 6, "patience": 0},
    "oblique": {"trees": 30, "patience": 0, "oblique": True},
    "mixed": {"members": "splines:2,tree,neural-network,oblique-trees:3", "bags": 2},
}
TERMS = {"spline": "age", "interact": "age*site,dose*age", "reference": "site=north"}
FRAME = followed(240)
FRAME["visits"] = np.random.default_rng(0).poisson(FRAME.months * np.exp(FRAME.cost / 300 - 5))
NEW = followed(40, seed=1)[[*FEATURES, "months"]]
NEW.loc[:1, "site"] = ["mars", "WEST"]


def fits(task, model):
    try:
        check_model_suits(task, AllSettings(model=model))
    except SettingsError:
        return False
    return True


def cases():
    for task in OUTCOMES:
        for model in (model for model in LEARNERS if fits(task, model)):
            for target in TARGETS[task]:
                for way, settings in WAYS.items():
                    if all(map(AllSettings(model=model).applies, settings)):
                        yield f"{task}-{target}-{model}-{way}"
            if {"degree", "spline"} & LEARNERS[model].uses == {"spline"}:
                yield f"{task}-{TARGETS[task][-1]}-{model}-terms"


CASES = list(cases())
every = pytest.mark.parametrize("case", CASES)


def settings_of(case, **others):
    task, target, model, way = case.split("-")
    shared = {"features": FEATURES, "backend": "numpy"}
    own = TERMS if way == "terms" else WAYS[way]
    if task == "survival" and way == "mixed":
        own = own | {"members": own["members"].replace("neural-network,", "")}
    return (
        shared
        | OF_TASK.get(task, {})
        | {"task": task, "target": target, "model": model}
        | own
        | others
    )


@cache
def trained(case):
    return pycore.train(FRAME, **settings_of(case))


def response(model, frame):
    return (
        model.predict(frame)
        .filter(regex="^p_" if model.classes else "^(prediction|risk)$")
        .to_numpy()
    )


def test_every_outcome_and_learner_is_tried():
    tried = [case.split("-") for case in CASES]
    assert {task for task, *_ in tried} == set(OUTCOMES)
    assert {model for _, _, model, _ in tried} == set(LEARNERS)
    assert {len(trained(case).classes) for case in CASES} >= {0, 2, 3}


def assert_same_after_saving(model, folder):
    model.save(folder / "model.json")
    loaded = pycore.load(folder / "model.json")
    pd.testing.assert_frame_equal(loaded.predict(NEW), model.predict(NEW), check_exact=True)
    pd.testing.assert_frame_equal(loaded.evaluate(FRAME), model.evaluate(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.coefficients, model.coefficients, check_exact=True)
    assert loaded.summary() == model.summary()
    loaded.save(folder / "again.json")
    assert (folder / "again.json").read_text() == (folder / "model.json").read_text()
    return loaded


@every
def test_it_saves_loads_and_verifies(case, tmp_path):
    assert assert_same_after_saving(trained(case), tmp_path).verify(FRAME, "numpy")["agrees"]
    assert_same_after_saving(trained(case).refit(FRAME), tmp_path)


@every
def test_it_comes_back_from_a_project(case, tmp_path):
    project = pycore.Project()
    project.open_table(FRAME)
    project.train(**settings_of(case))
    project.save(tmp_path / "work.pycore")
    model = pycore.open_project(tmp_path / "work.pycore").model()
    pd.testing.assert_frame_equal(model.predict(NEW), trained(case).predict(NEW), check_exact=True)


@every
def test_its_test_score_is_that_of_its_predictions(case):
    model, settings = trained(case), AllSettings(**settings_of(case))
    held = FRAME.iloc[select(pycore.read_table(FRAME), settings).split.test]
    truth, predicted = held[settings.target], response(model, held)
    found = model.evaluate().loc[OUTCOMES[settings.task].error]
    oracle = {
        "log_loss": metrics.log_loss,
        "deviance": metrics.mean_poisson_deviance,
        "rmse": metrics.root_mean_squared_error,
        "brier": lambda times, risks: censored_brier(times, held.died, risks[:, 0], 24),
    }[found.name]
    assert found.value == pytest.approx(oracle(truth, predicted))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Starting the runtimes is slow, so one process runs every export."""
    folder = tmp_path_factory.mktemp("exports")
    for case in CASES:
        for kind in ("onnx", "keras"):
            trained(case).export(folder / f"{case}.{kind}", to=kind)
    (folder / "columns.json").write_text(json.dumps(NEW.fillna({"site": ""}).to_dict("list")))
    python(folder, RUNTIMES, *CASES)
    return folder


def python(folder, program, *arguments):
    line = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]


@every
def test_onnx_and_keras_predict_the_same(case, exported):
    found, expected = np.load(exported / f"{case}.npz"), response(trained(case), NEW)
    for runtime in ("onnx", "keras"):
        np.testing.assert_allclose(found[runtime], expected, rtol=1e-9, atol=1e-12, err_msg=runtime)


@every
@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_the_calculator_predicts_the_same(case, tmp_path):
    """Its own arithmetic, without the form, which the browser tests fill in."""
    model, rows = trained(case), NEW.iloc[2:]
    rows = rows if model.settings["exposure"] else rows[list(FEATURES)]
    model.export(tmp_path / "calculator.html", to="html")
    page = (tmp_path / "calculator.html").read_text()
    held, script = re.findall(r"<script.*?>(.*?)</script>", page, flags=re.DOTALL)
    program = f"""
        const document = {{ getElementById: () => ({{ textContent: {json.dumps(held)} }}) }};
        {script[: script.index("const make =")]}
        console.log(JSON.stringify({rows.to_json(orient="values")}.map(predict)));"""
    done = subprocess.run(["node"], input=program, capture_output=True, text=True, check=True)
    answers = json.loads(done.stdout)
    found = [answer.get("probabilities", [answer["prediction"]]) for answer in answers]
    np.testing.assert_allclose(found, response(model, rows), rtol=1e-9, atol=1e-12)
    if model.classes:
        assert [answer["prediction"] for answer in answers] == list(model.predict(rows).prediction)


def job_of(case, **others):
    return Job(pycore.read_table(FRAME), AllSettings(**settings_of(case, **others)), Pool())


@every
def test_it_resamples_without_seeing_a_test_row(case):
    settings = settings_of(case, folds=3, bootstrap=2)
    model = pycore.train(FRAME, jobs=1, **settings)
    np.testing.assert_array_equal(response(model, NEW), response(trained(case), NEW))
    spoiled = FRAME.copy()
    spoiled.loc[job_of(case).selection.split.test, "age"] += 30
    ours, theirs = model.scores, pycore.train(spoiled, jobs=1, **settings).scores
    outcome = OUTCOMES[settings["task"]]
    assert ours[outcome.error]["test"] != theirs[outcome.error]["test"]
    for check in ("cross_validation", "optimism_corrected"):
        pd.testing.assert_series_equal(ours.loc[check], theirs.loc[check], check_exact=True)
        for name in outcome.headlines:
            low, value, high = ours.loc[check, [f"{name}_ci_low", name, f"{name}_ci_high"]]
            assert low < value < high, (check, name)


@every
def test_it_can_be_stopped_in_any_stage(case, tmp_path):
    """Stop either says that there is nothing to keep, or soon gives a whole model that says so."""
    stages = []
    finish(job_of(case, folds=2).work(), lambda progress: stages.append(progress.stage))
    firsts = [place for place, stage in enumerate(stages) if stages[place - 1 : place] != [stage]]
    kept = 0
    for place in firsts:
        job = job_of(case, folds=2)
        work = job.work()
        for _ in range(place + 1):
            next(work)
        if not job.stop():
            assert place < stages.index("Scoring")
            continue
        later = []
        run = finish(work, later.append)
        kept += 1
        assert len(later) <= len(stages) - place
        if place < stages.index("Cross-validating"):
            assert "cross_validation" not in run.scores
            assert "stopped-resampling" in [notice.code for notice in run.notices]
        storage.save(run, tmp_path / "model.json")
        assert np.isfinite(response(pycore.load(tmp_path / "model.json"), NEW)).all()
    assert kept >= 2


@pytest.mark.parametrize("case", [case for case in CASES if case.endswith("stepwise")])
def test_a_long_fit_that_is_stopped_can_be_repeated(case, tmp_path):
    job = job_of(case, epochs=1_000_000)
    history = []

    def stop_soon(_):
        history[:] = job.trainer.fit.history.loss
        if len(history) >= 3:
            assert job.stop()

    run = finish(job.work(), stop_soon)
    assert run.training.ending == "stopped"
    assert len(history) < 1_000
    assert assert_same_after_saving(pycore.Model(run), tmp_path).verify(FRAME, "numpy")["agrees"]


# A whole learner, with a setting and a predictor of its own: a least-squares step from zero.
TOY = """
from dataclasses import dataclass

import numpy as np

from pycore.learners.learner import Fitted, Fitting, Learner, Predictor, Training
from pycore.options import option
from pycore.parts import require
from pycore.plain import Array
from pycore.settings import Settings
from pycore.work import Progress


@dataclass(frozen=True)
class ToySettings(Settings):
    stride: float = option(1.0, "number", "Stride", "How far the one step goes.", section="Model")


@dataclass(frozen=True, eq=False)
class Step(Predictor, tag="toy"):
    layer: Array

    @property
    def parameters(self):
        return self.layer.ravel()

    def check(self, recipe, outcome):
        require(self.layer.shape == (len(recipe.terms) + 1, outcome.outputs), "layer")

    def predict(self, inputs):
        return self.layer[:-1].T @ inputs + self.layer[-1][:, None]

    def export(self, do, inputs, outputs):
        return do.dense(inputs, self.layer, None)


class Stepping(Fitting):
    def run(self):
        selection, split, recipe, outcome, _ = self.examples
        inputs = recipe.encode(recipe.sources(selection.table.take(split.train)))
        yield Progress("Stepping", 0.5)
        targets = outcome.targets(selection.target.values[split.train])
        start = np.zeros((outcome.outputs, len(targets)))
        _, gradient, hessian = outcome.expanding(targets, len(targets))(start)
        wanted = -gradient / hessian
        layer = np.linalg.lstsq(np.vstack([inputs, np.ones(len(targets))]).T, wanted.T)[0]
        return Fitted(Step(self.settings.stride * layer), Training("exact"))


class Toy(Learner):
    title = "One step"
    own_settings = ToySettings

    def fitting(self, examples, settings):
        return Stepping(examples, settings)

    def describe(self, settings, outcome, training):
        return "One Newton step was taken."
"""
USING_THE_TOY = """
import pathlib, subprocess, sys
import numpy, pandas, pycore
assert pathlib.Path(pycore.__file__).parent.parent == pathlib.Path.cwd()
frame = pandas.read_csv("clinic.csv")
for target in ("ill", "stage", "cost"):
    model = pycore.train(frame, target, features=["age", "site", "dose"], model="toy", folds=2)
    model.save("model.json")
    loaded = pycore.load("model.json")
    assert "One step" in loaded.summary()
    assert loaded.predict(frame).equals(model.predict(frame))
    assert loaded.verify(frame)["agrees"]
    assert loaded.figures(frame)
    loaded.refit(frame).report(frame, "report.html")
    for kind in ("html", "onnx", "python"):
        loaded.export(f"export.{kind}", to=kind)
# For a number, one Newton step is the whole least-squares fit.
exact = pycore.train(frame, "cost", features=model.features, impute="median")
numpy.testing.assert_allclose(loaded.predict(frame).prediction, exact.predict(frame).prediction)
line = "-m pycore train clinic.csv --target cost --model toy --stride 0.5 --out half.json"
subprocess.run([sys.executable, *line.split()], check=True)
assert pycore.load("half.json").settings["stride"] == 0.5
"""


def test_a_new_learner_is_one_file_and_one_entry(tmp_path):
    """In a copy of the package, since forms, flags and files take their settings on import."""
    package = Path(shutil.copytree(ROOT / "pycore", tmp_path / "pycore"))
    (package / "learners" / "toy.py").write_text(TOY)
    registry, start = package / "learners" / "__init__.py", "LEARNERS: dict[str, Learner] = {\n"
    registry.write_text(
        registry.read_text().replace(
            start, "from pycore.learners import toy\n" + start + '    "toy": toy.Toy(),\n'
        )
    )
    FRAME.to_csv(tmp_path / "clinic.csv", index=False)
    python(tmp_path, USING_THE_TOY)
    with pytest.raises(pycore.PycoreError, match="newer Pycore Lab"):
        pycore.load(tmp_path / "half.json")
