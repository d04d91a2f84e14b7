"""Multiple imputation by chained equations (van Buuren, 2007), on the training rows.

Each gappy feature is drawn in turn from the other features and the outcome. Leaving the outcome out
would weaken a confounder, and hand its effect to whatever goes with it. What is drawn is the
feature's source, so that the recipe's steps follow from it. Where they make curves or interactions
of it, the model's own likelihood weighs the draws, or they would flatten those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pycore import limits
from pycore.backends.numpy.product import multiply
from pycore.distributions import center_and_scale
from pycore.outcomes import Outcome
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.draws import STAGE, NumberDraws, Related, is_plainly_normal, ridge, standardised
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.fills import Fill
from pycore.recipe.level_draws import (
    LevelDraws,
    Rows,
    beyond_range,
    levels_of_category,
    levels_of_number,
)
from pycore.recipe.likelihood import Likelihood
from pycore.recipe.recipe import Recipe
from pycore.recipe.selection import Selection
from pycore.recipe.sweeps import Task, plan_for
from pycore.table.columns import NO_LEVEL
from pycore.work import Progress, Work, row_spans

FEWEST_PREDICTORS, MOST_PREDICTORS = 25, 200  # in terms; the wider and gappier a table, the fewer
MOST_LEVELS_FILLED = 20  # in new cases. With more, the weight of (missing) stands for them all
_MOST_LEVEL_COEFFICIENTS = 200
_ROWS_FOR_EACH_PREDICTOR = 10  # to learn a number's distribution as well as its line
_ROWS_TO_LEARN_FROM = 30_000  # or as many as there are gaps
_NEARLY_EXACT = 0.01  # of a number's variance: bands would be coarser than its line's error
_LOOSE = 0.25  # a sum of squared correlations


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
    random = Random(selection.settings.seed, "imputation")
    outcome, targets = outcome.row_by_row(outcome.targets(selection.truth[rows]))
    chain = _Chain(recipe, sources, outcome, targets, groups, random)
    yield from chain.start(gaps)
    task = Task(
        work=len(rows) * ((len(recipe.terms) + 10) ** 2 + chain.level_work),
        rows_for_each_weight=len(rows) / ((len(recipe.terms) + 1) * outcome.equations),
        gap_share=max(is_gap.mean() for is_gap in gaps.values()),
        gappy_features=len(gaps),
        is_loose=chain.is_loose,
        is_curved=bool(recipe.steps),
    )
    plan = plan_for(task, wants_errors=wants_errors)
    first = plan.rough + plan.warm_up
    sweeps = first + plan.imputations * plan.apart
    draws, gram = [], np.zeros(chain.gram.shape)
    for sweep in range(1, sweeps + 1):
        drawn = yield from chain.sweep(sweep / sweeps)
        # Lines bend a p-value or a curve, but hardly a straight model's predictions.
        if sweep == plan.rough and (wants_errors or task.is_curved):
            yield from chain.refine(sweep / sweeps)
        if sweep > first and (sweep - first) % plan.apart == 0:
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


def _evidence(outcome: Outcome, targets: Array) -> Array:
    """What each row's outcome says, of any kind: the gradient of its loss, knowing no feature."""
    gradient = outcome.gradient(np.zeros((outcome.outputs, len(targets))), targets)
    return np.array([standardised(row) for row in gradient[-outcome.equations :]])


@dataclass(frozen=True, eq=False)
class _Equation:
    """`known` are the rows that it learns from, and `columns` its predictors in the design."""

    place: int
    gaps: Array
    known: Array
    predictors: list[int]
    columns: Array
    related: Related | None
    draws: NumberDraws | LevelDraws


class _Chain:
    """`design` has a row for each case: a one, the outcome, then every feature's own terms as last
    drawn. Its Gram matrix is kept up to date, so a number's draw costs only its gaps."""

    def __init__(
        self,
        recipe: Recipe,
        sources: Sequence[Array],
        outcome: Outcome,
        targets: Array,
        groups: Array | None,
        random: Random,
    ) -> None:
        evidence, self._groups, self._random = _evidence(outcome, targets), groups, random
        self._likelihood = Likelihood(recipe, outcome, targets, random)
        self._weighed: set[int] = set()
        self._is_trusted = np.ones(len(targets), bool)  # to fit the model to
        self._recipe, self._sources, self._first = recipe, sources, 1 + len(evidence)
        width = self._first + recipe.spans[-1].stop
        limits.IMPUTED_TERMS.check(recipe.spans[-1].stop, "Multiple imputation would have")
        limits.MATRIX_CELLS.check(len(sources[0]) * width, "Encoded, the table would have")
        self._features = list(map(_on_standard_scale, recipe.features, sources))
        self._design = np.ones((len(sources[0]), width))
        self._design[:, 1 : self._first] = evidence.T
        self.gram = np.zeros((width, width))
        self._equations: list[_Equation] = []
        self._own = [np.arange(span.start, span.stop) + self._first for span in recipe.spans]

    def start(self, gaps: dict[int, Array]) -> Work[None]:
        """From typical values, which also show what predicts each feature."""
        sources = list(self._sources)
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
            self._equations.append(self._equation(place, is_gap, most, likeness))
            yield Progress(STAGE, 0.0)

    def _equation(self, place: int, is_gap: Array, most: int, likeness: Array) -> _Equation:
        feature, gaps = self._features[place], np.flatnonzero(is_gap)
        known, levels = np.flatnonzero(~is_gap), None
        most = min(most, len(known) // 2 - self._first)
        if not isinstance(feature, NumberFeature) or feature.most_power == 1:  # it has two values
            levels = levels_of_category(self._sources[place][known])
            most = min(most, max(4, _MOST_LEVEL_COEFFICIENTS // len(levels.scores) - self._first))
        predictors = self._likest(place, likeness[self._own[place]].sum(axis=0), most)
        columns = np.concatenate([np.arange(self._first), *(self._own[p] for p in predictors)])
        related = self._related(known, gaps)
        draws: NumberDraws | LevelDraws = NumberDraws(related, self._random)
        if levels:
            draws = LevelDraws(levels, len(columns), related, self._random)
        return _Equation(place, gaps, known, predictors, columns, related, draws)

    def _related(self, known: Array, gaps: Array) -> Related | None:
        return None if self._groups is None else Related(self._groups, known, gaps)

    def _some(self, rows: Array, most: int) -> Array:
        """A posterior from fewer rows is wider, so the errors allow for those left out."""
        if len(rows) <= most:
            return rows
        chosen: Array = rows[np.sort(self._random.permutation(len(rows))[:most])]
        return chosen

    def refine(self, done: float) -> Work[None]:
        """From here on, numbers keep their own distributions, and the model weighs the draws of
        curved features and of unseen values. For the rest, the outcome as a predictor says as much.
        """
        likelihood = self._likelihood
        for number, rough in enumerate(self._equations):
            equation, has_unseen = yield from self._in_bands(rough, done)
            self._equations[number] = equation
            is_wanted = has_unseen or equation.place in likelihood.curved
            if is_wanted and likelihood.can_be_learned and isinstance(equation.draws, LevelDraws):
                self._weighed.add(equation.place)
                # Draws about a line may have bent the model past recovery, so it starts without.
                if np.delete(self._is_trusted, equation.gaps).sum() >= likelihood.fewest_rows:
                    self._is_trusted[equation.gaps] = False
            yield Progress(STAGE, done)

    def _in_bands(self, equation: _Equation, done: float) -> Work[tuple[_Equation, bool]]:
        """A number's equation where bands suit it, and whether some lie beyond its known values."""
        line, size, gaps = equation.draws, len(equation.columns), equation.gaps
        feature = self._features[equation.place]
        if not isinstance(line, NumberDraws) or not isinstance(feature, NumberFeature):
            return equation, False
        if len(equation.known) < _ROWS_FOR_EACH_PREDICTOR * size or line.variance < _NEARLY_EXACT:
            return equation, False
        known = self._some(equation.known, max(_ROWS_TO_LEARN_FROM, len(gaps)))
        values = self._design[known, self._own[equation.place][0]]
        if equation.place not in self._likelihood.curved:
            design = yield from self._rows(known, equation.columns, done)
            if is_plainly_normal(values, design @ line.fitted):
                return equation, False
        related = self._related(known, gaps)
        beyond = beyond_range(values, line) if self._likelihood.can_be_learned else np.zeros(0)
        levels = levels_of_number(values, beyond, line.variance)
        levels = levels._replace(values=feature.center + feature.scale * levels.values)
        draws = LevelDraws(levels, size, related, self._random)
        return replace(equation, known=known, related=related, draws=draws), len(beyond) > 0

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
            len(e.columns) * len(e.draws.levels.scores)
            for e in self._equations
            if isinstance(e.draws, LevelDraws)
        )
        return sum(size**2 for size in sizes) / 4

    @property
    def is_loose(self) -> bool:
        """Whether the gappy features go little with each other. The outcome could link them too."""
        likeness, owns = _squared_correlations(self.gram), self._own
        linked = np.concatenate([range(1, self._first), *(owns[e.place] for e in self._equations)])
        return all(
            likeness[np.ix_(own, linked)].sum() - likeness[np.ix_(own, own)].sum() < _LOOSE
            for own in (owns[equation.place] for equation in self._equations)
        )

    def sweep(self, done: float) -> Work[dict[int, Array]]:
        if self._weighed:
            cases = self._some(np.flatnonzero(self._is_trusted), 3 * _ROWS_TO_LEARN_FROM)
            self._is_trusted[:] = True
            yield from self._likelihood.draw(self._own_terms(cases), cases, done)
        drawn = {}
        for equation in self._equations:
            rows = self._design.take(equation.gaps, axis=0)
            drawn[equation.place] = yield from self._draw(equation, rows, done)
            self._store(equation, rows, drawn[equation.place])
            yield Progress(STAGE, done)
        return drawn

    def _draw(self, equation: _Equation, rows: Array, done: float) -> Work[Array]:
        feature, columns, draws = self._features[equation.place], equation.columns, equation.draws
        if isinstance(draws, LevelDraws):
            design = yield from self._rows(equation.known, columns, done)
            known = Rows(design, (yield from self._offsets(equation, equation.known, done)))
            weights, places = yield from draws.posterior(known, len(rows), done)
            pieces = []
            for span in row_spans(len(rows), len(draws.levels.values) + len(columns)):
                offsets = yield from self._offsets(equation, equation.gaps[span], done)
                pieces.append(draws.draw(weights, Rows(rows[span, columns], offsets), places[span]))
                yield Progress(STAGE, done)
            drawn = np.concatenate(pieces)
            if equation.place in self._weighed:
                draws.count(drawn)
                # An unseen value follows from the model, and would only hold it where it is.
                seen = draws.levels.values[draws.levels.codes]
                self._is_trusted[equation.gaps[(drawn < seen.min()) | (drawn > seen.max())]] = False
            return drawn
        assert isinstance(feature, NumberFeature)
        columns = np.append(columns, self._own[equation.place])
        rows = rows[:, columns]
        gram = self.gram[np.ix_(columns, columns)] - multiply(rows.T, rows)
        others = None
        if equation.related:
            others = yield from self._rows(equation.known, columns, done)
        return feature.center + feature.scale * draws.draw(gram, rows[:, :-1], others)

    def _rows(self, cases: Array, columns: Array, done: float) -> Work[Array]:
        rows = np.empty((len(cases), len(columns)))
        for span in row_spans(len(cases), len(self.gram)):
            # With `out`, any mode but the default spares a copy.
            self._design.take(cases[span], axis=0).take(columns, 1, out=rows[span], mode="clip")
            yield Progress(STAGE, done)
        return rows

    def _offsets(self, equation: _Equation, cases: Array, done: float) -> Work[Array | None]:
        if equation.place not in self._weighed:
            return None
        assert isinstance(equation.draws, LevelDraws)
        terms, values = self._own_terms(cases), equation.draws.levels.values
        return (yield from self._likelihood.logs(terms, cases, equation.place, values, done))

    def _own_terms(self, cases: Array) -> Array:
        """As the recipe's steps take them."""
        terms: Array = self._design[cases, self._first :].T.copy()
        for place, span in enumerate(self._recipe.spans):
            shift, stretch = self._rescaling(place)
            terms[span] = shift + stretch * terms[span]
        return terms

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
