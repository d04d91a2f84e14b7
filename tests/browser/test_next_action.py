"""Each screen has one filled button, and pressing it leads on. What does not apply is not there."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.helpers import clinic


@pytest.mark.parametrize("width", [1280, 390])
def test_the_filled_buttons_lead_from_a_table_to_a_prediction(new_lab, tmp_path, width):
    clinic(200, gaps=False)[["age", "dose", "ill"]].to_csv(tmp_path / "t.csv", index=False)
    lab = new_lab(viewport={"width": width, "height": 800}).visit(target="ill")
    lab.open(tmp_path / "t.csv")
    filled = lab.page.locator(".primary:visible")

    def follow(*names):
        for name in names:
            expect(filled).to_have_text([name])
            expect(filled).to_be_in_viewport()
            assert lab.page.evaluate("document.documentElement.scrollWidth") <= width
            lab.press(name)

    follow("Next: explore it", "Train")
    lab.wait("done")
    assert not {"Speed", "Step one epoch"} & set(lab.text.split("\n"))
    lab.set("Optimiser", "adam")
    expect(lab.button("Step one epoch")).to_be_visible()
    follow("Train")
    lab.wait("done")
    lab.page.evaluate("scrollTo(0, 0)")
    follow("Next: evaluate it")
    lab.press("Threshold")
    expect(lab.page.get_by_role("slider")).to_have_count(1)
    lab.page.get_by_text("when in doubt").click()
    lab.page.get_by_role("slider").last.fill("0.8")
    expect(lab.page.locator("details .js-plotly-plot")).to_be_visible()
    lab.page.evaluate("scrollTo(0, 0)")
    follow("Next: predict a case")
    expect(filled).to_have_text(["Predict from a file"])


def test_explore_asks_once_which_state_is_the_event(new_lab, tmp_path):
    random = np.random.default_rng(0)
    states = random.choice(["alive", "died", "transplant"], 90)
    frame = {"days": random.integers(1, 900, 90), "status": states, "age": random.normal(size=90)}
    pd.DataFrame(frame).to_csv(tmp_path / "t.csv", index=False)
    lab = new_lab().visit(target="days", event="status")
    lab.open(tmp_path / "t.csv")
    lab.go("Explore")
    assert lab.text.count("Say which is the event") == 1
    lab.press("The event is died")
    assert "Say which is the event" not in lab.text
    assert "Kaplan-Meier" in lab.text
