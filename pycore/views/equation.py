"""A linear model written out: its coefficients, their uncertainty, and its equation."""

from collections.abc import Callable, Sequence
from typing import Any

from pycore.charts import quality
from pycore.charts.figure import axis, log_axis
from pycore.model.coefficients import coefficients, inference_of
from pycore.model.run import Run
from pycore.numerals import number, p_value
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature
from pycore.views import blocks

MOST_TERMS_WRITTEN = 40


def _no_inference(run: Run) -> str:
    if run.training.ending != "exact":
        return "Standard errors and p-values need an exact fit (--optimizer exact)."
    reason = "has too few rows or groups, or did not converge"
    if run.training.l2:
        reason = "is penalised"
    elif run.settings.class_weights != "none":
        reason = "is weighted"
    return f"There are no standard errors or p-values, because this fit {reason}."


def _references(run: Run) -> str:
    outcome, parts = run.outcome, []
    if outcome.classes:
        event = (
            "Each class is"
            if outcome.positive is None
            else f"The event is '{outcome.classes[outcome.positive]}',"
        )
        parts.append(f"{event} compared with '{outcome.classes[outcome.reference]}'.")
    levels = [
        f"{f.name} = '{f.labels[0]}'"
        for f in run.model.recipe.features
        if isinstance(f, CategoryFeature)
    ]
    if levels:
        parts.append(f"Reference {'levels' if len(levels) > 1 else 'level'}: {', '.join(levels)}.")
    parts.append("They are in the table's own units.")
    if inference_of(run.model) is None:
        parts.append(_no_inference(run))
    elif run.settings.group:
        parts.append(f"Standard errors allow for related rows within each {run.settings.group}.")
    return " ".join(parts)


def _ratio(value: float | None) -> str:
    """With digits enough to show how it differs from 1."""
    if value is None or not 1e-6 < value < 1e6:
        return "over a million" if value is None or value > 1 else "near 0"
    return number(value, 4 if abs(value - 1) > 0.01 else 6)


def _ends(ends: Sequence[float | None]) -> str:
    return " to ".join(number(end, 4) for end in ends)


def _ratio_ends(ends: Sequence[float | None]) -> str:
    return " to ".join(map(_ratio, ends))


def coefficient_table(run: Run, rows: Sequence[Json]) -> Json:
    outcome, has_errors = run.outcome, inference_of(run.model) is not None
    ratio = outcome.ratio or ""
    columns: dict[str, tuple[str, Callable[[Any], str], bool]] = {
        "Class": ("class", str, outcome.equations > 1),
        "Term": ("term", str, True),
        "Estimate": ("estimate", lambda value: number(value, 4), True),
        "Std. error": ("se", lambda value: number(value, 3), has_errors),
        "95% interval": ("ci", _ends, has_errors),
        "p": ("p", p_value, has_errors),
        ratio.replace("_", " ").capitalize(): (ratio, _ratio, bool(ratio)),
        "Its interval": (f"{ratio}_ci", _ratio_ends, bool(ratio) and has_errors),
    }
    shown = {title: (key, write) for title, (key, write, is_shown) in columns.items() if is_shown}
    cells = [
        [write(row[key]) if key in row else "left out" for key, write in shown.values()]
        for row in rows
    ]
    return blocks.table(
        "Coefficients", list(shown), cells, list(map(blocks.flattened, rows)), _references(run)
    )


def equations(run: Run, rows: Sequence[Json]) -> str:
    outcome, size = run.outcome, len(run.model.recipe.terms) + 1
    written = []
    for left, start in zip(outcome.equation_names, range(0, len(rows), size), strict=True):
        intercept, *terms = rows[start : start + size]
        digits = 6 if (run.settings.degree or 1) < 4 else 15
        lines = [f"{left} = {intercept['estimate']:.{digits}g}"]
        for row, term in zip(terms[:MOST_TERMS_WRITTEN], run.model.recipe.terms, strict=False):
            name = term.name if term.powers else f"[{term.name}]"
            lines.append(
                f"{'−' if row['estimate'] < 0 else '+'} {abs(row['estimate']):.{digits}g} × {name}"
            )
        if len(terms) > MOST_TERMS_WRITTEN:
            lines.append(f"+ {len(terms) - MOST_TERMS_WRITTEN:,} more terms")
        written.append("\n    ".join(lines))
    return "\n".join(written)


def _forest_plot(run: Run, rows: Sequence[Json]) -> Json:
    size, classes = len(run.model.recipe.terms) + 1, run.outcome.classes
    slopes = [row for place, row in enumerate(rows) if place % size and "redundant" not in row]
    names = [
        f"{row['term']} ({row['class']})" if len(classes) > 2 else row["term"] for row in slopes
    ]
    bars = " Bars are 95% intervals." if inference_of(run.model) else ""
    if not classes:
        drawn = [
            (name, row["estimate"], row.get("ci")) for name, row in zip(names, slopes, strict=True)
        ]
        caption = (
            f"The change in {run.outcome.name} for one unit more, the others held fixed.{bars}"
        )
        return quality.forest("Coefficient plot", caption, drawn, axis("Coefficient"), 0)
    drawn = [
        (name, row["odds_ratio"], row.get("odds_ratio_ci"))
        for name, row in zip(names, slopes, strict=True)
        if row["odds_ratio"]
    ]
    event = "each class" if run.outcome.positive is None else f"'{classes[run.outcome.positive]}'"
    caption = (
        f"How one unit more multiplies the odds of {event}, the others held fixed; 1 is no "
        f"effect.{bars}"
    )
    shown = [1, *(end for _, middle, ends in drawn for end in ends or [middle])]
    return quality.forest("Odds ratios", caption, drawn, log_axis("Odds ratio", shown), 1)


def forest_plots(run: Run, rows: Sequence[Json]) -> list[Json]:
    """None for a polynomial, where x cannot change while its powers are held fixed."""
    return [] if run.model.recipe.steps else [_forest_plot(run, rows)]


def coefficient_view(run: Run) -> list[Json]:
    rows = coefficients(run.model)
    if not rows:
        return [
            blocks.text(
                "This model has no coefficients to read. See what it relies on instead.", "quiet"
            )
        ]
    return [
        coefficient_table(run, rows),
        *forest_plots(run, rows),
        blocks.code(equations(run, rows), "Equation"),
    ]
