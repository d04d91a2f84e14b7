"""The charts draw each number per a round step near its interquartile range."""

import numpy as np
import pandas as pd
import pytest

from pycore.model import storage
from pycore.model.coefficients import coefficients
from pycore.views.equation import forest_plots
from tests.helpers import ALL_ROWS, ROOT, fit


def drawn(run):
    (block,) = forest_plots(run, coefficients(run.model))
    figure = block.get("figure", block)
    return dict(zip(figure["layout"]["yaxis"]["ticktext"], figure["data"][0]["x"], strict=True))


@pytest.mark.parametrize("classes", [False, True])
def test_each_number_is_drawn_per_its_stated_step(classes):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Glucose": random.normal(120, 30, 800),
            "smokes": (random.random(800) < 0.1).astype(int),
            "packs": random.choice([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 10, 20, 30], 800),
            "a name that is far too long for an axis": random.normal(0, 0.0015, 800),
            "site": random.choice(["east", "west"], 800),
        }
    )
    y = frame.Glucose / 30 + random.logistic(size=800)
    run = fit(frame.assign(y=y > 4 if classes else y), "y", **ALL_ROWS)
    found = drawn(run)
    assert list(found) == [
        "Glucose, per 40",
        "smokes, per 1",
        "packs, per 20",
        "a name that is far too<br>long for an axis,<br>per 0.002",
        "site=west",
    ]
    changes = np.array([40, 1, 20, 0.002, 1]) * [r["estimate"] for r in coefficients(run.model)[1:]]
    assert list(found.values()) == pytest.approx(np.exp(changes) if classes else changes)


def test_a_released_model_takes_its_steps_from_its_scales():
    assert "HbA1c, per 1" in drawn(storage.load(ROOT / "tests/released/diabetes-exact.json"))
    assert "Age, per 20" in drawn(storage.load(ROOT / "tests/released/diabetes-exact.json"))
