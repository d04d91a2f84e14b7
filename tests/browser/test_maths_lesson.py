"""Writing the maths in the page, as a student does."""

from playwright.sync_api import expect

from pycore.lessons import LESSONS

PREDICT, _, _, UPDATE, *_ = (step.writing for step in LESSONS["maths"].steps)
WATCH_STEPS = """() => {
    window.stepsSeen = new Set();
    const note = () => stepsSeen.add(document.body.textContent.match(/after step \\d+/)?.[0]);
    new MutationObserver(note).observe(document.body, { subtree: true, characterData: true });
}"""


def run(lab, code):
    lab.page.get_by_role("textbox", name="Python code").fill(code)
    lab.button("Run code").click()
    return lab.page.get_by_role("region", name="Python output")


def test_a_student_is_corrected_and_their_code_is_kept_and_drives_the_charts(new_lab, tmp_path):
    lab = new_lab().visit(lesson="maths")
    assert "Ready to learn" not in lab.text
    output = run(lab, PREDICT.solution.replace("a, b, c, d", "d, c, b, a"))
    expect(output).to_contain_text(
        "gives 49 for the prediction at x = 2, where the backend gives 26"
    )
    expect(output).to_contain_text("The powers are in the wrong order")
    lab.page.get_by_role("textbox", name="Python code").fill(PREDICT.solution)
    saved = lab.download("Save project", tmp_path)

    lab.press("Start again")
    lab.page.on("dialog", lambda dialog: dialog.accept())
    lab.choose_file("Open a project", saved)
    lab.visit(lesson="maths", step=4)
    lab.page.evaluate(WATCH_STEPS)
    output = run(lab, UPDATE.solution)
    expect(output).to_contain_text("This step uses your own predict (step 1).")
    expect(output).to_contain_text("have not written: loss (step 2), gradient (step 3).")
    expect(lab.card("The loss")).to_be_in_viewport(ratio=0.9)
    expect(output).to_contain_text("the backend reaches 0.00285")
    lab.settle()
    assert output.inner_text().endswith("The least possible is 0.00165.")
    assert lab.page.evaluate("stepsSeen.size") > 5
    losses = lab.chart("The loss")[0]["y"]
    assert len(losses) == 101
    assert f"{losses[-1]:.5f}" == "0.00285"
