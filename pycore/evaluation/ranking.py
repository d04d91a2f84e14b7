"""How well each feature predicts the outcome alone."""

from itertools import permutations

import numpy as np

from pycore.outcomes.censoring import concordance, expected_events
from pycore.outcomes.classes import auc_with_influence
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.selection import Selection
from pycore.release import QUICKEST_SORT
from pycore.table.columns import Column
from pycore.work import Progress, Work

MOST_ROWS = 10_000


def some_rows(rows: Array, most: int) -> Array:
    """A fixed random sample, in random order."""
    random = Random(0, "sample")
    if len(rows) > 8 * most:
        # One row from each stretch of the table, without shuffling all of a large one.
        rows = rows[((np.arange(most) + random.uniform(most)) * (len(rows) / most)).astype(np.intp)]
    return rows[random.permutation(len(rows))[:most]]


def rank_features(
    selection: Selection, rows: Array, most_rows: int = MOST_ROWS
) -> Work[dict[str, float]]:
    """AUC for classes and R² for numbers, best first.

    Each half of the rows is predicted by the other half's averages within bins of the feature, so
    a curved relation counts, and a category gains nothing from having many levels.
    """
    rows = some_rows(rows, most_rows)
    truth = selection.target.values[rows]
    classes = len(selection.target.levels or ())
    if not classes:
        truth = (truth - truth.mean()) / (np.ptp(truth) or 1.0)
    scores = {}
    for name in selection.settings.features:
        column = selection.table[name].take(rows)
        bins = _bins(column)
        halves = [(bins[side::2], truth[side::2]) for side in (0, 1)]
        pairs = (halves, halves[::-1])
        size = int(bins.max()) + 1
        if classes:
            scores[name] = sum(_binned_auc(pair, size, classes) for pair in pairs) / 2
            if classes == 2 and column.levels is None:
                scores[name] = max(scores[name], _straight_auc(column, truth))
        else:
            scores[name] = max(_binned_r2(halves, size), _straight_r2(column, truth))
        yield Progress("Checking the features", len(scores) / len(selection.settings.features))
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def rank_by_concordance(selection: Selection, rows: Array) -> Work[dict[str, float]]:
    """Harrell's C, for a time to an event. A bin's risk is its events over those expected."""
    rows = some_rows(rows, MOST_ROWS)
    truth, scores = selection.truth[rows], {}
    expected = expected_events(truth)
    for name in selection.settings.features:
        column = selection.table[name].take(rows)
        bins, halves = _bins(column), []
        for known, judged in permutations((slice(0, None, 2), slice(1, None, 2))):
            seen, usual = (
                np.bincount(bins[known], each[known], bins.max() + 1) + 1
                for each in (truth[:, 1], expected)
            )
            halves.append(_c_index(truth[judged], (seen / usual)[bins[judged]]))
        scores[name] = sum(halves) / 2
        if column.levels is None and not column.is_constant:
            filled = np.where(column.gaps, np.median(column.present), column.values)
            scores[name] = max(scores[name], 0.5 + abs(_c_index(truth, filled) - 0.5))
        yield Progress("Checking the features", len(scores) / len(selection.settings.features))
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _c_index(truth: Array, risks: Array) -> float:
    found = concordance(truth, risks)[0] if len(truth) else None
    return 0.5 if found is None else found


def _bins(column: Column) -> Array:
    if column.levels is not None:
        return column.values + 1
    present = np.sort(column.present, kind=QUICKEST_SORT)
    count = int(np.clip(len(present) ** 0.5 / 2, 4, 32))
    edges = (
        np.unique(present[len(present) * np.arange(count) // count]) if len(present) else present
    )
    if column.few_values is not None and len(column.few_values) <= count:
        edges = column.few_values
    return np.where(column.gaps, 0, np.searchsorted(edges, column.values, side="right"))


def _binned_auc(halves: list[tuple[Array, Array]], size: int, classes: int) -> float:
    known, judged = (
        np.bincount(bins * classes + truth, minlength=size * classes).reshape(size, classes)
        for bins, truth in halves
    )
    chances = (known + known.sum(axis=0) / max(known.sum(), 1)) / (
        known.sum(axis=1, keepdims=True) + 1
    )
    aucs = []
    for k in range(classes == 2, classes):
        place = np.unique(chances[:, k], return_inverse=True)[1]
        events, others = (
            np.bincount(place, judged[:, k]),
            np.bincount(place, judged.sum(axis=1) - judged[:, k]),
        )
        if events.any() and others.any():
            aucs.append(events @ (np.cumsum(others) - others / 2) / events.sum() / others.sum())
    return float(np.mean(aucs)) if aucs else 0.5


def _binned_r2(halves: list[tuple[Array, Array]], size: int) -> float:
    error = total = 0.0
    for (bins, truth), (judged_bins, judged) in (halves, halves[::-1]):
        means = np.bincount(bins, truth, size) / np.maximum(np.bincount(bins, minlength=size), 1)
        error += float(((judged - means[judged_bins]) ** 2).sum())
        total += float((judged**2).sum())
    return max(0.0, 1 - error / total) if total else 0.0


def _straight_auc(column: Column, truth: Array) -> float:
    """Bins waste a small table's rows where higher simply means likelier."""
    if column.is_constant or truth.min() == truth.max():
        return 0.5
    filled = np.where(column.gaps, np.median(column.present), column.values)
    auc = auc_with_influence(filled, truth == 1)[0]
    return max(auc, 1 - auc)


def _straight_r2(column: Column, truth: Array) -> float:
    if column.levels is not None or column.is_constant or len(column.present) < 10:
        return 0.0
    x, y = column.present / np.abs(column.present).max(), truth[~column.gaps]
    x, y = x - x.mean(), y - y.mean()
    spread = float((x @ x) * (truth @ truth))
    return float(x @ y) ** 2 / spread if spread else 0.0
