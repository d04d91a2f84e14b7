"""The diagram of a network, as a person uses it."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.helpers import ROOT

# The colour at a place in a unit's picture.
SHADE = """(unit, [across, up]) => {
    const canvas = unit.parentElement.querySelector("canvas");
    const x = unit.offsetLeft + across * unit.offsetWidth;
    const y = unit.offsetTop + (1 - up) * unit.offsetHeight;
    return [...canvas.getContext("2d").getImageData(x, y, 1, 1).data];
}"""


def unit(lab, name):
    return lab.page.get_by_role("button", name=f"{name}. ")


def test_edit_train_look_inside_and_reopen(lab, tmp_path):
    page = lab.visit(table="xor", view="train", epochs=30, hidden=3, backend="numpy").page
    hidden, enlarged = page.get_by_label("Hidden units"), page.get_by_label("Enlarged unit")
    lab.button("Add a unit to layer 1").evaluate("more => { more.click(); more.click() }")
    expect(hidden).to_have_value("5")
    lab.press("Add a layer")
    lab.press("Remove a unit from layer 2")
    expect(hidden).to_have_value("5,3")
    lab.press("Remove layer 1")
    expect(hidden).to_have_value("3")
    lab.set("Hidden units", "2")
    expect(page.locator("[data-unit^='1.']")).to_have_count(2)
    # The second feature rises up the page, from green to violet.
    top, bottom = (unit(lab, "x2").evaluate(SHADE, [0.5, up]) for up in (0.9, 0.1))
    assert top[2] > top[1]
    assert bottom[1] > bottom[2]

    canvas = page.locator(".units canvas")
    seen = {canvas.evaluate("canvas => canvas.toDataURL()")}
    for epoch in (1, 2):
        lab.button("Step one epoch").click()
        expect(page.get_by_role("heading", name=f"Paused: epoch {epoch} of")).to_be_visible()
        lab.settle()
        seen.add(canvas.evaluate("canvas => canvas.toDataURL()"))
    assert len(seen) == 3
    expect(lab.button("Add a layer")).to_be_disabled()
    lab.button("Resume").click()
    lab.wait("done")
    lab.settle()

    model = json.loads(lab.download("Download model", tmp_path).read_text())
    first = np.reshape(model["predictor"]["weights"][:6], (3, 2))
    canvas.scroll_into_view_if_needed()
    start, end = (unit(lab, name).bounding_box() for name in ("x1", "Layer 1, unit 1"))
    middle = (start["y"] + start["height"] / 2 + end["y"] + end["height"] / 2) / 2
    page.mouse.move((start["x"] + start["width"] + end["x"]) / 2, middle)
    value, *ends = page.get_by_role("tooltip").inner_text().replace("−", "-").splitlines()
    assert ends == ["from x1", "to Layer 1, unit 1"]
    assert float(value) == pytest.approx(first[0, 0], rel=0.005)
    unit(lab, "Layer 1, unit 1").hover()
    expect(enlarged.get_by_role("heading")).to_have_text("Layer 1, unit 1")
    lab.button("Add a unit to layer 1").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(enlarged.get_by_role("heading")).to_have_text("Layer 1, unit 2")
    card = lab.card("Inside the network")
    assert lab.download("PNG", tmp_path, card).read_bytes().startswith(b"\x89PNG")

    names = "units => units.map((unit) => unit.ariaLabel)"
    trained = page.locator("[data-unit]").evaluate_all(names)
    saved = lab.download("Save project", tmp_path)
    lab.press("Add a layer")
    expect(lab.card("Inside the network, before training")).to_be_visible()
    lab.choose_file("Open a project", saved)
    lab.go("Train")
    expect(card).to_be_visible()
    assert page.locator("[data-unit]").evaluate_all(names) == trained


def test_on_a_phone_in_the_dark(new_lab):
    lab = new_lab(color_scheme="dark", viewport={"width": 390, "height": 800}, has_touch=True)
    page = lab.page
    for link in ({"table": "spirals"}, {"table": "penguins", "hidden": "6,4"}):
        lab.visit(view="train", **link)
        expect(page.locator(".units.pictured")).to_have_count(int(link["table"] == "spirals"))
        unit(lab, "Layer 2, unit 3").tap()
        heading = page.get_by_label("Enlarged unit").get_by_role("heading")
        expect(heading).to_have_text("Layer 2, unit 3")
        expect(heading).to_be_in_viewport()
        page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text())
        found = page.evaluate("axe.run('.network', { resultTypes: ['violations'] })")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
        assert page.locator(".network").evaluate("card => card.scrollWidth") <= 390
