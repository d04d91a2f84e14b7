"""No label of any chart is overprinted, clipped or repeated, on a laptop or on a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.legibility import Reader, faults_in
from tests.helpers import FAULTS
from tests.wordy import DIAGNOSIS, RECOMMEND, wards

LONG_NAMES = FAULTS / "long-names.csv"


@pytest.mark.parametrize("outcome", [RECOMMEND, DIAGNOSIS], ids=["columns", "classes"])
def test_every_chart_of_every_step_can_be_read(new_lab, tmp_path, outcome):
    lab, path = new_lab(), LONG_NAMES
    if outcome == DIAGNOSIS:
        wards().to_csv(path := tmp_path / "wards.csv", index=False)
    lab.visit(target=outcome).open(path)
    reader = Reader(lab)
    reader.every_step(tmp_path)
    assert not reader.faults, "\n".join(reader.faults)
    assert reader.titles >= {
        "Class balance",
        "Correlations",
        "Confusion matrix",
        "Odds ratios",
        "Permutation importance",
        "Each feature's contribution",
    }


def test_a_tap_on_a_label_or_a_bar_tells_the_whole_name(new_lab):
    lab = new_lab(viewport={"width": 390, "height": 900}, has_touch=True)
    lab.visit(target=RECOMMEND).open(LONG_NAMES)
    lab.go("Explore")
    card = lab.card("Each feature alone")
    whole = "How satisfied were you with the following aspect of our service: website (wave 4)"
    label = card.locator(".ytick text", has_text="…website (wave 4)")
    label.evaluate("label => label.scrollIntoView({block: 'center'})")
    box = label.bounding_box()
    x, y = box["x"] + box["width"], box["y"] + box["height"] / 2
    lab.page.touchscreen.tap(x - 20, y)
    expect(card.get_by_role("tooltip")).to_have_text(whole)
    lab.page.touchscreen.tap(x + 30, y)
    expect(card.get_by_role("tooltip")).to_be_hidden()
    lines = re.compile(re.escape(whole).replace(r"\ ", " ?"))
    expect(card.locator(".hovertext")).to_contain_text(lines, timeout=5_000)

    # The measure itself can fail.
    card.locator(".chart").evaluate("""chart => Plotly.relayout(chart, {
        height: 150, "margin.l": 20, "yaxis.automargin": false, "yaxis.ticklabeloverflow": "allow",
    })""")
    faults = dict(faults_in(lab.page))["Each feature alone"]
    assert {fault.split(":")[0] for fault in faults} >= {"clipped", "overprinted"}
