"""The baseline survival of a Cox regression, as a table."""

from collections.abc import Container

from pycore.model.baseline_survival import baseline_survival
from pycore.model.model import Model
from pycore.plain import Json
from pycore.views import blocks
from pycore.views.effects import as_held


def baseline_table(model: Model, times: Container[float] | None = None) -> list[Json]:
    """Nothing for another outcome. Given `times`, it has only those."""
    found = baseline_survival(model)
    points = [p for p in (found["points"] if found else ()) if times is None or p["time"] in times]
    if not (found and points):
        return []
    cells = [
        [f"{point['time']:.10g}", f"{point['survival']:.4f}", f"{point['cumulative_hazard']:.4f}"]
        for point in points
    ]
    caption = (
        f"For a case with {as_held(found['case'])}. Another's survival is this to the power of its "
        "hazard ratio against that case."
    )
    columns = [model.outcome.name, "Still without the event", "Cumulative hazard"]
    return [blocks.table("Baseline survival", columns, cells, points, caption)]
