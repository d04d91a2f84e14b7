"""What a careful colleague would point out about a table, before seeing any score."""

import numpy as np

from pycore.errors import counted, listed
from pycore.evaluation.ranking import rank_features
from pycore.notices import Notice, warning
from pycore.recipe.selection import Selection
from pycore.work import Work

FEW_GROUPS = 5


def about_table(selection: Selection) -> Work[list[Notice]]:
    settings, found = selection.settings, []
    if selection.dropped_rows:
        text = f"Dropped {counted(selection.dropped_rows, 'row')} without an outcome."
        found.append(warning("no-outcome", text))
    if len(selection.split.train) >= 20:
        ranked = yield from rank_features(
            selection, selection.split.train, _rows_to_see_a_leak(selection)
        )
        # With one feature and a number to predict, a close fit is the purpose, not a leak.
        is_curve = selection.target.levels is None and len(ranked) == 1
        if not is_curve and (leaks := [name for name, score in ranked.items() if score >= 0.99]):
            text = (
                f"{listed(leaks)} alone gives the outcome away. If it is recorded after the "
                "outcome, or made from it, it is a leak: leave it out."
            )
            found.append(warning("leak", text))
    if twins := _twins_across_split(selection):
        text = (
            f"{counted(twins, 'held-out row')} {'is' if twins == 1 else 'are'} identical to a "
            "training row, which flatters the scores. Remove duplicates, or keep related rows "
            "together (--group)."
        )
        found.append(warning("duplicates", text))
    if selection.group_was_found:
        text = (
            f"'{settings.group}' repeats, so it was taken as the group: rows that share one stay "
            "on one side of every split. If they are unrelated, set repeated IDs to be ignored "
            "(--repeated-ids ignore)."
        )
        found.append(warning("group-found", text))
    if selection.groups is not None:
        tested = len(np.unique(selection.groups[selection.split.test]))
        if 0 < tested < FEW_GROUPS:
            text = (
                f"The test rows come from only {counted(tested, 'group')} of '{settings.group}', "
                "too few to show how scores vary between groups, so intervals are wide or absent. "
                "Cross-validation tests more of them (--folds)."
            )
            found.append(warning("few-groups", text))
    return found


def _rows_to_see_a_leak(selection: Selection) -> int:
    """A leak is plain in few rows, so long as some hundred of them are of the rarest class."""
    rarest = np.bincount(selection.strata).min() / selection.table.rows
    return int(np.clip(100 / rarest, 1_000, 20_000))


def _twins_across_split(selection: Selection) -> int:
    train, validation, test = selection.split
    if not len(validation) + len(test):
        return 0
    source, target = selection.source, selection.source[selection.target.name]
    columns, chance = [c for c in source.columns if c.kind != "id"], float(len(train))
    for column in columns[:50]:
        counts = np.unique(column.values[:2000], return_counts=True)[1]
        chance *= (counts @ (counts - 1.0) + 1) / counts.sum() ** 2
    keys = source.row_keys(column.name for column in columns)[~target.gaps]
    known, held = np.sort(keys[train]), np.sort(keys[np.concatenate([validation, test])])
    twins = int(np.count_nonzero(known[np.searchsorted(known, held) % len(known)] == held))
    # Different people share a few coarse answers by chance; those rows are no duplicates.
    return twins if twins > 10 * chance * len(held) else 0
