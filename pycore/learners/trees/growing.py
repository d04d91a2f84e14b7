"""Grow one tree, a level at a time, from histograms of the rows' residuals.

Residuals are rounded to whole numbers, whose sums are exact in any order. So a node's histogram is
its parent's less its sibling's, and every machine grows the very same tree.
"""

import math
from typing import NamedTuple

import numpy as np

from pycore.plain import Array
from pycore.table.disclosure import LEAST_ROWS
from pycore.work import Progress, Work, spans

LEAF = -1
_LAST_BIN = _LAST_BYTE = 255
_ROWS_AT_ONCE, _CELLS_IN_CACHE = 50_000, 16_000
_LEAST_TO_TRANSLATE = 1_500


class Tree(NamedTuple):
    """Its nodes level by level. Children come in pairs, in the order of their parents.

    A row goes to the second child if its bin on the node's axis is above the node's cut.
    """

    axes: Array  # LEAF where there is no question
    cuts: Array


def pick(values: Array, places: Array, axis: int | None = None) -> Array:
    """For places that are known to exist. Unchecked, it is nearly twice as fast in a browser."""
    return values.take(places, axis, mode="wrap")


def first_children(is_split: Array) -> Array:
    """Of each node of one tree. A leaf leads to itself."""
    return np.where(is_split, 2 * is_split.cumsum() - 1, np.arange(len(is_split)))


def _look_up(table: Array, nodes: Array, most: int) -> Array:
    """`table[nodes]`, for whole numbers up to `most`. Many bytes are far quicker to translate."""
    if len(nodes) < _LEAST_TO_TRANSLATE or max(len(table) - 1, most) > _LAST_BYTE:
        return pick(table, nodes)
    keys = bytearray(nodes.astype(np.uint8, copy=False).data)
    found = keys.translate(table.astype(np.uint8).tobytes().ljust(_LAST_BYTE + 1))
    return np.frombuffer(found, np.uint8)


def _one_level_down(bins: Array, rows: Array, nodes: Array, tree: Tree) -> Array:
    """The child that each of these rows goes to. One that is at a leaf stays there."""
    places = _look_up(np.maximum(tree.axes, 0), nodes, len(bins)).astype(np.intp, copy=False)
    places *= bins.shape[1]
    places += rows
    is_above = pick(bins, places) > _look_up(tree.cuts, nodes, _LAST_BIN)
    children = _look_up(first_children(tree.axes != LEAF), nodes, len(tree.axes))
    children += is_above.view(np.uint8)
    return children


def leaves_of(bins: Array, tree: Tree, depth: int, done: Progress) -> Work[Array]:
    leaves = np.zeros(bins.shape[1], np.intp)
    for span in spans(len(leaves), _ROWS_AT_ONCE) if len(tree.axes) > 1 else ():
        rows, nodes = np.arange(span.start, span.stop), leaves[span]
        for _ in range(depth):
            nodes = _one_level_down(bins, rows, nodes, tree)
        leaves[span] = nodes
        yield done
    return leaves


def as_whole_numbers(residuals: Array) -> Array:
    """Scaled by a power of two, so that a float holds their sum and their count side by side."""
    rows = residuals.shape[1]
    room = min(2.0 ** (51 - rows.bit_length()), 2.0**20 * rows)
    total = float(np.abs(residuals).sum(axis=1).max())
    return np.rint(residuals * math.ldexp(1, math.frexp(room / max(total, 1e-30))[1] - 1))


def _histograms(bins: Array, packed: Array, nodes: Array | None, count: int, width: int) -> Array:
    """Sums up to and including each bin, by output, node, axis and bin."""
    axes, rows = bins.shape
    at_once = min(axes, max(1, _CELLS_IN_CACHE // rows))
    # The axes that are counted at once have their histograms end to end.
    starts = np.arange(at_once)[:, None] * (count * width)
    if nodes is not None:
        starts = starts + nodes.astype(np.intp) * width
    repeated = packed if at_once == 1 else np.concatenate([packed] * at_once, axis=1)
    sums = np.empty((len(packed), axes, count, width))
    for some in spans(axes, at_once):
        cells = bins[some].astype(np.intp, order="C")
        cells += starts[: len(cells)]
        for weights, found in zip(repeated, sums[:, some], strict=True):
            counted = np.bincount(cells.ravel(), weights[: cells.size], found.size)
            found[:] = counted.reshape(found.shape)
    return sums.cumsum(axis=3).swapaxes(1, 2)


def _gains(below: Array, one_row: float, prior_rows: float) -> tuple[Array, Array]:
    """How much each cut lowers the residuals' sum of squares, and the rows on its first side.

    With n rows on one side and m on the other, that is (their sum - n × mean)² (n + m) / (n m).
    """
    sums = np.floor(below)
    first = below[0] - sums[0]
    first *= 1 / one_row
    rows = first[:, :1, -1:]
    sums -= first * (sums[:, :, :1, -1:] / rows)
    sums *= sums
    products = first * (rows - first)
    has_enough_rows = products >= LEAST_ROWS * np.maximum(rows - LEAST_ROWS, LEAST_ROWS)
    products *= 1 / rows
    products += prior_rows
    gains = (sums[0] if len(sums) == 1 else sums.sum(axis=0)) / products
    gains *= has_enough_rows
    return gains, first


def grow(
    bins: Array,
    residuals: Array,
    depth: int,
    *,
    prior_rows: float = 1e-9,
    agreement: float = 0.0,
    noise: Array | None = None,
    done: Progress,
) -> Work[tuple[Tree, Array]]:
    """The tree, and the leaf of every row. Only the first rows, which have residuals, choose it.

    `prior_rows` count against a small leaf. With `agreement`, a cut is credited that many times
    with its gain in all of its level's nodes, which tells a pattern from one node's accident.
    `noise` is added to each axis's best gain in each node, in units of the mean squared residual.
    """
    size, all_rows = 2 ** (depth + 1), np.arange(bins.shape[1])
    axes, cuts = np.full(size, LEAF), np.full(size, _LAST_BIN)
    node_of_row = np.zeros(len(all_rows), np.intp)
    if not len(bins):
        return Tree(axes[:1], cuts[:1]), node_of_row
    whole, width = as_whole_numbers(residuals), int(bins.max()) + 1
    mean_square = math.fsum((whole * whole).mean(axis=1).astype(np.float32))
    # Each row adds a small fraction too, so that one pass both sums and counts.
    one_row = 0.5 ** whole.shape[1].bit_length()
    packed = whole + one_row
    searched = slice(whole.shape[1])
    below = _histograms(bins[:, searched], packed, None, 1, width)
    by_row = bins[:, searched].T.copy()  # so that a row's bins are picked in one move
    start, end = 0, 1  # the nodes of this level
    for level in range(1, depth + 1):
        gains, first = _gains(below, one_row, prior_rows)
        if agreement:
            gains += (agreement * gains.sum(axis=0)) * (gains > 0)
        best_cuts = gains.argmax(axis=2)
        by_axis = pick(gains, best_cuts + np.arange(0, gains.size, width).reshape(best_cuts.shape))
        is_useful = by_axis > 1e-9 * mean_square
        if noise is not None:
            by_axis += mean_square * noise[start:end]
        split = np.flatnonzero(is_useful.any(axis=1))
        if not len(split):
            break
        axis = (by_axis * is_useful).argmax(axis=1)[split]
        cut = best_cuts[split, axis]
        parents, firsts = start + split, np.arange(0, 2 * len(split), 2)
        axes[parents], cuts[parents] = axis, cut
        start, end = end, end + 2 * len(split)
        node_of_row = _one_level_down(bins, all_rows, node_of_row, Tree(axes[:end], cuts[:end]))
        if level == depth:
            break

        # Only the smaller of each pair of children is counted.
        smaller = firsts + (2 * first[split, axis, cut] > first[split, 0, -1])
        pairs = len(split)
        pair_of_node = np.full(end, pairs)
        pair_of_node[start + smaller] = np.arange(pairs)
        pair_of_row = _look_up(pair_of_node, node_of_row[searched], pairs)
        rows = (pair_of_row < pairs).nonzero()[0]
        counted = _histograms(
            pick(by_row, rows, 0).T, pick(packed, rows, 1), pick(pair_of_row, rows), pairs, width
        )
        of_parents, below = below[:, split], np.empty((len(whole), end - start, len(bins), width))
        below[:, smaller] = counted
        below[:, smaller ^ 1] = of_parents - counted
        if len(all_rows) > _ROWS_AT_ONCE:
            yield done
    return Tree(axes[:end], cuts[:end]), node_of_row.astype(np.intp)
