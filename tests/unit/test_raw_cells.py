"""Every export against `predict`, on the raw cells of untidy files."""

import csv
import random
import unicodedata
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import pycore
from pycore.backends.tensorflow_import import import_tensorflow
from tests.calculator import calculated, needs_node

pytestmark = [
    needs_node,
    pytest.mark.filterwarnings("ignore:When providing `inputs` as a dict"),
]
GAPS = ["", " ", "NA", "na", "N/A", "n/A ", "?", "NULL", "#N/A", "."]


def write(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
            [columns, *zip(*columns.values(), strict=True)]
        )
    return path


def as_float(cell):
    try:
        return float(cell)
    except ValueError:
        return np.nan


def from_exports(model, columns, folder):
    """Each export's response to these cells, and the Keras model with its inputs."""
    tf, keras = import_tensorflow()
    for kind in ("onnx", "keras", "html"):
        model.export(folder / f"model.{kind}", to=kind)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    arrays = {
        given.name: np.array(columns[given.name], dtype=object)
        if given.type == "tensor(string)"
        else np.array(list(map(as_float, columns[given.name])))
        for given in session.get_inputs()
    }
    tensors = {name: tf.constant(values[:, None]) for name, values in arrays.items()}
    loaded = keras.saving.load_model(folder / "model.keras")
    rows = list(zip(*(columns[name] for name in arrays), strict=True))
    answers = calculated(folder / "model.html", rows)
    found = {
        "onnx": session.run(None, arrays)[0],
        "keras": loaded(tensors).numpy(),
        "html": np.array([a.get("probabilities", [a["prediction"]]) for a in answers], float),
    }
    return found, loaded, tensors


def agree(model, columns, folder):
    predicted = model.predict(write(folder / "new.csv", columns))
    expected = predicted.filter(regex="^p_" if model.classes else "^prediction$").to_numpy()
    found, loaded, tensors = from_exports(model, columns, folder)
    for kind, response in found.items():
        np.testing.assert_allclose(response, expected, rtol=1e-9, atol=1e-11, err_msg=kind)
    return expected, loaded, tensors


def test_merged_spellings_agree_on_every_training_row(tmp_path):
    path = Path(__file__).parents[1] / "inputs/faults/spellings.csv"
    names, *rows = csv.reader(path.read_text().splitlines())
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    assert len(agree(pycore.train(path, "sick", backend="numpy"), columns, tmp_path)[0]) == 200


def untidy(word, draw):
    if draw.random() < 0.5:
        return word
    if not np.isnan(as_float(word)):
        return f" {word}  "
    word = "".join(draw.choice((c, c.upper(), c.lower())) for c in word)
    word = unicodedata.normalize(draw.choice(("NFC", "NFD")), word)
    word = word.replace(" ", draw.choice((" ", "  ", "\u00a0", " \t")))
    word = word.replace("o", draw.choice("oooｏ"))
    return draw.choice(("", " ", "\u3000")) + word + draw.choice(("", "  ", "\u00a0"))


# For each column: the words of the training file, and those that only a later file has.
POOLS = {
    "town": (["New York", "Gießen", "Évry", "서울", "Οδός 1", "a.b (c)", "Leds", "Leeds", "unk"],
             ["NewYork", "New York City", "York New", "Evry", "axb (c)", "Leed", "x" * 300]),
    "smoker": (["Yes", "y", "true", "No", "n", "false"], ["1", "0", "maybe"]),
    "answer": (["Y", "Yes", "No", "Maybe"], ["true", "n"]),
    "sex": (["1", "2", "1.0", "9"], ["2.00", "01", "9.0", "male", "3"]),
    "stage": (["1", "2", "3a", "3b", "2b", "007"], ["1.0", "2,0", "02", "7", "true"]),
    "cigarettes": (["None", "<5", "-99", "77", *map(str, range(5, 40))], ["2.25", "-3", "+.5"]),
    "grade": (["low", "mid", "high"], ["2", "7"]),
}  # fmt: skip
AS_TYPED = {
    "gene": (["AA", "Aa", "aa"], ["aA", " Aa "]),
    "zone": (["NA", "EMEA", "APAC"], ["emea", "Na"]),
    "ward": (["1", "2", "3", "4.5", "-1"], ["8", "2.0"]),
    "dose": (["0.25", "1.5", "99.9", "12", "3", "8.75"], ["1e2"]),
}
READING = {
    "missing": ["town=unk", "sex=9", "cigarettes=-99", "ward=-1", "dose=99.9"],
    "recode": ["town:Leds=Leeds", "sex:1=male", "sex:2=female", "ward:1=2", "ward:2=3",
               "cigarettes:None=0", "cigarettes:<5=2.5", "cigarettes:77=-99",
               "grade:low=1", "grade:mid=2", "grade:high=3", "town:Tinyby=Smallwick"],
}  # fmt: skip


@pytest.mark.parametrize("seed", range(2))
def test_untidy_files_agree(tmp_path, seed):
    draw, rows = random.Random(seed), 400

    def table(*, is_later):
        columns = {}
        for name, (usual, later) in (POOLS | AS_TYPED).items():
            cells = draw.choices(usual + later if is_later else usual, k=rows)
            if is_later or seed % 2:
                cells = [draw.choice(GAPS) if draw.random() < 0.1 else cell for cell in cells]
            columns[name] = [untidy(c, draw) for c in cells] if name in POOLS else cells
        return columns

    columns = table(is_later=False) | {"y": [f"{draw.gauss(0, 1):.5f}" for _ in range(rows)]}
    if seed % 2:
        columns["town"][:4] = ["Rareton", "RARETON ", "Tinyby", "Smallwick"]
    model = pycore.train(
        pycore.read_table(write(tmp_path / "train.csv", columns), **READING),
        "y",
        features=[*POOLS, *AS_TYPED],
        categorical=["ward", "grade"],
        backend="numpy",
    )
    later = table(is_later=True)
    both = {name: columns[name] + cells for name, cells in later.items()}
    expected, loaded, tensors = agree(model, both, tmp_path)
    np.testing.assert_allclose(loaded.predict(tensors, 800, verbose=0), expected, atol=1e-5)
    page = (tmp_path / "model.html").read_text(encoding="utf-8").casefold()
    assert [name for name in ("rareton", "tinyby", "smallwick") if name in page] == []


def test_a_row_is_read_the_same_whatever_rows_are_beside_it(tmp_path):
    columns = {"answer": ["Y", "Yes", "Maybe"] * 20, "y": [1.5, 9.25, 4.5] * 20}
    model = pycore.train(write(tmp_path / "t.csv", columns), "y", task="numbers", backend="numpy")
    found = model.predict(write(tmp_path / "new.csv", {"answer": ["Y", "Yes", "Yes"]}))
    np.testing.assert_allclose(found.prediction, [1.5, 9.25, 9.25])


def test_a_number_in_another_dress_gets_no_prediction(tmp_path):
    columns = {"x": ["None", *range(1, 40)], "y": np.arange(40) + 0.5}
    table = pycore.read_table(write(tmp_path / "t.csv", columns), recode=["x:None=0"])
    model = pycore.train(table, "y", features=["x"], backend="numpy")
    cells = ["1,234", "1 2", "1-2", "1.2.3", "5 kg", "none", "", "12.5"]
    for kind, found in from_exports(model, {"x": cells}, tmp_path)[0].items():
        assert np.isnan(found[:, 0]).tolist() == [True] * 5 + [False] * 3, kind


def test_keras_takes_any_name_and_never_confuses_long_codes(tmp_path):
    names = ["dense", "dense_1", "raw_0", "a/b", "a∕b", "a b", "a_b", "größe 体重", "where"]
    names += ["class_name", "config", "functional"]
    draw = np.random.default_rng(0)
    columns = {name: draw.normal(size=120).round(4).astype(str).tolist() for name in names}
    # In float32 the first three are all 123456792.
    columns["code"] = ["123456789", "123456790", "123456792", "5"] * 30
    outcome = {"y": np.arange(120) % 4 + draw.normal(size=120) / 9}
    table = write(tmp_path / "t.csv", columns | outcome)
    model = pycore.train(table, "y", features=[*columns], categorical=["code"], backend="numpy")
    expected, loaded, tensors = agree(model, columns, tmp_path)
    rounded = loaded.predict(tensors, verbose=0)
    assert np.isnan(rounded[:4, 0]).tolist() == [True, True, True, False]
    np.testing.assert_allclose(rounded[3::4], expected[3::4], atol=1e-5)
    batches = import_tensorflow()[0].data.Dataset.from_tensor_slices(tensors).batch(60)
    np.testing.assert_allclose(loaded.predict(batches, verbose=0), expected, atol=1e-9)
