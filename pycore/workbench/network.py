"""The network's diagram: in a run's frames, and on request between runs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pycore import limits
from pycore.backends.interface import Network, Problem
from pycore.evaluation.trainer import selection_of
from pycore.learners import SEARCHED, AllSettings, learner_of, resolve
from pycore.learners.dense import Layers
from pycore.learners.descent import first_weights
from pycore.learners.learner import History
from pycore.learners.network import NetworkSettings
from pycore.model.fit import Fit
from pycore.model.model import Model
from pycore.model.run import Run
from pycore.plain import Json
from pycore.recipe.selection import select
from pycore.views import sources
from pycore.views.network import Inside
from pycore.work import Progress, Work
from pycore.workbench.state import Request, State


class LiveDiagram:
    """For the frames of one run, which share their rows."""

    def __init__(self) -> None:
        self._inside: Inside | None = None

    def of(self, fit: Fit, model: Model, source: str) -> Json | None:
        if not isinstance(model.predictor, Layers):
            return None
        if self._inside is None:
            seen = fit.selection.table, fit.split.train
            self._inside = Inside(model.recipe, model.outcome, seen)
        return self._inside.block(model.predictor, fit.history, source, is_live=True)


class _Planned(NamedTuple):
    inside: Inside
    network: Network
    seed: int


def _planned(state: State, request: Request) -> Work[_Planned | None]:
    """The network that the form describes, if it describes one."""
    asked, table = request.settings, state.project.table
    assert isinstance(asked, NetworkSettings)
    model = asked.model or ("mlp" if asked.hidden else None)
    if model != "mlp" and (model or not table.is_sample):  # only a sample suggests a network
        return None
    # Without what only shapes or trains a network, so that a press of a button prepares nothing.
    shared = AllSettings.parse(asked.to_json() | dict.fromkeys(SEARCHED))
    shared = replace(shared, model=model, optimizer=asked.optimizer)

    def make() -> Work[tuple[Inside, tuple[int, ...]] | None]:
        yield Progress("Preparing", 0)
        selection = select(table, shared)
        used = resolve(selection)
        assert isinstance(used, NetworkSettings)
        if used.model != "mlp":
            return None
        examples = yield from learner_of(used).examples(selection, selection.split, used)
        seen = selection.table, selection.split.train
        return Inside(examples.recipe, examples.outcome, seen), used.hidden

    prepared = yield from state.kept("planned network", (state.project.open, shared), make)
    if prepared is None:
        return None
    inside, usual = prepared
    sizes = (len(inside.recipe.terms), *(asked.hidden or usual), inside.outcome.outputs)
    return _Planned(inside, Network(sizes, asked.activation), asked.seed)


def _untrained(planned: _Planned) -> Json:
    inside, network, seed = planned
    limits.PARAMETERS.check(network.parameters, "This model would have")
    weights = first_weights(Problem(network, inside.outcome.loss, np.empty(0), np.empty(0)), seed)
    source = "Not trained yet: these are the weights that it starts from. Press Train."
    block = inside.block(Layers(network.sizes, network.activation, weights), History(), source)
    return block | {"title": "Inside the network, before training", "is_untrained": True}


def _inside_run(state: State, number: int) -> Work[Inside]:
    project = state.project
    run, table = project.run(number), project.kept(number).table
    model = run.judged.model

    def make() -> Work[Inside]:
        if table is None or run.earlier:
            return Inside(model.recipe, model.outcome, None)
        selection = selection_of(model, (yield from project.own_table(number)))
        return Inside(model.recipe, model.outcome, (selection.table, selection.split.train))

    return (yield from state.kept("trained network", (model.predictor, table), make))


def diagram(state: State, request: Request) -> Work[Json | None]:
    """The network of `run`, unless the form has been `edited` since to describe another."""
    planned, number = (yield from _planned(state, request)), request.body.get("run")
    run = state.project.kept(number).run if number else None
    if number and isinstance(run, Run) and isinstance(layers := run.judged.model.predictor, Layers):
        is_replaced = planned is not None and (
            planned.network != layers.network
            or planned.inside.recipe.names != run.model.recipe.names
            or planned.inside.outcome.names != run.outcome.names
        )
        if not (is_replaced and request.body.get("edited")):
            inside = yield from _inside_run(state, number)
            source = sources.of_learning(run, f"Run {number}")
            return inside.block(layers, run.history, source, is_editable=planned is not None)
    return _untrained(planned) if planned else None
