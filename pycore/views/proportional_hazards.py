"""The check of proportional hazards, as a table."""

from collections.abc import Collection

from pycore.evaluation.details import hazards_of
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.proportional_hazards import GLOBAL, PREDICTION
from pycore.model.coefficients import is_linear
from pycore.numerals import p_value
from pycore.plain import Json
from pycore.views import blocks, sources
from pycore.work import Work

TITLE = "Proportional hazards"
_NAMES = {GLOBAL: "All together", PREDICTION: "The prediction"}


def _row(test: Json) -> list[str]:
    name = _NAMES.get(test["feature"]) or str(test["feature"])
    if test["p"] is None:
        return [name, "n/a", "0", "n/a", ""]
    drift = ""
    if "grows" in test and test["p"] < 0.05:
        drift = "grows" if test["grows"] else "fades"
    return [name, f"{test['chi_square']:,.2f}", str(test["df"]), p_value(test["p"]), drift]


def hazards_table(
    evaluation: Evaluation, name: str | None = None, without: Collection[str] = ()
) -> Work[list[Json]]:
    """`name` stands in for the model's title, and `without` are features to pass over."""
    if evaluation.run.outcome.horizon is None:
        return []
    tests = yield from hazards_of(evaluation)
    if not tests:
        return [blocks.text("Proportional hazards cannot be checked without events.", "quiet")]
    shown = [test for test in tests if not set(without) & set(test["feature"].split(" * "))]
    caption = (
        "The model takes each effect on the hazard to be the same at all times, and a small p says "
        "that it is not. Grambsch and Therneau's test, on the Kaplan-Meier scale of time."
    )
    source = sources.of_evaluation(evaluation, name)
    if is_linear(evaluation.model) and evaluation.selection:
        source = sources.of_fit(evaluation.run, name)
    elif is_linear(evaluation.model):
        caption += " The same terms were fitted again to these rows."
    names = ["Feature", "χ²", "df", "p", "With time, its effect"]
    table = blocks.table(TITLE, names, list(map(_row, shown)), shown, caption)
    return blocks.sourced([table], source)
