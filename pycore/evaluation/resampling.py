"""Cross-validation and the bootstrap. Each resample fits its own preparation and never sees a
test row. A task is plain JSON, so any worker that has the table gives the same answer for it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np

from pycore.distributions import critical_95
from pycore.errors import PycoreError, SettingsError
from pycore.evaluation.optimism import (
    SLOPE,
    SLOPE_METRIC,
    less_optimism,
    out_of_bag,
    slope_of,
    within_bounds,
)
from pycore.evaluation.refitting import Refitting, can_refit
from pycore.evaluation.scores import Scored, require_finite
from pycore.evaluation.trials import run_trial
from pycore.intervals import Intervals
from pycore.learners import AllSettings, learner_of
from pycore.model.fit import Fit
from pycore.model.model import Model
from pycore.outcomes import OUTCOMES
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.settings import Settings
from pycore.work import Progress, Work, spans

_MOST_FAILED, _REFITS_AT_ONCE = 0.1, 25
_ROUNDS = count(1)  # so that a late result is never taken for another round's
# A resample's predictions are too many to keep, so it is scored at every step of the page's slider.
_SLIDER = [step / 100 for step in range(1, 100)]

# The scores, and for each threshold as text those that depend on it.
Resampled: TypeAlias = tuple[Json, dict[str, Json]]


def run_task(selection: Selection, task: Json) -> Work[Json]:
    """Fit a fold, some bootstrap samples or a search's trial. Return the result, or why there is
    none."""
    settings = AllSettings.parse(task["settings"])
    rows = np.sort(np.concatenate(selection.split[:2]))
    try:
        if "trial" in task:
            trial = yield from run_trial(selection, settings, task["repeat"], task["trial"])
            return {"trial": trial}
        if "fold" in task:
            return (yield from _run_fold(selection, settings, rows, task))
        if "samples" in task:
            return {"samples": (yield from _run_samples(selection, settings, rows, task))}
        model = yield from _fit_rows(selection, settings, rows)
        scored = yield from Scored.of(model, selection.table, rows, selection.groups)
        return {"own": _scores(scored, task, intervals=True)}
    except PycoreError as error:
        return {"failed": str(error)}


def _run_fold(selection: Selection, settings: Settings, rows: Array, task: Json) -> Work[Json]:
    random = Random(settings.seed, f"folds {task['repeat']}")
    is_fitted, is_held = selection.splitter(rows).fold(settings.folds, task["fold"], random)
    model = yield from _fit_rows(selection, settings, rows[is_fitted])
    scored = yield from Scored.of(model, selection.table, rows[is_held], selection.groups)
    return {"held": _scores(scored, task)}


def _run_samples(
    selection: Selection, settings: Settings, rows: Array, task: Json
) -> Work[list[Json]]:
    splitter, truth, results = selection.splitter(rows), selection.truth[rows], []
    refitting = None
    if can_refit(selection, settings):
        refitting = yield from Refitting.of(selection, settings, rows)

    def on_every_row(sample: Array) -> Work[Scored]:
        if refitting:
            outcome, outputs = yield from refitting.outputs(sample)
            return Scored(outcome, truth, require_finite(outputs), None, settings.threshold)
        model = yield from _fit_rows(selection, settings, rows[sample])
        return (yield from Scored.of(model, selection.table, rows))

    def results_of(sample: Array) -> Work[Json]:
        if not learner_of(settings).is_judged_out_of_bag:
            scored = yield from on_every_row(sample)
            return {"own": _scores(scored.take(sample), task), "all": _scores(scored, task)}
        held = np.setdiff1d(rows, rows[sample])
        if not len(held):
            return {}
        model = yield from _fit_rows(selection, settings, rows[sample])
        return {"held": _scores((yield from Scored.of(model, selection.table, held)), task)}

    for number in task["samples"]:
        sample = splitter.resample(Random(settings.seed, f"bootstrap {number}"))
        try:
            results.append((yield from results_of(sample)))
        except PycoreError as error:
            results.append({"failed": str(error)})
    return results


def _scores(scored: Scored, task: Json, *, intervals: bool = False) -> Json:
    scores = scored.metrics(intervals=intervals)
    if "fold" not in task:
        scores[SLOPE] = slope_of(scored)
    if thresholds := task.get("thresholds"):
        scores["by_threshold"] = _accuracies(scored, thresholds, intervals=intervals)
    return scores


def _accuracies(scored: Scored, thresholds: Sequence[float], *, intervals: bool) -> list[Json]:
    event = scored.outcome.positive
    chances, is_event = scored.chances[event], scored.truth == event
    if intervals:
        sure, everyone = Intervals(scored.groups), np.ones(len(scored), bool)
        each = ((chances >= threshold) == is_event for threshold in thresholds)
        return [
            {
                "accuracy": np.count_nonzero(hits) / len(hits),
                "accuracy_ci": sure.of_share(hits, everyone),
            }
            for hits in each
        ]
    missed, cleared = (
        np.searchsorted(np.sort(chances[r]), thresholds) for r in (is_event, ~is_event)
    )
    right = np.count_nonzero(is_event) - missed + cleared
    return [{"accuracy": share} for share in (right / len(scored)).tolist()]


def _fit_rows(selection: Selection, settings: Settings, rows: Array) -> Work[Model]:
    split = Split(rows, rows[:0], rows[:0])
    if settings.patience:
        share = settings.validation_size / (1 - settings.test_size)
        inner = selection.splitter(rows, may_repeat=True).split(0, share, settings.seed)
        split = Split(*(rows[part] for part in inner))
    fit = Fit(selection, settings, split)
    fit.wants_errors = False
    model, _ = yield from fit.run()
    return model


class Pool:
    """Works through tasks here, while any helpers claim some and deliver their results.

    It never waits for a helper: with nothing left to claim it does their tasks too, so a helper
    that is lost costs only time.
    """

    def __init__(self) -> None:
        self.tasks: Sequence[Json] = ()
        self.results: dict[int, Json] = {}
        self.round = 0
        self.stopped = False
        self._claimed = 0

    def claim(self) -> int | None:
        if self.stopped or self._claimed == len(self.tasks):
            return None
        self._claimed += 1
        return self._claimed - 1

    def run(self, selection: Selection, tasks: Sequence[Json], stage: str) -> Work[dict[int, Json]]:
        """The results by task number: all of them, unless it was stopped."""
        self.tasks, self.results, self._claimed = tasks, {}, 0
        self.round = next(_ROUNDS)
        for _ in self._work(selection):
            yield Progress(stage, len(self.results) / len(tasks), shared=True)
            if self.stopped:
                break
        self.tasks, self._claimed = (), 0
        return self.results

    def _work(self, selection: Selection) -> Work[None]:
        while len(self.results) < len(self.tasks):
            number = self.claim()
            if number is None:
                number = max(set(range(len(self.tasks))) - self.results.keys())
            work = run_task(selection, self.tasks[number])
            try:
                while number not in self.results:
                    yield next(work)
            except StopIteration as end:
                self.results[number] = end.value


def _task_settings(settings: Settings) -> Json:
    # TensorFlow would spend longer tracing each small fit than NumPy spends finishing it.
    return settings.to_json() | {"backend": settings.backend or "numpy"}


def fold_tasks(selection: Selection, settings: Settings) -> list[Json]:
    if settings.folds < 2:
        raise SettingsError("Cross-validation needs at least 2 folds (--folds), or 0 for none.")
    selection.splitter(np.concatenate(selection.split[:2])).folds(settings.folds, Random(0, ""))
    recipe = _task_settings(settings)
    return [
        {"settings": recipe, "repeat": repeat, "fold": fold}
        for repeat in range(settings.repeats)
        for fold in range(settings.folds)
    ]


def _standard_error(values: Sequence[float], folds: int) -> float:
    """Of a mean over folds, widened for their shared rows (Nadeau and Bengio, 2003)."""
    return math.sqrt((1 / len(values) + 1 / (folds - 1)) * np.var(values, ddof=1))


def _require_all(results: Sequence[Json]) -> None:
    if failed := [result["failed"] for result in results if "failed" in result]:
        raise PycoreError(f"{len(failed)} of {len(results)} resamples failed. {failed[0]}")


def _mean_over_folds(settings: Settings, name: str, folds: Sequence[Json]) -> Json:
    values = [fold[name] for fold in folds if fold[name] is not None]
    if len(values) < 2:
        return {name: values[0] if values else None}
    mean, metric = float(np.mean(values)), OUTCOMES[str(settings.task)].metrics[name]
    margin = critical_95(len(values) - 1) * _standard_error(values, settings.folds)
    return {name: mean, f"{name}_ci": within_bounds(metric, [mean - margin, mean + margin])}


def summarise_folds(settings: Settings, results: Sequence[Json]) -> Json:
    _require_all(results)
    summary: Json = {"folds": settings.folds, "repeats": settings.repeats}
    for name in OUTCOMES[str(settings.task)].headlines:
        summary |= _mean_over_folds(settings, name, [result["held"] for result in results])
    return summary


def threshold_key(threshold: float) -> str:
    return repr(float(threshold))


def _thresholds(settings: Settings, suggested: float | None) -> list[float]:
    if settings.positive is None:
        return []
    return sorted({*_SLIDER, settings.threshold, suggested or 0.5})


def _finish_all(
    selection: Selection, tasks: list[Json], thresholds: list[float], pool: Pool, stage: str
) -> Work[list[Json] | None]:
    tasks = [task | {"thresholds": thresholds} for task in tasks]
    results = yield from pool.run(selection, tasks, stage)
    if len(results) < len(tasks):
        return None
    return [results[number] for number in range(len(tasks))]


def cross_validate(
    selection: Selection, settings: Settings, pool: Pool, suggested: float | None
) -> Work[Resampled | None]:
    tasks, thresholds = fold_tasks(selection, settings), _thresholds(settings, suggested)
    results = yield from _finish_all(selection, tasks, thresholds, pool, "Cross-validating")
    if results is None:
        return None
    _require_all(results)
    by_threshold = {
        threshold_key(threshold): _mean_over_folds(
            settings, "accuracy", [result["held"]["by_threshold"][place] for result in results]
        )
        for place, threshold in enumerate(thresholds)
    }
    return summarise_folds(settings, results), by_threshold


def correct_optimism(
    selection: Selection, settings: Settings, pool: Pool, suggested: float | None
) -> Work[Resampled | None]:
    """Harrell's bootstrap: the score on the fitted rows, less how much such scores flatter. That
    falls far short for a model that remembers rows, which is scored out of bag instead."""
    shared, thresholds = _task_settings(settings), _thresholds(settings, suggested)
    numbers = range(settings.bootstrap)
    at_once = _REFITS_AT_ONCE if can_refit(selection, settings) else 1
    tasks: list[Json] = [{"settings": shared}]
    tasks += [{"settings": shared, "samples": [*numbers[s]]} for s in spans(len(numbers), at_once)]
    results = yield from _finish_all(selection, tasks, thresholds, pool, "Bootstrapping")
    if results is None:
        return None
    _require_all(results)
    whole, drawn = results[0], [sample for result in results[1:] for sample in result["samples"]]
    # By chance a sample can lack every event, or a spline's knots. A few such are passed over.
    failed = sum("failed" in sample for sample in drawn)
    if failed > _MOST_FAILED * settings.bootstrap:
        _require_all(drawn)
    samples = [sample for sample in drawn if sample and "failed" not in sample]
    if not samples:
        raise PycoreError("No bootstrap sample left a row out. Draw more (--bootstrap).")

    metrics = {**selection.kind.metrics, SLOPE: SLOPE_METRIC}

    def corrected(name: str, within: Callable[[Json], Json]) -> Json:
        metric, apparent = metrics[name], within(whole["own"])
        if learner_of(settings).is_judged_out_of_bag:
            return out_of_bag(name, metric, apparent, [within(s["held"]) for s in samples])
        pairs = [(within(sample["own"]), within(sample["all"])) for sample in samples]
        return less_optimism(name, metric, apparent, pairs)

    summary: Json = {"samples": settings.bootstrap}
    if failed:
        summary["failed_samples"] = failed
    for name in (*selection.kind.headlines, SLOPE):
        summary |= corrected(name, lambda scores: scores)
    return summary, {
        threshold_key(threshold): corrected("accuracy", partial(_at_threshold, place))
        for place, threshold in enumerate(thresholds)
    }


def _at_threshold(place: int, scores: Json) -> Json:
    found: Json = scores["by_threshold"][place]
    return found


class Check(NamedTuple):
    label: str
    setting: str  # that turns it on
    run: Callable[[Selection, Settings, Pool, float | None], Work[Resampled | None]]


CHECKS = {
    "cross_validation": Check("Cross-validated", "folds", cross_validate),
    "optimism_corrected": Check("Optimism-corrected", "bootstrap", correct_optimism),
}
