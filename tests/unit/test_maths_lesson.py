"""The lesson on writing the maths: right answers pass, and wrong ones are named."""

import json
import re

import numpy as np
import plotly.graph_objects as go
import pytest
from click.testing import CliRunner
from scipy.special import softmax

from pycore.cli.main import main
from pycore.lessons import LESSONS, checking
from pycore.lessons.maths_checks import CHECKS
from pycore.project.project import Project
from pycore.scripting import session
from pycore.table import generated
from pycore.views.terminal import as_text

WRITINGS = {step.writing.function: step.writing for step in LESSONS["maths"].steps}
HEADS = {
    "predict": "w, x",
    "loss": "w, x, y",
    "gradient": "w, x, y",
    "update": "w, g, rate",
    "softmax": "s",
    "adam": "w, g, m, v, t, rate",
}


@pytest.fixture(autouse=True)
def _at_full_speed(monkeypatch):
    monkeypatch.setattr(checking, "FRAME_SECONDS", 0)


def events(function, code, **earlier):
    scripts = {f"maths/{name}": typed for name, typed in earlier.items()}
    task, namespace = {"lesson": "maths", "function": function, "scripts": scripts}, {}
    yield from checking.prepare(task, namespace)
    exec(code, namespace)
    yield from checking.follow(task, namespace)


def words(blocks):
    return " ".join(as_text(blocks).split())


def verdict(function, code, **earlier):
    """What is said up to the first notice."""
    said = []
    for event, blocks in events(function, code, **earlier):
        said += blocks if event == "add" else []
        if any(block["kind"] == "notice" for block in blocks):
            return words(said)
    raise AssertionError("no verdict")


def frames(function, code, **earlier):
    found = events(function, code, **earlier)
    return [blocks for _, blocks in found if blocks and blocks[0]["kind"] == "figure"]


def written(function, body):
    """A body with no `return` is one expression."""
    lines = (body if "return" in body else f"return {body}").split("\n")
    return f"import math, numpy as np\ndef {function}({HEADS[function]}):\n " + "\n ".join(lines)


def adam(
    new="w - rate * mh / (np.sqrt(vh) + 1e-7)",
    m="0.9 * m + 0.1 * g",
    v="0.999 * v + 0.001 * g * g",
    hats="m / (1 - 0.9**t), v / (1 - 0.999**t)",
    more="m, v",
):
    return f"m, v = {m}, {v}\nmh, vh = {hats}\nreturn {new}, {more}"


E = "(predict(w, x) - y)"
SHARES = "\nreturn p / p.sum(axis=1, keepdims=True)"
RIGHT = [
    ("predict", "np.polyval(w, x)"),
    ("predict", "[sum(c * v ** (3 - k) for k, c in enumerate(w)) for v in x]"),
    ("predict", "((w[0] * x + w[1]) * x + w[2]) * x + w[3]"),
    ("loss", "sum((predict(w, u) - v) ** 2 for u, v in zip(x, y)) / len(x)"),
    ("loss", f"np.linalg.norm({E}) ** 2 / len(y)"),
    ("gradient", f"2 / len(x) * np.vander(x, 4).T @ {E}"),
    ("gradient", f"tuple(float(np.mean(2 * {E} * x**k)) for k in (3, 2, 1, 0))"),
    ("update", "[a - rate * b for a, b in zip(w, g)]"),
    ("update", "w = w.copy()\nw -= rate * g\nreturn w"),
    ("softmax", "np.exp(s - np.logaddexp.reduce(s, axis=1)[:, None])"),
    ("softmax", "p = [[math.exp(z - max(r)) for z in r] for r in s]\n"
                "return [[z / sum(r) for z in r] for r in p]"),
    ("adam", adam()),
    ("adam", adam("w - rate * mh / (np.sqrt(vh) + 1e-8)")),
    ("adam", adam("w - rate * (1 - 0.999**t) ** 0.5 / (1 - 0.9**t) * m / (v**0.5 + 1e-7)")),
    ("adam", adam(m="m + (g - m) * 0.1", more="list(m), list(v)")),
]  # fmt: skip
WRONG = [
    ("predict", "np.polyval(w[::-1], x)", "powers are in the wrong order"),
    ("predict", "w[0] * x**3 + w[1] * x**2 + w[2] * x", "constant d is missing"),
    ("predict", "np.polyval([*w, 0], x)", "one too high"),
    ("predict", "w[0] * x*3 + w[1] * x*2 + w[2] * x + w[3]", "two stars"),
    ("predict", "(w[0] * x)**3 + (w[1] * x)**2 + w[2] * x + w[3]", "Only x should be"),
    ("predict", "np.polyval(w, x)[:, None]", "shape (3, 1), where the backend gives an array of 3"),
    ("predict", "np.polyval(w, x)\nreturn", "returned None"),
    ("predict", "(v for v in x)", "a generator that is not an array of numbers"),
    ("predict", "[x, 1]", "a list that is not an array of numbers"),
    ("predict", "'26'", "a str that is not"),
    ("predict", "x^3", "x**2, not x^2"),
    ("predict", "[26, 2, 4]", "where the backend gives an array of 5"),
    ("loss", f"np.sum({E}**2)", "sum of the squared errors"),
    ("loss", f"np.mean({E}**2) / 2", "half the mean"),
    ("loss", f"np.sqrt(np.mean({E}**2))", "Leave the root out"),
    ("loss", f"np.sum({E}**2) / len(w)", "number of weights"),
    ("loss", f"np.mean({E})", "not squared"),
    ("loss", f"np.mean(abs({E}))", "mean absolute error"),
    ("loss", f"np.mean({E})**2", "The mean is squared"),
    ("loss", "np.mean(predict(w, x) - y**2)", "Only y is squared"),
    ("loss", f"{E}**2", "not averaged"),
    ("loss", f"round(np.mean({E}**2), 3)", "5.667 for the loss, where the backend gives 5.66667"),
    ("gradient", f"np.vander(x, 4).T @ {E} / len(x)", "The factor of 2 is missing"),
    ("gradient", f"2 * np.vander(x, 4).T @ {E}", "its slopes are means too"),
    ("gradient", f"np.vander(x, 4).T @ {E}", "not means, and the factor of 2"),
    ("gradient", f"-2 * np.vander(x, 4).T @ {E} / len(x)", "sign is reversed"),
    ("gradient", f"[np.mean(2 * {E} * x**k) for k in range(4)]", "wrong order"),
    ("gradient", f"[np.mean(2 * {E} * p) for p in (3 * x**2, 2 * x, 1, 0)]", "differentiated"),
    ("gradient", f"[np.mean(2 * {E} * p) for p in (x**3, x**2, x, 0)]", "slope for d is not 0"),
    ("gradient", f"[2 * np.mean({E}) * np.mean(x**k) for k in (3, 2, 1, 0)]", "too early"),
    ("gradient", f"[2 * {E} * x**k for k in (3, 2, 1, 0)]", "each point's own slopes"),
    ("update", "w + rate * g", "uphill"),
    ("update", "w - g", "rate is not used"),
    ("update", "rate * g", "Subtract it from the weights"),
    ("update", "-rate * g", "Add it to the weights"),
    ("update", "rate * (w - g)", "multiplies the weights too"),
    ("update", "w - rate * g\nreturn w", "old weights, unchanged"),
    ("update", "w -= rate * g\nreturn w", "changed its argument weights, to [0, 4, 3, 3.5]"),
    ("update", "w - 0.1 * g", "rate = 0.75"),
    ("update", "a, b, c, d = w - rate * g\nreturn a, b, c, d", "any number of weights"),
    ("softmax", "np.exp(s) / np.exp(s).sum(axis=0)", "Each column adds up to 1"),
    ("softmax", "np.exp(s) / np.exp(s).sum()", "whole table adds up to 1"),
    ("softmax", "np.exp(s) / np.exp(s).sum(axis=1)", "keepdims=True"),
    ("softmax", f"p = np.exp(s - s.max(axis=0)){SHARES}", "taken from each column"),
    ("softmax", f"p = np.exp(-s){SHARES}", "sign is reversed"),
    ("softmax", f"p = s{SHARES}", "There is no exp"),
    ("softmax", "np.exp(s)", "The powers are not divided"),
    ("softmax", "np.exp(s - s.max(axis=1)[:, None])", "shifted powers are not divided"),
    ("softmax", f"p = np.exp(s){SHARES}", "exp overflows"),
    ("softmax", f"p = np.array([[math.exp(z) for z in r] for r in s]){SHARES}", "exp overflows"),
    ("softmax", f"p = np.exp(s - s.max()){SHARES}", "each row's own largest"),
    ("softmax", f"p = math.exp(s){SHARES}", "such as np.exp"),
    ("adam", adam(hats="m, v"), "The bias correction is missing"),
    ("adam", adam(hats="m, v / (1 - 0.999**t)"), "m has no bias correction"),
    ("adam", adam(hats="m / (1 - 0.9**t), v"), "v has no bias correction"),
    ("adam", adam(hats="m / 0.1, v / 0.001"), "ignores t"),
    ("adam", adam(hats="m / (1 - 0.9**(t + 1)), v / (1 - 0.999**(t + 1))"), "a step ahead"),
    ("adam", adam("w + rate * mh / (np.sqrt(vh) + 1e-8)"), "uphill"),
    ("adam", adam("w - rate * mh / (vh + 1e-7)"), "square root of v_hat is missing"),
    ("adam", adam("w - rate * mh / np.sqrt(vh + 1e-7)"), "ε is inside the square root"),
    ("adam", adam("w - rate * mh / np.sqrt(vh + 1e-8)"), "ε's size and place matter"),
    ("adam", adam("w - rate * mh / np.sqrt(vh)"), "divisor has no ε"),
    ("adam", adam("w - rate * mh / np.sqrt(vh) + 1e-7"), "in brackets"),
    ("adam", adam(more="mh, vh"), "corrected averages are returned"),
    ("adam", adam(more="v, m"), "wrong order"),
    ("adam", adam(more="m"), "should return 3 things"),
    ("adam", adam(v="0.999 * v + 0.001 * g"), "average their squares"),
    ("adam", adam(v="0.9 * v + 0.1 * g * g"), "mixed up"),
    ("adam", adam(m="0.9 * m + g"), "not multiplied by 1 − β"),
    ("adam", "m *= 0.9\nm += 0.1 * g\n" + adam(m="m"), "changed its argument m"),
]  # fmt: skip


@pytest.mark.parametrize(("function", "body"), RIGHT)
def test_any_right_way_of_writing_it_passes_and_drives_the_charts(function, body):
    assert f"Right: {function} agrees" in verdict(function, written(function, body))
    last = frames(function, written(function, body))[-1]
    usual = frames(function, WRITINGS[function].solution)[-1]
    assert np.allclose(last[0]["data"][-1]["y"], usual[0]["data"][-1]["y"])


@pytest.mark.parametrize(("function", "body", "hint"), WRONG)
def test_a_mistake_is_named(function, body, hint):
    said = verdict(function, written(function, body))
    assert f"Not yet: {function}" in said
    assert hint in said


def test_every_known_mistake_is_tried_above():
    said = " ".join(verdict(function, written(function, body)) for function, body, _ in WRONG)
    assert [each for check in CHECKS.values() for each in check.mistakes if each not in said] == []


def test_a_hint_says_where_and_names_no_mistake_that_is_not_proved():
    # On the first input this is the reversed order of powers, but on no other.
    said = verdict("predict", written("predict", "np.polyval([4, 3, 2, 1], x)"))
    assert said.startswith(
        "Not yet: predict gives 49 for the prediction at x = 2, where the backend gives 26. "
        "weights = [1, 2, 3, 4] x = [2, -1, 0]"
    )
    said = verdict("gradient", written("gradient", f"[np.mean(2*{E}*x**k) for k in (3,2,2,0)]"))
    assert re.findall(r"slope for (\w) \S+ \S+ differs", said) == ["c"]


@pytest.mark.parametrize("function", WRITINGS)
def test_the_starter_runs_and_says_what_to_do(function):
    assert "Replace each ... with your own code" in verdict(function, WRITINGS[function].starter)
    assert f"def {function}(" in verdict(function, f"def {function}(): pass")
    assert re.search(r"def \w+\(.*\):", verdict(function, ""))[0] in WRITINGS[function].starter


def test_a_traceback_has_the_students_lines_from_every_step():
    scripts = {"maths/predict": WRITINGS["predict"].solution}
    task = {"lesson": "maths", "function": "loss", "scripts": scripts}
    code = written("loss", "predict(w[:3], x)")
    failure = session.run(code, task, Project(), lambda *_: None)
    assert re.findall(r'File "(.*)"', failure["text"]) == ["your code", "your code in step 1"]
    assert "a, b, c, d = weights" in failure["text"]
    assert failure["line"] == 3


@pytest.mark.parametrize("function", WRITINGS)
def test_the_charts_move_and_are_valid(function):
    shown = frames(function, WRITINGS[function].solution)
    assert 30 < len({json.dumps(blocks, allow_nan=False) for blocks in shown}) < 70
    for block in shown[0] + shown[-1]:
        if block["kind"] == "figure":
            go.Figure(block["data"], block["layout"])


@pytest.mark.parametrize(
    ("function", "rate"),
    [("update", 0.5), ("update", 1), ("update", 100), ("softmax", 1), ("adam", 0.2)],
)
def test_the_students_run_ends_where_the_backends_does(function, rate):
    curve, _, closing = frames(function, f"{WRITINGS[function].solution}\nRATE = {rate}")[-1]
    said = closing["text"]
    assert ("left the chart" in curve["caption"]) == ("too high" in said)
    theirs = re.search(r"(?:loss .*? to|Adam reached) ([\d.,e+]*\d)", said)[1]
    assert f"reaches {theirs}." in said
    assert ("too high" in said) == (function == "update" and rate >= 1)
    assert ("Adam ends lower" in said) == (function == "adam")


def test_the_charts_show_the_students_numbers():
    points = generated.cubic()
    powers, y = np.vander(points["x"].values, 4), points["y"].values
    weights, losses = np.zeros(4), []
    for _ in range(101):
        losses.append(np.mean((powers @ weights - y) ** 2))
        weights -= 0.05 * 2 * powers.T @ (powers @ weights - y) / len(y)
    code = WRITINGS["update"].solution.replace("RATE = 0.5", "RATE = 0.05")
    assert np.allclose(frames("update", code)[-1][1]["data"][0]["y"], losses)
    # Right on the check's short inputs, and recognisable on the chart's.
    marked = written("predict", "np.polyval(w, x) if len(x) != 60 else x * 0 + 7")
    assert set(frames("update", code, predict=marked)[-1][0]["data"][1]["y"]) == {7}


@pytest.mark.parametrize("rate", ["0", "-1", "'fast'", "float('nan')", "1e300"])
def test_a_rate_that_cannot_be_used(rate):
    *_, (_, last) = events("update", f"{WRITINGS['update'].solution}\nRATE = {rate}")
    assert words(last).startswith("RATE must be a number above 0")


def test_the_backends_softmax_is_scipys():
    for case in CHECKS["softmax"].cases:
        assert np.allclose(case.answers[0], softmax(case.arguments["scores"], axis=1))


def test_a_step_says_whose_earlier_functions_it_uses(capsys):
    said = verdict(
        "update",
        WRITINGS["update"].solution + "assert loss(np.zeros(4), np.ones(1), np.ones(1)) == 1",
        predict=WRITINGS["predict"].solution + "print('from step 1')",
        loss=written("loss", "0"),
        gradient=WRITINGS["gradient"].starter,
    )
    assert said == (
        "This step uses your own predict (step 1). The lesson's solution stands in for what you "
        "have not written: gradient (step 3). The lesson's solution stands in for what does not "
        "pass yet: loss (step 2). Right: update agrees with the backend on all 3 inputs."
    )
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("typed", ["def predict(:", "raise SystemExit", "", "predict = 3"])
def test_broken_code_in_an_earlier_step_does_not_stop_a_later_one(typed):
    said = verdict("loss", WRITINGS["loss"].solution, predict=typed)
    assert "does not pass yet: predict (step 1). Right" in said


def test_earlier_code_has_what_it_had_in_its_own_step():
    update = WRITINGS["update"].solution + "gradient(np.zeros(4), np.ones(1), np.ones(1))"
    said = verdict("softmax", WRITINGS["softmax"].solution, update=update)
    assert said.startswith("This step uses your own update (step 4). Right")


def test_an_earlier_function_that_is_written_again_is_checked_again():
    code = WRITINGS["update"].solution + written("loss", "0")
    assert "Not yet: loss gives 0" in verdict("update", code)


def test_the_command_line_shows_the_text_and_the_starters_but_no_solution():
    said = CliRunner().invoke(main, ["lesson", "maths"], catch_exceptions=False).stdout
    assert re.findall(r"def (\w+)", said) == list(WRITINGS)
    assert "loss = mean of error²" in said
    assert "return weights - rate * slopes" not in said
