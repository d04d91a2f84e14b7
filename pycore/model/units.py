"""What each unit of a network gives, and which features move it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pycore.backends.numpy.activations import ACTIVATIONS
from pycore.backends.numpy.product import multiply
from pycore.learners.dense import Layers
from pycore.outcomes import Outcome
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature
from pycore.recipe.recipe import Recipe
from pycore.work import row_spans

MOST_ROWS, FEWEST_ROWS = 200, 50
MOST_NUDGES, FEWEST_NUDGES = 100, 8
# In multiplications. Fewer rows are used to keep within them, and then fewer nudges.
_LIVE_WORK, _MOST_WORK = 600_000, 30_000_000


def _weighed(layer: Array, inputs: Array) -> Array:
    sums: Array = multiply(layer[:-1].T, inputs) + layer[-1][:, None]
    return sums


def _from_first_sums(network: Layers, outcome: Outcome, sums: Array, most: int) -> list[Array]:
    found = []
    for layer in network.layers[1:]:
        ACTIVATIONS[network.activation].apply(sums)
        found.append(sums[:most])
        sums = _weighed(layer, sums)
    # A risk needs the baseline hazard, which is only known once training has ended.
    answers = sums if outcome.horizon else outcome.response(outcome.rescale(sums))
    return [*found, answers[:most]]


def unit_outputs(network: Layers, outcome: Outcome, inputs: Array, most: int) -> list[Array]:
    """For each layer after the inputs, a row for each of its first `most` units, and a column for
    each case. The last layer gives probabilities, numbers, rates or log relative hazards."""
    found = [np.empty((min(size, most), inputs.shape[1])) for size in network.sizes[1:]]
    for span in row_spans(inputs.shape[1], sum(network.sizes)):
        sums = _weighed(network.layers[0], inputs[:, span])
        for whole, part in zip(found, _from_first_sums(network, outcome, sums, most), strict=True):
            whole[:, span] = part
    return found


class Nudge(NamedTuple):
    """A number from half a standard deviation below each row's own value to half above it, or a
    category from its reference to another level."""

    name: str
    term: int  # among the features' own terms
    span: slice  # all of that feature's
    deviation: float  # of the term, among the training rows
    is_level: bool

    def ends(self, own: Array) -> Array:
        """The feature's terms for each row before the nudge, and then for each row after it."""
        if self.is_level:
            ends = np.zeros((self.span.stop - self.span.start, 2 * own.shape[1]))
            ends[self.term - self.span.start, own.shape[1] :] = 1
            return ends
        return np.hstack([own[self.span] - self.deviation / 2, own[self.span] + self.deviation / 2])

    @property
    def weight(self) -> float:
        """What makes a change one for each standard deviation, so that all can be compared."""
        return self.deviation if self.is_level else 1.0


class Responses(NamedTuple):
    """For each layer after the inputs, a row for each unit and a column for each of `nudges`.
    Rises and falls are averaged apart, so that they cannot cancel."""

    nudges: list[int]
    rises: list[Array]
    falls: list[Array]
    rows: int


class Nudging:
    """Moves one feature at a time in real rows, which keeps the cases near the data."""

    def __init__(self, recipe: Recipe, own: Array) -> None:
        """`own` holds the features' own terms for a random sample of the training rows."""
        self._recipe, self._own = recipe, own[:, :MOST_ROWS].copy()
        self._inputs = recipe.after_steps(self._own)
        self.nudges = list(self._nudges(own.std(axis=1)))

    def _nudges(self, deviations: Array) -> Iterator[Nudge]:
        for feature, span in zip(self._recipe.features, self._recipe.spans, strict=True):
            for term, name in enumerate(feature.term_names, span.start):
                if isinstance(feature, CategoryFeature):
                    share = feature.shares[1 + term - span.start]
                    yield Nudge(name, term, span, (share * (1 - share)) ** 0.5, is_level=True)
                else:
                    yield Nudge(name, term, span, float(deviations[term]), is_level=False)

    def responses(
        self, network: Layers, outcome: Outcome, most: int, *, is_live: bool
    ) -> Responses:
        first = network.layers[0]
        work = 2 * sum((inputs + 2) * units for inputs, units in pairwise((1, *network.sizes[1:])))
        chosen = self._strongest(first, _MOST_WORK // (work * FEWEST_ROWS))
        affordable = (_LIVE_WORK if is_live else _MOST_WORK) // (work * len(chosen))
        rows = min(self._own.shape[1], max(FEWEST_ROWS, affordable))
        own, sums = self._own[:, :rows], np.tile(_weighed(first, self._inputs[:, :rows]), 2)
        own_twice = np.tile(own, 2)
        rises, falls = [], []
        for nudge in (self.nudges[place] for place in chosen):
            if self._recipe.steps:
                moved = own_twice.copy()
                moved[nudge.span] = nudge.ends(own)
                moved_sums = _weighed(first, self._recipe.after_steps(moved))
            else:
                # Only this feature's terms change, so a wide table need not be weighed again.
                change = nudge.ends(own) - own_twice[nudge.span]
                moved_sums = sums + multiply(first[nudge.span].T, change)
            outputs = np.vstack(_from_first_sums(network, outcome, moved_sums, most))
            changes = outputs[:, rows:] - outputs[:, :rows]
            net, size = changes.sum(axis=1), np.abs(changes).sum(axis=1)
            rises.append((size + net) * (nudge.weight / (2 * rows)))
            falls.append((size - net) * (nudge.weight / (2 * rows)))
        cuts = np.cumsum([min(size, most) for size in network.sizes[1:-1]])
        by_layer = (np.split(np.column_stack(each), cuts) for each in (rises, falls))
        return Responses(chosen, next(by_layer), next(by_layer), rows)

    def pulls(self, found: Responses) -> Array:
        """How much each of the network's inputs moves its outputs. A term that a step makes, which
        cannot move alone, goes by the weakest of the features that it is made from."""
        moves = np.zeros(len(self.nudges))
        moves[found.nudges] = np.nan_to_num(found.rises[-1] + found.falls[-1], posinf=0).sum(axis=0)
        by_name = {nudge.name: move for nudge, move in zip(self.nudges, moves, strict=True)}
        by_feature = [moves[span].max(initial=0) for span in self._recipe.spans]
        return np.array(
            [
                by_name.get(term.name, min(by_feature[feature] for feature in term.features))
                for term in self._recipe.terms
            ]
        )

    def _strongest(self, first: Array, affordable: int) -> list[int]:
        """All the nudges if there is time, or else those that move the first layer's sums most."""
        count = min(max(affordable, FEWEST_NUDGES), MOST_NUDGES)
        if len(self.nudges) <= count:
            return list(range(len(self.nudges)))
        terms = self._recipe.terms
        pulls = np.square(first[:-1]).sum(axis=1)
        by_name = dict(zip((term.name for term in terms), np.sqrt(pulls).tolist(), strict=True))
        sizes = np.array([by_name.get(each.name, 0) * each.deviation for each in self.nudges])
        return sorted(np.argsort(-sizes, kind="stable")[:count].tolist())
