"""A report's description of its table, from which no small count can be read or worked out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pycore.distributions import center_and_scale, quantile
from pycore.evaluation.kaplan_meier import follow_up
from pycore.numerals import alike, decimals_for, percent
from pycore.plain import Array, Json
from pycore.recipe.features import MISSING, OTHER, CategoryFeature, Feature
from pycore.table.columns import NO_LEVEL, Column
from pycore.table.disclosure import (
    LEAST_FOR_QUARTILES,
    LEAST_ROWS,
    Crowd,
    is_few,
    stand_apart,
    with_cover,
    withheld_cells,
)
from pycore.views import blocks
from pycore.views.disclosure import Disclosure
from pycore.views.follow_up import time_text

MOST_CLASSES = 8
MOST_VALUES_COUNTED = 3  # a mean and a deviation would give their counts anyway
DASH, RARE = "–", "(rare)"


@dataclass(frozen=True, eq=False)
class Parts:
    """A division of the rows. `places` has each row's place among `names`."""

    names: list[str]
    places: Array

    def pooled(self, crowd: Crowd, unnamed: list[bool]) -> "Parts":
        """With the small parts and the unnamed ones as one, which takes in others until it is
        large enough. Empty parts are dropped."""
        sizes = crowd.sizes(self.places, len(self.names))
        small = is_few(sizes) | (np.array(unnamed) & (sizes > 0))
        # The gaps come last, since their count is in another table.
        order = sorted(
            np.flatnonzero(sizes).tolist(), key=lambda k: (self.names[k] == MISSING, sizes[k])
        )
        pool = with_cover(small, order, lambda hidden: crowd.is_few(hidden[self.places]))
        kept = np.flatnonzero(~pool & (sizes > 0))
        names = [self.names[place] for place in kept]
        if pool.any():
            pooled = [self.names[place] for place in np.flatnonzero(pool & ~small)]
            rest = {self.names[place] for place in np.flatnonzero(small)}
            pooled += [RARE] if rest - {MISSING} else []
            pooled += [MISSING] if MISSING in rest else []
            names.append(" or ".join(pooled))
        renumbered = np.full(len(self.names), len(kept))
        renumbered[kept] = np.arange(len(kept))
        return Parts(names, renumbered[self.places])


def _by_outcome(disclosure: Disclosure) -> Parts:
    outcome, table = disclosure.evaluation.run.outcome, disclosure.evaluation.table
    column, name = table[outcome.name], outcome.name
    if outcome.horizon is not None:
        seen = outcome.truth_in(table)[:, 1].astype(np.intp)
        parts = Parts(["Censored", "Had the event"], seen)
        return parts.pooled(disclosure.crowd, [False, False])
    if len(outcome.classes) > MOST_CLASSES:
        return Parts(["All"], np.zeros(table.rows, np.intp))
    if outcome.classes:
        masked = [disclosure.is_masked(name, each) for each in outcome.classes]
        parts = Parts(list(outcome.classes), outcome.truth_in(table)).pooled(
            disclosure.crowd, masked
        )
        return replace(parts, names=[f"{name} = {each}" for each in parts.names])
    middle = float(f"{np.median(column.values):.3g}")
    names = [f"{name} under {middle:g}", f"{middle:g} or more"]
    halves = Parts(names, (column.values >= middle).astype(np.intp))
    return halves.pooled(disclosure.crowd, [False, False])


def _levels(disclosure: Disclosure, feature: Feature, column: Column) -> Parts:
    if isinstance(feature, CategoryFeature):
        names, places = list(feature.levels), feature.source(column)
        places = np.where(places == NO_LEVEL, len(names), np.minimum(places, len(names)))
    else:
        column = column.as_category()
        names, places = list(column.levels or ()), column.values
    masked = [disclosure.is_masked(feature.name, name) for name in names]
    places = np.where(column.gaps, len(names) + 1, places)
    parts = Parts([*names, OTHER, MISSING], places)
    return parts.pooled(disclosure.crowd, [*masked, False, False])


def _counts(name: str, levels: Parts, parts: Parts, crowd: Crowd) -> Iterator[list[str]]:
    shape = len(levels.names), len(parts.names)
    cells, size = levels.places * shape[1] + parts.places, shape[0] * shape[1]
    counts = np.bincount(cells, minlength=size).reshape(shape)
    withheld = withheld_cells(crowd.sizes(cells, size).reshape(shape))
    totals = counts.sum(axis=0)
    for level, row, hidden in zip(levels.names, counts, withheld, strict=True):
        shown = [f"{n:,} ({percent(n / total)})" for n, total in zip(row, totals, strict=True)]
        yield [
            f"{name} = {level}",
            f"{row.sum():,} ({percent(row.sum() / totals.sum())})",
            *(DASH if is_hidden else cell for cell, is_hidden in zip(shown, hidden, strict=True)),
        ]


def _averages(column: Column, parts: Parts, crowd: Crowd) -> Iterator[list[str]]:
    present = ~column.gaps

    def values_in(rows: Array) -> Array:
        return column.values.compress(rows & present)  # several times as quick as indexing

    def gives_away(rows: Array) -> bool:
        return crowd.is_few(rows & present) or bool(stand_apart(values_in(rows)).any())

    members = [parts.places == place for place in range(len(parts.names))]
    hidden = with_cover(
        np.array([gives_away(rows) for rows in members]),
        np.argsort([np.count_nonzero(rows) for rows in members]),
        lambda hidden: hidden.sum() < 2 or gives_away(hidden[parts.places]),
    )
    # If they could not be covered, all are hidden, and only the whole can still tell.
    is_whole_hidden = bool(hidden.all()) and gives_away(present)
    means: list[list[float]] = []
    medians: list[list[float]] = []
    for rows, is_hidden in zip((present, *members), (is_whole_hidden, *hidden), strict=True):
        values = values_in(rows)
        means.append([])
        medians.append([])
        if len(values) and not is_hidden:
            mean, scale = center_and_scale(values)
            means[-1] = [mean, scale * (values / scale).std(ddof=1)]
        if len(values) >= LEAST_FOR_QUARTILES and not crowd.is_few(rows & present):
            medians[-1] = [quantile(values, share) for share in (0.5, 0.25, 0.75)]
    yield [f"{column.name}, mean (SD)", *_to_one_place("{} ({})", means)]
    yield [f"{column.name}, median [quartiles]", *_to_one_place("{} [{}, {}]", medians)]


def _to_one_place(pattern: str, cells: list[list[float]]) -> list[str]:
    """Only the numbers that are shown decide how many decimals they all have."""
    first = next(filter(None, cells), [0.0])
    decimals = decimals_for(max(map(abs, first)))
    return [pattern.format(*alike(cell, decimals)) if cell else DASH for cell in cells]


def _follow_up(truth: Array, name: str, parts: Parts, crowd: Crowd) -> Iterator[list[str]]:
    """For all rows together. Within each outcome they would be times of no meaning."""
    is_event, rest = truth[:, 1] > 0, [""] * len(parts.names)
    is_telling = crowd.is_few(is_event) or crowd.is_few(~is_event)
    yield [
        "Events",
        DASH if is_telling else f"{is_event.sum():,} ({percent(is_event.mean())})",
        *rest,
    ]
    text = DASH
    if np.count_nonzero(~is_event) >= LEAST_FOR_QUARTILES and not crowd.is_few(~is_event):
        followed = follow_up(truth)
        ends = (followed.times_to(share)[0] for share in (0.5, 0.75, 0.25))
        text = "{} [{}, {}]".format(*map(time_text, ends))
    yield [f"Follow-up ({name}), median [quartiles]", text, *rest]


def characteristics(disclosure: Disclosure) -> Json:
    table, crowd, parts = disclosure.evaluation.table, disclosure.crowd, _by_outcome(disclosure)
    rows = [["Rows", *(f"{count:,}" for count in (table.rows, *np.bincount(parts.places)))]]
    outcome = disclosure.evaluation.run.outcome
    if outcome.horizon is not None:
        rows += _follow_up(outcome.truth_in(table), outcome.name, parts, crowd)
    for feature in disclosure.evaluation.run.model.recipe.features:
        column = table[feature.name].with_unticked_as_zero()
        few = column.few_values
        if column.levels is not None or (few is not None and len(few) <= MOST_VALUES_COUNTED):
            rows += _counts(feature.name, _levels(disclosure, feature, column), parts, crowd)
        else:
            rows += _averages(column, parts, crowd)
    names = ["", "All", *parts.names]
    if len(parts.names) == 1:
        names, rows = names[:2], [row[:2] for row in rows]
    caption = ""
    if any(DASH in row for row in rows):
        caption = (
            f"A dash withholds what would tell of under {LEAST_ROWS} rows, if only by subtraction."
        )
    if any(RARE in text for text in (*names, *(row[0] for row in rows))):
        caption += " Rare values are pooled, with another if they are still too few."
    if outcome.horizon is not None:
        caption += " Follow-up is by the reverse Kaplan-Meier method."
    shown = {"rows": rows, "caption": caption.strip()}
    return blocks.table("Characteristics by outcome", names, rows) | shown


def missingness(disclosure: Disclosure) -> Json:
    evaluation, rows = disclosure.evaluation, []
    for column in map(evaluation.table.__getitem__, evaluation.run.model.recipe.names):
        if not column.missing or column.is_tick_box:
            continue
        if disclosure.crowd.is_few(column.gaps):
            rows.append([column.name, "a few", DASH])
        elif disclosure.crowd.is_few(~column.gaps):
            rows.append([column.name, "all but a few", DASH])
        else:
            share = percent(column.missing / evaluation.table.rows)
            rows.append([column.name, f"{column.missing:,}", share])
    if not rows:
        return blocks.text("No feature has missing values.")
    names = ["Feature", "Missing", "Share"]
    return blocks.table("Missing values", names, rows, caption="Other features are complete.")
