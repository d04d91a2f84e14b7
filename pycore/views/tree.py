"""One tree: its drawing, and its rules."""

from pycore.charts.tree import tree_diagram
from pycore.errors import counted
from pycore.model.model import Model
from pycore.model.rules import Node, answer_of, root_of, rules
from pycore.numerals import number
from pycore.plain import Json
from pycore.views import blocks

_MOST_LEVELS_NAMED = 12


def tree_blocks(model: Model, *, with_counts: bool = True) -> list[Json]:
    """Nothing unless the model is one tree. A share with its count can tell of a single row."""
    root, outcome = root_of(model), model.outcome
    if root is None:
        return []

    def answer(node: Node) -> tuple[int | None, list[str]]:
        """The answer, how sure it is, and how many rows it is from."""
        said, rows = answer_of(model, node)["prediction"], [counted(node.rows, "row")]
        if not outcome.classes:
            return None, [number(said, 4), *rows] if with_counts else [number(said, 4)]
        chosen = outcome.classes.index(said) if said in outcome.classes else None
        chance = node.response.max() if chosen is None else node.response[chosen]
        lines = [said, "over 99%" if chance >= 0.995 else f"{chance:.0%}"]
        return chosen, lines + rows if with_counts else lines

    columns = ["If", f"Then {outcome.name} is"]
    caption = "Every case meets exactly one rule."
    if outcome.classes:
        columns.append("Probability")
    if with_counts:
        columns.append("Learned from")
    cells = [[leaf.rule(_MOST_LEVELS_NAMED), *answer(leaf)[1]] for leaf in root.leaves()]
    table = blocks.table("Rules", columns, cells, rules(model), caption)
    return [tree_diagram(root, answer), table | {"wraps": True}]
