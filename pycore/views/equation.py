"""A linear model written out: its coefficients, their uncertainty, and its equation."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import cycle

from pycore.charts import explaining
from pycore.charts.figure import axis, log_axis
from pycore.errors import listed
from pycore.model.coefficients import (
    coefficients,
    estimates,
    inference_of,
    is_linear,
    predicts_apart,
    terms_with_ratios,
)
from pycore.model.run import Run
from pycore.numerals import alike, decimals_of, p_value, ratio, with_ends
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature, NumberFeature
from pycore.views import blocks, effects
from pycore.views.baseline_survival import baseline_table
from pycore.views.counts import reading_ratios
from pycore.views.definitions import DIGITS, addend, definitions, written
from pycore.views.methods import cluster_of

MOST_TERMS_WRITTEN = 200
Estimate = tuple[tuple[str, ...], float, list[float] | None]  # named in parts, for an axis


def _no_inference(run: Run) -> str:
    if run.earlier:
        return (
            "They include the recalibration. Standard errors are with the model that it came from."
        )
    if run.training.ending != "exact":
        return "Standard errors and p-values need an exact fit (--optimizer exact)."
    reason = "has too few rows or groups, or did not converge"
    if run.training.l2:
        reason = "is penalised"
    elif run.settings.class_weights != "none":
        reason = "is weighted"
    return f"There are no standard errors or p-values, because this fit {reason}."


def _references(run: Run, rows: Sequence[Json]) -> str:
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
    parts += ["Estimates are in the table's own units.", *reading_ratios(run)]
    if run.model.recipe.splines:
        parts.append("Terms with a ' are a spline's bends: read its curve, not each of its terms.")
    if run.model.recipe.pairs:
        parts.append(
            "Where two features interact, the term of one alone holds where the other is 0, or at "
            "its reference level."
        )
    if inference_of(run.model) is None:
        parts.append(_no_inference(run))
    elif cluster := cluster_of(run):
        parts.append(f"Standard errors allow for related rows within each {cluster}.")
    if run.training.imputations:
        parts.append(f"They are pooled over {run.training.imputations} imputations of the gaps.")
    if predicts_apart(run.model):
        parts.append("Some blanks say much about the outcome, so the equation was fitted apart.")
    if inference_of(run.model) and any(not {"se", "redundant"} & row.keys() for row in rows):
        parts.append("A term whose effect rests on one group alone has no standard error.")
    return " ".join(parts)


def _coefficient_cells(row: Json, ratio_name: str, *, is_effect: bool) -> dict[str, str]:
    """An estimate, its error and its interval are written to the same place."""
    absent = "left out" if "redundant" in row else "none"
    ends = row.get("ci")
    decimals = decimals_of(row["estimate"], ends)
    estimate, interval = with_ends(row["estimate"], ends, decimals)
    cells = {
        "Class": row.get("class", ""),
        "Term": row["term"],
        "Estimate": estimate,
        "Std. error": alike([row["se"]], decimals)[0] if ends else absent,
        "95% interval": interval or absent,
        "p": p_value(row["p"]) if ends else absent,
        "Ratio": "",
        "Its interval": "",
    }
    if ratio_name and is_effect and "redundant" not in row:
        cells["Ratio"], interval = ratio(row[ratio_name], row.get(f"{ratio_name}_ci"))
        cells["Its interval"] = interval or absent
    return cells


def coefficient_table(run: Run, rows: Sequence[Json]) -> Json:
    outcome, has_errors = run.outcome, inference_of(run.model) is not None
    name, rows = outcome.ratio or "", [row for row in rows if "imputed" not in row]
    effects = terms_with_ratios(run.model)
    cells = [_coefficient_cells(row, name, is_effect=row["term"] in effects) for row in rows]
    has_ratios = any(row["Ratio"] for row in cells)
    is_shown = {
        "Class": outcome.equations > 1,
        "Term": True,
        "Estimate": True,
        "Std. error": has_errors,
        "95% interval": has_errors,
        "p": has_errors,
        "Ratio": has_ratios,
        "Its interval": has_ratios and has_errors,
    }
    shown = [column for column, holds in is_shown.items() if holds]
    titles = {"Ratio": name.replace("_", " ").capitalize()}
    return blocks.table(
        "Coefficients",
        [titles.get(column, column) for column in shown],
        [[row[column] for column in shown] for row in cells],
        list(map(blocks.flattened, rows)),
        _references(run, rows),
    )


def equations(run: Run) -> str:
    """What it predicts with."""
    recipe, each = run.model.recipe, []
    digits = 6 if (run.settings.degree or 1) < 4 else 15
    if recipe.has_chosen_terms:
        digits = DIGITS  # their terms largely cancel
    # Imputation leaves a category's (missing) with no effect of its own.
    imputed = {row["term"] for row in coefficients(run.model) if "imputed" in row}
    for left, weights in zip(run.outcome.equation_names, estimates(run.model).T, strict=True):
        intercept, *slopes = weights.tolist()
        lines = [f"{left} = {intercept:.{digits}g}"]
        terms = [
            (slope, term)
            for slope, term in zip(slopes, run.model.recipe.terms, strict=True)
            if slope or term.name not in imputed
        ]
        for slope, term in terms[:MOST_TERMS_WRITTEN]:
            lines.append(addend(slope, written(recipe, term), digits))
        if len(terms) > MOST_TERMS_WRITTEN:
            lines.append(f"+ {len(terms) - MOST_TERMS_WRITTEN:,} more terms")
        each.append("\n    ".join(lines))
    return "\n".join(each)


def equation_blocks(
    run: Run, *, with_ranges: bool = True, without_knots: Collection[int] = ()
) -> list[Json]:
    """The equation, and all else that it takes to compute a prediction from raw columns."""
    found = [blocks.code(equations(run), "Equation")]
    if len(run.model.recipe.terms) <= MOST_TERMS_WRITTEN:
        text = definitions(run.model, with_ranges=with_ranges, without_knots=without_knots)
        found.append(blocks.code(text, "From a case to the equation's terms") | {"folded": True})
    return found


def equation_text(run: Run) -> str | None:
    if not is_linear(run.model):
        return None
    return "\n\n".join(block["text"] for block in equation_blocks(run))


def _per_step(run: Run, rows: Sequence[Json]) -> Iterator[Estimate]:
    """Each term's estimate and interval for a usual change, so that their sizes can be compared."""
    recipe = run.model.recipe
    for row, term in zip(
        rows, cycle([None, *recipe.terms] if run.outcome.has_intercept else recipe.terms)
    ):
        if term is None or "redundant" in row or "imputed" in row:
            continue
        if term.features[0] in recipe.curved:
            continue
        feature, per, step = recipe.features[term.features[0]], "", 1.0
        if isinstance(feature, NumberFeature):
            step = feature.usual_step
            per = f", per {step:,.12g} {feature.unit}".rstrip()
        of_class = f" ({row['class']})" if run.outcome.equations > 1 else ""
        ends = [step * end for end in row["ci"]] if "ci" in row else None
        yield (term.name, per, of_class), step * row["estimate"], ends


def _exp(value: float) -> float:
    return math.exp(min(max(value, -300), 300))


def _forest_plot(run: Run, drawn: Sequence[Estimate]) -> Json:
    classes, recipe, how = run.outcome.classes, run.model.recipe, ""
    plain = (feature for place, feature in enumerate(recipe.features) if place not in recipe.curved)
    if any(isinstance(feature, NumberFeature) for feature in plain):
        how = " A number rises by the step shown, which is near its interquartile range."
    if inference_of(run.model):
        how += " Bars are 95% intervals."
    if curved := effects.curved_names(run.model):
        how += f" No one number is the effect of {listed(curved)}: see the fitted effects."
    if not run.outcome.ratio:
        caption = f"How each term changes {run.outcome.name}, the others held fixed.{how}"
        return explaining.forest(
            "Coefficient plot", caption, drawn, axis(f"Change in {run.outcome.name}"), 0
        )
    drawn = [(name, _exp(middle), ends and list(map(_exp, ends))) for name, middle, ends in drawn]
    ratio = run.outcome.ratio.replace("_", " ").capitalize()
    what = f"the {ratio.split()[0].lower()}"
    if classes:
        positive = run.outcome.positive
        what += " of each class" if positive is None else f" of '{classes[positive]}'"
    caption = f"How each term multiplies {what}, the others held fixed; 1 is no effect.{how}"
    shown = [1, *(end for _, middle, ends in drawn for end in ends or [middle])]
    return explaining.forest(f"{ratio}s", caption, drawn, log_axis(ratio, shown), 1)


def forest_plots(run: Run, rows: Sequence[Json]) -> list[Json]:
    """Without curved features: x cannot change while its bends or products are held fixed."""
    drawn = list(_per_step(run, rows))
    return [_forest_plot(run, drawn)] if drawn else []


def coefficient_view(run: Run, parameters: Json | None = None) -> list[Json]:
    rows = coefficients(run.model)
    if not rows:
        return [
            blocks.text(
                "This model has no coefficients to read. See what it relies on instead.", "quiet"
            )
        ]
    return [
        coefficient_table(run, rows),
        *effects.joint_table(run.model),
        *forest_plots(run, rows),
        *effects.chosen_curve(run.model, parameters or {}),
        *baseline_table(run.model),
        *equation_blocks(run),
    ]
