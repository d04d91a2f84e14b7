"""Predicting from one CSV file to another, beside pandas with scikit-learn. Whole processes."""

import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pycore
from tests.benchmark import tables
from tests.benchmark.measure import AGAINST, against, command, heading, side_by_side, timed

ROWS, TRAINING_ROWS = 1_000_000, 5_000

# It writes every column that ours does but the notes, for which it has nothing to say.
_PEER = """import pickle, sys
import pandas as pd
with open(sys.argv[1], "rb") as file:
    pipeline = pickle.load(file)
table = pd.read_csv(sys.argv[2])
chances = pipeline.predict_proba(table)
table["prediction"] = pipeline.classes_[chances.argmax(axis=1)]
table[[f"p_{name}" for name in pipeline.classes_]] = chances
table.to_csv(sys.argv[3], index=False)"""


def _pipeline(path, features):
    table = pd.read_csv(path)
    numbers = list(table[features].select_dtypes("number"))
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), [f for f in features if f not in numbers]),
    )
    return make_pipeline(columns, LogisticRegression()).fit(table, table.y)


def _compare(title, table_of, folder):
    model, pickled, out = folder / "model.json", folder / "pipeline.pickle", folder / "out.csv"
    training, path = table_of(TRAINING_ROWS), table_of(ROWS)
    features = [name for name in pd.read_csv(training, nrows=0) if name not in ("visit", "y")]
    pycore.train(training, "y", features=features).save(model)
    pickled.write_bytes(pickle.dumps(_pipeline(training, features)))

    def ours():
        out.unlink(missing_ok=True)
        return command("predict", model, path, "--out", out)[0]

    def peer():
        out.unlink(missing_ok=True)
        line = [sys.executable, "-c", _PEER, pickled, path, out]
        return timed(lambda: subprocess.run(line, check=True))

    against(
        f"`predict`, CSV to CSV: {title}, {ROWS:,} × 20",
        "pandas with scikit-learn",
        side_by_side(ours, peer),
        2,
    )


def predicting():
    heading(*AGAINST)
    with TemporaryDirectory() as folder:
        _compare("clean", lambda rows: tables.clean(rows, 19), Path(folder))
        _compare("gaps, text and quotes", tables.gappy, Path(folder))
