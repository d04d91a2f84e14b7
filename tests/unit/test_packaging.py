"""Install the package as a user would, away from the checkout."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from urllib.request import urlopen

import pytest

from tests.browser.driver import served
from tests.helpers import ROOT

PINS = ("-c", ROOT / "tooling" / "constraints.txt")


def run(*line, **options):
    done = subprocess.run(line, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def install(folder, *arguments):
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin" / "python",
        "install",
        "--no-compile",
        *PINS,
        *arguments,
    )


def check(folder, backend):
    command = folder / "bin" / "pycore"
    trained = json.loads(
        run(command, "train", "diabetes", "--target", "Diabetes", "--json", cwd=folder)
    )
    assert (trained["backend"], trained["test"]["auc"] > 0.9) == (backend, True)
    assert run(
        folder / "bin" / "python", "-c", "import pycore; print(pycore.__file__)", cwd=folder
    ).startswith(str(folder))
    with served(command=[command], cwd=folder) as url:
        script = re.search(r'src="(assets/[^"]+)"', urlopen(url).read().decode())[1]
        assert len(urlopen(url + script).read()) > 10_000


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    return folder


def _wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl")).as_uri()


def _git_url(folder):
    """A repository of the files as they are now, committed or not."""
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *step, cwd=folder)
    return f"git+file://localhost{folder}"  # the pip of Python 3.11 refuses a URL with no host


@pytest.mark.parametrize("source", [_wheel, _git_url])
def test_it_installs_and_works_with_and_without_tensorflow(source, environment, tmp_path):
    borrowed = next(environment.glob("lib/python*/site-packages")) / "borrowed.pth"
    borrowed.unlink(missing_ok=True)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        environment / "bin" / "python",
        "uninstall",
        "--yes",
        "pycore-lab",
    )
    install(environment, f"pycore-lab @ {source(tmp_path)}")
    check(environment, "numpy")
    line = [
        environment / "bin" / "pycore",
        "train",
        "cubic",
        "--target",
        "y",
        "--backend",
        "tensorflow",
    ]
    refused = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (refused.returncode, 'pip install ".[tensorflow]"' in refused.stderr) == (2, True)

    # Unpacking TensorFlow again would take minutes, so pip finds the extra's packages here.
    borrowed.write_text(sysconfig.get_path("purelib"))
    install(environment, "--no-index", "pycore-lab[tensorflow]")
    check(environment, "tensorflow")
