"""A lesson's step on the real screen: reached in any way, stopped, and strayed from."""

from playwright.sync_api import expect


def _lesson(lab):
    return lab.page.get_by_role("region", name="Lesson", exact=True)


def test_a_step_is_the_same_backwards_and_in_a_hurry(new_lab):
    lab = new_lab().visit(lesson="diabetes", step=3)
    forwards = _lesson(lab).inner_text()
    assert "Diastolic is 0 in 34 rows" in forwards
    for button in ("Next", "Next", "Previous", "Previous"):
        lab.press(button)
    assert _lesson(lab).inner_text() == forwards
    assert "the model is right" not in lab.text

    # Next, pressed many times at once, arrives at one whole step.
    lab.visit(lesson="trees", step=1)
    for _ in range(6):
        lab.button("Next").dispatch_event("click")
    lab.settle()
    assert "the choice is boosted trees" in _lesson(lab).inner_text()
    assert lab.page.get_by_role("alert").count() == 0
    assert [trace["type"] for trace in lab.chart("The network")[:2]] == ["heatmap", "contour"]


def test_a_step_that_was_stopped_or_strayed_from_can_be_run_again(new_lab):
    lab = new_lab().visit(lesson="cubic", step=4)
    lab.page.get_by_role("button", name="Delete run 1").click()
    lab.set("Speed", "slow")
    lab.button("Next").click()
    expect(lab.page.get_by_role("heading", name="Training: epoch 2 of 75")).to_be_visible()
    lab.press("Stop")
    expect(_lesson(lab)).to_contain_text("You stopped this step")
    assert "After" not in _lesson(lab).inner_text()
    assert lab.state != "training"
    assert lab.card("Runs").locator("tbody tr").count() == 1
    lab.set("Speed", "fast")
    lab.press("Run this step again")
    assert "After 75 steps" in _lesson(lab).inner_text()
    assert lab.button("Run this step again").count() == 0

    # The step also says when the run below it is no longer its own.
    lab.visit(lesson="overfitting", step=4, noise=1)
    assert "lowest at L2 = 1 (" in _lesson(lab).inner_text()
    shown = lab.page.get_by_role("heading", name=": Polynomial regression, degree 12, L2 1")
    expect(shown).to_be_visible()
    assert lab.button("Run this step again").count() == 0
    lab.set("Degree", 2)
    lab.train()
    lab.press("Run this step again")
    expect(shown).to_be_visible()
    expect(lab.page.get_by_label("Degree", exact=True)).to_have_value("12")
