"""One tree, drawn from the top down."""

import textwrap
from collections.abc import Callable

import numpy as np

from pycore.charts.figure import ACCENT, CLEAR, NEUTRAL, class_colour, figure, label, line
from pycore.model.rules import Node
from pycore.plain import Json

_LEAF_PIXELS, _LEVEL_PIXELS = 84, 105
_LETTERS_FOR_A_LEAF, _MOST_LINES = 12, 3


def _lines(text: str, letters: int) -> str:
    lines = textwrap.wrap(text, letters, max_lines=_MOST_LINES, placeholder="…")
    return "<br>".join(map(label, lines))


def tree_diagram(
    root: Node, answer: Callable[[Node], tuple[int | None, list[str]]], most_levels: int
) -> Json:
    """`answer` gives a node's class, if it has one, and the lines to write in it."""
    boxes: list[Json] = []
    links: list[tuple[float, float]] = []
    ends: list[Node] = []

    def place(node: Node, depth: int) -> float:
        chosen, lines = answer(node)
        box = {"y": -depth, "showarrow": False, "borderpad": 4, "font": {"size": 11}}
        if not node.children or depth == most_levels:
            ends.append(node)
            x = len(ends) - 0.5
            more = ["(splits more)"] if node.children else []
            text = "<br>".join(_lines(words, _LETTERS_FOR_A_LEAF) for words in (*lines, *more))
            edge = ACCENT if chosen is None else class_colour(chosen)
            fill = "rgba(123,97,217,0.15)" if chosen is None else class_colour(chosen, 0.2)
            box |= {"text": text, "bordercolor": edge, "bgcolor": fill}
            boxes.append(box | {"x": x, "yanchor": "top"})
            return x
        first, second = (place(child, depth + 1) for child in node.children)
        x, bar = (first + second) / 2, -depth - 0.72
        letters = _LETTERS_FOR_A_LEAF * min(3, round(second - first) + 1)
        asked = _lines(f"{node.question}?", letters)
        boxes.append(box | {"x": x, "text": asked, "bordercolor": NEUTRAL, "yanchor": "top"})
        bottom = -depth - (14.5 * (1 + asked.count("<br>")) + 11) / _LEVEL_PIXELS
        links.extend([(x, bottom), (x, bar), (np.nan, np.nan)])
        links.extend([(first, -depth - 1), (first, bar), (second, bar), (second, -depth - 1)])
        links.append((np.nan, np.nan))
        for side, word in ((first, "yes"), (second, "no")):
            font = {"size": 10}
            boxes.append(
                box
                | {
                    "x": side,
                    "y": bar,
                    "text": word,
                    "yanchor": "bottom",
                    "font": font,
                    "borderpad": 0,
                }
            )
        return x

    top = place(root, 0)
    caption = "A case starts at the top, and its answers lead it to one of the coloured leaves."
    if any(node.children for node in ends):
        caption += f" The first {most_levels} levels are drawn; the rules have them all."
    levels = 0.85 - min(box["y"] for box in boxes)
    hidden = {"visible": False, "fixedrange": True}
    x, y = [point[0] for point in links], [point[1] for point in links]
    drawn = figure(
        "The tree",
        caption,
        [line("", x, y, NEUTRAL, hoverinfo="skip")],
        hidden | {"range": [0, len(ends)]},
        hidden | {"range": [-levels, 0]},
        annotations=boxes,
        height=round(levels * _LEVEL_PIXELS) + 8,
        margin={"l": 4, "r": 4, "t": 4, "b": 4},
        plot_bgcolor=CLEAR,
    )
    return drawn | {"least_width": len(ends) * _LEAF_PIXELS + 8, "focus": top / len(ends)}
