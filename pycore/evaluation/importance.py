"""What any model relies on, found by changing its inputs."""

from typing import NamedTuple

import numpy as np

from pycore.evaluation.ranking import some_rows
from pycore.learners.learner import with_one_replaced
from pycore.model.model import Model
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.features import CategoryFeature
from pycore.table.columns import Table
from pycore.work import Progress, Work

SHUFFLES = 5
IMPORTANCE_ROWS, DEPENDENCE_ROWS = 2_000, 300


class Importance(NamedTuple):
    feature: str
    increase: float
    deviation: float


class _Cases:
    """Some rows, whose outputs can be had again with one feature replaced."""

    def __init__(self, model: Model, table: Table) -> None:
        self._model = model
        self.sources = model.recipe.sources(table)
        self.outputs = model.forward(model.recipe.encode(self.sources))
        self._predict_with = with_one_replaced(model.recipe, model.predictor, self.sources)

    def outputs_with(self, place: int, values: Array) -> Array:
        with np.errstate(all="ignore"):
            return self._model.outcome.rescale(self._predict_with(place, values))


def permutation_importance(model: Model, table: Table, rows: Array) -> Work[list[Importance]]:
    """How much the log loss or the RMSE grows when one feature is shuffled, largest first."""
    table = table.take(some_rows(rows, IMPORTANCE_ROWS))
    cases, truth = _Cases(model, table), model.outcome.truth_in(table)

    def error(outputs: Array) -> float:
        return model.outcome.mean_error(outputs, truth)

    random, usual, found = Random(model.settings.seed, "importance"), error(cases.outputs), []
    orders = [random.permutation(table.rows) for _ in range(SHUFFLES)]
    for place, name in enumerate(model.recipe.names):
        rises = [
            error(cases.outputs_with(place, cases.sources[place][order])) - usual
            for order in orders
        ]
        found.append(Importance(name, float(np.mean(rises)), float(np.std(rises, ddof=1))))
        yield Progress("Shuffling features", len(found) / len(cases.sources))
    return sorted(found, key=lambda entry: -entry.increase)


def partial_dependence(
    model: Model, table: Table, rows: Array, name: str
) -> tuple[list[float] | list[str], Array]:
    """Values of one feature, and each output's mean if every row had that value."""
    cases = _Cases(model, table.take(some_rows(rows, DEPENDENCE_ROWS)))
    place = model.recipe.names.index(name)
    feature = model.recipe.features[place]
    labels: list[float] | list[str]
    if isinstance(feature, CategoryFeature):
        grid = np.sort(np.argsort(-np.array(feature.shares), kind="stable")[:25])
        labels = [feature.labels[level] for level in grid]
    else:
        column = table[name].take(rows)
        ends = (
            np.quantile(column.present, (0.02, 0.98))
            if len(column.present)
            else [feature.unknown] * 2
        )
        few = column.few_values
        grid = few if few is not None and 0 < len(few) <= 10 else np.linspace(ends[0], ends[1], 25)
        labels = grid.tolist()
    outputs = (cases.outputs_with(place, np.full(len(cases.sources[0]), value)) for value in grid)
    means = [model.outcome.response(each).mean(axis=1) for each in outputs]
    return labels, np.array(means).T
