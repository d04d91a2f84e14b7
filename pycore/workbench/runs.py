"""Requests that train: one run with its live views and controls, or a search."""

import math
import time
from collections.abc import Callable

from pycore.evaluation.resampling import run_task
from pycore.evaluation.search import Leaderboard
from pycore.evaluation.trials import as_received, for_sending
from pycore.learners import AllSettings, learner_of
from pycore.model.fit import Fit
from pycore.model.run import FailedRun, Run
from pycore.plain import Json
from pycore.project import workflows
from pycore.project.kept import KeptRun
from pycore.recipe.selection import Selection, select
from pycore.views import blocks, training
from pycore.views.leaderboard import standings
from pycore.work import Progress, Work
from pycore.workbench.network import LiveDiagram, diagram
from pycore.workbench.overview import overview
from pycore.workbench.state import Controls, Event, Job, Request, State, Wait

FRAME_SECONDS, SLOW_FRAME_SECONDS = 0.12, 0.05
# Building live charts may take this share of a run's time.
FRAME_SHARE = 0.03


def _seconds_per_epoch(pace: str, epoch: int, epochs: int) -> float:
    # Most of the movement comes early, so watching starts slowly and gathers speed.
    watching = max(0.15 / (1 + epoch / 15), min(0.05, 5 / epochs))
    return {"slow": 0.5, "watch": watching}.get(pace, 0.0)


def _frame(fit: Fit, live: LiveDiagram) -> Event:
    model, fitting, name = fit.current(), fit.fitting, fit.selection.source.name
    assert model
    assert fitting
    so_far = training.Learning(model, fitting.history, fitting.trail, fitting.optimum)
    figures = training.learning_figures(so_far, (fit.selection.table, fit.split.train))
    source = f"This run, learning from {len(fit.split.train):,} training rows of {name}."
    learner, count = learner_of(fit.settings), len(fitting.history.loss)
    return Event(
        "frame",
        {
            "place": f"{learner.unit} {count} of {learner.most_rounds(fit.settings)}",
            "unit": learner.unit,
            "label": f"{learner.label(fit.settings)} for {fit.settings.target} (table: {name})",
            "blocks": blocks.sourced(figures, source),
            "network": live.of(fit, model, source),
        },
    )


def _frame_of_search(job: workflows.Job, found: Leaderboard) -> Event:
    name = job.selection.source.name
    return Event(
        "frame",
        {
            "place": "",
            "unit": None,
            "label": f"A search for {job.selection.settings.target} (table: {name})",
            "blocks": blocks.sourced([standings(found)], f"This search, on {name}."),
        },
    )


def _watched(job: workflows.Job, controls: Controls) -> Job[Run | FailedRun | None]:
    """The job, with frames, pauses and pacing between its epochs. None if it was dropped."""
    work, next_frame = job.attempt(), time.monotonic() + FRAME_SECONDS
    drawn, live, last_cost = None, LiveDiagram(), 0.0
    while True:
        is_searching = job.trainer is None
        if controls.stop and ((is_searching and controls.is_abandoned) or not job.stop()):
            return None
        try:
            progress = next(work)
        except StopIteration as end:
            run: Run | FailedRun = end.value
            return run
        if is_searching and job.trainer:
            controls.stop = False  # that Stop was for the search, whose winner is now trained
        if job.leaderboard and job.leaderboard is not drawn and not job.trainer:
            drawn = job.leaderboard
            yield _frame_of_search(job, drawn)
        fit = job.trainer.fit if job.trainer else None
        if fit is None or len(fit.history.loss) == controls.epoch or progress.stage != "Training":
            yield progress
            continue
        controls.epoch, now = len(fit.history.loss), time.monotonic()
        if controls.frames and (now >= next_frame or controls.epoch >= controls.pause_at):
            frame = _frame(fit, live)
            # One slow frame, as the first is, must not freeze the charts for long.
            cost = time.monotonic() - now
            unhurried, last_cost = max(FRAME_SECONDS, min(cost, last_cost) / FRAME_SHARE), cost
            next_frame = now + (unhurried if controls.pace == "fast" else SLOW_FRAME_SECONDS)
            yield frame
        yield progress
        if controls.pace != "fast" and not controls.stop:
            most = learner_of(fit.settings).most_rounds(fit.settings)
            yield Wait(_seconds_per_epoch(controls.pace, controls.epoch, most))
        if controls.epoch >= controls.pause_at:
            yield Event("paused", controls.epoch)
        while controls.epoch >= controls.pause_at and not controls.stop:
            yield Wait(60)


def train(state: State, request: Request) -> Job[Json]:
    """`search` finds a good model first. The answer has no `run` if it was stopped too soon."""
    project, body, searches = state.project, request.body, bool(request.body.get("search"))
    state.controls.stop = True
    pace = "fast" if searches else body.get("pace", "fast")
    state.controls = controls = Controls(pace, 1 if body.get("paused") else math.inf)
    controls.frames = body.get("frames", True)
    state.pool, table = state.new_pool(), project.open
    job = project.start(request.settings, state.pool, searches=searches)
    job.wants_optimum = True
    run = yield from _watched(job, controls)
    if run is None or project is not state.project:
        return {"project": overview(state.project)}
    number = project.add(KeptRun(run, table, leaderboard=job.leaderboard))
    return {"run": number, "project": overview(project)}


def control(state: State, request: Request) -> None:
    controls, action = state.controls, request.body["action"]
    if action == "stop":
        controls.stop = True
    elif action == "abandon":
        controls.stop = controls.is_abandoned = True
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
        state.pool.results.setdefault(number, as_received(request.body["result"]))


def help_with(state: State, request: Request) -> Work[Json]:
    task = request.body["task"]
    settings = AllSettings.parse(task["settings"])

    def make() -> Work[Selection]:
        yield Progress("Preparing", 0)
        return select(state.project.table, settings)

    selection = yield from state.kept("selection", settings, make)
    return for_sending((yield from run_task(selection, task)))


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "train": train,
    "control": control,
    "network": diagram,
    "claim": claim,
    "deliver": deliver,
    "task": help_with,
}
