"""One whole run: choose, split, fit, score and check. Also its refit, and its repetition."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pycore.backends import create_backend, default_backend
from pycore.errors import DivergedError, SettingsError, TableError
from pycore.evaluation import warnings
from pycore.evaluation.curves import Sweep
from pycore.evaluation.resampling import Pool, correct_optimism, cross_validate, fold_tasks
from pycore.evaluation.scores import Scored
from pycore.learners.defaults import resolve
from pycore.model.fit import Fit, problem_of
from pycore.model.model import Model
from pycore.options import flag_name
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature
from pycore.recipe.selection import Selection, select
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Progress, Work, row_spans

TOLERANCE = 1e-9
_ENOUGH_EVENTS = 25


class Run:
    def __init__(
        self, table: Table, settings: Settings, pool: Pool | None = None, *, chosen_from: int = 0
    ) -> None:
        self._chosen_from = chosen_from
        self.selection = select(table, settings)
        table.require_settled(self.selection.table)
        self._asked, self._settings = settings, resolve(self.selection)
        self.fit = Fit(self.selection, self._settings, self.selection.split)
        self.pool = pool or Pool()
        self._is_fitted = False
        if settings.folds:
            fold_tasks(self.selection, self._settings)  # refuse before training, not after

    def stop(self) -> bool:
        """Ask the run to end soon. False if it has no model to keep yet, and may be dropped."""
        self.pool.stopped = True
        if self.fit.descent:
            self.fit.descent.stop()
        return self._is_fitted or self.fit.descent is not None

    def work(self) -> Work[Model]:
        selection = self.selection
        model = yield from self.fit.run()
        self._is_fitted = True
        model = replace(model, training=replace(model.training, chosen_from=self._chosen_from))
        model = yield from self._scored(model)
        notes = [
            *(yield from warnings.about_table(selection)),
            *self._ignored(),
            *warnings.about_run(model),
        ]
        if self.fit.solution:
            notes += warnings.about_solution(model, self.fit.solution)
        settings = replace(self._settings, threshold=model.settings.threshold)
        checks = [("cross_validation", cross_validate)] * bool(settings.folds)
        for name, check in checks + [("optimism_corrected", correct_optimism)] * bool(
            settings.bootstrap
        ):
            summary = (
                None if self.pool.stopped else (yield from check(selection, settings, self.pool))
            )
            if summary:
                model.scores[name] = summary
            else:
                notes.append(f"Stopped before the {name.replace('_', '-')} scores were ready.")
        for name in selection.table.names:
            selection.source[name].digest  # noqa: B018 - hashed a column at a time, to pause between
            yield Progress("Finishing", 1.0)
        source, names = selection.source, selection.table.names
        origin = replace(
            model.origin, hash=source.hash(names), unordered_hash=source.unordered_hash(names)
        )
        notices = tuple(source.open_notices(names))
        return replace(model, origin=origin, warnings=tuple(notes), notices=notices)

    def _ignored(self) -> Iterator[str]:
        used, specs = self.fit.settings, Settings.specs()
        for name, value in self._asked.to_json().items():
            is_set = value != getattr(Settings(), name) and value not in (0, "numpy")
            if is_set and not specs[name].applies(used):
                yield (
                    f"{specs[name].label} (--{flag_name(name)}) does not apply to this run, and "
                    "had no effect."
                )

    def _scored(self, model: Model) -> Work[Model]:
        selection, parts = self.selection, {}
        for name, rows in selection.split._asdict().items():
            if len(rows):
                parts[name] = yield from Scored.of(model, selection.table, rows, selection.groups)
        suggested = _suggest_threshold(parts["train"], parts.get("validation"))
        model = replace(model, suggested_threshold=suggested)
        if suggested is not None and model.settings.tune_threshold:
            model = replace(model, settings=replace(model.settings, threshold=suggested))
        return (yield from with_scores(model, parts))


def with_scores(model: Model, parts: dict[str, Scored]) -> Work[Model]:
    """The model with each part's metrics at its threshold, and the last part's baseline."""
    scores = dict(model.scores)
    for name, scored in parts.items():
        scores[name] = replace(scored, threshold=model.settings.threshold).metrics()
        yield Progress("Scoring", 1.0)
    scores["baseline"] = list(parts.values())[-1].baseline().metrics()
    return replace(model, scores=scores)


def _suggest_threshold(train: Scored, validation: Scored | None) -> float | None:
    positive = train.outcome.positive
    if positive is None:
        return None
    scored = validation or train
    if validation and np.bincount(validation.truth, minlength=2).min() < _ENOUGH_EVENTS:
        truth = np.concatenate([train.truth, validation.truth])
        scored = Scored(train.outcome, truth, np.hstack([train.outputs, validation.outputs]))
    sweep = Sweep.of(scored, positive)
    return sweep.balanced_threshold() if sweep.has_both else None


def selection_of(model: Model, table: Table) -> Selection:
    """The rows and columns that a model was made from."""
    if not model.came_from(table):
        raise TableError(
            f"This is not the table that the model was made from ('{model.origin.name}', "
            f"{model.origin.rows:,} rows): its hash differs. Give that table, unchanged."
        )
    categories = [f.name for f in model.recipe.features if isinstance(f, CategoryFeature)]
    table = model.conform(table)
    numbers = [
        replace(table[n], kind="number") for n in model.origin.kinds if table[n].levels is None
    ]
    # The split must be the recorded one, even if this copy of the table has gained an ID column.
    settings = replace(model.settings, categorical=tuple(categories), repeated_ids="ignore")
    return select(table.with_columns(numbers), settings)


def refit(model: Model, table: Table) -> Work[Model]:
    """The same recipe on every row. It keeps the earlier model, whose scores stand for it."""
    if model.evaluated or not (model.rows["test"] or model.rows["validation"]):
        raise SettingsError("This model has already learned from every row.")
    epochs = model.training.best_epoch or len(model.training.history.loss) or None
    settings = replace(model.settings, test_size=0, validation_size=0, folds=0, bootstrap=0)
    if settings.optimizer != "exact":
        settings = replace(settings, epochs=epochs or 1, patience=0)
    selection = replace(selection_of(model, table), settings=settings)
    fit = Fit(selection, replace(settings, backend=_backend_here(settings)), selection.split)
    whole = yield from fit.run()
    notes = warnings.about_solution(whole, fit.solution) if fit.solution else ()
    kept = [note for note in model.warnings if not note.startswith(("Separation", "Collinearity"))]
    return replace(
        whole,
        origin=model.origin,
        suggested_threshold=model.suggested_threshold,
        warnings=(*kept, *notes),
        notices=model.notices,
        evaluated=model,
    )


def _backend_here(settings: Settings) -> str:
    return default_backend() if settings.backend == "tensorflow" else "numpy"


class Verification:
    """Repeats the run that a model records, on a backend, and measures the difference."""

    def __init__(self, model: Model, table: Table, backend: str | None) -> None:
        self._model, self._backend = model, backend or default_backend()
        self._selection = selection_of(model, table)
        self.fit = Fit(
            self._selection, replace(model.settings, backend=self._backend), self._selection.split
        )
        if model.training.ending == "stopped":
            self.fit.stop_after = model.training.steps

    def work(self) -> Work[Json]:
        model = self._model
        try:
            again = yield from self.fit.run()
        except DivergedError:
            return {"backend": self._backend, "max_weight_difference": None, "agrees": False}
        probe = self._selection.table.take(slice(2_000))
        ours, theirs = (yield from model.outputs(probe)), (yield from again.outputs(probe))
        differences = {
            "max_weight_difference": _difference(model.weights, again.weights),
            "max_output_difference": _difference(
                ours / model.outcome.scale, theirs / model.outcome.scale
            ),
        }
        size = max(1.0, float(np.abs(ours).max()) / model.outcome.scale)
        agrees = differences["max_output_difference"] <= TOLERANCE * size
        if model.training.ending == "exact":
            differences["max_gradient"] = gradient = yield from self._gradient_at_solution()
            agrees &= gradient <= TOLERANCE
        else:
            before, after = model.training.history, again.training.history
            differences["max_loss_difference"] = _difference(
                np.array(before.loss + before.validation_loss),
                np.array(after.loss + after.validation_loss),
            )
            agrees &= differences["max_weight_difference"] <= TOLERANCE
            agrees &= differences["max_loss_difference"] <= TOLERANCE * max([1.0, *before.loss])
        plain = {name: value if np.isfinite(value) else None for name, value in differences.items()}
        return {"backend": self._backend, **plain, "agrees": bool(agrees)}

    def _gradient_at_solution(self) -> Work[float]:
        """Zero at an optimum. Each weight's is taken per unit of its term, as scaling would."""
        model, split = self._model, self._selection.split
        problem = yield from problem_of(
            model, self._selection, split._replace(validation=split.train[:0])
        )
        backend = create_backend(self._backend, replace(problem, optimizer="sgd"), model.weights)
        rows, gradient = np.arange(len(split.train)), np.zeros(len(model.weights))
        for span in row_spans(len(rows), problem.matrix.shape[1]):
            gradient += backend.gradient(rows[span]) * (span.stop - span.start) / len(rows)
            yield Progress("Checking the gradient", span.stop / len(rows))
        (layer,) = model.network.layers(gradient)
        layer[list(model.training.redundant_terms)] = 0
        if model.settings.scale == "none":
            layer[:-1] /= np.maximum(np.abs(problem.matrix).mean(axis=0), 1)[:, None]
            layer /= max(1.0, float(np.abs(problem.targets).mean()))
        return float(np.abs(layer).max())


def _difference(ours: Array, theirs: Array) -> float:
    return float(np.abs(ours - theirs).max(initial=0)) if ours.shape == theirs.shape else np.inf
