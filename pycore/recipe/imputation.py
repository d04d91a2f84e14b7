"""Multiple imputation by chained equations (van Buuren, 2007), on the training rows.

Each gappy feature is drawn in turn from the other features and the outcome. Leaving the outcome out
would weaken a confounder, and hand its effect to whatever goes with it. What is drawn is the
feature's source, so that the recipe's steps follow from it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from pycore import limits
from pycore.backends.interface import SQUARED_ERROR
from pycore.backends.numpy.product import multiply
from pycore.distributions import center_and_scale
from pycore.outcomes import Outcome
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.draws import STAGE, LevelDraws, NumberDraws, Related, SkewedDraws, ridge
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.fills import Fill
from pycore.recipe.recipe import Recipe
from pycore.recipe.selection import Selection
from pycore.table.columns import NO_LEVEL
from pycore.work import Progress, Work, row_spans

FEWEST_PREDICTORS, MOST_PREDICTORS = 25, 200  # in terms; the wider and gappier a table, the fewer
MOST_LEVELS_FILLED = 20  # in new cases. With more, the weight of (missing) stands for them all
_MOST_LEVEL_COEFFICIENTS = 200
_ROWS_TO_WEIGH = 200

Draws: TypeAlias = NumberDraws | SkewedDraws | LevelDraws


class Plan(NamedTuple):
    imputations: int
    warm_up: int  # sweeps over the features before the first is kept
    apart: int  # sweeps between those that are kept


def plan_for(work: float, *, wants_errors: bool) -> Plan:
    """Fewer imputations cost power, but not validity: the degrees of freedom allow for them."""
    if not wants_errors:
        return Plan(3, 2, 1)
    if work > 1e8:
        return Plan(5, 4, 2)
    return Plan(10, 6, 2) if work > 2e7 else Plan(20, 10, 2)


@dataclass(frozen=True, eq=False)
class Imputations:
    """`rows` are the places of the gappy ones among the training rows, and `sources` are theirs.
    `gaps` says where in them each imputed feature's gaps lie, and each of `draws` what goes there.
    """

    rows: Array
    sources: Sequence[Array]
    gaps: dict[int, Array]
    draws: Sequence[dict[int, Array]]

    def completed(self, number: int) -> list[Array]:
        sources = list(self.sources)
        for place, values in self.draws[number].items():
            sources[place] = sources[place].copy()
            sources[place][self.gaps[place]] = values
        return sources


def impute(
    selection: Selection, rows: Array, recipe: Recipe, outcome: Outcome, *, wants_errors: bool
) -> Work[tuple[Recipe, Imputations | None]]:
    """The recipe with a fill for new cases, and the imputations if the rows have gaps."""
    sources = [source[rows] for source in recipe.sources(selection.table)]
    gaps = {p: _gaps(feature, sources[p]) for p, feature in enumerate(recipe.features)}
    gaps = {place: is_gap for place, is_gap in gaps.items() if is_gap.any()}
    if not gaps:
        return recipe, None
    groups = None
    if selection.groups is not None:
        groups = np.unique(selection.groups[rows], return_inverse=True)[1]
    chain = _Chain(recipe, sources, _evidence(outcome, selection, rows), outcome.loss)
    yield from chain.start(gaps, groups, Random(selection.settings.seed, "imputation"))
    work = len(rows) * ((len(recipe.terms) + 10) ** 2 + chain.level_work)
    plan = plan_for(work, wants_errors=wants_errors)
    if len(gaps) == 1:  # its equation depends on no earlier draw
        plan = Plan(plan.imputations, 1, 1)
    sweeps = plan.warm_up + plan.imputations * plan.apart
    draws, gram = [], np.zeros(chain.gram.shape)
    for sweep in range(1, sweeps + 1):
        drawn = yield from chain.sweep(sweep / sweeps)
        if sweep > plan.warm_up and (sweep - plan.warm_up) % plan.apart == 0:
            draws.append(drawn)
            gram += chain.gram / plan.imputations
    gappy = np.flatnonzero(np.any(list(gaps.values()), axis=0))
    within = {place: np.flatnonzero(is_gap[gappy]) for place, is_gap in gaps.items()}
    imputations = Imputations(gappy, [source[gappy] for source in sources], within, draws)
    return replace(recipe, fills=tuple(chain.fills(gram))), imputations


def _gaps(feature: Feature, source: Array) -> Array:
    """Those that can be imputed, which takes two values to choose between."""
    is_gap = np.isnan(source)
    if isinstance(feature, CategoryFeature):
        is_gap = (source == NO_LEVEL) | (source >= len(feature.labels) - feature.has_missing)
    known = source[~is_gap]
    return is_gap if np.any(known != known[:1]) else np.zeros(len(source), bool)


def _evidence(outcome: Outcome, selection: Selection, rows: Array) -> Array:
    """What each row's outcome says, of any kind: the gradient of its loss, knowing no feature."""
    targets = outcome.targets(selection.target.values[rows])
    gradient = outcome.gradient(np.zeros((outcome.outputs, len(rows))), targets)
    return np.array([_standardised(row) for row in gradient[-outcome.equations :]])


def _is_skewed(values: Array) -> bool:
    """Clearly, and in rows enough to spare some precision for it."""
    return len(values) >= _ROWS_TO_WEIGH and abs(float((_standardised(values) ** 3).mean())) > 0.5


def _standardised(values: Array) -> Array:
    center, scale = center_and_scale(values)
    return (values - center) / scale


@dataclass(frozen=True, eq=False)
class _Equation:
    """`columns` are its predictors' places in the design, and `values` those of its levels."""

    place: int
    gaps: Array
    known: Array
    predictors: list[int]
    columns: Array
    draws: Draws
    values: Array | None


class _Chain:
    """`design` has a row for each case: a one, the outcome, then every feature's own terms as last
    drawn. Its Gram matrix is kept up to date, so a number's draw costs only its gaps."""

    def __init__(
        self, recipe: Recipe, sources: Sequence[Array], evidence: Array, loss: str
    ) -> None:
        self._is_least_squares = loss == SQUARED_ERROR
        self._recipe, self._sources, self._first = recipe, sources, 1 + len(evidence)
        width = self._first + recipe.spans[-1].stop
        limits.IMPUTED_TERMS.check(recipe.spans[-1].stop, "Multiple imputation would have")
        limits.MATRIX_CELLS.check(len(sources[0]) * width, "Encoded, the table would have")
        self._features = list(map(_on_standard_scale, recipe.features, sources))
        self._design = np.ones((len(sources[0]), width))
        self._design[:, 1 : self._first] = evidence.T
        self.gram = np.zeros((width, width))
        self._equations: list[_Equation] = []
        self._is_grouped = False
        self._own = [np.arange(span.start, span.stop) + self._first for span in recipe.spans]

    def start(self, gaps: dict[int, Array], groups: Array | None, random: Random) -> Work[None]:
        """From typical values, which also show what predicts each feature."""
        sources, self._is_grouped = list(self._sources), groups is not None
        for place, is_gap in gaps.items():
            feature = self._features[place]
            if isinstance(feature, CategoryFeature):
                sources[place] = np.where(is_gap, NO_LEVEL, sources[place])
                self._features[place] = _without_blanks(feature)
                self._own[place] = self._own[place][: len(feature.labels) - feature.has_missing - 1]
        plain = Recipe(tuple(self._features), ())
        for span in row_spans(len(self._design), len(self.gram)):
            rows = self._design[span]
            rows[:, self._first :] = plain.encode([source[span] for source in sources]).T
            self.gram += multiply(rows.T, rows)
            yield Progress(STAGE, 0.0)
        cells = sum(map(np.count_nonzero, gaps.values()))
        affordable = min((1e8 / cells) ** (1 / 2), (1e7 / len(gaps)) ** (1 / 3))
        most = int(np.clip(affordable, FEWEST_PREDICTORS, MOST_PREDICTORS))
        likeness = _squared_correlations(self.gram)
        for place, is_gap in gaps.items():
            related = None if groups is None else Related(groups, is_gap)
            self._equations.append(self._equation(place, is_gap, most, likeness, related, random))
            yield Progress(STAGE, 0.0)

    def _equation(
        self,
        place: int,
        is_gap: Array,
        most: int,
        likeness: Array,
        related: Related | None,
        random: Random,
    ) -> _Equation:
        feature, known = self._features[place], self._sources[place][~is_gap]
        values = None
        if isinstance(feature, CategoryFeature):
            values = np.flatnonzero(np.bincount(known))
        elif isinstance(feature, NumberFeature) and feature.most_power == 1:  # it has two values
            values = np.unique(known)
        most = min(most, len(known) // 2 - self._first)
        if values is not None:
            most = min(most, max(4, _MOST_LEVEL_COEFFICIENTS // (len(values) - 1) - self._first))
        predictors = self._likest(place, likeness[self._own[place]].sum(axis=0), most)
        columns = np.concatenate([np.arange(self._first), *(self._own[p] for p in predictors)])
        draws: Draws = NumberDraws(related, random)
        if values is not None:
            draws = LevelDraws(np.searchsorted(values, known), len(columns), related, random)
        elif self._is_least_squares and _is_skewed(known):
            draws = SkewedDraws(is_gap, len(columns), related, random)
        gaps, others = np.flatnonzero(is_gap), np.flatnonzero(~is_gap)
        return _Equation(place, gaps, others, predictors, columns, draws, values)

    def _likest(self, place: int, likeness: Array, most: int) -> list[int]:
        """The other features, or as many of those that go with it most as fit in `most` terms."""
        scores = [round(float(likeness[own].max(initial=0)), 10) for own in self._own]
        chosen = []
        for other in sorted(range(len(scores)), key=lambda other: -scores[other]):
            if other != place and 0 < len(self._own[other]) <= most:
                chosen.append(other)
                most -= len(self._own[other])
        return sorted(chosen)

    @property
    def level_work(self) -> float:
        """What the categories' equations cost for each row, beside a fit's terms squared."""
        sizes = (
            len(e.columns) * (len(e.values) - 1) for e in self._equations if e.values is not None
        )
        return sum(size**2 for size in sizes) / 4

    def sweep(self, done: float) -> Work[dict[int, Array]]:
        drawn = {}
        for equation in self._equations:
            rows = self._design.take(equation.gaps, axis=0)
            drawn[equation.place] = yield from self._draw(equation, rows, done)
            self._store(equation, rows, drawn[equation.place])
            yield Progress(STAGE, done)
        return drawn

    def _draw(self, equation: _Equation, rows: Array, done: float) -> Work[Array]:
        feature, columns = self._features[equation.place], equation.columns
        if isinstance(equation.draws, LevelDraws):
            assert equation.values is not None
            known = yield from self._known(equation, columns, done)
            levels = yield from equation.draws.draw(known, rows[:, columns], done)
            values: Array = equation.values[levels]
            return values
        assert isinstance(feature, NumberFeature)
        columns = np.append(columns, self._own[equation.place])
        rows = rows[:, columns]
        if isinstance(equation.draws, SkewedDraws):
            known = yield from self._known(equation, columns, done)
            values = yield from equation.draws.draw(known, rows[:, :-1], done)
            return feature.center + feature.scale * values
        gram = self.gram[np.ix_(columns, columns)] - multiply(rows.T, rows)
        others = (yield from self._known(equation, columns, done)) if self._is_grouped else None
        return feature.center + feature.scale * equation.draws.draw(gram, rows[:, :-1], others)

    def _known(self, equation: _Equation, columns: Array, done: float) -> Work[Array]:
        known = np.empty((len(equation.known), len(columns)))
        for span in row_spans(len(known), len(self.gram)):
            known[span] = self._design.take(equation.known[span], axis=0)[:, columns]
            yield Progress(STAGE, done)
        return known

    def _store(self, equation: _Equation, rows: Array, source: Array) -> None:
        feature, own = self._features[equation.place], self._own[equation.place]
        terms = np.empty((len(feature.term_names), len(source)))
        feature.encode(source, terms)
        change = terms[: len(own)] - rows[:, own].T
        products = multiply(change, rows)
        self.gram[own] += products
        self.gram[:, own] += products.T
        self.gram[np.ix_(own, own)] += multiply(change, change.T)
        self._design[equation.gaps[:, None], own] = terms[: len(own)].T

    def fills(self, gram: Array) -> Iterator[Fill]:
        """Regressions on the completed rows, without the outcome. They are applied in turn, each to
        what the earlier ones filled, so that features which add up still do."""
        filled: set[int] = set()
        for equation in self._equations:
            feature = self._recipe.features[equation.place]
            is_fillable = isinstance(feature, NumberFeature)
            if isinstance(feature, CategoryFeature):
                is_fillable = feature.has_missing and len(feature.levels) <= MOST_LEVELS_FILLED
            if is_fillable and equation.predictors:
                yield self._fill(equation, gram, filled)
                filled.add(equation.place)

    def _fill(self, equation: _Equation, gram: Array, filled: set[int]) -> Fill:
        columns, own = np.append(0, equation.columns[self._first :]), self._own[equation.place]
        within, across = gram[np.ix_(columns, columns)], gram[np.ix_(columns, own)]
        rows, strength = gram[0, 0], 0.0
        for _ in range(2):  # the second time shrinks a loose fit, and leaves a close one alone
            weights = np.linalg.solve(within + ridge(len(columns), rows, strength), across)
            left = (gram[np.ix_(own, own)] - across.T @ weights) / rows
            strength = len(columns) * max(float(left.diagonal().mean()), 0.0)
        # So far all is in the chain's own terms. The recipe's differ in scale, and have (missing).
        bias, blocks = weights[0], []
        ends = np.cumsum([len(self._own[place]) for place in equation.predictors])
        for place, block in zip(equation.predictors, np.split(weights[1:], ends), strict=False):
            feature = self._features[place]
            shift, stretch = self._rescaling(place)
            bias = bias - shift / stretch * block.sum(axis=0)
            blocks.append(block / stretch)
            if isinstance(feature, CategoryFeature) and len(block) < len(feature.term_names):
                average = np.array(feature.shares[1:-1]) @ block
                blocks.append(np.zeros(len(own)) if place in filled else average)
        shift, stretch = self._rescaling(equation.place)
        layer = np.vstack([*blocks, bias]) * stretch
        layer[-1] += shift
        error = np.linalg.cholesky((left + left.T) / 2 + 1e-10 * np.eye(len(own))) * stretch
        return Fill(equation.place, tuple(equation.predictors), layer, error)

    def _rescaling(self, place: int) -> tuple[float, float]:
        """The recipe's term is the first plus the second times the chain's."""
        ours, theirs = self._features[place], self._recipe.features[place]
        if isinstance(ours, NumberFeature) and isinstance(theirs, NumberFeature):
            return (ours.center - theirs.center) / theirs.scale, ours.scale / theirs.scale
        return 0.0, 1.0


def _on_standard_scale(feature: Feature, source: Array) -> Feature:
    """Whatever --scale says, since the priors assume it."""
    if not isinstance(feature, NumberFeature):
        return feature
    center, scale = center_and_scale(np.where(np.isnan(source), feature.fill, source))
    return replace(feature, center=center, scale=scale)


def _without_blanks(feature: CategoryFeature) -> CategoryFeature:
    """Its unknown value is the average of the real levels alone."""
    if not feature.has_missing:
        return feature
    *shares, blank = feature.shares
    return replace(feature, shares=(*(share / (1 - blank) for share in shares), 0.0))


def _squared_correlations(gram: Array) -> Array:
    covariance = gram - np.outer(gram[0], gram[0]) / gram[0, 0]
    variances = np.maximum(covariance.diagonal(), 1e-9 * gram[0, 0])
    squares: Array = covariance**2 / np.outer(variances, variances)
    return squares
