"""Standard errors for rows that come in groups, such as several visits of each patient."""

from dataclasses import replace

import numpy as np

from pycore.backends.interface import Problem
from pycore.backends.numpy.losses import softmax
from pycore.learners.exact import Solution
from pycore.plain import Array


def allow_for_groups(solution: Solution, problem: Problem, groups: Array) -> Solution:
    """The sandwich covariance, from each group's summed gradient (Liang and Zeger, 1986)."""
    if solution.root is None:
        return solution
    group, rows = np.unique(groups, return_inverse=True)[1], len(groups)
    count = int(group.max()) + 1
    if count < 2:
        return replace(solution, root=None)
    outputs = (problem.matrix @ solution.weights[:-1] + solution.weights[-1]).T
    if problem.classifies:
        errors = (softmax(outputs) - (problem.targets == np.arange(len(outputs))[:, None]))[1:]
    else:
        errors = (outputs - problem.targets) / (solution.residual_deviation or 1.0) ** 2
    design = (*problem.matrix.T, 1.0)
    gradients = np.array([np.bincount(group, error * term) for error in errors for term in design])
    small_sample = count / (count - 1) * (rows - 1) / max(rows - solution.root.shape[1], 1)
    meat = np.asarray(np.linalg.qr(gradients.T @ solution.root, mode="r"))
    freedom = solution.degrees_of_freedom and count - 1
    return replace(
        solution, root=small_sample**0.5 * solution.root @ meat.T, degrees_of_freedom=freedom
    )
