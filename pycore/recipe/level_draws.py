"""Draws of a gap from among levels: a category's own, or narrow bands of a number.

A design has a row for each case. Its columns are ones, then standardised numbers and 0/1 terms.
"""

from typing import NamedTuple

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.draws import STAGE, NumberDraws, Related, inverse_root
from pycore.work import Progress, Work, row_spans

# Weak normal priors keep a level that is predicted perfectly from infinite log odds.
_INTERCEPT_DEVIATION, _SLOPE_DEVIATION = 10.0, 2.5
_CURVATURE_ROWS = 20_000
_QUANTILES, _MOST_BANDS = 20, 60
_WIDEST_LOG_ODDS = 300  # so that a product of two chances is still an ordinary float


class Levels(NamedTuple):
    """What a gap may become. A level's log odds in a row are its `base`, plus a weighted sum of its
    `shapes`, plus each of its `scores` times a regression on that row. Both have a column for each
    level. `codes` are the levels of the rows that have one."""

    values: Array
    codes: Array
    base: Array
    scores: Array
    shapes: Array

    @property
    def is_category(self) -> bool:
        """Its scores just pick out each level but the first, which needs no product."""
        return not len(self.shapes)

    def logits(self, regressions: Array, base: Array) -> Array:
        """A row for each level, from a row for each score."""
        if self.is_category:
            logits = np.vstack([np.zeros(regressions.shape[1]), regressions])
            logits += base[:, None]
            return logits
        with_ones = np.vstack([regressions, np.ones(regressions.shape[1])])
        return multiply(np.column_stack([*self.scores, base]), with_ones)

    def scored(self, by_level: Array) -> Array:
        """A row for each score, from a row for each level."""
        return by_level[1:] if self.is_category else multiply(self.scores, by_level)


def levels_of_category(known: Array) -> Levels:
    """Multinomial logistic regression: each level but the first has a regression of its own."""
    values, codes, counts = np.unique(known, return_inverse=True, return_counts=True)
    return Levels(
        values, codes, np.log(counts), np.eye(len(values))[1:], np.zeros((0, len(values)))
    )


def beyond_range(known: Array, line: NumberDraws) -> Array:
    """Where gaps go with the outcome, a number's greatest values may all be missing. These are
    values to try for them. A skewed number's line falls short there."""
    error = line.variance**0.5
    low, high = known.min() - error, known.max() + error
    if low < 1.2 * line.expected.min() and 1.2 * line.expected.max() < high:
        return np.zeros(0)
    reach = np.outer((1.0, 1.2, 1.4, 1.7), line.expected).ravel()
    beyond: Array = reach[(reach < low) | (reach > high)]
    return beyond


def levels_of_number(known: Array, beyond: Array, variance: float) -> Levels:
    """Narrow bands of a standardised number, each standing for its mean.

    The number keeps its own distribution, whatever that is, and the other columns tilt it towards
    high or low values and ranks: a semiparametric odds ratio model. A normal linear
    regression is a special case. `variance` is what a line leaves unexplained.
    """
    ordered, width = np.sort(known), variance**0.5
    quantiles = ordered[len(known) * np.arange(1, _QUANTILES) // _QUANTILES]
    points = np.concatenate([known, beyond])
    while len(np.unique(np.round(points / width))) > _MOST_BANDS:
        width *= 1.5
    # A value that fills several quantiles, as 0 may, has a band to itself.
    heaps = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    bands = np.round(points / width) + np.searchsorted(quantiles, points)
    bands += np.searchsorted(heaps, points, side="right")
    codes = np.unique(bands, return_inverse=True)[1]
    counts = np.bincount(codes[: len(known)], minlength=codes.max() + 1)
    values = np.bincount(codes, points) / np.bincount(codes)
    ranks = (np.cumsum(counts) - counts / 2) / len(known) - 0.5
    seen = np.clip(values, ordered[0], ordered[-1])  # beyond them, only the outcome can tell
    # On these scales one prior suits a loose regression and a close one.
    scores = np.array([seen / variance, ranks])
    shapes = np.vstack([seen**2 / variance, np.eye(len(values)) / _SLOPE_DEVIATION])
    return Levels(values, codes[: len(known)], np.log(counts + 0.5), scores, shapes)


class Rows(NamedTuple):
    """`offsets` adds to each level's log odds, in each row of the design."""

    design: Array
    offsets: Array | None

    def take(self, rows: slice | Array) -> "Rows":
        return Rows(self.design[rows], None if self.offsets is None else self.offsets[:, rows])


class LevelDraws:
    """With the normal approximation to the posterior. Each fit starts from the last, and keeps its
    curvature for as long as that serves. The weights are the scores' regressions, then the shapes'.
    """

    def __init__(self, levels: Levels, size: int, related: Related | None, random: Random) -> None:
        self.levels, self._related, self._random = levels, related, random
        self._slopes = len(levels.scores) * size
        self._weights = np.zeros(self._slopes + len(levels.shapes))
        self._prior = np.full(len(self._weights), _SLOPE_DEVIATION**-2)
        self._prior[: self._slopes : size] = _INTERCEPT_DEVIATION**-2
        self._root: Array | None = None
        self._greatest_score = float(np.abs(levels.scores).sum(axis=0).max())

    def posterior(self, known: Rows, gaps: int, done: float) -> Work[tuple[Array, Array]]:
        """Weights from it, and for each gap a place in its distribution."""
        random, root = self._random, (yield from self._fit(known, done))
        shift, places = random.normal(len(root)), random.uniform(gaps)
        if self._related:
            errors = self._chances(self._weights, known)
            errors[self.levels.codes, np.arange(len(known.design))] -= 1
            shift += self._gradient(errors, self._related.weights(random), known.design) @ root
            of_groups = random.uniform(len(self._related))
            places = self._related.sharing(places, of_groups, self.levels.scored(errors), random)
        return self._weights + root @ shift, places

    def draw(self, weights: Array, wanted: Rows, places: Array) -> Array:
        below = np.cumsum(self._odds(weights, wanted), axis=0)
        values: Array = self.levels.values[(places * below[-1] > below[:-1]).sum(axis=0)]
        return values

    def count(self, drawn: Array) -> None:
        """Only the draws can tell how common the values are that nobody saw."""
        codes = np.append(self.levels.codes, np.searchsorted(self.levels.values, drawn))
        counts = np.bincount(codes, minlength=len(self.levels.values))
        self.levels = self.levels._replace(base=np.log(counts + 0.5))

    def _odds(self, weights: Array, rows: Rows) -> Array:
        """A row for each level, in proportion to its chances."""
        levels = self.levels
        slopes = weights[: self._slopes].reshape(len(levels.scores), -1)
        regressions = multiply(slopes, rows.design.T)
        base = levels.base + weights[self._slopes :] @ levels.shapes
        logits = levels.logits(regressions, base)
        reach = self._greatest_score * np.abs(regressions).max() + np.abs(base).max()
        if rows.offsets is not None:
            logits += rows.offsets
        if rows.offsets is not None or 2 * reach > _WIDEST_LOG_ODDS:
            logits -= logits.max(axis=0)
            np.maximum(logits, -_WIDEST_LOG_ODDS, out=logits)
        odds: Array = np.exp(logits, out=logits)
        return odds

    def _chances(self, weights: Array, rows: Rows) -> Array:
        chances = self._odds(weights, rows)
        chances *= 1 / chances.sum(axis=0)
        return chances

    def _gradient(self, errors: Array, counts: Array, design: Array) -> Array:
        """Each row's errors count as much as `counts` says."""
        slopes = multiply(self.levels.scored(errors) * counts, design)
        if self.levels.is_category:
            return slopes.ravel()
        return np.append(slopes, self.levels.shapes @ multiply(errors, counts[:, None]))

    def _fit(self, rows: Rows, done: float) -> Work[Array]:
        """Newton's method. A gain is the step's squared length in standard errors."""
        loss, gradient = yield from self._measure(self._weights, rows, done)
        root, last_gain = self._root, 16.0 * len(gradient)
        near = 1 + len(gradient) / 20  # then one more step leaves far less than the draw adds
        for _ in range(30):
            if root is None or np.sum((pull := gradient @ root) ** 2) > max(last_gain / 2, near):
                root = self._root = yield from self._curvature_root(rows, done)
                pull = gradient @ root
            last_gain, step = float(pull @ pull), root @ pull
            if last_gain < near:
                self._weights = self._weights - step
                break
            for halvings in range(20):
                trial = self._weights - step / 2**halvings
                measured = yield from self._measure(trial, rows, done)
                if measured[0] < loss:
                    break
            self._weights, (loss, gradient) = trial, measured
        assert root is not None
        return root

    def _measure(self, weights: Array, rows: Rows, done: float) -> Work[tuple[float, Array]]:
        loss, gradient = float(self._prior @ weights**2) / 2, self._prior * weights
        for span in row_spans(len(rows.design), len(self.levels.values) + rows.design.shape[1]):
            odds = self._odds(weights, rows.take(span))
            totals = odds.sum(axis=0)
            own = self.levels.codes[span], np.arange(len(totals))
            loss -= float(np.log(odds[own] / totals).sum())
            odds[own] -= totals  # they are now the errors, times the totals
            gradient += self._gradient(odds, 1 / totals, rows.design[span])
            yield Progress(STAGE, done)
        return loss, gradient

    def _curvature_root(self, rows: Rows, done: float) -> Work[Array]:
        """The covariance of what the weights multiply, within each row."""
        count, sum_over = len(rows.design), self._curvature_of_bands
        if self.levels.is_category:
            sum_over = self._curvature_of_category
            # It varies little between rows, so some of a long table's stand for all.
            most = int(np.clip(2e8 / len(self._prior) ** 2, 3_000, _CURVATURE_ROWS))
            if count > most:
                rows = rows.take(self._random.integers(most, count))
        curvature = np.zeros((len(self._prior),) * 2)
        for span in row_spans(len(rows.design), len(curvature)):
            curvature += sum_over(rows.design[span], self._chances(self._weights, rows.take(span)))
            yield Progress(STAGE, done)
        curvature *= count / len(rows.design)
        return inverse_root(curvature + np.diag(self._prior + 1e-9 * np.abs(curvature.diagonal())))

    def _curvature_of_category(self, design: Array, chances: Array) -> Array:
        later, size = np.arange(len(chances) - 1), design.shape[1]
        means = _each_times(chances[1:], design)
        curvature = multiply(means, means.T)
        curvature *= -1
        blocks = curvature.reshape(len(later), size, len(later), size)
        blocks[later, :, later] += multiply(means, design).reshape(-1, size, size)
        return curvature

    def _curvature_of_bands(self, design: Array, chances: Array) -> Array:
        scores, shapes = self.levels.scores, self.levels.shapes
        means = multiply(scores, chances)
        rows = []
        for score, mean in zip(scores, means, strict=True):
            covariances = multiply(scores * score, chances) - means * mean
            with_slopes = multiply(_each_times(covariances, design), design)
            with_levels = multiply(chances * (score[:, None] - mean), design)
            rows.append(np.vstack([with_slopes, multiply(shapes, with_levels)]).T)
        slopes = np.vstack(rows)
        of_levels = np.diag(chances.sum(axis=1)) - multiply(chances, chances.T)
        of_shapes = multiply(multiply(shapes, of_levels), shapes.T)
        return np.vstack([slopes, np.hstack([slopes[:, self._slopes :].T, of_shapes])])


def _each_times(factors: Array, design: Array) -> Array:
    """A row for each of the factors times each of the design's columns."""
    products: Array = factors[:, None, :] * np.ascontiguousarray(design.T)
    return products.reshape(-1, len(design))
