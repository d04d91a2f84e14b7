"""Long names in tables and lists, and a run's scores beside a network that is not that run's."""

from playwright.sync_api import expect

from tests.helpers import ROOT

WHOLE = "How satisfied were you with the following aspect of our service: delivery time (wave 1)"


def test_long_names_are_told_apart_on_a_phone(new_lab, tmp_path):
    lab = new_lab(viewport={"width": 390, "height": 800}).visit()
    lab.open(ROOT / "tests/inputs/faults/long-names.csv")
    lab.go("Explore")
    card = lab.card("Every column")
    cells = card.locator("td:first-child")
    expect(cells.nth(1)).to_have_text("…delivery time (wave 1)")
    assert len(set(cells.all_inner_texts())) == cells.count()
    assert cells.first.bounding_box()["width"] < 240
    cells.nth(1).get_by_role("button").click()
    expect(cells.nth(1)).to_have_text(WHOLE)
    assert WHOLE in lab.download("CSV", tmp_path, card).read_text()
    lab.set("Across", WHOLE)
    across = lab.page.get_by_label("Across", exact=True)
    expect(across.locator("option:checked")).to_have_text("…delivery time (wave 1)")
    across.focus()
    expect(lab.page.locator(".whole-name:visible")).to_have_text(WHOLE)
    assert "??" not in lab.text


def test_an_edited_network_asks_to_be_trained(lab):
    lab.visit(table="xor", view="train", epochs=5, backend="numpy").train()
    onward, more = lab.page.get_by_text("Next: evaluate it"), lab.button("Add a layer")
    before = more.bounding_box()
    lab.press("Add a layer")
    assert "Press Train" in lab.text
    assert "validation rows, the model" not in lab.text
    expect(onward).to_be_hidden()
    expect(lab.page.get_by_role("heading", name="Ready to learn")).to_be_visible()
    assert more.bounding_box()["y"] == before["y"]
    lab.train()
    expect(onward).to_be_visible()
