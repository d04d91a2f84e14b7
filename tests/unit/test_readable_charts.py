"""What charts show of a table, and what they say that they leave out."""

import io
import itertools
import re
from collections import Counter
from html import unescape

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import pycore
from pycore.charts.figure import axis, class_colour, class_symbol, dots, figure
from pycore.charts.learning import epoch_line
from pycore.evaluation.evaluation import Evaluation
from pycore.learners import AllSettings
from pycore.recipe.selection import select
from pycore.views import diagnostics, sources
from pycore.views.disclosure import About, Disclosure, Section
from pycore.views.exploration import columns_view, explorer_of
from pycore.views.training import figures_of
from pycore.views.tree import tree_blocks
from pycore.work import finish
from tests.helpers import FAULTS, fit
from tests.wordy import CLASSES, DIAGNOSIS, PAIN, RECOMMEND, STAY, WARD, wards

SURVEY = pd.read_csv(FAULTS / "long-names.csv")
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
SIGHTS = {
    "usual": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def explored(frame, target, view, flags=(), **parameters):
    settings = AllSettings.parse({"target": target, **dict(flags)})
    blocks = finish(explorer_of(select(pycore.read_table(frame), settings)).views[view](parameters))
    return [block for block in blocks if block["kind"] == "figure"]


def plain(markup):
    return unescape(markup.replace("<br>", " "))


def linear(channels):
    shares = np.array(channels) / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)


COLOURS = linear([[int(n) for n in re.findall(r"\d+", class_colour(k))[:3]] for k in range(12)])


@pytest.mark.parametrize("sight", SIGHTS)
def test_twelve_classes_differ_in_colour_for_every_kind_of_sight(sight):
    seen = np.clip(COLOURS @ np.transpose(SIGHTS[sight]), 0, 1)
    x, y, z = np.cbrt(seen @ TO_XYZ.T / TO_XYZ.sum(axis=1)).T
    lab = np.transpose([116 * y, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(lab, 2)) > 12


def test_the_colours_show_on_both_pages_and_shapes_tell_further_classes_apart():
    light, dark = 0.05 + COLOURS @ TO_XYZ[1], 0.05 + linear([0x1C, 0x1F, 0x2B]) @ TO_XYZ[1]
    assert min(1.05 / light.max(), light.min() / dark) > 1.8
    assert len({(class_colour(k), class_symbol(k)) for k in range(100)}) == 100


@pytest.mark.parametrize("highest", [3, 5])
def test_tiles_have_the_areas_of_the_counts_of_all_rows(highest):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(1, [6, highest + 1], (4_000, 2)), columns=["a", "b"])
    frame["y"] = np.where(random.random(4_000) < frame.a / 12, "yes", "no")
    (chart,) = explored(frame.sort_values("y"), "y", "scatter", x="a", y="b")
    areas = {}
    for trace in chart["data"][:2]:
        xs, ys = (np.array(trace[side], float).reshape(-1, 5)[:, :4] for side in "xy")
        for x, y in zip(xs, ys, strict=True):
            areas[round(x.mean()), round(y.mean()), trace["name"]] = np.ptp(x) * np.ptp(y)
    counts = frame.value_counts().to_dict()
    scale = 4_000 / sum(areas.values())
    assert {cell: area * scale for cell, area in areas.items()} == pytest.approx(counts)


def test_the_points_on_top_are_a_fair_sample_of_a_table_sorted_by_class():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1_200, 2)), columns=["a", "b"])
    (chart,) = explored(frame.assign(y=["no"] * 900 + ["yes"] * 300), "y", "scatter")
    drawn = [
        colour
        for trace in chart["data"]
        if trace["x"] != [None]
        for colour in np.broadcast_to(trace["marker"]["color"], len(trace["x"]))
    ]
    assert len(drawn) == 1_200
    assert Counter(drawn[-200:])[class_colour(1)] == pytest.approx(50, abs=18)


def test_captions_count_what_is_left_out():
    known = SURVEY.dropna(subset=RECOMMEND)
    views = "overview", "histograms", "boxes", "scatter", "correlations"
    charts = {c["title"]: c["caption"] for view in views for c in explored(SURVEY, RECOMMEND, view)}
    assert all("99 rows with no outcome are left out" in caption for caption in charts.values())
    assert "20 of 59 features are drawn; 39 are left out" in charts["Each feature alone"]
    assert "30 of 57 columns" in charts["Correlations"]
    assert "3 columns of more than two categories" in charts["Correlations"]
    for name in known.columns.intersection(charts):
        assert f"{known[name].isna().sum()} rows with a missing value" in charts[name]
    chart, _ = explored(SURVEY, RECOMMEND, "overview", {"filter": "Segment != 'Segment C'"})
    excluded = (SURVEY.Segment.isna() | (SURVEY.Segment == "Segment C")).sum()
    assert f"{excluded} rows that a step excludes" in chart["caption"]


def test_a_models_charts_count_what_is_left_out():
    run = fit(SURVEY, RECOMMEND)
    evaluation = finish(Evaluation.of_all_rows(run, pycore.read_table(SURVEY)))
    assert sources.of_evaluation(evaluation).endswith("99 rows with no outcome are left out.")
    own = finish(Evaluation.of(run, pycore.read_table(SURVEY)))
    assert all("99 rows with no outcome" in chart["source"] for chart in figures_of(run, own))
    found = finish(diagnostics.importance_of(evaluation))
    _, importance, dependence = diagnostics.reliance(evaluation, found, {"feature": "Country"})
    assert "25 of 59 features are drawn; 34 are left out" in importance["caption"]
    assert "a random sample of 300 of 501 rows" in dependence["caption"]


def test_the_csv_of_the_columns_holds_every_page_and_every_level():
    _, table = finish(columns_view(pycore.read_table(SURVEY), {}))
    assert len(table["rows"]) == 50
    found = pd.read_csv(io.StringIO(table["csv"]), index_col="column")
    assert list(found.index) == list(SURVEY.columns)
    assert list(found["missing"]) == list(SURVEY.isna().sum())
    assert list(found["mean"].dropna()) == pytest.approx(list(SURVEY.mean(numeric_only=True)))
    counts = {f"{level} ({count})" for level, count in SURVEY.Country.value_counts().items()}
    assert set(found.levels["Country"].split("; ")) == counts


def test_a_shortened_bar_tells_its_whole_name_and_markup_stays_text():
    frame = wards()
    balance, _ = explored(frame, DIAGNOSIS, "overview")
    told = {plain(name).replace(" ", "") for (name,) in balance["data"][0]["customdata"]}
    assert told == {name.replace(" ", "") for name in CLASSES}
    for view in ("overview", "histograms", "boxes", "scatter", "correlations"):
        for chart in explored(frame, DIAGNOSIS, view):
            drawn = go.Figure(chart["data"], chart["layout"] | {"meta": None}).to_plotly_json()
            assert not re.search(r"<b>|\$5|or %\{y\}", str(drawn))


def test_a_trees_question_keeps_its_threshold_and_its_level():
    frame = wards()[[WARD, STAY, PAIN, DIAGNOSIS]]
    chart, _ = tree_blocks(fit(frame, DIAGNOSIS, model="tree", depth=3).model)
    texts = [plain(box["text"]) for box in chart["layout"]["annotations"]]
    asked = [text for text in texts if text not in ("yes", "no") and "rows" not in text]
    assert len(asked) > 2
    assert all(re.search(r"(≤ [\d.]+|ward \d+|others)\?$", text) for text in asked), asked


def test_a_report_knows_a_columns_own_axis_by_its_whole_name():
    frame = wards()[[STAY, PAIN, DIAGNOSIS]]
    frame.loc[0, STAY] = 400
    evaluation = finish(Evaluation.of(fit(frame, DIAGNOSIS), pycore.read_table(frame)))
    chart = figure("Far", "", [dots("", [400], [0], "red")], axis(STAY), axis(""))
    (released,) = Disclosure(evaluation).release([Section(About.NOBODY, [chart])])
    assert released["kind"] == "text"


def test_a_long_curve_keeps_every_spike():
    curve = np.linspace(1, 0.1, 5_003)
    curve[[7, 2_501]], curve[4_000] = 9, 0
    drawn = epoch_line("Loss", curve.tolist(), "red")
    points = dict(zip(drawn["x"], drawn["y"], strict=True))
    assert len(points) <= 402
    assert [points.get(epoch) for epoch in (1, 8, 2_502, 4_001, 5_003)] == [1, 9, 9, 0, 0.1]
