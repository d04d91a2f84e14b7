"""Links, lessons, failures, and working without a connection."""

import re
import shutil

import pandas as pd
from playwright.sync_api import expect

import pycore
from tests.browser.driver import DIST, Host
from tests.helpers import clinic, shared


def test_a_link_gives_a_class_the_same_numbers(new_lab, tmp_path):
    teacher = new_lab().visit(table="penguins", view="train")
    for label, value in {
        "Outcome": "sex",
        "Model": "mlp",
        "Hidden units": "5,3",
        "Epochs": 20,
        "Seed": 7,
    }.items():
        teacher.set(label, value)
    teacher.train()
    student = new_lab()
    student.page.goto(teacher.page.url)
    student.train()
    assert "hidden=5,3" in teacher.page.url
    assert (
        student.download("Download model", tmp_path).read_text()
        == teacher.download("Download model", tmp_path).read_text()
    )


def test_back_and_reload(new_lab):
    lab = new_lab().visit()
    body = lab.page.locator("body")
    lab.press(re.compile("^Penguins"))
    lab.press(re.compile("^Cubic"))
    lab.go("Explore")
    lab.page.reload()
    expect(lab.card("Correlations")).to_be_visible()
    lab.page.go_back()
    expect(lab.page.get_by_text("How the table was read")).to_be_visible()
    lab.page.go_back()
    expect(body).to_have_attribute("data-rows", "344")
    lab.page.go_back()
    expect(lab.page.get_by_text("From a table to a model")).to_be_visible()


def test_the_first_screen_works_before_python_and_a_failed_download_can_be_retried(new_lab):
    with Host() as host:
        lab = new_lab(host.url)
        for broken in (r"\.wasm", r"library.*pack", r"\.asm\.mjs", "worker-"):
            host.broken = broken
            lab.page.goto("about:blank")
            lab.page.goto(host.url)
            lab.wait("error")
            assert "pycore serve --native" in lab.alert
        lab.button(re.compile("^Cubic")).click()
        host.broken = None
        lab.button("Retry").click()
        expect(lab.page.locator("body")).to_have_attribute("data-rows", "100")


def test_one_back_leaves_a_lesson_for_ones_own_table(new_lab, tmp_path):
    clinic().to_csv(tmp_path / "mine.csv", index=False)
    lab = new_lab().visit()
    lab.open(tmp_path / "mine.csv")
    lab.press(re.compile("^See overfitting"))
    expect(lab.page.locator("body")).to_have_attribute("data-rows", "30")
    lab.page.go_back()
    expect(lab.page.locator("body")).to_have_attribute("data-rows", "400")


def test_a_dead_worker_is_replaced_with_the_table_and_runs_intact(new_lab, tmp_path):
    clinic().to_csv(tmp_path / "mine.csv", index=False)
    lab = new_lab().visit(target="cost", optimizer="sgd", learning_rate=99)
    lab.open(tmp_path / "mine.csv")
    lab.train()
    lab.press("Reset settings")
    lab.train()
    saved = lab.download("Download model", tmp_path).read_text()
    lab.page.workers[0].evaluate("setTimeout(close)")
    expect(lab.page.get_by_role("alert")).to_contain_text("restarted")
    lab.go("Evaluate")
    assert "80 test rows" in lab.text
    assert lab.download("Download model", tmp_path).read_text() == saved
    lab.train()
    assert "diverged" in lab.card("Runs").inner_text()
    assert "Run 3" in lab.text


def test_leaving_asks_only_about_an_unsaved_model_of_ones_own(new_lab, tmp_path):
    clinic().to_csv(tmp_path / "mine.csv", index=False)
    lab = new_lab().visit(table="cubic", optimizer="exact")

    def asks():
        return not lab.page.evaluate(
            "dispatchEvent(new Event('beforeunload', { cancelable: true }))"
        )

    lab.train()
    assert not asks()
    lab.open(tmp_path / "mine.csv")
    lab.train()
    assert asks()
    lab.download("Download model", tmp_path)
    assert not asks()
    lab.train()
    lab.download("Download model", tmp_path)
    assert asks()  # the earlier run is still only here
    lab.download("Save project", tmp_path)
    assert not asks()


def test_it_works_offline_and_a_new_version_replaces_it_whole(new_lab, tmp_path):
    clinic(60).to_excel(tmp_path / "book.xlsx", index=False)
    with Host() as host:
        lab = new_lab(host.url, service_workers="allow").visit()
        lab.page.evaluate("navigator.serviceWorker.ready.then(() => {})")
        host.is_down = True
        lab.page.reload()
        lab.wait("ready")
        lab.open(tmp_path / "book.xlsx")
        lab.train()
        assert (lab.state, lab.rows) == ("done", "60")
        lab.download("Download model", tmp_path)

        # A deployment: the script has a new name, and the old one is gone from the host.
        host.folder, host.is_down = shutil.copytree(DIST, tmp_path / "next"), False
        (script,) = host.folder.glob("assets/app-*.js")
        version = (DIST / "version.txt").read_text()
        script.with_name("app-next.js").write_text(
            script.read_text().replace("Licences and", "NEXT")
        )
        script.unlink()
        for path in (host.folder / "index.html", host.folder / "service-worker.js"):
            path.write_text(
                path.read_text().replace(script.name, "app-next.js").replace(version, "next")
            )
        lab.page.reload()
        expect(lab.page.get_by_text("NEXT sources")).to_be_visible()
        lab.page.evaluate("""async () => {
            const registration = await navigator.serviceWorker.ready;
            await registration.update();
            while (!registration.waiting) await new Promise((resolve) => setTimeout(resolve, 50));
        }""")
        host.is_down = True
        names = []
        for _ in range(30):  # the new version takes over a moment after the last tab has gone
            lab.page.goto("about:blank")
            lab.page.wait_for_timeout(300)
            lab.page.goto(host.url)
            if len(names := lab.page.evaluate("caches.keys()")) == 1:
                break
        assert [name.split()[-1] for name in names] == ["next"]
        lab.wait("ready")
        expect(lab.page.get_by_text("NEXT sources")).to_be_visible()


def _go_through(lab):
    said = []
    while True:
        said.append(lab.page.get_by_role("region", name="Lesson", exact=True).inner_text())
        assert lab.page.get_by_role("alert").count() == 0
        if lab.button("Finish").count():
            return said
        lab.press("Next")


def test_the_cubic_lesson_sets_real_controls(new_lab):
    lab = new_lab().visit()
    lab.press(re.compile("^Fit a cubic"))
    lab.set("a", 1.5)
    said = _go_through(lab)
    assert "a = 1.5" in said[0]
    assert "1.500" in said[4]
    expect(lab.page.get_by_label("Optimiser", exact=True)).to_have_value("adam")
    assert "diverged" in lab.card("Runs").inner_text()


def test_the_overfitting_lesson_opens_from_a_link(new_lab):
    said = _go_through(new_lab().visit(lesson="overfitting", step=3))
    assert ("The errors part" in said[0], len(said)) == (True, 2)


def test_the_diabetes_lesson_on_ones_own_classic_table(new_lab):
    lab = new_lab().visit()
    lab.open(shared("tables/nhanes-women-2005.csv"))
    lab.press(re.compile("^Classify diabetes"))
    said = _go_through(lab)
    assert lab.rows == "2222"
    assert "Glucose, Age, Insulin, BloodPressure" in said[6]


def test_helpers_share_resampling_and_change_nothing(new_lab, tmp_path):
    settings = {"model": "mlp", "epochs": 60, "patience": 0, "folds": 5, "repeats": 3}
    lab = new_lab()
    lab.page.add_init_script("""
        Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
        const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (message) {
            if (message.request?.op === "deliver") window.delivered = true;
            post.call(this, message);
        };""")
    lab.visit(table="diabetes", batch_size=16, **settings).train()
    assert lab.page.evaluate("window.delivered")
    ours = pycore.load(lab.download("Download model", tmp_path))
    serial = pycore.train(
        "diabetes", "Diabetes", backend="numpy", jobs=1, batch_size=16, **settings
    )
    pd.testing.assert_frame_equal(ours.scores, serial.scores, rtol=0, atol=1e-9)
