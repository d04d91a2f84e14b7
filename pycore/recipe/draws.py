"""One column's equation in multiple imputation. Each draw takes the regression's coefficients from
their posterior, and then a value for each gap: without the first, the imputations would vary too
little.

A design has a row for each case. Its columns are ones, then standardised numbers and 0/1 terms.
"""

from typing import NamedTuple

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.distributions import center_and_scale
from pycore.plain import Array
from pycore.randomness import Random
from pycore.work import Progress, Work, row_spans

STAGE = "Imputing the gaps"
# Weak normal priors keep a level that is predicted perfectly from infinite log odds.
_INTERCEPT_DEVIATION, _SLOPE_DEVIATION = 10.0, 2.5
_CURVATURE_ROWS = 20_000
_QUANTILES, _MOST_BANDS = 20, 60
_ROWS_TO_SEE_A_SHAPE = 500


class Related:
    """The groups of the rows with a value, and of those with a gap. Related rows tell less about
    the coefficients than as many strangers would, and their gaps err alike."""

    def __init__(self, groups: Array, known: Array, gaps: Array) -> None:
        self._known, self._gaps = groups[known], groups[gaps]
        self._count = int(groups.max()) + 1
        sizes = np.bincount(self._known)
        self._pairs = float(sizes @ (sizes - 1.0))
        self._repeated = 1 - np.count_nonzero(sizes) / len(self._known)

    def weights(self, random: Random) -> Array:
        """For each row's gradient, the same within a group, as in a wild bootstrap."""
        weights: Array = random.normal(self._count)[self._known] * self._repeated**0.5
        return weights

    def sharing(self, own: Array, of_groups: Array, errors: Array, random: Random) -> Array:
        """Gaps take their group's random number as often as makes them as alike as `errors`."""
        squares = float((errors**2).sum())
        products = sum(float((np.bincount(self._known, e) ** 2).sum()) for e in errors) - squares
        likeness = products * len(self._known) / max(self._pairs * squares, 1e-300)
        shares = random.uniform(len(own)) ** 2 < likeness
        return np.where(shares, of_groups[self._gaps], own)

    def __len__(self) -> int:
        return self._count


def inverse_root(curvature: Array) -> Array:
    """L with L Lᵀ its inverse. Cholesky's is unique, so every machine makes the same draws."""
    return np.linalg.inv(np.linalg.cholesky(curvature)).T


def chi_squared(freedom: int, random: Random) -> float:
    if freedom <= 200:
        return float((random.normal(freedom) ** 2).sum())
    spread = 2 / (9 * freedom)  # Wilson and Hilferty's cube
    return float(freedom * (1 - spread + spread**0.5 * random.normal(1)[0]) ** 3)


def ridge(size: int, rows: float, strength: float) -> Array:
    """It spares the intercept. Its floor lets predictors repeat each other exactly."""
    return np.diag(np.sign(np.arange(size)) * (strength + 1e-9 * rows))


class NumberDraws:
    """Bayesian linear regression (Rubin, 1987). Its attributes are its last fit's."""

    def __init__(self, related: Related | None, random: Random) -> None:
        self._related, self._random = related, random
        self.variance, self.fitted, self.expected = 1.0, np.zeros(0), np.zeros(0)

    def draw(self, gram: Array, wanted: Array, known: Array | None) -> Array:
        """`gram` is that of the design and then the number, over the rows that have one. With
        groups, `known` is those rows themselves. `wanted` is the design of the gaps."""
        random, rows, size = self._random, round(gram[0, 0]), len(gram) - 1
        # The prior is that a coefficient is about 1, which counts for less the closer the fit is.
        root = inverse_root(gram[:-1, :-1] + ridge(size, rows, self.variance))
        explained = gram[-1, :-1] @ root
        fitted = self.fitted = root @ explained
        squares = max(gram[-1, -1] - explained @ explained, 1e-12 * rows)
        freedom = max(rows - size, 3)
        self.variance, self.expected = squares / freedom, wanted @ fitted
        deviation = (squares / chi_squared(freedom, random)) ** 0.5
        shift, noise = deviation * random.normal(size), random.normal(len(wanted))
        if self._related and known is not None:
            errors = (known[:, -1] - known[:, :-1] @ fitted)[None]
            shift += (errors[0] * self._related.weights(random)) @ known[:, :-1] @ root
            noise = self._related.sharing(noise, random.normal(len(self._related)), errors, random)
        drawn: Array = self.expected + wanted @ (root @ shift) + deviation * noise
        return drawn


def is_plainly_normal(known: Array, expected: Array) -> bool:
    """Whether many errors about a line show no skew, tails, funnel or bend. A departure too slight
    for these score tests is as slight beside the model's standard errors, which shrink alike."""
    if len(known) < _ROWS_TO_SEE_A_SHAPE:
        return False
    error, line = standardised(known - expected), standardised(expected)
    square = error * error
    scores = (
        error * (square - 3) / 6**0.5,
        (square * (square - 6) + 3) / 24**0.5,
        (square - 1) * line / 2**0.5,
        error * standardised(line * line),
    )
    return all(abs(score.sum()) < 3 * len(known) ** 0.5 for score in scores)


def standardised(values: Array) -> Array:
    center, scale = center_and_scale(values)
    return (values - center) / scale


class Levels(NamedTuple):
    """What a gap may become. A level's log odds in a row are its `base`, plus a weighted sum of its
    `shapes`, plus each of its `scores` times a regression on that row. Both have a column for each
    level. `codes` are the levels of the rows that have one."""

    values: Array
    codes: Array
    base: Array
    scores: Array
    shapes: Array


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

    def posterior(self, known: Rows, gaps: int, done: float) -> Work[tuple[Array, Array]]:
        """Weights from it, and for each gap a place in its distribution."""
        random, root = self._random, (yield from self._fit(known, done))
        shift, places = random.normal(len(root)), random.uniform(gaps)
        if self._related:
            errors = self._chances(self._weights, known)
            errors[self.levels.codes, np.arange(len(known.design))] -= 1
            shift += self._gradient(errors * self._related.weights(random), known.design) @ root
            of_groups = random.uniform(len(self._related))
            places = self._related.sharing(places, of_groups, self.levels.scores @ errors, random)
        return self._weights + root @ shift, places

    def draw(self, weights: Array, wanted: Rows, places: Array) -> Array:
        below = np.cumsum(self._chances(weights, wanted)[:-1], axis=0)
        values: Array = self.levels.values[(places > below).sum(axis=0)]
        return values

    def count(self, drawn: Array) -> None:
        """Only the draws can tell how common the values are that nobody saw."""
        codes = np.append(self.levels.codes, np.searchsorted(self.levels.values, drawn))
        counts = np.bincount(codes, minlength=len(self.levels.values))
        self.levels = self.levels._replace(base=np.log(counts + 0.5))

    def _chances(self, weights: Array, rows: Rows) -> Array:
        """A row for each level."""
        levels = self.levels
        slopes = weights[: self._slopes].reshape(len(levels.scores), -1)
        logits = multiply(levels.scores.T, multiply(slopes, rows.design.T))
        logits += (levels.base + weights[self._slopes :] @ levels.shapes)[:, None]
        if rows.offsets is not None:
            logits += rows.offsets
        logits -= logits.max(axis=0)
        chances: Array = np.exp(np.maximum(logits, -300, out=logits), out=logits)
        chances /= chances.sum(axis=0)
        return chances

    def _gradient(self, errors: Array, design: Array) -> Array:
        slopes = multiply(multiply(self.levels.scores, errors), design)
        return np.append(slopes, self.levels.shapes @ errors.sum(axis=1))

    def _fit(self, rows: Rows, done: float) -> Work[Array]:
        """Newton's method. A gain is the step's squared length in standard errors."""
        loss, gradient = yield from self._measure(self._weights, rows, done)
        root, last_gain = self._root, 16.0 * len(gradient)
        near = 1 + len(gradient) / 20  # then one more step leaves far less than the draw adds
        for _ in range(30):
            if root is None or np.sum((gradient @ root) ** 2) > max(last_gain / 2, near):
                root = self._root = yield from self._curvature_root(rows, done)
            last_gain = float(np.sum((gradient @ root) ** 2))
            step = root @ (gradient @ root)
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
            errors = self._chances(weights, rows.take(span))
            own = self.levels.codes[span], np.arange(errors.shape[1])
            loss -= float(np.log(errors[own]).sum())
            errors[own] -= 1
            gradient += self._gradient(errors, rows.design[span])
            yield Progress(STAGE, done)
        return loss, gradient

    def _curvature_root(self, rows: Rows, done: float) -> Work[Array]:
        """The covariance of what the weights multiply, within each row."""
        (count, size), scores, shapes = rows.design.shape, self.levels.scores, self.levels.shapes
        blocks = [slice(start, start + size) for start in range(0, self._slopes, size)]
        curvature, last = np.zeros((len(self._prior),) * 2), slice(self._slopes, None)
        # A category's varies little between rows, so some of a long table's stand for all.
        most = int(np.clip(2e8 / curvature.size, 3_000, _CURVATURE_ROWS))
        if count > most and not len(shapes):
            rows = rows.take(self._random.integers(most, count))
        for span in row_spans(len(rows.design), len(curvature)):
            design, chances = rows.design[span], self._chances(self._weights, rows.take(span))
            means = (multiply(scores, chances)[:, None, :] * design.T).reshape(self._slopes, -1)
            means = np.vstack([means, multiply(shapes, chances)])
            curvature -= multiply(means, means.T)
            for a, b in np.argwhere(np.abs(scores) @ np.abs(scores).T):
                products = (scores[a] * scores[b]) @ chances
                curvature[blocks[a], blocks[b]] += multiply(design.T * products, design)
            totals = multiply(chances, design)
            across = np.hstack([(shapes * score) @ totals for score in scores])
            curvature[last, : self._slopes] += across
            curvature[: self._slopes, last] += across.T
            curvature[last, last] += (shapes * totals[:, 0]) @ shapes.T
            yield Progress(STAGE, done)
        curvature *= count / len(rows.design)
        return inverse_root(curvature + np.diag(self._prior + 1e-9 * np.abs(curvature.diagonal())))
