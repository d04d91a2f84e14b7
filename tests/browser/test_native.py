"""What is particular to `pycore serve --native`."""

import http.client
import json
import re
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from tests.helpers import INPUTS


def post(url, path, body="", method="POST", **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(
        method,
        path,
        body,
        {"Authorization": f"Bearer {parse_qs(parts.query)['token'][0]}"} | headers,
    )
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


def test_the_server_answers_only_its_own_page(native):
    port = urlsplit(native).port
    (server,) = (
        c
        for child in psutil.Process().children()
        for c in child.net_connections()
        if c.status == "LISTEN" and c.laddr.port == port
    )
    assert server.laddr.ip == "127.0.0.1"
    assert post(native, "/engine/a/open")[0] == 200
    for header in (
        {"Authorization": ""},
        {"Authorization": "Bearer wrong"},
        {"Host": f"other.example:{port}"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert post(native, "/engine/a/open", **header)[0] == 403
    assert post(native, "/engine/a/exchange", "not JSON")[0] == 400


def test_the_server_reads_no_path_that_a_request_names(native):
    post(native, "/engine/b/open")
    path = str(INPUTS / "spelling.csv")
    for body in ({"sample": path}, {"name": path}, {"sample": "../tests/inputs/spelling"}):
        answer = json.loads(
            post(native, "/engine/b/exchange", json.dumps({"id": 1, "op": "open"} | body))[1]
        )
        assert answer["replies"][0]["event"] == "error"
    assert post(native, "/../pyproject.toml", method="GET")[0] == 404


def test_two_tabs_are_kept_apart(new_lab, native):
    first, second = (
        new_lab(native).visit(table="cubic", optimizer="exact"),
        new_lab(native).visit(table="penguins", optimizer="exact"),
    )
    first.train()
    second.train()
    first.go("Evaluate")
    assert "On 20 test rows" in first.text
    assert "On 51 validation rows" in second.text


def test_switching_engines_and_checking_against_tensorflow(new_lab, native):
    lab = new_lab(native).visit(table="penguins", model="mlp", epochs=20)
    expect(lab.page.get_by_text("Engine: native, with TensorFlow")).to_be_visible()
    lab.press("Switch to Pyodide")
    expect(lab.page.get_by_text("Engine: NumPy in this browser")).to_be_visible()
    lab.train()
    lab.go("Evaluate")
    lab.press("Take it away")
    assert "pyodide" in lab.text
    lab.press("Check against TensorFlow")
    expect(lab.card("Both training curves")).to_contain_text(
        re.compile(r"TensorFlow agrees.*weights \d\.\de-1\d")
    )
    lab.settle()
    ours, theirs = lab.chart("Both training curves")
    assert ours["y"] == pytest.approx(theirs["y"], abs=1e-9)
    lab.press("Switch to native")
    lab.press("Summary")
    assert "On 69 test rows" in lab.text


def test_the_static_site_shows_the_command_instead(new_lab):
    lab = new_lab().visit(table="cubic", optimizer="exact")
    lab.train()
    lab.go("Evaluate")
    lab.press("Take it away")
    assert "Check against TensorFlow" not in lab.text
    lab.page.get_by_text("For the command line").click()
    lab.settle()
    assert "pycore verify model.json cubic" in lab.text
