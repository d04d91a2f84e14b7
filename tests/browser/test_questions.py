"""Awkward files in the page: each question is a button, and each refusal names its cause."""

import pandas as pd
from playwright.sync_api import expect

import pycore
from tests.browser.driver import Host
from tests.helpers import FAULTS, clinic


def test_a_question_reaches_the_run_and_is_answered_there(lab, tmp_path):
    lab.visit().open(FAULTS / "none-is-zero.csv")
    assert "Does it mean 0?" in lab.text
    lab.train()
    lab.press("It means 0")
    lab.train()
    assert "Does it mean 0?" not in lab.text
    saved = lab.download("Download model", tmp_path)
    assert round(pycore.load(saved).scores.r2["test"], 2) == 0.88

    # The model's table, opened after it, is read as it was for that model.
    lab.page.reload()
    lab.wait("ready")
    lab.choose_file("Open a model", saved)
    lab.wait("done")
    lab.open(FAULTS / "none-is-zero.csv")
    expect(lab.page.get_by_label("Recoded values")).to_have_value("cigarettes:None=0")
    lab.set("Recoded values", "")
    assert "Does it mean 0?" in lab.text


def test_merged_questions_skipped_rows_and_a_refusal_to_train(new_lab, tmp_path):
    lab = new_lab().visit()
    lab.open(FAULTS / "code-minus-200.csv")
    lab.page.get_by_text("Answer one by one").click()
    lab.button("Treat as missing").nth(2).click()
    expect(lab.page.get_by_label("Extra missing values")).to_have_value("ozone=-200")
    lab.open(FAULTS / "total-first.csv")
    assert lab.rows == "25"
    lab.press("Keep every row")
    assert lab.rows == "26"
    ages = (FAULTS / "months-among-years.csv").read_text().replace("age_years", "age")
    (tmp_path / "ages.csv").write_text(ages)
    lab.open(tmp_path / "ages.csv")
    lab.train()
    assert "cannot be compared" in lab.alert
    lab.page.get_by_role("alert").get_by_role("button", name="Bare numbers are in years").click()
    lab.settle()
    lab.train()
    assert lab.state == "done"


def test_formats_in_the_browser(new_lab):
    lab = new_lab().visit()
    for name, cause in {
        "far-cell.xlsx": "stray cell at CL1048576",
        "long-duration.xlsx": "duration",
        "stata.dta": "This is a Stata file",
    }.items():
        lab.open(FAULTS / name)
        assert cause in lab.alert
    for name, rows in {
        "real.ods": 60,
        "one-table.zip": 40,
        "percent.xlsx": 20,
        "weka.arff": 40,
    }.items():
        lab.open(FAULTS / name)
        assert (lab.rows, lab.state) == (str(rows), "ready")
    lab.open(FAULTS / "korean.csv")
    assert "지역" in lab.text


def test_other_sheets_are_offered_and_the_box_names_the_one_shown(lab, tmp_path):
    lab.visit().open(FAULTS / "first-sheet-refused.xlsx")
    lab.press("Open 'Raw data 2024'")
    box = lab.page.locator("main section").get_by_label("Sheet", exact=True)
    expect(box).to_have_value("Raw data 2024")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        clinic(30).to_excel(book, sheet_name="Data", index=False)
        pd.DataFrame().to_excel(book, sheet_name="Blank")
    lab.open(tmp_path / "book.xlsx")
    box.select_option("Blank")
    expect(lab.page.get_by_role("alert")).to_contain_text("empty")
    expect(box).to_have_value("Data")


def test_a_reader_that_cannot_be_fetched_says_so_and_can_be_tried_again(new_lab):
    with Host() as host:
        lab = new_lab(host.url).visit()
        host.broken = "calamine"
        lab.open(FAULTS / "real.ods")
        assert "could not be downloaded" in lab.alert
        host.broken = None
        lab.open(FAULTS / "real.ods")
        assert lab.rows == "60"
