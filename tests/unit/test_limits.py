"""Work at each limit of projects and formulas is done, and one step past it is refused."""

from dataclasses import replace

import numpy as np
import pytest

import pycore
from pycore.errors import LimitError
from pycore.formulas.syntax import FormulaError

X = np.arange(1.0, 31.0)
TABLE = pycore.read_table(pycore.frame({"x": X, "y": np.sin(X)}))


def chain(count):
    return ["d0 = x", *(f"d{n} = d{n - 1} + x" for n in range(1, count))]


@pytest.mark.parametrize(
    ("formulas", "most", "times"),
    [
        (lambda n: ["z = x + 0.".ljust(n, "0")], 2_000, 1),
        (lambda n: ["z = x" + " + x" * n], 100, 101),
        (lambda n: ["z = " + "abs(" * n + "x" + ")" * n], 20, 1),
        (lambda n: [f"z = max({', '.join('x' * n)})"], 100, 1),
        (chain, 100, 100),
    ],
    ids=["characters", "operators", "brackets", "arguments", "formulas"],
)
def test_formulas(formulas, most, times):
    np.testing.assert_array_equal(pycore.shape(TABLE, derive=formulas(most)).iloc[:, -1], times * X)
    with pytest.raises((LimitError, FormulaError), match=f"(limit is|over) {most:,}"):
        pycore.shape(TABLE, derive=formulas(most + 1))


def test_filters_count_among_the_formulas():
    assert len(pycore.shape(TABLE, derive=chain(99), filter="d98 > 99")) == len(X) - 1
    with pytest.raises(LimitError, match="101 formulas"):
        pycore.shape(TABLE, derive=chain(100), filter="d98 > 99")


@pytest.mark.parametrize(
    ("name", "inside", "past"),
    [
        ("notes", 1_000_000, 1_000_001),
        ("answers", 1_000_000, 1_000_001),
        ("code", 31_999_000, 32_000_000),
    ],
)
def test_what_is_typed(name, inside, past, tmp_path):
    project, path = pycore.Project(), tmp_path / "work.pycore"
    setattr(project, name, "a" * inside)
    project.save(path)
    assert len(getattr(pycore.open_project(path), name)) == inside
    setattr(project, name, "a" * past)
    with pytest.raises(LimitError, match="Shorten"):
        project.save(path)


def test_runs(tmp_path):
    project = pycore.Project()
    project.open_table(TABLE)
    project.train("y")
    for _ in range(999):
        project._project.add(replace(project._project.runs[1]))
    project.save(tmp_path / "full.pycore")
    full = pycore.open_project(tmp_path / "full.pycore")
    assert len(full.runs) == 1_000
    with pytest.raises(LimitError, match="1,001 runs"):
        full.train("y")
    full.delete(1)
    full.train("y")
