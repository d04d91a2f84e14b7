"""What a category's blank adds to a prediction, once its levels have been imputed.

A blank may be an answer in itself, such as "no garage". Its `(missing)` term is 0 in every
imputation, so it gets its weight afterwards, with the pooled coefficients held as they are.
"""

import numpy as np

from pycore.backends.numpy.product import multiply
from pycore.errors import Choice
from pycore.learners.learner import Examples
from pycore.notices import Notice
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature
from pycore.recipe.steps import Term
from pycore.work import Progress, Work

_MOST_ROWS, _SWEEPS = 50_000, 10
_BEYOND_CHANCE = 3  # standard errors


def blank_terms(examples: Examples) -> dict[int, str]:
    """The `(missing)` terms of the categories that were imputed, each with its column."""
    recipe, found = examples.recipe, {}
    places = {term: place for place, term in enumerate(recipe.terms)}
    for place in examples.imputations.gaps if examples.imputations else ():
        feature = recipe.features[place]
        if isinstance(feature, CategoryFeature) and feature.has_missing:
            found[places[Term(feature.term_names[-1], (place,))]] = feature.name
    return found


def weigh_blanks(
    examples: Examples, weights: Array, class_weights: Array | None
) -> Work[tuple[Array, list[Notice]]]:
    """The weights with those of the blanks, and a question about each that says a lot."""
    terms, outcome, selection = blank_terms(examples), examples.outcome, examples.selection
    if not terms or not examples.imputations:
        return weights, []
    rows = examples.split.train[examples.imputations.rows]
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    targets = outcome.targets(selection.target.values[rows])
    counts = np.ones(len(rows)) if class_weights is None else class_weights[targets]
    outputs, is_blank = np.empty((outcome.outputs, len(rows))), np.empty((len(terms), len(rows)))
    for span, inputs in examples.recipe.pieces(selection.table, rows):
        outputs[:, span] = multiply(weights[:-1].T, inputs) + weights[-1][:, None]
        is_blank[:, span] = inputs[list(terms)]
        yield Progress("Weighing the blanks", span.stop / len(rows))
    cases = {
        term: np.flatnonzero(row) for term, row in zip(terms, is_blank, strict=True) if row.any()
    }
    gradients = outcome.gradient(outputs, targets) * counts
    telling = [terms[term] for term, own in cases.items() if _is_telling(gradients[:, own])]
    # Newton's method, a term at a time, with a penalty worth two rows. Outputs that share a softmax
    # all move at once, so each goes half the way.
    penalty = 2 * outcome.hessian(np.zeros((outcome.outputs, 1)))[:, 0]
    weights, reach = weights.copy(), 1 if outcome.outputs == outcome.equations else 0.5
    for _ in range(_SWEEPS):
        for term, own in cases.items():
            slope = outcome.gradient(outputs[:, own], targets[own]) @ counts[own]
            curvature = outcome.hessian(outputs[:, own]) @ counts[own]
            step = reach * (slope + penalty * weights[term]) / (curvature + penalty)
            step = step if reach == 1 else np.clip(step, -1, 1)
            weights[term] -= step
            outputs[:, own] -= step[:, None]
        yield Progress("Weighing the blanks", 1.0)
    return weights, list(map(_question, telling))


def _is_telling(gradients: Array) -> bool:
    noise = gradients.std(axis=1) * gradients.shape[1] ** 0.5
    return gradients.shape[1] >= 10 and bool(
        np.any(abs(gradients.sum(axis=1)) > _BEYOND_CHANCE * noise)
    )


def _question(name: str) -> Notice:
    return Notice(
        "telling-blanks",
        f"Rows where '{name}' is blank differ in their outcome. The blanks were imputed as unknown "
        "values. If a blank is an answer, such as none, say so: the coefficients depend on it.",
        (name,),
        (Choice("A blank means none", "recode", (f"{name}:=none",)),),
    )
