"""Weights for an average of models, from their held-out predictions."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import replace

import numpy as np

from pycore.evaluation.scores import Scored

PARTS = 10
LEAST_GAIN = 0.002  # of the loss
_MOST_ROWS = 20_000


def best_parts(held_out: Mapping[str, Scored]) -> dict[str, int]:
    """How many parts each model has. Each part in turn goes to the model that then helps most
    (Caruana and others, 2004)."""
    first, parts = next(iter(held_out.values())), Counter[str]()
    rows = slice(None, None, len(first) // _MOST_ROWS + 1)
    outputs = {name: scored.outputs[:, rows] for name, scored in held_out.items()}
    total, truth = np.zeros_like(first.outputs[:, rows]), first.truth[rows]
    for count in range(1, PARTS + 1):
        losses = [first.outcome.losses((total + o) / count, truth).mean() for o in outputs.values()]
        best = list(outputs)[int(np.argmin(losses))]
        parts[best] += 1
        total += outputs[best]
    return dict(parts.most_common())


def average_that_helps(
    held_out: Mapping[str, Scored], parts: dict[str, int], readable: Container[str]
) -> tuple[dict[str, int], Scored] | None:
    best = min(held_out.values(), key=lambda s: s.losses.mean())
    outputs = np.average([held_out[name].outputs for name in parts], 0, list(parts.values()))
    average, least_gain = replace(best, outputs=outputs), LEAST_GAIN
    if all(name in readable for name in parts):
        # These differ little, so most of their gain is what each weight gets by being chosen here.
        least_gain += 2 * (len(parts) - 1) / len(best)
    if len(parts) > 1 and average.losses.mean() < (1 - least_gain) * best.losses.mean():
        return parts, average
    return None
