"""A regression's exact fit, with its standard errors and what there is to say about it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pycore.backends import create_backend
from pycore.backends.interface import POISSON_DEVIANCE, Network, Problem
from pycore.errors import listed
from pycore.learners.blanks import for_predicting, imputed_terms, with_blank_weights
from pycore.learners.dense import Inference, Linear
from pycore.learners.exact import Solution, solve
from pycore.learners.grouped import allow_for_any_variance, allow_for_groups
from pycore.learners.learner import Examples, Fitted, Fitting, Predictor, Training
from pycore.learners.pooling import completed, pooled, sums_of_others
from pycore.learners.problem import problem_of
from pycore.notices import Notice, warning
from pycore.recipe.imputation import Imputations
from pycore.settings import Settings
from pycore.work import Progress, Work, row_spans

HIGH_INFLATION = 20


class Solving(Fitting):
    def __init__(self, examples: Examples, settings: Settings, network: Network) -> None:
        super().__init__(examples, replace(settings, backend="numpy"))
        self.network = network
        self._solutions: list[Solution] = []  # one for each imputation
        self._sums: dict[int, list[int]] = {}

    def run(self) -> Work[Fitted]:
        problem = yield from problem_of(self.examples, self.network, self.settings)
        if self.examples.imputations:
            return (yield from self._pooling(problem, self.examples.imputations))
        solution = yield from self._solve(problem)
        self._solutions = [solution]
        predictor = Linear(solution.weights, _inference(solution), tuple(solution.redundant))
        return Fitted(predictor, Training("exact", l2=solution.l2), tuple(self._about(solution)))

    def _pooling(self, problem: Problem, imputations: Imputations) -> Work[Fitted]:
        examples, count = self.examples, len(imputations.draws)
        if not self.settings.l2:
            self._sums = yield from sums_of_others(problem, examples.recipe, imputations)
        as_new_cases = problem.matrix[imputations.rows]
        for number in range(count):
            yield from self._complete(problem, number)
            self._solutions.append((yield from self._solve(problem)))
        solution = pooled(self._solutions, examples.recipe, len(problem.targets))
        weights = with_blank_weights(examples, solution.weights)
        problem.matrix[imputations.rows] = as_new_cases
        problem.matrix[:, list(self._sums)] = 0
        better, questions = yield from for_predicting(examples, problem, weights)
        blanks, redundant = imputed_terms(examples), solution.redundant | self._sums
        redundant = {term: why for term, why in redundant.items() if term not in blanks}
        predictor = Linear(weights, _inference(solution), tuple(redundant), blanks)
        if better is not None:
            predictor = replace(predictor, weights=better, pooled=weights)
        return Fitted(
            predictor,
            Training("exact", l2=solution.l2, imputations=count),
            (*self._about(replace(solution, redundant=redundant)), *questions),
        )

    def _complete(self, problem: Problem, number: int) -> Work[None]:
        if imputations := self.examples.imputations:
            yield from completed(problem, self.examples.recipe, imputations, number)
            problem.matrix[:, list(self._sums)] = 0

    def _solve(self, problem: Problem) -> Work[Solution]:
        selection, train = self.examples.selection, self.examples.split.train
        solution = yield from solve(problem, len(train), next(iter(self._solutions), None))
        if not self.wants_errors:
            return replace(solution, root=None)
        if selection.groups is None and problem.loss == POISSON_DEVIANCE:
            return (yield from allow_for_any_variance(solution, problem, self.examples.recipe))
        if selection.groups is None:
            return solution
        groups, recipe = selection.groups[train], self.examples.recipe
        return (yield from allow_for_groups(solution, problem, groups, recipe))

    def gradient_at(self, predictor: Predictor, backend: str) -> Work[float | None]:
        """Pooled weights are no optimum, but each imputation's own must be."""
        assert isinstance(predictor, Linear)
        problem = yield from problem_of(self.examples, self.network, self.settings)
        largest = 0.0
        for number, solution in enumerate(self._solutions):
            yield from self._complete(problem, number)
            if self.examples.imputations:
                predictor = Linear(solution.weights, None, tuple(solution.redundant))
            posed = replace(problem, optimizer="sgd", l2=solution.l2)
            largest = max(largest, (yield from self._gradient(posed, predictor, backend)))
        return largest

    def _gradient(self, problem: Problem, predictor: Linear, backend: str) -> Work[float]:
        """Each weight's is taken per unit of its term, as scaling would."""
        other = create_backend(backend, problem, predictor.parameters)
        rows, gradient = np.arange(len(problem.targets)), np.zeros(self.network.parameters)
        at_once = row_spans(len(rows), problem.matrix.shape[1])
        for span in [slice(0, len(rows))] if problem.compares_rows else at_once:
            gradient += other.gradient(rows[span]) * (span.stop - span.start) / len(rows)
            yield Progress("Checking the gradient", span.stop / len(rows))
        (layer,) = self.network.layers(gradient)
        layer[list(predictor.redundant_terms)] = 0
        if self.settings.scale == "none":
            layer[:-1] /= np.maximum(np.abs(problem.matrix).mean(axis=0), 1)[:, None]
            layer /= max(1.0, float(np.abs(problem.targets).mean()))
        return float(np.abs(layer).max())

    def _about(self, solution: Solution) -> Iterator[Notice]:
        recipe = self.examples.recipe

        def names(places: Iterable[int]) -> str:
            return listed(recipe.terms[place].name for place in places)

        if solution.l2 > self.settings.l2:
            cause = names(solution.separating) or "a class without training rows"
            does = "can split classes perfectly"
            if not self.examples.outcome.classes:
                cause, does = (
                    names(solution.separating) or "a term",
                    "marks out rows with no events, or all the first,",
                )
            if self.examples.outcome.loss == POISSON_DEVIANCE:
                does = "marks out cases whose outcome is always 0"
            yield warning(
                "separation",
                f"Separation: {cause} {does} in the training rows, so the "
                f"best coefficients are infinite. A small penalty (L2 {solution.l2:.2g}) keeps "
                "them finite. The model predicts, but has no standard errors or p-values.",
            )
        elif not solution.converged:
            yield warning(
                "not-converged",
                "The exact fit did not converge, so it has no standard errors. Try a larger L2 "
                "penalty.",
            )
        for term, repeated in list(solution.redundant.items())[:3]:
            why = "is constant in the training rows"
            if recipe.terms[term].factors:
                why = "is a combination that no training row has"
            if repeated:
                why = f"follows from {names(repeated)}"
            text = f"Collinearity: {names([term])} {why}, so it was left out of the fit."
            yield warning("collinearity", text)
        if len(solution.redundant) > 3:
            text = f"Collinearity: also left out {names(list(solution.redundant)[3:])}."
            yield warning("collinearity", text)
        if solution.inflation is None:
            return
        # The terms of a curve or an interaction repeat each other by design.
        high = np.flatnonzero(solution.inflation > HIGH_INFLATION).tolist()
        high = [place for place in high if recipe.terms[place].features[0] not in recipe.curved]
        if inflated := [place for place in high if recipe.terms[place].powers]:
            repeat, unstable = "repeat", "their separate coefficients are"
            if len(inflated) == 1:
                repeat, unstable = "repeats", "its coefficient is"
            yield warning(
                "collinearity",
                f"Collinearity: {names(inflated)} largely {repeat} other features (variance "
                f"inflation up to {solution.inflation[inflated].max():,.0f}). Predictions hold, "
                f"but {unstable} unstable.",
            )


def _inference(solution: Solution) -> Inference | None:
    if solution.root is None:
        return None
    return Inference(
        solution.root, solution.residual_deviation, solution.degrees_of_freedom, solution.freedoms
    )
