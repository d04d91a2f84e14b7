"""Cross-validation and the bootstrap. Each resample fits its own preparation and never sees a
test row. A task is plain JSON, so any worker that has the table gives the same answer for it."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from pycore.distributions import critical_95
from pycore.errors import PycoreError, SettingsError
from pycore.evaluation.scores import HEADLINES, Scored
from pycore.model.fit import Fit
from pycore.model.model import Model
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split, Splitter
from pycore.settings import Settings
from pycore.work import Progress, Work

_ROUNDS = count(1)  # so that a late result is never taken for another round's
_BOUNDS = {"accuracy": (0, 1), "auc": (0, 1), "r2": (-math.inf, 1)}


def run_task(selection: Selection, task: Json) -> Work[Json]:
    """Fit one resample, and return its scores or the reason why it has none."""
    settings = Settings.parse(task["settings"])
    rows = np.sort(np.concatenate(selection.split[:2]))
    units = selection.splitter(rows)
    if "fold" in task:
        held = (
            units.folds(settings.folds, Random(settings.seed, f"folds {task['repeat']}"))
            == task["fold"]
        )
        fitted, judged = rows[~held], {"held": rows[held]}
    elif task["sample"] is None:
        fitted, judged = rows, {"own": rows}
    else:
        fitted = rows[units.resample(Random(settings.seed, f"bootstrap {task['sample']}"))]
        judged = {"own": fitted, "all": rows}
    try:
        model = yield from _fit_rows(selection, settings, fitted)
        result = {}
        for name, part in judged.items():
            scored = yield from Scored.of(model, selection.table, part, selection.groups)
            result[name] = scored.metrics(intervals=task.get("sample", 0) is None)
    except PycoreError as error:
        return {"failed": str(error)}
    return result


def _fit_rows(selection: Selection, settings: Settings, rows: Array) -> Work[Model]:
    split = Split(rows, rows[:0], rows[:0])
    if settings.patience:
        # Copies of a bootstrapped row count as a group, so none of them validates another.
        groups = rows if selection.groups is None else selection.groups[rows]
        share = settings.validation_size / (1 - settings.test_size)
        inner = Splitter(selection.strata[rows], groups).split(0, share, settings.seed)
        split = Split(*(rows[part] for part in inner))
    return (yield from Fit(selection, settings, split).run())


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


def _within_bounds(name: str, values: Sequence[float]) -> list[float]:
    low, high = _BOUNDS.get(name, (0, math.inf))
    return [float(min(max(value, low), high)) for value in values]


def _require_all(results: Sequence[Json]) -> None:
    if failed := [result["failed"] for result in results if "failed" in result]:
        raise PycoreError(f"{len(failed)} of {len(results)} resamples failed. {failed[0]}")


def summarise_folds(settings: Settings, results: Sequence[Json]) -> Json:
    _require_all(results)
    summary: Json = {"folds": settings.folds, "repeats": settings.repeats}
    for name in HEADLINES[str(settings.task)]:
        values = [value for result in results if (value := result["held"][name]) is not None]
        summary[name] = mean = float(np.mean(values)) if values else None
        if mean is not None and len(values) > 1:
            margin = critical_95(len(values) - 1) * _standard_error(values, settings.folds)
            summary[f"{name}_ci"] = _within_bounds(name, [mean - margin, mean + margin])
    return summary


def cross_validate(selection: Selection, settings: Settings, pool: Pool) -> Work[Json | None]:
    tasks = fold_tasks(selection, settings)
    results = yield from pool.run(selection, tasks, "Cross-validating")
    if len(results) < len(tasks):
        return None
    return summarise_folds(settings, [results[number] for number in range(len(tasks))])


def correct_optimism(selection: Selection, settings: Settings, pool: Pool) -> Work[Json | None]:
    """Harrell's bootstrap: the score on the fitted rows, less how much such scores flatter."""
    recipe = _task_settings(settings)
    tasks = [
        {"settings": recipe, "sample": sample} for sample in (None, *range(settings.bootstrap))
    ]
    results = yield from pool.run(selection, tasks, "Bootstrapping")
    if len(results) < len(tasks):
        return None
    whole, *samples = (results[number] for number in range(len(tasks)))
    _require_all([whole, *samples])
    summary: Json = {"samples": settings.bootstrap}
    for name in HEADLINES[str(settings.task)]:
        pairs = [(sample["own"][name], sample["all"][name]) for sample in samples]
        gaps = [own - full for own, full in pairs if None not in (own, full)]
        apparent, summary[name] = whole["own"][name], None
        if gaps and apparent is not None:
            optimism = float(np.mean(gaps))
            shifted = [
                value - optimism for value in (apparent, *(whole["own"].get(f"{name}_ci") or ()))
            ]
            summary[name], *interval = _within_bounds(name, shifted)
            summary |= {f"{name}_ci": interval or None, f"{name}_apparent": apparent}
    return summary
