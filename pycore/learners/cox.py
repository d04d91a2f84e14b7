"""The derivatives of a Cox regression's partial likelihood, and its errors for related rows."""

import numpy as np

from pycore.backends.numpy.cox import RiskSets
from pycore.backends.numpy.product import multiply
from pycore.plain import Array
from pycore.work import Progress, Work, row_spans, spans

# With more groups than this, or more work, no group is left out in turn: the sandwich serves.
MOST_LEFT_OUT, _MOST_CELLS_LEFT_OUT = 50, 1e8


class PartialLikelihood:
    """`design` has a row for each term, and a column for each case, in the risk sets' order.

    `counts` says how much each event counts in the derivatives.
    """

    def __init__(self, design: Array, sets: RiskSets) -> None:
        self.design, self.sets = design, sets

    def _weighed(self, weights: Array, done: Progress) -> Work[tuple[float, Array, Array, Array]]:
        """The loss; each case's hazard; and at each event, their total and the terms' means."""
        outputs = multiply(weights[None], self.design)[0]
        outputs -= outputs.max()
        hazards = np.exp(np.maximum(outputs, -600))
        totals, means = self.sets.at_risk(hazards), np.empty((len(weights), len(self.sets.events)))
        for terms in spans(len(weights), max(1, 50_000 // len(hazards))):
            means[terms] = self.sets.at_risk(hazards * self.design[terms]) / totals
            if len(hazards) > 20_000:
                yield done
        return float((np.log(totals) - outputs[self.sets.events]).sum()), hazards, totals, means

    def derivatives(
        self, weights: Array, done: Progress, counts: Array | None = None
    ) -> Work[tuple[float, Array, Array]]:
        """Its negative logarithm, with its gradient and Hessian."""
        loss, hazards, totals, means = yield from self._weighed(weights, done)
        counts, seen = np.ones(len(totals)) if counts is None else counts, np.zeros(len(hazards))
        expected, seen[self.sets.events] = (
            hazards * self.sets.while_at_risk(counts / totals),
            counts,
        )
        gradient = multiply(self.design, (expected - seen)[:, None])[:, 0]
        hessian = np.zeros((len(weights),) * 2)
        for span in row_spans(len(hazards), len(weights)):
            hessian += multiply(self.design[:, span] * expected[span], self.design[:, span].T)
            hessian -= multiply(means[:, span] * counts[span], means[:, span].T)
            yield done
        return loss, gradient, hessian

    def gradients_of(
        self, groups: Array, weights: Array, done: Progress, counts: Array | float = 1.0
    ) -> Work[Array]:
        """A row for each group: the sum of its cases' score residuals (Lin and Wei, 1989)."""
        _, hazards, totals, means = yield from self._weighed(weights, done)
        sets = self.sets
        expected, sums = hazards * sets.while_at_risk(counts / totals), []
        for values, mean in zip(self.design, means, strict=True):
            residuals = values * expected - hazards * sets.while_at_risk(counts * mean / totals)
            residuals[sets.events] -= counts * (values[sets.events] - sets.among_ties(mean))
            sums.append(np.bincount(groups, residuals))
            yield done
        return np.column_stack(sums)


def moves_without_each_group(
    inputs: Array, truth: Array, groups: Array, weights: Array, root: Array
) -> Work[tuple[Array, Array]]:
    """A row for how far the estimates move as each group is left out, and a row for each direction
    that one group alone decides. Both are in coordinates where `root` is the identity."""
    sets, count = RiskSets(truth), int(groups.max()) + 1
    design, done = np.ascontiguousarray(inputs[sets.order].T), Progress("Allowing for groups", 0.0)
    groups, unseen = groups[sets.order], [np.zeros((0, root.shape[1]))]
    if count > MOST_LEFT_OUT or count * design.size > _MOST_CELLS_LEFT_OUT:
        gradients = yield from PartialLikelihood(design, sets).gradients_of(groups, weights, done)
        return multiply(gradients, root), unseen[0]
    moves = []
    for group in range(count):
        others = np.flatnonzero(groups != group)
        rest = RiskSets(truth[sets.order[others]])
        _, gradient, hessian = yield from PartialLikelihood(
            design[:, others[rest.order]], rest
        ).derivatives(weights, done._replace(done=group / count))
        left, axes = np.linalg.eigh(root.T @ hessian @ root)
        is_seen = left > 1e-9
        moves.append(axes[:, is_seen] @ (gradient @ root @ axes[:, is_seen] / left[is_seen]))
        unseen.append(axes[:, ~is_seen].T)
    return np.array(moves) * ((count - 1) / count) ** 0.5, np.vstack(unseen)
