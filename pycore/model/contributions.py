"""How far each feature moves one case's prediction from a typical case's."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pycore.learners.dense import Linear
from pycore.model.model import Model
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.as_is import PlainNumber
from pycore.table.columns import Table

MOST_EXACT = 10  # features that differ, each of which doubles the cases to predict


class Contributions(NamedTuple):
    """`typical` and the moves add up to the case's own value of what is `explained`."""

    explained: str
    typical: float
    moves: dict[str, float]


def _over_all_subsets(count: int, value: Callable[[Array], Array]) -> Array:
    subsets = np.arange(2**count)
    is_in = (subsets >> np.arange(count)[:, None] & 1).astype(bool)
    values, sizes = value(is_in), is_in.sum(axis=0)
    weights = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    moves = np.empty(count)
    for feature in range(count):
        without = subsets[~is_in[feature]]
        rises = values[without + 2**feature] - values[without]
        moves[feature] = (weights[sizes[without]] * rises).sum()
    return moves


def _over_some_orders(count: int, value: Callable[[Array], Array]) -> Array:
    """Each order is taken backwards too, which is exact unless three features act together."""
    random = Random(0, "contributions")
    turns = [random.permutation(count) for _ in range(max(1, 2 ** (MOST_EXACT - 1) // count))]
    turns += [count - 1 - turn for turn in turns]
    values = value(np.hstack([turn[:, None] < np.arange(count + 1) for turn in turns]))
    rises = np.diff(values.reshape(len(turns), count + 1))
    moves: Array = np.take_along_axis(rises, np.array(turns), axis=1).mean(axis=0)
    return moves


def shapley_values(count: int, value: Callable[[Array], Array]) -> Array:
    """What each feature adds, averaged over the orders in which they could be added.

    `value` is given a row for each feature, and a column for each subset, true where it is in it.
    """
    if not count:
        return np.zeros(0)
    return (_over_all_subsets if count <= MOST_EXACT else _over_some_orders)(count, value)


def _equations(model: Model, sources: Sequence[Array]) -> Array:
    """A row for each case, and a column for each equation."""
    outputs = model.predictor.predict(model.recipe.encode(sources))
    return model.outcome.contrasts(outputs.T) + model.outcome.offset


def _by_term(
    model: Model, weights: Array, own: list[Array], usual: list[Array]
) -> dict[str, float]:
    recipe, moves = model.recipe, dict[str, float]()
    changes = (recipe.encode(own) - recipe.encode(usual))[:, 0] * weights[:-1]
    for term, move in zip(recipe.terms, changes.tolist(), strict=True):
        name = " * ".join(recipe.names[place] for place in term.features)
        moves[name] = moves.get(name, 0.0) + move
    return moves


def _by_feature(
    model: Model, equation: int, own: list[Array], usual: list[Array]
) -> dict[str, float]:
    differing = [p for p in range(len(own)) if not np.array_equal(own[p], usual[p], equal_nan=True)]

    def value(is_own: Array) -> Array:
        sources = [source.repeat(is_own.shape[1]) for source in usual]
        for place, row in zip(differing, is_own, strict=True):
            sources[place] = np.where(row, own[place], usual[place])
        return _equations(model, sources)[:, equation]

    moves = np.zeros(len(own))
    moves[differing] = shapley_values(len(differing), value)
    return dict(zip(model.recipe.names, moves.tolist(), strict=True))


def contributions_of_likeliest(model: Model, case: Table) -> Contributions:
    """For classes it is the log odds of the likeliest against the reference that are explained."""
    recipe, outcome, explained = model.recipe, model.outcome, model.outcome.output_name
    own = recipe.sources(model.with_features(case))
    usual = [
        np.array([f.fill if isinstance(f, PlainNumber) else f.unknown]) for f in recipe.features
    ]
    equation = int(np.argmax(_equations(model, own)[0]))
    if outcome.classes:
        explained = f"log odds of '{outcome.compared_classes[equation]}'"
        if outcome.positive is None:
            explained += f" against '{outcome.classes[outcome.reference]}'"
    if isinstance(model.predictor, Linear):
        moves = _by_term(model, outcome.contrasts(model.predictor.weights)[:, equation], own, usual)
    else:
        moves = _by_feature(model, equation, own, usual)
    return Contributions(explained, float(_equations(model, usual)[0, equation]), moves)
