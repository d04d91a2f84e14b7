"""Whether the terms that one regression adds to another improve its fit to the training rows."""

import math
from dataclasses import replace

import numpy as np

from pycore.distributions import chi_squared_p, f_p
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.likelihood import deviance
from pycore.learners.dense import Linear
from pycore.model.joint_tests import wald_test
from pycore.model.run import Run
from pycore.plain import Array, Json
from pycore.table.columns import Table
from pycore.work import Progress, Work

LIKELIHOOD_RATIO, F, WALD = "likelihood_ratio", "f", "wald"
_ROUNDING = 1e-7  # of a term's length


class _Fit:
    """A regression beside the rows that it learned from."""

    def __init__(self, train: Evaluation) -> None:
        run = train.run
        assert isinstance(run.model.predictor, Linear)
        self.run, self.linear = run, run.model.predictor
        self.table, self.rows, self.scored = train.table, train.rows, train.scored
        self.places = train.places
        # Each model's fills rest on its own features, so only plain gaps are alike in both.
        self.recipe = replace(run.model.recipe, fills=())
        absent = self.linear.absent_terms
        self.terms = [place for place in range(len(self.recipe.terms)) if place not in absent]

    @property
    def why_no_likelihood(self) -> str | None:
        if self.run.training.imputations:
            return "gaps were imputed many times"
        if self.scored.groups is not None:
            return "the rows are related"
        if self.run.outcome.regression == "poisson":
            return "counts may vary more than a Poisson likelihood allows"
        return None


def _obstacle(run: Run) -> str | None:
    """What follows the name of a model that no such test can be about."""
    if run.earlier:
        return "was recalibrated"
    if not isinstance(run.model.predictor, Linear):
        return "is no regression"
    if run.training.ending != "exact":
        return "was not fitted exactly (--optimizer exact)"
    if run.training.l2:
        return "has a penalty, so its weights are not the likeliest"
    if run.settings.class_weights != "none":
        return "has class weights, so its loss is no likelihood"
    if run.model.predictor.inference is None:
        return "has no standard errors"
    return None


def _no_test(reason: str) -> Json:
    return {"test": None, "reason": reason}


def nested_test(runs: tuple[Run, Run], owns: tuple[Table | None, Table | None]) -> Work[Json]:
    """`owns` are their own tables. With no valid `test`, the `reason` says why; for Wald's, it says
    why the likelihood ratio would not do."""
    for which, run in zip(("first", "second"), runs, strict=True):
        if obstacle := _obstacle(run):
            return _no_test(f"the {which} model {obstacle}")
    if runs[0].outcome.tag != runs[1].outcome.tag:
        return _no_test("they are different kinds of regression")
    if runs[0].outcome.exposure != runs[1].outcome.exposure:
        return _no_test("their exposures differ")
    fits = []
    for run, own in zip(runs, owns, strict=True):
        if own is None or not run.model.came_from(own):
            return _no_test("it takes the one table that both learned from (--trained-on)")
        itself = replace(run, evaluated=None)  # and not the model before its refit
        fits.append(_Fit((yield from Evaluation.of_part(itself, own, "train"))))
    first, second = fits
    if not _have_same_rows(first, second):
        return _no_test("they learned from different rows")
    small, large = sorted((first, second), key=lambda fit: len(fit.terms))
    used = yield from _terms_behind(small, large)
    if used is None:
        return _no_test("neither has all of the other's terms")
    count = len(large.terms) - len(small.terms)
    if not count:
        return _no_test("they have the same terms")
    shared = {term.name for term in small.recipe.terms}
    added = [p for p in large.terms if p not in used and large.recipe.terms[p].name not in shared]
    terms = [large.recipe.terms[place] for place in added] if len(added) == count else []
    found: Json = {
        "larger": "second" if large is second else "first",
        "terms": [term.name for term in terms],
        "df": count * large.run.outcome.equations,
        "rows": len(large.rows),
    }
    if reason := large.why_no_likelihood:
        assert large.linear.inference
        test = found["terms"] and wald_test(
            large.run.model, large.linear, large.linear.inference, added
        )
        if not test:
            return _no_test(f"{reason}, and these rows cannot support a Wald test of what is added")
        return {"test": WALD, "reason": reason, **found, **test}
    if small.why_no_likelihood:
        return _no_test(f"for the smaller model alone, {small.why_no_likelihood}")
    ratio = max(0.0, deviance(small.scored) - deviance(large.scored))
    if large.run.outcome.regression != "linear":
        p = chi_squared_p(ratio, found["df"])
        return {"test": LIKELIHOOD_RATIO, **found, "chi_square": ratio, "p": p}
    freedom = len(large.rows) - len(large.terms) - 1
    f = math.expm1(min(ratio / len(large.rows), 600)) * freedom / count
    return {"test": F, **found, "f": f, "df_error": freedom, "p": f_p(f, count, freedom)}


def _have_same_rows(first: _Fit, second: _Fit) -> bool:
    if not np.array_equal(first.places, second.places):
        return False
    ours, theirs = first.scored.truth, second.scored.truth
    # The classes may stand in another order, so they need only correspond.
    if first.run.outcome.classes:
        pairs = np.unique(ours * len(second.run.outcome.classes) + theirs)
        return len(pairs) == len(np.unique(ours)) == len(np.unique(theirs))
    return np.array_equal(ours, theirs)


def _terms_behind(small: _Fit, large: _Fit) -> Work[set[int] | None]:
    """The larger's terms of which the smaller's are sums, or None if they are not. It goes by their
    values, so that a line is within a spline, and a spline is not within one with other knots."""
    inner, outer = (
        [p for p in range(len(fit.recipe.terms)) if p not in fit.linear.redundant_terms]
        for fit in (small, large)
    )
    size = 1 + len(outer)
    width = size + len(inner)
    triangle: Array = np.zeros((width, width))
    pieces = (fit.recipe.pieces(fit.table, fit.rows, width) for fit in (large, small))
    for (span, theirs), (_, ours) in zip(*pieces, strict=True):
        piece = np.vstack([np.ones(ours.shape[1]), theirs[outer], ours[inner]])
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, piece.T]), mode="r"))
        yield Progress("Comparing the terms", span.stop / len(small.rows))
    triangle = triangle / np.maximum(np.linalg.norm(triangle, axis=0), 1e-300)
    shares = np.linalg.lstsq(triangle[:, :size], triangle[:, size:], rcond=1e-12)[0]
    if np.abs(triangle[:, :size] @ shares - triangle[:, size:]).max(initial=0) > _ROUNDING:
        return None
    is_used = np.abs(shares[1:]).max(axis=1, initial=0) > 100 * _ROUNDING
    return {outer[place] for place in np.flatnonzero(is_used)}
