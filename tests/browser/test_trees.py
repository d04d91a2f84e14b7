"""Trees, the search and the quick check, in the page."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Lab
from tests.unit.test_search import curved

_BOXES = """chart => [...chart.querySelectorAll(".annotation-text-g")].map(
    (box) => ({ text: box.textContent, ...box.getBoundingClientRect().toJSON() }))"""


@pytest.mark.parametrize("width", [1280, 390])
def test_a_tree_is_drawn_with_no_box_over_another(browser, site, width, tmp_path):
    frame = curved().rename(columns={"x3": "<b>The long name</b> of the feature that matters most"})
    frame.to_csv(tmp_path / "t.csv", index=False)
    lab = Lab(browser, site, viewport={"width": width, "height": 900}).visit(depth=4)
    lab.open(tmp_path / "t.csv")
    lab.train()
    chart = lab.card("The tree").locator(".chart")
    boxes, whole = chart.evaluate(_BOXES), chart.bounding_box()
    assert any(box["text"].startswith("<b>The") for box in boxes)
    assert (
        sum(box["text"].endswith("rows") for box in boxes)
        == lab.card("Rules").locator("tbody tr").count()
    )
    for place, a in enumerate(boxes):
        assert whole["x"] <= a["left"] < a["right"] <= whole["x"] + whole["width"]
        for b in boxes[:place]:
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) <= 0, (a["text"], b["text"])
    assert lab.page.evaluate("document.documentElement.scrollWidth") <= width
    assert lab.page.get_by_label("Outcome", exact=True).bounding_box()["width"] > 100
    lab.context.close()


def test_boosting_is_drawn_live_and_obeys_pause_and_stop(lab):
    lab.visit(table="spirals", trees=10_000, patience=0).go("Train")
    lab.button("Step one tree").click()
    expect(lab.page.get_by_role("heading", name="Paused: tree 1 of 10000")).to_be_visible()
    lab.settle()
    first = lab.chart("Decision boundary")[0]["z"]
    lab.button("Step one tree").click()
    expect(lab.page.get_by_role("heading", name="Paused: tree 2 of 10000")).to_be_visible()
    lab.page.wait_for_timeout(300)
    assert lab.chart("Decision boundary")[0]["z"] != first
    assert lab.chart("Loss")[0]["x"] == [1, 2]
    lab.button("Stop").click()
    expect(lab.page.get_by_text("Stopped after 2 trees")).to_be_visible()
    lab.go("Evaluate")
    lab.press("Take it away")
    assert "Download calculator" in lab.text
    assert "Check against TensorFlow" not in lab.text
    lab.go("Predict")
    assert len(lab.chart("Each feature's contribution")[0]["x"]) == 2


def test_train_points_to_the_search_which_offers_the_simplest(lab, tmp_path):
    curved().to_csv(tmp_path / "t.csv", index=False)
    lab.visit().open(tmp_path / "t.csv")
    lab.train()
    expect(lab.page.get_by_text("A flexible model does clearly better")).to_be_visible()
    assert "--search" not in lab.text
    lab.visit(table="cubic").go("Data")
    lab.button("Find a good model").click()
    expect(lab.page.get_by_role("heading", name=re.compile("^Run 2"))).to_be_visible()
    lab.button("Train the simplest").click()
    simplest = lab.page.get_by_role("heading", name="Run 3: Polynomial regression, degree 3")
    expect(simplest).to_be_visible()


def test_the_leaderboard_fills_as_it_goes_and_stop_keeps_the_best(lab, tmp_path):
    curved(20_000).to_csv(tmp_path / "t.csv", index=False)
    lab.visit().open(tmp_path / "t.csv")
    lab.button("Find a good model").click()
    expect(lab.card("Leaderboard")).to_contain_text("Boosted trees")
    assert "so far" in lab.card("Leaderboard").inner_text()
    lab.button("Stop").click()
    expect(lab.page.get_by_text("The search was stopped, so this is the best")).to_be_visible()
    assert "trees" in lab.page.get_by_role("heading", name=re.compile("^Run 1")).inner_text()
    expect(lab.page.get_by_label("Model", exact=True)).to_have_value("")  # Train is still readable
    # Nor does what was set for one kind of model linger once another is picked.
    lab.set("Model", "average")
    lab.set("Members", "tree")
    lab.set("Model", "linear")
    expect(lab.page.get_by_label("Members", exact=True)).to_have_count(0)
