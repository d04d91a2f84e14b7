"""How well each value that a gap might have explains its row's outcome, by the very model that is
to be fitted (Bartlett, Seaman, White and Carpenter, 2015)."""

import numpy as np

from pycore.backends.interface import POISSON_DEVIANCE, SQUARED_ERROR
from pycore.backends.numpy.product import multiply
from pycore.distributions import center_and_scale
from pycore.outcomes import Outcome
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.draws import STAGE, chi_squared, inverse_root
from pycore.recipe.recipe import Recipe
from pycore.work import Progress, Work, row_spans

_ROWS_FOR_EACH_WEIGHT, _MOST_WEIGHTS = 5, 300
_PRIOR = 0.04  # the precision of a standardised term's weight: enough to keep it finite
_NUDGE = 1e-3


class Likelihood:
    """`curved` are the features of which the steps make new terms.
    `terms` are always the features' own, with a column for each of `cases`."""

    def __init__(self, recipe: Recipe, outcome: Outcome, targets: Array, random: Random) -> None:
        self._recipe, self._outcome, self._targets, self._random = recipe, outcome, targets, random
        self._fitted = self._weights = np.zeros((outcome.equations, len(recipe.terms) + 1))
        self._dispersion, self._is_least_squares = 1.0, outcome.loss == SQUARED_ERROR
        if self._is_least_squares:  # whatever --scale says, or a nudge could be lost in rounding
            center, scale = center_and_scale(targets)
            self._targets = (targets - center) / scale
        self.curved = set(recipe.curved)
        self.fewest_rows = _ROWS_FOR_EACH_WEIGHT * self._fitted.size
        self.can_be_learned = (
            self.fewest_rows <= len(targets) and self._fitted.size <= _MOST_WEIGHTS
        )

    def draw(self, terms: Array, cases: Array, done: float) -> Work[None]:
        """Take the model's weights from their posterior, given the rows as last completed."""
        design = np.vstack([np.ones(len(cases)), self._recipe.after_steps(terms)])
        if not np.isfinite((design**2).sum()):
            return  # the fit itself will say so
        targets, fitted = self._targets[cases], self._fitted
        prior = np.tile(_PRIOR * design.var(axis=1) + 1e-9 * (design**2).sum(axis=1), len(fitted))
        prior[prior == 0] = 1
        if self._is_least_squares:
            prior *= 0.01  # its weights are finite anyway

        def loss(weights: Array) -> float:
            losses = self._outcome.losses(self._outputs(multiply(weights, design)), targets)
            return float(losses.sum() + prior @ weights.ravel() ** 2 / 2)

        for _ in range(25):  # Newton's method
            gradient, curvature = yield from self._derivatives(fitted, design, targets, done)
            root = inverse_root(curvature + np.diag(prior))
            pull = (gradient + prior * fitted.ravel()) @ root
            step, before = (root @ pull).reshape(fitted.shape), loss(fitted)
            trials = (fitted - step / 2**halvings for halvings in range(20))
            fitted = next((trial for trial in trials if loss(trial) < before), fitted)
            if self._is_least_squares or pull @ pull < 1:
                break
        if self._is_least_squares:  # the loss is then -2 variances times the log likelihood
            squares, freedom = max(loss(fitted), 1e-100), max(len(cases) - fitted.size, 3)
            self._dispersion = 2 * squares / chi_squared(freedom, self._random)
        elif self._outcome.loss == POISSON_DEVIANCE:  # and this is -2 dispersions times it
            errors = self._outcome.gradient(multiply(fitted, design), targets)[0] / 2
            self._dispersion = max(2 * float(errors @ errors / targets[:, 0].sum()), 1e-100)
        shift = root @ self._random.normal(fitted.size) * self._dispersion**0.5
        self._fitted, self._weights = fitted, fitted + shift.reshape(fitted.shape)

    def logs(
        self, terms: Array, cases: Array, place: int, values: Array, done: float
    ) -> Work[Array]:
        """A row for each of the values that the feature at `place` might have."""
        recipe, logs = self._recipe, np.empty((len(values), len(cases)))
        encoded = np.empty((len(recipe.features[place].term_names), len(values)))
        recipe.features[place].encode(values, encoded)
        own, biases, slopes = recipe.spans[place], self._weights[:, :1], self._weights[:, 1:]
        for span in row_spans(len(cases), len(values) * len(recipe.terms) // 4):
            if recipe.steps:
                tried = np.tile(terms[:, span], len(values))
                tried[own] = np.repeat(encoded, span.stop - span.start, axis=1)
                sums = multiply(slopes, recipe.after_steps(tried))
            else:  # the other features add the same to every value
                rest = multiply(slopes, terms[:, span]) - multiply(slopes[:, own], terms[own, span])
                sums = (rest[:, None] + (slopes[:, own] @ encoded)[..., None]).reshape(
                    len(rest), -1
                )
            outputs = self._outputs(sums + biases)
            targets = np.concatenate([self._targets[cases[span]]] * len(values))
            logs[:, span] = self._outcome.losses(outputs, targets).reshape(len(values), -1)
            yield Progress(STAGE, done)
        return logs / -self._dispersion

    def _outputs(self, sums: Array) -> Array:
        """An output that has no equation is 0."""
        outputs = np.zeros((self._outcome.outputs, sums.shape[1]))
        outputs[-len(sums) :] = sums
        return outputs

    def _derivatives(
        self, weights: Array, design: Array, targets: Array, done: float
    ) -> Work[tuple[Array, Array]]:
        """An outcome gives only its Hessian's diagonal, so the gradient is differenced."""
        count, size = weights.shape
        gradient, curvature = np.zeros(weights.shape), np.zeros((count, size, count, size))
        for span in row_spans(len(targets), weights.size):
            rows, outputs = design[:, span], self._outputs(multiply(weights, design[:, span]))
            gradient += multiply(self._outcome.gradient(outputs, targets[span])[-count:], rows.T)
            for a, nudge in enumerate(_NUDGE * np.eye(len(outputs))[-count:, :, None]):
                above, below = (
                    self._outcome.gradient(outputs + n, targets[span]) for n in (nudge, -nudge)
                )
                for b, bend in enumerate((above - below)[-count:] / (2 * _NUDGE)):
                    curvature[a, :, b] += multiply(rows * bend, rows.T)
            yield Progress(STAGE, done)
        return gradient.ravel(), curvature.reshape(weights.size, -1)
