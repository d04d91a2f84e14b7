"""What is said of a series, and of other related rows, is true of them."""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.evaluation.evaluation import Evaluation
from pycore.model.coefficients import coefficients
from pycore.table.dates import days_of
from pycore.views import equation, methods, results
from pycore.work import finish
from tests.helpers import fit


def sales(rows=700):
    """They grow with time, which no feature follows."""
    random, day = np.random.default_rng(1), np.arange(rows)
    heat = 10 * np.sin(day / 58) + random.normal(0, 3, rows)
    return pd.DataFrame(
        {
            "day": pd.date_range("2021-01-01", periods=rows).strftime("%Y-%m-%d"),
            "heat": heat,
            "sold": 100 + 3 * heat + 0.2 * day + random.normal(0, 10, rows),
        }
    )


def copied():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(150, 3)), columns=["a", "b", "sold"])
    return pd.concat([frame] * 3, ignore_index=True)


def walks(years, seed):
    x, y = np.random.default_rng(seed).normal(size=(2, len(years))).cumsum(axis=1)
    return pd.DataFrame({"x": x, "anno": years, "y": y})


def said(run):
    return {notice.code: notice.text for notice in run.notices}


def test_a_model_that_plainly_loses_is_not_excused_by_few_rows():
    notices = said(fit(sales(), "sold"))
    assert "too-few-to-tell" not in notices
    assert notices["worse"].startswith("Worse than the baseline on the 140 test rows")


def test_drift_is_not_called_overfitting():
    frame = sales()
    frame["sold"] = np.where(frame.sold + np.random.default_rng(0).normal(0, 30, 700) > 200, 1, 0)
    notices = said(fit(frame.assign(wind=np.arange(700) % 7, rain=np.arange(700) % 3), "sold"))
    assert "overfitting" not in notices
    assert "the outcome has changed" in notices["rows-differ"]


@pytest.mark.parametrize(
    "years",
    [
        np.arange(1900, 2020),
        np.arange(2010, 2020, 1 / 12).round(3),
        np.arange(1990, 2020).repeat(4),
    ],
)
def test_a_run_of_years_is_a_series(years):
    """Two unrelated walks, which look related when their rows are taken as independent."""
    runs = [fit(walks(years, seed), "y") for seed in range(10)]
    assert sum(run.settings.time_column == "anno" for run in runs) >= 9
    assert sum(coefficients(run.model)[1]["p"] < 0.05 for run in runs) <= 3


def test_a_trend_over_decades_of_months_is_no_date_of_birth():
    frame = walks(np.arange(1980, 2020).repeat(12)[5:], 0)
    frame["y"] = frame.anno / 10 + np.random.default_rng(0).normal(size=len(frame))
    assert "time-split" in said(fit(frame, "y"))


@pytest.mark.parametrize(
    ("step", "style"),
    [("Q", "%YQ%q"), ("Q", "%Y Q%q"), ("Q", "Q%q %Y"), ("M", "%YM%m"), ("M", "%Y %b")],
)
def test_quarters_and_months_are_dates(step, style):
    periods = pd.period_range("1980-01", periods=150, freq=step)
    frame = walks(periods.strftime(style), 0)
    table = pycore.read_table(frame.to_csv(index=False).encode())
    days = periods.start_time.to_numpy("datetime64[D]").astype(int)
    assert days_of(table["anno"], None).tolist() == days.tolist()
    assert fit(frame, "y").settings.time_column == "anno"


def test_the_years_of_some_houses_are_no_series():
    years = np.sort(np.random.default_rng(0).integers(1990, 2020, 300))
    assert fit(walks(years, 0), "y").settings.time_column is None


@pytest.mark.parametrize(
    ("frame", "cluster"), [(sales, "stretch of day"), (copied, "set of copies")]
)
def test_every_text_names_the_related_rows(frame, cluster):
    run = fit(frame(), "sold", bootstrap=5)
    assert f"within each {cluster}." in equation.coefficient_view(run)[0]["caption"]
    assert f"samples without the test rows, drawn by {cluster}." in methods.paragraph(run)
    assert ("forecast" in results.scores_table(run)[0]["caption"]) == (frame is sales)


@pytest.mark.parametrize("frame", [sales, copied])
def test_another_tables_intervals_allow_for_its_related_rows(frame):
    run = fit(frame(), "sold")
    other = frame().assign(sold=lambda rows: rows.sold + 0.5)
    apart = fit(frame(), "sold", time_split="none", repeated_ids="ignore")
    widths = []
    for each in (run, apart):
        metrics = finish(Evaluation.of(each, pycore.read_table(other))).scored.metrics()
        widths.append(np.ptp(metrics["mae_ci"]) / metrics["mae"])
    assert widths[0] > 1.5 * widths[1]


def test_a_table_of_one_day_keeps_its_intervals():
    other = pycore.read_table(sales().assign(day="2024-01-01", sold=lambda rows: rows.sold + 0.5))
    assert finish(Evaluation.of(fit(sales(), "sold"), other)).scored.metrics()["mae_ci"]


def test_the_equation_has_no_term_for_imputed_gaps():
    frame = sales().drop(columns="day").assign(sky=["sun", "rain", "fog", "sun", None] * 140)
    written = equation.equations(fit(frame, "sold"))
    assert "[sky=rain]" in written
    assert "(missing)" not in written
