"""Canaries are planted in tables, and sought in all of each report; and totals are subtracted."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import pycore
from pycore.charts.figure import ACCENT, axis, dots, figure, line
from pycore.evaluation.evaluation import Evaluation
from pycore.export.report import report_html
from pycore.table.disclosure import range_around, withheld_cells
from pycore.views.disclosure import About, Disclosure, Section
from pycore.work import finish
from tests.helpers import ALL_ROWS, FAULTS, clinic, fit


def report(run, table, **options):
    table = table if isinstance(table, pycore.Table) else pycore.read_table(table)
    page = html.unescape(finish(report_html(run, table, "", **options)))
    return re.sub(r"\b[0-9a-f]{64}\b", "", page)


def table_in(page, title):
    section = page.split(f"<h3>{title}</h3>")[1].split("</table>")[0]
    head, *rows = (re.findall("<t[dh]>(.*?)</t[dh]>", row) for row in section.split("</tr>")[:-1])
    return pd.DataFrame([row[1:] for row in rows], [row[0] for row in rows], head[1:])


def figures_in(page):
    titles = re.findall("<figure><h3>(.*?)</h3>", page)
    found = json.loads(re.search('id="figures">(.*?)</script>', page)[1])["figures"]
    return list(zip(titles, found, strict=True))


def planted(seed):
    """Rare names that sort first and last, one with a quote mark, and one that is cut short."""
    frame, random = clinic(120, seed), np.random.default_rng(seed)
    rows = iter(random.permutation(120))
    names = ["Aa Canary", "O'Canary", "Zz Canary" + " of a long name" * 6, "Single Canary"]
    for name, count in zip(names, (4, 3, 4, 1), strict=True):
        frame.loc[[next(rows) for _ in range(count)], "site"] = name
    frame.loc[[next(rows) for _ in range(2)], "stage"] = "Canary stage"
    frame.loc[next(rows), "age"] = 104.37
    frame.loc[next(rows), "dose"] = 73191.0
    return frame


@pytest.mark.parametrize("target", ["cost", "ill", "stage"])
@pytest.mark.parametrize("seed", range(4))
def test_no_canary_reaches_a_report(target, seed):
    frame = planted(seed)
    settings = [{}, ALL_ROWS, {"model": "mlp", "epochs": 3}, {"degree": 2, "l2": 0.1}][seed]
    features = [("site", "age", "dose"), ("site",), ("age",), ("site", "age")][seed]
    run = fit(frame, target, features=features, **settings)
    other = planted(seed + 10).assign(age=lambda other: other.age * 12)
    for page in (report(run, frame), report(run, other)):
        assert not re.search(r"Canary|104\.37|73,?191", page)
        assert "Characteristics by outcome" in page


def test_a_report_on_a_split_in_time_shows_no_day():
    days = pd.date_range("2020-01-03", periods=120).strftime("%Y-%m-%d")
    frame = planted(0).assign(day=days)
    page = report(fit(frame, "cost", features=("age", "site"), time_split="day"), frame)
    assert not re.search(r"Canary|2020-\d\d-\d\d", page)
    assert "age" in table_in(page, "Coefficients").index


def test_a_refit_hides_what_either_of_its_models_would():
    frame = planted(0)
    model = pycore.train(frame, "ill", features=["site", "age"], backend="numpy").refit(frame)
    page = report(model._run, frame)
    assert "Canary" not in page
    assert "age" in table_in(page, "Coefficients").index


def test_a_class_of_one_is_not_in_the_report_nor_in_all_less_the_rest():
    frame = pd.read_csv(FAULTS / "class-of-one.csv")
    page = report(fit(frame, "outcome"), frame)
    assert "died" not in page
    assert not re.search("hiv=pos|Equation|Odds ratio|Partial dep|Confusion|1 training row", page)
    shown = table_in(page, "Characteristics by outcome")
    counts = shown[~shown.index.str.startswith("age")].map(lambda cell: int(cell.split()[0]))
    assert counts.loc["Rows"].tolist() == [120, 64, 56]
    assert (counts["All"] == counts.iloc[:, 1:].sum(axis=1)).all()


def test_a_class_of_one_in_another_table_is_withheld_too():
    frame, other = clinic(), clinic(seed=1)
    other = pd.concat([other[other.ill == "no"], other[other.ill == "yes"][:1]])
    page = report(fit(frame, "ill", features=("age", "site")), other)
    assert list(table_in(page, "Characteristics by outcome")) == ["All"]
    assert not re.search("It finds|ROC|Confusion|Predicted yes", page)
    assert "Odds ratio" in page


def test_no_withheld_count_is_fixed_by_the_totals():
    """A linear program finds the least and the most that each withheld cell could be."""
    random, tried = np.random.default_rng(0), 0
    while tried < 60:
        counts = random.choice([0, 1, 2, 4, 5, 9, 40, 70], random.integers(2, 5, 2))
        hidden = withheld_cells(counts)
        if min(*counts.sum(axis=0), *counts.sum(axis=1)) < 5:
            continue
        tried += 1
        assert not np.any((counts > 0) & (counts < 5) & ~hidden)
        rows, columns = np.nonzero(hidden)
        sums = np.array([side == k for side in (rows, columns) for k in set(side)], float)
        for cell in np.eye(len(rows))[:3]:
            least, most = (
                sign * linprog(sign * cell, A_eq=sums, b_eq=sums @ counts[hidden]).fun
                for sign in (1, -1)
            )
            assert most - least >= 5 - 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_every_count_shown_and_every_remainder_is_none_or_five(seed):
    random = np.random.default_rng(seed)
    frame = clinic(70, seed).assign(flag=(random.random(70) < 0.08).astype(int))
    frame.loc[:1, "flag"] = 1
    page = report(fit(frame, "stage", features=("site", "flag", "age")), frame)
    shown = table_in(page, "Characteristics by outcome")
    counts = shown[~shown.index.str.startswith("age")].map(
        lambda cell: 0 if cell == "–" else int(cell.split()[0])
    )
    numbers = [*counts.values.ravel(), *(counts["All"] - counts.iloc[:, 1:].sum(axis=1))]
    for name in ("site", "flag"):
        numbers += list(counts.loc["Rows"] - counts[counts.index.str.startswith(name)].sum())
    numbers += [int(n) for n in table_in(page, "Missing values").Missing if n.isdigit()]
    assert not [number for number in numbers if 0 < number < 5]


def test_the_mean_of_few_cannot_be_had_from_the_other_classes_means():
    frame = clinic(gaps=False)
    frame.loc[frame.index[frame.stage == "a"][2:], "dose"] = None
    page = report(fit(frame, "stage", features=("age", "dose")), frame)
    means = table_in(page, "Characteristics by outcome").loc["dose, mean (SD)"]
    assert (means["stage = a"], (means == "–").sum()) == ("–", 2)


def test_a_mean_that_one_value_makes_is_withheld():
    frame = planted(0)
    frame.loc[0, "cost"] = 5e6
    page = report(fit(frame, "cost", features=("age", "dose"), **ALL_ROWS), frame)
    assert table_in(page, "Characteristics by outcome").loc["dose, mean (SD)", "All"] == "–"
    assert max(dict(figures_in(page))["Predicted against actual"]["data"][0]["y"]) < 2_000


def test_what_one_subject_holds_is_rare_however_many_rows_they_have():
    frame = clinic(gaps=False).assign(patient=[f"P{row // 20}" for row in range(400)])
    frame.loc[:19, "site"] = "Canary"
    run = fit(frame, "cost", features=("age", "site"), group="patient", **ALL_ROWS)
    assert "Canary" in run.model.recipe.features[1].levels
    assert "Canary" not in report(run, frame)


def test_an_edited_cell_is_quoted_only_if_it_is_a_code_or_common():
    frame = clinic(gaps=False)
    frame.loc[0, "site"], frame.loc[1, "age"], frame.loc[2:9, "dose"] = "Canary", 1596.0, -999
    frame.loc[3, "site"] = "Canary too"
    table = pycore.read_table(
        frame.to_csv(index=False).encode(),
        recode=["site:Canary=east", "age:1596=59.63"],
        missing=["dose=-999", "Canary too"],
    )
    page = report(fit(table, "ill", features=("age", "site", "dose")), table)
    assert not re.search(r"Canary|(?<![\d.])(1596|59\.63)\b", page)
    assert "site:(withheld)=east" in page
    assert "dose=-999" in page


def test_a_curve_moves_by_five_rows_or_more():
    frame = clinic()
    run = fit(frame, "ill", features=("age", "dose"))
    confusion = np.array(run.scores["test"]["confusion"])
    others, events = confusion.sum(axis=1)
    page = report(run, frame)
    roc = dict(figures_in(page))["ROC curve"]["data"][0]
    steps = np.diff(np.array(roc["x"]) * others + np.array(roc["y"]) * events)
    assert len(steps) > 10
    assert steps.min() > 5 - 1e-9
    assert f"(AUC) is {run.scores['test']['auc']:.3f}" in page


@pytest.mark.parametrize("target", ["ill", "stage"])
def test_a_coarser_curve_still_ends_at_the_true_accuracy(target):
    frame = clinic()
    run = fit(frame, target, features=("age", "dose"))
    floor = dict(figures_in(report(run, frame)))["Coverage and accuracy"]["data"][1]
    assert floor["y"] == [pytest.approx(run.scores["test"]["accuracy"])]


def test_only_parts_of_five_rows_are_scored():
    frame = clinic(18, gaps=False)
    page = report(fit(frame, "cost", features=("age",)), frame)
    assert [name.split()[1] for name in table_in(page, "All scores").index] == ["training"]
    assert "is off by" not in page


def test_a_new_chart_of_single_rows_is_stopped_and_a_smooth_one_is_not():
    table = pycore.read_table(clinic(gaps=False))
    evaluation = finish(Evaluation.of(fit(table, "cost", features=("age", "dose")), table))
    dose, predicted = table["dose"].values, evaluation.scored.predicted
    charts = {
        "points": (dots("", dose[:50], dose[:50] * 0, ACCENT), "dose"),
        "ends": (line("", np.linspace(dose.min(), dose.max(), 9), range(9), ACCENT), "dose"),
        "predictions": (dots("", predicted, predicted * 0, ACCENT), "Anything"),
        "smooth": (line("", np.linspace(40, 120, 9), range(9), ACCENT), "dose"),
    }
    drawn = [figure(name, "", [trace], axis(x), axis("")) for name, (trace, x) in charts.items()]
    released = Disclosure(evaluation).release([Section(About.NOBODY, drawn)])
    assert [block["title"] for block in released if block["kind"] == "figure"] == ["smooth"]


@pytest.mark.parametrize(
    ("sample", "target"),
    [("penguins", "species"), ("penguins", "body_mass_g"), ("diabetes", "Diabetes")],
)
def test_an_ordinary_table_loses_no_chart_and_no_estimate(sample, target):
    page = report(fit(sample, target), sample)
    assert "withheld, because" not in page
    assert "Partial dependence" in page
    shown = table_in(page, "Characteristics by outcome")
    assert "–" not in (*shown["All"], *shown[shown.index.str.contains("mean")].values.ravel())


def test_the_claim_is_true_of_the_option():
    frame = clinic()
    for target, has_rows in (("cost", True), ("ill", False)):
        page = report(fit(frame, target, features=("age",)), frame, with_rows=True)
        assert ("no individual's row" in page) != has_rows


@pytest.mark.parametrize("seed", range(5))
def test_a_range_encloses_the_values_and_is_neither_end(seed):
    values = np.random.default_rng(seed).gamma(3, 10.0 ** (3 * seed - 6), 200)
    low, high = range_around(values)
    assert 0 < low < values.min() < values.max() < high < 1.11 * values.max()
    assert range_around(np.append(values, 1000 * high))[1] == high
