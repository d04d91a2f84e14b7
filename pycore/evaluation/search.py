"""Find a good model: cross-validate a sensible set, and prefer the simplest near the best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pycore.errors import PycoreError
from pycore.evaluation.resampling import Pool, fold_tasks, summarise_folds
from pycore.learners.defaults import about_how_many_terms, fits_exactly, resolve
from pycore.model.model import model_title
from pycore.plain import Json
from pycore.recipe.recipe import count_products
from pycore.recipe.selection import Selection, select
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Work

MOST_POLYNOMIAL_TERMS = 150
# What the search varies. The person's other settings hold for every candidate.
_SEARCHED = (
    "model", "hidden", "activation", "degree", "optimizer", "learning_rate", "momentum", "l2",
    "batch_size", "epochs", "patience",
)  # fmt: skip


@dataclass(frozen=True)
class Entry:
    settings: Settings
    scores: Json
    within_noise: bool
    chosen: bool


def _shapes(selection: Selection) -> Iterator[Json]:
    """From the simplest to the most flexible. No penalty comes first: it has standard errors."""
    settings, rows = selection.settings, sum(map(len, selection.split[:2]))
    for l2 in (0.0, 0.1, 0.01):
        yield {"model": "logistic" if settings.task == "classes" else "linear", "l2": l2}
    numbers = [20 for name in settings.features if selection.table[name].levels is None]
    for degree in (2, 3, 4, 6) if numbers else ():
        if count_products(numbers, degree) <= min(MOST_POLYNOMIAL_TERMS, rows / 4):
            penalties = (0.01, 0.001) if settings.task == "classes" else (0.0, 0.01)
            yield from ({"model": "polynomial", "degree": degree, "l2": l2} for l2 in penalties)
    if rows >= 100 and settings.validation_size:
        yield {"model": "mlp", "hidden": (8,), "l2": 0.001}
        yield {"model": "mlp", "hidden": (32, 16), "l2": 0.001}


def candidates(selection: Selection) -> list[Settings]:
    asked = selection.settings
    shared = asked.to_json() | dict.fromkeys(_SEARCHED) | {"folds": asked.folds or 5}
    found = []
    for shape in _shapes(selection):
        settings = Settings.parse(shared | shape)
        if fits_exactly(selection, settings, about_how_many_terms(selection, settings)):
            settings = replace(settings, optimizer="exact")
        found.append(resolve(replace(selection, settings=settings)))
    return found


def search(table: Table, settings: Settings, pool: Pool) -> Work[list[Entry]]:
    """The leaderboard, best first. If stopped, it holds the candidates that were finished."""
    task = select(table, settings).settings.task
    selection = select(table, replace(settings, task=task, model=None))
    table.require_settled(selection.table)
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
    loss = "log_loss" if task == "classes" else "rmse"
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
    """Cross-validating the winner again would only repeat the figure that it was chosen by."""
    return replace(
        next(entry.settings for entry in entries if entry.chosen),
        folds=0,
        repeats=1,
        backend=asked.backend,
    )


def leaderboard_records(entries: list[Entry]) -> list[Json]:
    return [
        {
            "model": model_title(e.settings),
            "chosen": e.chosen,
            "within_noise": e.within_noise,
            **e.scores,
        }
        for e in entries
    ]
