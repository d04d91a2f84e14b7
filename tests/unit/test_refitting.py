import numpy as np
import pytest

from pycore.evaluation import resampling
from pycore.evaluation.refitting import Refitting
from pycore.learners import exact, triangle
from pycore.work import finish
from tests.helpers import ALL_ROWS, FEATURES, fit, followed

COX = {"target": "months", "event": "died"}


def patients(rows=90, gaps=False):
    """A sample often lacks a ward, the one gap in a place, or all of the first three events. In
    many, a mark splits the outcomes perfectly."""
    frame, random = followed(rows, gaps=gaps), np.random.default_rng(5)
    marked = [*frame.index[frame.ill == "yes"][:4], frame.index[frame.ill == "no"][0]]
    return frame.assign(
        falls=random.poisson(frame.cost / 400),
        years=random.uniform(1, 3, rows),
        ward=["x", "x", "y", "y", "y", *random.choice(["a", "b"], rows - 5)],
        place=followed(rows, gaps=False).site.mask(frame.index == 7),
        mark=frame.index.isin(marked) * 7.0,
        first=1 * (frame.index % 30 == 1),
    )


CASES = [
    {"target": "ill"},
    {"target": "ill", "features": ["age", "ward"]},
    {"target": "ill", "features": ["age", "mark"]},
    {"target": "ill", "features": ["place"], "impute": "median"},
    {"target": "ill", "class_weights": "balanced"},
    {"target": "ill", "l2": 0.05},
    {"target": "ill", "spline": "age", "interact": "dose*site"},
    {"target": "stage"},
    {"target": "cost"},
    {"target": "cost", "degree": 2},
    {"target": "cost", "group": "ward", "features": ["age"]},
    {"target": "falls", "model": "poisson", "exposure": "years"},
    COX,
    COX | {"spline": "age"},
    COX | {"event": "first", "features": ["age"]},
]


@pytest.mark.parametrize("gaps", [None, "median", "drop"])
@pytest.mark.parametrize("case", CASES, ids=str)
def test_it_gives_what_fitting_each_sample_afresh_would(case, gaps, monkeypatch):
    frame = patients(gaps=bool(gaps))
    settings = {"features": FEATURES, "impute": gaps, "bootstrap": 30, **ALL_ROWS, **case}
    refits, outputs = [], Refitting.outputs
    monkeypatch.setattr(Refitting, "outputs", lambda *given: refits.append(1) or outputs(*given))
    found = fit(frame, **settings).scores["optimism_corrected"]
    assert len(refits) >= 30
    monkeypatch.setattr(resampling, "can_refit", lambda *_: False)
    expected = fit(frame, **settings).scores["optimism_corrected"]
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        assert found[name] == (value and pytest.approx(value, rel=1e-7, abs=1e-9)), name


@pytest.mark.parametrize("spread", [1, 1e-2, 1e-4, 1e-9])
def test_the_triangle_is_numpys_however_alike_the_terms(spread):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(3_000, 1)) + spread * random.normal(size=(3_000, 12))
    targets = inputs.sum(axis=1) + random.normal(size=3_000)
    problem = exact.Problem(None, exact.SQUARED_ERROR, inputs, targets, None, 0, "exact", 0, 0)
    found = finish(triangle.triangle_with_target(problem))
    expected = np.linalg.qr(np.column_stack([np.ones(3_000), inputs, targets]), mode="r")
    np.testing.assert_allclose(
        np.abs(found.diagonal()), np.abs(expected.diagonal()), rtol=1e-14 / spread
    )
