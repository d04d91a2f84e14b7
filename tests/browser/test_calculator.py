"""The exported calculator, with real keys, in browsers of several locales."""

import numpy as np
import pandas as pd
import pytest

import pycore

READ = {"14,4": 14.4, "14.4": 14.4, " -0,125": -0.125, "1.234,5": 1234.5, "1,234.5": 1234.5}
READ |= {"1 234": 1234, "1,2340": 1.234, "1e2": 100, ",5": 0.5, "1,234,567": 1234567}


@pytest.mark.parametrize("locale", ["en-US", "de-DE"])
def test_typed_numbers_are_read_or_refused(browser, tmp_path, locale):
    doses = np.linspace(0.468, 2, 41)  # the median, 1.234, fills the field at first
    frame = pd.DataFrame({"dose": doses.round(4), "y": 2 * doses.round(4)})
    pycore.train(frame, "y", backend="numpy").export(tmp_path / "calculator.html", to="html")
    with browser.new_context(locale=locale) as context:
        page = context.new_page()
        page.goto((tmp_path / "calculator.html").as_uri())

        def said(keys):
            page.get_by_label("dose").clear()
            page.get_by_label("dose").press_sequentially(keys)
            return page.get_by_role("status").inner_text()

        assert page.locator("#answer").inner_text().startswith("y: ")
        for keys, value in READ.items():
            assert float(said(keys).split()[1]) == pytest.approx(2 * value, rel=1e-5), keys
        for keys in ("14,4,4", "1 4", "abc", "12 kg", "0x10", "1e", "Infinity"):
            assert "cannot be read as a number" in said(keys), keys
            assert page.locator("#answer").inner_text() == "No prediction"
        assert "may be 1234 or 1.234" in said("1,234")
        assert ("may be 1234 or 1.234" in said("1.234")) == (locale == "de-DE")
        assert "dose is missing" in said("NA")


def test_a_level_from_the_list_is_that_level(browser, tmp_path):
    frame = pd.DataFrame({"ward": [1, 2, 1.125] * 20, "y": [10.5, 20.5, 30.5] * 20})
    table = pycore.read_table(frame, recode=["ward:1=2", "ward:2=3"])
    model = pycore.train(table, "y", categorical=["ward"], backend="numpy")
    model.export(tmp_path / "calculator.html", to="html")
    with browser.new_context(locale="de-DE") as context:
        page = context.new_page()
        page.goto((tmp_path / "calculator.html").as_uri())
        for level, expected in {"2": 10.5, "3": 20.5, "1.125": 30.5}.items():
            page.get_by_label("ward").select_option(label=level)
            assert page.locator("#answer").inner_text() == f"y: {expected}"
