"""Saving a person's work, and having it back."""

import re

import pytest
from playwright.sync_api import expect

import pycore
from tests.browser.driver import served
from tests.helpers import FEATURES, clinic

NOTES = 'Größe ≥ 2 "matters"\n<b>try 🌲 next</b>'
DATABASES = "indexedDB.databases().then(found => found.length)"


@pytest.fixture
def visits(tmp_path):
    clinic()[[*FEATURES, "ill"]].to_csv(tmp_path / "visits.csv", index=False)
    return tmp_path / "visits.csv"


def two_runs(lab, table):
    lab.visit(target="ill").open(table)
    lab.train()
    lab.set("L2 penalty", 0.5)
    lab.train()


def runs(lab):
    return lab.card("Runs").inner_text()


def test_a_project_comes_back_whole_on_the_other_engine_and_in_python(
    lab, new_lab, site, native, visits, tmp_path
):
    two_runs(lab, visits)
    assert re.search(r"2\. Logistic regression.*L2.* 0\.5", runs(lab))
    lab.press("Rename run 1")
    lab.set("Name of run 1", "<i>plain</i>")
    lab.button("Find a good model").click()
    lab.wait("done")
    lab.settle()
    lab.set("Notes", NOTES)
    lab.set("Seed", 7)
    shown = lab.page.locator(".results").inner_text()
    model = lab.download("Download model", tmp_path).read_text()
    saved = lab.download("Save project", tmp_path)
    assert saved.name == "visits.pycore"
    assert "holds all the rows of visits.csv" in lab.alert
    visits.unlink()

    other = new_lab(site if "token" in lab.url else native).visit()
    other.page.evaluate("""() => new MutationObserver(() => {
        window.hasTrained ||= document.body.dataset.state === "training";
    }).observe(document.body, { attributes: true })""")
    other.choose_file("Open a project", saved)
    other.wait("done")
    other.settle()
    assert other.page.locator(".results").inner_text() == shown
    assert all(text in shown for text in ("1. <i>plain</i>", "(chosen)"))
    assert other.page.get_by_label("Notes", exact=True).input_value() == NOTES
    assert other.page.get_by_label("Seed", exact=True).input_value() == "7"
    assert other.download("Download model", tmp_path).read_text() == model
    assert not other.page.evaluate("window.hasTrained")
    assert other.download("Save project", tmp_path / "again").stat().st_size == saved.stat().st_size

    project = pycore.open_project(saved)
    assert project.notes == NOTES
    project.save(tmp_path / "from-python.pycore")
    other.go("Data")
    other.choose_file("Open a project", tmp_path / "from-python.pycore")
    expect(other.card("Runs")).to_be_visible()
    other.settle()
    assert other.page.locator(".results").inner_text() == shown


def test_a_workbook_in_a_project_opens_in_a_fresh_page(new_lab, tmp_path):
    clinic().to_excel(tmp_path / "visits.xlsx", index=False)
    lab = new_lab().visit(target="ill")
    lab.open(tmp_path / "visits.xlsx")
    lab.train()
    lab.go("Data")
    lab.press(re.compile("^Cubic"))
    saved, fresh = lab.download("Save project", tmp_path), new_lab().visit()
    fresh.choose_file("Open a project", saved)
    fresh.press("Restore")  # only now is the reader of workbooks needed
    fresh.wait("done")
    assert fresh.rows == "400"


def test_a_refused_project_replaces_nothing(lab, tmp_path):
    lab.visit(table="cubic", optimizer="exact").train()
    good, before = lab.download("Save project", tmp_path).read_bytes(), runs(lab)
    for content, cause in [
        (good[: len(good) // 2], "damaged"),
        (good.replace(b"\nx,y\n", b"\nx,z\n"), "damaged"),
        (good.replace(b" 1\n", b" 9\n", 1), "newer"),
        (b"a,b\n1,2\n", "not a Pycore Lab project"),
    ]:
        assert content != good
        lab.choose_file("Open a project", {"name": "a.pycore", "mimeType": "", "buffer": content})
        assert cause in lab.alert
        assert (lab.rows, runs(lab)) == ("100", before)


def test_undo_brings_back_a_deleted_run_and_nothing_else(new_lab, visits, tmp_path):
    lab = new_lab().visit(target="ill")
    lab.open(visits)
    lab.train()
    lab.visit(table="cubic", optimizer="exact").train()
    lab.press("Delete run 1")
    expect(lab.card("Runs")).not_to_contain_text("visits.csv")
    lab.press("Rename run 2")
    lab.set("Name of run 2", "Final")
    lab.press("Undo")
    expect(lab.card("Runs")).to_contain_text("visits.csv")
    project = pycore.open_project(lab.download("Save project", tmp_path))
    assert "2. Final" in runs(lab)
    assert project.table(1).rows == 400


def test_unsaved_work_outlasts_the_project_that_replaces_it(new_lab, visits, tmp_path):
    lab = new_lab().visit(table="cubic", optimizer="exact")
    other = lab.download("Save project", tmp_path)
    two_runs(lab, visits)
    for name, value in (("Model", "mlp"), ("Epochs", 100_000), ("Patience", 100_000)):
        lab.set(name, value)
    lab.button("Train").click()
    expect(lab.card("Loss")).to_be_visible()
    lab.choose_file("Open a project", other)
    expect(lab.page.locator("body")).to_have_attribute("data-rows", "100")
    lab.train()
    lab.press("Go back to it")
    expect(lab.card("Runs")).to_contain_text("when stopped")
    assert (lab.rows, runs(lab).count("visits.csv")) == ("400", 3)
    assert len(pycore.open_project(lab.download("Save it", tmp_path)).runs) == 1


def test_two_files_of_one_name_are_told_apart(new_lab, visits):
    lab = new_lab().visit(target="ill")
    for seed in (0, 0, 1):
        clinic(seed=seed)[[*FEATURES, "ill"]].to_csv(visits, index=False)
        lab.open(visits)
        lab.train()
    assert re.findall(r"table: (.*?csv)", runs(lab)) == ["visits (2).csv", *["visits.csv"] * 2]


def test_nothing_is_kept_on_the_device_until_asked_and_it_can_be_forgotten(new_lab, visits):
    lab = new_lab()
    lab.page.on("dialog", lambda dialog: dialog.accept())
    two_runs(lab, visits)
    keep = lab.page.get_by_label("Keep on this device")
    assert not keep.is_checked()
    assert lab.page.evaluate(DATABASES) == 0
    keep.check()
    lab.set("Notes", NOTES)
    before = runs(lab)
    lab.page.reload()
    lab.wait("done")
    assert (lab.rows, runs(lab)) == ("400", before)
    expect(keep).to_be_checked()
    assert lab.page.get_by_label("Notes", exact=True).input_value() == NOTES

    second = lab.context.new_page()
    second.goto(f"{lab.url}#table=cubic")
    expect(second.locator("body")).to_have_attribute("data-rows", "100")
    second.get_by_label("Keep on this device").click()
    expect(second.get_by_role("alert")).to_contain_text("Another tab")
    second.close()

    lab.press("Forget the kept project")
    lab.until(f"{DATABASES}.then(count => count === 0)")
    lab.page.reload()
    lab.wait("ready")
    lab.settle()
    assert lab.rows is None


def test_the_project_can_be_saved_after_the_native_server_stops(new_lab, visits, tmp_path):
    with served("--native") as url:
        lab = new_lab(url)
        two_runs(lab, visits)
        before = runs(lab)
        lab.go("Evaluate")
        lab.press("Threshold")
        lab.page.get_by_role("slider").first.fill("0.2")
        lab.settle()
    lab.button("Save in the model").click()
    alert = lab.page.get_by_role("alert")
    expect(alert).to_contain_text("Your work is still in this tab")
    assert all(way in lab.alert for way in ("Save project", "pycore serve", "Open a project"))
    lab.page.get_by_text("Your notes").click()
    lab.page.get_by_label("Notes", exact=True).fill(NOTES)
    other = new_lab().visit()
    other.choose_file("Open a project", lab.download("Save project", tmp_path))
    assert "The threshold that you last moved is not in it" in lab.text
    assert lab.page.get_by_role("slider").first.input_value() == "0.2"
    other.wait("done")
    assert runs(other) == before
    assert other.page.get_by_label("Notes", exact=True).input_value() == NOTES


def test_a_step_that_is_chosen_while_a_project_opens_is_kept(new_lab, visits, tmp_path):
    project = pycore.Project()
    project.open_table(visits)
    project.train("ill")
    project.save(tmp_path / "work.pycore")
    lab = new_lab().visit()
    lab.page.get_by_role("link", name="Evaluate", exact=True).evaluate(
        """(link) => new MutationObserver((_, watcher) => (watcher.disconnect(), link.click()))
            .observe(document.body, { attributeFilter: ["data-rows"] })"""
    )
    lab.choose_file("Open a project", tmp_path / "work.pycore")
    lab.wait("done")
    lab.settle()
    expect(lab.button("Take it away")).to_be_visible()
