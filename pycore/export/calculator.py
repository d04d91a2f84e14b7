"""A model as one small web page that needs no Python. It carries the model as a list of steps."""

from collections.abc import Sequence
from html import escape
from typing import Any

from pycore.export.pages import fill, script_json
from pycore.graph import Operations
from pycore.model.model import Model
from pycore.model.run import Run
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.views.results import sample_source, stored_summary


class _Program(Operations):
    """A tensor is the place of the step that gives it. calculator.html carries each step out."""

    def __init__(self) -> None:
        self.steps: list[list[Any]] = []

    def _step(self, name: str, tensors: list[int], *constants: object) -> int:
        self.steps.append([name, tensors, *constants])
        return len(self.steps) - 1

    def column(self, raw: Any) -> Any:
        return self._step("column", [], raw)

    def replace(self, values: Any, test: Any, equal_to: float | None, by: float) -> Any:
        return self._step("replace", [values, test], equal_to, by)

    def places_of_words(self, words: Any, places: dict[str, int], default: int) -> Any:
        return self._step("places", [words], list(places.items()), default)

    def look_up(self, places: Any, rows: Array) -> Any:
        return self._step("lookUp", [places], rows.tolist())

    def one_hot(self, places: Any, shares: Sequence[float]) -> Any:
        return self._step("oneHot", [places], list(shares))

    def scale(self, values: Any, center: Array, scale: Array) -> Any:
        return self._step("scale", [values], center.tolist(), scale.tolist())

    def multiply(self, a: Any, b: Any) -> Any:
        return self._step("multiply", [a, b])

    def join(self, parts: list[Any]) -> Any:
        return self._step("join", parts)

    def dense(self, inputs: Any, layer: Array, activation: str | None) -> Any:
        return self._step("dense", [inputs], layer.tolist(), activation)

    def softmax(self, logits: Any) -> Any:
        return self._step("softmax", [logits])


def _field(model: Model, feature: Feature) -> Json:
    field: Json = {"name": feature.name, "is_text": model.is_text(feature.name)}
    if isinstance(feature, CategoryFeature):
        offered = feature.labels[: len(feature.levels) + feature.has_other]
        commonest = max(range(len(feature.levels)), key=feature.shares.__getitem__, default=0)
        return field | {"levels": offered, "usual_level": commonest}
    if isinstance(feature, NumberFeature):
        return field | {"value": feature.fill, "usual": feature.usual_range}
    return field


def decision_of(model: Model) -> Json:
    """What turns the response into an answer."""
    outcome, settings = model.outcome, model.settings
    return {
        "outcome": outcome.name,
        "classes": outcome.classes,
        "positive": outcome.positive,
        "threshold": settings.threshold,
        "confidence": settings.confidence,
    }


def calculator_html(run: Run) -> str:
    model, program = run.model, _Program()
    model.export(program, range(len(model.recipe.features)))
    fields = [_field(model, feature) for feature in model.recipe.features]
    about = [
        f"{model.title}, made with Pycore Lab.",
        stored_summary(run)[0]["text"],
        sample_source(run),
    ]
    return fill(
        "calculator.html",
        f"Predict {model.outcome.name}",
        about=escape(" ".join(about)),
        model=script_json(decision_of(model) | {"features": fields, "steps": program.steps}),
    )
