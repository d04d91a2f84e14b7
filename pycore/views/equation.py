"""A linear model written out: its coefficients, their uncertainty, and its equation."""

from collections.abc import Callable, Sequence
from typing import Any

from pycore.charts import quality
from pycore.charts.figure import axis, log_axis
from pycore.charts.numbers import number, p_value
from pycore.model.coefficients import coefficients
from pycore.model.model import Model
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature
from pycore.views import blocks

MOST_TERMS_WRITTEN = 40


def _no_inference(model: Model) -> str:
    if model.training.ending != "exact":
        return "Standard errors and p-values need an exact fit (--optimizer exact)."
    reason = (
        "is penalised"
        if model.training.l2
        else "is weighted"
        if model.settings.class_weights != "none"
        else "has too few rows or groups, or did not converge"
    )
    return f"There are no standard errors or p-values, because this fit {reason}."


def _references(model: Model) -> str:
    outcome, parts = model.outcome, []
    if outcome.classes:
        event = (
            "Each class is"
            if outcome.positive is None
            else f"The event is '{outcome.classes[outcome.positive]}',"
        )
        parts.append(f"{event} compared with '{outcome.classes[outcome.reference]}'.")
    levels = [
        f"{f.name} = '{f.labels[0]}'"
        for f in model.recipe.features
        if isinstance(f, CategoryFeature)
    ]
    if levels:
        parts.append(f"Reference level{'s' * (len(levels) > 1)}: {', '.join(levels)}.")
    parts.append(f"Fitted on {model.rows['train']:,} rows, in the table's own units.")
    if model.inference is None:
        parts.append(_no_inference(model))
    elif model.settings.group:
        parts.append(f"Standard errors allow for related rows within each {model.settings.group}.")
    return " ".join(parts)


def _ratio(value: float | None) -> str:
    """With digits enough to show how it differs from 1."""
    if value is None or not 1e-6 < value < 1e6:
        return "over a million" if value is None or value > 1 else "near 0"
    return number(value, 4 if abs(value - 1) > 0.01 else 6)


def _ends(ends: Sequence[float | None]) -> str:
    return " to ".join(number(end, 4) for end in ends)


def coefficient_table(model: Model, rows: Sequence[Json]) -> Json:
    classes, has_errors = model.outcome.classes, model.inference is not None
    columns: dict[str, tuple[str, Callable[[Any], str], bool]] = {
        "Class": ("class", str, len(classes) > 2),
        "Term": ("term", str, True),
        "Estimate": ("estimate", lambda value: number(value, 4), True),
        "Std. error": ("se", lambda value: number(value, 3), has_errors),
        "95% interval": ("ci", _ends, has_errors),
        "p": ("p", p_value, has_errors),
        "Odds ratio": ("odds_ratio", _ratio, bool(classes)),
        "Its interval": (
            "odds_ratio_ci",
            lambda ends: " to ".join(map(_ratio, ends)),
            bool(classes) and has_errors,
        ),
    }
    shown = {title: (key, write) for title, (key, write, is_shown) in columns.items() if is_shown}
    cells = [
        [write(row[key]) if key in row else "left out" for key, write in shown.values()]
        for row in rows
    ]
    return blocks.table(
        "Coefficients", list(shown), cells, list(map(blocks.flattened, rows)), _references(model)
    )


def equations(model: Model, rows: Sequence[Json]) -> str:
    outcome, size = model.outcome, len(model.recipe.terms) + 1
    written = []
    for start in range(0, len(rows), size):
        intercept, *terms = rows[start : start + size]
        left = outcome.name
        if outcome.classes:
            left = f"log( P({intercept['class']}) / P({outcome.classes[outcome.reference]}) )"
        digits = 6 if model.recipe.degree < 4 else 15
        lines = [f"{left} = {intercept['estimate']:.{digits}g}"]
        for row, term in zip(terms[:MOST_TERMS_WRITTEN], model.recipe.terms, strict=False):
            name = term.name if term.powers else f"[{term.name}]"
            lines.append(
                f"{'−' if row['estimate'] < 0 else '+'} {abs(row['estimate']):.{digits}g} × {name}"
            )
        lines += [f"+ {len(terms) - MOST_TERMS_WRITTEN:,} more terms"] * (
            len(terms) > MOST_TERMS_WRITTEN
        )
        written.append("\n    ".join(lines))
    return "\n".join(written)


def _forest_plot(model: Model, rows: Sequence[Json]) -> Json:
    size, classes = len(model.recipe.terms) + 1, model.outcome.classes
    slopes = [row for place, row in enumerate(rows) if place % size and "redundant" not in row]
    names = [row["term"] + f" ({row.get('class')})" * (len(classes) > 2) for row in slopes]
    bars = " Bars are 95% intervals." * (model.inference is not None)
    if not classes:
        drawn = [
            (name, row["estimate"], row.get("ci")) for name, row in zip(names, slopes, strict=True)
        ]
        caption = (
            f"The change in {model.outcome.name} for one unit more, the others held fixed.{bars}"
        )
        return quality.forest("Coefficient plot", caption, drawn, axis("Coefficient"), 0)
    drawn = [
        (name, row["odds_ratio"], row.get("odds_ratio_ci"))
        for name, row in zip(names, slopes, strict=True)
        if row["odds_ratio"]
    ]
    event = (
        "each class" if model.outcome.positive is None else f"'{classes[model.outcome.positive]}'"
    )
    caption = (
        f"How one unit more multiplies the odds of {event}, the others held fixed; 1 is no "
        f"effect.{bars}"
    )
    shown = [1, *(end for _, middle, ends in drawn for end in ends or [middle])]
    return quality.forest("Odds ratios", caption, drawn, log_axis("Odds ratio", shown), 1)


def forest_plots(model: Model, rows: Sequence[Json]) -> list[Json]:
    """None for a polynomial, where x cannot change while its powers are held fixed."""
    return [] if model.recipe.degree > 1 else [_forest_plot(model, rows)]


def coefficient_view(model: Model) -> list[Json]:
    rows = coefficients(model)
    if not rows:
        return [
            blocks.text(
                "A network has no coefficients to read. See what it relies on instead.", "quiet"
            )
        ]
    return [
        coefficient_table(model, rows),
        *forest_plots(model, rows),
        blocks.code(equations(model, rows), "Equation"),
    ]
