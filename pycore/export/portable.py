"""A model's arithmetic as plain data, from which each export is built."""

from collections import Counter

from pycore.core import Json
from pycore.model.model import Model
from pycore.prepare.features import CategoryFeature, Feature
from pycore.table.cells import read_number
from pycore.table.gaps import missing_values


def _feature(model: Model, feature: Feature) -> Json:
    marks = missing_values(model.origin.reading, feature.name)
    is_text = model.origin.kinds[feature.name] == "text"
    gaps = marks if is_text else [number.value for number in map(read_number, marks) if number]
    shared = {"name": feature.name, "is_text": is_text, "gaps": gaps}
    if isinstance(feature, CategoryFeature):
        return shared | {
            "labels": feature.labels,
            "levels": feature.levels,
            "shares": feature.shares,
            "other": len(feature.levels) if feature.has_other else -1,
            "missing": len(feature.labels) - 1 if feature.has_missing else -1,
        }
    scaling = {"fill": feature.fill, "center": feature.center, "scale": feature.scale}
    return shared | scaling | {"usual": feature.usual_range}


def portable(model: Model) -> Json:
    """A place of -1 in a category stands for the average level, which is its `shares`."""
    preparation, outcome = model.preparation, model.outcome
    terms = []
    seen: Counter[int] = Counter()
    for line, term in enumerate(preparation.terms):
        seen[term.features[0]] += 1
        scaling = (
            (preparation.term_centers[line], preparation.term_scales[line])
            if preparation.term_scales
            else (0.0, 1.0)
        )
        source = {
            "powers": term.powers,
            "feature": term.features[0],
            "level": seen[term.features[0]],
        }
        terms.append(source | {"center": scaling[0], "scale": scaling[1]})
    return {
        "features": [_feature(model, feature) for feature in preparation.features],
        "terms": terms,
        "layers": [layer.tolist() for layer in model.network.layers(model.weights)],
        "activation": model.settings.activation,
        "outcome": outcome.name,
        "classes": outcome.classes,
        "positive": outcome.positive,
        "threshold": model.settings.threshold,
        "confidence": model.settings.confidence,
        "center": outcome.center,
        "scale": outcome.scale,
    }
