"""Bring a model file of format 1, as release 0.1.0 wrote it, up to format 2."""

import numpy as np

from pycore.notices import WARNING
from pycore.plain import Json

# Format 1 kept only the text of a warning. These are the ones that later work replaces.
_CODES = {
    "Separation": "separation",
    "Collinearity": "collinearity",
    "The exact fit did not converge": "not-converged",
    "Training diverged": "diverged",
    "Stopped after": "stopped",
    "Still improving": "still-improving",
    "No rows were held out": "no-held-out-rows",
    "Overfitting": "overfitting",
    "No better than the baseline": "no-better",
    "The held-out rows have only": "few-held-out",
    "Rarely predicts": "rarely-predicts",
    "Too few": "too-few",
    "Class weights make": "class-weights",
}


def from_format_1(old: Json) -> Json:
    training, earlier = old["training"], old["evaluated"]
    model = {
        "recipe": _recipe(old["preparation"]),
        "outcome": _outcome(old["outcome"]),
        "predictor": _predictor(old),
        "settings": old["settings"] | {"repeated_ids": "ignore"},  # it kept no copies together
        "origin": old["origin"] | {"type": "origin"},
    }
    return {
        "type": "run",
        "model": model,
        "asked": (earlier or old)["settings"] | {"backend": None},
        "knows_what_was_asked": False,
        "rows": old["rows"],
        "training": training | {"type": "training"},
        "versions": old["versions"],
        "scores": old["scores"],
        "suggested_threshold": old["suggested_threshold"],
        "notices": [_notice(text) for text in old["warnings"]],
        "chosen_from": training["chosen_from"],
        "evaluated": earlier and from_format_1(earlier),
    }


def _recipe(old: Json) -> Json:
    features = [
        feature | {"type": "category" if "levels" in feature else "number"}
        for feature in old["features"]
    ]
    steps = []
    if old["degree"] != 1:
        scaling = {"centers": old["term_centers"], "scales": old["term_scales"]}
        steps.append({"type": "polynomial", "degree": old["degree"], **scaling})
    return {"type": "recipe", "features": features, "steps": steps}


def _outcome(old: Json) -> Json:
    shared = {"name": old["name"], "baseline": old["baseline"]}
    if old["classes"]:
        return shared | {"type": "classes", "labels": old["classes"], "event": old["positive"]}
    return shared | {"type": "numbers", "center": old["center"], "scale": old["scale"]}


def _predictor(old: Json) -> Json:
    hidden, outputs = old["settings"]["hidden"], len(old["outcome"]["baseline"])
    if not hidden:
        return {
            "type": "linear",
            "weights": np.reshape(old["weights"], (-1, outputs)).tolist(),
            "inference": old["inference"],
            "redundant_terms": old["training"]["redundant_terms"],
        }
    later = sum((a + 1) * b for a, b in zip(hidden, [*hidden[1:], outputs], strict=True))
    terms = (len(old["weights"]) - later) // hidden[0] - 1
    return {
        "type": "network",
        "sizes": [terms, *hidden, outputs],
        "activation": old["settings"]["activation"],
        "weights": old["weights"],
    }


def _notice(text: str) -> Json:
    code = next((code for start, code in _CODES.items() if text.startswith(start)), "table")
    return {"code": code, "text": text, "status": WARNING}
