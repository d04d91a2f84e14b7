"""An average of models that were each fitted without one fold of the rows, as a search's are."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pycore.errors import SettingsError, TableError, counted, listed
from pycore.learners.learner import (
    Examples,
    Fitted,
    Fitting,
    FoldModel,
    History,
    Learner,
    Training,
)
from pycore.learners.members import Members, shared_recipe
from pycore.notices import warning
from pycore.options import option
from pycore.outcomes import Outcome
from pycore.parts import require
from pycore.plain import Array
from pycore.randomness import Random
from pycore.recipe.selection import Selection
from pycore.recipe.split import Split
from pycore.settings import KEEP_GAPS, Settings
from pycore.work import Work, in_stage

FOLDS = 5
_BAGS_ON_REFIT = 3
_USUAL_MEMBERS = ("boosted-trees",)


@dataclass(frozen=True)
class AverageSettings(Settings):
    members: tuple[str, ...] = option(
        (), "names", "Members", "Kinds and weights, as in boosted-trees:7,splines:3. Others are "
        "regression, ridge, tree, oblique-trees and neural-network.",
        shape="KIND:WEIGHT,...", joiner=":", section="Model")  # fmt: skip
    bags: int | None = option(
        None, "whole", "Models of each kind", "Each is fitted without another fifth of the rows.",
        low=1, high=FOLDS, section="Model")  # fmt: skip
    rounds: tuple[int, ...] = option(
        (), "wholes", "Rounds of each member", "Trees or epochs, or 0 for an exact fit. With "
        "these, nothing stops early, and every model learns from all the training rows.",
        high=1_000_000, section="Learning")  # fmt: skip


class Candidate(NamedTuple):
    """A kind of model that a search tries, and an average may hold. `settings` are resolved."""

    learner: Learner
    settings: Settings
    shape: Mapping[str, object]  # what a person would set to have it
    is_averaged: bool


def fit_fold(
    learner: Learner, settings: Settings, selection: Selection, split: Split, fold: int
) -> Work[FoldModel]:
    settings = replace(settings, seed=(settings.seed + fold) % 2**32)
    fitting = learner.fitting((yield from learner.examples(selection, split, settings)), settings)
    fitting.wants_errors = False
    fitted = yield from fitting.run()
    rounds = learner.most_rounds(learner.without_validation(settings, fitted.training))
    return replace((yield from fitting.model_of(fitted.predictor)), rounds=rounds)


def folds_of(selection: Selection, rows: Array, count: int = FOLDS, repeat: int = 0) -> Array:
    folds = selection.inner_folds(rows, count, Random(selection.settings.seed, f"folds {repeat}"))
    if not folds.any():
        raise TableError(
            "The training rows are all of one group, so none can be held out. Add groups, or "
            "train a single model."
        )
    return folds


def _own(settings: Settings) -> AverageSettings:
    assert isinstance(settings, AverageSettings)
    return settings


def shares_of(settings: Settings) -> dict[str, float]:
    weights = {}
    for entry in _own(settings).members:
        name, _, weight = entry.partition(":")
        try:
            weights[name.strip()] = float(weight or 1)
        except ValueError:
            weights[name.strip()] = 0
        if not 1e-9 < weights[name.strip()] < 1e9:
            raise SettingsError(
                f"A member (--members) has a weight above 0, as in {name}:3, not '{weight}'."
            )
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def _in_words(settings: Settings) -> str:
    shares = sorted(shares_of(settings).items(), key=lambda entry: -entry[1])
    return ", ".join(f"{share:.0%} {name.replace('-', ' ')}" for name, share in shares)


class Average(Learner):
    title = "Average of models"
    own_settings = AverageSettings
    uses = frozenset({"scale", "spline", "interact"})
    takes_gaps = is_judged_out_of_bag = True
    fits_by_heart = True

    def __init__(self, candidates: Callable[[Selection], Mapping[str, Candidate]]) -> None:
        self._candidates = candidates

    def is_implied(self, settings: Settings) -> bool:
        return bool(_own(settings).members)

    def _members(self, selection: Selection, settings: Settings) -> dict[str, Candidate]:
        known = self._candidates(replace(selection, settings=settings))
        for name in shares_of(settings).keys() - known.keys():
            raise SettingsError(
                f"'{name}' is no kind of model that suits this table. The members (--members) can "
                f"be {listed(known, len(known))}."
            )
        return {name: known[name] for name in shares_of(settings)}

    def resolve(self, selection: Selection, settings: Settings) -> Settings:
        own = _own(settings)
        settings = replace(
            own,
            members=own.members or _USUAL_MEMBERS,
            bags=own.bags or FOLDS,
            impute=own.impute or KEEP_GAPS,
        )
        members = list(self._members(selection, settings).values())
        is_stepwise = [bool(each.learner.most_rounds(each.settings)) for each in members]
        lacks_rounds = any(s and not r for s, r in zip(is_stepwise, own.rounds, strict=False))
        if len(own.rounds) not in (0, len(members)) or lacks_rounds:
            raise SettingsError(
                "Give the rounds (--rounds) of every member or of none, with 0 only for a "
                "regression or a single tree."
            )
        for member, rounds in zip(members, own.rounds, strict=False):
            learner = member.learner
            if 0 < (most := learner.most_rounds(learner.lasting(member.settings, rounds))) < rounds:
                raise SettingsError(
                    f"A member can have at most {counted(most, learner.unit)} (--rounds), "
                    f"not {rounds:,}."
                )
        return settings

    def check(self, settings: Settings) -> None:
        require(shares_of(settings) and _own(settings).bags, "members")

    def examples(
        self, selection: Selection, split: Split, settings: Settings, *, wants_errors: bool = False
    ) -> Work[Examples]:
        """The members fill gaps and make terms for themselves."""
        plain = replace(settings, spline=(), interact=(), impute=KEEP_GAPS)
        return super().examples(selection, split, plain)

    def fitting(self, examples: Examples, settings: Settings) -> Fitting:
        return _Averaging(examples, settings, self._members(examples.selection, settings))

    def repeating(self, settings: Settings, training: Training) -> Settings:
        return replace(_own(settings), bags=training.steps)

    def without_validation(self, settings: Settings, training: Training) -> Settings:
        """More rows gain more than more models do."""
        own = _own(settings)
        return replace(own, rounds=training.rounds, bags=min(training.steps, _BAGS_ON_REFIT))

    def label(self, settings: Settings) -> str:
        (name, *others), bags = shares_of(settings), _own(settings).bags or FOLDS
        if others:
            return f"Average of {_in_words(settings)}"
        return name.replace("-", " ").capitalize() + (f", {bags} averaged" if bags != 1 else "")

    def details(self, settings: Settings, history: History) -> list[str]:
        return [f"{counted(_own(settings).bags or 0, 'model')} of each kind"]

    def describe(self, settings: Settings, outcome: Outcome, training: Training) -> str:
        what = (
            "log odds" if outcome.classes else "log hazards" if outcome.horizon else "predictions"
        )
        if outcome.tag == "counts":
            what = "log rates"
        words = f"The model is a weighted average of {what} ({_in_words(settings)}), with "
        if _own(settings).rounds:
            words += f"up to {counted(training.steps, 'model')} of each kind, from different seeds."
        else:
            watched = "the validation rows" if settings.validation_size else "that fold"
            words += (
                f"{counted(training.steps, 'model')} of each kind. Each was prepared and fitted "
                f"without one of {FOLDS} folds of the training rows, with any early stopping by "
                f"{watched}."
            )
        if settings.class_weights == "balanced":
            words += " Classes were weighted inversely to their frequency."
        return words


class _Averaging(Fitting):
    def __init__(
        self, examples: Examples, settings: Settings, members: Mapping[str, Candidate]
    ) -> None:
        super().__init__(examples, settings)
        self._members = members
        self._rounds = dict(zip(members, _own(settings).rounds, strict=False))
        self._bags: list[dict[str, FoldModel]] = []

    def stop(self) -> bool:
        if self._bags:
            self.stop_after = len(self._bags)
        return bool(self._bags)

    def _fit(self, name: str, bag: int, folds: Array) -> Work[FoldModel]:
        selection, (train, validation, _) = self.examples[:2]
        learner, settings = self._members[name][:2]
        if self._rounds:
            if bag and not self._rounds[name]:
                return self._bags[0][name]  # an exact fit would be the same again
            settings = learner.lasting(settings, max(1, self._rounds[name]))
            split = Split(train, train[:0], train[:0])
        elif known := self.fold_models.get((name, bag)):
            return known
        else:
            watched = validation if len(validation) else train[folds == bag]
            split = Split(train[folds != bag], watched, train[:0])
        return (yield from fit_fold(learner, settings, selection, split, bag))

    def _fill_bags(self, folds: Array, count: int) -> Work[None]:
        share = 1 / (count * len(self._members))
        for number in range(count):
            bag: dict[str, FoldModel] = {}
            for name in self._members:
                done, work = number / count + share * len(bag), self._fit(name, number, folds)
                bag[name] = yield from in_stage("Fitting the members", work, done, share)
            self._bags.append(bag)

    def run(self) -> Work[Fitted]:
        examples = self.examples
        folds = folds_of(examples.selection, examples.split.train)
        count = min(_own(self.settings).bags or FOLDS, int(np.max(folds)) + 1)
        for progress in self._fill_bags(folds, int(min(count, self.stop_after))):
            yield progress
            if len(self._bags) >= self.stop_after:
                break
        bags, shares = self._bags, defaultdict[FoldModel, float](float)
        for name, share in shares_of(self.settings).items():
            for bag in bags:
                shares[bag[name]] += share / len(bags)
        recipe = shared_recipe(examples, list(shares))
        self.examples = examples._replace(recipe=recipe)
        predictor = Members.of(recipe, examples.outcome, list(shares.items()))
        # Each was fitted to four fifths of the rows, and more rows bear more rounds.
        means = (sum(bag[name].rounds for bag in bags) / len(bags) for name in self._members)
        rounds = _own(self.settings).rounds or tuple(math.ceil(1.2 * mean) for mean in means)
        if len(bags) == count:
            return Fitted(predictor, Training("finished", steps=count, rounds=rounds))
        text = f"Stopped after {counted(len(bags), 'model')} of each kind. This is their average."
        training = Training("stopped", steps=len(bags), rounds=rounds)
        return Fitted(predictor, training, (warning("stopped", text),))
