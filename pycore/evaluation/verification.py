"""Repeat the run that a model records, on a backend, and measure the difference."""

from dataclasses import replace

import numpy as np

from pycore.backends import default_backend
from pycore.errors import DivergedError
from pycore.evaluation.trainer import selection_of
from pycore.learners import learner_of
from pycore.model.fit import Fit
from pycore.model.run import Run
from pycore.plain import Array, Json
from pycore.table.columns import Table
from pycore.work import Work

TOLERANCE = 1e-9


class Verification:
    def __init__(self, run: Run, table: Table, backend: str | None) -> None:
        self._run, self._backend = run, "numpy"
        if learner_of(run.settings).has_backends:
            self._backend = backend or default_backend()
        self._selection = selection_of(run.model, table)
        settings = replace(run.settings, backend=self._backend)
        self.fit = Fit(self._selection, settings, self._selection.split)
        if run.training.ending == "stopped":
            self.fit.stop_after = run.training.steps

    def work(self) -> Work[Json]:
        model, spread = self._run.model, self._run.outcome.spread
        try:
            again, fitted = yield from self.fit.run()
        except DivergedError:
            return {"backend": self._backend, "max_weight_difference": None, "agrees": False}
        probe = self._selection.table.take(slice(2_000))
        ours, theirs = (yield from model.outputs(probe)), (yield from again.outputs(probe))
        differences = {
            "max_weight_difference": _difference(
                model.predictor.parameters, again.predictor.parameters
            ),
            "max_output_difference": _difference(ours / spread, theirs / spread),
        }
        size = max(1.0, float(np.abs(ours).max()) / spread)
        agrees = differences["max_output_difference"] <= TOLERANCE * size
        assert self.fit.fitting
        gradient = yield from self.fit.fitting.gradient_at(model.predictor, self._backend)
        if gradient is not None:
            differences["max_gradient"] = gradient
            agrees &= gradient <= TOLERANCE
        else:
            before, after = self._run.training.history, fitted.training.history
            differences["max_loss_difference"] = _difference(
                np.array(before.loss + before.validation_loss),
                np.array(after.loss + after.validation_loss),
            )
            agrees &= differences["max_weight_difference"] <= TOLERANCE
            agrees &= differences["max_loss_difference"] <= TOLERANCE * max([1.0, *before.loss])
        plain = {name: value if np.isfinite(value) else None for name, value in differences.items()}
        return {"backend": self._backend, **plain, "agrees": bool(agrees)}


def _difference(ours: Array, theirs: Array) -> float:
    return float(np.abs(ours - theirs).max(initial=0)) if ours.shape == theirs.shape else np.inf
