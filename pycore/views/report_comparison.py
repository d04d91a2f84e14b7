"""A report's comparison with another model. The disclosure rule holds for both."""

from collections.abc import Iterator
from dataclasses import replace

from pycore.errors import listed
from pycore.evaluation.comparison import Comparison
from pycore.plain import Json
from pycore.table.disclosure import LEAST_ROWS
from pycore.views import blocks
from pycore.views import comparison as views
from pycore.views.disclosure import About, Disclosure, Section, withheld

_NAMES = "Other model", "This model"
_OWN_NOTICES = ("learned-rows", "rows-in-common")


def _methods(comparison: Comparison) -> str:
    other, outcome = comparison.first.run, comparison.second.scored.outcome
    text = (
        f"This model was compared with another, made from {other.origin.name}: "
        f"{other.model.title}, on {listed(other.model.recipe.names, 30)}. Both were scored on the "
        f"same {views.where(comparison)}."
    )
    if comparison.is_learned_from:
        return text
    text += " Differences were paired, with standard errors from each row's influence"
    if outcome.classes:
        text += " (DeLong's method for the AUC, and McNemar's test with Tango's interval for "
        text += "accuracy, sensitivity and specificity)" if outcome.equations == 1 else "accuracy)"
    return text + (
        ", summed within groups." if comparison.second.scored.groups is not None else "."
    )


def _nested(comparison: Comparison, sides: list[Disclosure]) -> list[Json]:
    found = comparison.nested
    if found["test"]:
        place = found["larger"] == "second"
        run = (comparison.first, comparison.second)[place].run
        names = [term.name for term in run.model.recipe.terms]
        rare = {names[each - 1] for each in sides[place].withheld_terms if each}
        added = set(found["terms"])
        if added & rare or not added <= set(names) or (rare and not added):
            reason = f"one of them rests on fewer than {LEAST_ROWS} rows"
            return [withheld("The test of the added terms", reason)]
    return views.nested_blocks(found, _NAMES)


def comparison_sections(comparison: Comparison, scored_rows: int) -> Iterator[Section]:
    """`scored_rows` are those of the rest of the report."""
    yield Section(About.NOBODY, [blocks.heading("Comparison with another model")])
    # Beside the rest of the report, scores on all but a few of its rows would describe those few.
    if comparison.rows < LEAST_ROWS or 0 < scored_rows - comparison.rows < LEAST_ROWS:
        reason = f"it would tell of fewer than {LEAST_ROWS} rows"
        yield Section(About.NOBODY, [withheld("The comparison", reason)])
        return
    sides = [Disclosure(comparison.first), Disclosure(comparison.second)]
    masked = replace(comparison, first=sides[0].evaluation, second=sides[1].evaluation)
    own = [notice for notice in comparison.notices if notice.code in _OWN_NOTICES]
    source = f"Both models, on {views.where(masked)}."
    yield Section(About.NOBODY, [blocks.text(_methods(masked)), *blocks.notices(own)])
    scores = [*views.verdict(masked, _NAMES), views.differences_table(masked, _NAMES)]
    if any(side.has_small_class for side in sides):
        reason = f"a class has fewer than {LEAST_ROWS} rows"
        yield Section(About.NOBODY, [withheld("The differences and curves", reason)])
        return
    yield Section(About.SCORED_ROWS, blocks.sourced(scores, source), "The differences")
    tested = blocks.sourced(_nested(comparison, sides), views.fitted_to(masked, _NAMES))
    yield Section(About.WEIGHTS, tested, "The test of the added terms")
    outcome = masked.second.scored.outcome
    if sides[1].has_few_by_horizon:
        reason = f"fewer than {LEAST_ROWS} of these rows are with, or without, the event"
        yield Section(About.NOBODY, [withheld("Both models' curves", reason)])
    elif outcome.positive is not None or outcome.horizon is not None:
        first, second = (
            side.in_steps(outcome.positive) if outcome.classes else side.risks_in_steps()
            for side in sides
        )
        drawn = views.curves(first, second, _NAMES, outcome.positive)
        yield Section(About.SCORED_ROWS, blocks.sourced(drawn, source), "Both models' curves")
