"""Find a good model: cross-validate a sensible set, and prefer the simplest near the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pycore.errors import PycoreError
from pycore.evaluation.resampling import Pool, fold_tasks, summarise_folds
from pycore.learners import LEARNER_SETTINGS, LEARNERS, learner_of, resolve
from pycore.plain import Json
from pycore.recipe.selection import Selection, select
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Work

# What the search varies. The person's other settings hold for every candidate.
_SEARCHED = (LEARNER_SETTINGS | {"model"}) - {"backend"}


@dataclass(frozen=True)
class Entry:
    settings: Settings
    scores: Json
    within_noise: bool
    chosen: bool

    @property
    def title(self) -> str:
        return learner_of(self.settings).label(self.settings)


def candidates(selection: Selection) -> list[Settings]:
    """From the simplest to the most flexible."""
    asked = selection.settings
    shared = asked.parse(asked.to_json() | dict.fromkeys(_SEARCHED) | {"folds": asked.folds or 5})
    found = []
    for name, learner in LEARNERS.items():
        settings = replace(shared, model=name)
        for shape in learner.candidates(replace(selection, settings=settings)):
            found.append(resolve(replace(selection, settings=replace(settings, **shape))))
    return found


def search(table: Table, settings: Settings, pool: Pool) -> Work[list[Entry]]:
    """The leaderboard, best first. If stopped, it holds the candidates that were finished."""
    task = select(table, settings).settings.task
    selection = select(table, replace(settings, task=task, model=None))
    table.require_settled(selection.raw)
    choices = candidates(selection)
    tasks = [task for choice in choices for task in fold_tasks(selection, choice)]
    results = yield from pool.run(selection, tasks, "Comparing models")
    each = len(tasks) // len(choices)
    finished = {}
    for place, choice in enumerate(choices):
        folds = [
            results.get(number, {"failed": ""})
            for number in range(place * each, (place + 1) * each)
        ]
        if not any("failed" in fold for fold in folds):
            finished[choice] = folds
    if not finished:
        reason = next(
            (r["failed"] for r in results.values() if "failed" in r), "It was stopped first."
        )
        raise PycoreError(f"The search finished no model. {reason}")
    loss = selection.kind.error
    losses = {
        choice: np.array([fold["held"][loss] for fold in folds])
        for choice, folds in finished.items()
    }
    ranked = sorted(losses, key=lambda choice: losses[choice].mean())
    best = losses[ranked[0]]

    # The one-standard-error rule (Breiman and others, 1984).
    noise = best.std(ddof=1) / len(best) ** 0.5 + 1e-9 * best.mean()

    def is_near(choice: Settings) -> bool:
        return bool(losses[choice].mean() <= best.mean() + noise)

    winner = next(filter(is_near, finished))
    return [Entry(c, summarise_folds(c, finished[c]), is_near(c), c is winner) for c in ranked]


def winning_settings(entries: list[Entry], asked: Settings) -> Settings:
    """What was asked, with the winner's shape. It is not cross-validated again: that would only
    repeat the figure that it was chosen by."""
    winner = next(entry.settings for entry in entries if entry.chosen)
    shape = {name: getattr(winner, name) for name in _SEARCHED}
    return replace(asked, **shape, task=asked.task or _if_needed(winner), folds=0, repeats=1)


def _if_needed(winner: Settings) -> str | None:
    """A polynomial would otherwise take codes for amounts."""
    return winner.task if winner.degree else None


def leaderboard_records(entries: Sequence[Entry]) -> list[Json]:
    return [
        {
            "model": e.title,
            "chosen": e.chosen,
            "within_noise": e.within_noise,
            **e.scores,
        }
        for e in entries
    ]
