"""Find a good model: race the candidates over the same folds of the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pycore.errors import PycoreError
from pycore.evaluation.baseline import is_clearly_better
from pycore.evaluation.blending import average_that_helps, best_parts
from pycore.evaluation.resampling import Pool, summarise_folds
from pycore.evaluation.scores import Scored
from pycore.evaluation.trials import Trial, rows_of_fold, scored_on
from pycore.learners import SEARCHED, candidates, learner_of
from pycore.learners.average import FOLDS, folds_of
from pycore.learners.learner import FoldModel
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.recipe.selection import select
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Work, in_stage

_STAGE = "Comparing models"
_AS_GOOD, _MOST_OFFERED = 1.005, 1.15  # times the best's error


@dataclass(frozen=True)
class Entry:
    """`settings` are those that were asked for, with its shape: they train it."""

    title: str
    settings: Settings
    scores: Json
    within_noise: bool = False
    chosen: bool = False
    is_simplest: bool = False  # of those within noise
    was_dropped: bool = False

    @property
    def shape(self) -> Json:
        """What the search chose of its settings."""
        return {n: v for n, v in self.settings.changed().items() if n in (*SEARCHED, "spline")}


@dataclass(frozen=True)
class Leaderboard:
    task: str
    entries: tuple[Entry, ...]
    was_stopped: bool = False

    @property
    def winner(self) -> Entry:
        return next(entry for entry in self.entries if entry.chosen)

    @property
    def simplest(self) -> Entry:
        return next(entry for entry in self.entries if entry.is_simplest)

    def records(self) -> list[Json]:
        return [
            {
                "model": entry.title,
                "chosen": entry.chosen,
                "within_noise": entry.within_noise,
                "simplest": entry.is_simplest,
                "dropped": entry.was_dropped,
                **entry.scores,
                "settings": entry.shape,
            }
            for entry in self.entries
        ]


def _is_within_noise(scored: Scored, best: Scored) -> bool:
    """Many rows can show a difference that nobody would mind, and few can miss a large one."""
    ours, least = (each.outcome.mean_error(each.outputs, each.truth) for each in (scored, best))
    if scored.is_perfect or ours <= _AS_GOOD * least:
        return True
    return ours <= _MOST_OFFERED * least and not is_clearly_better(best, scored)


class Search:
    """While `run` is paused, `leaderboard` has the standings so far."""

    def __init__(self, table: Table, asked: Settings, pool: Pool) -> None:
        task = select(table, asked).settings.task
        self.selection = selection = select(table, replace(asked, task=task, model=None))
        table.require_settled(selection.raw)
        self._asked, self._pool = asked, pool
        self._candidates = candidates(selection)
        self._folds = self._count_folds()
        repeats = range(selection.settings.repeats if asked.folds else 1)
        self._rounds = [(repeat, fold) for repeat in repeats for fold in range(self._folds)]
        self._held: list[Array] = []
        self._trials: dict[str, list[Trial]] = {name: [] for name in self._candidates}
        self._racing = list(self._candidates)
        self._held_out: dict[str, Scored] = {}
        self._parts: dict[str, int] = {}  # of the best average of those
        self._dropped: list[Entry] = []
        self._failures: list[str] = []
        self.leaderboard: Leaderboard | None = None

    def _count_folds(self) -> int:
        selection, train = self.selection, self.selection.split.train
        if self._asked.folds or selection.times is not None:
            count = max(2, self._asked.folds or FOLDS)
            selection.splitter(train).folds(count, Random(0, ""))  # refuses too many
            return count
        return int(folds_of(selection, train).max()) + 1

    @property
    def fold_models(self) -> dict[tuple[str, int], FoldModel]:
        """Those that are the very ones that an average would fit."""
        selection = self.selection
        if (
            self._folds != FOLDS
            or selection.times is not None
            or not len(selection.split.validation)
        ):
            return {}
        return {
            (name, fold): trial.model
            for name in self._racing
            for fold, trial in enumerate(self._trials[name][:FOLDS])
        }

    def run(self) -> Work[Leaderboard]:
        """If it is stopped, those that are left are compared on the folds that all have had."""
        for number, (repeat, fold) in enumerate(self._rounds):
            share = 1 / len(self._rounds)
            yield from in_stage(_STAGE, self._round(repeat, fold), number * share, share)
            if self._pool.stopped or not self._racing:
                break
            if number + 1 < len(self._rounds):
                self._drop_the_hopeless()
        if not self._racing:
            reason = next(iter(self._failures), "It was stopped first.")
            raise PycoreError(f"The search finished no model. {reason}")
        self.leaderboard = replace(self._standings(), was_stopped=self._pool.stopped)
        return self.leaderboard

    def _round(self, repeat: int, fold: int) -> Work[None]:
        names, is_first = list(self._racing), not self._held
        tasks = [
            {"settings": self._candidates[name].settings.to_json() | {"folds": self._folds}}
            | {"repeat": repeat, "trial": fold}
            for name in names
        ]
        held = rows_of_fold(self.selection, self._folds, repeat, fold)[1]
        seen = 0
        for progress in self._pool.run(self.selection, tasks, _STAGE):
            if is_first and seen < len(self._pool.results):
                seen = len(self._pool.results)
                self._take(names, held, is_first=True)
            yield progress
        is_up_to_date = seen == len(tasks)
        if not is_up_to_date and (is_first or len(self._pool.results) == len(tasks)):
            self._take(names, held, is_first=is_first)

    def _take(self, names: Sequence[str], held: Array, *, is_first: bool) -> None:
        """The results so far. The first round's are taken again and again, as they come."""
        results = dict(self._pool.results)
        self._failures += [result["failed"] for result in results.values() if "failed" in result]
        found = {
            name: results[place]["trial"]
            for place, name in enumerate(names)
            if "trial" in results.get(place, ())
        }
        self._racing = list(found)
        self._held = [held] if is_first else [*self._held, held]
        for name in self._racing:
            self._trials[name][len(self._held) - 1 :] = [found[name]]
        if self._racing:
            self._held_out = self._all_predictions()
            self._parts = best_parts(self._held_out)
            self.leaderboard = self._standings()

    def _all_predictions(self) -> dict[str, Scored]:
        """Each candidate's, for all the rows that have been held out."""
        rows, found = np.concatenate(self._held), {}
        for name in self._racing:
            trials = self._trials[name]
            whole = replace(trials[0], outputs=np.hstack([trial.outputs for trial in trials]))
            found[name] = scored_on(self.selection, rows, whole)
            if found[name].groups is None and len(self._held) > self._folds:
                found[name] = replace(found[name], groups=rows)  # a row comes once in each repeat
        return found

    def _drop_the_hopeless(self) -> None:
        """One that is no help to an average goes once it is clearly worse than the best. One that
        is slow to fit, and has nothing to read, goes after two folds of merely being worse."""
        best = min(self._held_out.values(), key=lambda scored: scored.losses.mean())
        for name, scored in self._held_out.items():
            if name in self._parts or scored is best:
                continue
            has_had_its_chance = self._candidates[name].is_averaged and len(self._held) >= 2
            if has_had_its_chance or is_clearly_better(best, scored):
                entry = self._entry({name: 1}, scored)
                # So few folds give no interval worth showing.
                scores = {n: value for n, value in entry.scores.items() if not n.endswith("_ci")}
                self._dropped.append(replace(entry, scores=scores, was_dropped=True))
                self._racing.remove(name)
                self._trials[name].clear()

    def _settings(self, parts: Mapping[str, int], *, is_chosen: bool) -> Settings:
        """What was asked, with this shape. It is not cross-validated again: that would only repeat
        the figure that it was chosen by."""
        asked, first = self._asked, self._candidates[next(iter(parts))]
        shape = dict(first.shape)
        if len(parts) > 1 or (first.is_averaged and is_chosen):
            members = [f"{n}:{count}" if len(parts) > 1 else n for n, count in parts.items()]
            # After a Stop, only the models that are already fitted are averaged.
            is_cut_short = self._pool.stopped and len(self._held) < FOLDS
            bags = len(self._held) if is_cut_short else None
            shape = {"model": "average", "members": members, "bags": bags}
        elif asked.impute != first.settings.impute:
            shape["impute"] = None
        if not self.selection.settings.validation_size:
            shape.pop("patience", None)
        # A polynomial would take codes for amounts, and trees forget what a regression implied.
        keeps_task = "degree" in shape or asked.model == self.selection.kind.regression
        task = asked.task or (first.settings.task if keeps_task else None)
        fixed = {"task": task, "folds": 0, "repeats": 1}
        return asked.parse(asked.to_json() | dict.fromkeys(SEARCHED) | shape | fixed)

    def _entry(self, parts: Mapping[str, int], scored: Scored, *, is_chosen: bool = False) -> Entry:
        settings = self._settings(parts, is_chosen=is_chosen)
        used = replace(self._candidates[next(iter(parts))].settings, folds=self._folds)
        named = settings if settings.model == "average" else used
        ends = np.cumsum([len(rows) for rows in self._held])
        folds = np.split(np.arange(len(scored)), ends[:-1])
        results = [{"held": scored.take(rows).metrics(intervals=False)} for rows in folds]
        counts = {"folds": min(len(folds), self._folds), "repeats": -(-len(folds) // self._folds)}
        # Pooled over the rows, it ranks the models as their paired losses do.
        error = {scored.outcome.error: scored.outcome.mean_error(scored.outputs, scored.truth)}
        scores = summarise_folds(used, results) | counts | error
        return Entry(learner_of(named).label(named), settings, scores, chosen=is_chosen)

    def _standings(self) -> Leaderboard:
        held_out = {name: self._held_out[name] for name in self._racing}
        field = [({name: 1}, scored) for name, scored in held_out.items()]
        readable = [name for name in held_out if not self._candidates[name].is_averaged]
        if average := average_that_helps(held_out, self._parts, readable):
            field.append(average)
        best = min((scored for _, scored in field), key=lambda scored: scored.losses.mean())
        entries: list[Entry] = []
        for parts, scored in field:
            is_near = _is_within_noise(scored, best)
            is_simplest = is_near and not any(entry.within_noise for entry in entries)
            entry = self._entry(parts, scored, is_chosen=scored is best)
            entries.append(replace(entry, within_noise=is_near, is_simplest=is_simplest))
        entries += self._dropped
        error = best.outcome.error
        entries.sort(key=lambda entry: (not entry.chosen, entry.was_dropped, entry.scores[error]))
        return Leaderboard(best.outcome.tag, tuple(entries))
