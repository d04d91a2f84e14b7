"""Charts as Python programs hold them: plotly.py's figures, or plain ones where it is absent."""

import os
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pycore.charts.figure import CONFIG, label
from pycore.export.pages import plotly_script, script_json
from pycore.plain import Json


class PlainFigure:
    """`data` and `layout` are Plotly's JSON, and may be changed."""

    def __init__(self, block: Json) -> None:
        self.block = block
        self.data, self.layout = block["data"], block["layout"]

    def __repr__(self) -> str:
        return f"<Figure: {self.block['title']}>"

    def show(self) -> None:
        sys.displayhook(self)

    def to_dict(self) -> Json:
        return {"data": self.data, "layout": _titled(self.block)}

    def write_html(self, file: str | os.PathLike[str]) -> None:
        drawing = script_json(self.to_dict() | {"config": CONFIG})
        library = plotly_script().replace("</script", "<\\/script")
        Path(file).write_text(
            f'<!doctype html><meta charset="utf-8"><div id="chart"></div>'
            f'<script>{library}</script><script>Plotly.newPlot("chart", {drawing})</script>',
            encoding="utf-8",
        )


def _titled(block: Json) -> Json:
    """Away from the page, a chart carries its own title."""
    layout: Json = block["layout"]
    return layout | {
        "title": {"text": label(block["title"], 90)},
        "height": layout["height"] + 120,
        "margin": layout["margin"] | {"t": 90},
    }


def figure_of(block: Json) -> Any:
    if find_spec("plotly") is None:
        return PlainFigure(block)
    from pycore.api.plotly_figure import Figure

    plain = {"template": "plotly_white", "modebar": {"remove": ["sendChartToCloud"]}}
    return Figure(block["data"], _titled(block) | plain)


def figures_in(blocks: Iterable[Json]) -> dict[str, Any]:
    return {block["title"]: figure_of(block) for block in blocks if block["kind"] == "figure"}
