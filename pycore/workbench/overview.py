"""The project as the page draws it. Every request that changes the project answers with this."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from pycore.model.holdings import Holdings
from pycore.model.run import FailedRun, Run
from pycore.plain import Json
from pycore.project.kept import KeptRun, KeptTable
from pycore.project.project import Project
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.samples import SAMPLES
from pycore.views import blocks, forms, runs


def _table(kept: KeptTable, table: Table) -> Json:
    sample = SAMPLES.get(kept.name) if kept.is_sample and not kept.is_made else None
    return {
        "name": table.name,
        "part": kept.contents.key,
        "rows": table.rows,
        "names": table.names,
        "sample": sample is not None,
        "made": kept.is_made,
        "about": sample.source if sample else "",
        "notices": blocks.questions(table.findings, with_leads=True),
        "reading": list(forms.fields(Reading, table.decided).values()),
        "asked": kept.reading.to_flags(),
        "sheets": list(table.sheets),
    }


def spans(tables: Iterable[KeptTable]) -> Json:
    """Where these lie in the request's file, so that the page can keep them with no copy."""
    return {kept.contents.key: [kept.contents.start, kept.contents.size] for kept in tables}


def _handing_over(run: Run | FailedRun) -> Json:
    """The page has this ahead of time, since it can save a model when Python has stopped."""
    if isinstance(run, FailedRun):
        return {"holds": "", "caution": None}
    holdings, caution = Holdings.of(run), None
    if (holdings.names or holdings.edits) and not run.origin.is_sample:
        caution = "ask" if holdings.rare else "tell"
    return {"holds": str(holdings), "caution": caution}


# Every click that changes the project lists all its runs, and a kept run never changes.
_LINES: WeakKeyDictionary[KeptRun, Json] = WeakKeyDictionary()


def _line(kept: KeptRun) -> Json:
    if kept not in _LINES:
        _LINES[kept] = runs.listing(kept.run) | _handing_over(kept.run)
    return _LINES[kept]


def overview(project: Project) -> Json:
    labels, exercise = runs.labels(project.runs), project.exercise
    return {
        "table": _table(project.open, project.table) if project.open else None,
        "earlier": project.earlier.contents.key if project.earlier else None,
        "awayFrom": exercise.table.name if exercise and not project.is_at_exercise else None,
        "shown": project.shown,
        "runs": [
            _line(kept)
            | {
                "id": number,
                "label": labels[number],
                "name": kept.name,
                "model": kept.contents.key if isinstance(kept.run, Run) else None,
                "here": kept.table is not None and kept.table is project.open,
                "own": kept.table is not None and kept.table.is_own,
                "second": kept.second.name if kept.second else None,
            }
            for number, kept in project.runs.items()
        ],
        "private": list(dict.fromkeys(t.name for t in project.tables if t.is_own)),
        "privateParts": [table.contents.key for table in project.tables if table.is_own],
    }
