"""Requests that train: one run with its live views and controls, or a search."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from pycore.evaluation.resampling import Pool, run_task
from pycore.evaluation.run import Run
from pycore.evaluation.search import search, winning_settings
from pycore.evaluation.trial import Trial
from pycore.model import storage
from pycore.model.model import model_title
from pycore.plain import Json
from pycore.recipe.selection import Selection, select
from pycore.settings import Settings
from pycore.views import blocks, results, training
from pycore.work import Progress, T, Work
from pycore.workbench.state import Controls, Event, Job, Request, State, Wait

FRAME_SECONDS, SLOW_FRAME_SECONDS = 0.12, 0.05
# Building live charts may take this share of a run's time.
FRAME_SHARE = 0.03


def remember(state: State, number: int, trial: Trial) -> Json:
    """Keep a trial, and give the page all that it needs to restore it after a restart."""
    state.trials[number] = trial
    model = trial.model
    return training.listing(trial) | {
        "id": number,
        "settings": replace(trial.settings, backend=None).to_flags(),
        "model": model and storage.to_text(model),
        "diverged": None if model else trial.to_json(),
        "sample": model is None or model.origin.is_sample,
        "table": trial.table_name,
    }


def _seconds_per_epoch(pace: str, epoch: int, epochs: int) -> float:
    # Most of the movement comes early, so watching starts slowly and gathers speed.
    watching = max(0.15 / (1 + epoch / 15), min(0.05, 5 / epochs))
    return {"slow": 0.5, "watch": watching}.get(pace, 0.0)


def _frame(run: Run) -> Event:
    fit = run.fit
    assert fit.descent
    trial = Trial(fit.settings, "", fit.descent.history, None, "", fit.descent.trail, fit.optimum)
    figures = training.learning_figures(
        trial, fit.current(), (run.selection.table, fit.split.train)
    )
    label = (
        f"{model_title(fit.settings)} for {fit.settings.target} (table: "
        f"{run.selection.source.name})"
    )
    epochs = {"epoch": len(trial.history.loss), "epochs": fit.settings.epochs}
    return Event("frame", epochs | {"label": label, "blocks": figures})


def _watched(run: Run, controls: Controls) -> Job[Trial | None]:
    """The run, with frames, pauses and pacing between its epochs. None if it was dropped."""
    work, next_frame = Trial.of_run(run), time.monotonic() + FRAME_SECONDS
    while True:
        if controls.stop and not run.stop():
            return None
        try:
            progress = next(work)
        except StopIteration as end:
            trial: Trial = end.value
            return trial
        descent = run.fit.descent
        if (
            descent is None
            or len(descent.history.loss) == controls.epoch
            or progress.stage != "Training"
        ):
            yield progress
            continue
        controls.epoch, now = len(descent.history.loss), time.monotonic()
        if controls.frames and (now >= next_frame or controls.epoch >= controls.pause_at):
            frame = _frame(run)
            unhurried = max(FRAME_SECONDS, (time.monotonic() - now) / FRAME_SHARE)
            next_frame = now + (unhurried if controls.pace == "fast" else SLOW_FRAME_SECONDS)
            yield frame
        yield progress
        if controls.pace != "fast" and not controls.stop:
            yield Wait(
                _seconds_per_epoch(controls.pace, controls.epoch, run.fit.settings.epochs or 1)
            )
        if controls.epoch >= controls.pause_at:
            yield Event("paused", controls.epoch)
        while controls.epoch >= controls.pause_at and not controls.stop:
            yield Wait(60)


def _begin(state: State, request: Request) -> tuple[Controls, Pool]:
    state.controls.stop = True
    state.controls = Controls(
        request.body.get("pace", "fast"), 1 if request.body.get("paused") else math.inf
    )
    state.controls.frames = request.body.get("frames", True)
    state.pool = (state.make_pool or Pool)()
    return state.controls, state.pool


def _once_chosen_from(state: State, settings: Settings) -> int:
    """A search's winner is still one when it is trained again, and its report must say so."""

    def shape(of: Settings) -> tuple[object, ...]:
        return of.target, of.model, of.hidden, of.degree, of.l2

    models = (trial.model for trial in state.trials.values() if trial.model)
    counts = (
        model.training.chosen_from
        for model in models
        if model.training.chosen_from
        and shape(model.settings) == shape(settings)
        and model.came_from(state.table)
    )
    return max(counts, default=0)


def train(state: State, request: Request) -> Job[Json | None]:
    controls, pool = _begin(state, request)
    chosen_from = request.body.get("chosen_from") or _once_chosen_from(state, request.settings)
    run = Run(state.table, request.settings, pool, chosen_from=chosen_from)
    run.fit.wants_optimum = True
    trial = yield from _watched(run, controls)
    return remember(state, request.body["run"], trial) if trial else None


def _until_stopped(work: Work[T], pool: Pool, controls: Controls) -> Work[T]:
    while True:
        pool.stopped = controls.stop
        try:
            yield next(work)
        except StopIteration as end:
            result: T = end.value
            return result


def find_model(state: State, request: Request) -> Work[Json]:
    """The leaderboard and the winner's settings, which the page then trains like any others."""
    controls, pool = _begin(state, request)
    entries = yield from _until_stopped(search(state.table, request.settings, pool), pool, controls)
    flags = winning_settings(entries, request.settings).to_flags()
    stopped = [
        blocks.notice("The search was stopped, so it compared only the simpler models.")
    ] * controls.stop
    return {
        "blocks": stopped + results.leaderboard(entries),
        "settings": flags,
        "count": len(entries),
    }


def control(state: State, request: Request) -> None:
    controls, action = state.controls, request.body["action"]
    if action == "stop":
        controls.stop = True
    elif action == "step" and math.isfinite(controls.pause_at):
        controls.pause_at += 1  # a press counts even if the last one's epoch is still running
    elif action in ("pause", "step"):
        controls.pause_at = controls.epoch + 1
    elif action == "resume":
        controls.pause_at = math.inf
    else:
        controls.pace = action


def claim(state: State, _: Request) -> Json | None:
    """A resampling task for a helper worker."""
    pool = state.pool
    if pool is None or (number := pool.claim()) is None:
        return None
    return {"ticket": [pool.round, number], "task": pool.tasks[number]}


def deliver(state: State, request: Request) -> None:
    round_, number = request.body["ticket"]
    if state.pool and round_ == state.pool.round and state.pool.tasks:
        state.pool.results.setdefault(number, request.body["result"])


def help_with(state: State, request: Request) -> Work[Json]:
    task = request.body["task"]
    settings = Settings.parse(task["settings"])

    def make() -> Work[Selection]:
        yield Progress("Preparing", 0)
        return select(state.table, settings)

    return (yield from run_task((yield from state.kept("selection", settings, make)), task))


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "train": train,
    "search": find_model,
    "control": control,
    "claim": claim,
    "deliver": deliver,
    "task": help_with,
}
