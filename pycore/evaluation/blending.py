"""Weights for an average of models, from their held-out predictions."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from pycore.evaluation.scores import Scored
from pycore.plain import Array

PARTS = 10
LEAST_GAIN = 0.002  # of the loss, to be worth a model that nobody can read
_MOST_ROWS = 20_000


def blended(outputs: Mapping[str, Array], parts: Mapping[str, int]) -> Array:
    mean: Array = np.average([outputs[name] for name in parts], 0, list(parts.values()))
    return mean


def best_parts(held_out: Mapping[str, Scored]) -> dict[str, int]:
    """How many parts each model has. Each part in turn goes to the model that helps most (Caruana
    and others, 2004). If that is hardly better than the best alone, the best has the only one."""
    first = next(iter(held_out.values()))
    rows = slice(None, None, len(first) // _MOST_ROWS + 1)
    outputs = {name: scored.outputs[:, rows] for name, scored in held_out.items()}
    truth, parts, total, losses = (
        first.truth[rows],
        Counter[str](),
        0.0 * first.outputs[:, rows],
        [],
    )
    for count in range(1, PARTS + 1):
        tried = {
            name: float(first.outcome.losses((total + own) / count, truth).mean())
            for name, own in outputs.items()
        }
        best = min(tried, key=tried.__getitem__)
        parts[best] += 1
        total = total + outputs[best]
        losses.append(tried[best])
    # Each weight gains a little on the rows that it was chosen on, as in Akaike's criterion.
    by_chance = 2 * (len(parts) - 1) / len(truth)
    if len(parts) > 1 and losses[-1] < (1 - LEAST_GAIN - by_chance) * losses[0]:
        return dict(parts.most_common())
    return {min(held_out, key=lambda name: held_out[name].losses.mean()): 1}
