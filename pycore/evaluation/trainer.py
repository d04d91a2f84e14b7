"""One whole run: choose, split, fit, score and check. Also its refit, and a new threshold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pycore.backends import default_backend
from pycore.errors import DivergedError, SettingsError, TableError
from pycore.evaluation import warnings
from pycore.evaluation.curves import Sweep
from pycore.evaluation.outcome_questions import about_outcome
from pycore.evaluation.proportional_hazards import about_hazards
from pycore.evaluation.resampling import CHECKS, Pool, fold_tasks, threshold_key
from pycore.evaluation.sample_size import sample_size
from pycore.evaluation.scores import Scored
from pycore.evaluation.table_checks import about_table
from pycore.evaluation.term_checks import about_terms
from pycore.learners import AllSettings, learner_of, resolve
from pycore.model.fit import Fit
from pycore.model.inputs import DateInput, fit_inputs
from pycore.model.model import Model
from pycore.model.run import Extras, FailedRun, Run
from pycore.model.sketch import Sketch
from pycore.notices import Notice, warning
from pycore.options import flag_name
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature
from pycore.recipe.selection import Selection, select
from pycore.settings import Settings
from pycore.table.columns import Column, Table
from pycore.work import Progress, Work

_ENOUGH_EVENTS = 25


class Trainer:
    def __init__(
        self, table: Table, settings: Settings, pool: Pool | None = None, *, chosen_from: int = 0
    ) -> None:
        self._chosen_from = chosen_from
        self.selection = select(table, settings)
        table.require_settled(self.selection.raw)
        self._asked, self._settings = settings, resolve(self.selection)
        self.fit = Fit(self.selection, self._settings, self.selection.split)
        self.pool = pool or Pool()
        self._is_fitted = False
        if settings.folds:
            fold_tasks(self.selection, self._settings)  # refuse before training, not after

    def stop(self) -> bool:
        """Ask the run to end soon. False if it has no model to keep yet, and may be dropped."""
        self.pool.stopped = True
        can_keep = self.fit.fitting is not None and self.fit.fitting.stop()
        return self._is_fitted or can_keep

    def attempt(self) -> Work[Run | FailedRun]:
        """The run, or else the record of how it diverged."""
        try:
            return (yield from self.work())
        except DivergedError as error:
            name = self.selection.source.name
            return FailedRun(self._asked, self.fit.settings, name, self.fit.history, str(error))

    def work(self) -> Work[Run]:
        selection = self.selection
        model, fitted = yield from self.fit.run()
        self._is_fitted = True
        model = replace(model, inputs=fit_inputs(selection, model.recipe))
        parts = yield from _predictions(model, selection, fitted.outputs)
        suggested = _suggest_threshold(parts["train"], parts.get("validation"))
        if suggested is not None and model.settings.tune_threshold:
            model = replace(model, settings=replace(model.settings, threshold=suggested))
        assert self.fit.fitting
        trail = {str(epoch): parameters for epoch, parameters in self.fit.fitting.trail.items()}
        run = Run(
            model,
            self._asked,
            selection.split.counts(),
            fitted.training,
            self.fit.versions(),
            (yield from _scores(parts, model.settings.threshold)),
            suggested,
            chosen_from=self._chosen_from,
            extras=Extras(trail, self.fit.fitting.optimum),
            sample_size=sample_size(model, parts["train"]),
        )
        notices = (
            *selection.source.open_notices(selection.raw),
            *(yield from about_table(selection, self._asked)),
            *about_outcome(run, selection, parts.values()),
            *self._ignored(),
            *about_terms(
                selection, model.recipe, has_terms=not learner_of(model.settings).takes_gaps
            ),
            *fitted.notices,
            *(yield from about_hazards(model, selection)),
            *warnings.about_size(run),
        )
        settings = replace(self._settings, threshold=model.settings.threshold)
        run = yield from _resampled(replace(run, notices=notices), selection, settings, self.pool)
        run = _advised(run, parts, selection)
        columns = model_columns(model, selection.table)
        sketch = yield from Sketch.of(columns, has_copies=selection.copies is not None)
        return replace(run, model=(yield from _with_hashes(model, selection)), sketch=sketch)

    def _ignored(self) -> Iterator[Notice]:
        defaults, specs = AllSettings().to_json(), AllSettings.specs()
        for name, value in self._asked.to_json().items():
            is_set = value != defaults[name] and value not in (0, "numpy")
            if is_set and not self.fit.settings.applies(name):
                setting = f"{specs[name].label} (--{flag_name(name)})"
                yield warning(
                    "no-effect", f"{setting} does not apply to this run, and had no effect."
                )


def _predictions(
    model: Model, selection: Selection, known: Array | None = None
) -> Work[dict[str, Scored]]:
    """`known` are the predictor's outputs for the training and then the validation rows."""
    parts, found = {}, {}
    if known is not None:
        outputs, train = model.outcome.rescale(known), len(selection.split.train)
        found = {"train": outputs[:, :train], "validation": outputs[:, train:]}
    for name, rows in selection.split._asdict().items():
        if len(rows):
            parts[name] = yield from Scored.of(
                model, selection.table, rows, selection.groups, found.get(name)
            )
    return parts


def _scores(parts: dict[str, Scored], threshold: float) -> Work[dict[str, Json]]:
    """Each part's metrics, and the last part's baseline."""
    scores = {}
    for name, scored in parts.items():
        scores[name] = replace(scored, threshold=threshold).metrics()
        yield Progress("Scoring", 1.0)
    return scores | {"baseline": list(parts.values())[-1].baseline().metrics()}


def _advised(run: Run, parts: dict[str, Scored], selection: Selection) -> Run:
    """With fresh advice on its scores: once with the test rows, and once without."""
    kept = tuple(notice for notice in run.notices if notice.code not in warnings.ABOUT_THE_SCORES)
    run = replace(run, notices=kept)
    interim: tuple[Notice, ...] = ()
    if "test" in parts:
        earlier = {name: scored for name, scored in parts.items() if name != "test"}
        interim = tuple(warnings.about_scores(run, earlier, selection))
    advice = warnings.about_scores(run, parts, selection)
    return replace(run, notices=(*kept, *advice), interim_advice=interim)


def _resampled(run: Run, selection: Selection, settings: Settings, pool: Pool) -> Work[Run]:
    """The run with the scores of whatever resampling its settings ask for."""
    scores, by_threshold, notices = dict(run.scores), {}, run.notices
    for name, check in CHECKS.items():
        if not getattr(settings, check.setting):
            continue
        found = None
        if not pool.stopped:
            found = yield from check.run(selection, settings, pool, run.suggested_threshold)
        if found:
            scores[name], by_threshold[name] = found
        else:
            text = f"Stopped before the {name.replace('_', '-')} scores were ready."
            notices += (warning("stopped-resampling", text),)
    extras = replace(run.extras, by_threshold=by_threshold)
    return replace(run, scores=scores, notices=notices, extras=extras)


def model_columns(model: Model, table: Table) -> list[Column]:
    """Those by which two rows are the same to a model."""
    return [table[name] for name in (*model.recipe.names, *model.outcome.names)]


def _with_hashes(model: Model, selection: Selection) -> Work[Model]:
    source, names = selection.shaped.whole, selection.raw
    for name in names:
        source[name].digest  # noqa: B018 - hashed a column at a time, to pause between
        yield Progress("Finishing", 1.0)
    hashes = {"hash": source.hash(names), "unordered_hash": source.unordered_hash(names)}
    return replace(model, origin=replace(model.origin, **hashes))  # type: ignore[arg-type]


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
    if model.recalibration:
        raise SettingsError(
            "A recalibrated model has no split or training of its own. Do this with the model that "
            "it came from, and recalibrate the result."
        )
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
    dates = [replace(table[f.name], kind="date") for f in model.inputs if isinstance(f, DateInput)]
    # The split must be the recorded one, even if this copy of the table has gained an ID column.
    settings = replace(model.settings, categorical=tuple(categories))
    return select(table.with_columns([*numbers, *dates]), settings, as_recorded=True)


def with_decision(
    run: Run, table: Table, threshold: float | None, confidence: float | None, pool: Pool
) -> Work[Run]:
    """The run with another threshold or confidence floor, and every score brought up to date."""
    model = run.model.deciding(threshold, confidence)
    asked = run.asked
    for name in ("threshold", "tune_threshold", "confidence"):
        if getattr(model.settings, name) != getattr(run.settings, name):
            asked = replace(asked, **{name: getattr(model.settings, name)})
    if run.evaluated:
        earlier = yield from with_decision(run.evaluated, table, threshold, confidence, pool)
        own = [notice for notice in run.notices if notice.code in warnings.ABOUT_THE_FIT]
        notices = (*_still_true_after_refit(earlier), *own)
        return replace(run, model=model, asked=asked, notices=notices, evaluated=earlier)
    selection, now = selection_of(model, table), model.settings.threshold
    parts = yield from _predictions(model, selection)
    scores = yield from _scores(parts, now)
    resampled = {name: run.scores[name] for name in CHECKS if name in run.scores}
    decided = replace(run, model=model, asked=asked, scores=scores | resampled)
    decided = _advised(decided, parts, selection)
    if now == run.settings.threshold or run.outcome.positive is None:
        return decided
    known = {n: run.extras.by_threshold.get(n, {}).get(threshold_key(now)) for n in resampled}
    if all(known.values()):
        return replace(decided, scores=scores | {n: resampled[n] | (known[n] or {}) for n in known})
    # The resamples are seeded, so fitting them again gives the very same predictions.
    unfinished = {check.setting: 0 for name, check in CHECKS.items() if name not in resampled}
    settings = replace(model.settings, backend=run.asked.backend, **unfinished)  # type: ignore[arg-type]
    decided = yield from _resampled(replace(decided, scores=scores), selection, settings, pool)
    return _advised(decided, parts, selection)


def refit(run: Run, table: Table) -> Work[Run]:
    """The same recipe on every row. It keeps the earlier run, whose scores stand for it."""
    if run.earlier:
        raise SettingsError("Refit the model that this one came from, and recalibrate the result.")
    if run.evaluated or not (run.rows["test"] or run.rows["validation"]):
        raise SettingsError("This model has already learned from every row.")
    settings = replace(run.settings, test_size=0, validation_size=0, folds=0, bootstrap=0)
    settings = learner_of(settings).without_validation(settings, run.training)
    selection = replace(selection_of(run.model, table), settings=settings)
    backend = default_backend() if settings.backend == "tensorflow" else "numpy"
    fit = Fit(selection, replace(settings, backend=backend), selection.split)
    model, fitted = yield from fit.run()
    own = [notice for notice in fitted.notices if notice.code in warnings.ABOUT_THE_FIT]
    train = yield from Scored.of(model, selection.table, selection.split.train, selection.groups)
    whole = Run(
        replace(model, origin=run.origin, inputs=fit_inputs(selection, model.recipe)),
        run.asked,
        selection.split.counts(),
        fitted.training,
        fit.versions(),
        {},
        run.suggested_threshold,
        knows_what_was_asked=run.knows_what_was_asked,
        evaluated=run,
        sample_size=sample_size(model, train),
    )
    return replace(
        whole, notices=(*_still_true_after_refit(run), *own, *warnings.about_size(whole))
    )


def _still_true_after_refit(earlier: Run) -> list[Notice]:
    return [notice for notice in earlier.notices if notice.code not in warnings.ABOUT_THE_FIT]
