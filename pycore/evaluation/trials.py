"""One candidate of a search on one fold of the training rows."""

from dataclasses import dataclass

from pycore.evaluation.scores import Scored, require_finite
from pycore.learners import learner_of
from pycore.learners.average import fit_fold, folds_of
from pycore.learners.learner import FoldModel, outputs_of
from pycore.model import serial
from pycore.plain import Array, Json
from pycore.randomness import Random
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.settings import Settings
from pycore.work import Work


@dataclass(frozen=True, eq=False)
class Trial:
    model: FoldModel
    outputs: Array  # for the rows that it held out


def rows_of_fold(selection: Selection, count: int, repeat: int, fold: int) -> tuple[Array, Array]:
    """Those to fit, and those to hold out. In time, each period is predicted from earlier ones."""
    train = selection.split.train
    if selection.times is not None:
        is_fitted, is_held = selection.splitter(train).fold(count, fold, Random(0, ""))
        return train[is_fitted], train[is_held]
    is_held = folds_of(selection, train, count, repeat) == fold
    return train[~is_held], train[is_held]


def run_trial(selection: Selection, settings: Settings, repeat: int, fold: int) -> Work[Trial]:
    """The rows that it is scored on have no say in when it stops."""
    fitted, held = rows_of_fold(selection, settings.folds, repeat, fold)
    split = Split(fitted, selection.split.validation, fitted[:0])
    if settings.patience and not len(split.validation):
        split = selection.inner_split(fitted, settings.seed)
    model = yield from fit_fold(learner_of(settings), settings, selection, split, fold)
    outputs = yield from outputs_of(model, selection.table, held)
    return Trial(model, require_finite(outputs))


def scored_on(selection: Selection, rows: Array, trial: Trial) -> Scored:
    groups = None if selection.groups is None else selection.groups[rows]
    truth, threshold = selection.truth[rows], selection.settings.threshold
    return Scored(trial.model.outcome, truth, trial.outputs, groups, threshold)


def for_sending(result: Json) -> Json:
    """A task's result as plain JSON, to go from one of the page's workers to another."""
    return {"trial": serial.dumps(result["trial"])} if "trial" in result else result


def as_received(result: Json) -> Json:
    if "trial" not in result:
        return result
    return {"trial": serial.build(Trial, serial.loads(result["trial"]), "a trial")}
