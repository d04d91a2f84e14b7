"""Wald tests of several coefficients at once, as in the anova of R's rms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pycore.distributions import chi_squared_p, f_p
from pycore.learners.dense import Inference, Linear
from pycore.model.model import Model
from pycore.plain import Json

EFFECT, CURVE, INTERACTION = "effect", "non-linearity", "interaction"


def _questions(model: Model, linear: Linear) -> Iterator[tuple[tuple[int, ...], str, list[int]]]:
    """Each one's features, what it asks, and the terms that are 0 if the answer is no."""
    recipe, absent = model.recipe, linear.absent_terms
    terms_of = defaultdict(list)
    for place, term in enumerate(recipe.terms):
        for feature in term.features if place not in absent else ():
            terms_of[feature].append(place)
    for feature in range(len(recipe.features)):
        own = terms_of[feature]
        if len(own) * model.outcome.equations > 1:
            yield (feature,), EFFECT, own
        yield (feature,), CURVE, [p for p in own if recipe.terms[p].is_curved_in(feature)]
        # With one partner, this would repeat the pair's own test.
        if sum(feature in pair.features for pair in recipe.pairs) > 1:
            yield (feature,), INTERACTION, [p for p in own if recipe.terms[p].factors]
    for pair in recipe.pairs:
        shared = [
            p for p in terms_of[pair.features[0]] if recipe.terms[p].features == pair.features
        ]
        yield pair.features, INTERACTION, shared


def joint_tests(model: Model) -> list[Json]:
    """A test that the data cannot support has no statistic and no p."""
    linear = model.predictor
    if not isinstance(linear, Linear) or linear.inference is None:
        return []
    return [
        {
            "feature": " * ".join(model.recipe.names[feature] for feature in features),
            "test": question,
            "df": len(terms) * model.outcome.equations,
            **wald_test(model, linear, linear.inference, terms),
        }
        for features, question, terms in _questions(model, linear)
        if terms
    ]


def wald_test(model: Model, linear: Linear, inference: Inference, terms: Sequence[int]) -> Json:
    """On the scaled terms, which is better conditioned. Centring only moves weight to the terms
    that a tested one is made from, so the hypothesis is the same."""
    outcome, weights = model.outcome, linear.reported_weights
    estimates = outcome.contrasts(weights)[list(terms)].T.ravel() / outcome.spread
    rows = (len(weights) * np.arange(outcome.equations)[:, None] + np.array(terms)).ravel()
    root, count = inference.root[rows], len(rows)
    errors = np.hypot.reduce(root, axis=1, initial=0.0)
    if not errors.all() or root.shape[1] < count:
        return {}
    triangle = np.asarray(np.linalg.qr((root / errors[:, None]).T, mode="r"))
    if np.abs(triangle.diagonal()).min() < 1e-10:
        return {}
    square = float((np.linalg.solve(triangle.T, estimates / errors) ** 2).sum())
    freedom: float | None = inference.degrees_of_freedom
    if inference.freedoms is not None:
        # The covariance is itself an estimate, from few groups or imputations, so this is
        # Hotelling's T² (Tipton and Pustejovsky, 2015). Reported rows start with the intercept.
        each = inference.freedoms[rows + 1]
        together = float(count / (1 / each).sum()) if each.all() else 0.0
        freedom = together - count + 1
        if freedom < 1 - 1e-9:
            return {}
        square *= freedom / together
    if freedom is None:
        return {"chi_square": square, "p": chi_squared_p(square, count)}
    return {"f": square / count, "df_error": freedom, "p": f_p(square / count, count, freedom)}
