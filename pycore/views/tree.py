"""One tree: its drawing, and its rules."""

from pycore.charts.tree import tree_diagram
from pycore.errors import counted
from pycore.model.model import Model
from pycore.model.rules import Node, answer_of, root_of, rules, stand_ins
from pycore.numerals import number, percent
from pycore.outcomes.unsure import rule_words
from pycore.plain import Json
from pycore.views import blocks

_MOST_LEVELS_NAMED = 12


def tree_blocks(model: Model, *, for_report: bool = False) -> list[Json]:
    """Nothing unless the model is one tree. A report's fits on paper, and has no counts, since a
    share with its count can tell of a single row."""
    root, outcome = root_of(model), model.outcome
    if root is None:
        return []
    with_counts = not for_report

    def answer(node: Node) -> tuple[int | None, list[str]]:
        """The answer, how sure it is, and how many rows it is from."""
        said, rows = answer_of(model, node)[outcome.answer], [counted(node.rows, "row")]
        if not outcome.classes:
            amount = percent(said) if outcome.horizon else number(said, 4)
            return None, [amount, *rows] if with_counts else [amount]
        chosen = outcome.classes.index(said) if said in outcome.classes else None
        chances = outcome.response(node.outputs[:, None])[:, 0]
        chance = chances.max() if chosen is None else chances[chosen]
        lines = [said, "over 99%" if chance >= 0.995 else f"{chance:.0%}"]
        return chosen, lines + rows if with_counts else lines

    columns = ["If", f"Then {outcome.response_name} is"]
    caption = "Every case meets exactly one rule"
    if read := stand_ins(model, root):
        caption += f", reading {'; '.join(read)}"
    caption += "."
    if outcome.classes:
        columns.append("Probability")
        caption += " A probability is from the leaf's rows and one more, so none is certain."
        threshold, floor = model.settings.threshold, model.settings.confidence
        if threshold != 0.5 or floor:
            caption += f" {rule_words(outcome.classes, outcome.positive, threshold, floor)}"
    if with_counts:
        columns.append("Learned from")
    cells = [[leaf.rule(_MOST_LEVELS_NAMED), *answer(leaf)[1]] for leaf in root.leaves()]
    table = blocks.table("Rules", columns, cells, rules(model), caption)
    return [tree_diagram(root, answer, 3 if for_report else 4), table | {"wraps": True}]
