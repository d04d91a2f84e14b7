"""What the first screen shows. The build writes it into the page, to need no Python."""

from dataclasses import asdict

from pycore import limits
from pycore.charts.figure import CONFIG
from pycore.lessons import LESSONS
from pycore.plain import Json
from pycore.project import file
from pycore.project.project import Project
from pycore.settings import KINDS, Reading
from pycore.table.samples import SAMPLES
from pycore.views import forms
from pycore.work import finish


def catalogue() -> Json:
    return {
        "samples": [
            {"name": name, "title": s.title, "summary": s.summary} for name, s in SAMPLES.items()
        ],
        "lessons": [
            {
                "name": lesson.name,
                "title": lesson.title,
                "summary": lesson.summary,
                "steps": [step.title for step in lesson.steps],
                "writings": [step.writing and asdict(step.writing) for step in lesson.steps],
                "inputs": list(forms.fields(lesson.inputs).values()),
            }
            for lesson in LESSONS.values()
        ],
        "reading": list(forms.fields(Reading).values()),
        "kinds": KINDS,
        "plotly": CONFIG,
        "mostBytes": {
            "browser": limits.PROJECT_BYTES.browser,
            "native": limits.PROJECT_BYTES.native,
        },
        "mostNotes": limits.NOTES.browser,
        "mostLineBytes": file.MOST_LINE_BYTES,
        "emptyProject": finish(file.layout_of(Project())).head,
    }
