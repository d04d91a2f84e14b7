"""What the learners that descend a gradient share: their settings, and their fitting."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pycore.backends.interface import PARTIAL_LIKELIHOOD, Network, Problem
from pycore.errors import DivergedError, SettingsError, counted
from pycore.learners.descent import Descent
from pycore.learners.learner import Examples, Fitted, Fitting, History, Learner, Predictor, Training
from pycore.learners.problem import problem_of
from pycore.learners.rates import RateTrials
from pycore.notices import Notice, warning
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.selection import Selection
from pycore.settings import OPTIMIZERS, Settings
from pycore.work import Work

USUAL_STEPS = 12_000
STEP_SETTINGS = ("learning_rate", "momentum", "batch_size", "epochs", "patience")


class Stepwise(Learner):
    uses = frozenset({"optimizer", "l2", "backend", "scale", "spline", "interact", *STEP_SETTINGS})

    def check(self, settings: Settings) -> None:
        require(settings.optimizer, "optimizer")
        if settings.optimizer != "exact":
            for name in STEP_SETTINGS:
                require(getattr(settings, name) is not None, name)

    def lasting(self, settings: Settings, rounds: int) -> Settings:
        if settings.optimizer == "exact":
            return settings
        return replace(settings, epochs=rounds, patience=0)

    def repeating(self, settings: Settings, training: Training) -> Settings:
        return replace(settings, epochs=max(1, len(training.history.loss)))

    def without_validation(self, settings: Settings, training: Training) -> Settings:
        return self.lasting(settings, training.best_epoch or len(training.history.loss) or 1)

    def label(self, settings: Settings) -> str:
        return self.shape(settings) + (f", L2 {settings.l2:g}" if settings.l2 else "")

    def shape(self, settings: Settings) -> str:
        return self.title

    def details(self, settings: Settings, history: History) -> list[str]:
        optimizer = OPTIMIZERS[str(settings.optimizer)]
        if settings.optimizer == "exact":
            return [optimizer]
        parts = [f"{optimizer} at {settings.learning_rate:g}"]
        if settings.momentum:
            parts.append(f"momentum {settings.momentum:g}")
        parts.append(f"batches of {settings.batch_size:,}" if settings.batch_size else "full batch")
        return [*parts, counted(len(history.loss), "epoch")]


def with_steps(selection: Selection, settings: Settings, terms: int) -> Settings:
    """The settings of a descent, with those that were left open chosen to suit the table."""
    optimizer = settings.optimizer or ("sgd" if settings.momentum else "adam")
    if settings.patience and not settings.validation_size:
        raise SettingsError(
            "Early stopping watches the validation rows, and there are none. Set the patience to 0 "
            "(--patience 0), or keep a validation share (--validation-size)."
        )
    rows = max(1, round(selection.table.rows * (1 - settings.test_size - settings.validation_size)))
    batch_size = settings.batch_size
    if selection.kind.loss == PARTIAL_LIKELIHOOD:
        if batch_size:
            raise SettingsError(
                "Each event is compared with every row still at risk, so a step needs all the "
                "rows. Leave the batch size (--batch-size) automatic."
            )
        batch_size = 0
    if batch_size is None:
        batch_size = 32 if rows <= 5_000 else 128 if rows <= 50_000 else 512
    steps_per_epoch = math.ceil(rows / (batch_size or rows))
    usual_epochs = min(1_000, max(20, round(USUAL_STEPS / steps_per_epoch / 10) * 10))
    patience = settings.patience
    if patience is None:
        patience = max(5, usual_epochs // 6) if settings.validation_size else 0
    return replace(
        settings,
        optimizer=optimizer,
        learning_rate=settings.learning_rate or _usual_rate(settings, optimizer, rows, terms),
        momentum=settings.momentum if optimizer == "sgd" else 0.0,
        batch_size=batch_size,
        epochs=settings.epochs or usual_epochs,
        patience=patience,
    )


def _usual_rate(settings: Settings, optimizer: str, rows: int, terms: int) -> float:
    if optimizer == "adam":
        return 0.01 if rows <= 2_000 else 0.003
    # Squared error on standardised terms is stable for any rate below 1 / terms.
    return 0.1 if settings.task == "classes" else min(0.02, float(f"{0.3 / terms:.1g}"))


def describe_descent(settings: Settings, training: Training) -> str:
    batches = f"batches of {settings.batch_size:,}" if settings.batch_size else "full batches"
    momentum = f", momentum {settings.momentum:g}" if settings.momentum else ""
    how = (
        f"with {OPTIMIZERS[str(settings.optimizer)]} (learning rate {settings.learning_rate:g}"
        f"{momentum}, {batches}) for {counted(len(training.history.loss), 'epoch')}"
    )
    if training.best_epoch:
        how += (
            f", keeping the weights of epoch {training.best_epoch}, which had the lowest "
            "validation loss"
        )
    return how


def describe_objective(settings: Settings, training: Training) -> str:
    words = f", with an L2 penalty of {training.l2:.3g}" if training.l2 else ""
    if settings.class_weights == "balanced":
        words += ", with classes weighted inversely to their frequency"
    return words


class StepwiseFitting(Fitting):
    """`as_predictor` makes the learner's own kind of predictor from the network's weights."""

    def __init__(
        self,
        examples: Examples,
        settings: Settings,
        network: Network,
        as_predictor: Callable[[Array], Predictor],
    ) -> None:
        super().__init__(examples, settings)
        self.network, self._as_predictor = network, as_predictor
        self._descent: Descent | None = None

    def least_loss(self, problem: Problem) -> Work[float | None]:
        yield from ()
        return None

    def run(self) -> Work[Fitted]:
        problem = yield from problem_of(self.examples, self.network, self.settings)
        if self.wants_optimum:
            self.optimum = yield from self.least_loss(problem)
        self._descent = descent = Descent(problem, len(self.examples.split.train), self.settings)
        self.history, self.trail = descent.history, descent.trail
        descent.stop_after = self.stop_after
        yield from descent.run()
        weights = descent.kept_weights()
        rows, terms = len(self.examples.split.train), self.network.sizes[0]
        usual = _usual_rate(self.settings, problem.optimizer, rows, terms)
        trials = RateTrials(problem, rows, self.settings, usual)
        if weights is None:
            raise DivergedError(self._about_divergence((yield from trials.best_lower())))
        training = Training(
            descent.ending, descent.history, descent.steps, descent.best_epoch, self.settings.l2
        )
        notices = yield from self._about_rate(descent, weights, trials)
        return Fitted(
            self._as_predictor(weights), training, notices or self._about_ending(training)
        )

    def current(self) -> Predictor | None:
        return self._as_predictor(self._descent.current_weights()) if self._descent else None

    def stop(self) -> bool:
        if self._descent:
            self._descent.stop()
        return self._descent is not None

    def _remedy(self, rate: float | None) -> str:
        scaling = "standardise them (--scale standard) and leave the learning rate automatic."
        is_unscaled = self.settings.scale == "none"
        if rate is None and is_unscaled:
            return f"No rate did well in a trial on these unscaled features, so {scaling}"
        if rate is None:
            return "No lower rate did well in a trial either. Look for wild values in the features."
        remedy = f"Try a learning rate of {rate:g}."
        if is_unscaled:
            remedy += (
                f" Unscaled features learn slowly at any safe rate, so better still, {scaling}"
            )
        return remedy

    def _about_divergence(self, better: float | None) -> str:
        return (
            f"Training diverged by epoch {len(self.history.loss) + 1:,}: with a learning rate of "
            f"{self.settings.learning_rate:g}, each step overshot and the loss grew. "
            + self._remedy(better)
        )

    def _about_rate(
        self, descent: Descent, weights: Array, trials: RateTrials
    ) -> Work[tuple[Notice, ...]]:
        rate = self.settings.learning_rate or 0.0
        if descent.ending == "diverged":
            text = self._about_divergence((yield from trials.best_lower()))
            kept = f"This model keeps the best weights from before, at epoch {descent.best_epoch}."
            return (warning("diverged", f"{text} {kept}"),)
        if descent.ending == "stopped":
            return ()
        wrong = yield from trials.judge(weights, descent.history)
        if wrong is None:
            return ()
        if wrong.is_too_high:
            code, fault = "rate-too-high", "high: its steps overshoot, so the loss does not settle"
        else:
            code, fault = "rate-too-low", "low: its steps are so short that little was learned"
        return (
            warning(
                code, f"A learning rate of {rate:g} is too {fault}. {self._remedy(wrong.better)}"
            ),
        )

    def _about_ending(self, training: Training) -> tuple[Notice, ...]:
        history = training.history
        watched = history.validation_loss or history.loss
        epochs = len(watched)
        if training.ending == "stopped":
            kept = "the best model so far" if training.best_epoch else "the model as it stood"
            return (
                warning("stopped", f"Stopped after {counted(epochs, 'epoch')}. This is {kept}."),
            )
        if training.ending == "finished" and epochs > 2:
            recent = max(1, epochs // 5)
            # Cross-entropy on classes that are already apart falls for ever, to no purpose.
            least = 0.005 if self.examples.outcome.classes else 0.0
            ends = [
                (np.mean(curve[-2 * recent : -recent]), np.mean(curve[-recent:]))
                for curve in (watched, history.loss)
            ]
            is_best_lately = (training.best_epoch or epochs) > epochs - 2 * recent
            if is_best_lately and all(
                before - after > max(least, 0.01 * before) for before, after in ends
            ):
                text = (
                    "Still improving: the loss was falling when the epochs ran out. Allow more "
                    "epochs."
                )
                return (warning("still-improving", text),)
        return ()
