"""The model file, and predicting from a file."""

import csv
import io
import json

import numpy as np
import pytest

import pycore
from pycore.learners import AllSettings
from pycore.model import storage
from pycore.model.predict import predict_blocks, write_predictions
from pycore.output import replacing
from pycore.settings import Reading
from pycore.table.writer import csv_text
from pycore.views import methods
from pycore.work import finish
from tests.helpers import FEATURES, clinic, fit

RUN = fit(clinic(gaps=False), "ill", features=FEATURES, folds=3)


def predicted(text, run=RUN):
    out = io.StringIO()
    finish(write_predictions(predict_blocks(run.model, text.encode(), Reading(), print), out.write))
    return list(csv.DictReader(io.StringIO(out.getvalue())))


@pytest.mark.parametrize("shape", [{}, {"degree": 3}, {"hidden": (4,), "epochs": 2}])
@pytest.mark.parametrize("target", ["stage", "cost"])
def test_a_saved_model_comes_back_whole(shape, target):
    run = fit(clinic(), target, features=FEATURES, **shape)
    text = storage.to_text(run)
    assert storage.to_text(storage.from_text(text)) == text
    assert predicted(clinic().to_csv(), storage.from_text(text)) == predicted(
        clinic().to_csv(), run
    )


def test_a_model_holds_no_rows():
    small, large = (
        storage.to_text(fit(clinic(rows), "cost", features=FEATURES)) for rows in (300, 30_000)
    )
    assert len(large) < 1.05 * len(small)


def _places(value, path=()):
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[:1])
        if isinstance(value, list)
        else ()
    )
    for key, item in items:
        yield (*path, key)
        yield from _places(item, (*path, key))


@pytest.mark.parametrize("damage", ["remove", None, "text", [], {}, -1])
@pytest.mark.parametrize(
    ("target", "shape"),
    [("ill", {"folds": 3}), ("cost", {"degree": 2}), ("stage", {"hidden": (3,), "epochs": 3})],
    ids=["logistic", "polynomial", "network"],
)
def test_damage_anywhere_is_refused_or_harmless(damage, target, shape):
    text, refused = storage.to_text(fit(clinic(gaps=False), target, features=FEATURES, **shape)), 0
    for *parents, key in _places(json.loads(text)):
        holder = document = json.loads(text)
        for parent in parents:
            holder = holder[parent]
        if damage == "remove":
            del holder[key]
        else:
            holder[key] = damage
        try:
            run = storage.from_text(json.dumps(document))
            methods.paragraph(run), methods.command(run)
            model = pycore.Model(run)
            model.summary(), model.scores, model.predict({"age": 1, "site": "west", "dose": 2})
        except pycore.PycoreError:
            refused += 1
    assert refused > 30


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (storage.to_text(RUN)[:900], "cut short"),
        ("[1]", "not a Pycore Lab model"),
        (storage.to_text(RUN).replace('"version": 2', '"version": 3'), "newer"),
        (storage.to_text(RUN).replace('"weights": [', '"weights": [NaN, '), "damaged"),
    ],
    ids=range(4),
)
def test_other_files_are_refused(text, cause):
    with pytest.raises(pycore.ModelFileError, match=cause):
        storage.from_text(text)


@pytest.mark.parametrize("name", ["momentum", "activation", "scale", "confidence", "repeats"])
def test_a_setting_that_a_file_lacks_takes_its_default(name):
    text = storage.to_text(RUN)
    document = json.loads(text)
    assert document["version"] == 2
    del document["settings"][name], document["asked"][name]
    run = storage.from_text(json.dumps(document))
    assert getattr(run.settings, name) == getattr(run.asked, name) == getattr(AllSettings(), name)
    assert storage.to_text(run) == text


def test_a_setting_from_a_later_release_is_named():
    document = json.loads(storage.to_text(RUN))
    document["settings"]["sparkle"] = 1
    with pytest.raises(pycore.ModelFileError, match=r"the setting 'sparkle'.*newer.*upgrade"):
        storage.from_text(json.dumps(document))


def _with_type(path, tag):
    part = document = json.loads(storage.to_text(fit(clinic(), "ill", features=FEATURES, degree=2)))
    for key in path:
        part = part[key]
    assert part["type"] != tag
    part["type"] = tag
    return json.dumps(document)


@pytest.mark.parametrize(
    "path",
    [
        (),
        ("recipe",),
        ("recipe", "features", 1),
        ("recipe", "steps", 0),
        ("outcome",),
        ("predictor",),
        ("origin",),
        ("training",),
    ],
    ids=str,
)
def test_a_part_of_an_unknown_or_misplaced_type_is_refused(path):
    with pytest.raises(pycore.ModelFileError, match=r"of the type 'sparkle'.*newer.*upgrade"):
        storage.from_text(_with_type(path, "sparkle"))
    with pytest.raises(pycore.ModelFileError, match="file is damaged"):
        storage.from_text(_with_type(path, "failed run"))


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    path.chmod(0o600)

    def fill_the_disk():
        with replacing(path, ".json") as draft:
            draft.write_text("half")
            raise OSError(28, "No space left")

    with pytest.raises(pycore.PycoreError, match="No space left"):
        fill_the_disk()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    storage.save(RUN, path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "text",
    [
        "dose,extra,site,age\n20.5,x,west,61\n",
        "site;age;dose\nWEST ;61;20,5\n",
        "New patients\n\nAge\tSite\tDose\n61\twest\t$20.50\n",
    ],
)
def test_one_row_in_any_dialect_predicts_the_same(text):
    (row,), (expected,) = predicted(text), predicted("age,site,dose\n61,west,20.5\n")
    assert list(row)[-4:] == ["prediction", "p_no", "p_yes", "note"]
    assert (row["p_yes"], row["note"]) == (expected["p_yes"], "")


def test_every_assumption_is_noted_on_its_row():
    rows = predicted(
        "age,site,dose\n50,east,80\n,east,80\nold,east,80\n500,east,80\n50,mars,80\n,,\n50,west,80\n"
    )
    expected = [
        "",
        "age is missing",
        "'old' is unreadable",
        "far outside",
        "'mars' is unseen",
        "dose is missing",
        "",
    ]
    for row, words in zip(rows, expected, strict=True):
        assert words in row["note"]
        assert bool(words) == bool(row["note"])
    east, mars, west = (float(rows[place]["p_yes"]) for place in (0, 4, 6))
    assert east < mars < west


def test_a_missing_feature_is_named():
    with pytest.raises(pycore.TableError, match="needs the column 'dose'"):
        predicted("age,site\n1,west\n")


def test_columns_are_read_as_the_model_recorded_them():
    frame = clinic(gaps=False).assign(ward=[1, 2, 3, 4] * 100, zip=["01", "02"] * 200)
    table = pycore.read_table(frame, missing=["dose=-1"])
    run = fit(table, "cost", features=("ward", "zip", "dose"), categorical=("ward",))
    rows = predicted("ward,zip,dose\n2,01,\n2.0,1,-1\n", run)
    assert rows[0]["prediction"] == rows[1]["prediction"]
    assert rows[0]["note"] == rows[1]["note"] != ""


def test_the_threshold_and_the_floor_decide():
    frame = clinic()
    model = pycore.train(frame, "ill", features=FEATURES, tune_threshold=True, confidence=0.6)
    found = model.predict(frame)
    expected = np.where(found.p_yes >= model.suggested_threshold, "yes", "no")
    threshold = model.suggested_threshold
    odds_ratios = found.p_yes / found.p_no / (threshold / (1 - threshold))
    is_close = np.abs(np.log(odds_ratios)) < np.log(0.6 / 0.4)
    assert list(found.prediction) == list(np.where(is_close, "unsure", expected))
    eager = model.with_decision(frame, threshold=0.02)
    assert eager.evaluate().value["sensitivity"] > model.evaluate().value["sensitivity"]


def test_text_stays_text_in_a_spreadsheet():
    cells = ["=1+1", "@sum", "+x", "-2+3", " =A1", "\tx", "-1.5", "-1,5", "-3e-05", "a=b"]
    written = [row[0] for row in csv.reader(io.StringIO(csv_text([cells])))]
    assert written == ["'" + cell for cell in cells[:6]] + cells[6:]


def test_an_inputs_own_note_column_is_kept():
    (row,) = predicted("age,site,dose,note\n61,west,20,mine\n")
    assert (row["note_input"], row["note"]) == ("mine", "")
