"""A linear model's weights in the table's own units, with their uncertainty where it is valid."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pycore.distributions import critical_95, two_sided_p
from pycore.errors import SettingsError
from pycore.learners.dense import Inference, Linear
from pycore.model.model import Model
from pycore.plain import Array, Json
from pycore.recipe.table_units import in_table_units

INTERCEPT = "intercept"


def is_linear(model: Model) -> bool:
    return isinstance(model.predictor, Linear)


def inference_of(model: Model) -> Inference | None:
    return model.predictor.inference if isinstance(model.predictor, Linear) else None


def _contrasts(model: Model) -> Array:
    if not isinstance(model.predictor, Linear):
        raise SettingsError(
            "This model's features do not add up separately. See its importance instead."
        )
    return model.outcome.contrasts(model.predictor.weights)


def predicts_apart(model: Model) -> bool:
    """Whether it predicts with other weights than its coefficients."""
    return isinstance(model.predictor, Linear) and model.predictor.pooled is not None


def estimates(model: Model) -> Array:
    """A row for the intercept and each term, and a column for each equation."""
    raw = in_table_units(model.recipe, _contrasts(model))
    raw[0] += model.outcome.offset
    return raw


def coefficients(model: Model) -> list[Json]:
    if not isinstance(model.predictor, Linear):
        return []
    outcome, inference = model.outcome, model.predictor.inference
    names = [INTERCEPT, *(term.name for term in model.recipe.terms)]
    rows: list[Json] = []
    effects = terms_with_ratios(model)
    reported = replace(model, predictor=Linear(model.predictor.reported_weights))
    for equation, values in enumerate(estimates(reported).T):
        errors = None
        if inference:
            root = np.split(inference.root, outcome.equations)[equation] * outcome.spread
            errors = np.hypot.reduce(in_table_units(model.recipe, root), axis=1, initial=0.0)
        for place, name in enumerate(names):
            row: Json = {"term": name, "estimate": float(values[place])}
            if place - 1 in model.predictor.redundant_terms:
                row["redundant"] = True
            elif place - 1 in model.predictor.imputed_terms:
                row["imputed"] = True
            elif inference and errors is not None:
                freedom = inference.freedom_of(len(rows))
                if freedom != 0:
                    row |= _inference(row["estimate"], float(errors[place]), freedom)
            if outcome.classes:
                row["class"] = outcome.compared_classes[equation]
            if outcome.ratio:
                row |= _ratios(outcome.ratio, row, is_effect=name in effects)
            rows.append(row)
    return rows if outcome.has_intercept else rows[1:]


def terms_with_ratios(model: Model) -> set[str]:
    """The intercept compares nothing with anything, and one term of a curve cannot change while
    the others are held fixed. So only the rest have an odds, hazard or rate ratio."""
    terms = model.recipe.terms
    bent = {place for term in terms for place in term.features if term.is_curved_in(place)}
    return {term.name for term in terms if not bent.intersection(term.features)}


def _ratios(name: str, row: Json, *, is_effect: bool) -> Json:
    ratios: Json = {name: _exp(row["estimate"]) if is_effect else None}
    if "ci" in row:
        ratios[f"{name}_ci"] = list(map(_exp, row["ci"])) if is_effect else None
    return ratios


def _inference(estimate: float, error: float, freedom: float | None) -> Json:
    margin = critical_95(freedom) * error
    p = two_sided_p(estimate / error, freedom) if error else float(not estimate)
    return {"se": error, "ci": [estimate - margin, estimate + margin], "p": p}


def _exp(value: float) -> float | None:
    return math.exp(value) if value < 700 else None


def prediction_margins(model: Model, sources: Sequence[Array]) -> Array | None:
    """Half the width of a 95% interval for each new case's number, where the fit gives one."""
    inference = inference_of(model)
    if inference is None or inference.residual_deviation is None:
        return None
    own = model.recipe.own_terms(sources)
    spread = inference.root[:-1].T @ model.recipe.after_steps(own) + inference.root[-1][:, None]
    variance = (spread**2).sum(axis=0) + inference.residual_deviation**2
    deviation: Array = np.sqrt(variance + _variance_from_gaps(model, sources, own))
    return critical_95(inference.degrees_of_freedom) * model.outcome.spread * deviation


def _variance_from_gaps(model: Model, sources: Sequence[Array], own: Array) -> Array:
    """How far a prediction moves as each filled gap errs by as much as is usual."""
    recipe, variance = model.recipe, np.zeros(own.shape[1])
    for fill in recipe.fills:
        span = recipe.spans[fill.feature]
        gaps = fill.gaps(recipe.features[fill.feature], sources[fill.feature], own[span])
        cases = np.flatnonzero(gaps)
        usual = model.predictor.predict(recipe.after_steps(own[:, cases]))[0]
        for error in np.vstack([fill.error.T, -fill.error.T]):
            moved = own[:, cases]
            moved[span][: len(error)] += error[:, None]
            change = model.predictor.predict(recipe.after_steps(moved))[0] - usual
            variance[cases] += gaps[cases] * change**2 / 2
    return variance
