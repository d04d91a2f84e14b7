"""Whether each feature's effect on the hazard stays the same over time.

This is Grambsch and Therneau's test as R's `survival::cox.zph` makes it: the score test for adding
x·g(t) to the model, where g is one less the Kaplan-Meier estimate just before t.
"""

from collections import defaultdict

import numpy as np

from pycore.backends.numpy.cox import RiskSets
from pycore.backends.numpy.product import multiply
from pycore.errors import listed
from pycore.evaluation.ranking import some_rows
from pycore.evaluation.score_tests import score_test, whitener
from pycore.learners.cox import PartialLikelihood
from pycore.learners.dense import Linear
from pycore.model.coefficients import is_linear
from pycore.model.model import Model
from pycore.notices import Notice, warning
from pycore.outcomes.censoring import kaplan_meier
from pycore.plain import Array, Json
from pycore.recipe.selection import Selection
from pycore.recipe.table_units import in_table_units
from pycore.table.columns import Table
from pycore.work import Progress, Work

GLOBAL, PREDICTION = "(global)", "(the prediction)"
_CHECKING = Progress("Checking proportional hazards", 1.0)
_MOST_STEPS = 12
# A run is warned of what this many rows show, so that a large one is not kept waiting.
_ROWS_FOR_A_WARNING = 20_000
_CLEAR_P = 0.01
# Of chi-square for each event. It is about what a hazard ratio between two halves of the rows
# gives if it changes by a third during follow-up. With enough rows, far less is significant.
_LEAST_DRIFT = 0.002


def _clock(truth: Array, sets: RiskSets) -> Array:
    """g(t) at each event, less its mean."""
    clock: Array = 1 - kaplan_meier(truth).at(np.nextafter(sets.times[sets.events], -np.inf))
    clock -= clock.mean()
    return clock


def _at_peak(likelihood: PartialLikelihood, weights: Array) -> Work[tuple[Array, Array, Array]]:
    """The weights at which it peaks, with its gradient and the whitener of its Hessian. A model's
    own are there already, unless they were penalised, pooled, or learned from other rows."""
    best, distance = None, np.inf
    for _ in range(_MOST_STEPS):
        _, gradient, hessian = yield from likelihood.derivatives(weights, _CHECKING)
        root = whitener(hessian)
        slope = root @ gradient
        if best and not slope @ slope < distance:
            break
        best, distance = (weights, gradient, root), float(slope @ slope)
        if distance < 1e-14:
            break
        weights = weights - root.T @ slope
    assert best
    return best


def _used_terms(model: Model) -> list[int]:
    assert isinstance(model.predictor, Linear)
    absent = model.predictor.absent_terms
    return [place for place in range(len(model.recipe.terms)) if place not in absent]


def _terms(
    model: Model, table: Table, rows: Array
) -> Work[tuple[Array, Array, dict[str, list[int]]]]:
    """The inputs, their weights, and each feature's or interaction's places among them."""
    if not isinstance(model.predictor, Linear):
        return (yield from model.outputs(table, rows)), np.zeros(1), {PREDICTION: [0]}
    recipe, used = model.recipe, _used_terms(model)
    inputs, places = np.empty((len(used), len(rows))), defaultdict(list)
    for span, piece in recipe.pieces(table, rows):
        inputs[:, span] = piece[used]
        yield _CHECKING
    for place, term in enumerate(used):
        places[" * ".join(recipe.names[f] for f in recipe.terms[term].features)].append(place)
    return inputs, model.predictor.weights[used, 0], places


def proportional_hazards(
    model: Model, table: Table, rows: Array, groups: Array | None = None
) -> Work[list[Json]]:
    """A test for each feature, then of all together. `groups` has a number for each of `rows`.

    A model without coefficients has one test, of its prediction.
    """
    truth = model.outcome.truth_in(table, rows)
    if not truth[:, 1].any():
        return []
    sets = RiskSets(truth)
    inputs, weights, places = yield from _terms(model, table, rows[sets.order])
    inputs -= inputs.mean(axis=1, keepdims=True)
    likelihood, clock = PartialLikelihood(inputs, sets), _clock(truth, sets)
    weights, gradient, root = yield from _at_peak(likelihood, weights)

    # What the score and variance of x·g(t) keep once the weights of x are fitted too.
    _, timed_gradient, mixed = yield from likelihood.derivatives(weights, _CHECKING, clock)
    _, _, whole = yield from likelihood.derivatives(weights, _CHECKING, clock**2)
    shared = multiply(root, mixed)
    explained = multiply(shared.T, root)
    score, variance = explained @ gradient - timed_gradient, whole - multiply(shared.T, shared)
    if groups is not None:
        groups = np.unique(groups[sets.order], return_inverse=True)[1]
        sums = yield from likelihood.gradients_of(groups, weights, _CHECKING, clock)
        untimed = yield from likelihood.gradients_of(groups, weights, _CHECKING)
        sums -= multiply(untimed, explained.T)
        variance = multiply(sums.T, sums)

    if is_linear(model) and model.recipe.pairs:
        # An interaction's own test depends on where its factors' zeros are. R's are the table's.
        used = _used_terms(model)
        to_raw = in_table_units(model.recipe, np.eye(len(model.recipe.terms) + 1))[1:][
            np.ix_(used, used)
        ]
        raw = np.linalg.inv(to_raw.T)
        raw /= np.linalg.norm(raw, axis=1, keepdims=True)
        score, weights = raw @ score, np.linalg.solve(raw.T, weights)
        variance, whole = (multiply(multiply(raw, each), raw.T) for each in (variance, whole))

    def tested(name: str, own: list[int]) -> Json:
        test = score_test(score[own], variance[np.ix_(own, own)], whole.diagonal()[own])
        return {"feature": name, **test._asdict()}

    found = [
        tested(name, own) | {"grows": bool(weights[own] @ score[own] > 0)}
        for name, own in places.items()
    ]
    return [*found, tested(GLOBAL, list(range(len(score))))]


def clear_failures(tests: list[Json], events: int) -> list[Json]:
    """The features that fail by more than one of so many would by chance, and by enough to matter.
    Failing that, the global test if it does."""
    features = [test for test in tests if test["feature"] != GLOBAL]

    def fails(test: Json, among: int) -> bool:
        is_large = test["chi_square"] - test["df"] > _LEAST_DRIFT * events
        return bool(is_large and test["p"] is not None and test["p"] * among < _CLEAR_P / 2)

    failures = [test for test in features if fails(test, len(features))]
    failures.sort(key=lambda test: test["p"])
    return failures or [test for test in tests[-1:] if fails(test, 1)]


def about_hazards(model: Model, selection: Selection) -> Work[list[Notice]]:
    if model.outcome.horizon is None or not is_linear(model):
        return []
    rows = some_rows(selection.split.train, _ROWS_FOR_A_WARNING)
    groups = None if selection.groups is None else selection.groups[rows]
    tests = yield from proportional_hazards(model, selection.table, rows, groups)
    failures = clear_failures(tests, int(selection.truth[rows, 1].sum()))
    if not failures:
        return []
    names = [test["feature"] for test in failures if test["feature"] != GLOBAL]
    effects = f"the effects of {listed(names, 4) or 'the features'} change"
    if len(names) == 1:
        effects = f"the effect of {listed(names)} {'grows' if failures[0]['grows'] else 'fades'}"
    text = (
        f"Hazards are not proportional: {effects} with time, so a hazard ratio is an average over "
        "follow-up, and risks may be too far apart or too close. Check the calibration at the "
        "horizon. It may help to end follow-up there, with a derived time and event."
    )
    return [warning("not-proportional", text, [n for n in names if n in model.recipe.names])]
