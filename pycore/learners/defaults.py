"""Settle the settings that were left open, to suit the table."""

import math
from dataclasses import replace

from pycore.errors import SettingsError
from pycore.recipe.features import MOST_LEVELS
from pycore.recipe.recipe import count_products
from pycore.recipe.selection import Selection
from pycore.settings import Settings
from pycore.table.samples import SAMPLES

USUAL_STEPS = 12_000
# An exact fit costs rows × parameters², and Newton's method pays that about eight times. With few
# parameters it beats Adam at any size; with many, it is the default only while it takes seconds.
_FEW_PARAMETERS, _MOST_PARAMETERS = 120, 1_200
_EXACT_WORK = {"classes": 1.5e9, "numbers": 1e10}


def resolve(selection: Selection) -> Settings:
    """Settings with nothing left to choose, apart from the backend."""
    settings = _with_model(selection)
    terms = about_how_many_terms(selection, settings)
    optimizer = settings.optimizer or _usual_optimizer(selection, settings, terms)
    if optimizer == "exact":
        if settings.model == "mlp":
            raise SettingsError("A network has no exact fit. Use Adam or SGD (--optimizer).")
        steps = dict.fromkeys(("learning_rate", "momentum", "batch_size", "epochs", "patience"))
        return replace(settings, optimizer=optimizer, **steps)  # type: ignore[arg-type]
    if settings.patience and not settings.validation_size:
        raise SettingsError(
            "Early stopping watches the validation rows, and there are none. Set the patience to 0 "
            "(--patience 0), or keep a validation share (--validation-size)."
        )
    rows = max(1, round(selection.table.rows * (1 - settings.test_size - settings.validation_size)))
    batch_size = settings.batch_size
    if batch_size is None:
        batch_size = 32 if rows <= 5_000 else 128 if rows <= 50_000 else 512
    steps_per_epoch = math.ceil(rows / (batch_size or rows))
    usual_epochs = min(1_000, max(20, round(USUAL_STEPS / steps_per_epoch / 10) * 10))
    patience = settings.patience
    if patience is None:
        patience = max(5, usual_epochs // 6) if settings.validation_size else 0
    return replace(
        settings,
        optimizer=optimizer,
        learning_rate=settings.learning_rate or _usual_rate(settings, optimizer, rows, terms),
        momentum=settings.momentum if optimizer == "sgd" else 0.0,
        batch_size=batch_size,
        epochs=settings.epochs or usual_epochs,
        patience=patience,
    )


def _with_model(selection: Selection) -> Settings:
    settings, table = selection.settings, selection.source
    model = settings.model or (
        "mlp" if settings.hidden else "polynomial" if settings.degree else None
    )
    sample = SAMPLES.get(table.name) if table.is_sample else None
    suggested = sample.suggested if sample and sample.target == settings.target else {}
    if model is None and not (settings.optimizer == "exact" and suggested.get("model") == "mlp"):
        model = suggested.get("model")
    model = model or ("logistic" if settings.task == "classes" else "linear")
    degree = settings.degree or (3 if len(settings.features) == 1 else 2)
    return replace(
        settings,
        model=model,
        hidden=(settings.hidden or suggested.get("hidden", (16,))) if model == "mlp" else (),
        degree=degree if model == "polynomial" else None,
        class_weights=settings.class_weights if settings.task == "classes" else "none",
    )


def about_how_many_terms(selection: Selection, settings: Settings) -> int:
    columns = [selection.table[name] for name in settings.features]
    numbers = [20 for column in columns if column.levels is None]
    levels = sum(min(len(column.levels), MOST_LEVELS) for column in columns if column.levels)
    return levels + (count_products(numbers, settings.degree) if settings.degree else len(numbers))


def _usual_optimizer(selection: Selection, settings: Settings, terms: int) -> str:
    if settings.momentum:
        return "sgd"
    stepwise = (settings.learning_rate, settings.batch_size, settings.epochs, settings.patience)
    wants_steps = any(value is not None for value in stepwise) or settings.backend == "tensorflow"
    # The samples are there to watch a model learn.
    if wants_steps or selection.source.is_sample or not fits_exactly(selection, settings, terms):
        return "adam"
    return "exact"


def fits_exactly(selection: Selection, settings: Settings, terms: int) -> bool:
    """Whether an exact fit exists, and is quick enough to be the default."""
    parameters = (terms + 1) * max(1, len(selection.target.levels or ()) - 1)
    is_quick = selection.table.rows * parameters**2 <= _EXACT_WORK[str(settings.task)]
    is_small = parameters <= _FEW_PARAMETERS or (is_quick and parameters <= _MOST_PARAMETERS)
    return settings.model != "mlp" and is_small


def _usual_rate(settings: Settings, optimizer: str, rows: int, terms: int) -> float:
    if optimizer == "adam":
        return 0.01 if rows <= 2_000 else 0.003
    # Squared error on standardised terms is stable for any rate below 1 / terms.
    return 0.1 if settings.task == "classes" else min(0.02, float(f"{0.3 / terms:.1g}"))
