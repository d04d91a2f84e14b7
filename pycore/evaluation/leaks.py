"""Find the features that give the outcome away, alone or together."""

from collections.abc import Sequence

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.evaluation.ranking import rank_features, some_rows
from pycore.plain import Array
from pycore.recipe.selection import Selection
from pycore.work import Progress, Work

FEWEST_ROWS, MOST_ROWS, MOST_COLUMNS = 20, 1_000, 150
UNEXPLAINED = 1e-3  # of the variance: what rounding leaves of a sum
MISTYPED = 0.03  # of the rows
MOST_IN_A_RULE, FEWEST_IN_A_CLASS = 6, 40
_STAGE = Progress("Checking the features", 1.0)


def lone_leaks(selection: Selection) -> Work[list[str]]:
    if len(selection.split.train) < FEWEST_ROWS:
        return []
    # A leak is plain in few rows, so long as some hundred of them are of the rarest class.
    rarest = np.bincount(selection.strata).min() / selection.table.rows
    rows = int(np.clip(100 / rarest, 1_000, 20_000))
    ranked = yield from rank_features(selection, selection.split.train, rows)
    # With one feature and a number to predict, a close fit is the purpose, not a leak.
    if selection.target.levels is None and len(ranked) == 1:
        return []
    return [name for name, score in ranked.items() if score >= 0.99]


def joint_leak(selection: Selection, besides: Sequence[str]) -> Work[list[str]]:
    """Numbers of which the outcome is a sum or a product, or for classes a cut in one."""
    rows = some_rows(selection.split.train, MOST_ROWS)
    outcome = selection.target.take(rows)
    features = (selection.table[name] for name in selection.settings.features)
    numbers = [c.take(rows) for c in features if c.levels is None and c.name not in besides]
    for transform in (np.asarray, _logarithm):
        target = outcome.values if outcome.levels else transform(outcome.values)
        columns = {c.name: transform(c.with_unticked_as_zero().values) for c in numbers}
        names, matrix, target = _complete(columns, target)
        if len(names) < 2:
            continue
        find = _cut_through if outcome.levels else _sum_of
        places = yield from find(matrix, target)
        if len(places) > 1:
            return [names[place] for place in places]
    return []


def _logarithm(values: Array) -> Array:
    return np.log(np.where(values > 0, values, np.nan))


def _complete(columns: dict[str, Array], target: Array) -> tuple[list[str], Array, Array]:
    """Standardised, on rows without gaps, for as many columns as leave rows enough to judge by."""
    is_known, names = ~np.isnan(target), []
    for name in sorted(columns, key=lambda name: np.count_nonzero(np.isnan(columns[name]))):
        still = is_known & ~np.isnan(columns[name])
        if np.count_nonzero(still) >= max(FEWEST_ROWS, len(target) / 4):
            is_known = still
            names.append(name)
    target = target[is_known]
    varying = {name: columns[name][is_known] for name in names}
    varying = {name: _standard(values) for name, values in varying.items() if np.ptp(values)}
    if not varying or not np.ptp(target):
        return [], target, target
    standard = _standard(target)
    by_likeness = sorted(varying, key=lambda name: -abs(varying[name] @ standard))
    kept = set(by_likeness[: min(MOST_COLUMNS, len(target) // 3)])
    names = [name for name in columns if name in kept]
    return names, np.array([varying[name] for name in names]), target


def _standard(values: Array) -> Array:
    values = values / np.abs(values).max()
    standard: Array = (values - values.mean()) / values.std()
    return standard


def _with_ones(matrix: Array) -> Array:
    return np.vstack([matrix, np.ones(matrix.shape[1])])


def _sum_of(matrix: Array, target: Array) -> Work[list[int]]:
    design, target = _with_ones(matrix), _standard(target)
    kept = np.arange(len(target))
    for _ in range(3):  # a few mistyped rows must not hide the rule
        errors = target - _weights(design[:, kept], target[kept])[0] @ design
        kept = np.argsort(np.abs(errors))[: len(target) - int(MISTYPED * len(target))]
        yield _STAGE
        if np.median(errors**2) > 0.2:
            return []
    design, target = design[:, kept], target[kept]
    allowed = UNEXPLAINED * target.var() * (len(target) - len(design))
    places = list(range(len(design)))
    while len(places) > 1:
        weights, costs = _weights(design[places], target)
        error = float(np.sum((target - weights @ design[places]) ** 2))
        if error >= allowed:
            return []
        # The rule's own terms each matter far more than chance lets any other.
        chance = 20 * error / (len(target) - len(places)) + 1e-6 * allowed
        least = int(np.argmin(costs[:-1]))
        if costs[least] > chance:
            break
        del places[least]
        yield _STAGE
    return places[:-1]


def _weights(design: Array, target: Array) -> tuple[Array, Array]:
    """By least squares, with how much the squared error would rise without each term."""
    inverse = np.linalg.inv(multiply(design, design.T) + 1e-10 * len(target) * np.eye(len(design)))
    weights = inverse @ (design @ target)
    return weights, weights**2 / inverse.diagonal()


def _cut_through(matrix: Array, classes: Array) -> Work[list[int]]:
    """Only for two classes, which touch: a gap between them is what two species have."""
    is_last = classes == classes.max()
    if len(np.unique(classes)) != 2 or np.bincount(is_last).min() < FEWEST_IN_A_CLASS:
        return []
    costs = _weights(_with_ones(matrix), is_last.astype(float))[1][:-1]
    places = np.argsort(-costs)[: 2 * MOST_IN_A_RULE].tolist()
    if (yield from _margins(matrix[places], is_last)) is None:
        return []
    for place in reversed(places[:]):
        fewer = [other for other in places if other != place]
        if fewer and (yield from _margins(matrix[fewer], is_last)) is not None:
            places = fewer
    margins = yield from _margins(matrix[places], is_last)
    assert margins is not None
    do_touch = np.quantile(margins, 0.1) < np.median(margins) / 2.5
    return sorted(places) if do_touch and len(places) <= MOST_IN_A_RULE else []


def _margins(matrix: Array, is_last: Array) -> Work[Array | None]:
    """How far each row lies from a plane that parts the classes, if Newton's method finds one."""
    design, sign = _with_ones(matrix), np.where(is_last, 1.0, -1.0)
    weights = np.zeros(len(design))
    for _ in range(25):
        margins: Array = sign * (weights @ design)
        if margins.min() > 0:
            return margins
        wrong = (1 - np.tanh(margins / 2)) / 2
        hessian = multiply(design * wrong * (1 - wrong), design.T) + 1e-9 * np.eye(len(design))
        step = np.linalg.solve(hessian, design @ (sign * wrong))
        if np.abs(step).max() < 1e-3:
            break
        weights += step
        yield _STAGE
    return None
