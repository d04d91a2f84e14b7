"""Two runs are compared on validation rows under Train, and on test rows only under Evaluate."""

import pycore
from tests.helpers import clinic


def test_two_runs_are_compared_without_spending_test_rows_unasked(new_lab, tmp_path):
    clinic(600, gaps=False).drop(columns=["stage", "cost"]).to_csv(tmp_path / "t.csv", index=False)
    project = pycore.Project()
    project.open_table(tmp_path / "t.csv")
    models = [project.train("ill", features=names) for names in (["age"], ["age", "dose"])]
    project.save(tmp_path / "two.pycore")
    lab = new_lab().visit()
    lab.choose_file("Open a project", tmp_path / "two.pycore")
    lab.go("Train")
    for run in (1, 2):
        lab.page.get_by_label(f"Compare run {run}").check()
    lab.settle()
    assert "Run 1 and run 2, on 90 validation rows" in lab.text
    assert "Likelihood-ratio test" in lab.text
    assert [line["name"] for line in lab.chart("ROC curves")][:2] == ["Run 1", "Run 2"]
    lab.go("Evaluate")
    lab.press("Compare")
    assert len(pycore.open_project(lab.download("Save project", tmp_path))._project.tested) == 1
    lab.set("Compare with", 1)
    found = pycore.compare(*models, tmp_path / "t.csv").scores.loc["auc"]
    assert "on 120 test rows" in lab.text
    assert f"{found['first']:.3f}\t{found['second']:.3f}" in lab.text
    assert len(pycore.open_project(lab.download("Save project", tmp_path))._project.tested) == 2
    lab.press("Take it away")
    report = lab.download("Download report", tmp_path).read_text()
    assert "Comparison with another model" in report
    assert "one of 2 runs scored" in report
