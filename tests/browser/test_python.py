"""Python that is typed in the page."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import pycore
from tests.browser.driver import Host
from tests.helpers import FEATURES, ROOT, clinic


def editor(lab):
    return lab.page.get_by_role("textbox", name="Python code")


def output(lab):
    return lab.page.get_by_role("region", name="Python output")


def run(lab, code=None):
    if code is not None:
        editor(lab).fill(code)
    lab.press("Run code")
    return output(lab).inner_text()


def test_code_shows_text_tables_figures_and_its_own_traceback(new_lab):
    lab, requests = new_lab(), []
    lab.page.on("request", lambda request: requests.append(request.url))
    lab.visit(table="penguins", optimizer="exact").train()
    assert not any(re.search("editor-|code-", url) for url in requests)
    lab.go("Python")
    assert "baseline" in run(lab)

    shown = run(
        lab,
        "import numpy as np, pycore\n"
        "mass = table.to_frame()['body_mass_g']\n"
        "print('<b>mean</b>', round(np.nanmean(mass), 3), len(project.runs))\n"
        "display(pycore.frame({'<i>': ['<img src=x>']}))\n"
        "pycore.plot([1, 2, 3], [1, 4, 9], title='Squares')",
    )
    assert "<b>mean</b> 4201.754 1" in shown
    expect(output(lab).get_by_role("cell", name="<img src=x>")).to_be_visible()
    assert output(lab).locator("b, i, img").count() == 0
    assert lab.chart("Squares")[0]["y"] == [1, 4, 9]

    shown = run(lab, "def half(n):\n    return 1 / n\n\nprint('so far')\nhalf(0)")
    assert re.findall(r'File "(.*)", line (\d)', shown) == [("your code", "5"), ("your code", "2")]
    assert re.fullmatch(r"(?s)so far\n.*ZeroDivisionError: division by zero", shown)
    assert lab.page.locator(".editor .failed").inner_text().strip() == "return 1 / n"

    # Each run starts afresh, whatever the last did to its names, cells and runs.
    run(lab, "left = 1; table['body_mass_g'].values[:] = 0; project.delete(1)")
    shown = run(lab, "'left' in dir(), len(project.runs), table['body_mass_g'].values[0].item()")
    assert shown.strip() == "(False, 1, 3750.0)"


def test_the_manuals_examples_run_in_the_page(new_lab):
    lab = new_lab().visit(table="penguins")
    lab.train()
    lab.go("Python")
    for page in ("README.md", "docs/editor.md", "docs/python.md"):
        examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        code = "\n".join(example for example in examples if "sklearn" not in example)
        shown = run(lab, f"{code}\nprint('the end')")
        assert "the end" in shown
        assert "Traceback" not in shown
    library = "doctest, fractions, statistics, timeit, unittest, numpy.polynomial, numpy.testing"
    assert run(lab, f"import {library}; float(numpy.fft.fft([1, 2])[0].real)").strip() == "3.0"


def test_show_the_python_gives_the_same_model_on_either_engine(lab, tmp_path):
    frame = clinic()[[*FEATURES, "ill"]]
    frame.to_excel(tmp_path / "my clinic.xlsx", index=False)
    lab.visit(model="mlp", epochs=8, target="ill").open(tmp_path / "my clinic.xlsx")
    lab.train()
    trained = pycore.load(lab.download("Download model", tmp_path))
    lab.go("Python")
    editor(lab).fill("import sys; print(sys.platform, 'mine')")
    lab.go("Evaluate")
    lab.press("Take it away")
    lab.press("Show the Python")
    expect(editor(lab)).to_contain_text("pycore.read_table('my clinic.xlsx')")
    assert "appears here" in output(lab).inner_text()

    sent = []
    lab.page.on("request", lambda request: sent.append(request.post_data or ""))
    assert f"{trained.evaluate().value['accuracy']:.1%}" in run(lab)
    again = pycore.load(lab.download("Download model.json", tmp_path))
    np.testing.assert_allclose(again.predict(frame).p_yes, trained.predict(frame).p_yes, atol=1e-9)
    lab.press("Your code")
    assert run(lab).strip() == "emscripten mine"
    assert not any("pycore.train" in body or "mine" in body for body in sent)


def test_a_table_that_came_from_no_file_is_found_too(new_lab, tmp_path):
    project, frame = pycore.Project(), clinic()[[*FEATURES, "ill"]]
    project.open_table(frame, recode={"site": {"west": "east", "east": "x"}})
    made = project.train("ill", optimizer="exact")
    project.save(tmp_path / "frame.pycore")
    lab = new_lab().visit()
    lab.choose_file("Open a project", tmp_path / "frame.pycore")
    lab.go("Evaluate")
    lab.press("Take it away")
    lab.press("Show the Python")
    run(lab)
    again = pycore.load(lab.download("Download model.json", tmp_path))
    np.testing.assert_allclose(again.predict(frame).p_yes, made.predict(frame).p_yes, atol=1e-9)


def test_a_file_that_was_opened_anew_is_not_read_stale(new_lab, tmp_path):
    lab, path = new_lab().visit(target="ill", optimizer="exact"), tmp_path / "ward.csv"
    clinic(200)[[*FEATURES, "ill"]].to_csv(path, index=False)
    lab.open(path)
    lab.train()
    clinic(150)[[*FEATURES, "ill"]].to_csv(path, index=False)
    lab.open(path)
    lab.go("Python")
    assert "The folder has 'ward (2).csv'" in run(
        lab, "import pycore; pycore.read_table('ward.csv')"
    )
    assert run(lab, "table.rows, project.table(1).rows").strip() == "(150, 200)"
    editor(lab).press("Control+Enter")
    expect(lab.button("Run code")).to_be_focused()


@pytest.mark.parametrize("endless", ["while True: pass", "while True: print('more')"])
def test_stop_ends_an_endless_loop_and_loses_nothing(new_lab, tmp_path, endless):
    lab = new_lab().visit(table="penguins", optimizer="exact")
    lab.go("Python")
    code = f"print('begun')\n{endless}"
    editor(lab).fill(code)
    lab.button("Run code").click()
    expect(output(lab)).to_contain_text("begun")
    lab.button("Train").click()  # the page's own Python is not held up
    lab.wait("done")
    lab.page.get_by_role("link", name="Python", exact=True).click()
    lab.press("Stop")
    assert re.fullmatch(r"(?s)begun.*Stopped\..*", output(lab).inner_text())
    saved = pycore.open_project(lab.download("Save project", tmp_path))
    assert (saved.code, len(saved.runs)) == (code, 1)
    assert run(lab, "len(project.runs)").strip() == "1"


def test_test_scores_that_code_shows_count_as_seen(new_lab, tmp_path):
    lab = new_lab().visit(table="penguins", optimizer="exact")
    lab.train()
    lab.go("Python")
    run(lab, "model.evaluate()")
    project = pycore.open_project(lab.download("Save project", tmp_path))
    project.train("species", optimizer="exact", l2=0.5)
    assert "one of 2 runs scored" in " ".join(project.model(2).summary().split())


def test_code_is_under_the_policy_and_has_no_fetch_or_storage(new_lab):
    with Host() as host, Host() as elsewhere:
        lab = new_lab(host.url).visit()
        lab.go("Python")
        names = "'fetch', 'XMLHttpRequest', 'WebSocket', 'Worker', 'indexedDB', 'caches', 'Math'"
        left = run(lab, f"import js; [name for name in ({names}) if hasattr(js, name)]")
        assert left.strip() == "['Math']"
        assert "EvalError" in run(lab, "import js; js.eval('1')")
        load = "url => import(url).catch(() => {})"
        for url in (elsewhere.url, host.url):
            lab.page.workers[-1].evaluate(load, f"{url}probe.js")
        assert elsewhere.requests == []
        # So that attempt could have been seen. The page's own later downloads may follow it.
        assert any(path.endswith("probe.js") for path in host.requests)


def test_it_works_offline_without_having_been_opened(new_lab):
    with Host() as host:
        lab = new_lab(host.url, service_workers="allow").visit()
        lab.page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        host.is_down = True
        lab.page.reload()
        lab.wait("ready")
        lab.go("Python")
        assert "Predicted correctly" in run(lab)


def test_a_failed_download_is_said_and_can_be_tried_again(new_lab):
    with Host() as host:
        lab = new_lab(host.url).visit()
        host.broken = "editor-|code-"
        lab.go("Python")
        assert "The editor could not be downloaded" in lab.text
        assert "Python could not start. A download failed" in run(lab)
        host.broken = None
        lab.press("Try again")
        assert run(lab, "6 * 7").strip() == "42"
