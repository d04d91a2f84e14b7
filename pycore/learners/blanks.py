"""Blanks that say something themselves, as "no garage" does.

The data cannot tell them from gaps that are missing at random, so the coefficients are pooled as
usual and the person is asked. But pooled weights can then predict badly, and are not used for that.
"""

import numpy as np

from pycore.backends.interface import Problem
from pycore.backends.numpy.losses import LOSSES
from pycore.backends.numpy.product import multiply
from pycore.errors import Choice
from pycore.learners.exact import solve
from pycore.learners.learner import Examples
from pycore.notices import Notice, warning
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature
from pycore.recipe.steps import Term
from pycore.work import Progress, Work, row_spans

_BEYOND_CHANCE = 3.5  # standard errors
_CLEARLY_LESS = 0.96  # of the loss


def blank_terms(examples: Examples) -> dict[int, int]:
    """For each category that was imputed, its `(missing)` term, which is 0 in every imputation."""
    recipe, found = examples.recipe, {}
    for place in examples.imputations.gaps if examples.imputations else ():
        feature = recipe.features[place]
        if isinstance(feature, CategoryFeature) and feature.has_missing:
            found[place] = recipe.terms.index(Term(feature.term_names[-1], (place,)))
    return found


def imputed_terms(examples: Examples) -> tuple[int, ...]:
    """Those, and their interactions."""
    blanks = set(blank_terms(examples).values())
    terms = enumerate(examples.recipe.terms)
    return tuple(place for place, term in terms if blanks & {place, *term.factors})


def with_blank_weights(examples: Examples, weights: Array) -> Array:
    """A blank that no fill turns into levels weighs as much as the average level."""
    weights, filled = weights.copy(), {fill.feature for fill in examples.recipe.fills}
    places = {term.factors or (own,): own for own, term in enumerate(examples.recipe.terms)}
    for place, term in blank_terms(examples).items():
        feature = examples.recipe.features[place]
        if place not in filled and isinstance(feature, CategoryFeature):
            *shares, blank = feature.shares[1:]
            levels = range(term - len(shares), term)
            for factors, own in places.items():
                if term in factors:
                    alike = [places[tuple(k if f == term else f for f in factors)] for k in levels]
                    weights[own] = np.array(shares) @ weights[alike] / (1 - blank)
    return weights


def for_predicting(
    examples: Examples, problem: Problem, pooled: Array
) -> Work[tuple[Array | None, list[Notice]]]:
    """Weights that predict clearly better than the pooled ones, if some blanks are telling, and a
    question about each of those. `problem` has its rows filled as new cases are."""
    outcome, imputations, targets = examples.outcome, examples.imputations, problem.targets
    assert imputations
    counts = np.ones(len(targets))
    if problem.class_weights is not None:
        counts = problem.class_weights[targets]
    outputs = yield from _outputs(problem, pooled)
    gradients = outcome.gradient(outputs, targets) * counts
    telling = [
        examples.recipe.features[place]
        for place, gaps in imputations.gaps.items()
        if _is_telling(gradients, imputations.rows[gaps])
    ]
    if not telling:
        return None, []
    direct = (yield from solve(problem, len(targets))).weights
    losses = LOSSES[problem.loss].value
    loss = losses((yield from _outputs(problem, direct)), targets) @ counts
    # A fit to these very rows gains about one row's loss for each weight by chance alone.
    flattery = 1 + len(direct) * outcome.equations / len(targets)
    is_better = loss * flattery < _CLEARLY_LESS * (losses(outputs, targets) @ counts)
    return direct if is_better else None, list(map(_question, telling))


def _outputs(problem: Problem, weights: Array) -> Work[Array]:
    outputs = np.empty((weights.shape[1], len(problem.targets)))
    for span in row_spans(len(problem.targets), len(weights)):
        outputs[:, span] = (multiply(problem.matrix[span], weights[:-1]) + weights[-1]).T
        yield Progress("Checking the blanks", span.stop / len(problem.targets))
    return outputs


def _is_telling(gradients: Array, rows: Array) -> bool:
    """Whether the predictions for these rows err one way, more than the others' do."""
    if len(rows) < 10:
        return False
    own = gradients[:, rows]
    excess = np.abs(own.mean(axis=1) - gradients.mean(axis=1))
    noise = np.maximum(own.std(axis=1), gradients.std(axis=1)) / len(rows) ** 0.5
    return bool(np.any(excess > _BEYOND_CHANCE * noise))


def _question(feature: Feature) -> Notice:
    name, answer = feature.name, "none" if isinstance(feature, CategoryFeature) else "0"
    return warning(
        "telling-blanks",
        f"Rows where '{name}' is blank differ in their outcome. The blanks were imputed as unknown "
        f"values. If a blank means {answer}, say so: the coefficients depend on it.",
        (name,),
        (Choice(f"A blank means {answer}", "recode", (f"{name}:={answer}",)),),
    )
