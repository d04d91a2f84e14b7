"""The numbers behind the deeper views, as plain data."""

import numpy as np

from pycore.evaluation import curves
from pycore.evaluation.calibration import calibration_of
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.importance import partial_dependence, permutation_importance
from pycore.plain import Json
from pycore.work import Work

MOST_DEPENDENCES = 10


def details_of(evaluation: Evaluation) -> Work[Json]:
    model, scored = evaluation.model, evaluation.scored
    found = yield from permutation_importance(model, evaluation.table, evaluation.rows)
    details: Json = {"importance": [entry._asdict() for entry in found], "partial_dependence": {}}
    for entry in found[:MOST_DEPENDENCES]:
        grid, means = partial_dependence(model, evaluation.table, evaluation.rows, entry.feature)
        details["partial_dependence"][entry.feature] = {"values": grid, "means": means.tolist()}
    risks = curves.risks_of(scored)
    if risks is None or not risks.fewest:
        return details
    if model.outcome.classes:
        details["average_precision"] = curves.Sweep.of_risks(risks).average_precision
    thresholds = np.arange(1, 100) / 100
    benefit, of_all = risks.net_benefit(thresholds)
    return details | {
        "calibration": calibration_of(risks, is_learned_from=evaluation.is_learned_from).to_json(),
        "decision_curve": {
            "threshold": thresholds.tolist(),
            "model": benefit.tolist(),
            "all": of_all.tolist(),
        },
    }
