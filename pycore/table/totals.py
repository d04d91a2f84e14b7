"""Rows that were computed from other rows, found by arithmetic and never by their label.

Each match has a chance of being a coincidence. A 1 that is the sum of a 0 and a 1 proves nothing;
a 1,079,917 that is the sum of 24 rows, and larger than any of them, is proof.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycore.plain import Array
from pycore.release import QUICKEST_SORT
from pycore.table.columns import Column

# A row at the table's end has one chance to match. A row between blocks, or a mean, has many.
PROOF_AT_AN_END, PROOF, SUSPICION = 1e-3, 1e-6, 1e-2
_PLAUSIBLE = 0.2
_EACH_MISMATCH = 3  # a total may stand beside rates, which do not add up
_MOST_COLUMNS, _MOST_CLOSING_ROWS = 60, 8
_LONGEST_BLOCK = {"sum": 16_384, "mean": 1_024}
_SAMPLED_ROWS, _PARTS_COMPARED, _SIMPLEST_RATIO = 2_000, 20, 12


class Summaries(NamedTuple):
    proven: list[int]
    suspected: list[int]


class Link(NamedTuple):
    """A subtotal's place, the number of rows that it covers, and the chance of a coincidence."""

    place: int
    size: int
    chance: float


def summary_rows(columns: Sequence[Column], rows: Array) -> Summaries:
    """Those of `rows` that are totals, means or the like of the others."""
    if len(rows) < 3 or all(column.levels is not None for column in columns):
        return Summaries([], [])
    sheet = _Sheet(columns)
    proven: list[int] = []
    with np.errstate(all="ignore"):
        while True:
            ends = [_closing_rows(sheet, order) for order in (rows, rows[::-1])]
            found = ends[0].proven or ends[1].proven or _subtotals(sheet, rows)
            if not found:
                return Summaries(sorted(proven), sorted(ends[0].suspected + ends[1].suspected))
            proven += found
            rows = rows[~np.isin(rows, found)]


def _last_digit(values: Array) -> Array:
    """The size of each number's last decimal place, from 1 down."""
    sizes = np.full(values.shape, 1e-9)
    for places in range(8, -1, -1):
        sizes[np.abs(np.round(values, places) - values) <= 1e-13 * np.abs(values)] = 10.0**-places
    return sizes


class _Sheet:
    """A table's numbers, and what is usual in each of its columns."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns[: 5 * _MOST_COLUMNS]
        self._numbers = [c for c in columns if c.levels is None][:_MOST_COLUMNS]
        self.rows = len(columns[0].values)

    def at(self, rows: Array | slice) -> Array:
        return np.column_stack([column.values[rows] for column in self._numbers])

    @cached_property
    def _sample(self) -> Array:
        return self.at(slice(None, None, max(1, self.rows // _SAMPLED_ROWS)))

    @cached_property
    def resolution(self) -> Array:
        """The last decimal place of most of each column's numbers."""
        sample = self._sample[:: max(1, len(self._sample) // 200)]
        sizes = np.sort(np.where(np.isnan(sample), np.inf, _last_digit(sample)), axis=0)
        quarter = np.count_nonzero(~np.isnan(sample), axis=0) // 4
        usual: Array = np.minimum(sizes[quarter, np.arange(sample.shape[1])], 1)
        return usual

    @cached_property
    def varies(self) -> Array:
        """Which columns have too many values for a case to equal their median by custom."""
        return np.array(
            [column.few_values is None or len(column.few_values) > 10 for column in self._numbers]
        )

    @cached_property
    def _totals(self) -> Array:
        return np.array([[c.present.sum(), len(c.values) - c.missing] for c in self._numbers]).T

    def sums_and_counts(self, rows: Array) -> tuple[Array, Array]:
        """Over nearly all rows, which is quickest by taking away the others."""
        is_left_out = np.ones(self.rows, bool)
        is_left_out[rows] = False
        others = self.at(np.flatnonzero(is_left_out))
        sums, counts = self._totals
        return sums - np.nansum(others, axis=0), counts - np.count_nonzero(others == others, axis=0)

    def match_sums(self, values: Array, sums: Array, counts: Array) -> Array:
        """A published total may be off by the rounding of its parts."""
        rounding = self.resolution * np.sqrt(counts)
        allowed = np.where(np.abs(values) > 100 * rounding, rounding, self.resolution / 100)
        matches: Array = np.abs(values - sums) <= allowed + 1e-10 * np.abs(values)
        return matches

    def chance_of_sums(self, values: Array, sums: Array, counts: Array, parts: Array) -> float:
        """That a case would match these sums so well. `parts` are the last rows that were added."""
        matches, sample = self.match_sums(values, sums, counts), self._sample
        others = np.maximum(np.count_nonzero(sample == sample, axis=0), 2)
        as_large = np.maximum(np.count_nonzero(np.abs(sample) >= np.abs(values), axis=0), 1)
        as_close = (2 * np.abs(values - sums) + self.resolution) / np.abs(values)
        the_same = np.count_nonzero(sample == values, axis=0) - 1
        chances = np.maximum(as_large * np.minimum(as_close, 1), the_same) / others
        is_evidence = matches & (values != 0) & (counts > 1)
        is_evidence[is_evidence] = self._are_telling(values, counts, parts, is_evidence)
        is_mismatch = (values == values) & ~matches & ~_match_rounded(values, sums / counts)
        if not is_evidence.any():
            return 1.0
        return float(chances[is_evidence].prod() * _EACH_MISMATCH ** int(is_mismatch.sum()))

    def _are_telling(self, values: Array, counts: Array, parts: Array, chosen: Array) -> Array:
        """Doses of 1, 2 and 3 add up by design, and so does any column in proportion to another."""
        shares = (np.nan_to_num(parts) / values)[:, chosen].T
        multiples = shares[:, :, None] * np.arange(1, _SIMPLEST_RATIO + 1)
        is_simple = (np.abs(multiples - multiples.round()) < 0.02).all(axis=1).any(axis=1)
        gaps = np.abs(shares[:, None] - shares).sum(axis=2)
        is_copy = np.tril(gaps < 0.01 * np.abs(shares).sum(axis=1), -1).any(axis=1)
        telling: Array = ~is_copy & ~(is_simple & (counts[chosen] <= 5))
        return telling

    def chance_of_means(self, values: Array, means: Array) -> float:
        """The same for means, of which every one must match: a gap is often filled with one."""
        is_filled, sample = values == values, self._sample
        if not is_filled.any() or not _match_rounded(values, means)[is_filled].all():
            return 1.0
        ordered = np.sort(np.where(sample == sample, np.abs(sample - values), np.inf), axis=0)
        others = np.maximum(np.count_nonzero(sample == sample, axis=0), 2)
        # Half of the cases lie within this distance of the mean.
        reach = ordered[others // 2, np.arange(len(values))]
        the_same = (np.count_nonzero(sample == values, axis=0) - 1) / others
        chances = np.maximum(_last_digit(values) / np.maximum(4 * reach, 1e-300), the_same)
        return float(np.minimum(chances, 1)[is_filled].prod())

    def oddness(self, rows: Sequence[int]) -> float:
        """The chance that cases would stand out so, by a label or a gap of their own."""
        chances = [1.0]
        for column in self._columns:
            if column.levels is None:
                if 0 < column.missing <= len(rows) and column.take(np.array(rows)).missing:
                    chances.append(column.missing / self.rows)
                continue
            counts = np.bincount(column.values + 1)
            own, times = np.unique(column.values[rows] + 1, return_counts=True)
            if np.array_equal(counts[own], times):
                as_rare = np.count_nonzero(counts == 1) if times.max() == 1 else len(rows)
                chances.append(as_rare / self.rows)
        return min(chances)

    def is_labelled(self, rows: Sequence[int], *, others: int = 0) -> bool:
        """Whether these rows do not carry the ordinary labels of a case.

        `others` more rows may share their label, as a grand total does with its subtotals.
        """
        labels = [column for column in self._columns if column.levels is not None]
        if not labels or self.oddness(rows) < 1:
            return True
        # A total is of no one day.
        if any(c.kind == "date" and not c.take(np.array(rows)).missing for c in labels):
            return False
        return any(
            np.count_nonzero(np.isin(column.values, column.values[rows])) <= len(rows) + others
            for column in labels
        )


def _match_rounded(values: Array, exact: Array) -> Array:
    matches: Array = np.abs(values - exact) <= 0.5001 * _last_digit(values) + 1e-12 * np.abs(exact)
    return matches


def _closing_rows(sheet: _Sheet, rows: Array) -> Summaries:
    """Rows at the end that give the sums or means of all before them, and other statistics."""
    tail = rows[-min(_MOST_CLOSING_ROWS, len(rows) - 2) :] if len(rows) > 2 else rows[:0]
    cells = sheet.at(tail)
    sums, counts = sheet.sums_and_counts(rows)
    best = Summaries([], [])
    for start in range(len(tail) - 1, -1, -1):
        sums, counts = sums - np.nan_to_num(cells[start]), counts - (cells[start] == cells[start])
        values, closing = cells[start:], tail[start:].tolist()
        is_near = sheet.match_sums(values, sums, counts) | _match_rounded(values, sums / counts)
        anchors = [
            place
            for place in np.flatnonzero(is_near.any(axis=1)).tolist()
            if _chance_at_end(sheet, rows, closing[place], closing, sums, counts) <= 1
        ]
        if anchors:
            statistics = _statistics(sheet.at(rows[: len(rows) - len(closing)]), len(closing))
            is_statistic = [
                place in anchors or _is_statistic(values[place], statistics)
                for place in range(len(closing))
            ]
            found = [row for row, holds in zip(closing, is_statistic, strict=True) if holds]
            has_sums = sheet.match_sums(values[anchors], sums, counts).any()
            if not has_sums and not all(is_statistic):
                if (
                    sheet.oddness(found) < 1
                    or np.count_nonzero(values[anchors] == values[anchors]) > 2
                ):
                    best = Summaries(
                        best.proven, found
                    )  # means are weak proof in the midst of rows
            elif all(is_statistic[: anchors[0]]) and len(found) > len(best.proven):
                best = Summaries(found, [row for row in closing if row not in found])
        elif len(closing) == 1 and _is_suspect(sheet, rows, sums, counts):
            best = Summaries([], closing)
    return best if any(best) else Summaries([], _quantile_rows(sheet, rows))


def _quantile_rows(sheet: _Sheet, rows: Array) -> list[int]:
    """Medians and the like with no mean beside them. A case may equal those, so they are asked."""
    if not 10 <= len(rows) <= _SAMPLED_ROWS or not sheet.is_labelled([int(rows[-1])]):
        return []
    cells = sheet.at(rows)
    if np.count_nonzero(sheet.varies) < 2:
        return []
    for size in range(min(5, len(rows) - 8), 0, -1):
        values = cells[-size:, sheet.varies]
        exact = _quantiles(cells[:-size, sheet.varies])
        enough = np.count_nonzero(values == values) >= (4 if size == 1 else 2 * size)
        if enough and all(_is_statistic(row, list(exact[1:-1])) for row in values):
            found: list[int] = rows[-size:].tolist()
            return found
    return []


def _quantiles(body: Array) -> Array:
    """Each column's least value, quartiles and greatest value, in rows."""
    ordered, counts = (
        np.sort(body, axis=0, kind=QUICKEST_SORT),
        np.count_nonzero(body == body, axis=0),
    )
    places = np.outer((0, 0.25, 0.5, 0.75, 1), np.maximum(counts - 1, 0))
    low, high = (
        np.take_along_axis(ordered, f(places).astype(np.intp), 0) for f in (np.floor, np.ceil)
    )
    found: Array = low + (high - low) * (places % 1)
    return found


def _chance_at_end(
    sheet: _Sheet, rows: Array, row: int, closing: Sequence[int], sums: Array, counts: Array
) -> float:
    """The chance of a coincidence, as a multiple of the chance that counts as proof."""
    (values,) = sheet.at(np.array([row]))
    parts = sheet.at(rows[: -len(closing)][-_PARTS_COMPARED:])
    of_sums, of_means = sheet.chance_of_sums(values, sums, counts, parts), 1.0
    if of_sums > PROOF:
        of_means = sheet.chance_of_means(values, sums / counts)
    if min(of_sums, of_means) > _PLAUSIBLE:
        return np.inf
    is_labelled = sheet.is_labelled([row]) or sheet.is_labelled(closing)
    oddness = min(sheet.oddness([row]), sheet.oddness(closing))
    if of_means < of_sums:
        return of_means * oddness / (10 * PROOF) if is_labelled else np.inf
    if _is_doubling(sheet, rows[: -len(closing)], values, sheet.match_sums(values, sums, counts)):
        return np.inf
    matches = np.count_nonzero(sheet.match_sums(values, sums, counts))
    if not is_labelled and matches < 2:
        return np.inf  # a payment is the sum of its invoices
    is_clear = is_labelled and (oddness < 1 or 2 * matches > np.count_nonzero(values == values))
    return of_sums * oddness / (PROOF_AT_AN_END if is_clear else PROOF)


def _is_doubling(sheet: _Sheet, before: Array, values: Array, columns: Array) -> bool:
    """In 1, 2, 4, 8 each row is nearly the sum of those before it."""
    if len(before) < 3 or not columns.any():
        return False
    last, previous = sheet.at(before[:-3:-1])
    ratios = np.array([values / last, last / previous])[:, columns]
    return bool(np.all(np.abs(ratios - 2) < 0.02))


def _is_suspect(sheet: _Sheet, rows: Array, sums: Array, counts: Array) -> bool:
    """Whether the last row is much like a total or a mean, though short of proof."""
    last = [int(rows[-1])]
    (values,) = sheet.at(rows[-1:])
    is_filled = values == values
    # A total that was not brought up to date is still about the size of the sum.
    is_about = (np.abs(values - sums) < np.abs(sums) / 4) & (counts >= 5)
    if _is_doubling(sheet, rows[:-1], values, is_about):
        return False
    chance = min(
        sheet.chance_of_sums(values, sums, counts, sheet.at(rows[:-1][-_PARTS_COMPARED:])),
        sheet.chance_of_means(values, sums / counts) * 10,
    )
    if is_filled.any() and is_about[is_filled].all() and np.all(sums[is_filled] > 0):
        chance = min(chance, 1 / len(rows))
        if np.count_nonzero(is_filled) > 1:
            chance /= len(rows)
    return chance < 1 and sheet.is_labelled(last) and chance * sheet.oddness(last) <= SUSPICION


def _statistics(body: Array, closing_rows: int) -> list[Array]:
    if closing_rows == 1:
        return []
    found = []
    for values in body.T:
        present = values[values == values]
        if len(present) < 2:
            present = np.full(2, np.nan)
        deviation, size = present.std(ddof=1), len(present)
        found.append(
            [
                *(present.sum(), present.mean(), size, present.std()),
                *(deviation, deviation**2, deviation / size**0.5),
            ]
        )
    return [*_quantiles(body), *np.array(found).T]


def _is_statistic(values: Array, statistics: Sequence[Array]) -> bool:
    is_filled = values == values
    return is_filled.any() and any(
        _match_rounded(values, exact)[is_filled].all() for exact in statistics
    )


def _subtotals(sheet: _Sheet, rows: Array) -> list[int]:
    """Rows below or above their blocks. A grand total may stand before the first block."""
    for statistic in _LONGEST_BLOCK:
        for order in (rows, rows[::-1], rows[1:], rows[-2::-1]):
            chain = list(_chain(sheet, order, statistic))
            found = [int(order[link.place]) for link in chain]
            blocks = [link for link in chain if link.size > 1]
            if not blocks or not sheet.is_labelled(found, others=min(len(found) - 1, 2)):
                continue
            if statistic == "mean" and sheet.oddness(found) == 1:
                continue  # the third of three readings may well lie between the other two
            chance = np.prod([link.chance for link in blocks]) * sheet.oddness(found)
            is_whole = chain[-1].place >= len(order) - 2 and 3 * len(blocks) >= len(chain) > 1
            if is_whole and chance <= PROOF:
                return found
            # A chain that breaks off proves only its links that stand on their own.
            alone = [
                row
                for row, link in zip(found, chain, strict=True)
                if link.chance < _PLAUSIBLE and link.chance * sheet.oddness([row]) <= PROOF / 10
            ]
            if alone and statistic == "sum" and sheet.is_labelled(alone):
                return alone
    return []


def _chain(sheet: _Sheet, rows: Array, statistic: str) -> Iterator[Link]:
    """Blocks from the first row on, each ended by its subtotal and any totals of several blocks."""
    start = copies = blocks = 0
    open_sums = open_counts = np.empty((0, len(sheet.resolution)))
    while copies <= 2 * blocks + 3 and (link := _next_link(sheet, rows, start, statistic)):
        yield link
        copies, blocks = copies + (link.size == 1), blocks + (link.size > 1)
        block = sheet.at(rows[start : link.place])
        # A line for each earlier block that a higher total could start from.
        fresh = np.zeros((1, block.shape[1]))
        open_sums = np.vstack([open_sums, fresh]) + np.nansum(block, axis=0)
        open_counts = np.vstack([open_counts, fresh]) + np.count_nonzero(block == block, axis=0)
        start = link.place + 1
        while start < len(rows):
            (values,) = sheet.at(rows[start : start + 1])
            matches = sheet.match_sums(values, open_sums, open_counts) & (values != 0)
            first = int(np.argmax(matches.sum(axis=1)))
            if 3 * matches[first].sum() < max(np.count_nonzero(values == values), 1):
                break
            chance = sheet.chance_of_sums(
                values, open_sums[first], open_counts[first], block[-_PARTS_COMPARED:]
            )
            if chance > SUSPICION:
                break
            yield Link(start, int(open_counts[first].max()), chance)
            open_sums, open_counts = open_sums[: first + 1], open_counts[: first + 1]
            start += 1


def _next_link(sheet: _Sheet, rows: Array, start: int, statistic: str) -> Link | None:
    seen, size = 0, 32
    while seen < min(_LONGEST_BLOCK[statistic], len(rows) - start):
        cells = sheet.at(rows[start : start + size])
        is_filled = cells == cells
        sums = np.cumsum(np.where(is_filled, cells, 0), axis=0)[:-1]
        counts, values = np.cumsum(is_filled, axis=0)[:-1], cells[1:]
        filled = is_filled[1:].sum(axis=1)
        if statistic == "sum":
            matches = (sheet.match_sums(values, sums, counts) & (values != 0)).sum(axis=1)
            is_candidate = (matches > 0) & (3 * matches >= filled)
        else:
            is_near = np.abs(values - sums / counts) <= 0.5001
            is_candidate = (filled > 0) & (is_near.sum(axis=1) == filled)
            is_candidate[is_candidate] = (
                _match_rounded(values[is_candidate], (sums / counts)[is_candidate])
                | ~is_filled[1:][is_candidate]
            ).all(axis=1)
        for place in np.flatnonzero(is_candidate)[:20].tolist():
            if place == 0:
                # A block of one row has a subtotal that is its copy.
                if np.array_equal(values[0][is_filled[1]], cells[0][is_filled[1]]):
                    return Link(start + 1, 1, 1.0)
                continue
            if statistic == "sum":
                parts = cells[: place + 1][-_PARTS_COMPARED:]
                chance = sheet.chance_of_sums(values[place], sums[place], counts[place], parts)
            else:
                chance = sheet.chance_of_means(values[place], sums[place] / counts[place])
            if chance * place <= _PLAUSIBLE:
                return Link(start + place + 1, place + 1, chance * place)
        seen, size = size, 8 * size
    return None
