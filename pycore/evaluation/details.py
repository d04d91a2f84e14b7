"""The numbers behind the deeper views, as plain data."""

import numpy as np

from pycore.evaluation import curves
from pycore.evaluation.calibration import calibration_of
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.importance import partial_dependence, permutation_importance
from pycore.evaluation.proportional_hazards import proportional_hazards
from pycore.model.coefficients import is_linear
from pycore.plain import Json
from pycore.work import Work

MOST_DEPENDENCES = 10


def hazards_of(evaluation: Evaluation) -> Work[list[Json]]:
    """Coefficients are checked on the rows that they were fitted to, where those are at hand."""
    selection, run, table = evaluation.selection, evaluation.run, evaluation.table
    if selection and is_linear(run.model):
        rows = np.concatenate(selection.split) if run.evaluated else selection.split.train
        groups = None if selection.groups is None else selection.groups[rows]
        return proportional_hazards(run.model, table, rows, groups)
    return proportional_hazards(evaluation.model, table, evaluation.rows, evaluation.scored.groups)


def details_of(evaluation: Evaluation) -> Work[Json]:
    model, scored = evaluation.model, evaluation.scored
    found = yield from permutation_importance(model, evaluation.table, evaluation.rows)
    details: Json = {"importance": [entry._asdict() for entry in found], "partial_dependence": {}}
    for entry in found[:MOST_DEPENDENCES]:
        grid, means = partial_dependence(model, evaluation.table, evaluation.rows, entry.feature)
        details["partial_dependence"][entry.feature] = {"values": grid, "means": means.tolist()}
    if model.outcome.horizon is not None:
        details["proportional_hazards"] = yield from hazards_of(evaluation)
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
