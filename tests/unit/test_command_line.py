import io
import json
import os
import pty
import signal
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from pycore.cli.main import main
from tests.helpers import INPUTS, clinic, command, shared

PYCORE = [sys.executable, "-m", "pycore"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def result(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "model.json"
    done = command(
        "train", "penguins", "--target", "sex", "--epochs", "30", "--out", path, "--json"
    )
    # TensorFlow's start-up messages must not be among these.
    assert {line.split()[0] for line in done.stderr.splitlines()} <= {"Warning:", "Note:", "Saved"}
    return path, json.loads(done.stdout)


def test_inspect():
    found = result("inspect", "penguins")
    assert found["rows"] == 344
    assert found["columns"][0] == {
        "name": "species",
        "kind": "category",
        "missing": 0,
        "levels": ["Adelie", "Chinstrap", "Gentoo"],
    }
    assert (found["columns"][2]["missing"], round(found["columns"][2]["mean"], 1)) == (2, 43.9)
    piped = command("inspect", "-", "--json", input="a;b\n1,5;x\n")
    assert json.loads(piped.stdout)["columns"][0]["mean"] == 1.5


def test_train_predict_evaluate_and_verify(model):
    path, trained = model
    assert trained["backend"] == "tensorflow"
    assert sum(trained["rows"].values()) == 333
    assert len(trained["history"]["loss"]) == len(trained["history"]["validation_loss"]) == 30
    assert trained["test"]["auc_ci"][0] > trained["baseline"]["auc"] == 0.5
    assert trained["coefficients"][0]["term"] == "intercept"
    predicted = pd.read_csv(io.StringIO(run("predict", path, "penguins").stdout))
    assert (len(predicted), list(predicted)[-4:]) == (
        344,
        ["prediction", "p_female", "p_male", "note"],
    )
    whole = result("evaluate", path, "penguins", "--by", "island", "--details")
    assert (
        whole["test"]["accuracy"] == (predicted.prediction == predicted.sex).sum() / whole["rows"]
    )
    assert "learned from" in whole["warnings"][0]
    assert sum(group["rows"] for group in whole["subgroups"]) == 333
    assert result("evaluate", path, "penguins", "--rows", "test")["test"] == trained["test"]
    assert "Calibration" in run("evaluate", path, "penguins", "--details", "--by", "year").stdout
    verified = result("verify", path, "penguins", "--backend", "numpy")
    assert verified["agrees"]
    assert verified["max_weight_difference"] < 1e-9


@pytest.mark.parametrize("optimizer", ["adam", "exact"])
def test_verify_fails_for_a_changed_model(tmp_path, optimizer):
    path = tmp_path / "model.json"
    run("train", "cubic", "--target", "y", "--optimizer", optimizer, "--epochs", 5, "--out", path)
    assert run("verify", path, "cubic").exit_code == 0
    document = json.loads(path.read_text())
    document["predictor"]["weights"][1][0] += 1e-7
    path.write_text(json.dumps(document))
    assert run("verify", path, "cubic").exit_code == 1


def test_verify_reads_the_table_as_it_was_read(tmp_path):
    table, path = tmp_path / "t.csv", tmp_path / "model.json"
    clinic().assign(ward=[1, 2, 3, 9] * 100).to_csv(table, index=False, sep=";", decimal=",")
    run(
        "train",
        table,
        "--target",
        "cost",
        "--missing",
        "ward=9",
        "--kinds",
        "stage=text",
        "--categorical",
        "ward",
        "--refit",
        "--out",
        path,
    )
    assert result("verify", path, table, "--backend", "numpy")["agrees"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["inspect", "absent.csv"], "Cannot open"),
        (["inspect", INPUTS / "ragged.csv"], "line 3"),
        (["train", "penguins"], "--target"),
        (["train", "penguins", "--target", "Species"], "Did you mean 'species'"),
        (["train", "penguins", "--target", "sex", "--epochs", "many"], "whole number"),
        (["train", "penguins", "--target", "sex", "--out", "/absent/m.json"], "Cannot write"),
        (
            [
                "train",
                INPUTS / "spelling.csv",
                "--target",
                "score",
                "--out",
                INPUTS / "spelling.csv",
            ],
            "would be lost",
        ),
        (["predict", INPUTS / "spelling.csv", "penguins"], "not a model"),
        (["predict", "MODEL", "cubic"], "needs the columns"),
        (["verify", "MODEL", "diabetes"], "not the table"),
        (["lesson", "cubik"], "Did you mean 'cubic'"),
    ],
)
def test_bad_input_gives_status_2_and_one_message(model, arguments, cause):
    done = run(*(model[0] if word == "MODEL" else word for word in arguments))
    (message,) = (line for line in done.stderr.splitlines() if not line.startswith("Note"))
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in message


def test_a_terminal_gets_a_bar_and_ctrl_c_keeps_the_model(tmp_path):
    ours, theirs = pty.openpty()
    endless = [
        "--epochs",
        "100000",
        "--patience",
        "100000",
        "--backend",
        "numpy",
        "--out",
        tmp_path / "m.json",
    ]
    with subprocess.Popen(
        [*PYCORE, "train", "diabetes", "--target", "Diabetes", *endless],
        stderr=theirs,
        stdout=subprocess.PIPE,
    ) as training:
        os.close(theirs)
        seen = b""
        while b"Training" not in seen:
            seen += os.read(ours, 1000)
        training.send_signal(signal.SIGINT)
        while b"Saved" not in seen:
            seen += os.read(ours, 1000)
        assert training.wait() == 130
    os.close(ours)
    assert b"keeping the best model so far" in seen
    assert result("verify", tmp_path / "m.json", "diabetes", "--backend", "numpy")["agrees"]


def test_predict_streams_and_a_closed_pipe_ends_quietly(model, tmp_path):
    header, *rows = run("predict", model[0], "penguins").stdout.splitlines()
    # The last line is broken, so any output at all proves that the file was not read whole first.
    (tmp_path / "long.csv").write_text("\n".join([header, *rows * 200, "1,2,3"]))
    with subprocess.Popen(
        [*PYCORE, "predict", model[0], tmp_path / "long.csv"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stdout.readline().startswith(b"species")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_search():
    found = result("train", "cubic", "--target", "y", "--search")
    assert [entry["model"] for entry in found["leaderboard"] if entry["simplest"]] == [
        "Polynomial regression, degree 3"
    ]


def test_the_cubic_lesson_speaks_of_its_own_run():
    said = " ".join(run("lesson", "cubic", "--set", "a=2", "--set", "noise=0").stdout.split())
    assert "where the best fit has 2.000" in said
    assert all(
        step in said
        for step in (
            "new = old − rate × gradient",
            "Too high a rate",
            "Mini-batches",
            "Adam against SGD",
        )
    )


def test_the_overfitting_lesson_shows_overfitting():
    said = " ".join(run("lesson", "overfitting").stdout.split())
    assert "lowest at degree 12" not in said
    assert "lowest at L2 = 0.0" in said


def test_the_diabetes_lesson_on_a_classic_table():
    said = " ".join(
        run("lesson", "diabetes", shared("tables/nhanes-women-2005.csv")).stdout.split()
    )
    for words in (
        "2,222 people, and 343",
        "Glucose alone",
        "Glucose, Age, Insulin, BloodPressure",
        "[Glucose against Age]",
        "[SkinThickness against BMI]",
        "floor of 80%",
    ):
        assert words in said


def test_cells_cannot_control_the_terminal(tmp_path):
    (tmp_path / "t.csv").write_text("a\x1b]0;title\x07,b\n1,2\n")
    assert "\x1b" not in command("inspect", tmp_path / "t.csv").stdout
