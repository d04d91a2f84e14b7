"""The test rows are spent on going to Evaluate, and the saved project knows it."""

import pycore


def test_the_saved_project_counts_the_runs_that_were_evaluated(new_lab, tmp_path):
    lab = new_lab().visit(table="penguins", optimizer="exact")
    lab.train()
    assert "validation rows, the model is right" in lab.text
    assert "test rows that it never saw" not in lab.text
    lab.go("Evaluate")
    assert "runs scored" not in lab.text
    project = pycore.open_project(lab.download("Save project", tmp_path))
    project.train(project.model(1).settings["target"], optimizer="exact", l2=0.5)
    assert "one of 2 runs scored" in " ".join(project.model(2).summary().split())
