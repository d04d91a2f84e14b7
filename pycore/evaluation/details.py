"""The numbers behind the deeper views, as plain data."""

import numpy as np

from pycore.evaluation import curves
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
    positive = model.outcome.positive
    if positive is not None and (sweep := curves.Sweep.of(scored, positive)).has_both:
        thresholds = np.arange(1, 100) / 100
        benefit, of_all = sweep.net_benefit(thresholds)
        details |= {
            "average_precision": sweep.average_precision,
            "calibration": curves.calibration(
                scored, positive, is_learned_from=evaluation.is_learned_from
            )._asdict(),
            "decision_curve": {
                "threshold": thresholds.tolist(),
                "model": benefit.tolist(),
                "all": of_all.tolist(),
            },
        }
    return details
