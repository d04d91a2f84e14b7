"""A model as one small web page that needs no Python. It carries the model as a list of steps."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

from pycore.export.pages import fill, script_json
from pycore.graph import Branches, Operations, Spellings
from pycore.model.inputs import DateInput
from pycore.model.model import Model
from pycore.model.raw_cells import (
    GAP_WORDS,
    cells_for_levels,
    export_source,
    export_sources,
    named_cells,
    takes_words,
)
from pycore.model.run import Run
from pycore.outcomes.unsure import cut_points, rule_words
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.table.categories import YES_OR_NO
from pycore.table.cells import exact_text, plain_number
from pycore.table.column_reader import Expected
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
        return self._step("replace", [values, test], equal_to, None if math.isnan(by) else by)

    def constant(self, like: Any, value: float) -> Any:
        return self.number(value)

    def number(self, value: float) -> Any:
        return self._step("constant", [], None if math.isnan(value) else value)

    def apply(self, operation: str, *operands: Any) -> Any:
        return self._step("apply", list(operands), operation)

    def match_words(self, words: Any, spellings: Spellings) -> Any:
        as_typed, any_case = list(spellings.as_typed.items()), list(spellings.any_case.items())
        return self._step("matchWords", [words], as_typed, any_case, spellings.otherwise)

    def numbers_of_words(self, words: Any, known: Any) -> Any:
        return self._step("numbersOfWords", [words])  # the page refuses what it cannot read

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

    def take(self, values: Any, column: int) -> Any:
        return self._step("take", [values], column)

    def trees(self, values: Any, branches: Branches) -> Any:
        """A leaf is its values, and any other node its question and then its two children."""

        def nested(node: int) -> list[Any]:
            first = children[node]
            if first == node:
                return [leaves[node]]
            return [
                columns[node],
                thresholds[node],
                gaps_last[node],
                *map(nested, (first, first + 1)),
            ]

        columns, thresholds = branches.columns.tolist(), branches.thresholds.tolist()
        gaps_last, children = branches.gaps_last.astype(int).tolist(), branches.children.tolist()
        leaves = branches.values.tolist()
        return self._step("trees", [values], list(map(nested, branches.roots.tolist())))

    def dense(self, inputs: Any, layer: Array, activation: str | None) -> Any:
        return self._step("dense", [inputs], layer.tolist(), activation)

    def softmax(self, logits: Any) -> Any:
        return self._step("softmax", [logits])


def _field(feature: Feature, expected: Expected, source: int) -> Json:
    field: Json = {"name": feature.name, "source": source, "takes_words": takes_words(expected)}
    if isinstance(feature, DateInput):
        return field | {"is_date": True, "takes_words": False, "value": feature.usual}
    if expected.levels is None:
        words = [*GAP_WORDS, "missing", "none", "-", *named_cells(feature, expected)]
        field["words"] = [word for word in words if not plain_number(word)]
        field["answers"] = list(YES_OR_NO.items()) if expected.is_zero_or_one else []
    if isinstance(feature, CategoryFeature):
        commonest = max(range(len(feature.levels)), key=feature.shares.__getitem__, default=0)
        cells = cells_for_levels(feature, expected)
        return field | {"levels": list(cells.items()), "usual_level": commonest}
    if isinstance(feature, NumberFeature):
        shown = {"value": exact_text(feature.fill), "unit": feature.unit}
        return field | shown | {"usual": feature.usual_range}
    return field


def decision_of(model: Model) -> Json:
    """What turns the response into an answer."""
    outcome, settings = model.outcome, model.settings
    has_two_classes = outcome.positive is not None
    return {
        "outcome": outcome.name,
        "classes": outcome.classes,
        "horizon": outcome.horizon,
        "positive": outcome.positive,
        "threshold": settings.threshold,
        "confidence": settings.confidence,
        "cut_points": (
            cut_points(settings.threshold, settings.confidence) if has_two_classes else None
        ),
    }


def _rule(model: Model) -> str:
    outcome, threshold, floor = model.outcome, model.settings.threshold, model.settings.confidence
    if not outcome.classes or (threshold == 0.5 and not floor):
        return ""
    return rule_words(outcome.classes, outcome.positive, threshold, floor)


def calculator_html(run: Run) -> str:
    model, program = run.model, _Program()
    expected = model.expected(with_outcome=False)
    raws = {field.name: program.column(place) for place, field in enumerate(model.fields)}
    fields = [
        _field(f, expected[f.name], export_source(program, raws[f.name], f, expected[f.name]))
        for f in model.fields
    ]
    sources, workings = export_sources(program, model, raws)
    derived = [
        {"name": f.name, "source": source, "usual": getattr(f, "usual_range", None)}
        for f, source in zip(model.recipe.features, sources, strict=True)
        if f.name in model.steps.derived
    ]
    # A filter on a column that the form does not ask for is only stated.
    can_check = set(model.steps.raw_behind(model.steps.filtered_by)) <= raws.keys()
    conditions = list(workings.conditions()) if can_check else []
    exposure = None
    if name := model.outcome.exposure:
        exposure = {"name": name, "source": workings.value(name).data}
    model.export(program, sources, workings)
    about = [
        f"{model.title}, made with Pycore Lab.",
        *(f"It is meant for cases where {formula.text}." for formula in model.steps.filters),
        stored_summary(run)[0]["text"],
        sample_source(run),
    ]
    answer = model.outcome.name if exposure else model.outcome.response_name
    form = {
        "answer": answer,
        "exposure": exposure,
        "rule": _rule(model),
        "features": fields,
        "derived": derived,
        "conditions": conditions,
    }
    return fill(
        "calculator.html",
        f"Predict {answer}",
        about=escape(" ".join(about)),
        model=script_json(decision_of(model) | form | {"steps": program.steps}),
    )
