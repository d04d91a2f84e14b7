"""Keyboard, screen readers, and small screens."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_privacy import TABS
from tests.helpers import INPUTS, ROOT


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_every_view_passes_axe_and_fits_the_screen(new_lab, scheme, width):
    lab = new_lab(color_scheme=scheme, viewport={"width": width, "height": 850}).visit()
    lab.page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text())

    def check():
        lab.page.evaluate(
            "document.querySelectorAll('details').forEach((part) => { part.open = true })"
        )
        lab.settle()
        found = lab.page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        assert [
            (v["id"], v["nodes"][0]["html"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ] == []
        assert lab.page.evaluate("document.documentElement.scrollWidth") <= width
        assert all(lab.page.locator("figure figcaption").all_inner_texts())

    check()
    lab.open(INPUTS / "ragged.csv")
    check()
    lab.press(re.compile("^Diabetes"))
    check()
    lab.train()
    for step in ("Explore", "Train", "Predict", "Evaluate"):
        lab.go(step)
        check()
    for tab in TABS:
        lab.press(tab)
        check()
    lab.visit(lesson="cubic")
    check()


def test_the_keyboard_alone_trains_a_model(new_lab):
    lab = new_lab().visit()

    def reach(text, key):
        for _ in range(40):
            lab.page.keyboard.press(key)
            if lab.page.evaluate(
                "t => document.activeElement.matches('button') && "
                "document.activeElement.textContent.startsWith(t)",
                text,
            ):
                return lab.page.keyboard.press("Enter")
        pytest.fail(f"{text} cannot be reached")

    reach("Penguins", "Tab")
    lab.settle()
    reach("Train", "Shift+Tab")
    lab.wait("done")
    expect(lab.button("Train")).to_be_focused()
