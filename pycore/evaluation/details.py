"""The numbers behind the deeper views, as plain data."""

import numpy as np

from pycore.core import Json, Work
from pycore.evaluation import curves
from pycore.evaluation.importance import partial_dependence, permutation_importance
from pycore.evaluation.study import Study

MOST_DEPENDENCES = 10


def details_of(study: Study) -> Work[Json]:
    model, scored = study.judged, study.scored
    found = yield from permutation_importance(model, study.table, study.rows)
    details: Json = {"importance": [entry._asdict() for entry in found], "partial_dependence": {}}
    for entry in found[:MOST_DEPENDENCES]:
        grid, means = partial_dependence(model, study.table, study.rows, entry.feature)
        details["partial_dependence"][entry.feature] = {"values": grid, "means": means.tolist()}
    positive = model.outcome.positive
    if positive is not None and (sweep := curves.Sweep.of(scored, positive)).has_both:
        thresholds = np.arange(1, 100) / 100
        benefit, of_all = sweep.net_benefit(thresholds)
        details |= {
            "average_precision": sweep.average_precision,
            "calibration": curves.calibration(scored, positive)._asdict(),
            "decision_curve": {
                "threshold": thresholds.tolist(),
                "model": benefit.tolist(),
                "all": of_all.tolist(),
            },
        }
    return details
