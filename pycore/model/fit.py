"""Fit one model to given rows: its outcome, its recipe, and then its learner."""

import platform
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pycore.backends import default_backend
from pycore.learners import learner_of
from pycore.learners.learner import Fitted, Fitting, FoldModel, History
from pycore.model.model import Model, Origin
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.release import IN_BROWSER, VERSION
from pycore.settings import Settings
from pycore.table.edits import for_columns
from pycore.work import Work


class Fit:
    """`settings` must be resolved. While `run` is paused, `current` shows the model so far."""

    def __init__(self, selection: Selection, settings: Settings, split: Split) -> None:
        backend = "numpy"
        if settings.applies("backend"):
            backend = settings.backend or default_backend()
        self.settings = replace(settings, backend=backend)
        self.selection, self.split = selection, split
        self.fitting: Fitting | None = None
        self.wants_optimum, self.wants_errors = False, True
        self.stop_after = np.inf
        self.fold_models: Mapping[tuple[str, int], FoldModel] = {}

    @property
    def history(self) -> History:
        return self.fitting.history if self.fitting else History()

    def run(self) -> Work[tuple[Model, Fitted]]:
        learner, settings = learner_of(self.settings), self.settings
        examples = yield from learner.examples(
            self.selection, self.split, settings, wants_errors=self.wants_errors
        )
        self.fitting = learner.fitting(examples, settings)
        self.fitting.wants_optimum, self.fitting.stop_after = self.wants_optimum, self.stop_after
        self.fitting.wants_errors, self.fitting.fold_models = self.wants_errors, self.fold_models
        fitted = yield from self.fitting.run()
        return self._model((yield from self.fitting.model_of(fitted.predictor))), fitted

    def current(self) -> Model | None:
        if self.fitting and (predictor := self.fitting.current()):
            examples = self.fitting.examples
            return self._model(FoldModel(examples.recipe, examples.outcome, predictor))
        return None

    def _model(self, fitted: FoldModel) -> Model:
        """Its origin has no hashes yet: most fits are resamples, which need none."""
        source, names = self.selection.shaped.whole, self.selection.raw
        kinds = {name: "number" if source[name].levels is None else "text" for name in names}
        reading = for_columns(source.reading, names)
        origin = Origin(source.name, "", "", source.rows, source.is_sample, kinds, reading)
        return Model(fitted.recipe, fitted.outcome, fitted.predictor, self.settings, origin)

    def versions(self) -> dict[str, str]:
        versions = {"pycore": VERSION, "python": platform.python_version(), "numpy": np.__version__}
        libraries = ["pyodide"] if IN_BROWSER else []
        if self.settings.backend == "tensorflow":
            libraries += ["tensorflow", "keras"]
        return versions | {name: __import__(name).__version__ for name in libraries}
