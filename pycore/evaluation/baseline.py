"""Whether a model beats its baseline, judged row by row on the same rows."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from pycore.evaluation.scores import Scored
from pycore.intervals import Intervals
from pycore.plain import Array, Json

# "No better" is said only where the rows rule out a gain that anyone would want.
USEFUL_GAIN, USEFUL_AUC = 0.1, 0.7
# Fewer independent rows than this cannot show their own spread.
_FEWEST_TO_RULE_OUT = 20
FEW_GROUPS = 5


class Standing(Enum):
    BETTER = auto()
    UNCLEAR = auto()
    NO_BETTER = auto()
    WORSE = auto()


class Gain(NamedTuple):
    """The share of the baseline's loss that the model removes, and its 95% interval."""

    share: float
    low: float
    high: float


def gain(losses: Array, baseline_losses: Array, groups: Array | None) -> Gain:
    """A row that is hard for both cancels out, which two separate intervals would not allow."""
    total = float(baseline_losses.sum())
    if not total > 0:
        return Gain(0.0, -np.inf, 1.0)
    left = float(losses.sum()) / total
    interval = Intervals(groups).of_positive(left, (losses - left * baseline_losses) / total)
    if interval is None:
        return Gain(1 - left, -np.inf, 1.0)
    return Gain(1 - left, 1 - interval[1], 1 - interval[0])


def _mild_losses(scored: Scored) -> Array:
    return scored.outcome.mild_losses(scored.outputs, scored.truth)


def is_clearly_better(scored: Scored, than: Scored) -> bool:
    """Of two models on the same rows. A few wild errors widen the interval of the usual loss, and
    would excuse the model that made them, so a mild loss may show the difference too."""
    if scored.losses.sum() >= than.losses.sum() * (1 - 1e-9) or than.is_perfect:
        return False
    if gain(scored.losses, than.losses, scored.groups).low > 0:
        return True
    return gain(_mild_losses(scored), _mild_losses(than), scored.groups).low > 0


def standing(scored: Scored, metrics: Json) -> Standing:
    """`metrics` are those of these rows, with their intervals."""
    baseline = scored.baseline()
    gains = [
        gain(scored.losses, baseline.losses, scored.groups),
        gain(_mild_losses(scored), _mild_losses(baseline), scored.groups),
    ]
    skill, by_chance = scored.outcome.skill
    is_ranked = by_chance == 0.5
    ranks = (is_ranked and metrics.get(f"{skill}_ci")) or (0.0, 1.0)
    if ranks[0] > 0.5 or any(each.low > 0 for each in gains):
        return Standing.BETTER
    # A rare class can be ranked well while the losses hardly move.
    may_rank = is_ranked and ranks[1] >= USEFUL_AUC
    may_gain = any(each.high >= USEFUL_GAIN for each in gains)
    independent = independent_rows(scored)
    if not (may_rank or may_gain) and independent >= _FEWEST_TO_RULE_OUT:
        return Standing.NO_BETTER
    # A plain loss takes fewer groups to show than a small gain takes to rule out.
    are_enough = len(scored) >= _FEWEST_TO_RULE_OUT and independent >= FEW_GROUPS
    if are_enough and all(each.high < 0 for each in gains):
        return Standing.WORSE
    return Standing.UNCLEAR


def independent_rows(scored: Scored) -> int:
    return len(scored) if scored.groups is None else len(np.unique(scored.groups))


def dominating_row(scored: Scored) -> int | None:
    """The place of a row that has most of the loss, and far more than chance gives the worst."""
    losses = scored.losses
    worst = int(np.argmax(losses))
    others = np.delete(losses, worst)
    if len(others) < 9 or not losses[worst] > max(others.sum(), 36 * others.mean()):
        return None
    # A classifier that is nearly always right owes most of its small loss to any one mistake.
    if scored.outcome.classes and losses[worst] < scored.baseline().losses.sum() / 2:
        return None
    return worst
