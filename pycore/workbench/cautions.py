"""A run's warnings and questions, with buttons where they can still be answered."""

from collections.abc import Sequence

from pycore.errors import counted
from pycore.evaluation import underfitting
from pycore.evaluation.evaluation import Evaluation
from pycore.model.run import Run
from pycore.notices import DECIDED, WARNING, Notice
from pycore.plain import Json
from pycore.views import blocks
from pycore.workbench.state import State

# These say nothing on how far the scores can be trusted.
_NOT_ABOUT_TRUST = (underfitting.CODE, "collinearity")


def cautions(
    state: State,
    run: Run,
    evaluation: Evaluation | None,
    notices: Sequence[Notice] | None = None,
    *,
    again: bool = False,
) -> list[Json]:
    """While a run's own table is the open one, its questions can be answered where they stand.

    `notices` stand in for the run's own. Shown `again` after the Train step, the questions and
    the advice are folded away, and the warnings are not.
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
    warnings = [each for each in notices if each.status == WARNING]
    if not again:
        return questions + _first_of_each_kind(warnings)
    advice = [each for each in warnings if each.code in _NOT_ABOUT_TRUST]
    seen = [*questions, *map(blocks.asking, advice)]
    title = f"{counted(len(seen), 'note')} from the Train step"
    standing = _first_of_each_kind([each for each in warnings if each not in advice])
    return standing + blocks.folded(seen, title)


def _first_of_each_kind(warnings: Sequence[Notice]) -> list[Json]:
    """A long row of one kind would bury the others."""
    found = []
    for code in dict.fromkeys(each.code for each in warnings):
        first, *rest = (blocks.asking(each) for each in warnings if each.code == code)
        if len(rest) > 1:
            rest = blocks.folded(rest, f"{len(rest)} more like it")
        found += [first, *rest]
    return found
