"""Riley's criteria, applied to a regression's training rows. See docs/sample-size.md."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pycore.distributions import Z_95, center_and_scale
from pycore.evaluation import riley
from pycore.evaluation.likelihood import deviance
from pycore.evaluation.scores import Scored
from pycore.learners.dense import Linear
from pycore.model import sample_size as names
from pycore.model.model import Model
from pycore.model.sample_size import Criterion, SampleSize

# As shares of the greatest possible R². With none at all, no number of rows would do.
_USUAL, _LEAST, _MOST = 0.15, 0.01, 0.99


class _Assumed(NamedTuple):
    r2: float
    greatest: float
    source: str


class _Needs(NamedTuple):
    assumed: _Assumed
    event_share: float | None
    rows: dict[str, int]


@dataclass(frozen=True)
class _Study:
    """`terms` are those of one equation. Only the best unpenalised fit shows what is not there."""

    terms: int
    given_r2: float | None
    is_best_fit: bool

    def assume(self, ratio: float, rows: int, greatest: float, equations: int = 1) -> _Assumed:
        """The usual R², unless the fit's likelihood `ratio` rules it out. Then the nearer end of
        the 95% interval, which leaves out what so many parameters gain by chance."""
        low, high = r2_interval(ratio, rows, self.terms * equations)
        r2, source = _USUAL * greatest, names.USUAL
        if self.given_r2 is not None:
            r2, source = self.given_r2, names.GIVEN
        elif low > r2:
            r2, source = low, names.AT_LEAST
        elif high < r2 and self.is_best_fit:
            r2, source = max(high, _LEAST * greatest), names.AT_MOST
        return _Assumed(min(r2, _MOST * greatest), greatest, source)


def r2_interval(ratio: float, rows: int, parameters: int) -> tuple[float, float]:
    """With Bartlett's correction the ratio is a noncentral chi-square, whose root is near normal
    with a spread of at most 1. Its noncentrality is -rows × log(1 - R²)."""
    ratio *= max(0.0, 1 - (parameters / 2 + 2) / rows)
    root = math.sqrt(max(0.0, ratio - parameters / 2))
    low, high = (max(0.0, end) ** 2 - parameters / 2 for end in (root - Z_95, root + Z_95))
    return -math.expm1(-max(0.0, low) / rows), -math.expm1(-max(0.0, high) / rows)


def _ratio(train: Scored) -> float:
    return deviance(train.baseline()) - deviance(train)


def _for_classes(study: _Study, train: Scored) -> _Needs | None:
    """With more than two, each pair's own equation must shrink little (Pate and others, 2023)."""
    counts = np.bincount(train.truth)
    present = np.flatnonzero(counts).tolist()
    shares, equations = (counts[present] / len(train)).tolist(), len(present) - 1
    if not equations:
        return None
    greatest = riley.greatest_r2_of_classes(shares)
    assumed = study.assume(_ratio(train), len(train), greatest, equations)
    of_class = {place: train.outputs[:, train.truth == place] for place in present}
    shrinkage = 0
    for pair in combinations(present, 2):
        sizes, ratio = counts[list(pair)], 0.0
        rows = int(sizes.sum())
        for own, other in (pair, pair[::-1]):
            losses = np.logaddexp(0, of_class[own][other] - of_class[own][own])
            ratio -= 2 * (counts[own] * math.log(counts[own] / rows) + float(losses.sum()))
        most = riley.greatest_r2_of_classes((sizes / rows).tolist())
        r2 = study.assume(ratio, rows, most).r2
        if assumed.source == names.GIVEN:
            r2 = assumed.r2 / greatest * most
        needed = riley.for_shrinkage(study.terms, r2) * len(train) / rows
        shrinkage = max(shrinkage, math.ceil(needed))
    positive = train.outcome.positive
    return _Needs(
        assumed,
        min(shares) if positive is None else shares[positive],
        {
            names.SHRINKAGE: shrinkage,
            names.OPTIMISM: riley.for_optimism(study.terms * equations, assumed.r2, greatest),
            names.RISK: riley.for_shares(shares),
        },
    )


def _for_survival(study: _Study, train: Scored) -> _Needs | None:
    follow_up, share = train.truth.mean(axis=0).tolist()
    if not (share and follow_up and train.outcome.horizon):
        return None
    assumed = study.assume(_ratio(train), len(train), riley.greatest_r2_of_survival(share))
    return _Needs(
        assumed,
        share,
        {
            names.SHRINKAGE: riley.for_shrinkage(study.terms, assumed.r2),
            names.OPTIMISM: riley.for_optimism(study.terms, assumed.r2, assumed.greatest),
            names.RISK: riley.for_risk_by(train.outcome.horizon, share / follow_up, follow_up),
        },
    )


def _for_numbers(study: _Study, train: Scored) -> _Needs:
    assumed, terms = study.assume(_ratio(train), len(train), 1.0), study.terms
    rows = {
        names.SHRINKAGE: riley.for_linear_shrinkage(terms, assumed.r2),
        names.OPTIMISM: riley.for_linear_optimism(terms, assumed.r2),
        names.SPREAD: riley.for_spread(terms),
    }
    mean, deviation = center_and_scale(train.truth)
    # A tenth of the mean says nothing of a number that may be negative.
    if train.truth.min() >= 0 and mean > 0:
        rows[names.MEAN] = riley.for_mean(terms, deviation * math.sqrt(1 - assumed.r2) / mean)
    return _Needs(assumed, None, rows)


def _for_counts(study: _Study, train: Scored) -> _Needs | None:
    """The likelihood ratio is divided by the dispersion, so that it serves for amounts too."""
    seen, expected = train.actual, train.predicted
    pearson = float(((seen - expected) ** 2 / np.maximum(expected, 1e-300)).sum())
    dispersion = pearson / max(1, len(train) - study.terms - 1)
    if not (0 < dispersion < math.inf and seen.any()):
        return None
    assumed = study.assume(_ratio(train) / dispersion, len(train), 1.0)
    return _Needs(
        assumed,
        None,
        {
            names.SHRINKAGE: riley.for_shrinkage(study.terms, assumed.r2),
            names.OPTIMISM: riley.for_optimism(study.terms, assumed.r2, 1.0),
            names.SPREAD: riley.for_spread(study.terms),
            names.MEAN: riley.for_mean(study.terms, math.sqrt(dispersion / float(seen.mean()))),
        },
    )


_BY_REGRESSION = {
    "logistic": _for_classes,
    "linear": _for_numbers,
    "poisson": _for_counts,
    "cox": _for_survival,
}


def sample_size(model: Model, train: Scored) -> SampleSize | None:
    """None but for a regression."""
    linear, needs_of = model.predictor, _BY_REGRESSION.get(model.outcome.regression)
    if not isinstance(linear, Linear) or needs_of is None:
        return None
    terms = len(model.recipe.terms) - len(linear.absent_terms)
    study = _Study(terms, model.settings.expected_r2, linear.inference is not None)
    needs = needs_of(study, train) if terms else None
    if needs is None:
        return None
    return SampleSize(
        len(train),
        terms * model.outcome.equations,
        needs.event_share,
        *needs.assumed,
        tuple(Criterion(name, rows) for name, rows in needs.rows.items()),
        are_related=train.groups is not None,
    )
