"""What the page shows stays true, and stays there, whatever a person does in between."""

import json
import re

import pytest
from playwright.sync_api import expect

import pycore
from tests.browser.driver import ENDLESS, SUB_PATH, Host
from tests.helpers import FEATURES, clinic

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}


def visits(folder, name="visits.csv", **options):
    clinic(**options)[[*FEATURES, "ill"]].to_csv(folder / name, index=False)
    return folder / name


def trained(lab, folder, **settings):
    lab.visit(target="ill", **settings).open(visits(folder))
    lab.train()


def slide(lab, threshold):
    lab.go("Evaluate")
    lab.press("Threshold")
    lab.page.get_by_role("slider").first.fill(str(threshold))
    lab.settle()


def paste(lab, text="a\tb\n1\t2\n3\t4"):
    lab.page.evaluate(
        """text => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            const event = new ClipboardEvent("paste", { clipboardData, bubbles: true });
            document.body.dispatchEvent(event);
        }""",
        text,
    )
    lab.settle()


def copied_link(lab):
    lab.press("Copy link")
    expect(lab.page.get_by_role("alert")).to_contain_text("Copied")
    return lab.page.evaluate("navigator.clipboard.readText()")


def test_a_file_may_change_on_disk_once_it_is_open(lab, tmp_path):
    lab.visit().open(path := visits(tmp_path))
    visits(tmp_path, rows=50)
    lab.set("Kind of column 1", "category")
    assert lab.page.get_by_label("Kind of column 1").input_value() == "category"
    assert (lab.state, lab.rows) == ("ready", "400")

    path.write_text("a,b\n")
    lab.open(path)
    refusal = lab.alert.splitlines()[0]
    visits(tmp_path, rows=50)
    lab.page.get_by_text("Read it another way").click()
    assert "If you have mended it since, open it again" in lab.alert
    lab.press("Try again")
    assert lab.alert.splitlines()[0] == refusal
    lab.open(path)
    assert (lab.state, lab.rows) == ("ready", "50")


def test_resampled_scores_follow_a_saved_threshold(new_lab, tmp_path):
    lab, checks = new_lab(), {"folds": 4, "bootstrap": 10}
    trained(lab, tmp_path, **checks)
    slide(lab, 0.05)
    lab.press("Save in the model")
    lab.press("Cross-validation")
    report = pycore.load(lab.download("Download model", tmp_path)).scores
    usual, wanted = (
        pycore.train(tmp_path / "visits.csv", "ill", threshold=value, jobs=1, **checks).scores
        for value in (0.5, 0.05)
    )
    page = lab.text
    lab.press("Take it away")
    html = lab.download("Download report", tmp_path).read_text().split("<body")[-1]
    for part in ("cross_validation", "optimism_corrected"):
        old, new = (found.loc[part, "accuracy"] for found in (usual, wanted))
        assert old > new + 0.1
        assert report.loc[part, "accuracy"] == pytest.approx(new, abs=1e-12)
        assert f"{new:.1%}" in page
        assert f"{new:.1%}" in html


def test_a_run_brings_back_its_reading_and_leaves_automatic_settings_open(new_lab, tmp_path):
    lab = new_lab().visit(table="diabetes")
    lab.train()
    address, model = lab.page.url, lab.download("Download model", tmp_path)
    lab.go("Evaluate")
    scores = lab.text
    lab.go("Data")
    lab.button(re.compile("^Treat .*as missing")).first.click()
    lab.settle()
    lab.train()
    assert "missing=" in lab.page.url
    lab.press("Restore")
    assert lab.page.url == address
    lab.go("Evaluate")
    assert lab.text.replace("Compare\n", "", 1) == scores  # there is now another run to compare

    other = new_lab().visit()
    other.choose_file("Open a model", model)
    other.go("Data")
    other.press(re.compile("^Diabetes"))
    other.go("Train")
    assert other.page.url == address


def sources(lab):
    """The line under each score, chart and table, which none may lack."""
    shown = lab.page.locator("main .stats, main figure, main .card:has(table:not(.runs))")
    lines = lab.page.locator("main .source").all_inner_texts()
    assert len(lines) == shown.count() > 0
    return lines


def test_every_score_names_its_model_and_rows(new_lab, tmp_path):
    lab = new_lab()
    trained(lab, tmp_path, hidden=3, epochs=5)
    assert all("Run 1" in line and "visits.csv" in line for line in sources(lab))
    lab.go("Data")
    lab.press(re.compile("^Cubic"))
    lab.go("Evaluate")
    assert "cubic" not in lab.text.lower()
    for tab in ("Summary", "Curves", "Threshold", "What matters", "Subgroups", "Cross-validation"):
        lab.press(tab)
        assert all("Run 1" in line and "visits.csv" in line for line in sources(lab)), tab
    lab.press("Take it away")
    lab.press("Refit on all rows")
    lab.press("Summary")
    assert all("before" in line and "80 test rows" in line for line in sources(lab))
    lab.choose_file("Score on another file", visits(tmp_path, "later.csv", seed=1))
    assert all("before" not in line and "later.csv" in line for line in sources(lab))


def test_a_download_has_the_threshold_on_the_slider(new_lab, tmp_path):
    lab = new_lab()
    trained(lab, tmp_path)
    slide(lab, 0.2)
    assert pycore.load(lab.download("Download model", tmp_path)).settings["threshold"] == 0.2
    slide(lab, 0.3)
    saved = pycore.open_project(lab.download("Save project", tmp_path))
    assert saved.model(1).settings["threshold"] == 0.3


def test_what_was_typed_outlives_a_step_and_an_engine(new_lab, native, tmp_path):
    lab, later = new_lab(native), visits(tmp_path, "later.csv", seed=1)
    trained(lab, tmp_path)
    lab.page.get_by_label("Compare run 1").check()
    slide(lab, 0.2)
    lab.go("Predict")
    lab.set("age", 81)
    lab.choose_file("Predict from a file", later)
    predictions, answer = lab.download("Download predictions", tmp_path).read_text(), lab.text
    lab.go("Evaluate")
    assert lab.page.get_by_role("slider").first.input_value() == "0.2"
    lab.press("Summary")
    lab.choose_file("Score on another file", later)
    scored = lab.text
    assert "On 400 rows of later.csv" in scored

    lab.button("Switch to Pyodide").click()
    expect(lab.page.get_by_text("Engine: NumPy in this browser")).to_be_visible()
    lab.settle()
    assert lab.text == scored
    lab.go("Train")
    assert lab.page.get_by_label("Compare run 1").is_checked()
    lab.go("Predict")
    assert lab.text == answer
    assert lab.page.get_by_label("age", exact=True).input_value() == "81"
    assert lab.download("Download predictions", tmp_path).read_text() == predictions


def test_a_stray_paste_loses_nothing(new_lab, tmp_path):
    lab = new_lab()
    trained(lab, tmp_path, l2=0.25)
    paste(lab)
    assert (lab.state, lab.rows) == ("done", "400")
    lab.go("Data")
    paste(lab)
    expect(lab.page.get_by_role("alert")).to_contain_text("in place of visits.csv")
    assert lab.rows == "2"
    lab.press("Undo")
    assert lab.rows == "400"
    assert "l2=0.25" in lab.page.url


def test_neither_a_double_click_nor_a_refused_file_stops_a_run(new_lab):
    lab = new_lab().visit(**ENDLESS)
    lab.button("Train").dblclick(delay=50)
    heading = lab.page.get_by_role("heading", name=re.compile("epoch"))
    expect(heading).to_be_visible()
    for label in ("Open a table", "Open a model", "Open a project"):
        lab.page.get_by_label(label, exact=True).set_input_files(
            {"name": "paper.pdf", "mimeType": "", "buffer": b"%PDF-1.4"}
        )
        lab.press("Dismiss")
        expect(heading).not_to_have_text(heading.inner_text())
        assert lab.state == "training"


def test_an_own_tables_settings_do_not_go_to_a_sample_after_a_reload(new_lab, tmp_path):
    lab = new_lab().visit(l2=0.25, seed=3)
    lab.open(visits(tmp_path))
    assert "l2=0.25" in lab.page.url
    lab.page.reload()
    lab.wait("ready")
    lab.press(re.compile("^Cubic"))
    assert lab.page.url.endswith("#table=cubic&target=y")


def test_a_link_after_stop_gives_the_stopped_model(new_lab, tmp_path):
    lab = new_lab(**CLIPBOARD).visit(**ENDLESS)
    lab.button("Train").click()
    expect(lab.card("Loss")).to_be_visible()
    lab.button("Stop").click()
    lab.wait("done")
    other = new_lab()
    other.page.goto(copied_link(lab))
    other.train()
    ours, theirs = (
        json.loads(each.download("Download model", tmp_path).read_text()) for each in (lab, other)
    )
    assert ours["predictor"] == theirs["predictor"]


def test_a_link_in_a_lesson_holds_what_it_says(new_lab):
    lab = new_lab(**CLIPBOARD).visit(lesson="diabetes", step=1)
    lab.set("Seed", 9)
    assert re.search("#table=diabetes.*seed=9", copied_link(lab))
    assert "this sample with these settings" in lab.alert
    lab.visit(lesson="cubic", step=2).set("Seed", 9)
    assert copied_link(lab).endswith("#lesson=cubic&step=2")
    assert "the step's own settings, not yours" in lab.alert


@pytest.mark.parametrize("answer", ["redirect", "missing", "page"])
def test_the_service_worker_leaves_another_app_on_its_port_alone(new_lab, tmp_path, answer):
    (tmp_path / "login.html").write_text("Sign in")
    if answer == "page":
        (tmp_path / "index.html").write_text("Welcome")
    with Host() as host:
        lab = new_lab(host.url, service_workers="allow").visit()
        lab.until("Boolean(navigator.serviceWorker.controller)")
        lab.page.goto("about:blank")
        host.folder = tmp_path
        if answer == "redirect":
            host.redirects[SUB_PATH] = f"{SUB_PATH}login.html"
        status = lab.page.goto(host.url).status
        wanted = {"redirect": (200, "Sign in"), "missing": (404, "404"), "page": (200, "Welcome")}
        assert status == wanted[answer][0]
        assert wanted[answer][1] in lab.page.locator("body").inner_text()
        lab.until("navigator.serviceWorker.getRegistrations().then(found => !found.length)")


def test_an_exact_fit_goes_on_from_the_run_on_show(new_lab):
    lab = new_lab().visit(table="diabetes", epochs=3, learning_rate=0.01, threshold=0.3)
    lab.train()
    lab.set("Seed", 9)
    lab.go("Evaluate")
    lab.press("Coefficients")
    lab.press("Fit exactly, with standard errors")
    expect(lab.page.get_by_role("heading", name=re.compile("^Run 2"))).to_be_visible()
    wanted = "#table=diabetes&target=Diabetes&optimizer=exact&threshold=0.3&view=evaluate"
    assert lab.page.url.endswith(wanted)


def test_back_gives_each_own_table_its_own_settings(new_lab, tmp_path):
    lab = new_lab()
    trained(lab, tmp_path)
    clinic(60)[["age", "cost"]].to_csv(tmp_path / "costs.csv", index=False)
    lab.open(tmp_path / "costs.csv")
    for move, rows, outcome in (
        (lab.page.go_back, "400", "ill"),
        (lab.page.go_forward, "60", "cost"),
    ):
        move()
        expect(lab.page.locator("body")).to_have_attribute("data-rows", rows)
        expect(lab.page.get_by_label("Outcome", exact=True)).to_have_value(outcome)
