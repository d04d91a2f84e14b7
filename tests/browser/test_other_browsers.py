"""The main path, typed Python, the report and the calculator, in Firefox and in WebKit."""

import json
import re

import pytest

import pycore
from tests.browser import webdriver
from tests.helpers import clinic

# WebDriver cannot follow a download, so each is kept as the page hands it over.
WATCH = """void (() => {
    [window.faults, window.saved] = [[], {}];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
    const [blobs, create] = [{}, URL.createObjectURL];
    URL.createObjectURL = (blob) => { const url = create(blob); blobs[url] = blob; return url; };
    HTMLAnchorElement.prototype.click = async function () {
        saved[this.download] = await blobs[this.href].text();
    };
})()"""
ENTER, BACKSPACE = "\ue007", "\ue003"
BUSY = ".status, [aria-busy=true], .waiting, .chart:not(.js-plotly-plot)"


def shows(window, words):
    is_there = f"document.body.innerText.includes({json.dumps(words)})"
    window.until(f"{is_there} && !document.querySelector('{BUSY}')")


def press(window, name, then):
    window.click(f"(//button | //nav/a)[text()='{name}']")
    shows(window, then)


def download(window, name, path):
    window.click(f"//button[.='{name}']")
    saved = window.until(f"Object.entries(saved).find(([name]) => name.endsWith('{path.name}'))")
    path.write_text(saved[1], "utf-8")
    return path


def enter(window, label, keys):
    field = f"//input[@id=//label[.='{label}']/@for] | //label[text()='{label}']/input"
    window.type(field, BACKSPACE * 12 + keys)


def chance(window):
    return float(
        re.search(
            r"yes\W+([\d.]+)%", window.value("document.querySelector('[role=status]').innerText")
        )[1]
    )


def test_from_a_workbook_to_a_report_and_a_calculator(window, site, tmp_path):
    frame = clinic(200)[["age", "dose", "ill"]]
    frame.to_excel(tmp_path / "clinic.xlsx", index=False)
    window.visit(f"{site}#target=ill&model=mlp&epochs=20")
    window.value(WATCH)
    window.type("//label[text()='Open a table']/input", str(tmp_path / "clinic.xlsx"))
    shows(window, "200 rows, 3 columns")
    press(window, "Explore", "Two at a time")
    window.click("//*[@class='actions']/button[.='Train']")
    shows(window, "validation rows, the model is right")
    press(window, "Evaluate", "test rows that it never saw")
    press(window, "Curves", "ROC curve")
    press(window, "Take it away", "Methods")
    report = download(window, "Download report", tmp_path / "report.html")
    calculator = download(window, "Download calculator", tmp_path / "calculator.html")
    model = pycore.load(download(window, "Download model", tmp_path / "model.json"))
    assert model.verify(tmp_path / "clinic.xlsx", "numpy")["agrees"]
    case = {"age": "71", "dose": "52.5"}
    expected = pytest.approx(100 * model.predict([case])["p_yes"][0], abs=0.051)

    press(window, "Predict", "A new case")
    for label, keys in case.items():
        enter(window, label, keys)
    webdriver.eventually(lambda: chance(window) == expected, lambda: window.text)
    press(window, "Python", "Run code")
    window.type("//*[@aria-label='Python code']", f"print('answer', 6 * 7){ENTER}")
    press(window, "Run code", "answer 42")
    assert window.value("document.querySelector('.traceback')?.innerText ?? faults") == []

    window.visit(report.as_uri())
    shows(window, "test rows that it never saw")
    assert window.value("document.querySelectorAll('.js-plotly-plot').length") > 3
    window.visit(calculator.as_uri())
    for label, keys in case.items():
        enter(window, label, keys)
    assert chance(window) == expected
