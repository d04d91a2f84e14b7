"""The page's matrix product is NumPy's, and trains TensorFlow's network, in every browser."""

from pathlib import Path

import pytest

import pycore
from tests.browser import test_other_browsers as others


@pytest.fixture
def project(tmp_path):
    made = pycore.Project()
    made.code = Path(__file__).with_name("products_in_page.py").read_text()
    made.save(tmp_path / "products.pycore")
    return tmp_path / "products.pycore"


def assert_tensorflow_agrees(path):
    found = pycore.load(path).verify("diabetes", "tensorflow")
    assert max(found["max_weight_difference"], found["max_output_difference"]) < 1e-9


def test_in_chromium(new_lab, project, tmp_path):
    lab = new_lab().visit()
    lab.choose_file("Open a project", project)
    lab.go("Python")
    lab.press("Run code")
    assert "All agree" in lab.page.get_by_role("region", name="Python output").inner_text()
    assert_tensorflow_agrees(lab.download("Download network.json", tmp_path))


def test_in_other_browsers(window, site, project, tmp_path):
    window.visit(f"{site}#view=python")
    window.value(others.WATCH)
    window.type("//label[text()='Open a project']/input", str(project))
    others.shows(window, "Runs in the page's editor")
    others.press(window, "Run code", "All agree")
    assert_tensorflow_agrees(
        others.download(window, "Download network.json", tmp_path / "network.json")
    )
