"""The curves of a model that predicts a risk, and its calibration in numbers."""

from pycore.charts import calibration as charts
from pycore.charts import quality
from pycore.charts.figure import ACCENT, class_colour
from pycore.evaluation.calibration import Estimate, Measures, calibration_of
from pycore.evaluation.censored_risks import CensoredRisks
from pycore.evaluation.curves import Sweep
from pycore.evaluation.risks import Risks
from pycore.plain import Json
from pycore.views import blocks

# Each measure's label, and its value for a perfect model.
MEASURES = {
    "slope": ("Slope", 1),
    "intercept": ("Intercept", 0),
    "observed_over_expected": ("Observed over expected", 1),
}


def _fixed(value: float) -> str:
    return f"{value:z,.2f}" if abs(value) < 1e6 else f"{value:.2e}"


def with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return "n/a"
    if estimate.interval is None:
        return _fixed(estimate.value)
    return f"{_fixed(estimate.value)} ({' to '.join(map(_fixed, estimate.interval))})"


def _meaning(estimate: Estimate, ideal: float, below: str, above: str) -> str:
    if estimate.value is None or estimate.interval is None:
        return "These rows cannot tell"
    low, high = estimate.interval
    if low <= ideal <= high:
        return "Within chance of the ideal"
    return below if high < ideal else above


def measures_table(measures: Measures, risks: Risks, title: str = "Calibration in numbers") -> Json:
    level = "Risks are too high overall", "Risks are too low overall"
    spread = "Risks are too extreme", "Risks are too near the average"
    rows, records = [], []
    for name, estimate in measures._asdict().items():
        label, ideal = MEASURES[name]
        meaning = _meaning(estimate, ideal, *(spread if name == "slope" else level))
        rows.append([label, with_interval(estimate), str(ideal), meaning])
        record = {"measure": name, "value": estimate.value, "ci": estimate.interval}
        records.append(blocks.flattened(record))
    caption = (
        f"For the risk of {risks.name}. The slope is from a {risks.regression} regression on the "
        f"predicted {risks.scale}. The intercept is the shift on that scale that would make the "
        "mean risk right."
    )
    if risks.groups is not None:
        caption += " Intervals allow for related rows."
    columns = ["Measure", "Estimate (95% interval)", "Ideal", "Reading"]
    return blocks.table(title, columns, rows, records, caption)


def methods_of(risks: Risks, *, is_learned_from: bool) -> str:
    """Sentences for a paper's methods."""
    words = (
        f"The calibration curve is from a {risks.regression} regression on a restricted cubic "
        f"spline of the predicted {risks.scale}, with a pointwise 95% band."
    )
    if not is_learned_from:
        kind = "cluster-robust" if risks.groups is not None else "Wald's for the slope, else robust"
        words += (
            " The calibration slope, intercept and observed over expected have 95% intervals "
            f"({kind})."
        )
    if isinstance(risks, CensoredRisks):
        words += (
            " Follow-up was cut at the horizon. Observed risks and net benefit are by "
            "Kaplan-Meier, and the ROC curve is weighted by the inverse probability of "
            "censoring."
        )
    return words


def _colour(event: int | None) -> str:
    return ACCENT if event is None else class_colour(event)


def calibration_blocks(risks: Risks, event: int | None, *, is_learned_from: bool) -> list[Json]:
    """The chart, and then its table if the rows can fill one."""
    found = calibration_of(risks, is_learned_from=is_learned_from)
    if is_learned_from:
        reading = "These rows cannot tell: a model fits those that it learned from by construction."
        return [charts.calibration(risks, found, reading, _colour(event))]
    slope, intercept, ratio = map(with_interval, found.measures)
    reading = f"Slope {slope}, intercept {intercept}, observed over expected {ratio}."
    chart = charts.calibration(risks, found, reading, _colour(event))
    return [chart, measures_table(found.measures, risks)]


def risk_curves(risks: Risks, event: int | None, *, is_learned_from: bool) -> list[Json]:
    """`event` is the class, where the risks are of one."""
    if not risks.fewest:
        return [blocks.notice(f"These curves need rows with and without {risks.name}.", "info")]
    sweep, colour = Sweep.of_risks(risks), _colour(event)
    chart, *table = calibration_blocks(risks, event, is_learned_from=is_learned_from)
    roc, decision = quality.roc(sweep, risks.name, colour), quality.decision_curve(risks, colour)
    if event is None:
        return [chart, decision, roc, *table]
    return [roc, quality.precision_recall(sweep, risks.name, colour), chart, decision, *table]
