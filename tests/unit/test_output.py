"""What a command writes is whole, is what its name says, and never replaces its input."""

import json
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.helpers import FAULTS, clinic, command

PYCORE = [sys.executable, "-m", "pycore"]


@pytest.fixture
def folder(tmp_path):
    clinic().to_csv(tmp_path / "k.csv", index=False)
    command("train", "k.csv", "--target", "ill", "--out", "m.json", cwd=tmp_path)
    return tmp_path


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("name", ["x.xlsx", "x.ods", "x.parquet", "x.csv.gz"])
def test_csv_is_never_written_under_another_formats_name(folder, name):
    done = command("predict", "m.json", "k.csv", "--out", name, cwd=folder)
    assert (done.returncode, "is CSV" in done.stderr, names(folder)) == (
        2,
        True,
        ["k.csv", "m.json"],
    )


@pytest.mark.parametrize("line", ["train - --target ill", "predict m.json -"])
def test_standard_input_is_not_written_over(folder, line):
    before = (folder / "k.csv").read_bytes()
    with (folder / "k.csv").open() as table:
        done = command(*line.split(), "--out", "k.csv", cwd=folder, stdin=table)
    assert (done.returncode, "would be lost" in done.stderr) == (2, True)
    piped = command(
        "train", "-", "--target", "ill", "--out", "k.csv", cwd=folder, input=before.decode()
    )
    assert (piped.returncode, (folder / "k.csv").read_bytes()) == (2, before)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("line", ["predict m.json k.csv", "inspect k.csv --json"])
def test_a_full_disk_on_standard_output(folder, line):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*PYCORE, *line.split()],
            stdout=full,
            stderr=subprocess.PIPE,
            cwd=folder,
            text=True,
            check=False,
        )
    assert (done.returncode, done.stderr) == (
        2,
        "Error: Could not read or write: No space left on device.\n",
    )


@pytest.mark.parametrize(
    "line", ["predict m.json k.csv --out p.csv", "report m.json k.csv --out r.html"]
)
def test_a_file_that_cannot_grow_leaves_no_draft(folder, line):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, 2_000))

    done = command(*line.split(), cwd=folder, preexec_fn=limit)
    assert (done.returncode, "Traceback" in done.stderr, names(folder)) == (
        2,
        False,
        ["k.csv", "m.json"],
    )


def test_sigterm_leaves_no_draft(folder):
    header, *rows = (folder / "k.csv").read_text().splitlines(keepends=True)
    (folder / "k.csv").write_text(header + "".join(rows) * 3_000)
    line = [*PYCORE, "predict", "m.json", "k.csv", "--out", "p.csv"]
    with subprocess.Popen(line, cwd=folder, stderr=subprocess.PIPE) as process:
        while len(names(folder)) == 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert (process.stderr.read(), process.wait()) == (b"", 143)
    assert names(folder) == ["k.csv", "m.json"]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("none-is-zero.csv", "fev"),
        ("code-minus-200.csv", "humidity"),
        ("typo-height.csv", "weight"),
    ],
)
def test_each_choices_flags_close_its_question(tmp_path, name, target):
    table, model = FAULTS / name, tmp_path / "m.json"
    trained = json.loads(
        command("train", table, "--target", target, "--json", "--out", model).stdout
    )
    scored = json.loads(command("evaluate", model, table, "--json").stdout)
    notice = trained["notices"][0]
    assert (notice["status"], scored["notices"][0]["code"]) == ("open", notice["code"])
    for choice in notice["choices"]:
        found = json.loads(
            command("inspect", table, *shlex.split(choice["flags"]), "--json").stdout
        )
        assert [n for n in found["notices"] if n["status"] == "open"] == []
