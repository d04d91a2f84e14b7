"""One column's equation in multiple imputation. Each draw takes the regression's coefficients from
their posterior, and then a value for each gap: without the first, the imputations would vary too
little.

A design has a row for each case. Its columns are ones, then standardised numbers and 0/1 terms.
"""

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.distributions import center_and_scale
from pycore.plain import Array
from pycore.randomness import Random

STAGE = "Imputing the gaps"
_ROWS_TO_SEE_A_SHAPE = 500
_MOST_FACTORED_WHOLE = 48  # a larger matrix goes by halves, since products are far quicker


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
    if len(curvature) <= _MOST_FACTORED_WHOLE:
        return np.linalg.inv(np.linalg.cholesky(curvature)).T
    half, root = len(curvature) // 2, np.zeros(curvature.shape)
    first = root[:half, :half] = inverse_root(curvature[:half, :half])
    across = multiply(first.T, curvature[:half, half:])
    second = root[half:, half:] = inverse_root(curvature[half:, half:] - multiply(across.T, across))
    root[:half, half:] = -multiply(multiply(first, across), second)
    return root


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
