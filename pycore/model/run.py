"""The record of a run: its model, how it was asked for, how it went, and how good it is."""

from dataclasses import dataclass, field, replace

from pycore.learners import learner_of
from pycore.learners.learner import ENDINGS, History, Training
from pycore.model.model import Model, Origin
from pycore.model.sample_size import SampleSize
from pycore.model.sketch import Sketch
from pycore.notices import Notice
from pycore.outcomes import Outcome
from pycore.parts import Part, require
from pycore.plain import Array, Json
from pycore.settings import Settings

PARTS = ("train", "validation", "test")
CORRECTED, FOLDED = RESAMPLED = ("optimism_corrected", "cross_validation")


@dataclass(frozen=True, eq=False)
class Extras:
    """What a project keeps of a run, and a model file does without."""

    trail: dict[str, Array] = field(default_factory=dict)  # the parameters, by epoch
    optimum: float | None = None
    # For each kind of resampling, and each threshold as text, the scores that depend on it.
    by_threshold: dict[str, dict[str, Json]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Run(Part, tag="run"):
    """After a refit on all rows, `evaluated` is the earlier run, whose scores stand for it.

    Only `evaluation/` makes one, and it always scores the model that it holds.
    """

    model: Model
    asked: Settings
    rows: dict[str, int]
    training: Training
    versions: dict[str, str]
    scores: dict[str, Json]
    suggested_threshold: float | None = None
    notices: tuple[Notice, ...] = ()
    chosen_from: int = 0  # how many models a search compared
    knows_what_was_asked: bool = True
    interim_advice: tuple[Notice, ...] = ()  # on the scores, had there been no test rows
    runs_tested: int = 0  # on its table's test rows, where a project has counted several
    sketch: Sketch | None = None  # of its table's rows
    evaluated: "Run | None" = None
    extras: Extras = field(default_factory=Extras)
    sample_size: SampleSize | None = None  # that a regression needs
    earlier: "Run | None" = None  # that this one recalibrates

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def outcome(self) -> Outcome:
        return self.model.outcome

    @property
    def origin(self) -> Origin:
        return self.model.origin

    @property
    def judged(self) -> "Run":
        """After a refit on all rows, only the earlier run has rows that it never saw."""
        return self.evaluated or self

    @property
    def developed(self) -> "Run":
        """The run that learned the features' effects, which a recalibration did not."""
        return self.earlier or self

    @property
    def history(self) -> History:
        return self.judged.training.history

    @property
    def closing_scores(self) -> dict[str, Json] | None:
        """Its scores, if the model that was kept is the one at the end of its history."""
        training = self.judged.training
        is_last = training.best_epoch in (None, len(self.history.loss))
        return self.judged.scores if is_last and training.ending == "finished" else None

    @property
    def interim_baseline(self) -> float | None:
        """The accuracy on its interim rows of always answering the commonest class in training."""
        if not self.outcome.classes:
            return None
        counts = [sum(row) for row in self.judged.scores[self.interim_part]["confusion"]]
        shares = self.judged.outcome.baseline
        return float(counts[shares.index(max(shares))] / sum(counts))

    @property
    def title(self) -> str:
        return self.model.title + (", refitted on all rows" if self.evaluated else "")

    @property
    def held_out_part(self) -> str:
        """The most honest of the parts that there are scores for."""
        return next((part for part in ("test", "validation") if self.judged.rows[part]), "train")

    @property
    def resampled_part(self) -> str | None:
        """The resampled scores that it has, and of two kinds the corrected ones."""
        return next((part for part in RESAMPLED if part in self.judged.scores), None)

    @property
    def leading_part(self) -> str:
        """The scores that stand for it: held-out, or else resampled, or else apparent."""
        part = self.held_out_part
        return (self.resampled_part or part) if part == "train" else part

    @property
    def interim_part(self) -> str:
        """The part to choose among runs by, which leaves the test rows unspent."""
        return "validation" if self.judged.rows["validation"] else "train"

    @property
    def trail(self) -> dict[int, Array]:
        return {int(epoch): parameters for epoch, parameters in self.judged.extras.trail.items()}

    def noting(self, notices: tuple[Notice, ...]) -> "Run":
        return replace(self, notices=(*self.notices, *notices))

    def check(self) -> None:
        """Whether what a file gave is consistent."""
        self.model.check()
        require(tuple(self.rows) == PARTS and min(self.rows.values()) >= 0, "rows")
        require(self.training.ending in ENDINGS, "ending")
        history = self.training.history
        require(len(history.validation_loss) in (0, len(history.loss)), "history")
        size = self.model.predictor.parameters.shape
        trail = self.extras.trail.items()
        require(all(epoch.isdecimal() and p.shape == size for epoch, p in trail), "trail")
        require((self.earlier is None) == (self.model.recalibration is None), "earlier")
        if self.earlier:
            require(not self.earlier.earlier and not self.evaluated, "earlier")
            require(self.earlier.model.recipe.names == self.model.recipe.names, "earlier")
        if self.sample_size:
            self.sample_size.check()
        if self.sketch:
            self.sketch.check()
        if self.evaluated:
            require(not self.evaluated.evaluated, "evaluated")
            self.evaluated.check()
        else:
            scored = {part for part, rows in self.rows.items() if rows}
            require(self.scores.keys() >= {*scored, self.held_out_part, "baseline"}, "scores")


@dataclass(frozen=True, eq=False)
class FailedRun(Part, tag="failed run"):
    """One that diverged, and so has no model."""

    asked: Settings
    settings: Settings
    table_name: str
    history: History
    failure: str

    @property
    def title(self) -> str:
        return learner_of(self.settings).label(self.settings)

    def check(self) -> None:
        require(self.settings.model, "settings")
        learner_of(self.settings).check(self.settings)
