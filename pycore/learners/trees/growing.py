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
_LAST_BIN = 255
_CELLS_AT_ONCE = 50_000  # so that the work stays in cache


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


def _steps(children: Array, cuts: Array) -> Array:
    """Added to one of these, a bin above the cut carries into the byte of the first child."""
    steps: Array = (children << 8) + (_LAST_BIN - cuts)
    return steps


def _one_level_down(bins: Array, rows: Array, nodes: Array, axes: Array, steps: Array) -> Array:
    """The child that each of these rows goes to. One that is at a leaf stays there."""
    children = pick(steps, nodes)
    children += pick(bins, pick(axes * bins.shape[1], nodes) + rows)
    children >>= 8
    return children


def leaves_of(bins: Array, tree: Tree, depth: int, done: Progress) -> Work[Array]:
    leaves, steps = (
        np.zeros(bins.shape[1], np.intp),
        _steps(first_children(tree.axes != LEAF), tree.cuts),
    )
    for span in spans(len(leaves), _CELLS_AT_ONCE) if len(tree.axes) > 1 else ():
        rows = np.arange(span.start, span.stop)
        for _ in range(depth):
            leaves[span] = _one_level_down(bins, rows, leaves[span], tree.axes, steps)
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
    sums = np.empty((len(packed), count, axes, width))
    for some in spans(axes, max(1, _CELLS_AT_ONCE // rows)):
        size = some.stop - some.start
        cells = bins[some] + np.arange(0, size * width, width)[:, None]
        if nodes is not None:
            cells += nodes * (size * width)
        for output, weights in enumerate(packed):
            repeated = weights[None].repeat(size, axis=0).ravel()
            counted = np.bincount(cells.ravel(), repeated, count * size * width)
            sums[output, :, some] = counted.reshape(count, size, width)
    return sums.cumsum(axis=3)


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
    steps, node_of_row = _steps(np.arange(size), cuts), np.zeros(len(all_rows), np.intp)
    if not len(bins):
        return Tree(axes[:1], cuts[:1]), node_of_row
    whole, width = as_whole_numbers(residuals), int(bins.max()) + 1
    mean_square = math.fsum((whole * whole).mean(axis=1).astype(np.float32))
    # Each row adds a small fraction too, so that one pass both sums and counts.
    one_row = 0.5 ** whole.shape[1].bit_length()
    packed = whole + one_row
    searched = slice(whole.shape[1])
    below = _histograms(bins[:, searched], packed, None, 1, width)
    start, end = 0, 1  # the nodes of this level
    for level in range(1, depth + 1):
        gains, first = _gains(below, one_row, prior_rows)
        if agreement:
            gains += (agreement * gains.sum(axis=0)) * (gains > 0)
        by_axis = gains.max(axis=2)
        is_useful = by_axis > 1e-9 * mean_square
        if noise is not None:
            by_axis += mean_square * noise[start:end]
        split = is_useful.any(axis=1).nonzero()[0]
        if not len(split):
            break
        axis = (by_axis * is_useful).argmax(axis=1)[split]
        cut = gains[split, axis].argmax(axis=1)
        parents, firsts = start + split, np.arange(0, 2 * len(split), 2)
        axes[parents], cuts[parents], steps[parents] = axis, cut, _steps(end + firsts, cut)
        start, end = end, end + 2 * len(split)
        node_of_row = _one_level_down(bins, all_rows, node_of_row, axes, steps)
        if level == depth:
            break

        # Only the smaller of each pair of children is counted.
        smaller = firsts + (2 * first[split, axis, cut] > first[split, 0, -1])
        pair_of_node = np.full(end, -1)
        pair_of_node[start + smaller] = firsts // 2
        pair_of_row = pick(pair_of_node, node_of_row[searched])
        rows = (pair_of_row >= 0).nonzero()[0]
        counted = _histograms(
            pick(bins, rows, 1), pick(packed, rows, 1), pick(pair_of_row, rows), len(split), width
        )
        of_parents, below = below[:, split], np.empty((len(whole), end - start, len(bins), width))
        below[:, smaller] = counted
        below[:, smaller ^ 1] = of_parents - counted
        if len(all_rows) > _CELLS_AT_ONCE:
            yield done
    return Tree(axes[:end], cuts[:end]), node_of_row
