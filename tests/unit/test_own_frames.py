"""The tables that stand in for pandas', against pandas."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pycore.table.dataframe.frame import Frame
from pycore.table.dataframe.series import Series

COLUMNS = {
    "dose": [2.5, np.nan, 0.5, 4.0, 0.5],
    "visits": [3, 1, 4, 1, 5],
    "ward": ["b", "a", np.nan, "b", "b"],
    "ill": [True, False, True, True, False],
}
LABELS = ["v", "w", "x", "y", "z"]
EXPRESSIONS = """
f.shape, len(f), list(f), list(f.columns), list(f.index), f.empty, "dose" in f, "v" in f
f["dose"], f.visits, f[["ward", "dose"]], f[1:3], f[f.visits > 2], f[(f.dose < 3) & ~f.ill]
f[f.ward == "b"], f[f.ward != "b"], f[f.dose > 9], f[[True, False, False, True, False]]
f.loc["x"], f.loc["x", "dose"], f.loc["w":"y"], f.loc[["z", "v"], "visits"], f.loc[f.ill, ["dose"]]
f.iloc[0], f.iloc[-1, 1], f.iloc[::2], f.iloc[:2, 1:3], f.iloc[[4, 0]], f.iloc[:, 0], f.head(2)
f.dropna(), f.dropna(subset=["ward"]), f.dropna(subset="dose"), f.round(), f.set_index("visits")
f.sort_values("dose"), f.sort_values("ward"), f.sort_values("visits", ascending=False).visits.values
f.assign(twice=2 * f.dose, one=1, word="no"), f.set_axis(range(5)), f.rename_axis("n").index.name
f[["dose", "visits"]].to_numpy(), np.asarray(f[["visits"]]), f[["visits", "ill"]].to_numpy(float)
f.to_dict(), f.to_dict("list"), f.to_dict("records"), f.to_csv(), f.to_csv(index=False)
f.dose.mean(), f.dose.std(), f.dose.median(), f.dose.min(), f.dose.max(), f.dose.sum(), f.ill.mean()
np.mean(f.dose), np.std(f.dose), np.sum(f.visits), np.max(f.dose), np.log(f.dose), f.ill.any()
f.dose - f.dose.mean(), f.dose * f.visits, np.arange(5) + f.visits, -f.visits, f.visits**2
f.dose["x"], f.dose.loc["y"], f.dose.iloc[-1], f.dose[f.ill], f.dose[1:3]
f.dose.head(2), f.dose[f.visits == 5].item()
f.dose.isna(), f.ward.isna(), f.ward.dropna(), f.ward.value_counts(), list(f.ward.unique())
f.dose.to_numpy(na_value=0), f.dose.tolist(), f.dose.to_dict(), f.dose[f.dose > 9].mean()
f.describe().round(9), f.groupby("ward").size(), f.groupby("ill")["dose"].mean(), f.dose.count()
f.groupby("ward")[["dose", "visits"]].std().round(9), f.groupby("visits").count()
f.visits @ f.visits, f.visits.to_numpy() @ f.visits, f.dose.round(), f.dose.unique()
"""


def plain(value):
    if isinstance(value, Frame | pd.DataFrame):
        return "table", list(value.index), {name: plain(cells) for name, cells in value.items()}
    if isinstance(value, Series | pd.Series):
        return "column", list(value.index), plain(value.tolist())
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return "gap" if value != value else (type(value), value)


@pytest.mark.parametrize("expression", EXPRESSIONS.strip().splitlines())
def test_it_answers_as_pandas_does(expression):
    ours, theirs = (
        eval(expression, {"f": make(COLUMNS, LABELS), "np": np}) for make in (Frame, pd.DataFrame)
    )
    for found, wanted in zip(ours, theirs, strict=True):
        assert plain(found) == plain(wanted)


def test_rows_that_do_not_line_up_are_refused_where_pandas_would_align_them():
    frame = Frame(COLUMNS, LABELS)
    turned = frame.iloc[::-1]
    for attempt in (
        lambda: frame.dose + turned.dose,
        lambda: frame[turned.ill],
        lambda: frame.assign(other=turned.dose),
    ):
        with pytest.raises(ValueError, match="rows"):
            attempt()


def test_what_it_lacks_is_said():
    with pytest.raises(
        AttributeError, match=r"Without pandas, tables have no 'merge'\. They have assign"
    ):
        Frame(COLUMNS).merge()
    with pytest.raises(KeyError, match="Did you mean 'dose'"):
        Frame(COLUMNS)["dosw"]


def test_its_csv_holds_no_formula():
    assert Frame({"note": ["=1+1"]}).to_csv(index=False) == "note\n'=1+1\n"


EVERY_TABLE = """
import json, sys
if sys.argv[1] == "without":
    sys.modules["pandas"] = sys.modules["plotly"] = None
import pycore

rows = pycore.shape("penguins", filter="body_mass_g > 3000")
exact = {"optimizer": "exact", "impute": "median"}
full = pycore.train(rows, "sex", spline=["body_mass_g"], folds=3, **exact)
small = pycore.train(rows, "sex", features=["body_mass_g"], **exact)
cox = pycore.train("smokers", "Months", event="Died", horizon=120, features=["Age"])
best, board = pycore.find_model("cubic", "y")
project = pycore.Project()
project.open_table(rows)
project.train("species", model="tree")
tables = [
    rows, pycore.inspect(rows), full.evaluate(), full.evaluate(rows, by="island"), full.scores,
    full.coefficients, full.joint_tests, full.curve("body_mass_g"), full.predict(rows.iloc[5:9]),
    full.contributions(rows.iloc[0].to_dict()), full.importance(rows), full.rules, full.history,
    pycore.compare(small, full, rows).scores, cox.baseline_survival, board[["chosen"]],
    cox.proportional_hazards("smokers"), project.runs, project.model().rules,
    pycore.train("xor", "class", model="mlp", epochs=3, backend="numpy").history,
    pycore.frame({"x": [1, 2], "y": ["a", None]}),
]
print(json.dumps(board.settings[board.simplest].item()), list(full.figures(rows)))
for table in tables:
    print(type(table).__name__, table.index.name, table.columns.name, table.attrs)
    for label, row in zip(table.index, table.to_dict("records")):
        print(label, {n: None if cell != cell else cell for n, cell in row.items()})
"""


def test_the_api_gives_the_same_tables_without_pandas():
    command = [sys.executable, "-W", "ignore", "-c", EVERY_TABLE]
    without, with_pandas = (
        subprocess.check_output([*command, way], text=True) for way in ("without", "with")
    )
    assert without.count("\nFrame ") == 21
    assert without.splitlines() == with_pandas.replace("\nDataFrame ", "\nFrame ").splitlines()
