"""A teacher's project, opened by a link, worked on and handed in."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import pycore
from tests.browser.driver import SUB_PATH, Host
from tests.helpers import FEATURES, clinic
from tooling.site import DIST

NOTES = "Week 1\n\n1. Press <b>Train</b>.\n   2. See [this](https://example.org) **first**."
CODE = 'print("rows:", table.rows)'
PATH = "exercises/week-1.pycore"
LINK = f"#project={PATH}"
BLOCKED = r"\.(whl|zip|exe|msi|dll|so|jar|apk|bin|bat|sh|py|pyc|tar|t?gz|7z|rar|iso|dmg)$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(DIST, tmp_path_factory.mktemp("course") / "site")
    (folder / "exercises").mkdir()
    clinic()[[*FEATURES, "ill"]].to_csv(folder.parent / "visits.csv", index=False)
    project = pycore.Project()
    project.open_table(folder.parent / "visits.csv")
    project.notes, project.code = NOTES, CODE
    project.save(folder / PATH)
    return folder


@pytest.fixture
def host(folder):
    with Host(folder) as started:
        yield started


@pytest.fixture
def student(new_lab, host):
    lab = new_lab(host.url)
    lab.page.on("dialog", lambda dialog: dialog.accept())
    return lab


def instructions(lab):
    return lab.page.get_by_role("region", name="Instructions")


def answers(lab):
    return lab.page.get_by_label("Your answers")


def arrive(lab, address=None):
    if address:
        lab.page.goto(address)
    else:
        lab.page.reload()
    expect(instructions(lab)).to_be_visible()
    lab.settle()


def test_from_the_link_to_the_hand_in(student, host, tmp_path):
    arrive(student, host.url + LINK)
    for step in ("Explore", "Predict", "Train"):
        student.go(step)
        assert instructions(student).inner_text() == NOTES
    assert instructions(student).locator("*").count() == 0
    student.set("Outcome", "ill")
    student.go("Data")
    student.page.get_by_text("Samples and lessons").click()
    student.press(re.compile("^Cubic"))
    student.page.go_back()
    expect(student.page.get_by_label("Outcome", exact=True)).to_have_value("ill")
    student.train()
    answers(student).fill("Dose matters.")
    student.press("Open the code")
    expect(student.page.get_by_role("textbox", name="Python code")).to_contain_text(CODE)
    assert "rows: 400" not in student.text
    student.page.get_by_role("textbox", name="Python code").fill("print('mine')")

    arrive(student)
    assert answers(student).input_value() == "Dose matters."
    assert host.requests.count(SUB_PATH + PATH) == 1
    assert student.page.evaluate("indexedDB.databases()") == []
    handed = student.download("Save project", tmp_path)
    project = pycore.open_project(handed)
    assert handed.name == "week-1.pycore"
    assert (project.notes, project.code, len(project.runs)) == (NOTES, "print('mine')", 1)
    report = student.download("Report of all runs", tmp_path).read_text(encoding="utf-8")
    assert "included as typed" in student.alert
    assert all(text in report for text in ("Dose matters.", "mine", "Run 1: Logistic regression"))

    student.press("Start again")
    expect(student.page.get_by_role("textbox", name="Python code")).to_have_text(CODE)
    answers(student).fill("Unsaved")
    student.press("Reopen the original")
    expect(answers(student)).to_have_value("")
    student.press("Go back to it")
    expect(answers(student)).to_have_value("Unsaved")

    # A table of the student's own is stored nowhere unasked.
    student.page.wait_for_timeout(200)
    held = "JSON.stringify(Object.entries(sessionStorage).filter(([key]) => /body$/.test(key)))"
    before = student.page.evaluate(held)
    clinic(seed=1).to_csv(tmp_path / "visits.csv", index=False)
    student.open(tmp_path / "visits.csv")
    expect(student.page.get_by_text("A reload would lose")).to_be_visible()
    assert student.page.evaluate(held) == before != "[]"


def test_a_link_that_cannot_be_followed_says_why_and_changes_nothing(student, host, folder):
    whole = (folder / PATH).read_bytes()
    (folder / "cut.pycore").write_bytes(whole[:-9])
    with (folder / "large.pycore").open("wb") as large:
        large.truncate(200_000_001)
    student.visit(table="cubic")
    with Host(folder) as other:
        there = f"{other.url}{PATH}"
        bare = there.removeprefix("http://")
        host.redirects[f"{SUB_PATH}moved.pycore"] = there
        elsewhere = [there, f"//{bare}", f" //{bare}", f"\\\\{bare}", f"/\\{bare}", f"/\t/{bare}"]
        elsewhere += ["data:,pycore-project", f"blob:{host.url}", host.url.replace("//", "//me@")]
        cases = dict.fromkeys(elsewhere, "Nothing was requested") | {
            "": "names no project",
            "absent.pycore": "was not found",
            "index.html": "sent a web page",
            "version.txt": "not a Pycore Lab project",
            "cut.pycore": "damaged",
            "large.pycore": "200 MB",
            "moved.pycore": "could not be downloaded",
        }
        asked = []
        student.page.on("request", lambda request: asked.append(request.url))
        for path, cause in cases.items():
            asked.clear()
            student.page.evaluate(
                "path => location.hash = new URLSearchParams(path)", {"project": path}
            )
            expect(student.page.get_by_role("alert")).to_contain_text(cause)
            assert student.rows == "100"
            assert path not in elsewhere or not [url for url in asked if "/assets/" not in url]
            student.button("Dismiss").click()
        assert other.requests == []


def test_a_link_replaces_no_work_without_a_word(student, host):
    student.visit().go("Python")
    student.page.get_by_role("textbox", name="Python code").fill("mine = 1")
    arrive(student, host.url + LINK)
    student.press("Go back to it")
    expect(instructions(student)).to_have_count(0)
    student.page.get_by_label("Keep on this device").check()
    student.until("indexedDB.databases().then(found => found.length)")

    student.page.goto(f"{host.url}?afresh{LINK}")
    expect(student.page.get_by_role("alert")).to_contain_text("kept on this device")
    student.go("Python")
    expect(student.page.get_by_role("textbox", name="Python code")).to_have_text("mine = 1")
    student.press("Open the linked project")
    answers(student).fill("Kept")
    student.settle()
    arrive(student, f"{host.url}?next-day{LINK}")
    assert answers(student).input_value() == "Kept"


def test_a_linked_project_and_a_workbook_open_on_a_filtered_network_and_offline(
    new_lab, host, tmp_path
):
    assert not [path for path in DIST.rglob("*") if re.search(BLOCKED, path.name)]
    host.broken = BLOCKED
    clinic(50).to_excel(tmp_path / "visits.xlsx", index=False)
    lab = new_lab(host.url, service_workers="allow").visit()
    lab.open(tmp_path / "visits.xlsx")
    assert lab.rows == "50"
    arrive(lab, host.url + LINK)
    lab.until("navigator.serviceWorker.controller !== null")
    assert not [path for path in host.requests if re.search(BLOCKED, path)]

    host.is_down = True
    lab.page.close()
    lab.page = lab.context.new_page()
    arrive(lab, host.url + LINK)
    assert lab.rows == "400"
    assert "as it was last downloaded" in lab.alert


def asks_on_leaving(lab, key=""):
    return not lab.page.evaluate(
        """key => dispatchEvent(new KeyboardEvent("keydown", { key }))
            && dispatchEvent(new Event("beforeunload", { cancelable: true }))""",
        key,
    )


def test_work_that_is_set_aside_outlasts_a_reload(student, host):
    arrive(student, host.url + LINK)
    answers(student).fill("Mine")
    student.press("Reopen the original")
    expect(student.page.get_by_text("until this tab closes")).to_be_visible()
    arrive(student)
    assert "Your earlier work" in student.text
    assert (asks_on_leaving(student, "F5"), asks_on_leaving(student)) == (False, True)
    student.press("Go back to it")
    expect(answers(student)).to_have_value("Mine")
    student.settle()
    assert (asks_on_leaving(student, "F5"), asks_on_leaving(student)) == (False, True)
    assert "set aside" not in student.page.evaluate("Object.keys(sessionStorage).join()")


def test_one_click_leads_back_from_a_sample_even_after_a_reload(student, host):
    arrive(student, host.url + LINK)
    assert not student.button(re.compile("^Cubic")).is_visible()
    student.set("Outcome", FEATURES[0])
    answers(student).fill("Mine")
    student.page.get_by_text("Samples and lessons").click()
    student.press(re.compile("^Cubic"))
    arrive(student)
    assert student.rows == "100"
    student.press("Back to visits.csv")
    expect(student.page.get_by_label("Outcome", exact=True)).to_have_value(FEATURES[0])
    assert (student.rows, answers(student).input_value()) == ("400", "Mine")


def test_leaving_a_lesson_brings_back_the_table_and_the_run(student, host, tmp_path):
    arrive(student, host.url + LINK)
    student.set("Outcome", "ill")
    student.train()
    student.visit(lesson="trees")
    student.press("Leave the lesson")
    project = pycore.open_project(student.download("Save project", tmp_path))
    assert (project.table().rows, project.settings["target"]) == (400, "ill")
    assert len(project.runs) > 1
    assert project.model().predict(clinic()).equals(project.model(1).predict(clinic()))


def test_code_outlasts_a_reload_unless_it_may_quote_a_private_table(student, folder):
    code = student.visit(lesson="maths").page.get_by_role("textbox", name="Python code")
    code.fill("mine = 1")
    student.page.reload()
    assert code.inner_text() == "mine = 1"

    student.settle()
    student.open(folder.parent / "visits.csv")
    student.go("Python")
    code.fill("secret = 1")
    assert student.page.evaluate("sessionStorage.length") == 0
    assert asks_on_leaving(student, "F5")
    student.visit(lesson="maths")
    stored = student.page.evaluate("JSON.stringify(sessionStorage)")
    assert ("mine" in stored, "secret" in stored) == (True, False)
    student.press("Leave the lesson")
    assert student.rows == "400"
