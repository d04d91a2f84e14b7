"""Two models' curves in one chart. Each takes their risks by name, for the same rows."""

from collections.abc import Mapping

import numpy as np

from pycore.charts import quality
from pycore.charts.calibration import curve_with_band, risk_axis, top_of
from pycore.charts.figure import ACCENT, NEGATIVE, NEUTRAL, dots, figure, line
from pycore.evaluation.calibration import bins_of, smooth_curve
from pycore.evaluation.curves import Sweep
from pycore.evaluation.risks import Risks
from pycore.plain import Json

_COLOURS = NEGATIVE, ACCENT


def _overlaid(charts: Mapping[str, Json], caption: str) -> Json:
    """The second chart, with the first one's own line too. The first is dashed, for print."""
    first, second = (chart["data"][0] | {"name": name} for name, chart in charts.items())
    first["line"] = first["line"] | {"dash": "dashdot"}
    chart = list(charts.values())[1]
    return chart | {"data": [first, second, *chart["data"][1:]], "caption": caption}


def _event(both: Mapping[str, Risks]) -> str:
    return next(iter(both.values())).name


def roc(both: Mapping[str, Risks]) -> Json:
    charts = {
        name: quality.roc(Sweep.of_risks(risks), risks.name, colour)
        for (name, risks), colour in zip(both.items(), _COLOURS, strict=True)
    }
    caption = f"Cases of {_event(both)} found against false alarms. The higher curve ranks better."
    return _overlaid(charts, caption) | {"title": "ROC curves"}


def decision_curve(both: Mapping[str, Risks]) -> Json:
    charts = {
        name: quality.decision_curve(risks, colour)
        for (name, risks), colour in zip(both.items(), _COLOURS, strict=True)
    }
    caption = (
        f"The net benefit of acting on each model's risk of {_event(both)}. Choose by the "
        "thresholds at which you would act; small gaps may be chance."
    )
    return _overlaid(charts, caption) | {"title": "Decision curves"}


def calibration(both: Mapping[str, Risks]) -> Json:
    traces, shown = [], []
    for (name, risks), colour in zip(both.items(), _COLOURS, strict=True):
        if curve := smooth_curve(risks):
            traces += curve_with_band(name, curve, colour)
            shown += [*curve.predicted, *curve.observed]
        else:
            bins = bins_of(risks)
            traces.append(dots(name, bins.predicted, bins.observed, colour, size=7, opacity=1))
            shown += [*bins.predicted, *bins.observed]
        if colour == _COLOURS[0] and curve:
            traces[-1]["line"]["dash"] = "dashdot"
    top = top_of(np.nan_to_num(shown).tolist())
    traces.append(line("Ideal", [0, top], [0, top], NEUTRAL, "dot"))
    caption = (
        f"The nearer the diagonal, the truer the risks of {_event(both)}. Each smooth curve has "
        "its 95% band; where the rows cannot support one, dots are groups of rows with like risks."
    )
    x, y = risk_axis("Predicted risk", top), risk_axis("Observed risk", top)
    return figure("Calibration curves", caption, traces, x, y)
