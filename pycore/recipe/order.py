"""Find a date along which the outcome drifts, or by which neighbouring rows are alike.

A random split would then test on days between known ones, which no real use does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.formulas.calendar import YEAR
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.likeness import ranks
from pycore.table.columns import Column
from pycore.table.dates import days_of
from pycore.table.distinct import distinct_in
from pycore.table.kinds import is_named_birth

FEWEST_ROWS, FEWEST_DATES = 30, 8
STRETCHES, STRETCH_ROWS, MOST_COLUMNS = 40, 100, 40
PERIODS = 8
BEYOND_CHANCE = 3.5  # standard errors, for each of several looks
GENERATION = 20 * YEAR
EARLIEST_YEAR, LATEST_YEAR = 1500, 2100


class Order(NamedTuple):
    """`doubt` says why a split by it may not be wanted. With none, that split is the default."""

    name: str
    evidence: str
    doubt: str = ""


def find_order(
    columns: Sequence[Column], outcome: Column, subjects: Array | None, date_order: str | None
) -> Order | None:
    """Of several such dates the earliest, since a later one may follow from the outcome."""
    numbers = [column for column in columns if column.kind == "number"][:MOST_COLUMNS]
    found = []
    for column in columns:
        if is_named_birth(column.name):
            continue
        if column.kind == "date":
            days = days_of(column, date_order)
        elif subjects is None and is_run_of_years(column):
            days = (column.values - 1970) * YEAR
        else:
            continue
        rows = np.flatnonzero(~np.isnan(days))
        if len(rows) < max(FEWEST_ROWS, 0.9 * len(days)):
            continue
        is_panel = subjects is not None and _run_side_by_side(days[rows], subjects[rows])
        rows = rows[Random(0, "order").permutation(len(rows))]  # the file's order must not count
        if subjects is not None and not is_panel:
            rows = rows[np.unique(subjects[rows], return_index=True)[1]]
        rows = rows[np.argsort(days[rows], kind="stable")]
        if order := _order_by(column.name, days, rows, numbers, outcome):
            if is_panel:
                order = order._replace(doubt="the same subjects run through the whole period")
            found.append((bool(order.doubt), float(days[rows].mean()), order))
    return min(found)[-1] if found else None


def is_run_of_years(column: Column) -> bool:
    """Evenly spaced, with as many rows for each but the first and last, as only a series has.

    The years in which some houses were built are not so.
    """
    values = column.values
    if column.kind != "number" or not EARLIEST_YEAR <= values[0] <= LATEST_YEAR:
        return False
    years, counts = np.unique(values, return_counts=True)
    if len(years) < FEWEST_DATES or not EARLIEST_YEAR <= years[0] < years[-1] <= LATEST_YEAR:
        return False
    steps = np.diff(years)
    return bool(steps.max() < 1.2 * steps.min() and _are_level(counts))


def _are_level(counts: Array) -> bool:
    """A series may start and end part of the way through a period."""
    return bool(np.all(counts[1:-1] == counts.max()))


def _run_side_by_side(days: Array, subjects: Array) -> bool:
    """Whether a subject's rows usually span much of the time that the table does."""
    subject = np.unique(subjects, return_inverse=True)[1]
    means = np.bincount(subject, days) / np.bincount(subject)
    return bool(np.var(days - means[subject]) > np.var(days) / 20)


def _order_by(
    name: str, days: Array, rows: Array, numbers: Sequence[Column], outcome: Column
) -> Order | None:
    """`rows` are in order of time."""
    moments, counts = np.unique(days[rows], return_counts=True)
    steps = np.diff(moments)
    if len(rows) < FEWEST_ROWS or len(steps) < FEWEST_DATES - 1:
        return None
    is_series = _are_level(counts) and np.quantile(steps, 0.9) < 1.2 * steps.min()
    if len(rows) > STRETCHES * STRETCH_ROWS:
        starts = np.linspace(0, len(rows) - STRETCH_ROWS, STRETCHES).astype(np.intp)
        rows = rows[(starts[:, None] + np.arange(STRETCH_ROWS)).ravel()]
    features = np.array([_filled_ranks(column.values[rows]) for column in numbers])
    features = features.reshape(-1, len(rows))[: len(rows) // 10]
    # Copies of a row are alike whatever their dates.
    cases = np.vstack([features, outcome.values[rows]])
    if len(distinct_in(features.sum(axis=0))) > len(rows) / 10 and len(features) > 2:
        firsts = np.sort(np.unique(cases, axis=1, return_index=True)[1])
        rows, features = rows[firsts], features[:, firsts]
    time = ranks(days[rows])
    looks = _looks(outcome.take(rows), features)
    if any(_neighbours_are_alike(values, time) for values in looks):
        return Order(name, "rows that are close in time have like outcomes")
    # Dates that run against another column are births beside an age, or starts beside a duration.
    if np.any(features @ time / len(rows) < -0.9):
        return None
    if not any(_drifts(values, time) for values in looks):
        return None
    order = Order(name, "the outcome changes over time")
    if days[rows[-1]] - days[rows[0]] > GENERATION and not is_series:
        return order._replace(doubt="these dates spread over decades, as dates of birth do")
    return order


def _filled_ranks(values: Array) -> Array:
    filled, is_known = np.zeros(len(values)), ~np.isnan(values)
    if is_known.any():
        filled[is_known] = ranks(values[is_known])
    return filled


def _looks(outcome: Column, features: Array) -> list[Array]:
    """The outcome, what the features leave of it, and how well their usual effect holds."""
    targets = [outcome.values]
    if outcome.levels is not None:
        commonest = np.argsort(-np.bincount(outcome.values), kind="stable")
        targets = [outcome.values == level for level in commonest[: min(3, len(commonest) - 1)]]
    looks = []
    for target in map(ranks, targets):
        looks.append(target)
        if len(features):
            fitted = _fitted(features, target)
            if np.std(target - fitted) > 1e-6:
                looks += [target - fitted, ranks((target - fitted) * fitted)]
    return looks


def _fitted(terms: Array, target: Array) -> Array:
    terms = np.vstack([np.ones(len(target)), terms])
    squares = multiply(terms, terms.T)
    fitted: Array = np.linalg.lstsq(squares, terms @ target, rcond=1e-10)[0] @ terms
    return fitted


def _neighbours_are_alike(values: Array, time: Array) -> bool:
    """Beyond a smooth trend, which a date of birth would have too."""
    rest = values - _fitted(np.array([time**power for power in range(1, 6)]), values)
    spread = float(rest @ rest)
    if spread < 1e-9 * len(rest):
        return False
    # Among rare events, a few neighbours by chance would count for too much.
    products = rest[1:] * rest[:-1]
    chance = max(float(products @ products) ** 0.5, spread / len(rest) ** 0.5)
    return bool(products.sum() > BEYOND_CHANCE * chance)


def _drifts(values: Array, time: Array) -> bool:
    """Steadily, or from one period to the next."""
    if not values.any():
        return False
    values, count = (values - values.mean()) / (values.std() or 1.0), len(values)
    if abs(values @ time) > BEYOND_CHANCE * count**0.5:
        return True
    period = np.arange(count) * PERIODS // count
    chi_squared = float((np.bincount(period, values) ** 2 / np.bincount(period)).sum())
    return chi_squared > 26  # one time in 2,000 by chance, with 7 degrees of freedom
