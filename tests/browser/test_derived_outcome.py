"""An outcome that is in no file goes through every step of the page."""

from playwright.sync_api import expect


def test_a_derived_outcome_is_evaluated_and_reported(new_lab, tmp_path):
    derive = "long = bill_length_mm / bill_depth_mm > 2.6"
    lab = new_lab().visit(table="penguins", derive=derive, target="long", filter="year > 2007")
    lab.train()
    lab.go("Evaluate")
    expect(lab.page.get_by_role("alert")).to_have_count(0, timeout=1_000)
    assert "test rows" in lab.text
    lab.press("Take it away")
    assert "long = bill_length_mm" in lab.download("Download report", tmp_path).read_text()
