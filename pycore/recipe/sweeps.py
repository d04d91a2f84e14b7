"""How many imputations to make, and how many sweeps over the gappy features they take."""

from typing import NamedTuple

_FEW_GAPS = 0.3  # of a feature's rows: ten imputations then widen an interval by under 3%
_ROWS_FOR_ONE_IMPUTATION = 100  # for each weight: its noise then adds next to nothing to the loss


class Task(NamedTuple):
    work: float  # of one sweep and one fit
    rows_for_each_weight: float
    gap_share: float  # in the gappiest feature
    gappy_features: int
    is_loose: bool  # one feature's draws hardly bear on another's, so a sweep forgets the last
    is_curved: bool


class Plan(NamedTuple):
    imputations: int
    rough: int  # sweeps in which numbers are drawn about a line
    warm_up: int  # sweeps after those, before the first is kept
    apart: int  # sweeps between those that are kept


def plan_for(task: Task, *, wants_errors: bool) -> Plan:
    """Fewer imputations cost power, but not validity: the degrees of freedom allow for them."""
    is_easy = task.is_loose and not task.is_curved and task.gap_share <= _FEW_GAPS
    if not wants_errors:
        plan = Plan(1 if task.rows_for_each_weight >= _ROWS_FOR_ONE_IMPUTATION else 3, 2, 0, 1)
    elif task.work > 1e8:
        plan = Plan(5, 3, 1, 1)
    elif task.work > (1e6 if is_easy else 2e7):
        plan = Plan(10, 4, 2, 1)
    else:
        plan = Plan(20, 6, 4, 2)
    if task.is_curved:  # the model and the draws take some sweeps to agree
        return plan._replace(warm_up=plan.warm_up + 2)
    if task.gappy_features == 1 or is_easy:
        return Plan(plan.imputations, 1, min(plan.warm_up, 2), 1)
    return plan
