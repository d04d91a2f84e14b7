"""A run as it is remembered, whether or not it gave a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from pycore.errors import DivergedError
from pycore.evaluation.run import Run
from pycore.learners.descent import History
from pycore.model.model import Model
from pycore.plain import Array, Json
from pycore.settings import Settings
from pycore.work import Work


@dataclass(frozen=True, eq=False)
class Trial:
    """One that diverged has no model, only its history and `failure`."""

    settings: Settings
    table_name: str
    history: History
    model: Model | None
    failure: str = ""
    trail: Mapping[int, Array] = field(default_factory=dict)
    optimum: float | None = None

    @classmethod
    def of_model(cls, model: Model) -> Self:
        judged = model.evaluated or model
        return cls(judged.settings, model.origin.name, judged.training.history, model)

    def to_json(self) -> Json:
        """For one that diverged; a model's file records any other."""
        return {
            "settings": self.settings.to_json(),
            "table": self.table_name,
            "loss": self.history.loss,
            "failure": self.failure,
        }

    @classmethod
    def from_json(cls, kept: Json) -> Self:
        return cls(
            Settings.parse(kept["settings"]),
            kept["table"],
            History(kept["loss"]),
            None,
            kept["failure"],
        )

    @classmethod
    def of_run(cls, run: Run) -> Work[Self]:
        model, failure = None, ""
        try:
            model = yield from run.work()
        except DivergedError as error:
            failure = str(error)
        descent = run.fit.descent
        history, trail = (descent.history, descent.trail) if descent else (History(), {})
        return cls(
            run.fit.settings,
            run.selection.source.name,
            history,
            model,
            failure,
            trail,
            run.fit.optimum,
        )
