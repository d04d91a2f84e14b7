"""A small study in the page, from the offer of every row to a table that is copied for a paper."""

from playwright.sync_api import expect

from tests.helpers import FEATURES, clinic


def test_a_small_study_uses_every_row_and_copies_a_table(new_lab, tmp_path):
    clinic(200, gaps=False)[[*FEATURES, "ill"]].to_csv(tmp_path / "study.csv", index=False)
    lab = new_lab().visit()
    lab.open(tmp_path / "study.csv")
    lab.train()
    lab.button("Use every row").click()
    expect(lab.page.get_by_text("Fitted on 200 rows and corrected for optimism")).to_be_visible()
    expect(lab.page.get_by_label("Use every row", exact=True)).to_have_value("true")
    assert "(corrected)" in lab.card("Runs").inner_text()
    lab.go("Evaluate")
    assert "Corrected by 200 bootstrap samples" in lab.text
    assert "Apparent" in lab.card("Confusion matrix").inner_text()
    lab.press("Take it away")
    page = lab.context.new_page()
    page.goto(lab.download("Download report", tmp_path).as_uri())
    page.locator("section", has_text="Std. error").get_by_role("button").click()
    page.set_content("<div contenteditable>paper</div>")
    page.locator("div").press("Control+V")
    expect(page.locator("table th").first).to_have_text("Term")
    assert page.locator("th").first.evaluate("cell => cell.style.borderBottom").startswith("1px")
