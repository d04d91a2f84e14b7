"""Filters and derived columns, written in the page, and carried by its runs and links."""

from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

import pycore
from tests.unit.test_shaping import ADULT_WOMEN, BMI, people


@pytest.fixture
def path(tmp_path):
    people().to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


def editor(lab):
    return lab.page.get_by_role("form", name="Step")


def write(lab, button, box, text):
    lab.press(button)
    editor(lab).get_by_label(box).fill(text)
    lab.settle()


def add(lab, button, box, text):
    write(lab, button, box, text)
    lab.press("Apply")
    expect(editor(lab)).to_have_count(0)


def address(lab):
    return {key: value for key, (value,) in parse_qs(urlsplit(lab.page.url).fragment).items()}


def test_a_shaped_table_trains_as_it_does_natively_and_predicts_from_raw_columns(lab, path):
    lab.visit().open(path)
    write(lab, "Filter rows", "Keep rows where", "Agee >= 40")
    expect(editor(lab).get_by_role("status")).to_contain_text("Did you mean 'Age'?")
    expect(editor(lab).locator("mark")).to_have_text("Agee")
    editor(lab).get_by_label("Keep rows where").fill(ADULT_WOMEN)
    kept = len(people().query(ADULT_WOMEN))
    expect(editor(lab).get_by_role("status")).to_contain_text(f"{kept} of 600 rows kept")
    lab.page.keyboard.press("Enter")
    expect(editor(lab)).to_have_count(0)
    add(lab, "Add a column", "New column", BMI)
    lab.train()
    saved = pycore.load(lab.download("Download model", path.parent))
    native = pycore.train(path, "y", derive=BMI, filter=ADULT_WOMEN)
    assert "BMI" in saved.features
    assert list(saved.coefficients.estimate) == pytest.approx(list(native.coefficients.estimate))
    lab.go("Predict")
    expect(lab.page.get_by_label("Weight")).to_be_visible()
    expect(lab.page.get_by_role("textbox", name="BMI")).to_have_count(0)
    lab.set("Age", 20)
    assert "outside the model's filter (Age >= 40)" in lab.text


def test_every_step_can_be_edited_and_undone(new_lab, path):
    lab = new_lab().visit()
    lab.open(path)
    add(lab, "Add a column", "New column", BMI)
    add(lab, "Add a column", "New column", "obese = BMI >= 30")
    lab.set("Outcome", "obese")
    lab.press(f"Remove {BMI}")
    assert "A later step would no longer work" in lab.alert
    add(lab, "Edit obese = BMI >= 30", "New column", "heavy = BMI >= 27")
    assert (address(lab)["target"], address(lab)["derive"]) == (
        "heavy",
        f"{BMI}\nheavy = BMI >= 27",
    )
    lab.press("Drop duplicates")
    assert "Leaves out 0 rows" in lab.text
    lab.press("Undo the last step")
    lab.press("Undo the last step")
    assert address(lab) == {"target": "obese", "derive": f"{BMI}\nobese = BMI >= 30"}
    lab.train()
    assert pycore.load(lab.download("Download model", path.parent)).features == [
        "Age", "Sex", "Site", "y",
    ]  # fmt: skip


def test_a_link_carries_formulas_and_a_hostile_one_is_only_a_message(new_lab, path):
    lab = new_lab()
    flags = [("derive", BMI), ("derive", "big = BMI > 25"), ("filter", ADULT_WOMEN)]
    lab.page.goto(f"{lab.url}#{urlencode(flags)}")
    lab.wait("ready")
    lab.open(path)
    assert address(lab)["derive"] == f"{BMI}\nbig = BMI > 25"
    assert address(lab)["filter"] == ADULT_WOMEN
    deepest = "x = " + "-" * 99 + "HbA1c", "x = " + "(" * 20 + "1" + "**1" * 79 + ")" * 20
    for derive in deepest:
        lab.visit(table="diabetes", derive=derive)
        assert "x" in lab.page.get_by_label("Outcome", exact=True).inner_text().split()
    for derive in ("x = __import__('js').alert(1)", "x = 9**9**9**9", "x = " + "(" * 900):
        lab.visit(table="diabetes", derive=derive)
        expect(lab.page.locator(".mistake")).to_have_count(1)
    lab.train()
    assert "nested over 20 deep" in lab.alert


def test_a_menu_writes_formulas_and_a_picked_cell_stays_out_of_links(new_lab, path):
    lab = new_lab(permissions=["clipboard-read", "clipboard-write"]).visit()
    lab.open(path)
    lab.press("Menu of Weight")
    lab.press("Add its logarithm")
    lab.press("Menu of Age")
    lab.press("Add bands…")
    lab.set("Cut at", "40, 65")
    expect(editor(lab).get_by_role("status")).to_contain_text("'40 to under 65'")
    lab.press("Apply")
    lab.press("Menu of Site")
    lab.press("Keep some of its values…")
    editor(lab).get_by_label("north").check()
    expect(editor(lab).get_by_label("Keep rows where")).to_have_value("Site == 'north'")
    lab.press("Apply")
    assert f"{(people().Site == 'north').sum()} of 600 rows kept" in lab.text
    assert address(lab)["derive"] == "Weight_log = log(Weight)\nAge_band = bands(Age, 40, 65)"
    lab.go("Train")
    lab.press("Copy link")
    assert "north" not in lab.page.url + lab.page.evaluate("navigator.clipboard.readText()")
    assert "the filters, which may quote your cells" in lab.page.locator("body").inner_text()
    lab.page.go_back()
    lab.settle()
    assert "Site == 'north'" in lab.text
