"""A run's warnings and questions, with buttons where they can still be answered."""

from collections.abc import Sequence

from pycore.evaluation.evaluation import Evaluation
from pycore.model.run import Run
from pycore.notices import DECIDED, WARNING, Notice
from pycore.plain import Json
from pycore.views import blocks
from pycore.workbench.state import State


def cautions(
    state: State, run: Run, evaluation: Evaluation | None, notices: Sequence[Notice] | None = None
) -> list[Json]:
    """While a run's own table is the open one, its questions can be answered where they stand.

    `notices` stand in for the run's own.
    """
    notices = run.notices if notices is None else notices
    if evaluation and not evaluation.selection:
        return blocks.notices(evaluation.notices)
    project = state.project
    tables = (kept.table for kept in project.runs.values() if kept.run is run)
    if project.open is None or project.open not in tables:
        return blocks.notices(notices)
    findings = project.table.findings_about(run.origin.kinds)
    questions = blocks.questions(finding for finding in findings if finding.status != DECIDED)
    return questions + [blocks.asking(each) for each in notices if each.status == WARNING]
