"""One report of a project's runs, and what those runs could reveal together."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pycore
from pycore.cli.main import main
from pycore.export.report import project_report_html, report_html
from pycore.project.kept import KeptTable
from pycore.settings import Reading
from pycore.work import finish
from tests.helpers import clinic
from tests.unit.test_disclosure import planted, table_in

QUICK = {"features": ["age", "site"], "impute": "median", "backend": "numpy"}
QUICK |= {"repeated_ids": "ignore"}
EVERY_ROW = {"test_size": 0, "validation_size": 0, "bootstrap": 0}
SUMMARY, RESULTS = "The summaries of the table: withheld", "Its results: withheld"


def people():
    frame = clinic(300).assign(number=np.arange(300), age=lambda f: f.age.fillna(50))
    return frame.assign(person=[f"P{row // 6}" for row in range(300)])


def project_of(*runs):
    """Each run is a table, or None for the same again, and settings."""
    project = pycore.Project()
    for frame, settings in runs:
        if frame is not None:
            project.open_table(frame)
        project.train(**{"target": "cost"} | QUICK | settings)
    return project


def page_of(project):
    return finish(project_report_html(project._project, ""))


def sections(project):
    return html.unescape(page_of(project)).split("</main>")[0].split('<h2 id="run-')[1:]


def verdicts(project):
    return [next((v for v in (SUMMARY, RESULTS) if v in part), None) for part in sections(project)]


def test_a_section_is_the_runs_own_report_and_the_table_has_its_scores():
    project = project_of((people(), {"target": "ill"}), (None, {"model": "tree"}))
    page, inner = page_of(project), project._project
    for number in (1, 2):
        single = finish(report_html(inner.run(number), inner.table, ""))
        for table in re.findall("<section>.*?</section>", single, re.DOTALL):
            assert html.unescape(table) in sections(project)[number - 1]
    side = table_in(page.replace("\n", " "), "Side by side")
    assert f"AUC {inner.run(1).scores['test']['auc']:.3f} (" in side["Scores"].iloc[0]
    assert list(side["Scored on"]) == ["60 test rows"] * 2
    assert page.count('class="chart"') == page.count('"layout":') > 4


def test_what_was_typed_is_all_there_as_text():
    project = project_of((people(), {"name": "<u>mine</u>"}))
    project.notes, project.answers = "<script>a()</script>\n  @@body@@", "</p><img src=x> \ud83c"
    project.scripts = {"maths/2": "b < 1", "main": "</pre><script>c()</script>"}
    page = page_of(project).encode().decode()
    for text in (project.notes, "</p><img src=x>", *project.scripts.values(), "<u>mine</u>"):
        assert html.escape(text) in page
        assert text not in page
    assert "included as typed" in page


def test_no_rare_name_reaches_it_by_a_label():
    frame = planted(0)
    project = project_of(
        (frame, {}),
        (None, {"filter": ["site != 'Single Canary' and age > 45"], "seed": 1}),
        (None, {"filter": ["site != 'Aa Canary'"], **EVERY_ROW}),
        (None, {"reference": ["site=Aa Canary"]}),
    )
    project.open_table(frame, recode=["site:Aa Canary=north"])
    project.train("cost", **QUICK)
    assert "Canary" in "".join(project.runs["name"])
    assert "Canary" not in page_of(project)


def test_two_reports_give_a_row_away_and_the_one_report_does_not():
    frame = people()
    frame.loc[7, "cost"] = 1500
    project = project_of((frame, EVERY_ROW), (None, {"filter": ["number != 7"], **EVERY_ROW}))
    inner = project._project
    means = [inner.run(number).scores["baseline"]["rmse"] ** 2 for number in (1, 2)]
    # Welford's update: the two baselines' errors say how far that row is from the mean.
    distance = np.sqrt((300 * means[0] - 299 * means[1]) * 299 / 300)
    assert distance == pytest.approx(1500 - frame.cost.mean())
    assert verdicts(project) == [None, RESULTS]
    assert "<table" not in sections(project)[1]
    assert table_in(page_of(project).replace("\n", " "), "Side by side").iloc[1].tolist()[-3:] == [
        "",
        "",
        "withheld",
    ]


def corrected():
    frame = people()
    frame.loc[3, "age"] += 9
    return frame


@pytest.mark.parametrize(
    ("first", "frame", "second", "verdict"),
    [
        ({}, None, {"model": "tree"}, None),
        ({}, None, {"seed": 5}, None),
        ({}, None, {"target": "ill"}, None),
        (EVERY_ROW, None, {"filter": ["number >= 5"], **EVERY_ROW}, None),
        (EVERY_ROW, None, {"filter": ["number >= 4"], **EVERY_ROW}, RESULTS),
        ({}, None, {"filter": ["number >= 4"], "seed": 1}, SUMMARY),
        ({}, None, {"test_size": 0.205}, RESULTS),
        ({}, corrected, {}, RESULTS),
        ({}, corrected, {"seed": 1}, SUMMARY),
        (EVERY_ROW, lambda: people()[:0:-1], EVERY_ROW, RESULTS),
        (EVERY_ROW, lambda: people()[::-1], EVERY_ROW, None),
        # Twelve rows, but of two people.
        (EVERY_ROW, None, {"filter": ["number >= 12"], "group": "person", **EVERY_ROW}, RESULTS),
        (EVERY_ROW, None, {"filter": ["number >= 18"], "group": "person", **EVERY_ROW}, None),
    ],
)
def test_a_run_on_nearly_the_same_rows_is_withheld(first, frame, second, verdict):
    project = project_of((people(), first), (frame and frame(), second))
    assert verdicts(project) == [None, verdict]
    assert ("Characteristics" in sections(project)[1]) == (verdict is None)


@pytest.mark.parametrize(("rows", "verdict"), [(4, RESULTS), (5, None)])
def test_one_file_read_two_ways_may_not_differ_in_a_few_cells(rows, verdict, tmp_path):
    frame, project = people(), pycore.Project()
    frame.loc[: rows - 1, "age"] = 54.321
    frame.to_csv(tmp_path / "people.csv", index=False)
    project.open_table(tmp_path / "people.csv")
    project.train("cost", **QUICK)
    inner = project._project
    finish(inner.open_table(replace(inner.open, reading=Reading(missing=("age=54.321",)))))
    project.train("cost", **QUICK)
    assert verdicts(project) == [None, verdict]


@pytest.mark.parametrize(("start", "verdict"), [(152, SUMMARY), (150, None), (155, None)])
def test_a_whole_less_two_parts_may_not_leave_a_few(start, verdict):
    halves = ((None, {"filter": [text]}) for text in ("number < 150", f"number >= {start}"))
    assert verdicts(project_of((people(), {}), *halves)) == [None, None, verdict]


def test_a_samples_rows_are_public():
    project = pycore.Project()
    project.open_table("cubic")
    for settings in ({}, {"test_size": 0.21}):
        project.train("y", backend="numpy", **settings)
    assert verdicts(project) == [None, None]


def test_every_kind_of_run_is_listed_and_second_tables_are_compared_too():
    project = project_of((people(), {"target": "ill"}), (None, {"target": "ill", "l2": 1}))
    inner, other = project._project, clinic(200, 3)
    for number, frame in ((1, other), (2, other[1:])):
        finish(inner.score_on(number, KeptTable.of_table(pycore.read_table(frame))))
    finish(inner.recalibrate(1))
    finish(inner.refit(1))
    finish(inner.add_model(pycore.train(pd.DataFrame({"u": range(50), "v": range(50)}), "v")._run))
    with pytest.raises(pycore.errors.PycoreError):
        project.train("cost", **QUICK, optimizer="sgd", learning_rate=1e4, patience=0)
    found = sections(project)
    assert verdicts(project)[:4] == [None, RESULTS, None, None]
    assert "Recalibrated on" in found[2]
    assert "refitted on all" in found[3]
    assert "lacks the table" in found[4]


def test_every_runs_test_scores_count_as_seen():
    project = project_of((people(), {}), (None, {"l2": 1}), (None, {"l2": 2}))
    page_of(project)
    assert [project._project.run(number).runs_tested for number in (1, 2, 3)] == [3, 3, 3]


def test_the_command_writes_what_python_does(tmp_path):
    project, path, out = project_of((people(), {})), tmp_path / "a.pycore", tmp_path / "a.html"
    project.save(path)
    project.report(tmp_path / "python.html")
    project.model().save(tmp_path / "model.json")
    result = CliRunner().invoke(main, ["report", str(path), "--out", str(out)])
    assert "included as typed" in result.output
    assert out.read_bytes() == (tmp_path / "python.html").read_bytes()
    for given, cause in [
        ([tmp_path / "model.json"], "give its table too"),
        ([path, "--with-rows"], "Give only --out"),
        ([path, "diabetes"], "Give only --out"),
        ([tmp_path / "absent.pycore"], "Cannot open"),
    ]:
        result = CliRunner().invoke(main, ["report", *map(str, given), "--out", str(out)])
        assert (result.exit_code, cause in result.output) == (2, True)
