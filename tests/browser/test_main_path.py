"""From a table to a prediction, on both engines."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import pycore
from tests.browser.driver import ENDLESS
from tests.helpers import FEATURES, INPUTS, clinic


def test_two_clicks_to_a_model_and_on_to_a_prediction(lab, tmp_path):
    lab.page.goto(lab.url)
    lab.button(re.compile("^Diabetes")).click()
    lab.train()
    assert (lab.state, lab.rows) == ("done", "4788")
    assert "Always answering 'No' is right 83.3%" in lab.text
    assert [trace["name"] for trace in lab.chart("Loss")][:3] == [
        "Training",
        "Validation",
        "Optimum",
    ]
    model = pycore.load(lab.download("Download model", tmp_path))
    assert model.settings["backend"] == ("tensorflow" if "token" in lab.url else "numpy")
    assert f"{model.scores.auc['validation']:.3f}" in lab.text
    lab.go("Evaluate")
    assert f"{model.evaluate().value['auc']:.3f}" in lab.text
    lab.go("Predict")
    case = {"HbA1c": 7.5, "Sex": "Male"} | dict.fromkeys(
        ("Age", "BMI", "Waist", "HDL", "Cholesterol", "Systolic", "Diastolic"), ""
    )
    for name, value in case.items():
        lab.set(name, value)
    assert f"{model.predict(case).p_Yes[0]:.1%}" in lab.text
    assert "Age is missing" in lab.text


def test_explore(lab, tmp_path):
    lab.visit(table="penguins", view="explore")
    (bars,) = lab.chart("Class balance")
    assert bars["y"] == [152, 68, 124]
    lab.set("Across", "body_mass_g")
    lab.set("Up", "flipper_length_mm")
    _, *keys = lab.chart("flipper_length_mm against body_mass_g")
    for traces in (lab.chart("bill_length_mm"), keys):
        assert [trace["marker"]["color"] for trace in traces] == bars["marker"]["color"]
    assert (
        lab.download("PNG", tmp_path, lab.card("Correlations")).read_bytes().startswith(b"\x89PNG")
    )
    assert "Adelie" in lab.download("SVG", tmp_path, lab.card("Class balance")).read_text()
    lab.press("Box plots")
    assert [box["median"] for box in lab.chart("body_mass_g by species")] == [
        [3700],
        [3700],
        [5000],
    ]


def test_stop_keeps_the_model_so_far(lab, tmp_path):
    lab.visit(**ENDLESS)
    lab.button("Train").click()
    expect(lab.card("Loss").locator(".js-plotly-plot")).to_be_visible()
    assert lab.state == "training"
    lab.button("Stop").click()
    lab.wait("done")
    assert "Stopped after" in lab.text
    assert pycore.load(lab.download("Download model", tmp_path)).verify("diabetes", "numpy")[
        "agrees"
    ]


def test_step_pause_and_resume(lab):
    lab.visit(table="rings", view="train", epochs=40)
    for epoch in (1, 2):
        lab.press("Step one epoch")
        expect(lab.page.get_by_text(f"Paused: epoch {epoch} of 40")).to_be_visible()
    assert lab.chart("Decision boundary")[0]["type"] == "heatmap"
    lab.set("Speed", "slow")
    lab.press("Resume")
    lab.press("Pause")
    expect(lab.button("Resume")).to_be_visible()
    lab.set("Speed", "fast")
    lab.press("Resume")
    lab.wait("done")
    assert "40 epochs" in lab.text


def test_runs_are_kept_compared_and_restored(lab):
    lab.visit(table="cubic", view="train", degree=1, epochs=150)
    lab.train()
    lab.set("Degree", 3)
    lab.train()
    lab.set("Optimiser", "sgd")
    lab.set("Learning rate", 50)
    lab.train()
    assert "diverged" in lab.text
    assert lab.button("Download model").count() == 0
    for run in (1, 2):
        lab.page.get_by_label(f"Compare run {run}").check()
    lab.settle()
    first, second = lab.chart("Validation loss of each run")
    assert second["y"][-1] < first["y"][-1]
    lab.button("Restore").last.click()
    expect(lab.page.get_by_label("Degree", exact=True)).to_have_value("1")
    expect(
        lab.page.get_by_role("heading", name="Run 1: Polynomial regression, degree 1")
    ).to_be_visible()


def test_reading_can_be_overridden(lab, tmp_path):
    (tmp_path / "doubt.csv").write_text("a;b\n1.234;x\n980;y\n")
    lab.visit().open(tmp_path / "doubt.csv")
    lab.set("Decimal mark", "comma")
    lab.press("Try again")
    assert "1234" in lab.text
    lab.set("Kind of column 1", "category")
    lab.set("Header line", 0)
    assert "no column 'a'" in lab.alert
    lab.press(re.compile("^Diabetes"))
    lab.press("Treat as missing")
    assert lab.button("Treat as missing").count() == 0
    assert "missing=Diastolic%3D0" in lab.page.url


def test_workbooks_and_pasted_cells(lab, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        clinic(50).to_excel(book, sheet_name="First", index=False)
        clinic(70).to_excel(book, sheet_name="Second", index=False)
    lab.visit().open(tmp_path / "book.xlsx")
    assert lab.rows == "50"
    lab.set("Sheet", "Second")
    assert lab.rows == "70"
    lab.page.evaluate("""() => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "größe\\tb\\r\\n1,5\\tx\\r\\n2,5\\ty\\r\\n");
        document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }""")
    expect(lab.page.get_by_role("gridcell", name="2.5")).to_be_visible()
    lab.open(INPUTS / "decimal-comma.csv")
    assert "Größe" in lab.text


def test_bad_files_lose_nothing(lab, tmp_path):
    lab.visit(table="cubic", optimizer="exact").train()
    good = lab.download("Download model", tmp_path).read_text()
    clinic().to_excel(tmp_path / "whole.xlsx")
    for label, content, cause in [
        ("Open a table", b"", "empty"),
        ("Open a table", b"%PDF-1.4", "PDF"),
        ("Open a table", (tmp_path / "whole.xlsx").read_bytes()[:3000], "cut short"),
        ("Open a table", b"a," * 30_000 + b"\n" + b"1," * 30_000, "limit"),
        ("Open a model", good[:500].encode(), "damaged"),
        ("Open a model", good.replace('"version": 2', '"version": 9').encode(), "newer"),
    ]:
        lab.choose_file(label, {"name": "file", "mimeType": "text/plain", "buffer": content})
        assert cause in lab.alert
        assert (lab.state, lab.rows) == ("error", "100")
    assert lab.download("Download model", tmp_path).read_text() == good
    lab.train()
    assert lab.state == "done"


def test_a_researchers_visit(lab, tmp_path):
    for name, seed in (("first", 0), ("second", 1)):
        clinic(seed=seed)[[*FEATURES, "ill"]].to_csv(tmp_path / f"{name}.csv", index=False)
    lab.visit(target="ill").open(tmp_path / "first.csv")
    lab.go("Train")
    lab.button("Find a good model").click()
    lab.wait("done")
    assert "Logistic regression, L2 0.1 (chosen)" in lab.text
    lab.button("Train the simplest").click()
    expect(lab.page.get_by_role("heading", name="Run 2: Logistic regression")).to_be_visible()
    lab.go("Evaluate")
    lab.press("Cross-validation")
    lab.button("Cross-validate (3 × 5 folds)").click()
    expect(lab.page.get_by_text("Cross-validated, 3 × 5 folds")).to_be_visible()
    lab.press("Threshold")
    before = lab.chart("Confusion matrix")[0]["text"]
    lab.page.get_by_role("slider").first.fill("0.1")
    lab.settle()
    assert int(lab.chart("Confusion matrix")[0]["text"][1][1]) > int(before[1][1])
    lab.press("Save in the model")
    lab.press("Cross-validation")
    lab.button("Correct for optimism (200 resamples)").click()
    expect(lab.page.get_by_text("Optimism-corrected")).to_be_visible()
    lab.press("Take it away")
    lab.press("Refit on all rows")
    model = pycore.load(lab.download("Download model", tmp_path))
    assert (model.settings["threshold"], model.settings["test_size"]) == (0.1, 0)
    lab.press("Summary")
    lab.choose_file("Score on another file", tmp_path / "second.csv")
    with pytest.warns(UserWarning, match="had a gap"):
        assert f"{model.evaluate(tmp_path / 'second.csv').value['auc']:.3f}" in lab.text
    assert "On 400 rows of second.csv" in lab.text


def test_a_new_table_during_a_run_never_shows_the_old_results(lab):
    lab.visit(**ENDLESS)
    lab.button("Train").click()
    expect(lab.card("Loss")).to_be_visible()
    lab.set("Hidden units", 3)
    lab.open(INPUTS / "spelling.csv")
    expect(lab.page.locator("body")).to_have_attribute("data-rows", "6")
    lab.go("Train")
    assert lab.state == "ready"
    assert lab.card("Loss").count() == 0
    assert re.search(r"16 units\s+Diabetes \(table: diabetes\)", lab.text)
