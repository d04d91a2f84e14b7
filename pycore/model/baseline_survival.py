"""A survival model's curve for one typical case, which its hazard ratios then scale."""

import math

import numpy as np

from pycore.model.effects import typical_source
from pycore.model.model import Model
from pycore.outcomes.survival import Survival
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature


def baseline_survival(model: Model) -> Json | None:
    """The `case` has typical numbers and the reference levels. None for any other outcome."""
    outcome, features = model.outcome, model.recipe.features
    if not isinstance(outcome, Survival):
        return None
    values = [0 if isinstance(f, CategoryFeature) else typical_source(model, f) for f in features]
    output = model.predictor.predict(model.recipe.encode([np.array([v]) for v in values])).item()
    hazards = (math.exp(min(log + output, 700)) for log in outcome.log_hazards)
    return {
        "case": {
            feature.name: feature.labels[0] if isinstance(feature, CategoryFeature) else value
            for feature, value in zip(features, values, strict=True)
        },
        "points": [
            {"time": time, "cumulative_hazard": hazard, "survival": math.exp(-hazard)}
            for time, hazard in zip(outcome.times, hazards, strict=True)
        ],
    }
