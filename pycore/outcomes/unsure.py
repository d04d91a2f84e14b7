"""When a model answers "unsure".

With two classes the confidence floor applies to the odds relative to the threshold's odds, so the
unsure band surrounds the threshold. At a threshold of 0.5, and with more classes, that is to say
that no class is as probable as the floor.
"""

import numpy as np

from pycore.numerals import percent
from pycore.plain import Array


def cut_points(threshold: float, floor: float) -> tuple[float, float]:
    """The answer is yes from the second, or else no up to the first, and unsure between them."""
    if floor <= 0.5 or threshold in (0, 1):
        return threshold, threshold

    def moved(confidence: float) -> float:
        agreeing = threshold * confidence
        return agreeing / (agreeing + (1 - threshold) * (1 - confidence))

    return min(moved(1 - floor), threshold), max(moved(floor), threshold)


def is_unsure(chances: Array, event: int | None, threshold: float, floor: float) -> Array:
    """For each case. `event` is the place of the positive class, where there are two."""
    if event is None:
        return np.asarray(chances.max(axis=0) < floor)
    low, high = cut_points(threshold, floor)
    return np.asarray((low < chances[event]) & (chances[event] < high))


def band_words(threshold: float, floor: float) -> str:
    """As "unsure from 9.7% to 36.8%"; empty where there is no band."""
    low, high = cut_points(threshold, floor)
    return f"unsure from {_risk(low)} to {_risk(high)}" if low < high else ""


def rule_words(classes: tuple[str, ...], event: int | None, threshold: float, floor: float) -> str:
    """How probabilities become an answer, in a sentence."""
    if event is None:
        doubt = f", or unsure when no class reaches {_risk(floor)}"
        return f"It answers the likeliest class{doubt if floor > 1 / len(classes) else ''}."
    yes, no = f"'{classes[event]}'", f"'{classes[1 - event]}'"
    if band := band_words(threshold, floor):
        return f"By the probability of {yes}, it answers {band}, {no} below and {yes} above."
    return f"It answers {yes} from a probability of {_risk(threshold)}, and {no} below."


def _risk(share: float) -> str:
    # A rare outcome's band may lie wholly under 0.1%.
    return f"{100 * share:.2g}%" if 0 < share < 0.01 else percent(share)
