"""A model's arithmetic as plain data, from which each export is built."""

from collections import Counter

from pycore.model.model import Model
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature, Feature
from pycore.table.cells import plain_number
from pycore.table.edits import edits_of


def _feature(model: Model, feature: Feature) -> Json:
    edits = edits_of(model.origin.reading, feature.name)
    is_text = model.origin.kinds[feature.name] == "text"
    shared: Json = {"name": feature.name, "is_text": is_text}
    if is_text:
        shared |= {"gaps": list(edits.missing), "recodes": list(edits.recodes.items())}
    else:
        gaps = [number.value for number in map(plain_number, edits.missing) if number]
        recodes = [[None if n != n else n for n in pair] for pair in edits.number_recodes]
        shared |= {"gaps": gaps, "recodes": recodes}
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
    recipe, outcome = model.recipe, model.outcome
    terms = []
    seen: Counter[int] = Counter()
    for line, term in enumerate(recipe.terms):
        seen[term.features[0]] += 1
        scaling = (
            (recipe.term_centers[line], recipe.term_scales[line])
            if recipe.term_scales
            else (0.0, 1.0)
        )
        source = {
            "powers": term.powers,
            "feature": term.features[0],
            "level": seen[term.features[0]],
        }
        terms.append(source | {"center": scaling[0], "scale": scaling[1]})
    return {
        "features": [_feature(model, feature) for feature in recipe.features],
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
