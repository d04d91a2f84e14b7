"""Nothing leaves the computer, nothing stays on it, and people's text stays text."""

import csv
import gzip
import re
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest

import pycore
from tests.browser.driver import DIST, Host
from tests.helpers import FEATURES, INPUTS, clinic

TABS = (
    "Curves",
    "Threshold",
    "Coefficients",
    "What matters",
    "Subgroups",
    "Cross-validation",
    "Take it away",
)
UPLOADS = (
    "() => [...document.querySelectorAll('.chart')].map((chart) => chart._context.showSendToCloud)"
)


def test_a_whole_visit_sends_and_stores_nothing(new_lab, tmp_path):
    frame = clinic()[[*FEATURES, "ill"]].replace({"yes": "secret-yes", "west": "secret-west"})
    frame.to_excel(tmp_path / "private.xlsx", index=False)
    with Host() as host:
        lab, requests, uploads = new_lab(host.url, service_workers="allow"), [], []
        lab.context.on("request", lambda request: requests.append((request.method, request.url)))
        lab.visit().open(tmp_path / "private.xlsx")
        lab.go("Explore")
        uploads += lab.page.evaluate(UPLOADS)
        lab.go("Train")
        lab.set("Positive class", "secret-yes")
        lab.train()
        uploads += lab.page.evaluate(UPLOADS)
        lab.go("Evaluate")
        for tab in TABS:
            lab.press(tab)
            uploads += lab.page.evaluate(UPLOADS)
        lab.download("Download report", tmp_path)
        lab.go("Predict")
        lab.choose_file("Predict from a file", tmp_path / "private.xlsx")
        stored = lab.page.evaluate("""async () => ({
            local: localStorage.length + sessionStorage.length + document.cookie.length,
            databases: await indexedDB.databases(),
            files: await Array.fromAsync((await navigator.storage.getDirectory()).keys()),
            history: Object.keys(history.state),
            cached: (await (await caches.open((await caches.keys())[0])).keys()).map((r) => r.url),
        })""")
    assert len(uploads) > 15
    assert set(uploads) == {False}
    own_files = {host.url + path.relative_to(DIST).as_posix() for path in DIST.rglob("*")} | {
        host.url
    }
    sent = {(method, url.split("#")[0]) for method, url in requests if not url.startswith("blob:")}
    assert len(sent) > 8
    assert sent <= {("GET", url) for url in own_files}
    assert set(stored.pop("cached")) <= own_files
    assert stored == {"local": 0, "databases": [], "files": [], "history": ["own"]}
    assert "secret" not in lab.page.url + "".join(host.requests)


def test_the_policy_binds_the_page_and_the_worker(new_lab):
    lab = new_lab().visit()
    attempt = "url => fetch(url, { mode: 'no-cors' }).then(() => 'sent', () => 'blocked')"
    with Host() as elsewhere:
        assert [
            place.evaluate(attempt, elsewhere.url) for place in (lab.page, lab.page.workers[0])
        ] == ["blocked"] * 2
        assert elsewhere.requests == []


def _offline_page(lab, path):
    page, requests = lab.context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: lab.faults.append(str(error)))
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    return page


def test_markup_stays_text_everywhere(new_lab, tmp_path):
    header, *rows = (INPUTS / "markup.csv").read_text().splitlines()
    image, link, _ = next(csv.reader([header]))
    (tmp_path / "markup.csv").write_text(
        "\n".join(
            [
                header + ",</script><b>$x$ &lt;",
                *(f"{row},{n % 7}" for n, row in enumerate(rows * 15)),
            ]
        )
    )
    lab = new_lab().visit(target="kind")
    lab.open(tmp_path / "markup.csv")
    lab.go("Explore")

    def assert_plain(page):
        drawn = page.locator(".chart text").all_text_contents()
        assert {
            image[:27] + "…" if len(image) > 28 else image,
            link,
            "</script><b>$x$ &lt;",
            "=1+1",
        } <= set(drawn)
        assert page.locator("main img, main a, main b").count() == 0

    assert_plain(lab.page)
    lab.train()
    lab.go("Evaluate")
    lab.press("Coefficients")
    assert image in lab.text
    assert "'@sum" in lab.download("CSV", tmp_path, lab.card("Coefficients")).read_text()
    lab.press("Take it away")
    report = _offline_page(lab, lab.download("Download report", tmp_path))
    assert_plain(report)
    assert set(report.evaluate(UPLOADS)) == {False}
    assert (
        _offline_page(lab, lab.download("Download calculator", tmp_path))
        .get_by_label(image)
        .count()
        == 1
    )
    lab.go("Predict")
    lab.choose_file("Predict from a file", tmp_path / "markup.csv")
    cells = [
        cell
        for row in csv.reader(lab.download("Download predictions", tmp_path).open())
        for cell in row
    ]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("ill", {"tune_threshold": True, "confidence": 0.6}),
        ("cost", {"degree": 4}),
        ("stage", {"hidden": (32, 16), "epochs": 5, "backend": "numpy"}),
        ("cost", {"hidden": (4,), "activation": "sigmoid", "epochs": 5, "backend": "numpy"}),
    ],
)
def test_the_calculator_agrees_with_pycore(new_lab, tmp_path, target, settings):
    frame = clinic()
    model = pycore.train(frame, target, features=FEATURES, **settings)
    model.export(tmp_path / "calculator.html", to="html")
    assert (tmp_path / "calculator.html").stat().st_size < 100_000
    page, expected = _offline_page(new_lab(), tmp_path / "calculator.html"), model.predict(frame)
    cases = frame[list(FEATURES)].astype(object).where(frame.notna(), None).values.tolist()
    found = pd.DataFrame(page.evaluate("cases => cases.map(predict)", cases))
    if model.classes:
        assert list(found.prediction) == list(expected.prediction)
    ours = found.probabilities.tolist() if model.classes else found[["prediction"]]
    np.testing.assert_allclose(ours, expected.select_dtypes("number"), rtol=0, atol=1e-9)
    page.get_by_label("age").fill("81")
    page.get_by_label("dose").fill("")
    page.get_by_label("site").select_option("west")
    typed = model.predict({"age": 81, "site": "west", "dose": None}).prediction[0]
    assert (
        page.locator("#answer").inner_text()
        == f"{target}: {typed if model.classes else format(typed, '.6g')}"
    )


def test_a_first_model_needs_only_the_first_download(new_lab):
    def gzipped(paths):
        files = {DIST / (path.partition("/course/")[2] or "index.html") for path in paths}
        return sum(len(gzip.compress(path.read_bytes(), 6)) for path in files)

    with Host() as host:
        host.broken = "rest-"
        lab = new_lab(host.url, service_workers="allow")
        for sample in ("diabetes", "spirals", "smokers"):
            lab.visit(table=sample).go("Explore")
            lab.train()
            lab.go("Evaluate")
            assert lab.state == "done"
            assert "could not be downloaded" not in lab.text
        lab.press("Take it away")
        assert "could not be downloaded" not in lab.text
        lab.press("Download calculator")
        assert "This part of Pycore Lab could not be downloaded" in lab.alert
        host.broken = None
        with lab.page.expect_download():
            lab.press("Download calculator")
    until_ready = list(takewhile(lambda path: "plotly" not in path, host.requests))
    assert any("pycore-" in path for path in until_ready)
    assert not any(re.search("service-worker|rest-|code-|chardet", path) for path in until_ready)
    assert gzipped(until_ready) <= 8_000_000
