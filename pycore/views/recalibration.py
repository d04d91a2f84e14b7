"""What a recalibrated run says of itself: in its summary, its methods and its commands."""

from pycore.errors import counted
from pycore.evaluation.calibration import Estimate
from pycore.model.recalibration import Recalibration
from pycore.model.run import Run
from pycore.numerals import metric, number
from pycore.plain import Json
from pycore.views import blocks
from pycore.views.calibration import with_interval

_ENOUGH_EVENTS = 100  # and as many without (Vergouwe and others, 2005)


def _formula(run: Run, record: Recalibration) -> str:
    scale = "log odds" if run.outcome.classes else "log cumulative hazard at the horizon"
    return f"new {scale} = {number(record.intercept, 4)} + {number(record.slope, 4)} × old"


def _rows(run: Run) -> str:
    return f"{counted(run.rows['train'], 'row')} of {run.origin.name}"


def _before(record: Recalibration) -> str:
    slope, intercept, ratio = (
        with_interval(Estimate(record.before.get(name), record.before.get(f"{name}_ci")))
        for name in ("slope", "intercept", "observed_over_expected")
    )
    return (
        f"Before that, its calibration slope there was {slope}, its intercept {intercept}, and "
        f"observed over expected {ratio}."
    )


def about_recalibration(run: Run) -> list[Json]:
    record = run.model.recalibration
    if record is None:
        return []
    briers = record.before.get("brier"), run.scores["train"]["brier"]
    text = (
        f"This model was developed on {run.developed.origin.name}, and recalibrated on "
        f"{_rows(run)}: {_formula(run, record)}. It ranks cases as it did. {_before(record)} Its "
        f"Brier score there went from {' to '.join(metric('brier', each) for each in briers)}."
    )
    if record.fewest < _ENOUGH_EVENTS:
        text += (
            f" With under {_ENOUGH_EVENTS} rows of one outcome, the correction is itself "
            "uncertain, and may be no gain."
        )
    return [blocks.notice(text, "info")]


def methods_sentences(run: Run) -> list[str]:
    """They follow those on how the first model was developed."""
    record = run.model.recalibration
    if record is None:
        return []
    how = "a logistic regression of the outcome on its log odds"
    if not run.outcome.classes:
        how = (
            "a Cox regression on its linear predictor, with follow-up cut at the horizon and a "
            "new baseline hazard"
        )
    sentences = [
        f"The model was then recalibrated on {_rows(run)}, by {how} ({_formula(run, record)}).",
        _before(record),
        "Its scores on those rows are apparent ones, and no validation of the recalibrated model.",
    ]
    if run.settings.threshold != run.developed.settings.threshold:
        sentences.append(f"The threshold became {run.settings.threshold:g}.")
    return sentences


def arguments_of(run: Run) -> dict[str, str | float]:
    """What repeating the recalibration takes, besides the first model and the second table."""
    first, found = run.developed, dict[str, str | float]()
    if run.model.recalibration and run.model.recalibration.shared_rows:
        found["trained_on"] = first.origin.name
    is_moved = run.settings.threshold != first.settings.threshold or first.settings.tune_threshold
    if is_moved and not run.settings.tune_threshold:
        found["threshold"] = run.settings.threshold
    if run.settings.confidence != first.settings.confidence:
        found["confidence"] = run.settings.confidence
    return found
