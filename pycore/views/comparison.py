"""Two models on the same rows: a verdict, each score's difference, and their curves together."""

from typing import TypeAlias

from pycore.charts import comparison as charts
from pycore.errors import counted, listed
from pycore.evaluation import nesting
from pycore.evaluation.comparison import Comparison
from pycore.evaluation.curves import risks_of
from pycore.evaluation.evaluation import Evaluation
from pycore.numerals import SHARES, decimals_for, metric, number, p_value, scores, with_ends
from pycore.plain import Json
from pycore.views import blocks, sources

# Each as it stands at the start of a sentence.
Names: TypeAlias = tuple[str, str]
IN_ORDER: Names = "First model", "Second model"
_TESTS = {
    nesting.LIKELIHOOD_RATIO: "Likelihood-ratio test",
    nesting.F: "F test",
    nesting.WALD: "Wald test",
}


def _within(name: str) -> str:
    """As it stands within a sentence."""
    return name.lower() if name.startswith(("Run", "This")) else f"the {name.lower()}"


def _difference(name: str, found: Json) -> str:
    """To the scores' own place, or further where the interval needs it."""
    if found["difference"] is None:
        return "n/a"
    scale = 100 if name in SHARES else 1
    value, *ends = (scale * each for each in (found["difference"], *(found["ci"] or ())))
    decimals = len(metric(name, found["second"]).removesuffix("%").partition(".")[2])
    if spread := ends[1] - ends[0] if ends else abs(value):
        decimals = max(decimals, decimals_for(spread, digits=1))
    if "e" in metric(name, found["second"]):
        decimals = decimals_for(found["second"])
    shown, interval = with_ends(value, ends, decimals)
    shown += " points" if name in SHARES else ""
    return ("+" if value > 0 else "") + (f"{shown} ({interval})" if interval else shown)


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def where(comparison: Comparison) -> str:
    first, second = comparison.first, comparison.second
    rows = sources.rows_phrase(comparison.part, comparison.rows)
    return f"{rows} of {second.table.name}{sources.standing(second) or sources.standing(first)}"


def verdict(comparison: Comparison, names: Names) -> list[Json]:
    """By one score that is chosen beforehand, since one of many would differ by chance."""
    outcome = comparison.second.scored.outcome
    name = next(n for n in (outcome.error, *outcome.headlines) if n in comparison.differences)
    found, label = comparison.differences[name], outcome.metrics[name].label
    if found["p"] is None:
        return []
    if not found["difference"]:
        return [blocks.text(f"On {where(comparison)}, the two score alike.", "lead")]
    words = "neither is clearly better"
    if found["p"] < 0.05:
        words = f"{_within(names[found['difference'] < 0])} is better"
    text = (
        f"On {where(comparison)}, {words}. {label} is {metric(name, found['first'])} for "
        f"{_within(names[0])} and {metric(name, found['second'])} for {_within(names[1])} "
        f"({_p(found['p'])})."
    )
    return [blocks.text(text, "lead")]


def differences_table(comparison: Comparison, names: Names) -> Json:
    scored, rows, records = comparison.second.scored, [], []
    for name, found in comparison.differences.items():
        both = scores(name, found["first"], found["second"])[:2]
        p = "" if found["p"] is None else p_value(found["p"])
        if comparison.corrected and name not in comparison.corrected:
            continue
        rows.append([scored.outcome.metrics[name].label, *both, _difference(name, found), p])
        records.append({"score": name} | blocks.flattened(found))
    columns = ["Score", *names, "Difference (95% interval)", "p"]
    caption = f"Each difference is {_within(names[1])} less {_within(names[0])}"
    if comparison.is_learned_from:
        columns, rows = [*columns[:3], "Difference"], [row[:4] for row in rows]
        if comparison.corrected:
            caption += ", after the bootstrap's correction for optimism"
        else:
            caption += ", on rows that flatter whichever learned more from them"
    elif scored.groups is not None:
        caption += ", paired row by row and allowing for related rows"
    else:
        caption += ", paired row by row"
    caption += "."
    if scored.outcome.positive is not None:
        cuts = dict.fromkeys(
            f"{e.scored.threshold:g}" for e in (comparison.first, comparison.second)
        )
        positive = scored.outcome.classes[scored.outcome.positive]
        caption += f" They answer '{positive}' from a probability of {' and '.join(cuts)}."
    if comparison.first.selection and (
        comparison.first.run.evaluated or comparison.second.run.evaluated
    ):
        caption += " A refitted model is scored as it was before the refit."
    return blocks.table("Differences in the scores", columns, rows, records, caption)


def nested_blocks(found: Json, names: Names) -> list[Json]:
    reason = found.get("reason", "")
    for which, name in zip(("the first model", "the second model"), names, strict=True):
        reason = reason.replace(which, _within(name))
    if found["test"] is None:
        return [blocks.text(f"There is no likelihood-ratio test, because {reason}.", "quiet")]
    small, large = map(_within, names if found["larger"] == "second" else names[::-1])
    added = listed(found["terms"]) or counted(found["df"], "parameter")
    gain = "improves" if found["p"] < 0.05 else "does not clearly improve"
    caption = (
        f"All of {small} is within {large}, which adds {added}. That {gain} the fit to the "
        f"{found['rows']:,} rows that they learned from."
    )
    if reason:
        caption += f" A likelihood ratio would not be valid, because {reason}."
    statistic, freedom = f"χ² = {number(found.get('chi_square'))}", str(found["df"])
    if "f" in found:
        statistic = f"F = {number(found['f'])}"
        freedom += f" and {round(found['df_error'], 1):,.10g}"
    row = [_TESTS[found["test"]], statistic, freedom, p_value(found["p"])]
    columns = ["Test", "Statistic", "Degrees of freedom", "p"]
    title = "Test of the added terms"
    return [blocks.table(title, columns, [row], [blocks.flattened(found)], caption)]


def curves(first: Evaluation, second: Evaluation, names: Names, event: int | None) -> list[Json]:
    """`event` is the class, where the risks are of one."""
    ours, theirs = risks_of(first.scored, event), risks_of(second.scored, event)
    if ours is None or theirs is None or not ours.fewest:
        return []
    both = dict(zip(names, (ours, theirs), strict=True))
    return [charts.roc(both), charts.calibration(both), charts.decision_curve(both)]


def comparison_view(comparison: Comparison, names: Names, parameters: Json) -> list[Json]:
    outcome = comparison.second.scored.outcome
    event, choice = outcome.positive, []
    if outcome.classes and event is None:
        name = blocks.picked(parameters, "class", outcome.classes)
        event = outcome.classes.index(name)
        choice = [blocks.choice("class", "Class, against all the others", outcome.classes, name)]
    source = f"{names[0]} and {names[1].lower()}, on {where(comparison)}."
    return [
        *verdict(comparison, names),
        *blocks.sourced([differences_table(comparison, names)], source),
        *blocks.sourced(nested_blocks(comparison.nested, names), fitted_to(comparison, names)),
        *choice,
        *blocks.sourced(curves(comparison.first, comparison.second, names, event), source),
    ]


def fitted_to(comparison: Comparison, names: Names) -> str:
    return f"{names[0]} and {names[1].lower()}, as fitted to {comparison.second.run.origin.name}."
