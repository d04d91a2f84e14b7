"""Dates are read as pandas reads them, and a table whose order matters is split by time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

import pycore
from pycore.errors import PycoreError
from pycore.learners import AllSettings
from pycore.randomness import Random
from pycore.recipe.selection import select
from pycore.table.dates import days_of
from pycore.views import methods
from tests.helpers import ALL_ROWS, answered, fit, questions, read


def selected(frame, **settings):
    return select(pycore.read_table(frame), AllSettings(target="y", **settings))


def dated(days, start="2020-01-01"):
    return (pd.Timestamp(start) + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")


def series(seed=0, rows=400, drift=3.0, memory=0.0):
    random = np.random.default_rng(seed)
    x, noise = random.normal(size=(2, rows))
    for row in range(1, rows):
        noise[row] += memory * noise[row - 1]
    y = x + drift * np.arange(rows) / rows + noise
    frame = pd.DataFrame({"when": dated(np.arange(rows)), "x": x, "y": y})
    return frame.sample(frac=1, random_state=seed).reset_index(drop=True)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S+02:00", "%Y/%m/%d %H:%M", "%Y%m%d",
        "%d/%m/%Y", "%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M:%S", "%d-%b-%y", "%B %d, %Y",
        "%a, %d %b %Y %H:%M:%S -0500", "%Y-%m", "%b %Y", "%m/%Y", "%Y年%m月%d日",
    ],
)  # fmt: skip
def test_dates_are_read_as_pandas_reads_them(form):
    seconds = np.random.default_rng(0).integers(0, 1_700_000_000, 200)
    texts = pd.to_datetime(seconds, unit="s").strftime(form)
    table = read(pd.DataFrame({"when": texts, "y": 1}).to_csv(index=False))
    pattern = form.replace("+02:00", "%z").replace("-0500", "%z")
    expected = pd.to_datetime(texts, format=pattern, utc=True) - pd.Timestamp(0, tz="UTC")
    assert table["when"].kind == "date"
    assert "date-order" not in questions(table)
    assert days_of(table["when"], None) == pytest.approx(expected / pd.Timedelta(days=1), abs=1e-9)


def test_day_and_month_are_asked_about_unless_the_file_shows_them():
    months = pd.date_range("2020-01-01", periods=30, freq="MS")
    for form, order in (("%d/%m/%Y", "day-first"), ("%m/%d/%Y", "month-first")):
        frame = pd.DataFrame({"when": months.strftime(form), "y": range(30)})
        table = read(frame.to_csv(index=False))
        assert (table.decided.dates, questions(table)["date-order"].column) == (order, "when")
        table = answered(frame.to_csv(index=False), "date-order", "Day first")
        assert (table.decided.dates, "date-order" in questions(table)) == ("day-first", False)
        frame["paid"] = (months + pd.Timedelta(days=20)).strftime(form)
        table = read(frame.to_csv(index=False))
        assert (table.decided.dates, "date-order" in questions(table)) == (order, False)


@pytest.mark.parametrize("shape", [{"drift": 2}, {"drift": 0, "memory": 0.5}])
def test_order_that_matters_is_found_in_any_row_order(shape):
    for seed in range(20):
        frame = series(seed, **shape)
        selection = selected(frame)
        assert selection.settings.time_split == "when"
        train, validation, test = (frame.when[rows] for rows in selection.split)
        assert train.max() < validation.min() <= validation.max() < test.min()
        assert (len(train), len(validation), len(test)) == (260, 60, 80)


def test_a_changing_effect_is_order_that_matters():
    frame = series(drift=0)
    frame["y"] -= 1.5 * frame.x * (frame.when > "2020-09")
    assert selected(frame).settings.time_split == "when"


def test_a_date_that_does_not_matter_is_seldom_split_by():
    found = [selected(series(seed, 200, drift=0)).settings.time_split for seed in range(200)]
    rare = (series(seed, 200).assign(y=lambda f: f.x > 1.5) for seed in range(100))
    found += [selected(frame).settings.time_split for frame in rare]
    assert found.count("when") <= 6


@pytest.mark.parametrize(
    ("name", "years", "has_age", "is_asked"),
    [("date_of_birth", 5, False, False), ("d", 60, False, True), ("d", 5, True, False)],
)
def test_a_date_of_birth_is_no_order(name, years, has_age, is_asked):
    random = np.random.default_rng(0)
    born, x = random.integers(0, 365 * years, 2_000), random.normal(size=2_000)
    age = 70 - born / 365
    frame = pd.DataFrame({name: dated(born, "1950-01-01"), "x": x})
    frame["y"] = 3 * age / years + x + random.normal(size=2_000)
    run = fit(frame.assign(age=age // 1) if has_age else frame, "y")
    assert run.settings.time_split is None
    assert ("time-order" in {notice.code for notice in run.notices}) == is_asked


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_default_score_is_near_that_of_the_following_months():
    whole = series(rows=1_500, drift=0).sort_values("when", ignore_index=True)
    # A slow feature tells a flexible model the day, and so what the days around it were like.
    whole["level"] = np.arange(1_500) + np.random.default_rng(1).normal(0, 3, 1_500)
    whole["y"] += 4 * np.sin(np.arange(1_500) / 170)
    known, later = whole[:1_200], whole[1_200:]
    scores = {}
    for split in (None, "none"):
        model = pycore.train(known, "y", degree=4, time_split=split)
        scores[split] = model.evaluate().value["mae"], model.evaluate(later).value["mae"]
    assert scores["none"][0] < scores["none"][1] / 2 < scores[None][0]


def test_folds_move_forward_as_scikit_learns_do():
    frame = series(rows=300).sort_values("when", ignore_index=True)
    splitter = selected(frame).splitter(slice(None))
    for number, expected in enumerate(TimeSeriesSplit(5).split(frame)):
        ours = map(np.flatnonzero, splitter.fold(5, number, Random(0, "")))
        assert all(map(np.array_equal, ours, expected))
    errors = []
    for past, future in TimeSeriesSplit(5).split(frame[:240]):
        line = np.polyfit(frame.x[past], frame.y[past], 1)
        errors.append(np.abs(np.polyval(line, frame.x[future]) - frame.y[future]).mean())
    run = fit(frame, "y", folds=5, repeats=3)
    assert run.scores["cross_validation"]["mae"] == pytest.approx(np.mean(errors))
    assert "moved forward through 5 periods" in methods.paragraph(run)
    assert "--time-split when" in methods.command(run)


def test_rows_of_one_moment_stay_together_and_undated_rows_train():
    frame = series().assign(year=lambda f: np.repeat([2019, 2020, 2021, np.nan], [30, 330, 30, 10]))
    selection = selected(frame, time_split="year")
    parts = [set(frame.year[rows].fillna(0)) for rows in selection.split]
    assert parts == [{0, 2019}, {2020}, {2021}]
    assert "year" in selection.settings.features


@pytest.mark.parametrize("is_panel", [False, True])
def test_subjects_and_time_are_both_kept_apart(is_panel):
    random = np.random.default_rng(0)
    who, visit = np.divmod(np.arange(1_200), 6)
    days = 100 * visit + who % 50 if is_panel else 4 * who + 7 * visit
    frame = pd.DataFrame({"patient_id": who, "when": dated(days), "x": random.normal(size=1_200)})
    frame["y"] = days / 200 + random.normal(size=200)[who] + random.normal(size=1_200)
    assert selected(frame).settings.time_split == (None if is_panel else "when")
    assert ("time-order" in {notice.code for notice in fit(frame, "y").notices}) == is_panel
    split = selected(frame, time_split="when").split
    train, validation, test = (frame.iloc[rows] for rows in split)
    assert train.when.max() < validation.when.min() <= validation.when.max() < test.when.min()
    assert not set(train.patient_id) & {*validation.patient_id, *test.patient_id}
    assert sum(split.counts().values()) > (500 if is_panel else 1_100)


def test_series_that_wander_make_no_false_effects():
    significant = []
    for seed in range(200):
        frame = series(seed, 300, drift=0, memory=0.7).sort_values("when")
        frame["x"] = series(seed + 1_000, 300, drift=0, memory=0.9).sort_values("when").y.values
        significant.append(pycore.train(frame, "y", **ALL_ROWS).coefficients.p[1] < 0.05)
    assert np.mean(significant) < 0.07


def test_every_workflow_keeps_a_split_by_time(tmp_path):
    frame = series()
    model = pycore.train(frame, "y", hidden=[4], folds=3, bootstrap=3, backend="numpy")
    model.save(tmp_path / "model.json")
    again = pycore.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(again.evaluate(frame), model.evaluate())
    assert again.verify(frame, "numpy")["agrees"]
    assert len(again.refit(frame).predict(frame[["x"]])) == 400
    assert pycore.find_model(frame, "y", jobs=1)[0].settings["time_split"] == "when"


@pytest.mark.parametrize(
    ("column", "cause"),
    [("y", "by their outcome"), ("word", "dates or numbers"), ("half", "2 distinct times")],
)
def test_a_column_that_gives_no_order_is_refused(column, cause):
    frame = series().assign(word=["a", "b"] * 200, half=[1, 2] * 200)
    with pytest.raises(PycoreError, match=cause):
        fit(frame, "y", time_split=column)
