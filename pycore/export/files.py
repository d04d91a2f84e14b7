"""Write a model's exports to disk."""

import os

from pycore.errors import SettingsError
from pycore.evaluation.comparison import Comparison
from pycore.export.calculator import calculator_html
from pycore.export.pages import plotly_script
from pycore.export.report import project_report_html, report_html
from pycore.model.run import Run
from pycore.output import replacing
from pycore.project.project import Project
from pycore.table.columns import Table
from pycore.views.methods import script
from pycore.work import Work


def write_report(
    run: Run,
    table: Table,
    path: str | os.PathLike[str],
    *,
    with_rows: bool,
    own: Table | None = None,
    comparison: Comparison | None = None,
) -> Work[None]:
    plotly = plotly_script()
    page = yield from report_html(
        run, table, plotly, with_rows=with_rows, own=own, comparison=comparison
    )
    with replacing(path, ".html") as draft:
        draft.write_text(page, encoding="utf-8")


def write_project_report(project: Project, path: str | os.PathLike[str]) -> Work[None]:
    with replacing(path, ".html") as draft:
        page = yield from project_report_html(project, plotly_script())
        draft.write_text(page, encoding="utf-8")


def export_model(run: Run, to: str, path: str | os.PathLike[str]) -> None:
    if to not in ("onnx", "keras", "html", "python"):
        raise SettingsError(f"A model exports to onnx, keras, html or python, not '{to}'.")
    if to == "keras" and not str(path).endswith(".keras"):
        raise SettingsError("Keras only opens files whose name ends in .keras. Name it so.")
    with replacing(path, ".py" if to == "python" else f".{to}") as draft:
        if to == "onnx":
            from pycore.export.to_onnx import onnx_bytes

            draft.write_bytes(onnx_bytes(run.model))
        elif to == "keras":
            from pycore.export.to_keras import save_keras

            save_keras(run.model, draft)
        else:
            draft.write_text(
                calculator_html(run) if to == "html" else script(run), encoding="utf-8"
            )
