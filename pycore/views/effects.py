"""A regression feature by feature: the joint tests, and the fitted curves."""

from collections.abc import Mapping, Sequence

import numpy as np

from pycore.charts.effects import fitted_curve
from pycore.errors import listed
from pycore.model.coefficients import is_linear
from pycore.model.effects import Effect, Line, effect_of, partners_of
from pycore.model.joint_tests import CURVE, EFFECT, INTERACTION, joint_tests
from pycore.model.model import Model
from pycore.numerals import number, p_value
from pycore.plain import Json
from pycore.recipe.features import NumberFeature
from pycore.views import blocks

MOST_CURVES, MOST_HELD_NAMED = 8, 40
_QUESTIONS = {EFFECT: "Any effect", CURVE: "Non-linearity", INTERACTION: "Interaction"}


def curved_names(model: Model) -> list[str]:
    return [model.recipe.names[place] for place in model.recipe.curved]


def _statistic(test: Json) -> str:
    if "chi_square" in test:
        return f"χ²({test['df']}) = {number(test['chi_square'])}"
    if "f" in test:
        freedom = round(test["df_error"], 1 if test["df_error"] < 100 else 0)
        return f"F({test['df']}, {freedom:.12g}) = {number(test['f'])}"
    return "none"


def joint_table(model: Model, tests: Sequence[Json] | None = None) -> list[Json]:
    tests = joint_tests(model) if tests is None else tests
    if not tests:
        return []
    caption = "Each asks whether several coefficients are all zero."
    if any(test["test"] == CURVE for test in tests):
        caption += " A small p for non-linearity says that a straight line will not do."
    if model.recipe.pairs:
        caption += " A feature's tests include its interactions."
    if any("p" not in test for test in tests):
        caption += " Where there is none, too few groups or rows bear on that many coefficients."
    cells = [
        [
            t["feature"],
            _QUESTIONS[t["test"]],
            p_value(t["p"]) if "p" in t else "none",
            _statistic(t),
        ]
        for t in tests
    ]
    columns = ["Feature", "Test", "p", "Statistic"]
    return [blocks.table("Joint tests", columns, cells, tests, caption)]


def _is(name: str, value: float | str | None) -> str:
    return f"{name} = {value:.12g}" if isinstance(value, float) else f"{name} = {value}"


def as_held(values: Mapping[str, float | str]) -> str:
    held = [_is(name, value) for name, value in values.items()]
    if len(held) > MOST_HELD_NAMED:
        held[MOST_HELD_NAMED:] = [f"and {len(held) - MOST_HELD_NAMED:,} more"]
    return ", ".join(held)


def curve_figure(model: Model, effect: Effect) -> Json:
    outcome, recipe = model.outcome, model.recipe
    compared = outcome.compared_classes
    what, y_title = f"The fitted {outcome.output_name}", outcome.output_name
    if compared:
        event = f"'{compared[0]}'" if len(compared) == 1 else "each class"
        what = f"The log odds of {event} against '{outcome.classes[outcome.reference]}'"
        y_title = "Log odds"

    def name_of(line: Line) -> str:
        parts = [_is(effect.partner, line.partner_value)] if effect.partner else []
        return ", ".join([*parts, compared[line.equation]] if len(compared) > 1 else parts)

    caption = f"{what} by {' and '.join(filter(None, (effect.feature, effect.partner)))}"
    has_bands = any(line.margins is not None for line in effect.lines)
    caption += ", with 95% intervals." if has_bands else "."
    if any(np.isnan(line.fitted).any() for line in effect.lines):
        caption += " Nothing is drawn where a level has few training rows or none."
    if effect.following:
        caption += (
            f" It includes the effect of {listed(effect.following)}, worked out at each point."
        )
    if effect.held:
        caption += f" Held at typical values: {as_held(effect.held)}."
    feature = recipe.features[recipe.names.index(effect.feature)]
    unit = feature.unit if isinstance(feature, NumberFeature) else ""
    x_title = f"{feature.name} ({unit})" if unit else feature.name
    return fitted_curve(effect, list(map(name_of, effect.lines)), caption, x_title, y_title)


def chosen_curve(model: Model, parameters: Json) -> list[Json]:
    """One at a time, starting with a feature whose effect no one coefficient gives."""
    names = [feature.name for feature in model.recipe.features if feature.term_names]
    splined = [model.recipe.names[spline.feature] for spline in model.recipe.splines]
    name = blocks.picked(parameters, "feature", names, [*splined, *curved_names(model), *names][0])
    found = [blocks.choice("feature", "Fitted effect of", names, name)] if len(names) > 1 else []
    partner = None
    if len(partners := partners_of(model, name)) > 1:
        partner = blocks.picked(parameters, "by", partners)
        found.append(blocks.choice("by", "For each value of", partners, partner))
    return [*found, curve_figure(model, effect_of(model, name, partner))]


def knots_of(model: Model) -> dict[str, list[float]]:
    return {model.recipe.names[each.feature]: list(each.knots) for each in model.recipe.splines}


def terms_json(model: Model) -> Json:
    """The curves are those of the features that have splines or interactions."""
    names = curved_names(model) if model.recipe.has_chosen_terms and is_linear(model) else []
    return {
        "knots": knots_of(model),
        "joint_tests": joint_tests(model),
        "curves": {name: effect_of(model, name).to_json(model) for name in names},
    }
