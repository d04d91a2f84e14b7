"""How a model was made: in words, as a command, and as Python."""

import shlex
from dataclasses import replace

from pycore.errors import counted
from pycore.model.model import Model
from pycore.options import as_text, flag_name
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature
from pycore.settings import ACTIVATIONS, OPTIMIZERS, Settings


def brief(settings: Settings) -> str:
    parts = [counted(len(settings.features), "feature"), OPTIMIZERS[str(settings.optimizer)]]
    if settings.optimizer != "exact":
        parts[-1] += f" at {settings.learning_rate:g}"
        parts += [f"momentum {settings.momentum:g}"] * bool(settings.momentum)
        parts.append(f"batches of {settings.batch_size:,}" if settings.batch_size else "full batch")
    parts += [ACTIVATIONS[settings.activation]] * bool(settings.hidden)
    parts += ["unscaled"] * (settings.scale == "none") + [f"gaps as {settings.impute}"] * (
        settings.impute != "median"
    )
    parts += [f"threshold {settings.threshold:g}"] * (settings.threshold != 0.5)
    parts += [f"floor {settings.confidence:g}"] * bool(settings.confidence)
    parts += [f"grouped by {settings.group}"] * bool(settings.group)
    parts += [f"{settings.folds} folds"] * bool(settings.folds) + ["bootstrapped"] * bool(
        settings.bootstrap
    )
    parts += ["balanced weights"] * (settings.class_weights != "none")
    return ", ".join(parts + [f"seed {settings.seed}"] * (settings.seed != Settings().seed))


def repeatable(model: Model) -> Settings:
    """Settings that make this model again on either backend."""
    judged = model.evaluated or model
    settings = replace(judged.settings, backend=None)
    if judged.training.ending == "stopped":
        settings = replace(settings, epochs=max(1, len(judged.training.history.loss)))
    return replace(settings, threshold=0.5) if settings.tune_threshold else settings


def _arguments(model: Model) -> Json:
    settings = repeatable(model)
    return settings.changed() | {"seed": settings.seed}


def command(model: Model) -> str:
    name = model.origin.name
    words = ["pycore", "train", "./" + name if name.startswith("-") else name]
    words += model.origin.reading.to_arguments()
    for key, value in _arguments(model).items():
        words += [f"--{flag_name(key)}"] + [as_text(value)] * (value is not True)
    return shlex.join(words + ["--refit"] * bool(model.evaluated) + ["--out", "model.json"])


def report_command(table_name: str) -> str:
    return shlex.join(["pycore", "report", "model.json", table_name, "--out", "report.html"])


def verify_command(model: Model) -> str:
    return shlex.join(
        ["pycore", "verify", "model.json", model.origin.name, "--backend", "tensorflow"]
    )


def script(model: Model) -> str:
    def written(value: object) -> str:
        return repr(list(value) if isinstance(value, tuple) else value)

    reading = "".join(
        f", {key}={written(value)}" for key, value in model.origin.reading.changed().items()
    )
    lines = [
        "import pycore",
        "",
        f"table = pycore.read_table({model.origin.name!r}{reading})",
        "model = pycore.train(",
        "    table,",
        *(f"    {key}={written(value)}," for key, value in _arguments(model).items()),
        ")",
        *["model = model.refit(table)"] * bool(model.evaluated),
        "print(model.summary())",
        'model.save("model.json")',
    ]
    return "\n".join(lines) + "\n"


def paragraph(model: Model) -> str:
    judged = model.evaluated or model
    sentences = [
        _about_split(judged),
        _about_preparation(judged),
        _about_fit(judged),
        *_about_checks(judged),
    ]
    if model.evaluated:
        sentences.append(
            "The final model was then refitted with the same settings on all "
            f"{model.rows['train']:,} rows."
        )
    versions = ", ".join(f"{name} {version}" for name, version in model.versions.items())
    return " ".join([*sentences, f"Software: Pycore Lab ({versions})."])


def _about_split(model: Model) -> str:
    settings, rows = model.settings, model.rows
    opening = f"We modelled {model.outcome.name} from {', '.join(model.recipe.names)}."
    if not rows["validation"] and not rows["test"]:
        return f"{opening} All {rows['train']:,} rows with an outcome were used for fitting."
    how = [f"seed {settings.seed}"] + ["stratified by outcome"] * bool(model.outcome.classes)
    how += [f"keeping rows of one {settings.group} together"] * bool(settings.group)
    parts = [
        f"{rows[part]:,} {name}"
        for part, name in (("train", "training"), ("validation", "validation"), ("test", "test"))
        if rows[part]
    ]
    return (
        f"{opening} The {sum(rows.values()):,} rows with an outcome were split at random "
        f"({', '.join(how)}) into {', '.join(parts[:-1])} and {parts[-1]} rows."
    )


def _about_preparation(model: Model) -> str:
    settings, steps = model.settings, []
    categories = [f for f in model.recipe.features if isinstance(f, CategoryFeature)]
    if len(categories) < len(model.recipe.features):
        steps.append(
            "missing numbers were replaced by "
            + ("zero" if settings.impute == "zero" else f"the {settings.impute}")
        )
        steps += ["numbers were standardised"] * (settings.scale == "standard")
    if categories:
        steps.append("categories were one-hot encoded against their first level")
        steps += ["rare levels were pooled"] * any(feature.has_other for feature in categories)
        steps += ["missing categories formed a level of their own"] * any(
            feature.has_missing for feature in categories
        )
    reading, sentences = model.origin.reading, []
    if reading.missing:
        sentences.append(f"These values were read as missing: {', '.join(reading.missing)}.")
    if reading.recode:
        sentences.append(f"These values were recoded: {', '.join(reading.recode)}.")
    return " ".join([*sentences, f"Using the training rows only, {'; '.join(steps)}."])


def _about_fit(model: Model) -> str:
    settings, training = model.settings, model.training
    kind = (
        "multinomial " * (len(model.outcome.classes) > 2)
        + ("logistic" if model.outcome.classes else "linear")
        + " regression"
    )
    if settings.degree:
        kind += f" on polynomial terms of degree {settings.degree}, with interactions,"
    if settings.hidden:
        kind = (
            f"neural network with hidden layers of {as_text(settings.hidden)} "
            f"{ACTIVATIONS[settings.activation]} units"
        )
    if settings.optimizer == "exact":
        how = (
            "by Newton's method" if model.outcome.classes else "by least squares (QR factorisation)"
        )
    else:
        batches = f"batches of {settings.batch_size:,}" if settings.batch_size else "full batches"
        momentum = f", momentum {settings.momentum:g}" * bool(settings.momentum)
        how = (
            f"with {OPTIMIZERS[str(settings.optimizer)]} (learning rate "
            f"{settings.learning_rate:g}{momentum}, {batches}) for "
            f"{counted(len(training.history.loss), 'epoch')}"
        )
        how += (
            f", keeping the weights of epoch {training.best_epoch}, which had the lowest "
            "validation loss" * bool(training.best_epoch)
        )
    how += f", with an L2 penalty of {training.l2:.3g}" * bool(training.l2)
    how += ", with classes weighted inversely to their frequency" * (
        settings.class_weights == "balanced"
    )
    return f"A {kind} was fitted {how}."


def _about_checks(model: Model) -> list[str]:
    settings, sentences = model.settings, []
    if model.training.chosen_from:
        sentences.append(
            "It was the simplest within one standard error of the best of "
            f"{counted(model.training.chosen_from, 'model')}, compared by cross-validation "
            "without the test rows; p-values do not allow for that choice."
        )
    if model.inference:
        sentences.append(
            "Coefficient intervals and p-values are from "
            f"{'Wald' if model.outcome.classes else 't'} statistics."
        )
    if model.inference and settings.group:
        sentences.append(f"Standard errors are cluster-robust by {settings.group}.")
    if settings.positive is not None:
        chosen = ", chosen by Youden's index without the test rows" * settings.tune_threshold
        sentences.append(
            f"'{settings.positive}' was predicted from a probability of "
            f"{settings.threshold:g}{chosen}."
        )
    ways = (
        "Wilson's method for proportions, DeLong's for the AUC, and the delta method otherwise"
        if model.outcome.classes
        else "the delta method on the log scale"
    )
    sentences.append(
        f"95% intervals for scores use {ways}{', allowing for groups' * bool(settings.group)}."
    )
    if "cross_validation" in model.scores:
        sentences.append(
            f"{settings.folds}-fold cross-validation was run {counted(settings.repeats, 'time')} "
            "without the test rows, with the preparation refitted in each fold and Nadeau and "
            "Bengio's corrected intervals."
        )
    if "optimism_corrected" in model.scores:
        sentences.append(
            f"Optimism was estimated from {settings.bootstrap:,} bootstrap samples, with the "
            "recipe refitted in each."
        )
    return sentences
