"""What a reader needs besides a linear model's equation, to go from raw columns to its terms."""

from collections.abc import Collection, Iterator, Sequence

from pycore.model.model import Model
from pycore.recipe.features import MISSING, OTHER, CategoryFeature, NumberFeature
from pycore.recipe.fills import Fill
from pycore.recipe.recipe import Recipe
from pycore.recipe.splines import Spline
from pycore.recipe.steps import Term
from pycore.recipe.table_units import in_table_units

DIGITS, MOST_LINES = 10, 2_000


def written(recipe: Recipe, term: Term) -> str:
    if term.factors:
        return " × ".join(written(recipe, recipe.terms[place]) for place in term.factors)
    return term.name if term.powers or term.bends else f"[{term.name}]"


def addend(weight: float, name: str, digits: int = DIGITS) -> str:
    return f"{'−' if weight < 0 else '+'} {abs(weight):.{digits}g} × {name}"


def _regressions(recipe: Recipe, fill: Fill, *, with_range: bool) -> Iterator[str]:
    feature = recipe.features[fill.feature]
    known = Recipe(tuple(recipe.features[place] for place in fill.predictors), ())
    raw = in_table_units(known, fill.weights)
    if isinstance(feature, NumberFeature):
        raw *= feature.scale
        raw[0] += feature.center
    for name, (intercept, *slopes) in zip(feature.term_names, raw.T.tolist(), strict=False):
        addends = (
            addend(slope, written(known, term))
            for slope, term in zip(slopes, known.terms, strict=True)
            if slope
        )
        total = "\n      ".join([f"{intercept:.{DIGITS}g}", *addends])
        if not isinstance(feature, NumberFeature):
            yield f"[{name}] += [{feature.name}={MISSING}] × ({total})"
        elif with_range:
            yield f"{name} = {total},\n      kept from {feature.low:.15g} to {feature.high:.15g}"
        else:
            yield f"{name} = {total},\n      kept within its training range (withheld)"


def _for_gaps(recipe: Recipe) -> Iterator[str]:
    for feature in recipe.features:
        if isinstance(feature, NumberFeature):
            yield f"{feature.name} = {feature.fill:.{DIGITS}g}"
        elif isinstance(feature, CategoryFeature) and feature.has_missing and feature.term_names:
            yield f"[{feature.name}={MISSING}] = 1"


def _for_unknown_levels(recipe: Recipe) -> Iterator[str]:
    for feature in recipe.features:
        if isinstance(feature, CategoryFeature) and not (feature.has_other and feature.has_missing):
            for name, share in zip(feature.term_names, feature.shares[1:], strict=True):
                yield f"[{name}] = {share:.{DIGITS}g}"


def _bends(name: str, spline: Spline, *, with_knots: bool) -> Iterator[str]:
    count = len(spline.knots)
    last, before = f"k{count}", f"k{count - 1}"
    if with_knots:
        yield ", ".join(f"k{k} = {knot:.12g}" for k, knot in enumerate(spline.knots, start=1))
    else:
        yield f"k1 to {last} are withheld, since under five rows lie beyond one of them"
    for bend in range(1, count - 1):
        primes = "'" * bend
        yield (
            f"{name}{primes} = (max({name} − k{bend}, 0)^3\n"
            f"      − max({name} − {before}, 0)^3 × ({last} − k{bend}) / ({last} − {before})\n"
            f"      + max({name} − {last}, 0)^3 × ({before} − k{bend}) / ({last} − {before})\n"
            f"      ) / ({last} − k1)^2"
        )


def definitions(
    model: Model, *, with_ranges: bool = True, without_knots: Collection[int] = ()
) -> str:
    """In the order to work them out. A report omits what lies near a number's extremes."""
    recipe, steps = model.recipe, model.steps
    needed = steps.behind(model.needs)
    categories = [f for f in recipe.features if isinstance(f, CategoryFeature) and f.term_names]
    parts: list[tuple[str, Sequence[str]]] = [
        (
            "Derive these, with an undefined result as a gap:",
            [f"{name} = {each.text}" for name, each in steps.derived.items() if name in needed],
        ),
        (
            "[column=level] is 1 at that level, and else 0. The levels are:",
            [
                f"{f.name}: {', '.join(f.levels)}"
                + (f"; any other is {OTHER}" if f.has_other else "")
                for f in categories
            ],
        ),
        ("For a gap, take:", list(_for_gaps(recipe))),
        ("For any other gap or level, take:", list(_for_unknown_levels(recipe))),
        (
            "Then improve on each gap's value, in this order:",
            [
                line
                for fill in recipe.fills
                for line in _regressions(recipe, fill, with_range=with_ranges)
            ],
        ),
    ]
    for spline in recipe.splines:
        name = recipe.names[spline.feature]
        bends = _bends(name, spline, with_knots=spline.feature not in without_knots)
        parts.append((f"The spline of {name} has these knots and terms:", list(bends)))
    text = "\n".join("\n  ".join([heading, *lines]) for heading, lines in parts if lines)
    if text.count("\n") > MOST_LINES:
        return "Its gaps are filled in too many steps to write out. The model file has them."
    return text
