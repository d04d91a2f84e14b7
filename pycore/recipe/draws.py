"""One column's equation in multiple imputation. Each draw takes the regression's coefficients from
their posterior, and then a value for each gap: without the first, the imputations would vary too
little.

A design has a row for each case. Its columns are ones, then standardised numbers and 0/1 terms.
"""

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.plain import Array
from pycore.randomness import Random
from pycore.work import Progress, Work, row_spans

STAGE = "Imputing the gaps"
_CURVATURE_ROWS = 20_000
# Weak normal priors keep a level that is predicted perfectly from infinite log odds.
_INTERCEPT_DEVIATION, _SLOPE_DEVIATION = 10.0, 2.5


class Related:
    """The groups of the rows with a value, and of those with a gap. Related rows tell less about
    the coefficients than as many strangers would, and their gaps err alike."""

    def __init__(self, groups: Array, is_gap: Array) -> None:
        self._known, self._gaps = groups[~is_gap], groups[is_gap]
        self._count = int(groups.max()) + 1
        sizes = np.bincount(self._known)
        self._pairs = float(sizes @ (sizes - 1.0))
        self._repeated = 1 - np.count_nonzero(sizes) / len(self._known)

    def gradient_noise(self, design: Array, errors: Array, random: Random) -> Array:
        """The groups' gradients with random weights, as in a wild bootstrap."""
        weights = random.normal(self._count)[self._known] * self._repeated**0.5
        return multiply(errors * weights, design)

    def sharing(self, own: Array, of_groups: Array, errors: Array, random: Random) -> Array:
        """Gaps take their group's random number as often as makes them as alike as `errors`."""
        squares = float((errors**2).sum())
        products = sum(float((np.bincount(self._known, e) ** 2).sum()) for e in errors) - squares
        likeness = products * len(self._known) / max(self._pairs * squares, 1e-300)
        shares = random.uniform(len(own)) ** 2 < likeness
        return np.where(shares, of_groups[self._gaps], own)

    def __len__(self) -> int:
        return self._count


def _root(curvature: Array) -> Array:
    """L with L Lᵀ its inverse. Cholesky's is unique, so every machine makes the same draws."""
    return np.linalg.inv(np.linalg.cholesky(curvature)).T


def _chi_squared(freedom: int, random: Random) -> float:
    if freedom <= 200:
        return float((random.normal(freedom) ** 2).sum())
    spread = 2 / (9 * freedom)  # Wilson and Hilferty's cube
    return float(freedom * (1 - spread + spread**0.5 * random.normal(1)[0]) ** 3)


def ridge(size: int, rows: float, strength: float) -> Array:
    """It spares the intercept. Its floor lets predictors repeat each other exactly."""
    return np.diag(np.sign(np.arange(size)) * (strength + 1e-9 * rows))


class NumberDraws:
    """Bayesian linear regression (Rubin, 1987)."""

    def __init__(self, related: Related | None, random: Random) -> None:
        self._related, self._random = related, random
        self._variance = 1.0

    def draw(self, gram: Array, wanted: Array, known: Array | None) -> Array:
        """`gram` is that of the design and then the number, over the rows that have one. With
        groups, `known` is those rows themselves. `wanted` is the design of the gaps."""
        random, rows, size = self._random, round(gram[0, 0]), len(gram) - 1
        # The prior is that a coefficient is about 1, which counts for less the closer the fit is.
        root = _root(gram[:-1, :-1] + ridge(size, rows, self._variance))
        explained = gram[-1, :-1] @ root
        fitted = root @ explained
        squares = max(gram[-1, -1] - explained @ explained, 1e-12 * rows)
        freedom = max(rows - size, 3)
        self._variance = squares / freedom
        deviation = (squares / _chi_squared(freedom, random)) ** 0.5
        shift, noise = deviation * random.normal(size), random.normal(len(wanted))
        if self._related and known is not None:
            errors = (known[:, -1] - known[:, :-1] @ fitted)[None]
            shift += self._related.gradient_noise(known[:, :-1], errors, random)[0] @ root
            noise = self._related.sharing(noise, random.normal(len(self._related)), errors, random)
        drawn: Array = wanted @ (fitted + root @ shift) + deviation * noise
        return drawn


class SkewedDraws:
    """For a skewed number, which no straight line fits in all rows at once.

    Each row that has a value counts by its odds of having had a gap, so the line is the one that
    suits the gaps. That gets means and covariances right, which is all that least squares needs,
    but does a logistic fit no good. The coefficients vary as in a wild bootstrap.
    """

    def __init__(self, is_gap: Array, size: int, related: Related | None, random: Random) -> None:
        self._related, self._random = related, random
        self._gaps = LevelDraws(np.sort(is_gap).astype(np.intp), size, None, random)
        self._variance = 1.0

    def draw(self, known: Array, wanted: Array, done: float) -> Work[Array]:
        """`known` is the design and then the number, in the rows that have one."""
        random, design, (rows, size) = self._random, known[:, :-1], known[:, :-1].shape
        logits = yield from self._gaps.logits(np.vstack([design, wanted]), done)
        odds = np.exp(logits[0, :rows] - logits[0, :rows].max())
        odds = np.minimum(odds / odds.mean(), rows**0.5)  # so that no row decides alone
        odds /= odds.mean()
        gram = multiply(known.T * odds, known)
        root = _root(gram[:-1, :-1] + ridge(size, rows, self._variance))
        fitted = root @ (gram[-1, :-1] @ root)
        errors = known[:, -1] - design @ fitted
        freedom = max(round(rows / float((odds**2).mean())) - size, 3)
        widening = 1 + size / freedom  # residuals are smaller than errors
        self._variance = max(float((odds * errors**2).mean()) * widening, 1e-12)
        pull, noise = (odds * errors * random.normal(rows)) @ design, random.normal(len(wanted))
        if self._related:
            pull += self._related.gradient_noise(design, (odds * errors)[None], random)[0]
            of_groups = random.normal(len(self._related))
            noise = self._related.sharing(noise, of_groups, errors[None], random)
        deviation = (self._variance * freedom / _chi_squared(freedom, random)) ** 0.5
        drawn: Array = wanted @ (fitted + widening * root @ (pull @ root)) + deviation * noise
        return drawn


class LevelDraws:
    """Multinomial logistic regression, with the normal approximation to its posterior. Each fit
    starts from the last, and keeps its curvature for as long as that serves."""

    def __init__(self, codes: Array, size: int, related: Related | None, random: Random) -> None:
        self._related, self._random = related, random
        counts = np.bincount(codes)
        self._codes, self._later = codes, np.arange(1, len(counts))[:, None]
        self._weights = np.zeros((len(counts) - 1, size))
        self._weights[:, 0] = np.log((counts[1:] + 0.5) / (counts[0] + 0.5))
        self._prior = np.full(self._weights.shape, _SLOPE_DEVIATION**-2)
        self._prior[:, 0] = _INTERCEPT_DEVIATION**-2
        self._root: Array | None = None

    def draw(self, known: Array, wanted: Array, done: float) -> Work[Array]:
        """A level for each row of `wanted`. `known` is the design of the rows that have one."""
        random, root = self._random, (yield from self._fit(known, done))
        shift, places = random.normal(len(root)), random.uniform(len(wanted))
        if self._related:
            errors = _chances(self._weights, known)[1:] - (self._codes == self._later)
            shift += self._related.gradient_noise(known, errors, random).ravel() @ root
            of_groups = random.uniform(len(self._related))
            places = self._related.sharing(places, of_groups, errors, random)
        chances = _chances(self._weights + (root @ shift).reshape(self._weights.shape), wanted)
        levels: Array = (places > np.cumsum(chances[:-1], axis=0)).sum(axis=0)
        return levels

    def logits(self, design: Array, done: float) -> Work[Array]:
        """Of each later level against the first, as fitted to the rows that have one."""
        yield from self._fit(design, done)
        return multiply(self._weights, design.T)

    def _fit(self, design: Array, done: float) -> Work[Array]:
        """Newton's method. A gain is the step's squared length in standard errors."""
        loss, gradient = yield from self._measure(self._weights, design, done)
        root, last_gain = self._root, 16.0 * len(gradient)
        near = 1 + len(gradient) / 20  # then one more step leaves far less than the draw adds
        for _ in range(30):
            if root is None or np.sum((gradient @ root) ** 2) > max(last_gain / 2, near):
                root = self._root = yield from self._curvature_root(design, done)
            last_gain = float(np.sum((gradient @ root) ** 2))
            step = (root @ (gradient @ root)).reshape(self._weights.shape)
            if last_gain < near:
                self._weights = self._weights - step
                break
            for halvings in range(20):
                trial = self._weights - step / 2**halvings
                measured = yield from self._measure(trial, design, done)
                if measured[0] < loss:
                    break
            self._weights, (loss, gradient) = trial, measured
        assert root is not None
        return root

    def _measure(self, weights: Array, design: Array, done: float) -> Work[tuple[float, Array]]:
        loss, gradient = float((self._prior * weights**2).sum()) / 2, self._prior * weights
        for span in row_spans(len(design), sum(weights.shape)):
            chances, codes = _chances(weights, design[span]), self._codes[span]
            loss -= float(np.log(chances[codes, np.arange(len(codes))] + 1e-300).sum())
            gradient += multiply(chances[1:] - (codes == self._later), design[span])
            yield Progress(STAGE, done)
        return loss, gradient.ravel()

    def _curvature_root(self, design: Array, done: float) -> Work[Array]:
        """It varies little between rows, so some of a long table's stand for all."""
        others, size = self._weights.shape
        most = int(np.clip(2e8 / (others * size) ** 2, 3_000, _CURVATURE_ROWS))
        chosen = design if len(design) <= most else design[self._random.integers(most, len(design))]
        curvature = np.zeros((others * size, others * size))
        for span in row_spans(len(chosen), others * size):
            rows = chosen[span]
            weighted = _chances(self._weights, rows)[1:, None, :] * rows.T
            flat = weighted.reshape(others * size, -1)
            curvature -= multiply(flat, flat.T)
            for level, block in enumerate(weighted):
                own = slice(level * size, (level + 1) * size)
                curvature[own, own] += multiply(block, rows)
            yield Progress(STAGE, done)
        return _root(curvature * len(design) / len(chosen) + np.diag(self._prior.ravel()))


def _chances(weights: Array, design: Array) -> Array:
    """A row for each level. The first has a logit of 0."""
    logits = np.vstack([np.zeros(len(design)), multiply(weights, design.T)])
    chances: Array = np.exp(logits - logits.max(axis=0))
    chances /= chances.sum(axis=0)
    return chances
