"""The report as one HTML file that opens offline."""

from collections.abc import Iterable
from html import escape

from pycore.charts.figure import CONFIG
from pycore.evaluation.comparison import Comparison
from pycore.evaluation.evaluation import Evaluation
from pycore.export.pages import fill, script_json
from pycore.model.run import Run
from pycore.notices import with_flags_replaced
from pycore.plain import Json
from pycore.project.project import Project
from pycore.table.columns import Table
from pycore.views.blocks import full_caption, stats_grid
from pycore.views.disclosure import Released
from pycore.views.project_report import project_blocks
from pycore.views.report import report_blocks
from pycore.work import Work

_LINES_IN_ONE_COLUMN = 30


def _table(
    names: Iterable[str], rows: Iterable[Iterable[str]], leads_to: Iterable[str] = ()
) -> str:
    """`leads_to` has, for each row, the anchor that its first cell links to."""
    head = "".join(f"<th>{escape(name)}</th>" for name in names)
    cells = [list(map(escape, row)) for row in rows]
    for row, anchor in zip(cells, leads_to, strict=False):
        row[0] = f'<a href="#{anchor}">{row[0]}</a>'
    lines = ("".join(f"<td>{cell}</td>" for cell in row) for row in cells)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _section(title: str, table: str, caption: str) -> str:
    return f'<section><h3>{title}</h3>{table}<p class="quiet">{caption}</p></section>'


def _markup(block: Json) -> str:
    text, title, caption = map(
        escape,
        (block.get("text", ""), block.get("title", ""), with_flags_replaced(full_caption(block))),
    )
    match block["kind"]:
        case "heading" if "anchor" in block:
            return f'<h2 id="{block["anchor"]}">{text}</h2>'
        case "heading" if "is_within" in block:
            return f'<h3 class="part">{text}</h3>'
        case "heading":
            return f"<h2>{text}</h2>"
        case "code":
            is_long = text.count("\n") > _LINES_IN_ONE_COLUMN and "is_typed" not in block
            kind = ' class="long"' if is_long else ""
            return (f"<h3>{title}</h3>" if title else "") + f"<pre{kind}>{text}</pre>"
        case "figure":
            kind = ' class="wide"' if block.get("least_width") else ""
            chart = f'<div class="chart" style="min-width: {block.get("least_width", 0)}px"></div>'
            return (
                f"<figure{kind}><h3>{title}</h3>{chart}<figcaption>{caption}</figcaption></figure>"
            )
        case "table":
            table = _table(block["columns"], block["rows"], block.get("leads_to", ()))
            return _section(title, table, caption)
        case "stats":
            head, *rows = stats_grid(block)
            return _section(escape(block.get("heading", "Scores")), _table(head, rows), caption)
    # Whoever reads a report has no command to give a flag to.
    words = escape(with_flags_replaced(block["text"]))
    return f'<p class="{block["kind"]} {block["tone"]}">{words}</p>'


def _page(title: str, blocks: Released, plotly: str) -> str:
    figures = [
        {key: block[key] for key in ("data", "layout")}
        for block in blocks
        if block["kind"] == "figure"
    ]
    return fill(
        "report.html",
        title,
        body="\n".join(map(_markup, blocks)),
        plotly=plotly.replace("</script", "<\\/script"),
        figures=script_json({"figures": figures, "config": CONFIG}),
    )


def report_html(
    run: Run,
    table: Table,
    plotly: str,
    *,
    with_rows: bool = False,
    own: Table | None = None,
    comparison: Comparison | None = None,
) -> Work[str]:
    """`plotly` is the text of plotly.js, which the file carries."""
    evaluation = yield from Evaluation.of(run, table, own)
    blocks = yield from report_blocks(evaluation, table, with_rows=with_rows, comparison=comparison)
    return _page(f"{run.outcome.name}: {run.model.title}", blocks, plotly)


def project_report_html(project: Project, plotly: str) -> Work[str]:
    outcomes = dict.fromkeys(str(kept.run.settings.target) for kept in project.runs.values())
    title = f"{', '.join(outcomes)}: all runs" if outcomes else "Notes and code"
    page = _page(title, (yield from project_blocks(project)), plotly)
    return page.encode(errors="replace").decode()  # typed text may hold half of a character
