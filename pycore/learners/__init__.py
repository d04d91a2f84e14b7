"""The kinds of model. A new one is one file here, and one line in LEARNERS."""

from dataclasses import fields, make_dataclass, replace
from typing import Any

from pycore.errors import SettingsError
from pycore.learners import average, network, regression
from pycore.learners.learner import Learner
from pycore.learners.trees import boosted, single
from pycore.options import Option, option
from pycore.outcomes import OUTCOMES
from pycore.recipe.gaps import has_gaps
from pycore.recipe.selection import Selection
from pycore.settings import KEEP_GAPS, Settings

# By their names for --model, from the simplest, which is the order that a search prefers them in.
LEARNERS: dict[str, Learner] = {
    "logistic": regression.LogisticRegression(),
    "linear": regression.LinearRegression(),
    "poisson": regression.PoissonRegression(),
    "cox": regression.CoxRegression(),
    "polynomial": regression.PolynomialRegression(),
    "tree": single.DecisionTree(),
    "boosted": boosted.BoostedTrees(),
    "mlp": network.NeuralNetwork(),
    "average": average.Average(lambda selection: candidates(selection)),  # noqa: PLW0108 - defined below
}
# For a run on every row. Models that are scored out of bag are slow to fit, and with 50 samples the
# bootstrap's own error is already a seventh of their scores' spread.
_SAMPLES, _OUT_OF_BAG_SAMPLES = 200, 50


def _names(kind: type[Settings]) -> list[str]:
    return [entry.name for entry in fields(kind)]


def _settings_of(learner: Learner) -> set[str]:
    return {*learner.uses, *_names(learner.own_settings)} - (set(_names(Settings)) - learner.uses)


# The settings that depend on which learner is chosen.
LEARNER_SETTINGS = frozenset().union(*map(_settings_of, LEARNERS.values()))
# What a search varies. The person's other settings hold for every candidate.
SEARCHED = (LEARNER_SETTINGS | {"model"}) - {"backend", "scale", "spline", "interact"}
_OWN = [outcome.own_settings for outcome in OUTCOMES.values()]
_OWN += [learner.own_settings for learner in LEARNERS.values()]
_BASES = tuple(
    kind
    for kind in dict.fromkeys(_OWN)
    if not any(other is not kind and issubclass(other, kind) for other in _OWN)
)


def _applies(self: Settings, name: str) -> bool:
    learner = LEARNERS.get(self.model or "")
    if learner and name in LEARNER_SETTINGS - _settings_of(learner):
        return False
    return Settings.applies(self, name)


def _specs(kind: type[Settings]) -> dict[str, Option]:
    """The learners' own settings come straight after the choice of learner."""
    specs = {entry.name: entry.metadata["option"] for entry in fields(kind)}
    shared = _names(Settings)
    cut = shared.index("model") + 1
    order = [*shared[:cut], *(name for name in specs if name not in shared), *shared[cut:]]
    return {name: specs[name] for name in order}


def _choice(label: str, help_text: str, parts: dict[str, Any], section: str) -> Any:
    choices = {name: part.title for name, part in parts.items()}
    return option(None, "choice", label, help_text, choices=choices, section=section)


# The shared settings with each outcome's and learner's own: what forms, flags and links offer.
AllSettings: type[Settings] = make_dataclass(
    "AllSettings",
    [
        ("task", Any, _choice("Task", "What kind of thing to predict.", OUTCOMES, "Preparation")),
        ("model", Any, _choice("Model", "The kind of model.", LEARNERS, "Model")),
    ],
    bases=_BASES,
    namespace={"__module__": __name__, "applies": _applies, "specs": classmethod(_specs)},
    frozen=True,
)
AllSettings.__module__ = __name__  # so that it can be sent to another process


def learner_of(settings: Settings) -> Learner:
    return LEARNERS[str(settings.model)]


def resolve(selection: Selection) -> Settings:
    """Settings with nothing left to choose, apart from the backend."""
    settings = selection.settings
    implied = [name for name, learner in LEARNERS.items() if learner.is_implied(settings)]
    name = settings.model or (implied[-1] if implied else _usual_model(selection))
    unused = dict.fromkeys(LEARNER_SETTINGS - _settings_of(LEARNERS[name]))
    if settings.impute == KEEP_GAPS and not LEARNERS[name].takes_gaps:
        raise SettingsError(
            "Only trees can take gaps as they are. Choose another way to fill them (--impute)."
        )
    settings = LEARNERS[name].resolve(selection, replace(settings, model=name, **unused))  # type: ignore[arg-type]
    if settings.use_every_row and not settings.bootstrap:
        is_out_of_bag = LEARNERS[name].is_judged_out_of_bag
        settings = replace(settings, bootstrap=_OUT_OF_BAG_SAMPLES if is_out_of_bag else _SAMPLES)
    return replace(settings, impute=settings.impute or _usual_impute(selection, settings))


def candidates(selection: Selection) -> dict[str, average.Candidate]:
    """By name, from the simplest to the most flexible."""
    asked, found = selection.settings, {}
    unchecked = {"folds": 0, "repeats": 1, "bootstrap": 0, "use_every_row": False}
    shared = asked.parse(asked.to_json() | dict.fromkeys(SEARCHED) | unchecked)
    # Each will be given rows to stop by, even where the run has no validation rows.
    shared = replace(shared, validation_size=asked.validation_size or Settings.validation_size)
    for model, learner in LEARNERS.items():
        settings = replace(shared, model=model, backend=None)
        if asked.impute == ("multiple" if learner.takes_gaps else KEEP_GAPS):
            settings = replace(settings, impute=None)
        for name, shape, is_averaged in learner.candidates(replace(selection, settings=settings)):
            used = resolve(replace(selection, settings=replace(settings, **shape)))
            # TensorFlow would spend longer tracing each small fit than NumPy spends finishing it.
            used = replace(used, backend="numpy", validation_size=asked.validation_size)
            found[name] = average.Candidate(learner, used, {"model": model} | shape, is_averaged)
    return found


def _usual_impute(selection: Selection, settings: Settings) -> str:
    """One value for every gap predicts well enough, but makes p-values false."""
    is_plain = not settings.l2 and settings.class_weights == "none"
    if settings.optimizer != "exact" or not is_plain:
        return "median"
    is_gappy = any(has_gaps(selection.table[name]) for name in settings.features)
    return "multiple" if is_gappy else "median"


def _usual_model(selection: Selection) -> str:
    suggested = selection.suggested.get("model")
    has_no_exact_fit = suggested and not isinstance(LEARNERS[suggested], regression.Regression)
    wants_exact = selection.settings.optimizer == "exact" or selection.settings.impute == "multiple"
    if selection.settings.spline or selection.settings.interact:
        suggested = None
    if not suggested or (has_no_exact_fit and wants_exact):
        return selection.kind.regression
    return str(suggested)
